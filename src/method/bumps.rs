//! Smooth terms of standardised features, as sums of bumps.

use crate::numeric::lanes::{Padded, load, starts};
use fearless_simd::{Simd, f64x8, prelude::*};

#[derive(Clone, Debug)]
pub struct Bump {
    /// In standard deviations.
    pub centre: f64,
    /// One over the squared distance at which it reaches 0.
    pub tightness: f64,
    /// For each feature.
    pub heights: Padded,
}

/// (1 − tightness · (x − centre)²)³ where that is positive. It is shaped like a Gaussian, and needs no exponential.
#[inline(always)]
fn bump<S: Simd>(x: f64x8<S>, centre: f64, tightness: f64) -> f64x8<S> {
    let offset = x - centre;
    let height = (offset * -tightness).mul_add(offset, 1.0).max(0.0);
    height * height * height
}

/// The smooth terms of the features from `at` on.
#[inline(always)]
pub fn smooth<S: Simd>(bumps: &[Bump], x: f64x8<S>, at: usize) -> f64x8<S> {
    let mut sum = f64x8::splat(x.simd, 0.0);
    for Bump { centre, tightness, heights } in bumps {
        sum = heights.at(x.simd, at).mul_add(bump(x, *centre, *tightness), sum);
    }
    sum
}

/// The sum of the smooth terms of a padded row.
#[inline(always)]
pub fn smooth_sum<S: Simd>(simd: S, bumps: &[Bump], row: &[f64]) -> f64 {
    let mut sum = f64x8::splat(simd, 0.0);
    for at in starts(if bumps.is_empty() { 0 } else { row.len() }) {
        sum += smooth(bumps, load(simd, row, at), at);
    }
    sum.reduce_sum()
}

impl Bump {
    pub fn is_sound(&self, width: usize) -> bool {
        self.tightness > 0.0 && self.heights.len() == width
    }
}

#[cfg(feature = "train")]
pub mod basis {
    use super::*;

    /// The centres of the bumps, in standard deviations.
    pub const CENTRES: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];
    /// A bump reaches 0 at the second centre from its own.
    const TIGHTNESS: f64 = 0.25;

    /// Writes the bumps of each value, one value after another.
    pub fn write(values: impl Iterator<Item = f64>, out: &mut [f64]) {
        crate::numeric::lanes::dispatch!(fearless_simd::Level::new(), simd => {
            let centres = f64x8::from_fn(simd, |lane| CENTRES[lane % CENTRES.len()]);
            for (value, out) in values.zip(out.chunks_exact_mut(CENTRES.len())) {
                out.copy_from_slice(&bump(centres, value, TIGHTNESS).to_array()[..CENTRES.len()]);
            }
        });
    }

    /// The bumps of `width` features, given the height of each (feature, bump).
    pub fn with_heights(width: usize, height: impl Fn(usize, usize) -> f64) -> Vec<Bump> {
        let heights = |bump: usize| (0..width).map(|feature| height(feature, bump)).collect();
        CENTRES
            .iter()
            .zip(0..)
            .map(|(&centre, bump)| Bump { centre, tightness: TIGHTNESS, heights: heights(bump) })
            .collect()
    }
}
