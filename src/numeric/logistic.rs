//! Logistic regression with ridge penalties that are set by Laplace evidence (MacKay, 1992).

use super::linalg::{not_positive_definite, outer_sum};
use super::special::{sigmoid, softplus};
use crate::Result;
use nalgebra::{DMatrix, DMatrixView, DVector};
use std::ops::{Range, RangeInclusive};

const MOST_STEPS: usize = 30;
/// The prior precision of a coefficient that no ridge covers.
const LOOSE: f64 = 0.05;
/// For each of a group's coefficients, how many coefficients' worth of evidence pull its penalty toward its family's.
const KINSHIP: f64 = 3.0;

/// A family of like terms. Each group has a penalty of its own, drawn toward the family's.
pub struct Ridge {
    pub groups: Vec<Range<usize>>,
    /// Where the penalty starts, and stays if the rows say nothing of it.
    pub precision: f64,
}

pub struct Regression {
    size: usize,
    terms: Vec<f64>,
    /// (label, weight)
    outcomes: Vec<(f64, f64)>,
}

impl Regression {
    pub fn new(size: usize) -> Self {
        Self { size, terms: Vec::new(), outcomes: Vec::new() }
    }

    pub fn push(&mut self, terms: &[f64], label: bool, weight: f64) {
        self.terms.extend_from_slice(terms);
        self.outcomes.push((f64::from(label), weight));
    }

    /// The coefficients, of which the one at `bounded` is held within `bounds`.
    pub fn fit(&self, ridges: &[Ridge], (bounded, bounds): (usize, RangeInclusive<f64>)) -> Result<Vec<f64>> {
        let design = DMatrixView::from_slice(&self.terms, self.size, self.outcomes.len());
        let mut penalties = DVector::from_element(self.size, LOOSE);
        for ridge in ridges {
            ridge.groups.iter().cloned().flatten().for_each(|term| penalties[term] = ridge.precision);
        }
        let (mut fitted, mut scores) = (DVector::zeros(self.size), DVector::zeros(self.outcomes.len()));
        for round in 0..MOST_STEPS {
            let risks = scores.map(sigmoid);
            let misses = self.outcomes.iter().zip(&risks).map(|((label, weight), risk)| weight * (label - risk));
            let gradient = design * DVector::from_iterator(risks.len(), misses) - penalties.component_mul(&fitted);
            let information = outer_sum(self.size, risks.len(), |row, out| {
                let root = (self.outcomes[row].1 * risks[row] * (1.0 - risks[row])).sqrt();
                out.iter_mut().zip(&self.terms[row * self.size..]).for_each(|(out, term)| *out = root * term);
            });
            let hessian = information + DMatrix::from_diagonal(&penalties);
            let covariance = hessian.cholesky().ok_or_else(not_positive_definite)?.inverse();
            let mut step = &covariance * &gradient;
            // The Newton step under the constraint, if the free one would cross a bound.
            let target = fitted[bounded] + step[bounded];
            let excess = target - target.clamp(*bounds.start(), *bounds.end());
            step.axpy(-excess / covariance[(bounded, bounded)], &covariance.column(bounded), 1.0);

            let before = self.loss(&scores, &fitted, &penalties);
            let mut change = design.tr_mul(&step);
            for _ in 0..20 {
                if self.loss(&(&scores + &change), &(&fitted + &step), &penalties) <= before {
                    break;
                }
                (step, change) = (step / 2.0, change / 2.0);
            }
            (fitted, scores) = (fitted + &step, scores + change);
            if round > 4 && step.dot(&gradient) < 0.02 {
                break;
            }
            if round > 0 {
                ridges.iter().for_each(|ridge| ridge.update(&fitted, &covariance, &mut penalties));
            }
        }
        fitted[bounded] = fitted[bounded].clamp(*bounds.start(), *bounds.end());
        Ok(fitted.as_slice().to_vec())
    }

    fn loss(&self, scores: &DVector<f64>, fitted: &DVector<f64>, penalties: &DVector<f64>) -> f64 {
        let rows = self.outcomes.iter().zip(scores);
        let misfit: f64 = rows.map(|((label, weight), &score)| weight * (softplus(score) - label * score)).sum();
        misfit + fitted.component_mul(fitted).dot(penalties) / 2.0
    }
}

impl Ridge {
    /// A penalty is the number of coefficients that the rows determine, over their sum of squares.
    fn update(&self, fitted: &DVector<f64>, covariance: &DMatrix<f64>, penalties: &mut DVector<f64>) {
        let tally = |group: &Range<usize>| {
            let determined = group.clone().map(|term| 1.0 - penalties[term] * covariance[(term, term)]);
            (determined.sum::<f64>().max(0.0), group.clone().map(|term| fitted[term].powi(2)).sum::<f64>())
        };
        let tallies: Vec<(f64, f64)> = self.groups.iter().map(tally).collect();
        let (determined, squares) = tallies.iter().fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
        let family = (determined + 0.2) / (squares + 0.2 / self.precision);
        for (group, (determined, squares)) in self.groups.iter().zip(tallies) {
            let kin = KINSHIP * group.len() as f64;
            let penalty = (determined + kin) / (squares + kin / family);
            group.clone().for_each(|term| penalties[term] = penalty.max(LOOSE));
        }
    }
}
