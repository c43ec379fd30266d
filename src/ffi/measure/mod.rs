//! Measuring ROIs: images describe voxels, a segmentation gathers masks, and a measurement turns maps into rows.

pub mod image;

pub mod segmentation;

pub mod measurement;

pub mod measured;
