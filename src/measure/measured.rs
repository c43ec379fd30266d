//! What a measurement gives.

use super::drawing::{Backdrop, Likelihood};
use super::geometry::Lattice;
use super::image::Placement;
use super::outline::all_edges;
use super::recipe::Recipe;
use super::region::Region;
use super::runs::Run;
use super::statistics::{feature_names, has_map_unit};
use crate::model::Card;
use crate::table::recipe;
use crate::{Result, require};
use std::ops::BitOrAssign;
use std::sync::Arc;

/// The measured ROIs. `columns`, `features` and `xyz_mm` go to a scorer as they are.
#[derive(Clone, Debug)]
pub struct Measured {
    /// By segment number, and within a segment the largest piece first.
    pub rois: Vec<Roi>,
    /// By name, so that the columns do not depend on the order in which the maps were passed.
    pub maps: Vec<String>,
    /// The unit of each map, or "" if it is unknown.
    pub units: Vec<String>,
    /// `volume_mm3`, then each map's statistics, then each map's radiomics features. A model's recipe keeps its own.
    pub columns: Vec<String>,
    /// ROIs × columns, row by row. NaN is a missing value.
    pub features: Vec<f64>,
    /// ROIs × 3: the centroids in LPS mm.
    pub xyz_mm: Vec<f64>,
    /// Sentences for the reader on what gave no ROI: empty segments and small pieces. They name segments by number.
    pub notes: Vec<String>,
    /// The number and name of each segment that gave no ROI.
    pub unused: Vec<(u32, String)>,
    pub recipe: Arc<Recipe>,
    /// The selection and the maps, as a table records them.
    pub(super) settings: Vec<(String, String)>,
    /// Of each map.
    pub(super) lattices: Vec<Lattice>,
    pub(super) regions: Arc<Vec<Region>>,
}

/// Tables are equal whichever way their masks were stored.
impl PartialEq for Measured {
    fn eq(&self, other: &Self) -> bool {
        (&self.rois, &self.columns, &self.units, &self.features, &self.xyz_mm, &self.notes)
            == (&other.rois, &other.columns, &other.units, &other.features, &other.xyz_mm, &other.notes)
    }
}

impl Measured {
    /// An ROI's outline on a map, named in any letter case. `None` if there is no such ROI or map, or the ROI holds
    /// none of the map's voxels.
    pub fn outline(&self, roi: usize, map: &str) -> Option<&Outline> {
        let map = self.maps.iter().position(|name| same_name(name, map))?;
        self.rois.get(roi)?.outlines[map].as_ref()
    }

    /// These maps as the images that a segmentation may have been drawn on.
    pub fn backdrop(&self, likelihood: Likelihood) -> Backdrop {
        Backdrop { images: self.lattices.clone(), likelihood }
    }

    /// The unit of each column, or "" if it has none or it is unknown.
    pub fn column_units(&self) -> impl Iterator<Item = &str> {
        let of_maps = self.units.iter().flat_map(|unit| has_map_unit().map(move |has| if has { unit } else { "" }));
        let all = ["mm3"].into_iter().chain(of_maps).zip(feature_names(&self.maps));
        let kept = all.filter(|(_, name)| self.recipe.wants(name)).map(|(unit, _)| unit);
        kept.chain(std::iter::repeat("")).take(self.columns.len())
    }

    /// One ROI's features.
    pub fn row(&self, roi: usize) -> &[f64] {
        &self.features[roi * self.columns.len()..][..self.columns.len()]
    }

    /// The name and the text of each column that carries the recipe through a table to a model.
    pub fn records(&self) -> impl Iterator<Item = (String, String)> {
        recipe::cells(&self.settings).chain(self.recipe.radiomics.records())
    }

    /// Refuses a model that was trained on other measurements. Gives the card's radiomics settings that this confirms.
    pub fn check<'a>(&self, card: &'a Card) -> Result<Vec<&'a str>> {
        let expected = card.schema().extractor_settings;
        self.settings.iter().try_for_each(|(name, value)| recipe::check(name, value, &expected))?;
        self.recipe.radiomics.check(&self.maps, card)
    }

    /// The voxels of any slice or volume whose centres lie in an ROI. On a map, they are those that were measured.
    pub fn voxels(&self, roi: usize, placement: Placement, size: [usize; 3]) -> Result<Vec<Run>> {
        let count = self.regions.len();
        require!(roi < count, InvalidArgument, "there is no ROI {roi}; there are {count}, numbered from 0");
        self.regions[roi].voxels_of(&placement.lattice(size)?)
    }

    /// The edges of those voxels on one slice: a closed loop of points, as in [`Outline`], for each island and hole.
    pub fn edges(&self, roi: usize, placement: Placement, size: [usize; 3]) -> Result<Vec<Vec<[f64; 2]>>> {
        require!(size[2] == 1, InvalidArgument, "an outline lies on one slice; describe an image one voxel deep");
        all_edges(&self.voxels(roi, placement, size)?)
    }
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Roi {
    /// Unique among the ROIs: the segment's name or else its number, then `#` and the piece if it was split.
    pub name: String,
    /// A DICOM UID that stays the same when other ROIs are edited: the segment's tracking UID, or else one made from
    /// the ROI's own voxels.
    pub id: String,
    /// The segment's number, or the lowest of those that were merged.
    pub segment: u32,
    /// Counted from 1, or 0 when segments are not split.
    pub piece: u32,
    pub flags: MeasuredFlags,
    /// A point within the ROI, in LPS mm. The centroid of a ring or a crescent is not.
    pub inside_mm: [f64; 3],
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
pub struct MeasuredFlags(pub u32);

impl MeasuredFlags {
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
    /// Voxels that are NaN, infinite, padding or outside the real-world value map were left out.
    pub const NAN_VOXELS: Self = Self(32);
    /// It holds no voxel centre of some map, or too few for radiomics. Those features are missing.
    pub const TOO_SMALL: Self = Self(64);

    /// The name of each bit, from the lowest.
    pub const NAMES: [&str; 7] =
        ["duplicate", "nested", "encloses", "overlaps", "fractional", "nan-voxels", "too-small"];

    /// What each bit means to a reader, from the lowest.
    pub const SENTENCES: [&str; Self::NAMES.len()] = [
        "Another outline is almost the same, so this lesion may count twice.",
        "This lies inside a larger outline.",
        "This encloses another outline, so it is taken for an organ and is not scored.",
        "This overlaps another outline.",
        "Its mask held probabilities, and was cut at one half.",
        "Some of its voxels have no value, and were left out.",
        "This is too small to measure fully, so some values are missing.",
    ];

    pub fn sentences(self) -> impl Iterator<Item = &'static str> {
        Self::SENTENCES.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, text)| text)
    }

    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }
}

impl BitOrAssign for MeasuredFlags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
