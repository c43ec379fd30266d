//! Tables of results: CSV for a pipe or a file, aligned columns for a terminal.

use super::{aligned, printable};
use anyhow::Result;
use rayon::prelude::*;
use roirisk::formats::report::rounded;
use roirisk::formats::spreadsheet::needs_guard;
use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

/// Cells that one thread formats at a time.
const BLOCK_CELLS: usize = 1 << 16;

/// Takes the cells of one row, in order.
pub struct Row {
    writer: csv::Writer<Vec<u8>>,
    is_for_terminal: bool,
}

impl Row {
    fn new(is_for_terminal: bool) -> Self {
        let mut builder = csv::WriterBuilder::new();
        if is_for_terminal {
            builder.delimiter(b'\t').quote_style(csv::QuoteStyle::Never);
        }
        Self { writer: builder.flexible(true).from_writer(Vec::new()), is_for_terminal }
    }

    fn push(&mut self, cell: &str) -> &mut Self {
        self.writer.write_field(cell).expect("a vector takes any write");
        self
    }

    /// Text that a spreadsheet would run as a formula gets a leading apostrophe, which our reader removes.
    pub fn text(&mut self, text: &str) -> &mut Self {
        if self.is_for_terminal {
            self.push(&printable(text))
        } else if needs_guard(text) && text.parse::<i32>().map_or(true, |number| number.to_string() != text) {
            self.push(&format!("'{text}"))
        } else {
            self.push(text)
        }
    }

    /// In CSV, the shortest digits that read back exactly. NaN is an empty cell.
    pub fn number(&mut self, value: f64) -> &mut Self {
        let mut buffer = ryu::Buffer::new();
        let digits = self.digits(value, &mut buffer);
        self.push(&digits)
    }

    /// Several numbers in one cell, with blanks between them.
    pub fn numbers(&mut self, values: &[f64]) -> &mut Self {
        let (mut cell, mut buffer) = (String::new(), ryu::Buffer::new());
        values.iter().for_each(|value| cell.extend([&*self.digits(*value, &mut buffer), " "]));
        self.push(cell.trim_end())
    }

    fn digits<'a>(&self, value: f64, buffer: &'a mut ryu::Buffer) -> Cow<'a, str> {
        if value.is_nan() {
            "".into()
        } else if self.is_for_terminal {
            rounded(value).into()
        } else {
            let digits = buffer.format(value);
            digits.strip_suffix(".0").unwrap_or(digits).into()
        }
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as f64)
    }
}

/// Prints `count` rows to standard output. `fill` is given each row's index, on any thread.
pub fn print_table(header: &[impl AsRef<str>], count: usize, fill: impl Fn(usize, &mut Row) + Sync) -> Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        let mut lines = Vec::new();
        render(&mut lines, true, header, count, fill)?;
        out.write_all(aligned(&String::from_utf8_lossy(&lines)).as_bytes())?;
    } else {
        render(&mut out, false, header, count, fill)?;
    }
    Ok(out.flush()?)
}

/// The same as the bytes of a CSV file.
pub fn to_csv(header: &[impl AsRef<str>], count: usize, fill: impl Fn(usize, &mut Row) + Sync) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    render(&mut bytes, false, header, count, fill)?;
    Ok(bytes)
}

fn render(
    out: &mut impl Write,
    is_for_terminal: bool,
    header: &[impl AsRef<str>],
    count: usize,
    fill: impl Fn(usize, &mut Row) + Sync,
) -> io::Result<()> {
    let block = |rows: std::ops::Range<usize>, fill: &dyn Fn(usize, &mut Row)| {
        let mut row = Row::new(is_for_terminal);
        for index in rows {
            fill(index, &mut row);
            row.writer.write_record(None::<&[u8]>)?;
        }
        row.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    };
    out.write_all(&block(0..1, &|_, row| header.iter().for_each(|name| _ = row.text(name.as_ref())))?)?;
    let size = (BLOCK_CELLS / header.len().max(1)).max(1);
    let starts: Vec<usize> = (0..count).step_by(size).collect();
    for round in starts.chunks(4 * rayon::current_num_threads()) {
        let blocks: Vec<_> = round.par_iter().map(|&start| block(start..count.min(start + size), &fill)).collect();
        blocks.into_iter().try_for_each(|bytes| out.write_all(&bytes?))?;
    }
    Ok(())
}
