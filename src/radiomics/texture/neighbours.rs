//! What each voxel has around it: equal neighbours (GLDM) and the neighbours' mean (NGTDM).

use super::Grey;
use super::lattice::{Lattice, STRIP, lanes, put};
use super::sizes::Sizes;
use crate::Result;
use crate::numeric::lanes::dispatch;
use crate::numeric::{make_room, refill, set_len};
use fearless_simd::{Level, prelude::*, u16x32};

pub const NGTDM_NAMES: [&str; 5] = ["Busyness", "Coarseness", "Complexity", "Contrast", "Strength"];

/// A voxel has from 0 to 26 neighbours.
const COUNTS: usize = 27;
/// pyradiomics' coarseness where no voxel differs from its neighbours.
const FLAT_COARSENESS: f64 = 1e6;

/// Each list has a value for each voxel.
#[derive(Default)]
pub struct Neighbours {
    /// A bit for each step back to an equal neighbour.
    pub links: Vec<u16>,
    equal: Vec<u16>,
    /// The neighbours in the ROI. All of its images share them.
    present: Vec<u16>,
    sums: Vec<u16>,
    /// The levels on the lattice, where they differ from the ranks.
    grid: Vec<u16>,
    table: Vec<u64>,
}

impl Neighbours {
    /// Call it when the layout changes.
    pub fn forget(&mut self) {
        self.present.clear();
        self.grid.clear();
    }

    pub fn compare(&mut self, lattice: &Lattice, ranks: &[u16]) -> Result<()> {
        set_len(&mut self.links, lattice.voxels + STRIP)?;
        set_len(&mut self.equal, lattice.voxels + STRIP)?;
        let (all_links, all_equal) = (&mut self.links[..], &mut self.equal[..]);
        dispatch!(Level::new(), simd => {
            for strip in &lattice.strips {
                let (own, none) = (lanes(simd, ranks, strip.at), u16x32::splat(simd, 0));
                let (mut links, mut equal) = (none, none);
                for direction in &lattice.directions {
                    let before = own.simd_eq(lanes(simd, ranks, strip.at - direction.offset));
                    let after = own.simd_eq(lanes(simd, ranks, strip.at + direction.offset));
                    links |= before.select(none + (1_u16 << direction.step), none);
                    equal += before.select(none + 1, none) + after.select(none + 1, none);
                }
                put(links, all_links, strip.voxel);
                put(equal, all_equal, strip.voxel);
            }
        });
        Ok(())
    }

    /// Needs [`Self::compare`].
    pub fn dependences(&mut self, grey: &Grey, sizes: &mut Sizes) -> Result<()> {
        refill(&mut self.table, COUNTS * (grey.levels.len() + 1), 0)?;
        let table = &mut self.table[..];
        for (&rank, &equal) in grey.ranks.iter().zip(&self.equal) {
            table[COUNTS * usize::from(rank) + usize::from(equal)] += 1;
        }
        sizes.clear();
        for (rank, row) in table.chunks_exact(COUNTS).skip(1).enumerate() {
            (1..).zip(row).try_for_each(|(size, &count)| sizes.add(rank, size, count as u32))?;
        }
        Ok(())
    }

    pub fn tone_features(&mut self, lattice: &Lattice, ranks: &[u16], grey: &Grey) -> Result<[f64; NGTDM_NAMES.len()]> {
        if self.present.is_empty() {
            add_up(lattice, &lattice.inside, &mut self.present)?;
        }
        let level = |rank: u16| grey.levels[usize::from(rank) - 1];
        if grey.has_gaps() {
            make_room(&mut self.sums, lattice.voxels + STRIP)?;
            self.sums.extend(grey.ranks.iter().map(|&rank| level(rank)));
            lattice.spread(&self.sums, &mut self.grid)?;
        }
        add_up(lattice, if grey.has_gaps() { &self.grid } else { ranks }, &mut self.sums)?;
        // Kept apart by the number of neighbours, the differences from their mean are whole numbers.
        refill(&mut self.table, COUNTS * (grey.levels.len() + 1), 0)?;
        let table = &mut self.table[..];
        for ((&rank, &present), &sum) in grey.ranks.iter().zip(&self.present).zip(&self.sums) {
            table[COUNTS * usize::from(rank) + usize::from(present)] +=
                u64::from((level(rank) * present).abs_diff(sum));
        }
        let (voxels, mut tones) = (lattice.voxels as f64, Vec::new());
        make_room(&mut tones, grey.levels.len())?;
        for ((row, &level), &count) in table.chunks_exact(COUNTS).skip(1).zip(&grey.levels).zip(&grey.counts) {
            let difference = (1_u32..).zip(&row[1..]).map(|(present, &sum)| sum as f64 / f64::from(present)).sum();
            tones.push(Tone { level: level.into(), count: count.into(), difference });
        }
        Ok(tone_features(&tones, voxels))
    }
}

/// The sum over each voxel's neighbours.
fn add_up(lattice: &Lattice, grid: &[u16], sums: &mut Vec<u16>) -> Result<()> {
    set_len(sums, lattice.voxels + STRIP)?;
    dispatch!(Level::new(), simd => {
        for strip in &lattice.strips {
            let mut sum = u16x32::splat(simd, 0);
            for direction in &lattice.directions {
                sum += lanes(simd, grid, strip.at - direction.offset) + lanes(simd, grid, strip.at + direction.offset);
            }
            put(sum, sums, strip.voxel);
        }
    });
    Ok(())
}

/// A row of the NGTDM.
struct Tone {
    level: f64,
    count: f64,
    /// The sum of its voxels' distances from their neighbours' mean.
    difference: f64,
}

fn tone_features(tones: &[Tone], voxels: f64) -> [f64; NGTDM_NAMES.len()] {
    let (mut contrast, mut change, mut complexity, mut strength) = (0.0, 0.0, 0.0, 0.0);
    for (at, a) in tones.iter().enumerate() {
        for b in &tones[..at] {
            let (gap, both) = (a.level - b.level, a.count + b.count);
            contrast += a.count * b.count * gap * gap;
            change += (a.level * a.count - b.level * b.count).abs();
            complexity += gap * (a.count * a.difference + b.count * b.difference) / both;
            strength += both * gap * gap;
        }
    }
    let [contrast, change, complexity, strength] =
        [contrast, change, complexity, strength].map(|sum| 2.0 * sum / voxels);
    let all: f64 = tones.iter().map(|tone| tone.difference).sum();
    let weighted = tones.iter().map(|tone| tone.count * tone.difference).sum::<f64>() / voxels;
    let ratio = |above: f64, below: f64| if below > 0.0 { above / below } else { 0.0 };
    [
        ratio(weighted, change),
        if weighted > 0.0 { 1.0 / weighted } else { FLAT_COARSENESS },
        complexity,
        ratio(contrast * all / (voxels * voxels), (tones.len() * (tones.len() - 1)) as f64),
        ratio(strength, all),
    ]
}
