//! Intervals from resampling patients, since a patient's ROIs are not independent.

use super::NORMAL_97_5;
use crate::numeric::bisection::bisect;
use crate::numeric::summary::quantile;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// A figure with its 95% interval. What is undefined is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub const UNDEFINED: Self = Self::exact(f64::NAN);

    /// With no interval.
    pub const fn exact(value: f64) -> Self {
        Self { value, low: f64::NAN, high: f64::NAN }
    }

    /// A share of `count` independent trials, with Wilson's interval.
    fn share(value: f64, count: usize) -> Self {
        let pull = NORMAL_97_5 * NORMAL_97_5 / count as f64;
        let reach = (pull * value * (1.0 - value) + pull * pull / 4.0).sqrt();
        let [low, high] = [-reach, reach].map(|reach| ((value + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0));
        Self { value, low, high }
    }

    /// No narrower than independent trials would make it. Resampling alone gives 10 of 10 the interval [1, 1].
    pub fn as_share_of(self, count: usize) -> Self {
        self.spanning(Self::share(self.value, count))
    }

    /// The same for an AUC, by a score interval on Hanley and McNeil's variance.
    pub fn as_auc_of(self, cases: usize, positives: usize) -> Self {
        let (cases, positives) = (cases as f64, positives as f64);
        let is_plausible = |auc: f64| {
            let shared = (cases / 2.0 - 1.0) * ((1.0 - auc) / (2.0 - auc) + auc / (1.0 + auc));
            let variance = auc * (1.0 - auc) * (1.0 + shared) / (positives * (cases - positives));
            (auc - self.value).abs() <= NORMAL_97_5 * variance.sqrt()
        };
        let [low, high] = [0.0, 1.0].map(|end| bisect(self.value, end, is_plausible));
        self.spanning(Self { low, high, ..self })
    }

    fn spanning(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }
}

/// The same resamples serve every figure, so that differences are paired.
pub struct Resamples {
    pub patients: usize,
    pub count: usize,
    pub seed: u64,
}

impl Resamples {
    /// 1,000, falling to 200 for the largest samples.
    pub fn usual_count(cases: usize) -> usize {
        (50_000_000 / cases.max(1)).clamp(200, 1_000)
    }

    /// `figures` is given how often each patient was drawn.
    pub fn estimate<const N: usize>(&self, figures: impl Fn(&[f64]) -> [f64; N] + Sync) -> [Estimate; N] {
        self.estimate_many(|weights| figures(weights).to_vec()).try_into().expect("there are N figures")
    }

    pub fn estimate_many(&self, figures: impl Fn(&[f64]) -> Vec<f64> + Sync) -> Vec<Estimate> {
        let draws: Vec<Vec<f64>> = (0..self.count).into_par_iter().map(|index| figures(&self.draw(index))).collect();
        let estimate = |(figure, value)| {
            let mut defined: Vec<f64> = draws.iter().map(|draw| draw[figure]).filter(|x: &f64| !x.is_nan()).collect();
            // With one patient, or a figure that many resamples leave undefined, the rest would understate the doubt.
            let trusted = self.patients > 1 && 10 * defined.len() > 9 * self.count;
            let [low, high] =
                [0.025, 0.975].map(|share| if trusted { quantile(&mut defined, share) } else { f64::NAN });
            Estimate { value, low, high }
        };
        figures(&vec![1.0; self.patients]).into_iter().enumerate().map(estimate).collect()
    }

    fn draw(&self, index: usize) -> Vec<f64> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(index as u64);
        let mut weights = vec![0.0; self.patients];
        (0..self.patients).for_each(|_| weights[rng.random_range(0..self.patients)] += 1.0);
        weights
    }
}
