//! What the host says about a volume or a slice.

use super::Pixels;
use super::geometry::{Grid, Plane};
use crate::{Result, require};

/// A volume, or one slice of one.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub pixels: Pixels<'a>,
    pub placement: Placement,
    pub rescale: Rescale,
    /// When given, it is used instead of `rescale`.
    pub real_world: Option<RealWorld>,
    /// The Patient ID, or "" if unknown. It is only compared, and never appears in a message.
    pub patient: &'a str,
    /// The Frame of Reference UID, or "" if unknown. It is only compared, too.
    pub frame_of_reference: &'a str,
    /// The caller's number for this slice, which an outline gives back. Slice k of a volume has `index + k`.
    pub index: usize,
}

/// Where the voxels' centres lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// A whole volume: the top three rows of the matrix from (i, j, k, 1) to LPS mm, as in DICOM and ITK.
    Lps([[f64; 4]; 3]),
    /// The same to RAS mm, as in NIfTI and 3D Slicer.
    Ras([[f64; 4]; 3]),
    Slice(SlicePlacement),
}

/// A slice's DICOM attributes, as they stand in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlicePlacement {
    /// Image Position (Patient).
    pub position: [f64; 3],
    /// Image Orientation (Patient).
    pub orientation: [f64; 6],
    /// Pixel Spacing: between rows, then between columns.
    pub pixel_spacing: [f64; 2],
    /// Spacing Between Slices, or 0 if absent. The positions overrule it.
    pub slice_spacing: f64,
    /// Slice Thickness, or 0 if absent.
    pub thickness: f64,
}

/// value = stored × slope + intercept
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rescale {
    pub slope: f64,
    pub intercept: f64,
}

impl Default for Rescale {
    fn default() -> Self {
        Self { slope: 1.0, intercept: 0.0 }
    }
}

/// A linear DICOM Real World Value Mapping. A stored value outside `first..=last` has no value, like NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RealWorld {
    pub rescale: Rescale,
    pub first: f64,
    pub last: f64,
}

impl RealWorld {
    #[inline]
    pub(super) fn of(&self, stored: f64) -> f64 {
        let mapped = stored >= self.first && stored <= self.last;
        if mapped { stored * self.rescale.slope + self.rescale.intercept } else { f64::NAN }
    }
}

pub(super) enum Shape {
    Volume(Grid),
    Slice(Plane),
}

impl<'a> Image<'a> {
    /// An image with no rescale, of an unknown patient.
    pub fn new(pixels: Pixels<'a>, placement: Placement) -> Self {
        let rescale = Rescale::default();
        Self { pixels, placement, rescale, real_world: None, patient: "", frame_of_reference: "", index: 0 }
    }

    pub(super) fn shape(&self) -> Result<Shape> {
        let size = self.pixels.size();
        Ok(match self.placement {
            Placement::Lps(rows) => Shape::Volume(Grid::from_affine(rows)?),
            Placement::Ras([x, y, z]) => Shape::Volume(Grid::from_affine([x.map(|v| -v), y.map(|v| -v), z])?),
            Placement::Slice(slice) => {
                require!(size[2] == 1, InvalidArgument, "a slice is {} voxels deep; pass one at a time", size[2]);
                Shape::Slice(Plane::from_dicom(&slice, [size[0], size[1]])?)
            }
        })
    }

    /// The checked mapping from stored values.
    pub(super) fn values(&self) -> Result<RealWorld> {
        let whole = RealWorld { rescale: self.rescale, first: f64::NEG_INFINITY, last: f64::INFINITY };
        let mapping = self.real_world.unwrap_or(whole);
        let RealWorld { rescale: Rescale { slope, intercept }, first, last } = mapping;
        require!(
            slope.is_finite() && slope != 0.0 && intercept.is_finite(),
            InvalidData,
            "the rescale has slope {slope} and intercept {intercept}; both must be finite, and the slope not 0"
        );
        require!(first <= last, InvalidData, "the real-world value map covers {first} to {last}; check its range");
        Ok(mapping)
    }
}

/// Whose images these are, and in which coordinates: the first answer that any image gave.
#[derive(Clone, Debug, Default)]
pub(super) struct Identity {
    patient: String,
    frame_of_reference: String,
}

impl Identity {
    pub fn admit(&mut self, image: &Image) -> Result<()> {
        require!(
            agree(&mut self.patient, image.patient)?,
            InvalidData,
            "the image is of another patient than the images before it; pass the maps and segmentation of one patient"
        );
        require!(
            agree(&mut self.frame_of_reference, image.frame_of_reference)?,
            InvalidData,
            "the image has another frame of reference than the images before it; register them to one frame first"
        );
        Ok(())
    }
}

fn agree(known: &mut String, given: &str) -> Result<bool> {
    let given = unpadded(given);
    if known.is_empty() {
        known.try_reserve(given.len())?;
        known.push_str(given);
    }
    Ok(given.is_empty() || given == known)
}

/// DICOM pads text to an even length, with a space or a NUL.
pub(super) fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\0')
}
