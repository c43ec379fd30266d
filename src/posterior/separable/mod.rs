//! The engines for the separable model of Wang et al. (2015).

mod weights;

pub use weights::{ClassTerms, Correlation, Node, Weights};
