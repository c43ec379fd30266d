//! A trained model: its card, its feature transform, its mixture of methods and its guard.
// Without training, only the file reader builds a model.
#![cfg_attr(not(feature = "train"), allow(dead_code))]

pub(crate) mod bounds;
mod card;
mod filling;
pub(crate) mod guard;
pub(crate) mod input;
pub(crate) mod population;
pub(crate) mod predictor;
pub(crate) mod sizes;
pub(crate) mod spacing;
mod synthetic;
pub(crate) mod transform;

pub use card::{Candidate, Card, FeatureCard, SubsetScore, Validation};
pub use synthetic::SyntheticPatient;

use crate::limits::{MAX_ROIS, MAX_SEPARABLE_ROIS};
use crate::method::view::View;
use crate::method::{Fitted, SeparablePosterior};

/// It never changes, so any number of threads may share it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) card: Card,
    pub(crate) predictor: predictor::Predictor,
    pub(crate) guard: guard::Guard,
    pub(crate) self_test: SelfTest,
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
        if self.predictor.separable().next().is_some() { MAX_SEPARABLE_ROIS } else { MAX_ROIS }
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
            let name = |feature: usize| self.card.features[feature].name.clone();
            let names = match &component.view {
                View::All => (0..self.card.features.len()).map(name).collect(),
                View::Columns(columns) => columns.iter().copied().map(name).collect(),
                View::Axes(axes) => (1..=axes.len()).map(|axis| format!("axis {axis}")).collect(),
            };
            let in_units = self.card.plain && matches!(component.view, View::All);
            Some(separable.posterior(names, in_units.then(|| self.predictor.transform.units())))
        })
    }
}
