//! Shares a model out among the candidates, by what they said of held-out patients.
//!
//! A candidate's loss is half that of its single risks, and half that of whole labellings, on which biopsies and the
//! chance of any disease rest.

use super::compare::{Comparison, Entry};
use super::trial::{Outcome, total_loss, whole_exams};
use crate::metrics::surprise;
use crate::numeric::linalg::{add_scaled, inner};
use crate::numeric::special::log_sum_exp;
use crate::numeric::summary::{arg_max, mean, variance};
use std::collections::BTreeMap;

/// A candidate with less of the mixture than this is dropped.
const LEAST_WEIGHT: f64 = 0.08;
/// How many ROIs the prior of the mixture's weights is worth.
const PRIOR_ROIS: f64 = 10.0;
/// Positions make the host send coordinates, so they must gain this many nats and standard errors.
const SPATIAL_NATS: f64 = 1.5;
const SPATIAL_ERRORS: f64 = 1.0;
/// The weights have settled well before this.
const MIXING_STEPS: usize = 150;
/// With no sign of signal, the methods keep this share, so that the risks keep their order.
const LEAST_TRUST: f64 = 0.25;
/// A gain of this many standard errors over the prevalence alone earns all the trust, and a gain of none earns half.
const TRUSTED_ERRORS: f64 = 2.0;
/// From this many candidates on, the best of them gains through luck alone: so many errors for each factor e more.
const LUCKY_CANDIDATES: f64 = 8.0;
const LUCKY_ERRORS: f64 = 1.5;
/// A cohort of n ROIs cannot show that a mistake is rarer than this many in n + 2 (Laplace's rule of succession)...
const UNSEEN_MISTAKES: f64 = 1.0;
/// ...which no longer matters from this n on.
const FEW_ROIS: f64 = 200.0;

pub struct Mixture {
    /// For each entry of the comparison.
    pub weights: Vec<f64>,
    /// The share that goes to the prevalence alone.
    pub doubt: f64,
    /// The part of that share which gives even odds instead.
    pub even: f64,
    /// Whether the candidates clearly beat the prevalence alone.
    pub has_signal: bool,
    /// For each outcome.
    risks: Vec<f64>,
}

impl Mixture {
    pub fn of(comparison: &Comparison, plain: bool) -> Self {
        let weights = weights(comparison);
        let mut risks = vec![0.0; comparison.outcomes.len()];
        comparison
            .entries
            .iter()
            .zip(&weights)
            .for_each(|(entry, &weight)| add_scaled(&mut risks, weight, &entry.calibrated.risks));
        let mut mixture = Self { weights, doubt: 0.0, even: 0.0, has_signal: true, risks };
        if !plain {
            mixture.hedge(comparison);
        }
        mixture
    }

    /// Moves weight to the prevalence alone, unless the mixture clearly beats it, paired by patient.
    fn hedge(&mut self, comparison @ Comparison { outcomes, entries, .. }: &Comparison) {
        let gain = |(roi, &risk): (&Outcome, &f64)| {
            (roi.patient, roi.weight * (surprise(roi.prevalence, roi.label) - surprise(risk, roi.label)))
        };
        let Total { sum, error } = Total::by_patient(outcomes.iter().zip(&self.risks).map(gain));
        let errors = sum / error - LUCKY_ERRORS * (entries.len() as f64 / LUCKY_CANDIDATES).ln().max(0.0);
        let trust = if errors.is_nan() { 0.0 } else { (1.0 + errors / TRUSTED_ERRORS) / 2.0 }.clamp(LEAST_TRUST, 1.0);
        self.even = if comparison.rois() < FEW_ROIS { 2.0 * UNSEEN_MISTAKES / (comparison.rois() + 2.0) } else { 0.0 };
        (self.doubt, self.has_signal) = (self.even.max(1.0 - trust), trust == 1.0);
        self.weights.iter_mut().for_each(|weight| *weight *= 1.0 - self.doubt);
        let hedged = |(risk, roi): (&f64, &Outcome)| risk + self.doubt * (self.blind_risk(roi.prevalence) - risk);
        self.risks = self.risks.iter().zip(outcomes).map(hedged).collect();
    }

    /// The risk that the share in doubt gives to every ROI.
    pub fn blind_risk(&self, prevalence: f64) -> f64 {
        prevalence + if self.even > 0.0 { self.even / self.doubt * (0.5 - prevalence) } else { 0.0 }
    }

    /// The α at which a new positive ROI is found with at least this probability, as far as the folds can tell.
    pub fn alpha_for(&self, comparison: &Comparison, sensitivity: f64) -> f64 {
        let positives =
            comparison.outcomes.iter().zip(&self.risks).filter(|(outcome, _)| outcome.label && outcome.whole);
        let mut risks: Vec<f64> = positives.map(|(_, &risk)| risk).collect();
        risks.sort_by(|a, b| b.total_cmp(a));
        let found = ((sensitivity * (risks.len() + comparison.repeats) as f64).ceil() as usize).min(risks.len());
        let least_risk = risks[..found].last().unwrap_or(&0.0);
        (1.0 - least_risk + 1e-12).clamp(1e-12, 1.0 - 1e-12)
    }
}

impl Comparison {
    fn rois(&self) -> f64 {
        self.outcomes.iter().map(|outcome| outcome.weight).sum()
    }

    /// Per ROI, for a risk for each outcome.
    pub fn log_loss(&self, risks: &[f64]) -> f64 {
        total_loss(&self.outcomes, risks) / self.rois()
    }

    /// The (patient, weight) of each thing that a candidate is judged on: the ROIs, and then the whole exams.
    fn judged(&self) -> Vec<(usize, f64)> {
        let exams =
            whole_exams(&self.outcomes).map(|exam| (self.outcomes[exam.start].patient, 0.5 / self.repeats as f64));
        self.outcomes.iter().map(|roi| (roi.patient, roi.weight / 2.0)).chain(exams).collect()
    }

    /// Its loss on each of those.
    fn losses(&self, entry: &Entry) -> Vec<f64> {
        let rois = self.outcomes.iter().zip(&entry.calibrated.risks).map(|(roi, &risk)| surprise(risk, roi.label));
        rois.chain(entry.surprises.iter().copied()).collect()
    }
}

/// A sum over patients, and its standard error.
struct Total {
    sum: f64,
    error: f64,
}

impl Total {
    fn by_patient(parts: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut sums = BTreeMap::<usize, f64>::new();
        parts.for_each(|(patient, part)| *sums.entry(patient).or_default() += part);
        let (count, sums) = (sums.len() as f64, sums.into_values().collect::<Vec<_>>());
        Self { sum: count * mean(&sums), error: count * (variance(&sums) / (count - 1.0)).sqrt() }
    }
}

/// The weights of least loss, under a prior that weights each candidate by exp(−its total loss / 2). The prior decides
/// in a small cohort, and in a large one candidates that err differently are mixed.
fn weights(comparison: &Comparison) -> Vec<f64> {
    let (entries, judged) = (&comparison.entries, comparison.judged());
    let losses: Vec<Vec<f64>> = entries.iter().map(|entry| comparison.losses(entry)).collect();
    let total = |at: usize| judged.iter().zip(&losses[at]).map(|(judged, loss)| judged.1 * loss).sum::<f64>();
    let totals: Vec<f64> = (0..entries.len()).map(|at| total(at) + entries[at].recipe.handicap()).collect();
    let mut ranked: Vec<usize> = (0..entries.len()).collect();
    ranked.sort_by(|&a, &b| totals[a].total_cmp(&totals[b]));

    let is_spatial = |at: usize| entries[at].recipe.needs_coordinates();
    if let Some(&flat) = ranked.iter().find(|&&at| !is_spatial(at)) {
        let pairs = judged.iter().zip(losses[flat].iter().zip(&losses[ranked[0]]));
        let gain = Total::by_patient(pairs.map(|(&(patient, weight), (flat, best))| (patient, weight * (flat - best))));
        ranked.retain(|&at| !is_spatial(at) || gain.sum > SPATIAL_NATS + SPATIAL_ERRORS * gain.error);
    }
    let is_best_twin =
        |&at: &usize| ranked.iter().find(|&&other| entries[other].recipe.is_twin(&entries[at].recipe)) == Some(&at);
    let kept: Vec<usize> = ranked.iter().copied().filter(is_best_twin).collect();

    let logs: Vec<f64> = kept.iter().map(|&at| -totals[at] / 2.0).collect();
    let priors: Vec<f64> = logs.iter().map(|log| (log - log_sum_exp(&logs)).exp()).collect();
    let chances = (0..judged.len()).flat_map(|thing| {
        let least = kept.iter().map(|&at| losses[at][thing]).fold(f64::INFINITY, f64::min);
        kept.iter().map(|&at| (least - losses[at][thing]).exp()).collect::<Vec<_>>()
    });
    let mut shares = settle(&chances.collect::<Vec<_>>(), &judged, &priors);
    let least = shares[arg_max(shares.iter().copied())].min(LEAST_WEIGHT);
    shares.iter_mut().filter(|share| **share < least).for_each(|share| *share = 0.0);
    let mut weights = vec![0.0; entries.len()];
    kept.iter().zip(&shares).for_each(|(&at, share)| weights[at] = share / shares.iter().sum::<f64>());
    weights
}

/// Expectation maximisation. `chances` is things × candidates, each row up to a factor.
fn settle(chances: &[f64], judged: &[(usize, f64)], priors: &[f64]) -> Vec<f64> {
    let mut shares: Vec<f64> = priors.iter().map(|prior| prior + LEAST_WEIGHT).collect();
    for _ in 0..if priors.len() > 1 { MIXING_STEPS } else { 1 } {
        let mut earned = vec![0.0; priors.len()];
        for (own, (_, weight)) in chances.chunks_exact(priors.len()).zip(judged) {
            add_scaled(&mut earned, weight / (inner(own, &shares) + f64::MIN_POSITIVE), own);
        }
        shares
            .iter_mut()
            .zip(earned)
            .zip(priors)
            .for_each(|((share, earned), prior)| *share = *share * earned + PRIOR_ROIS * prior);
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }
    shares
}
