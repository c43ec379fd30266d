//! Figures on held-out patients, with intervals from resampling patients.

mod describe;
mod drift;
mod figures;
mod job;
mod learning;
mod lines;
mod rivals;
mod saved;

pub use crate::metrics::{Curves, Decisions, Estimate, Figures, NetBenefit, RiskGroup};
pub use describe::Described;
pub use figures::{Evaluation, ExamFigures};
pub use job::{CrossValidation, LEAVE_ONE_OUT, Outcome};
pub use learning::{EffectSizeSource, LearningCurve, LearningPoint, learning_curve};
pub use lines::Line;
pub use rivals::{Comparison, Rival};
pub use saved::of_model;
pub(super) use saved::{overlap, score_cohort};

use crate::cohort::Cohort;
use crate::method::Method;
use crate::setting::AGAINST;
use crate::table::{Strata, select};
use crate::train::{Folds, HeldOut, Selection, Settings, cross_validate, cross_validate_candidates};
use crate::{Progress, Result, require};
use figures::Run;

pub const MAX_RESAMPLES: usize = 100_000;
pub const MAX_REPEATS: usize = 100;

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
    /// The subgroups that get figures of their own.
    pub by: Vec<Strata>,
    pub against: Vec<Rival>,
    /// Whether to work out [`Outcome::features`].
    pub describe: bool,
    /// For a saved model: the prevalence to score with, in place of its own.
    pub prevalence: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            alphas: vec![0.2, 0.5, 0.8],
            resamples: None,
            seed: 0,
            compare: false,
            by: Vec::new(),
            against: Vec::new(),
            describe: false,
            prevalence: None,
        }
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
    repeated(cohort, settings, std::slice::from_ref(folds), options, progress)
}

/// The same over several ways of dealing the folds, whose risks are pooled.
fn repeated(
    cohort: &Cohort,
    settings: &Settings,
    deals: &[Folds],
    options: &Options,
    progress: Progress,
) -> Result<Evaluation> {
    options.check()?;
    let mut subsets = Vec::new();
    for rival in &options.against {
        if let Rival::Features { name, patterns } = rival {
            require!(
                subsets.iter().all(|(own, _)| own != name),
                InvalidArgument,
                "{AGAINST} has {name:?} twice; rename one"
            );
            subsets.push((name.clone(), cohort.with_features(&select(&cohort.schema().features, patterns, AGAINST)?)));
        }
    }
    let steps = (deals.len() * (1 + subsets.len())) as f64;
    let mut parts = (0..).map(|step| progress.part(f64::from(step) / steps..f64::from(step + 1) / steps));
    let mut step = || parts.next().unwrap_or(Progress::NONE);
    let (whole_subset, mut runs) = (Settings { selection: Selection::All, ..settings.clone() }, Vec::new());
    for folds in deals {
        let (own, methods) = with_methods(cohort, settings, folds, options.compare, step())?;
        let fit = |(name, subset): &(String, Cohort)| {
            Ok((name.clone(), cross_validate(subset, &whole_subset, folds, step())?))
        };
        runs.push(Run { own, methods, subsets: subsets.iter().map(fit).collect::<Result<_>>()? });
    }
    Ok(Evaluation::new(cohort, &runs, Some(deals[0].count()), options))
}

/// The method's own risks, and those of its rivals if they are to be compared.
fn with_methods(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    compare: bool,
    progress: Progress,
) -> Result<(HeldOut, HeldOut)> {
    const OWN_SHARE: f64 = 0.2;
    if !compare {
        return Ok((cross_validate(cohort, settings, folds, progress)?, HeldOut::default()));
    } else if settings.method == Method::Auto {
        return cross_validate_candidates(cohort, settings, folds, progress).map(|all| (all.clone(), all));
    }
    let own = cross_validate(cohort, settings, folds, progress.part(0.0..OWN_SHARE))?;
    let auto = Settings { selection: settings.selection.clone(), seed: settings.seed, ..Settings::default() };
    let mut all = cross_validate_candidates(cohort, &auto, folds, progress.part(OWN_SHARE..1.0))?;
    all.rivals.insert(0, (Method::Auto.to_string(), all.risks.clone()));
    Ok((own, all))
}
