//! How much a risk could differ had there been far more training patients.

use crate::method::linear::Linear;
use crate::numeric::lanes::dot;
use crate::numeric::special::{averaged_log_odds, logit, sigmoid};
use fearless_simd::Simd;

/// 95% of a normal distribution lies within this many standard deviations.
const DEVIATIONS: f64 = 1.96;
/// No more variance than this moves the middle of an interval, so that one about a sure risk is not pushed past it.
const MOST_AVERAGED: f64 = 1.0;

/// The variance of an ROI's log odds is `constant` + `growth` · (their distance from the prior's)² + Σ axis(row)².
#[derive(Clone, Debug)]
pub struct Uncertainty {
    pub constant: f64,
    pub growth: f64,
    pub axes: Vec<Linear>,
}

impl Uncertainty {
    /// The 95% interval of a risk, for a padded, standardised row and the prior `log_odds`.
    #[inline(always)]
    pub fn interval<S: Simd>(&self, simd: S, row: &[f64], risk: f64, log_odds: f64) -> [f64; 2] {
        let own = logit(risk.clamp(f64::EPSILON, 1.0 - f64::EPSILON));
        let mut variance = self.constant + self.growth * (own - log_odds).powi(2);
        for Linear { weights, intercept } in &self.axes {
            variance += (intercept + dot(simd, weights, row)).powi(2);
        }
        // The risk is a mean over this uncertainty, and so lies nearer to a half than the middle of the interval.
        let (middle, reach) = (own / averaged_log_odds(1.0, variance.min(MOST_AVERAGED)), DEVIATIONS * variance.sqrt());
        [sigmoid(middle - reach).min(risk), sigmoid(middle + reach).max(risk)]
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.constant >= 0.0 && self.growth >= 0.0 && self.axes.iter().all(|axis| axis.weights.len() == width)
    }
}
