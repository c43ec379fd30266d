//! Paired comparisons: with other methods, a second model, fewer features, or a reader's score.

use super::figures::Run;
use crate::cohort::Cohort;
use crate::metrics::{Decisions, Estimate, Ranking, Resamples, Sample, squared_error, surprise};
use crate::train::{Gain, HeldOut, Pooling};

/// A score with up to this many values, such as PI-RADS, is a scale whose every cut is a rule that someone uses.
const MOST_GRADES: usize = 7;

/// Something to compare with.
#[derive(Clone, Debug, PartialEq)]
pub enum Rival {
    /// For each source row, a number that rises with suspicion, or NaN.
    Score { name: String, values: Vec<f64> },
    /// For each source row, a risk or NaN.
    Risks { name: String, values: Vec<f64> },
    /// The same way of training with only the features that these patterns match.
    Features { name: String, patterns: Vec<String> },
}

/// A rival's figures on the ROIs that it covers. What needs risks is undefined for a score.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub method: String,
    pub cases: usize,
    pub auc: Estimate,
    pub log_loss: Estimate,
    pub brier: Estimate,
    /// These two are its figure less that of the model under evaluation on the same ROIs, paired by patient.
    pub extra_auc: Estimate,
    pub extra_log_loss: Estimate,
    /// For a score with few values, each rule that calls an ROI positive from some value up, named as `pirads>=4`.
    pub cuts: Vec<(String, Decisions)>,
}

pub(super) struct Rivalry<'a> {
    pub cohort: &'a Cohort,
    pub runs: &'a [Run],
    pub pooling: Pooling,
    pub own: &'a Sample,
    pub resamples: &'a Resamples,
}

impl<'a> Rivalry<'a> {
    /// Best first. A method that some fold could not fit has no figure to compare.
    pub fn methods(&self) -> Vec<Comparison> {
        let of = |name: &String| {
            self.refitted(name, |run| Some((&run.methods.rivals.iter().find(|own| own.0 == *name)?.1, &run.methods)))
        };
        let mut all: Vec<Comparison> = self.runs[0].methods.rivals.iter().filter_map(|(name, _)| of(name)).collect();
        all.sort_by(|a, b| a.log_loss.value.total_cmp(&b.log_loss.value));
        all
    }

    pub fn gains(&self) -> Vec<Comparison> {
        let of = |name: &str, risk: fn(&Gain) -> f64| {
            let risks: Vec<f64> = self.runs.iter().flat_map(|run| &run.own.gains).map(risk).collect();
            self.of_risks(name, &risks, &self.own.priors)
        };
        [of("alone", |gain| gain.alone), of("after_biopsies", |gain| gain.after_biopsies)]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn against(&self, rival: &Rival) -> Comparison {
        let of_cases = |values: &[f64]| {
            self.cohort.source_rows().iter().map(|&row| values[row]).collect::<Vec<_>>().repeat(self.runs.len())
        };
        match rival {
            Rival::Score { name, values } => self.compare(name, &of_cases(values), None),
            Rival::Risks { name, values } => self.compare(name, &of_cases(values), Some(&of_cases(values))),
            Rival::Features { name, .. } => {
                let of_run =
                    |run: &'a Run| run.subsets.iter().find(|own| own.0 == *name).map(|own| (&own.1.risks, &own.1));
                self.refitted(name, of_run).expect("each run has every subset")
            }
        }
    }

    /// `of_run` gives the rival's risks, and the held-out figures whose priors they rest on.
    fn refitted(
        &self,
        name: &str,
        of_run: impl Fn(&'a Run) -> Option<(&'a Vec<f64>, &'a HeldOut)>,
    ) -> Option<Comparison> {
        let runs: Vec<_> = self.runs.iter().map(of_run).collect::<Option<_>>()?;
        let risks: Vec<f64> = runs.iter().flat_map(|run| run.0).copied().collect();
        let priors: Vec<f64> = runs.iter().flat_map(|run| &run.1.prevalences).copied().collect();
        self.of_risks(name, &risks, &priors)
    }

    /// `None` if every risk is NaN.
    fn of_risks(&self, name: &str, risks: &[f64], priors: &[f64]) -> Option<Comparison> {
        let covered = |(rank, risk): (f64, &f64)| if risk.is_nan() { f64::NAN } else { rank };
        let ranks: Vec<f64> = self.pooling.ranks(risks, priors).into_iter().zip(risks).map(covered).collect();
        ranks.iter().any(|rank| !rank.is_nan()).then(|| self.compare(name, &ranks, Some(risks)))
    }

    /// A case whose rank is NaN is left out on both sides.
    fn compare(&self, name: &str, ranks: &[f64], risks: Option<&[f64]>) -> Comparison {
        let own = self.own.subset(|case| !ranks[case].is_nan());
        let kept = |values: &[f64]| {
            values.iter().zip(ranks).filter(|own| !own.1.is_nan()).map(|own| *own.0).collect::<Vec<_>>()
        };
        let (theirs, risks) = (kept(ranks), risks.map(kept));
        let rankings = [&theirs, &own.ranks].map(|ranks| Ranking::new(ranks, &own.labels));
        let losses = risks.map(|risks| {
            [own.losses(&risks, surprise), own.losses(&risks, squared_error), own.losses(&own.risks, surprise)]
        });
        let [auc, extra_auc, log_loss, brier, extra_log_loss] = self.resamples.estimate(|drawn| {
            let [auc, own_auc] = rankings.each_ref().map(|ranking| ranking.auc(|case| drawn[own.patients[case]]));
            let means = |losses: &[Vec<f64>; 3]| losses.each_ref().map(|losses| own.mean(drawn, |case| losses[case]));
            let [log_loss, brier, own_log_loss] = losses.as_ref().map_or([f64::NAN; 3], means);
            [auc, auc - own_auc, log_loss, brier, log_loss - own_log_loss]
        });
        let mut grades = if losses.is_none() { theirs.clone() } else { Vec::new() };
        grades.sort_by(f64::total_cmp);
        grades.dedup();
        let cut = |&grade: &f64| {
            let calls: Vec<bool> = theirs.iter().map(|&value| value >= grade).collect();
            (format!("{name}>={grade}"), own.decisions(f64::NAN, &calls, self.resamples))
        };
        Comparison {
            method: name.into(),
            cases: own.cases(),
            auc: auc.as_auc_of(own.cases(), own.positives()),
            log_loss,
            brier,
            extra_auc,
            extra_log_loss,
            cuts: grades.iter().skip(1).filter(|_| grades.len() <= MOST_GRADES).map(cut).collect(),
        }
    }
}
