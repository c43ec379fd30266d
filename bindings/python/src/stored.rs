//! The files and DICOM instances of a measurement.

use crate::errors::Outcome;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use roirisk::formats::case::{Case, Map, Source};
use std::path::PathBuf;

#[derive(FromPyObject)]
struct StoredMap {
    name: String,
    path: Option<PathBuf>,
    instances: Vec<PyBackedBytes>,
    volume: Option<usize>,
    unit: String,
}

#[derive(FromPyObject)]
pub struct Files {
    maps: Vec<StoredMap>,
    mask: Option<PathBuf>,
    related: Vec<PyBackedBytes>,
    pub has_segmentation: bool,
    nifti_form: Option<String>,
    fractional: Option<f64>,
}

fn copied(instances: &[PyBackedBytes]) -> Vec<Vec<u8>> {
    instances.iter().map(|bytes| bytes.to_vec()).collect()
}

impl Files {
    pub fn into_case(self, has_other_maps: bool) -> Outcome<Case> {
        let map = |StoredMap { name, path, instances, volume, unit }| {
            let source = path.map_or_else(|| Source::Instances(copied(&instances)), Source::Path);
            Map { volume, unit, ..Map::new(name, source) }
        };
        Ok(Case {
            maps: self.maps.into_iter().map(map).collect(),
            has_other_maps,
            mask: self.mask,
            related: copied(&self.related),
            form: self.nifti_form.map(|form| form.parse()).transpose()?,
            fractional: self.fractional,
        })
    }
}
