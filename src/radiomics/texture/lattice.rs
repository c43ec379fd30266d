//! An ROI in a box with an empty border, where each neighbour lies at a fixed offset.
//!
//! The ROI is cut into strips of at most one vector, so the work follows its voxels and not its box. A strip is always
//! computed whole. Its spare lanes spill into the place of the next, which overwrites them.

use crate::Result;
use crate::numeric::{make_room, refill};
use crate::radiomics::Mask;
use crate::radiomics::volume::checked_count;
use fearless_simd::{Simd, prelude::*, u16x32};

pub const STRIP: usize = 32;

/// The steps back to the 13 neighbours that come before a voxel.
pub const STEPS: [[isize; 3]; 13] = {
    let (mut steps, mut at) = ([[0; 3]; 13], 0);
    while at < steps.len() {
        let place = at as isize + 14;
        steps[at] = [place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1];
        at += 1;
    }
    steps
};

#[derive(Clone, Copy)]
pub struct Strip {
    /// Its first voxel's place on the lattice, and among the ROI's voxels.
    pub at: usize,
    pub voxel: usize,
    pub len: usize,
}

/// A direction in which some line holds two of the ROI's voxels. pyradiomics averages over no other.
#[derive(Clone, Copy)]
pub struct Direction {
    /// Its place in [`STEPS`].
    pub step: usize,
    pub offset: usize,
    /// Whether two of them touch.
    pub has_pairs: bool,
}

#[derive(Default)]
pub struct Lattice {
    pub len: usize,
    pub voxels: usize,
    /// No run is longer.
    pub longest: usize,
    pub strips: Vec<Strip>,
    pub directions: Vec<Direction>,
    /// 1 in the ROI.
    pub inside: Vec<u16>,
}

#[inline(always)]
pub fn lanes<S: Simd>(simd: S, values: &[u16], at: usize) -> u16x32<S> {
    u16x32::from_slice(simd, &values[at..at + STRIP])
}

#[inline(always)]
pub fn put<S: Simd>(lanes: u16x32<S>, values: &mut [u16], at: usize) {
    lanes.store_slice(&mut values[at..at + STRIP]);
}

impl Lattice {
    pub fn lay_out(&mut self, mask: &Mask, flat_axis: Option<usize>) -> Result<()> {
        let (size, [i, j, k]) = (mask.bounds.size(), mask.bounds.start);
        // Rows share their border, and so do slices.
        let [width, height] = [size[0] + 1, size[1] + 1];
        let first = 1 + width + width * height;
        self.len = checked_count([width, height, size[2] + 2])? + 2 * (width + 1) + STRIP;
        (self.voxels, self.longest) = (mask.count, size.into_iter().fold(0, usize::max));
        make_room(&mut self.strips, mask.spans.len() + mask.count / STRIP)?;
        refill(&mut self.inside, self.len, 0)?;
        let mut voxel = 0;
        for span in &mask.spans {
            let (at, len) = (first + span.start - i + (span.j - j + (span.k - k) * height) * width, span.len());
            let strip = |done: usize| Strip { at: at + done, voxel: voxel + done, len: STRIP.min(len - done) };
            self.strips.extend((0..len).step_by(STRIP).map(strip));
            self.inside[at..at + len].fill(1);
            voxel += len;
        }
        self.directions.clear();
        for (step, &[x, y, z]) in STEPS.iter().enumerate() {
            if (0..3).any(|axis| STEPS[step][axis] != 0 && (size[axis] == 1 || flat_axis == Some(axis))) {
                continue;
            }
            let offset = (x + (y + z * height as isize) * width as isize) as usize;
            let has_pairs = self.strips.iter().any(|strip| self.inside[strip.at - offset..][..strip.len].contains(&1));
            if has_pairs || shares_a_line(mask, STEPS[step])? {
                self.directions.push(Direction { step, offset, has_pairs });
            }
        }
        Ok(())
    }

    /// Puts a value of each voxel in its place. `grid` is empty, or was last filled for this same layout.
    pub fn spread(&self, values: &[u16], grid: &mut Vec<u16>) -> Result<()> {
        if grid.is_empty() {
            refill(grid, self.len, 0)?;
        }
        for strip in &self.strips {
            grid[strip.at..][..strip.len].copy_from_slice(&values[strip.voxel..][..strip.len]);
        }
        Ok(())
    }
}

fn shares_a_line(mask: &Mask, step: [isize; 3]) -> Result<bool> {
    let (axis, mut lines) = (step.iter().rposition(|&along| along != 0).unwrap_or(0), Vec::new());
    make_room(&mut lines, mask.count)?;
    for span in &mask.spans {
        let voxels = (span.start..span.end).map(|i| [i, span.j, span.k].map(|index| index as isize));
        lines.extend(voxels.map(|voxel| [0, 1, 2].map(|a| voxel[a] - voxel[axis] * step[a])));
    }
    lines.sort_unstable();
    Ok(lines.windows(2).any(|pair| pair[0] == pair[1]))
}
