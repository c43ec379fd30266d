//! Simulated cohorts.

mod design;

pub use design::{Design, Effect};
