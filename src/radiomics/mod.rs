//! pyradiomics' features, under its names and definitions. It knows one ROI at a time: a mask, a spacing, and a way
//! to read the voxels in and around it. docs/radiomics.md has the definitions.
//!
//! ```
//! use roirisk::Progress;
//! use roirisk::radiomics::{Block, Column, Extent, Extractor, Mask, Settings, Volume, Workspace};
//!
//! let settings = Settings::from_pairs([("binWidth", "10")])?;
//! let extractor = Extractor::new(settings, Column::parse("original_glcm_JointAverage"))?;
//! let voxels = Block { extent: Extent::of_size([2, 2, 1]), values: vec![0.0, 5.0, 10.0, 15.0] };
//! let mut mask = Mask::default();
//! (0..2).try_for_each(|row| mask.push(0..2, row, 0))?;
//!
//! let volume = Volume::new(&voxels, [2, 2, 1], [1.0; 3]);
//! assert_eq!(extractor.measure(&volume, &mask, &mut Workspace::default(), Progress::NONE)?.values, [1.5]);
//! # Ok::<(), roirisk::Error>(())
//! ```

mod columns;
mod extractor;
mod filters;
mod first_order;
mod mask;
mod prepare;
mod resample;
mod settings;
mod shape;
mod texture;
mod volume;

pub use columns::{Class, Column, Filter};
pub(crate) use extractor::NOT_BUILT;
pub use extractor::{Extractor, Features, Reach, Workspace};
pub use mask::Mask;
pub use settings::Settings;
pub use volume::{Block, Extent, Totals, Volume, Voxels};

/// Grey levels from an ROI's lowest to its highest. The sum of a voxel's 26 neighbours must fit 16 bits.
pub const MAX_LEVELS: usize = 2_500;
/// Voxels of the box around one ROI, before and after resampling.
pub const MAX_BOX_VOXELS: usize = 1 << 28;
/// Widths of the Laplacian of Gaussian in one extractor.
pub const MAX_SIGMAS: usize = 32;
