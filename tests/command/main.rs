//! The commands `train`, `score` and `inspect`, run as a user runs them.
#![cfg(feature = "cli")]

mod extractors;
mod formats;
mod inspect;
mod limits;
mod roles;
mod score;
mod support;
mod train;
