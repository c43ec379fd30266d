//! Measuring maps over the chosen segments.

use libc::{c_char, c_void, size_t};

use super::image::{roirisk_image, view};
use super::measured::roirisk_measured;
use super::segmentation::roirisk_segmentation;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{create, object, object_mut, release, text, texts, unknown_constant};
use crate::measure::{MAX_SEGMENTS, Measurement, Selection};

/// Any of the `ROIRISK_SELECT_*` bits, or 0.
pub type roirisk_selection = u32;

/// Make an ROI of each connected piece of a segment.
pub const ROIRISK_SELECT_SPLIT: roirisk_selection = 1;
/// Let an entry of `segments` match nothing, as in a list that serves many patients.
pub const ROIRISK_SELECT_ALLOW_ABSENT: roirisk_selection = 2;

/// ROIs that wait for their maps. Release it with `roirisk_measurement_free`.
pub struct roirisk_measurement {
    measurement: Measurement,
}

/// Makes ROIs of the segments that match an entry of `segments`, or of all when `segment_count` is 0. An entry is a
/// name, a number, or a code's SCHEME:VALUE, value or meaning, in any letter case; a final * stands for any ending.
/// An empty segment, or an ROI under `min_volume_mm3`, gives a note and no row.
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
        if selection & !(ROIRISK_SELECT_SPLIT | ROIRISK_SELECT_ALLOW_ABSENT) != 0 {
            return Err(unknown_constant(selection, "selection", "ROIRISK_SELECT_"));
        }
        let selection = Selection {
            segments: texts(segments, segment_count, MAX_SEGMENTS, "segments")?.into_iter().map(Into::into).collect(),
            allow_absent: selection & ROIRISK_SELECT_ALLOW_ABSENT != 0,
            split: selection & ROIRISK_SELECT_SPLIT != 0,
            min_volume_mm3,
        };
        Ok(roirisk_measurement { measurement: object(segmentation, "segmentation")?.whole()?.select(&selection)? })
    };
    guard(error, || create(measurement, "measurement", select))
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
        let measurement = &mut object_mut(measurement, "measurement")?.measurement;
        let arguments = text(map, "map").and_then(|map| Ok((map, view(image, pixels, len)?)));
        let (map, image) = arguments.inspect_err(|error| measurement.fail(error))?;
        measurement.add(map, &image)
    })
}

/// Checks that each map is whole and covers the ROIs, and gives the table. More maps may be added afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_finish(
    measurement: *mut roirisk_measurement,
    measured: *mut *mut roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let finish = || roirisk_measured::new(object_mut(measurement, "measurement")?.measurement.finish()?);
    guard(error, || create(measured, "measured", finish))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_free(measurement: *mut roirisk_measurement) {
    release(measurement);
}
