//! The matrices A and B of one class, eight at a time, and the steps that give their principal minors.
//!
//! A matrix is a packed lower triangle, eliminated from its last row upward. Dropping an ROI then costs nothing:
//! the smaller matrix is a prefix of the larger one.

use super::pace::Pace;
use super::{Node, Task, Weights};
use crate::numeric::lanes::{LANES, dispatch};
use crate::numeric::make_room;
use crate::setting::PLAIN;
use crate::{Error, ErrorKind, Result};
use fearless_simd::{Simd, f64x8, prelude::*};
use std::cell::Cell;
use std::f64::consts::LN_2;

/// A vector in memory, aligned so that no load straddles two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, vector: f64x8<S>) {
        *self = (self.get(vector.simd) + vector).into();
    }
}

impl<S: Simd> From<f64x8<S>> for Lanes {
    #[inline(always)]
    fn from(vector: f64x8<S>) -> Self {
        Self(vector.to_array())
    }
}

/// The same entry of A and of B. It is a cell so that one routine eliminates both in place and into a copy.
pub type Entry = Cell<[Lanes; 2]>;

/// The entries in a triangle of `size` rows, which is also where row `size` starts.
pub const fn triangle(size: usize) -> usize {
    size * (size + 1) / 2
}

/// Makes `buffer` at least `len` long, without clearing it.
#[inline]
pub fn grow<T: Default>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    if buffer.len() < len {
        buffer.try_reserve(len - buffer.len())?;
        buffer.resize_with(len, T::default);
    }
    Ok(())
}

#[inline(always)]
pub fn read<S: Simd>(simd: S, entry: &Entry) -> [f64x8<S>; 2] {
    let [a, b] = entry.get();
    [a.get(simd), b.get(simd)]
}

/// The diagonal entries of a row.
#[inline(always)]
pub fn pivots<S: Simd>(simd: S, matrix: &[Entry], row: usize) -> [f64x8<S>; 2] {
    read(simd, &matrix[triangle(row) + row])
}

/// ln(a/b) with a single division. Near a = b its error is relative, as it must be when it is multiplied by ν.
#[inline(always)]
pub fn ln_ratio<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    /// (2 atanh(z) − 2z)/z³ as a polynomial in z², interpolated at the Chebyshev points of [0, 0.0402].
    const SERIES: [f64; 7] = [
        0.6666666666666694,
        0.39999999999325336,
        0.2857142883944641,
        0.2222218236947741,
        0.18184632005423831,
        0.15283173320297727,
        0.15123295208614101,
    ];
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    // The difference of two floats' bits is their log₂ ratio to within 0.09, so |z| stays under 0.2005.
    let bits = a.to_bits() - b.to_bits() + 1.5f64.to_bits();
    let exponent = f64x8::from_bits((bits >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let near_a = b * f64x8::from_bits(bits & f64::INFINITY.to_bits());
    let z = (a - near_a) / (a + near_a);
    let square = z * z;
    let fourth = square * square;
    let even = fourth.mul_add(SERIES[5], SERIES[3]).mul_add(fourth, SERIES[1]).mul_add(fourth, 2.0);
    let odd = fourth.mul_add(SERIES[6], SERIES[4]).mul_add(fourth, SERIES[2]).mul_add(fourth, SERIES[0]);
    odd.mul_add(square, even).mul_add(z, exponent * LN_2)
}

#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    ln_ratio(x, f64x8::splat(x.simd, 1.0))
}

/// Writes the Schur complement of `row` to `target`, in the lanes where `taken` is 1. Where it is 0 the row is dropped.
#[inline(always)]
pub fn eliminate<S: Simd>(source: &[Entry], row: usize, taken: f64x8<S>, target: &[Entry]) {
    let simd = taken.simd;
    let [pivot_a, pivot_b] = pivots(simd, source, row);
    let (scale_a, scale_b) = (-taken / pivot_a, -taken / pivot_b);
    let last = &source[triangle(row)..][..row];
    let (source, target) = (&source[..triangle(row)], &target[..triangle(row)]);
    let mut start = 0;
    for (i, head) in last.iter().enumerate() {
        let [head_a, head_b] = read(simd, head);
        let (factor_a, factor_b) = (head_a * scale_a, head_b * scale_b);
        let end = start + i + 1;
        for ((from, to), other) in source[start..end].iter().zip(&target[start..end]).zip(last) {
            let ([a, b], [other_a, other_b]) = (read(simd, from), read(simd, other));
            to.set([factor_a.mul_add(other_a, a).into(), factor_b.mul_add(other_b, b).into()]);
        }
        start = end;
    }
}

/// One class's matrices over some ROIs, with a node in each lane.
#[derive(Default)]
pub struct Matrices {
    pub entries: Vec<Entry>,
    rows: Vec<Lanes>,
    members: Vec<usize>,
    /// For each row, the least pivots of A and B that rounding has not swamped.
    least: Vec<[Lanes; 2]>,
}

/// A pivot must exceed its diagonal entry times this and ν, as ν multiplies its rounding error in a log weight.
const LEAST_PIVOT: f64 = 1e-13;
/// Keeps a product of three pivots finite.
const GREATEST_PIVOT: f64 = 1e90;

impl Matrices {
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        weights: &Weights,
        nodes: &[&Node; LANES],
        class: usize,
        rois: &[usize],
        pace: &mut Pace,
    ) -> Result<()> {
        let (n, m) = (weights.roi_count, weights.dimension);
        grow(&mut self.entries, triangle(rois.len()))?;
        grow(&mut self.rows, rois.len() * m)?;
        grow(&mut self.least, rois.len())?;
        let uniform = std::ptr::eq(nodes[0], nodes[LANES - 1]);
        let mean_variance = gather(simd, nodes, uniform, |node| node.classes[class].kappa).recip();
        let tolerance = gather(simd, nodes, uniform, |node| node.classes[class].nu) * LEAST_PIVOT;
        for (i, &roi) in rois.iter().enumerate() {
            for (feature, value) in self.rows[i * m..][..m].iter_mut().enumerate() {
                *value = gather(simd, nodes, uniform, |node| node.classes[class].whitened[roi * m + feature]).into();
            }
            let row = &self.rows[i * m..][..m];
            for (j, entry) in self.entries[triangle(i)..][..=i].iter().enumerate() {
                let mut product = f64x8::splat(simd, 0.0);
                for (first, second) in row.iter().zip(&self.rows[j * m..]) {
                    product = first.get(simd).mul_add(second.get(simd), product);
                }
                let a = if i == j {
                    mean_variance + 1.0
                } else {
                    mean_variance + gather(simd, nodes, uniform, |node| node.correlation.between(n, roi, rois[j]))
                };
                entry.set([a.into(), (a + product).into()]);
            }
            let [a, b] = pivots(simd, &self.entries, i);
            if !b.simd_lt(GREATEST_PIVOT).all_true() {
                return Err(too_extreme(roi));
            }
            self.least[i] = [(a * tolerance).into(), (b * tolerance).into()];
            pace.spend(i * (m + LANES))?;
        }
        Ok(())
    }

    /// Eliminates `row`, which holds `roi`, and returns its pivots once they are known to be sound.
    #[inline(always)]
    pub fn take<S: Simd>(&self, simd: S, row: usize, roi: usize, pace: &mut Pace) -> Result<[f64x8<S>; 2]> {
        let [a, b] = pivots(simd, &self.entries, row);
        if !a.simd_gt(self.least[row][0].get(simd)).all_true() {
            return Err(not_positive_definite(roi));
        }
        if !b.simd_gt(self.least[row][1].get(simd)).all_true() {
            return Err(too_extreme(roi));
        }
        eliminate(&self.entries, row, f64x8::splat(simd, 1.0), &self.entries);
        pace.spend(4 * triangle(row))?;
        Ok([a, b])
    }

    /// Fails unless every labelling that agrees with the known labels has sound pivots under every node.
    pub fn vouch(&mut self, task: Task, rois: &[usize], pace: &mut Pace) -> Result<()> {
        let mut members = std::mem::take(&mut self.members);
        for (class, other) in [(0, Some(true)), (1, Some(false))] {
            make_room(&mut members, rois.len())?;
            members.extend(rois.iter().filter(|&&roi| task.label(roi) != other));
            for group in task.weights.nodes.chunks(LANES) {
                let nodes = std::array::from_fn(|lane| &group[lane.min(group.len() - 1)]);
                dispatch!(task.level, simd => {
                    self.fill(simd, task.weights, &nodes, class, &members, pace)?;
                    for (row, &roi) in members.iter().enumerate().rev() {
                        self.take(simd, row, roi, pace)?;
                    }
                    Ok::<(), Error>(())
                })?;
            }
        }
        self.members = members;
        Ok(())
    }
}

/// A value from each lane's node. `uniform` says that they are all one node.
#[inline(always)]
fn gather<S: Simd>(simd: S, nodes: &[&Node; LANES], uniform: bool, value: impl Fn(&Node) -> f64) -> f64x8<S> {
    if uniform {
        return f64x8::splat(simd, value(nodes[0]));
    }
    let mut values = [0.0; LANES];
    for (slot, node) in values.iter_mut().zip(nodes) {
        *slot = value(node);
    }
    f64x8::load_array(simd, values)
}

#[cold]
pub fn not_positive_definite(roi: usize) -> Error {
    let message = format!(
        "the correlation matrix of the ROIs is not positive definite: two ROIs share a position under a \
                   spatial kernel with no nugget, or the kernel is circular and the ROIs are not in one plane; merge \
                   or correct those ROIs, or train with another kernel or without {PLAIN}"
    );
    Error::new(ErrorKind::Numerical, message).at_roi(roi)
}

#[cold]
pub fn too_extreme(roi: usize) -> Error {
    let message = "an ROI's features are too far from the training data for its risk to be computed; check their \
                   values and units";
    Error::new(ErrorKind::Numerical, message).at_roi(roi)
}

#[cold]
pub fn not_finite() -> Error {
    Error::new(ErrorKind::Numerical, "the model gives this patient's labellings no finite weight; train it again")
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::Level;

    #[test]
    fn ln_ratio_matches_the_standard_library() {
        for step in 1..20_000 {
            let (a, b) = ((f64::from(step) * 0.731).sin().exp(), (f64::from(step % 997 - 498) * 0.0137).powi(3).exp());
            let got = dispatch!(Level::new(), simd => ln_ratio(f64x8::splat(simd, a), f64x8::splat(simd, b))[2]);
            assert!((got - (a / b).ln()).abs() < 5e-16 * (1.0 + got.abs()), "ln({a}/{b})");
        }
    }
}
