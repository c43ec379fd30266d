//! The commands `train`, `score` and `inspect`, run as a user runs them.
#![cfg(feature = "cli")]

mod categories;
mod evaluate;
mod extractors;
mod formats;
mod inspect;
mod joins;
mod limits;
mod missing;
mod overwriting;
mod refusals;
mod roles;
mod score;
mod support;
mod train;
mod workbooks;
