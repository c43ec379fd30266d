//! From held-out risks to the figures of ROIs, of exams and of subgroups.

use super::Options;
use super::rivals::{Comparison, Rival, Rivalry};
use crate::cohort::{Cohort, Counts};
use crate::metrics::{Curves, Estimate, Figures, Ranking, Resamples, Sample};
use crate::numeric::summary::mean;
use crate::table::Strata;
use crate::train::{HeldOut, Pooling};

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub counts: Counts,
    /// `None` for a saved model.
    pub folds: Option<usize>,
    pub repeats: usize,
    pub resamples: usize,
    pub rois: Figures,
    pub curves: Curves,
    /// `None` when every exam has one ROI.
    pub exams: Option<ExamFigures>,
    /// The ROIs of each subgroup, under a name such as `site=A`.
    pub subgroups: Vec<(String, Figures)>,
    /// The rival methods, best first. Empty unless they were asked for.
    pub comparison: Vec<Comparison>,
    /// One for each of [`Options::against`].
    pub against: Vec<Comparison>,
    /// The same model with each ROI `alone`, and `after_biopsies` of a third of each exam's ROIs. They cover the exams
    /// that have several.
    pub gains: Vec<Comparison>,
    /// The held-out risk of each row of the cohort, repeat after repeat.
    pub risks: Vec<f64>,
    /// The fold that held each of those out, from 0. Empty for a saved model.
    pub held_out_in: Vec<usize>,
    /// What the AUC and the decisions used in place of the risks. Empty unless the pooling was [`Pooling::Rebased`].
    pub rebased_risks: Vec<f64>,
    /// How many ROIs a saved model gave each flag.
    pub flags: Vec<(&'static str, usize)>,
    pub notes: Vec<String>,
}

/// An exam is positive if any of its ROIs is. Its risk is the joint posterior's chance of that, and it is called
/// positive if any of its ROIs is.
#[derive(Clone, Debug, PartialEq)]
pub struct ExamFigures {
    pub any_positive: Figures,
    pub curves: Curves,
    /// The AUC of the number of ROIs alone. It is the level of chance, since more ROIs make a positive one likelier.
    pub roi_count_auc: Estimate,
    /// The share of exams in which every ROI is labelled rightly, at the model's α.
    pub all_correct: Estimate,
}

/// One repeat of the folds.
#[derive(Default)]
pub(super) struct Run {
    pub own: HeldOut,
    /// The rival methods, with the priors that they rest on.
    pub methods: HeldOut,
    /// Those of [`Options::against`] that are cross-validated too, by name.
    pub subsets: Vec<(String, HeldOut)>,
}

impl Evaluation {
    pub(super) fn new(cohort: &Cohort, runs: &[Run], folds: Option<usize>, options: &Options) -> Self {
        let (counts, pooling) = (cohort.counts(), Pooling::of(cohort, folds));
        let own: Vec<HeldOut> = runs.iter().map(|run| run.own.clone()).collect();
        let rois = pooling.sample(cohort, &own);
        let count = options.resamples.unwrap_or(Resamples::usual_count(rois.labels.len()));
        let resamples = &Resamples { patients: counts.patients, count, seed: options.seed };
        let of_rois = rois.figures(&options.alphas, resamples);
        let exams = (counts.most_rois > 1).then(|| {
            let mut exams = exam_figures(cohort, &own, &rois, pooling, options, resamples);
            // One operating point has one name, though the folds' α would average otherwise over exams.
            exams.any_positive.operating_point.alpha = of_rois.operating_point.alpha;
            exams
        });
        let in_stratum = |strata: &Strata, level: usize| {
            let rows = cohort.source_rows();
            let mut figures =
                rois.subset(|case| strata.of_row[rows[case % rows.len()]] == level).figures(&[], resamples);
            figures.operating_point.alpha = of_rois.operating_point.alpha;
            (figures.cases > 0).then(|| (format!("{}={}", strata.column, strata.levels[level]), figures))
        };
        let levels = options.by.iter().flat_map(|strata| (0..strata.levels.len()).map(move |level| (strata, level)));
        let rivalry = Rivalry { cohort, runs, pooling, own: &rois, resamples };
        Self {
            counts,
            folds,
            repeats: runs.len(),
            resamples: count,
            curves: rois.curves(resamples),
            exams,
            subgroups: levels.filter_map(|(strata, level)| in_stratum(strata, level)).collect(),
            comparison: rivalry.methods(),
            against: options.against.iter().map(|rival: &Rival| rivalry.against(rival)).collect(),
            gains: rivalry.gains(),
            held_out_in: own.iter().flat_map(|run| &run.folds).copied().collect(),
            rebased_risks: if pooling == Pooling::Rebased { rois.ranks } else { Vec::new() },
            risks: rois.risks,
            rois: of_rois,
            flags: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// For each of a table's `rows` in each repeat, its place in [`Self::risks`] if it has one.
    pub fn places(&self, cohort: &Cohort, rows: usize) -> Vec<Option<usize>> {
        let mut places = vec![None; rows * self.repeats];
        for place in 0..self.risks.len() {
            places[place / cohort.len() * rows + cohort.source_rows()[place % cohort.len()]] = Some(place);
        }
        places
    }
}

fn exam_figures(
    cohort: &Cohort,
    runs: &[HeldOut],
    rois: &Sample,
    pooling: Pooling,
    options: &Options,
    resamples: &Resamples,
) -> ExamFigures {
    let (common, calls) = (mean(&rois.priors), rois.calls(|row| rois.alphas[row]));
    let (mut exams, mut sizes, mut all_correct) =
        (Sample { repeats: runs.len(), ..Sample::default() }, Vec::new(), Vec::new());
    for (start, run) in (0..).step_by(cohort.len()).zip(runs) {
        for (exam, &risk) in cohort.exams().iter().zip(&run.any_positive) {
            let (first, rows) = (start + exam.rows.start, || start + exam.rows.start..start + exam.rows.end);
            let prior_of_any = |prevalence: f64| 1.0 - (1.0 - prevalence).powi(exam.rows.len() as i32);
            exams.labels.push(rois.labels[rows()].contains(&true));
            exams.patients.push(rois.patients[first]);
            exams.risks.push(risk);
            exams.priors.push(prior_of_any(rois.priors[first]));
            exams.ranks.push(pooling.rank(risk, prior_of_any(rois.priors[first]), prior_of_any(common)));
            exams.deciding_risks.push(rois.deciding_risks[rows()].iter().copied().fold(0.0, f64::max));
            exams.alphas.push(rois.alphas[first]);
            sizes.push(exam.rows.len() as f64);
            all_correct.push(f64::from(calls[rows()] == rois.labels[rows()]));
        }
    }
    let by_size = Ranking::new(&sizes, &exams.labels);
    let [share, roi_count_auc] = resamples.estimate(|drawn| {
        [exams.mean(drawn, |exam| all_correct[exam]), by_size.auc(|exam| drawn[exams.patients[exam]])]
    });
    ExamFigures {
        any_positive: exams.figures(&options.alphas, resamples),
        curves: exams.curves(resamples),
        roi_count_auc: roi_count_auc.as_auc_of(exams.cases(), exams.positives()),
        all_correct: share.as_share_of(exams.cases()),
    }
}
