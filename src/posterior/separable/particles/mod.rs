//! The approximate engine: independent runs of a particle filter over the ROIs, each followed by Gibbs sweeps.

mod ancestry;
mod blocks;
mod chain;
mod compound;
mod field;
mod filter;
mod general;
mod mode;
mod order;
mod smoother;
mod tally;

use super::minors::{Matrices, not_finite};
use super::pace::Pace;
use super::{Node, Task, exact};
use crate::Result;
use crate::numeric::refill;
use crate::posterior::Posterior;
use field::{Field, Scene};
use filter::{Filter, Thinning};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::ops::Range;
use tally::{REPLICATES, Tally};

/// The particles of one replicate in the first round, over all the nodes. Each later round doubles them.
const FIRST_PARTICLES: usize = 128;
/// Past this many, a replicate makes several runs.
const MOST_PARTICLES: usize = 4096;
const LEAST_PARTICLES: usize = 16;
const SCOUT_PARTICLES: usize = 48;
/// The chance that a node is run however light it has seemed, in case the runs so far missed its best mode.
const LEAST_CHANCE: f64 = 1.0 / 16.0;

/// The worst standard error that is accepted once this much work has been done. A cheap patient is taken further.
const GOALS: [(f64, f64); 4] = [(0.0, 0.005), (1e8, 0.01), (2e9, 0.015), (1e11, 0.0199)];
/// Blocks pay only where the filter struggles.
const BLOCKS_AFTER_WORK: f64 = 1.5e9;
/// The work after which the result is given with whatever error it has.
const MOST_WORK: f64 = 1e13;
/// With fewer, the replicates say too little about the error.
const LEAST_EFFECTIVE_REPLICATES: f64 = 5.0;

/// How much a round counts. Later ones count for more than their size, as they have learnt from the earlier ones.
fn worth(particles: usize) -> f64 {
    (particles as f64).powf(1.5)
}

#[derive(Default)]
struct Fields {
    compound: compound::Compound,
    general: general::General,
}

impl Fields {
    fn of(&mut self, task: Task, node: &Node) -> &mut dyn Field {
        if compound::suits(task.weights, node) { &mut self.compound } else { &mut self.general }
    }
}

#[derive(Default)]
pub struct Scratch {
    order: order::Order,
    fields: Fields,
    filter: Filter,
    smoother: smoother::Smoother,
    tally: Tally,
    /// Each node's share of the particles.
    shares: Vec<f64>,
    /// The most particles that one run is expected to have memory for.
    run_particles: f64,
    search: mode::Search,
    matrices: Matrices,
}

impl Scratch {
    /// Needs at least one ROI of unknown label.
    pub fn posterior(
        &mut self,
        task: Task,
        seed: u64,
        exact: &mut exact::Scratch,
        pace: &mut Pace,
        out: &mut Posterior,
    ) -> Result<()> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (weights, n) = (task.weights, task.weights.roi_count);
        // A node may have no weight, but not all of them.
        let is_sound = |node: &Node| (0..=n).all(|k| node.log_size_weight(weights, [n - k, k]) < f64::INFINITY);
        if !weights.nodes.iter().all(is_sound) || !weights.nodes.iter().any(|node| node.log_weight.is_finite()) {
            return Err(not_finite());
        }
        self.order.sort(task)?;
        if !task.weights.nodes.iter().all(|node| compound::suits(task.weights, node)) {
            self.matrices.vouch(task, &self.order.rois, pace)?;
        }
        self.tally.reset(task, self.order.unknown)?;
        self.smoother.reset(self.order.unknown)?;
        self.run_particles = MOST_PARTICLES as f64;
        self.scout(task, rng, pace)?;

        let (mut particles, mut effort, mut progress) = (FIRST_PARTICLES, 0.0, 0.0..0.3);
        loop {
            self.round(task, particles, &progress, rng, pace)?;
            effort += worth(particles);
            self.tally.report(task, &self.order, effort, particles, out);
            self.shares.copy_from_slice(&self.tally.nodes);

            let (work, worst) = (pace.spent(), out.errors.iter().copied().fold(0.0, f64::max));
            let goal = GOALS.iter().rfind(|(after, _)| work >= *after).map_or(0.0, |(_, goal)| *goal);
            if (worst <= goal && self.tally.effective_replicates() >= LEAST_EFFECTIVE_REPLICATES) || work > MOST_WORK {
                break;
            }
            if work > BLOCKS_AFTER_WORK {
                self.smoother.blocks.choose(task, &self.order, &out.errors, particles as f64, goal)?;
            }
            // The nearer the goal, the likelier the next round is the last.
            progress = progress.end..progress.end + (1.0 - progress.end) * (goal / worst).powi(2).clamp(0.1, 0.4) * 2.0;
            particles *= 2;
        }
        if task.whole { self.find_mode(task, exact, rng, pace, out) } else { Ok(()) }
    }

    /// Gives each node a first weight, from one small run. A large patient can favour a node of tiny prior weight.
    fn scout(&mut self, task: Task, rng: &mut ChaCha8Rng, pace: &mut Pace) -> Result<()> {
        let nodes = &task.weights.nodes;
        refill(&mut self.shares, nodes.len(), 0.0)?;
        if nodes.len() > 1 {
            self.order.draw_route(task, rng);
            for (node, log_weight) in nodes.iter().zip(&mut self.shares) {
                let (scene, field) = (Scene { task, node, order: &self.order }, self.fields.of(task, node));
                field.load(scene, pace)?;
                *log_weight = self.filter.run(scene, field, SCOUT_PARTICLES, Thinning::Fair(rng), pace)?;
            }
        }
        let top = self.shares.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        self.shares.iter_mut().for_each(|share| *share = (*share - top).exp());
        Ok(())
    }

    /// Gives each replicate about `particles` more particles, while the share of the job done crosses `progress`.
    fn round(
        &mut self,
        task: Task,
        particles: usize,
        progress: &Range<f64>,
        rng: &mut ChaCha8Rng,
        pace: &mut Pace,
    ) -> Result<()> {
        let total = self.shares.iter().map(|share| share.sqrt()).sum::<f64>();
        let mut done = progress.start;
        for (index, node) in task.weights.nodes.iter().enumerate() {
            // The root guards against a share that was underrated.
            let due = particles as f64 * self.shares[index].sqrt() / total;
            let runs = (due / self.run_particles).ceil().max(1.0);
            let count = ((due / runs) as usize).max(LEAST_PARTICLES);
            let chance = (due / LEAST_PARTICLES as f64).clamp(LEAST_CHANCE, 1.0);
            let field = self.fields.of(task, node);
            let mut is_loaded = false;
            for run in 0..REPLICATES * runs as usize {
                pace.reach(done);
                done += (progress.end - progress.start) * due / (particles as f64 * runs * REPLICATES as f64);
                if !rng.random_bool(chance) {
                    continue;
                }
                self.order.draw_route(task, rng);
                let scene = Scene { task, node, order: &self.order };
                if !std::mem::replace(&mut is_loaded, true) {
                    field.load(scene, pace)?;
                }
                let log_total = self.filter.run(scene, field, count, Thinning::Fair(rng), pace)?;
                let room = 0.8 * count as f64 / self.filter.fullness;
                self.run_particles = self.run_particles.min(room).max(FIRST_PARTICLES as f64);
                self.smoother.run(scene, field, &self.filter, count, rng, pace)?;
                let log_weight = log_total + (worth(particles) / (runs * chance)).ln();
                self.tally.add_run(run % REPLICATES, index, log_weight, &self.smoother.risks, &self.smoother.counts);
            }
        }
        Ok(())
    }
}
