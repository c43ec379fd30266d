//! An .xlsx workbook.

use super::Options;
use super::archive::{Allowance, Metered, unreadable};
use super::header::{Header, SAMPLE_ROWS};
use crate::table::{Table, listed};
use crate::{Error, Result, fail, require};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use csv::StringRecord;
use std::collections::{BTreeMap, HashMap};

/// The widest sheet that a spreadsheet writes.
const MAX_SHEET_COLUMNS: usize = 16_384;

type Book<'a> = Xlsx<Metered<'a>>;

#[derive(Clone)]
enum Value {
    Number(f64),
    Text(String),
}

impl Value {
    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// A row's number and its filled cells, by column.
struct Row {
    number: usize,
    cells: Vec<(usize, Value)>,
}

impl Row {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter_map(|(_, value)| value.text())
    }

    /// The row as text, with `width` cells. Notes beside the table are cut off.
    fn record(&self, width: usize, decimal_comma: bool) -> StringRecord {
        let mut record = StringRecord::new();
        for (column, value) in self.cells.iter().take_while(|cell| cell.0 < width) {
            (record.len()..*column).for_each(|_| record.push_field(""));
            match value {
                Value::Text(text) => record.push_field(text),
                Value::Number(number) if decimal_comma => record.push_field(&number.to_string().replace('.', ",")),
                Value::Number(number) => record.push_field(&number.to_string()),
            }
        }
        (record.len()..width).for_each(|_| record.push_field(""));
        record
    }
}

/// Cells merged down a column, as pandas writes a MultiIndex. Only the top one holds the value.
struct Merges {
    /// The last row's number, by the top cell's row number and column.
    ends: HashMap<(usize, usize), usize>,
    /// The last row's number and the value of the merges that have begun, by column.
    open: BTreeMap<usize, (usize, Value)>,
}

impl Merges {
    fn new(book: &mut Book, sheet: &str, width: usize) -> Result<Self> {
        let areas = book.merge_cells_by_sheet_name(sheet).map_err(unreadable)?.into_iter();
        let ends = areas
            .filter(|area| area.start.1 == area.end.1 && (area.start.1 as usize) < width)
            .map(|area| ((area.start.0 as usize + 1, area.start.1 as usize), area.end.0 as usize + 1));
        Ok(Self { ends: ends.collect(), open: BTreeMap::new() })
    }

    /// Gives the row the values that a spreadsheet shows in it. Rows must come in order.
    fn fill(&mut self, row: &mut Row, allowance: &Allowance) -> Result<()> {
        if self.ends.is_empty() {
            return Ok(());
        }
        self.open.retain(|_, (end, _)| *end >= row.number);
        for (column, value) in &row.cells {
            if let Some(&end) = self.ends.get(&(row.number, *column)) {
                self.open.insert(*column, (end, value.clone()));
            }
        }
        allowance.spend_text(self.open.values().map(|(_, value)| value.text().map_or(0, str::len)).sum())?;
        row.cells.retain(|(column, _)| !self.open.contains_key(column));
        row.cells.extend(self.open.iter().map(|(&column, (_, value))| (column, value.clone())));
        row.cells.sort_by_key(|cell| cell.0);
        Ok(())
    }
}

pub fn read(bytes: &[u8], options: Options) -> Result<Table> {
    let in_file = |error: Error| error.within(options.source);
    let allowance = &Allowance::of(bytes).map_err(in_file)?;
    let mut book = Xlsx::new(Metered::new(bytes)).map_err(unreadable).map_err(in_file)?;
    let sheet = choose_sheet(&mut book, allowance, options)?;
    let mut head = Vec::new();
    for_rows(&mut book, &sheet, allowance, SAMPLE_ROWS, |row| {
        head.push(row);
        Ok(())
    })
    .map_err(in_file)?;
    let widest = head.iter().flat_map(|row| &row.cells).map(|cell| cell.0 + 1).max().unwrap_or(0);
    let sample: Vec<_> = head.iter().map(|row| row.record(widest, false)).collect();
    let header = Header::find(&sample, head.iter().map(|row| row.number), options)?;
    // Only numbers stored as text can show a notation.
    let notation = Header::notation(head[header.above..].iter().flat_map(Row::texts), options).unwrap_or_default();
    drop(head);
    let (mut table, mut index, width) = (header.table(notation, options), 0, header.names.len());
    let mut merges = Merges::new(&mut book, &sheet, width).map_err(in_file)?;
    for_rows(&mut book, &sheet, allowance, usize::MAX, |mut row| {
        index += 1;
        allowance.check_cells(index, width)?;
        if index > header.above {
            merges.fill(&mut row, allowance)?;
            let record = row.record(width, notation.decimal_comma);
            let outcome = header.push(&mut table, row.number, &record);
            outcome.map_err(|error| error.within(format_args!("row {}", row.number)))?;
        }
        let most = options.most_rows;
        require!(table.len() <= most, LimitExceeded, "it has too many rows; the limit is {most}");
        Ok(())
    })
    .map_err(in_file)?;
    Ok(table)
}

/// The sheet that the user named, or the only one that holds a table.
fn choose_sheet(book: &mut Book, allowance: &Allowance, options: Options) -> Result<String> {
    let source = options.source;
    let sheets: Vec<_> =
        book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    if let Some(wanted) = options.sheet {
        let found = sheets.iter().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase());
        let names = listed(sheets.iter().map(|sheet| &sheet.name), 12);
        let Some(found) = found else { fail!(InvalidData, "{source} has no sheet {wanted:?}; choose from {names}") };
        return Ok(found.name.clone());
    }
    let mut ranked = Vec::new();
    for sheet in sheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let (mut rows, mut wide_rows, mut has_role) = (0, 0, false);
        for_rows(book, &sheet.name, allowance, SAMPLE_ROWS, |row| {
            rows += 1;
            wide_rows += usize::from(row.cells.len() > 1);
            // A glossary of the columns has their names too, but each beside one other cell.
            has_role |= row.cells.len() > 2 && row.texts().any(options.keeps_text);
            Ok(())
        })
        .map_err(|error| error.within(format_args!("{source}, sheet {:?}", sheet.name)))?;
        ranked.push(((has_role, wide_rows > 1, rows > 0), sheet.name));
    }
    let best = ranked.iter().map(|sheet| sheet.0).max();
    ranked.retain(|sheet| Some(sheet.0) == best && sheet.0.2);
    match ranked.as_slice() {
        [] => fail!(InvalidData, "{source} is empty; give it a header and a row for each ROI"),
        [only] => Ok(only.1.clone()),
        several => {
            let names = listed(several.iter().map(|sheet| &sheet.1), 12);
            let remedy =
                options.sheet_setting.map_or("keep only one".into(), |setting| format!("name one with {setting}"));
            fail!(InvalidData, "{source} has tables on several sheets ({names}); {remedy}")
        }
    }
}

/// Visits the first `most` rows that are not blank, without holding the sheet in memory.
fn for_rows(
    book: &mut Book,
    sheet: &str,
    allowance: &Allowance,
    mut most: usize,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let mut row = Row { number: 0, cells: Vec::new() };
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        if let DataRef::SharedString(text) = cell.get_value() {
            allowance.spend_text(text.len())?;
        }
        let Some(value) = value_of(cell.get_value()) else { continue };
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let last = row.cells.last().map(|cell| cell.0);
        require!(
            (number, Some(column)) > (row.number, last) && column < MAX_SHEET_COLUMNS,
            InvalidData,
            "a cell is out of place"
        );
        if number > row.number {
            let full = std::mem::replace(&mut row, Row { number, cells: Vec::new() });
            if last.is_some() {
                visit(full)?;
                most -= 1;
            }
            if most == 0 {
                return Ok(());
            }
        }
        row.cells.push((column, value));
    }
    if row.cells.is_empty() { Ok(()) } else { visit(row) }
}

fn value_of(cell: &DataRef) -> Option<Value> {
    let text = match cell {
        DataRef::Empty => return None,
        DataRef::Float(number) => return Some(Value::Number(*number)),
        DataRef::Int(number) => number.to_string(),
        DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.to_owned(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Error(error) => error.to_string(),
        // As its serial number, a date would pass for a feature.
        DataRef::DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, h, m, s, _) => format!("{year:04}-{month:02}-{day:02} {h:02}:{m:02}:{s:02}"),
        },
        DataRef::DateTime(_) => "#DATE!".to_owned(),
    };
    (!text.trim().is_empty()).then_some(Value::Text(text))
}
