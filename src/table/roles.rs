//! Which column says what.

use super::faults::Faults;
use super::names::{key, listed};
use super::{Table, extractor};
use crate::setting::{EXAM, LABEL, LABELS, NO_COORDINATES, ONE_PATIENT, PATIENT, ROI, ROW_PER_PATIENT, Setting, XYZ};
use crate::{Error, ErrorKind, Result, require};

/// The user's choices. A role with no column named goes to the column that has the role's name.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub patients: Patients,
    pub exam: Option<String>,
    pub roi: Option<String>,
    pub coordinates: Coordinates,
    pub label: Option<String>,
    /// The label that means disease. Needed unless the labels are 0/1, true/false or yes/no.
    pub positive: Option<String>,
    pub known: Option<String>,
    /// What a fold must not split, such as the site. No column has this role unless named.
    pub group: Option<String>,
    /// The only features to use. `*` stands for any text.
    pub features: Vec<String>,
    /// Columns to leave out. `*` stands for any text.
    pub drop: Vec<String>,
    /// Extractor settings that may differ.
    pub ignored_settings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Patients {
    /// The column `patient`, or else `subject`, or else LIFEx's `INFO_PatientID`.
    #[default]
    Usual,
    Column(String),
    /// Each row is another patient.
    OnePerRow,
    /// All rows are of one patient.
    One,
}

#[derive(Clone, Debug, Default)]
pub enum Coordinates {
    /// The columns `x`, `y` and `z`, or else pyradiomics' centre of mass, if there are any.
    #[default]
    Usual,
    /// Three columns, or two for ROIs in one plane.
    Columns(Vec<String>),
    None,
}

const PATIENT_NAMES: [&str; 3] = ["patient", "subject", extractor::LIFEX_PATIENT];
const ROI_NAMES: [&str; 2] = ["roi", extractor::LIFEX_ROI];
pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

/// Whether this key is the usual name of a role other than a coordinate.
pub(super) fn is_reserved(key: &str) -> bool {
    PATIENT_NAMES.contains(&key)
        || ROI_NAMES.contains(&key)
        || matches!(key, "exam" | "label" | "known" | extractor::ROI_FLAGS)
}

/// The columns that identify an ROI.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys {
    pub patient: Option<usize>,
    pub exam: Option<usize>,
    pub roi: Option<usize>,
}

/// Where the coordinates are.
pub(super) enum Position {
    Axes(Vec<usize>),
    /// One column of `(x, y, z)`.
    Tuple(usize),
}

impl Roles {
    /// Whether a column of this name must be kept as typed.
    pub fn keeps_text(&self, name: &str) -> bool {
        let name = key(name);
        let patient = if let Patients::Column(column) = &self.patients { Some(column) } else { None };
        let named = [&self.exam, &self.roi, &self.label, &self.known, &self.group].map(Option::as_ref);
        is_reserved(&name)
            || extractor::is_read(&name)
            || named.into_iter().chain([patient]).flatten().any(|own| key(own) == name)
    }

    pub(super) fn keys(&self, table: &Table) -> Result<Keys> {
        let patient = match &self.patients {
            Patients::Usual => Some(self.usual(table, &PATIENT_NAMES)?.ok_or_else(|| no_patient(table))?),
            Patients::Column(name) => Some(named(table, name, PATIENT)?),
            Patients::OnePerRow => None,
            Patients::One => {
                self.usual(table, &PATIENT_NAMES)?.map(|column| check_one_patient(table, column)).transpose()?;
                None
            }
        };
        let exam = self.column(table, &self.exam, EXAM, &["exam"])?;
        Ok(Keys { patient, exam, roi: self.column(table, &self.roi, ROI, &ROI_NAMES)? })
    }

    /// The keys of a table of labels, which may use the usual names where the measurements use others.
    pub(super) fn keys_of_labels(&self, labels: &Table) -> Result<Keys> {
        let find = |own: Option<&String>, usual| match own.map(|name| labels.find(name)).transpose()?.flatten() {
            Some(column) => Ok(Some(column)),
            None => self.usual(labels, usual),
        };
        let own = if let Patients::Column(name) = &self.patients { Some(name) } else { None };
        let patient = find(own, &PATIENT_NAMES)?;
        if patient.is_none() && matches!(self.patients, Patients::Usual | Patients::Column(_)) {
            let (source, own) = (labels.source(), own.map_or("patient", String::as_str));
            let message =
                format!("{source} has no column {own:?} to join the labels on; give its patient column that name");
            return Err(Error::new(ErrorKind::ColumnMismatch, message));
        }
        Ok(Keys { patient, exam: find(self.exam.as_ref(), &["exam"])?, roi: find(self.roi.as_ref(), &ROI_NAMES)? })
    }

    /// The column that `option` names, or else one with a usual name.
    pub(super) fn column(
        &self,
        table: &Table,
        own: &Option<String>,
        option: Setting,
        usual: &[&str],
    ) -> Result<Option<usize>> {
        own.as_ref().map_or_else(|| self.usual(table, usual), |name| named(table, name, option).map(Some))
    }

    fn usual(&self, table: &Table, names: &[&str]) -> Result<Option<usize>> {
        for name in names.iter().filter(|name| !self.drop.iter().any(|dropped| key(dropped) == **name)) {
            if let Some(column) = table.find(name)? {
                table.check_present(column)?;
                return Ok(Some(column));
            }
        }
        Ok(None)
    }

    pub(super) fn label_column(&self, table: &Table) -> Result<usize> {
        let (found, source) = (self.column(table, &self.label, LABEL, &["label"])?, table.source());
        let remedy = format!("name the column of classes with {LABEL}, or give a table of them with {LABELS}");
        let Some(column) = found else {
            return Err(Error::new(ErrorKind::ColumnMismatch, format!("{source} has no column \"label\"; {remedy}")));
        };
        require!(
            self.label.is_some() || !extractor::is_mask_value(table, column),
            ColumnMismatch,
            "in {source}, pyradiomics' \"Label\" is a mask value and not a class; {remedy}"
        );
        Ok(column)
    }

    /// `is_free` says whether a column with a usual name is not taken for something else.
    pub(super) fn position(&self, table: &Table, is_free: impl Fn(usize) -> bool) -> Result<Option<Position>> {
        match &self.coordinates {
            Coordinates::None => Ok(None),
            Coordinates::Columns(names) => {
                require!(matches!(names.len(), 2 | 3), InvalidArgument, "{XYZ} takes three columns, or two in a plane");
                let axes = names.iter().map(|name| named(table, name, XYZ)).collect::<Result<_>>()?;
                Ok(Some(Position::Axes(axes)))
            }
            Coordinates::Usual => {
                let found = AXES.iter().map(|axis| self.usual(table, &[axis])).collect::<Result<Vec<_>>>()?;
                let axes: Vec<usize> = found.into_iter().flatten().filter(|&column| is_free(column)).collect();
                require!(
                    axes.is_empty() || axes.len() == 3,
                    ColumnMismatch,
                    "of the coordinates x, y and z, {} has only {}; add the rest, name the coordinates with {XYZ}, \
                     or pass {NO_COORDINATES}",
                    table.source(),
                    listed(axes.iter().map(|&axis| &table.names()[axis]), 3)
                );
                if axes.is_empty() {
                    return Ok(self.usual(table, &[extractor::CENTRE_OF_MASS])?.map(Position::Tuple));
                }
                Ok(Some(Position::Axes(axes)))
            }
        }
    }
}

impl Position {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::Axes(columns) => columns,
            Self::Tuple(column) => std::slice::from_ref(column),
        }
    }

    /// Rows × 3, with NaN where a cell is empty or holds a code for a missing value.
    pub fn read(&self, table: &Table, faults: &mut Faults) -> Result<Vec<f64>> {
        let (mut values, width) = match self {
            Self::Axes(axes) => (table.as_typed(axes, faults)?, axes.len()),
            Self::Tuple(column) => (extractor::centres_of_mass(table, *column, faults)?, 3),
        };
        values.chunks_exact_mut(width).for_each(|position| table.missing().blank_position(position));
        Ok(if width == 3 { values } else { values.chunks_exact(2).flat_map(|xy| [xy[0], xy[1], 0.0]).collect() })
    }

    /// A fault for each needed row that lacks a coordinate.
    pub fn gaps(
        &self,
        table: &Table,
        xyz: &[f64],
        is_needed: impl Fn(usize) -> bool,
        remedy: &str,
    ) -> impl Iterator<Item = Error> {
        xyz.chunks_exact(3).enumerate().filter_map(move |(row, position)| {
            let axis = position.iter().position(|value| value.is_nan()).filter(|_| is_needed(row))?;
            let column = self.columns()[axis % self.columns().len()];
            Some(table.fault(row, column, format!("the coordinate is missing; {remedy}")))
        })
    }
}

fn named(table: &Table, name: &str, option: Setting) -> Result<usize> {
    let column = table.find(name)?.ok_or_else(|| {
        let message = format!("{option} names {name:?}, but {} has only {}", table.source(), columns_of(table));
        Error::new(ErrorKind::ColumnMismatch, message)
    })?;
    table.check_present(column)?;
    Ok(column)
}

fn no_patient(table: &Table) -> Error {
    let message = format!(
        "{} has no column \"patient\"; name the column that identifies the patient with {PATIENT}. If there \
         is none, pass {ROW_PER_PATIENT}, or {ONE_PATIENT} to score all rows together. Its columns are {}",
        table.source(),
        columns_of(table)
    );
    Error::new(ErrorKind::ColumnMismatch, message)
}

fn columns_of(table: &Table) -> String {
    listed(table.names().iter().filter(|name| !name.is_empty()).map(|name| format!("{name:.60}")), 12)
}

/// Scoring several patients as one would let each change the others' risks.
fn check_one_patient(table: &Table, column: usize) -> Result<()> {
    match (1..table.len()).find(|&row| table.text(row, column) != table.text(0, column)) {
        Some(row) => Err(table.fault(row, column, format!("this is a second patient; leave out {ONE_PATIENT}"))),
        None => Ok(()),
    }
}
