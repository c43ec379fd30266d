//! Format 2. These structs are the file. Each field means what it does in the type that `load` turns it into.

pub(super) use super::format1::{
    Additive, Bump, Candidate, Counts, Linear, NaiveBayes, Quadratic, SelfTest, Separable, Shared, Subset, Transform,
    Validation, View,
};
use super::values::{Real, Reals, Text};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    pub card: Card,
    pub predictor: Predictor,
    pub guard: Guard,
    pub uncertainty: Option<Uncertainty>,
    pub self_test: SelfTest,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Fitted {
    Linear(Linear),
    NaiveBayes(NaiveBayes),
    Quadratic(Quadratic),
    Shared(Shared),
    Additive(Additive),
    Separable(Separable),
    Field(Box<Field>),
}

#[derive(Serialize, Deserialize)]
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
    pub sensitivity: Option<Real>,
    pub validation_bounds: Option<[Validation; 2]>,
    pub adaptations: Vec<Adaptation>,
    pub sketch: Vec<i32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Adaptation {
    pub parent: Text,
    pub counts: Counts,
    pub shift: Real,
    pub slope: Real,
    pub parent_log_loss: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Feature {
    pub name: Text,
    pub unit: Text,
    pub lowest: Option<f64>,
    pub median: Option<f64>,
    pub highest: Option<f64>,
    pub levels: Vec<Text>,
    pub is_per_patient: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Predictor {
    pub transform: Transform,
    pub population: Population,
    pub components: Vec<Component>,
    pub prevalence: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Population {
    pub midpoint: Reals,
    pub half_difference: Reals,
    pub shape: Shape,
    pub likeness: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    pub scales: Reals,
    pub factors: Vec<Reals>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Component {
    pub weight: Real,
    pub power: Real,
    pub offset: Real,
    pub prior: Option<Reals>,
    pub most_joined: u64,
    pub view: View,
    pub fitted: Fitted,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Field {
    pub encoding: Encoding,
    pub context: Context,
    pub linear: Linear,
    pub bumps: Vec<Bump>,
    pub forest: Forest,
    pub review: Review,
    pub dependence: Dependence,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Encoding {
    pub floors: Reals,
    pub ramps: Vec<Ramp>,
    pub quantiles: Vec<[Real; 16]>,
    pub is_often_missing: Vec<bool>,
    pub marks: Vec<(u64, Real)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ramp {
    pub starts: Reals,
    pub lengths: Reals,
    pub slopes: Reals,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Context {
    pub view: View,
    pub spacing_mm: Option<Real>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Forest {
    pub scales: Reals,
    pub step: Real,
    pub groves: Vec<Grove>,
}

/// 64 trees of four levels. Each list holds a byte for each tree: level by level, or leaf by leaf.
#[derive(Serialize, Deserialize)]
pub(super) struct Grove {
    pub pages: Vec<u8>,
    pub places: Vec<u8>,
    pub thresholds: Vec<u8>,
    pub leaves: Vec<i8>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Review {
    pub log_odds: Real,
    pub intercept: Real,
    pub gain: Real,
    pub weights: [[Real; 2]; 3],
    pub variances: [Real; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Dependence {
    pub shares: Shares,
    pub range_mm: Real,
    pub looks: Vec<(u64, Real)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shares {
    pub patient: Real,
    pub spatial: Real,
    pub alike: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Uncertainty {
    pub constant: Real,
    pub growth: Real,
    pub axes: Vec<Linear>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Guard {
    pub limits: Vec<Limits>,
    pub rungs: Vec<Rung>,
    pub codes: Reals,
    pub most_zeros: u64,
    pub relations: Vec<Relation>,
    pub novelty: Option<Distance>,
    pub strangeness: Option<Distance>,
    pub spacing: Option<Spacing>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Limits {
    pub ordinary: [Real; 2],
    pub possible: [Range; 2],
    pub conceivable: Range,
    pub shuns_zero: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Range {
    pub low: Real,
    pub high: Real,
    pub least: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rung {
    pub features: u64,
    pub factor: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Relation {
    pub feature: u64,
    pub weights: Reals,
    pub intercept: Real,
    pub deviation: Real,
    pub suspect: Real,
    pub impossible: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Distance {
    pub centre: Reals,
    pub half_difference: Reals,
    pub shape: Shape,
    pub limit: Real,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spacing {
    pub typical: Real,
    pub ordinary: [[Real; 2]; 3],
    pub possible: [[Real; 2]; 3],
    pub whole_numbers: bool,
}
