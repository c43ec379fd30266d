//! Counts the pairs and the runs of one direction together, with one tally for each voxel.
//!
//! With G ranks, a voxel's code is the rank of the voxel before it if that differs (0 outside the ROI), and otherwise
//! G plus the number of voxels before it in its run. The tally of ranks against codes holds both matrices.

use super::Grey;
use super::cooccurrence::{Pair, Pairs};
use super::lattice::{Lattice, STRIP, lanes, put};
use super::sizes::Sizes;
use crate::numeric::lanes::dispatch;
use crate::numeric::{make_room, refill, set_len};
use crate::{Result, require};
use fearless_simd::{Level, prelude::*};

/// A small table is kept in copies that take turns, so that equal neighbours do not wait for each other.
const COPIES: usize = 4;

#[derive(Default)]
pub struct Lines {
    width: usize,
    cells: usize,
    copies: usize,
    /// Where each voxel's row of the table starts.
    rows: Vec<u32>,
    /// The codes on the lattice, and by voxel.
    grid: Vec<u16>,
    codes: Vec<u16>,
    table: Vec<u32>,
}

impl Lines {
    pub fn prepare(&mut self, lattice: &Lattice, grey: &Grey) -> Result<()> {
        self.width = grey.levels.len() + lattice.longest + 1;
        require!(self.width <= 1 << 16, LimitExceeded, "an ROI is too long for its runs to be counted; crop it");
        self.cells = self.width * grey.levels.len();
        self.copies = if 2 * COPIES * self.cells < lattice.voxels { COPIES } else { 1 };
        set_len(&mut self.rows, lattice.voxels)?;
        let (width, cells, turn) = (self.width as u32, self.cells as u32, self.copies as u32 - 1);
        for ((row, &rank), voxel) in self.rows.iter_mut().zip(&grey.ranks).zip(0..u32::MAX) {
            *row = (u32::from(rank) - 1) * width + (voxel & turn) * cells;
        }
        set_len(&mut self.grid, lattice.len)?;
        set_len(&mut self.codes, lattice.voxels + STRIP)
    }

    pub fn count(&mut self, lattice: &Lattice, ranks: &[u16], grey: &Grey, offset: usize) -> Result<()> {
        let (top, grid, codes) = (grey.levels.len() as u16, &mut self.grid[..], &mut self.codes[..]);
        if offset == 1 {
            for strip in &lattice.strips {
                let mut last = if strip.voxel == 0 { 0 } else { codes[strip.voxel - 1] };
                for (own, pair) in codes[strip.voxel..][..strip.len].iter_mut().zip(ranks[strip.at - 1..].windows(2)) {
                    last = std::hint::select_unpredictable(pair[0] == pair[1], last.max(top) + 1, pair[0]);
                    *own = last;
                }
            }
        } else {
            // No voxel's predecessor lies in its own strip, since that is part of one row.
            dispatch!(Level::new(), simd => {
                for strip in &lattice.strips {
                    let (own, before) = (lanes(simd, ranks, strip.at), lanes(simd, ranks, strip.at - offset));
                    let found = own.simd_eq(before).select(lanes(simd, grid, strip.at - offset).max(top) + 1, before);
                    put(found, grid, strip.at);
                    put(found, codes, strip.voxel);
                }
            });
        }
        refill(&mut self.table, self.copies * self.cells, 0)?;
        let table = &mut self.table[..];
        for (&row, &code) in self.rows.iter().zip(&*codes) {
            table[row as usize + usize::from(code)] += 1;
        }
        let (first, copies) = table.split_at_mut(self.cells);
        for copy in copies.chunks_exact(self.cells) {
            first.iter_mut().zip(copy).for_each(|(sum, count)| *sum += count);
        }
        Ok(())
    }

    pub fn pairs(&self, grey: &Grey, pairs: &mut Pairs) -> Result<()> {
        let ranks = grey.levels.len();
        make_room(&mut pairs.same, ranks)?;
        set_len(&mut pairs.mixed, (ranks * ranks / 2).min(self.rows.len()) + 1)?;
        let mut next = 0;
        for (high, row) in self.table.chunks_exact(self.width).take(ranks).enumerate() {
            pairs.same.push(row[ranks + 1..].iter().sum());
            for (low, &count) in row[1..=high].iter().enumerate() {
                let count = count + self.table[low * self.width + high + 1];
                pairs.mixed[next] = Pair { low: low as u16, high: high as u16, count };
                next += usize::from(count != 0);
            }
        }
        pairs.mixed.truncate(next);
        Ok(())
    }

    pub fn runs(&self, grey: &Grey, sizes: &mut Sizes) -> Result<()> {
        let ranks = grey.levels.len();
        sizes.clear();
        for (rank, row) in self.table.chunks_exact(self.width).take(ranks).enumerate() {
            // The n-th voxels of runs are as many as the runs of at least n voxels.
            let mut at_least: u32 = row[..=ranks].iter().sum();
            for (length, &longer) in (1..).zip(&row[ranks + 1..]) {
                sizes.add(rank, length, at_least - longer)?;
                at_least = longer;
                if at_least == 0 {
                    break;
                }
            }
        }
        Ok(())
    }
}
