//! Text with a separator between its cells.

use super::header::{Header, SAMPLE_ROWS, commonest_length, is_blank, is_comment};
use super::{MAX_COLUMNS, Options};
use crate::setting::{DECIMAL, SEPARATOR};
use crate::table::{Notation, Table};
use crate::{Error, ErrorKind, Result, fail, require};
use csv::StringRecord;
use rayon::prelude::*;

/// A tie goes to the earlier one: commas also stand in numbers and in prose.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];
const SAMPLE_BYTES: usize = 1 << 20;
/// Less than this is not worth a thread.
const PART_BYTES: usize = 1 << 20;

/// Records, with the numbers that a spreadsheet would give their rows.
struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    number: usize,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self { text, reader: builder.from_reader(text.as_bytes()), number: 0 }
    }

    /// The offset of the next line.
    fn offset(&self) -> usize {
        let offset = self.reader.position().byte() as usize;
        let bytes = self.text.as_bytes();
        offset + usize::from(offset > 0 && bytes[offset - 1] == b'\r' && bytes.get(offset) == Some(&b'\n'))
    }

    fn next(&mut self, record: &mut StringRecord) -> Result<bool> {
        // The reader passes over empty lines without counting them.
        let mut rest = &self.text[self.offset()..];
        while let Some(next) = rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r'])) {
            (rest, self.number) = (next, self.number + 1);
        }
        let found =
            self.reader.read_record(record).map_err(|error| Error::new(ErrorKind::InvalidData, error.to_string()))?;
        self.number += usize::from(found);
        Ok(found)
    }
}

/// The first rows that are not blank.
struct Sample {
    separator: u8,
    records: Vec<StringRecord>,
    /// The offset after each, and its number.
    ends: Vec<(usize, usize)>,
}

impl Sample {
    fn new(text: &str, separator: u8) -> Result<Self> {
        let mut sample = Self { separator, records: Vec::new(), ends: Vec::new() };
        let (mut records, mut record) = (Records::new(text, separator), StringRecord::new());
        let mut long_rows = 0;
        while sample.records.len() < SAMPLE_ROWS && long_rows < 3 && records.next(&mut record)? {
            if !is_blank(&record) {
                long_rows += usize::from(records.offset() > SAMPLE_BYTES);
                sample.records.push(record.clone());
                sample.ends.push((records.offset(), records.number));
            }
        }
        Ok(sample)
    }

    /// The share of the rows that have the commonest number of cells, if that is two or more.
    fn agreement(&self) -> f64 {
        let commonest = commonest_length(self.records.iter().filter(|record| record.len() > 1));
        commonest.map_or(0.0, |(_, count)| count as f64 / self.records.len() as f64)
    }

    fn best(text: &str, given: Option<u8>) -> Result<Self> {
        let hint = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.bytes().next());
        if let Some(separator) = hint.filter(|byte| SEPARATORS.contains(byte) || *byte == b'|') {
            let mut sample = Self::new(text, separator)?;
            sample.records.remove(0);
            sample.ends.remove(0);
            return Ok(sample);
        }
        let separators = if given.is_some() { given.as_slice() } else { &SEPARATORS };
        let mut best = Self::new(text, separators[0])?;
        for separator in &separators[1..] {
            let sample = Self::new(text, *separator)?;
            if sample.agreement() > best.agreement() {
                best = sample;
            }
        }
        Ok(best)
    }

    fn is_one_column(&self) -> bool {
        self.records.iter().all(|record| record.len() == 1 || is_comment(record))
            && self.records.iter().any(|record| record.len() == 1)
    }

    /// Whether a blank follows each separator, which hides an opening quote from the reader.
    fn is_padded(&self) -> bool {
        let is_padded = |record: &StringRecord| record.len() > 1 && record.iter().skip(1).all(|c| c.starts_with(' '));
        self.records.iter().any(is_padded) && self.records.iter().flatten().any(|cell| cell.starts_with(" \""))
    }
}

pub fn read(mut text: String, options: Options) -> Result<Table> {
    let source = options.source;
    if text.starts_with('\u{feff}') {
        text.drain(..'\u{feff}'.len_utf8());
    }
    check_width(&text, options)?;
    let mut sample = Sample::best(&text, options.separator)?;
    if options.separator.map_or(options.is_matrix && sample.is_one_column(), |separator| separator == b' ') {
        text = text.lines().flat_map(|line| line.split('\r')).map(|line| blanks_to_tabs(line) + "\n").collect();
        check_width(&text, options)?;
        sample = Sample::new(&text, b'\t')?;
    } else if sample.is_padded() {
        let separator = char::from(sample.separator);
        text = text.replace(&format!("{separator} \""), &format!("{separator}\""));
        sample = Sample::best(&text, options.separator)?;
    }
    if let (None, Some(marks)) = (options.separator, other_separator(&text, &sample, options)?) {
        let or_pass = options.or_pass(SEPARATOR);
        fail!(InvalidData, "in {source}, {marks} separate the cells; save it with commas, semicolons or tabs{or_pass}");
    }
    let header = Header::find(&sample.records, sample.ends.iter().map(|end| end.1), options)?;
    let cells = || sample.records[header.above..].iter().flatten();
    let notation = Header::notation(cells().take(20_000), options);
    if let (None, b';', Some(cell)) = (notation, sample.separator, cells().find(|cell| Notation::is_ambiguous(cell))) {
        fail!(
            InvalidData,
            "in {source}, the mark in {cell:?} may stand before decimals or thousands; pass {DECIMAL} point or comma"
        );
    }
    let mut notation = notation.unwrap_or_default();
    // Where semicolons separate, a stray comma is more likely to be a decimal one.
    notation.thousands &= notation.decimal_comma || sample.separator != b';' || options.notation.is_some();
    let (start, mut above) = header.above.checked_sub(1).map_or((0, 0), |last| sample.ends[last]);
    let body = &text[start..];
    let has_quotes = body.contains('"');
    check_height(body, text[..start].lines().next_back().unwrap_or(""), sample.separator, options)?;

    let read_part = |part: &str| {
        let (mut table, mut records) = (header.table(notation, options), Records::new(part, sample.separator));
        let outcome = fill(&mut table, &mut records, &header, has_quotes.then_some(sample.separator), options);
        (table, records.number, outcome)
    };
    let parts: Vec<_> = parts(body, header.names.len()).into_par_iter().map(read_part).collect();
    drop(text);
    let mut table = header.table(notation, options);
    table.reserve(parts.iter().map(|part| part.0.len()).sum())?;
    for (part, rows, outcome) in parts {
        outcome.map_err(|error| error.within(format_args!("{source}, row {}", above + rows)))?;
        table.extend(part, above)?;
        above += rows;
    }
    Ok(table)
}

/// Each run of blanks outside quotes becomes one tab.
fn blanks_to_tabs(line: &str) -> String {
    let mut is_quoted = false;
    let cells = line.split(|c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("\t")
}

/// The name of a separator that we do not read, if it fits the text better than `sample`'s.
fn other_separator(text: &str, sample: &Sample, options: Options) -> Result<Option<&'static str>> {
    let head = &text[..sample.ends.last().map_or(0, |end| end.0)];
    if sample.separator != b'|'
        && head.contains('|')
        && Sample::new(head, b'|')?.agreement() > sample.agreement().max(0.5)
    {
        return Ok(Some("pipes (|)"));
    }
    let is_decimal = |around: &[u8]| around[0].is_ascii_digit() && around[2].is_ascii_digit();
    let has_only_decimal_commas =
        || sample.separator == b',' && head.as_bytes().windows(3).filter(|around| around[1] == b',').all(is_decimal);
    if options.is_matrix || !(sample.is_one_column() || has_only_decimal_commas()) {
        return Ok(None);
    }
    let has_blanks = |record: &&StringRecord| record.as_slice().trim().contains(' ');
    Ok((2 * sample.records.iter().filter(has_blanks).count() > sample.records.len() + 1).then_some("spaces"))
}

/// `quoted` is the separator, if the text has quotes.
fn fill(table: &mut Table, records: &mut Records, header: &Header, quoted: Option<u8>, options: Options) -> Result<()> {
    table.reserve(count(records.text, |byte| byte == b'\n').min(records.text.len() / header.names.len().max(1)) + 1)?;
    let mut record = StringRecord::new();
    while records.next(&mut record)? {
        if let Some(separator) = quoted.filter(|_| count(record.as_slice(), |b| b == b'\n' || b == b'\r') > 0) {
            let is_row = |line: &str| count(line, |byte| byte == separator) + 1 >= header.names.len().max(2);
            let swallows_a_row = record.iter().any(|cell| cell.split(['\n', '\r']).skip(1).any(is_row));
            require!(
                !swallows_a_row,
                InvalidData,
                "a quote opens here and takes in the rows below; close it, or delete it"
            );
        }
        header.push(table, records.number, &record)?;
        require!(table.len() <= options.most_rows, LimitExceeded, "the limit is {} rows", options.most_rows);
    }
    Ok(())
}

/// How many bytes match. Sums of 8 bits let the compiler use whole vectors.
fn count(text: &str, matches: impl Fn(u8) -> bool) -> usize {
    let in_chunk = |chunk: &[u8]| chunk.iter().fold(0_u8, |sum, byte| sum.wrapping_add(u8::from(matches(*byte))));
    text.as_bytes().chunks(192).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

/// Refuses a line of too many cells before the reader makes room for them.
fn check_width(text: &str, options: Options) -> Result<()> {
    for line in text.split('\n').filter(|line| line.len() > MAX_COLUMNS).flat_map(|line| line.split('\r')) {
        // Decimal commas may double the count.
        let marks = count(line, |byte| byte == b',' || byte == b';' || byte == b'\t' || byte == b'|');
        require!(
            marks <= 2 * MAX_COLUMNS,
            LimitExceeded,
            "{} has too many columns; the limit is {MAX_COLUMNS}",
            options.source
        );
    }
    Ok(())
}

/// Refuses too many rows before any is read.
fn check_height(body: &str, header: &str, separator: u8, options: Options) -> Result<()> {
    let most = options.most_rows;
    if body.len() > most && count(body, |byte| byte == b'\n') >= most {
        let mut is_quoted = false;
        let mut rows = body.lines().filter(|line| {
            let continues = is_quoted;
            is_quoted ^= count(line, |byte| byte == b'"') % 2 == 1;
            let is_filled = line.bytes().any(|byte| byte != separator && !byte.is_ascii_whitespace());
            !continues && is_filled && !line.starts_with('#') && *line != header
        });
        require!(rows.nth(most).is_none(), LimitExceeded, "{} has too many rows; the limit is {most}", options.source);
    }
    Ok(())
}

/// Pieces for the threads, cut at line ends that are outside quotes.
fn parts(body: &str, width: usize) -> Vec<&str> {
    // Each part has its own list of the columns, which must stay small beside its text.
    let size = (body.len() / (4 * rayon::current_num_threads())).max(PART_BYTES).max(400 * width);
    let (mut parts, mut rest) = (Vec::new(), body);
    while let Some(end) = rest.as_bytes().iter().skip(size).position(|byte| *byte == b'\n') {
        let (part, next) = rest.split_at(size + end + 1);
        if count(part, |byte| byte == b'"') % 2 == 1 {
            break;
        }
        parts.push(part);
        rest = next;
    }
    parts.push(rest);
    parts
}
