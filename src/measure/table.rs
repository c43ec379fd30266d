//! What a measurement gives.

use std::ops::BitOrAssign;

/// The measured ROIs. `columns`, `features` and `xyz_mm` go to a scorer as they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    /// By segment number, and within a segment the largest piece first.
    pub rois: Vec<Roi>,
    /// In the order in which they were first passed.
    pub maps: Vec<String>,
    /// `volume_mm3`, then each map's statistics.
    pub columns: Vec<String>,
    /// ROIs × columns, row by row. NaN is a missing value.
    pub features: Vec<f64>,
    /// ROIs × 3: the centroids in LPS mm.
    pub xyz_mm: Vec<f64>,
    /// Sentences for the reader on what gave no ROI: empty segments and small pieces. They name segments by number.
    pub notes: Vec<String>,
}

impl Measured {
    /// An ROI's outline on a map, named in any letter case. `None` if there is no such ROI or map, or the ROI holds
    /// none of the map's voxels.
    pub fn outline(&self, roi: usize, map: &str) -> Option<&Outline> {
        let map = self.maps.iter().position(|name| same_name(name, map))?;
        self.rois.get(roi)?.outlines[map].as_ref()
    }
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Roi {
    /// Unique among the ROIs: the segment's name or else its number, then `#` and the piece if it was split.
    pub name: String,
    /// The segment's number.
    pub segment: u32,
    /// Counted from 1, or 0 when segments are not split.
    pub piece: u32,
    pub flags: Flags,
    /// One for each map.
    pub outlines: Vec<Option<Outline>>,
}

/// The outer edge of an ROI's largest piece, on the slice of a map where the ROI has most pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// The slice's [`Image::index`](super::Image::index).
    pub slice: usize,
    /// (column, row), with the last point equal to the first. As in a DICOM SCOORD, (0, 0) is the top left corner of
    /// the first pixel, and (0.5, 0.5) its centre.
    pub points: Vec<[f64; 2]>,
}

/// What a reader should know about an ROI's measurements. The bits are fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    /// It and another ROI each lie nine tenths within the other.
    pub const DUPLICATE: Self = Self(1);
    /// Nine tenths of it lie within a larger ROI.
    pub const NESTED: Self = Self(2);
    /// A smaller ROI is nested in it, as a lesion is in an organ.
    pub const ENCLOSES: Self = Self(4);
    /// It shares some voxels with another ROI.
    pub const OVERLAPS: Self = Self(8);
    /// Its mask held fractions, and was cut at one half.
    pub const FRACTIONAL: Self = Self(16);
    /// Voxels that are NaN, infinite or outside the real-world value map were left out.
    pub const NAN_VOXELS: Self = Self(32);
    /// It is so small that it holds no voxel centre of some map, whose features are missing.
    pub const TOO_SMALL: Self = Self(64);

    /// The name of each bit, from the lowest.
    pub const NAMES: [&str; 7] =
        ["duplicate", "nested", "encloses", "overlaps", "fractional", "nan-voxels", "too-small"];

    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
