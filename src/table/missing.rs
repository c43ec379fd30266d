//! The codes that a user's table has in place of missing values.

use super::Table;
use super::number::{Notation, trimmed};
use crate::setting::MISSING;
use crate::{Result, require};
use std::ops::RangeInclusive;

/// No measurement is this large. Such a code is a type's maximum, which programs print to anything from 2 to 17 digits.
const HUGE: f64 = 1e30;
/// How far rounding to two digits moves the maxima of float32 and float64, with room to spare.
const HUGE_TOLERANCE: f64 = 0.01;
/// A smaller code, such as 0 or −1, is an ordinary coordinate too.
const FAR_MM: f64 = 999.0;

#[derive(Clone, Debug, Default)]
pub struct MissingCodes {
    numbers: Vec<RangeInclusive<f64>>,
    words: Vec<String>,
}

impl MissingCodes {
    pub const NONE: &Self = &Self { numbers: Vec::new(), words: Vec::new() };

    /// A number matches by value. Other text matches in any letter case.
    pub fn new(codes: &[String]) -> Result<Self> {
        let mut all = Self::default();
        for code in codes.iter().map(|code| trimmed(code)) {
            require!(
                !code.contains(','),
                InvalidArgument,
                "{MISSING} is given {code:?}; give each code by itself, with a point before any decimals"
            );
            match Notation::default().parse(code) {
                Some(number) => all.numbers.extend((!number.is_nan()).then(|| spellings(number))),
                None => all.words.push(code.to_lowercase()),
            }
        }
        Ok(all)
    }

    #[inline]
    pub(super) fn has_number(&self, value: f64) -> bool {
        self.numbers.iter().any(|code| code.contains(&finite(value)))
    }

    pub(super) fn has_word(&self, cell: &str) -> bool {
        self.words.iter().any(|word| word.chars().eq(cell.chars().flat_map(char::to_lowercase)))
    }

    /// For a column that keeps its text.
    pub(super) fn has_cell(&self, table: &Table, row: usize, column: usize) -> bool {
        self.has_number(table.value(row, column)) || self.has_word(&table.text(row, column))
    }

    pub(super) fn blank(&self, values: &mut [f64]) {
        if !self.numbers.is_empty() {
            values.iter_mut().filter(|value| self.has_number(**value)).for_each(|value| *value = f64::NAN);
        }
    }

    pub(super) fn blank_position(&self, position: &mut [f64]) {
        let is_far_code = |&value: &f64| value.abs() >= FAR_MM && self.has_number(value);
        if position.iter().any(is_far_code) || position.iter().all(|&value| self.has_number(value)) {
            position.fill(f64::NAN);
        }
    }
}

/// The float64 maximum reads back as an infinity once it is rounded.
fn finite(value: f64) -> f64 {
    value.clamp(f64::MIN, f64::MAX)
}

/// What a code can have become on its way through float32 and through print.
fn spellings(code: f64) -> RangeInclusive<f64> {
    let code = finite(code);
    let tolerance = if code.abs() >= HUGE {
        HUGE_TOLERANCE
    } else if f64::from(code as f32) == code {
        0.0
    } else {
        f64::from(f32::EPSILON)
    };
    code - tolerance * code.abs()..=code + tolerance * code.abs()
}
