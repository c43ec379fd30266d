//! The result for one patient, and the least-risk decision.

use super::{Detail, Flags};
use crate::metrics::is_positive;
use crate::posterior::Posterior;

/// A label is uncertain when its risk lies within this many standard errors of the threshold.
const OVERTURNING_ERRORS: f64 = 3.0;

#[derive(Clone, Debug)]
pub struct Assessment {
    pub(super) posterior: Posterior,
    pub(super) flags: Vec<Flags>,
    pub(super) intervals: Vec<[f64; 2]>,
    pub(super) suspect_feature: Option<usize>,
    pub(super) alpha: f64,
    pub(super) prevalence: f64,
    pub(super) seed: u64,
}

/// The expected loss of the better label, given the weights of the positive and the negative class.
pub(super) fn least_loss(positive: f64, negative: f64, alpha: f64) -> f64 {
    if is_positive(positive / (positive + negative), alpha) { (1.0 - alpha) * negative } else { alpha * positive }
}

impl Assessment {
    pub(super) fn new(alpha: f64, prevalence: f64) -> Self {
        let (flags, intervals) = (Vec::new(), Vec::new());
        Self { posterior: Posterior::default(), flags, intervals, suspect_feature: None, alpha, prevalence, seed: 0 }
    }

    /// Raises the flags that depend on the risks, and clears what an earlier patient left.
    #[inline]
    pub(super) fn finish(&mut self, detail: Detail, known: &[Option<bool>]) {
        self.posterior.counts.iter_mut().for_each(|chance| *chance = chance.min(1.0));
        if detail < Detail::Whole {
            self.posterior.counts.clear();
            self.posterior.mode.clear();
        }
        if detail < Detail::Flags {
            self.flags.clear();
            self.intervals.clear();
            self.suspect_feature = None;
        }
        for (roi, flags) in self.flags.iter_mut().enumerate() {
            let margin = (self.posterior.risks[roi] - (1.0 - self.alpha)).abs();
            flags.raise(Flags::UNCERTAIN_LABEL, margin < OVERTURNING_ERRORS * self.posterior.errors[roi]);
            flags.raise(Flags::KNOWN, known.get(roi).is_some_and(Option::is_some));
        }
    }

    pub fn roi_count(&self) -> usize {
        self.posterior.risks.len()
    }

    /// The probability that each ROI is positive. NaN for one with nothing measured.
    pub fn risks(&self) -> &[f64] {
        &self.posterior.risks
    }

    /// How far each risk may lie from the model's own exact one, as a standard error. It is 0 from an exact engine, and
    /// says nothing of how well the model is known: see [`Self::intervals`].
    pub fn risk_errors(&self) -> &[f64] {
        &self.posterior.errors
    }

    /// The 95% interval of each risk, for the limited training data. It is NaN where there is no risk, and unless the
    /// model [has intervals](crate::model::Model::has_intervals). Empty below [`Detail::Flags`].
    pub fn intervals(&self) -> &[[f64; 2]] {
        &self.intervals
    }

    /// The labels of least expected loss. `None` for an ROI with nothing measured.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = Option<bool>> {
        self.risks().iter().map(|&risk| (!risk.is_nan()).then(|| is_positive(risk, self.alpha)))
    }

    /// NaN for an ROI with nothing measured.
    pub fn expected_losses(&self) -> impl ExactSizeIterator<Item = f64> {
        self.risks().iter().map(|&risk| least_loss(risk, 1.0 - risk, self.alpha))
    }

    /// Empty below [`Detail::Flags`].
    pub fn flags(&self) -> &[Flags] {
        &self.flags
    }

    /// The feature behind [`Flags::SUSPECT_UNITS`], as an index into the card's features.
    pub fn suspect_feature(&self) -> Option<usize> {
        self.suspect_feature
    }

    /// The probability that exactly k ROIs are positive, for k from 0 to their number. An ROI with no risk is not
    /// counted. Empty below [`Detail::Whole`].
    pub fn count_distribution(&self) -> &[f64] {
        &self.posterior.counts
    }

    /// The chance that at least one ROI is positive. It is NaN below [`Detail::Whole`], with no ROI, and when an ROI has
    /// no risk and no other is surely positive: a patient must not look healthy for want of a measurement.
    pub fn any_positive(&self) -> f64 {
        match &self.posterior.counts[..] {
            [] | [_] => f64::NAN,
            _ if self.risks().contains(&1.0) => 1.0,
            _ if self.risks().iter().any(|risk| risk.is_nan()) => f64::NAN,
            [_, some @ ..] => some.iter().fold(0.0, |sum, chance| sum + chance).min(1.0),
        }
    }

    /// The most probable labelling of all the ROIs together, whatever α is. Empty below [`Detail::Whole`].
    pub fn most_probable(&self) -> impl ExactSizeIterator<Item = Option<bool>> {
        self.posterior.mode.iter().zip(self.risks()).map(|(&label, risk)| (!risk.is_nan()).then_some(label))
    }

    pub fn is_approximate(&self) -> bool {
        self.posterior.approximate
    }

    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    pub fn prevalence(&self) -> f64 {
        self.prevalence
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }
}
