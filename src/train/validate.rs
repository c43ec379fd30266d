//! Risks for patients that the model has not seen, with every choice remade inside each fold.

use super::fit::{self, Choice, Fit, Purpose};
use super::screen::screen;
use super::work::Meter;
use super::{Folds, Gain, Pooling, Settings, gains};
use crate::cohort::{Cohort, Patient};
use crate::guard::{Guard, Screen};
use crate::metrics::{Estimate, Resamples, log_odds};
use crate::model::Validation;
use crate::model::input::Binding;
use crate::model::predictor::{Outliers, Predictor, Workspace};
use crate::posterior::{Posterior, Request};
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
    pub gains: Vec<Gain>,
    /// Each candidate's own risks, by name, from [`cross_validate_candidates`].
    pub rivals: Vec<(String, Vec<f64>)>,
}

impl HeldOut {
    /// Each risk's log odds less its fold's prior log odds.
    pub fn evidence(&self) -> Vec<f64> {
        self.risks.iter().zip(&self.prevalences).map(|(&risk, &prior)| log_odds(risk) - log_odds(prior)).collect()
    }

    /// The figures that an evaluation with this seed gives, and the two ends of their intervals.
    pub(crate) fn validation(&self, cohort: &Cohort, folds: usize, seed: u64) -> (Validation, [Validation; 2]) {
        let resamples =
            Resamples { patients: cohort.counts().patients, count: Resamples::usual_count(cohort.len()), seed };
        let figures =
            Pooling::of(cohort, Some(folds)).sample(cohort, std::slice::from_ref(self)).figures(&[], &resamples);
        let of = |part: fn(Estimate) -> f64| Validation {
            folds,
            sensitivity: part(figures.operating_point.sensitivity),
            specificity: part(figures.operating_point.specificity),
            auc: part(figures.auc),
            log_loss: part(figures.log_loss),
            prevalence_log_loss: part(figures.prevalence_log_loss),
            brier: part(figures.brier),
            calibration_slope: part(figures.calibration_slope),
        };
        (of(|own| own.value), [of(|own| own.low), of(|own| own.high)])
    }
}

pub fn cross_validate(cohort: &Cohort, settings: &Settings, folds: &Folds, progress: Progress) -> Result<HeldOut> {
    let meter = Meter::new(folds.count() * fit::STEPS, progress);
    held_out(&screen(cohort, settings)?.cohort, settings, folds, (Purpose::Fold, true), &meter)
}

/// [`cross_validate`], with the risks of each candidate beside those of their mixture.
pub fn cross_validate_candidates(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    progress: Progress,
) -> Result<HeldOut> {
    let meter = Meter::new(folds.count() * fit::STEPS, progress);
    held_out(&screen(cohort, settings)?.cohort, settings, folds, (Purpose::FoldWithRivals, true), &meter)
}

/// (risks, the chance of any, gains if asked for) for each of a fold's exams.
type Scored = Vec<(Vec<f64>, f64, Vec<Gain>)>;

pub(super) fn held_out(
    cohort: &Cohort,
    settings: &Settings,
    folds: &Folds,
    (purpose, with_gains): (Purpose, bool),
    meter: &Meter,
) -> Result<HeldOut> {
    let exams_of = |fold: usize| {
        cohort.exams().iter().enumerate().filter(move |(_, exam)| folds.of_group(exam.group) == Some(fold))
    };
    let by_fold = meter.each_fold(cohort, folds.count(), 1, |fold| {
        let Fit { mut predictor, binding, guard, choice: Choice { alpha, rivals, .. }, .. } =
            Fit::new(&folds.training(cohort, fold), settings, purpose, meter)?;
        let score = |predictor: &Predictor, with_gains: bool| {
            score_exams(
                (predictor, &binding, &guard),
                cohort,
                exams_of(fold).map(|(index, _)| index),
                settings,
                with_gains,
            )
        };
        let (own, mut others) = (score(&predictor, with_gains)?, Vec::new());
        for (name, component) in rivals {
            predictor.components = vec![component];
            others.push((name, score(&predictor, false)?));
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
        gains: vec![Gain::NONE; cohort.len()],
        rivals: Vec::new(),
    };
    for (fold, outcome) in by_fold.into_iter().enumerate() {
        let (own, others, alpha, prevalence) =
            outcome.map_err(|error| Error::new(error.kind(), format!("with fold {} held out, {error}", fold + 1)))?;
        for ((index, exam), (risks, any, gains)) in exams_of(fold).zip(own) {
            all.risks[exam.rows.clone()].copy_from_slice(&risks);
            all.alphas[exam.rows.clone()].fill(alpha);
            all.prevalences[exam.rows.clone()].fill(prevalence);
            all.folds[exam.rows.clone()].fill(fold);
            all.any_positive[index] = any;
            all.gains[exam.rows.start..][..gains.len()].copy_from_slice(&gains);
        }
        for (name, scored) in others {
            let place = all.rivals.iter().position(|rival| rival.0 == name).unwrap_or_else(|| {
                all.rivals.push((name, blank.clone()));
                all.rivals.len() - 1
            });
            for ((_, exam), (risks, ..)) in exams_of(fold).zip(scored) {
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
    with_gains: bool,
) -> Result<Scored> {
    let (mut workspace, mut posterior, mut screen) = (Workspace::default(), Posterior::default(), Screen::new(guard));
    let outliers = Outliers { are_set_apart: !settings.plain, are_flagged: false };
    let mut score = |patient: Patient, whole: bool| -> Result<_> {
        let request = &mut Request { seed: settings.seed, whole, ..Request::default() };
        workspace.input.gather(&patient, binding)?;
        predictor.prepare(&mut workspace.input, &mut screen, outliers, request)?;
        predictor.posterior(&mut workspace, predictor.log_odds(), request, &mut posterior)?;
        let count = patient.features.len() / cohort.width();
        posterior.widen(count, &workspace.input.measured, whole, |_| predictor.prevalence)?;
        Ok((posterior.risks.clone(), posterior.counts.iter().skip(1).sum::<f64>().min(1.0)))
    };
    let of_exam = |exam: usize| {
        let exam = &cohort.exams()[exam];
        let (risks, any) = score(cohort.patient(exam), true)?;
        let gains = with_gains.then(|| gains(cohort, exam, settings.seed, |patient| Ok(score(patient, false)?.0)));
        Ok((risks, any, gains.transpose()?.unwrap_or_default()))
    };
    exams.map(of_exam).collect()
}
