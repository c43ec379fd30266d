//! Training and evaluation, from a labelled table.

use crate::errors::{Outcome, with_row};
use crate::keywords::Keywords;
use crate::model::Model;
use crate::table::Columns;
use crate::work::Work;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::cohort::{Cohort, Schema};
use roirisk::study::evaluate::{self, CrossValidation, Evaluation, Options};
use roirisk::table::{Labelled, Sheets};

/// A cohort, the number of rows in its table, and what the user should know of how it was read.
struct Read {
    cohort: Cohort,
    rows: usize,
    notes: Vec<String>,
}

fn read(py: Python, table: Columns, keywords: &Keywords, trained: Option<Schema>) -> Outcome<Read> {
    let (roles, missing) = (keywords.cohort_roles()?, keywords.missing_codes()?);
    let table = table.into_table(py, "the table", &missing)?;
    let labels = keywords.take::<Columns>("labels")?;
    let (labels, rows) = (labels.map(|labels| labels.into_table(py, "`labels`", &missing)).transpose()?, table.len());
    let sheets = Sheets { labels, joined: keywords.joined(&missing)? };
    let Labelled { cohort, summary, .. } = py.detach(|| match &trained {
        Some(trained) => table.into_cohort_for(sheets, &roles, trained),
        None => table.into_cohort(sheets, &roles),
    })?;
    Ok(Read { cohort, rows, notes: summary.surprises(trained.is_some() || !roles.features.is_empty()) })
}

#[pyfunction]
pub fn train(py: Python, table: Columns, options: &Bound<PyDict>) -> Outcome<(Model, Vec<String>)> {
    let keywords = Keywords::new(options)?;
    let Read { cohort, mut notes, .. } = read(py, table, &keywords, None)?;
    let (settings, work) = (keywords.card_settings(&cohort.schema().features)?, Work::new(&keywords)?);
    keywords.finish()?;
    let model = work.run(py, move |progress| roirisk::train::train(&cohort, &settings, progress).map_err(with_row))?;
    notes.extend_from_slice(&model.card().notes);
    Ok((Model(model.into()), notes))
}

#[pyfunction]
pub fn cross_validate<'py>(table: Columns, options: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyDict>> {
    let (py, keywords) = (options.py(), Keywords::new(options)?);
    let read = read(py, table, &keywords, None)?;
    let settings = keywords.settings(&read.cohort.schema().features)?;
    let options = Options { compare: keywords.or_default("compare")?, ..figures(&keywords, settings.seed)? };
    let usual = CrossValidation::default();
    let folds = keywords.take::<u64>("folds")?.map(|count| usize::try_from(count).unwrap_or(evaluate::LEAVE_ONE_OUT));
    let (job, work) =
        (CrossValidation { folds: folds.unwrap_or(usual.folds), options, ..usual }, Work::new(&keywords)?);
    keywords.finish()?;
    let (evaluation, read) = work
        .run(py, move |progress| Ok((job.run(&read.cohort, settings, progress).map_err(with_row)?.evaluation, read)))?;
    Ok(into_dict(py, read, evaluation)?)
}

#[pyfunction]
pub fn test<'py>(model: &Model, table: Columns, options: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyDict>> {
    let (py, model, keywords) = (options.py(), model.0.clone(), Keywords::new(options)?);
    let read = read(py, table, &keywords, Some(model.card().schema()))?;
    let (alpha, options) = (keywords.take("alpha")?, figures(&keywords, keywords.or_default("seed")?)?);
    let work = Work::new(&keywords)?;
    keywords.finish()?;
    let (evaluation, read) = work.run(py, move |progress| {
        Ok((evaluate::of_model(&model, &read.cohort, alpha, &options, progress).map_err(with_row)?, read))
    })?;
    Ok(into_dict(py, read, evaluation)?)
}

fn figures(keywords: &Keywords, seed: u64) -> PyResult<Options> {
    let alphas = keywords.take("alphas")?.unwrap_or(Options::default().alphas);
    Ok(Options { alphas, resamples: keywords.take("resamples")?, seed, compare: false })
}

fn into_dict(py: Python, read: Read, evaluation: Evaluation) -> PyResult<Bound<PyDict>> {
    let (dict, mut risks) = (PyDict::new(py), vec![f64::NAN; read.rows]);
    read.cohort.source_rows().iter().zip(&evaluation.risks).for_each(|(&row, &risk)| risks[row] = risk);
    let lines = evaluation
        .lines()
        .into_iter()
        .map(|line| (line.of, line.figure, line.alpha, line.estimate.value, line.estimate.low, line.estimate.high));
    dict.set_item("lines", lines.collect::<Vec<_>>())?;
    dict.set_item("risk", risks.into_pyarray(py))?;
    dict.set_item("folds", evaluation.folds)?;
    dict.set_item("notes", [read.notes, evaluation.notes].concat())?;
    Ok(dict)
}
