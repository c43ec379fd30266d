//! Columns from Python as the library's table.

use crate::errors::Outcome;
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use roirisk::require;
use roirisk::table::{Cells, Declared, MissingCodes, Table};

/// The names, and the cells in blocks: a matrix of floats is several columns, and a `_table.Coded` is one.
#[derive(FromPyObject)]
pub struct Columns<'py>(Vec<String>, Vec<Bound<'py, PyAny>>);

impl Columns<'_> {
    /// A copy, so other threads may change the arrays once it is made. Messages call it `source`.
    pub fn into_table(self, py: Python, source: &str, missing: &MissingCodes) -> Outcome<Table> {
        let (Self(names, blocks), mut columns) = (self, Vec::new());
        for block in blocks {
            let Ok(matrix) = block.cast::<PyArray2<f64>>() else {
                let (names, codes, kind): (Vec<String>, PyReadonlyArray1<i64>, String) = block.extract()?;
                let declared = [("category", Declared::Category), ("truth", Declared::Truth)]
                    .into_iter()
                    .find(|own| own.0 == kind);
                columns.push(Cells::Coded {
                    names,
                    codes: codes.as_array().to_vec(),
                    declared: declared.map(|own| own.1),
                });
                continue;
            };
            let matrix = matrix.try_readonly().map_err(PyErr::from)?;
            let matrix = matrix.as_array();
            columns.extend(matrix.columns().into_iter().map(|column| Cells::Numbers(column.to_vec())));
        }
        let (named, width) = (names.len(), columns.len());
        require!(named == width, ColumnMismatch, "{source} has {width} columns and {named} names; name each one");
        Ok(py.detach(|| Table::from_columns(source, names.into_iter().zip(columns).collect(), missing))?)
    }
}
