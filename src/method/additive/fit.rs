//! Fits `additive`.

use super::{Additive, context_weight};
use crate::Result;
use crate::cohort::{Cohort, Parts};
use crate::method::bumps::basis::{self, CENTRES};
use crate::method::classes::Classes;
use crate::method::linear::Linear;
use crate::numeric::linalg::{Cholesky, add_scaled};
use crate::numeric::logistic::{Regression, Ridge, Row};
use crate::numeric::special::logit;

/// More rows than this add nothing to so few terms.
const MOST_ROIS: usize = 100_000;
/// See [`Ridge::kinship`].
const KINSHIP: Option<f64> = Some(3.0);

impl Additive {
    /// Maximises the probability of each label given the patient's rows and other labels, which makes it a
    /// logistic regression. It sees random parts of each exam too, so it cannot learn that every patient has disease.
    pub fn fit(cohort: &Cohort, seed: u64) -> Result<Self> {
        let (width, most_rois) = (cohort.width(), cohort.counts().most_rois);
        let Parts { exams, weights, .. } = cohort.thinned(MOST_ROIS).with_parts(cohort, seed);
        let context_at = 1 + width * (1 + CENTRES.len());
        let agreement_at = context_at + width;

        let mut regression = Regression::new(agreement_at + 1);
        for (exam, weight) in exams.exams().iter().zip(weights) {
            let count = exam.rows.len();
            let positives = exams.labels()[exam.rows.clone()].iter().filter(|label| **label).count();
            let mut terms = vec![0.0; agreement_at + 1];
            let share = context_weight(count, most_rois);
            exam.rows.clone().for_each(|row| add_scaled(&mut terms[context_at..agreement_at], share, exams.row(row)));
            for row in exam.rows.clone() {
                let label = exams.labels()[row];
                let others = (positives - usize::from(label)) as f64;
                terms[0] = 1.0;
                terms[agreement_at] = ((others + 1.0) / (count as f64 - others)).ln();
                terms[1..=width].copy_from_slice(exams.row(row));
                basis::write(exams.row(row).iter().copied(), &mut terms[1 + width..context_at]);
                regression.push(&terms, Row::new(label, weight));
            }
        }

        let each = |start: usize, size: usize| (0..width).map(|f| start + f * size..start + (f + 1) * size).collect();
        let ridges = [
            Ridge { groups: each(1, 1), precision: 2.0, kinship: KINSHIP },
            Ridge { groups: each(1 + width, CENTRES.len()), precision: 10.0, kinship: KINSHIP },
            Ridge { groups: each(context_at, 1), precision: 4.0, kinship: KINSHIP },
        ];
        let fitted = regression.bounded(agreement_at, 0.0..=1.0).fit(&ridges)?.coefficients;
        let precision = Cholesky::new(Classes::of(cohort).shrunk_covariance().0)?.inverse();
        let every =
            |start: usize, step: usize| fitted.as_slice()[start..].iter().step_by(step).take(width).copied().collect();
        Ok(Self {
            linear: Linear { weights: every(1, 1), intercept: fitted[0] - logit(cohort.prevalence()) },
            bumps: basis::with_heights(width, |feature, bump| fitted[1 + width + feature * CENTRES.len() + bump]),
            doubts: precision.diagonal().iter().map(|precision| precision.sqrt().recip()).collect(),
            context: every(context_at, 1),
            agreement: fitted[agreement_at],
            most_rois,
        })
    }
}
