//! The exact engine: a depth-first walk over the labellings, with one Schur complement step for each branch.
//!
//! With rᶜ = ln(|A|/|B|) for class c's ROIs, a node gives a labelling the log weight
//!
//! ```text
//! log_size_weight + power · ( Σ_c (ν_c + k_c)/2 · rᶜ − (m/2) ln(|A⁰| |A¹|) )
//! ```
//!
//! which takes three logarithms, and in which nothing of the order of ν cancels.

mod leaf;
mod roots;
mod walk;

use super::Task;
use super::minors::{Entry, Lanes, Matrices, grow, not_finite, triangle};
use super::pace::Pace;
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch};
use crate::numeric::make_room;
use crate::posterior::Posterior;
use fearless_simd::{Simd, prelude::*};
use walk::Walk;

/// The last ROIs, whose labellings are weighed in straight-line code.
const LEAF_ROIS: usize = 3;

/// How the nodes and the unknown ROIs are spread over the lanes.
///
/// The low bits of a lane's index choose a node, and the others label the last `lane_rois` unknown ROIs. Nodes that do
/// not fit in one vector make further groups, which walk the tree together so that a labelling's weight is whole.
#[derive(Clone, Copy)]
struct Packing {
    node_bits: usize,
    lane_rois: usize,
    groups: usize,
    /// The unknown ROIs that are left for the tree.
    depth: usize,
}

impl Packing {
    fn new(nodes: usize, unknown: usize) -> Self {
        const BITS: usize = LANES.ilog2() as usize;
        // Lanes are better spent on nodes, which agree on what is negligible, unless many would stand empty.
        let fills_lanes = |bits: usize| 7 * (nodes.div_ceil(1 << bits) << bits) <= 8 * nodes;
        let node_bits = (1..=BITS).rev().find(|&bits| fills_lanes(bits)).unwrap_or(0).max(BITS.saturating_sub(unknown));
        let lane_rois = BITS - node_bits;
        Self { node_bits, lane_rois, groups: nodes.div_ceil(1 << node_bits), depth: unknown - lane_rois }
    }

    /// The labels that a lane gives its ROIs, as bits.
    fn labels(self, lane: usize) -> usize {
        lane >> self.node_bits
    }

    /// Where a group's ceiling stands, for a branch with `left` ROIs to label and `positives` among the others.
    fn ceiling(self, group: usize, left: usize, positives: usize) -> usize {
        (group * (self.depth + 1) + left) * (self.depth + 1) + positives
    }
}

/// What the ROIs labelled so far contribute to one group's log weights.
#[derive(Clone, Copy, Default)]
struct Path {
    /// rᶜ
    ratios: [Lanes; 2],
    /// power · (ν_c + k_c)/2
    exponents: [Lanes; 2],
    /// −power · (m/2) ln(|A⁰| |A¹|), and the shifts of the positive ROIs
    volume: Lanes,
}

/// Summed weights, relative to a common shift.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Of the branch now open that has this many ROIs left.
    branch: Lanes,
    /// Of the labellings in which this ROI of the tree is positive.
    positive: Lanes,
    /// Of the labellings with this many positives in the tree.
    count: Lanes,
}

#[derive(Default)]
pub struct Scratch {
    /// The unknown ROIs, followed by the known ones of the class being set up.
    rois: Vec<usize>,
    /// Those of the unknown ROIs.
    shifts: Vec<f64>,
    matrices: Matrices,
    /// Each class's matrices at the root, then one class's at each level below; a triangle for each group.
    arena: Vec<Entry>,
    /// By ROIs left, then the label last given, then group.
    paths: Vec<Path>,
    /// The most that each ROI of the tree can add to a log weight, in either class.
    peaks: Vec<[Lanes; 2]>,
    /// The most that the size terms and the ROIs left can add to a log weight. With none left it is exact.
    ceilings: Vec<Lanes>,
    sums: Vec<Sums>,
}

impl Scratch {
    pub fn posterior(&mut self, task: Task, pace: &mut Pace, out: &mut Posterior) -> Result<()> {
        make_room(&mut self.rois, task.weights.roi_count)?;
        self.rois.extend(task.labelled(None));
        make_room(&mut self.shifts, task.weights.roi_count)?;
        self.shifts.extend(self.rois.iter().map(|&roi| task.weights.shift(roi)));
        let packing = Packing::new(task.weights.nodes.len(), self.rois.len());
        let Packing { groups, depth, .. } = packing;
        let below_root = (groups * (LEAF_ROIS..depth).map(triangle).sum::<usize>()).max(triangle(self.rois.len()));
        grow(&mut self.arena, 2 * groups * triangle(depth) + below_root)?;
        grow(&mut self.paths, 2 * groups * (depth + 1))?;
        grow(&mut self.peaks, depth)?;
        grow(&mut self.ceilings, packing.ceiling(groups, 0, 0))?;
        grow(&mut self.sums, depth + 1)?;
        self.sums[..=depth].fill(Sums::default());
        dispatch!(task.level, simd => self.run(simd, task, packing, pace, out))
    }

    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        task: Task,
        packing: Packing,
        pace: &mut Pace,
        out: &mut Posterior,
    ) -> Result<()> {
        let sizes = [false, true].map(|label| task.known.iter().filter(|&&known| known == Some(label)).count());
        for group in 0..packing.groups {
            self.plant(simd, task, packing, group, sizes, pace)?;
        }
        let (shift, mode) = Walk::run(simd, task, packing, self, pace)?;

        let Packing { depth, lane_rois, .. } = packing;
        let by_lane = self.sums[depth].branch;
        let total = by_lane.get(simd).reduce_sum();
        out.log_total = shift + total.ln();
        if !out.log_total.is_finite() {
            return Err(not_finite());
        }
        for (place, &roi) in self.rois[..depth + lane_rois].iter().enumerate() {
            let positive = match place.checked_sub(depth) {
                None => self.sums[place].positive.get(simd).reduce_sum(),
                Some(bit) => (0..LANES).map(|lane| (packing.labels(lane) >> bit & 1) as f64 * by_lane.0[lane]).sum(),
            };
            out.risks[roi] = (positive / total).min(1.0);
            if task.whole {
                out.mode[roi] = mode >> place & 1 == 1;
            }
        }
        if task.whole {
            for (positives, sums) in self.sums[..=depth].iter().enumerate() {
                for (lane, weight) in sums.count.0.iter().enumerate() {
                    let share = &mut out.counts[sizes[1] + positives + packing.labels(lane).count_ones() as usize];
                    *share = (*share + weight / total).min(1.0);
                }
            }
        }
        Ok(())
    }
}
