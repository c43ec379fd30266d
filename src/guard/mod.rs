//! What training says of ordinary input, to tell an odd ROI from an ordinary one, and both from a slip.
//!
//! `rules` has every threshold, `fit` turns a cohort into limits by them, and `check` holds a patient against those
//! limits and nothing else. The model stores the limits, so a later release cannot change what it refuses.

mod check;
#[cfg(feature = "train")]
pub mod codes;
mod distance;
#[cfg(feature = "train")]
pub mod fit;
pub mod rules;

pub use check::{Cause, Refusal, Rows, Screen, Suspicions};
pub use distance::Distance;

use crate::method::NARROW;
use crate::numeric::lanes::Padded;

#[derive(Clone, Debug)]
pub struct Guard {
    /// For each feature that is a number. Those come before the categories.
    pub limits: Vec<Limits>,
    /// A patient who reaches any of these is refused.
    pub rungs: Vec<Rung>,
    /// Outside its ordinary range, each of these stands for a missing value.
    pub codes: Vec<f64>,
    /// An ROI with this many zeros, in features that shun 0, was not measured.
    pub most_zeros: usize,
    pub relations: Vec<Relation>,
    /// From the nearer class of training.
    pub novelty: Option<Distance>,
    /// From the patient's other ROIs. `None` unless the model judges ROIs together.
    pub strangeness: Option<Distance>,
    /// `None` unless the model needs coordinates.
    pub spacing: Option<Spacing>,
}

/// The values from `low` to `high`, less those nearer to 0 than `least`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    pub least: f64,
}

#[derive(Clone, Debug)]
pub struct Limits {
    /// Outside it an ROI is an outlier. If every ROI is, the unit is suspect.
    pub ordinary: [f64; 2],
    /// Outside it in every ROI, the feature counts toward a [`Rung`]: for a lone ROI, and for several.
    pub possible: [Range; 2],
    /// Outside it in any ROI, the patient is refused.
    pub conceivable: Range,
    /// Whether it never came near 0, so that a 0 is a failed measurement.
    pub shuns_zero: bool,
}

/// So many `features`, each `factor` times outside what is possible.
#[derive(Clone, Copy, Debug)]
pub struct Rung {
    pub features: usize,
    pub factor: f64,
}

/// The regression of one size's logarithm on those of the others. A volume in millilitres can look ordinary alone, but
/// not beside a diameter in millimetres.
#[derive(Clone, Debug)]
pub struct Relation {
    pub feature: usize,
    /// `weights` · ln(row) − `intercept` is the residual. The feature's own weight is 1.
    pub weights: Padded,
    pub intercept: f64,
    /// The residual's standard deviation.
    pub deviation: f64,
    /// Beyond these in every ROI, the unit is suspect, and the patient is refused.
    pub suspect: f64,
    pub impossible: f64,
}

/// How far apart the ROIs of a training exam lay, as the root mean square distance between two of them.
#[derive(Clone, Debug)]
pub struct Spacing {
    pub typical: f64,
    /// For 2, 3, and more ROIs, since two may lie anywhere but four seldom all lie close. Outside it they are flagged.
    pub ordinary: [[f64; 2]; 3],
    /// Likewise. Outside it they are refused.
    pub possible: [[f64; 2]; 3],
    /// Whether any training exam had only whole numbers for coordinates.
    pub whole_numbers: bool,
}

impl Range {
    #[cfg(feature = "train")]
    pub const ANY: Self = Self { low: f64::MIN, high: f64::MAX, least: 0.0 };

    /// A missing value and a 0 are never excluded: no change of unit gives them.
    pub fn excludes(self, value: f64) -> bool {
        value != 0.0 && (value < self.low || value > self.high || value.abs() < self.least)
    }

    /// The range of magnitudes that are at most `factor` times outside this one.
    pub fn widened(self, factor: f64) -> Self {
        if factor == 1.0 {
            return self;
        }
        let most = (self.low.abs().max(self.high.abs()) * factor).min(f64::MAX);
        Self { low: -most, high: most, least: self.least.max(self.low) / factor }
    }
}

impl Guard {
    pub fn is_sound(&self, numbers: usize) -> bool {
        let relation_is_sound = |relation: &Relation| {
            relation.feature < numbers && relation.weights.len() == numbers && relation.deviation > 0.0
        };
        self.limits.len() == numbers
            && self.rungs.iter().all(|rung| rung.features > 0 && rung.factor >= 1.0)
            && self.most_zeros > 0
            && self.relations.len() <= if numbers <= NARROW { numbers } else { 0 }
            && self.relations.iter().all(relation_is_sound)
            && self.novelty.iter().chain(&self.strangeness).all(|distance| distance.is_sound(numbers))
    }
}
