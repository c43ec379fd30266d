using System;
using System.Runtime.ExceptionServices;
using System.Threading;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>Progress and cancelling for any object whose callback is <see cref="Callback"/>.</summary>
    internal static class Watching
    {
        // Static, so that it is never collected. The library calls back on the calling thread.
        public static readonly ProgressCallback Callback = OnProgress;
        [ThreadStatic] private static Watch current;

        private sealed class Watch
        {
            public CancellationToken Cancel;
            public IProgress<double> Progress;
            public ExceptionDispatchInfo Thrown;
        }

        public static void Watched(CancellationToken cancel, IProgress<double> progress, Action work)
        {
            cancel.ThrowIfCancellationRequested();
            var outer = current;
            var watch = current = new Watch { Cancel = cancel, Progress = progress };
            try
            {
                work();
            }
            catch (RoiriskException) when (watch.Thrown != null)
            {
                watch.Thrown.Throw();
            }
            finally
            {
                current = outer;
            }
        }

        // An exception must not unwind through the library, so it cancels the work and is thrown afterwards.
        private static int OnProgress(IntPtr user, double done)
        {
            var watch = current;
            if (watch == null) return Continue;
            try
            {
                watch.Progress?.Report(done);
                watch.Cancel.ThrowIfCancellationRequested();
                return Continue;
            }
            catch (Exception thrown)
            {
                watch.Thrown = ExceptionDispatchInfo.Capture(thrown);
                return Cancel;
            }
        }
    }
}
