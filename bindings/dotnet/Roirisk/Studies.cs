using System;
using System.Collections.Generic;
using System.Linq;
using static Roirisk.Interop;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>Turns ROI time series into a row of correlations, one subject at a time.</summary>
    public sealed class Connectivity : IDisposable
    {
        private readonly Handle handle;
        private readonly int recordedCount;

        /// <summary>No network means every recorded ROI.</summary>
        public Connectivity(IEnumerable<string> recorded, Transform transform, IEnumerable<string> network = null)
        {
            using (var pins = new Pins())
            {
                IntPtr[] all = pins.Add(recorded), chosen = pins.Add(network);
                recordedCount = all.Length;
                handle = Handle.Make((out IntPtr made, out IntPtr error) => roirisk_connectivity_new(
                    all, Size(all.Length), chosen, Size(chosen.Length), transform, out made, out error),
                        roirisk_connectivity_free);
            }
        }

        public int ColumnCount => handle.Count(roirisk_connectivity_column_count);

        public string[] Columns() => handle.Texts(roirisk_connectivity_columns, ColumnCount);

        public double[] Correlate(double[] series, Layout layout)
        {
            var timePoints = Size(RowsOf(series, recordedCount));
            var row = new double[ColumnCount];
            Check(roirisk_connectivity_correlate(handle, timePoints, series, layout, row, Size(row.Length),
                out var error), error);
            return row;
        }

        /// <summary>Why the last subject's row has missing values.</summary>
        public string[] Notes() =>
            handle.Texts(roirisk_connectivity_notes, handle.Count(roirisk_connectivity_note_count));

        public void Dispose() => handle.Dispose();
    }

    /// <summary>Plans a study's size.</summary>
    public static class Plan
    {
        public static IReadOnlyDictionary<ForecastFigure, double> Forecast(double effectSize, int featureCount,
            int perGroup) =>
            Figures<ForecastFigure>(figures => Check(roirisk_plan_forecast(
                effectSize, Size(featureCount), Size(perGroup), figures, Size(figures.Length), out var error), error));

        public static int PerGroup(double effectSize, int featureCount, double margin)
        {
            Check(roirisk_plan_per_group(effectSize, Size(featureCount), margin, out var count, out var error), error);
            return (int)count;
        }

        /// <summary>The features have a row for each label.</summary>
        public static IReadOnlyDictionary<PilotFigure, double> Pilot(double[] features, Label[] labels)
        {
            UIntPtr subjects = Size(labels.Length), columns = Size(RowsOf(features, labels.Length));
            return Figures<PilotFigure>(figures => Check(roirisk_plan_pilot(
                subjects, columns, features, labels, figures, Size(figures.Length), out var error), error));
        }

        private static Dictionary<T, double> Figures<T>(Action<double[]> fill)
        {
            var names = (T[])Enum.GetValues(typeof(T));
            var figures = new double[names.Length];
            fill(figures);
            return names.ToDictionary(name => name, name => figures[Convert.ToInt32(name)]);
        }
    }
}
