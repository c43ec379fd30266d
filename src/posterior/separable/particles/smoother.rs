//! Turns one run's particles into risks, by Gibbs sweeps that start from them.
//!
//! The filter finds the modes and their weights, but its particles descend from few labellings of the first ROIs. A
//! sweep renews the labels within a mode, and gives each ROI's chance given the others, which varies far less than its
//! label does. Every move leaves the posterior unchanged, so none adds bias.

use super::blocks::{Beam, Blocks};
use super::chain::Chain;
use super::field::{Field, Scene};
use super::filter::Filter;
use crate::Result;
use crate::numeric::refill;
use crate::posterior::separable::pace::Pace;
use rand_chacha::ChaCha8Rng;

/// A block costs about as much as this many steps of one particle.
const BLOCK_COST: usize = 60;

#[derive(Default)]
pub struct Smoother {
    /// The last run's results, by place and by number of positives. The counts sum to 1 only on average.
    pub risks: Vec<f64>,
    pub counts: Vec<f64>,
    chances: Vec<f64>,
    pub blocks: Blocks,
    beam: Beam,
}

impl Smoother {
    pub fn reset(&mut self, unknown: usize) -> Result<()> {
        refill(&mut self.chances, unknown, 0.0)?;
        self.blocks.reset(unknown)
    }

    /// Sweeps for about as long as `particles` of the filter took.
    pub fn run(
        &mut self,
        scene: Scene,
        field: &mut dyn Field,
        filter: &Filter,
        particles: usize,
        rng: &mut ChaCha8Rng,
        pace: &mut Pace,
    ) -> Result<()> {
        let (n, unknown) = (scene.order.rois.len(), scene.order.unknown);
        refill(&mut self.risks, unknown, 0.0)?;
        refill(&mut self.counts, n + 1, 0.0)?;
        // Blocks carry a chain away from its start, which makes a second sweep worth more than another start.
        let blocks = self.blocks.iter().count();
        let sweeps = if blocks > 0 { 2 } else { 1 };
        let cost = field.sweep_cost() + (blocks * BLOCK_COST) as f64 / n as f64;
        let starts = (particles as f64 / (cost * sweeps as f64)).ceil() as usize;
        let mut chain = Chain::new(scene, field, pace, &filter.particles[0].labels)?;
        for (start, share) in filter.spread(starts, rng) {
            let weight = share / sweeps as f64;
            chain.jump(&start.labels)?;
            for _ in 0..sweeps {
                chain.sweep(rng, &mut self.chances, &mut self.counts, weight)?;
                for members in self.blocks.iter() {
                    chain.redraw(members, &mut self.beam, rng, &mut self.chances)?;
                }
                self.risks.iter_mut().zip(&self.chances).for_each(|(risk, chance)| *risk += weight * chance);
            }
        }
        Ok(())
    }
}
