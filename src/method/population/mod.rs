//! A normal picture of the training ROIs. It says what a missing value may be.

mod filling;
#[cfg(feature = "train")]
mod fit;

pub use filling::{DRAWS, Gappy, SCRATCH_PER_FEATURE, integrated_score};

use super::NARROW;
use crate::numeric::lanes::Padded;
use crate::numeric::linalg::add_scaled;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A covariance: residual · `scales` has the covariance I + Σ g gᵀ over the orthogonal `factors` g.
#[derive(Clone, Debug)]
pub struct Shape {
    pub scales: Padded,
    pub factors: Vec<Padded>,
}

/// The class means are `midpoint` ± `half_difference`.
#[derive(Clone, Debug)]
pub struct Population {
    pub midpoint: Padded,
    pub half_difference: Padded,
    /// Within a class.
    pub shape: Shape,
    /// The correlation of two ROIs of one exam, about their class means.
    pub likeness: f64,
}

impl Shape {
    pub fn is_sound(&self, width: usize) -> bool {
        self.factors.len() <= NARROW && self.factors.iter().chain([&self.scales]).all(|part| part.len() == width)
    }

    /// A residual, drawn at random.
    pub fn draw(&self, rng: &mut ChaCha8Rng) -> Vec<f64> {
        let mut residual: Vec<f64> = self.scales.iter().map(|_| rng.sample(StandardNormal)).collect();
        self.factors.iter().for_each(|factor| add_scaled(&mut residual, rng.sample(StandardNormal), factor));
        residual.iter().zip(&*self.scales).map(|(residual, scale)| residual / scale).collect()
    }
}

impl Population {
    pub fn is_sound(&self, width: usize) -> bool {
        [&self.midpoint, &self.half_difference].iter().all(|part| part.len() == width)
            && self.shape.is_sound(width)
            && self.shape.scales.iter().all(|&scale| scale > 0.0)
            && (0.0..1.0).contains(&self.likeness)
    }

    pub fn class_mean(&self, positive: bool, feature: usize) -> f64 {
        self.midpoint[feature] + if positive { self.half_difference[feature] } else { -self.half_difference[feature] }
    }
}
