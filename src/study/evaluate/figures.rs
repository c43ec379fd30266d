//! From held-out risks to the figures of ROIs, of exams and of rival methods.

use super::Options;
use super::resample::{Estimate, Resamples};
use super::sample::{Figures, Sample};
use crate::cohort::{Cohort, Counts};
use crate::metrics::{Ranking, log_odds, squared_error, surprise};
use crate::numeric::special::sigmoid;
use crate::numeric::summary::mean;
use crate::train::HeldOut;
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub counts: Counts,
    /// `None` for a saved model.
    pub folds: Option<usize>,
    pub resamples: usize,
    pub rois: Figures,
    /// `None` when every exam has one ROI.
    pub exams: Option<ExamFigures>,
    /// The rival methods, best first. Empty unless they were asked for.
    pub comparison: Vec<Comparison>,
    /// The held-out risk of each row of the cohort.
    pub risks: Vec<f64>,
    pub notes: Vec<String>,
}

/// An exam is positive if any of its ROIs is. Its risk is the joint posterior's chance of that, and it is called
/// positive if any of its ROIs is.
#[derive(Clone, Debug, PartialEq)]
pub struct ExamFigures {
    pub any_positive: Figures,
    /// The AUC of the number of ROIs alone. It is the level of chance, since more ROIs make a positive one likelier.
    pub roi_count_auc: Estimate,
    /// The share of exams in which every ROI is labelled rightly, at the model's α.
    pub all_correct: Estimate,
}

/// Another method's figures for ROIs, on the same folds.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub method: String,
    pub auc: Estimate,
    pub log_loss: Estimate,
    pub brier: Estimate,
    /// Its log loss less that of the method under evaluation, paired by patient.
    pub extra_log_loss: Estimate,
}

impl Evaluation {
    pub(super) fn new(
        cohort: &Cohort,
        held_out: &HeldOut,
        rival_priors: &[f64],
        folds: Option<usize>,
        options: &Options,
    ) -> Self {
        let counts = cohort.counts();
        let count = options.resamples.unwrap_or((50_000_000 / counts.rois).clamp(200, 1_000));
        let resamples = Resamples { patients: counts.patients, count, seed: options.seed };
        let pooling = Pooling { is_leave_one_out: folds == Some(counts.patients) };
        let rois = roi_sample(cohort, held_out, pooling);
        let compare = |(method, risks): &(String, Vec<f64>)| {
            compare(method, risks, &pooling.all_rebased(risks, rival_priors), &rois, &resamples)
        };
        let mut comparison: Vec<_> = held_out.rivals.iter().map(compare).collect();
        comparison.sort_by(|a, b| a.log_loss.value.total_cmp(&b.log_loss.value));
        let of_rois = rois.figures(&options.alphas, &resamples);
        let exams = (counts.most_rois > 1).then(|| {
            let mut exams = exam_figures(cohort, held_out, &rois, pooling, options, &resamples);
            // One operating point has one name, though the folds' α would average otherwise over exams.
            exams.any_positive.operating_point.alpha = of_rois.operating_point.alpha;
            exams
        });
        Self { counts, folds, resamples: count, rois: of_rois, exams, comparison, risks: rois.risks, notes: Vec::new() }
    }
}

/// Puts the risks of different folds on one scale.
///
/// A fold that holds out positives trains on fewer, so the pooled risks of a model with no signal rank below chance.
#[derive(Clone, Copy)]
struct Pooling {
    is_leave_one_out: bool,
}

impl Pooling {
    /// The log odds that a risk would have had under the prior `common` in place of `own`.
    fn rebased(self, risk: f64, own: f64, common: f64) -> f64 {
        // What is left of a fold's prior in the last bits would rank below chance too. With one patient out, so would
        // the calibration of a model that has fallen back on its prior: that is about a point of risk.
        let negligible = if self.is_leave_one_out { 0.05 } else { 1e-12 };
        let evidence = log_odds(risk) - log_odds(own);
        log_odds(common) + if evidence.abs() < negligible { 0.0 } else { evidence }
    }

    fn all_rebased(self, risks: &[f64], priors: &[f64]) -> Vec<f64> {
        let common = mean(priors);
        risks.iter().zip(priors).map(|(&risk, &own)| self.rebased(risk, own, common)).collect()
    }
}

fn roi_sample(cohort: &Cohort, held_out: &HeldOut, pooling: Pooling) -> Sample {
    let (mut numbers, mut patients) = (HashMap::new(), Vec::with_capacity(cohort.len()));
    for exam in cohort.exams() {
        let next = numbers.len();
        patients.resize(exam.rows.end, *numbers.entry(exam.patient).or_insert(next));
    }
    let log_odds = pooling.all_rebased(&held_out.risks, &held_out.prevalences);
    Sample {
        labels: cohort.labels().to_vec(),
        patients,
        risks: held_out.risks.clone(),
        priors: held_out.prevalences.clone(),
        // With one patient out, the fold's prior always leans against that patient: with no signal and even classes,
        // every label would be wrong.
        deciding_risks: if pooling.is_leave_one_out {
            log_odds.iter().map(|&x| sigmoid(x)).collect()
        } else {
            held_out.risks.clone()
        },
        log_odds,
        alphas: held_out.alphas.clone(),
    }
}

fn exam_figures(
    cohort: &Cohort,
    held_out: &HeldOut,
    rois: &Sample,
    pooling: Pooling,
    options: &Options,
    resamples: &Resamples,
) -> ExamFigures {
    let (common, calls) = (mean(&rois.priors), rois.calls(|row| rois.alphas[row]));
    let (mut exams, mut sizes, mut all_correct) = (Sample::default(), Vec::new(), Vec::new());
    for (exam, &risk) in cohort.exams().iter().zip(&held_out.any_positive) {
        let (first, rows) = (exam.rows.start, || exam.rows.clone());
        let prior_of_any = |prevalence: f64| 1.0 - (1.0 - prevalence).powi(exam.rows.len() as i32);
        exams.labels.push(rois.labels[rows()].contains(&true));
        exams.patients.push(rois.patients[first]);
        exams.risks.push(risk);
        exams.priors.push(prior_of_any(rois.priors[first]));
        exams.log_odds.push(pooling.rebased(risk, prior_of_any(rois.priors[first]), prior_of_any(common)));
        exams.deciding_risks.push(rois.deciding_risks[rows()].iter().copied().fold(0.0, f64::max));
        exams.alphas.push(rois.alphas[first]);
        sizes.push(exam.rows.len() as f64);
        all_correct.push(f64::from(calls[rows()] == rois.labels[rows()]));
    }
    let by_size = Ranking::new(&sizes, &exams.labels);
    let [share, roi_count_auc] = resamples.estimate(|drawn| {
        [exams.mean(drawn, |exam| all_correct[exam]), by_size.auc(|exam| drawn[exams.patients[exam]])]
    });
    ExamFigures {
        any_positive: exams.figures(&options.alphas, resamples),
        roi_count_auc: roi_count_auc.as_auc_of(&exams.labels),
        all_correct: share.as_share_of(sizes.len()),
    }
}

fn compare(method: &str, risks: &[f64], log_odds: &[f64], own: &Sample, resamples: &Resamples) -> Comparison {
    let ranking = Ranking::new(log_odds, &own.labels);
    let losses = [own.losses(risks, surprise), own.losses(risks, squared_error), own.losses(&own.risks, surprise)];
    let [auc, log_loss, brier, extra_log_loss] = resamples.estimate(|drawn| {
        let [log_loss, brier, own_log_loss] = losses.each_ref().map(|losses| own.mean(drawn, |row| losses[row]));
        [ranking.auc(|row| drawn[own.patients[row]]), log_loss, brier, log_loss - own_log_loss]
    });
    Comparison { method: method.into(), auc: auc.as_auc_of(&own.labels), log_loss, brier, extra_log_loss }
}
