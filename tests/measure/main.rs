//! ROI measurement, in the library and through `roirisk extract`. Every image here is generated.

mod drawings;
#[cfg(feature = "train")]
mod exams;
#[cfg(feature = "images")]
mod instances;
mod phantom;
mod properties;
mod segments;
mod slices;
mod volumes;

#[cfg(feature = "cli")]
mod command;
