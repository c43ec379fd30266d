//! The table of subjects.

use crate::input::read_list;
use crate::output::{Row, note};
use anyhow::{Result, bail, ensure};
use roirisk::table::{Notation, Table, listed, select};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct SubjectArgs {
    /// The column that identifies the subject [default: patient, subject or participant_id]
    #[arg(long, alias = "patient", value_name = "COLUMN", help_heading = "Table")]
    subject: Option<String>,
    /// The column of paths, which start from the table's folder [default: file, or path]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    file: Option<String>,
    /// Copy these numeric columns too. `train` takes them for features unless told their role
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Table")]
    keep: Vec<String>,
}

pub struct Subjects {
    table: Table,
    /// The subject's column, then those that go with it into the output.
    copied: Vec<usize>,
    pub files: Vec<PathBuf>,
}

impl Subjects {
    pub fn read(path: &Path, args: &SubjectArgs) -> Result<Self> {
        let table = read_list(path)?;
        ensure!(!table.is_empty(), "{} lists no subject; add a row for each", table.source());
        let subject = column(&table, args.subject.as_deref(), "--subject", &["patient", "subject", "participant_id"])?;
        let file = column(&table, args.file.as_deref(), "--file", &["file", "path"])?;

        let (mut files, mut first_rows) = (Vec::new(), HashMap::new());
        for row in 0..table.len() {
            if let Some(&empty) = [subject, file].iter().find(|&&column| table.text(row, column).is_empty()) {
                bail!(table.fault(row, empty, "the cell is empty; fill it in, or delete the row"));
            }
            let series = path.parent().unwrap_or(Path::new("")).join(&*table.text(row, file));
            let found = series.canonicalize().map_err(|error| {
                table.fault(
                    row,
                    file,
                    format!("cannot read {}: {error}; paths start from the table's folder", series.display()),
                )
            })?;
            if let Some(first) = first_rows.insert(found, table.row_number(row)) {
                bail!(table.fault(row, file, format!("row {first} has the same file; list each recording once")));
            }
            files.push(series);
        }

        // A numeric column would become a feature, and one such as a diagnosis code would give the label away.
        let kept = select(table.names(), &args.keep, "--keep")?;
        let is_safe = |column: &usize| {
            let has_role =
                ["label", "exam", "known"].iter().any(|role| table.names()[*column].eq_ignore_ascii_case(role));
            has_role
                || kept.contains(column)
                || !(0..table.len()).any(|row| Notation::is_number(&table.text(row, *column)))
        };
        let name = |column: &usize| &table.names()[*column];
        let others = (0..table.width()).filter(|&column| column != subject && column != file);
        let named = others.filter(|column| !name(column).is_empty() && !name(column).eq_ignore_ascii_case("patient"));
        let (copied, left): (Vec<usize>, Vec<usize>) = named.partition(is_safe);
        if !left.is_empty() {
            note(format_args!(
                "left out numeric columns that --keep would copy: {}",
                listed(left.iter().map(name), 10)
            ));
        }
        Ok(Self { table, copied: [vec![subject], copied].concat(), files })
    }

    pub fn header(&self) -> Vec<String> {
        let others = self.copied[1..].iter().map(|&column| self.table.names()[column].clone());
        std::iter::once("patient".into()).chain(others).collect()
    }

    pub fn write(&self, subject: usize, row: &mut Row) {
        self.copied.iter().for_each(|&column| _ = row.text(&self.table.text(subject, column)));
    }
}

fn column(table: &Table, named: Option<&str>, option: &str, usual: &[&str]) -> Result<usize> {
    let names = if named.is_some() { named.as_slice() } else { usual };
    for name in names {
        if let Some(column) = table.find(name)? {
            return Ok(column);
        }
    }
    let (source, columns) = (table.source(), listed(table.names(), 10));
    bail!("{source} has no column {:?}; name one of its columns with {option}: {columns}", names[0])
}
