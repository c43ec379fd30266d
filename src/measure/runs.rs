//! Stretches of voxels along rows.

use super::geometry::Point;
use super::lists::push;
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
    pub(super) fn ends(&self) -> [Point; 2] {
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

/// The place in a sorted list of the run that holds a voxel.
pub fn run_at(runs: &[Run], slice: u32, row: u32, column: u32) -> Option<usize> {
    let after = runs.partition_point(|run| (run.slice, run.row, run.start) <= (slice, row, column));
    after.checked_sub(1).filter(|&at| (runs[at].slice, runs[at].row) == (slice, row) && column < runs[at].end)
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

/// Sorts runs, and joins those that touch or overlap.
pub fn merge_runs(runs: &mut Vec<Run>) {
    runs.sort_unstable();
    runs.dedup_by(|next, kept| {
        let joins = (next.slice, next.row) == (kept.slice, kept.row) && next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
}

/// The indices below `count` that lie from `low` to `high`.
pub fn whole_numbers(low: f64, high: f64, count: usize) -> Range<u32> {
    low.ceil() as u32..((high.floor() + 1.0) as u32).min(count as u32)
}
