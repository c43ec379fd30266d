//! The search for the most probable labelling, which samples seldom hit when many labels are in doubt.

use super::Scratch;
use super::chain::Chain;
use super::field::{Labels, Scene};
use super::filter::Thinning;
use crate::Result;
use crate::numeric::refill;
use crate::posterior::Posterior;
use crate::posterior::separable::pace::Pace;
use crate::posterior::separable::{Task, exact};
use rand_chacha::ChaCha8Rng;

const BEAMS: usize = 4;
const BEAM_WIDTH: usize = 256;
/// One node's best labelling need not be the best of their sum, so a beam's next best are weighed too.
const FINALISTS: usize = 4;

#[derive(Default)]
pub struct Search {
    candidates: Vec<Labels>,
    known: Vec<Option<bool>>,
    weighed: Posterior,
}

impl Search {
    fn propose(&mut self, labels: Labels) {
        if !self.candidates.contains(&labels) {
            self.candidates.push(labels);
        }
    }
}

fn heaviest(weights: &[f64]) -> usize {
    (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

impl Scratch {
    /// Proposes labellings by beam searches under the heaviest node, and weighs them exactly under all the nodes.
    pub(super) fn find_mode(
        &mut self,
        task: Task,
        exact: &mut exact::Scratch,
        rng: &mut ChaCha8Rng,
        pace: &mut Pace,
        out: &mut Posterior,
    ) -> Result<()> {
        let (search, node) = (&mut self.search, &task.weights.nodes[heaviest(&self.tally.nodes)]);
        let field = self.fields.of(task, node);
        field.load(Scene { task, node, order: &self.order }, pace)?;
        search.candidates.clear();
        for _ in 0..BEAMS {
            self.order.draw_route(task, rng);
            let scene = Scene { task, node, order: &self.order };
            self.filter.run(scene, field, BEAM_WIDTH, Thinning::Greedy, pace)?;
            let mut chain =
                Chain::new(scene, field, pace, &self.filter.particles[heaviest(&self.filter.weights)].labels)?;
            chain.climb()?;
            search.propose(chain.state.labels);
            for _ in 0..if task.weights.nodes.len() > 1 { FINALISTS } else { 0 } {
                let particle = heaviest(&self.filter.weights);
                self.filter.weights[particle] = 0.0;
                search.propose(self.filter.particles[particle].labels);
            }
        }

        refill(&mut search.known, task.weights.roi_count, None)?;
        let mut best = f64::NEG_INFINITY;
        for labels in &search.candidates {
            for (place, &roi) in self.order.rois.iter().enumerate() {
                search.known[roi] = Some(labels.get(place) == 1);
            }
            exact.posterior(Task { known: &search.known, whole: false, ..task }, pace, &mut search.weighed)?;
            // A margin keeps rounding, which depends on the order of the rows, from settling a tie.
            if search.weighed.log_total > best + 1e-7 {
                best = search.weighed.log_total;
                out.mode.iter_mut().zip(&search.known).for_each(|(mode, known)| *mode = *known == Some(true));
            }
        }
        Ok(())
    }
}
