//! The engines. Each takes the weights of a patient's labellings and gives their posterior.

mod coupled;
mod groups;
pub mod latent;
pub mod paired;
pub mod separable;
mod terms;

pub use groups::{Groups, Solver};
pub use terms::{Engines, Form, Logarithm, Tempering, Terms};

use crate::Progress;
use crate::Result;
use crate::numeric::lanes::padded;
use crate::numeric::{make_room, refill, set_len};
use fearless_simd::Level;

/// Which engine scores a `separable` model. The other methods have one engine each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Exact up to a fixed number of labellings times ρ nodes, and approximate above it.
    #[default]
    Auto,
    Exact,
    Approximate,
}

/// How an engine is to run.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub engine: Engine,
    pub seed: u64,
    /// Whether to fill in [`Posterior::counts`], [`Posterior::mode`] and [`Posterior::log_total`].
    pub whole: bool,
    /// The vector instructions to use.
    pub level: Level,
    pub progress: Progress<'a>,
}

impl Default for Request<'_> {
    /// For the risks alone, by the usual engine and the best vector instructions.
    fn default() -> Self {
        Self { engine: Engine::Auto, seed: 0, whole: false, level: Level::new(), progress: Progress::NONE }
    }
}

impl Request<'_> {
    /// Reports the share of the work done, and fails if the work is cancelled.
    pub fn watch(&mut self, share: f64) -> Result<()> {
        self.progress.report(share)
    }
}

/// A posterior over the labellings of n ROIs. Its buffers are reused from patient to patient.
#[derive(Clone, Debug, Default)]
pub struct Posterior {
    /// P(ROI j is positive); exactly 0 or 1 where the label is known.
    pub risks: Vec<f64>,
    /// The numerical error of each risk; 0 from an exact engine.
    pub errors: Vec<f64>,
    /// P(k ROIs are positive), for k in 0..=n.
    pub counts: Vec<f64>,
    /// The most probable labelling.
    pub mode: Vec<bool>,
    /// The log of the summed weight of the labellings that agree with the known labels.
    pub log_total: f64,
    /// Its standard error. It is read only if `approximate`.
    pub log_total_error: f64,
    pub approximate: bool,
}

impl Posterior {
    /// Empties it, with room for `count` ROIs.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let room = padded(count + 1);
        [&mut self.risks, &mut self.errors, &mut self.counts].into_iter().try_for_each(|v| make_room(v, room))?;
        make_room(&mut self.mode, count)
    }

    /// Makes it the posterior of no ROIs.
    pub fn clear(&mut self) -> Result<()> {
        self.risks.clear();
        self.errors.clear();
        self.mode.clear();
        (self.log_total, self.approximate) = (0.0, false);
        refill(&mut self.counts, 1, 1.0)
    }

    /// Turns a posterior of the ROIs `members` into one of `count` ROIs. The others are independent, with the
    /// risk that `other` gives; one whose risk is NaN adds nothing to the count of positives.
    pub fn widen(
        &mut self,
        count: usize,
        members: &[usize],
        whole: bool,
        mut other: impl FnMut(usize) -> f64,
    ) -> Result<()> {
        if members.len() == count {
            return Ok(());
        }
        set_len(&mut self.risks, count)?;
        set_len(&mut self.errors, count)?;
        if whole {
            set_len(&mut self.counts, count + 1)?;
            set_len(&mut self.mode, count)?;
        }
        let mut left = members.len();
        for roi in (0..count).rev() {
            let is_member = left > 0 && members[left - 1] == roi;
            left -= usize::from(is_member);
            let (risk, error) = if is_member { (self.risks[left], self.errors[left]) } else { (other(roi), 0.0) };
            (self.risks[roi], self.errors[roi]) = (risk, error);
            if whole {
                self.mode[roi] = if is_member { self.mode[left] } else { risk > 0.5 };
                if !is_member && risk > 0.0 {
                    (1..=count).rev().for_each(|k| self.counts[k] += risk * (self.counts[k - 1] - self.counts[k]));
                    self.counts[0] *= 1.0 - risk;
                }
            }
        }
        Ok(())
    }
}
