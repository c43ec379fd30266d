//! A set of voxels, held as runs along the rows of its own lattice.

use super::geometry::{Grid, Point};
use super::push;
use crate::Result;
use std::ops::Range;

/// Voxels `start..end` of a row. Runs sort by slice, row and start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub slice: u32,
    pub row: u32,
    pub start: u32,
    pub end: u32,
}

impl Run {
    pub fn columns(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The first and last voxel.
    fn ends(&self) -> [Point; 2] {
        [self.start, self.end - 1].map(|i| Point::new(i.into(), self.row.into(), self.slice.into()))
    }
}

pub fn voxel_count(runs: &[Run]) -> u64 {
    runs.iter().map(|run| u64::from(run.end - run.start)).sum()
}

/// Where the runs of one row stand in a sorted list.
pub fn row_of(runs: &[Run], slice: u32, row: u32) -> Range<usize> {
    let start = runs.partition_point(|run| (run.slice, run.row) < (slice, row));
    start..start + runs[start..].iter().take_while(|run| (run.slice, run.row) == (slice, row)).count()
}

pub fn contains(runs: &[Run], slice: u32, row: u32, column: u32) -> bool {
    let after = runs.partition_point(|run| (run.slice, run.row, run.start) <= (slice, row, column));
    runs[..after].last().is_some_and(|run| (run.slice, run.row) == (slice, row) && column < run.end)
}

/// Appends a run, or lengthens the last one if they touch.
#[inline]
pub fn append(runs: &mut Vec<Run>, run: Run) -> Result<()> {
    match runs.last_mut() {
        Some(last) if (last.slice, last.row, last.end) == (run.slice, run.row, run.start) => last.end = run.end,
        _ => push(runs, run)?,
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub struct Region {
    pub grid: Grid,
    /// Sorted, and not empty.
    runs: Vec<Run>,
    voxels: u64,
    /// The lowest and highest index along each axis.
    bounds: [Point; 2],
}

impl Region {
    pub fn new(grid: Grid, runs: Vec<Run>) -> Self {
        let nothing = [Point::repeat(f64::MAX), Point::repeat(f64::MIN)];
        let bounds = runs.iter().flat_map(Run::ends).fold(nothing, |[low, high], end| [low.inf(&end), high.sup(&end)]);
        Self { grid, voxels: voxel_count(&runs), runs, bounds }
    }

    pub fn volume(&self) -> f64 {
        self.voxels as f64 * self.grid.voxel_volume()
    }

    pub fn centroid(&self) -> Point {
        // Sums of half-integers are exact, so the order of the runs does not matter.
        let weighted = |run: &Run| run.ends().iter().sum::<Point>() * (0.5 * f64::from(run.end - run.start));
        self.grid.to_mm(self.runs.iter().map(weighted).sum::<Point>() / self.voxels as f64)
    }

    /// The corners of a box around the whole voxels, in the indices of another lattice.
    pub fn extent_on(&self, other: &Grid) -> [Point; 2] {
        let [low, high] = self.bounds;
        let centre = other.to_index(self.grid.to_mm((low + high) / 2.0));
        let half = (other.inverse * self.grid.axes).abs() * ((high - low) / 2.0).add_scalar(0.5 + 2.0 * NUDGE);
        [centre - half, centre + half]
    }

    /// Whether every voxel's centre lies in an image.
    pub fn lies_in(&self, grid: &Grid, size: [usize; 3]) -> bool {
        let (shift, turn) = (grid.to_index(self.grid.origin), grid.inverse * self.grid.axes);
        let inside =
            |index: Point| (0..3).all(|a| index[a] >= -0.5 - NUDGE && index[a] <= size[a] as f64 - 0.5 + NUDGE);
        self.runs.iter().flat_map(Run::ends).all(|end| inside(shift + turn * end))
    }

    /// Sets `section` to the pixels of slice 0 of `plane` whose centres lie in this region, as sorted runs.
    pub fn section(&self, plane: &Grid, size: [usize; 2], section: &mut Vec<Run>) -> Result<()> {
        section.clear();
        let [low, high] = self.extent_on(plane);
        if low.z > 0.0 || high.z < 0.0 {
            return Ok(());
        }
        // Pixel (u, v) lies in the voxel floor(corner + u·across + v·down).
        let corner = self.grid.to_index(plane.origin).add_scalar(0.5) + self.nudge();
        let [across, down] = [0, 1].map(|axis| self.grid.inverse * plane.axis(axis));
        let columns = whole_numbers(low.x, high.x, size[0]);
        if columns.is_empty() {
            return Ok(());
        }
        for row in whole_numbers(low.y, high.y, size[1]) {
            let start = corner + down * f64::from(row);
            let voxel = |column: u32| (start + across * f64::from(column)).map(f64::floor);
            let (first, last) = (voxel(columns.start), voxel(columns.end - 1));
            if first.yz() == last.yz() && first.x != last.x {
                // The row runs along one of ours, so runs map to runs.
                if first.y < 0.0 || first.z < 0.0 {
                    continue;
                }
                let ours = &self.runs[row_of(&self.runs, first.z as u32, first.y as u32)];
                for n in 0..ours.len() {
                    let run = ours[if across.x > 0.0 { n } else { ours.len() - 1 - n }];
                    let [a, b] = [run.start, run.end].map(|edge| (f64::from(edge) - start.x) / across.x);
                    let [start, end] = [a.min(b), a.max(b)].map(|u| (u.ceil() as u32).min(size[0] as u32));
                    if start < end {
                        append(section, Run { slice: 0, row, start, end })?;
                    }
                }
            } else {
                for column in columns.clone().filter(|&column| self.holds(voxel(column))) {
                    append(section, Run { slice: 0, row, start: column, end: column + 1 })?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn holds(&self, voxel: Point) -> bool {
        (0..3).all(|a| voxel[a] >= self.bounds[0][a] && voxel[a] <= self.bounds[1][a])
            && contains(&self.runs, voxel.z as u32, voxel.y as u32, voxel.x as u32)
    }

    /// Settles a point on the face between two voxels. The direction is fixed in the patient, so that the answer
    /// depends neither on rounding nor on how the mask is stored.
    fn nudge(&self) -> Point {
        (self.grid.axes.transpose() * Point::new(1.0, 0.73, 0.41)).map(|along| NUDGE.copysign(along))
    }

    /// The share of this region's voxels whose centres lie in another region.
    pub fn share_in(&self, other: &Self) -> Result<f64> {
        let size = [0, 1].map(|axis| self.bounds[1][axis] as usize + 1);
        let (mut section, mut shared) = (Vec::new(), 0);
        for ours in self.runs.chunk_by(|a, b| a.slice == b.slice) {
            other.section(&self.grid.at_slice(ours[0].slice as usize), size, &mut section)?;
            let (mut a, mut b) = (0, 0);
            while let (Some(x), Some(y)) = (ours.get(a), section.get(b)) {
                if x.row == y.row {
                    shared += u64::from(x.end.min(y.end).saturating_sub(x.start.max(y.start)));
                }
                if (x.row, x.end) < (y.row, y.end) { a += 1 } else { b += 1 }
            }
        }
        Ok(shared as f64 / self.voxels as f64)
    }
}

/// In voxels.
const NUDGE: f64 = 2.345e-3;

/// The indices below `count` that lie from `low` to `high`.
pub fn whole_numbers(low: f64, high: f64, count: usize) -> Range<u32> {
    low.ceil() as u32..((high.floor() + 1.0) as u32).min(count as u32)
}
