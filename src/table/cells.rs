//! A table in memory. Every cell is held as a number, and as text too where its spelling matters.

use super::bookkeeping;
use super::column::{Column, Declared, Origin};
use super::extractor::is_lifex;
use super::faults::Faults;
use super::missing::MissingCodes;
use super::names::{called, key, listed};
use super::number::{Notation, trimmed};
use crate::setting::DROP;
use crate::{Error, ErrorKind, Result, require};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

/// A whole column, as a data frame holds it.
#[derive(Clone, Debug)]
pub enum Cells {
    Text(Vec<String>),
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// Each cell as its place in `names`, or −1 for a missing value.
    Coded {
        names: Vec<String>,
        codes: Vec<i64>,
        declared: Option<Declared>,
    },
}

#[derive(Clone, Debug)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    /// Rows × columns. NaN where a cell is missing or is not a number.
    numbers: Vec<f64>,
    /// Each row's number, as its user sees it.
    row_numbers: Vec<u32>,
    /// The first row and the name of each table that went into this one.
    sources: Vec<(usize, String)>,
    notation: Notation,
    missing: MissingCodes,
    infinity_is_missing: bool,
    /// What the user should know of the sheets that were joined to it.
    pub(super) notes: Vec<String>,
}

/// A column whose cells were copied from other rows.
pub(super) struct Copied {
    pub name: String,
    pub column: Column,
    numbers: Vec<f64>,
}

impl Table {
    /// A table with no rows yet. Messages call it `source`. The columns for which `keeps_text` holds are kept
    /// as typed, so that an identifier such as `007` survives.
    pub fn new(source: &str, names: &[String], notation: Notation, keeps_text: &dyn Fn(&str) -> bool) -> Self {
        let names: Vec<String> = names.iter().map(|name| trimmed(name).to_owned()).collect();
        let mut columns: Vec<Column> =
            names.iter().enumerate().map(|(at, name)| Column::new(keeps_text(&called(name, at)))).collect();
        bookkeeping::records(&names).for_each(|(at, reason)| columns[at].doubt = Some(reason));
        let sources = vec![(0, source.to_owned())];
        let infinity_is_missing = is_lifex(&names);
        Self {
            names,
            columns,
            numbers: Vec::new(),
            row_numbers: Vec::new(),
            sources,
            notation,
            missing: MissingCodes::default(),
            infinity_is_missing,
            notes: Vec::new(),
        }
    }

    /// Declares the codes that stand for missing values, before any row is added. They leave identifiers alone.
    pub fn with_missing(self, codes: &MissingCodes) -> Self {
        Self { missing: codes.clone(), ..self }
    }

    pub(super) fn missing(&self) -> &MissingCodes {
        &self.missing
    }

    /// A table of whole columns. Messages count its rows from 0.
    pub fn from_columns(source: &str, columns: Vec<(String, Cells)>, missing: &MissingCodes) -> Result<Self> {
        let length = |cells: &Cells| match cells {
            Cells::Text(cells) => cells.len(),
            Cells::Numbers(cells) => cells.len(),
            Cells::Coded { codes, .. } => codes.len(),
        };
        let (names, columns): (Vec<String>, Vec<Cells>) = columns.into_iter().unzip();
        let rows = columns.first().map_or(0, length);
        require!(columns.iter().all(|cells| length(cells) == rows), InvalidArgument, "the columns differ in length");
        let mut table = Self::new(source, &names, Notation::default(), &|_| false).with_missing(missing);
        table.reserve(rows)?;
        table.row_numbers.extend((0..rows).map(|row| row as u32));
        let read = |(column, cells): (&mut Column, Cells)| match cells {
            Cells::Numbers(cells) => Ok(cells),
            Cells::Text(cells) => column.read_coded(&cells, &(0..rows as i64).collect::<Vec<_>>(), missing),
            Cells::Coded { names, codes, declared } => {
                column.declared = declared;
                column.read_coded(&names, &codes, missing)
            }
        };
        let columns: Vec<Vec<f64>> = table.columns.iter_mut().zip(columns).map(read).collect::<Result<_>>()?;
        (0..rows).for_each(|row| table.numbers.extend(columns.iter().map(|column| column[row])));
        table.blank_undefined(0);
        Ok(table)
    }

    fn blank_undefined(&mut self, first_row: usize) {
        if self.infinity_is_missing {
            let values = self.numbers[first_row * self.names.len()..].iter_mut();
            values.filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
        }
    }

    /// Makes room for this many more rows.
    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        self.numbers.try_reserve_exact(rows.saturating_mul(self.width()))?;
        Ok(self.row_numbers.try_reserve_exact(rows)?)
    }

    /// Adds the row that the user sees as `number`. Cells past the end of `cells` are empty.
    pub fn push_row<'a>(&mut self, number: usize, mut cells: impl Iterator<Item = &'a str>) -> Result<()> {
        let row = self.len();
        self.numbers.try_reserve(self.width())?;
        self.row_numbers.try_reserve(1)?;
        for column in &mut self.columns {
            self.numbers.push(column.read(row, cells.next().unwrap_or(""), self.notation, &self.missing)?);
        }
        self.row_numbers.push(number as u32);
        self.blank_undefined(row);
        Ok(())
    }

    /// Adds a later part of the same table, whose rows were numbered as if `skipped` rows weren't above it.
    pub fn extend(&mut self, mut part: Self, skipped: usize) -> Result<()> {
        assert_eq!(self.width(), part.width());
        part.row_numbers.iter_mut().for_each(|number| *number += skipped as u32);
        self.append(part, &(0..self.width()).map(Some).collect::<Vec<_>>())
    }

    /// Several tables as one, with their columns matched by name.
    pub fn stack(mut tables: Vec<Self>) -> Result<Self> {
        require!(!tables.is_empty(), InvalidArgument, "there is no table; give at least one");
        if tables.len() == 1 {
            return Ok(tables.remove(0));
        }
        // A name that a table repeats is matched by its occurrence.
        let (mut names, mut index, mut spelled) = (Vec::new(), HashMap::new(), Vec::new());
        let mut places = Vec::new();
        for table in &tables {
            let (mut seen, mut own) = (HashMap::new(), Vec::new());
            for (name, column) in table.names.iter().zip(&table.columns) {
                let occurrence = *seen.entry(key(name)).and_modify(|count| *count += 1).or_insert(0);
                let at = *index.entry((key(name), occurrence)).or_insert(names.len());
                if at == names.len() {
                    names.push(name.clone());
                    spelled.push(false);
                }
                spelled[at] |= column.spelling.is_some();
                own.push(at);
            }
            places.push(own);
        }
        let mut stacked = Self::new("", &names, Notation::default(), &|_| false).with_missing(&tables[0].missing);
        stacked.columns.iter_mut().zip(spelled).for_each(|(column, kept)| column.spelling = kept.then(Box::default));
        stacked.sources.clear();
        stacked.reserve(tables.iter().map(Self::len).sum())?;
        for (table, own) in tables.into_iter().zip(places) {
            let mut origins = vec![None; names.len()];
            own.into_iter().enumerate().for_each(|(origin, at)| origins[at] = Some(origin));
            let start = stacked.len();
            stacked.sources.extend(table.sources.iter().map(|(row, name)| (start + row, name.clone())));
            stacked.append(table, &origins)?;
        }
        Ok(stacked)
    }

    /// Adds the rows of `other`, taking each of our columns from the one of its own that `origins` gives.
    fn append(&mut self, other: Self, origins: &[Option<usize>]) -> Result<()> {
        let (start, source) = (self.len(), self.sources.len() - 1);
        self.reserve(other.len())?;
        for row in other.numbers.chunks_exact(other.width().max(1)) {
            self.numbers.extend(origins.iter().map(|origin| origin.map_or(f64::NAN, |origin| row[origin])));
        }
        for (column, origin) in self.columns.iter_mut().zip(origins) {
            if let Some(spelling) = &mut column.spelling {
                for row in 0..other.len() {
                    spelling.push(&origin.map_or(Cow::Borrowed(""), |origin| other.text(row, origin)))?;
                }
            }
            let Some(origin) = origin.map(|origin| &other.columns[origin]) else {
                column.absent_from.get_or_insert(source);
                continue;
            };
            column.append_words(origin, start)?;
        }
        self.row_numbers.extend(other.row_numbers);
        Ok(())
    }

    /// Where these rows are, for the columns that [`Self::copied`] takes from them.
    pub(super) fn origin(&self, rows: &[Option<usize>]) -> Arc<Origin> {
        let mut is_taken = vec![false; self.len()];
        Arc::new(Origin {
            source: self.source(),
            row_numbers: rows.iter().map(|row| row.map(|row| self.row_numbers[row])).collect(),
            is_spread: rows.iter().flatten().any(|&row| std::mem::replace(&mut is_taken[row], true)),
        })
    }

    /// The cells of a column at `rows`. `None` gives an empty cell.
    pub(super) fn copied(&self, at: usize, rows: &[Option<usize>], origin: Arc<Origin>) -> Result<Copied> {
        let (own, mut column) = (&self.columns[at], Column::new(self.is_spelled(at)));
        let is_spread = |origin: &Arc<Origin>| origin.is_spread;
        column.origin = Some(match own.origin.as_ref().filter(|own| is_spread(own) && !is_spread(&origin)) {
            Some(own) => {
                let row_numbers = rows.iter().map(|&row| own.row_numbers[row?]).collect();
                Arc::new(Origin { source: own.source.clone(), row_numbers, is_spread: true })
            }
            None => origin,
        });
        (column.doubt, column.declared) = (own.doubt, own.declared);
        for (row, &from) in rows.iter().enumerate() {
            if let Some(spelling) = &mut column.spelling {
                spelling.push(&from.map_or("".into(), |from| self.text(from, at)))?;
            }
            from.and_then(|from| own.word(from)).map(|word| column.add_word(row, word)).transpose()?;
        }
        let numbers = rows.iter().map(|row| row.map_or(f64::NAN, |row| self.value(row, at))).collect();
        Ok(Copied { name: self.names[at].clone(), column, numbers })
    }

    pub(super) fn doubt(&mut self, column: usize, reason: super::Reason) {
        self.columns[column].doubt = Some(reason);
    }

    pub(super) fn replace_column(&mut self, at: usize, copied: Copied) {
        let cells = self.numbers[at..].iter_mut().step_by(self.names.len());
        cells.zip(copied.numbers).for_each(|(cell, value)| *cell = value);
        self.columns[at] = copied.column;
    }

    pub(super) fn add_columns(&mut self, added: Vec<Copied>) -> Result<()> {
        if added.is_empty() {
            return Ok(());
        }
        let mut numbers = Vec::new();
        numbers.try_reserve_exact(self.len().saturating_mul(self.width() + added.len()))?;
        for (row, own) in self.rows().enumerate() {
            numbers.extend(own.iter().copied().chain(added.iter().map(|copied| copied.numbers[row])));
        }
        self.numbers = numbers;
        for Copied { name, column, .. } in added {
            self.names.push(name);
            self.columns.push(column);
        }
        Ok(())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.row_numbers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.row_numbers.is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The name of each column, which is empty if it has none.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A column's name, or `column 1` and so on if it has none.
    pub fn called(&self, column: usize) -> Cow<'_, str> {
        called(&self.names[column], column)
    }

    /// What messages call this table.
    pub fn source(&self) -> String {
        listed(self.sources.iter().map(|source| &source.1), 3)
    }

    /// The column of this name in any letter case. Among several, the one spelled exactly so.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let wanted = key(name);
        let same = |own: &str| if own.is_ascii() { own.eq_ignore_ascii_case(&wanted) } else { key(own) == wanted };
        let found: Vec<usize> = (0..self.width()).filter(|&at| same(&self.called(at))).collect();
        let exact: Vec<usize> = found.iter().copied().filter(|&at| self.names[at] == name.trim()).collect();
        match (found.as_slice(), exact.as_slice()) {
            ([], _) => Ok(None),
            ([column], _) | (_, [column]) => Ok(Some(*column)),
            _ => Err(self.repeated(name)),
        }
    }

    pub(super) fn repeated(&self, name: &str) -> Error {
        let message = format!("{} has more than one column named {name:?}; rename or delete one", self.source());
        Error::new(ErrorKind::ColumnMismatch, message).at_feature(name)
    }

    /// A cell as typed, without the blanks around it. In a column that keeps no text, a number is spelled anew.
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match &self.columns[column].spelling {
            Some(own) => own.get(row).unwrap_or("").into(),
            None if self.value(row, column).is_nan() => self.columns[column].word(row).unwrap_or("").into(),
            None => self.value(row, column).to_string().into(),
        }
    }

    pub(super) fn is_filled(&self, row: usize, column: usize) -> bool {
        !self.value(row, column).is_nan() || self.columns[column].word(row).is_some()
    }

    pub(super) fn is_spelled(&self, column: usize) -> bool {
        self.columns[column].spelling.is_some()
    }

    /// A cell's number. NaN if it is missing or is text.
    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.numbers[row * self.width() + column]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.numbers.chunks_exact(self.width().max(1))
    }

    pub(super) fn column(&self, column: usize) -> &Column {
        &self.columns[column]
    }

    /// These columns as rows × columns, with NaN for a missing value. Text or an infinity is an error.
    pub fn numbers(&self, columns: &[usize]) -> Result<Vec<f64>> {
        let mut values = self.as_typed(columns, &mut Faults::default())?;
        self.missing.blank(&mut values);
        Ok(values)
    }

    /// As [`Self::numbers`], with the codes for missing values still in place.
    pub(super) fn as_typed(&self, columns: &[usize], faults: &mut Faults) -> Result<Vec<f64>> {
        faults.check_numbers(self, columns)?;
        self.picked(columns)
    }

    /// These columns as rows × columns, with NaN for text.
    pub(super) fn picked(&self, columns: &[usize]) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        values.try_reserve_exact(self.len() * columns.len())?;
        self.rows().for_each(|row| values.extend(columns.iter().map(|&column| row[column])));
        Ok(values)
    }

    /// As [`Self::picked`] with no codes, in the table's own memory. Only its text and row numbers may be read afterwards.
    pub(super) fn take_numbers(&mut self, columns: &[usize], faults: &Faults) -> Vec<f64> {
        assert!(columns.len() <= self.width());
        let mut values = std::mem::take(&mut self.numbers);
        let mut picked = Vec::with_capacity(columns.len());
        for row in 0..self.len() {
            picked.clear();
            picked.extend(columns.iter().map(|column| values[row * self.width() + column]));
            if faults.is_left_out(row) {
                picked.fill(f64::NAN);
            }
            values[row * columns.len()..][..columns.len()].copy_from_slice(&picked);
        }
        values.truncate(self.len() * columns.len());
        self.missing.blank(&mut values);
        values
    }

    /// Refuses a column that only some of the stacked tables have.
    pub(super) fn check_present(&self, column: usize) -> Result<()> {
        let Some(source) = self.columns[column].absent_from else { return Ok(()) };
        let (source, name) = (&self.sources[source].1, &self.names[column]);
        let message =
            format!("{source} lacks the column {name:?} that another table has; add it, or leave it out with {DROP}");
        Err(Error::new(ErrorKind::ColumnMismatch, message).at_feature(name))
    }

    /// Which of the stacked tables a row came from.
    pub(super) fn source_of(&self, row: usize) -> usize {
        self.sources.partition_point(|source| source.0 <= row) - 1
    }

    /// A row's number, as its user sees it.
    pub fn row_number(&self, row: usize) -> usize {
        self.row_numbers[row] as usize
    }

    /// Where a row is, such as `nodules.csv, row 12`.
    pub fn place(&self, row: usize) -> String {
        format!("{}, row {}", self.sources[self.source_of(row)].1, self.row_numbers[row])
    }

    /// An error about one cell.
    pub fn fault(&self, row: usize, column: usize, message: impl Display) -> Error {
        let name = &self.names[column];
        let called = if name.is_empty() { (column + 1).to_string() } else { format!("{name:?}") };
        let origin = self.columns[column].origin.as_ref();
        let place = origin.and_then(|origin| Some(format!("{}, row {}", origin.source, origin.row_numbers[row]?)));
        let message = format!("{}, column {called}: {message}", place.unwrap_or_else(|| self.place(row)));
        Error::new(ErrorKind::InvalidData, message).at_roi(row).at_feature(name)
    }

    /// The same error, saying that it is about this row.
    pub fn locate(&self, error: Error, row: usize) -> Error {
        error.within(self.place(row)).at_roi(row)
    }
}
