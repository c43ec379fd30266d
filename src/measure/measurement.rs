//! Measures each map as it is passed.

use super::geometry::{Grid, Lattice, Plane, SlicePlacement};
use super::identity::{Subject, agree};
use super::image::{Image, Shape};
use super::limits::{MAX_MAPS, MAX_ROI_VOXELS, MAX_SIDE};
use super::lists::{collect, push};
use super::measured::{Measured, MeasuredFlags, Outline, Roi, same_name};
use super::mistakes::check_geometry;
use super::outline::outer_edge;
use super::recipe::{Recipe, settings_of_map};
use super::region::Region;
use super::runs::{Run, voxel_count};
use super::stack::Stack;
use super::statistics::{Summary, feature_names, summarise};
use super::surroundings::{self, Surroundings};
use crate::radiomics::{Extractor, Features};
use crate::table::recipe::{MAPS, joined};
use crate::{Error, ErrorKind, Progress, Result, require};
use std::sync::Arc;

/// Bytes of a unit's or a modality's name.
const MAX_NAME: usize = 64;
/// Of the progress, where radiomics follows.
const STATISTICS_SHARE: f64 = 0.1;

/// ROIs that wait for their maps. Like a [`Segmentation`](super::Segmentation), it keeps the error of a failed `add`.
#[derive(Debug)]
pub struct Measurement {
    chosen: Rois,
    /// Taken from `chosen`, to be shared with the tables.
    regions: Arc<Vec<Region>>,
    /// In the order of their names.
    maps: Vec<Map>,
    failure: Option<Error>,
}

/// What a selection gives.
#[derive(Debug, Default)]
pub(super) struct Rois {
    pub rois: Vec<Roi>,
    pub regions: Vec<Region>,
    pub notes: Vec<String>,
    pub unused: Vec<(u32, String)>,
    pub subject: Subject,
    /// The lattice of mask slices whose spacing is a guess.
    pub guessed: Option<Grid>,
    /// The mask volumes that the ROIs came from.
    pub masks: Vec<Lattice>,
    pub recipe: Arc<Recipe>,
    /// The selection, as a table records it.
    pub settings: Vec<(String, String)>,
}

#[derive(Debug)]
struct Map {
    name: String,
    unit: String,
    modality: String,
    state: State,
    /// For radiomics: what is kept while slices come, and then each ROI's features.
    surroundings: Surroundings,
    features: Vec<Features>,
}

#[derive(Debug)]
enum State {
    /// Slices may still come. There is a sample for each ROI.
    Open {
        stack: Box<Stack>,
        samples: Vec<Sample>,
        voxels: usize,
    },
    Done {
        lattice: Box<Lattice>,
        readings: Vec<Reading>,
    },
}

/// What one ROI has gathered from a map so far.
#[derive(Debug, Default)]
struct Sample {
    values: Vec<f64>,
    /// The section with most pixels; among equals, the lowest along the normal.
    largest: Vec<Run>,
    rank: (u64, f64),
    slice: usize,
}

#[derive(Debug)]
struct Reading {
    summary: Summary,
    flags: MeasuredFlags,
    outline: Option<Outline>,
}

impl Measurement {
    pub(super) fn new(mut chosen: Rois) -> Self {
        Self { regions: Arc::new(std::mem::take(&mut chosen.regions)), chosen, maps: Vec::new(), failure: None }
    }

    /// Adds radiomics columns after the statistics. It must come before the first map.
    pub fn set_radiomics(&mut self, extractor: Extractor) -> Result<()> {
        self.change(|this| {
            require!(this.maps.is_empty(), InvalidArgument, "a map was added already; ask for radiomics before that");
            require!(
                !this.chosen.recipe.is_of_model(),
                InvalidArgument,
                "the model chooses the features; ask for none"
            );
            this.chosen.recipe = Arc::new(extractor.into());
            Ok(())
        })
    }

    /// Whether any pixel of a slice may be read. If not, [`Pixels::blank`](super::Pixels::blank) can stand in for them.
    pub fn reaches(&self, map: &str, slice: &SlicePlacement) -> bool {
        let crosses = |plane: Plane| {
            let extents = self.regions.iter().map(|region| region.extent_on(&plane.grid));
            extents.into_iter().any(|[low, high]| low.z <= 0.0 && high.z >= 0.0)
        };
        self.chosen.recipe.radiomics.reads_around(map) || Plane::from_dicom(slice, [1, 1]).is_ok_and(crosses)
    }

    /// Of a map of the recipe's model, or "".
    pub fn unit_in_training(&self, map: &str) -> &str {
        self.chosen.recipe.maps.iter().find(|own| same_name(&own.name, map)).map_or("", |own| &own.unit)
    }

    /// Records that a map could not even be passed to [`Self::add`], so that the rest is not taken for the whole.
    pub fn fail(&mut self, error: &Error) {
        self.failure.get_or_insert_with(|| error.clone());
    }

    /// Measures a whole map, or one slice of it. Slices may come in any order, also mixed with those of other maps.
    pub fn add(&mut self, map: &str, image: &Image) -> Result<()> {
        self.add_watched(map, image, Progress::NONE)
    }

    pub fn add_watched(&mut self, map: &str, image: &Image, progress: Progress) -> Result<()> {
        self.change(|measurement| {
            check_name(map)?;
            let recipe = &measurement.chosen.recipe;
            settings_of_map(map, image.modality, image.unit)
                .iter()
                .try_for_each(|(name, value)| recipe.check(name, value))?;
            let share = if recipe.radiomics.extractor(map).is_some() { STATISTICS_SHARE } else { 1.0 };
            let outcome = measurement.read(map, image, progress.part(0.0..share));
            let outcome = outcome.and_then(|()| measurement.read_radiomics(map, image, progress.part(share..1.0)));
            outcome.map_err(|error| of_map(map, error))
        })
    }

    /// Checks that each map is whole and covers the ROIs, and gives the table. More maps may be added afterwards.
    pub fn finish(&mut self) -> Result<Measured> {
        self.finish_watched(Progress::NONE)
    }

    pub fn finish_watched(&mut self, progress: Progress) -> Result<Measured> {
        let count = self.maps.len();
        for map in 0..count {
            let progress = progress.part(map as f64 / count as f64..(map + 1) as f64 / count as f64);
            self.change(|this| this.close(map, progress).map_err(|error| of_map(&this.maps[map].name, error)))?;
        }
        self.change(|this| this.check_masks(None))?;
        let maps = collect(self.maps.iter().map(|map| map.name.clone()))?;
        let recipe = self.chosen.recipe.clone();
        let is_wanted = collect(feature_names(&maps).map(|name| recipe.wants(&name)))?;
        let (columns, lattices) = (collect(recipe.columns(&maps))?, collect(self.lattices().map(|(_, of)| of))?);
        let finest = lattices.iter().min_by(|a, b| a.grid.voxel_volume().total_cmp(&b.grid.voxel_volume()));
        let (mut rois, mut features, mut xyz_mm) = (collect(self.chosen.rois.iter().cloned())?, Vec::new(), Vec::new());
        features.try_reserve_exact(rois.len() * columns.len())?;
        for (at, roi) in rois.iter_mut().enumerate() {
            let (region, mask) = (&self.regions[at], as_mask(&self.regions[at], finest)?);
            let mut is_wanted = is_wanted.iter();
            let mut keeps = |_: &f64| is_wanted.next() == Some(&true);
            features.extend(Some(mask.as_ref().unwrap_or(region).volume()).filter(&mut keeps));
            xyz_mm.extend(mask.as_ref().unwrap_or(region).centroid().iter());
            for map in &self.maps {
                let State::Done { readings, .. } = &map.state else { continue };
                features.extend(readings[at].summary.into_iter().filter(&mut keeps));
                roi.flags |= readings[at].flags;
                push(&mut roi.outlines, readings[at].outline.clone())?;
            }
            for own in self.maps.iter().filter_map(|map| map.features.get(at)) {
                features.extend(&own.values);
                roi.flags |= if own.is_too_small { MeasuredFlags::TOO_SMALL } else { MeasuredFlags::default() };
            }
        }
        let units = collect(self.maps.iter().map(|map| map.unit.clone()))?;
        let of_maps = self.maps.iter().flat_map(|map| settings_of_map(&map.name, &map.modality, &map.unit));
        let named = (!maps.is_empty()).then(|| (MAPS.into(), joined(&maps).to_lowercase()));
        let settings = collect(named.into_iter().chain(self.chosen.settings.iter().cloned()).chain(of_maps))?;
        let (notes, unused, regions) = (self.chosen.notes.clone(), self.chosen.unused.clone(), self.regions.clone());
        Ok(Measured {
            rois,
            maps,
            units,
            columns,
            features,
            xyz_mm,
            notes,
            unused,
            recipe,
            settings,
            lattices,
            regions,
        })
    }

    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = change(self);
        self.failure = outcome.clone().err();
        outcome
    }

    /// Of the maps that are whole.
    fn lattices(&self) -> impl Iterator<Item = (&str, Lattice)> {
        self.maps.iter().filter_map(|map| match &map.state {
            State::Done { lattice, .. } => Some((map.name.as_str(), **lattice)),
            State::Open { .. } => None,
        })
    }

    fn check_masks(&self, one_more: Option<(&str, Lattice)>) -> Result<()> {
        let maps = collect(self.lattices().chain(one_more))?;
        self.chosen.masks.iter().try_for_each(|mask| check_geometry(mask, &maps))
    }

    fn read(&mut self, name: &str, image: &Image, progress: Progress) -> Result<()> {
        progress.report(0.0)?;
        self.chosen.subject.admit(image.patient, image.frame_of_reference)?;
        image.values()?;
        require!(
            [image.unit, image.modality].iter().all(|name| name.len() <= MAX_NAME && !name.contains([';', '\n'])),
            InvalidData,
            "its unit or modality is no short name; give up to {MAX_NAME} bytes, with no semicolon"
        );
        let known = self.maps.iter().position(|map| same_name(&map.name, name));
        require!(known.is_some() || self.maps.len() < MAX_MAPS, LimitExceeded, "the limit is {MAX_MAPS} maps");
        let state = match (image.shape()?, known.map(|at| &mut self.maps[at])) {
            (Shape::Volume(lattice), None) => {
                State::Done { readings: self.read_volume(name, &lattice, image, progress)?, lattice: lattice.into() }
            }
            (Shape::Slice(plane), None) => {
                let (mut stack, mut voxels) = (Box::new(Stack::new(plane)), 0);
                let mut samples = collect(self.regions.iter().map(|_| Sample::default()))?;
                read_slice(&self.regions, &plane, image, &mut stack, &mut samples, &mut voxels)?;
                State::Open { stack, samples, voxels }
            }
            (Shape::Slice(plane), Some(Map { unit, modality, state: State::Open { stack, samples, voxels }, .. })) => {
                let same = agree(unit, image.unit)?;
                require!(same, InvalidData, "its slices are in {unit} and in {}; pass one series", image.unit);
                let same = agree(modality, image.modality)?;
                require!(same, InvalidData, "its slices are {modality} and {}; pass one series", image.modality);
                return read_slice(&self.regions, &plane, image, stack, samples, voxels);
            }
            _ => return Err(Error::new(ErrorKind::InvalidArgument, "it was given twice; give each map its own name")),
        };
        let (surroundings, features) = Default::default();
        let [unit, modality] = [image.unit, image.modality].map(|name| name.trim().into());
        push(&mut self.maps, Map { name: name.into(), unit, modality, state, surroundings, features })?;
        let place =
            self.maps[..self.maps.len() - 1].partition_point(|map| map.name.to_lowercase() < name.to_lowercase());
        self.maps[place..].rotate_right(1);
        Ok(())
    }

    fn read_radiomics(&mut self, name: &str, image: &Image, progress: Progress) -> Result<()> {
        let extractor = self.chosen.recipe.radiomics.extractor(name);
        let Some((extractor, map)) = extractor.zip(self.maps.iter_mut().find(|map| same_name(&map.name, name))) else {
            return Ok(());
        };
        match image.shape()? {
            Shape::Slice(plane) => map.surroundings.add(extractor, &self.regions, &plane, image)?,
            Shape::Volume(lattice) => {
                map.features = surroundings::of_volume(extractor, &self.regions, &lattice, image, progress)?;
            }
        }
        Ok(())
    }

    fn read_volume(&self, name: &str, lattice: &Lattice, image: &Image, progress: Progress) -> Result<Vec<Reading>> {
        self.check_cover(name, lattice)?;
        let (mut readings, mut voxels, is_summarised) = (Vec::new(), 0, self.chosen.recipe.wants_statistics_of(name));
        for region in self.regions.iter() {
            let mut sample = Sample::default();
            region.for_each_section(lattice, |k, section| {
                progress.report(readings.len() as f64 / self.regions.len() as f64)?;
                sample.gather(section, &lattice.grid.at_slice(k), image, k, &mut voxels)
            })?;
            push(&mut readings, sample.reading(is_summarised)?)?;
        }
        Ok(readings)
    }

    fn close(&mut self, map: usize, progress: Progress) -> Result<()> {
        let State::Open { stack, samples, .. } = &mut self.maps[map].state else { return Ok(()) };
        let (lattice, samples) = (stack.whole()?, std::mem::take(samples));
        self.check_cover(&self.maps[map].name, &lattice)?;
        let (mut readings, own, mut share) = (Vec::new(), &mut self.maps[map], 0.0);
        if let Some(extractor) = self.chosen.recipe.radiomics.extractor(&own.name) {
            share = 1.0 - STATISTICS_SHARE;
            let surroundings = std::mem::take(&mut own.surroundings);
            own.features = surroundings.measure(extractor, &self.regions, &lattice, progress.part(0.0..share))?;
        }
        let is_summarised = self.chosen.recipe.wants_statistics_of(&own.name);
        for sample in samples {
            progress.part(share..1.0).report(readings.len() as f64 / self.regions.len() as f64)?;
            push(&mut readings, sample.reading(is_summarised)?)?;
        }
        self.maps[map].state = State::Done { lattice: lattice.into(), readings };
        Ok(())
    }

    fn check_cover(&self, name: &str, map: &Lattice) -> Result<()> {
        // A map with the masks' own pixels is the image that they were drawn on, and so can refute the guess.
        if let Some(masks) = self.chosen.guessed.filter(|masks| map.size[2] > 1 && masks.has_pixels_of(&map.grid)) {
            require!(
                ((masks.inverse * map.grid.axis(2)).z.abs() - 1.0).abs() < 0.02,
                InvalidData,
                "the segmentation has this map's pixels, but its slice spacing is unconfirmed and differs from the \
                 map's; save it with the right Spacing Between Slices"
            );
        }
        let Some(roi) = self.regions.iter().position(|region| !region.lies_in(map)) else { return Ok(()) };
        let mut message = format!(
            "the mask of segment {} lies partly or wholly outside the map; check that the map is whole and that they \
             belong together, or leave the segment out",
            self.chosen.rois[roi].segment
        );
        if let Err(likely_cause) = self.check_masks(Some((name, *map))) {
            message = format!("{message}. Note that {likely_cause}");
        }
        Err(Error::new(ErrorKind::InvalidData, message).at_roi(roi))
    }
}

/// A drawn ROI has the volume and centroid of the mask that it gives on a map, so that a model trained on masks fits.
fn as_mask(region: &Region, map: Option<&Lattice>) -> Result<Option<Region>> {
    let Some(map) = map.filter(|_| region.is_drawn()) else { return Ok(None) };
    Ok(Some(region.voxels_of(map)?).filter(|runs| !runs.is_empty()).map(|runs| Region::new(map.grid, runs)))
}

fn read_slice(
    regions: &[Region],
    plane: &Plane,
    image: &Image,
    stack: &mut Stack,
    samples: &mut [Sample],
    voxels: &mut usize,
) -> Result<()> {
    require!(stack.len() < MAX_SIDE, LimitExceeded, "it is over the limit of {MAX_SIDE} slices");
    stack.add(plane)?;
    let mut section = Vec::new();
    for (region, sample) in regions.iter().zip(samples) {
        region.section(&plane.grid, plane.size, &mut section)?;
        sample.gather(&mut section, &plane.grid, image, 0, voxels)?;
    }
    Ok(())
}

impl Sample {
    /// Takes the values under a section of the image's slice `k`. It may keep the section, and leave another.
    fn gather(&mut self, section: &mut Vec<Run>, plane: &Grid, image: &Image, k: usize, all: &mut usize) -> Result<()> {
        let area = voxel_count(section);
        if area == 0 {
            return Ok(());
        }
        *all = all.saturating_add(area as usize);
        require!(
            *all <= MAX_ROI_VOXELS,
            LimitExceeded,
            "the ROIs hold more of its voxels than the limit of {MAX_ROI_VOXELS}; choose fewer segments"
        );
        let (before, mapping) = (self.values.len(), image.values()?);
        for run in section.iter() {
            image.pixels.read(run.columns(), run.row as usize, k, &mut self.values)?;
        }
        mapping.apply(&mut self.values[before..]);
        let rank = (area, -plane.origin.dot(&plane.axis(0).cross(&plane.axis(1))));
        if rank > self.rank {
            (self.rank, self.slice) = (rank, image.index.wrapping_add(k));
            std::mem::swap(&mut self.largest, section);
        }
        Ok(())
    }

    fn reading(mut self, is_summarised: bool) -> Result<Reading> {
        let voxels = self.values.len();
        self.values.retain(|value| value.is_finite());
        let summary = summarise(if is_summarised { &mut self.values } else { &mut [] });
        require!(
            !is_summarised || self.values.is_empty() || summary.iter().all(|value| value.is_finite()),
            InvalidData,
            "its values are too large to add up; check the pixel type and the rescale"
        );
        if voxels == 0 {
            return Ok(Reading { summary, flags: MeasuredFlags::TOO_SMALL, outline: None });
        }
        let flags = if self.values.len() < voxels { MeasuredFlags::NAN_VOXELS } else { MeasuredFlags::default() };
        Ok(Reading { summary, flags, outline: Some(Outline { slice: self.slice, points: outer_edge(&self.largest)? }) })
    }
}

fn check_name(map: &str) -> Result<()> {
    require!(
        (1..=64).contains(&map.len()) && map.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)),
        InvalidArgument,
        "a map's name starts its features' names, so it must be 1 to 64 letters, digits, '_', '-' or '.'"
    );
    Ok(())
}

fn of_map(name: &str, error: Error) -> Error {
    error.within(format_args!("map '{name}'"))
}
