//! Asking a measurement for radiomics features.

use libc::c_char;

use super::measurement::roirisk_measurement;
use crate::Result;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::model::roirisk_model;
use crate::ffi::pointers::{object, object_mut, optional_text};
use crate::formats::parameters;
use crate::measure::Radiomics;

unsafe fn set(measurement: *mut roirisk_measurement, make: impl FnOnce() -> Result<Radiomics>) -> Result<()> {
    let measurement = &mut object_mut(measurement, "measurement")?.measurement;
    let radiomics = make().inspect_err(|error| measurement.fail(error))?;
    measurement.set_radiomics(radiomics.into())
}

/// Gives every map pyradiomics' features too, in columns such as "adc_original_glcm_Contrast". `parameters` is the text
/// of a pyradiomics parameter file; NULL asks for its 107 defaults. Call it before the first map is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_set_radiomics(
    measurement: *mut roirisk_measurement,
    parameters: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || set(measurement, || Ok(parameters::parse(optional_text(parameters, "parameters")?)?.into())))
}

/// Instead, computes only the radiomics features that a model needs, under its names and with the settings of its
/// training. If it was trained on a table that pyradiomics wrote, name the map "image".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measurement_set_model(
    measurement: *mut roirisk_measurement,
    model: *const roirisk_model,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || set(measurement, || Radiomics::of_model(object(model, "model")?.model.card(), None)))
}
