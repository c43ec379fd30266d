//! A trained model and its file.

use crate::errors::Outcome;
use pyo3::prelude::*;
use roirisk::file;
use roirisk::formats::card;
use roirisk::formats::destination::{self, Kind};
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "roirisk._native")]
pub struct Model(pub Arc<roirisk::model::Model>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> Outcome<Self> {
        Ok(Self(py.detach(|| file::read(&path))?.into()))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> Outcome<Self> {
        Ok(Self(py.detach(|| file::from_bytes(data))?.into()))
    }

    fn to_bytes(&self, py: Python) -> Vec<u8> {
        py.detach(|| file::to_bytes(&self.0))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Ok(py.detach(|| destination::write(&path, Kind::Model, &file::to_bytes(&self.0)))?)
    }

    fn card_json(&self, py: Python) -> String {
        py.detach(|| card::describe(&self.0).to_string())
    }

    fn fingerprint(&self) -> &str {
        self.0.fingerprint()
    }

    fn features(&self) -> Vec<&str> {
        self.0.card().features.iter().map(|feature| feature.name.as_str()).collect()
    }

    /// The categories, each with its levels.
    fn levels(&self) -> Vec<(&str, Vec<String>)> {
        let categories = self.0.card().features.iter().filter(|feature| !feature.levels.is_empty());
        categories.map(|feature| (feature.name.as_str(), feature.levels.clone())).collect()
    }

    fn agreement(&self) -> Vec<String> {
        self.0.agreement().map(|agreement| agreement.in_words()).unwrap_or_default()
    }

    fn classes(&self) -> (&str, &str) {
        let [negative, positive] = &self.0.card().classes;
        (negative, positive)
    }

    fn alpha(&self) -> f64 {
        self.0.card().alpha
    }
}
