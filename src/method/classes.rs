//! The moments of the two classes, which most methods start from.

use crate::cohort::Cohort;
use crate::numeric::linalg::{add_scaled, inner, ledoit_wolf, outer_sum, toward_diagonal};
use crate::setting::PLAIN;
use crate::{Error, ErrorKind};
use nalgebra::{DMatrix, DVector};

/// Added to a standardised variance, so that a constant column or a perfect separator divides by no zero.
pub const VARIANCE_FLOOR: f64 = 1e-4;

/// Each pair holds the negative class, then the positive one.
pub struct Classes<'a> {
    pub cohort: &'a Cohort,
    pub counts: [f64; 2],
    pub means: [Vec<f64>; 2],
    /// For each feature, the sum of squares about the class mean.
    pub squares: [Vec<f64>; 2],
}

impl<'a> Classes<'a> {
    pub fn of(cohort: &'a Cohort) -> Self {
        let counts = [cohort.len() - cohort.positives(), cohort.positives()].map(|count| count as f64);
        let mut means = [0, 1].map(|_| vec![0.0; cohort.width()]);
        let mut squares = means.clone();
        let rows = || cohort.rows().zip(cohort.labels().iter().map(|&label| usize::from(label)));
        rows().for_each(|(row, class)| add_scaled(&mut means[class], 1.0 / counts[class], row));
        for (row, class) in rows() {
            for ((square, value), mean) in squares[class].iter_mut().zip(row).zip(&means[class]) {
                *square += (value - mean) * (value - mean);
            }
        }
        Self { cohort, counts, means, squares }
    }

    /// A value less its class mean.
    #[inline]
    pub fn residual(&self, row: usize, feature: usize) -> f64 {
        self.cohort.row(row)[feature] - self.means[usize::from(self.cohort.labels()[row])][feature]
    }

    /// The degrees of freedom of the pooled variance.
    pub fn freedom(&self) -> f64 {
        (self.cohort.len() as f64 - 2.0).max(1.0)
    }

    /// The pooled variances, with the floor.
    pub fn variances(&self) -> Vec<f64> {
        let [negative, positive] = &self.squares;
        negative.iter().zip(positive).map(|(a, b)| (a + b) / self.freedom() + VARIANCE_FLOOR).collect()
    }

    /// Δ, the positive mean less the negative one.
    pub fn difference(&self) -> DVector<f64> {
        DVector::from_fn(self.cohort.width(), |feature, _| self.means[1][feature] - self.means[0][feature])
    }

    pub fn midpoint(&self) -> Vec<f64> {
        self.means[0].iter().zip(&self.means[1]).map(|(a, b)| (a + b) / 2.0).collect()
    }

    /// The sum of the outer products of one class's residuals.
    pub fn scatter(&self, class: usize) -> DMatrix<f64> {
        let rows: Vec<usize> =
            (0..self.cohort.len()).filter(|&row| self.cohort.labels()[row] == (class == 1)).collect();
        outer_sum(self.cohort.width(), rows.len(), |index, residual| {
            residual.copy_from_slice(self.cohort.row(rows[index]));
            add_scaled(residual, -1.0, &self.means[class]);
        })
    }

    /// The pooled covariance, shrunk toward its diagonal, and the share by which it was.
    pub fn shrunk_covariance(&self) -> (DMatrix<f64>, f64) {
        shrunk_covariance(self.cohort.width(), self.cohort.len(), self.freedom(), |row, feature| {
            self.residual(row, feature)
        })
    }
}

/// The Ledoit-Wolf covariance of `count` rows of residuals, and the share by which it is shrunk toward its diagonal.
pub fn shrunk_covariance(
    width: usize,
    count: usize,
    freedom: f64,
    residual: impl Fn(usize, usize) -> f64,
) -> (DMatrix<f64>, f64) {
    let fill = |row: usize, out: &mut [f64]| out.iter_mut().enumerate().for_each(|(f, out)| *out = residual(row, f));
    let scatter = outer_sum(width, count, fill);
    let covariance = &scatter / freedom + DMatrix::identity(width, width) * VARIANCE_FLOOR;
    let precisions: Vec<f64> = covariance.diagonal().iter().map(|variance| variance.recip()).collect();
    let mut row = vec![0.0; width];
    let fourth = (0..count).map(|index| {
        fill(index, &mut row);
        row.iter_mut().for_each(|value| *value *= *value);
        inner(&row, &precisions).powi(2)
    });
    let standard = DMatrix::from_fn(width, width, |i, j| scatter[(i, j)] * (precisions[i] * precisions[j]).sqrt());
    let share = ledoit_wolf(&standard, fourth.sum(), count, width);
    (toward_diagonal(&covariance, share), share)
}

/// Why a plain method cannot invert a covariance. `class` is `None` for the pooled one.
pub fn singular(cohort: &Cohort, class: Option<usize>, feature: usize) -> Error {
    let name = &cohort.schema().features[feature];
    let (within, count, lost) = match class {
        Some(class) => {
            let count = if class == 1 { cohort.positives() } else { cohort.len() - cohort.positives() };
            (format!("class {:?}", cohort.schema().classes[class]), count, 1)
        }
        None => ("the classes".into(), cohort.len(), 2),
    };
    let cause = if count < cohort.width() + lost {
        format!("{count} ROIs are too few for {} features; add patients, drop features", cohort.width())
    } else {
        format!("feature {name:?} is constant there, or a combination of other features; drop it")
    };
    let message = format!("the covariance within {within} is not positive definite: {cause}, or train without {PLAIN}");
    Error::new(ErrorKind::Numerical, message).at_feature(name)
}
