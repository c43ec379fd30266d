//! From voxels, and masks or contours, to a row of features for each ROI.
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

mod drawing;
mod figure;
mod geometry;
pub(crate) mod identity;
mod image;
mod limits;
pub(crate) mod lists;
mod measured;
mod measurement;
mod mistakes;
mod outline;
mod phantom;
mod pieces;
mod pixels;
mod radiomics;
mod recipe;
mod region;
mod runs;
mod segmentation;
mod selection;
mod stack;
mod statistics;
mod surroundings;
mod wiring;

pub use drawing::{Backdrop, Drawing, Likelihood};
pub use geometry::SlicePlacement;
pub use image::{Image, Placement, RealWorld, Rescale};
pub use limits::*;
pub use measured::{Measured, MeasuredFlags, Outline, Roi};
pub use measurement::Measurement;
pub use phantom::{Phantom, PhantomMap};
pub use pixels::{PixelType, Pixels};
pub use recipe::{NeededMap, Recipe};
pub use runs::Run;
pub use segmentation::{Code, Content, Segment, Segmentation};
pub use selection::Selection;
pub use statistics::{STATISTICS, feature_names};
