//! The likelihood and posterior of ρ, worked out in t = logit(u).

use crate::numeric::optimise::peak;
use crate::numeric::special::softplus;
use crate::numeric::summary::arg_max;
use std::ops::Range;

/// Posterior density this many nats below the peak is left out.
const NEGLIGIBLE: f64 = 25.0;

/// The log likelihood on an even grid.
pub struct Profile {
    pub points: Vec<f64>,
    log_likelihoods: Vec<f64>,
    step: f64,
}

impl Profile {
    pub fn scan(range: Range<f64>, step: f64, log_likelihood: &impl Fn(f64) -> f64) -> Self {
        let count = ((range.end - range.start) / step).round() as usize;
        let points: Vec<f64> = (0..=count).map(|index| range.start + step * index as f64).collect();
        Self { log_likelihoods: points.iter().map(|&t| log_likelihood(t)).collect(), points, step }
    }

    /// The t of greatest likelihood, refined from the best point of the grid.
    pub fn peak(&self, tolerance: f64, log_likelihood: &impl Fn(f64) -> f64) -> f64 {
        let best = self.points[arg_max(self.log_likelihoods.iter().copied())];
        peak(best - self.step, best + self.step, tolerance, log_likelihood)
    }

    /// The posterior density under a Beta prior on u, as a share of its peak.
    fn densities(&self, (a, b): (f64, f64)) -> Vec<f64> {
        let logs = self.points.iter().zip(&self.log_likelihoods).map(|(&t, l)| l - a * softplus(-t) - b * softplus(t));
        let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
        logs.map(|log| (log - top).exp()).collect()
    }

    /// A grid that resolves the posterior, with steps of at most `widest`, and the probability at each point.
    pub fn posterior(
        mut self,
        prior: (f64, f64),
        widest: f64,
        log_likelihood: &impl Fn(f64) -> f64,
    ) -> (Self, Vec<f64>) {
        for _ in 0..8 {
            let densities = self.densities(prior);
            let matters = |density: &f64| *density > (-NEGLIGIBLE).exp();
            let first = densities.iter().position(matters).unwrap_or(0).saturating_sub(1);
            let last = (densities.iter().rposition(matters).unwrap_or(0) + 1).min(densities.len() - 1);
            if last - first >= 48 && self.step <= widest * 1.01 {
                break;
            }
            let range = self.points[first]..self.points[last];
            let steps = ((range.end - range.start) / widest).ceil().max(72.0);
            self = Self::scan(range.clone(), (range.end - range.start) / steps, log_likelihood);
        }
        let mut masses = self.densities(prior);
        // Toward no correlation the likelihood is flat, so the prior's tail below the grid joins the first point.
        masses[0] *= 0.5 + 1.0 / (prior.0 * self.step).max(1e-3);
        let total: f64 = masses.iter().sum();
        masses.iter_mut().for_each(|mass| *mass /= total);
        (self, masses)
    }

    /// Up to about 40 (t, density) pairs that cover all but the far tails of `masses`.
    pub fn outline(&self, masses: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let span = self.quantile(masses, 0.001) - self.step..self.quantile(masses, 0.999) + self.step;
        let every = ((span.end - span.start) / self.step / 40.0).ceil().max(1.0) as usize;
        let pairs = self.points.iter().zip(masses).skip(1).filter(move |(t, _)| span.contains(t));
        pairs.step_by(every).map(|(&t, mass)| (t, mass / self.step))
    }

    /// The t below which lies `share` of `masses`.
    pub fn quantile(&self, masses: &[f64], share: f64) -> f64 {
        let mut below = 0.0;
        for (t, mass) in self.points.iter().zip(masses) {
            if below + mass >= share {
                return t + self.step * ((share - below) / mass - 0.5);
            }
            below += mass;
        }
        self.points[self.points.len() - 1]
    }
}
