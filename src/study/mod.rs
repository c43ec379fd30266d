//! Evaluation, adaptation, simulation and sample-size planning.

#[cfg(feature = "train")]
pub mod adapt;
#[cfg(feature = "train")]
pub mod evaluate;
pub mod plan;
#[cfg(feature = "train")]
pub mod simulate;
