//! Finds the codes for a missing value, such as −999, that a training table did not declare.

use super::fit::Spread;
use super::rules;
use crate::cohort::Cohort;
use crate::method::NARROW;
use crate::numeric::summary::extremes;
use std::collections::{BTreeSet, HashMap};

/// A value of one feature that cannot be a measurement, judged by the rest of its column. It is never one of `real`.
pub fn find(cohort: &Cohort, feature: usize, real: &[f64]) -> Option<f64> {
    let values = cohort.measured(feature);
    let is_shaped =
        |value: f64| value.abs() > rules::HUGE || rules::CODES.contains(&value) || rules::MORE_CODES.contains(&value);
    let (mut shaped, rest): (Vec<f64>, Vec<f64>) =
        values.iter().partition(|&&value| is_shaped(value) && !real.contains(&value));
    if rest.is_empty() || shaped.iter().filter(|value| value.abs() > rules::HUGE).count() > rest.len() {
        return None;
    }
    let (low, high) = extremes(&rest);
    let mut distinct = BTreeSet::new();
    let is_varied =
        rest.iter().any(|value| distinct.insert(value.to_bits()) && distinct.len() >= rules::ENOUGH_DISTINCT);
    let patients_with = |value: f64| {
        let exams = cohort.exams().iter().filter(|exam| exam.rows.clone().any(|row| cohort.row(row)[feature] == value));
        exams.map(|exam| exam.patient).collect::<BTreeSet<_>>().len()
    };

    // A rating may well run from −1, but a continuous measurement does not leave 0 for one code alone. Once may be
    // chance, as in Hounsfield units, unless it is a size among few features.
    let leaves_zero = |code: f64| {
        let is_size = || cohort.width() <= NARROW && Spread::of(rest.clone()).is_size;
        is_varied && code < 0.0 && low >= 0.0 && (patients_with(code) >= rules::REPEATED || is_size())
    };

    shaped.sort_by(f64::total_cmp);
    for run in shaped.chunk_by(|a, b| a == b) {
        let (code, gap) = (run[0], (run[0] - high).max(low - run[0]));
        let is_apart = match code.abs() {
            size if size > rules::HUGE => size > rules::HUGE.sqrt() * high.abs().max(low.abs()),
            size if size < 10.0 => leaves_zero(code),
            _ => gap > high - low && (is_varied || gap > rules::LEAST_SPAN * (high - low)) || leaves_zero(code),
        };
        let is_spike = || {
            let mut counts = HashMap::<u64, usize>::new();
            rest.iter()
                .filter(|&&value| value != 0.0)
                .for_each(|value| *counts.entry(value.to_bits()).or_default() += 1);
            run.len() >= rules::SPIKE * counts.into_values().max().unwrap_or(0)
                && patients_with(code) >= rules::REPEATED
        };
        if is_apart || (is_varied && rules::CODES.contains(&code) && is_spike()) {
            return Some(code);
        }
    }

    // A rating, or a yes and no, is coded by a repeated value that lies further from its steps than they reach.
    let is_off_the_scale = |&code: &f64| {
        let (low, high) = extremes(&values.iter().copied().filter(|&value| value != code).collect::<Vec<_>>());
        let is_far = (code - high).max(low - code) > high - low || code < 0.0 && low >= 0.0 && low - code > 1.0;
        high > low && is_far && patients_with(code) >= rules::REPEATED
    };
    let listed = rules::RATING_CODES.into_iter().chain(rules::MORE_CODES).chain(rules::CODES);
    if !is_varied {
        return listed.filter(|code| values.contains(code) && !real.contains(code)).find(is_off_the_scale);
    }

    // A code of any other shape shows as an end of the range that is repeated, and that the rest make impossible.
    [low, high].into_iter().filter(|&end| end != 0.0 && !real.contains(&end)).find(|&end| {
        let others: Vec<f64> = rest.iter().copied().filter(|&value| value != end).collect();
        let is_repeated = rest.len() - others.len() >= rules::REPEATED && others.len() >= rules::ENOUGH_VALUES;
        is_repeated && Spread::of(others).limits(1).conceivable.excludes(end) && patients_with(end) >= rules::REPEATED
    })
}
