//! A table as exams to score.

use super::categories::Categories;
use super::faults::Faults;
use super::identity::Identities;
use super::roles::Keys;
use super::{Roles, Table, bind, bookkeeping, extractor, join, labels};
use crate::cohort::{Patient, Schema};
use crate::setting::{KNOWN, XYZ};
use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;
use std::collections::HashSet;

/// The rows of a table grouped by exam, with the model's features in the model's order. Labels are never read.
/// A fault in a row refuses its exam alone. A row that is no ROI, as one that encloses others, takes no part.
#[derive(Debug)]
pub struct Exams<'a> {
    table: &'a Table,
    keys: Keys,
    roi_flags: Option<usize>,
    identities: Identities,
    width: usize,
    /// The rows that take part, exam by exam.
    order: Vec<usize>,
    /// Where each exam starts in `order` and in the three arrays below, and where the last one ends.
    starts: Vec<usize>,
    values: Vec<f64>,
    xyz_mm: Option<Vec<f64>>,
    known: Vec<Option<bool>>,
    is_refused: Vec<bool>,
    /// Why exams are refused, by row.
    pub faults: Vec<Error>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl<'a> Exams<'a> {
    pub fn new(table: &'a Table, roles: &Roles, trained: &Schema, needs_coordinates: bool) -> Result<Self> {
        let keys = roles.keys_to_score(table)?;
        let columns = bind(&trained.features, table.names(), &table.source())?;
        let (aside, mut notes) = bookkeeping::rows_aside(table, "get no risk")?;
        let mut faults = Faults::collecting(&aside);
        let identities = Identities::new(table, keys, &roles.patients, &mut faults)?;
        notes.extend(extractor::check(table, &trained.extractor_settings, &roles.ignored_settings, &mut faults)?);
        let mut categories = Categories::bind(table, &columns, trained.levels.clone(), |row| !faults.is_left_out(row))?;
        let numbers = columns.iter().zip(&trained.levels).filter(|own| own.1.is_empty());
        faults.check_numbers(table, &numbers.map(|own| *own.0).collect::<Vec<_>>())?;
        let mut values = table.picked(&columns)?;
        table.missing().blank(&mut values);
        categories.write(&mut values);
        notes.append(&mut categories.notes);
        let xyz_mm =
            needs_coordinates.then(|| coordinates(table, roles, &columns, &values, &mut faults)).transpose()?;
        let known = roles.column(table, &roles.known, KNOWN, &["known"])?;
        known.map(|column| join::check_not_spread(table, column)).transpose()?;
        let known = known.map(|column| labels::read(table, column, &trained.classes, &mut faults)).transpose()?;

        let (mut order, mut starts) = (Vec::with_capacity(table.len()), vec![0]);
        for exam in 0..identities.exam_count() {
            order.extend(identities.rows(exam).iter().filter(|&&row| !faults.is_left_out(row)));
            starts.push(order.len());
        }
        Ok(Self {
            values: in_order(values, columns.len(), &order)?,
            xyz_mm: xyz_mm.map(|xyz| in_order(xyz, 3, &order)).transpose()?,
            known: known.map_or(Ok(Vec::new()), |known| in_order(known, 1, &order))?,
            roi_flags: table.find(extractor::ROI_FLAGS)?,
            is_refused: refused_exams(&identities, &faults),
            faults: faults.by_row.into_values().collect(),
            width: columns.len(),
            notes,
            table,
            keys,
            identities,
            order,
            starts,
        })
    }

    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The number of exams.
    pub fn len(&self) -> usize {
        self.identities.exam_count()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All the table's rows for an exam.
    pub fn rows(&self, exam: usize) -> &[usize] {
        self.identities.rows(exam)
    }

    /// The rows that take part in an exam, in the order of [`Self::patient`].
    pub fn scored_rows(&self, exam: usize) -> &[usize] {
        &self.order[self.starts[exam]..self.starts[exam + 1]]
    }

    /// The rows that take no part in an exam, since they enclose other ROIs or are no ROI.
    pub fn enclosing_rows(&self, exam: usize) -> impl Iterator<Item = usize> {
        self.rows(exam).iter().copied().filter(move |row| self.scored_rows(exam).binary_search(row).is_err())
    }

    /// Whether one of [`Self::faults`] is about this exam.
    pub fn is_refused(&self, exam: usize) -> bool {
        self.is_refused[exam]
    }

    pub fn patient(&self, exam: usize) -> Patient<'_> {
        let (start, count) = (self.starts[exam], self.scored_rows(exam).len());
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
    pub fn locate(&self, error: Error, exam: usize) -> Error {
        let row = error.roi().and_then(|roi| self.scored_rows(exam).get(roi));
        self.table.locate(error, *row.unwrap_or(&self.rows(exam)[0]))
    }
}

fn refused_exams(identities: &Identities, faults: &Faults) -> Vec<bool> {
    let doubtful: HashSet<usize> = faults.of_patients.iter().map(|&row| identities.patients[row]).collect();
    let is_doubtful = |exam: usize| doubtful.contains(&identities.patients[identities.rows(exam)[0]]);
    let mut is_refused: Vec<bool> = (0..identities.exam_count()).map(is_doubtful).collect();
    faults.by_row.keys().for_each(|&row| is_refused[identities.exams[row]] = true);
    is_refused
}

fn coordinates(
    table: &Table,
    roles: &Roles,
    features: &[usize],
    values: &[f64],
    faults: &mut Faults,
) -> Result<Vec<f64>> {
    let position = roles.position(table, |column| !features.contains(&column), "")?.ok_or_else(|| {
        let source = table.source();
        let message = format!("the model needs coordinates; give {source} the columns x, y and z in mm, or use {XYZ}");
        Error::new(ErrorKind::ColumnMismatch, message)
    })?;
    let xyz = position.read(table, faults)?;
    let is_measured = |row: usize| values[row * features.len()..][..features.len()].iter().any(|v| !v.is_nan());
    position
        .gaps(table, &xyz, is_measured, "the model needs the position of every ROI")
        .try_for_each(|error| faults.add_for_value(error))?;
    Ok(xyz)
}

fn in_order<T: Clone>(values: Vec<T>, width: usize, rows: &[usize]) -> Result<Vec<T>> {
    if rows.len() * width == values.len() && rows.is_sorted() {
        return Ok(values);
    }
    let mut ordered = Vec::new();
    ordered.try_reserve_exact(rows.len() * width)?;
    rows.iter().for_each(|row| ordered.extend_from_slice(&values[row * width..][..width]));
    Ok(ordered)
}
