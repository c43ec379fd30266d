//! From voxels and a segmentation to a row of features for each ROI.
//!
//! Masks come first and are kept as runs of voxels. Each map is then measured as it is passed, whole or slice by
//! slice, so no image is copied and no borrowed memory outlives a call.
//!
//! ```
//! use roirisk::measure::{Content, Image, PixelType, Pixels, Placement, Segmentation, Selection};
//!
//! let affine = Placement::Lps([[2.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 3.0, 0.0]]);
//! let labels = Pixels::packed(&[0, 1, 1, 0], PixelType::U8, [4, 1, 1])?;
//! let adc = Pixels::packed(&[9, 10, 20, 9], PixelType::U8, [4, 1, 1])?;
//!
//! let mut segmentation = Segmentation::default();
//! segmentation.add(&Image::new(labels, affine), Content::Labels)?;
//! let mut measurement = segmentation.select(&Selection::default())?;
//! measurement.add("adc", &Image::new(adc, affine))?;
//! let table = measurement.finish()?;
//!
//! assert_eq!(table.columns[..2], ["volume_mm3", "adc_mean"]);
//! assert_eq!(table.features[..2], [24.0, 15.0]);
//! assert_eq!(table.xyz_mm, [3.0, 0.0, 0.0]);
//! # Ok::<(), roirisk::Error>(())
//! ```

mod geometry;
mod image;
mod measurement;
mod outline;
mod pieces;
mod pixels;
mod region;
mod segmentation;
mod selection;
mod stack;
mod statistics;
mod table;

pub use image::{Image, Placement, RealWorld, Rescale, SlicePlacement};
pub use measurement::Measurement;
pub use pixels::{PixelType, Pixels};
pub use segmentation::{Code, Content, Segment, Segmentation};
pub use selection::Selection;
pub use statistics::{STATISTICS, feature_names};
pub use table::{Flags, Measured, Outline, Roi};

use crate::Result;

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

/// `Vec::push` that reports a failed allocation.
#[inline]
fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

/// `Iterator::collect` that reports a failed allocation.
fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let (items, mut list) = (items.into_iter(), Vec::new());
    list.try_reserve(items.size_hint().0)?;
    for item in items {
        push(&mut list, item)?;
    }
    Ok(list)
}
