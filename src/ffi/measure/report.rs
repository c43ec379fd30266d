//! An exam's result as a DICOM report and as JSON.

use std::ffi::CString;

use libc::{c_char, size_t};

use crate::fail;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::patient::roirisk_patient;
use crate::ffi::pointers::{create, give, give_all, object, optional_text, release};
use crate::ffi::scorer::{roirisk_scorer, with_scorer};
use crate::ffi::texts::c_string;
use crate::formats::findings::{Report, ReportOptions};

/// It never changes. Release it with `roirisk_report_free`.
pub struct roirisk_report {
    dicom: Vec<u8>,
    json: CString,
    uid: CString,
    is_new: bool,
}

/// Scores a patient whose ROIs came from `roirisk_dicom_measure`, and writes the report. It follows the last of the
/// earlier reports that were added. `outline_map` names the map on which outlines are drawn, or is NULL for the first
/// by name. `time` is the local time as YYYYMMDDHHMMSS, or NULL for the time in UTC.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_new(
    scorer: *mut roirisk_scorer,
    patient: *const roirisk_patient,
    outline_map: *const c_char,
    time: *const c_char,
    report: *mut *mut roirisk_report,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let write = || {
        let patient = object(patient, "patient")?;
        let (Some(exam), Some(sources)) = (&patient.exam, &patient.sources) else {
            fail!(InvalidArgument, "a report refers to DICOM images; set the patient from roirisk_dicom_measure");
        };
        let options = ReportOptions {
            outline_map: optional_text(outline_map, "outline_map")?,
            time: optional_text(time, "time")?,
        };
        let Report { json, dicom, uid, is_new } =
            with_scorer(scorer, |scorer| Report::new(scorer, exam, sources, options))?;
        Ok(roirisk_report { dicom, json: c_string(&json), uid: c_string(&uid), is_new })
    };
    guard(error, || create(report, "report", write))
}

/// The result with its audit record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_json(
    report: *const roirisk_report,
    json: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(json, "json", object(report, "report")?.json.as_ptr()))
}

/// Its SOP Instance UID, which is a digest of all that it rests on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_uid(
    report: *const roirisk_report,
    uid: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(uid, "uid", object(report, "report")?.uid.as_ptr()))
}

/// 0 if the last of the earlier reports is this one, which then need not be stored. Otherwise 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_is_new(
    report: *const roirisk_report,
    is_new: *mut i32,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(is_new, "is_new", object(report, "report")?.is_new.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_byte_count(
    report: *const roirisk_report,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(report, "report")?.dicom.len()))
}

/// The TID 1500 report as a DICOM file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_bytes(
    report: *const roirisk_report,
    bytes: *mut u8,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(bytes, capacity, "bytes", object(report, "report")?.dicom.iter().copied()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_report_free(report: *mut roirisk_report) {
    release(report);
}
