//! Whose ROI each row is.

use super::Table;
use super::faults::Faults;
use super::number::{is_missing, without_zero_fraction};
use super::roles::{Keys, Patients};
use crate::limits::MAX_ROIS;
use crate::setting::EXAM;
use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;
use std::collections::HashMap;

/// Patients and exams, numbered from 0 in order of appearance.
#[derive(Clone, Debug)]
pub(super) struct Identities {
    pub patients: Vec<usize>,
    /// No two patients share an exam's number.
    pub exams: Vec<usize>,
    /// The rows, exam by exam.
    order: Vec<usize>,
    /// Where each exam starts in `order`, and where the last one ends.
    starts: Vec<usize>,
}

impl Identities {
    pub fn new(table: &Table, keys: Keys, rule: &Patients, faults: &mut Faults) -> Result<Self> {
        keys.patient.or(keys.roi).map(|column| check_identifiers(table, column, faults)).transpose()?;
        let patients = match (keys.patient, rule) {
            (Some(column), _) => numbered(table, column, "patient", faults)?,
            (None, Patients::One) => vec![0; table.len()],
            (None, _) => (0..table.len()).collect(),
        };
        let exams = match keys.exam {
            Some(column) => exams(table, column, &patients, faults)?,
            None => patients.clone(),
        };
        let mut starts = vec![0; exams.iter().max().map_or(1, |last| last + 2)];
        exams.iter().for_each(|exam| starts[exam + 1] += 1);
        (1..starts.len()).for_each(|exam| starts[exam] += starts[exam - 1]);
        let (mut order, mut next) = (vec![0; exams.len()], starts.clone());
        for (row, &exam) in exams.iter().enumerate() {
            order[next[exam]] = row;
            next[exam] += 1;
        }
        let identities = Self { patients, exams, order, starts };
        identities.check_rois(table, keys.roi, faults)?;
        Ok(identities)
    }

    pub fn exam_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of an exam, in the table's order.
    pub fn rows(&self, exam: usize) -> &[usize] {
        &self.order[self.starts[exam]..self.starts[exam + 1]]
    }

    fn check_rois(&self, table: &Table, column: Option<usize>, faults: &mut Faults) -> Result<()> {
        let mut names = Vec::new();
        for rows in (0..self.exam_count()).map(|exam| self.rows(exam)).filter(|rows| rows.len() > 1) {
            if rows.len() > MAX_ROIS {
                let count = rows.len();
                let message =
                    format!("this exam has {count} ROIs, and the limit is {MAX_ROIS}; check the patient column");
                faults.add(table.locate(Error::new(ErrorKind::LimitExceeded, message), rows[0]))?;
                continue;
            }
            let Some(column) = column else { continue };
            names.clear();
            names.extend(rows.iter().map(|&row| (table.text(row, column), row)).filter(|name| !name.0.is_empty()));
            names.sort_unstable();
            if let Some([first, second]) = names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let message = format!(
                    "the patient has this ROI already, in {}; delete one, or tell their exams apart with {EXAM}",
                    table.place(first.1)
                );
                faults.add(table.fault(second.1, column, message))?;
            }
        }
        Ok(())
    }
}

/// What two spellings of one identifier share, after a spreadsheet or a data frame has been at it.
pub(super) fn loose(cell: &str) -> String {
    without_zero_fraction(cell.trim_start_matches('\'')).to_lowercase()
}

/// A number for each distinct cell of a column, none of which may be missing.
pub(super) fn numbered(table: &Table, column: usize, what: &str, faults: &mut Faults) -> Result<Vec<usize>> {
    if !table.is_spelled(column) && (0..table.len()).all(|row| !table.value(row, column).is_nan()) {
        return Ok(numbered_by_value(table, column));
    }
    let mut numbers: Vec<usize> = Vec::with_capacity(table.len());
    let (mut firsts, mut above) = (HashMap::<String, usize>::new(), Cow::Borrowed(""));
    for row in 0..table.len() {
        let cell = table.text(row, column);
        if is_missing(&cell) {
            // The row may be anyone's, so no exam is known to be whole.
            return Err(table.fault(row, column, format!("the {what} is missing; fill it in on every row")));
        }
        if cell == above {
            numbers.push(numbers[row - 1]);
            continue;
        }
        let count = firsts.len();
        let first = *firsts.entry(loose(&cell)).or_insert(row);
        if first != row && without_zero_fraction(&table.text(first, column)) != without_zero_fraction(&cell) {
            faults.add_for_patient(respelled(table, row, column, first, what))?;
        }
        numbers.push(if first == row { count } else { numbers[first] });
        above = cell;
    }
    Ok(numbers)
}

/// A data frame's numbers have no spelling to compare, and formatting them would cost more than scoring the rows.
fn numbered_by_value(table: &Table, column: usize) -> Vec<usize> {
    let values: Vec<f64> = (0..table.len()).map(|row| table.value(row, column) + 0.0).collect();
    let (is_sorted, mut known) = (values.is_sorted(), HashMap::new());
    let mut numbers = Vec::with_capacity(values.len());
    for (index, run) in values.chunk_by(|a, b| a == b).enumerate() {
        let count = known.len();
        let number = if is_sorted { index } else { *known.entry(run[0].to_bits()).or_insert(count) };
        numbers.extend(std::iter::repeat_n(number, run.len()));
    }
    numbers
}

fn respelled(table: &Table, row: usize, column: usize, first: usize, what: &str) -> Error {
    let place = table.place(first);
    let message = format!("the {what} is that of {place} in another letter case; spell them alike, or further apart");
    table.fault(row, column, message)
}

fn exams(table: &Table, column: usize, patients: &[usize], faults: &mut Faults) -> Result<Vec<usize>> {
    let mut numbers: Vec<usize> = Vec::with_capacity(table.len());
    let (mut firsts, mut is_named) = (HashMap::new(), vec![None; table.len()]);
    for (row, &patient) in patients.iter().enumerate() {
        let cell = table.text(row, column);
        if row > 0 && patient == patients[row - 1] && cell == table.text(row - 1, column) {
            numbers.push(numbers[row - 1]);
            continue;
        }
        let named = !is_missing(&cell);
        if *is_named[patient].get_or_insert(named) != named {
            let message = "the patient has rows with an exam and rows without; fill it in";
            faults.add_for_patient(table.fault(row, column, message))?;
        }
        let count = firsts.len();
        numbers.push(*firsts.entry((patient, if named { loose(&cell) } else { String::new() })).or_insert(count));
    }
    Ok(numbers)
}

/// Refuses what a spreadsheet leaves in a column of identifiers that is none.
fn check_identifiers(table: &Table, column: usize, faults: &mut Faults) -> Result<()> {
    let is_summary = |row: &usize| {
        let cell = table.text(*row, column).trim_end_matches(':').to_lowercase();
        ["total", "totals", "grand total", "sum", "mean", "average", "median"].contains(&cell.as_str())
    };
    for row in (table.len().saturating_sub(5)..table.len()).filter(is_summary) {
        faults.add(table.fault(row, column, "this row sums up the others and is no ROI; delete it"))?;
    }
    let is_rounded = |&row: &usize| table.value(row, column) >= 1e11 && table.text(row, column).contains("E+");
    let message = "a spreadsheet has rounded this identifier, which can merge patients; export it as text";
    (0..table.len()).filter(is_rounded).try_for_each(|row| faults.add_for_patient(table.fault(row, column, message)))
}
