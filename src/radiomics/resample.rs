//! Moves an ROI and its padding to a lattice of another spacing. The new lattice starts at the image's first corner,
//! so it does not depend on the ROI.

use super::filters::{Buffers, read_plane, transpose};
use super::settings::Interpolator;
use super::volume::checked_count;
use super::{Block, Extent, Mask, Reach, Settings, Volume};
use crate::numeric::lanes::{dispatch, padded};
use crate::numeric::{make_room, refill, set_len};
use crate::{Progress, Result};
use fearless_simd::Level;
use std::ops::Range;

/// The pole of the cubic B-spline's inverse filter, √3 − 2.
const POLE: f64 = -0.267_949_192_431_122_7;
/// Voxels after which the pole's power is under 1e-9.
const SPLINE_MARGIN: usize = 16;
/// Rounding must not decide a tie between two voxels, nor take a whole number to the one below.
const TIE: f64 = 1e-9;

pub fn reach(settings: &Settings, spacing: [f64; 3]) -> Reach {
    let steps = settings.pad_distance + 2;
    // An axis keeps its spacing if that is asked for, or if the ROI is one voxel thick along it.
    let mm = steps as f64 * spacing.into_iter().fold(0.0, f64::max);
    Reach { mm, voxels: SPLINE_MARGIN + 3 + steps, wrapped: 0 }
}

pub struct Resampling {
    pub spacing: [f64; 3],
    axes: [Axis; 3],
}

struct Axis {
    /// The old voxels that are read.
    source: Range<usize>,
    points: Vec<Point>,
    is_spline: bool,
}

/// A new voxel along one axis.
struct Point {
    /// The old voxel that it lies in, or one past the last.
    nearest: usize,
    /// Places in `source`, and their weights. Outside the image the weights are 0.
    taps: [(usize, f64); 4],
}

impl Resampling {
    /// `None` if the spacing stays as it is.
    pub fn new(settings: &Settings, volume: &Volume, bounds: &Extent) -> Result<Option<Self>> {
        let Some(asked) = settings.spacing else { return Ok(None) };
        let (old, size) = (volume.spacing, volume.extent.size());
        let spacing = [0, 1, 2].map(|a| if asked[a] == 0.0 || bounds.size()[a] == 1 { old[a] } else { asked[a] });
        if (0..3).all(|a| (old[a] - spacing[a]).abs() <= 1e-8 + 1e-5 * spacing[a]) {
            return Ok(None);
        }
        let ranges = [0, 1, 2].map(|a| {
            let (ratio, pad) = (old[a] / spacing[a], settings.pad_distance as f64);
            let first = ((bounds.start[a] as f64 - 0.5) * ratio - pad).floor().max(0.0);
            let last = ((bounds.end[a] as f64 - 0.5) * ratio + pad).ceil().min((size[a] as f64 * ratio).ceil() - 1.0);
            first as usize..(last + 1.0) as usize
        });
        // A spacing so fine that the indices overflow leaves a range empty.
        checked_count(ranges.each_ref().map(|range| if range.is_empty() { usize::MAX } else { range.len() }))?;
        let axis = |a: usize| Axis::new(ranges[a].clone(), spacing[a] / old[a], size[a], settings.interpolator);
        Ok(Some(Self { spacing, axes: [axis(0)?, axis(1)?, axis(2)?] }))
    }

    pub fn mask(&self, mask: &Mask) -> Result<Mask> {
        let ([columns, rows, slices], mut moved) = (self.axes.each_ref().map(|axis| &axis.points), Mask::default());
        let column = |old: usize| columns.partition_point(|point| point.nearest < old);
        for (k, slice) in slices.iter().enumerate() {
            for (j, row) in rows.iter().enumerate() {
                for span in mask.row(row.nearest, slice.nearest) {
                    moved.push(column(span.start)..column(span.end), j, k)?;
                }
            }
        }
        Ok(moved)
    }

    pub fn image(&self, volume: &Volume, buffers: &mut Buffers, progress: Progress) -> Result<Block> {
        let ([x, y, z], [plane, rows, turned, stack, resampled, ..]) = (&self.axes, buffers);
        let size = self.axes.each_ref().map(|axis| axis.points.len());
        let (width, height) = (padded(x.source.len()), padded(size[1]));
        let area = size[0] * height;
        checked_count([size[0], height, z.source.len()])?;
        checked_count([width, height, 1])?;
        set_len(stack, area * z.source.len())?;
        refill(rows, height * width, 0.0)?;
        set_len(turned, height * width)?;
        for (k, slice) in z.source.clone().zip(stack.chunks_exact_mut(area)) {
            progress.report(0.0)?;
            read_plane(volume.voxels, x.source.clone(), y.source.clone(), k, plane)?;
            y.apply(plane, width, rows);
            transpose(rows, width, turned);
            x.apply(&mut turned[..x.source.len() * height], height, slice);
        }
        set_len(resampled, area * size[2])?;
        z.apply(stack, area, resampled);

        let mut values = Vec::new();
        make_room(&mut values, size.iter().product())?;
        for slice in resampled.chunks_exact(area) {
            (0..size[1]).for_each(|j| values.extend(slice[j..].iter().step_by(height)));
        }
        if let Some(range) = &volume.integers {
            let (low, high) = (*range.start(), *range.end());
            values.iter_mut().for_each(|value| *value = (*value + TIE.copysign(*value)).clamp(low, high) as i64 as f64);
        }
        Ok(Block { extent: Extent::of_size(size), values })
    }
}

impl Axis {
    /// `step` is the new spacing in old voxels, of which the image has `size`.
    fn new(range: Range<usize>, step: f64, size: usize, interpolator: Interpolator) -> Result<Self> {
        let place = |index: usize| (index as f64 + 0.5) * step - 0.5;
        let is_spline = interpolator == Interpolator::BSpline;
        let margin = 2 + if is_spline { SPLINE_MARGIN } else { 0 };
        let [first, last] = [range.start, range.end - 1].map(|index| (place(index) as usize).min(size - 1));
        let source = first.saturating_sub(margin)..(last + margin + 1).min(size);
        let mut points = Vec::new();
        make_room(&mut points, range.len())?;
        for place in range.map(place) {
            let nearest = ((place + 0.5 + TIE) as usize).min(size);
            let (below, t) = (place.floor() as isize, place - place.floor());
            let clamped = |index: isize| index.clamp(0, size as isize - 1) as usize - source.start;
            let taps = match interpolator {
                _ if nearest == size => [(0, 0.0); 4],
                Interpolator::Nearest => [(nearest - source.start, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)],
                Interpolator::Linear => [(clamped(below), 1.0 - t), (clamped(below + 1), t), (0, 0.0), (0, 0.0)],
                Interpolator::BSpline => {
                    let near = |t: f64| 2.0 / 3.0 - t * t * (1.0 - t / 2.0);
                    let weights = [(1.0 - t).powi(3) / 6.0, near(t), near(1.0 - t), t.powi(3) / 6.0];
                    [0, 1, 2, 3].map(|tap| (mirrored(below - 1 + tap as isize, size) - source.start, weights[tap]))
                }
            };
            points.push(Point { nearest, taps });
        }
        Ok(Self { source, points, is_spline })
    }

    /// Interpolates between the rows of `input`, which it overwrites.
    fn apply(&self, input: &mut [f64], width: usize, output: &mut [f64]) {
        dispatch!(Level::new(), _ => {
            if self.is_spline {
                to_coefficients(input, width);
            }
            for (point, row) in self.points.iter().zip(output.chunks_exact_mut(width)) {
                let [a, b, c, d] = point.taps.map(|(at, _)| &input[at * width..][..width]);
                let [p, q, r, s] = point.taps.map(|(_, weight)| weight);
                for (i, value) in row.iter_mut().enumerate() {
                    *value = p * a[i] + q * b[i] + r * c[i] + s * d[i];
                }
            }
        });
    }
}

/// Reflects an index about the first and the last voxel.
fn mirrored(index: isize, size: usize) -> usize {
    let period = (2 * size - 2).max(1);
    let index = index.rem_euclid(period as isize) as usize;
    index.min(period - index)
}

/// Replaces each column by the coefficients of the cubic B-spline through it, with mirrored ends (Unser, 1999).
#[inline(always)]
fn to_coefficients(values: &mut [f64], width: usize) {
    let rows = values.len() / width;
    if rows < 2 {
        return;
    }
    let mut mix = |target: usize, keep: f64, source: usize, take: f64| {
        let ranges = [target, source].map(|row| row * width..(row + 1) * width);
        if let Ok([target, source]) = values.get_disjoint_mut(ranges) {
            target.iter_mut().zip(source).for_each(|(target, source)| *target = keep * *target + take * *source);
        }
    };
    // The causal filter starts from its sum over one period of the mirrored column, or as much as matters.
    let (period, mut power) = (2 * rows - 2, 1.0);
    for step in 1..period.min(2 * SPLINE_MARGIN) {
        power *= POLE;
        mix(0, 1.0, mirrored(step as isize, rows), power);
    }
    mix(0, 6.0 / (1.0 - POLE.powi(period.min(2 * SPLINE_MARGIN) as i32)), 1, 0.0);
    (1..rows).for_each(|row| mix(row, 6.0, row - 1, POLE));
    let end = POLE / (POLE * POLE - 1.0);
    mix(rows - 1, end, rows - 2, end * POLE);
    (0..rows - 1).rev().for_each(|row| mix(row, -POLE, row + 1, POLE));
}
