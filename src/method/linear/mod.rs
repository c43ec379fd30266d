//! `lda` and `lda-bayes`: a score that is linear in the features.

#[cfg(feature = "train")]
mod fit;

use super::Sample;
use crate::numeric::lanes::{Padded, dot};
use fearless_simd::Simd;

#[derive(Clone, Debug)]
pub struct Linear {
    pub weights: Padded,
    pub intercept: f64,
}

impl Linear {
    #[inline(always)]
    pub fn scores<S: Simd>(&self, simd: S, sample: &Sample, scores: &mut [f64]) {
        for (roi, score) in scores.iter_mut().enumerate() {
            *score = self.intercept + dot(simd, &self.weights, sample.row(roi));
        }
    }
}
