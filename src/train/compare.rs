//! Scores the candidates over folds, calibrates each, and mixes them.

use super::prepared::Prepared;
use super::recipe::{Fitter, Recipe};
use super::trial::{Calibrated, Held, Outcome, Trial, total_loss};
use super::work::{Meter, each_fold};
use super::{FOLDS, Folds, Settings};
use crate::cohort::Cohort;
use crate::metrics::surprise;
use crate::numeric::linalg::add_scaled;
use crate::numeric::summary::{arg_max, mean, variance};
use crate::{Error, ErrorKind, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// More ROIs than this add nothing to a comparison.
const MOST_ROIS: usize = 20_000;
/// A candidate with less of the mixture than this is dropped.
const LEAST_WEIGHT: f64 = 0.05;
/// With no sign of signal, the methods keep this share, so that the risks keep their order.
const LEAST_TRUST: f64 = 0.1;

pub struct Entry {
    pub recipe: Recipe,
    pub calibrated: Calibrated,
    /// Out of fold, per ROI.
    pub log_loss: f64,
    pub weight: f64,
}

pub struct Comparison {
    /// Best first.
    pub entries: Vec<Entry>,
    /// The share of the mixture that goes to the prevalence alone.
    pub doubt: f64,
    pub outcomes: Vec<Outcome>,
    /// The mixture's risk for each outcome.
    pub risks: Vec<f64>,
}

impl Comparison {
    pub fn run(cohort: &Cohort, recipes: &[Recipe], settings: &Settings, meter: &Meter) -> Result<Self> {
        let cohort = &*cohort.thinned(MOST_ROIS);
        let folds = Folds::grouped(cohort, FOLDS, settings.seed)?;
        let by_fold = each_fold(cohort, folds.count(), 2, |fold| {
            let outcome = try_fold(cohort, (&folds, fold), recipes, settings);
            meter.advance(1);
            outcome
        });
        meter.advance(FOLDS - folds.count());

        let (mut outcomes, mut trials) = (Vec::new(), recipes.iter().map(|_| Ok(Trial::default())).collect::<Vec<_>>());
        // A fold that holds out a whole class cannot be fitted, and is passed over.
        let mut unfitted = None;
        for fold in by_fold {
            let Ok((own_outcomes, own_trials)) = fold.map_err(|error| unfitted = Some(error)) else { continue };
            outcomes.extend(own_outcomes);
            for (trial, own) in trials.iter_mut().zip(own_trials) {
                match (&mut *trial, own) {
                    (Ok(trial), Ok(own)) => trial.append(own),
                    (Ok(_), Err(error)) => *trial = Err(error),
                    (Err(_), _) => {}
                }
            }
        }
        if let Some(error) = unfitted.filter(|_| outcomes.is_empty()) {
            let message = format!("there are too few patients to hold any out for calibration: without some, {error}");
            return Err(Error::new(ErrorKind::InvalidData, message));
        }

        let calibrate = |trial: Result<Trial>| {
            if settings.plain { trial?.at(&outcomes, 1.0, 0.0) } else { trial?.calibrate(&outcomes) }
        };
        let calibrated: Vec<Result<Calibrated>> = trials.into_par_iter().with_max_len(1).map(calibrate).collect();
        if calibrated.iter().all(Result::is_err) {
            calibrated[0].clone()?;
        }
        let rois: f64 = outcomes.iter().map(|outcome| outcome.weight).sum();
        let entry = |(&recipe, calibrated): (&Recipe, Result<Calibrated>)| {
            let calibrated = calibrated.ok()?;
            Some(Entry { recipe, log_loss: total_loss(&outcomes, &calibrated.risks) / rois, calibrated, weight: 0.0 })
        };
        let mut entries: Vec<Entry> = recipes.iter().zip(calibrated).filter_map(entry).collect();
        entries.sort_by(|a, b| a.log_loss.total_cmp(&b.log_loss));
        let mut comparison = Self { entries, doubt: 0.0, outcomes, risks: Vec::new() };
        comparison.mix();
        if !settings.plain {
            comparison.hedge();
        }
        Ok(comparison)
    }

    fn blend(&mut self) {
        let total: f64 = self.entries.iter().map(|entry| entry.weight).sum();
        self.risks = vec![0.0; self.outcomes.len()];
        for entry in &mut self.entries {
            entry.weight /= total;
            add_scaled(&mut self.risks, entry.weight, &entry.calibrated.risks);
        }
    }

    /// Weights each candidate by exp(−its total loss / 2).
    fn mix(&mut self) {
        let least = self.entries.iter().map(|entry| entry.calibrated.loss).fold(f64::INFINITY, f64::min);
        self.entries.iter_mut().for_each(|entry| entry.weight = ((least - entry.calibrated.loss) / 2.0).exp());
        self.blend();
        let heaviest = self.entries[arg_max(self.entries.iter().map(|entry| entry.weight))].weight;
        self.entries
            .iter_mut()
            .filter(|entry| entry.weight < LEAST_WEIGHT.min(heaviest))
            .for_each(|entry| entry.weight = 0.0);
        self.blend();
    }

    /// Moves weight to the prevalence alone, unless the mixture beats it by two standard errors, paired by patient.
    fn hedge(&mut self) {
        let mut gains = BTreeMap::<usize, f64>::new();
        for (&Outcome { label, weight, patient, prevalence, .. }, &risk) in self.outcomes.iter().zip(&self.risks) {
            *gains.entry(patient).or_default() += weight * (surprise(prevalence, label) - surprise(risk, label));
        }
        let gains: Vec<f64> = gains.into_values().collect();
        let errors = mean(&gains) / (variance(&gains) / (gains.len() as f64 - 1.0)).sqrt();
        let trust = if errors.is_nan() { LEAST_TRUST } else { (errors / 2.0).clamp(LEAST_TRUST, 1.0) };
        self.doubt = 1.0 - trust;
        self.entries.iter_mut().for_each(|entry| entry.weight *= trust);
        for (risk, outcome) in self.risks.iter_mut().zip(&self.outcomes) {
            *risk = trust * *risk + self.doubt * outcome.prevalence;
        }
    }

    pub fn prevalence_log_loss(&self) -> f64 {
        let risks: Vec<f64> = self.outcomes.iter().map(|outcome| outcome.prevalence).collect();
        total_loss(&self.outcomes, &risks) / self.outcomes.iter().map(|outcome| outcome.weight).sum::<f64>()
    }

    /// The α at which a new positive ROI is found with at least this probability, as far as the folds can tell.
    pub fn alpha_for(&self, sensitivity: f64) -> f64 {
        let positives = self.outcomes.iter().zip(&self.risks).filter(|(outcome, _)| outcome.label && outcome.whole);
        let mut risks: Vec<f64> = positives.map(|(_, &risk)| risk).collect();
        risks.sort_by(|a, b| b.total_cmp(a));
        let found = ((sensitivity * (risks.len() + 1) as f64).ceil() as usize).min(risks.len());
        let least_risk = risks[..found].last().unwrap_or(&0.0);
        (1.0 - least_risk + 1e-12).clamp(1e-12, 1.0 - 1e-12)
    }
}

fn try_fold(
    cohort: &Cohort,
    (folds, fold): (&Folds, usize),
    recipes: &[Recipe],
    settings: &Settings,
) -> Result<(Vec<Outcome>, Vec<Result<Trial>>)> {
    let prepared = Prepared::new(&folds.training(cohort, fold), settings)?;
    let Prepared { predictor, binding, drawn, .. } = &prepared;
    let mut fitter = Fitter::new([drawn, prepared.for_prediction()], &predictor.transform, settings, true);
    let components: Vec<_> = recipes.iter().map(|&recipe| fitter.fit(recipe)).collect();
    let held = Held::new(&folds.held_out(cohort, fold), predictor.prevalence, settings.seed.wrapping_add(fold as u64));
    let trials = held.trials(&components, |patient, input, request| predictor.load(patient, binding, input, request));
    Ok((held.outcomes, trials))
}
