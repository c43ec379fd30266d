//! An order of the ROIs that comes from their values, so that the order of the rows cannot change a result.

use crate::Result;
use crate::numeric::order::sort;
use crate::numeric::refill;
use crate::posterior::separable::{Correlation, Task};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Elsewhere in this engine, an ROI is named by its place in `rois`.
#[derive(Default)]
pub struct Order {
    /// The caller's rows: those of unknown label, then the others.
    pub rois: Vec<usize>,
    pub unknown: usize,
    /// The places in the order in which one run takes them.
    pub route: Vec<usize>,
    surroundings: Vec<u64>,
    gaps: Vec<f64>,
}

fn features<'a>(task: Task<'a>, roi: usize) -> &'a [f64] {
    let m = task.weights.dimension;
    &task.weights.nodes[0].classes[0].whitened[roi * m..][..m]
}

/// Rises with the distance between two ROIs, and is constant if no node is spatial.
fn remoteness(task: Task, first: usize, second: usize) -> f64 {
    let (weights, n) = (task.weights, task.weights.roi_count);
    let distance = weights.distances.get(first * n + second).copied();
    distance.unwrap_or_else(|| -weights.nodes[0].correlation.between(n, first, second))
}

fn scramble(hash: u64, value: f64) -> u64 {
    (hash ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

pub fn is_spatial(task: Task) -> bool {
    task.weights.nodes.iter().any(|node| matches!(node.correlation, Correlation::Matrix(_)))
}

impl Order {
    pub fn sort(&mut self, task: Task) -> Result<()> {
        let n = task.weights.roi_count;
        self.unknown = task.labelled(None).count();
        refill(&mut self.rois, n, 0)?;
        refill(&mut self.route, n, 0)?;
        refill(&mut self.gaps, n, 0.0)?;
        // ROIs with equal features are told apart by what lies around them.
        refill(&mut self.surroundings, n, 0)?;
        for other in 0..n {
            self.rois[other] = other;
            let label = task.label(other).map_or(0, |label| 1 + u64::from(label));
            let hash = features(task, other).iter().copied().fold(scramble(label, task.weights.shift(other)), scramble);
            for (roi, sum) in self.surroundings.iter_mut().enumerate() {
                let apart = if roi == other { 0.0 } else { remoteness(task, other, roi) };
                *sum = sum.wrapping_add(scramble(hash, apart));
            }
        }
        sort(&mut self.rois, &|first, second| {
            let pairs = features(task, first).iter().zip(features(task, second));
            let by_features = pairs.fold(std::cmp::Ordering::Equal, |order, (a, b)| order.then(a.total_cmp(b)));
            let by_label = task.label(first).cmp(&task.label(second));
            let by_shift = task.weights.shift(first).total_cmp(&task.weights.shift(second));
            by_label.then(by_features).then(by_shift).then(self.surroundings[first].cmp(&self.surroundings[second]))
        });
        Ok(())
    }

    /// Rises with the distance between two places.
    pub fn gap(&self, task: Task, first: usize, second: usize) -> f64 {
        remoteness(task, self.rois[first], self.rois[second])
    }

    /// Whether the model cannot tell two places apart, so that their risks are equal.
    pub fn are_twins(&self, task: Task, first: usize, second: usize) -> bool {
        let (first, second) = (self.rois[first], self.rois[second]);
        let mut others = (0..self.rois.len()).filter(|&roi| roi != first && roi != second);
        features(task, first) == features(task, second)
            && task.weights.shift(first) == task.weights.shift(second)
            && others.all(|roi| remoteness(task, first, roi) == remoteness(task, second, roi))
    }

    /// Draws a route: the known ROIs, a random ROI, and then always the nearest to those taken.
    ///
    /// A cluster is so settled before the next begins. Each run starts elsewhere, so that a mode which one route loses
    /// early shows as a disagreement between runs.
    pub fn draw_route(&mut self, task: Task, rng: &mut ChaCha8Rng) {
        let n = self.rois.len();
        for (step, place) in self.route.iter_mut().enumerate() {
            *place = n - 1 - step;
        }
        let open = &mut self.route[n - self.unknown..];
        open.shuffle(rng);
        if !is_spatial(task) {
            return;
        }
        self.gaps.fill(f64::INFINITY);
        for step in 1..open.len() {
            let (last, mut nearest, mut least) = (self.rois[open[step - 1]], step, f64::INFINITY);
            for (at, &place) in open.iter().enumerate().skip(step) {
                let gap = self.gaps[place].min(remoteness(task, last, self.rois[place]));
                self.gaps[place] = gap;
                if gap < least {
                    (nearest, least) = (at, gap);
                }
            }
            open.swap(step, nearest);
        }
    }
}
