//! Measuring as a model asks, and what its card says of that.

use libc::{c_char, size_t};

use super::measurement::{roirisk_measurement, roirisk_selection, selection_of};
use super::segmentation::roirisk_segmentation;
use crate::ffi::card::{roirisk_integer_field, roirisk_number_field, roirisk_text_field};
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::model::roirisk_model;
use crate::ffi::pointers::{create, object, object_mut, optional_text};
#[cfg(feature = "parameters")]
use crate::formats::parameters::parse;

#[cfg(not(feature = "parameters"))]
fn parse(_: &str) -> crate::Result<crate::radiomics::Extractor> {
    Err(crate::Error::new(crate::ErrorKind::InvalidArgument, crate::radiomics::NOT_BUILT))
}

/// By map that the model's features are measured on: the name under which to add it.
pub const ROIRISK_CARD_MAP_NAME: roirisk_text_field = 150;
/// By map: its DICOM Modality in training, or empty if that is unknown.
pub const ROIRISK_CARD_MAP_MODALITY: roirisk_text_field = 151;
/// By map: its unit in training, or empty if that is unknown.
pub const ROIRISK_CARD_MAP_UNIT: roirisk_text_field = 152;
/// By entry of the choice of segments in training, such as "Lesion*".
pub const ROIRISK_CARD_SEGMENT: roirisk_text_field = 153;
pub const ROIRISK_CARD_MAP_COUNT: roirisk_integer_field = 250;
/// 0 if training took every segment, or its choice is unknown.
pub const ROIRISK_CARD_SEGMENT_COUNT: roirisk_integer_field = 251;
/// By feature: 1 if it is not measured, so that the host must set it by name, else 0.
pub const ROIRISK_CARD_FEATURE_SUPPLIED: roirisk_integer_field = 252;
/// 1 if training split each segment into its pieces, 0 if it did not, NaN if that is unknown.
pub const ROIRISK_CARD_SPLIT: roirisk_number_field = 350;
/// The least volume of an ROI in training, in mm3, or NaN if it is unknown.
pub const ROIRISK_CARD_MIN_VOLUME: roirisk_number_field = 351;

/// As `roirisk_measurement_new`, but it measures the columns that the model needs, as in training, and no others. Pass
/// NULL and zeros to take the segments, the splitting and the least volume from the model. What is stated here, and a
/// map's unit and modality, must not contradict it. The card lists the maps to add.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_new_for_model(
    model: *const roirisk_model,
    segmentation: *const roirisk_segmentation,
    segments: *const *const c_char,
    segment_count: size_t,
    selection: roirisk_selection,
    min_volume_mm3: f64,
    measurement: *mut *mut roirisk_measurement,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let select = || {
        let recipe = object(model, "model")?.recipe().clone();
        let selection = selection_of(segments, segment_count, selection, min_volume_mm3, recipe)?;
        roirisk_measurement::new(object(segmentation, "segmentation")?, &selection)
    };
    guard(error, || create(measurement, "measurement", select))
}

/// With no model, gives every map pyradiomics' features too, in columns such as "adc_original_glcm_Contrast".
/// `parameters` is the text of a pyradiomics parameter file; NULL asks for its 107 defaults. Call it before the first
/// map is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_set_radiomics(
    measurement: *mut roirisk_measurement,
    parameters: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let measurement = &mut object_mut(measurement, "measurement")?.measurement;
        let extractor = optional_text(parameters, "parameters").and_then(parse);
        let extractor = extractor.inspect_err(|error| measurement.fail(error))?;
        measurement.set_radiomics(extractor)
    })
}
