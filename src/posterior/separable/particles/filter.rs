//! One run of the particle filter: label the ROIs one at a time, both ways, and thin the result.

use super::field::{Field, Labelling, Pivots, Scene};
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch, exp, load, padded, store};
use crate::numeric::{make_room, refill};
use crate::posterior::separable::minors::{ln, ln_ratio, not_finite};
use crate::posterior::separable::pace::Pace;
use fearless_simd::{Simd, f64x8, prelude::*};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// How the children are thinned.
pub enum Thinning<'a> {
    /// Without bias, as Fearnhead and Clifford (2003) do: heavy ones stay as they are, and light ones are sampled.
    Fair(&'a mut ChaCha8Rng),
    /// The heaviest stay, which makes the run a beam search for the mode.
    Greedy,
}

/// The memory that the particles of one run may take.
const PARTICLE_BYTES: usize = 64 << 20;
/// Children lighter than this, beside the heaviest, are not kept merely because there is room.
const LEAST_THRESHOLD: f64 = 1e-10;

#[derive(Default)]
pub struct Filter {
    /// Particles with a common ancestor stand together.
    pub particles: Vec<Labelling>,
    pub weights: Vec<f64>,
    /// The greatest share of [`PARTICLE_BYTES`] that the last run took.
    pub fullness: f64,
    next_particles: Vec<Labelling>,
    children: Vec<usize>,
    /// These have an entry for each child, padded to whole vectors.
    pivots: Vec<Pivots>,
    child_weights: Vec<f64>,
    slopes: Vec<f64>,
    ratios: Vec<f64>,
}

impl Filter {
    /// Runs along the order's route with at most `count` particles. Returns the log of an unbiased estimate of the
    /// node's summed weight.
    pub fn run(
        &mut self,
        scene: Scene,
        field: &mut dyn Field,
        count: usize,
        thinning: Thinning,
        pace: &mut Pace,
    ) -> Result<f64> {
        let route = scene.order.route.iter().map(|&place| (place, place));
        let gain = self.extend(scene, field, Labelling::default(), route, count, thinning, pace)?;
        Ok(scene.node.log_size_weight(scene.task.weights, [0, 0]) + gain)
    }

    /// Adds the places of `route` to `start`, and returns the log of the factor by which they raise its weight.
    /// Each follows the index by which `field` and the particles know it.
    #[expect(clippy::too_many_arguments)]
    pub fn extend(
        &mut self,
        scene: Scene,
        field: &mut dyn Field,
        start: Labelling,
        route: impl Iterator<Item = (usize, usize)>,
        count: usize,
        mut thinning: Thinning,
        pace: &mut Pace,
    ) -> Result<f64> {
        field.begin()?;
        refill(&mut self.particles, 1, start)?;
        refill(&mut self.weights, 1, 1.0)?;
        self.fullness = 0.0;
        let mut log_unit = 0.0;
        for (index, place) in route {
            let child_count = 2 * self.particles.len();
            refill(&mut self.pivots, padded(child_count), [1.0; 2])?;
            field.predict(index, &self.particles, &mut self.pivots[..child_count], pace)?;
            self.start_weights(scene, place)?;
            log_unit += dispatch!(scene.task.level, simd => self.finish_weights(simd, scene));

            // Lineages that neither die nor merge could fill any memory, so a full run sheds particles.
            let fullness = field.footprint() as f64 / PARTICLE_BYTES as f64;
            self.fullness = self.fullness.max(fullness);
            let count = if fullness > 1.0 { (3 * self.particles.len() / 4).clamp(1, count) } else { count };
            make_room(&mut self.children, child_count)?;
            make_room(&mut self.weights, child_count)?;
            match &mut thinning {
                Thinning::Fair(rng) => {
                    let threshold = dispatch!(scene.task.level, simd => self.threshold(simd, count));
                    self.sample(threshold, rng);
                }
                Thinning::Greedy => self.keep_heaviest(count),
            }
            if self.children.is_empty() || !log_unit.is_finite() {
                return Err(not_finite());
            }
            field.advance(index, &self.children, &self.pivots[..child_count], pace)?;
            self.adopt_children(index)?;
            pace.spend(75 * child_count + 500)?;
        }
        Ok(log_unit + self.weights.iter().sum::<f64>().ln())
    }

    /// Draws `count` particles, each with the share of the total weight for which it stands. The draws follow the root
    /// of the weights, so that a light mode is not missed by every run, which would hide the error.
    pub fn spread(&self, count: usize, rng: &mut ChaCha8Rng) -> impl Iterator<Item = (&Labelling, f64)> + use<'_> {
        const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
        let stretch = self.weights.iter().map(|weight| weight.sqrt()).sum::<f64>() / count as f64;
        let (total, offset) = (self.weights.iter().sum::<f64>(), rng.random::<f64>());
        let (mut particle, mut passed) = (0, self.weights[0].sqrt());
        (0..count).map(move |draw| {
            // Each point is uniform in its own stretch, and no two are at the same spot in theirs.
            let point = (draw as f64 + (offset + GOLDEN_RATIO * draw as f64).fract()) * stretch;
            while passed < point && particle + 1 < self.weights.len() {
                particle += 1;
                passed += self.weights[particle].sqrt();
            }
            (&self.particles[particle], self.weights[particle].sqrt() * stretch / total)
        })
    }

    /// Writes the part of each child's log gain that does not depend on its pivots.
    fn start_weights(&mut self, scene: Scene, place: usize) -> Result<()> {
        let len = self.pivots.len();
        refill(&mut self.child_weights, len, f64::NEG_INFINITY)?;
        refill(&mut self.slopes, len, 0.0)?;
        refill(&mut self.ratios, len, 1.0)?;
        let known = scene.known(place);
        for (index, (particle, &weight)) in self.particles.iter().zip(&self.weights).enumerate() {
            for class in 0..2 {
                let child = 2 * index + class;
                if known == Some(1 - class) {
                    self.pivots[child] = [1.0; 2];
                    continue;
                }
                let joining = scene.joining(place, class, particle.sizes[class], particle.ratios[class]);
                // The parent's weight waits in the place of the ratio.
                (self.child_weights[child], self.slopes[child], self.ratios[child]) = (joining.0, joining.1, weight);
            }
        }
        Ok(())
    }

    /// Completes the children's weights, scaled so that the heaviest is 1, and returns the log of their unit.
    #[inline(always)]
    fn finish_weights<S: Simd>(&mut self, simd: S, scene: Scene) -> f64 {
        let volume_power = -0.5 * scene.task.weights.power * scene.task.weights.dimension as f64;
        let pivots = self.pivots.as_flattened();
        let mut top = f64x8::splat(simd, f64::NEG_INFINITY);
        for at in (0..self.pivots.len()).step_by(LANES) {
            let (a, b) = load(simd, pivots, 2 * at).deinterleave(load(simd, pivots, 2 * at + LANES));
            let ratio = ln_ratio(a, b);
            let start = load(simd, &self.child_weights, at) + ln(load(simd, &self.ratios, at));
            let log = ratio.mul_add(load(simd, &self.slopes, at), ln(a).mul_add(volume_power, start));
            store(ratio, &mut self.ratios, at);
            store(log, &mut self.child_weights, at);
            top = top.max(log);
        }
        let top = top.reduce_max();
        for at in (0..self.pivots.len()).step_by(LANES) {
            let log = load(simd, &self.child_weights, at) - top;
            store(log.simd_gt(-600.0).select(exp(log), f64x8::splat(simd, 0.0)), &mut self.child_weights, at);
        }
        top
    }

    /// A weight at which nearly `count` children are expected to stay, and no more. Any value would leave no bias.
    #[inline(always)]
    fn threshold<S: Simd>(&self, simd: S, count: usize) -> f64 {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut threshold = f64::INFINITY;
        loop {
            let (mut heavy, mut light) = (zero, zero);
            for at in (0..self.child_weights.len()).step_by(LANES) {
                let weight = load(simd, &self.child_weights, at);
                let is_heavy = weight.simd_ge(threshold);
                heavy += is_heavy.select(one, zero);
                light += is_heavy.select(zero, weight);
            }
            let lower = light.reduce_sum() / (count as f64 - heavy.reduce_sum()).max(1.0);
            if lower <= LEAST_THRESHOLD {
                return LEAST_THRESHOLD;
            }
            if lower >= 0.9 * threshold {
                return lower.min(threshold);
            }
            threshold = lower;
        }
    }

    /// Draws one point in each stretch of `threshold` along the light children. A single draw for all the stretches
    /// would give every particle the same label when their weights are alike.
    fn sample(&mut self, threshold: f64, rng: &mut ChaCha8Rng) {
        let mut draw = || f64::from(rng.random::<u32>()) / (f64::from(u32::MAX) + 1.0);
        let (per_weight, mut passed, mut stretch) = (1.0 / threshold, 0.0, 0.0);
        let mut point = draw();
        for (child, &weight) in self.child_weights.iter().enumerate() {
            let mut kept = weight;
            if weight < threshold {
                passed += weight * per_weight;
                kept = 0.0;
                while point < passed {
                    stretch += 1.0;
                    (point, kept) = (stretch + draw(), kept + threshold);
                }
            }
            if kept > 0.0 {
                self.children.push(child);
                self.weights.push(kept);
            }
        }
    }

    fn keep_heaviest(&mut self, count: usize) {
        let weights = &self.child_weights;
        self.children.extend((0..weights.len()).filter(|&child| weights[child] > 0.0));
        if self.children.len() > count {
            self.children.select_nth_unstable_by(count, |&a, &b| weights[b].total_cmp(&weights[a]).then(a.cmp(&b)));
            self.children.truncate(count);
            self.children.sort_unstable();
        }
        self.weights.extend(self.children.iter().map(|&child| weights[child]));
    }

    fn adopt_children(&mut self, place: usize) -> Result<()> {
        make_room(&mut self.next_particles, self.children.len())?;
        self.next_particles.extend(self.children.iter().map(|&child| self.particles[child / 2]));
        for (particle, &child) in self.next_particles.iter_mut().zip(&self.children) {
            particle.labels.set(place, child % 2);
            particle.sizes[child % 2] += 1;
            particle.ratios[child % 2] += self.ratios[child];
        }
        std::mem::swap(&mut self.particles, &mut self.next_particles);
        Ok(())
    }
}
