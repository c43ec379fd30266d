//! Measuring ROIs: images describe voxels, a segmentation gathers masks, and a measurement turns maps into rows.

pub mod image;

pub mod segmentation;

pub mod drawing;

pub mod measurement;

pub mod recipe;

pub mod measured;

pub mod display;

pub mod phantom;

pub mod exam;

#[cfg(feature = "images")]
pub mod dicom;

#[cfg(feature = "images")]
pub mod report;
