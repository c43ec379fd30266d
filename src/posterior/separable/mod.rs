//! The engines for the separable model of Wang et al. (2015).

mod exact;
mod minors;
mod pace;
mod particles;
mod weights;

pub use weights::{ClassTerms, Correlation, Node, Weights};

use super::{Engine, Posterior, Request};
use crate::limits::{MAX_ENUMERATED_ROIS, MAX_SEPARABLE_ROIS};
use crate::numeric::refill;
use crate::{Result, require};
use fearless_simd::Level;
use pace::Pace;

/// [`Engine::Auto`] is exact up to this many labellings times nodes: 25 ROIs with one node, or 20 with 32.
pub const MAX_AUTO_EXACT_TERMS: usize = 1 << 25;

/// All the scratch memory of both engines. It grows to the largest patient seen and is then reused.
#[derive(Default)]
pub struct Workspace {
    exact: exact::Scratch,
    particles: particles::Scratch,
}

impl Workspace {
    /// The posterior over the labellings that agree with `known`, which is empty or has an entry for each ROI.
    pub fn posterior(
        &mut self,
        weights: &Weights,
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let n = weights.roi_count;
        require!(
            n <= MAX_SEPARABLE_ROIS,
            LimitExceeded,
            "the separable method takes at most {MAX_SEPARABLE_ROIS} ROIs, and this patient has {n}; train with \
             another method"
        );
        weights.check_shapes()?;
        require!(
            known.is_empty() || known.len() == n,
            InvalidArgument,
            "{} known labels were given for {n} ROIs; give one for each ROI, or none",
            known.len()
        );
        let unknown = n - known.iter().flatten().count();
        out.approximate = match request.engine {
            Engine::Auto => unknown > (MAX_AUTO_EXACT_TERMS / weights.nodes.len()).max(1).ilog2() as usize,
            Engine::Exact => false,
            Engine::Approximate => unknown > 0,
        };
        require!(
            out.approximate || unknown <= MAX_ENUMERATED_ROIS,
            LimitExceeded,
            "the exact engine takes at most {MAX_ENUMERATED_ROIS} ROIs of unknown label, and this patient has \
             {unknown}; use the automatic or the approximate engine"
        );
        out.log_total_error = 0.0;
        refill(&mut out.risks, n, 0.0)?;
        refill(&mut out.errors, n, 0.0)?;
        refill(&mut out.counts, if request.whole { n + 1 } else { 0 }, 0.0)?;
        refill(&mut out.mode, if request.whole { n } else { 0 }, false)?;

        let task = Task { weights, known, whole: request.whole, level: request.level };
        let pace = &mut Pace::new(request.progress);
        if out.approximate {
            self.particles.posterior(task, request.seed, &mut self.exact, pace, out)?;
        } else {
            self.exact.posterior(task, pace, out)?;
        }

        for roi in task.labelled(Some(true)) {
            out.risks[roi] = 1.0;
            if task.whole {
                out.mode[roi] = true;
            }
        }
        Ok(())
    }
}

/// What either engine is asked. It fills in the results of the ROIs whose label is unknown.
#[derive(Clone, Copy)]
struct Task<'a> {
    weights: &'a Weights,
    known: &'a [Option<bool>],
    whole: bool,
    level: Level,
}

impl Task<'_> {
    fn label(&self, roi: usize) -> Option<bool> {
        self.known.get(roi).copied().flatten()
    }

    fn labelled(self, label: Option<bool>) -> impl Iterator<Item = usize> {
        (0..self.weights.roi_count).filter(move |&roi| self.label(roi) == label)
    }
}
