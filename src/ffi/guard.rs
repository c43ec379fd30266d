//! What every entry point runs inside.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::error::{ROIRISK_ERROR_INVALID_ARGUMENT, ROIRISK_OK, roirisk_error, roirisk_status};
use super::float_mode::with_default_mode;
use crate::Result;

/// Runs `body` in the default floating-point mode, and turns its error or its panic into a status.
#[inline(always)]
pub unsafe fn guard(error: *mut *mut roirisk_error, body: impl FnOnce() -> Result<()>) -> roirisk_status {
    if !error.is_aligned() {
        return ROIRISK_ERROR_INVALID_ARGUMENT;
    }
    with_default_mode(|| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            silence_panics();
            body()
        }));
        match outcome {
            Ok(Ok(())) => {
                if !error.is_null() {
                    error.write(std::ptr::null_mut());
                }
                ROIRISK_OK
            }
            Ok(Err(cause)) => roirisk_error::from(cause).hand_over(error),
            Err(payload) => roirisk_error::internal(panic_message(&*payload)).hand_over(error),
        }
    })
}

/// The default hook prints, reads the environment, and keeps a backtrace's symbols for good.
/// The library has its own copy of the standard library, so this hook is not the host's.
#[inline]
fn silence_panics() {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| panic::set_hook(Box::new(|_| {})));
}

#[cold]
fn panic_message(payload: &dyn Any) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Panics inside the guard.
/// cbindgen:ignore
#[cfg(feature = "test-panic")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_test_panic(error: *mut *mut roirisk_error) -> roirisk_status {
    guard(error, || panic!("a forced panic"))
}
