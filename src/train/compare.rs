//! Scores the candidates over folds, and calibrates each.

use super::field::{self, Plan};
use super::prepared::Prepared;
use super::recipe::{Fitter, Recipe};
use super::trial::{Calibrated, Held, Outcome, Trial};
use super::work::Meter;
use super::{FOLDS, Folds, Settings};
use crate::cohort::Cohort;
use crate::method::Method;
use crate::{Error, Result};
use rayon::prelude::*;

/// More ROIs than this add nothing to a comparison.
const MOST_ROIS: usize = 20_000;
/// In a cohort of at most so many ROIs the luck of one split would sway the choice, and more splits cost little...
const FEW_ROIS: usize = 200;
const SPLITS_OF_FEW: u64 = 3;
/// ...unless it has more features than this.
const MANY_FEATURES: usize = 1_000;

/// What a candidate said of the held-out patients.
pub struct Entry {
    pub recipe: Recipe,
    pub calibrated: Calibrated,
    /// −ln of the chance that it gave to each whole exam's labelling.
    pub surprises: Vec<f64>,
    /// What the folds settled, if it is a `field`.
    pub plan: Option<Plan>,
}

pub struct Comparison {
    pub entries: Vec<Entry>,
    pub failures: Vec<(Recipe, Error)>,
    pub outcomes: Vec<Outcome>,
    /// How many times each ROI was held out.
    pub repeats: usize,
}

/// What a candidate said of some folds, before calibration.
enum Attempt {
    Weighed(Trial),
    Field(field::Trial),
}

impl Comparison {
    /// `whole` is the cohort as the final fit will see it. Each fold prepares its own.
    pub fn run(whole: &Prepared, recipes: &[Recipe], settings: &Settings, meter: &Meter) -> Result<Self> {
        let cohort = &*whole.source.thinned(MOST_ROIS);
        let repeats = if cohort.len() <= FEW_ROIS && cohort.width() <= MANY_FEATURES { SPLITS_OF_FEW } else { 1 };
        let split = |repeat: u64| Folds::grouped(cohort, FOLDS, settings.seed.wrapping_add(repeat));
        let splits: Vec<Folds> = (0..repeats).map(split).collect::<Result<_>>()?;
        let count = splits[0].count();
        let by_fold = meter.each_fold(cohort, splits.len() * count, 2, |job| {
            let seed = settings.seed.wrapping_add(job as u64);
            let outcome = try_fold(cohort, (&splits[job / count], job % count), recipes, settings, seed);
            meter.advance(FOLDS as f64 / (splits.len() * count) as f64).and(outcome)
        })?;

        let (mut outcomes, mut attempts) = (Vec::new(), Vec::<Result<Attempt>>::new());
        // A fold that holds out a whole class cannot be fitted, and is passed over.
        let mut unfitted = None;
        for fold in by_fold {
            let Ok((own_outcomes, own_attempts)) = fold.map_err(|error| unfitted = Some(error)) else { continue };
            outcomes.extend(own_outcomes.into_iter().map(|roi| Outcome { weight: roi.weight / repeats as f64, ..roi }));
            attempts = match attempts.is_empty() {
                true => own_attempts,
                false => attempts.into_iter().zip(own_attempts).map(|(all, own)| Ok(all?.followed_by(own?))).collect(),
            };
        }
        let has_both = [false, true].iter().all(|&label| outcomes.iter().any(|outcome| outcome.label == label));
        if let Some(error) = unfitted.filter(|_| !has_both) {
            let message = format!("calibration holds patients out, and without some of them {error}");
            return Err(Error::new(error.kind(), message));
        }

        let conclude = |(attempt, &recipe): (Result<Attempt>, &Recipe)| match attempt? {
            Attempt::Weighed(mut trial) => {
                let calibrated =
                    if settings.plain { trial.at(&outcomes, 1.0, 0.0) } else { trial.calibrate(&outcomes) }?;
                Ok(Entry { recipe, surprises: trial.surprises(&outcomes, &calibrated)?, calibrated, plan: None })
            }
            Attempt::Field(trial) => trial.conclude(recipe, whole, cohort, &outcomes),
        };
        let concluded: Vec<Result<Entry>> =
            attempts.into_par_iter().zip(recipes).with_max_len(1).map(conclude).collect();
        let (mut entries, mut failures) = (Vec::new(), Vec::new());
        for (entry, &recipe) in concluded.into_iter().zip(recipes) {
            entries.extend(entry.map_err(|error| failures.push((recipe, error))));
        }
        if entries.is_empty() {
            return Err(failures.remove(0).1);
        }
        entries.sort_by(|a, b| a.calibrated.loss.total_cmp(&b.calibrated.loss));
        Ok(Self { entries, failures, outcomes, repeats: splits.len() })
    }
}

impl Attempt {
    fn followed_by(mut self, other: Self) -> Self {
        match (&mut self, other) {
            (Self::Weighed(trial), Self::Weighed(other)) => trial.append(other),
            (Self::Field(trial), Self::Field(other)) => trial.append(other),
            _ => unreachable!("a recipe is tried in one way in every fold"),
        }
        self
    }
}

fn try_fold(
    cohort: &Cohort,
    (folds, fold): (&Folds, usize),
    recipes: &[Recipe],
    settings: &Settings,
    seed: u64,
) -> Result<(Vec<Outcome>, Vec<Result<Attempt>>)> {
    let training = folds.training(cohort, fold);
    let prepared = Prepared::new(&training, settings)?;
    let held = Held::new(cohort, (folds, fold), prepared.predictor.prevalence, seed);
    let (fields, others): (Vec<Recipe>, Vec<Recipe>) =
        recipes.iter().partition(|recipe| recipe.method == Method::Field);
    let mut fitter = Fitter::new(&prepared, settings, true);
    let mut weighed =
        held.trials(&prepared, others.into_iter().map(|recipe| fitter.fit(recipe)).collect())?.into_iter();
    let mut fields = field::trials(&prepared, &fields, &held.exams, seed).into_iter();
    let attempt = |recipe: &Recipe| match recipe.method {
        Method::Field => fields.next().map(|trial| trial.map(Attempt::Field)),
        _ => weighed.next().map(|trial| trial.map(Attempt::Weighed)),
    };
    Ok((held.outcomes, recipes.iter().filter_map(attempt).collect()))
}
