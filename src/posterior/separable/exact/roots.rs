//! The root of the tree: the matrices given the known labels and each lane's own, and the ceilings.

use super::{LEAF_ROIS, Packing, Path, Scratch};
use crate::Result;
use crate::posterior::separable::Task;
use crate::posterior::separable::minors::{Lanes, eliminate, ln, ln_ratio, not_finite, pivots, triangle};
use crate::posterior::separable::pace::Pace;
use fearless_simd::{Simd, f64x8, prelude::*};

impl Scratch {
    /// Sets up one group. `sizes` counts the known ROIs of each class.
    #[inline(always)]
    pub(super) fn plant<S: Simd>(
        &mut self,
        simd: S,
        task: Task,
        packing: Packing,
        group: usize,
        sizes: [usize; 2],
        pace: &mut Pace,
    ) -> Result<()> {
        let (weights, Packing { depth, lane_rois, node_bits, groups }) = (task.weights, packing);
        let unknown = depth + lane_rois;
        let index = |lane: usize| (group << node_bits) + (lane & ((1 << node_bits) - 1));
        let nodes = std::array::from_fn(|lane| &weights.nodes[index(lane).min(weights.nodes.len() - 1)]);
        let volume_power = -0.5 * weights.power * weights.dimension as f64;
        let mut path = Path::default();

        for (class, known) in sizes.into_iter().enumerate() {
            self.rois.truncate(unknown);
            if known > 0 {
                self.rois.extend(task.labelled(Some(class == 1)));
            }
            self.matrices.fill(simd, weights, &nodes, class, &self.rois, pace)?;
            let nu = f64x8::from_fn(simd, |lane| nodes[lane].classes[class].nu);
            path.exponents[class] = (nu * (0.5 * weights.power)).into();
            for row in (unknown..self.rois.len()).rev() {
                let pivots = self.matrices.take(simd, row, self.rois[row], pace)?;
                path.add(class, pivots, f64x8::splat(simd, 1.0), weights.power, volume_power);
                path.volume.add(f64x8::splat(simd, class as f64 * weights.shift(self.rois[row])));
            }

            // The last of these steps leaves the root in its place. The levels below it are not yet in use.
            let root = &self.arena[(class * groups + group) * triangle(depth)..][..triangle(depth)];
            let spare = &self.arena[2 * groups * triangle(depth)..];
            let mut source = &self.matrices.entries[..triangle(unknown)];
            for bit in (0..lane_rois).rev() {
                let taken = f64x8::from_fn(simd, |lane| f64::from(packing.labels(lane) >> bit & 1 == class));
                path.add(class, pivots(simd, source, depth + bit), taken, weights.power, volume_power);
                path.volume.add(taken * (class as f64 * weights.shift(self.rois[depth + bit])));
                let target = if bit == 0 { root } else { spare };
                eliminate(source, depth + bit, taken, target);
                source = target;
            }
            if lane_rois == 0 {
                root.iter().zip(source).for_each(|(to, from)| to.set(from.get()));
            }

            // A pivot is least when every earlier ROI is in its class. So this one factorisation vouches for every
            // pivot in the tree, and bounds what each ROI can add to a weight.
            for row in (0..unknown).rev() {
                let [least, _] = self.matrices.take(simd, row, self.rois[row], pace)?;
                if depth > LEAF_ROIS && row < depth {
                    self.peaks[row][class] =
                        (ln(least) * volume_power + class as f64 * weights.shift(self.rois[row])).into();
                }
            }
        }
        self.paths[2 * depth * groups + group] = path;

        let exact = &mut self.ceilings[packing.ceiling(group, 0, 0)..][..=depth];
        for (lane, node) in nodes.iter().enumerate() {
            let first = sizes[1] + packing.labels(lane).count_ones() as usize;
            // A lane past the last node repeats it, with no weight.
            let padding = if index(lane) < weights.nodes.len() { 0.0 } else { f64::NEG_INFINITY };
            for (positives, ceiling) in (first..).zip(exact.iter_mut()) {
                ceiling.0[lane] = padding + node.log_size_weight(weights, [weights.roi_count - positives, positives]);
            }
        }
        for ceiling in exact {
            if !ceiling.get(simd).simd_lt(f64::INFINITY).all_true() {
                return Err(not_finite());
            }
        }
        if depth > LEAF_ROIS {
            self.raise_ceilings(simd, packing, group);
        }
        Ok(())
    }

    #[inline(always)]
    fn raise_ceilings<S: Simd>(&mut self, simd: S, packing: Packing, group: usize) {
        for left in 1..packing.depth {
            let [negative, positive] = self.peaks[left - 1];
            for positives in 0..=packing.depth - left {
                let below: &[Lanes] = &self.ceilings[packing.ceiling(group, left - 1, positives)..];
                let most = (below[0].get(simd) + negative.get(simd)).max(below[1].get(simd) + positive.get(simd));
                self.ceilings[packing.ceiling(group, left, positives)] = most.into();
            }
        }
    }
}

impl Path {
    /// Gives an ROI with these pivots to `class`, in the lanes where `taken` is 1.
    #[inline(always)]
    pub(super) fn add<S: Simd>(
        &mut self,
        class: usize,
        [a, b]: [f64x8<S>; 2],
        taken: f64x8<S>,
        power: f64,
        volume_power: f64,
    ) {
        self.ratios[class].add(ln_ratio(a, b) * taken);
        self.exponents[class].add(taken * (0.5 * power));
        self.volume.add(ln(a) * (taken * volume_power));
    }
}
