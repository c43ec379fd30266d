//! Radiomics, against plain evaluations of the definitions and against pyradiomics' values. All images are simulated.

mod command;
mod limits;
mod measuring;
mod parameters;
mod phantom;
mod recipe;
mod reference;
#[path = "../command/support.rs"]
#[allow(dead_code, reason = "the command's own tests use the rest")]
mod runner;
mod shape;
mod support;
mod textures;
