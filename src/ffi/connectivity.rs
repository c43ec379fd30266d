//! Time series to correlations.

use std::sync::OnceLock;

use libc::{c_char, size_t};

use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::pointers::{Output, array, create, give, give_all, object, object_mut, release, texts, unknown_constant};
use super::texts::Texts;
use crate::connectivity::{Connectivity, MAX_RECORDED_ROIS, SeriesOrder, Transform};

/// A `ROIRISK_TRANSFORM_*`: what a pair's feature is.
pub type roirisk_transform = u32;

/// Pearson's r. The features are named "r:A~B".
pub const ROIRISK_TRANSFORM_PEARSON: roirisk_transform = 1;
/// atanh r. The features are named "z:A~B".
pub const ROIRISK_TRANSFORM_FISHER_Z: roirisk_transform = 2;

/// A `ROIRISK_LAYOUT_*`: how time series lie in memory.
pub type roirisk_layout = u32;

/// A row for each time point.
pub const ROIRISK_LAYOUT_TIME_BY_ROI: roirisk_layout = 1;
/// A row for each ROI.
pub const ROIRISK_LAYOUT_ROI_BY_TIME: roirisk_layout = 2;

/// A network of ROIs, bound to those of a recording. It serves any number of subjects, one at a time.
/// Release it with `roirisk_connectivity_free`.
pub struct roirisk_connectivity {
    connectivity: Connectivity,
    columns: OnceLock<Texts>,
    notes: OnceLock<Texts>,
}

/// Prepares to correlate each pair of the ROIs in `network`, or of all those `recorded` when `network_count` is 0.
/// Names match in any letter case. An ROI of the network that was not recorded gives missing values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_new(
    recorded: *const *const c_char,
    recorded_count: size_t,
    network: *const *const c_char,
    network_count: size_t,
    transform: roirisk_transform,
    connectivity: *mut *mut roirisk_connectivity,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let bind = || {
        let transform = match transform {
            ROIRISK_TRANSFORM_PEARSON => Transform::Pearson,
            ROIRISK_TRANSFORM_FISHER_Z => Transform::FisherZ,
            _ => return Err(unknown_constant(transform, "transform", "ROIRISK_TRANSFORM_")),
        };
        let recorded = texts(recorded, recorded_count, MAX_RECORDED_ROIS, "recorded")?;
        let network = texts(network, network_count, MAX_RECORDED_ROIS, "network")?;
        let network = if network.is_empty() { &recorded } else { &network };
        let connectivity = Connectivity::of_network(&recorded, network, transform)?;
        Ok(roirisk_connectivity { connectivity, columns: OnceLock::new(), notes: OnceLock::new() })
    };
    guard(error, || create(connectivity, "connectivity", bind))
}

/// The number of pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_column_count(
    connectivity: *const roirisk_connectivity,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(connectivity, "connectivity")?.connectivity.feature_count()))
}

/// A name for each pair, to give to `roirisk_scorer_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_columns(
    connectivity: *const roirisk_connectivity,
    columns: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let handle = object(connectivity, "connectivity")?;
        let names = Texts::cached(&handle.columns, || Texts::new(handle.connectivity.feature_names()?))?;
        give_all(columns, capacity, "columns", names.pointers())
    })
}

/// Correlates one subject's series, which hold `time_points` values for each recorded ROI, into a value for each pair.
/// A flat, absent or incomplete series gives NaN and a note. A time point that is NaN for the whole network is skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_correlate(
    connectivity: *mut roirisk_connectivity,
    time_points: size_t,
    series: *const f64,
    layout: roirisk_layout,
    features: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let roirisk_connectivity { connectivity, notes, .. } = object_mut(connectivity, "connectivity")?;
        notes.take();
        let layout = match layout {
            ROIRISK_LAYOUT_TIME_BY_ROI => SeriesOrder::TimeByRoi,
            ROIRISK_LAYOUT_ROI_BY_TIME => SeriesOrder::RoiByTime,
            _ => return Err(unknown_constant(layout, "layout", "ROIRISK_LAYOUT_")),
        };
        let features = Output::with_capacity(features, capacity, connectivity.feature_count(), "features")?;
        let series = array(series, time_points.saturating_mul(connectivity.recorded_rois()), "series")?;
        features.fill(connectivity.correlate(series, layout)?.iter().copied());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_note_count(
    connectivity: *const roirisk_connectivity,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(connectivity, "connectivity")?.connectivity.notes().len()))
}

/// A sentence on each ROI that the last subject left with missing values. They live until the next subject.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_notes(
    connectivity: *const roirisk_connectivity,
    notes: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let handle = object(connectivity, "connectivity")?;
        let spell = || Texts::new(handle.connectivity.notes().iter().map(ToString::to_string));
        give_all(notes, capacity, "notes", Texts::cached(&handle.notes, spell)?.pointers())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_connectivity_free(connectivity: *mut roirisk_connectivity) {
    release(connectivity);
}
