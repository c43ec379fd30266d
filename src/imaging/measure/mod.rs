//! Voxels and masks to ROI rows.
