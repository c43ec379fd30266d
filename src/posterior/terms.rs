//! What a method says of ROIs that it judges together, and the choice of engine for it.

use super::{Posterior, Request, coupled, latent, paired, separable};
use crate::Result;
use crate::numeric::lanes::padded;
use crate::numeric::{make_room, set_len};

/// How the labels depend on each other, and so which of the fields of [`Terms`] counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// By `coupling`.
    #[default]
    Counted,
    /// By `pairs`.
    Paired,
    /// By `joint`, which also takes the place of `scores`.
    Separable,
    /// By `ties`, which leave each risk as it is.
    Latent,
}

/// The likelihood of each labelling. The fields of every form stay, so that their memory is reused.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub form: Form,
    /// aⱼ, the log likelihood ratio of each ROI.
    pub scores: Vec<f64>,
    /// What each ROI adds to its prior log odds, or empty if none adds anything.
    pub shifts: Vec<f64>,
    /// g(k) for k in 0..=n, or empty where the ROIs are independent.
    pub coupling: Vec<f64>,
    pub pairs: paired::Pairs,
    pub joint: separable::Weights,
    pub ties: latent::Ties,
}

/// A labelling with k positives weighs likelihood^`power` · exp(k · `log_odds`).
#[derive(Clone, Copy, Debug)]
pub struct Tempering {
    pub power: f64,
    pub log_odds: f64,
}

impl Tempering {
    #[inline]
    pub fn of(self, score: f64) -> f64 {
        self.power * score + self.log_odds
    }
}

/// The logarithm of a weight or a chance, and its standard error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logarithm {
    pub value: f64,
    pub error: f64,
}

impl Logarithm {
    pub(super) fn add(&mut self, sign: f64, other: Self) {
        *self = Self { value: self.value + sign * other.value, error: self.error.hypot(other.error) };
    }
}

/// The scratch memory of every engine.
#[derive(Default)]
pub struct Engines {
    coupled: coupled::Workspace,
    separable: separable::Workspace,
    latent: latent::Workspace,
    /// Padded to whole vectors.
    scores: Vec<f64>,
    coupling: Vec<f64>,
}

impl Terms {
    /// Makes room for `count` ROIs, in every form whose use depends on the values.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        make_room(&mut self.ties.places, count.min(latent::MOST_TIED))?;
        make_room(&mut self.pairs, count.min(paired::MOST_PAIRED))?;
        [&mut self.scores, &mut self.shifts, &mut self.coupling].into_iter().try_for_each(|v| make_room(v, count + 1))
    }
}

impl Engines {
    pub(super) fn reserve(&mut self, count: usize) -> Result<()> {
        make_room(&mut self.scores, padded(count))?;
        make_room(&mut self.coupling, count + 1)
    }

    /// `known` is empty, or has an entry for each ROI.
    #[inline]
    pub fn posterior(
        &mut self,
        terms: &mut Terms,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let count = terms.scores.len();
        self.temper(terms, tempering)?;
        match terms.form {
            Form::Counted => {
                make_room(&mut self.coupling, count + 1)?;
                self.coupling.extend(terms.coupling.iter().map(|term| tempering.power * term));
                self.coupled.posterior((&self.scores, count), &self.coupling, known, request, out)
            }
            Form::Paired => paired::posterior(&self.scores[..count], (&terms.pairs, tempering.power), known, out),
            Form::Separable => self.separable.posterior(&terms.joint, known, request, out),
            Form::Latent => {
                coupled::independent(&self.scores, count, request.level, &mut out.risks)?;
                self.latent.posterior(&self.scores[..count], &terms.ties, known, request, out)
            }
        }
    }

    /// The log of the summed weight of the labellings that agree with `known`.
    pub fn log_total(
        &mut self,
        terms: &mut Terms,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
        spare: &mut Posterior,
    ) -> Result<Logarithm> {
        let whole = terms.form == Form::Counted;
        self.posterior(terms, tempering, known, &mut Request { whole, ..*request }, spare)?;
        Ok(Logarithm { value: spare.log_total, error: if spare.approximate { spare.log_total_error } else { 0.0 } })
    }

    #[inline]
    fn temper(&mut self, terms: &mut Terms, tempering: Tempering) -> Result<()> {
        if terms.form == Form::Separable {
            (terms.joint.power, terms.joint.log_odds) = (tempering.power, tempering.log_odds);
            make_room(&mut terms.joint.shifts, terms.shifts.len())?;
            terms.joint.shifts.extend_from_slice(&terms.shifts);
            return Ok(());
        }
        set_len(&mut self.scores, padded(terms.scores.len()))?;
        self.scores.iter_mut().zip(&terms.scores).for_each(|(tempered, &score)| *tempered = tempering.of(score));
        self.scores.iter_mut().zip(&terms.shifts).for_each(|(tempered, shift)| *tempered += shift);
        Ok(())
    }
}
