//! The files that users bring and take away. Each kind is behind a Cargo feature, so that a viewer links none of them.

#[cfg(feature = "card")]
pub mod card;

#[cfg(feature = "images")]
pub mod case;

#[cfg(feature = "images")]
pub mod dicom;

#[cfg(feature = "images")]
pub mod findings;

#[cfg(feature = "images")]
pub mod volume;

#[cfg(feature = "save")]
pub mod destination;

#[cfg(feature = "parameters")]
pub mod parameters;

#[cfg(feature = "report")]
pub mod report;

#[cfg(feature = "spreadsheet")]
pub mod series;

#[cfg(feature = "spreadsheet")]
pub mod spreadsheet;
