//! The particles' Cholesky factors, kept as a tree so that a row which they share is stored and solved once.

use super::field::Pivots;
use super::general::Quad;
use crate::Result;
use crate::numeric::lanes::LANES;
use crate::numeric::{make_room, refill};
use crate::posterior::separable::minors::{Lanes, grow};
use crate::posterior::separable::pace::Pace;
use fearless_simd::{Simd, f64x2, f64x8, prelude::*};

/// A vector holds this many entries of a row, each for A and for B.
const PAIRS: usize = LANES / 2;

/// One ROI's label, and the row that it adds to the factors of its class.
#[derive(Clone, Copy, Default)]
struct Twig {
    /// 1 over the row's diagonal.
    scale: Pivots,
    slot: u32,
    place: u16,
    class: u16,
    /// The size of each class, with this ROI.
    sizes: [u16; 2],
}

impl Twig {
    fn depth(&self) -> usize {
        usize::from(self.sizes[0] + self.sizes[1])
    }
}

#[derive(Default)]
pub struct Ancestry {
    /// In depth-first order, from a root that labels nothing. The deepest are the particles.
    twigs: Vec<Twig>,
    next_twigs: Vec<Twig>,
    depth: usize,
    /// Slots of `width` vectors, a row in each.
    rows: Vec<Lanes>,
    width: usize,
    slot_count: usize,
    free_slots: Vec<u32>,
    child_slots: Vec<u32>,
    /// For each class along the current path: the new ROI's row, and its pivots after each entry of that.
    solved: [Vec<Lanes>; 2],
    remaining: [Vec<Pivots>; 2],
}

impl Ancestry {
    pub fn begin(&mut self, roi_count: usize) -> Result<()> {
        (self.depth, self.width, self.slot_count) = (0, roi_count.div_ceil(PAIRS), 0);
        self.free_slots.clear();
        for class in 0..2 {
            refill(&mut self.solved[class], self.width, Lanes::default())?;
            grow(&mut self.remaining[class], roi_count + 1)?;
        }
        refill(&mut self.twigs, 1, Twig::default())
    }

    pub fn footprint(&self) -> usize {
        (self.twigs.len() + self.child_slots.len()) * self.width * size_of::<Lanes>()
    }

    fn reserve_children(&mut self, count: usize) -> Result<()> {
        let added = count.saturating_sub(self.free_slots.len());
        grow(&mut self.rows, (self.slot_count + added) * self.width)?;
        self.free_slots.try_reserve(self.slot_count + added - self.free_slots.len())?;
        self.free_slots.extend((self.slot_count..self.slot_count + added).map(|slot| slot as u32));
        self.slot_count += added;
        make_room(&mut self.child_slots, count)?;
        self.child_slots.extend(self.free_slots.drain(self.free_slots.len() - count..));
        Ok(())
    }

    /// Solves for the row of `place`, whose entries of A and B are `entries`, down every path.
    #[inline(always)]
    pub fn predict<S: Simd>(
        &mut self,
        simd: S,
        entries: &[Quad],
        place: usize,
        pivots: &mut [Pivots],
        pace: &mut Pace,
    ) -> Result<()> {
        self.reserve_children(pivots.len())?;
        [self.remaining[0][0], self.remaining[1][0]] = entries[place];
        let pair_of_lane = f64x8::from_fn(simd, |lane| (lane / 2) as f64);
        let zero = f64x8::splat(simd, 0.0);
        let mut child = 0;
        for twig in &self.twigs {
            if twig.depth() > 0 {
                let class = usize::from(twig.class) % 2;
                let (rank, solved) = (usize::from(twig.sizes[class]) - 1, &mut self.solved[class]);
                let row = &self.rows[twig.slot as usize * self.width..][..rank.div_ceil(PAIRS)];
                let mut products = zero;
                for (factor, earlier) in row.iter().zip(solved.iter()) {
                    products = factor.get(simd).mul_add(earlier.get(simd), products);
                }
                let (low, high) = products.split();
                let (low, high) = (low + high).split();
                let entry = f64x2::load_array(simd, entries[usize::from(twig.place)][class]);
                let value = (entry - (low + high)) * f64x2::load_array(simd, twig.scale);
                // A whole vector is stored, since a narrow store would stall the load that follows it.
                let block = &mut solved[rank / PAIRS];
                let is_new = pair_of_lane.simd_eq((rank % PAIRS) as f64);
                *block = is_new.select(f64x8::block_splat(value), block.get(simd)).into();
                let remaining = &mut self.remaining[class];
                remaining[rank + 1] = (f64x2::load_array(simd, remaining[rank]) - value * value).to_array();
                pace.spend(60 + rank)?;
            }
            if twig.depth() == self.depth {
                for class in 0..2 {
                    let size = usize::from(twig.sizes[class]);
                    pivots[child] = self.remaining[class][size];
                    let row = &mut self.rows[self.child_slots[child] as usize * self.width..][..=size / PAIRS];
                    for (block, (to, from)) in row.iter_mut().zip(&self.solved[class]).enumerate() {
                        let is_used = pair_of_lane.simd_lt((size - block * PAIRS) as f64);
                        *to = is_used.select(from.get(simd), zero).into();
                    }
                    child += 1;
                }
                pace.spend(self.depth)?;
            }
        }
        Ok(())
    }

    pub fn advance(&mut self, place: usize, mut children: &[usize], pivots: &[Pivots]) -> Result<()> {
        make_room(&mut self.next_twigs, self.twigs.len() + children.len())?;
        // Read backward, the first twig that is shallower than the last one kept is its parent.
        let (mut child, mut kept_depth) = (pivots.len(), 0);
        for twig in self.twigs.iter().rev() {
            if twig.depth() == self.depth {
                for class in [1, 0] {
                    child -= 1;
                    let slot = self.child_slots[child];
                    if children.last() != Some(&child) {
                        self.free_slots.push(slot);
                        continue;
                    }
                    children = &children[..children.len() - 1];
                    let sizes = [twig.sizes[0] + 1 - class, twig.sizes[1] + class];
                    let scale = pivots[child].map(|pivot| 1.0 / pivot.sqrt());
                    self.next_twigs.push(Twig { scale, slot, place: place as u16, class, sizes });
                    kept_depth = self.depth + 1;
                }
            }
            if twig.depth() < kept_depth {
                kept_depth = twig.depth();
                self.next_twigs.push(*twig);
            } else {
                self.free_slots.push(twig.slot);
            }
        }
        self.next_twigs.reverse();
        std::mem::swap(&mut self.twigs, &mut self.next_twigs);
        self.depth += 1;
        Ok(())
    }
}
