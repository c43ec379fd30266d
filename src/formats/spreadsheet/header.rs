//! Where the header is, and which rows below it are data.

use super::labels::{are_labels, loose_number};
use super::{MAX_COLUMNS, Options, unguarded};
use crate::setting::HEADER;
use crate::table::{Notation, Table};
use crate::{Result, fail, require};
use csv::StringRecord;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many filled rows are looked at to find the header and the decimal mark.
pub const SAMPLE_ROWS: usize = 200;

/// The names of the columns, and the shape that rows below them must have.
pub struct Header {
    /// How many rows of the sample are titles or the header.
    pub above: usize,
    pub names: Vec<String>,
    /// How many cells a row may have: as many as the header, the usual row, or the columns. With any other
    /// number, a stray separator may have shifted its cells.
    lengths: [usize; 3],
    is_matrix: bool,
}

/// The row of the sample at which the table starts.
#[derive(Clone, Copy)]
enum Top {
    Header(usize),
    Data(usize),
}

pub fn is_blank(record: &StringRecord) -> bool {
    record.iter().all(is_empty)
}

fn is_empty(cell: &str) -> bool {
    // DOS ended a file with Ctrl-Z.
    cell.chars().all(|c| c.is_whitespace() || c == '\u{1a}')
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !is_empty(cell)).count()
}

fn numbers(record: &StringRecord) -> usize {
    record.iter().filter(|cell| Notation::is_number(cell)).count()
}

pub fn is_comment(record: &StringRecord) -> bool {
    // A spreadsheet's errors start with the same mark: #DIV/0!, #NAME?, #N/A.
    let is_error = |rest: &str| rest == "N/A" || (rest.ends_with(['!', '?']) && !rest.contains([' ', '#']));
    record.get(0).and_then(|cell| cell.trim().strip_prefix('#')).is_some_and(|rest| !is_error(rest))
}

/// A comment with no number in it, such as AFNI writes above each time point.
fn is_caption(record: &StringRecord) -> bool {
    is_comment(record) && numbers(record) == 0
}

impl Header {
    /// `sample` holds the first rows that are not blank, and `numbers` their numbers.
    pub fn find(sample: &[StringRecord], mut numbers: impl Iterator<Item = usize>, options: Options) -> Result<Self> {
        let source = options.source;
        require!(!sample.is_empty(), InvalidData, "{source} is empty; give it a header and a row for each ROI");
        let widest = sample.iter().map(StringRecord::len).max().unwrap_or(0);
        require!(widest <= MAX_COLUMNS, LimitExceeded, "{source} has {widest} columns, and the limit is {MAX_COLUMNS}");
        let is_matrix = options.is_matrix;
        let top = match options.header {
            Some(given) => match numbers.position(|number| number == given) {
                Some(row) => Top::Header(row),
                None => fail!(
                    InvalidData,
                    "{HEADER} is {given}, but that is not one of the first {SAMPLE_ROWS} filled rows of {source}"
                ),
            },
            None if is_matrix => matrix_header(sample, options)?,
            None => Top::Header(table_header(sample, options)?),
        };
        let above = match top {
            Top::Header(row) => row + 1,
            Top::Data(row) => row,
        };
        let below = &sample[above..];
        let usual = commonest_length(below.iter().filter(|record| !is_matrix || !is_caption(record)))
            .map_or(0, |(length, _)| length);
        let Top::Header(row) = top else {
            let width = below.iter().filter(|record| record.len() == usual).map(last_filled).max().unwrap_or(0);
            return Ok(Self { above, names: vec![String::new(); width], lengths: [width, usual, usual], is_matrix });
        };
        let header = &sample[row];
        let name = |(column, cell): (usize, &str)| {
            let is_marked = options.is_matrix || (column == 0 && cell.starts_with("# "));
            let cell = if is_marked { cell.trim_start().trim_start_matches('#') } else { cell };
            unguarded(cell.trim()).replace("\r\n", " ").replace('\n', " ")
        };
        let mut names: Vec<String> = header.iter().enumerate().map(name).collect();
        if has_row_names(header, below) {
            names.insert(0, String::new());
        }
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        // A separator at the end of each line makes no column.
        names.truncate(below.iter().map(last_filled).max().unwrap_or(0).max(named));
        let lengths = [header.len(), usual, names.len()].map(|length| length.max(names.len()));
        Ok(Self { above, names, lengths, is_matrix })
    }

    /// The decimal mark that the user gave or that `cells` show.
    pub fn notation<'a>(cells: impl Iterator<Item = &'a str>, options: Options) -> Option<Notation> {
        options.notation.or_else(|| Notation::of(cells))
    }

    pub fn table(&self, notation: Notation, options: Options) -> Table {
        Table::new(options.source, &self.names, notation, options.keeps_text).with_missing(options.missing)
    }

    /// Adds a row to the table, unless it is blank, a comment, or the header again.
    pub fn push(&self, table: &mut Table, number: usize, record: &StringRecord) -> Result<()> {
        let (count, width) = (record.len(), self.names.len());
        // Files that were joined end to end repeat their header.
        let is_header =
            || record.iter().zip(&self.names).all(|(cell, name)| cell.trim_start_matches('\u{feff}').trim() == name);
        // A patient may be called #12.
        let is_remark = || {
            is_comment(record) && (count == 1 || (record[0].contains("# ") && (count < width || filled(record) == 1)))
        };
        if is_blank(record) || is_remark() || (self.is_matrix && count < width && is_caption(record)) || is_header() {
            return Ok(());
        }
        require!(
            count >= width,
            InvalidData,
            "it has only {count} of the table's {width} cells; complete the row, or delete it"
        );
        require!(
            self.lengths.contains(&count) && (count == width || last_filled(record) <= width),
            InvalidData,
            "it has {count} cells where the table has {}; name every column, and put quotes around a cell that holds \
             the separator, such as a decimal comma",
            self.lengths[0]
        );
        table.push_row(number, record.iter().map(unguarded))
    }
}

/// The commonest number of cells, and how many rows have it. A tie goes to the shorter rows.
pub fn commonest_length<'a>(records: impl Iterator<Item = &'a StringRecord>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    records.for_each(|record| *counts.entry(record.len()).or_insert(0) += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count)
}

fn last_filled(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| is_empty(cell)).count()
}

/// The row with the most words among those that name a role, or else the first that is as long as the next. A title
/// fills at most half of the columns.
fn table_header(sample: &[StringRecord], options: Options) -> Result<usize> {
    let fullest = sample.iter().map(filled).max().unwrap_or(0);
    let mut wide = (0..sample.len()).filter(|&row| 2 * filled(&sample[row]) > fullest);
    let is_role = |cell: &str| (options.keeps_text)(cell.trim_start_matches("# "));
    let has_roles = !is_role("");
    let words = |row: usize| filled(&sample[row]) - numbers(&sample[row]);
    let named = wide.clone().filter(|&row| has_roles && sample[row].iter().any(is_role));
    if let Some(row) = named.min_by_key(|&row| Reverse(words(row))) {
        return Ok(row);
    }
    let covers = |&row: &usize| {
        let (own, below) = (&sample[row], &sample[row + 1..]);
        !(is_comment(own) && numbers(own) > 0)
            && below.first().is_none_or(|next| last_filled(next) <= last_filled(own) || has_row_names(own, below))
    };
    let row = wide.find(covers).unwrap_or(0);
    // pandas calls columns 0, 1, 2 and so on.
    let is_measured = |cell: &str| loose_number(cell).fract().abs() > 0.0;
    require!(
        !sample[row].iter().any(is_measured),
        InvalidData,
        "no row of {} is plainly its header; put a row of column names first{}",
        options.source,
        options.or_pass(HEADER)
    );
    Ok(row)
}

fn matrix_header(sample: &[StringRecord], options: Options) -> Result<Top> {
    // Where each row is an ROI, its label may be marked as a header's would be.
    let is_labelled = |record: &StringRecord| {
        is_comment(record)
            && !record[0].trim().contains(' ')
            && record[0].trim() != "#"
            && 2 * numbers(record) > filled(record)
    };
    let marks_rois = sample.last().is_some_and(is_labelled);
    let is_comment = |record: &StringRecord| is_comment(record) && !(marks_rois && is_labelled(record));
    let fullest = sample.iter().filter(|record| !is_comment(record)).map(filled).max().unwrap_or(0);
    let is_data = |record: &StringRecord| {
        let readable =
            record.iter().filter(|cell| !is_empty(cell) && Notation::default().parse(cell).is_some()).count();
        !is_comment(record) && 2 * filled(record) > fullest && 2 * readable.max(numbers(record)) > filled(record)
    };
    let Some(first) = sample.iter().position(is_data) else { return Ok(Top::Header(0)) };
    let width = last_filled(&sample[first]);
    let above = (0..first).rfind(|&row| !is_caption(&sample[row]) || last_filled(&sample[row]) >= width);
    if let Some(above) = above.filter(|&above| last_filled(&sample[above]) >= width) {
        // A comment with as many words as there are columns is still a comment.
        let record = &sample[above];
        if !is_comment(record) || (last_filled(record) == width && record[0].trim() != "#") {
            return Ok(Top::Header(above));
        }
    }
    let values = |record: &StringRecord| record.iter().map(loose_number).collect::<Vec<_>>();
    let later = sample[first + 1..].iter().map(values);
    let judged = || are_labels(&values(&sample[first]), later, options.source);
    Ok(if options.has_roi_numbers.map_or_else(judged, Ok)? { Top::Header(first) } else { Top::Data(first) })
}

/// R's `write.table` numbers the rows and gives that column no cell in the header.
fn has_row_names(header: &StringRecord, below: &[StringRecord]) -> bool {
    let is_numbered = |(row, record): (usize, &StringRecord)| record[0].trim().parse() == Ok(row + 1);
    below.len() > 1
        && below.iter().all(|record| record.len() == header.len() + 1 && !is_empty(&record[header.len()]))
        && below.iter().enumerate().all(is_numbered)
}
