//! What the card says of the features, and what it tells the trainer about their table.

use super::Settings;
use super::prepared::{Prepared, usable_features};
use crate::cohort::{Cohort, spans};
use crate::guard::fit::Spread;
use crate::limits::MAX_FEATURES;
use crate::model::FeatureCard;
use crate::numeric::summary::{extremes, quantile};
use crate::setting::MISSING;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The features that `prepared` uses, with their ranges in `cohort`.
pub fn features(cohort: &Cohort, prepared: &Prepared, settings: &Settings) -> Vec<FeatureCard> {
    let units: BTreeMap<String, &str> =
        settings.units.iter().map(|(name, unit)| (name.to_lowercase(), &**unit)).collect();
    let schema = prepared.cohort.schema();
    let card = |span: std::ops::Range<usize>| {
        let (name, column) = (&schema.features[span.start], prepared.columns[span.start]);
        let unit = units.get(&name.to_lowercase()).copied().or(crate::table::unit_of(name, &schema.extractor_settings));
        let mut values = if column.level.is_some() { Vec::new() } else { cohort.measured(column.feature) };
        let (lowest, highest) = if values.is_empty() { (f64::NAN, f64::NAN) } else { extremes(&values) };
        FeatureCard {
            name: name.clone(),
            unit: unit.unwrap_or_default().into(),
            lowest,
            median: quantile(&mut values, 0.5),
            highest,
            levels: schema.levels[span].concat(),
            is_per_patient: column.is_per_patient,
        }
    };
    spans(&schema.features).into_iter().map(card).collect()
}

pub fn notes(cohort: &Cohort, settings: &Settings) -> Vec<String> {
    let mut notes = Vec::new();
    let usable = usable_features(cohort);
    let constant: Vec<usize> = (0..cohort.width()).filter(|feature| usable.binary_search(feature).is_err()).collect();
    if !constant.is_empty() && !settings.plain {
        notes.push(format!("Left out as constant or nearly empty: {}.", listed(cohort, &constant)));
    }
    let wild: Vec<usize> = (0..cohort.width().min(MAX_FEATURES))
        .filter(|&feature| cohort.schema().levels[feature].is_empty() && Spread::of(cohort.measured(feature)).wild > 0)
        .collect();
    if !wild.is_empty() {
        notes.push(format!("A few values lie far from all the others in {}. Check them; if they stand for missing values, leave those cells empty or declare them with {MISSING}.", listed(cohort, &wild)));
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
    notes.extend(too_few_healthy(cohort));
    if settings.plain {
        notes.push(
            "This is the published estimator, with no calibration. On real tables its risks can be far too sure."
                .into(),
        );
    }
    notes
}

/// A cohort that was chosen for its disease, as from a list of operations, cannot show how its absence looks.
fn too_few_healthy(cohort: &Cohort) -> Option<String> {
    const LEAST_SHARE: f64 = 0.05;
    let exams = cohort.exams();
    let healthy = exams.iter().filter(|exam| !cohort.labels()[exam.rows.clone()].contains(&true)).count();
    ((healthy as f64) < LEAST_SHARE * exams.len() as f64).then(|| {
        format!(
            "Almost no patient in training was free of disease: {healthy} of {} exams had no positive ROI. For patients \
             who may be, the risks and above all the chance of any disease can run too high.",
            exams.len()
        )
    })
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
