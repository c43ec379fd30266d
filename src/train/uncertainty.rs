//! Fits the intervals of the risks.
//!
//! A Bayesian logistic regression stands in for the model: its log odds are as unsure as those of any model of these
//! patients, and least sure where they were few. What it cannot bend to is allowed for by a term in the log odds.

use crate::Result;
use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::method::linear::Linear;
use crate::model::uncertainty::Uncertainty;
use crate::numeric::linalg::{Cholesky, inner, principal_axes};
use crate::numeric::logistic::{Regression, Ridge, Row};
use nalgebra::DMatrix;
use std::collections::HashSet;

/// A table of more columns than this is seen through so many principal axes, since each costs a sum at scoring.
const MOST_AXES: usize = 15;
/// With more ROIs than this, the variance is that of a sample, scaled.
const MOST_ROIS: usize = 20_000;
/// The prior precision of the log odds along an axis of unit variance.
const PRECISION: f64 = 1.0;
/// The variance of the log odds' scale is this over the patients who have the rarer class.
const GROWTH: f64 = 0.5;

/// `all` is standardised.
pub fn fit(all: &Cohort) -> Result<Uncertainty> {
    let (cohort, width) = (all.thinned(MOST_ROIS), all.width());
    let axes = match width {
        ..=MOST_AXES => DMatrix::identity(width, width),
        _ if width > MAX_FEATURES => DMatrix::zeros(width, 0),
        _ => {
            let (variances, axes) =
                principal_axes(&DMatrix::from_column_slice(width, cohort.len(), cohort.values()), MOST_AXES)?;
            axes * (variances.len() as f64 / variances.iter().sum::<f64>().max(f64::EPSILON)).sqrt()
        }
    };
    let rank = axes.ncols();
    let mut regression = Regression::new(rank + 1).clustered(1.0);
    for exam in cohort.exams() {
        for row in exam.rows.clone() {
            let along = axes.as_slice().chunks_exact(width).map(|axis| inner(axis, cohort.row(row)));
            let terms: Vec<f64> = along.chain([1.0]).collect();
            regression.push(&terms, Row { cluster: exam.patient, ..Row::new(cohort.labels()[row], 1.0) });
        }
    }
    let covariance = regression.fit(&[Ridge::fixed(0..rank, PRECISION)])?.covariance;
    let root = Cholesky::new(covariance * (cohort.len() as f64 / all.len() as f64))?.lower();
    let weights = axes * root.rows(0, rank);
    let axis =
        |at: usize| Linear { weights: weights.column(at).iter().copied().collect(), intercept: root[(rank, at)] };
    let patients_with = |class: bool| {
        let exams = all.exams().iter().filter(|exam| all.labels()[exam.rows.clone()].contains(&class));
        exams.map(|exam| exam.patient).collect::<HashSet<_>>().len()
    };
    Ok(Uncertainty {
        constant: root[(rank, rank)].powi(2),
        growth: GROWTH / patients_with(false).min(patients_with(true)) as f64,
        axes: (0..rank).map(axis).collect(),
    })
}
