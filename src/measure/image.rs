//! What the host says about a volume or a slice.

use super::geometry::{Grid, Lattice, Plane, SlicePlacement};
use super::pixels::Pixels;
use crate::{Result, require};

/// A volume, or one slice of one.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub pixels: Pixels<'a>,
    pub placement: Placement,
    pub rescale: Rescale,
    /// When given, it is used instead of `rescale`.
    pub real_world: Option<RealWorld>,
    /// The lowest and highest stored value that mean "no value", as DICOM's pixel padding does.
    pub padding: Option<[f64; 2]>,
    /// The unit of the mapped values, or "" if unknown.
    pub unit: &'a str,
    /// The DICOM Modality, such as "MR", or "" if unknown.
    pub modality: &'a str,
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

/// From stored values to measured ones.
#[derive(Clone, Copy)]
pub(super) struct Values {
    pub mapping: RealWorld,
    padding: [f64; 2],
}

impl Values {
    pub fn apply(&self, stored: &mut [f64]) {
        let RealWorld { rescale, first, last } = self.mapping;
        let is_total = first == f64::NEG_INFINITY && last == f64::INFINITY && self.padding[0].is_nan();
        if !is_total || rescale != Rescale::default() {
            stored.iter_mut().for_each(|value| *value = self.of(*value));
        }
    }

    #[inline]
    pub fn of(&self, stored: f64) -> f64 {
        let RealWorld { rescale, first, last } = self.mapping;
        let is_padding = stored >= self.padding[0] && stored <= self.padding[1];
        if stored >= first && stored <= last && !is_padding {
            stored * rescale.slope + rescale.intercept
        } else {
            f64::NAN
        }
    }
}

pub(super) enum Shape {
    Volume(Lattice),
    Slice(Plane),
}

impl Placement {
    pub(super) fn shape(self, size: [usize; 3]) -> Result<Shape> {
        let volume = |rows| Lattice::new(Grid::from_affine(rows)?, size).map(Shape::Volume);
        match self {
            Self::Lps(rows) => volume(rows),
            Self::Ras([x, y, z]) => volume([x.map(|v| -v), y.map(|v| -v), z]),
            Self::Slice(slice) => {
                require!(size[2] == 1, InvalidArgument, "a slice is {} voxels deep; pass one at a time", size[2]);
                Ok(Shape::Slice(Plane::from_dicom(&slice, [size[0], size[1]])?))
            }
        }
    }

    pub(super) fn lattice(self, size: [usize; 3]) -> Result<Lattice> {
        match self.shape(size)? {
            Shape::Volume(lattice) => Ok(lattice),
            Shape::Slice(plane) => Lattice::new(plane.grid, size),
        }
    }
}

impl<'a> Image<'a> {
    /// An image with no rescale, of an unknown patient.
    pub fn new(pixels: Pixels<'a>, placement: Placement) -> Self {
        let rescale = Rescale::default();
        Self {
            pixels,
            placement,
            rescale,
            real_world: None,
            padding: None,
            unit: "",
            modality: "",
            patient: "",
            frame_of_reference: "",
            index: 0,
        }
    }

    pub(super) fn shape(&self) -> Result<Shape> {
        self.placement.shape(self.pixels.size())
    }

    /// The checked mapping from stored values.
    pub(super) fn values(&self) -> Result<Values> {
        let whole = RealWorld { rescale: self.rescale, first: f64::NEG_INFINITY, last: f64::INFINITY };
        let mapping = self.real_world.unwrap_or(whole);
        let RealWorld { rescale: Rescale { slope, intercept }, first, last } = mapping;
        require!(
            slope.is_finite() && slope != 0.0 && intercept.is_finite(),
            InvalidData,
            "the rescale has slope {slope} and intercept {intercept}; both must be finite, and the slope not 0"
        );
        require!(first <= last, InvalidData, "the real-world value map covers {first} to {last}; check its range");
        Ok(Values { mapping, padding: self.padding.unwrap_or([f64::NAN; 2]) })
    }
}
