//! Planning a study's size.

use libc::size_t;

use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::pointers::{array, give, give_all};
use crate::limits::MAX_TRAINING_ROWS;
use crate::study::plan::{Pilot, Plan};
use crate::{Result, require};

/// An index into the figures of `roirisk_plan_forecast`.
pub type roirisk_forecast_figure = u32;

/// The error that no rule beats.
pub const ROIRISK_FORECAST_BAYES_ERROR: roirisk_forecast_figure = 0;
/// The expected error when the means and the covariance are all estimated. Plan on this one.
pub const ROIRISK_FORECAST_EXPECTED_ERROR: roirisk_forecast_figure = 1;
/// The expected error when the means are estimated in every feature, and the covariance is known.
pub const ROIRISK_FORECAST_KNOWN_COVARIANCE: roirisk_forecast_figure = 2;
/// The expected error when the cut and the order of the means are estimated, along a known direction.
pub const ROIRISK_FORECAST_KNOWN_DIRECTION: roirisk_forecast_figure = 3;
/// The expected error when only the cut is estimated.
pub const ROIRISK_FORECAST_KNOWN_ORDER: roirisk_forecast_figure = 4;
pub const ROIRISK_FORECAST_BHATTACHARYYA_BOUND: roirisk_forecast_figure = 5;
/// The mean of that bound's plug-in estimate. It is no bound itself.
pub const ROIRISK_FORECAST_EXPECTED_BHATTACHARYYA: roirisk_forecast_figure = 6;

/// An index into the figures of `roirisk_plan_pilot`.
pub type roirisk_pilot_figure = u32;

/// The effect size, corrected for the small sample. Plan on this one.
pub const ROIRISK_PILOT_EFFECT_SIZE: roirisk_pilot_figure = 0;
/// The lower end of its 95% confidence interval.
pub const ROIRISK_PILOT_LOWER: roirisk_pilot_figure = 1;
pub const ROIRISK_PILOT_UPPER: roirisk_pilot_figure = 2;
/// The sample's own Mahalanobis distance, which is too large on average.
pub const ROIRISK_PILOT_OBSERVED_EFFECT_SIZE: roirisk_pilot_figure = 3;
/// The unbiased estimate of the effect size's square, which may be negative.
pub const ROIRISK_PILOT_SQUARED_EFFECT_SIZE: roirisk_pilot_figure = 4;
/// The negative subjects used: those with no missing value.
pub const ROIRISK_PILOT_NEGATIVES: roirisk_pilot_figure = 5;
pub const ROIRISK_PILOT_POSITIVES: roirisk_pilot_figure = 6;

/// A host asks for the figures that it knows of, so that a later release can add more.
unsafe fn give_first(figures: *mut f64, count: usize, all: &[f64]) -> Result<()> {
    require!(count <= all.len(), InvalidArgument, "there are {} figures, not {count}; ask for fewer", all.len());
    give_all(figures, count, "figures", all[..count].iter().copied())
}

/// The errors to expect of a linear rule trained on `per_group` subjects of each class. `effect_size` is the
/// Mahalanobis distance between the class means. It writes the first `figure_count` of the `ROIRISK_FORECAST_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_plan_forecast(
    effect_size: f64,
    feature_count: size_t,
    per_group: size_t,
    figures: *mut f64,
    figure_count: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let forecast = Plan::new(effect_size, feature_count)?.forecast(per_group)?;
        let all = [
            forecast.bayes_error,
            forecast.expected_error,
            forecast.expected_error_known_covariance,
            forecast.expected_error_known_direction,
            forecast.expected_error_known_order,
            forecast.bhattacharyya_bound,
            forecast.expected_bhattacharyya,
        ];
        give_first(figures, figure_count, &all)
    })
}

/// The fewest subjects of each class whose expected error is within `margin` of the Bayes error.
/// Where guessing is already within it, no size is given and the status is `ROIRISK_ERROR_INVALID_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_plan_per_group(
    effect_size: f64,
    feature_count: size_t,
    margin: f64,
    per_group: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(per_group, "per_group", Plan::new(effect_size, feature_count)?.per_group_within(margin)?))
}

/// Estimates the effect size from a pilot study. `features` is subjects x features, and each label is 0 or 1.
/// It writes the first `figure_count` of the `ROIRISK_PILOT_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_plan_pilot(
    subject_count: size_t,
    feature_count: size_t,
    features: *const f64,
    labels: *const i32,
    figures: *mut f64,
    figure_count: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let most = MAX_TRAINING_ROWS;
        require!(subject_count <= most, LimitExceeded, "{subject_count} subjects, and the limit is {most}; pass fewer");
        let features = array(features, subject_count.saturating_mul(feature_count), "features")?;
        let mut positives = Vec::new();
        positives.try_reserve_exact(subject_count)?;
        for (subject, &label) in array(labels, subject_count, "labels")?.iter().enumerate() {
            require!(matches!(label, 0 | 1), InvalidArgument, "`labels[{subject}]` is {label}; pass 0 or 1");
            positives.push(label == 1);
        }
        let pilot = Pilot::estimate(features, feature_count, &positives)?;
        let ((lower, upper), [negatives, positives]) = (pilot.interval, pilot.subjects.map(|count| count as f64));
        let (observed, squared) = (pilot.observed_effect_size, pilot.squared_effect_size);
        give_first(figures, figure_count, &[pilot.effect_size, lower, upper, observed, squared, negatives, positives])
    })
}
