//! What the card tells the trainer about their table.

use super::Settings;
use super::fit::Fit;
use super::prepared::{ranges, usable_columns};
use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::model::bounds::Spread;
use libm::lgamma;
use std::collections::{HashMap, HashSet};

pub fn about(cohort: &Cohort, fit: &Fit, settings: &Settings) -> Vec<String> {
    let mut notes = Vec::new();
    let leaks = perfect_separators(cohort);
    if !leaks.is_empty() {
        notes.push(format!(
            "Likely leak: the classes are separated perfectly by {}. Check that this was not derived from the label; if it was, drop it.",
            listed(cohort, &leaks)
        ));
    }
    let usable = usable_columns(cohort);
    let constant: Vec<usize> = (0..cohort.width()).filter(|feature| usable.binary_search(feature).is_err()).collect();
    if !constant.is_empty() && !settings.plain {
        notes.push(format!("Left out as constant or nearly empty: {}.", listed(cohort, &constant)));
    }
    let wild: Vec<usize> = (0..cohort.width().min(MAX_FEATURES))
        .filter(|&feature| Spread::of(cohort.measured(feature)).wild > 0)
        .collect();
    if !wild.is_empty() {
        notes.push(format!("A few values are 0 or negative among positive ones in {}. If they stand for missing values, leave those cells empty.", listed(cohort, &wild)));
    }
    let copies = copied_rows(cohort);
    if copies > 0 {
        notes.push(format!("Likely leak: {copies} rows repeat the measurements of another patient's row. If a patient is in the table under two names, the held-out figures are too good."));
    }
    let left_out = cohort.len() - cohort.without_dominant_exams().len();
    if left_out > 0 && !settings.plain {
        notes.push(format!(
            "{left_out} ROIs of the largest exams were left out of the fit, so that no one patient outweighs the rest."
        ));
    }
    if fit.doubt > 0.0 {
        notes.push(format!(
            "On held-out patients no method clearly beat the prevalence alone, so the risks are shrunk {:.0}% of the way toward the prevalence.",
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

/// How many rows equal a row of another patient. It is 0 unless features are so varied that chance would not do that.
fn copied_rows(cohort: &Cohort) -> usize {
    let cohort = cohort.thinned(100_000);
    let distinct =
        |feature: usize| cohort.measured(feature).iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    let is_varied = |&feature: &usize| 3 * distinct(feature) > cohort.len().max(20);
    let varied: Vec<usize> = (0..cohort.width().min(200)).filter(is_varied).take(12).collect();
    let mut owners = HashMap::new();
    let rows = cohort.exams().iter().flat_map(|exam| exam.rows.clone().map(|row| (exam.patient, cohort.row(row))));
    let is_copy = |&(patient, row): &(usize, &[f64])| {
        let key: Vec<u64> =
            varied.iter().map(|&feature| row[feature]).filter(|value| !value.is_nan()).map(f64::to_bits).collect();
        key.len() >= 3 && *owners.entry(key).or_insert(patient) != patient
    };
    rows.filter(is_copy).count()
}

fn listed(cohort: &Cohort, features: &[usize]) -> String {
    crate::error::quoted(features.iter().map(|&feature| cohort.schema().features[feature].as_str()))
}
