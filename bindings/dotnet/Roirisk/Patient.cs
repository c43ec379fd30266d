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

        public int RoiCount { get; }

        /// <summary>Enters a biopsy result. <see cref="Label.None"/> withdraws it.</summary>
        public void SetKnownLabel(int roi, Label label) =>
            Check(roirisk_patient_set_known_label(Handle, Size(roi), label, out var error), error);

        public void Dispose() => Handle.Dispose();
    }
}
