//! What a method sees of a patient: some of the columns or a few combinations of all, and some of the ROIs.

#[cfg(feature = "train")]
mod fit;

use super::Sample;
use crate::Result;
use crate::numeric::lanes::{Padded, dispatch, dot, padded};
use crate::numeric::{make_room, refill};
use fearless_simd::Simd;

#[derive(Clone, Debug)]
pub enum View {
    All,
    Columns(Vec<usize>),
    Axes(Vec<Padded>),
}

/// Holds the rows that a view or a selection gives.
#[derive(Default)]
pub struct Viewed {
    values: Vec<f64>,
    raw: Vec<f64>,
    gaps: Vec<bool>,
    xyz_mm: Vec<f64>,
}

impl Viewed {
    /// Makes room to select all the ROIs of `sample`, with or without gaps.
    pub fn reserve(&mut self, sample: &Sample) -> Result<()> {
        make_room(&mut self.values, sample.values.len())?;
        make_room(&mut self.raw, sample.raw.len())?;
        make_room(&mut self.gaps, sample.values.len())?;
        make_room(&mut self.xyz_mm, sample.xyz_mm.len())
    }

    /// Some ROIs, as a patient of their own. It needs the room of [`Self::reserve`].
    pub fn select<'a>(&'a mut self, sample: &Sample<'a>, rois: &[usize]) -> Sample<'a> {
        fn pick<T: Copy>(all: &[T], count: usize, rois: &[usize], picked: &mut Vec<T>) {
            let width = all.len() / count;
            picked.clear();
            rois.iter().for_each(|roi| picked.extend_from_slice(&all[roi * width..][..width]));
        }
        pick(sample.values, sample.count, rois, &mut self.values);
        pick(sample.raw, sample.count, rois, &mut self.raw);
        pick(sample.gaps, sample.count, rois, &mut self.gaps);
        pick(sample.xyz_mm, sample.count, rois, &mut self.xyz_mm);
        let Self { values, raw, gaps, xyz_mm } = self;
        Sample {
            count: rois.len(),
            values,
            raw,
            gaps: if gaps.contains(&true) { gaps } else { &[] },
            xyz_mm,
            ..*sample
        }
    }
}

impl View {
    /// How many features a method sees, of a table with `width`.
    pub fn width(&self, width: usize) -> usize {
        match self {
            Self::All => width,
            Self::Columns(columns) => columns.len(),
            Self::Axes(axes) => axes.len(),
        }
    }

    pub fn is_sound(&self, width: usize) -> bool {
        match self {
            Self::All => true,
            Self::Columns(columns) => !columns.is_empty() && columns.iter().all(|&column| column < width),
            Self::Axes(axes) => !axes.is_empty() && axes.iter().all(|axis| axis.len() == width),
        }
    }

    #[inline]
    pub fn of<'a>(&self, sample: &Sample<'a>, viewed: &'a mut Viewed) -> Result<Sample<'a>> {
        if let Self::All = self {
            return Ok(*sample);
        }
        let width = self.width(sample.width);
        refill(&mut viewed.values, sample.count * padded(width), 0.0)?;
        refill(&mut viewed.gaps, viewed.values.len(), false)?;
        dispatch!(sample.level, simd => {
            for (roi, values) in viewed.values.chunks_exact_mut(padded(width)).enumerate() {
                self.project(simd, sample.row(roi), values);
            }
        });
        if let (Self::Columns(columns), false) = (self, sample.gaps.is_empty()) {
            for (roi, gaps) in viewed.gaps.chunks_exact_mut(padded(width)).enumerate() {
                gaps.iter_mut().zip(columns).for_each(|(gap, &column)| *gap = sample.is_missing(roi, column));
            }
        }
        let gaps = if !sample.gaps.is_empty() && viewed.gaps.contains(&true) { &viewed.gaps[..] } else { &[] };
        Ok(Sample { width, values: &viewed.values, raw: &[], gaps, ..*sample })
    }

    /// Writes what the view gives of one padded row, and leaves the padding of `out` as it is.
    #[inline(always)]
    pub fn project<S: Simd>(&self, simd: S, row: &[f64], out: &mut [f64]) {
        match self {
            Self::All => out.copy_from_slice(row),
            Self::Columns(columns) => out.iter_mut().zip(columns).for_each(|(value, &column)| *value = row[column]),
            Self::Axes(axes) => {
                for (value, axis) in out.iter_mut().zip(axes) {
                    *value = dot(simd, axis, row);
                }
            }
        }
    }

    pub fn uses(&self, column: usize) -> bool {
        match self {
            Self::All => true,
            Self::Columns(columns) => columns.contains(&column),
            Self::Axes(axes) => axes.iter().any(|axis| axis[column] != 0.0),
        }
    }
}
