//! Categories. A level stands among the numbers as a value that is made from its name.

use super::{Cohort, Schema};

/// The bits of 2⁶⁴ as an `f32`. No measurement is so large, so a host's own code is never taken for a level.
const FIRST: u32 = (127 + 64) << 23;
/// Levels take this many bits, which a `float` holds exactly.
const BITS: u32 = 28;

/// The value that stands for a level of any category. Letter case and the blanks around the name do not count.
pub fn level(name: &str) -> f64 {
    // FNV-1a. Model files hold the names, but hosts may keep these values, so they never change.
    let letters = name.trim().chars().flat_map(char::to_lowercase);
    let hash =
        letters.fold(0xcbf2_9ce4_8422_2325, |hash, letter| (hash ^ u64::from(letter)).wrapping_mul(0x100_0000_01b3));
    let mixed = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    f32::from_bits(FIRST + (mixed >> (64 - BITS)) as u32).into()
}

/// Whether [`level`] could have given this value.
pub fn is_level(value: f64) -> bool {
    f64::from(value as f32) == value && (FIRST..FIRST + (1 << BITS)).contains(&(value as f32).to_bits())
}

impl Cohort {
    /// The numbers among `features`, followed by a column of 0 and 1 for each level of the categories among them
    /// that some ROI has. Such a column has the name of its category, and that one level.
    pub fn with_indicators(&self, features: &[usize]) -> Self {
        let Schema { features: names, levels, .. } = self.schema();
        let numbers = features.iter().filter(|&&feature| levels[feature].is_empty()).map(|&feature| (feature, None));
        let indicators =
            features.iter().flat_map(|&feature| levels[feature].iter().map(move |name| (feature, Some(name))));
        let is_seen = |&(feature, name): &(usize, Option<&String>)| {
            name.map(|name| level(name)).is_some_and(|value| self.rows().any(|row| row[feature] == value))
        };
        let columns: Vec<(usize, Option<&String>)> = numbers.chain(indicators.filter(is_seen)).collect();
        let codes: Vec<Option<f64>> = columns.iter().map(|(_, name)| name.map(|name| level(name))).collect();
        let cell = |value: f64, code: Option<f64>| {
            code.filter(|_| !value.is_nan()).map_or(value, |code| f64::from(value == code))
        };
        let row = |row: &[f64]| {
            columns.iter().zip(&codes).map(|(column, &code)| cell(row[column.0], code)).collect::<Vec<_>>()
        };
        let schema = Schema {
            features: columns.iter().map(|column| names[column.0].clone()).collect(),
            levels: columns.iter().map(|column| column.1.into_iter().cloned().collect()).collect(),
            ..self.schema().clone()
        };
        self.with_schema(schema, self.rows().flat_map(row).collect())
    }
}

/// The columns of each feature, given the feature or the name of each column.
pub fn spans<T: PartialEq>(columns: &[T]) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let span = |run: &[T]| {
        end += run.len();
        end - run.len()..end
    };
    columns.chunk_by(|a, b| a == b).map(span).collect()
}
