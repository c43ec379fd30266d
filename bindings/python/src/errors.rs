//! The library's errors as Python exceptions.

use pyo3::prelude::*;
use roirisk::{Error, ErrorKind};

pub type Outcome<T> = Result<T, Failure>;

pub enum Failure {
    Library(Error),
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Library(error) => Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other)),
        }
    }
}

pub fn exception(py: Python, error: &Error) -> PyResult<PyErr> {
    // The callback that cancelled the work left the signal handler's exception pending.
    if let Some(pending) = (error.kind() == ErrorKind::Cancelled).then(|| PyErr::take(py)).flatten() {
        return Ok(pending);
    }
    let facts = (format!("{:?}", error.kind()), error.to_string(), error.roi(), error.feature());
    py.import("roirisk._errors")?.call_method1("exception", facts).map(PyErr::from_value)
}

/// Says which row an error is about, where no table has done so.
pub fn with_row(error: Error) -> Error {
    let Some(row) = error.roi() else { return error };
    error.within(format_args!("row {row}"))
}
