//! What the trainer may choose.

use crate::method::{Inference, Kernel, Method};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    /// The estimator exactly as published, with no transform, shrinkage or calibration.
    pub plain: bool,
    /// `None` is compound for `separable`, and lets `auto` try compound and spatial kernels.
    pub correlation: Option<Kernel>,
    pub inference: Inference,
    /// Fixes ρ (mm for the spatial kernels) instead of estimating it.
    pub rho: Option<f64>,
    /// The Beta(a, b) prior of full Bayes.
    pub rho_prior: (f64, f64),
    pub operating_point: OperatingPoint,
    pub selection: Selection,
    pub seed: u64,
    /// Whether to put held-out figures on the card. It takes five more fits.
    pub validate: bool,
    pub name: String,
    pub version: String,
    pub intended_use: String,
    /// (feature, unit)
    pub units: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperatingPoint {
    /// The cost of a miss, α.
    Alpha(f64),
    /// The least α that reaches this sensitivity out of fold.
    Sensitivity(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    All,
    /// The best of these (name, features).
    Subsets(Vec<(String, Vec<String>)>),
    /// Adds the feature that helps most, until none does or there are `most`.
    Forward {
        most: usize,
    },
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            plain: false,
            correlation: None,
            inference: Inference::Full,
            rho: None,
            rho_prior: (1.0, 1.0),
            operating_point: OperatingPoint::Alpha(0.5),
            selection: Selection::All,
            seed: 0,
            validate: true,
            name: String::new(),
            version: String::new(),
            intended_use: String::new(),
            units: Vec::new(),
        }
    }
}
