//! The monotone map from a raw measurement to a standardised, roughly normal one.

#[cfg(feature = "train")]
mod fit;

use crate::numeric::lanes::{Padded, exp, ln, load, starts, store};
use fearless_simd::{Simd, f64x8, prelude::*};

/// x ↦ `gains` · yeo_johnson((x − `centres`) · `scales`, 1 + `bends`) + `offsets`
#[derive(Clone, Debug)]
pub struct Transform {
    pub centres: Padded,
    pub scales: Padded,
    /// λ − 1, so that 0 leaves a feature, and the padding, straight.
    pub bends: Padded,
    pub gains: Padded,
    pub offsets: Padded,
    pub bound: f64,
}

/// The transform of Yeo and Johnson (2000), given x and ln(1 + |x|).
#[inline(always)]
fn yeo_johnson<S: Simd>(x: f64x8<S>, log: f64x8<S>, bend: f64x8<S>) -> f64x8<S> {
    let power = x.simd_lt(0.0).select(-bend, bend) + 1.0;
    ((exp(power * log) - 1.0) / power).copysign(x)
}

impl Transform {
    /// Writes the transform of a padded row. What it gives for a missing value means nothing.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, raw: &[f64], out: &mut [f64]) {
        for at in starts(raw.len()) {
            let mut x = (load(simd, raw, at) - self.centres.at(simd, at)) * self.scales.at(simd, at);
            let bend = self.bends.at(simd, at);
            let bent = (bend * x).abs().simd_gt(0.0);
            if bent.any_true() {
                x = bent.select(yeo_johnson(x, ln(x.abs() + 1.0), bend), x);
            }
            let standard = x.mul_add(self.gains.at(simd, at), self.offsets.at(simd, at));
            store(standard.max(-self.bound).min(self.bound), out, at);
        }
    }

    /// The raw value that gives `value`. It is infinite or NaN where none does.
    pub fn invert(&self, feature: usize, value: f64) -> f64 {
        let bent = (value - self.offsets[feature]) / self.gains[feature];
        let power = 1.0 + self.bends[feature] * bent.signum();
        let straight = ((1.0 + power * bent.abs()).powf(power.recip()) - 1.0).copysign(bent);
        self.centres[feature] + straight / self.scales[feature]
    }

    /// For a transform with no bend: each feature's (raw value at 0, raw units per unit).
    pub fn units(&self) -> Vec<(f64, f64)> {
        self.centres.iter().zip(&*self.scales).map(|(&centre, scale)| (centre, scale.recip())).collect()
    }

    pub fn is_sound(&self, width: usize) -> bool {
        [&self.centres, &self.scales, &self.bends, &self.gains, &self.offsets].iter().all(|part| part.len() == width)
            && self.scales.iter().chain(&*self.gains).chain([&self.bound]).all(|&factor| factor > 0.0)
            && self.bends.iter().all(|bend| bend.abs() != 1.0 && bend.abs() < 4.0)
    }
}
