//! Whether the numbers at the start of some series are the ROIs' labels or their first time point.

use crate::table::Notation;
use std::collections::HashSet;

/// Rounded measurements that are all whole less often than this are taken never to be.
const NEGLIGIBLE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Labels,
    Data,
    Ambiguous,
}

/// A cell's value under either decimal mark, or NaN.
pub fn loose_number(cell: &str) -> f64 {
    let parsed = Notation::POINT.parse(&cell.replace(',', "."));
    parsed.or_else(|| Notation::POINT.parse(cell)).or_else(|| Notation::COMMA.parse(cell)).unwrap_or(f64::NAN)
}

/// A series' first number, beside the rest.
struct Head {
    value: f64,
    /// The share of the rest that is whole. Zeros do not count, since censoring writes them.
    whole_share: f64,
    lowest: f64,
    highest: f64,
}

impl Head {
    fn new(value: f64, rest: impl Iterator<Item = f64>) -> Self {
        let (mut count, mut whole, mut lowest, mut highest) = (0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY);
        for value in rest.filter(|value| value.is_finite()) {
            (lowest, highest) = (lowest.min(value), highest.max(value));
            if value != 0.0 {
                (count, whole) = (count + 1.0, whole + f64::from(value.fract() == 0.0));
            }
        }
        Self { value, whole_share: if count > 0.0 { whole / count } else { 1.0 }, lowest, highest }
    }

    fn lies_within(&self, slack: f64) -> bool {
        (self.lowest - slack..=self.highest + slack).contains(&self.value)
    }

    /// Allows for a first volume that is brighter than the steady state.
    fn is_far_off(&self) -> bool {
        !self.lies_within((self.highest - self.lowest).max(self.highest.abs() / 2.0))
    }
}

/// `firsts` has each series' first number, or NaN where a word stands. `rest` gives what follows it.
pub fn judge_start<Rest: Iterator<Item = f64>>(firsts: &[f64], rest: impl Fn(usize) -> Rest) -> Start {
    let numbered = || firsts.iter().copied().enumerate().filter(|(_, value)| !value.is_nan());
    if numbered().count() < 2 || numbered().any(|(_, value)| value.fract() != 0.0) {
        return Start::Data;
    }
    let heads: Vec<Head> = numbered().map(|(series, value)| Head::new(value, rest(series))).collect();
    let counts_from = |start: u32| heads.iter().zip(start..).all(|(head, count)| head.value == f64::from(count));
    if heads.len() > 2 && (counts_from(0) || counts_from(1)) {
        return Start::Labels;
    }
    let are_distinct = heads.iter().map(|head| head.value as i64).collect::<HashSet<_>>().len() == heads.len();
    let varying = heads.iter().filter(|head| head.lowest < head.highest).count();
    let fractional: Vec<&Head> = heads.iter().filter(|head| head.whole_share < 1.0).collect();
    if fractional.is_empty() || 2 * fractional.len() < varying {
        let far_off = heads.iter().filter(|head| head.lowest < head.highest && head.is_far_off()).count();
        return if are_distinct && far_off > 0 && 2 * far_off >= varying { Start::Ambiguous } else { Start::Data };
    }
    // A censored time point, or a baseline that every series was scaled to.
    let is_level = fractional.iter().all(|head| head.value == fractional[0].value);
    let may_be_chance = heads.iter().map(|head| head.whole_share).product::<f64>() > NEGLIGIBLE;
    match are_distinct {
        true if may_be_chance && heads.iter().all(|head| head.lies_within(0.0)) => Start::Ambiguous,
        true => Start::Labels,
        false if is_level || may_be_chance => Start::Data,
        false => Start::Ambiguous,
    }
}
