using System;
using System.Collections.Generic;
using System.Threading;
using static Roirisk.Interop;
using static Roirisk.Native;
using static Roirisk.Watching;

namespace Roirisk
{
    /// <summary>A model bound to the host's columns. It serves one call at a time, and keeps its model alive.</summary>
    public sealed class Scorer : IDisposable
    {
        private readonly Handle handle;
        private readonly int columnCount;

        public Scorer(Model model, IEnumerable<string> columns)
        {
            using (var pins = new Pins())
            {
                var names = pins.Add(columns);
                columnCount = names.Length;
                handle = Handle.Make((out IntPtr made, out IntPtr failure) =>
                    roirisk_scorer_new(model.Handle, names, Size(names.Length), out made, out failure),
                        roirisk_scorer_free);
            }
            Check(roirisk_scorer_set_progress(handle, Callback, IntPtr.Zero, out var error), error);
        }

        public void SetAlpha(double alpha) => Check(roirisk_scorer_set_alpha(handle, alpha, out var error), error);

        public void SetPrevalence(double share) =>
            Check(roirisk_scorer_set_prevalence(handle, share, out var error), error);

        public void SetSeed(ulong seed) => Check(roirisk_scorer_set_seed(handle, seed, out var error), error);

        public void SetEngine(Engine engine) => Check(roirisk_scorer_set_engine(handle, engine, out var error), error);

        /// <summary>The short way. The labels and risks have an element for each ROI.</summary>
        public void Score(double[] features, double[] xyzMm, Label[] labels, double[] risks)
        {
            var count = RoiCount(features, columnCount, xyzMm);
            Require(labels?.Length == count && risks?.Length == count, "labels and risks need an element for each ROI");
            Watched(default, null, () =>
                Check(roirisk_score(handle, Size(count), features, xyzMm, labels, risks, out var error), error));
        }

        public Result Score(Patient patient, CancellationToken cancel = default, IProgress<double> progress = null)
        {
            Handle.Maker score = (out IntPtr made, out IntPtr error) =>
                roirisk_score_patient(handle, patient.Handle, out made, out error);
            Handle result = null;
            Watched(cancel, progress, () => result = Handle.Make(score, roirisk_result_free));
            using (result) return new Result(result);
        }

        public Explanation Explain(Patient patient, CancellationToken cancel = default,
            IProgress<double> progress = null)
        {
            Handle.Maker explain = (out IntPtr made, out IntPtr error) =>
                roirisk_explain(handle, patient.Handle, out made, out error);
            Handle explanation = null;
            Watched(cancel, progress, () => explanation = Handle.Make(explain, roirisk_explanation_free));
            using (explanation) return new Explanation(explanation);
        }

        /// <summary>For ROIs from <see cref="Dicom.Measure"/>. The time is local, as YYYYMMDDHHMMSS.</summary>
        public Report Report(Patient patient, string outlineMap = null, string time = null,
            CancellationToken cancel = default, IProgress<double> progress = null)
        {
            Handle.Maker write = (out IntPtr made, out IntPtr error) =>
                roirisk_report_new(handle, patient.Handle, ToUtf8(outlineMap), ToUtf8(time), out made, out error);
            Handle report = null;
            Watched(cancel, progress, () => report = Handle.Make(write, roirisk_report_free));
            using (report) return new Report(report);
        }

        /// <summary>How much the patient's expected loss would fall if this ROI were biopsied next.</summary>
        public double BiopsyValue(Patient patient, int roi, CancellationToken cancel = default,
            IProgress<double> progress = null)
        {
            var value = double.NaN;
            Watched(cancel, progress, () =>
                Check(roirisk_biopsy_value(handle, patient.Handle, Size(roi), out value, out var error), error));
            return value;
        }

        public double[] BiopsyValues(Patient patient, CancellationToken cancel = default,
            IProgress<double> progress = null)
        {
            var values = new double[patient.RoiCount];
            Watched(cancel, progress, () =>
                Check(roirisk_biopsy_values(handle, patient.Handle, values, Size(values.Length),
                    out var error), error));
            return values;
        }

        public void Dispose() => handle.Dispose();
    }
}
