//! The engines. Each takes the weights of a patient's labellings and gives their posterior.

pub mod separable;

use fearless_simd::Level;

/// Which engine scores a `separable` model. The other methods are always exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Exact up to a fixed number of labellings times ρ nodes, and approximate above it.
    #[default]
    Auto,
    Exact,
    Approximate,
}

/// Is told the share of the work done, and returns `false` to cancel.
pub type Watcher<'a> = &'a mut dyn FnMut(f64) -> bool;

/// How an engine is to run.
pub struct Request<'a> {
    pub engine: Engine,
    pub seed: u64,
    /// Whether to fill in [`Posterior::counts`], [`Posterior::mode`] and [`Posterior::log_total`].
    pub whole: bool,
    /// The vector instructions to use.
    pub level: Level,
    pub watcher: Watcher<'a>,
}

/// A posterior over the labellings of n ROIs. Its buffers are reused from patient to patient.
#[derive(Clone, Debug, Default)]
pub struct Posterior {
    /// P(ROI j is positive); exactly 0 or 1 where the label is known.
    pub risks: Vec<f64>,
    /// The standard error of each risk due to sampling; 0 from an exact engine.
    pub errors: Vec<f64>,
    /// P(k ROIs are positive), for k in 0..=n.
    pub counts: Vec<f64>,
    /// The most probable labelling.
    pub mode: Vec<bool>,
    /// The log of the summed weight of the labellings that agree with the known labels.
    pub log_total: f64,
    pub approximate: bool,
}
