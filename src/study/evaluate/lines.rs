//! An evaluation as one long table, under the names that every front end uses.

use super::{Comparison, Decisions, Estimate, Evaluation, Figures};

/// The levels of [`Line::of`] that are not rival methods.
const ROIS: &str = "rois";
const EXAMS: &str = "exams";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'a> {
    /// `rois`, `exams`, or the name of a rival method.
    pub of: &'a str,
    pub figure: &'static str,
    /// For a figure that depends on the cost of a miss.
    pub alpha: Option<f64>,
    pub estimate: Estimate,
}

impl Figures {
    pub fn named(&self) -> [(&'static str, Estimate); 6] {
        [
            ("auc", self.auc),
            ("log_loss", self.log_loss),
            ("prevalence_log_loss", self.prevalence_log_loss),
            ("brier", self.brier),
            ("calibration_slope", self.calibration_slope),
            ("observed_over_expected", self.observed_over_expected),
        ]
    }

    /// The model's operating point, then each other α that was asked for.
    pub fn decisions(&self) -> impl Iterator<Item = &Decisions> {
        let others = self.at_alphas.iter().filter(|other| other.alpha != self.operating_point.alpha);
        std::iter::once(&self.operating_point).chain(others)
    }

    fn lines(&self, of: &'static str) -> impl Iterator<Item = Line<'_>> {
        let line = move |alpha, (figure, estimate)| Line { of, figure, alpha, estimate };
        let decisions = self.decisions().flat_map(move |at| at.named().map(|named| line(Some(at.alpha), named)));
        self.named().map(|named| line(None, named)).into_iter().chain(decisions)
    }
}

impl Decisions {
    pub fn named(&self) -> [(&'static str, Estimate); 3] {
        [("sensitivity", self.sensitivity), ("specificity", self.specificity), ("accuracy", self.accuracy)]
    }
}

impl Comparison {
    pub fn named(&self) -> [(&'static str, Estimate); 4] {
        [("auc", self.auc), ("log_loss", self.log_loss), ("brier", self.brier), ("extra_log_loss", self.extra_log_loss)]
    }
}

impl Evaluation {
    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut lines: Vec<Line> = self.rois.lines(ROIS).collect();
        if let Some(exams) = &self.exams {
            lines.extend(exams.any_positive.lines(EXAMS));
            let alpha = Some(self.rois.operating_point.alpha);
            lines.push(Line { of: EXAMS, figure: "all_correct", alpha, estimate: exams.all_correct });
            lines.push(Line { of: EXAMS, figure: "roi_count_auc", alpha: None, estimate: exams.roi_count_auc });
        }
        for rival in &self.comparison {
            lines.extend(rival.named().map(|(figure, estimate)| Line {
                of: &rival.method,
                figure,
                alpha: None,
                estimate,
            }));
        }
        lines
    }
}
