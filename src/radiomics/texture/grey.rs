//! Values to grey levels.

use crate::numeric::lanes::dispatch;
use crate::numeric::{make_room, refill, set_len};
use crate::radiomics::{Filter, MAX_LEVELS, Settings, Totals};
use crate::{Result, require};
use fearless_simd::Level;

/// Adding it to a small number rounds that to an integer, which is left in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// The nearest integer. Unlike a cast, it compiles to vector instructions.
#[inline(always)]
pub fn rounded(value: f64) -> u16 {
    (value + ROUNDER).to_bits() as u16
}

/// Matrices have a row only for the levels that occur, by rank.
#[derive(Default)]
pub struct Grey {
    /// The levels that occur, rising. The lowest bin is level 1.
    pub levels: Vec<u16>,
    /// The voxels at each of them.
    pub counts: Vec<u32>,
    /// For each voxel, its level's place in `levels`, plus 1.
    pub ranks: Vec<u16>,
}

impl Grey {
    pub fn bin(&mut self, values: &[f64], totals: &Totals, settings: &Settings, filter: Filter) -> Result<()> {
        let Totals { min, max, .. } = *totals;
        // The edges are low + n × step, rounded as numpy rounds them, since values often lie right on one.
        let (low, step, bins) = match settings.bin_count {
            Some(count) if min == max => (min - 0.5, 1.0 / count as f64, count as f64),
            Some(count) => (min, (max - min) / count as f64, count as f64),
            None => {
                let (width, low) = (settings.bin_width, min - min.rem_euclid(settings.bin_width));
                let bins = ((max - low) / width).floor() + 1.0;
                require!(
                    bins <= MAX_LEVELS as f64 && low + width > low,
                    LimitExceeded,
                    "a binWidth of {width:?} gives the {filter} image of an ROI {bins:?} grey levels, and the limit is \
                     {MAX_LEVELS}; widen it, or set binCount or normalize"
                );
                (low, (low + width) - low, bins + 1.0)
            }
        };
        set_len(&mut self.ranks, values.len())?;
        let (ranks, inverse) = (&mut self.ranks, 1.0 / step);
        dispatch!(Level::new(), _ => {
            for (level, &value) in ranks.iter_mut().zip(values) {
                let edge = (value - low) * inverse + ROUNDER - ROUNDER;
                let own = if value >= low + edge * step { edge + 1.0 } else { edge };
                let own = if own < bins { own } else { bins };
                *level = rounded(if own > 1.0 { own } else { 1.0 });
            }
        });

        // Neighbours often share a level, and separate tallies keep them from waiting for each other.
        const TALLIES: usize = 4;
        refill(&mut self.counts, TALLIES * (bins as usize + 1), 0)?;
        for (at, &level) in self.ranks.iter().enumerate() {
            self.counts[TALLIES * usize::from(level) + at % TALLIES] += 1;
        }
        let mut rank_of = Vec::new();
        make_room(&mut rank_of, bins as usize + 1)?;
        make_room(&mut self.levels, bins as usize)?;
        for level in 0..=bins as usize {
            let count = self.counts[TALLIES * level..][..TALLIES].iter().sum();
            if count > 0 {
                self.counts[self.levels.len()] = count;
                self.levels.push(level as u16);
            }
            rank_of.push(self.levels.len() as u16);
        }
        self.counts.truncate(self.levels.len());
        if self.has_gaps() {
            self.ranks.iter_mut().for_each(|level| *level = rank_of[usize::from(*level)]);
        }
        Ok(())
    }

    pub fn highest(&self) -> usize {
        self.levels.last().map_or(0, |&level| level.into())
    }

    /// Whether ranks differ from levels.
    pub fn has_gaps(&self) -> bool {
        self.highest() != self.levels.len()
    }
}
