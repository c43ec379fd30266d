//! A trained model: its card, its feature transform, its mixture of methods and its guard.

mod agreement;
mod card;
pub(crate) mod component;
pub(crate) mod input;
pub(crate) mod predictor;
mod sketch;
mod synthetic;
pub(crate) mod transform;
pub(crate) mod uncertainty;

pub use agreement::Agreement;
pub use card::{Adaptation, Candidate, Card, FeatureCard, SubsetScore, Validation};
pub use sketch::Sketch;
pub use synthetic::SyntheticPatient;

use crate::guard::Guard;
use crate::limits::{MAX_ROIS, MAX_SEPARABLE_ROIS};
use crate::method::view::View;
use crate::method::{Fitted, SeparablePosterior};

/// It never changes, so any number of threads may share it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) card: Card,
    pub(crate) predictor: predictor::Predictor,
    pub(crate) guard: Guard,
    /// A file of format 1 has none.
    pub(crate) uncertainty: Option<uncertainty::Uncertainty>,
    pub(crate) self_test: SelfTest,
    /// The file that it was read from. It is saved as it came, and so keeps its fingerprint.
    pub(crate) bytes: Vec<u8>,
    pub(crate) fingerprint: String,
}

/// A synthetic patient, and the risks that the model gave it when it was trained.
#[derive(Clone, Debug, Default)]
pub(crate) struct SelfTest {
    pub patient: SyntheticPatient,
    pub risks: Vec<f64>,
}

impl Model {
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The SHA-256 of the file's payload, in lower-case hexadecimal.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    pub fn needs_coordinates(&self) -> bool {
        self.predictor.needs_coordinates()
    }

    /// The most ROIs of one patient that it will score.
    pub fn max_rois(&self) -> usize {
        let is_limited = |component: &component::Component| {
            matches!(component.fitted, Fitted::Separable(_)) && component.most_joined > MAX_SEPARABLE_ROIS
        };
        if self.predictor.components.iter().any(is_limited) { MAX_SEPARABLE_ROIS } else { MAX_ROIS }
    }

    /// Whether its risks come with intervals for the limited training data. Those of a format 1 file do not.
    pub fn has_intervals(&self) -> bool {
        self.uncertainty.is_some()
    }

    /// The binding of the card's features to these of so many columns.
    pub(crate) fn binding(&self, column_count: usize, columns: Vec<usize>) -> input::Binding {
        let categories = self.card.features.iter().filter(|feature| !feature.levels.is_empty());
        let values = |feature: &FeatureCard| feature.levels.iter().map(|name| crate::cohort::level(name)).collect();
        input::Binding { column_count, columns, categories: categories.map(values).collect() }
    }

    /// The prevalence that risks assume unless the scorer is given another. It is that of training, except that
    /// the plain `lda-bayes` has equal priors, and that a dominant exam counts only in part.
    pub fn prevalence(&self) -> f64 {
        self.predictor.prevalence
    }

    /// The posterior of the heaviest `separable` part of the model, if it has one.
    pub fn separable_posterior(&self) -> Option<SeparablePosterior> {
        self.predictor.components.iter().find_map(|component| {
            let Fitted::Separable(separable) = &component.fitted else { return None };
            let features = self.card.features_of_columns();
            let name = |column: usize| self.card.features[features[column]].name.clone();
            let names = match &component.view {
                View::All => (0..features.len()).map(name).collect(),
                View::Columns(columns) => columns.iter().copied().map(name).collect(),
                View::Axes(axes) => (1..=axes.len()).map(|axis| format!("axis {axis}")).collect(),
            };
            let in_units = self.card.plain && matches!(component.view, View::All);
            Some(separable.posterior(names, in_units.then(|| self.predictor.transform.units())))
        })
    }
}
