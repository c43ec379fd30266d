//! Whether the numbers at the start of some series are the ROIs' labels or their first time point.

use crate::setting::ROI_NUMBERS;
use crate::table::Notation;
use crate::{Result, fail};
use std::collections::HashSet;

/// A cell's value under either decimal mark, or NaN.
pub fn loose_number(cell: &str) -> f64 {
    let parsed = Notation::POINT.parse(&cell.replace(',', "."));
    parsed.or_else(|| Notation::POINT.parse(cell)).or_else(|| Notation::COMMA.parse(cell)).unwrap_or(f64::NAN)
}

/// `firsts` has each series' first number, and `later` its others, a time point at a time. NaN is no number.
/// Labels are whole and distinct. They must also count 1, 2, 3, or be the only such numbers.
pub fn are_labels(firsts: &[f64], mut later: impl Iterator<Item = Vec<f64>>, source: &str) -> Result<bool> {
    let numbers = |values: &[f64]| values.iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>();
    // A censored time point, or a baseline that every series was scaled to, has one value throughout.
    let is_whole = |values: &[f64]| {
        let values = numbers(values);
        values.iter().all(|value| value.fract() == 0.0) && values.iter().any(|value| *value != values[0])
    };
    if !is_whole(firsts) {
        return Ok(false);
    }
    let firsts = numbers(firsts);
    let counts_from = |start: u32| firsts.iter().zip(start..).all(|(&value, count)| value == f64::from(count));
    if firsts.len() > 2 && (counts_from(0) || counts_from(1)) {
        return Ok(true);
    }
    let are_distinct = firsts.iter().map(|&value| value as i64).collect::<HashSet<_>>().len() == firsts.len();
    if are_distinct == later.any(|values| is_whole(&values)) {
        fail!(
            InvalidData,
            "in {source}, the whole numbers that start the series may be labels or data; say which with {ROI_NUMBERS}"
        );
    }
    Ok(are_distinct)
}
