using System;
using System.Linq;
using static Roirisk.Interop;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>A small, made-up exam for a model's maps. Measure it in the viewer, and verify the result.</summary>
    public sealed class Phantom : IDisposable
    {
        private readonly Handle handle;

        public Phantom(Model model) => handle = Handle.Make((out IntPtr made, out IntPtr error) =>
            roirisk_phantom_new(model.Handle, out made, out error), roirisk_phantom_free);

        /// <summary>Columns, rows and slices.</summary>
        public int[] Sides() => handle.Array<UIntPtr>(roirisk_phantom_size, 3).Select(side => (int)side).ToArray();

        /// <summary>In LPS.</summary>
        public double[] Affine() => handle.Array<double>(roirisk_phantom_affine, 12);

        /// <summary>The stored values of a map, by its place on the card.</summary>
        public short[] Map(int map, out double slope, out double intercept)
        {
            var voxels = new short[VoxelCount];
            Check(roirisk_phantom_map(handle, Size(map), voxels, Size(voxels.Length), out slope, out intercept,
                out var error), error);
            return voxels;
        }

        public ushort[] Labels() => handle.Array<ushort>(roirisk_phantom_labels, VoxelCount);

        public string SegmentName(uint label) => handle.Text((Handle phantom, out IntPtr text, out IntPtr error) =>
            roirisk_phantom_segment_name(phantom, label, out text, out error));

        public Measured Expected() => new Measured(Handle.Make((out IntPtr made, out IntPtr error) =>
            roirisk_phantom_expected(handle, out made, out error), roirisk_measured_free));

        /// <summary>Throws an exception that names the mistake.</summary>
        public void Verify(Measured measured) =>
            Check(roirisk_phantom_check(handle, measured.Handle, out var error), error);

        public void Dispose() => handle.Dispose();

        private int VoxelCount => Sides().Aggregate((a, b) => a * b);
    }
}
