//! What the card tells the trainer about their table.

use super::Settings;
use super::fit::Fit;
use super::prepared::{ranges, varying_columns};
use crate::cohort::Cohort;
use libm::lgamma;

pub fn about(cohort: &Cohort, fit: &Fit, settings: &Settings) -> Vec<String> {
    let mut notes = Vec::new();
    let leaks = perfect_separators(cohort);
    if !leaks.is_empty() {
        notes.push(format!(
            "Likely leak: the classes are separated perfectly by {}. Check that this was not derived from the label; if it was, drop it.",
            listed(cohort, &leaks)
        ));
    }
    let varying = varying_columns(cohort);
    let constant: Vec<usize> = (0..cohort.width()).filter(|feature| varying.binary_search(feature).is_err()).collect();
    if !constant.is_empty() && !settings.plain {
        notes.push(format!("Left out as constant or empty: {}.", listed(cohort, &constant)));
    }
    if fit.doubt > 0.0 {
        notes.push(format!(
            "On held-out patients no method beat the prevalence alone by two standard errors, so the risks are shrunk {:.0}% of the way toward the prevalence.",
            100.0 * fit.doubt
        ));
    }
    if settings.plain {
        notes.push(
            "This is the published estimator, with no calibration. On real tables its risks can be far too sure."
                .into(),
        );
    }
    notes
}

/// The features on which the classes do not overlap, where chance would do that under once in a hundred tables.
fn perfect_separators(cohort: &Cohort) -> Vec<usize> {
    let (negative, positive) = (ranges(cohort, |label| !label), ranges(cohort, |label| label));
    let is_leak = |&feature: &usize| {
        if negative[feature].1 >= positive[feature].0 && positive[feature].1 >= negative[feature].0 {
            return false;
        }
        let mut counts = [0.0; 2];
        for (_, &label) in cohort.rows().zip(cohort.labels()).filter(|(row, _)| !row[feature].is_nan()) {
            counts[usize::from(label)] += 1.0;
        }
        let log_orders = lgamma(counts[0] + counts[1] + 1.0) - lgamma(counts[0] + 1.0) - lgamma(counts[1] + 1.0);
        log_orders > (200.0 * cohort.width() as f64).ln()
    };
    (0..cohort.width()).filter(is_leak).collect()
}

fn listed(cohort: &Cohort, features: &[usize]) -> String {
    crate::error::listed(features.iter().map(|&feature| cohort.schema().features[feature].as_str()))
}
