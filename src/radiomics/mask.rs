//! The voxels of one ROI.

use super::{Extent, Voxels};
use crate::Result;
use crate::numeric::make_room;
use std::ops::Range;

/// Voxels `start..end` of row `j` of slice `k`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    pub j: usize,
    pub k: usize,
}

impl Span {
    pub fn len(&self) -> usize {
        self.end - self.start
    }
}

/// A list of an ROI's values follows the order of its voxels here.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    pub(super) spans: Vec<Span>,
    pub(super) bounds: Extent,
    pub(super) count: usize,
}

impl Mask {
    /// Adds voxels of row `j` of slice `k`. They must come in order: by slice, row and column.
    pub fn push(&mut self, columns: Range<usize>, j: usize, k: usize) -> Result<()> {
        let Range { start, end } = columns;
        if start >= end {
            return Ok(());
        }
        let (low, high) = ([start, j, k], [end, j + 1, k + 1]);
        let old = if self.spans.is_empty() { Extent { start: low, end: high } } else { self.bounds };
        self.bounds.start = [0, 1, 2].map(|axis| old.start[axis].min(low[axis]));
        self.bounds.end = [0, 1, 2].map(|axis| old.end[axis].max(high[axis]));
        self.count += end - start;
        match self.spans.last_mut() {
            Some(last) if (last.k, last.j, last.end) == (k, j, start) => last.end = end,
            last => {
                assert!(last.is_none_or(|last| (last.k, last.j, last.end) < (k, j, start)), "voxels out of order");
                self.spans.try_reserve(1)?;
                self.spans.push(Span { start, end, j, k });
            }
        }
        Ok(())
    }

    pub(super) fn gather(&self, voxels: &dyn Voxels, values: &mut Vec<f64>) -> Result<()> {
        make_room(values, self.count)?;
        self.spans.iter().try_for_each(|span| voxels.read(span.start..span.end, span.j, span.k, values))
    }

    /// The voxels whose values pass a test.
    pub(super) fn filtered(&self, mut values: &[f64], keeps: impl Fn(f64) -> bool) -> Result<Self> {
        let mut kept = Self::default();
        for span in &self.spans {
            let (own, mut start);
            ((own, values), start) = (values.split_at(span.len()), span.start);
            for (at, _) in own.iter().enumerate().filter(|&(_, &value)| !keeps(value)) {
                kept.push(start..span.start + at, span.j, span.k)?;
                start = span.start + at + 1;
            }
            kept.push(start..span.end, span.j, span.k)?;
        }
        Ok(kept)
    }

    pub(super) fn cropped(&self, extent: &Extent) -> Result<Self> {
        let mut kept = Self::default();
        for span in
            self.spans.iter().filter(|span| extent.along(1).contains(&span.j) && extent.along(2).contains(&span.k))
        {
            kept.push(span.start.max(extent.start[0])..span.end.min(extent.end[0]), span.j, span.k)?;
        }
        Ok(kept)
    }

    pub(super) fn row(&self, j: usize, k: usize) -> &[Span] {
        let rest = &self.spans[self.spans.partition_point(|span| (span.k, span.j) < (k, j))..];
        &rest[..rest.iter().take_while(|span| (span.k, span.j) == (k, j)).count()]
    }
}
