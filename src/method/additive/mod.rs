//! `additive`: a linear and a smooth term for each feature, a term in the patient's mean row, and agreement
//! between labels. It is fitted for prediction.

#[cfg(feature = "train")]
mod fit;

use super::Sample;
use super::bumps::{Bump, smooth};
use super::linear::Linear;
use crate::numeric::lanes::{LANES, Padded, ln, load, starts};
use crate::posterior::Terms;
use fearless_simd::{Simd, f64x8, prelude::*};

#[derive(Clone, Debug)]
pub struct Additive {
    pub linear: Linear,
    pub bumps: Vec<Bump>,
    /// Each feature's standard deviation given the others. A missing value's bumps are averaged over it.
    pub doubts: Padded,
    /// The weights of the patient's mean row.
    pub context: Padded,
    /// θ in g(k) = θ ln(k! (n − k)!). It is never negative: labels may agree, but never compete.
    pub agreement: f64,
    /// The most ROIs of a training exam. A larger patient is coupled no more strongly than one of this size.
    pub most_rois: usize,
}

/// The weight of the sum of `count` rows: their mean counts for nothing when there is one, and fully when many.
#[inline(always)]
fn context_weight(count: usize, most_rois: usize) -> f64 {
    let seen = count.min(most_rois) as f64;
    (seen - 1.0) / (seen * count as f64)
}

impl Additive {
    #[inline(always)]
    pub fn terms<S: Simd>(&self, simd: S, sample: &Sample, terms: &mut Terms) {
        let zero = f64x8::splat(simd, 0.0);
        let mut context = zero;
        for (roi, score) in terms.scores.iter_mut().enumerate() {
            let (row, mut sum) = (sample.row(roi), zero);
            for at in starts(sample.width) {
                let x = load(simd, row, at);
                context = self.context.at(simd, at).mul_add(x, context);
                sum = self.linear.weights.at(simd, at).mul_add(x, sum);
                let gaps =
                    sample.gaps.get(roi * row.len() + at..).map_or(&[][..], |gaps| &gaps[..LANES.min(gaps.len())]);
                if gaps.contains(&true) {
                    // Bumps at the filled value alone would favour the class that keeps nearer its mean.
                    let doubt = self.doubts.at(simd, at) * f64x8::from_fn(simd, |lane| f64::from(gaps[lane]));
                    sum += (smooth(&self.bumps, x - doubt, at) + smooth(&self.bumps, x + doubt, at)) * 0.5;
                } else {
                    sum += smooth(&self.bumps, x, at);
                }
            }
            *score = sum.reduce_sum();
        }
        let common = self.linear.intercept + context.reduce_sum() * context_weight(sample.count, self.most_rois);
        terms.scores.iter_mut().for_each(|score| *score += common);

        let seen = sample.count.min(self.most_rois) as f64;
        let stretch = (seen - 1.0) / (sample.count as f64 - 1.0).max(1.0);
        let mut sum = 0.0;
        terms.coupling[0] = 0.0;
        for (at, coupling) in starts(sample.count).zip(terms.coupling[1..].chunks_mut(LANES)) {
            let others = ((f64x8::from_fn(simd, |lane| lane as f64) + at as f64) * stretch).min(seen - 1.0);
            let steps = ln((others + 1.0) / (-others + seen)) * self.agreement;
            for (term, step) in coupling.iter_mut().zip(steps.to_array()) {
                sum += step;
                *term = sum;
            }
        }
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.bumps.iter().all(|bump| bump.is_sound(width))
            && [&self.linear.weights, &self.doubts, &self.context].iter().all(|part| part.len() == width)
            && self.agreement >= 0.0
            && self.most_rois > 0
    }
}
