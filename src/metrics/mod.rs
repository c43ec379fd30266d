//! How good a set of risks is. A figure that is undefined, as the AUC of one class is, comes back as NaN.
//!
//! The weighted forms count each ROI `weight(index)` times, which is how a resample is scored without being copied.

mod calibration;
mod ranking;
#[cfg(feature = "train")]
mod resample;
#[cfg(feature = "train")]
mod sample;

pub use calibration::{Calibration, calibration_slope};
pub use ranking::{Ranking, auc};
#[cfg(feature = "train")]
pub use resample::{Estimate, Resamples};
#[cfg(feature = "train")]
pub use sample::{Curves, Decisions, Figures, NetBenefit, RiskGroup, Sample};

use crate::numeric::special::logit;

/// A 95% interval reaches this many standard errors each way.
pub const NORMAL_97_5: f64 = 1.959_963_984_540_054;

/// Whether a risk calls for the positive label, when a miss costs `alpha` and a false alarm 1 − `alpha`.
#[inline]
pub fn is_positive(risk: f64, alpha: f64) -> bool {
    risk > 1.0 - alpha
}

/// The risk, kept a rounding error away from 0 and 1 so that one sure mistake leaves a figure finite.
fn bounded(risk: f64) -> f64 {
    risk.clamp(f64::EPSILON, 1.0 - f64::EPSILON)
}

/// The log odds of a risk, always finite.
pub fn log_odds(risk: f64) -> f64 {
    logit(bounded(risk))
}

/// −ln of the probability that `risk` gave to the true label.
pub fn surprise(risk: f64, label: bool) -> f64 {
    -bounded(if label { risk } else { 1.0 - risk }).ln()
}

pub fn squared_error(risk: f64, label: bool) -> f64 {
    (risk - f64::from(label)).powi(2)
}

/// The mean [`surprise`], in nats.
pub fn log_loss(risks: &[f64], labels: &[bool]) -> f64 {
    mean_loss(risks, labels, surprise)
}

/// The mean [`squared_error`].
pub fn brier(risks: &[f64], labels: &[bool]) -> f64 {
    mean_loss(risks, labels, squared_error)
}

fn mean_loss(risks: &[f64], labels: &[bool], loss: impl Fn(f64, bool) -> f64) -> f64 {
    assert_eq!(risks.len(), labels.len());
    risks.iter().zip(labels).map(|(&risk, &label)| loss(risk, label)).sum::<f64>() / risks.len() as f64
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    pub sensitivity: f64,
    pub specificity: f64,
}

impl Rates {
    pub fn of(decisions: impl IntoIterator<Item = bool>, labels: &[bool]) -> Self {
        Self::weighted(decisions, labels, |_| 1.0)
    }

    pub fn weighted(decisions: impl IntoIterator<Item = bool>, labels: &[bool], weight: impl Fn(usize) -> f64) -> Self {
        let mut table = [[0.0; 2]; 2];
        for (index, (decision, &label)) in decisions.into_iter().zip(labels).enumerate() {
            table[usize::from(label)][usize::from(decision)] += weight(index);
        }
        let [[cleared, false_alarms], [missed, found]] = table;
        Self { sensitivity: found / (found + missed), specificity: cleared / (cleared + false_alarms) }
    }

    /// The share of right decisions where `prevalence` of the ROIs are positive.
    pub fn accuracy(self, prevalence: f64) -> f64 {
        prevalence * self.sensitivity + (1.0 - prevalence) * self.specificity
    }
}
