//! The labellings of the last three ROIs, where most of the time goes.

use super::LEAF_ROIS;
use super::walk::{Branch, Walk};
use crate::numeric::lanes::{LANES, exp};
use crate::posterior::separable::minors::{Entry, ln, ln_ratio, read, triangle};
use fearless_simd::{Simd, f64x8, prelude::*};

const SUBSETS: usize = 1 << LEAF_ROIS;
const SUBSET_SIZES: [usize; SUBSETS] = [0, 1, 1, 2, 1, 2, 2, 3];
/// How far a log weight may rise above the shift before the sums are rescaled.
const HEADROOM: f64 = 100.0;

type BySubset<S> = [f64x8<S>; SUBSETS];

/// The principal minors of A (`side` 0) or B (1) over its first `rows` rows, indexed by a bit for each row.
#[inline(always)]
fn minors<S: Simd>(simd: S, matrix: &[Entry], side: usize, rows: usize) -> BySubset<S> {
    let mut minors = [f64x8::splat(simd, 1.0); SUBSETS];
    if rows >= 1 {
        minors[0b001] = read(simd, &matrix[0])[side];
    }
    if rows >= 2 {
        let (m10, m11) = (read(simd, &matrix[1])[side], read(simd, &matrix[2])[side]);
        minors[0b010] = m11;
        minors[0b011] = m11.mul_sub(minors[0b001], m10 * m10);
        if rows >= 3 {
            let (m20, m21) = (read(simd, &matrix[3])[side], read(simd, &matrix[4])[side]);
            let m22 = read(simd, &matrix[5])[side];
            minors[0b100] = m22;
            minors[0b101] = m22.mul_sub(minors[0b001], m20 * m20);
            minors[0b110] = m22.mul_sub(m11, m21 * m21);
            // Sylvester's identity is as stable as elimination, which expansion by cofactors is not.
            let cross = m22.mul_sub(m10, m20 * m21);
            minors[0b111] = (minors[0b101] / m22).mul_sub(minors[0b110], cross / m22 * cross);
        }
    }
    minors
}

impl<S: Simd> Walk<'_, '_, S> {
    #[inline(never)]
    pub fn leaf(&mut self, branch: &Branch) {
        self.simd.vectorize(
            #[inline(always)]
            || match branch.left {
                // The usual case is compiled apart, with its loops unrolled.
                LEAF_ROIS => self.leaf_body(branch, LEAF_ROIS),
                rows => self.leaf_body(branch, rows.min(LEAF_ROIS - 1)),
            },
        );
    }

    #[inline(always)]
    fn leaf_body(&mut self, branch: &Branch, rows: usize) {
        let zero = f64x8::splat(self.simd, 0.0);
        let mut weights = [zero; SUBSETS];
        let mut logs = [zero; SUBSETS];
        for group in 0..self.packing.groups {
            let top = self.weigh(branch, group, rows, &mut logs);
            if top.simd_gt(self.top).any_true() {
                self.top = top.reduce_max();
                if self.top > self.shift + HEADROOM {
                    self.rescale(&mut weights);
                }
            }
            for (weight, &log) in weights.iter_mut().zip(&logs[..1 << rows]) {
                *weight += exp(log - self.shift);
            }
        }

        let [w0, w1, w2, w3, w4, w5, w6, w7] = weights;
        let (w23, w67) = (w2 + w3, w6 + w7);
        let positives = [(w1 + w3) + (w5 + w7), w23 + w67, (w4 + w5) + w67];
        self.sums[rows].branch = ((w0 + w1) + w23 + positives[2]).into();
        for (sums, &positive) in self.sums[..rows].iter_mut().zip(&positives) {
            sums.positive.add(positive);
        }
        if self.whole {
            for (subset, &weight) in weights[..1 << rows].iter().enumerate() {
                self.sums[branch.positives + SUBSET_SIZES[subset]].count.add(weight);
                if (weight * f64::from(1 << self.packing.node_bits)).simd_gt(self.mode_weight).any_true() {
                    self.challenge_mode(branch.labels | subset, weight.to_array());
                }
            }
        }
    }

    /// Writes one group's log weight for each subset of positives, and returns the greatest in each lane.
    #[inline(always)]
    fn weigh(&self, branch: &Branch, group: usize, rows: usize, logs: &mut BySubset<S>) -> f64x8<S> {
        let (simd, all) = (self.simd, (1 << rows) - 1);
        let path = &self.paths[branch.path + group];
        let by_size = &self.ceilings[self.packing.ceiling(group, 0, branch.positives)..][..=rows];
        let mut volumes = [f64x8::splat(simd, 1.0); SUBSETS];
        for subset in 0..all + 1 {
            logs[subset] = path.volume.get(simd) + by_size[SUBSET_SIZES[subset]].get(simd) + self.leaf_shifts[subset];
        }
        for class in 0..2 {
            let (start, step) = branch.matrices[class];
            let matrix = &self.arena[start + group * step..][..triangle(rows)];
            let (a, b) = (minors(simd, matrix, 0, rows), minors(simd, matrix, 1, rows));
            let (exponent, ratio) = (path.exponents[class].get(simd), path.ratios[class].get(simd));
            let complement = if class == 0 { all } else { 0 };
            logs[complement] = exponent.mul_add(ratio, logs[complement]);
            for own in 1..all + 1 {
                let exponent = exponent + 0.5 * self.power * SUBSET_SIZES[own] as f64;
                let subset = (own ^ complement) % SUBSETS;
                logs[subset] = exponent.mul_add(ratio + ln_ratio(a[own], b[own]), logs[subset]);
                volumes[subset] *= a[own];
            }
        }
        let mut top = f64x8::splat(simd, f64::NEG_INFINITY);
        for (log, &volume) in logs[..=all].iter_mut().zip(&volumes) {
            *log = ln(volume).mul_add(self.volume_power, *log);
            top = top.max(*log);
        }
        top
    }

    /// Makes `top` the unit of every weight summed so far.
    #[inline(always)]
    fn rescale(&mut self, pending: &mut BySubset<S>) {
        let factor = (self.shift - self.top).exp();
        self.shift = self.top;
        self.mode_weight *= factor;
        for weight in pending {
            *weight *= factor;
        }
        for sums in self.sums.iter_mut() {
            for sum in [&mut sums.branch, &mut sums.positive, &mut sums.count] {
                *sum = (sum.get(self.simd) * factor).into();
            }
        }
    }

    fn challenge_mode(&mut self, labels: usize, by_lane: [f64; LANES]) {
        for (lane_labels, by_node) in by_lane.chunks(1 << self.packing.node_bits).enumerate() {
            let weight = by_node.iter().sum();
            if weight > self.mode_weight {
                (self.mode, self.mode_weight) = (labels | lane_labels << self.packing.depth, weight);
            }
        }
    }
}
