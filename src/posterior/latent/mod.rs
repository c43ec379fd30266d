//! The engine for labels that are tied by a hidden normal variable.
//!
//! ROI j is positive when uⱼ > 0, where uⱼ has unit variance and the mean Φ⁻¹(pⱼ). So each risk is pⱼ however the u are
//! correlated, and there is work to do only for known labels and for the patient's own figures.

mod counts;
mod pair;
mod propagation;

pub use propagation::Propagation;

use super::{Posterior, Request};
use crate::Result;
use crate::numeric::order::sort;
use crate::numeric::special::{normal_quantile, sigmoid};
use crate::numeric::{make_room, refill};

/// The most ROIs that are tied to each other. The cost grows as the cube of their number.
pub const MOST_TIED: usize = 512;
/// The most features by which two ROIs are judged alike.
pub const LOOKS: usize = 8;
/// Φ⁻¹ has no digits left beyond these log odds.
const MOST_LOG_ODDS: f64 = 35.0;
/// A risk's stated error is this share of its last correction. The tests hold it against brute force.
const ERROR_PER_CORRECTION: f64 = 0.5;
/// The stated error where the corrections happen to cancel.
const LEAST_ERROR: f64 = 2e-4;

/// The shares of u's variance that two ROIs of a patient have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shares {
    /// Always.
    pub patient: f64,
    /// When they lie at one position.
    pub spatial: f64,
    /// When they look the same.
    pub alike: f64,
}

/// Where an ROI lies, in units of the distance over which a share falls by a factor e.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub position: [f64; 3],
    pub look: [f64; LOOKS],
}

impl Shares {
    pub fn total(&self) -> f64 {
        self.patient + self.spatial + self.alike
    }

    /// The correlation of the u of two different ROIs.
    #[inline]
    pub fn between(&self, one: &Place, other: &Place) -> f64 {
        let fading = |share: f64, a: &[f64], b: &[f64]| match share > 0.0 {
            true => share * (-a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()).exp(),
            false => 0.0,
        };
        self.patient + fading(self.spatial, &one.position, &other.position) + fading(self.alike, &one.look, &other.look)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ties {
    pub shares: Shares,
    /// One for each ROI.
    pub places: Vec<Place>,
}

/// The mean of u that gives an ROI these log odds.
pub fn latent_mean(log_odds: f64) -> f64 {
    normal_quantile(sigmoid(-log_odds.abs().min(MOST_LOG_ODDS))).copysign(log_odds)
}

#[derive(Default)]
pub(super) struct Workspace {
    /// The ROIs of known label, then the others. Their values set the order, so that of the rows changes nothing.
    order: Vec<usize>,
    propagation: Propagation,
    counts: counts::Sampler,
    /// These follow `order`.
    labels: Vec<bool>,
    risks: Vec<f64>,
}

impl Workspace {
    /// `out.risks` must hold each ROI's risk before any label is known.
    pub fn posterior(
        &mut self,
        log_odds: &[f64],
        ties: &Ties,
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let (count, certain) = (log_odds.len(), known.iter().flatten().count());
        refill(&mut out.errors, count, 0.0)?;
        (out.log_total, out.log_total_error) = (0.0, 0.0);
        out.approximate = certain > 1 && certain < count;
        if certain == 0 && !request.whole {
            return Ok(());
        }
        self.load(log_odds, ties, known, if request.whole { count } else { certain })?;
        out.log_total = self.propagation.settle(&self.labels, request)?;
        for (at, &roi) in self.order.iter().enumerate().take_while(|_| certain > 0) {
            if at < certain {
                out.risks[roi] = f64::from(self.labels[at]);
                continue;
            }
            let (rough, risk) = self.propagation.risks(at, request.level);
            out.risks[roi] = risk;
            if out.approximate {
                out.errors[roi] = (ERROR_PER_CORRECTION * (risk - rough).abs()).max(LEAST_ERROR);
            }
        }
        if request.whole { self.whole(certain, request, out) } else { Ok(()) }
    }

    /// Sets up the prior, with the covariances of the first `rows` ROIs, and the known labels.
    fn load(&mut self, log_odds: &[f64], ties: &Ties, known: &[Option<bool>], rows: usize) -> Result<()> {
        let (count, label) = (log_odds.len(), |roi: usize| known.get(roi).copied().flatten());
        make_room(&mut self.order, count)?;
        self.order.extend(0..count);
        let place = |roi: usize| (ties.places[roi].position, ties.places[roi].look);
        sort(&mut self.order, &|a, b| {
            let by_place = || place(a).partial_cmp(&place(b)).unwrap_or(std::cmp::Ordering::Equal);
            label(b).cmp(&label(a)).then(log_odds[b].total_cmp(&log_odds[a])).then_with(by_place)
        });
        make_room(&mut self.labels, count)?;
        self.labels.extend(self.order.iter().map_while(|&roi| label(roi)));
        let order = &self.order;
        let correlation = |i: usize, j: usize| ties.shares.between(&ties.places[order[i]], &ties.places[order[j]]);
        self.propagation.load(order.iter().map(|&roi| latent_mean(log_odds[roi])), rows, correlation)
    }

    fn whole(&mut self, certain: usize, request: &mut Request, out: &mut Posterior) -> Result<()> {
        let (count, positives) = (self.order.len(), self.labels.iter().filter(|label| **label).count());
        make_room(&mut self.risks, count)?;
        self.risks.extend(self.order[certain..].iter().map(|&roi| out.risks[roi]));
        refill(&mut out.counts, count + 1, 0.0)?;
        let counts = &mut out.counts[positives..=positives + self.risks.len()];
        let correlation = |i: usize, j: usize| self.propagation.correlation(certain + i, certain + j);
        self.counts.distribution(&self.risks, correlation, request, counts)?;

        // No labelling is likelier than its count, or less likely than 1 less the sum of its doubts.
        let top = counts.iter().copied().fold(0.0, f64::max);
        let doubts: f64 = self.risks.iter().map(|risk| risk.min(1.0 - risk)).sum();
        let plain_threshold =
            [(counts[0] == top, 1.0), (counts[self.risks.len()] == top, -1.0), (doubts < 0.5, 0.5)].into_iter();
        let plain_threshold = plain_threshold.filter_map(|(holds, threshold)| holds.then_some(threshold)).next();
        refill(&mut out.mode, count, false)?;
        let mut best = f64::NEG_INFINITY;
        // Tied labels change together, so the search also starts from all negative and from all positive.
        for threshold in [0.5, 1.0, -1.0].into_iter().filter(|&at| plain_threshold.is_none_or(|plain| plain == at)) {
            self.labels.truncate(certain);
            self.labels.extend(self.risks.iter().map(|&risk| risk > threshold));
            let chance = match plain_threshold {
                Some(_) => 0.0,
                None => self.propagation.climb(&mut self.labels, certain, request)?,
            };
            if chance > best {
                best = chance;
                self.order.iter().zip(&self.labels).for_each(|(&roi, &label)| out.mode[roi] = label);
            }
        }
        Ok(())
    }
}
