//! Measuring maps over the chosen segments.

use std::sync::Arc;

use libc::{c_char, c_void, size_t};

use super::image::{roirisk_image, view};
use super::measured::roirisk_measured;
use super::segmentation::roirisk_segmentation;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{create, object, object_mut, release, text, texts, unknown_constant};
use crate::ffi::progress::{Callback, roirisk_progress};
use crate::measure::{Backdrop, MAX_SEGMENTS, Measurement, Recipe, Selection};
use crate::{Progress, Result};

/// Any of the `ROIRISK_SELECT_*` bits, or 0.
pub type roirisk_selection = u32;

/// Make an ROI of each connected piece of a segment.
pub const ROIRISK_SELECT_SPLIT: roirisk_selection = 1;
/// Let an entry of `segments` match nothing, as in a list that serves many patients.
pub const ROIRISK_SELECT_ALLOW_ABSENT: roirisk_selection = 2;
/// Set a model's choice of segments aside, as for ROIs that a reader has just drawn.
pub const ROIRISK_SELECT_OWN_SEGMENTS: roirisk_selection = 4;

/// ROIs that wait for their maps. Release it with `roirisk_measurement_free`.
pub struct roirisk_measurement {
    pub(super) measurement: Measurement,
    callback: Option<Callback>,
}

impl roirisk_measurement {
    pub(super) fn new(segmentation: &roirisk_segmentation, selection: &Selection) -> Result<Self> {
        let select = |progress: Progress| segmentation.whole()?.select_on(selection, &Backdrop::default(), progress);
        Ok(Self { measurement: Callback::during(segmentation.callback, select)?, callback: None })
    }
}

pub(super) unsafe fn selection_of(
    segments: *const *const c_char,
    count: usize,
    bits: roirisk_selection,
    min_volume_mm3: f64,
    mut recipe: Arc<Recipe>,
) -> Result<Selection> {
    if bits & !(ROIRISK_SELECT_SPLIT | ROIRISK_SELECT_ALLOW_ABSENT | ROIRISK_SELECT_OWN_SEGMENTS) != 0 {
        return Err(unknown_constant(bits, "selection", "ROIRISK_SELECT_"));
    }
    if bits & ROIRISK_SELECT_OWN_SEGMENTS != 0 {
        Arc::make_mut(&mut recipe).segments.clear();
    }
    Ok(Selection {
        segments: texts(segments, count, MAX_SEGMENTS, "segments")?.into_iter().map(Into::into).collect(),
        allow_absent: bits & ROIRISK_SELECT_ALLOW_ABSENT != 0,
        split: bits & ROIRISK_SELECT_SPLIT != 0,
        min_volume_mm3,
        recipe,
    })
}

/// Makes ROIs of the segments that match an entry of `segments`, or of all when `segment_count` is 0. An entry is a
/// name, a number, or a code's SCHEME:VALUE, value or meaning, in any letter case; a final * stands for any ending.
/// Entries joined by + make one ROI. An empty segment, or an ROI under `min_volume_mm3`, gives a note and no row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_new(
    segmentation: *const roirisk_segmentation,
    segments: *const *const c_char,
    segment_count: size_t,
    selection: roirisk_selection,
    min_volume_mm3: f64,
    measurement: *mut *mut roirisk_measurement,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let select = || {
        let selection = selection_of(segments, segment_count, selection, min_volume_mm3, Arc::default())?;
        roirisk_measurement::new(object(segmentation, "segmentation")?, &selection)
    };
    guard(error, || create(measurement, "measurement", select))
}

/// As `roirisk_scorer_set_progress`, for adding maps and finishing. Each call counts from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_set_progress(
    measurement: *mut roirisk_measurement,
    progress: roirisk_progress,
    user: *mut c_void,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        object_mut(measurement, "measurement")?.callback = Callback::new(progress, user);
        Ok(())
    })
}

/// Measures a whole map, or one slice of it. Slices may come in any order, also mixed with those of other maps.
/// A map named "adc" gives the columns "adc_mean", "adc_sd" and so on. `pixels` has `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_add(
    measurement: *mut roirisk_measurement,
    map: *const c_char,
    image: *const roirisk_image,
    pixels: *const c_void,
    len: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let roirisk_measurement { measurement, callback } = object_mut(measurement, "measurement")?;
        let arguments = text(map, "map").and_then(|map| Ok((map, view(image, pixels, len)?)));
        let (map, image) = arguments.inspect_err(|error| measurement.fail(error))?;
        Callback::during(*callback, |progress| measurement.add_watched(map, &image, progress))
    })
}

/// Checks that each map is whole and covers the ROIs, and gives the table. More maps may be added afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_finish(
    measurement: *mut roirisk_measurement,
    measured: *mut *mut roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let finish = || {
        let roirisk_measurement { measurement, callback } = object_mut(measurement, "measurement")?;
        roirisk_measured::new(Callback::during(*callback, |progress| measurement.finish_watched(progress))?)
    };
    guard(error, || create(measured, "measured", finish))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_free(measurement: *mut roirisk_measurement) {
    release(measurement);
}
