//! The methods: how each is fitted, and the weights that it gives a patient.

mod kernel;
mod names;

pub use names::{Inference, Kernel, Method};
