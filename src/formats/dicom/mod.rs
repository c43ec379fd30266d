//! DICOM: images, SEGs and structure sets in, and attributes out.
//!
//! The reader is our own because it runs inside a viewer. The crates for this recurse on nested sequences, allocate
//! what a length declares, and decode some lossless JPEG wrongly.

mod charset;
pub(super) mod clock;
mod codec;
mod dataset;
mod frames;
pub(super) mod instances;
pub(super) mod segments;
pub(super) mod series;
pub(super) mod sources;
mod suv;
pub(super) mod tags;
pub(super) mod values;
pub(super) mod writer;

pub use sources::Sources;
