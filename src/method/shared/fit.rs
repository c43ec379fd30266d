//! Fits `shared`.

use super::{Axis, Shared};
use crate::Result;
use crate::cohort::Cohort;
use crate::method::classes::{Classes, VARIANCE_FLOOR, shrunk_covariance};
use crate::method::linear::Linear;
use crate::numeric::linalg::{Cholesky, add_scaled, eigen, outer_sum, toward_diagonal};
use nalgebra::{DMatrix, DVector, Matrix2};
use std::collections::BTreeMap;

const EM_STEPS: usize = 25;

impl Shared {
    /// By EM, with Σ_w shrunk toward its diagonal and Σ_b toward a multiple of Σ_w.
    pub fn fit(cohort: &Cohort) -> Result<Self> {
        let classes = Classes::of(cohort);
        let moments = Moments::of(cohort);
        let (total, _) = classes.shrunk_covariance();
        let mut effects = Effects { within: &total / 2.0, between: &total / 2.0 };
        for _ in 0..EM_STEPS {
            effects = moments.improve(&effects)?;
        }
        effects.within = toward_diagonal(&effects.within, within_shrinkage(&classes));
        let basis = effects.basis()?;
        let (origin, difference) = moments.class_means(&basis);
        let axis = |f: usize| Axis {
            direction: basis.rows.row(f).iter().map(|weight| weight * difference[f]).collect(),
            origin: origin[f] * difference[f],
            variance: basis.variances[f],
            separation: difference[f] * difference[f],
        };
        let weights = basis.rows.tr_mul(&difference).iter().copied().collect();
        let intercept = -origin.dot(&difference) - difference.norm_squared() / 2.0;
        Ok(Self { linear: Linear { weights, intercept }, axes: (0..cohort.width()).map(axis).collect() })
    }
}

/// Ledoit and Wolf's share, from the differences between neighbouring rows, in which the patient effect cancels.
fn within_shrinkage(classes: &Classes) -> f64 {
    let cohort = classes.cohort;
    let pairs: Vec<usize> = cohort.exams().iter().flat_map(|exam| exam.rows.clone().skip(1)).collect();
    if pairs.len() < cohort.len() / 4 + 2 {
        return classes.shrunk_covariance().1;
    }
    let change = |pair: usize, f: usize| classes.residual(pairs[pair], f) - classes.residual(pairs[pair] - 1, f);
    shrunk_covariance(cohort.width(), pairs.len(), pairs.len() as f64, change).1
}

struct Effects {
    within: DMatrix<f64>,
    between: DMatrix<f64>,
}

struct Basis {
    rows: DMatrix<f64>,
    inverse: DMatrix<f64>,
    variances: Vec<f64>,
}

impl Effects {
    fn basis(&self) -> Result<Basis> {
        let factor = Cholesky::new(self.within.clone())?;
        let (lower, whitening) = (factor.lower(), factor.whitening());
        let (variances, rotation) = eigen(&whitening * &self.between * whitening.transpose())?;
        let variances = variances.into_iter().map(|variance| variance.max(0.0)).collect();
        Ok(Basis { rows: rotation.transpose() * whitening, inverse: lower * rotation, variances })
    }
}

/// All that the likelihood needs of the rows (1, z, y), so that a step of EM does not grow with the cohort.
struct Moments {
    /// The scatter about each exam's mean.
    within: DMatrix<f64>,
    /// For each number of ROIs: that number, how many exams have it, and the sum of their means' outer products.
    by_size: Vec<(f64, f64, DMatrix<f64>)>,
}

impl Moments {
    fn of(cohort: &Cohort) -> Self {
        let size = cohort.width() + 2;
        let add_row = |row: usize, weight: f64, out: &mut [f64]| {
            out[0] += weight;
            out[1] += weight * f64::from(cohort.labels()[row]);
            add_scaled(&mut out[2..], weight, cohort.row(row));
        };
        let mut within = outer_sum(size, cohort.len(), |row, out| {
            out.fill(0.0);
            add_row(row, 1.0, out);
        });
        let mut exams = BTreeMap::<usize, Vec<_>>::new();
        cohort.exams().iter().for_each(|exam| exams.entry(exam.rows.len()).or_default().push(exam.rows.clone()));
        let by_size = exams.into_iter().map(|(count, exams)| {
            let means = outer_sum(size, exams.len(), |exam, out| {
                out.fill(0.0);
                exams[exam].clone().for_each(|row| add_row(row, 1.0 / count as f64, out));
            });
            within -= &means * count as f64;
            (count as f64, exams.len() as f64, means)
        });
        let by_size = by_size.collect();
        Self { within, by_size }
    }

    /// μ and Δ in the basis, by generalised least squares on each axis.
    fn class_means(&self, basis: &Basis) -> (DVector<f64>, DVector<f64>) {
        let width = basis.variances.len();
        let (mut origin, mut difference) = (DVector::zeros(width), DVector::zeros(width));
        for (f, variance) in basis.variances.iter().enumerate() {
            let mut normal = self.within.columns(0, 2).into_owned();
            for (count, _, means) in &self.by_size {
                add_scaled(normal.as_mut_slice(), count / (1.0 + count * variance), means.as_slice());
            }
            let right = (basis.rows.row(f) * normal.rows(2, width)).transpose();
            let design: Matrix2<f64> = normal.fixed_view::<2, 2>(0, 0).into();
            let solved = design.try_inverse().unwrap_or_default() * right;
            (origin[f], difference[f]) = (solved[0], solved[1]);
        }
        (origin, difference)
    }

    fn improve(&self, effects: &Effects) -> Result<Effects> {
        let basis = effects.basis()?;
        let (origin, difference) = self.class_means(&basis);
        let width = origin.len();
        let residual = DMatrix::from_fn(width, width + 2, |f, column| match column {
            0 => -origin[f],
            1 => -difference[f],
            _ => basis.rows[(f, column - 2)],
        });
        let across = residual.transpose();
        let (mut within, mut between) = (&residual * &self.within * &across, DMatrix::<f64>::zeros(width, width));
        let (mut rois, mut patients) = (0.0, 0.0);
        for (count, exams, means) in &self.by_size {
            let means = &residual * means * &across;
            let explained: Vec<f64> = basis.variances.iter().map(|v| count * v / (1.0 + count * v)).collect();
            for (i, j) in (0..width).flat_map(|i| (0..width).map(move |j| (i, j))) {
                let doubt = if i == j { exams * explained[i] / count } else { 0.0 };
                between[(i, j)] += explained[i] * explained[j] * means[(i, j)] + doubt;
                within[(i, j)] += count * ((1.0 - explained[i]) * (1.0 - explained[j]) * means[(i, j)] + doubt);
            }
            (rois, patients) = (rois + count * exams, patients + exams);
        }
        let borrowed = 3.0 * width as f64;
        let identity = DMatrix::<f64>::identity(width, width);
        let between =
            (&identity * (borrowed * between.trace() / patients / width as f64) + between) / (patients + borrowed);
        let back = |matrix: DMatrix<f64>| &basis.inverse * matrix * basis.inverse.transpose();
        // A little of the diagonal keeps EM from collapsing where there are more features than ROIs.
        let within = toward_diagonal(&back(within / rois), 1.0 / (rois + 1.0)) + identity * VARIANCE_FLOOR;
        Ok(Effects { within, between: back(between) })
    }
}
