//! The C surface: pointers, errors and the guard. It holds no statistics.
//!
//! cbindgen writes `include/roirisk.h` from these files, in this order, doc comments included.
//!
//! # Safety
//!
//! Every `unsafe fn` here has one contract, that of the header's conventions (see `cbindgen.toml`):
//! a pointer is NULL or valid for the stated count until the call returns, and a handle came from
//! this library and has not been freed.

#![allow(non_camel_case_types, reason = "these are the C names")]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "one contract covers the module")]

mod float_mode;
mod guard;
mod pointers;
mod texts;

pub mod version;

pub mod error;

pub mod model;

pub mod card;

pub mod progress;

pub mod scorer;

pub mod patient;

pub mod flags;

pub mod result;

pub mod explanation;

pub mod measure;

pub mod connectivity;

pub mod plan;
