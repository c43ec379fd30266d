//! The host's progress callback.

use libc::c_void;

use super::float_mode::with_default_mode;
use crate::Progress;

/// Is told the share of the work done, from 0 to 1, and returns `ROIRISK_CONTINUE` or `ROIRISK_CANCEL`. It runs on
/// the calling thread, in the default floating-point mode. It must not throw, `longjmp`, or free or change what the
/// running call was given.
pub type roirisk_progress = Option<unsafe extern "C" fn(user: *mut c_void, done: f64) -> i32>;

pub const ROIRISK_CONTINUE: i32 = 0;
pub const ROIRISK_CANCEL: i32 = 1;

#[derive(Clone, Copy)]
pub(super) struct Callback {
    function: unsafe extern "C" fn(*mut c_void, f64) -> i32,
    user: *mut c_void,
}

// SAFETY: it runs only on a thread that the host itself gave the object to.
unsafe impl Send for Callback {}
unsafe impl Sync for Callback {}

impl Callback {
    pub fn new(progress: roirisk_progress, user: *mut c_void) -> Option<Self> {
        progress.map(|function| Self { function, user })
    }

    /// Does work under a callback, if there is one.
    pub fn during<T>(callback: Option<Self>, work: impl FnOnce(Progress) -> T) -> T {
        work(Progress::new(&|done| callback.is_none_or(|callback| callback.goes_on(done))))
    }

    pub fn goes_on(&self, done: f64) -> bool {
        // SAFETY: the host vouches for its function. The wrapper undoes any change that it makes to the mode.
        with_default_mode(|| unsafe { (self.function)(self.user, done) }) == ROIRISK_CONTINUE
    }
}
