//! The distinct cells of a column: a category's levels, a table's subgroups, and a reader's grades.

use super::labels::plain;
use super::roles::named;
use super::{Notation, Table};
use crate::setting::{AGAINST, BY};
use crate::{Result, fail};
use std::borrow::Cow;
use std::collections::HashMap;

const MOST_SUBGROUPS: usize = 100;
const NO_LEVEL: &str = "(missing)";

/// Cells that differ only in letter case are one level, and so are numbers of one value.
pub(super) struct Levels {
    /// The numbers in order, and then the words.
    pub names: Vec<String>,
    /// `None` where the cell is missing.
    pub of_row: Vec<Option<u32>>,
}

/// A table's rows in subgroups, by one column. Its missing cells make a subgroup too.
#[derive(Clone, Debug, PartialEq)]
pub struct Strata {
    pub column: String,
    pub levels: Vec<String>,
    pub of_row: Vec<usize>,
}

impl Levels {
    /// Of the rows for which `counts` holds. `None` if there are more than `most`.
    pub fn of(table: &Table, column: usize, counts: impl Fn(usize) -> bool, most: usize) -> Option<Self> {
        let words = table.column(column).words().map(|(row, word)| (row, Cow::Borrowed(word)));
        let values = (0..table.len()).map(|row| (row, table.value(row, column)));
        let values = values.filter(|&(_, value)| !value.is_nan() && !table.missing().has_number(value));
        let (mut names, mut of_row) = (Vec::<String>::new(), vec![None; table.len()]);
        let (mut by_spelling, mut by_key) = (HashMap::<Cow<str>, u32>::new(), HashMap::new());
        for (row, cell) in
            words.chain(values.map(|(row, value)| (row, (value + 0.0).to_string().into()))).filter(|own| counts(own.0))
        {
            let level = *by_spelling.entry(cell).or_insert_with_key(|cell| {
                *by_key.entry(cell.to_lowercase()).or_insert_with(|| {
                    names.push(cell.to_string());
                    names.len() as u32 - 1
                })
            });
            of_row[row] = Some(level);
            if names.len() > most {
                return None;
            }
        }
        Some(Self { names, of_row }.sorted())
    }

    /// So that the order of the rows does not matter.
    fn sorted(self) -> Self {
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        let mut named: Vec<(String, usize)> = self.names.into_iter().zip(0..).collect();
        named.sort_by_cached_key(|own| own.0.to_lowercase());
        named.sort_by(|a, b| f64::total_cmp(&number(&a.0), &number(&b.0)));
        let mut places = vec![0; named.len()];
        named.iter().zip(0..).for_each(|(own, place)| places[own.1] = place);
        let of_row = self.of_row.into_iter().map(|level| level.map(|level| places[level as usize])).collect();
        Self { names: named.into_iter().map(|own| own.0).collect(), of_row }
    }
}

impl Strata {
    pub(super) fn of(table: &Table, name: &str) -> Result<Self> {
        let column = named(table, name, BY)?;
        let Some(Levels { mut names, of_row }) = Levels::of(table, column, |_| true, MOST_SUBGROUPS) else {
            fail!(InvalidData, "{BY} names {name:?}, which has over {MOST_SUBGROUPS} values; put them in bands first");
        };
        let of_row = of_row.into_iter().map(|level| level.map_or(names.len(), |level| level as usize)).collect();
        names.push(NO_LEVEL.into());
        Ok(Self { column: table.called(column).into(), levels: names, of_row })
    }
}

/// A column to compare a model with, as numbers: `4`, `PI-RADS 4`, or 1 for `yes`.
pub(super) fn scores(table: &Table, name: &str) -> Result<Vec<f64>> {
    let column = named(table, name, AGAINST)?;
    let words = table.column(column).words();
    let grade = |word: &str| {
        let (scale, grade) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let is_scale = scale.starts_with(char::is_alphabetic) && !scale.contains(char::is_numeric);
        plain(word)
            .map(f64::from)
            .or_else(|| Notation::default().parse(grade).filter(|grade| is_scale && !grade.is_nan()))
    };
    let mut values: Vec<f64> = (0..table.len()).map(|row| table.value(row, column)).collect();
    table.missing().blank(&mut values);
    for (row, word) in words {
        let message = || {
            format!(
                "{:?} has no place on a scale; {AGAINST} needs numbers that rise with suspicion",
                format!("{word:.40}")
            )
        };
        values[row] = grade(word).ok_or_else(|| table.fault(row, column, message()))?;
    }
    if values.iter().all(|value| value.is_nan()) {
        fail!(InvalidData, "{AGAINST} names {name:?}, which is empty; fill it in");
    }
    Ok(values)
}
