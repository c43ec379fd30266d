//! The symmetric product XᵀX of centred series, on panels of eight ROIs.
//!
//! One pass finds each series' mean and range. A second centres a block of time points into a buffer that stays in
//! cache, and adds that block's products to the upper triangle, a tile of registers at a time.

use crate::Result;
use crate::numeric::lanes::{LANES, dispatch, ln, load};
use crate::numeric::refill;
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// Time points in a block: three panels of them fit the first-level cache.
const BLOCK: usize = 128;
/// Time points read from one panel before the next: few enough for the prefetcher to follow each row.
const SWEEP: usize = 8;

/// Aligned, since a load that straddles two cache lines costs double.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

/// Eight ROIs of the network.
#[derive(Clone, Copy, Default)]
struct Panel {
    /// Where each series starts.
    starts: [usize; LANES],
    /// Whether one load fetches all eight.
    adjacent: bool,
    mean: Lanes,
    lowest: Lanes,
    highest: Lanes,
    /// NaN for an ROI that is left out.
    inverse_norm: Lanes,
}

pub struct Range {
    pub mean: f64,
    pub lowest: f64,
    pub highest: f64,
}

#[derive(Default)]
pub struct Kernel {
    panels: Vec<Panel>,
    /// The offset of each measured time point.
    times: Vec<usize>,
    /// Panels × the block's time points.
    block: Vec<Lanes>,
    /// See [`tile`].
    products: Vec<Lanes>,
}

/// Where the eight rows of products between panels `a` ≤ `b` start.
#[inline(always)]
fn tile(a: usize, b: usize) -> usize {
    (b * (b + 1) / 2 + a) * LANES
}

impl Panel {
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, series: &[f64], time: usize) -> f64x8<S> {
        if self.adjacent {
            load(simd, series, self.starts[0] + time)
        } else {
            f64x8::from_fn(simd, |lane| series[self.starts[lane] + time])
        }
    }
}

impl Kernel {
    /// Finds the network in a recording, given (time, ROI) strides. Returns the number of measured time points.
    pub fn locate(
        &mut self,
        series: &[f64],
        columns: &[Option<usize>],
        time_points: usize,
        (time_stride, roi_stride): (usize, usize),
    ) -> Result<usize> {
        refill(&mut self.panels, columns.len().div_ceil(LANES), Panel::default())?;
        for (panel, columns) in self.panels.iter_mut().zip(columns.chunks(LANES)) {
            // An absent ROI or a spare lane reads the first series; nothing uses the result.
            panel.starts = std::array::from_fn(|lane| columns.get(lane).copied().flatten().unwrap_or(0) * roi_stride);
            panel.adjacent = panel.starts.windows(2).all(|pair| pair[1] == pair[0] + 1);
        }
        let measured = |&time: &usize| {
            let value = |column: usize| series[column * roi_stride + time];
            // Zeros mean censoring only across the whole recording: a few ROIs may be 0 together by chance.
            columns.iter().flatten().any(|&column| !value(column).is_nan())
                && (0..series.len() / time_points).any(|column| value(column).abs() > 0.0)
        };
        self.times.clear();
        self.times.try_reserve(time_points)?;
        self.times.extend((0..time_points).map(|time| time * time_stride).filter(measured));
        Ok(self.times.len())
    }

    /// Finds each series' [`Range`].
    pub fn survey(&mut self, level: Level, series: &[f64]) {
        dispatch!(level, simd => self.survey_with(simd, series));
    }

    #[inline(always)]
    fn survey_with<S: Simd>(&mut self, simd: S, series: &[f64]) {
        for panel in &mut self.panels {
            let first = Lanes(*panel.read(simd, series, self.times[0]));
            (panel.lowest, panel.highest) = (first, first);
        }
        let share = (self.times.len() as f64).recip();
        for times in self.times.chunks(SWEEP) {
            for panel in &mut self.panels {
                let mut sum = f64x8::splat(simd, 0.0);
                let (mut lowest, mut highest) = (vector(simd, &panel.lowest), vector(simd, &panel.highest));
                for &time in times {
                    let values = panel.read(simd, series, time);
                    (sum, lowest, highest) = (sum + values, lowest.min(values), highest.max(values));
                }
                panel.mean = Lanes(*sum.mul_add(share, vector(simd, &panel.mean)));
                (panel.lowest, panel.highest) = (Lanes(*lowest), Lanes(*highest));
            }
        }
    }

    pub fn range(&self, roi: usize) -> Range {
        let (panel, lane) = (&self.panels[roi / LANES], roi % LANES);
        Range { mean: panel.mean.0[lane], lowest: panel.lowest.0[lane], highest: panel.highest.0[lane] }
    }

    pub fn series_of(&self, roi: usize, series: &[f64]) -> impl Iterator<Item = f64> {
        let start = self.panels[roi / LANES].starts[roi % LANES];
        self.times.iter().map(move |time| series[start + time])
    }

    /// Makes every correlation of `roi` NaN.
    pub fn exclude(&mut self, roi: usize) {
        self.panels[roi / LANES].mean.0[roi % LANES] = f64::NAN;
    }

    /// Writes the upper triangle of the correlation matrix, row by row.
    pub fn correlate(&mut self, level: Level, series: &[f64], rois: usize, triangle: &mut [f64]) -> Result<()> {
        let panels = self.panels.len();
        refill(&mut self.products, tile(0, panels), Lanes::default())?;
        refill(&mut self.block, panels * BLOCK.min(self.times.len()), Lanes::default())?;
        dispatch!(level, simd => self.correlate_with(simd, series, rois, triangle));
        Ok(())
    }

    #[inline(always)]
    fn correlate_with<S: Simd>(&mut self, simd: S, series: &[f64], rois: usize, triangle: &mut [f64]) {
        for times in self.times.chunks(BLOCK) {
            let block = &mut self.block[..self.panels.len() * times.len()];
            centre(simd, series, &self.panels, times, block);
            // AVX-512 has registers for 24 running sums of eight lanes, and the others for 4.
            if S::f64s::LEN == LANES {
                add_block::<S, 8, 3>(simd, block, times.len(), &mut self.products);
            } else {
                add_block::<S, 4, 1>(simd, block, times.len(), &mut self.products);
            }
        }
        self.normalise(simd, rois, triangle);
    }

    #[inline(always)]
    fn normalise<S: Simd>(&mut self, simd: S, rois: usize, mut triangle: &mut [f64]) {
        for (a, panel) in self.panels.iter_mut().enumerate() {
            let diagonal = &self.products[tile(a, a)..];
            panel.inverse_norm = Lanes(std::array::from_fn(|lane| diagonal[lane].0[lane].sqrt().recip()));
        }
        for roi in 0..rois {
            let (a, lane) = (roi / LANES, roi % LANES);
            for (b, panel) in self.panels.iter().enumerate().skip(a) {
                let scale = vector(simd, &panel.inverse_norm) * self.panels[a].inverse_norm.0[lane];
                let values = vector(simd, &self.products[tile(a, b) + lane]) * scale;
                // Unlike min and max, this keeps a NaN.
                let values = values.abs().simd_gt(1.0).select(f64x8::splat(simd, 1.0).copysign(values), values);
                let wanted = &values.as_slice()[if b == a { lane + 1 } else { 0 }..LANES.min(rois - b * LANES)];
                let (written, rest) = triangle.split_at_mut(wanted.len());
                match written.len() {
                    LANES => values.store_slice(written),
                    _ => written.copy_from_slice(wanted),
                }
                triangle = rest;
            }
        }
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array_ref(simd, &lanes.0)
}

/// Fills `block` with the series less their means. Dividing by the range keeps the squares in bounds.
#[inline(always)]
fn centre<S: Simd>(simd: S, series: &[f64], panels: &[Panel], times: &[usize], block: &mut [Lanes]) {
    for (sweep, swept) in times.chunks(SWEEP).enumerate() {
        for (panel, centred) in panels.iter().zip(block.chunks_exact_mut(times.len())) {
            let mean = vector(simd, &panel.mean);
            let scale = f64x8::splat(simd, 1.0) / (vector(simd, &panel.highest) - vector(simd, &panel.lowest));
            for (&time, centred) in swept.iter().zip(&mut centred[sweep * SWEEP..]) {
                *centred = Lanes(*((panel.read(simd, series, time) - mean) * scale));
            }
        }
    }
}

/// Adds the products of each pair of panels, `WIDE` panels at once where they lie above the diagonal.
#[inline(always)]
fn add_block<S: Simd, const ROWS: usize, const WIDE: usize>(simd: S, block: &[Lanes], len: usize, sums: &mut [Lanes]) {
    let mut end = block.len() / len;
    while end > 0 {
        let start = end.saturating_sub(WIDE);
        for a in 0..start {
            add_tile::<S, ROWS, WIDE>(simd, block, len, (a, start), sums);
        }
        for b in start..end {
            for a in start..=b {
                add_tile::<S, ROWS, 1>(simd, block, len, (a, b), sums);
            }
        }
        end = start;
    }
}

/// Adds the products of panel `a` with the `WIDE` panels from `b` on.
#[inline(always)]
fn add_tile<S: Simd, const ROWS: usize, const WIDE: usize>(
    simd: S,
    block: &[Lanes],
    len: usize,
    (a, b): (usize, usize),
    products: &mut [Lanes],
) {
    let left = &block[a * len..][..len];
    let right: [&[Lanes]; WIDE] = std::array::from_fn(|offset| &block[(b + offset) * len..][..len]);
    for first in (0..LANES).step_by(ROWS) {
        let mut sums = [[f64x8::splat(simd, 0.0); ROWS]; WIDE];
        for (time, left) in left.iter().enumerate() {
            let mut columns = [f64x8::splat(simd, 0.0); WIDE];
            for (column, right) in columns.iter_mut().zip(right) {
                *column = vector(simd, &right[time]);
            }
            for row in 0..ROWS {
                let value = f64x8::splat(simd, left.0[first + row]);
                for (sums, column) in sums.iter_mut().zip(columns) {
                    sums[row] = column.mul_add(value, sums[row]);
                }
            }
        }
        for (offset, sums) in sums.into_iter().enumerate() {
            for (total, sum) in products[tile(a, b + offset) + first..][..ROWS].iter_mut().zip(sums) {
                *total = Lanes(*(vector(simd, total) + sum));
            }
        }
    }
}

/// atanh of each value, none of which is ±1. A NaN stays one.
pub fn fisher_z(level: Level, values: &mut [f64]) {
    let (vectors, rest) = values.as_chunks_mut::<LANES>();
    rest.iter_mut().for_each(|value| *value = value.atanh());
    dispatch!(level, simd => {
        for values in vectors {
            let r = f64x8::load_array_ref(simd, values);
            let z = ln((r + 1.0) / (-r + 1.0)) * 0.5;
            r.abs().simd_lt(1.0).select(z, r).store_array(values);
        }
    });
}
