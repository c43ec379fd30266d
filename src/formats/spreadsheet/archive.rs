//! What a workbook may cost. It is a zip archive, so a small one can stand for any amount of XML, text and cells.

use crate::{Error, ErrorKind, Result, require};
use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

/// Sheets pack to a tenth or a twentieth. The floors below let any small workbook through, at a small cost.
const MOST_PACKING: u64 = 100;
const FREE_UNPACKED_BYTES: u64 = 32 << 20;
/// A filled cell takes over 15 bytes of XML, so a table with more cells than its XML has bytes is nearly all gaps.
const FREE_CELLS: u64 = 16_000_000;
const MAX_CELLS: u64 = 200_000_000;
/// Text for each byte of XML. A shared string or a merged cell is stored once, and stands in any number of cells.
const MOST_REPETITION: u64 = 16;
const FREE_TEXT_BYTES: u64 = 128 << 20;
/// A sheet is read four times at most. More reading means that many sheets name one part of the archive.
const MOST_READINGS: u64 = 8;
const FREE_READ_BYTES: u64 = 1 << 20;

/// In proportion to the size of the file.
pub struct Allowance {
    cells: u64,
    text_bytes: Cell<u64>,
}

impl Allowance {
    /// Unpacks the archive to nowhere, since the sizes that it declares may be false.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let most = (MOST_PACKING * bytes.len() as u64).clamp(FREE_UNPACKED_BYTES, super::MAX_TABLE_BYTES);
        let (mut archive, mut unpacked) = (zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?, 0);
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(unreadable)?;
            unpacked += io::copy(&mut part.take(most + 1 - unpacked), &mut io::sink()).map_err(unreadable)?;
            let megabytes = most >> 20;
            require!(
                unpacked <= most,
                LimitExceeded,
                "it unpacks to over {megabytes} MiB, the limit for a workbook of its size; save it as CSV"
            );
        }
        let text_bytes = Cell::new(FREE_TEXT_BYTES.max(MOST_REPETITION * unpacked));
        Ok(Self { cells: unpacked.clamp(FREE_CELLS, MAX_CELLS), text_bytes })
    }

    /// Counts text that is about to be copied.
    pub fn spend_text(&self, bytes: usize) -> Result<()> {
        let left = self.text_bytes.get().checked_sub(bytes as u64);
        require!(
            left.is_some(),
            LimitExceeded,
            "its cells repeat more text than the limit for a workbook of its size; delete the columns of long text"
        );
        self.text_bytes.set(left.unwrap_or(0));
        Ok(())
    }

    pub fn check_cells(&self, rows: usize, width: usize) -> Result<()> {
        require!(
            rows as u64 * width as u64 <= self.cells,
            LimitExceeded,
            "with {width} columns it has too many cells, and the limit for a workbook of its size is {}; delete the \
             empty columns, or save it as CSV",
            self.cells
        );
        Ok(())
    }
}

pub fn unreadable(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "it cannot be read as a workbook ({cause}); save it again as .xlsx or CSV, or unpack it if it is a zip archive"
    );
    Error::new(ErrorKind::InvalidData, message)
}

/// The archive's bytes, which can be read only so many times over.
pub struct Metered<'a> {
    bytes: Cursor<&'a [u8]>,
    left: u64,
}

impl<'a> Metered<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes: Cursor::new(bytes), left: FREE_READ_BYTES + MOST_READINGS * bytes.len() as u64 }
    }
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.left =
            self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other("its sheets share their cells"))?;
        Ok(count)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}
