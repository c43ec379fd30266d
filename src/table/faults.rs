//! What is wrong with single rows. Training stops at the first. Scoring refuses their exams, and goes on.

use super::Table;
use super::number::Notation;
use crate::setting::{DECIMAL, MISSING};
use crate::{Error, Result};
use std::collections::BTreeMap;

/// The default stops at the first fault, and leaves no row out.
#[derive(Default)]
pub(super) struct Faults<'a> {
    /// For each row, whether it takes no part, so that its values do not matter. Empty if all do.
    left_out: &'a [bool],
    is_collecting: bool,
    /// The first fault of each row.
    pub by_row: BTreeMap<usize, Error>,
    /// The rows whose fault puts every exam of their patient in doubt.
    pub of_patients: Vec<usize>,
}

impl<'a> Faults<'a> {
    pub fn stopping(left_out: &'a [bool]) -> Self {
        Self { left_out, ..Self::default() }
    }

    pub fn collecting(left_out: &'a [bool]) -> Self {
        Self { left_out, is_collecting: true, ..Self::default() }
    }

    pub fn is_left_out(&self, row: usize) -> bool {
        self.left_out.get(row) == Some(&true)
    }

    /// An error about no row is about the whole table, and stops scoring too.
    pub fn add(&mut self, error: Error) -> Result<()> {
        let Some(row) = error.roi().filter(|_| self.is_collecting) else { return Err(error) };
        self.by_row.entry(row).or_insert(error);
        Ok(())
    }

    pub fn add_for_patient(&mut self, error: Error) -> Result<()> {
        self.of_patients.extend(error.roi());
        self.add(error)
    }

    pub fn add_for_value(&mut self, error: Error) -> Result<()> {
        if error.roi().is_some_and(|row| self.is_left_out(row)) { Ok(()) } else { self.add(error) }
    }

    /// Finds text and infinities in columns that must hold numbers.
    pub fn check_numbers(&mut self, table: &Table, columns: &[usize]) -> Result<()> {
        columns.iter().try_for_each(|&column| table.check_present(column))?;
        let has_words = columns.iter().any(|&column| table.column(column).word_count() > 0);
        let mut words = vec![None; if has_words { table.len() } else { 0 }];
        for &column in columns {
            table.column(column).words().for_each(|(row, _)| _ = words[row].get_or_insert(column));
        }
        for (row, values) in table.rows().enumerate() {
            let is_infinite = |value: f64| value.is_infinite() && !table.missing().has_number(value);
            if let Some(&Some(column)) = words.get(row) {
                let word = table.column(column).word(row);
                let error = table.fault(row, column, not_a_number(word));
                // The decimal mark is then in doubt, and with it the other rows.
                if word.is_some_and(Notation::is_ambiguous) {
                    return Err(error);
                }
                self.add_for_value(error)?;
            } else if let Some(&column) = columns.iter().find(|&&column| is_infinite(values[column])) {
                let message = "the value is infinite; correct it, or leave the cell empty";
                self.add_for_value(table.fault(row, column, message))?;
            }
        }
        Ok(())
    }
}

fn not_a_number(word: Option<&str>) -> String {
    let remedy = match word.is_some_and(Notation::is_number) {
        true => format!("write every number with one decimal mark, or name the mark with {DECIMAL}"),
        false => format!("write a bare number. If the value is missing, leave the cell empty, or use {MISSING}"),
    };
    format!(
        "{} is not a number; {remedy}",
        word.map_or("the cell".into(), |word| format!("{:?}", format!("{word:.40}")))
    )
}
