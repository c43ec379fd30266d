using System;
using System.Collections.Generic;
using System.Linq;
using static Roirisk.Interop;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>Describes a volume or a slice. Its pixels are passed beside it, as any array of numbers.</summary>
    public sealed class Image : IDisposable
    {
        private readonly Handle handle;

        public Image(PixelType type, int columns, int rows, int slices = 1)
        {
            handle = Handle.Make((out IntPtr made, out IntPtr error) =>
                roirisk_image_new(type, Size(columns), Size(rows), Size(slices), out made, out error),
                    roirisk_image_free);
        }

        public void SetAffine(Space space, double[] affine)
        {
            Require(affine?.Length == 12 || affine?.Length == 16, "an affine has 3 or 4 rows of 4 values");
            Check(roirisk_image_set_affine(handle, space, affine, out var error), error);
        }

        public void SetSlice(double[] position, double[] orientation, double[] pixelSpacing, double sliceSpacing = 0,
            double thickness = 0)
        {
            Require(position?.Length == 3 && orientation?.Length == 6 && pixelSpacing?.Length == 2,
                "a position has 3 values, an orientation 6 and a pixel spacing 2");
            Check(roirisk_image_set_slice(handle, position, orientation, pixelSpacing, sliceSpacing, thickness,
                out var error), error);
        }

        public void SetStrides(long first, long column, long row, long slice)
        {
            var strides = new[] { (IntPtr)column, (IntPtr)row, (IntPtr)slice };
            Check(roirisk_image_set_strides(handle, Size(first), strides, out var error), error);
        }

        public void SetFrame(int frame) => Check(roirisk_image_set_frame(handle, Size(frame), out var error), error);

        public void SetBitsStored(uint bits) =>
            Check(roirisk_image_set_bits_stored(handle, bits, out var error), error);

        public void SetRescale(double slope, double intercept) =>
            Check(roirisk_image_set_rescale(handle, slope, intercept, out var error), error);

        public void SetRealWorld(double slope, double intercept, double first, double last) =>
            Check(roirisk_image_set_real_world(handle, slope, intercept, first, last, out var error), error);

        public void SetIdentity(string patientId, string frameOfReferenceUid) =>
            Check(roirisk_image_set_identity(handle, ToUtf8(patientId), ToUtf8(frameOfReferenceUid),
                out var error), error);

        public void SetIndex(int index) => Check(roirisk_image_set_index(handle, Size(index), out var error), error);

        public void Dispose() => handle.Dispose();

        internal void With(Array pixels, Action<Handle, IntPtr, UIntPtr> use)
        {
            var len = Size(Buffer.ByteLength(pixels));
            using (var pins = new Pins()) use(handle, pins.Add(pixels), len);
        }
    }

    /// <summary>Numbered segments and their voxels.</summary>
    public sealed class Segmentation : IDisposable
    {
        internal readonly Handle Handle = Handle.Make(roirisk_segmentation_new, roirisk_segmentation_free);

        public void SetName(uint segment, string name) =>
            Check(roirisk_segmentation_set_name(Handle, segment, ToUtf8(name), out var error), error);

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

        /// <summary>No segments means all of them.</summary>
        public Measurement(Segmentation segmentation, IEnumerable<string> segments = null, Selection selection = 0,
            double minVolumeMm3 = 0)
        {
            using (var pins = new Pins())
            {
                var names = pins.Add(segments);
                handle = Handle.Make((out IntPtr made, out IntPtr error) => roirisk_measurement_new(
                    segmentation.Handle, names, Size(names.Length), selection, minVolumeMm3, out made, out error),
                        roirisk_measurement_free);
            }
        }

        public void Add(string map, Image image, Array pixels) => image.With(pixels, (described, start, len) =>
            Check(roirisk_measurement_add(handle, ToUtf8(map), described, start, len, out var error), error));

        public Measured Finish() => new Measured(Handle.Make((out IntPtr made, out IntPtr error) =>
            roirisk_measurement_finish(handle, out made, out error), roirisk_measured_free));

        public void Dispose() => handle.Dispose();
    }

    /// <summary>A row for each ROI. Its columns, features and positions go to a scorer as they are.</summary>
    public sealed class Measured : IDisposable
    {
        private readonly Handle handle;

        internal Measured(Handle measured)
        {
            handle = measured;
        }

        public int RoiCount => handle.Count(roirisk_measured_roi_count);
        public int ColumnCount => handle.Count(roirisk_measured_column_count);

        public string[] Columns() => handle.Texts(roirisk_measured_columns, ColumnCount);
        public double[] Features() => handle.Array<double>(roirisk_measured_features, RoiCount * ColumnCount);
        public double[] XyzMm() => handle.Array<double>(roirisk_measured_xyz_mm, RoiCount * 3);
        public string[] Names() => handle.Texts(roirisk_measured_names, RoiCount);
        public uint[] Segments() => handle.Array<uint>(roirisk_measured_segments, RoiCount);
        public uint[] Pieces() => handle.Array<uint>(roirisk_measured_pieces, RoiCount);
        public MeasuredFlags[] Flags() => handle.Array<MeasuredFlags>(roirisk_measured_roi_flags, RoiCount);
        public string[] Notes() => handle.Texts(roirisk_measured_notes, handle.Count(roirisk_measured_note_count));

        /// <summary>
        /// Points x 2: column, then row. Null, with slice -1, if the ROI holds none of the map's voxels.
        /// </summary>
        public double[] Outline(int roi, string map, out long slice)
        {
            slice = -1;
            Check(roirisk_measured_outline_count(handle, Size(roi), ToUtf8(map), out var count, out var error), error);
            if (count == UIntPtr.Zero) return null;
            var points = new double[2 * count.ToUInt64()];
            Check(roirisk_measured_outline(handle, Size(roi), ToUtf8(map), out var index, points, Size(points.Length),
                out error), error);
            slice = (long)index;
            return points;
        }

        public void Dispose() => handle.Dispose();
    }
}
