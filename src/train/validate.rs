//! Risks for patients that the model has not seen, with every choice remade inside each fold.

use super::fit::{self, Choice, Fit, Purpose};
use super::screen::screen;
use super::work::Meter;
use super::{Folds, Settings};
use crate::cohort::Cohort;
use crate::guard::{Guard, Screen};
use crate::metrics::{Rates, auc, brier, calibration_slope, log_loss, log_odds};
use crate::model::Validation;
use crate::model::input::Binding;
use crate::model::predictor::{Outliers, Predictor, Workspace};
use crate::posterior::{Posterior, Request};
use crate::score::is_positive;
use crate::{Error, Progress, Result};

/// Each list has a value for each row of the cohort, unless it says otherwise.
#[derive(Clone, Debug, Default)]
pub struct HeldOut {
    pub risks: Vec<f64>,
    /// The α of the model that scored the row.
    pub alphas: Vec<f64>,
    /// The prevalence that that model assumed.
    pub prevalences: Vec<f64>,
    pub folds: Vec<usize>,
    /// For each exam, the chance that at least one ROI is positive.
    pub any_positive: Vec<f64>,
    /// Each candidate's own risks, by name, from [`cross_validate_candidates`].
    pub rivals: Vec<(String, Vec<f64>)>,
}

impl HeldOut {
    /// Each risk's log odds less its fold's prior log odds. The AUC ranks these: a fold that holds out positives trains
    /// on fewer, so the pooled risks of a model with no signal would rank below chance.
    pub fn evidence(&self) -> Vec<f64> {
        self.risks.iter().zip(&self.prevalences).map(|(&risk, &prior)| log_odds(risk) - log_odds(prior)).collect()
    }

    pub(super) fn validation(&self, labels: &[bool], folds: usize) -> Validation {
        let decisions = self.risks.iter().zip(&self.alphas).map(|(&risk, &alpha)| is_positive(risk, alpha));
        let Rates { sensitivity, specificity } = Rates::of(decisions, labels);
        Validation {
            folds,
            sensitivity,
            specificity,
            auc: auc(&self.evidence(), labels),
            log_loss: log_loss(&self.risks, labels),
            prevalence_log_loss: log_loss(&self.prevalences, labels),
            brier: brier(&self.risks, labels),
            calibration_slope: calibration_slope(&self.risks, labels),
        }
    }
}

pub fn cross_validate(cohort: &Cohort, settings: &Settings, folds: &Folds, progress: Progress) -> Result<HeldOut> {
    let meter = Meter::new(folds.count() * fit::STEPS, progress);
    held_out(&screen(cohort, settings)?.cohort, settings, folds, Purpose::Fold, &meter)
}

/// [`cross_validate`], with the risks of each candidate beside those of their mixture.
pub fn cross_validate_candidates(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    progress: Progress,
) -> Result<HeldOut> {
    let meter = Meter::new(folds.count() * fit::STEPS, progress);
    held_out(&screen(cohort, settings)?.cohort, settings, folds, Purpose::FoldWithRivals, &meter)
}

/// (risks, the chance of any) for each of a fold's exams.
type Scored = Vec<(Vec<f64>, f64)>;

pub(super) fn held_out(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    purpose: Purpose,
    meter: &Meter,
) -> Result<HeldOut> {
    let exams_of = |fold: usize| {
        cohort.exams().iter().enumerate().filter(move |(_, exam)| folds.of_group(exam.group) == Some(fold))
    };
    let by_fold = meter.each_fold(cohort, folds.count(), 1, |fold| {
        let Fit { mut predictor, binding, guard, choice: Choice { alpha, rivals, .. }, .. } =
            Fit::new(&folds.training(cohort, fold), settings, purpose, meter)?;
        let score = |predictor: &Predictor| {
            score_exams((predictor, &binding, &guard), cohort, exams_of(fold).map(|(index, _)| index), settings)
        };
        let (own, mut others) = (score(&predictor)?, Vec::new());
        for (name, component) in rivals {
            predictor.components = vec![component];
            others.push((name, score(&predictor)?));
        }
        Ok::<_, Error>((own, others, alpha, predictor.prevalence))
    })?;

    let blank = vec![f64::NAN; cohort.len()];
    let mut all = HeldOut {
        risks: blank.clone(),
        alphas: blank.clone(),
        prevalences: blank.clone(),
        folds: vec![0; cohort.len()],
        any_positive: vec![f64::NAN; cohort.exams().len()],
        rivals: Vec::new(),
    };
    for (fold, outcome) in by_fold.into_iter().enumerate() {
        let (own, others, alpha, prevalence) =
            outcome.map_err(|error| Error::new(error.kind(), format!("with fold {} held out, {error}", fold + 1)))?;
        for ((index, exam), (risks, any)) in exams_of(fold).zip(own) {
            all.risks[exam.rows.clone()].copy_from_slice(&risks);
            all.alphas[exam.rows.clone()].fill(alpha);
            all.prevalences[exam.rows.clone()].fill(prevalence);
            all.folds[exam.rows.clone()].fill(fold);
            all.any_positive[index] = any;
        }
        for (name, scored) in others {
            let place = all.rivals.iter().position(|rival| rival.0 == name).unwrap_or_else(|| {
                all.rivals.push((name, blank.clone()));
                all.rivals.len() - 1
            });
            for ((_, exam), (risks, _)) in exams_of(fold).zip(scored) {
                all.rivals[place].1[exam.rows.clone()].copy_from_slice(&risks);
            }
        }
    }
    // A candidate that some fold could not fit has no figure to compare.
    all.rivals.retain(|(_, risks)| risks.iter().all(|risk| !risk.is_nan()));
    Ok(all)
}

/// An outlier is scored apart, as it would be in use, but no patient is refused, since each must count in the figures.
/// An ROI with none of the chosen features gets the prevalence.
fn score_exams(
    (predictor, binding, guard): (&Predictor, &Binding, &Guard),
    cohort: &Cohort,
    exams: impl Iterator<Item = usize>,
    settings: &Settings,
) -> Result<Scored> {
    let (mut workspace, mut posterior, mut screen) = (Workspace::default(), Posterior::default(), Screen::new(guard));
    let request = &mut Request { seed: settings.seed, whole: true, ..Request::default() };
    let outliers = Outliers { are_set_apart: !settings.plain, are_flagged: false };
    let score = |exam: usize| {
        let exam = &cohort.exams()[exam];
        workspace.input.gather(&cohort.patient(exam), binding)?;
        predictor.prepare(&mut workspace.input, &mut screen, outliers, request)?;
        predictor.posterior(&mut workspace, predictor.log_odds(), request, &mut posterior)?;
        posterior.widen(exam.rows.len(), &workspace.input.measured, true, |_| predictor.prevalence)?;
        Ok((posterior.risks.clone(), posterior.counts[1..].iter().sum::<f64>().min(1.0)))
    };
    exams.map(score).collect()
}
