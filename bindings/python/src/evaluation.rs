//! Figures on held-out patients, for a way of training or for a trained model.

use crate::errors::{Outcome, with_row};
use crate::keywords::Keywords;
use crate::model::Model;
use crate::table::Columns;
use crate::training::Input;
use crate::work::Work;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::Progress;
use roirisk::cohort::{Cohort, Schema};
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::Report;
use roirisk::study::evaluate::{self, CrossValidation, Estimate, Options, Rival};
use roirisk::table::Labelled;
use std::path::PathBuf;

/// A cohort, with what was asked about it.
struct Study {
    cohort: Cohort,
    rows: usize,
    notes: Vec<String>,
    options: Options,
    report: Option<PathBuf>,
}

/// The columns, the named models and the named subsets of features in `against`.
type Against<'py> = (Vec<String>, Vec<(String, Bound<'py, Model>)>, Vec<(String, Vec<String>)>);

impl Study {
    fn new(py: Python, table: Columns, keywords: &Keywords, trained: Option<&Schema>) -> Outcome<Self> {
        let report: Option<PathBuf> = keywords.take("report")?;
        report.iter().try_for_each(|path| destination::check(path, Kind::Report)).map_err(PyErr::from)?;
        let (mut input, (columns, models, subsets)) =
            (Input::new(py, table, keywords)?, keywords.or_default::<Against>("against")?);
        let mut against: Vec<Rival> =
            subsets.into_iter().map(|(name, patterns)| Rival::Features { name, patterns }).collect();
        for (name, model) in models {
            let model = &model.get().0;
            against.push(py.detach(|| Rival::of_model(name, model, &input.table, &input.sheets, &input.roles))?);
        }
        (input.roles.by, input.roles.against) = (keywords.or_default("by")?, columns);
        let (Labelled { cohort, places, strata, scores, .. }, notes) = input.into_cohort(py, trained)?;
        against.extend(scores.into_iter().map(|(name, values)| Rival::Score { name, values }));
        let options = Options {
            alphas: keywords.take("alphas")?.unwrap_or(Options::default().alphas),
            resamples: keywords.take("resamples")?,
            by: strata,
            against,
            describe: keywords.or_default("describe")? || report.is_some(),
            ..Options::default()
        };
        Ok(Self { cohort, rows: places.rows(), notes, options, report })
    }

    fn run<'py>(
        self,
        py: Python<'py>,
        keywords: Keywords,
        job: impl FnOnce(&Self, Progress) -> roirisk::Result<evaluate::Outcome> + Send + 'static,
    ) -> Outcome<Bound<'py, PyDict>> {
        let work = Work::new(&keywords)?;
        keywords.finish()?;
        let (outcome, study) = work.run(py, move |progress| Ok((job(&self, progress).map_err(with_row)?, self)))?;
        if let Some(path) = &study.report {
            let page = py.detach(|| Report::new(&[], study.options.seed, &study.cohort, &outcome).html())?;
            destination::write(path, Kind::Report, page.as_bytes()).map_err(PyErr::from)?;
        }
        Ok(study.into_dict(py, outcome)?)
    }

    fn into_dict(self, py: Python, outcome: evaluate::Outcome) -> PyResult<Bound<PyDict>> {
        let (dict, evaluation) = (PyDict::new(py), &outcome.evaluation);
        let lines = outcome.lines().into_iter().map(|line| {
            let Estimate { value, low, high } = line.estimate;
            (line.of, line.figure, line.alpha, value, low, high)
        });
        let risks = evaluation
            .places(&self.cohort, self.rows)
            .into_iter()
            .map(|place| place.map_or(f64::NAN, |place| evaluation.risks[place]));
        dict.set_item("lines", lines.collect::<Vec<_>>())?;
        dict.set_item("risks", PyArray1::from_iter(py, risks))?;
        dict.set_item("repeats", evaluation.repeats)?;
        dict.set_item("folds", evaluation.folds)?;
        dict.set_item("notes", [self.notes, evaluation.notes.clone()].concat())?;
        Ok(dict)
    }
}

#[pyfunction]
pub fn cross_validate<'py>(table: Columns, options: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyDict>> {
    let (py, keywords, usual) = (options.py(), Keywords::new(options)?, CrossValidation::default());
    let mut study = Study::new(py, table, &keywords, None)?;
    let settings = keywords.settings(&study.cohort.schema().features)?;
    (study.options.seed, study.options.compare) = (settings.seed, keywords.or_default("compare")?);
    let folds = keywords.take::<u64>("folds")?.map(|count| usize::try_from(count).unwrap_or(evaluate::LEAVE_ONE_OUT));
    let job = CrossValidation {
        folds: folds.unwrap_or(usual.folds),
        repeats: keywords.take("repeats")?.unwrap_or(usual.repeats),
        options: study.options.clone(),
        for_report: study.report.is_some(),
        ..usual
    };
    study.run(py, keywords, move |study, progress| job.run(&study.cohort, settings, progress))
}

#[pyfunction]
pub fn test<'py>(model: &Model, table: Columns, options: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyDict>> {
    let (py, model, keywords) = (options.py(), model.0.clone(), Keywords::new(options)?);
    let mut study = Study::new(py, table, &keywords, Some(&model.card().schema()))?;
    (study.options.seed, study.options.prevalence) = (keywords.or_default("seed")?, keywords.take("prevalence")?);
    let alpha = keywords.alpha()?;
    study.run(py, keywords, move |study, progress| {
        evaluate::Outcome::of_saved(model, &study.cohort, alpha, &study.options, progress)
    })
}
