//! The limits of measuring.

/// Voxels along one axis of an image, and slices of one map.
pub const MAX_SIDE: usize = 65_535;
/// Voxels of one image.
pub const MAX_VOXELS: u64 = 1 << 31;
/// Segments of one segmentation.
pub const MAX_SEGMENTS: usize = crate::limits::MAX_ROIS;
/// Mask slices of one segmentation.
pub const MAX_MASK_SLICES: usize = 1 << 20;
/// Unbroken stretches of voxels along the rows of one segmentation.
pub const MAX_RUNS: usize = 1 << 25;
/// Voxels of one map that lie in ROIs. A voxel counts once for each ROI that holds it.
pub const MAX_ROI_VOXELS: usize = 1 << 28;
/// Maps of one measurement.
pub const MAX_MAPS: usize = 500;
/// Points of the contours of one segmentation.
pub const MAX_CONTOUR_POINTS: usize = 1 << 24;
