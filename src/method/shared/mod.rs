//! `shared`: a row is μ + zΔ + u + e, with one patient effect u ~ N(0, Σ_b) for both classes and e ~ N(0, Σ_w).

#[cfg(feature = "train")]
mod fit;
mod gaps;

use super::linear::Linear;
use super::{NARROW, Sample};
use crate::numeric::lanes::{Padded, load, padded, starts};
use crate::posterior::Terms;
use fearless_simd::{Simd, f64x8, prelude::*};

#[derive(Clone, Debug)]
pub struct Shared {
    /// aⱼ
    pub linear: Linear,
    pub axes: Vec<Axis>,
}

/// One axis of the basis in which Σ_w is the identity and Σ_b is diagonal.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The basis vector times Δ's coordinate on it.
    pub direction: Padded,
    /// `direction` · μ
    pub origin: f64,
    /// λ, the variance of the patient effect.
    pub variance: f64,
    /// The square of Δ's coordinate.
    pub separation: f64,
}

impl Shared {
    /// g(k) = −k Σ h Δ (Σⱼ eⱼ) + (k²/2) Σ h Δ², summed over the axes, with h = λ/(1 + nλ).
    #[inline(always)]
    pub fn terms<S: Simd>(&self, simd: S, sample: &Sample, terms: &mut Terms) {
        self.linear.scores(simd, sample, &mut terms.scores);
        let (count, zero) = (sample.count as f64, f64x8::splat(simd, 0.0));
        let (mut pull, mut origin, mut curvature) = (zero, 0.0, 0.0);
        for at in starts(sample.width) {
            let mut sum = zero;
            for row in sample.values.chunks_exact(padded(sample.width)) {
                sum += load(simd, row, at);
            }
            (origin, curvature) = (0.0, 0.0);
            for axis in &self.axes {
                let share = axis.variance / (1.0 + count * axis.variance);
                pull = (axis.direction.at(simd, at) * share).mul_add(sum, pull);
                origin += share * axis.origin;
                curvature += share * axis.separation;
            }
        }
        let slope = count * origin - pull.reduce_sum();
        let mut k = 0.0;
        for term in &mut terms.coupling {
            *term = k * (slope + k * curvature / 2.0);
            k += 1.0;
        }
    }

    pub fn is_sound(&self, width: usize) -> bool {
        width <= NARROW
            && self.linear.weights.len() == width
            && self.axes.len() == width
            && self
                .axes
                .iter()
                .all(|axis| axis.direction.len() == width && axis.variance >= 0.0 && axis.separation >= 0.0)
    }
}
