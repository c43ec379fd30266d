//! Other sheets about the same patients: their rows matched to the ROIs, and their columns added.

use super::features::row_counters;
use super::identity::loose;
use super::names::{key, listed};
use super::number::is_missing;
use super::{Roles, Table, bookkeeping, extractor};
use crate::setting::{EXAM, JOIN, ON, ROI};
use crate::{Result, fail, require};
use std::collections::{HashMap, HashSet};

/// The sheets that go with a labelled table.
#[derive(Clone, Debug, Default)]
pub struct Sheets {
    /// It has a row for each ROI. Its other columns may have been filled in after the diagnosis, so only those that
    /// the user names are taken.
    pub labels: Option<Table>,
    /// Each has a row for each patient, exam or ROI. Their columns count as the table's own.
    pub joined: Vec<Table>,
}

/// A sheet with its rows matched to those of a table.
pub(super) struct Matched {
    pub sheet: Table,
    /// The sheet's columns that it was matched on.
    pub keys: Vec<usize>,
    /// The sheet's row for each of the table's.
    pub rows: Vec<Option<usize>>,
}

impl Table {
    /// The table with the columns of `sheets`, and with a REDCap record's own values on each of its ROIs.
    pub fn joined(self, sheets: Vec<Table>, roles: &Roles) -> Result<Self> {
        Ok(self.with_sheets(Sheets { labels: None, joined: sheets }, roles)?.0)
    }

    /// Also matches the sheet of labels, whose columns are not added.
    pub(super) fn with_sheets(mut self, sheets: Sheets, roles: &Roles) -> Result<(Self, Option<Matched>)> {
        for (_, theirs) in &roles.on {
            let has = |sheet: &Table| matches!(sheet.find(theirs), Ok(Some(_)));
            let is_there = sheets.joined.iter().chain(&sheets.labels).any(has);
            require!(
                is_there,
                ColumnMismatch,
                "{ON} names {theirs:?} after its =, and no joined sheet has that column"
            );
        }
        if !bookkeeping::record_rows(&self)?.is_empty()
            && let Some(patient) = roles.keys(&self)?.patient
        {
            bookkeeping::spread_records(&mut self, patient)?;
        }
        for sheet in sheets.joined {
            let matched = Matched::new(&mut self, sheet, roles, false)?;
            matched.add_to(&mut self, |_| true)?;
        }
        let labels = sheets.labels.map(|sheet| Matched::new(&mut self, sheet, roles, true)).transpose()?;
        Ok((self, labels))
    }
}

impl Matched {
    /// Adds a note to the table for what is unmatched on each side.
    fn new(table: &mut Table, mut sheet: Table, roles: &Roles, is_one_to_one: bool) -> Result<Self> {
        let (own, keys): (Vec<usize>, Vec<usize>) = roles.shared_keys(table, &sheet)?.into_iter().unzip();
        bookkeeping::spread_records(&mut sheet, keys[0])?;
        let joined_on = listed(own.iter().map(|&column| table.called(column)), 3);
        let (ours, theirs) = (keys_of_rows(table, &own)?, keys_of_rows(&sheet, &keys)?);
        let index = |table: &Table, keys: &[Option<Vec<String>>], problem: &str| {
            let mut rows = HashMap::with_capacity(table.len());
            for (row, key) in keys.iter().enumerate() {
                if let Some(first) = key.clone().and_then(|key| rows.insert(key, row)) {
                    let (place, first) = (table.place(row), table.place(first));
                    fail!(
                        InvalidData,
                        "{place} has the same {joined_on} as {first}, so {problem}; delete a repeated row, or give \
                         both tables the columns that tell them apart ({ROI}, {EXAM}, {ON})"
                    );
                }
            }
            Ok::<_, crate::Error>(rows)
        };
        if is_one_to_one {
            index(table, &ours, "a label cannot be matched to one ROI")?;
        }
        let places = index(&sheet, &theirs, "an ROI would match both")?;
        let rows: Vec<Option<usize>> = ours.iter().map(|key| places.get(key.as_ref()?).copied()).collect();
        let used: HashSet<usize> = rows.iter().flatten().copied().collect();
        require!(
            !used.is_empty(),
            InvalidData,
            "no row of {} has the {joined_on} of a row of {}; spell them alike, leading zeros too",
            sheet.source(),
            table.source()
        );
        let lost: Vec<usize> = (0..table.len()).filter(|&row| ours[row].is_some() && rows[row].is_none()).collect();
        let spare: Vec<usize> = (0..sheet.len()).filter(|row| theirs[*row].is_some() && !used.contains(row)).collect();
        let bare = |key: &Option<Vec<String>>| -> Vec<String> {
            key.iter().flatten().map(|cell| cell.trim_start_matches('0').to_owned()).collect()
        };
        let unpadded: HashMap<Vec<String>, usize> = spare.iter().map(|&row| (bare(&theirs[row]), row)).collect();
        if let Some((row, other)) = lost.iter().find_map(|&row| Some((row, *unpadded.get(&bare(&ours[row]))?))) {
            let (place, other) = (table.place(row), sheet.place(other));
            fail!(InvalidData, "the {joined_on} of {place} and {other} differ only in leading zeros; spell them alike");
        }
        let notes = [unmatched(table, &lost, &sheet), unmatched(&sheet, &spare, table)];
        table.notes.extend(notes.into_iter().flatten());
        Ok(Self { sheet, keys, rows })
    }

    /// Adds the columns for which `is_wanted` holds. One that the table has already must agree with it.
    pub fn add_to(&self, table: &mut Table, is_wanted: impl Fn(usize) -> bool) -> Result<()> {
        let Self { sheet, keys, rows } = self;
        let own: HashMap<String, usize> = table.names().iter().map(|name| key(name)).zip(0..).collect();
        let (origin, counters, mut added) = (sheet.origin(rows), row_counters(sheet), Vec::new());
        for column in (0..sheet.width()).filter(|column| !keys.contains(column) && is_wanted(*column)) {
            let name = &sheet.names()[column];
            let is_namesake = |&twin: &usize| extractor::is_mask_value(table, twin) && table.names()[twin] != *name;
            let is_record = sheet.column(column).doubt.is_some() || super::features::is_unnamed(&key(name));
            match own.get(&key(name)).copied().filter(|twin| !is_record && !is_namesake(twin)) {
                Some(twin) => self.check_alike(column, table, twin)?,
                None => {
                    let mut copied = sheet.copied(column, rows, origin.clone())?;
                    copied.column.doubt = copied.column.doubt.or(counters[column]);
                    added.push(copied);
                }
            }
        }
        table.add_columns(added)
    }

    fn check_alike(&self, column: usize, table: &Table, twin: usize) -> Result<()> {
        let sheet = &self.sheet;
        let differs = |&(row, from): &(usize, usize)| {
            sheet.is_filled(from, column)
                && sheet.value(from, column) != table.value(row, twin)
                && loose(&sheet.text(from, column)) != loose(&table.text(row, twin))
        };
        let mut pairs = self.rows.iter().enumerate().filter_map(|(row, from)| Some((row, (*from)?)));
        let Some((row, from)) = pairs.find(differs) else { return Ok(()) };
        let message = format!("{} has another value under this name; rename or delete one column", sheet.place(from));
        Err(table.fault(row, twin, message))
    }
}

/// What identifies each row, or `None` for one that is no ROI or has no identifier.
fn keys_of_rows(table: &Table, columns: &[usize]) -> Result<Vec<Option<Vec<String>>>> {
    let is_record = bookkeeping::record_rows(table)?;
    let of_row = |row: usize| {
        let cell = |&column: &usize| Some(loose(&table.text(row, column))).filter(|cell| !is_missing(cell));
        let cells: Vec<String> = columns.iter().map(|column| cell(column).unwrap_or_default()).collect();
        (is_record.get(row) != Some(&true) && cells.iter().any(|cell| !cell.is_empty())).then_some(cells)
    };
    Ok((0..table.len()).map(of_row).collect())
}

fn unmatched(table: &Table, rows: &[usize], other: &Table) -> Option<String> {
    let is_stacked = table.source_of(table.len().checked_sub(1)?) > 0;
    let name =
        |&row: &usize| if is_stacked { format!("({})", table.place(row)) } else { table.row_number(row).to_string() };
    let (source, other, count) = (table.source(), other.source(), rows.len());
    (count > 0).then(|| {
        format!("{count} of the rows of {source} matched none in {other}: {}", listed(rows.iter().map(name), 50))
    })
}

/// Refuses a column of labels in which one cell stands for several ROIs.
pub(super) fn check_not_spread(table: &Table, column: usize) -> Result<()> {
    let Some(origin) = table.column(column).origin.as_ref().filter(|origin| origin.is_spread) else { return Ok(()) };
    fail!(
        InvalidData,
        "in {}, one cell of {:?} stands for several ROIs, and a patient's diagnosis is not that of each ROI; give each \
         ROI a row of its own there, in the table or in a sheet for {JOIN}",
        origin.source,
        table.names()[column]
    )
}
