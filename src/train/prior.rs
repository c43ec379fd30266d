//! What categories and the patient's own values add to an ROI's prior log odds, beside a method that sees only measures.

use super::prepared::{Column, Prepared};
use crate::Result;
use crate::cohort::spans;
use crate::method::linear::Linear;
use crate::numeric::lanes::Padded;
use crate::numeric::linalg::inner;
use crate::numeric::logistic::{Regression, Ridge, Row};

/// Where the penalty on the columns starts, and how alike their penalties are.
const PRECISION: f64 = 20.0;
const KINSHIP: Option<f64> = Some(1.0);
/// More of either add nothing.
const MOST_COLUMNS: usize = 128;
const MOST_ROIS: usize = 20_000;

/// A column gets the lesser of its weights with and without the measures. By itself it may repeat what they say. Beside
/// them it may only correct a patient's offset in them, which a joint method does itself.
pub fn fit(prepared: &Prepared) -> Result<Padded> {
    let (measures, mut others) =
        (prepared.columns_where(Column::is_measure), prepared.columns_where(|own| !own.is_measure()));
    if others.len() > MOST_COLUMNS {
        others = prepared.strongest(&others, MOST_COLUMNS);
        others.sort_unstable();
    }
    let cohort = prepared.cohort.thinned(MOST_ROIS);
    let features: Vec<usize> = others.iter().map(|&column| prepared.columns[column].feature).collect();
    let weights_beside = |direction: &[f64]| {
        let mut regression = Regression::new(others.len() + 2).clustered(1.0);
        for exam in cohort.exams() {
            for (row, label) in exam.rows.clone().map(|row| (cohort.row(row), cohort.labels()[row])) {
                let terms: Vec<f64> =
                    others.iter().map(|&column| row[column]).chain([1.0, inner(direction, row)]).collect();
                regression.push(&terms, Row { cluster: exam.patient, ..Row::new(label, 1.0) });
            }
        }
        regression.fit(&[Ridge { groups: spans(&features), precision: PRECISION, kinship: KINSHIP }])
    };
    let lda = (!measures.is_empty()).then(|| Linear::shrunk(&cohort.with_features(&measures), 0.0)).transpose()?;
    let direction = measures.into_iter().zip(lda.iter().flat_map(|lda| lda.weights.iter().copied()));
    let (alone, beside) = (weights_beside(&[])?, weights_beside(&Padded::scattered(cohort.width(), direction))?);
    let lesser = |(&alone, beside): (&f64, &f64)| beside.clamp(alone.min(0.0), alone.max(0.0));
    Ok(Padded::scattered(
        cohort.width(),
        others.iter().copied().zip(alone.coefficients.iter().zip(&beside.coefficients).map(lesser)),
    ))
}
