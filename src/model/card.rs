//! What a model says about itself. It holds no patient's identifier or row.

use super::Sketch;
use crate::cohort::{Counts, Schema};
use crate::method::Method;

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub name: String,
    pub version: String,
    pub intended_use: String,
    /// The version of roirisk that trained the model.
    pub trained_with: String,
    pub method: Method,
    /// Whether the estimator is the published one, with no transform, shrinkage or calibration.
    pub plain: bool,
    pub seed: u64,
    /// The numbers, and then the categories.
    pub features: Vec<FeatureCard>,
    pub extractor_settings: Vec<(String, String)>,
    /// The negative class and the positive one, spelled as in training.
    pub classes: [String; 2],
    /// The default cost of a miss, α. A false alarm costs 1 − α.
    pub alpha: f64,
    /// The sensitivity that α was chosen for, if it was. A format 1 file does not say.
    pub sensitivity: Option<f64>,
    pub counts: Counts,
    /// The methods that were compared: the heaviest first, and then by their loss.
    pub candidates: Vec<Candidate>,
    /// The feature subsets that were compared, in the order tried.
    pub subsets: Vec<SubsetScore>,
    /// `None` when the cohort is too small to hold patients out, or validation was turned off.
    pub validation: Option<Validation>,
    /// The lower and the upper ends of those figures' 95% intervals. A format 1 file has none.
    pub validation_bounds: Option<[Validation; 2]>,
    /// The sites that it was recalibrated for, in order. `validation` is then that of the last.
    pub adaptations: Vec<Adaptation>,
    /// Of the exams that it was trained and adapted on.
    pub sketch: Sketch,
    /// What the trainer should know: likely leaks, dropped features, a lack of signal.
    pub notes: Vec<String>,
}

impl Card {
    /// What a table must match to be scored.
    pub fn schema(&self) -> Schema {
        Schema {
            features: self.features.iter().map(|feature| feature.name.clone()).collect(),
            levels: self.features.iter().map(|feature| feature.levels.clone()).collect(),
            insisted: Vec::new(),
            classes: self.classes.clone(),
            extractor_settings: crate::table::expected_settings(
                &self.extractor_settings,
                self.features.iter().map(|feature| (feature.name.as_str(), feature.highest)),
            ),
        }
    }

    /// The feature of each column that the methods see.
    pub(crate) fn features_of_columns(&self) -> Vec<usize> {
        let columns = |(index, feature): (usize, &FeatureCard)| std::iter::repeat_n(index, feature.levels.len().max(1));
        self.features.iter().enumerate().flat_map(columns).collect()
    }

    /// The share of training ROIs that were positive.
    pub fn prevalence(&self) -> f64 {
        self.counts.positives as f64 / self.counts.rois as f64
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FeatureCard {
    pub name: String,
    /// Empty when the trainer gave none.
    pub unit: String,
    /// These three are NaN for a category.
    pub lowest: f64,
    pub median: f64,
    pub highest: f64,
    /// The names of a category's levels. A number has none.
    pub levels: Vec<String>,
    /// Whether all the ROIs of a training exam had one value, as with an age. A format 1 file does not say.
    pub is_per_patient: bool,
}

impl FeatureCard {
    /// The name of the level that a value stands for.
    pub fn level_name(&self, value: f64) -> Option<&str> {
        self.levels.iter().map(String::as_str).find(|name| crate::cohort::level(name) == value)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Such as `additive` or `separable (exponential)`.
    pub name: String,
    /// Out-of-fold, per ROI. The choice was made on it, so it flatters the winner.
    pub log_loss: f64,
    /// Its share of the mixture; 0 when it was dropped.
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SubsetScore {
    pub name: String,
    /// Out-of-fold, per ROI. The choice was made on it, so it flatters the winner.
    pub log_loss: f64,
    pub chosen: bool,
}

/// Figures on held-out patients, with every choice remade inside each fold. An undefined one is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validation {
    pub folds: usize,
    /// At the model's α.
    pub sensitivity: f64,
    /// At the model's α.
    pub specificity: f64,
    pub auc: f64,
    pub log_loss: f64,
    /// The log loss of giving every ROI the training prevalence.
    pub prevalence_log_loss: f64,
    pub brier: f64,
    pub calibration_slope: f64,
}

/// A recalibration. It turned each log odds x into m + `shift` + `slope` · (x − m), where m are those of the parent's
/// prevalence.
#[derive(Clone, Debug, PartialEq)]
pub struct Adaptation {
    /// The fingerprint of the model that it started from.
    pub parent: String,
    /// Of the site's table.
    pub counts: Counts,
    pub shift: f64,
    pub slope: f64,
    /// The parent's log loss on that table.
    pub parent_log_loss: f64,
}
