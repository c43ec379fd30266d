//! Binding a model to a host's columns, and scoring.

use std::sync::{Mutex, TryLockError};

use libc::{c_char, c_void, size_t};

use super::error::{roirisk_error, roirisk_status};
use super::explanation::roirisk_explanation;
use super::guard::guard;
use super::model::roirisk_model;
use super::patient::{MAX_COLUMNS, label_of, roirisk_patient};
use super::pointers::{Output, array, collected, create, object, optional_array, release, texts, unknown_constant};
use super::progress::{Callback, roirisk_progress};
use super::result::roirisk_result;
use crate::cohort::Patient;
use crate::limits::MAX_ROIS;
use crate::score::{Detail, Engine, Scorer};
use crate::{Error, ErrorKind, Result, require};

/// A `ROIRISK_ENGINE_*`: how a `separable` model is scored. The other methods are always exact.
pub type roirisk_engine = u32;

/// Exact up to a fixed number of ROIs, which depends on the model alone, and approximate above it.
pub const ROIRISK_ENGINE_AUTO: roirisk_engine = 0;
pub const ROIRISK_ENGINE_EXACT: roirisk_engine = 1;
/// Seeded sampling, with a stated error for each risk.
pub const ROIRISK_ENGINE_APPROXIMATE: roirisk_engine = 2;

/// A model bound to the host's columns, with settings and scratch memory. It keeps its model alive. It serves one
/// call at a time, and refuses a second during the first. Release it with `roirisk_scorer_free`.
pub struct roirisk_scorer {
    /// The lock is never waited for. It turns a host's race, which would give wrong risks, into an error.
    scorer: Mutex<Scorer>,
}

#[inline(always)]
pub(super) unsafe fn with_scorer<T>(
    scorer: *mut roirisk_scorer,
    work: impl FnOnce(&mut Scorer) -> Result<T>,
) -> Result<T> {
    let mut scorer = object(scorer, "scorer")?.scorer.try_lock().map_err(|refusal| {
        let message = match refusal {
            TryLockError::WouldBlock => "the scorer is in use by another call; give each thread its own",
            TryLockError::Poisoned(_) => "the scorer met an internal fault earlier; make a new one",
        };
        Error::new(ErrorKind::InvalidArgument, message)
    })?;
    work(&mut scorer)
}

unsafe fn with_patient<T>(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    work: impl FnOnce(&mut Scorer, Patient) -> Result<T>,
) -> Result<T> {
    with_scorer(scorer, |scorer| {
        let patient = object(patient, "patient")?;
        match &patient.exam {
            Some(exam) => exam.rows(scorer).and_then(|rows| work(scorer, rows.patient())),
            None => patient.view(scorer.column_count()).and_then(|patient| work(scorer, patient)),
        }
    })
}

/// Finds the model's features among the host's columns, by name, in any order and any letter case. Other columns are
/// ignored. A feature that is absent or named twice is an error that lists it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_new(
    model: *const roirisk_model,
    columns: *const *const c_char,
    column_count: size_t,
    scorer: *mut *mut roirisk_scorer,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let bind = || {
        let model = object(model, "model")?.model.clone();
        let columns = texts(columns, column_count, MAX_COLUMNS, "columns")?;
        Ok(roirisk_scorer { scorer: Mutex::new(Scorer::new(model, &columns)?) })
    };
    guard(error, || create(scorer, "scorer", bind))
}

/// The cost of a miss, between 0 and 1; a false alarm costs 1 - alpha. An ROI is labelled positive when its risk is
/// above 1 - alpha. The default is the model's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_set_alpha(
    scorer: *mut roirisk_scorer,
    alpha: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || with_scorer(scorer, |scorer| scorer.set_alpha(alpha)))
}

/// The share of ROIs that are positive where the model is used, between 0 and 1. The default is that of training,
/// except that plain lda-bayes assumes one half.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_set_prevalence(
    scorer: *mut roirisk_scorer,
    prevalence: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || with_scorer(scorer, |scorer| scorer.set_prevalence(prevalence)))
}

/// The seed from which the approximate engine starts, afresh for each patient. The default is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_set_seed(
    scorer: *mut roirisk_scorer,
    seed: u64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        with_scorer(scorer, |scorer| {
            scorer.set_seed(seed);
            Ok(())
        })
    })
}

/// The default is `ROIRISK_ENGINE_AUTO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_set_engine(
    scorer: *mut roirisk_scorer,
    engine: roirisk_engine,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let set = |scorer: &mut Scorer| {
        scorer.set_engine(match engine {
            ROIRISK_ENGINE_AUTO => Engine::Auto,
            ROIRISK_ENGINE_EXACT => Engine::Exact,
            ROIRISK_ENGINE_APPROXIMATE => Engine::Approximate,
            _ => return Err(unknown_constant(engine, "engine", "ROIRISK_ENGINE_")),
        });
        Ok(())
    };
    guard(error, || with_scorer(scorer, set))
}

/// Long work calls `progress` with `user` every few milliseconds, and fails with `ROIRISK_ERROR_CANCELLED` if asked
/// to stop. Quick work may end without a call. NULL removes the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_set_progress(
    scorer: *mut roirisk_scorer,
    progress: roirisk_progress,
    user: *mut c_void,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let set = |scorer: &mut Scorer| {
        let callback = Callback::new(progress, user);
        scorer.set_progress(callback.map(|callback| Box::new(move |done| callback.goes_on(done)) as _));
        Ok(())
    };
    guard(error, || with_scorer(scorer, set))
}

/// The short way: a label and a risk for each of one patient's ROIs. It allocates no memory unless the
/// patient has more ROIs than any before.
///
/// `features` is `roi_count` x the scorer's columns. `xyz_mm` is `roi_count` x 3, in LPS or RAS, or NULL if the model
/// needs no coordinates. An ROI with nothing measured gets `ROIRISK_LABEL_NONE` and a NaN risk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_score(
    scorer: *mut roirisk_scorer,
    roi_count: size_t,
    features: *const f64,
    xyz_mm: *const f64,
    labels: *mut i32,
    risks: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let score = |scorer: &mut Scorer| {
        require!(roi_count <= MAX_ROIS, LimitExceeded, "the patient has {roi_count} ROIs; the limit is {MAX_ROIS}");
        let patient = Patient {
            features: array(features, roi_count * scorer.column_count(), "features")?,
            xyz_mm: optional_array(xyz_mm, roi_count * 3, "xyz_mm")?,
            known: &[],
        };
        let (labels, risks) = (Output::new(labels, roi_count, "labels")?, Output::new(risks, roi_count, "risks")?);
        let assessment = scorer.score(patient, Detail::Risks)?;
        labels.fill(assessment.labels().map(label_of));
        risks.fill(assessment.risks().iter().copied());
        Ok(())
    };
    guard(error, || with_scorer(scorer, score))
}

/// The full way: the same labels and risks, with flags, stated errors, the patient's figures and an audit record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_score_patient(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    result: *mut *mut roirisk_result,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let score = |scorer: &mut Scorer, patient: Patient| {
        let model = scorer.model().clone();
        roirisk_result::new(&model, scorer.score(patient, Detail::Whole)?)
    };
    let either = || match &object(patient, "patient")?.exam {
        Some(exam) => with_scorer(scorer, |scorer| {
            let findings = exam.score(scorer)?;
            roirisk_result::of_findings(scorer.model(), exam, &findings)
        }),
        None => with_patient(scorer, patient, score),
    };
    guard(error, || create(result, "result", either))
}

/// Works out what each risk rests on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explain(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    explanation: *mut *mut roirisk_explanation,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let explain = |scorer: &mut Scorer, patient: Patient| {
        let explanation = scorer.explain(patient)?;
        let (columns, width) = (scorer.feature_columns(), scorer.column_count());
        let value = |at: usize| patient.features[at / columns.len() * width + columns[at % columns.len()]];
        let values = collected((0..explanation.contributions.len()).map(value))?;
        Ok(roirisk_explanation { explanation, values, feature_count: columns.len() })
    };
    guard(error, || create(explanation, "explanation", || with_patient(scorer, patient, explain)))
}

/// How much the patient's total expected loss would fall if `roi` were biopsied next. It is 0 where the label is
/// known, and NaN where the ROI has no risk. It costs two scorings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_biopsy_value(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    roi: size_t,
    value: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let weigh = |scorer: &mut Scorer, patient: Patient| {
        Output::new(value, 1, "value")?.fill([scorer.biopsy_value(patient, roi)?]);
        Ok(())
    };
    guard(error, || with_patient(scorer, patient, weigh))
}

/// `roirisk_biopsy_value` of every ROI. It costs a scoring for each, and one more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_biopsy_values(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    values: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let weigh = |scorer: &mut Scorer, patient: Patient| {
        let rois = collected(0..patient.known.len())?;
        Output::with_capacity(values, capacity, rois.len(), "values")?.fill(scorer.biopsy_values(patient, &rois)?);
        Ok(())
    };
    guard(error, || with_patient(scorer, patient, weigh))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_scorer_free(scorer: *mut roirisk_scorer) {
    release(scorer);
}
