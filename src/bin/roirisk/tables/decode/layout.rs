//! Where the header is, and which rows below it are data.

use super::{MAX_COLUMNS, Options, unguarded};
use anyhow::{Result, bail, ensure};
use csv::StringRecord;
use roirisk::table::{Notation, Table};

/// How many filled rows are looked at to find the header and the decimal mark.
pub const SAMPLE_ROWS: usize = 200;

pub struct Layout {
    /// How many rows of the sample are titles or the header.
    pub above: usize,
    pub names: Vec<String>,
    /// The columns up to the last one that has a name.
    named: usize,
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
    record.get(0).is_some_and(|cell| cell.trim_start().starts_with('#'))
}

impl Layout {
    /// `sample` holds the first rows that are not blank.
    pub fn find(sample: &[StringRecord], options: Options) -> Result<Self> {
        let source = options.source;
        ensure!(!sample.is_empty(), "{source} is empty; give it a header and a row for each ROI");
        let widest = sample.iter().map(StringRecord::len).max().unwrap_or(0);
        ensure!(widest <= MAX_COLUMNS, "{source} has {widest} columns, and the limit is {MAX_COLUMNS}");
        let (header, above) = match options.is_matrix {
            true => matrix_header(sample),
            false => Some(table_header(sample, widest)).map_or((None, 0), |header| (Some(header), header + 1)),
        };
        let Some(header) = header.map(|header| &sample[header]) else {
            let named = sample.get(above).map_or(0, last_filled);
            return Ok(Self { above, names: vec![String::new(); named], named });
        };
        let name = |(column, cell): (usize, &str)| {
            let is_marked = options.is_matrix || (column == 0 && cell.starts_with("# "));
            let cell = if is_marked { cell.trim_start().trim_start_matches('#') } else { cell };
            unguarded(cell.trim()).replace("\r\n", " ").replace('\n', " ")
        };
        let mut names: Vec<String> = header.iter().enumerate().map(name).collect();
        let below = &sample[above..];
        if has_row_names(header, below) {
            names.insert(0, String::new());
        }
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        // A separator at the end of each line makes no column.
        names.truncate(below.iter().map(last_filled).max().unwrap_or(0).max(named));
        Ok(Self { above, names, named })
    }

    /// The decimal mark that the user gave or that `cells` show.
    pub fn notation<'a>(cells: impl Iterator<Item = &'a str>, options: Options) -> Option<Notation> {
        options.notation.or_else(|| Notation::of(cells))
    }

    pub fn table(&self, notation: Notation, options: Options) -> Table {
        Table::new(options.source, &self.names, notation, options.keeps_text)
    }

    /// Adds a row to the table, unless it is blank, a comment, or the header again.
    pub fn push(&self, table: &mut Table, number: usize, record: &StringRecord) -> Result<()> {
        let (count, width) = (record.len(), self.names.len());
        // Files that were joined end to end repeat their header.
        let is_header =
            || record.iter().zip(&self.names).all(|(cell, name)| cell.trim_start_matches('\u{feff}').trim() == name);
        if is_blank(record) || (is_comment(record) && (count < self.named || filled(record) == 1)) || is_header() {
            return Ok(());
        }
        if count < self.named {
            bail!("it has {count} cells where the table has {width}; complete the row, or delete it");
        }
        if count > width && last_filled(record) > width {
            bail!(
                "it has {} cells where the table has {width}; name every column, and put quotes around a cell that \
                 holds the separator, such as a decimal comma",
                last_filled(record)
            );
        }
        Ok(table.push_row(number, record.iter().map(unguarded))?)
    }
}

fn last_filled(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| is_empty(cell)).count()
}

/// The first row that names the columns which most rows fill. Titles and rows of group names have gaps.
fn table_header(sample: &[StringRecord], widest: usize) -> usize {
    let mut counts = vec![0; widest];
    for record in sample {
        record.iter().zip(&mut counts).for_each(|(cell, count)| *count += usize::from(!is_empty(cell)));
    }
    let most = counts.iter().copied().max().unwrap_or(0);
    let usual: Vec<usize> = (0..widest).filter(|&column| counts[column] > 1 && 2 * counts[column] > most).collect();
    let fullest = sample.iter().map(filled).max().unwrap_or(0);
    let is_substantial = |record: &StringRecord| 2 * filled(record) > fullest;
    // The first column often has no name.
    let covers = |record: &StringRecord| {
        is_substantial(record)
            && usual.iter().skip(1).all(|&column| record.get(column).is_some_and(|cell| !is_empty(cell)))
    };
    let first = sample.iter().position(covers).unwrap_or(sample.len() - 1);
    if covers(&sample[first]) && numbers(&sample[first]) == 0 {
        return first;
    }
    // Either the header has a gap and that row is data, or some names are numbers.
    let is_header = |&row: &usize| is_substantial(&sample[row]) && 2 * numbers(&sample[row]) < filled(&sample[row]);
    let candidates = (0..first).filter(is_header).filter(|&row| !is_comment(&sample[row]));
    candidates.min_by_key(|&row| std::cmp::Reverse(filled(&sample[row]))).unwrap_or(first)
}

/// The header's row if there is one, and the first row of numbers.
fn matrix_header(sample: &[StringRecord]) -> (Option<usize>, usize) {
    let fullest = sample.iter().filter(|record| !is_comment(record)).map(filled).max().unwrap_or(0);
    let is_data = |record: &StringRecord| {
        let readable =
            record.iter().filter(|cell| !is_empty(cell) && Notation::default().parse(cell).is_some()).count();
        !is_comment(record) && 2 * filled(record) > fullest && 2 * readable.max(numbers(record)) > filled(record)
    };
    let Some(first) = sample.iter().position(is_data) else { return (Some(0), 1) };
    let width = last_filled(&sample[first]);
    if let Some(above) = first.checked_sub(1).filter(|&above| last_filled(&sample[above]) >= width) {
        // A comment with as many words as there are columns is still a comment.
        let record = &sample[above];
        if !is_comment(record) || (last_filled(record) == width && record[0].trim() != "#") {
            return (Some(above), first);
        }
    }
    // An atlas's labels or a data frame's default names: rising whole numbers above measurements.
    let labels: Option<Vec<u32>> =
        sample[first].iter().filter(|c| !is_empty(c)).map(|c| c.trim().parse().ok()).collect();
    let has_fractions = sample[first + 1..].iter().flatten().any(|cell| cell.contains(['.', ',']));
    match labels {
        Some(labels) if labels.len() > 1 && labels.is_sorted_by(|a, b| a < b) && has_fractions => {
            (Some(first), first + 1)
        }
        _ => (None, first),
    }
}

/// R's `write.table` numbers the rows and gives that column no cell in the header.
fn has_row_names(header: &StringRecord, below: &[StringRecord]) -> bool {
    let is_numbered = |(row, record): (usize, &StringRecord)| record[0].trim().parse() == Ok(row + 1);
    below.len() > 1
        && below.iter().all(|record| record.len() == header.len() + 1 && !is_empty(&record[header.len()]))
        && below.iter().enumerate().all(is_numbered)
}
