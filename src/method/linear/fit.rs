//! Fits `lda` and `lda-bayes`.

use super::Linear;
use crate::cohort::Cohort;
use crate::method::classes::{Classes, singular};
use crate::numeric::lanes::Padded;
use crate::numeric::linalg::{Cholesky, add_scaled, eigen, inner, ledoit_wolf, outer_sum};
use crate::{Result, require};
use nalgebra::{DMatrix, DVector};

impl Linear {
    /// The score that is 0 midway between the class means.
    fn through_midpoint(classes: &Classes, weights: impl IntoIterator<Item = f64>) -> Self {
        let weights: Padded = weights.into_iter().collect();
        Self { intercept: -inner(&weights, &classes.midpoint()), weights }
    }

    /// Textbook LDA, with N − 2 below the pooled scatter.
    pub fn plain(cohort: &Cohort) -> Result<Self> {
        if cohort.len() < cohort.width() + 2 {
            return Err(singular(cohort, None, 0));
        }
        let classes = Classes::of(cohort);
        let covariance = (classes.scatter(0) + classes.scatter(1)) / classes.freedom();
        let factor = Cholesky::try_new(covariance).map_err(|feature| singular(cohort, None, feature))?;
        let weights = factor.solve(classes.difference());
        Ok(Self::through_midpoint(&classes, weights.iter().copied()))
    }

    /// LDA with the covariance shrunk toward its diagonal: by Ledoit and Wolf's share, or by `least` if that is more.
    pub fn shrunk(cohort: &Cohort, least: f64) -> Result<Self> {
        let classes = Classes::of(cohort);
        let scales: Vec<f64> = classes.variances().iter().map(|variance| variance.sqrt().recip()).collect();
        let residuals = Residuals { classes: &classes, scales: &scales };
        let product = residuals.product();
        let fourth = (0..cohort.len()).map(|row| match residuals.is_wide() {
            true => product[(row, row)].powi(2),
            false => (0..cohort.width()).map(|feature| residuals.at(row, feature).powi(2)).sum::<f64>().powi(2),
        });
        let share = ledoit_wolf(&product, fourth.sum(), cohort.len(), cohort.width()).max(least);
        let kept = (1.0 - share) / classes.freedom();
        let system = &product * kept + DMatrix::from_diagonal_element(product.nrows(), product.nrows(), share);
        let difference = residuals.difference();
        let weights = if residuals.is_wide() {
            // Woodbury's identity, so that no matrix has features on both sides.
            let dual = Cholesky::new(system)?.solve(residuals.times(&difference));
            (difference - residuals.across_times(&dual) * kept) / share
        } else {
            Cholesky::new(system)?.solve(difference)
        };
        Ok(Self::through_midpoint(&classes, weights.iter().zip(&scales).map(|(weight, scale)| weight * scale)))
    }

    /// The 2016 paper's classifier. A singular scatter keeps its non-zero eigenvalues only, which depends on the
    /// features' scales: `units` holds each feature's original units per standardised unit.
    pub fn plain_fisher(cohort: &Cohort, units: &[f64]) -> Result<Self> {
        if let Ok(full_rank) = Self::plain(cohort) {
            return full_rank.with_bayes_rule(cohort);
        }
        let classes = Classes::of(cohort);
        let residuals = Residuals { classes: &classes, scales: units };
        let (values, vectors) = eigen(residuals.product())?;
        let filtered = |right: DVector<f64>, power: i32| {
            let inverse = values.iter().map(|&value| if value > 1e-12 * values[0] { value.powi(-power) } else { 0.0 });
            &vectors * vectors.tr_mul(&right).component_mul(&DVector::from_iterator(values.len(), inverse))
        };
        let direction = match residuals.is_wide() {
            true => residuals.across_times(&filtered(residuals.times(&residuals.difference()), 2)),
            false => filtered(residuals.difference(), 1),
        };
        Self::through_midpoint(&classes, direction.iter().zip(units).map(|(weight, unit)| weight * unit))
            .with_bayes_rule(cohort)
    }

    /// Scales the score to the log likelihood ratio of two normals, of one variance, fitted to the projected rows.
    fn with_bayes_rule(self, cohort: &Cohort) -> Result<Self> {
        let projected = cohort.rows().map(|row| inner(&self.weights, row)).collect();
        let projected = cohort.with_values(vec![String::new()], projected);
        let classes = Classes::of(&projected);
        let variance = (classes.squares[0][0] + classes.squares[1][0]) / classes.freedom();
        let slope = classes.difference()[0] / variance;
        require!(
            slope.is_finite(),
            Numerical,
            "the subjects of each class project to one point, so it has no variance; add subjects that differ"
        );
        let weights = self.weights.iter().map(|weight| weight * slope).collect();
        Ok(Self { weights, intercept: self.intercept * slope })
    }
}

/// Z, the rows less their class means and times a scale for each feature. It is never stored.
struct Residuals<'a> {
    classes: &'a Classes<'a>,
    scales: &'a [f64],
}

impl Residuals<'_> {
    #[inline]
    fn at(&self, row: usize, feature: usize) -> f64 {
        self.classes.residual(row, feature) * self.scales[feature]
    }

    fn is_wide(&self) -> bool {
        self.scales.len() > self.classes.cohort.len()
    }

    fn difference(&self) -> DVector<f64> {
        self.classes.difference().component_mul(&DVector::from_column_slice(self.scales))
    }

    /// ZZᵀ if that is the smaller, else ZᵀZ.
    fn product(&self) -> DMatrix<f64> {
        let (count, width) = (self.classes.cohort.len(), self.scales.len());
        if self.is_wide() {
            outer_sum(count, width, |f, out| out.iter_mut().enumerate().for_each(|(row, out)| *out = self.at(row, f)))
        } else {
            outer_sum(width, count, |row, out| self.write_row(row, out))
        }
    }

    fn write_row(&self, row: usize, out: &mut [f64]) {
        let cohort = self.classes.cohort;
        let centred = cohort.row(row).iter().zip(&self.classes.means[usize::from(cohort.labels()[row])]);
        for ((out, (value, mean)), scale) in out.iter_mut().zip(centred).zip(self.scales) {
            *out = (value - mean) * scale;
        }
    }

    /// Z v
    fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let mut row = vector.clone();
        DVector::from_fn(self.classes.cohort.len(), |index, _| {
            self.write_row(index, row.as_mut_slice());
            row.dot(vector)
        })
    }

    /// Zᵀ v
    fn across_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let (mut sum, mut row) = (DVector::zeros(self.scales.len()), vec![0.0; self.scales.len()]);
        for (index, &weight) in vector.iter().enumerate() {
            self.write_row(index, &mut row);
            add_scaled(sum.as_mut_slice(), weight, &row);
        }
        sum
    }
}
