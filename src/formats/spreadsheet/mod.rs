//! CSV and workbooks, from bytes to a table.

mod archive;
mod delimited;
mod header;
pub(super) mod labels;
mod workbook;

use crate::limits::MAX_WIDE_FEATURES;
use crate::setting::{SHEET, Setting};
use crate::table::{MissingCodes, Notation, Table};
use crate::{Result, fail, require};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

pub const MAX_TABLE_BYTES: u64 = 4 << 30;
/// Features, and room for the columns beside them.
pub const MAX_COLUMNS: usize = MAX_WIDE_FEATURES + 1_000;
/// Text that starts with one of these is a formula to a spreadsheet.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// How each kind of compressed file starts.
const COMPRESSIONS: [(&[u8], &str); 5] = [
    (b"\x1F\x8B", "gzip"),
    (b"BZh91AY", "bzip2"),
    (b"\xFD7zXZ", "xz"),
    (b"\x28\xB5\x2F\xFD", "zstd"),
    (b"7z\xBC\xAF", "7-Zip"),
];

/// What to expect of a file.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// What messages call the file.
    pub source: &'a str,
    /// Whether a column of this name is kept as typed.
    pub keeps_text: &'a (dyn Fn(&str) -> bool + Sync),
    /// Numbers only: the header is optional, and blanks may separate the cells.
    pub is_matrix: bool,
    /// In a matrix, whether each series starts with its ROI's number. `None` refuses a file in which that is not plain.
    pub has_roi_numbers: Option<bool>,
    /// The header's row, from 1. `None` takes the row that names a role.
    pub header: Option<usize>,
    /// `None` takes it from the rows. A blank stands for any run of blanks.
    pub separator: Option<u8>,
    /// `None` takes it from the cells.
    pub notation: Option<Notation>,
    pub missing: &'a MissingCodes,
    pub sheet: Option<&'a str>,
    /// The setting that names this file's sheet. With `None`, the user can say nothing of how the file is written.
    pub sheet_setting: Option<Setting>,
    pub most_rows: usize,
}

impl<'a> Options<'a> {
    /// For a table with a header, all kept as typed.
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            keeps_text: &|_| true,
            is_matrix: false,
            has_roi_numbers: None,
            header: None,
            separator: None,
            notation: None,
            missing: MissingCodes::NONE,
            sheet: None,
            sheet_setting: None,
            most_rows: u32::MAX as usize,
        }
    }

    /// The end of a message: how to say with `setting` what the file does not show, if the user can.
    fn or_pass(&self, setting: Setting) -> String {
        if self.sheet_setting == Some(SHEET) { format!(", or pass {setting}") } else { String::new() }
    }
}

/// Reads delimited text or an .xlsx workbook, whatever the file was called.
pub fn decode(bytes: Vec<u8>, options: Options) -> Result<Table> {
    let source = options.source;
    if bytes.starts_with(b"PK\x03\x04") {
        return workbook::read(&bytes, options);
    }
    require!(
        !bytes.starts_with(b"\xD0\xCF\x11\xE0"),
        InvalidData,
        "{source} is an .xls workbook or has a password; save it as .xlsx or CSV, with no password"
    );
    if let Some((_, name)) = COMPRESSIONS.iter().find(|(start, _)| bytes.starts_with(start)) {
        fail!(InvalidData, "{source} is compressed with {name}; unpack it first");
    }
    let text = to_text(bytes);
    require!(
        text.bytes().take(256).filter(|byte| *byte == 0).count() < 3,
        InvalidData,
        "{source} is no table, or is UTF-16 with no byte order mark; save it as CSV in UTF-8, or as .xlsx"
    );
    delimited::read(text, options)
}

fn to_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let unusual = &error.as_bytes()[error.utf8_error().valid_up_to().saturating_sub(64)..];
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&unusual[..unusual.len().min(1 << 20)], false);
        // A byte order mark overrides the guess.
        detector.guess(None, Utf8Detection::Deny).decode(error.as_bytes()).0.into_owned()
    })
}

/// Whether text needs a leading apostrophe to stay text in a spreadsheet, and to come back whole from our reader.
pub fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

#[inline]
fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
