//! Groups of neighbours whose labels are redrawn together.
//!
//! Under a spatial kernel a few close ROIs often have two good labellings that no single change connects. The runs
//! disagree about just those ROIs, so their errors show where the next round needs blocks.

use super::field::{Labelling, Labels, Scene};
use super::filter::{Filter, Thinning};
use super::general::General;
use super::order::{Order, is_spatial};
use crate::Result;
use crate::numeric::refill;
use crate::posterior::separable::Task;
use crate::posterior::separable::pace::Pace;

const BLOCK_ROIS: usize = 14;
const BEAM_WIDTH: usize = 24;
/// A block takes in the neighbours that are at least this troubled, beside its centre.
const MEMBER_TROUBLE: f64 = 0.1;

#[derive(Default)]
pub struct Blocks {
    /// The places of each block, from its centre outward, and where each block ends.
    members: Vec<usize>,
    ends: Vec<usize>,
    /// By place: the greatest error yet, scaled to unit effort. It must not fall when a block has helped.
    trouble: Vec<f64>,
    is_covered: Vec<bool>,
    neighbours: Vec<usize>,
}

impl Blocks {
    pub fn reset(&mut self, unknown: usize) -> Result<()> {
        self.ends.clear();
        refill(&mut self.trouble, unknown, 0.0)
    }

    /// Covers the ROIs that would still miss `goal` after as much effort again.
    pub fn choose(&mut self, task: Task, order: &Order, errors: &[f64], effort: f64, goal: f64) -> Result<()> {
        self.members.clear();
        self.ends.clear();
        if !is_spatial(task) {
            return Ok(());
        }
        for (trouble, &roi) in self.trouble.iter_mut().zip(&order.rois) {
            *trouble = trouble.max(errors[roi] * effort.sqrt());
        }
        refill(&mut self.is_covered, order.unknown, false)?;
        let (trouble, least) = (&self.trouble, 1.4 * goal * effort.sqrt());
        loop {
            let open = (0..order.unknown).filter(|&place| !self.is_covered[place] && trouble[place] > least);
            let Some(centre) = open.max_by(|&a, &b| trouble[a].total_cmp(&trouble[b])) else { return Ok(()) };
            self.neighbours.clear();
            self.neighbours
                .extend((0..order.unknown).filter(|&place| trouble[place] > MEMBER_TROUBLE * trouble[centre]));
            let gap = |place: usize| if place == centre { f64::NEG_INFINITY } else { order.gap(task, centre, place) };
            self.neighbours.sort_unstable_by(|&a, &b| gap(a).total_cmp(&gap(b)).then(a.cmp(&b)));
            self.neighbours.truncate(BLOCK_ROIS);
            // Those at the rim may be tied to ROIs beyond it, and so may need a block of their own.
            for &place in self.neighbours.iter().take(BLOCK_ROIS * 2 / 3) {
                self.is_covered[place] = true;
            }
            self.members.extend(&self.neighbours);
            self.ends.push(self.members.len());
        }
    }

    /// The most troubled block comes last.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        let start = |block: usize| block.checked_sub(1).map_or(0, |before| self.ends[before]);
        (0..self.ends.len()).rev().map(move |block| &self.members[start(block)..self.ends[block]])
    }
}

/// Finds the likeliest labellings of a block, given the other ROIs' labels.
#[derive(Default)]
pub struct Beam {
    field: General,
    /// Its particles label the members by their position in the block.
    pub filter: Filter,
}

impl Beam {
    /// Returns whether the present labelling is among those found. They do not depend on it, so to draw among them when
    /// it is, and otherwise to stay, leaves the posterior unchanged.
    pub fn search(
        &mut self,
        scene: Scene,
        whole: &mut General,
        state: &Labelling,
        members: &[usize],
        pace: &mut Pace,
    ) -> Result<bool> {
        let others = self.field.load_block(whole, state, members, pace)?;
        self.filter.extend(scene, &mut self.field, others, 0..members.len(), BEAM_WIDTH, Thinning::Greedy, pace)?;
        let mut present = Labels::default();
        for (position, &place) in members.iter().enumerate() {
            present.set(position, state.labels.get(place));
        }
        Ok(self.filter.particles.iter().any(|particle| particle.labels == present))
    }
}
