//! Figures on held-out patients, with intervals from resampling patients.

mod figures;
mod job;
mod learning;
mod lines;
mod resample;
mod sample;
mod saved;

pub use figures::{Comparison, Evaluation, ExamFigures};
pub use job::{CrossValidation, LEAVE_ONE_OUT, Outcome};
pub use learning::{EffectSizeSource, LearningCurve, LearningPoint, learning_curve};
pub use lines::Line;
pub use resample::Estimate;
pub use sample::{Decisions, Figures, NetBenefit, RiskGroup};
pub use saved::of_model;

use crate::cohort::Cohort;
use crate::method::Method;
use crate::train::{Folds, Settings, cross_validate, cross_validate_candidates};
use crate::{Progress, Result, require};

pub const MAX_RESAMPLES: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The costs of a miss at which to give sensitivity and specificity, beside the model's own.
    pub alphas: Vec<f64>,
    /// `None` is 1,000, falling to 200 for the largest cohorts. With 0 there are no resampled intervals.
    pub resamples: Option<usize>,
    /// The seed of the resamples.
    pub seed: u64,
    /// Whether to score each of `auto`'s candidates on the same folds.
    pub compare: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { alphas: vec![0.2, 0.5, 0.8], resamples: None, seed: 0, compare: false }
    }
}

impl Options {
    fn check(&self) -> Result<()> {
        require!(
            self.alphas.iter().all(|&alpha| 0.0 < alpha && alpha < 1.0),
            InvalidArgument,
            "each α must lie between 0 and 1"
        );
        require!(
            self.resamples.unwrap_or(0) <= MAX_RESAMPLES,
            InvalidArgument,
            "the limit is {MAX_RESAMPLES} resamples"
        );
        Ok(())
    }
}

/// Evaluates a way of training. Every choice, of features, method, calibration and α, is remade inside each fold.
pub fn cross_validated(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    options: &Options,
    progress: Progress,
) -> Result<Evaluation> {
    options.check()?;
    let held_out = if !options.compare {
        cross_validate(cohort, settings, folds, progress)?
    } else if settings.method == Method::Auto {
        cross_validate_candidates(cohort, settings, folds, progress)?
    } else {
        const OWN_SHARE: f64 = 0.2;
        let mut own = cross_validate(cohort, settings, folds, progress.part(0.0..OWN_SHARE))?;
        let auto = Settings { selection: settings.selection.clone(), seed: settings.seed, ..Settings::default() };
        let all = cross_validate_candidates(cohort, &auto, folds, progress.part(OWN_SHARE..1.0))?;
        own.rivals = [vec![(Method::Auto.to_string(), all.risks)], all.rivals].concat();
        // A rival's risks must rest on the prior that is taken out of them, and the plain `lda-bayes` has its own.
        return Ok(Evaluation::new(cohort, &own, &all.prevalences, Some(folds.count()), options));
    };
    Ok(Evaluation::new(cohort, &held_out, &held_out.prevalences, Some(folds.count()), options))
}
