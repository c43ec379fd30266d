//! The figures and curves of one set of held-out risks, be they of ROIs or of whole exams.

use super::{Calibration, Estimate, Ranking, Resamples, is_positive, squared_error, surprise};

/// Held-out predictions, with an entry in each vector for each case in each repeat of the folds.
#[derive(Clone, Default)]
pub struct Sample {
    pub labels: Vec<bool>,
    /// The case's patient, counted from 0.
    pub patients: Vec<usize>,
    pub risks: Vec<f64>,
    /// The risk that the training prevalence alone would give.
    pub priors: Vec<f64>,
    /// What the AUC ranks.
    pub ranks: Vec<f64>,
    /// The case is called positive where this exceeds 1 − α.
    pub deciding_risks: Vec<f64>,
    /// The α of the model that scored the case.
    pub alphas: Vec<f64>,
    pub repeats: usize,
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
    /// With the slope held at 1. Under 0, the risks run high.
    pub calibration_intercept: Estimate,
    /// Positives found over positives predicted: 1 when the risks are right on average.
    pub observed_over_expected: Estimate,
    /// At the α of the model, which may differ from fold to fold.
    pub operating_point: Decisions,
    pub at_alphas: Vec<Decisions>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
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
    /// The share of the positive calls that are right.
    pub ppv: Estimate,
    /// The share of the negative calls that are right.
    pub npv: Estimate,
    /// Cases by label and then by call, negative first. It is the mean over the repeats.
    pub counts: [[f64; 2]; 2],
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
    /// The cases for which `keep` holds. Their patients keep their numbers, and so their resamples.
    pub fn subset(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<usize> = (0..self.labels.len()).filter(|&case| keep(case)).collect();
        let pick = |values: &[f64]| kept.iter().map(|&case| values[case]).collect();
        Self {
            labels: kept.iter().map(|&case| self.labels[case]).collect(),
            patients: kept.iter().map(|&case| self.patients[case]).collect(),
            risks: pick(&self.risks),
            priors: pick(&self.priors),
            ranks: pick(&self.ranks),
            deciding_risks: pick(&self.deciding_risks),
            alphas: pick(&self.alphas),
            repeats: self.repeats,
        }
    }

    /// In one repeat.
    pub fn cases(&self) -> usize {
        self.labels.len() / self.repeats
    }

    /// In one repeat.
    pub fn positives(&self) -> usize {
        self.labels.iter().filter(|&&label| label).count() / self.repeats
    }

    pub fn figures(&self, alphas: &[f64], resamples: &Resamples) -> Figures {
        let (ranking, calibration) =
            (Ranking::new(&self.ranks, &self.labels), Calibration::new(&self.risks, &self.labels));
        let [losses, prior_losses] = [&self.risks, &self.priors].map(|risks| self.losses(risks, surprise));
        let squared_errors = self.losses(&self.risks, squared_error);
        let [auc, log_loss, prevalence_log_loss, brier, slope, intercept, observed_over_expected] =
            resamples.estimate(|drawn| {
                let weight = |case: usize| drawn[self.patients[case]];
                [
                    ranking.auc(weight),
                    self.mean(drawn, |case| losses[case]),
                    self.mean(drawn, |case| prior_losses[case]),
                    self.mean(drawn, |case| squared_errors[case]),
                    calibration.slope(weight),
                    calibration.intercept(weight),
                    self.mean(drawn, |case| f64::from(self.labels[case])) / self.mean(drawn, |case| self.risks[case]),
                ]
            });
        // Written so that one α throughout comes back exactly.
        let first = self.alphas.first().copied().unwrap_or(f64::NAN);
        let own_alpha = first + self.alphas.iter().map(|alpha| alpha - first).sum::<f64>() / self.alphas.len() as f64;
        Figures {
            cases: self.cases(),
            positives: self.positives(),
            auc: auc.as_auc_of(self.cases(), self.positives()),
            log_loss,
            prevalence_log_loss,
            brier,
            calibration_slope: slope,
            calibration_intercept: intercept,
            observed_over_expected,
            operating_point: self.decisions(own_alpha, &self.calls(|case| self.alphas[case]), resamples),
            at_alphas: alphas.iter().map(|&alpha| self.decisions(alpha, &self.calls(|_| alpha), resamples)).collect(),
        }
    }

    pub fn curves(&self, resamples: &Resamples) -> Curves {
        Curves {
            roc: Ranking::new(&self.ranks, &self.labels).roc(),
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

    /// How good these `calls` are, which were made at `alpha`.
    pub fn decisions(&self, alpha: f64, calls: &[bool], resamples: &Resamples) -> Decisions {
        let mut tables = vec![[[0.0; 2]; 2]; resamples.patients];
        for ((&label, &call), &patient) in self.labels.iter().zip(calls).zip(&self.patients) {
            tables[patient][usize::from(label)][usize::from(call)] += 1.0;
        }
        let total = |drawn: &[f64]| {
            [0, 1].map(|label| {
                [0, 1].map(|call| tables.iter().zip(drawn).map(|(own, times)| own[label][call] * times).sum())
            })
        };
        // (right, wrong) for each share.
        let parts = |[[cleared, false_alarms], [missed, found]]: [[f64; 2]; 2]| {
            [
                (found, missed),
                (cleared, false_alarms),
                (found + cleared, missed + false_alarms),
                (found, false_alarms),
                (cleared, missed),
            ]
        };
        let shares: [Estimate; 5] =
            resamples.estimate(|drawn| parts(total(drawn)).map(|(right, wrong)| right / (right + wrong)));
        let counts = total(&vec![1.0; resamples.patients]).map(|row| row.map(|count: f64| count / self.repeats as f64));
        let trials = parts(counts).map(|(right, wrong)| (right + wrong).ceil() as usize);
        let [sensitivity, specificity, accuracy, ppv, npv] =
            std::array::from_fn(|at| shares[at].as_share_of(trials[at]));
        Decisions { alpha, sensitivity, specificity, accuracy, ppv, npv, counts }
    }

    /// Groups of equal width in risk, since equal counts would crowd them at 0 and 1 for a good model.
    fn calibration(&self, resamples: &Resamples) -> Vec<RiskGroup> {
        let count = if self.cases() < 500 { 5 } else { 10 };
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
                cases: (cases as usize).div_ceil(self.repeats),
                mean_risk: risks / cases,
                observed: observed.as_share_of((cases as usize).div_ceil(self.repeats)),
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
