//! An evaluation from start to finish, as every interface runs it.

use super::{Evaluation, LearningCurve, Options, cross_validated, learning_curve};
use crate::cohort::Cohort;
use crate::method::{Kernel, Method, SeparablePosterior};
use crate::model::Model;
use crate::train::{Folds, Settings, train};
use crate::{ErrorKind, Progress, Result};
use std::sync::Arc;

/// As a number of folds: one for each group.
pub const LEAVE_ONE_OUT: usize = usize::MAX;
/// With more folds than this, a report on a named method does not fit all the others unasked.
const MOST_COMPARED_FOLDS: usize = 10;

/// What to work out about a way of training.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    pub folds: usize,
    pub options: Options,
    pub learning_curve: bool,
    /// For the theory beside the learning curve. `None` estimates it.
    pub effect_size: Option<f64>,
    /// Whether to add what a report shows: the rival methods, and the posterior of ρ.
    pub for_report: bool,
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self { folds: 5, options: Options::default(), learning_curve: false, effect_size: None, for_report: false }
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
    /// How alike a patient's ROIs are.
    pub posterior: Option<SeparablePosterior>,
}

impl Outcome {
    pub fn of_saved(model: Arc<Model>, evaluation: Evaluation) -> Self {
        Self { posterior: model.separable_posterior(), model, settings: None, evaluation, learning: None }
    }
}

impl CrossValidation {
    pub fn run(&self, cohort: &Cohort, settings: Settings, progress: Progress) -> Result<Outcome> {
        self.options.check()?;
        let settings = Settings { validate: false, ..settings };
        let folds = Folds::grouped(cohort, self.folds, settings.seed)?;
        // In fits, and the learning curve counts as many as the folds.
        let costs = [1, folds.count() * usize::from(self.learning_curve), folds.count(), usize::from(self.for_report)];
        let share = |steps: usize| costs[..steps].iter().sum::<usize>() as f64 / costs.iter().sum::<usize>() as f64;
        let step = |step: usize| progress.part(share(step)..share(step + 1));

        // One fit to every row finds what the table should be warned of, such as a leak, before the long work.
        let model = Arc::new(train(cohort, &settings, step(0))?);
        let learning = self.learning_curve.then(|| learning_curve(cohort, &settings, self.effect_size, step(1)));
        let learning = learning.transpose()?;
        let is_cheap = settings.method == Method::Auto || folds.count() <= MOST_COMPARED_FOLDS;
        let options =
            Options { compare: self.options.compare || (self.for_report && is_cheap), ..self.options.clone() };
        let mut evaluation = cross_validated(cohort, &settings, &folds, &options, step(2))?;
        let mut notes = model.card().notes.clone();
        if folds.count() < self.folds && self.folds != LEAVE_ONE_OUT {
            notes.push(format!("There are only {} groups, so each is a fold.", folds.count()));
        }
        let skipped = learning.iter().flat_map(|curve| &curve.skipped);
        notes.extend(skipped.map(|(size, why)| format!("The learning curve lacks {size} in each group: {why}.")));

        let mut posterior = model.separable_posterior();
        if let Some(rival) = best_separable(&settings, &evaluation).filter(|_| self.for_report && posterior.is_none()) {
            match train(cohort, &rival, step(3)) {
                Ok(model) => posterior = model.separable_posterior(),
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(error) => notes.push(format!("The report lacks the posterior of ρ: {error}.")),
            }
        }
        evaluation.notes.extend(notes);
        Ok(Outcome { model, settings: Some(settings), evaluation, learning, posterior })
    }
}

/// The settings of the best kernel in the comparison, which has a ρ where the model itself has none.
fn best_separable(settings: &Settings, evaluation: &Evaluation) -> Option<Settings> {
    let mut rivals = evaluation.comparison.iter().map(|rival| &rival.method);
    let best = rivals.find(|name| name.starts_with(Method::Separable.name()))?;
    let correlation = Kernel::ALL.iter().copied().find(|kernel| best.contains(kernel.name()));
    Some(Settings { method: Method::Separable, correlation, plain: false, ..settings.clone() })
}
