//! Training and adapting, from a labelled table.

use crate::errors::{Outcome, with_row};
use crate::keywords::Keywords;
use crate::model::Model;
use crate::table::Columns;
use crate::work::Work;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::cohort::Schema;
use roirisk::table::{Labelled, Roles, Sheets, Table};

/// A labelled table as it was given.
pub struct Input {
    pub table: Table,
    pub sheets: Sheets,
    pub roles: Roles,
}

impl Input {
    pub fn new(py: Python, table: Columns, keywords: &Keywords) -> Outcome<Self> {
        let (roles, missing) = (keywords.cohort_roles()?, keywords.missing_codes()?);
        let table = table.into_table(py, "the table", &missing)?;
        let labels = keywords.take::<Columns>("labels")?.map(|labels| labels.into_table(py, "`labels`", &missing));
        Ok(Self { table, sheets: Sheets { labels: labels.transpose()?, joined: keywords.joined(&missing)? }, roles })
    }

    /// Also gives what the user should know of how it was read.
    pub fn into_cohort(self, py: Python, trained: Option<&Schema>) -> Outcome<(Labelled, Vec<String>)> {
        let Self { table, sheets, roles } = self;
        let labelled = py.detach(|| table.into_cohort(sheets, &roles, trained))?;
        let notes = labelled.summary.surprises(trained.is_some() || !roles.features.is_empty());
        Ok((labelled, notes))
    }
}

#[pyfunction]
pub fn train(py: Python, table: Columns, options: &Bound<PyDict>) -> Outcome<(Model, Vec<String>)> {
    let keywords = Keywords::new(options)?;
    let (Labelled { cohort, .. }, mut notes) = Input::new(py, table, &keywords)?.into_cohort(py, None)?;
    let (settings, work) = (keywords.card_settings(&cohort.schema().features)?, Work::new(&keywords)?);
    keywords.finish()?;
    let model = work.run(py, move |progress| roirisk::train::train(&cohort, &settings, progress).map_err(with_row))?;
    notes.extend_from_slice(&model.card().notes);
    Ok((Model(model.into()), notes))
}

#[pyfunction]
pub fn adapt(py: Python, model: &Model, table: Columns, options: &Bound<PyDict>) -> Outcome<(Model, Vec<String>)> {
    let (parent, keywords) = (model.0.clone(), Keywords::new(options)?);
    let (Labelled { cohort, .. }, read) =
        Input::new(py, table, &keywords)?.into_cohort(py, Some(&parent.card().schema()))?;
    let (version, seed, work) =
        (keywords.take::<String>("version")?, keywords.or_default("seed")?, Work::new(&keywords)?);
    keywords.finish()?;
    let (model, notes) = work.run(py, move |progress| {
        roirisk::study::adapt::adapt(&parent, &cohort, version.as_deref(), seed, progress).map_err(with_row)
    })?;
    Ok((Model(model.into()), [read, notes].concat()))
}
