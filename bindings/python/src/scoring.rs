//! Scores a table, or one patient's matrix.

use crate::errors::{Outcome, exception, with_row};
use crate::keywords::Keywords;
use crate::model::Model;
use crate::table::Columns;
use crate::work::Work;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::cohort::Patient;
use roirisk::limits::MAX_ROIS;
use roirisk::require;
use roirisk::score::Detail;
use roirisk::score::batch::{self, Options, Scores};
use roirisk::table::Exams;
use std::sync::{Mutex, PoisonError};

/// What outlives the table.
struct Scored {
    scores: Scores,
    notes: Vec<String>,
    /// The rows that get no risk because they enclose other ROIs.
    enclosing: Vec<usize>,
    /// The patient, the exam's name and the rows of each exam, if results for patients were asked for.
    exams: Vec<(String, Option<String>, Vec<usize>)>,
}

impl Scored {
    fn new(mut scores: Scores, exams: &Exams, flags_refusals: bool) -> roirisk::Result<Self> {
        if !flags_refusals && !scores.refusals.is_empty() {
            let hint = "With `refused=\"flag\"` the other exams are scored";
            let first = scores.refusals.swap_remove(0);
            return Err(if exams.len() > 1 { first.followed_by(hint) } else { first });
        }
        let identity = |exam| {
            let rows = exams.rows(exam);
            (exams.patient_name(rows[0]).into(), exams.exam_name(rows[0]).map(Into::into), rows.to_vec())
        };
        // A REDCap record's own row takes no part either.
        let encloses = |&row: &usize| !exams.measuring_flags(row).is_empty();
        Ok(Self {
            exams: (0..scores.exams.len()).map(identity).collect(),
            notes: exams.notes.iter().cloned().chain(batch::count_refused(exams, &scores)).collect(),
            enclosing: (0..exams.len()).flat_map(|exam| exams.enclosing_rows(exam)).filter(encloses).collect(),
            scores,
        })
    }

    fn into_dict(self, py: Python) -> PyResult<Bound<PyDict>> {
        let (Self { scores, notes, enclosing, exams }, dict) = (self, PyDict::new(py));
        let numbers =
            |labels: Vec<Option<bool>>| labels.iter().map(|label| label.map_or(f64::NAN, f64::from)).collect();
        let columns = [
            ("risk", scores.risks),
            ("positive", numbers(scores.labels)),
            ("expected_loss", scores.expected_losses),
            ("risk_error", scores.risk_errors),
            ("risk_low", scores.intervals.iter().map(|[low, _]| *low).collect()),
            ("risk_high", scores.intervals.iter().map(|[_, high]| *high).collect()),
            ("most_probable", numbers(scores.most_probable)),
            ("risk_alone", scores.alone_risks),
            ("baseline", scores.baselines),
            ("from_others", scores.from_others),
            ("values", scores.values),
            ("contributions", scores.contributions),
            ("biopsy_value", scores.biopsy_values),
        ];
        columns.into_iter().try_for_each(|(name, values)| dict.set_item(name, values.into_pyarray(py)))?;
        dict.set_item("flag_bits", PyArray1::from_iter(py, scores.flags.iter().map(|flags| flags.bits())))?;
        let exams = exams
            .into_iter()
            .zip(scores.exams)
            .map(|((patient, name, rows), exam)| (patient, name, rows, exam.any_positive, exam.count_distribution));
        dict.set_item("exams", exams.collect::<Vec<_>>())?;
        dict.set_item("suspect_features", scores.suspect_features)?;
        let refusals = scores.refusals.iter().map(|error| Ok(exception(py, error)?.into_value(py)));
        dict.set_item("refusals", refusals.collect::<PyResult<Vec<_>>>()?)?;
        dict.set_item("enclosing", enclosing)?;
        dict.set_item("notes", notes)?;
        Ok(dict)
    }
}

#[pyfunction]
pub fn score<'py>(model: &Model, table: Columns<'py>, options: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyDict>> {
    let (py, model, keywords) = (options.py(), model.0.clone(), Keywords::new(options)?);
    let roles = keywords.scoring_roles()?;
    let options = Options {
        whole: keywords.or_default("per_patient")?,
        intervals: keywords.or_default("intervals")?,
        explain: keywords.or_default("explain")?,
        biopsy_values: keywords.or_default("biopsy_value")?,
        ..keywords.scorer_options()?
    };
    let (work, missing, flags_refusals) =
        (Work::new(&keywords)?, keywords.missing_codes()?, keywords.flags_refusals()?);
    let sheets = keywords.joined(&missing)?;
    keywords.finish()?;
    let table = table.into_table(py, "the table", &missing)?;
    let table = py.detach(|| table.joined(sheets, &roles))?;

    // One exam is scored on this thread, which saves starting others and lets Ctrl-C stop the engine itself.
    let callback = work.clone_ref(py).into_callback();
    let alone = || -> roirisk::Result<Option<Scored>> {
        let exams = batch::exams(&model, &table, &roles)?;
        if exams.len() != 1 {
            return Ok(None);
        }
        let mut scorer = batch::scorer(&model, &options)?;
        scorer.set_progress(Some(callback));
        Scored::new(batch::score_with(&mut scorer, &exams, &options)?, &exams, flags_refusals).map(Some)
    };
    if let Some(scored) = (table.len() <= MAX_ROIS).then(|| py.detach(alone)).transpose()?.flatten() {
        work.report(py, 1.0)?;
        return Ok(scored.into_dict(py)?);
    }
    let scored = work.run(py, move |progress| {
        let exams = batch::exams(&model, &table, &roles)?;
        Scored::new(batch::score(&model, &exams, &options, progress)?, &exams, flags_refusals)
    })?;
    Ok(scored.into_dict(py)?)
}

/// A risk for a screen, from "<1%" to ">99%". Only a `known` one, from a biopsy, is "0%" or "100%". NaN is "not scored".
#[pyfunction]
#[pyo3(signature = (risk, known = false))]
pub fn risk_text(risk: f64, known: bool) -> &'static str {
    roirisk::score::risk_text(risk, known)
}

#[pyfunction]
pub fn level(name: &str) -> f64 {
    roirisk::cohort::level(name)
}

#[pyclass(frozen, module = "roirisk._native")]
pub struct Scorer {
    scorer: Mutex<roirisk::score::Scorer>,
    width: usize,
}

#[pymethods]
impl Scorer {
    #[new]
    fn new(model: &Model, columns: Vec<String>, options: &Bound<PyDict>) -> Outcome<Self> {
        let (keywords, mut scorer) = (Keywords::new(options)?, roirisk::score::Scorer::new(model.0.clone(), &columns)?);
        let Options { prevalence, engine, seed, .. } = keywords.scorer_options()?;
        prevalence.map(|prevalence| scorer.set_prevalence(prevalence)).transpose()?;
        scorer.set_engine(engine);
        scorer.set_seed(seed);
        scorer.set_progress(Some(Work::new(&keywords)?.into_callback()));
        keywords.finish()?;
        Ok(Self { scorer: Mutex::new(scorer), width: columns.len() })
    }

    fn feature_columns(&self) -> Vec<usize> {
        self.scorer.lock().unwrap_or_else(PoisonError::into_inner).feature_columns().to_vec()
    }

    fn risks<'py>(
        &self,
        py: Python<'py>,
        features: PyReadonlyArray2<f64>,
        xyz: Option<PyReadonlyArray2<f64>>,
        known: Option<Vec<Option<bool>>>,
    ) -> Outcome<Bound<'py, PyArray1<f64>>> {
        let features = by_row(&features, self.width, "features")?;
        let xyz = xyz.map(|xyz| by_row(&xyz, 3, "xyz")).transpose()?;
        let patient = Patient { features: &features, xyz_mm: xyz.as_deref(), known: known.as_deref().unwrap_or(&[]) };
        let risks = py.detach(|| {
            let mut scorer = self.scorer.lock().unwrap_or_else(PoisonError::into_inner);
            scorer.score(patient, Detail::Risks).map(|assessment| assessment.risks().to_vec())
        });
        Ok(risks.map_err(with_row)?.into_pyarray(py))
    }
}

fn by_row(matrix: &PyReadonlyArray2<f64>, width: usize, name: &str) -> Outcome<Vec<f64>> {
    let matrix = matrix.as_array();
    let found = matrix.ncols();
    require!(found == width, ColumnMismatch, "`{name}` has {found} columns, not {width}; give a row for each ROI");
    Ok(matrix.iter().copied().collect())
}
