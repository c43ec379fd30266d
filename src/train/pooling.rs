//! The held-out risks of all the folds as one sample, for the card and for an evaluation alike.

use super::HeldOut;
use crate::cohort::Cohort;
use crate::metrics::{Sample, log_odds};
use crate::numeric::special::sigmoid;
use crate::numeric::summary::mean;
use std::collections::HashMap;

/// What is done about each fold having a prevalence of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// Nothing: the risks are judged as they were issued.
    AsIssued,
    /// With one patient out, the fold's prior always leans against that patient: with no signal, every pair would be
    /// ranked wrongly. So ranks and decisions use the risks under one common prior.
    Rebased,
}

impl Pooling {
    /// `folds` is `None` for a saved model.
    pub fn of(cohort: &Cohort, folds: Option<usize>) -> Self {
        // The folds of a small cohort cannot be balanced, and act in the same way.
        const FEWEST_PATIENTS_A_FOLD: usize = 2;
        match folds {
            Some(folds) if cohort.counts().patients <= FEWEST_PATIENTS_A_FOLD * folds => Self::Rebased,
            _ => Self::AsIssued,
        }
    }

    /// What to rank and to decide by, for a risk under the prior `own`.
    pub fn rank(self, risk: f64, own: f64, common: f64) -> f64 {
        // The calibration of a model that has fallen back on its prior leans too, by about a point of risk.
        const NEGLIGIBLE: f64 = 0.05;
        match (self, log_odds(risk) - log_odds(own)) {
            (Self::AsIssued, _) => risk,
            (Self::Rebased, evidence) => {
                sigmoid(log_odds(common) + if evidence.abs() < NEGLIGIBLE { 0.0 } else { evidence })
            }
        }
    }

    pub fn ranks(self, risks: &[f64], priors: &[f64]) -> Vec<f64> {
        let common = mean(priors);
        risks.iter().zip(priors).map(|(&risk, &own)| self.rank(risk, own, common)).collect()
    }

    /// The ROIs of each of `runs` in turn.
    pub fn sample(self, cohort: &Cohort, runs: &[HeldOut]) -> Sample {
        let (mut numbers, mut patients) = (HashMap::new(), Vec::with_capacity(cohort.len()));
        for exam in cohort.exams() {
            let next = numbers.len();
            patients.resize(exam.rows.end, *numbers.entry(exam.patient).or_insert(next));
        }
        let all = |list: fn(&HeldOut) -> &Vec<f64>| runs.iter().flat_map(list).copied().collect::<Vec<_>>();
        let (risks, priors) = (all(|run| &run.risks), all(|run| &run.prevalences));
        let ranks = self.ranks(&risks, &priors);
        Sample {
            labels: cohort.labels().repeat(runs.len()),
            patients: patients.repeat(runs.len()),
            risks,
            priors,
            deciding_risks: ranks.clone(),
            ranks,
            alphas: all(|run| &run.alphas),
            repeats: runs.len(),
        }
    }
}
