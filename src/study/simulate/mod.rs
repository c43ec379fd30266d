//! Simulated cohorts, and the studies of Wang et al. (2015) rerun on them.

mod design;
mod published;
mod studies;

pub use design::{Design, Effect};
pub use studies::{Classifier, Finding, Mean, Scenario, Shift, Study};
