//! Which library the host has loaded.

use libc::c_char;

/// It rises whenever a function or a constant is added. Nothing is ever changed or removed.
pub const ROIRISK_ABI_VERSION: u32 = 2;

/// The loaded library's `ROIRISK_ABI_VERSION`. A host needs at least that of the header it was built with.
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_abi_version() -> u32 {
    ROIRISK_ABI_VERSION
}

/// The loaded library's release, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
