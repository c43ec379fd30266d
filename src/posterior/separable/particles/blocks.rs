//! Groups of neighbours whose labels are redrawn together.
//!
//! Under a spatial kernel a few close ROIs often have two good labellings that no single change connects. The runs
//! disagree about just those ROIs, so their errors show where the next round needs blocks.

use super::field::{Labelling, Labels, Scene};
use super::filter::{Filter, Thinning};
use super::general::General;
use super::order::{Order, is_spatial};
use crate::Result;
use crate::numeric::order::sort;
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
            sort(&mut self.neighbours, &|a, b| gap(a).total_cmp(&gap(b)));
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
        self.filter.extend(
            scene,
            &mut self.field,
            others,
            members.iter().copied().enumerate(),
            BEAM_WIDTH,
            Thinning::Greedy,
            pace,
        )?;
        let mut present = Labels::default();
        for (position, &place) in members.iter().enumerate() {
            present.set(position, state.labels.get(place));
        }
        Ok(self.filter.particles.iter().any(|particle| particle.labels == present))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{chain::Chain, field::Field};
    use super::*;
    use crate::posterior::Posterior;
    use crate::posterior::separable::{ClassTerms, Correlation, Node, Weights, exact};
    use rand::SeedableRng;

    #[test]
    fn blocks_alone_sample_the_posterior_even_when_the_beam_misses_labellings() {
        const N: usize = 9;
        let class = |mean: f64| ClassTerms {
            kappa: 4.0,
            nu: 12.0,
            whitened: (0..N).map(|roi| 0.3 * (1.7 * roi as f64).sin() - mean).collect(),
            size_terms: (0..=N).map(|size| 0.04 * (size * size) as f64).collect(),
        };
        let correlation =
            Correlation::Matrix((0..N * N).map(|at| 0.7f64.powi((at / N).abs_diff(at % N) as i32)).collect());
        let nodes = vec![Node { log_weight: 0.0, correlation, classes: [class(-0.15), class(0.15)] }];
        let weights = Weights {
            roi_count: N,
            dimension: 1,
            log_odds: 0.2,
            shifts: (0..N).map(|roi| (roi as f64).cos()).collect(),
            power: 1.0,
            distances: vec![],
            nodes,
        };
        let task = Task { weights: &weights, known: &[], whole: false, level: fearless_simd::Level::new() };
        let (pace, mut want) =
            (&mut Pace::new(crate::Progress::NONE), Posterior { risks: vec![0.0; N], ..Posterior::default() });
        exact::Scratch::default().posterior(task, pace, &mut want).unwrap();

        let (mut order, mut field, mut beam) = (Order::default(), General::default(), Beam::default());
        order.sort(task).unwrap();
        let scene = Scene { task, node: &weights.nodes[0], order: &order };
        field.load(scene, pace).unwrap();
        let mut chain = Chain::new(scene, &mut field, pace, &Labels::default()).unwrap();
        let (rng, rounds) = (&mut rand_chacha::ChaCha8Rng::seed_from_u64(1), 8_000);
        let (mut chances, mut risks) = ([0.0; N], [0.0; N]);
        for _ in 0..rounds {
            // The beam holds every labelling of the small blocks, and under a fifth of the last one's.
            for members in [&[0, 1, 2, 3][..], &[4, 5, 6, 7], &[8], &[8, 2, 5, 0, 3, 6, 1]] {
                chain.redraw(members, &mut beam, rng, &mut chances).unwrap();
            }
            risks.iter_mut().zip(chances).for_each(|(risk, chance)| *risk += chance / f64::from(rounds));
        }
        for (risk, &roi) in risks.iter().zip(&order.rois) {
            assert!((risk - want.risks[roi]).abs() < 0.02, "{risks:?} for {:?}", want.risks);
        }
    }
}
