using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using static Roirisk.Interop;
using static Roirisk.Native;
using static Roirisk.Watching;

namespace Roirisk
{
    /// <summary>Describes a volume or a slice. Its pixels are passed beside it, as bytes or as its own type.</summary>
    public sealed class Image : IDisposable
    {
        private static readonly Dictionary<Type, PixelType> Types = new Dictionary<Type, PixelType>
        {
            [typeof(bool)] = PixelType.Uint8, [typeof(sbyte)] = PixelType.Int8, [typeof(ushort)] = PixelType.Uint16,
            [typeof(short)] = PixelType.Int16, [typeof(uint)] = PixelType.Uint32, [typeof(int)] = PixelType.Int32,
            [typeof(ulong)] = PixelType.Uint64, [typeof(long)] = PixelType.Int64,
            [typeof(float)] = PixelType.Float32, [typeof(double)] = PixelType.Float64,
        };

        internal readonly Handle Handle;
        private readonly PixelType type;

        public Image(PixelType type, int columns, int rows, int slices = 1)
        {
            this.type = type;
            Handle = Handle.Make((out IntPtr made, out IntPtr error) =>
                roirisk_image_new(type, Size(columns), Size(rows), Size(slices), out made, out error),
                    roirisk_image_free);
        }

        public void SetAffine(Space space, double[] affine)
        {
            Require(affine?.Length == 12 || affine?.Length == 16, "an affine has 3 or 4 rows of 4 values");
            Check(roirisk_image_set_affine(Handle, space, affine, out var error), error);
        }

        public void SetSlice(double[] position, double[] orientation, double[] pixelSpacing, double sliceSpacing = 0,
            double thickness = 0)
        {
            Require(position?.Length == 3 && orientation?.Length == 6 && pixelSpacing?.Length == 2,
                "a position has 3 values, an orientation 6 and a pixel spacing 2");
            Check(roirisk_image_set_slice(Handle, position, orientation, pixelSpacing, sliceSpacing, thickness,
                out var error), error);
        }

        public void SetStrides(long first, long column, long row, long slice)
        {
            var strides = new[] { (IntPtr)column, (IntPtr)row, (IntPtr)slice };
            Check(roirisk_image_set_strides(Handle, Size(first), strides, out var error), error);
        }

        public void SetFrame(int frame) => Check(roirisk_image_set_frame(Handle, Size(frame), out var error), error);

        public void SetBitsStored(uint bits) =>
            Check(roirisk_image_set_bits_stored(Handle, bits, out var error), error);

        public void SetRescale(double slope, double intercept) =>
            Check(roirisk_image_set_rescale(Handle, slope, intercept, out var error), error);

        public void SetRealWorld(double slope, double intercept, double first, double last) =>
            Check(roirisk_image_set_real_world(Handle, slope, intercept, first, last, out var error), error);

        public void SetModality(string modality) =>
            Check(roirisk_image_set_modality(Handle, ToUtf8(modality), out var error), error);

        public void SetIdentity(string patientId, string frameOfReferenceUid) =>
            Check(roirisk_image_set_identity(Handle, ToUtf8(patientId), ToUtf8(frameOfReferenceUid),
                out var error), error);

        public void SetIndex(int index) => Check(roirisk_image_set_index(Handle, Size(index), out var error), error);

        public void SetPadding(double first, double last) =>
            Check(roirisk_image_set_padding(Handle, first, last, out var error), error);

        public void SetUnit(string unit) => Check(roirisk_image_set_unit(Handle, ToUtf8(unit), out var error), error);

        public void Dispose() => Handle.Dispose();

        internal void With(Array pixels, Action<Handle, IntPtr, UIntPtr> use)
        {
            var len = Size(Buffer.ByteLength(pixels));
            Require(!Types.TryGetValue(pixels.GetType().GetElementType(), out var own) || own == type,
                "the pixels are numbers of another type than the image's; correct its PixelType");
            using (var pins = new Pins()) use(Handle, pins.Add(pixels), len);
        }
    }

    /// <summary>Numbered segments and their voxels.</summary>
    public sealed class Segmentation : IDisposable
    {
        internal readonly Handle Handle = Handle.Make(roirisk_segmentation_new, roirisk_segmentation_free);

        public void SetName(uint segment, string name) =>
            Check(roirisk_segmentation_set_name(Handle, segment, ToUtf8(name), out var error), error);

        public void SetTrackingUid(uint segment, string uid) =>
            Check(roirisk_segmentation_set_tracking_uid(Handle, segment, ToUtf8(uid), out var error), error);

        /// <summary>Points x 3, in LPS mm. The depth is the slices' spacing, or 0 for the planes' least gap.</summary>
        public void AddPolygon(uint segment, double[] points, double depthMm = 0) =>
            Check(roirisk_segmentation_add_polygon(Handle, segment, points, Size(RowsOf(points, 3)), depthMm,
                out var error), error);

        public void AddEllipse(uint segment, double[] centre, double[] semiAxes, double depthMm = 0)
        {
            Require(centre?.Length == 3 && semiAxes?.Length == 6, "a centre has 3 values, and two semi-axes 6");
            Check(roirisk_segmentation_add_ellipse(Handle, segment, centre, semiAxes, depthMm, out var error), error);
        }

        public void AddSphere(uint segment, double[] centre, double radiusMm)
        {
            Require(centre?.Length == 3, "a centre has 3 values");
            Check(roirisk_segmentation_add_sphere(Handle, segment, centre, radiusMm, out var error), error);
        }

        public void AddCode(uint segment, string scheme, string value, string meaning) =>
            Check(roirisk_segmentation_add_code(Handle, segment, ToUtf8(scheme), ToUtf8(value), ToUtf8(meaning),
                out var error), error);

        public void AddLabels(Image image, Array pixels) => image.With(pixels, (described, start, len) =>
            Check(roirisk_segmentation_add_labels(Handle, described, start, len, out var error), error));

        public void AddLayer(Image image, Array pixels, IDictionary<uint, uint> segmentOfValue)
        {
            uint[] values = segmentOfValue.Keys.ToArray(), segments = values.Select(v => segmentOfValue[v]).ToArray();
            image.With(pixels, (described, start, len) =>
                Check(roirisk_segmentation_add_layer(Handle, described, start, len, values, segments,
                    Size(values.Length), out var error), error));
        }

        public void AddMask(Image image, Array pixels, uint segment) => image.With(pixels, (described, start, len) =>
            Check(roirisk_segmentation_add_mask(Handle, described, start, len, segment, out var error), error));

        public void AddFraction(Image image, Array pixels, uint segment, double full) =>
            image.With(pixels, (described, start, len) => Check(
                roirisk_segmentation_add_fraction(Handle, described, start, len, segment, full, out var error), error));

        public void Dispose() => Handle.Dispose();
    }

    /// <summary>ROIs that wait for their maps.</summary>
    public sealed class Measurement : IDisposable
    {
        private readonly Handle handle;

        /// <summary>
        /// No segments means all of them. With a model, it measures that model's columns as in training, and the model
        /// decides what is left out here.
        /// </summary>
        public Measurement(Segmentation segmentation, IEnumerable<string> segments = null, Selection selection = 0,
            double minVolumeMm3 = 0, Model model = null)
        {
            using (var pins = new Pins())
            {
                var names = pins.Add(segments);
                handle = Handle.Make((out IntPtr made, out IntPtr error) => model == null
                    ? roirisk_measurement_new(segmentation.Handle, names, Size(names.Length), selection, minVolumeMm3,
                        out made, out error)
                    : roirisk_measurement_new_for_model(model.Handle, segmentation.Handle, names, Size(names.Length),
                        selection, minVolumeMm3, out made, out error),
                    roirisk_measurement_free);
            }
            Check(roirisk_measurement_set_progress(handle, Callback, IntPtr.Zero, out var failure), failure);
        }

        /// <summary>Takes the text of a pyradiomics parameter file, or none for its defaults.</summary>
        public void SetRadiomics(string parameters = "") =>
            Check(roirisk_measurement_set_radiomics(handle, ToUtf8(parameters), out var error), error);

        public void Add(string map, Image image, Array pixels, CancellationToken cancel = default,
            IProgress<double> progress = null) =>
            Watched(cancel, progress, () => image.With(pixels, (described, start, len) =>
                Check(roirisk_measurement_add(handle, ToUtf8(map), described, start, len, out var error), error)));

        public Measured Finish() => new Measured(Handle.Make((out IntPtr made, out IntPtr error) =>
            roirisk_measurement_finish(handle, out made, out error), roirisk_measured_free));

        public void Dispose() => handle.Dispose();
    }

    /// <summary>A row for each ROI. Make a <see cref="Patient"/> of it to score it.</summary>
    public sealed class Measured : IDisposable
    {
        internal readonly Handle Handle;

        internal Measured(Handle measured)
        {
            Handle = measured;
        }

        public int RoiCount => Handle.Count(roirisk_measured_roi_count);
        public int ColumnCount => Handle.Count(roirisk_measured_column_count);

        public string[] Columns() => Handle.Texts(roirisk_measured_columns, ColumnCount);
        public double[] Features() => Handle.Array<double>(roirisk_measured_features, RoiCount * ColumnCount);
        public double[] XyzMm() => Handle.Array<double>(roirisk_measured_xyz_mm, RoiCount * 3);
        public string[] Names() => Handle.Texts(roirisk_measured_names, RoiCount);
        public string[] Units() => Handle.Texts(roirisk_measured_units, ColumnCount);
        /// <summary>They stay the same when other ROIs are edited. Keep biopsy results by them.</summary>
        public string[] Ids() => Handle.Texts(roirisk_measured_ids, RoiCount);
        /// <summary>ROIs x 3: a point within each ROI.</summary>
        public double[] InsideMm() => Handle.Array<double>(roirisk_measured_inside_mm, RoiCount * 3);
        public uint[] Segments() => Handle.Array<uint>(roirisk_measured_segments, RoiCount);
        public uint[] Pieces() => Handle.Array<uint>(roirisk_measured_pieces, RoiCount);
        public MeasuredFlags[] Flags() => Handle.Array<MeasuredFlags>(roirisk_measured_roi_flags, RoiCount);
        public string[] Notes() => Handle.Texts(roirisk_measured_notes, Handle.Count(roirisk_measured_note_count));

        /// <summary>
        /// Points x 2: column, then row. Null, with slice -1, if the ROI holds none of the map's voxels.
        /// </summary>
        public double[] Outline(int roi, string map, out long slice)
        {
            slice = -1;
            Check(roirisk_measured_outline_count(Handle, Size(roi), ToUtf8(map), out var count, out var error), error);
            if (count == UIntPtr.Zero) return null;
            var points = new double[2 * count.ToUInt64()];
            Check(roirisk_measured_outline(Handle, Size(roi), ToUtf8(map), out var index, points, Size(points.Length),
                out error), error);
            slice = (long)index;
            return points;
        }

        /// <summary>Runs x 4 on any image: the slice, row, first column, and column after the last.</summary>
        public uint[] Runs(int roi, Image image)
        {
            Check(roirisk_measured_run_count(Handle, Size(roi), image.Handle, out var count, out var error), error);
            var runs = new uint[4 * count.ToUInt64()];
            Check(roirisk_measured_runs(Handle, Size(roi), image.Handle, runs, Size(runs.Length), out error), error);
            return runs;
        }

        /// <summary>Points x 2 on any slice: a loop for each island and hole, and two NaNs after each.</summary>
        public double[] Edges(int roi, Image slice)
        {
            Check(roirisk_measured_edge_count(Handle, Size(roi), slice.Handle, out var count, out var error), error);
            var points = new double[2 * count.ToUInt64()];
            Check(roirisk_measured_edges(Handle, Size(roi), slice.Handle, points, Size(points.Length), out error),
                error);
            return points;
        }

        public void Dispose() => Handle.Dispose();
    }
}
