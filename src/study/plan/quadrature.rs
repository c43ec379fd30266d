//! Quadrature for a smooth density with one peak, however narrow.

use crate::numeric::bisection::bisect;
use crate::numeric::special::log_sum_exp;
use std::f64::consts::PI;

const NODES: usize = 32;
/// A density is ignored where it is this many nats under its peak.
const DEPTH: f64 = 25.0;

/// (node, weight), with weights that sum to 1.
pub type Rule = Vec<(f64, f64)>;

/// The Gauss–Legendre (node, log weight) on [0, 1].
pub struct Legendre([(f64, f64); NODES]);

impl Legendre {
    pub fn new() -> Self {
        let count = NODES as f64;
        Self(std::array::from_fn(|index| {
            let (mut x, mut slope) = ((PI * (index as f64 + 0.75) / (count + 0.5)).cos(), 0.0);
            for _newton_step in 0..6 {
                let (before, value) = (2..=NODES)
                    .map(|k| k as f64)
                    .fold((1.0, x), |(before, last), k| (last, ((2.0 * k - 1.0) * x * last - (k - 1.0) * before) / k));
                slope = count * (x * value - before) / (x * x - 1.0);
                x -= value / slope;
            }
            ((1.0 - x) / 2.0, -((1.0 - x * x) * slope * slope).ln())
        }))
    }

    /// A rule for the distribution with this log density, given up to a constant. The ends are never evaluated.
    pub fn rule(&self, low: f64, high: f64, log_density: impl Fn(f64) -> f64) -> Rule {
        let (nodes, log_weights) = self.place(low, high, log_density);
        let log_total = log_sum_exp(&log_weights);
        nodes.into_iter().zip(log_weights.map(|log_weight| (log_weight - log_total).exp())).collect()
    }

    pub fn log_integral(&self, low: f64, high: f64, log_density: impl Fn(f64) -> f64) -> f64 {
        log_sum_exp(&self.place(low, high, log_density).1)
    }

    /// The nodes and their log weights, on the stretch where the density matters.
    fn place(&self, low: f64, high: f64, log_density: impl Fn(f64) -> f64) -> ([f64; NODES], [f64; NODES]) {
        let peak = bisect(low, high, |x| log_density(x + 1e-7 * (high - x)) > log_density(x - 1e-7 * (x - low)));
        let floor = log_density(peak) - DEPTH;
        let [start, end] = [low, high].map(|limit| bisect(peak, limit, |x| log_density(x) > floor));
        let nodes = self.0.map(|(node, _)| start + (end - start) * node);
        (nodes, std::array::from_fn(|index| self.0[index].1 + (end - start).ln() + log_density(nodes[index])))
    }
}
