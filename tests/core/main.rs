//! Training, the model file and scoring, through the Rust library.
#![cfg(feature = "train")]

mod clinical;
mod coupled;
mod field;
mod file;
mod guards;
mod kept;
mod missing;
mod patient;
mod properties;
mod published;
mod screening;
mod support;
mod training;
