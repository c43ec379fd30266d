//! Scoring measured ROIs by name.

use libc::{c_char, size_t};

use super::measured::roirisk_measured;
use crate::exam::Exam;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::patient::roirisk_patient;
use crate::ffi::pointers::{object, object_mut, text};
use crate::{Error, ErrorKind, Result};

/// In place of an ROI, for a value of the patient's, such as an age.
pub const ROIRISK_ALL_ROIS: size_t = 2147483647;

fn set(exam: &mut Exam, roi: usize, feature: &str, value: f64) -> Result<()> {
    if roi == ROIRISK_ALL_ROIS { exam.set_shared_value(feature, value) } else { exam.set_value(roi, feature, value) }
}

unsafe fn exam_of<'a>(patient: *mut roirisk_patient) -> Result<&'a mut Exam> {
    let unset = "the patient holds no measured ROIs; call roirisk_patient_set_measured first";
    object_mut(patient, "patient")?.exam.as_mut().ok_or_else(|| Error::new(ErrorKind::InvalidArgument, unset))
}

/// Makes the patient of measured ROIs, in their order, and forgets all that it held. Any scorer then finds its model's
/// features by name, whatever columns it was bound to, and refuses a map in another unit than in training. An ROI with
/// `ROIRISK_MEASURED_ENCLOSES` is taken for an organ: it gets no label and no risk, and takes no part in the exam.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_set_measured(
    patient: *mut roirisk_patient,
    measured: *const roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let patient = object_mut(patient, "patient")?;
        *patient = roirisk_patient::default();
        let measured = object(measured, "measured")?;
        patient.exam = Some(Exam::new(measured.table.clone())?);
        #[cfg(feature = "images")]
        patient.sources.clone_from(&measured.sources);
        Ok(())
    })
}

/// Supplies a measured ROI with a feature that is not measured. If the model uses it, every ROI needs it, with NaN
/// where it is missing. `roi` may be `ROIRISK_ALL_ROIS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_set_value(
    patient: *mut roirisk_patient,
    roi: size_t,
    feature: *const c_char,
    value: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || set(exam_of(patient)?, roi, text(feature, "feature")?, value))
}

/// States a setting of the extractor that made the supplied features. Scoring fails if the model's card has another
/// value for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_set_extractor_setting(
    patient: *mut roirisk_patient,
    name: *const c_char,
    value: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        exam_of(patient)?.set_extractor_setting(text(name, "name")?, text(value, "value")?);
        Ok(())
    })
}
