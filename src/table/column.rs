//! What a table knows of a column besides its numbers.

use super::number::{Notation, is_nearly_number, trimmed};
use super::{MissingCodes, Reason};
use crate::Result;
use std::sync::Arc;

/// In bytes. It tells any two levels of a category apart, without holding a whole column of prose.
const LONGEST_WORD: usize = 200;

#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    pub spelling: Option<Box<Spelling>>,
    /// The cells that are neither numbers nor missing.
    words: Option<Box<Words>>,
    /// How many of them were meant as numbers.
    pub near_numbers: usize,
    /// A stacked table that lacks this column.
    pub absent_from: Option<usize>,
    /// Why it is no feature, where that showed only in the table that it came from.
    pub doubt: Option<Reason>,
    pub declared: Option<Declared>,
    /// `None` unless the cells were copied from other rows.
    pub origin: Option<Arc<Origin>>,
}

/// What a data frame's type says of a column, whatever its cells look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Category,
    /// A category whose cells are 0 and 1.
    Truth,
}

/// Where the cells of a joined column stand in the user's file.
#[derive(Debug)]
pub(super) struct Origin {
    pub source: String,
    pub row_numbers: Vec<Option<u32>>,
    /// Whether one cell went to several ROIs, as a patient's age does.
    pub is_spread: bool,
}

/// Cells as typed, end to end.
#[derive(Clone, Debug, Default)]
pub(super) struct Spelling {
    text: String,
    ends: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct Words {
    /// In order.
    rows: Vec<u32>,
    cells: Spelling,
}

impl Spelling {
    pub fn push(&mut self, cell: &str) -> Result<()> {
        self.text.try_reserve(cell.len())?;
        self.ends.try_reserve(1)?;
        self.text.push_str(cell);
        self.ends.push(self.text.len());
        Ok(())
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.text[index.checked_sub(1).map_or(0, |above| self.ends[above])..end])
    }
}

impl Column {
    pub fn new(keeps_text: bool) -> Self {
        Self { spelling: keeps_text.then(Box::default), ..Self::default() }
    }

    /// NaN unless the cell is a number.
    #[inline]
    pub fn read(&mut self, row: usize, cell: &str, notation: Notation, missing: &MissingCodes) -> Result<f64> {
        if let Some(spelling) = &mut self.spelling {
            spelling.push(trimmed(cell))?;
        }
        if let Some(number) = notation.parse(cell) {
            return Ok(number);
        }
        let word = trimmed(cell);
        if !missing.has_word(word) {
            self.add_word(row, word)?;
        }
        Ok(f64::NAN)
    }

    /// As [`Self::read`] for a whole column of cells given as places in `names`. Any other place is an empty cell.
    pub fn read_coded(&mut self, names: &[String], codes: &[i64], missing: &MissingCodes) -> Result<Vec<f64>> {
        let read = |name| {
            let (cell, number) = (trimmed(name), Notation::default().parse(name));
            let is_word = number.is_none() && !missing.has_word(cell);
            (cell, number.unwrap_or(f64::NAN), is_word.then(|| is_nearly_number(cell)))
        };
        let names: Vec<(&str, f64, Option<bool>)> = names.iter().map(String::as_str).map(read).collect();
        let (mut spelling, mut numbers) = (Spelling::default(), Vec::with_capacity(codes.len()));
        for (row, &code) in codes.iter().enumerate() {
            let &(cell, number, word) = names.get(code as usize).unwrap_or(&("", f64::NAN, None));
            if let Some(is_near_number) = word {
                self.near_numbers += usize::from(is_near_number);
                self.push_word(row, cell)?;
            }
            spelling.push(cell)?;
            numbers.push(number);
        }
        self.spelling = Some(Box::new(spelling));
        Ok(numbers)
    }

    /// Rows must come in order.
    pub fn add_word(&mut self, row: usize, word: &str) -> Result<()> {
        self.near_numbers += usize::from(is_nearly_number(word));
        self.push_word(row, word)
    }

    fn push_word(&mut self, row: usize, word: &str) -> Result<()> {
        let words = self.words.get_or_insert_default();
        words.cells.push(&word[..word.floor_char_boundary(LONGEST_WORD)])?;
        words.rows.try_reserve(1)?;
        words.rows.push(row as u32);
        Ok(())
    }

    /// Takes over the words of a column whose rows now begin at `start`.
    pub fn append_words(&mut self, other: &Self, start: usize) -> Result<()> {
        self.near_numbers += other.near_numbers;
        other.words().try_for_each(|(row, word)| self.push_word(start + row, word))
    }

    pub fn word_count(&self) -> usize {
        self.words.as_ref().map_or(0, |words| words.rows.len())
    }

    /// Each with its row, in order.
    pub fn words(&self) -> impl Iterator<Item = (usize, &str)> {
        self.words.iter().flat_map(|words| {
            words.rows.iter().enumerate().filter_map(|(index, &row)| Some((row as usize, words.cells.get(index)?)))
        })
    }

    pub fn word(&self, row: usize) -> Option<&str> {
        let words = self.words.as_ref()?;
        words.cells.get(words.rows.binary_search(&(row as u32)).ok()?)
    }
}
