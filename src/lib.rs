//! Joint Bayesian risk for a patient's regions of interest (ROIs).
//!
//! Data flows one way: table → `Cohort` → train → `Model` → bytes → `Scorer` → posterior → decision.
//! Each module uses only those declared above it.

pub mod error;

pub mod setting;

pub mod progress;

pub mod limits;

pub mod numeric;

pub mod radiomics;

pub mod cohort;

pub mod table;

pub mod metrics;

pub mod posterior;

pub mod method;

mod guard;

pub mod model;

pub mod score;

pub mod file;

#[cfg(feature = "train")]
pub mod train;

pub mod study;

pub mod measure;

pub mod exam;

pub mod connectivity;

pub mod formats;

#[cfg(feature = "ffi")]
#[allow(unsafe_code)]
pub mod ffi;

pub use error::{Error, ErrorKind, Result};
pub use progress::Progress;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
