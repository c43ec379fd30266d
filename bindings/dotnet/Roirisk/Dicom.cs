using System;
using System.Collections.Generic;
using System.Threading;
using static Roirisk.Interop;
using static Roirisk.Native;
using static Roirisk.Watching;

namespace Roirisk
{
    /// <summary>The DICOM instances of one exam, each as the bytes of its file, in any order.</summary>
    public sealed class Dicom : IDisposable
    {
        private readonly Handle handle = Handle.Make(roirisk_dicom_new, roirisk_dicom_free);

        public Dicom()
        {
            Check(roirisk_dicom_set_progress(handle, Callback, IntPtr.Zero, out var error), error);
        }

        public void AddImage(string map, byte[] file)
        {
            Require(!string.IsNullOrEmpty(map), "an image needs the name of its map");
            AddTo(map, file);
        }

        /// <summary>The SEG or RT structure set, an earlier report, or a real-world value map.</summary>
        public void Add(byte[] file) => AddTo(null, file);

        /// <summary>Measuring then gives the columns that the model needs, as in its training.</summary>
        public void SetModel(Model model) => Check(roirisk_dicom_set_model(handle, model.Handle, out var error), error);

        /// <summary>Chooses one volume, from 0, of a map with several frames at each position.</summary>
        public void SetVolume(string map, int volume) =>
            Check(roirisk_dicom_set_volume(handle, ToUtf8(map), Size(volume), out var error), error);

        /// <summary>Under the host's own ROIs, or else those that were added. No segments means all.</summary>
        public Measured Measure(Segmentation segmentation = null, IEnumerable<string> segments = null,
            Selection selection = 0, double minVolumeMm3 = 0, CancellationToken cancel = default,
            IProgress<double> progress = null)
        {
            using (var pins = new Pins())
            {
                var names = pins.Add(segments);
                Handle.Maker measure = (out IntPtr made, out IntPtr error) => roirisk_dicom_measure(handle,
                    segmentation?.Handle ?? Handle.Null, names, Size(names.Length), selection, minVolumeMm3, out made,
                        out error);
                Handle measured = null;
                Watched(cancel, progress, () => measured = Handle.Make(measure, roirisk_measured_free));
                return new Measured(measured);
            }
        }

        public void Dispose() => handle.Dispose();

        private void AddTo(string map, byte[] file)
        {
            Require(file != null, "the file is null");
            using (var pins = new Pins())
                Check(roirisk_dicom_add(handle, ToUtf8(map), pins.Add(file), Size(file.Length), out var error), error);
        }
    }

    /// <summary>From <see cref="Scorer.Report"/>.</summary>
    public sealed class Report
    {
        internal Report(Handle report)
        {
            Json = report.Text(roirisk_report_json);
            Uid = report.Text(roirisk_report_uid);
            IsNew = report.Get<int>(roirisk_report_is_new) != 0;
            Bytes = report.Array<byte>(roirisk_report_bytes, report.Count(roirisk_report_byte_count));
        }

        /// <summary>The result with its audit record.</summary>
        public string Json { get; }
        public string Uid { get; }
        /// <summary>Whether it differs from the last of the earlier reports, and so should be stored.</summary>
        public bool IsNew { get; }
        /// <summary>A TID 1500 report as a DICOM file.</summary>
        public byte[] Bytes { get; }
    }
}
