//! What a patient's other ROIs look like: all of them, and those nearby.
//!
//! Each mean is shrunk toward 0, which is what a lone ROI has, so that it holds for any subset of the ROIs.

use crate::Result;
use crate::method::view::View;
use crate::numeric::lanes::{exp, load, padded, starts, store};
use crate::numeric::set_len;
use fearless_simd::{Simd, f64x8, prelude::*};

/// Over all the other ROIs, the near ones, and the very near ones.
pub const MOST_MEANS: usize = 3;
/// A near ROI's weight falls by a factor e over this many spacings. A very near one's weight is the cube of that.
const NEAR_SPACINGS: f64 = 2.0;
/// The weight of the 0 toward which the neighbours' means are shrunk.
const EMPTY_WEIGHT: f64 = 0.3;

#[derive(Clone, Debug)]
pub struct Context {
    /// The part of the encoded row that is averaged: what varies within patients.
    pub view: View,
    /// The median distance to the nearest neighbour in training. Without it, positions are not used.
    pub spacing_mm: Option<f64>,
}

/// The positions of the ROIs and the spacing, if they are used.
pub type Places<'a> = Option<(&'a [f64], f64)>;

/// A padded row for each ROI, and their means over its others.
#[derive(Default)]
pub struct Surroundings {
    stride: usize,
    rows: Vec<f64>,
    /// For each ROI, a row for each kind of mean.
    means: Vec<f64>,
    kinds: usize,
    /// The x, then the y, then the z of every ROI.
    axes: Vec<f64>,
    weights: Vec<f64>,
}

impl Context {
    #[inline]
    pub fn places<'a>(&self, xyz_mm: &'a [f64]) -> Places<'a> {
        self.spacing_mm.map(|spacing| (xyz_mm, spacing))
    }

    pub fn kinds(&self) -> usize {
        if self.spacing_mm.is_some() { MOST_MEANS } else { 1 }
    }

    /// A description holds an encoded row, its difference from the others' mean, and each kind of mean. Each is padded.
    pub fn description_len(&self, encoded: usize) -> usize {
        padded(encoded) + (1 + self.kinds()) * padded(self.view.width(encoded))
    }

    /// Averages the `encoded` rows of one exam.
    #[inline(always)]
    pub fn survey<S: Simd>(
        &self,
        simd: S,
        encoded: &[f64],
        stride: usize,
        places: Places,
        surroundings: &mut Surroundings,
    ) -> Result<()> {
        let viewed = padded(self.view.width(stride));
        let rows = surroundings.rows(encoded.len() / stride, viewed)?;
        rows.fill(0.0);
        for (row, out) in encoded.chunks_exact(stride).zip(rows.chunks_exact_mut(viewed)) {
            self.view.project(simd, row, out);
        }
        surroundings.average(simd, places)
    }

    /// `description` must have had zeros in its padding.
    #[inline(always)]
    pub fn describe<S: Simd>(&self, simd: S, encoded: &[f64], means: &[f64], description: &mut [f64]) {
        let (own, rest) = description.split_at_mut(encoded.len());
        let (difference, others) = rest.split_at_mut(rest.len() - means.len());
        for at in starts(encoded.len()) {
            store(load(simd, encoded, at), own, at);
        }
        for at in starts(means.len()) {
            store(load(simd, means, at), others, at);
        }
        if !matches!(self.view, View::All) {
            self.view.project(simd, encoded, difference);
        }
        for at in starts(difference.len()) {
            let viewed = if matches!(self.view, View::All) { encoded } else { &*difference };
            store(load(simd, viewed, at) - load(simd, means, at), difference, at);
        }
    }

    pub fn is_sound(&self, encoded: usize) -> bool {
        self.view.is_sound(encoded) && self.spacing_mm.is_none_or(|spacing| spacing > 0.0)
    }
}

impl Surroundings {
    /// The rows to write before [`Self::average`].
    #[inline]
    pub fn rows(&mut self, count: usize, stride: usize) -> Result<&mut [f64]> {
        self.stride = stride;
        set_len(&mut self.rows, count * stride)?;
        Ok(&mut self.rows)
    }

    #[inline(always)]
    pub fn means(&self, roi: usize) -> &[f64] {
        &self.means[roi * self.kinds * self.stride..][..self.kinds * self.stride]
    }

    #[inline(always)]
    pub fn average<S: Simd>(&mut self, simd: S, places: Places) -> Result<()> {
        let (stride, count) = (self.stride, self.rows.len() / self.stride);
        self.kinds = if places.is_some() { MOST_MEANS } else { 1 };
        set_len(&mut self.means, self.kinds * self.rows.len())?;
        for at in starts(stride) {
            let mut sum = f64x8::splat(simd, 0.0);
            for roi in 0..count {
                sum += load(simd, &self.rows, roi * stride + at);
            }
            for roi in 0..count {
                let others = (sum - load(simd, &self.rows, roi * stride + at)) * (count as f64).recip();
                store(others, &mut self.means, roi * self.kinds * stride + at);
            }
        }
        match places {
            Some((xyz_mm, spacing)) => self.average_neighbours(simd, xyz_mm, spacing),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn average_neighbours<S: Simd>(&mut self, simd: S, xyz_mm: &[f64], spacing: f64) -> Result<()> {
        let (stride, count, zero) = (self.stride, xyz_mm.len() / 3, f64x8::splat(simd, 0.0));
        set_len(&mut self.axes, 3 * padded(count))?;
        set_len(&mut self.weights, padded(count))?;
        xyz_mm.iter().enumerate().for_each(|(at, &value)| self.axes[at % 3 * padded(count) + at / 3] = value);
        for (roi, means) in self.means.chunks_exact_mut(MOST_MEANS * stride).enumerate() {
            for at in starts(count) {
                let mut squares = zero;
                for axis in 0..3 {
                    let offset = load(simd, &self.axes, axis * padded(count) + at) - xyz_mm[3 * roi + axis];
                    squares = offset.mul_add(offset, squares);
                }
                // The limit keeps the cube from being subnormal, which is slow on some processors.
                store(exp((squares.sqrt() * (-NEAR_SPACINGS * spacing).recip()).max(-200.0)), &mut self.weights, at);
            }
            self.weights[roi] = 0.0;
            for at in starts(stride) {
                let (mut sums, mut totals) = ([zero; 2], [EMPTY_WEIGHT; 2]);
                for (other, &near) in self.weights[..count].iter().enumerate() {
                    let (row, very_near) = (load(simd, &self.rows, other * stride + at), near * near * near);
                    sums = [row.mul_add(near, sums[0]), row.mul_add(very_near, sums[1])];
                    totals = [totals[0] + near, totals[1] + very_near];
                }
                store(sums[0] / totals[0], means, stride + at);
                store(sums[1] / totals[1], means, 2 * stride + at);
            }
        }
        Ok(())
    }
}
