//! The options that say how a table is written and what its columns mean.

use crate::commands::settings::assignment;
use crate::output;
use anyhow::{Result, ensure};
use roirisk::cohort::Schema;
use roirisk::connectivity::SeriesOrder;
use roirisk::formats::series::Recording;
use roirisk::formats::spreadsheet::{Options, decode};
use roirisk::limits::MAX_TRAINING_ROWS;
use roirisk::setting::{JOIN_SHEET, LABELS_SHEET, SHEET, Setting};
use roirisk::table::{Coordinates, Labelled, MissingCodes, Notation, Patients, Roles, Sheets, Table};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, clap::ValueEnum)]
#[repr(u8)]
enum Separator {
    Comma = b',',
    Semicolon = b';',
    Tab = b'\t',
    Space = b' ',
    Pipe = b'|',
}

/// How a file is written, where it does not show.
#[derive(Clone, Default, clap::Args)]
pub struct FormatArgs {
    /// The decimal mark [default: as the numbers show]
    #[arg(long, value_name = "MARK", help_heading = "Table")]
    decimal: Option<Decimal>,
    /// What stands between the cells [default: the comma, semicolon or tab that splits the rows evenly]
    #[arg(long, value_name = "MARK", help_heading = "Table")]
    separator: Option<Separator>,
    /// The row that names the columns [default: the one that names a role, such as patient]
    #[arg(long, value_name = "ROW", help_heading = "Table")]
    header: Option<usize>,
    /// The sheet of a workbook [default: the one that holds a table]
    #[arg(long, value_name = "NAME", help_heading = "Table")]
    sheet: Option<String>,
    /// A number or word that stands for a missing value, such as -999; repeat it for others
    #[arg(long, value_name = "CODE", allow_hyphen_values = true, help_heading = "Table")]
    missing: Vec<String>,
}

impl FormatArgs {
    fn options<'a>(&'a self, missing: &'a MissingCodes) -> Options<'a> {
        let notation = self.decimal.map(|mark| match mark {
            Decimal::Point => Notation::POINT,
            Decimal::Comma => Notation::COMMA,
        });
        let (separator, sheet) = (self.separator.map(|mark| mark as u8), self.sheet.as_deref());
        Options {
            notation,
            missing,
            separator,
            header: self.header,
            sheet,
            sheet_setting: Some(SHEET),
            ..Options::new("")
        }
    }

    /// A table of ROIs, with the sheets to join to it. `-` is standard input.
    pub fn read(&self, path: &Path, args: &RoleArgs, roles: &Roles) -> Result<Table> {
        let missing = MissingCodes::new(&self.missing)?;
        let options = Options { keeps_text: &|name| roles.keeps_text(name), ..self.options(&missing) };
        Ok(super::read(path, options, decode)?.joined(args.sheets(options)?, roles)?)
    }

    pub fn read_series(
        &self,
        path: &Path,
        order: Option<SeriesOrder>,
        has_roi_numbers: Option<bool>,
    ) -> Result<Recording> {
        let missing = MissingCodes::new(&self.missing)?;
        let options = Options { has_roi_numbers, ..self.options(&missing) };
        super::read(path, options, |bytes, options| Recording::decode(bytes, order, options))
    }
}

/// A sheet beside the table. It shares the table's decimal mark and codes, and not its layout.
fn read_beside(path: &Path, sheet: Option<&String>, setting: Setting, options: Options) -> Result<Table> {
    let (sheet, sheet_setting) = (sheet.map(String::as_str), Some(setting));
    super::read(path, Options { sheet, sheet_setting, header: None, separator: None, ..options }, decode)
}

/// The columns that say whose ROI a row is, and where.
#[derive(Clone, clap::Args)]
pub struct RoleArgs {
    /// The column that identifies the patient [default: patient, or subject]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    patient: Option<String>,
    /// There is no patient column, and no two rows are of one patient
    #[arg(long, conflicts_with = "patient", help_heading = "Table")]
    row_per_patient: bool,
    /// The column that tells a patient's exams apart [default: exam]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    exam: Option<String>,
    /// The column that names the ROI [default: roi]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    roi: Option<String>,
    /// The columns of the position in mm; two for ROIs in one plane [default: x,y,z]
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', help_heading = "Table")]
    xyz: Vec<String>,
    /// Add the columns of a sheet with a row for each patient, exam or ROI; repeat it for others
    #[arg(long, value_name = "FILE", help_heading = "Table")]
    join: Vec<PathBuf>,
    /// The sheet of each joined workbook, in the same order
    #[arg(long, value_name = "NAME", requires = "join", help_heading = "Table")]
    join_sheet: Vec<String>,
    /// A column to join on that the sheet calls otherwise, such as patient=MRN; repeat it for others
    #[arg(long, value_name = "OURS=THEIRS", value_parser = assignment, help_heading = "Table")]
    on: Vec<(String, String)>,
    /// An extractor setting that may differ
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Table")]
    ignore_setting: Vec<String>,
}

impl RoleArgs {
    pub fn roles(&self) -> Roles {
        let unnamed = if self.row_per_patient { Patients::OnePerRow } else { Patients::Usual };
        Roles {
            patients: self.patient.clone().map_or(unnamed, Patients::Column),
            exam: self.exam.clone(),
            roi: self.roi.clone(),
            coordinates: if self.xyz.is_empty() { Coordinates::Usual } else { Coordinates::Columns(self.xyz.clone()) },
            ignored_settings: self.ignore_setting.clone(),
            on: self.on.clone(),
            ..Roles::default()
        }
    }

    fn sheets(&self, options: Options) -> Result<Vec<Table>> {
        let read =
            |(index, path): (usize, &PathBuf)| read_beside(path, self.join_sheet.get(index), JOIN_SHEET, options);
        self.join.iter().enumerate().map(read).collect()
    }
}

/// How labelled tables become a cohort. The command declares the tables' paths.
#[derive(Clone, clap::Args)]
pub struct CohortArgs {
    #[command(flatten)]
    roles: RoleArgs,
    /// Do not use the ROIs' positions
    #[arg(long, conflicts_with = "xyz", help_heading = "Table")]
    no_coordinates: bool,
    /// The column of classes [default: label]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    label: Option<String>,
    /// The label that means disease, unless the labels are 0/1, true/false or yes/no. Several cut a grade in two
    #[arg(long, value_name = "LABEL,...", allow_hyphen_values = true, help_heading = "Table")]
    positive: Option<String>,
    /// The labels that mean no disease [default: all the others, where that is plain]
    #[arg(long, value_name = "LABEL,...", allow_hyphen_values = true, help_heading = "Table")]
    negative: Option<String>,
    /// Take the labels from this table, joined on patient, exam and ROI
    #[arg(long, value_name = "FILE", help_heading = "Table")]
    labels: Option<PathBuf>,
    /// The sheet that holds the labels
    #[arg(long, value_name = "NAME", requires = "labels", help_heading = "Table")]
    labels_sheet: Option<String>,
    /// A column whose groups, such as sites, no fold may split [default: the patient]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    group: Option<String>,
    /// Use only these features; * stands for any text
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Table")]
    features: Vec<String>,
    /// Take these columns as categories, even if they hold numbers [default: those that hold text]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Table")]
    categories: Vec<String>,
    /// Leave these columns out; * stands for any text
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Table")]
    drop: Vec<String>,
    #[command(flatten)]
    format: FormatArgs,
}

impl CohortArgs {
    /// Reads the tables as one cohort, and says on standard error which columns it used and left. With `trained`, the
    /// cohort has that model's features, classes and extractor settings.
    pub fn cohort(&self, paths: &[PathBuf], trained: Option<&Schema>) -> Result<Labelled> {
        self.read(paths)?.into_cohort(trained)
    }

    pub fn read(&self, paths: &[PathBuf]) -> Result<Input> {
        let mut roles = Roles {
            label: self.label.clone(),
            positive: self.positive.clone(),
            negative: self.negative.clone(),
            group: self.group.clone(),
            features: self.features.clone(),
            categories: self.categories.clone(),
            drop: self.drop.clone(),
            ..self.roles.roles()
        };
        if self.no_coordinates {
            roles.coordinates = Coordinates::None;
        }
        let missing = MissingCodes::new(&self.format.missing)?;
        let options = Options { keeps_text: &|name| roles.keeps_text(name), ..self.format.options(&missing) };
        let (mut tables, mut most_rows) = (Vec::new(), MAX_TRAINING_ROWS);
        for (index, path) in paths.iter().enumerate() {
            ensure!(
                !paths[..index].iter().any(|earlier| is_same_file(earlier, path)),
                "{} is given twice; give it once",
                path.display()
            );
            let table = super::read(path, Options { most_rows: MAX_TRAINING_ROWS, ..options }, decode)?;
            ensure!(table.len() <= most_rows, "there are too many rows to train on; the limit is {MAX_TRAINING_ROWS}");
            most_rows -= table.len();
            tables.push(table);
        }
        let labels =
            self.labels.as_ref().map(|path| read_beside(path, self.labels_sheet.as_ref(), LABELS_SHEET, options));
        let sheets = Sheets { labels: labels.transpose()?, joined: self.roles.sheets(options)? };
        Ok(Input { table: Table::stack(tables)?, sheets, roles })
    }
}

/// Labelled tables as they were read.
pub struct Input {
    pub table: Table,
    pub sheets: Sheets,
    pub roles: Roles,
}

impl Input {
    pub fn into_cohort(self, trained: Option<&Schema>) -> Result<Labelled> {
        let labelled = self.table.into_cohort(self.sheets, &self.roles, trained)?;
        output::say(&labelled.summary);
        Ok(labelled)
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
