//! Measures each map as it is passed.

use super::geometry::{Grid, Plane};
use super::image::{Identity, Shape};
use super::outline::trace;
use super::region::{Region, Run, voxel_count, whole_numbers};
use super::stack::Stack;
use super::statistics::{Summary, feature_names, summarise};
use super::table::same_name;
use super::{Flags, Image, MAX_MAPS, MAX_ROI_VOXELS, MAX_SIDE, Measured, Outline, Roi, collect, push};
use crate::{Error, ErrorKind, Result, require};

/// ROIs that wait for their maps. Like a [`Segmentation`](super::Segmentation), it keeps the error of a failed `add`.
#[derive(Debug)]
pub struct Measurement {
    rois: Vec<Roi>,
    regions: Vec<Region>,
    notes: Vec<String>,
    identity: Identity,
    /// The lattice of mask slices whose spacing is a guess.
    guessed: Option<Grid>,
    maps: Vec<Map>,
    failure: Option<Error>,
}

#[derive(Debug)]
struct Map {
    name: String,
    state: State,
}

#[derive(Debug)]
enum State {
    /// Slices may still come. There is a sample for each ROI.
    Open {
        stack: Box<Stack>,
        samples: Vec<Sample>,
        voxels: usize,
    },
    Done(Vec<Reading>),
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
    flags: Flags,
    outline: Option<Outline>,
}

impl Measurement {
    pub(super) fn new(
        rois: Vec<Roi>,
        regions: Vec<Region>,
        notes: Vec<String>,
        identity: Identity,
        guessed: Option<Grid>,
    ) -> Self {
        Self { rois, regions, notes, identity, guessed, maps: Vec::new(), failure: None }
    }

    /// Records that a map could not even be passed to [`Self::add`], so that the rest is not taken for the whole.
    pub fn fail(&mut self, error: &Error) {
        self.failure.get_or_insert_with(|| error.clone());
    }

    /// Measures a whole map, or one slice of it. Slices may come in any order, also mixed with those of other maps.
    pub fn add(&mut self, map: &str, image: &Image) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = check_name(map).and_then(|()| self.read(map, image).map_err(|error| of_map(map, error)));
        self.failure = outcome.clone().err();
        outcome
    }

    /// Checks that each map is whole and covers the ROIs, and gives the table. More maps may be added afterwards.
    pub fn finish(&mut self) -> Result<Measured> {
        self.failure.clone().map_or(Ok(()), Err)?;
        for map in 0..self.maps.len() {
            let outcome = self.close(map).map_err(|error| of_map(&self.maps[map].name, error));
            self.failure = outcome.clone().err();
            outcome?;
        }
        let maps = collect(self.maps.iter().map(|map| map.name.clone()))?;
        let columns = collect(feature_names(&maps))?;
        let (mut rois, mut features) = (collect(self.rois.iter().cloned())?, Vec::new());
        features.try_reserve_exact(rois.len() * columns.len())?;
        for (at, roi) in rois.iter_mut().enumerate() {
            features.push(self.regions[at].volume());
            for map in &self.maps {
                let State::Done(readings) = &map.state else { continue };
                features.extend(readings[at].summary);
                roi.flags |= readings[at].flags;
                push(&mut roi.outlines, readings[at].outline.clone())?;
            }
        }
        let xyz_mm = collect(self.regions.iter().flat_map(|region| <[f64; 3]>::from(region.centroid())))?;
        Ok(Measured { rois, maps, columns, features, xyz_mm, notes: self.notes.clone() })
    }

    fn read(&mut self, name: &str, image: &Image) -> Result<()> {
        self.identity.admit(image)?;
        image.values()?;
        let shape = image.shape()?;
        let known = self.maps.iter().position(|map| same_name(&map.name, name));
        require!(known.is_some() || self.maps.len() < MAX_MAPS, LimitExceeded, "the limit is {MAX_MAPS} maps");
        let state = match (shape, known.map(|at| &mut self.maps[at].state)) {
            (Shape::Volume(grid), None) => State::Done(self.read_volume(&grid, image)?),
            (Shape::Slice(plane), None) => {
                let (mut stack, mut voxels) = (Box::new(Stack::new(plane)), 0);
                let mut samples = collect(self.regions.iter().map(|_| Sample::default()))?;
                read_slice(&self.regions, &plane, image, &mut stack, &mut samples, &mut voxels)?;
                State::Open { stack, samples, voxels }
            }
            (Shape::Slice(plane), Some(State::Open { stack, samples, voxels })) => {
                return read_slice(&self.regions, &plane, image, stack, samples, voxels);
            }
            _ => return Err(Error::new(ErrorKind::InvalidArgument, "it was given twice; give each map its own name")),
        };
        push(&mut self.maps, Map { name: name.into(), state })
    }

    fn read_volume(&self, grid: &Grid, image: &Image) -> Result<Vec<Reading>> {
        let size = image.pixels.size();
        self.check_cover(grid, size)?;
        let (mut readings, mut section, mut voxels) = (Vec::new(), Vec::new(), 0);
        for region in &self.regions {
            let mut sample = Sample::default();
            let [low, high] = region.extent_on(grid);
            for k in whole_numbers(low.z, high.z, size[2]).map(|k| k as usize) {
                let plane = grid.at_slice(k);
                region.section(&plane, [size[0], size[1]], &mut section)?;
                sample.gather(&mut section, &plane, image, k, &mut voxels)?;
            }
            push(&mut readings, sample.reading()?)?;
        }
        Ok(readings)
    }

    fn close(&mut self, map: usize) -> Result<()> {
        let State::Open { stack, samples, .. } = &mut self.maps[map].state else { return Ok(()) };
        let ((grid, size), samples) = (stack.whole()?, std::mem::take(samples));
        self.check_cover(&grid, size)?;
        let mut readings = Vec::new();
        for sample in samples {
            push(&mut readings, sample.reading()?)?;
        }
        self.maps[map].state = State::Done(readings);
        Ok(())
    }

    fn check_cover(&self, grid: &Grid, size: [usize; 3]) -> Result<()> {
        // A map with the masks' own pixels is the image that they were drawn on, and so can refute the guess.
        if let Some(masks) = self.guessed.filter(|_| size[2] > 1) {
            let seen = (masks.inverse * grid.axes).abs();
            let same_pixels = (seen[(0, 0)] - 1.0).abs() < 1e-3 && (seen[(1, 1)] - 1.0).abs() < 1e-3;
            require!(
                !same_pixels || (seen[(2, 2)] - 1.0).abs() < 0.02,
                InvalidData,
                "the segmentation has this map's pixels, but its slice spacing is unconfirmed and differs from the \
                 map's; save it with the right Spacing Between Slices"
            );
        }
        match self.regions.iter().position(|region| !region.lies_in(grid, size)) {
            None => Ok(()),
            Some(roi) => {
                let message = format!(
                    "the mask of segment {} lies partly or wholly outside the map; check that the map is whole and \
                     that they belong together, or leave the segment out",
                    self.rois[roi].segment
                );
                Err(Error::new(ErrorKind::InvalidData, message).at_roi(roi))
            }
        }
    }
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
        self.values[before..].iter_mut().for_each(|value| *value = mapping.of(*value));
        let rank = (area, -plane.origin.dot(&plane.axis(0).cross(&plane.axis(1))));
        if rank > self.rank {
            (self.rank, self.slice) = (rank, image.index.wrapping_add(k));
            std::mem::swap(&mut self.largest, section);
        }
        Ok(())
    }

    fn reading(mut self) -> Result<Reading> {
        let voxels = self.values.len();
        self.values.retain(|value| value.is_finite());
        let summary = summarise(&mut self.values);
        require!(
            self.values.is_empty() || summary.iter().all(|value| value.is_finite()),
            InvalidData,
            "its values are too large to add up; check the pixel type and the rescale"
        );
        if voxels == 0 {
            return Ok(Reading { summary, flags: Flags::TOO_SMALL, outline: None });
        }
        let flags = if self.values.len() < voxels { Flags::NAN_VOXELS } else { Flags::default() };
        Ok(Reading { summary, flags, outline: Some(Outline { slice: self.slice, points: trace(&self.largest)? }) })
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
    let named = Error::new(error.kind(), format!("map '{name}': {error}"));
    match error.roi() {
        Some(roi) => named.at_roi(roi),
        None => named,
    }
}
