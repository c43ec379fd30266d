//! Reading a patient's result.

use std::ffi::CString;

use libc::{c_char, size_t};

use super::error::{roirisk_error, roirisk_status};
use super::flags::{MEASURED_SHIFT, roirisk_flags};
use super::guard::guard;
use super::patient::label_of;
use super::pointers::{collected, give, give_all, object, release};
use super::scorer::{ROIRISK_ENGINE_APPROXIMATE, ROIRISK_ENGINE_EXACT, roirisk_engine};
use super::texts::{Texts, c_string};
use super::version::roirisk_version;
use crate::Result;
use crate::exam::{Exam, Findings};
use crate::model::Model;
use crate::score::words::risk_c_text;
use crate::score::{Assessment, is_settled};

/// One patient's answers. It never changes, so any threads may read it. Release it with `roirisk_result_free`.
pub struct roirisk_result {
    rois: Vec<Roi>,
    count_distribution: Vec<f64>,
    any_positive: f64,
    /// Whether biopsies have settled `any_positive`.
    is_settled: bool,
    notes: Texts,
    suspect_feature: Option<CString>,
    fingerprint: CString,
    alpha: f64,
    prevalence: f64,
    seed: u64,
    engine: roirisk_engine,
}

struct Roi {
    label: i32,
    most_probable_label: i32,
    flags: roirisk_flags,
    risk: f64,
    risk_error: f64,
    interval: [f64; 2],
    expected_loss: f64,
}

impl roirisk_result {
    pub(super) fn of_findings(model: &Model, exam: &Exam, findings: &Findings) -> Result<Self> {
        let (any_positive, notes) = (findings.any_positive, Texts::new(&findings.notes)?);
        let mut result = Self { any_positive, notes, ..Self::new(model, &findings.assessment)? };
        for ((roi, flags), measured) in result.rois.iter_mut().zip(&findings.flags).zip(&exam.measured().rois) {
            roi.flags = flags.bits() | measured.flags.0 << MEASURED_SHIFT;
        }
        Ok(result)
    }

    pub(super) fn new(model: &Model, assessment: &Assessment) -> Result<Self> {
        let decisions = assessment.labels().zip(assessment.most_probable()).zip(assessment.expected_losses());
        let rois = decisions.enumerate().map(|(roi, ((label, most_probable), expected_loss))| Roi {
            label: label_of(label),
            most_probable_label: label_of(most_probable),
            flags: assessment.flags()[roi].bits(),
            risk: assessment.risks()[roi],
            risk_error: assessment.risk_errors()[roi],
            interval: assessment.intervals()[roi],
            expected_loss,
        });
        Ok(Self {
            rois: collected(rois)?,
            count_distribution: collected(assessment.count_distribution().iter().copied())?,
            any_positive: assessment.any_positive(),
            is_settled: is_settled(assessment.risks(), assessment.flags()),
            notes: Texts::default(),
            suspect_feature: assessment.suspect_feature().map(|feature| c_string(&model.card().features[feature].name)),
            fingerprint: c_string(model.fingerprint()),
            alpha: assessment.alpha(),
            prevalence: assessment.prevalence(),
            seed: assessment.seed(),
            engine: if assessment.is_approximate() { ROIRISK_ENGINE_APPROXIMATE } else { ROIRISK_ENGINE_EXACT },
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_roi_count(
    result: *const roirisk_result,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(result, "result")?.rois.len()))
}

/// For each ROI, the `ROIRISK_LABEL_*` of least expected loss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_labels(
    result: *const roirisk_result,
    labels: *mut i32,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(labels, capacity, "labels", object(result, "result")?.rois.iter().map(|roi| roi.label)))
}

/// For each ROI, the probability that it is positive, given all the ROIs. NaN where the label is `ROIRISK_LABEL_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_risks(
    result: *const roirisk_result,
    risks: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(risks, capacity, "risks", object(result, "result")?.rois.iter().map(|roi| roi.risk)))
}

/// For each ROI, the low end of its risk's 95% interval, which allows for the limited training data. NaN where the risk
/// is, and unless the card has `ROIRISK_CARD_HAS_INTERVALS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_risk_lows(
    result: *const roirisk_result,
    lows: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(lows, capacity, "lows", object(result, "result")?.rois.iter().map(|roi| roi.interval[0])))
}

/// The high ends of the same intervals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_risk_highs(
    result: *const roirisk_result,
    highs: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(highs, capacity, "highs", object(result, "result")?.rois.iter().map(|roi| roi.interval[1]))
    })
}

/// For each ROI, the standard error of the calculation of its risk. It is 0 from an exact engine, however little the
/// model was trained on: show a reader the interval instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_risk_errors(
    result: *const roirisk_result,
    errors: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(errors, capacity, "errors", object(result, "result")?.rois.iter().map(|roi| roi.risk_error))
    })
}

/// For each ROI, the expected loss of its label. NaN where the risk is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_expected_losses(
    result: *const roirisk_result,
    losses: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(losses, capacity, "losses", object(result, "result")?.rois.iter().map(|roi| roi.expected_loss))
    })
}

/// For each ROI, its flags. Show them beside the risk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_flags(
    result: *const roirisk_result,
    flags: *mut roirisk_flags,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(flags, capacity, "flags", object(result, "result")?.rois.iter().map(|roi| roi.flags)))
}

/// The name of the feature behind `ROIRISK_FLAG_SUSPECT_UNITS`, or NULL if no ROI has that flag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_suspect_feature(
    result: *const roirisk_result,
    name: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let feature = object(result, "result")?.suspect_feature.as_deref();
        give(name, "name", feature.map_or(std::ptr::null(), |feature| feature.as_ptr()))
    })
}

/// The probability that at least one ROI is positive. It is NaN when an ROI has no risk and no other is surely
/// positive, so that no patient looks healthy for want of a measurement.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_any_positive(
    result: *const roirisk_result,
    probability: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(probability, "probability", object(result, "result")?.any_positive))
}

/// That probability, as `roirisk_risk_text` spells it. It is "0%" or "100%" only if biopsies have settled it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_any_positive_text(
    result: *const roirisk_result,
    text: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let result = object(result, "result")?;
        give(text, "text", risk_c_text(result.any_positive, result.is_settled).as_ptr())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_note_count(
    result: *const roirisk_result,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(result, "result")?.notes.pointers().len()))
}

/// What a reader should know of an exam of measured ROIs, such as a segment that was not scored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_notes(
    result: *const roirisk_result,
    notes: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(notes, capacity, "notes", object(result, "result")?.notes.pointers()))
}

/// ROIs + 1 values: the probability that exactly k are positive, from k = 0. An ROI with no risk is not counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_count_distribution(
    result: *const roirisk_result,
    probabilities: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(probabilities, capacity, "probabilities", object(result, "result")?.count_distribution.iter().copied())
    })
}

/// The most probable labelling of all the ROIs together, whatever alpha is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_most_probable_labels(
    result: *const roirisk_result,
    labels: *mut i32,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(labels, capacity, "labels", object(result, "result")?.rois.iter().map(|roi| roi.most_probable_label))
    })
}

/// The release that made this result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_library_version(
    result: *const roirisk_result,
    version: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || object(result, "result").and_then(|_| give(version, "version", roirisk_version())))
}

/// The model's `ROIRISK_CARD_FINGERPRINT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_model_fingerprint(
    result: *const roirisk_result,
    fingerprint: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(fingerprint, "fingerprint", object(result, "result")?.fingerprint.as_ptr()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_alpha(
    result: *const roirisk_result,
    alpha: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(alpha, "alpha", object(result, "result")?.alpha))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_prevalence(
    result: *const roirisk_result,
    prevalence: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(prevalence, "prevalence", object(result, "result")?.prevalence))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_seed(
    result: *const roirisk_result,
    seed: *mut u64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(seed, "seed", object(result, "result")?.seed))
}

/// The engine that ran: exact or approximate, never auto.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_engine(
    result: *const roirisk_result,
    engine: *mut roirisk_engine,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(engine, "engine", object(result, "result")?.engine))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_result_free(result: *mut roirisk_result) {
    release(result);
}
