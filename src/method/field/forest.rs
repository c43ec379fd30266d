//! Boosted trees, stored so that one vector instruction takes a step in 64 of them.
//!
//! A tree is symmetric: all the nodes of a level ask the same question. Values and leaves are bytes, and the leaves are
//! summed as whole numbers, so every processor gives the same sum.

use crate::numeric::lanes::{Padded, ROUNDER};
use fearless_simd::{Simd, i8x64, i16x32, prelude::*, u8x64};

pub const DEPTH: usize = 4;
pub const LEAVES: usize = 1 << DEPTH;
/// The trees of a grove, and the bytes of a page.
pub const WIDTH: usize = 64;
/// The sums of more groves could overflow 16 bits.
const MOST_GROVES: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Forest {
    /// The byte of a value is 128 + value · scale, rounded and held within 0 to 255.
    pub scales: Padded,
    /// The score that a leaf of 1 stands for.
    pub step: f64,
    pub groves: Vec<Grove>,
}

/// Each array has a byte for each tree.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Grove {
    pub levels: [Question; DEPTH],
    /// The answer of the first level is the highest bit of the index.
    pub leaves: [[i8; WIDTH]; LEAVES],
}

/// Whether the byte of the column `WIDTH · page + place` is above the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub pages: [u8; WIDTH],
    pub places: [u8; WIDTH],
    pub thresholds: [u8; WIDTH],
}

/// `len` rounded up to whole pages.
pub const fn paged(len: usize) -> usize {
    len.next_multiple_of(WIDTH)
}

#[inline(always)]
pub fn to_byte(value: f64, scale: f64) -> u8 {
    let shifted = value * scale + 128.0;
    let above = if shifted > 0.0 { shifted } else { 0.0 };
    (if above < 255.0 { above } else { 255.0 } + ROUNDER).to_bits() as u8
}

/// The byte of each tree's column, from whole pages of them.
#[inline(always)]
pub fn ask<S: Simd>(simd: S, Question { pages, places, .. }: &Question, bytes: &[u8]) -> u8x64<S> {
    let places = u8x64::from_slice(simd, places);
    let mut asked = u8x64::from_slice(simd, &bytes[..WIDTH]).swizzle_dyn(places);
    for (bytes, page) in bytes[WIDTH..].as_chunks::<WIDTH>().0.iter().zip(1usize..) {
        let is_here = u8x64::from_slice(simd, pages).simd_eq(page as u8);
        asked = is_here.select(u8x64::from_slice(simd, bytes).swizzle_dyn(places), asked);
    }
    asked
}

#[cfg(feature = "train")]
impl Question {
    pub const BLANK: Self = Self { pages: [0; WIDTH], places: [0; WIDTH], thresholds: [0; WIDTH] };

    pub fn set(&mut self, tree: usize, column: usize, threshold: u8) {
        (self.pages[tree], self.places[tree]) = ((column / WIDTH) as u8, (column % WIDTH) as u8);
        self.thresholds[tree] = threshold;
    }
}

impl Forest {
    /// `bytes` is scratch memory of whole pages.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, description: &[f64], bytes: &mut [u8]) -> f64 {
        let runs = description.as_chunks::<16>().0.iter().zip(self.scales.as_chunks::<16>().0);
        for (bytes, (values, scales)) in bytes.as_chunks_mut::<16>().0.iter_mut().zip(runs) {
            *bytes = std::array::from_fn(|at| to_byte(values[at], scales[at]));
        }
        for at in description.len() / 16 * 16..description.len() {
            bytes[at] = to_byte(description[at], self.scales[at]);
        }
        let mut sums = i16x32::splat(simd, 0);
        for Grove { levels, leaves } in &self.groves {
            let mut reached = [i8x64::splat(simd, 0); LEAVES];
            for (reached, leaves) in reached.iter_mut().zip(leaves) {
                *reached = i8x64::from_slice(simd, leaves);
            }
            for level in (0..DEPTH).rev() {
                let is_above =
                    ask(simd, &levels[level], bytes).simd_gt(u8x64::from_slice(simd, &levels[level].thresholds));
                for node in 0..1 << level {
                    reached[node] = is_above.select(reached[2 * node + 1], reached[2 * node]);
                }
            }
            sums += reached[0].pairwise_widening_add();
        }
        f64::from(sums.pairwise_widening_add().reduce_sum()) * self.step
    }

    pub fn is_sound(&self, columns: usize) -> bool {
        let is_asked = |question: &Question| {
            let column = |(&page, &place): (&u8, &u8)| (usize::from(page), usize::from(place));
            question
                .pages
                .iter()
                .zip(&question.places)
                .map(column)
                .all(|(page, at)| at < WIDTH && page * WIDTH + at < columns)
        };
        self.scales.len() == columns
            && self.groves.len() <= MOST_GROVES
            && self.groves.iter().flat_map(|grove| &grove.levels).all(is_asked)
    }
}
