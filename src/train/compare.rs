//! Scores the candidates over folds, calibrates each, and mixes them.

use super::prepared::Prepared;
use super::recipe::{Fitter, Recipe};
use super::trial::{Calibrated, Held, Outcome, Trial, total_loss};
use super::work::Meter;
use super::{FOLDS, Folds, Settings};
use crate::cohort::Cohort;
use crate::metrics::surprise;
use crate::numeric::linalg::add_scaled;
use crate::numeric::special::log_sum_exp;
use crate::numeric::summary::{mean, variance};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// More ROIs than this add nothing to a comparison.
const MOST_ROIS: usize = 20_000;
/// A candidate with less of the mixture than this is dropped.
const LEAST_WEIGHT: f64 = 0.08;
/// How many ROIs the prior of the mixture's weights is worth.
const PRIOR_ROIS: f64 = 10.0;
/// In nats of total loss.
const SPATIAL_MARGIN: f64 = 1.5;
const MIXING_STEPS: usize = 150;
/// With no sign of signal, the methods keep this share, so that the risks keep their order.
const LEAST_TRUST: f64 = 0.25;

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
    /// How many times each ROI was held out.
    repeats: usize,
}

impl Comparison {
    pub fn run(cohort: &Cohort, recipes: &[Recipe], settings: &Settings, meter: &Meter) -> Result<Self> {
        let cohort = &*cohort.thinned(MOST_ROIS);
        // In a small cohort the luck of one split would sway the choice, and more splits cost little.
        let repeats = if cohort.len() <= 200 && cohort.width() <= 1_000 { 3 } else { 1 };
        let split = |repeat: u64| Folds::grouped(cohort, FOLDS, settings.seed.wrapping_add(repeat));
        let splits: Vec<Folds> = (0..repeats).map(split).collect::<Result<_>>()?;
        let count = splits[0].count();
        let by_fold = meter.each_fold(cohort, splits.len() * count, 2, |job| {
            let seed = settings.seed.wrapping_add(job as u64);
            let outcome = try_fold(cohort, (&splits[job / count], job % count), recipes, settings, seed);
            meter.advance(FOLDS as f64 / (splits.len() * count) as f64).and(outcome)
        })?;

        let (mut outcomes, mut trials) = (Vec::new(), recipes.iter().map(|_| Ok(Trial::default())).collect::<Vec<_>>());
        // A fold that holds out a whole class cannot be fitted, and is passed over.
        let mut unfitted = None;
        for fold in by_fold {
            let Ok((own_outcomes, own_trials)) = fold.map_err(|error| unfitted = Some(error)) else { continue };
            outcomes.extend(own_outcomes.into_iter().map(|roi| Outcome { weight: roi.weight / repeats as f64, ..roi }));
            for (trial, own) in trials.iter_mut().zip(own_trials) {
                match (&mut *trial, own) {
                    (Ok(trial), Ok(own)) => trial.append(own),
                    (Ok(_), Err(error)) => *trial = Err(error),
                    (Err(_), _) => {}
                }
            }
        }
        let has_both = [false, true].iter().all(|&label| outcomes.iter().any(|outcome| outcome.label == label));
        if let Some(error) = unfitted.filter(|_| !has_both) {
            let message = format!("calibration holds patients out, and without some of them {error}");
            return Err(Error::new(error.kind(), message));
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
        let mut comparison = Self { entries, doubt: 0.0, outcomes, risks: Vec::new(), repeats: splits.len() };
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

    /// Finds the weights of least loss by EM, under a prior that weights each candidate by exp(−its total loss / 2).
    /// The prior decides in a small cohort, and in a large one candidates that err differently are mixed.
    fn mix(&mut self) {
        // A spatial kernel makes the host send coordinates, so it must be the best by a margin, and one is enough.
        let flat = self.entries.iter().find(|entry| !entry.recipe.needs_coordinates());
        let bar = flat.map_or(f64::INFINITY, |entry| entry.calibrated.loss - SPATIAL_MARGIN);
        let cost = |(rank, entry): (usize, &Entry)| match entry.recipe.needs_coordinates() {
            true if flat.is_some() && (rank > 0 || entry.calibrated.loss > bar) => f64::NEG_INFINITY,
            _ => -(entry.calibrated.loss + entry.recipe.handicap()) / 2.0,
        };
        let costs: Vec<f64> = self.entries.iter().enumerate().map(cost).collect();
        let priors: Vec<f64> = costs.iter().map(|cost| (cost - log_sum_exp(&costs)).exp()).collect();
        for ((entry, prior), cost) in self.entries.iter_mut().zip(&priors).zip(&costs) {
            entry.weight = if cost.is_finite() { prior + LEAST_WEIGHT } else { 0.0 };
        }
        self.blend();
        for _ in 0..if self.entries.len() > 1 { MIXING_STEPS } else { 0 } {
            for (entry, prior) in self.entries.iter_mut().zip(&priors) {
                let chance =
                    |outcome: &Outcome, risk: f64| f64::EPSILON + if outcome.label { risk } else { 1.0 - risk };
                let rois = self.outcomes.iter().zip(&entry.calibrated.risks).zip(&self.risks);
                let share: f64 = rois.map(|((roi, &own), &all)| roi.weight * chance(roi, own) / chance(roi, all)).sum();
                entry.weight = entry.weight * share + PRIOR_ROIS * prior;
            }
            self.blend();
        }
        let least = self.entries.iter().map(|entry| entry.weight).fold(0.0, f64::max).min(LEAST_WEIGHT);
        self.entries.iter_mut().filter(|entry| entry.weight < least).for_each(|entry| entry.weight = 0.0);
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
        // The best of a wide table's many candidates gains a standard error or so through luck alone.
        let errors = errors - 1.5 * (self.entries.len() as f64 / 8.0).ln().max(0.0);
        let trust = if errors.is_nan() { LEAST_TRUST } else { (0.5 + errors / 4.0).clamp(LEAST_TRUST, 1.0) };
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
        let found = ((sensitivity * (risks.len() + self.repeats) as f64).ceil() as usize).min(risks.len());
        let least_risk = risks[..found].last().unwrap_or(&0.0);
        (1.0 - least_risk + 1e-12).clamp(1e-12, 1.0 - 1e-12)
    }
}

fn try_fold(
    cohort: &Cohort,
    (folds, fold): (&Folds, usize),
    recipes: &[Recipe],
    settings: &Settings,
    seed: u64,
) -> Result<(Vec<Outcome>, Vec<Result<Trial>>)> {
    let prepared = Prepared::new(&folds.training(cohort, fold), settings)?;
    let Prepared { predictor, binding, .. } = &prepared;
    let mut fitter = Fitter::new(&prepared.cohort, &predictor.transform, settings, true);
    let components: Vec<_> = recipes.iter().map(|&recipe| fitter.fit(recipe)).collect();
    let held = Held::new(&folds.held_out(cohort, fold), predictor.prevalence, seed);
    let trials = held.trials(&components, |patient, input, request| predictor.load(patient, binding, input, request));
    Ok((held.outcomes, trials))
}
