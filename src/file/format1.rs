//! Format 1, which is released. These structs are the file: their fields, order and meaning never change.
//! Those that can be written are part of format 2 as well.

use super::values::{Real, Reals, Text};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub(super) struct Model {
    pub card: Card,
    pub predictor: Predictor,
    pub guard: Guard,
    pub self_test: SelfTest,
}

#[derive(Deserialize)]
pub(super) struct Card {
    pub name: Text,
    pub version: Text,
    pub intended_use: Text,
    pub trained_with: Text,
    pub method: Text,
    pub plain: bool,
    pub seed: u64,
    pub features: Vec<Feature>,
    pub extractor_settings: Vec<(Text, Text)>,
    pub classes: [Text; 2],
    pub alpha: Real,
    pub counts: Counts,
    pub candidates: Vec<Candidate>,
    pub subsets: Vec<Subset>,
    pub validation: Option<Validation>,
    pub notes: Vec<Text>,
}

#[derive(Deserialize)]
pub(super) struct Feature {
    pub name: Text,
    pub unit: Text,
    pub lowest: Real,
    pub median: Real,
    pub highest: Real,
}

#[derive(Deserialize)]
pub(super) struct Predictor {
    pub transform: Transform,
    pub population: Population,
    pub components: Vec<Component>,
    pub prevalence: Real,
}

#[derive(Deserialize)]
pub(super) struct Population {
    pub midpoint: Reals,
    pub half_difference: Reals,
    pub scales: Reals,
    pub factors: Vec<Reals>,
    pub likeness: Real,
}

#[derive(Deserialize)]
pub(super) struct Component {
    pub weight: Real,
    pub power: Real,
    pub offset: Real,
    pub view: View,
    pub fitted: Fitted,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ellipsoid {
    pub centre: Reals,
    pub matrix: Reals,
}

#[derive(Deserialize)]
pub(super) struct Guard {
    pub bounds: Vec<Bounds>,
    pub relations: Vec<Relation>,
    pub novelty: Real,
    pub spacing: Option<Spacing>,
}

#[derive(Deserialize)]
pub(super) struct Bounds {
    pub ordinary: [Real; 2],
    pub possible: [[Real; 2]; 2],
    pub conceivable: [Real; 2],
    pub vanishing: [Real; 2],
    pub shuns_zero: bool,
    pub is_steady: bool,
}

#[derive(Deserialize)]
pub(super) struct Relation {
    pub feature: u64,
    pub weights: Reals,
    pub intercept: Real,
    pub deviation: Real,
    pub largest: Real,
}

#[derive(Deserialize)]
pub(super) struct Spacing {
    pub typical: Real,
    pub ordinary: [[Real; 2]; 3],
    pub impossible: [Real; 3],
    pub whole_numbers: bool,
}

#[derive(Deserialize)]
pub(super) enum Fitted {
    Linear(Linear),
    NaiveBayes(NaiveBayes),
    Quadratic(Quadratic),
    Shared(Shared),
    Additive(Additive),
    Separable(Separable),
}

#[derive(Serialize, Deserialize)]
pub(super) enum View {
    All,
    Columns(Vec<u64>),
    Axes(Vec<Reals>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counts {
    pub patients: u64,
    pub exams: u64,
    pub rois: u64,
    pub positives: u64,
    pub unlabelled: u64,
    pub unmeasured: u64,
    pub most_rois: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Candidate {
    pub name: Text,
    pub log_loss: Option<f64>,
    pub weight: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Subset {
    pub name: Text,
    pub log_loss: Option<f64>,
    pub chosen: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Validation {
    pub folds: u64,
    pub sensitivity: Option<f64>,
    pub specificity: Option<f64>,
    pub auc: Option<f64>,
    pub log_loss: Option<f64>,
    pub prevalence_log_loss: Option<f64>,
    pub brier: Option<f64>,
    pub calibration_slope: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Transform {
    pub centres: Reals,
    pub scales: Reals,
    pub bends: Reals,
    pub gains: Reals,
    pub offsets: Reals,
    pub bound: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Linear {
    pub weights: Reals,
    pub intercept: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NaiveBayes {
    pub constant: Reals,
    pub linear: Reals,
    pub square: Reals,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Quadratic {
    pub classes: [Ellipsoid; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shared {
    pub linear: Linear,
    pub axes: Vec<Axis>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Axis {
    pub direction: Reals,
    pub origin: Real,
    pub variance: Real,
    pub separation: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Additive {
    pub linear: Linear,
    pub bumps: Vec<Bump>,
    pub doubts: Reals,
    pub context: Reals,
    pub agreement: Real,
    pub most_rois: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Bump {
    pub centre: Real,
    pub tightness: Real,
    pub heights: Reals,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Separable {
    pub kernel: Text,
    pub nugget: Real,
    pub freedom: [Real; 2],
    pub nodes: Vec<Node>,
    pub rho_posterior: Option<Estimate>,
    pub rho_density: Vec<(Real, Real)>,
    pub median_distance: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Node {
    pub rho: Real,
    pub log_weight: Real,
    pub precisions: [Real; 2],
    pub classes: [Ellipsoid; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Estimate {
    pub value: Real,
    pub low: Real,
    pub high: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SelfTest {
    pub patient: Patient,
    pub risks: Reals,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Patient {
    pub features: Reals,
    pub xyz_mm: Reals,
}
