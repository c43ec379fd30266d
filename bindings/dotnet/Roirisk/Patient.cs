using System;
using static Roirisk.Interop;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>The ROIs of one exam, and what is known of them.</summary>
    public sealed class Patient : IDisposable
    {
        internal readonly Handle Handle;

        /// <summary>Copies the features, ROIs x columns, and the positions, ROIs x 3. NaN is a missing value.</summary>
        public Patient(int columnCount, double[] features, double[] xyzMm = null)
        {
            RoiCount = Interop.RoiCount(features, columnCount, xyzMm);
            Handle = Handle.Make(roirisk_patient_new, roirisk_patient_free);
            Check(roirisk_patient_set_rois(Handle, Size(RoiCount), Size(columnCount), features, xyzMm,
                out var error), error);
        }

        /// <summary>Measured ROIs, which any scorer takes by name. One that encloses another gets no risk.</summary>
        public Patient(Measured rois)
        {
            RoiCount = rois.RoiCount;
            Handle = Handle.Make(roirisk_patient_new, roirisk_patient_free);
            Check(roirisk_patient_set_measured(Handle, rois.Handle, out var error), error);
        }

        /// <summary>In place of an ROI, for a value of the patient's.</summary>
        public const int AllRois = Native.AllRois;

        public int RoiCount { get; }

        /// <summary>Supplies a measured ROI with a feature that is not measured.</summary>
        public void SetValue(int roi, string feature, double value) =>
            Check(roirisk_patient_set_value(Handle, Size(roi), ToUtf8(feature), value, out var error), error);

        /// <summary>The same for a category.</summary>
        public void SetLevel(int roi, string feature, string name) => SetValue(roi, feature, Library.Level(name));

        public void SetExtractorSetting(string name, string value) =>
            Check(roirisk_patient_set_extractor_setting(Handle, ToUtf8(name), ToUtf8(value), out var error), error);

        /// <summary>Enters a biopsy result. <see cref="Label.None"/> withdraws it.</summary>
        public void SetKnownLabel(int roi, Label label) =>
            Check(roirisk_patient_set_known_label(Handle, Size(roi), label, out var error), error);

        public void Dispose() => Handle.Dispose();
    }
}
