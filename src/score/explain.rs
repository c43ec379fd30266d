//! What a risk rests on.

use super::{Detail, Scorer, progress_of};
use crate::Result;
use crate::cohort::{Patient, spans};
use crate::method::Sample;
use crate::method::view::View;
use crate::metrics::log_odds;
use crate::model::component::Component;
use crate::model::predictor::{Part, Workspace};
use crate::numeric::linalg::add_scaled;
use crate::numeric::refill;
use crate::numeric::special::{log_sum_exp, sigmoid, softplus};
use crate::posterior::Request;
use std::ops::Range;

/// Progress is reported after the ROIs that hold about this many features.
const FEATURES_BETWEEN_WATCHES: usize = 200;

/// The log odds of an ROI's risk are its baseline, plus the contributions of its features, plus that of the others.
/// All but `contributions` are NaN for an ROI with nothing measured.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The log odds of a lone ROI that is average in each feature which this one has.
    pub baselines: Vec<f64>,
    /// ROIs × the card's features: each feature's share of the way from there to the log odds of the risk alone.
    /// It is 0 for a missing value.
    pub contributions: Vec<f64>,
    /// The risk of each ROI without the other ROIs or any known label.
    pub alone_risks: Vec<f64>,
    /// What the other ROIs and their known labels add to the log odds. It is NaN where the ROI's own label is known.
    pub from_others: Vec<f64>,
}

/// The way from the average ROI to one in hand, a feature at a time.
struct Path<'a> {
    sample: Sample<'a>,
    /// The columns of each feature.
    spans: &'a [Range<usize>],
    /// The raw row whose standardised values are all 0.
    average: &'a [f64],
    log_odds: f64,
}

/// One component's log odds at the two ends of a path, and each feature's share of their difference.
struct Shares {
    ends: [f64; 2],
    by_feature: Vec<f64>,
}

impl Scorer {
    pub fn explain(&mut self, patient: Patient) -> Result<Explanation> {
        let count = self.score_within(patient, Detail::Risks, 0.0..0.5)?.roi_count();
        let Self { model, binding, workspace: Workspace { input, parts, .. }, callback, assessment, .. } = self;
        let (predictor, spans) = (&model.predictor, spans(&model.card.features_of_columns()));
        let average: Vec<f64> = (0..binding.width()).map(|column| predictor.transform.invert(column, 0.0)).collect();
        let mut explanation = Explanation::default();
        for values in [&mut explanation.baselines, &mut explanation.alone_risks, &mut explanation.from_others] {
            refill(values, count, f64::NAN)?;
        }
        refill(&mut explanation.contributions, count * spans.len(), 0.0)?;
        for (roi, features) in patient.features.chunks_exact(binding.column_count).enumerate() {
            let done = 0.5 + 0.5 * roi as f64 / count as f64;
            let request = &mut Request {
                level: self.level,
                progress: progress_of(callback).part(done..done),
                ..Request::default()
            };
            if (roi + 1) % (FEATURES_BETWEEN_WATCHES / spans.len()).max(1) == 0 {
                request.watch(0.0)?;
            }
            predictor.load(&Patient { features, xyz_mm: Some(&[0.0; 3]), known: &[] }, binding, input, request)?;
            if input.count() == 0 {
                continue;
            }
            let sample = input.sample(&predictor.population, request.level);
            let path = Path { sample, spans: &spans, average: &average, log_odds: self.log_odds };
            let shares =
                predictor.components.iter().zip(parts.iter_mut()).map(|(own, part)| path.shares(own, part, request));
            let shares = shares.collect::<Result<Vec<_>>>()?;
            let mixed = [0, 1].map(|end| mixed_log_odds(&predictor.components, shares.iter().map(|own| own.ends[end])));
            for (component, own) in predictor.components.iter().zip(&shares) {
                // The mixture's risk moves by the weighted moves of the components', which scales their shares.
                let scale = component.weight * (log_slope(own.ends) - log_slope(mixed)).exp();
                add_scaled(&mut explanation.contributions[roi * spans.len()..][..spans.len()], scale, &own.by_feature);
            }
            (explanation.baselines[roi], explanation.alone_risks[roi]) = (mixed[0], sigmoid(mixed[1]));
            if patient.known.get(roi).is_none_or(Option::is_none) {
                explanation.from_others[roi] = log_odds(assessment.risks()[roi]) - log_odds(sigmoid(mixed[1]));
            }
        }
        Ok(explanation)
    }
}

impl Path<'_> {
    /// A share is the mean of a feature's effect when they are set in order, and in reverse. That is its Shapley value
    /// wherever no more than two features act together.
    fn shares(&self, component: &Component, part: &mut Part, request: &mut Request) -> Result<Shares> {
        let (sample, mut by_feature) = (&self.sample, vec![0.0; self.spans.len()]);
        let measured = self.spans.iter().enumerate().filter(|(_, span)| !sample.is_missing(0, span.start));
        let mut log_odds_of = |sample: &Sample| {
            component.log_odds_alone((sample, self.log_odds), &mut part.weigher, &mut part.groups, request)
        };
        let own = log_odds_of(sample)?;
        if matches!(component.view, View::All) && component.prior.is_none() && component.fitted.effect(0, 0.0).is_some()
        {
            let effect = |column: usize| component.fitted.effect(column, sample.values[column]).unwrap_or(0.0);
            measured.for_each(|(feature, span)| {
                by_feature[feature] = component.power * span.clone().map(effect).sum::<f64>()
            });
            return Ok(Shares { ends: [own - by_feature.iter().sum::<f64>(), own], by_feature });
        }
        let used: Vec<_> = measured.filter(|(_, span)| (*span).clone().any(|column| component.uses(column))).collect();
        let [mut values, mut raw] = [sample.values, sample.raw].map(<[f64]>::to_vec);
        let (mut before, mut baseline) = (own, own);
        // Taking the features away in order, and then putting them back in order, passes them both ways.
        for is_back in [false, true] {
            baseline = before;
            for &(feature, span) in &used {
                for column in span.clone() {
                    (values[column], raw[column]) =
                        if is_back { (sample.values[column], sample.raw[column]) } else { (0.0, self.average[column]) };
                }
                let after = log_odds_of(&Sample { values: &values, raw: &raw, ..*sample })?;
                by_feature[feature] += if is_back { after - before } else { before - after } / 2.0;
                before = after;
            }
        }
        Ok(Shares { ends: [baseline, own], by_feature })
    }
}

/// The log odds of the components' mean risk.
fn mixed_log_odds(components: &[Component], log_odds: impl Iterator<Item = f64> + Clone) -> f64 {
    let log_chance = |sign: f64| {
        let logs = components
            .iter()
            .zip(log_odds.clone())
            .map(|(component, own)| component.weight.ln() - softplus(-sign * own));
        log_sum_exp(&logs.collect::<Vec<_>>())
    };
    log_chance(1.0) - log_chance(-1.0)
}

/// The log of the mean slope of the risk between two log odds.
fn log_slope([one, other]: [f64; 2]) -> f64 {
    let (low, high) = (one.min(other), one.max(other));
    let width = (high - low).max(f64::EPSILON);
    (-(-width).exp_m1() / width).ln() - softplus(-high) - softplus(low)
}
