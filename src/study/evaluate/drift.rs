//! Which features read otherwise in a new cohort than in training.

use crate::Result;
use crate::cohort::Cohort;
use crate::metrics::{Estimate, NORMAL_97_5};
use crate::model::Model;
use crate::model::input::Input;
use crate::posterior::Request;
use crate::table::{bind, listed};
use std::collections::BTreeMap;

/// In standard deviations. A smaller shift is not worth a note, however sure.
const LEAST_DRIFT: f64 = 0.2;
/// Chance alone gives a note for at most one table in so many.
const TABLES_PER_FALSE_NOTE: f64 = 20.0;

/// Over the patients, of their summed residuals s and their numbers of ROIs n.
#[derive(Clone, Copy, Default)]
struct Sums {
    s: f64,
    n: f64,
    ss: f64,
    sn: f64,
    nn: f64,
}

/// For each of the cohort's features, its mean distance from training's ROIs of the same class. So a site that only
/// has more disease shows none. A category has that of the level whose share moved most.
pub fn drifts(model: &Model, cohort: &Cohort) -> Result<Vec<Estimate>> {
    let (card, predictor) = (model.card(), &model.predictor);
    let columns = bind(card.features.iter().map(|feature| &feature.name), &cohort.schema().features, "the cohort")?;
    let binding = model.binding(cohort.width(), columns);
    let mut patients = BTreeMap::<usize, Vec<_>>::new();
    cohort.exams().iter().for_each(|exam| patients.entry(exam.patient).or_default().push(exam));
    let (mut input, mut sums) = (Input::default(), vec![Sums::default(); binding.width()]);
    for exams in patients.values() {
        let mut own = vec![(0.0, 0.0); sums.len()];
        for exam in exams {
            input.gather(&cohort.patient(exam), &binding)?;
            input.standardise(&predictor.transform, &mut Request::default())?;
            for (start, roi) in (0..).step_by(input.stride()).zip(&input.measured) {
                let label = cohort.labels()[exam.rows.start + roi];
                for (column, (s, n)) in own.iter_mut().enumerate().filter(|own| !input.raw[start + own.0].is_nan()) {
                    (*s, *n) =
                        (*s + input.values[start + column] - predictor.population.class_mean(label, column), *n + 1.0);
                }
            }
        }
        for (all, (s, n)) in sums.iter_mut().zip(own) {
            *all = Sums { s: all.s + s, n: all.n + n, ss: all.ss + s * s, sn: all.sn + s * n, nn: all.nn + n * n };
        }
    }
    let mut drifts = vec![Estimate::UNDEFINED; cohort.width()];
    for (Sums { s, n, ss, sn, nn }, feature) in sums.into_iter().zip(card.features_of_columns()) {
        let (value, drift) = (s / n, &mut drifts[binding.columns[feature]]);
        // Training's own means are known only as well as its patients allow. A few patients show too little spread.
        let own = ((ss - 2.0 * value * sn + value * value * nn) / (n * n)).max(1.0 / n);
        let reach = NORMAL_97_5 * (own + 1.0 / card.counts.patients as f64).sqrt();
        if drift.value.is_nan() || value.abs() > drift.value.abs() {
            *drift = Estimate { value, low: value - reach, high: value + reach };
        }
    }
    Ok(drifts)
}

/// Names those that have clearly drifted, the farthest first.
pub fn note(features: &[String], drifts: &[Estimate]) -> Option<String> {
    let clearly = (2.0 * (TABLES_PER_FALSE_NOTE * features.len() as f64).ln()).sqrt() / NORMAL_97_5;
    let is_clear = |drift: &Estimate| drift.value.abs() > LEAST_DRIFT.max(clearly * (drift.high - drift.value));
    let mut drifted: Vec<(&String, &Estimate)> = features.iter().zip(drifts).filter(|own| is_clear(own.1)).collect();
    drifted.sort_by(|a, b| b.1.value.abs().total_cmp(&a.1.value.abs()));
    let names = listed(drifted.iter().map(|(name, drift)| format!("{name} ({:+.2})", drift.value)), 12);
    (!drifted.is_empty()).then(|| {
        format!("These features have drifted from training's ROIs of the same class, by so many standard deviations: {names}.")
    })
}
