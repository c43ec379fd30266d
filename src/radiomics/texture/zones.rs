//! Finds the connected zones of one grey level, in one pass over the voxels and one over the labels that meet.

use super::Grey;
use super::lattice::{Lattice, STEPS};
use super::sizes::Sizes;
use crate::Result;
use crate::numeric::{refill, set_len};

/// For each set of links, the first of each group whose voxels touch. Those were joined before, so one link will do.
static NEEDED: [u16; 1 << STEPS.len()] = {
    let (mut touching, mut pair) = ([0_u16; STEPS.len()], 0);
    while pair < STEPS.len() * STEPS.len() {
        let (a, b) = (STEPS[pair / STEPS.len()], STEPS[pair % STEPS.len()]);
        if (a[0] - b[0]).abs() < 2 && (a[1] - b[1]).abs() < 2 {
            touching[pair / STEPS.len()] |= 1 << (pair % STEPS.len());
        }
        pair += 1;
    }
    let (mut needed, mut links) = ([0; 1 << STEPS.len()], 1_u16);
    while (links as usize) < needed.len() {
        let first = 1 << links.trailing_zeros();
        let (mut rest, mut open) = (links ^ first, first);
        while open != 0 {
            let reached = touching[open.trailing_zeros() as usize] & rest;
            (rest, open) = (rest ^ reached, open & (open - 1) | reached);
        }
        needed[links as usize] = first | needed[rest as usize];
        links += 1;
    }
    needed
};

/// Zones up to this size are tallied, and larger ones are sorted.
const TALLIED: usize = 32;

#[derive(Clone, Copy, Default)]
struct Label {
    /// A lower label of the same zone, or itself.
    parent: u32,
    voxels: u32,
}

#[derive(Default)]
pub struct Zones {
    /// Each voxel's label, on the lattice.
    grid: Vec<u32>,
    labels: Vec<Label>,
    ranks: Vec<u16>,
    /// The places where labels may meet, and the links that are left to follow there.
    meetings: Vec<(u32, u16)>,
    table: Vec<u32>,
}

impl Zones {
    pub fn find(&mut self, lattice: &Lattice, grey: &Grey, links: &[u16], sizes: &mut Sizes) -> Result<()> {
        let links = &links[..lattice.voxels];
        let count = links.iter().filter(|&&links| links == 0).count();
        set_len(&mut self.grid, lattice.len)?;
        refill(&mut self.labels, count, Label::default())?;
        set_len(&mut self.ranks, count + 1)?;
        let (grid, labels, ranks) = (&mut self.grid[..], &mut self.labels[..], &mut self.ranks[..]);
        (0..).zip(labels.iter_mut()).for_each(|(own, label)| label.parent = own);
        // With no link, a voxel finds the new label in its own place.
        let mut offsets = [0; u16::BITS as usize + 1];
        lattice.directions.iter().for_each(|direction| offsets[direction.step] = direction.offset);

        /// Strips between two rounds of joining, so that the meetings stay in the cache.
        const BATCH: usize = 64;
        set_len(&mut self.meetings, BATCH * super::lattice::STRIP + 1)?;
        let (meetings, mut next) = (&mut self.meetings[..], 0);
        for strips in lattice.strips.chunks(BATCH) {
            let mut met = 0;
            for strip in strips {
                let voxels = links[strip.voxel..][..strip.len].iter().zip(&grey.ranks[strip.voxel..]);
                for (at, (&links, &rank)) in (strip.at..).zip(voxels) {
                    let needed = NEEDED[usize::from(links) % NEEDED.len()];
                    (grid[at], ranks[next]) = (next as u32, rank);
                    let label = grid[at - offsets[needed.trailing_zeros() as usize]];
                    grid[at] = label;
                    labels[label as usize].voxels += 1;
                    next += usize::from(needed == 0);
                    let others = needed & needed.wrapping_sub(1);
                    meetings[met] = (at as u32, others);
                    met += usize::from(others != 0);
                }
            }
            for &(at, mut others) in &meetings[..met] {
                let mut own = root(labels, grid[at as usize]);
                while others != 0 {
                    let other = root(labels, grid[at as usize - offsets[others.trailing_zeros() as usize]]);
                    labels[own.max(other) as usize].parent = own.min(other);
                    (own, others) = (own.min(other), others & (others - 1));
                }
            }
        }

        refill(&mut self.table, TALLIED * (grey.levels.len() + 1), 0)?;
        let mut large = Vec::new();
        for own in (0..count).rev() {
            let (Label { parent, voxels }, rank) = (labels[own], usize::from(ranks[own]));
            let is_root = parent as usize == own;
            labels[parent as usize].voxels += voxels;
            if voxels as usize <= TALLIED {
                self.table[TALLIED * rank + voxels as usize - 1] += u32::from(is_root);
            } else if is_root {
                large.try_reserve(1)?;
                large.push((rank - 1, voxels));
            }
        }
        sizes.clear();
        for (rank, row) in self.table.chunks_exact(TALLIED).skip(1).enumerate() {
            (1..).zip(row).try_for_each(|(size, &count)| sizes.add(rank, size, count))?;
        }
        large.sort_unstable();
        large.chunk_by(|a, b| a == b).try_for_each(|same| sizes.add(same[0].0, same[0].1, same.len() as u32))
    }
}

#[inline(always)]
fn root(labels: &mut [Label], start: u32) -> u32 {
    // Most labels are within two steps of their root, and taking those blindly is cheaper than guessing wrong.
    let mut own = labels[labels[start as usize].parent as usize].parent;
    while labels[own as usize].parent != own {
        let above = labels[labels[own as usize].parent as usize].parent;
        labels[own as usize].parent = above;
        own = above;
    }
    labels[start as usize].parent = own;
    own
}
