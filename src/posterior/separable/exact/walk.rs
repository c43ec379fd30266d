//! The walk from the root down to the leaves.

use super::{LEAF_ROIS, Packing, Path, Scratch, Sums};
use crate::Result;
use crate::numeric::lanes::LANES;
use crate::posterior::separable::Task;
use crate::posterior::separable::minors::{Entry, Lanes, eliminate, not_finite, pivots, triangle};
use crate::posterior::separable::pace::Pace;
use fearless_simd::{Simd, f64x8, prelude::*};
use std::f64::consts::LN_2;

/// All the branches that are skipped weigh less, together, than e to the minus this of the total: 1e-13.
const NEGLIGIBLE_NATS: f64 = 30.0;

pub(super) struct Walk<'a, 'w, S: Simd> {
    pub simd: S,
    pub packing: Packing,
    pub whole: bool,
    pub power: f64,
    /// −power · m/2
    pub volume_power: f64,
    shifts: &'a [f64],
    /// The summed shifts of each subset of the last ROIs.
    pub leaf_shifts: [f64; 1 << LEAF_ROIS],
    pub arena: &'a [Entry],
    pub paths: &'a mut [Path],
    pub ceilings: &'a [Lanes],
    pub sums: &'a mut [Sums],
    pace: &'a mut Pace<'w>,
    /// The greatest log weight so far.
    pub top: f64,
    /// How far under `top` a ceiling must be for its branch to be skipped.
    margin: f64,
    /// The log of the unit of `sums` and `mode_weight`.
    pub shift: f64,
    pub mode: usize,
    pub mode_weight: f64,
}

/// A subtree. The ROIs that it leaves open are the first `left` of the tree.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub left: usize,
    /// A bit for each ROI of the tree.
    pub labels: usize,
    pub positives: usize,
    /// The index of the first group's path.
    pub path: usize,
    /// For each class, where the first group's matrices start in the arena, and the step from group to group.
    pub matrices: [(usize, usize); 2],
    /// Where the unused part of the arena starts.
    free: usize,
    /// The share of the tree that comes before it.
    share: f64,
    /// The share of the tree that it is.
    width: f64,
}

impl<S: Simd> Walk<'_, '_, S> {
    /// Fills in the sums. Returns the log of their unit, and the mode as a bit for each unknown ROI.
    #[inline(always)]
    pub fn run(simd: S, task: Task, packing: Packing, scratch: &mut Scratch, pace: &mut Pace) -> Result<(f64, usize)> {
        let Packing { depth, groups, .. } = packing;
        let term_bits = depth + (groups * LANES).next_power_of_two().ilog2() as usize;
        let mut walk = Walk {
            simd,
            packing,
            whole: task.whole,
            power: task.weights.power,
            volume_power: -0.5 * task.weights.power * task.weights.dimension as f64,
            shifts: &scratch.shifts,
            leaf_shifts: std::array::from_fn(|subset| {
                (0..depth.min(LEAF_ROIS)).map(|row| (subset >> row & 1) as f64 * scratch.shifts[row]).sum()
            }),
            arena: &scratch.arena,
            paths: &mut scratch.paths,
            ceilings: &scratch.ceilings,
            sums: &mut scratch.sums[..=depth],
            pace,
            top: f64::NEG_INFINITY,
            margin: NEGLIGIBLE_NATS + term_bits as f64 * LN_2,
            shift: f64::MIN,
            mode: 0,
            mode_weight: 0.0,
        };
        let size = triangle(depth);
        let root = Branch {
            left: depth,
            labels: 0,
            positives: 0,
            path: 2 * depth * groups,
            matrices: [(0, size), (groups * size, size)],
            free: 2 * groups * size,
            share: 0.0,
            width: 1.0,
        };
        walk.visit(&root)?;
        if walk.top.is_finite() { Ok((walk.shift, walk.mode)) } else { Err(not_finite()) }
    }

    /// Sets `sums[branch.left].branch`, and adds to the other sums.
    #[inline(always)]
    fn visit(&mut self, branch: &Branch) -> Result<()> {
        if branch.left <= LEAF_ROIS {
            self.leaf(branch);
            Ok(())
        } else {
            self.fork(branch)
        }
    }

    #[inline(never)]
    fn fork(&mut self, branch: &Branch) -> Result<()> {
        self.simd.vectorize(
            #[inline(always)]
            || match branch.left - 1 {
                // Half of all forks are just above the leaves. They are compiled apart, with their loops unrolled.
                LEAF_ROIS => self.fork_body(branch, LEAF_ROIS),
                row => self.fork_body(branch, row),
            },
        )
    }

    #[inline(always)]
    fn fork_body(&mut self, branch: &Branch, row: usize) -> Result<()> {
        let (simd, groups) = (self.simd, self.packing.groups);
        let (one, size) = (f64x8::splat(simd, 1.0), triangle(row));
        self.pace.reach(branch.share);
        self.pace.spend(groups * (2_000 + 8 * size))?;

        // The likelier label goes first, since an early heavy labelling lets more be skipped. Low in the tree, waiting
        // to learn which that is costs more than it saves.
        let bounds = [self.extend(branch, row, 0), self.extend(branch, row, 1)];
        let first = if row > LEAF_ROIS + 1 { usize::from(bounds[1] > bounds[0]) } else { 0 };
        self.sums[branch.left].branch = Lanes::default();
        for turn in 0..2 {
            let class = first ^ turn;
            if bounds[class] < self.top - self.margin {
                continue;
            }
            let (start, step) = branch.matrices[class];
            for group in 0..groups {
                eliminate(&self.arena[start + group * step..], row, one, &self.arena[branch.free + group * size..]);
            }
            let written = (branch.free, size);
            let width = 0.5 * branch.width;
            self.visit(&Branch {
                left: row,
                labels: branch.labels | class << row,
                positives: branch.positives + class,
                path: (2 * row + class) * groups,
                matrices: if class == 0 { [written, branch.matrices[1]] } else { [branch.matrices[0], written] },
                free: branch.free + groups * size,
                share: branch.share + turn as f64 * width,
                width,
            })?;
            let sum = self.sums[row].branch.get(simd);
            self.sums[branch.left].branch.add(sum);
            self.sums[row].positive.add(sum * class as f64);
        }
        Ok(())
    }

    /// Writes the paths that give the next ROI to `class`, and returns a bound on any log weight below them.
    ///
    /// B exceeds A, so a further ROI can only lower a ratio; what else it can add is in the ceiling.
    #[inline(always)]
    fn extend(&mut self, branch: &Branch, row: usize, class: usize) -> f64 {
        let (simd, groups) = (self.simd, self.packing.groups);
        let (start, step) = branch.matrices[class];
        let mut bound = f64x8::splat(simd, f64::NEG_INFINITY);
        for group in 0..groups {
            let mut path = self.paths[branch.path + group];
            let pivots = pivots(simd, &self.arena[start + group * step..], row);
            path.add(class, pivots, f64x8::splat(simd, 1.0), self.power, self.volume_power);
            path.volume.add(f64x8::splat(simd, class as f64 * self.shifts[row]));
            self.paths[(2 * row + class) * groups + group] = path;
            let mut most = self.ceilings[self.packing.ceiling(group, row, branch.positives + class)].get(simd);
            most = path.exponents[0].get(simd).mul_add(path.ratios[0].get(simd), most + path.volume.get(simd));
            bound = bound.max(path.exponents[1].get(simd).mul_add(path.ratios[1].get(simd), most));
        }
        bound.reduce_max()
    }
}
