//! Tables from files and standard input, and the options that say how to read them.

mod options;

pub use options::{CohortArgs, FormatArgs, RoleArgs, is_same_file};

use anyhow::{Context, Result, ensure};
use roirisk::formats::spreadsheet::{self, MAX_TABLE_BYTES, Options};
use roirisk::table::{Notation, Table};
use std::io::Read;
use std::path::Path;

/// A table with a header, with every cell kept as typed: for a list of subjects or cases. `-` is standard input.
pub fn read_list(path: &Path) -> Result<Table> {
    read(path, Options { notation: Some(Notation::default()), ..Options::new("") }, spreadsheet::decode)
}

fn read<T>(path: &Path, options: Options, decode: impl FnOnce(Vec<u8>, Options) -> roirisk::Result<T>) -> Result<T> {
    let source = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
    let bytes = bytes_of(path).with_context(|| format!("cannot read {source}"))?;
    Ok(decode(bytes, Options { source: &source, ..options })?)
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let too_large = || format!("the limit for a table is {} GiB; split it", MAX_TABLE_BYTES >> 30);
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().lock().take(MAX_TABLE_BYTES + 1).read_to_end(&mut bytes)?;
    } else {
        let file = std::fs::File::open(path)?;
        let size = file.metadata()?.len();
        ensure!(size <= MAX_TABLE_BYTES, too_large());
        bytes
            .try_reserve_exact(usize::try_from(size)?)
            .context("there is not enough memory; free some, or split it")?;
        file.take(MAX_TABLE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    ensure!(bytes.len() as u64 <= MAX_TABLE_BYTES, too_large());
    Ok(bytes)
}
