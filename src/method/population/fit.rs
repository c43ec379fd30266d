//! Fits the population.

use super::{Population, Shape};
use crate::Result;
use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::method::NARROW;
use crate::method::classes::{Classes, VARIANCE_FLOOR, shrunk_covariance};
use crate::numeric::lanes::Padded;
use crate::numeric::linalg::{Cholesky, eigen, principal_axes};
use nalgebra::{DMatrix, DVector};

/// A wide table gets a factor for every so many rows...
const ROWS_PER_FACTOR: usize = 8;
/// ...and no more than this.
const MOST_FACTORS: usize = 24;
/// New rows lie further from the factors than those that made them, by at least this share of a feature's variance.
const LEAST_NOISE: f64 = 0.03;
/// A few exams can look more alike than any are.
const MOST_LIKENESS: f64 = 0.95;

impl Shape {
    /// Of `count` rows of residuals, with these degrees of freedom.
    pub fn fit(width: usize, count: usize, freedom: f64, residual: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let mut variances = vec![VARIANCE_FLOOR; width];
        for row in 0..count {
            variances.iter_mut().enumerate().for_each(|(f, variance)| *variance += residual(row, f).powi(2) / freedom);
        }
        let (noise, loadings): (Vec<f64>, DMatrix<f64>) = if width <= NARROW {
            let (covariance, share) = shrunk_covariance(width, count, freedom, residual);
            // Half of what shrinking adds to the diagonal, so that the rest is still positive definite.
            let noise = covariance.diagonal() * (share / 2.0);
            (noise.as_slice().to_vec(), Cholesky::new(covariance - DMatrix::from_diagonal(&noise))?.lower())
        } else if width <= MAX_FEATURES {
            let residuals = DMatrix::from_fn(width, count, |feature, row| residual(row, feature));
            let (spreads, axes) = principal_axes(&residuals, (count / ROWS_PER_FACTOR).clamp(1, MOST_FACTORS))?;
            let loadings = axes * DMatrix::from_diagonal(&DVector::from_vec(spreads).map(|v| v.max(0.0).sqrt()));
            let left = |f: usize| (variances[f] - loadings.row(f).norm_squared()).max(0.0) + LEAST_NOISE * variances[f];
            ((0..width).map(left).collect(), loadings)
        } else {
            (variances, DMatrix::zeros(width, 0))
        };
        let scales: Padded = noise.iter().map(|variance| variance.sqrt().recip()).collect();
        let scaled = DMatrix::from_fn(width, loadings.ncols(), |f, factor| loadings[(f, factor)] * scales[f]);
        let orthogonal = &scaled * eigen(scaled.tr_mul(&scaled))?.1;
        Ok(Self { scales, factors: orthogonal.column_iter().map(|factor| factor.iter().copied().collect()).collect() })
    }
}

impl Population {
    /// `cohort` is standardised and has no missing value.
    pub fn fit(cohort: &Cohort) -> Result<Self> {
        let classes = Classes::of(cohort);
        Ok(Self {
            midpoint: classes.midpoint().into_iter().collect(),
            half_difference: classes.difference().iter().map(|difference| difference / 2.0).collect(),
            shape: Shape::fit(cohort.width(), cohort.len(), classes.freedom(), |row, f| classes.residual(row, f))?,
            likeness: likeness(&classes),
        })
    }
}

fn likeness(classes: &Classes) -> f64 {
    let (variances, mut products, mut pairs) = (classes.variances(), 0.0, 0.0);
    for exam in classes.cohort.exams().iter().filter(|exam| exam.rows.len() > 1) {
        let count = exam.rows.len() as f64;
        for (feature, variance) in variances.iter().enumerate() {
            let residuals = exam.rows.clone().map(|row| classes.residual(row, feature));
            let (sum, squares) = residuals.fold((0.0, 0.0), |(sum, squares), r| (sum + r, squares + r * r));
            products += (sum * sum - squares) / variance / (count - 1.0);
            pairs += count;
        }
    }
    (products / f64::max(pairs, 1.0)).clamp(0.0, MOST_LIKENESS)
}
