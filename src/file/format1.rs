//! Format 1. These structs are the file: their fields, order and meaning never change. An enum may gain a variant
//! at its end under a new format version; any other change takes new structs and a migration from these.

use super::invalid;
use super::stored::{Stored, frozen, frozen_enum};
use crate::{Result, cohort, method, model, numeric};

frozen! {
    Model = model::Model { card: Card, predictor: Predictor, guard: Guard, self_test: SelfTest } + fingerprint

    Card = model::Card {
        name: String,
        version: String,
        intended_use: String,
        trained_with: String,
        method: String,
        plain: bool,
        seed: u64,
        features: Vec<Feature>,
        extractor_settings: Vec<(String, String)>,
        classes: [String; 2],
        alpha: f64,
        counts: Counts,
        candidates: Vec<Candidate>,
        subsets: Vec<Subset>,
        validation: Option<Validation>,
        notes: Vec<String>,
    }
    Feature = model::FeatureCard { name: String, unit: String, lowest: f64, median: f64, highest: f64 }
    Counts = cohort::Counts {
        patients: u64,
        exams: u64,
        rois: u64,
        positives: u64,
        unlabelled: u64,
        unmeasured: u64,
        most_rois: u64,
    }
    Candidate = model::Candidate { name: String, log_loss: Option<f64>, weight: f64 }
    Subset = model::SubsetScore { name: String, log_loss: Option<f64>, chosen: bool }
    Validation = model::Validation {
        folds: u64,
        sensitivity: Option<f64>,
        specificity: Option<f64>,
        auc: Option<f64>,
        log_loss: Option<f64>,
        prevalence_log_loss: Option<f64>,
        brier: Option<f64>,
        calibration_slope: Option<f64>,
    }

    Predictor = model::predictor::Predictor {
        transform: Transform,
        population: Population,
        components: Vec<Component>,
        prevalence: f64,
    }
    Transform = model::transform::Transform {
        centres: Vec<f64>,
        scales: Vec<f64>,
        bends: Vec<f64>,
        gains: Vec<f64>,
        offsets: Vec<f64>,
        bound: f64,
    }
    Population = model::population::Population {
        midpoint: Vec<f64>,
        half_difference: Vec<f64>,
        scales: Vec<f64>,
        factors: Vec<Vec<f64>>,
        likeness: f64,
    }
    Component = model::predictor::Component { weight: f64, power: f64, offset: f64, view: View, fitted: Fitted }

    Linear = method::linear::Linear { weights: Vec<f64>, intercept: f64 }
    NaiveBayes = method::naive_bayes::NaiveBayes { constant: Vec<f64>, linear: Vec<f64>, square: Vec<f64> }
    Quadratic = method::quadratic::Quadratic { classes: [Ellipsoid; 2] }
    Shared = method::shared::Shared { linear: Linear, axes: Vec<Axis> }
    Axis = method::shared::Axis { direction: Vec<f64>, origin: f64, variance: f64, separation: f64 }
    Additive = method::additive::Additive {
        linear: Linear,
        bumps: Vec<Bump>,
        doubts: Vec<f64>,
        context: Vec<f64>,
        agreement: f64,
        most_rois: u64,
    }
    Bump = method::additive::Bump { centre: f64, tightness: f64, heights: Vec<f64> }
    Separable = method::separable::Separable {
        kernel: String,
        nugget: f64,
        freedom: [f64; 2],
        nodes: Vec<Node>,
        rho_posterior: Option<Estimate>,
        rho_density: Vec<(f64, f64)>,
        median_distance: f64,
    }
    Node = method::separable::Node { rho: f64, log_weight: f64, precisions: [f64; 2], classes: [Ellipsoid; 2] }
    Estimate = method::Estimate { value: f64, low: f64, high: f64 }

    Guard = model::guard::Guard {
        bounds: Vec<Bounds>,
        relations: Vec<Relation>,
        novelty: f64,
        spacing: Option<Spacing>,
    }
    Bounds = model::bounds::Bounds {
        ordinary: [f64; 2],
        possible: [[f64; 2]; 2],
        conceivable: [f64; 2],
        vanishing: [f64; 2],
        shuns_zero: bool,
        is_steady: bool,
    }
    Relation = model::sizes::Relation { feature: u64, weights: Vec<f64>, intercept: f64, deviation: f64, largest: f64 }
    Spacing = model::spacing::Spacing {
        typical: f64,
        ordinary: [[f64; 2]; 3],
        impossible: [f64; 3],
        whole_numbers: bool,
    }

    SelfTest = model::SelfTest { patient: Patient, risks: Vec<f64> }
    Patient = model::SyntheticPatient { features: Vec<f64>, xyz_mm: Vec<f64> }
}

frozen_enum!(View = method::view::View { All, Columns(columns: Vec<u64>), Axes(axes: Vec<Vec<f64>>) });

frozen_enum!(Fitted = method::Fitted {
    Linear(fitted: Linear),
    NaiveBayes(fitted: NaiveBayes),
    Quadratic(fitted: Quadratic),
    Shared(fitted: Shared),
    Additive(fitted: Additive),
    Separable(fitted: Separable),
});

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Ellipsoid {
    centre: Vec<f64>,
    matrix: Vec<f64>,
}

impl Stored<numeric::ellipsoid::Ellipsoid> for Ellipsoid {
    fn freeze(live: &numeric::ellipsoid::Ellipsoid) -> Self {
        Self { centre: live.centre().to_vec(), matrix: live.matrix().to_vec() }
    }

    fn thaw(self) -> Result<numeric::ellipsoid::Ellipsoid> {
        numeric::ellipsoid::Ellipsoid::new(self.centre.thaw()?, self.matrix.thaw()?)
            .map_err(|_| invalid("a covariance is not positive definite"))
    }
}
