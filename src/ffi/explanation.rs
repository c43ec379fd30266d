//! Reading an explanation.

use libc::size_t;

use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::pointers::{give, give_all, object, release};
use crate::score::Explanation;

/// What each of a patient's risks rests on: its log odds are the ROI's baseline, plus its features' effects, plus the
/// effect of the other ROIs. It never changes. Release it with `roirisk_explanation_free`.
pub struct roirisk_explanation {
    pub(super) explanation: Explanation,
    pub(super) values: Vec<f64>,
    pub(super) feature_count: usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_roi_count(
    explanation: *const roirisk_explanation,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(explanation, "explanation")?.explanation.alone_risks.len()))
}

/// The model's features, which may be fewer than the host's columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_feature_count(
    explanation: *const roirisk_explanation,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(explanation, "explanation")?.feature_count))
}

/// For each ROI, the risk that it would have without the other ROIs or any known label. The gap to its real risk is
/// what they contributed. NaN for an ROI with nothing measured.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_risks_alone(
    explanation: *const roirisk_explanation,
    risks: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(risks, capacity, "risks", object(explanation, "explanation")?.explanation.alone_risks.iter().copied())
    })
}

/// ROIs x the model's features, in the card's order: how far each feature raises the lone ROI's log odds, compared with
/// an average value of it. It is 0 for a missing value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_feature_effects(
    explanation: *const roirisk_explanation,
    effects: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(
            effects,
            capacity,
            "effects",
            object(explanation, "explanation")?.explanation.contributions.iter().copied(),
        )
    })
}

/// ROIs x the model's features: the values that those effects are for. A category's is its `roirisk_level`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_feature_values(
    explanation: *const roirisk_explanation,
    values: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(values, capacity, "values", object(explanation, "explanation")?.values.iter().copied()))
}

/// For each ROI, the log odds of a lone ROI that is average in each feature which this one has. NaN for an ROI with
/// nothing measured.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_baselines(
    explanation: *const roirisk_explanation,
    baselines: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(
            baselines,
            capacity,
            "baselines",
            object(explanation, "explanation")?.explanation.baselines.iter().copied(),
        )
    })
}

/// For each ROI, what the other ROIs and their biopsy results add to its log odds. NaN where the ROI has no risk, or
/// its own label is known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_from_others(
    explanation: *const roirisk_explanation,
    effects: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(
            effects,
            capacity,
            "effects",
            object(explanation, "explanation")?.explanation.from_others.iter().copied(),
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_explanation_free(explanation: *mut roirisk_explanation) {
    release(explanation);
}
