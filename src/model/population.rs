//! A normal picture of the training ROIs. It says how unusual an ROI is, and what a missing value may be.

use crate::Result;
use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::method::NARROW;
use crate::method::classes::Classes;
use crate::numeric::lanes::{Padded, dot, load, starts};
use crate::numeric::linalg::{add_scaled, eigen, inner, principal_axes};

use fearless_simd::{Simd, f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// The class means are `midpoint` ± `half_difference`. Within a class, (row − mean) · `scales` has the covariance
/// I + Σ g gᵀ over the orthogonal `factors` g.
#[derive(Clone, Debug)]
pub struct Population {
    pub midpoint: Padded,
    pub half_difference: Padded,
    pub scales: Padded,
    pub factors: Vec<Padded>,
    /// The correlation of two ROIs of one exam, about their class means.
    pub likeness: f64,
}

/// What is worked out once from a population, to measure rows against it.
#[derive(Clone, Debug)]
pub struct Yardstick {
    /// For each factor: its weights on a row, their value at the midpoint, and 1/(1 + |g|²).
    factors: Vec<(Padded, f64, f64)>,
    /// Σ⁻¹ `half_difference`, its value at the midpoint, and its value on `half_difference`.
    toward_positive: (Padded, f64, f64),
}

impl Population {
    pub fn is_sound(&self, width: usize) -> bool {
        let mut parts = self.factors.iter().chain([&self.midpoint, &self.half_difference, &self.scales]);
        parts.all(|part| part.len() == width)
            && self.factors.len() <= NARROW
            && self.scales.iter().all(|&scale| scale > 0.0)
            && (0.0..1.0).contains(&self.likeness)
    }

    /// `cohort` is standardised and has no missing value.
    pub fn fit(cohort: &Cohort) -> Result<Self> {
        let classes = Classes::of(cohort);
        let (width, variances) = (cohort.width(), classes.variances());
        let (noise, loadings): (Vec<f64>, DMatrix<f64>) = if width <= NARROW {
            let (covariance, share) = classes.shrunk_covariance();
            // Half of what shrinking adds to the diagonal, so that the rest is still positive definite.
            let noise = covariance.diagonal() * (share / 2.0);
            let lower = (covariance - DMatrix::from_diagonal(&noise)).cholesky();
            (noise.as_slice().to_vec(), lower.ok_or_else(crate::numeric::linalg::not_positive_definite)?.unpack())
        } else if width <= MAX_FEATURES {
            let residuals = DMatrix::from_fn(width, cohort.len(), |feature, row| classes.residual(row, feature));
            let (spreads, axes) = principal_axes(&residuals, (cohort.len() / 8).clamp(1, 24))?;
            let loadings = axes * DMatrix::from_diagonal(&DVector::from_vec(spreads).map(|v| v.max(0.0).sqrt()));
            let left = |f: usize| (variances[f] - loadings.row(f).norm_squared()).max(0.0) + 0.03 * variances[f];
            ((0..width).map(left).collect(), loadings)
        } else {
            (variances.clone(), DMatrix::zeros(width, 0))
        };
        let scales: Padded = noise.iter().map(|variance| variance.sqrt().recip()).collect();
        let scaled = DMatrix::from_fn(width, loadings.ncols(), |f, factor| loadings[(f, factor)] * scales[f]);
        let orthogonal = &scaled * eigen(scaled.tr_mul(&scaled))?.1;
        Ok(Self {
            midpoint: classes.midpoint().into_iter().collect(),
            half_difference: classes.difference().iter().map(|difference| difference / 2.0).collect(),
            scales,
            factors: orthogonal.column_iter().map(|factor| factor.iter().copied().collect()).collect(),
            likeness: likeness(&classes, &variances),
        })
    }

    pub fn class_mean(&self, positive: bool, feature: usize) -> f64 {
        self.midpoint[feature] + if positive { self.half_difference[feature] } else { -self.half_difference[feature] }
    }

    /// A residual about a class mean, drawn at random.
    pub fn draw(&self, rng: &mut ChaCha8Rng) -> Vec<f64> {
        let mut residual: Vec<f64> = self.scales.iter().map(|_| rng.sample(StandardNormal)).collect();
        self.factors.iter().for_each(|factor| add_scaled(&mut residual, rng.sample(StandardNormal), factor));
        residual.iter().zip(&*self.scales).map(|(residual, scale)| residual / scale).collect()
    }

    pub fn yardstick(&self) -> Yardstick {
        let scaled = |values: &[f64]| values.iter().zip(&*self.scales).map(|(v, scale)| v * scale).collect::<Padded>();
        let factors: Vec<(Padded, f64, f64)> = (self.factors.iter())
            .map(|factor| (scaled(factor), inner(&scaled(factor), &self.midpoint), 1.0 / (1.0 + inner(factor, factor))))
            .collect();
        let mut toward = scaled(&scaled(&self.half_difference)).to_vec();
        for (weights, _, share) in &factors {
            add_scaled(&mut toward, -share * inner(weights, &self.half_difference), weights);
        }
        let (at_midpoint, separation) = (inner(&toward, &self.midpoint), inner(&toward, &self.half_difference));
        Yardstick { factors, toward_positive: (toward.into_iter().collect(), at_midpoint, separation) }
    }

    /// The squared Mahalanobis distance of a padded row from the nearer class.
    #[inline(always)]
    pub fn novelty<S: Simd>(&self, simd: S, yardstick: &Yardstick, row: &[f64]) -> f64 {
        let mut squares = f64x8::splat(simd, 0.0);
        for at in starts(row.len()) {
            let offset = (load(simd, row, at) - self.midpoint.at(simd, at)) * self.scales.at(simd, at);
            squares = offset.mul_add(offset, squares);
        }
        let (toward, at_midpoint, separation) = &yardstick.toward_positive;
        let mut novelty = squares.reduce_sum() - 2.0 * (dot(simd, toward, row) - at_midpoint).abs() + separation;
        for (weights, at_midpoint, share) in &yardstick.factors {
            novelty -= share * (dot(simd, weights, row) - at_midpoint).powi(2);
        }
        novelty
    }
}

fn likeness(classes: &Classes, variances: &[f64]) -> f64 {
    let (mut products, mut pairs) = (0.0, 0.0);
    for exam in classes.cohort.exams().iter().filter(|exam| exam.rows.len() > 1) {
        let count = exam.rows.len() as f64;
        for (feature, variance) in variances.iter().enumerate() {
            let residuals = exam.rows.clone().map(|row| classes.residual(row, feature));
            let (sum, squares) = residuals.fold((0.0, 0.0), |(sum, squares), r| (sum + r, squares + r * r));
            products += (sum * sum - squares) / variance / (count - 1.0);
            pairs += count;
        }
    }
    (products / f64::max(pairs, 1.0)).clamp(0.0, 0.95)
}
