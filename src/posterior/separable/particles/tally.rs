//! Pools the runs, and states the error from how far independent replicates disagree.

use super::order::Order;
use crate::Result;
use crate::numeric::refill;
use crate::posterior::Posterior;
use crate::posterior::separable::Task;

pub const REPLICATES: usize = 16;

/// Each run counts by its estimate of the summed weight. One that missed a heavy mode so counts for little, and the
/// pooled risks converge as runs are added, which an even average of runs would not.
#[derive(Default)]
pub struct Tally {
    /// The log of the unit of all the sums below.
    shift: f64,
    totals: [f64; REPLICATES],
    risks: Vec<[f64; REPLICATES]>,
    counts: Vec<f64>,
    /// The summed weight of each node.
    pub nodes: Vec<f64>,
}

impl Tally {
    pub fn reset(&mut self, task: Task, unknown: usize) -> Result<()> {
        (self.shift, self.totals) = (f64::MIN, [0.0; REPLICATES]);
        refill(&mut self.risks, unknown, [0.0; REPLICATES])?;
        refill(&mut self.counts, task.weights.roi_count + 1, 0.0)?;
        refill(&mut self.nodes, task.weights.nodes.len(), 0.0)
    }

    pub fn add_run(&mut self, replicate: usize, node: usize, log_weight: f64, risks: &[f64], counts: &[f64]) {
        if log_weight > self.shift {
            let factor = (self.shift - log_weight).exp();
            for sums in [&mut self.totals[..], self.risks.as_flattened_mut(), &mut self.counts, &mut self.nodes] {
                sums.iter_mut().for_each(|sum| *sum *= factor);
            }
            self.shift = log_weight;
        }
        let weight = (log_weight - self.shift).exp();
        let total = weight * counts.iter().sum::<f64>();
        self.totals[replicate] += total;
        self.nodes[node] += total;
        for (sums, risk) in self.risks.iter_mut().zip(risks) {
            sums[replicate] += weight * risk;
        }
        for (sum, count) in self.counts.iter_mut().zip(counts) {
            *sum += weight * count;
        }
    }

    /// How many replicates of equal weight would be as informative as these.
    pub fn effective_replicates(&self) -> f64 {
        self.totals.iter().sum::<f64>().powi(2) / self.totals.iter().map(|total| total * total).sum::<f64>()
    }

    /// The pooled risk, and its jackknife standard error.
    fn estimate(&self, sums: &[f64; REPLICATES]) -> (f64, f64) {
        let without =
            |values: &[f64], left_out: usize| values[..left_out].iter().chain(&values[left_out + 1..]).sum::<f64>();
        let risk = sums.iter().sum::<f64>() / self.totals.iter().sum::<f64>();
        let squares = (0..REPLICATES).map(|at| (without(sums, at) / without(&self.totals, at) - risk).powi(2));
        // If one replicate has all the weight the sum is NaN, and the error the greatest that a chance can have.
        (risk.min(1.0), (squares.sum::<f64>() * (1.0 - 1.0 / REPLICATES as f64)).sqrt().min(0.5))
    }

    /// Writes the results so far, given the summed `effort` by which the runs' weights were multiplied, and the
    /// `particles` that each replicate had in the last round.
    pub fn report(&self, task: Task, order: &Order, effort: f64, particles: usize, out: &mut Posterior) {
        let mut first = 0;
        while first < order.unknown {
            let twins = 1 + (first + 1..order.unknown).take_while(|&other| order.are_twins(task, first, other)).count();
            let mean = |at: usize| self.risks[first..][..twins].iter().map(|sums| sums[at]).sum::<f64>() / twins as f64;
            let (risk, error) = self.estimate(&std::array::from_fn(mean));
            // The replicates cannot disagree about a mode too light for any of their particles.
            let estimate = (risk, error.hypot(1.0 / (REPLICATES * particles) as f64));
            for &roi in &order.rois[first..][..twins] {
                (out.risks[roi], out.errors[roi]) = estimate;
            }
            first += twins;
        }
        let total = self.totals.iter().sum::<f64>();
        out.log_total = self.shift + (total / (effort * REPLICATES as f64)).ln();
        let relative_variance = (REPLICATES as f64 / self.effective_replicates() - 1.0) / (REPLICATES - 1) as f64;
        out.log_total_error = relative_variance.max(0.0).sqrt();
        if task.whole {
            for (share, sum) in out.counts.iter_mut().zip(&self.counts) {
                *share = (sum / total).min(1.0);
            }
            // Sampling noise must not put the chance of any disease below one ROI's risk.
            let excess = (out.counts[0] - (1.0 - out.risks.iter().copied().fold(0.0, f64::max))).max(0.0);
            out.counts[0] -= excess;
            out.counts[1] += excess;
        }
    }
}
