//! Gives radiomics the voxels in and around each ROI. A volume is read where it lies. Of a map that comes in slices,
//! only what radiomics will read is kept.

use super::geometry::{Lattice, Plane, Point};
use super::image::{Image, Rescale, Values};
use super::lists::{collect, push};
use super::pixels::{PixelType, Pixels};
use super::region::Region;
use super::runs::whole_numbers;
use crate::radiomics::{Block, Extent, Extractor, Features, Mask, Reach, Totals, Volume, Voxels, Workspace};
use crate::{Error, ErrorKind, Progress, Result};
use std::ops::{Range, RangeInclusive};

/// The true gap between slices is at most this many times the least one seen, or the stack is refused.
const UNEVEN: f64 = 2.0;
/// In pixels: how far the rounding of two slices' positions may shift them against each other.
const ROUNDING: f64 = 0.5;

struct Mapped<'a> {
    pixels: Pixels<'a>,
    values: Values,
}

impl Voxels for Mapped<'_> {
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        let before = values.len();
        self.pixels.read(columns, j, k, values)?;
        self.values.apply(&mut values[before..]);
        Ok(())
    }
}

impl Mapped<'_> {
    /// The range of the pixel type that ITK would read the image as, if that holds whole numbers.
    fn integers(&self) -> Option<RangeInclusive<f64>> {
        let (Rescale { slope, intercept }, kind) = (self.values.mapping.rescale, self.pixels.kind());
        let count = 256_f64.powi(kind.width() as i32);
        match kind {
            PixelType::F32 | PixelType::F64 => None,
            _ if slope.fract() != 0.0 || intercept.fract() != 0.0 => None,
            _ if (slope, intercept) != (1.0, 0.0) => Some(f64::MIN..=f64::MAX),
            PixelType::I8 | PixelType::I16 | PixelType::I32 | PixelType::I64 => Some(-count / 2.0..=count / 2.0 - 1.0),
            _ => Some(0.0..=count - 1.0),
        }
    }
}

pub fn of_volume(
    extractor: &Extractor,
    regions: &[Region],
    lattice: &Lattice,
    image: &Image,
    progress: Progress,
) -> Result<Vec<Features>> {
    let mapped = Mapped { pixels: image.pixels, values: image.values()? };
    let mut volume = Volume { integers: mapped.integers(), ..volume(&mapped, lattice) };
    if extractor.needs_totals() && !regions.is_empty() {
        volume.totals = Some(Totals::of(&mapped, &volume.extent, progress.part(0.0..0.0))?);
    }
    measure(extractor, regions, lattice, &volume, progress)
}

fn volume<'a>(voxels: &'a dyn Voxels, lattice: &Lattice) -> Volume<'a> {
    Volume::new(voxels, lattice.size, [0, 1, 2].map(|axis| lattice.grid.axis(axis).norm()))
}

fn measure(
    extractor: &Extractor,
    regions: &[Region],
    lattice: &Lattice,
    volume: &Volume,
    progress: Progress,
) -> Result<Vec<Features>> {
    let (mut work, mut all) = (Workspace::default(), Vec::new());
    for (roi, region) in regions.iter().enumerate() {
        let mut mask = Mask::default();
        region.for_each_section(lattice, |k, runs| {
            runs.iter().try_for_each(|run| mask.push(run.columns(), run.row as usize, k))
        })?;
        let progress = progress.part(roi as f64 / regions.len() as f64..(roi + 1) as f64 / regions.len() as f64);
        push(&mut all, extractor.measure(volume, &mask, &mut work, progress).map_err(|error| error.at_roi(roi))?)?;
    }
    Ok(all)
}

/// The slices of one map so far, lowest first.
#[derive(Debug, Default)]
pub struct Surroundings {
    slices: Vec<Slice>,
    /// The heights of the slices whose pixels are kept.
    kept: Vec<f64>,
    least_gap: Option<f64>,
    /// The first slice's normal, and the heights that each ROI spans along it.
    normal: Point,
    spans: Vec<[f64; 2]>,
    integers: Option<RangeInclusive<f64>>,
}

#[derive(Debug)]
struct Slice {
    height: f64,
    origin: Point,
    totals: Totals,
    pixels: Block,
}

impl Voxels for Surroundings {
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        let (pixels, extent) = (&self.slices[k].pixels, self.slices[k].pixels.extent);
        if columns.start < extent.start[0] || columns.end > extent.end[0] || !extent.along(1).contains(&j) {
            let message = "its slices lie too unevenly for radiomics; pass it as one volume";
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        pixels.read(columns, j, 0, values)
    }
}

impl Surroundings {
    pub fn add(&mut self, extractor: &Extractor, regions: &[Region], plane: &Plane, image: &Image) -> Result<()> {
        let (mapped, reach) = (Mapped { pixels: image.pixels, values: image.values()? }, extractor.reach());
        if self.slices.is_empty() {
            let base = plane.grid.origin.dot(&plane.normal());
            self.spans = collect(regions.iter().map(|region| region.extent_on(&plane.grid).map(|end| base + end.z)))?;
            (self.normal, self.integers) = (plane.normal(), mapped.integers());
        }
        let mut totals = Totals::EMPTY;
        if extractor.needs_totals() {
            totals = Totals::of(&mapped, &Extent::of_size(image.pixels.size()), Progress::NONE)?;
        }
        let height = plane.grid.origin.dot(&self.normal);
        let at = self.place(height);
        self.slices.try_reserve(1)?;
        self.slices.insert(at, Slice { height, origin: plane.grid.origin, totals, pixels: Block::default() });
        let gaps = self.slices[at.saturating_sub(1)..].windows(2).take(2).map(|pair| pair[1].height - pair[0].height);
        self.least_gap = gaps.chain(self.least_gap).min_by(f64::total_cmp);

        let mut window = None;
        for (region, _) in regions.iter().zip(&self.spans).filter(|(_, span)| self.serves(at, span, reach)) {
            let own = self.window(region, plane, reach);
            window = Some(window.map_or(own, |other: Extent| Extent {
                start: [0, 1, 2].map(|axis| own.start[axis].min(other.start[axis])),
                end: [0, 1, 2].map(|axis| own.end[axis].max(other.end[axis])),
            }));
        }
        if let Some(extent) = window {
            let mut values = Vec::new();
            values.try_reserve_exact(extent.size().iter().product())?;
            extent.along(1).try_for_each(|j| mapped.read(extent.along(0), j, 0, &mut values))?;
            self.slices[at].pixels = Block { extent, values };
            self.integers = self.integers.take().filter(|_| mapped.integers().is_some());
            push(&mut self.kept, height)?;
        }
        // Each slice tells more of the spacing and of where the map ends.
        if self.slices.len().is_power_of_two() || self.slices.len().is_multiple_of(32) {
            self.drop_unneeded(reach);
        }
        Ok(())
    }

    pub fn measure(
        &self,
        extractor: &Extractor,
        regions: &[Region],
        lattice: &Lattice,
        progress: Progress,
    ) -> Result<Vec<Features>> {
        let totals = self.slices.iter().fold(Totals::EMPTY, |sum, slice| sum.merged(slice.totals));
        let totals = extractor.needs_totals().then_some(totals);
        let volume = Volume { integers: self.integers.clone(), totals, ..volume(self, lattice) };
        measure(extractor, regions, lattice, &volume, progress)
    }

    fn place(&self, height: f64) -> usize {
        self.slices.partition_point(|slice| slice.height < height)
    }

    fn drop_unneeded(&mut self, reach: Reach) {
        let mut kept = std::mem::take(&mut self.kept);
        kept.retain(|&height| {
            let at = self.place(height);
            let is_needed = self.spans.iter().any(|span| self.serves(at, span, reach));
            if !is_needed {
                self.slices[at].pixels = Block::default();
            }
            is_needed
        });
        self.kept = kept;
    }

    /// Whether an ROI may still read a slice, for all that the slices so far tell.
    fn serves(&self, at: usize, &[low, high]: &[f64; 2], reach: Reach) -> bool {
        let Some(gap) = self.least_gap else { return true };
        let (height, count) = (self.slices[at].height, self.slices.len());
        let margin = reach.mm + (reach.voxels + 1) as f64 * UNEVEN * gap;
        let is_near = height >= low - margin && height <= high + margin;
        is_near
            || at < reach.wrapped && count - self.place(high) <= reach.wrapped
            || count - at <= reach.wrapped && self.place(low) <= reach.wrapped
    }

    /// The pixels of a slice that an ROI may read.
    fn window(&self, region: &Region, plane: &Plane, reach: Reach) -> Extent {
        let mut window = Extent::of_size([plane.size[0], plane.size[1], 1]);
        let (Some(first), Some(last)) = (self.slices.first(), self.slices.last()) else { return window };
        // With a tilted gantry, the same column and row lie further aside on each slice.
        let (rise, [low, high]) = (plane.grid.inverse * (last.origin - first.origin), region.extent_on(&plane.grid));
        for axis in 0..2 {
            let drift = (rise[axis].abs() + ROUNDING) / rise.z * low.z.abs().max(high.z.abs());
            let margin = drift + reach.mm / plane.grid.axis(axis).norm() + (reach.voxels + 1) as f64;
            let (start, end) = (low[axis] - margin, high[axis] + margin);
            let wraps = reach.wrapped > 0 && (start < 0.0 || end > plane.size[axis] as f64 - 1.0);
            let own = whole_numbers(start, end, plane.size[axis]);
            if margin.is_finite() && !wraps {
                (window.start[axis], window.end[axis]) = (own.start.min(own.end) as usize, own.end as usize);
            }
        }
        window
    }
}
