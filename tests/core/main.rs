//! Training, the model file and scoring, through the Rust library.
#![cfg(feature = "train")]

mod coupled;
mod file;
mod guards;
mod kept;
mod missing;
mod patient;
mod properties;
mod published;
mod support;
mod training;
