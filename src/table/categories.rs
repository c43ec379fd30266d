//! Text as a feature: which columns are categories, and the values that stand for their cells.

use super::column::Declared;
use super::labels::plain;
use super::levels::Levels;
use super::names::{key, listed};
use super::{Reason, Table};
use crate::cohort::level;
use crate::limits::MAX_LEVELS;
use crate::setting::DROP;
use crate::{Result, fail};
use std::collections::HashSet;

/// A word of a column's name that marks its text as no property of the ROI.
const PROSE: [&str; 8] = ["comment", "comments", "remark", "remarks", "note", "notes", "description", "text"];
const NAMING: [&str; 12] = [
    "name",
    "surname",
    "firstname",
    "lastname",
    "initials",
    "hospital",
    "institution",
    "cohort",
    "dataset",
    "subset",
    "partition",
    "set",
];
const FILE_ENDINGS: [&str; 16] =
    ["gz", "nii", "nrrd", "nhdr", "mha", "mhd", "dcm", "ima", "png", "jpg", "tif", "tiff", "csv", "tsv", "txt", "1d"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// A phrase of this many words that only one patient has is a remark.
const PHRASE_WORDS: usize = 4;

/// Why a column of text is no category, if it is none. `patients` has each row's patient.
pub(super) fn doubt(table: &Table, column: usize, patients: &[usize]) -> Option<Reason> {
    /// Dates and paths show in the first cells.
    const SAMPLE: usize = 100;
    let sample: Vec<&str> = table.column(column).words().take(SAMPLE).map(|(_, word)| word).collect();
    let mostly = |is: fn(&str) -> bool| 2 * sample.iter().filter(|word| is(word)).count() > sample.len();
    let name = &table.names()[column];
    if mostly(is_date) {
        return Some(Reason::Dates);
    } else if mostly(is_path) {
        return Some(Reason::Paths);
    } else if has_word(name, &NAMING) || super::features::is_identifier(name) {
        return Some(Reason::Identifier);
    }
    let Some(Levels { names, of_row }) = Levels::of(table, column, |_| true, MAX_LEVELS).filter(|_| !is_prose(name))
    else {
        return Some(Reason::FreeText);
    };
    let pairs: HashSet<(u32, usize)> =
        of_row.iter().zip(patients).filter_map(|(&level, &own)| Some((level?, own))).collect();
    let mut owners = vec![0; names.len()];
    pairs.iter().for_each(|pair| owners[pair.0 as usize] += 1);
    let is_remark = |(name, owners): &(&String, usize)| *owners == 1 && name.split_whitespace().count() >= PHRASE_WORDS;
    let remarks = names.iter().zip(owners).filter(is_remark).count();
    match names.len() {
        1 => Some(Reason::OneValue),
        count => (2 * count > pairs.len() || 2 * remarks > count).then_some(Reason::FreeText),
    }
}

pub(super) fn is_prose(name: &str) -> bool {
    has_word(name, &PROSE)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    key(name).split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

/// `2026-03-01`, `1/3/26`, `1 March 2026`, `Mar-26`, `2026-03` or `14:30`, whatever follows.
fn is_date(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    let parts: Vec<&str> = cell.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).take(3).collect();
    let is_number = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
    let is_month = |part: &str| MONTHS.iter().any(|month| part.starts_with(month)) && part.len() <= "september".len();
    let is_year = |part: &str| part.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    match parts[..] {
        [a, b, c] => {
            parts.iter().all(|part| is_number(part) || is_month(part)) && is_number(c) && (is_number(a) || is_number(b))
        }
        [a, b] => (is_year(a) && is_number(b)) || (is_month(a) && is_year(b)) || (MONTHS.contains(&a) && is_number(b)),
        [a] => a.contains(':') && a.split(':').all(is_number),
        _ => false,
    }
}

/// `left/right` is none.
fn is_path(cell: &str) -> bool {
    let ending = cell.rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
    cell.contains('\\')
        || ["/", "./", "../", "~/"].iter().any(|start| cell.starts_with(start))
        || cell.contains("://")
        || ending.is_some_and(|ending| FILE_ENDINGS.contains(&&*ending))
}

/// The categories among the features of a table.
pub(super) struct Categories {
    /// For each feature, the names of its levels. A number has none.
    pub levels: Vec<Vec<String>>,
    /// Each category's place among the features, and its value in each row.
    values: Vec<(usize, Vec<f64>)>,
    pub notes: Vec<String>,
}

impl Categories {
    /// Takes the levels from the rows that are `used`.
    pub fn learn(
        table: &Table,
        columns: &[usize],
        is_category: impl Fn(usize) -> bool,
        used: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut levels = vec![Vec::new(); columns.len()];
        for (own, &column) in levels.iter_mut().zip(columns).filter(|own| is_category(*own.1)) {
            let Some(found) = Levels::of(table, column, &used, MAX_LEVELS) else {
                let (source, name) = (table.source(), &table.names()[column]);
                fail!(
                    LimitExceeded,
                    "in {source}, {name:?} has over {MAX_LEVELS} levels; merge the rare ones, or leave it out with {DROP}"
                );
            };
            *own = spelled(table, column, found.names);
            if own.iter().all(|name| plain(name).is_some()) {
                // As when one table has TRUE and another yes.
                own.sort_by_key(|name| plain(name));
                own.dedup_by_key(|name| plain(name));
            }
        }
        Self::bind(table, columns, levels, used)
    }

    /// Reads the cells as these `levels`. Any other keeps a value of its own, by which a scorer flags it.
    pub fn bind(
        table: &Table,
        columns: &[usize],
        levels: Vec<Vec<String>>,
        used: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (mut values, mut notes) = (Vec::new(), Vec::new());
        for (place, (&column, known)) in columns.iter().zip(&levels).enumerate().filter(|own| !own.1.1.is_empty()) {
            table.check_present(column)?;
            let Levels { names, of_row } =
                Levels::of(table, column, &used, usize::MAX).expect("any number of levels will do");
            let (names, is_binary) = (spelled(table, column, names), known.iter().all(|name| plain(name).is_some()));
            let known_values: Vec<f64> = known.iter().map(|name| level(name)).collect();
            let value = |name: &String| {
                let synonym = known.iter().find(|own| is_binary && plain(own) == plain(name));
                level(synonym.unwrap_or(name))
            };
            let of_level: Vec<f64> = names.iter().map(value).collect();
            let unseen = names.iter().zip(&of_level).filter(|own| !known_values.contains(own.1));
            match listed(unseen.map(|own| format!("{:?}", format!("{:.40}", own.0))), 8) {
                unseen if unseen.is_empty() => {}
                unseen => notes.push(format!(
                    "{:?} has levels that training never saw, which are taken as missing: {unseen}. The model knows {}",
                    table.names()[column],
                    listed(known, 8)
                )),
            }
            values.push((place, of_row.iter().map(|own| own.map_or(f64::NAN, |own| of_level[own as usize])).collect()));
        }
        Ok(Self { levels, values, notes })
    }

    /// Puts the categories' values into rows × features.
    pub fn write(&self, rows: &mut [f64]) {
        for (place, values) in &self.values {
            rows.iter_mut()
                .skip(*place)
                .step_by(self.levels.len())
                .zip(values)
                .for_each(|(cell, value)| *cell = *value);
        }
    }
}

/// A data frame's truth values are numbers too, and as levels they get the names that a file would have.
fn spelled(table: &Table, column: usize, names: Vec<String>) -> Vec<String> {
    let truth = |name: String| if plain(&name) == Some(true) { "True" } else { "False" }.to_owned();
    if table.column(column).declared == Some(Declared::Truth) { names.into_iter().map(truth).collect() } else { names }
}
