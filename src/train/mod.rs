//! Turns a cohort into a model: folds, calibration, and the choice of method and features.

mod settings;

pub use settings::{OperatingPoint, Selection, Settings};
