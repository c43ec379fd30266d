//! A table as exams to score.

use super::identity::Identities;
use super::roles::Keys;
use super::{Roles, Table, extractor, features, labels};
use crate::cohort::{Patient, Schema};
use crate::setting::{KNOWN, XYZ};
use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;

/// The rows of a table grouped by exam, with the model's features in the model's order. Labels are never read.
#[derive(Debug)]
pub struct Exams<'a> {
    table: &'a Table,
    keys: Keys,
    roi_flags: Option<usize>,
    identities: Identities,
    width: usize,
    /// Where each exam's ROIs start in the three arrays below.
    starts: Vec<usize>,
    values: Vec<f64>,
    xyz_mm: Option<Vec<f64>>,
    known: Vec<Option<bool>>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl<'a> Exams<'a> {
    pub fn new(table: &'a Table, roles: &Roles, trained: &Schema, needs_coordinates: bool) -> Result<Self> {
        let keys = roles.keys(table)?;
        let columns = features::bind(table, &trained.features)?;
        let identities = Identities::new(table, keys, &roles.patients)?;
        let notes = extractor::check(table, &trained.extractor_settings, &roles.ignored_settings)?;
        let values = table.numbers(&columns)?;
        let width = columns.len();
        let xyz_mm = needs_coordinates.then(|| coordinates(table, roles, &columns, &values)).transpose()?;
        let known = roles.column(table, &roles.known, KNOWN, &["known"])?;
        let known = known.map(|column| labels::read(table, column, &trained.classes)).transpose()?;
        let sizes = (0..identities.exam_count()).map(|exam| identities.rows(exam).len());
        let starts = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        Ok(Self {
            values: by_exam(values, width, &identities)?,
            xyz_mm: xyz_mm.map(|xyz| by_exam(xyz, 3, &identities)).transpose()?,
            known: known.map_or(Ok(Vec::new()), |known| by_exam(known, 1, &identities))?,
            notes: notes.into_iter().chain(extractor::overlapping_rois(table)?).collect(),
            roi_flags: table.find(extractor::ROI_FLAGS)?,
            table,
            keys,
            identities,
            width,
            starts,
        })
    }

    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The number of exams.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The table's rows for an exam, in the order of its ROIs.
    pub fn rows(&self, exam: usize) -> &[usize] {
        self.identities.rows(exam)
    }

    pub fn patient(&self, exam: usize) -> Patient<'_> {
        let (start, count) = (self.starts[exam], self.rows(exam).len());
        let known = self.known.get(start..start + count).filter(|known| known.iter().any(Option::is_some));
        Patient {
            features: &self.values[start * self.width..][..count * self.width],
            xyz_mm: self.xyz_mm.as_ref().map(|xyz| &xyz[3 * start..][..3 * count]),
            known: known.unwrap_or(&[]),
        }
    }

    /// A row's patient as typed, or a number from 1 if the table has no such column.
    pub fn patient_name(&self, row: usize) -> Cow<'a, str> {
        match self.keys.patient {
            Some(column) => self.table.text(row, column),
            None => (self.identities.patients[row] + 1).to_string().into(),
        }
    }

    pub fn has_exam_names(&self) -> bool {
        self.keys.exam.is_some()
    }

    /// A row's exam as typed, if the table has such a column.
    pub fn exam_name(&self, row: usize) -> Option<Cow<'a, str>> {
        self.keys.exam.map(|column| self.table.text(row, column))
    }

    /// A row's ROI as typed, or its place in its exam, from 1, if the table has no such column.
    pub fn roi_name(&self, row: usize) -> Cow<'a, str> {
        match self.keys.roi {
            Some(column) => self.table.text(row, column),
            None => self.rows(self.identities.exams[row]).partition_point(|&own| own <= row).to_string().into(),
        }
    }

    /// The flags that measuring gave a row, with blanks between them.
    pub fn measuring_flags(&self, row: usize) -> Cow<'a, str> {
        self.roi_flags.map_or("".into(), |column| self.table.text(row, column))
    }

    /// An error from scoring an exam, with the row that it is about.
    pub fn locate(&self, error: &Error, exam: usize) -> Error {
        let rows = self.rows(exam);
        self.table.locate(error, error.roi().and_then(|roi| rows.get(roi).copied()).unwrap_or(rows[0]))
    }
}

fn coordinates(table: &Table, roles: &Roles, features: &[usize], values: &[f64]) -> Result<Vec<f64>> {
    let position = roles.position(table, |column| !features.contains(&column))?.ok_or_else(|| {
        let source = table.source();
        let message = format!("the model needs coordinates; give {source} the columns x, y and z in mm, or use {XYZ}");
        Error::new(ErrorKind::ColumnMismatch, message)
    })?;
    let xyz = position.read(table)?;
    let is_measured = |row: usize| values[row * features.len()..][..features.len()].iter().any(|v| !v.is_nan());
    position.check(table, &xyz, is_measured, "the model needs the position of every ROI")?;
    Ok(xyz)
}

fn by_exam<T: Clone>(values: Vec<T>, width: usize, identities: &Identities) -> Result<Vec<T>> {
    if identities.exams.is_sorted() {
        return Ok(values);
    }
    let mut grouped = Vec::new();
    grouped.try_reserve_exact(values.len())?;
    for row in (0..identities.exam_count()).flat_map(|exam| identities.rows(exam)) {
        grouped.extend_from_slice(&values[row * width..][..width]);
    }
    Ok(grouped)
}
