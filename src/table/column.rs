//! What a table knows of a column besides its numbers.

use super::MissingCodes;
use super::number::{Notation, is_nearly_number, trimmed};
use crate::Result;

/// Enough to quote the slips in a column of numbers, without holding a whole column of text.
const MOST_QUOTED_WORDS: usize = 16;
const MOST_QUOTED_CHARACTERS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    pub spelling: Option<Box<Spelling>>,
    /// The cells that are neither numbers nor missing.
    words: Option<Box<Words>>,
    /// How many of them were meant as numbers.
    pub near_numbers: usize,
    /// A stacked table that lacks this column.
    pub absent_from: Option<usize>,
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
    /// The first few of them.
    quoted: Spelling,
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
            self.near_numbers += usize::from(is_nearly_number(word));
            self.add_word(row, word)?;
        }
        Ok(f64::NAN)
    }

    fn add_word(&mut self, row: usize, word: &str) -> Result<()> {
        let words = self.words.get_or_insert_default();
        if words.rows.len() < MOST_QUOTED_WORDS {
            words.quoted.push(&format!("{word:.MOST_QUOTED_CHARACTERS$}"))?;
        }
        words.rows.try_reserve(1)?;
        words.rows.push(row as u32);
        Ok(())
    }

    /// Takes over the words of a column whose rows now begin at `start`.
    pub fn append_words(&mut self, other: &Self, start: usize) -> Result<()> {
        self.near_numbers += other.near_numbers;
        let quoted = |index: usize| other.words.as_ref().and_then(|words| words.quoted.get(index)).unwrap_or("");
        other.word_rows().enumerate().try_for_each(|(index, row)| self.add_word(start + row, quoted(index)))
    }

    pub fn word_count(&self) -> usize {
        self.words.as_ref().map_or(0, |words| words.rows.len())
    }

    pub fn word_rows(&self) -> impl Iterator<Item = usize> {
        self.words.iter().flat_map(|words| &words.rows).map(|&row| row as usize)
    }

    /// The word in a row, if it was kept.
    pub fn word(&self, row: usize) -> Option<&str> {
        let words = self.words.as_ref()?;
        words.quoted.get(words.rows.binary_search(&(row as u32)).ok()?)
    }
}
