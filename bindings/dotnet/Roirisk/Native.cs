using System;
using System.Runtime.InteropServices;

namespace Roirisk
{
    /// <summary>The functions of roirisk.h, which documents them. The tests compare the two.</summary>
    internal static class Native
    {
        private const string Dll = "roirisk";

        public const uint AbiVersion = 1;
        public const int Continue = 0;
        public const int Cancel = 1;

        public delegate int ProgressCallback(IntPtr user, double done);

        [DllImport(Dll)] public static extern uint roirisk_abi_version();
        [DllImport(Dll)] public static extern IntPtr roirisk_version();
        [DllImport(Dll)] public static extern IntPtr roirisk_error_message(IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_error_status(IntPtr error);
        [DllImport(Dll)] public static extern long roirisk_error_roi(IntPtr error);
        [DllImport(Dll)] public static extern IntPtr roirisk_error_feature(IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_error_free(IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_model_load(byte[] bytes, UIntPtr len, out IntPtr model,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_model_load_file(byte[] utf8Path, out IntPtr model,
            out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_model_free(IntPtr model);
        [DllImport(Dll)] public static extern Status roirisk_card_text(Handle model, CardText field, UIntPtr index,
            out IntPtr text, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_card_integer(Handle model, CardInteger field,
            UIntPtr index, out ulong value, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_card_number(Handle model, CardNumber field,
            UIntPtr index, out double value, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_new(Handle model, IntPtr[] columns,
            UIntPtr columnCount, out IntPtr scorer, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_set_alpha(Handle scorer, double alpha,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_set_prevalence(Handle scorer, double prevalence,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_set_seed(Handle scorer, ulong seed,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_set_engine(Handle scorer, Engine engine,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_scorer_set_progress(Handle scorer,
            ProgressCallback progress, IntPtr user, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_score(Handle scorer, UIntPtr roiCount, double[] features,
            double[] xyzMm, [Out] Label[] labels, [Out] double[] risks, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_score_patient(Handle scorer, Handle patient,
            out IntPtr result, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_explain(Handle scorer, Handle patient,
            out IntPtr explanation, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_biopsy_value(Handle scorer, Handle patient, UIntPtr roi,
            out double value, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_biopsy_values(Handle scorer, Handle patient,
            [Out] double[] values, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_scorer_free(IntPtr scorer);
        [DllImport(Dll)] public static extern Status roirisk_patient_new(out IntPtr patient, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_patient_set_rois(Handle patient, UIntPtr roiCount,
            UIntPtr columnCount, double[] features, double[] xyzMm, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_patient_set_known_label(Handle patient, UIntPtr roi,
            Label label, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_patient_free(IntPtr patient);
        [DllImport(Dll)] public static extern IntPtr roirisk_flag_name(uint flag);
        [DllImport(Dll)] public static extern Status roirisk_result_roi_count(Handle result, out UIntPtr count,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_labels(Handle result, [Out] Label[] labels,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_risks(Handle result, [Out] double[] risks,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_risk_errors(Handle result, [Out] double[] errors,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_expected_losses(Handle result,
            [Out] double[] losses, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_flags(Handle result, [Out] Flags[] flags,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_suspect_feature(Handle result, out IntPtr name,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_any_positive(Handle result,
            out double probability, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_count_distribution(Handle result,
            [Out] double[] probabilities, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_most_probable_labels(Handle result,
            [Out] Label[] labels, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_library_version(Handle result, out IntPtr version,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_model_fingerprint(Handle result,
            out IntPtr fingerprint, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_alpha(Handle result, out double alpha,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_prevalence(Handle result, out double prevalence,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_seed(Handle result, out ulong seed,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_result_engine(Handle result, out Engine engine,
            out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_result_free(IntPtr result);
        [DllImport(Dll)] public static extern Status roirisk_explanation_roi_count(Handle explanation,
            out UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_explanation_feature_count(Handle explanation,
            out UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_explanation_risks_alone(Handle explanation,
            [Out] double[] risks, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_explanation_feature_effects(Handle explanation,
            [Out] double[] effects, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_explanation_free(IntPtr explanation);
        [DllImport(Dll)] public static extern Status roirisk_image_new(PixelType pixelType, UIntPtr columns,
            UIntPtr rows, UIntPtr slices, out IntPtr image, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_affine(Handle image, Space space,
            double[] affine, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_slice(Handle image, double[] position,
            double[] orientation, double[] pixelSpacing, double sliceSpacing, double thickness, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_strides(Handle image, UIntPtr first,
            IntPtr[] strides, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_frame(Handle image, UIntPtr frame,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_bits_stored(Handle image, uint bits,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_rescale(Handle image, double slope,
            double intercept, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_real_world(Handle image, double slope,
            double intercept, double first, double last, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_identity(Handle image, byte[] patientId,
            byte[] frameOfReferenceUid, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_image_set_index(Handle image, UIntPtr index,
            out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_image_free(IntPtr image);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_new(out IntPtr segmentation,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_set_name(Handle segmentation, uint segment,
            byte[] name, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_add_code(Handle segmentation, uint segment,
            byte[] scheme, byte[] value, byte[] meaning, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_add_labels(Handle segmentation,
            Handle image, IntPtr pixels, UIntPtr len, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_add_layer(Handle segmentation, Handle image,
            IntPtr pixels, UIntPtr len, uint[] values, uint[] segments, UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_add_mask(Handle segmentation, Handle image,
            IntPtr pixels, UIntPtr len, uint segment, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_segmentation_add_fraction(Handle segmentation,
            Handle image, IntPtr pixels, UIntPtr len, uint segment, double full, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_segmentation_free(IntPtr segmentation);
        [DllImport(Dll)] public static extern Status roirisk_measurement_new(Handle segmentation, IntPtr[] segments,
            UIntPtr segmentCount, Selection selection, double minVolumeMm3, out IntPtr measurement, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measurement_add(Handle measurement, byte[] map,
            Handle image, IntPtr pixels, UIntPtr len, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measurement_finish(Handle measurement,
            out IntPtr measured, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_measurement_free(IntPtr measurement);
        [DllImport(Dll)] public static extern IntPtr roirisk_measured_flag_name(uint flag);
        [DllImport(Dll)] public static extern Status roirisk_measured_roi_count(Handle measured, out UIntPtr count,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_column_count(Handle measured, out UIntPtr count,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_columns(Handle measured, [Out] IntPtr[] columns,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_features(Handle measured,
            [Out] double[] features, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_xyz_mm(Handle measured, [Out] double[] xyzMm,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_names(Handle measured, [Out] IntPtr[] names,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_segments(Handle measured, [Out] uint[] segments,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_pieces(Handle measured, [Out] uint[] pieces,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_roi_flags(Handle measured,
            [Out] MeasuredFlags[] flags, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_note_count(Handle measured, out UIntPtr count,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_notes(Handle measured, [Out] IntPtr[] notes,
            UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_outline_count(Handle measured, UIntPtr roi,
            byte[] map, out UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_measured_outline(Handle measured, UIntPtr roi,
            byte[] map, out UIntPtr slice, [Out] double[] points, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_measured_free(IntPtr measured);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_new(IntPtr[] recorded,
            UIntPtr recordedCount, IntPtr[] network, UIntPtr networkCount, Transform transform,
            out IntPtr connectivity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_column_count(Handle connectivity,
            out UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_columns(Handle connectivity,
            [Out] IntPtr[] columns, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_correlate(Handle connectivity,
            UIntPtr timePoints, double[] series, Layout layout, [Out] double[] features, UIntPtr capacity,
            out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_note_count(Handle connectivity,
            out UIntPtr count, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_connectivity_notes(Handle connectivity,
            [Out] IntPtr[] notes, UIntPtr capacity, out IntPtr error);
        [DllImport(Dll)] public static extern void roirisk_connectivity_free(IntPtr connectivity);
        [DllImport(Dll)] public static extern Status roirisk_plan_forecast(double effectSize, UIntPtr featureCount,
            UIntPtr perGroup, [Out] double[] figures, UIntPtr figureCount, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_plan_per_group(double effectSize, UIntPtr featureCount,
            double margin, out UIntPtr perGroup, out IntPtr error);
        [DllImport(Dll)] public static extern Status roirisk_plan_pilot(UIntPtr subjectCount, UIntPtr featureCount,
            double[] features, Label[] labels, [Out] double[] figures, UIntPtr figureCount, out IntPtr error);
    }
}
