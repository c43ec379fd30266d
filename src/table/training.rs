//! A labelled table as a cohort.

use super::categories::Categories;
use super::faults::Faults;
use super::features::{Reason, Survey};
use super::identity::{self, Identities};
use super::join::{self, Matched, Sheets};
use super::levels::{self, Strata};
use super::names::{bind, key, rejoined};
use super::roles::Keys;
use super::{Roles, Summary, Table, bookkeeping, extractor, labels};
use crate::cohort::{Cohort, Rows, Schema};
use crate::limits::MAX_TRAINING_ROWS;
use crate::setting::{CATEGORIES, DROP, GROUP, NO_COORDINATES};
use crate::{Error, Result, require};
use std::borrow::Cow;
use std::collections::HashSet;

/// A cohort, and how it was read. `cohort.source_rows()` are rows of the table.
#[derive(Debug)]
pub struct Labelled {
    pub cohort: Cohort,
    pub summary: Summary,
    pub places: Places,
    /// One for each of [`Roles::by`].
    pub strata: Vec<Strata>,
    /// The name of each of [`Roles::against`], and its value in each row.
    pub scores: Vec<(String, Vec<f64>)>,
}

/// What is left of a table once it is a cohort: where each row stood, and whose it is.
#[derive(Debug)]
pub struct Places {
    table: Table,
    keys: Keys,
}

impl Places {
    /// The number of rows in the table.
    pub fn rows(&self) -> usize {
        self.table.len()
    }

    /// Those of `patient`, `exam` and `roi` that the table has as text, each with this row's cell.
    pub fn identity(&self, row: usize) -> impl Iterator<Item = (&'static str, Cow<'_, str>)> {
        let roles = [("patient", self.keys.patient), ("exam", self.keys.exam), ("roi", self.keys.roi)].into_iter();
        let columns =
            roles.filter_map(|(role, column)| Some((role, column.filter(|&own| self.table.is_spelled(own))?)));
        columns.map(move |(role, column)| (role, self.table.text(row, column)))
    }

    /// Adds the table and the row to an error that is about one of the cohort's source rows.
    pub fn locate(&self, error: Error) -> Error {
        match error.roi().filter(|&row| row < self.rows()) {
            Some(row) => self.table.locate(error, row),
            None => error,
        }
    }
}

impl Table {
    /// The cohort to train on. With `trained` it is one to test that model on, and has its features, classes and
    /// extractor settings.
    pub fn into_cohort(self, sheets: Sheets, roles: &Roles, trained: Option<&Schema>) -> Result<Labelled> {
        assemble(self, sheets, roles, trained)
    }
}

fn assemble(table: Table, sheets: Sheets, roles: &Roles, trained: Option<&Schema>) -> Result<Labelled> {
    let (source, count) = (table.source(), table.len());
    require!(count > 0, InvalidData, "{source} has no rows; add one for each ROI");
    require!(
        count <= MAX_TRAINING_ROWS,
        LimitExceeded,
        "{source} has {count} rows, and the limit is {MAX_TRAINING_ROWS}"
    );
    let (mut table, sheet) = table.with_sheets(sheets, roles)?;
    let unasked = sheet.as_ref().map(|sheet| take_named(&mut table, sheet, roles, trained)).transpose()?;
    let (aside, mut notes) = bookkeeping::rows_aside(&table, "are left out, and count as unlabelled")?;
    let faults = &mut Faults::stopping(&aside);
    let keys = roles.keys(&table)?;
    let identities = Identities::new(&table, keys, &roles.patients, faults)?;
    notes.extend(shared_patients(&table, &identities));
    let (label, classes, labels) = read_labels(&table, sheet.as_ref(), roles, trained, &aside, &mut notes)?;
    let group = roles.column(&table, &roles.group, GROUP, &[])?;
    let groups = group.map(|column| identity::numbered(&table, column, "group", faults)).transpose()?;
    let strata =
        rejoined(&roles.by, table.names()).iter().map(|name| Strata::of(&table, name)).collect::<Result<_>>()?;
    let scores =
        roles.against.iter().map(|name| Ok((name.clone(), levels::scores(&table, name)?))).collect::<Result<_>>()?;

    let survey = Survey::new(&table, roles)?;
    let bound = trained.map(|trained| bind(&trained.features, table.names(), &source)).transpose()?;
    let is_bound = |column: usize| bound.as_ref().is_some_and(|bound| bound.contains(&column));
    let is_free = |column| survey.may_be_coordinate(column) && !is_bound(column);
    let position = roles.position(&table, is_free, &format!(", or pass {NO_COORDINATES}"))?;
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
            let mut reasons = vec![Some(Reason::NotInModel); table.width()];
            bound.iter().for_each(|&column| reasons[column] = None);
            taken.iter().for_each(|&(column, role)| reasons[column] = Some(Reason::Role(role)));
            (bound, reasons)
        }
        None => survey.choose(roles, &taken, &identities.patients)?,
    };
    let is_used = |row: usize| labels[row].is_some();
    let mut categories = match trained {
        Some(trained) => Categories::bind(&table, &columns, trained.levels.clone(), is_used)?,
        None => Categories::learn(&table, &columns, |column| survey.is_category(column), is_used)?,
    };
    notes.append(&mut categories.notes);
    let features: Vec<String> = columns.iter().map(|&column| table.names()[column].clone()).collect();
    let schema = match trained {
        Some(trained) => {
            notes.extend(extractor::check(&table, &trained.extractor_settings, &roles.ignored_settings, faults)?);
            trained.clone()
        }
        None => Schema {
            insisted: features.iter().filter(|name| survey.is_insisted(name)).cloned().collect(),
            features,
            levels: categories.levels.clone(),
            classes,
            extractor_settings: extractor::shared_settings(&table, &roles.ignored_settings)?,
        },
    };

    // A category that only unlabelled rows fill has no level, and so no text to refuse.
    let is_checked = |place: usize| trained.is_some() || !survey.is_category(columns[place]);
    let numbers = (0..columns.len()).filter(|&place| schema.levels[place].is_empty() && is_checked(place));
    let numbers: Vec<usize> = numbers.map(|place| columns[place]).collect();
    faults.check_numbers(&table, &numbers).map_err(|error| match (trained, error.roi()) {
        (None, Some(_)) => error.followed_by(format_args!(
            "If it is a category, say so with {CATEGORIES}; if it is no feature, leave it out with {DROP}"
        )),
        _ => error,
    })?;
    let mut values = table.take_numbers(&columns, faults);
    categories.write(&mut values);
    if let (Some(position), Some(xyz)) = (&position, &mut xyz_mm) {
        let is_measured = |row: usize| values[row * columns.len()..][..columns.len()].iter().any(|v| !v.is_nan());
        let remedy = &format!("give every ROI its position, or pass {NO_COORDINATES}");
        position.gaps(&table, xyz, |row| labels[row].is_some() && is_measured(row), remedy).try_for_each(Err)?;
        // The rows that still lack one are left out of the cohort.
        xyz.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    }
    let is_blank = |column: usize| table.names()[column].is_empty() && column > 0 && column + 1 == table.width();
    let left = reasons.into_iter().enumerate().filter(|(column, _)| !is_blank(*column));
    let left = left.filter_map(|(column, reason)| Some((table.called(column).into(), reason?)));
    let left = left.chain(unasked.into_iter().flatten().map(|name| (name, Reason::BesideLabels))).collect();
    let summary = Summary { features: schema.features.clone(), levels: schema.levels.clone(), left, notes };
    let exams = keys.exam.map(|_| identities.exams);
    let rows = Rows { values, xyz_mm, labels, patients: identities.patients, exams, groups };
    let places = Places { table, keys };
    let cohort = Cohort::new(schema, rows).map_err(|error| places.locate(error))?;
    Ok(Labelled { cohort, summary, places, strata, scores })
}

/// Adds the columns of the sheet of labels that the user or the model names, and gives the names of the others.
fn take_named(table: &mut Table, labels: &Matched, roles: &Roles, trained: Option<&Schema>) -> Result<Vec<String>> {
    let (sheet, label) = (&labels.sheet, roles.label_column(&labels.sheet)?);
    let features = trained.map_or_else(|| rejoined(&roles.features, sheet.names()), |trained| trained.features.clone());
    let mut wanted: HashSet<String> =
        features.iter().chain(&roles.group).chain(&roles.by).chain(&roles.against).map(|name| key(name)).collect();
    table.names().iter().for_each(|name| _ = wanted.remove(&key(name)));
    let is_wanted = |column: usize| column != label && wanted.contains(&key(&sheet.names()[column]));
    let own: HashSet<String> = table.names().iter().map(|name| key(name)).collect();
    let start = table.width();
    labels.add_to(table, is_wanted)?;
    // One that was fetched for another purpose must not become a feature.
    (start..table.width()).for_each(|column| table.doubt(column, Reason::BesideLabels));
    let others =
        (0..sheet.width()).filter(|column| *column != label && !labels.keys.contains(column) && !is_wanted(*column));
    Ok(others.map(|column| sheet.called(column).into_owned()).filter(|name| !own.contains(&key(name))).collect())
}

/// The table's own label column if it has one, the classes, and each row's label.
type Labels = (Option<usize>, [String; 2], Vec<Option<bool>>);

fn read_labels(
    table: &Table,
    joined: Option<&Matched>,
    roles: &Roles,
    trained: Option<&Schema>,
    left_out: &[bool],
    notes: &mut Vec<String>,
) -> Result<Labels> {
    let holder = joined.map_or(table, |joined| &joined.sheet);
    let faults = &mut Faults::stopping(if joined.is_some() { &[] } else { left_out });
    let column = roles.label_column(holder)?;
    join::check_not_spread(holder, column)?;
    let classes = match trained.filter(|_| roles.positive.is_none() && roles.negative.is_none()) {
        Some(trained) => trained.classes.clone(),
        None => labels::classes(holder, column, roles, faults)?,
    };
    notes.extend(labels::cut(&classes));
    let read = labels::read(holder, column, &classes, faults)?;
    let Some(Matched { sheet, rows, .. }) = joined else { return Ok((Some(column), classes, read)) };
    // A copy of the labels beside the measurements must not become a feature.
    let copy = table.find(&sheet.names()[column])?.filter(|&copy| !extractor::is_mask_value(table, copy));
    if copy.is_some() {
        notes.push(format!("the labels come from {}, and those in {} are not read", sheet.source(), table.source()));
    }
    let label = |(row, &matched): (usize, &Option<usize>)| read[matched?].filter(|_| left_out.get(row) != Some(&true));
    Ok((copy, classes, rows.iter().enumerate().map(label).collect()))
}

/// Two sites may each have a patient 1, which only the user can know.
fn shared_patients(table: &Table, identities: &Identities) -> Option<String> {
    let mut sources = vec![None; table.len()];
    let mut rows = identities.patients.iter().enumerate();
    let (row, _) =
        rows.find(|&(row, &patient)| *sources[patient].get_or_insert(table.source_of(row)) != table.source_of(row))?;
    Some(format!("the patient of {} is in an earlier table too, and counts as one person", table.place(row)))
}
