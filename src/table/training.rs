//! A labelled table as a cohort.

use super::extractor::Overlaps;
use super::faults::Faults;
use super::features::{Reason, Survey};
use super::identity::{self, Identities};
use super::names::{bind, listed};
use super::roles::Keys;
use super::{Roles, Table, extractor, labels};
use crate::cohort::{Cohort, Rows, Schema};
use crate::limits::MAX_TRAINING_ROWS;
use crate::setting::{DROP, GROUP, NO_COORDINATES};
use crate::{Error, Result, require};
use std::fmt;

/// A cohort, and how it was read. `cohort.source_rows()` are rows of the table.
#[derive(Debug)]
pub struct Labelled {
    pub cohort: Cohort,
    pub summary: Summary,
    pub places: Places,
}

/// What is left of a table once it is a cohort: where each row stood.
#[derive(Debug)]
pub struct Places(Table);

impl Places {
    /// Adds the table and the row to an error that is about one of the cohort's source rows.
    pub fn locate(&self, error: Error) -> Error {
        match error.roi().filter(|&row| row < self.0.len()) {
            Some(row) => self.0.locate(error, row),
            None => error,
        }
    }
}

/// What became of the columns and rows. It displays as a few lines for the user.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub features: Vec<String>,
    /// Every other column.
    pub left: Vec<(String, Reason)>,
    pub notes: Vec<String>,
}

impl Table {
    /// The cohort to train on. `labels` is a table to take the labels from, joined on patient, exam and ROI.
    pub fn into_cohort(self, labels: Option<&Table>, roles: &Roles) -> Result<Labelled> {
        assemble(self, labels, roles, None)
    }

    /// The cohort to test a trained model on: it has the features, classes and extractor settings of `trained`.
    pub fn into_cohort_for(self, labels: Option<&Table>, roles: &Roles, trained: &Schema) -> Result<Labelled> {
        assemble(self, labels, roles, Some(trained))
    }
}

fn assemble(mut table: Table, joined: Option<&Table>, roles: &Roles, trained: Option<&Schema>) -> Result<Labelled> {
    let (source, count) = (table.source(), table.len());
    require!(count > 0, InvalidData, "{source} has no rows; add one for each ROI");
    require!(
        count <= MAX_TRAINING_ROWS,
        LimitExceeded,
        "{source} has {count} rows, and the limit is {MAX_TRAINING_ROWS}"
    );
    let Overlaps { encloses, mut notes } = Overlaps::find(&table, "are left out, and count as unlabelled")?;
    let faults = &mut Faults::stopping(&encloses);
    let keys = roles.keys(&table)?;
    let identities = Identities::new(&table, keys, &roles.patients, faults)?;
    notes.extend(shared_patients(&table, &identities));
    let (label, classes, labels) = read_labels(&table, keys, joined, roles, trained, &encloses, &mut notes)?;
    let group = roles.column(&table, &roles.group, GROUP, &[])?;
    let groups = group.map(|column| identity::numbered(&table, column, "group", faults)).transpose()?;

    let survey = Survey::new(&table, roles)?;
    let bound = trained.map(|trained| bind(&trained.features, table.names(), &source)).transpose()?;
    let is_bound = |column: usize| bound.as_ref().is_some_and(|bound| bound.contains(&column));
    let position = roles.position(&table, |column| survey.may_be_coordinate(column) && !is_bound(column))?;
    let mut xyz_mm = position.as_ref().map(|position| position.read(&table, faults)).transpose()?;
    xyz_mm.take_if(|xyz| xyz.iter().all(|value| value.is_nan()));

    let known = roles.known.as_ref().map(|name| table.find(name)).transpose()?.flatten();
    let named = [(keys.patient, "patient"), (keys.exam, "exam"), (keys.roi, "ROI"), (label, "label")];
    let named = named.into_iter().chain([(group, "group"), (known, "known label")]);
    let mut taken: Vec<(usize, &str)> = named.filter_map(|(column, role)| Some((column?, role))).collect();
    let axes = position.iter().filter(|_| xyz_mm.is_some()).flat_map(|position| position.columns());
    taken.extend(axes.map(|&column| (column, "coordinates")));
    let (columns, reasons) = match bound {
        Some(bound) => {
            let mut reasons = vec![None; table.width()];
            taken.iter().for_each(|&(column, role)| reasons[column] = Some(Reason::Role(role)));
            (bound, reasons)
        }
        None => survey.choose(roles, &taken)?,
    };
    let schema = match trained {
        Some(trained) => {
            notes.extend(extractor::check(&table, &trained.extractor_settings, &roles.ignored_settings, faults)?);
            trained.clone()
        }
        None => Schema {
            features: columns.iter().map(|&column| table.names()[column].clone()).collect(),
            classes,
            extractor_settings: extractor::shared_settings(&table, &roles.ignored_settings)?,
        },
    };

    let values = table.take_numbers(&columns, faults).map_err(|error| match (trained, error.roi()) {
        (None, Some(_)) => error.followed_by(format_args!("If it is no feature, leave it out with {DROP}")),
        _ => error,
    })?;
    if let (Some(position), Some(xyz)) = (&position, &mut xyz_mm) {
        let is_measured = |row: usize| values[row * columns.len()..][..columns.len()].iter().any(|v| !v.is_nan());
        let remedy = &format!("give every ROI its position, or pass {NO_COORDINATES}");
        position.gaps(&table, xyz, |row| labels[row].is_some() && is_measured(row), remedy).try_for_each(Err)?;
        // The rows that still lack one are left out of the cohort.
        xyz.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    }
    let called = |column: usize| match table.names()[column].as_str() {
        "" => format!("column {}", column + 1),
        name => name.to_owned(),
    };
    let is_blank = |column: usize| table.names()[column].is_empty() && column > 0 && column + 1 == table.width();
    let left = reasons.into_iter().enumerate().filter(|(column, _)| !is_blank(*column));
    let left = left.filter_map(|(column, reason)| Some((called(column), reason?))).collect();
    let summary = Summary { features: schema.features.clone(), left, notes };
    let exams = keys.exam.map(|_| identities.exams);
    let rows = Rows { values, xyz_mm, labels, patients: identities.patients, exams, groups };
    let places = Places(table);
    let cohort = Cohort::new(schema, rows).map_err(|error| places.locate(error))?;
    Ok(Labelled { cohort, summary, places })
}

/// The table's own label column if it has one, the classes, and each row's label.
type Labels = (Option<usize>, [String; 2], Vec<Option<bool>>);

fn read_labels(
    table: &Table,
    keys: Keys,
    joined: Option<&Table>,
    roles: &Roles,
    trained: Option<&Schema>,
    left_out: &[bool],
    notes: &mut Vec<String>,
) -> Result<Labels> {
    let holder = joined.unwrap_or(table);
    let faults = &mut Faults::stopping(if joined.is_some() { &[] } else { left_out });
    let column = roles.label_column(holder)?;
    let classes = match (trained, &roles.positive) {
        (Some(trained), None) => trained.classes.clone(),
        (_, positive) => labels::classes(holder, column, positive.as_deref(), faults)?,
    };
    let read = labels::read(holder, column, &classes, faults)?;
    let Some(joined) = joined else { return Ok((Some(column), classes, read)) };
    let matches = labels::join((table, keys), (joined, roles.keys_of_labels(joined)?), notes)?;
    // A copy of the labels beside the measurements must not become a feature.
    let copy = table.find(&joined.names()[column])?.filter(|&copy| !extractor::is_mask_value(table, copy));
    if copy.is_some() {
        notes.push(format!("the labels come from {}, and those in {} are not read", joined.source(), table.source()));
    }
    let label = |(row, matched): (usize, Option<usize>)| read[matched?].filter(|_| left_out.get(row) != Some(&true));
    Ok((copy, classes, matches.into_iter().enumerate().map(label).collect()))
}

/// Two sites may each have a patient 1, which only the user can know.
fn shared_patients(table: &Table, identities: &Identities) -> Option<String> {
    let mut sources = vec![None; table.len()];
    let mut rows = identities.patients.iter().enumerate();
    let (row, _) =
        rows.find(|&(row, &patient)| *sources[patient].get_or_insert(table.source_of(row)) != table.source_of(row))?;
    Some(format!("the patient of {} is in an earlier table too, and counts as one person", table.place(row)))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Features ({}): {}", self.features.len(), listed(&self.features, 20))?;
        let mut reasons: Vec<Reason> = Vec::new();
        for (_, reason) in &self.left {
            if !reasons.contains(reason) {
                reasons.push(*reason);
            }
        }
        let names = |reason: Reason| listed(self.left.iter().filter(|left| left.1 == reason).map(|left| &left.0), 8);
        let (roles, others): (Vec<Reason>, Vec<Reason>) = reasons.iter().partition(|r| matches!(r, Reason::Role(_)));
        let roles: Vec<String> = roles.into_iter().map(|role| format!("{role} = {}", names(role))).collect();
        if !roles.is_empty() {
            write!(f, "\nRoles: {}", roles.join("; "))?;
        }
        others.into_iter().try_for_each(|reason| write!(f, "\nLeft out ({reason}): {}", names(reason)))?;
        self.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}
