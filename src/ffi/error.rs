//! Statuses, and the object that carries a failure's message.

use std::ffi::CString;

use libc::c_char;

use super::pointers::release;
use super::texts::c_string;
use crate::{Error, ErrorKind};

/// `ROIRISK_OK`, or a `ROIRISK_ERROR_*`. Later releases may add errors.
pub type roirisk_status = i32;

pub const ROIRISK_OK: roirisk_status = 0;
/// A NULL, a short buffer, a setting outside its domain, or a call out of turn.
pub const ROIRISK_ERROR_INVALID_ARGUMENT: roirisk_status = 1;
/// The values of a patient, an image or a time series cannot be used.
pub const ROIRISK_ERROR_INVALID_DATA: roirisk_status = 2;
/// A feature of the model is absent from the columns, or named twice.
pub const ROIRISK_ERROR_COLUMN_MISMATCH: roirisk_status = 3;
/// A feature is plainly in other units than in training.
pub const ROIRISK_ERROR_WRONG_UNITS: roirisk_status = 4;
/// The bytes are not a whole, undamaged model.
pub const ROIRISK_ERROR_INVALID_MODEL: roirisk_status = 5;
/// The model was written in the format of a later release.
pub const ROIRISK_ERROR_NEWER_FORMAT: roirisk_status = 6;
/// A matrix is not positive definite, or a computation did not converge.
pub const ROIRISK_ERROR_NUMERICAL: roirisk_status = 7;
/// The input is past a stated limit.
pub const ROIRISK_ERROR_LIMIT_EXCEEDED: roirisk_status = 8;
pub const ROIRISK_ERROR_OUT_OF_MEMORY: roirisk_status = 9;
/// The progress callback asked to stop.
pub const ROIRISK_ERROR_CANCELLED: roirisk_status = 10;
/// A file could not be read.
pub const ROIRISK_ERROR_IO: roirisk_status = 11;
/// A fault in the library. Free the objects that the call could change; the rest stay good.
pub const ROIRISK_ERROR_INTERNAL: roirisk_status = 12;

/// Why a call failed. Release it with `roirisk_error_free`.
pub struct roirisk_error {
    status: roirisk_status,
    message: CString,
    roi: Option<usize>,
    feature: Option<CString>,
}

impl From<Error> for roirisk_error {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidArgument => ROIRISK_ERROR_INVALID_ARGUMENT,
            ErrorKind::InvalidData => ROIRISK_ERROR_INVALID_DATA,
            ErrorKind::ColumnMismatch => ROIRISK_ERROR_COLUMN_MISMATCH,
            ErrorKind::WrongUnits => ROIRISK_ERROR_WRONG_UNITS,
            ErrorKind::InvalidModel => ROIRISK_ERROR_INVALID_MODEL,
            ErrorKind::NewerFormat => ROIRISK_ERROR_NEWER_FORMAT,
            ErrorKind::Numerical => ROIRISK_ERROR_NUMERICAL,
            ErrorKind::LimitExceeded => ROIRISK_ERROR_LIMIT_EXCEEDED,
            ErrorKind::OutOfMemory => ROIRISK_ERROR_OUT_OF_MEMORY,
            ErrorKind::Cancelled => ROIRISK_ERROR_CANCELLED,
            ErrorKind::Io => ROIRISK_ERROR_IO,
        };
        Self { status, message: c_string(&error.to_string()), roi: error.roi(), feature: error.feature().map(c_string) }
    }
}

impl roirisk_error {
    #[cold]
    pub(super) fn internal(cause: &str) -> Self {
        let message = format!("a fault in roirisk {} ({cause}); please report it", crate::VERSION);
        Self { status: ROIRISK_ERROR_INTERNAL, message: c_string(&message), roi: None, feature: None }
    }

    /// Gives the error to a host that asked for it.
    #[cold]
    pub(super) unsafe fn hand_over(self, slot: *mut *mut Self) -> roirisk_status {
        let status = self.status;
        if !slot.is_null() {
            slot.write(Box::into_raw(Box::new(self)));
        }
        status
    }
}

/// The cause and the remedy, in English. It names no patient, and is never NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_error_message(error: *const roirisk_error) -> *const c_char {
    error.as_ref().map_or(c"no error object was given", |error| &error.message).as_ptr()
}

/// The status that the failed call returned. `ROIRISK_ERROR_INVALID_ARGUMENT` for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_error_status(error: *const roirisk_error) -> roirisk_status {
    error.as_ref().map_or(ROIRISK_ERROR_INVALID_ARGUMENT, |error| error.status)
}

/// The index of the ROI at fault, or -1 if no single one is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_error_roi(error: *const roirisk_error) -> i64 {
    error.as_ref().and_then(|error| error.roi?.try_into().ok()).unwrap_or(-1)
}

/// The name of the feature at fault, or NULL if no single one is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_error_feature(error: *const roirisk_error) -> *const c_char {
    error.as_ref().and_then(|error| error.feature.as_deref()).map_or(std::ptr::null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_error_free(error: *mut roirisk_error) {
    release(error);
}
