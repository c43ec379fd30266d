//! How far a site's labels warrant moving a model's log odds.

use crate::numeric::special::{sigmoid, softplus};
use nalgebra::{Matrix2, Vector2};

/// The prior standard deviations of the shift and of the slope, at a site where the model is off. It is as likely not
/// to be.
const SPREADS: [f64; 2] = [1.5, 0.25];
const MOST_STEPS: usize = 100;

pub struct Case {
    /// Its log odds, less those of the model's prevalence.
    pub evidence: f64,
    pub label: bool,
    pub patient: usize,
}

#[derive(Clone, Copy)]
pub struct Line {
    pub shift: f64,
    pub slope: f64,
    /// The chance that the model is off at this site. The other two have been shrunk by it.
    pub belief: f64,
}

impl Line {
    /// The posterior mean, by Laplace's approximation. `prior` are the log odds of the model's prevalence.
    pub fn fit(cases: &[Case], prior: f64, steepest: f64) -> Self {
        let solve = |design_effect: f64| {
            let free = Problem { cases, prior, design_effect, start: 1.0, spreads: SPREADS };
            // Held at its limit by a prior with next to no spread.
            let is_too_steep = 1.0 + free.mode().y > steepest;
            if is_too_steep { Problem { start: steepest, spreads: [SPREADS[0], 1e-9], ..free } } else { free }
        };
        let problem = solve(solve(1.0).design_effect());
        let mode = problem.mode();
        let (loss, _, curvature) = problem.at(mode);
        let unmoved = Problem { start: 1.0, ..problem }.at(Vector2::zeros()).0;
        let log_volume = 0.5 * (curvature.determinant() / problem.precision().determinant()).ln();
        let belief = sigmoid(unmoved - loss - log_volume);
        // A model that ranks backwards at a site gives way to the site's prevalence, and is not turned round.
        let slope = (problem.start + mode.y).clamp(0.0, steepest);
        Self { shift: belief * mode.x, slope: 1.0 + belief * (slope - 1.0), belief }
    }

    pub fn apply(self, evidence: f64) -> f64 {
        self.shift + self.slope * evidence
    }
}

/// A logistic regression for (the shift, the slope less `start`), under a normal prior.
#[derive(Clone, Copy)]
struct Problem<'a> {
    cases: &'a [Case],
    prior: f64,
    design_effect: f64,
    start: f64,
    spreads: [f64; 2],
}

impl Problem<'_> {
    fn precision(&self) -> Matrix2<f64> {
        Matrix2::from_diagonal(&self.spreads.map(|spread| spread.powi(-2)).into())
    }

    fn log_odds(&self, case: &Case, at: Vector2<f64>) -> f64 {
        self.prior + at.x + (self.start + at.y) * case.evidence
    }

    /// The negative log posterior, with its gradient and its curvature.
    fn at(&self, at: Vector2<f64>) -> (f64, Vector2<f64>, Matrix2<f64>) {
        let (mut curvature, weight) = (self.precision(), self.design_effect.recip());
        let mut gradient = curvature * at;
        let mut loss = 0.5 * gradient.dot(&at);
        for case in self.cases {
            let (log_odds, terms) = (self.log_odds(case, at), Vector2::new(1.0, case.evidence));
            let risk = sigmoid(log_odds);
            loss += weight * softplus(if case.label { -log_odds } else { log_odds });
            gradient += terms * (weight * (risk - f64::from(case.label)));
            curvature += terms * terms.transpose() * (weight * risk * (1.0 - risk));
        }
        (loss, gradient, curvature)
    }

    fn mode(&self) -> Vector2<f64> {
        let (mut at, mut share) = (Vector2::zeros(), 1.0);
        let (mut loss, mut gradient, mut curvature) = self.at(at);
        for _ in 0..MOST_STEPS {
            let step = curvature.try_inverse().unwrap_or_default() * gradient * share;
            if step.norm() < 1e-8 {
                break;
            }
            match self.at(at - step) {
                next if next.0 <= loss => (at, share, (loss, gradient, curvature)) = (at - step, 1.0, next),
                _ => share /= 2.0,
            }
        }
        at
    }

    /// How many ROIs tell as much as one independent ROI, from how far the errors within a patient add up.
    fn design_effect(&self) -> f64 {
        let (mode, mut squares, mut by_patient) = (self.mode(), 0.0, std::collections::BTreeMap::new());
        for case in self.cases {
            let error = sigmoid(self.log_odds(case, mode)) - f64::from(case.label);
            *by_patient.entry(case.patient).or_insert(0.0) += error;
            squares += error * error;
        }
        (by_patient.values().map(|sum| sum * sum).sum::<f64>() / squares).max(1.0)
    }
}
