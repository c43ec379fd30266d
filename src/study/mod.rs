//! Evaluation, simulation and sample-size planning.

#[cfg(feature = "train")]
pub mod evaluate;
pub mod plan;
#[cfg(feature = "train")]
pub mod simulate;

/// A 95% interval reaches this many standard errors each way.
const NORMAL_97_5: f64 = 1.959_963_984_540_054;
