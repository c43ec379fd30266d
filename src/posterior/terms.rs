//! What a method says of one patient, and the choice of engine for it.

use super::{Posterior, Request, coupled, separable};
use crate::Result;
use crate::numeric::lanes::padded;
use crate::numeric::special::{sigmoid, softplus};
use crate::numeric::{make_room, set_len};

/// The likelihood of each labelling. It is count-coupled, or some ROIs are separable and the rest independent.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// aⱼ, the log likelihood ratio of each ROI. It is not read for a member of `joint`.
    pub scores: Vec<f64>,
    /// g(k) for k in 0..=n, or empty where the ROIs are not coupled by their count.
    pub coupling: Vec<f64>,
    /// The ROIs that `joint` covers, in rising order.
    pub members: Vec<usize>,
    pub joint: separable::Weights,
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

/// The scratch memory of every engine.
#[derive(Default)]
pub struct Engines {
    coupled: coupled::Workspace,
    separable: separable::Workspace,
    scores: Vec<f64>,
    coupling: Vec<f64>,
    known: Vec<Option<bool>>,
}

impl Engines {
    /// `known` is empty, or has an entry for each ROI.
    pub fn posterior(
        &mut self,
        terms: &mut Terms,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let count = terms.scores.len();
        set_len(&mut self.scores, padded(count))?;
        self.scores.iter_mut().zip(&terms.scores).for_each(|(tempered, &score)| *tempered = tempering.of(score));
        if terms.members.is_empty() {
            make_room(&mut self.coupling, count + 1)?;
            self.coupling.extend(terms.coupling.iter().map(|term| tempering.power * term));
            return self.coupled.posterior((&self.scores, count), &self.coupling, known, request, out);
        }
        (terms.joint.power, terms.joint.log_odds) = (tempering.power, tempering.log_odds);
        make_room(&mut self.known, count)?;
        self.known.extend(terms.members.iter().filter_map(|&roi| known.get(roi)));
        let renumber = |error: crate::Error| match error.roi() {
            Some(member) => error.at_roi(terms.members[member]),
            None => error,
        };
        self.separable.posterior(&terms.joint, &self.known, request, out).map_err(renumber)?;
        let mut log_others = 0.0;
        out.widen(count, &terms.members, request.whole, |roi| {
            let (score, label) = (self.scores[roi], known.get(roi).copied().flatten());
            log_others += label.map_or(softplus(score), |label| f64::from(label) * score);
            label.map_or(sigmoid(score), f64::from)
        })?;
        out.log_total += log_others;
        Ok(())
    }
}

impl Terms {
    /// The log weight of one labelling, on the scale of [`Posterior::log_total`].
    pub fn log_weight(&mut self, tempering: Tempering, labelling: &[bool]) -> Result<f64> {
        let positives = || (0..labelling.len()).filter(|&roi| labelling[roi]);
        let alone = positives().filter(|roi| self.members.binary_search(roi).is_err());
        let own: f64 = alone.map(|roi| tempering.of(self.scores[roi])).sum();
        if self.members.is_empty() {
            return Ok(own + tempering.power * self.coupling.get(positives().count()).unwrap_or(&0.0));
        }
        (self.joint.power, self.joint.log_odds) = (tempering.power, tempering.log_odds);
        let members: Vec<bool> = self.members.iter().map(|&roi| labelling[roi]).collect();
        Ok(own + separable::log_weight(&self.joint, &members)?)
    }
}
