//! An evaluation from start to finish, as every interface runs it.

use super::describe::describe;
use super::drift;
use super::{Described, Evaluation, LearningCurve, MAX_REPEATS, Options, learning_curve, of_model, repeated};
use crate::cohort::Cohort;
use crate::method::Method;
use crate::model::Model;
use crate::train::{Folds, Settings, train};
use crate::{Progress, Result, require};
use std::sync::Arc;

/// As a number of folds: one for each group.
pub const LEAVE_ONE_OUT: usize = usize::MAX;
/// With more folds than this, a report on a named method does not fit all the others unasked.
const MOST_COMPARED_FOLDS: usize = 10;

/// What to work out about a way of training.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    pub folds: usize,
    /// How often the folds are dealt, each time with the next seed.
    pub repeats: usize,
    pub options: Options,
    pub learning_curve: bool,
    /// For the theory beside the learning curve. `None` estimates it.
    pub effect_size: Option<f64>,
    /// Whether to add what a report shows: the rival methods, and the description of the features.
    pub for_report: bool,
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self {
            folds: 5,
            repeats: 1,
            options: Options::default(),
            learning_curve: false,
            effect_size: None,
            for_report: false,
        }
    }
}

/// Everything that an interface can print or draw.
pub struct Outcome {
    /// The saved model, or one trained on every row.
    pub model: Arc<Model>,
    /// `None` for a saved model.
    pub settings: Option<Settings>,
    pub evaluation: Evaluation,
    pub learning: Option<LearningCurve>,
    /// Empty unless it was asked for.
    pub features: Vec<Described>,
}

impl Outcome {
    /// Tests a saved model. `alpha` replaces its own.
    pub fn of_saved(
        model: Arc<Model>,
        cohort: &Cohort,
        alpha: Option<f64>,
        options: &Options,
        progress: Progress,
    ) -> Result<Self> {
        let mut evaluation = of_model(&model, cohort, alpha, options, progress.part(0.0..0.5))?;
        let mut features =
            if options.describe { describe(&model, cohort, progress.part(0.5..1.0))? } else { Vec::new() };
        let drifts = drift::drifts(&model, cohort)?;
        evaluation.notes.extend(drift::note(&cohort.schema().features, &drifts));
        features.iter_mut().zip(drifts).for_each(|(feature, drift)| feature.drift = drift);
        Ok(Self { model, settings: None, evaluation, learning: None, features })
    }
}

impl CrossValidation {
    pub fn run(&self, cohort: &Cohort, settings: Settings, progress: Progress) -> Result<Outcome> {
        self.options.check()?;
        let settings = Settings { validate: false, ..settings };
        require!((1..=MAX_REPEATS).contains(&self.repeats), InvalidArgument, "give from 1 to {MAX_REPEATS} repeats");
        let deal = |repeat: usize| Folds::grouped(cohort, self.folds, settings.seed.wrapping_add(repeat as u64));
        let deals: Vec<Folds> = (0..self.repeats).map(deal).collect::<Result<_>>()?;
        let (folds, describes) = (&deals[0], self.options.describe || self.for_report);
        let groups: std::collections::HashSet<usize> = cohort.exams().iter().map(|exam| exam.group).collect();
        require!(
            self.repeats == 1 || folds.count() < groups.len(),
            InvalidArgument,
            "each patient or group is a fold of its own, so every repeat would be the same; ask for none"
        );
        // In fits, and the learning curve counts as many as the folds.
        let costs =
            [1, folds.count() * usize::from(self.learning_curve), folds.count() * self.repeats, usize::from(describes)];
        let share = |steps: usize| costs[..steps].iter().sum::<usize>() as f64 / costs.iter().sum::<usize>() as f64;
        let step = |step: usize| progress.part(share(step)..share(step + 1));

        // One fit to every row finds what the table should be warned of, such as a leak, before the long work.
        let model = Arc::new(train(cohort, &settings, step(0))?);
        let learning = self.learning_curve.then(|| learning_curve(cohort, &settings, self.effect_size, step(1)));
        let learning = learning.transpose()?;
        let is_cheap = settings.method == Method::Auto || folds.count() <= MOST_COMPARED_FOLDS;
        let options =
            Options { compare: self.options.compare || (self.for_report && is_cheap), ..self.options.clone() };
        let mut evaluation = repeated(cohort, &settings, &deals, &options, step(2))?;
        let mut notes = model.card().notes.clone();
        if folds.count() < self.folds && self.folds != LEAVE_ONE_OUT {
            notes.push(format!("There are only {} groups, so each is a fold.", folds.count()));
        }
        let skipped = learning.iter().flat_map(|curve| &curve.skipped);
        notes.extend(skipped.map(|(size, why)| format!("The learning curve lacks {size} in each group: {why}.")));
        evaluation.notes.extend(notes);
        let features = if describes { describe(&model, cohort, step(3))? } else { Vec::new() };
        Ok(Outcome { model, settings: Some(settings), evaluation, learning, features })
    }
}
