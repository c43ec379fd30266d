//! A patient that the host fills in.

use libc::size_t;

use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::pointers::{array, create, element, object_mut, optional_array, release, unknown_constant};
use crate::cohort::Patient;
use crate::exam::Exam;
use crate::limits::MAX_ROIS;
use crate::numeric::{make_room, refill};
use crate::{Result, require};

/// No label. As an answer, it marks an ROI with nothing measured: never show that as negative.
pub const ROIRISK_LABEL_NONE: i32 = -1;
pub const ROIRISK_LABEL_NEGATIVE: i32 = 0;
/// Disease.
pub const ROIRISK_LABEL_POSITIVE: i32 = 1;

/// A host's columns, of which a model may use a few.
pub(super) const MAX_COLUMNS: usize = 2_000_000;

#[inline]
pub(super) fn label_of(positive: Option<bool>) -> i32 {
    positive.map_or(ROIRISK_LABEL_NONE, i32::from)
}

/// The ROIs of one exam, and what is known of them. Release it with `roirisk_patient_free`.
#[derive(Default)]
pub struct roirisk_patient {
    /// `None` until the ROIs have been set.
    column_count: Option<usize>,
    features: Vec<f64>,
    xyz_mm: Vec<f64>,
    known: Vec<Option<bool>>,
    /// Measured ROIs, which stand in for all the above.
    pub(super) exam: Option<Exam>,
    /// The DICOM instances that `exam` was measured on.
    #[cfg(feature = "images")]
    pub(super) sources: Option<std::sync::Arc<crate::formats::dicom::Sources>>,
}

impl roirisk_patient {
    /// The patient, for a scorer bound to `bound` columns.
    pub(super) fn view(&self, bound: usize) -> Result<Patient<'_>> {
        require!(self.column_count.is_some(), InvalidArgument, "the patient is unset; call roirisk_patient_set_rois");
        let given = self.column_count.unwrap_or_default();
        require!(
            given == bound,
            ColumnMismatch,
            "the patient has {given} columns, and the scorer was bound to {bound}; give both the same"
        );
        let xyz_mm = (!self.xyz_mm.is_empty()).then_some(&self.xyz_mm[..]);
        Ok(Patient { features: &self.features, xyz_mm, known: &self.known })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_new(
    patient: *mut *mut roirisk_patient,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || create(patient, "patient", || Ok(roirisk_patient::default())))
}

/// Copies in the ROIs, laid out as for `roirisk_score`. It forgets all that the patient held, known labels too, even
/// when it fails, so that nothing passes from one patient to the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_set_rois(
    patient: *mut roirisk_patient,
    roi_count: size_t,
    column_count: size_t,
    features: *const f64,
    xyz_mm: *const f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let patient = object_mut(patient, "patient")?;
        (patient.column_count, patient.exam) = (None, None);
        patient.known.clear();
        require!(
            roi_count <= MAX_ROIS && column_count <= MAX_COLUMNS,
            LimitExceeded,
            "the patient has {roi_count} ROIs and {column_count} columns; the limits are {MAX_ROIS} and {MAX_COLUMNS}"
        );
        let features = array(features, roi_count * column_count, "features")?;
        let xyz_mm = optional_array(xyz_mm, roi_count * 3, "xyz_mm")?.unwrap_or_default();
        for (copy, values) in [(&mut patient.features, features), (&mut patient.xyz_mm, xyz_mm)] {
            make_room(copy, values.len())?;
            copy.extend_from_slice(values);
        }
        refill(&mut patient.known, roi_count, None)?;
        patient.column_count = Some(column_count);
        Ok(())
    })
}

/// Enters a biopsy result, which conditions the other ROIs' risks. `ROIRISK_LABEL_NONE` withdraws it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_set_known_label(
    patient: *mut roirisk_patient,
    roi: size_t,
    label: i32,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let patient = object_mut(patient, "patient")?;
        let label = match label {
            ROIRISK_LABEL_NONE => None,
            ROIRISK_LABEL_NEGATIVE => Some(false),
            ROIRISK_LABEL_POSITIVE => Some(true),
            _ => return Err(unknown_constant(label, "label", "ROIRISK_LABEL_")),
        };
        if let Some(exam) = &mut patient.exam {
            return exam.set_known(roi, label);
        }
        element(&patient.known, roi, "ROI")?;
        patient.known[roi] = label;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_patient_free(patient: *mut roirisk_patient) {
    release(patient);
}
