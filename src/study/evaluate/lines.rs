//! An evaluation as one long table, under the names that every front end uses.

use super::{Comparison, Decisions, Described, Estimate, Evaluation, Figures, Outcome};

const ROIS: &str = "rois";
const EXAMS: &str = "exams";

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// `rois`, `exams`, a subgroup, a rival, or `feature NAME`.
    pub of: String,
    pub figure: &'static str,
    /// For a figure that depends on the cost of a miss.
    pub alpha: Option<f64>,
    pub estimate: Estimate,
}

type Named = (&'static str, Estimate);

fn lines(of: &str, alpha: Option<f64>, named: impl IntoIterator<Item = Named>) -> impl Iterator<Item = Line> {
    named.into_iter().map(move |(figure, estimate)| Line { of: of.to_owned(), figure, alpha, estimate })
}

impl Figures {
    pub fn named(&self) -> [Named; 7] {
        [
            ("auc", self.auc),
            ("log_loss", self.log_loss),
            ("prevalence_log_loss", self.prevalence_log_loss),
            ("brier", self.brier),
            ("calibration_slope", self.calibration_slope),
            ("calibration_intercept", self.calibration_intercept),
            ("observed_over_expected", self.observed_over_expected),
        ]
    }

    /// The model's operating point, then each other α that was asked for.
    pub fn decisions(&self) -> impl Iterator<Item = &Decisions> {
        let others = self.at_alphas.iter().filter(|other| other.alpha != self.operating_point.alpha);
        std::iter::once(&self.operating_point).chain(others)
    }

    fn lines(&self, of: &str) -> Vec<Line> {
        let counts = [("count", self.cases), ("positives", self.positives)]
            .map(|(name, count)| (name, Estimate::exact(count as f64)));
        let decisions = self.decisions().flat_map(|at| lines(of, Some(at.alpha), at.named()));
        lines(of, None, self.named().into_iter().chain(counts)).chain(decisions).collect()
    }
}

impl Decisions {
    pub fn named(&self) -> [Named; 9] {
        let [[cleared, false_alarms], [missed, found]] = self.counts.map(|row| row.map(Estimate::exact));
        [
            ("sensitivity", self.sensitivity),
            ("specificity", self.specificity),
            ("accuracy", self.accuracy),
            ("ppv", self.ppv),
            ("npv", self.npv),
            ("true_positives", found),
            ("false_positives", false_alarms),
            ("false_negatives", missed),
            ("true_negatives", cleared),
        ]
    }
}

impl Comparison {
    pub fn named(&self) -> [Named; 6] {
        [
            ("auc", self.auc),
            ("log_loss", self.log_loss),
            ("brier", self.brier),
            ("extra_log_loss", self.extra_log_loss),
            ("extra_auc", self.extra_auc),
            ("count", Estimate::exact(self.cases as f64)),
        ]
    }
}

impl Described {
    /// Without what does not apply to it.
    pub fn named(&self) -> impl Iterator<Item = Named> {
        let [negative, positive] = self.quartiles;
        let exact = [
            ("missing", self.missing as f64),
            ("negative_lower_quartile", negative[0]),
            ("negative_median", negative[1]),
            ("negative_upper_quartile", negative[2]),
            ("positive_lower_quartile", positive[0]),
            ("positive_median", positive[1]),
            ("positive_upper_quartile", positive[2]),
            ("effect", self.effect),
            ("direction", self.direction),
        ];
        let named =
            exact.map(|(name, value)| (name, Estimate::exact(value))).into_iter().chain([("drift", self.drift)]);
        named.filter(|named| !named.1.value.is_nan())
    }
}

impl Evaluation {
    pub fn lines(&self) -> Vec<Line> {
        let mut all = self.rois.lines(ROIS);
        if let Some(exams) = &self.exams {
            all.extend(exams.any_positive.lines(EXAMS));
            all.extend(lines(EXAMS, Some(self.rois.operating_point.alpha), [("all_correct", exams.all_correct)]));
            all.extend(lines(EXAMS, None, [("roi_count_auc", exams.roi_count_auc)]));
        }
        all.extend(self.subgroups.iter().flat_map(|(name, figures)| figures.lines(name)));
        for rival in self.comparison.iter().chain(&self.against).chain(&self.gains) {
            all.extend(lines(&rival.method, None, rival.named()));
            all.extend(rival.cuts.iter().flat_map(|(name, decisions)| lines(name, None, decisions.named())));
        }
        all
    }
}

impl Outcome {
    /// The evaluation's lines, and then the features'.
    pub fn lines(&self) -> Vec<Line> {
        let mut all = self.evaluation.lines();
        for feature in &self.features {
            all.extend(lines(&format!("feature {}", feature.name), None, feature.named()));
            for (level, counts) in &feature.levels {
                let named =
                    ["negatives", "positives"].into_iter().zip(counts.map(|count| Estimate::exact(count as f64)));
                all.extend(lines(&format!("feature {}={level}", feature.name), None, named));
            }
        }
        all
    }
}
