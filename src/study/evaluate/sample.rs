//! The figures and curves of one set of held-out risks, be they of ROIs or of whole exams.

use super::resample::{Estimate, Resamples};
use crate::metrics::{Ranking, Rates, squared_error, surprise, weighted_calibration_slope};
use crate::score::is_positive;

/// Held-out predictions, with an entry in each vector for each case.
#[derive(Default)]
pub struct Sample {
    pub labels: Vec<bool>,
    /// The case's patient, counted from 0.
    pub patients: Vec<usize>,
    pub risks: Vec<f64>,
    /// The risk that the training prevalence alone would give.
    pub priors: Vec<f64>,
    /// The risk's log odds, as if every fold had had one prevalence.
    pub log_odds: Vec<f64>,
    /// The case is called positive where this exceeds 1 − α.
    pub deciding_risks: Vec<f64>,
    /// The α of the model that scored the case.
    pub alphas: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    pub cases: usize,
    pub positives: usize,
    pub auc: Estimate,
    pub log_loss: Estimate,
    /// The log loss of predicting from the training prevalence alone.
    pub prevalence_log_loss: Estimate,
    pub brier: Estimate,
    pub calibration_slope: Estimate,
    /// Positives found over positives predicted: 1 when the risks are right on average.
    pub observed_over_expected: Estimate,
    /// At the α of the model, which may differ from fold to fold.
    pub operating_point: Decisions,
    pub at_alphas: Vec<Decisions>,
    /// (false positive rate, true positive rate)
    pub roc: Vec<(f64, f64)>,
    pub calibration: Vec<RiskGroup>,
    pub decision_curve: Vec<NetBenefit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decisions {
    pub alpha: f64,
    pub sensitivity: Estimate,
    pub specificity: Estimate,
    pub accuracy: Estimate,
}

/// Cases of like risk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskGroup {
    pub cases: usize,
    pub mean_risk: f64,
    pub observed: Estimate,
}

/// True positives per case, less false ones weighted by the odds of the threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NetBenefit {
    pub threshold: f64,
    pub model: f64,
    pub all_positive: f64,
}

impl Sample {
    pub fn figures(&self, alphas: &[f64], resamples: &Resamples) -> Figures {
        let ranking = Ranking::new(&self.log_odds, &self.labels);
        let [losses, prior_losses] = [&self.risks, &self.priors].map(|risks| self.losses(risks, surprise));
        let squared_errors = self.losses(&self.risks, squared_error);
        let [auc, log_loss, prevalence_log_loss, brier, calibration_slope, observed_over_expected] = resamples
            .estimate(|drawn| {
                let weight = |case: usize| drawn[self.patients[case]];
                [
                    ranking.auc(weight),
                    self.mean(drawn, |case| losses[case]),
                    self.mean(drawn, |case| prior_losses[case]),
                    self.mean(drawn, |case| squared_errors[case]),
                    weighted_calibration_slope(&self.log_odds, &self.labels, weight),
                    self.mean(drawn, |case| f64::from(self.labels[case])) / self.mean(drawn, |case| self.risks[case]),
                ]
            });
        Figures {
            cases: self.labels.len(),
            positives: self.positives(),
            auc: auc.as_auc_of(&self.labels),
            log_loss,
            prevalence_log_loss,
            brier,
            calibration_slope,
            observed_over_expected,
            operating_point: self.decisions(|case| self.alphas[case], resamples),
            at_alphas: alphas.iter().map(|&alpha| self.decisions(|_| alpha, resamples)).collect(),
            roc: ranking.roc(),
            calibration: self.calibration(resamples),
            decision_curve: (1..100).map(|percent| self.net_benefit(f64::from(percent) / 100.0)).collect(),
        }
    }

    pub fn losses(&self, risks: &[f64], loss: fn(f64, bool) -> f64) -> Vec<f64> {
        risks.iter().zip(&self.labels).map(|(&risk, &label)| loss(risk, label)).collect()
    }

    /// The mean over cases, in a resample that drew each patient `drawn` times.
    pub fn mean(&self, drawn: &[f64], value: impl Fn(usize) -> f64) -> f64 {
        let add = |(sum, total), (case, &patient): (usize, &usize)| {
            (sum + drawn[patient] * value(case), total + drawn[patient])
        };
        let (sum, total) = self.patients.iter().enumerate().fold((0.0, 0.0), add);
        sum / total
    }

    /// The label that each case is given.
    pub fn calls(&self, alpha: impl Fn(usize) -> f64) -> Vec<bool> {
        self.deciding_risks.iter().enumerate().map(|(case, &risk)| is_positive(risk, alpha(case))).collect()
    }

    fn positives(&self) -> usize {
        self.labels.iter().filter(|&&label| label).count()
    }

    fn decisions(&self, alpha: impl Fn(usize) -> f64, resamples: &Resamples) -> Decisions {
        let (calls, cases, positives) = (self.calls(&alpha), self.labels.len(), self.positives());
        let [sensitivity, specificity, accuracy] = resamples.estimate(|drawn| {
            let rates = Rates::weighted(calls.iter().copied(), &self.labels, |case| drawn[self.patients[case]]);
            [rates.sensitivity, rates.specificity, self.mean(drawn, |case| f64::from(calls[case] == self.labels[case]))]
        });
        Decisions {
            // Written so that one α throughout comes back exactly.
            alpha: alpha(0) + (0..cases).map(|case| alpha(case) - alpha(0)).sum::<f64>() / cases as f64,
            sensitivity: sensitivity.as_share_of(positives),
            specificity: specificity.as_share_of(cases - positives),
            accuracy: accuracy.as_share_of(cases),
        }
    }

    /// Groups of equal width in risk, since equal counts would crowd them at 0 and 1 for a good model.
    fn calibration(&self, resamples: &Resamples) -> Vec<RiskGroup> {
        let count = if self.labels.len() < 500 { 5 } else { 10 };
        let totals = |drawn: &[f64]| {
            let mut groups = vec![(0.0, 0.0, 0.0); count];
            for ((&risk, &label), &patient) in self.risks.iter().zip(&self.labels).zip(&self.patients) {
                let (cases, risks, positives) = &mut groups[((risk * count as f64) as usize).min(count - 1)];
                *cases += drawn[patient];
                *risks += drawn[patient] * risk;
                *positives += drawn[patient] * f64::from(label);
            }
            groups.into_iter()
        };
        let observed = resamples.estimate_many(|drawn| totals(drawn).map(|(cases, _, found)| found / cases).collect());
        let groups = totals(&vec![1.0; resamples.patients]).zip(observed).filter(|((cases, ..), _)| *cases > 0.0);
        groups
            .map(|((cases, risks, _), observed)| RiskGroup {
                cases: cases as usize,
                mean_risk: risks / cases,
                observed: observed.as_share_of(cases as usize),
            })
            .collect()
    }

    fn net_benefit(&self, threshold: f64) -> NetBenefit {
        let worth = |label: bool| if label { 1.0 } else { -threshold / (1.0 - threshold) } / self.labels.len() as f64;
        let called = self.deciding_risks.iter().zip(&self.labels).filter(|(risk, _)| **risk > threshold);
        NetBenefit {
            threshold,
            model: called.map(|(_, &label)| worth(label)).sum(),
            all_positive: self.labels.iter().map(|&label| worth(label)).sum(),
        }
    }
}
