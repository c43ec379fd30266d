//! Voxels to ROI rows, and time series to connectivity rows.

pub mod connectivity;
pub mod measure;
