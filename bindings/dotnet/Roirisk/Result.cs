using System.Collections.Generic;
using static Roirisk.Native;

namespace Roirisk
{
    /// <summary>One patient's answers, copied out of the library. roirisk.h documents each.</summary>
    public sealed class Result
    {
        internal Result(Handle result)
        {
            var count = result.Count(roirisk_result_roi_count);
            Labels = result.Array<Label>(roirisk_result_labels, count);
            Risks = result.Array<double>(roirisk_result_risks, count);
            RiskLows = result.Array<double>(roirisk_result_risk_lows, count);
            RiskHighs = result.Array<double>(roirisk_result_risk_highs, count);
            RiskErrors = result.Array<double>(roirisk_result_risk_errors, count);
            ExpectedLosses = result.Array<double>(roirisk_result_expected_losses, count);
            Flags = result.Array<Flags>(roirisk_result_flags, count);
            SuspectFeature = result.Text(roirisk_result_suspect_feature);
            AnyPositive = result.Get<double>(roirisk_result_any_positive);
            AnyPositiveText = result.Text(roirisk_result_any_positive_text);
            Notes = result.Texts(roirisk_result_notes, result.Count(roirisk_result_note_count));
            CountDistribution = result.Array<double>(roirisk_result_count_distribution, count + 1);
            MostProbableLabels = result.Array<Label>(roirisk_result_most_probable_labels, count);
            LibraryVersion = result.Text(roirisk_result_library_version);
            ModelFingerprint = result.Text(roirisk_result_model_fingerprint);
            Alpha = result.Get<double>(roirisk_result_alpha);
            Prevalence = result.Get<double>(roirisk_result_prevalence);
            Seed = result.Get<ulong>(roirisk_result_seed);
            Engine = result.Get<Engine>(roirisk_result_engine);
        }

        /// <summary><see cref="Label.None"/> marks an ROI with nothing measured. Never show it as negative.</summary>
        public IReadOnlyList<Label> Labels { get; }
        public IReadOnlyList<double> Risks { get; }
        public IReadOnlyList<double> RiskLows { get; }
        public IReadOnlyList<double> RiskHighs { get; }
        public IReadOnlyList<double> RiskErrors { get; }
        public IReadOnlyList<double> ExpectedLosses { get; }
        public IReadOnlyList<Flags> Flags { get; }
        public string SuspectFeature { get; }

        public double AnyPositive { get; }
        public string AnyPositiveText { get; }
        public IReadOnlyList<string> Notes { get; }
        public IReadOnlyList<double> CountDistribution { get; }
        public IReadOnlyList<Label> MostProbableLabels { get; }

        public string LibraryVersion { get; }
        public string ModelFingerprint { get; }
        public double Alpha { get; }
        public double Prevalence { get; }
        public ulong Seed { get; }
        public Engine Engine { get; }
    }

    /// <summary>An ROI's log odds are its baseline, plus its features' effects, plus that of the others.</summary>
    public sealed class Explanation
    {
        internal Explanation(Handle explanation)
        {
            var count = explanation.Count(roirisk_explanation_roi_count);
            var features = explanation.Count(roirisk_explanation_feature_count);
            RisksAlone = explanation.Array<double>(roirisk_explanation_risks_alone, count);
            FeatureEffects = explanation.Array<double>(roirisk_explanation_feature_effects, count * features);
            FeatureValues = explanation.Array<double>(roirisk_explanation_feature_values, count * features);
            Baselines = explanation.Array<double>(roirisk_explanation_baselines, count);
            FromOthers = explanation.Array<double>(roirisk_explanation_from_others, count);
        }

        public IReadOnlyList<double> RisksAlone { get; }
        public IReadOnlyList<double> Baselines { get; }
        public IReadOnlyList<double> FromOthers { get; }

        /// <summary>ROIs x the model's features, in the order of <see cref="Model.FeatureNames"/>.</summary>
        public IReadOnlyList<double> FeatureEffects { get; }

        /// <summary>The values that those are for. <see cref="Model.LevelName"/> spells a category's.</summary>
        public IReadOnlyList<double> FeatureValues { get; }
    }
}
