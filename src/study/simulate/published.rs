//! The rates that Wang et al. (2015) printed for their own CT perfusion cohort, as (true positive, false positive).

use super::{Classifier, Scenario};
use crate::method::Kernel;

pub const SUBSETS: [&[&str]; 5] =
    [&["bf"], &["bf", "ps"], &["bf", "ps", "mtt"], &["bf", "ps", "mtt", "haf"], &["bf", "bv", "ps", "mtt", "haf"]];
pub const PRIORS: [(f64, f64); 3] = [(1.0, 1.0), (10.0, 10.0), (0.2, 0.2)];

type Rates = (f64, f64);

/// At α = 0.5 and at α = 0.8, for each subset.
const COMPOUND: [[Rates; 5]; 2] = [
    [(0.60, 0.26), (0.92, 0.04), (0.96, 0.07), (0.96, 0.04), (0.96, 0.07)],
    [(0.96, 0.70), (0.96, 0.11), (0.96, 0.15), (1.00, 0.04), (0.96, 0.15)],
];
const EXPONENTIAL: [[Rates; 5]; 2] = [
    [(0.64, 0.33), (0.96, 0.07), (0.96, 0.04), (0.96, 0.04), (0.96, 0.04)],
    [(0.96, 0.59), (0.96, 0.11), (0.96, 0.11), (0.96, 0.04), (0.96, 0.15)],
];
/// At α = 0.5 only.
const LDA: [Rates; 5] = [(0.64, 0.22), (0.84, 0.11), (0.80, 0.11), (0.92, 0.15), (0.88, 0.15)];
const QDA: [Rates; 5] = [(0.52, 0.15), (0.80, 0.15), (0.80, 0.15), (0.80, 0.19), (0.84, 0.22)];
/// At α = 0.5 and at α = 0.8, for each prior.
const FULL_BAYES: [[Rates; 3]; 2] =
    [[(0.96, 0.04), (0.92, 0.04), (0.96, 0.04)], [(1.00, 0.07), (0.96, 0.19), (1.00, 0.04)]];

pub fn rates(scenario: Scenario, classifier: Classifier, alpha: f64) -> Option<Rates> {
    let alpha = [0.5, 0.8].iter().position(|&printed| printed == alpha)?;
    match scenario {
        Scenario::Features(features) => {
            let subset = SUBSETS.iter().position(|&subset| subset == features)?;
            match classifier {
                Classifier::Joint(Kernel::Compound) => Some(COMPOUND[alpha][subset]),
                Classifier::Joint(_) => Some(EXPONENTIAL[alpha][subset]),
                Classifier::Lda => (alpha == 0).then_some(LDA[subset]),
                Classifier::Qda => (alpha == 0).then_some(QDA[subset]),
            }
        }
        Scenario::Prior(a, b) => Some(FULL_BAYES[alpha][PRIORS.iter().position(|&prior| prior == (a, b))?]),
        Scenario::Kernel { .. } => None,
    }
}
