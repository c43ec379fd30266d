//! Measured ROIs, for drawing them and for their report.

use crate::errors::Outcome;
use crate::keywords::Keywords;
use crate::model::Model;
use crate::work::Work;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::exam::Exam;
use roirisk::formats::dicom::Sources;
use roirisk::formats::findings::{Report, ReportOptions};
use roirisk::measure::{Measured, Placement};
use roirisk::score::batch;
use std::sync::Arc;

pub fn placement(affine: [[f64; 4]; 3], is_ras: bool) -> Placement {
    if is_ras { Placement::Ras(affine) } else { Placement::Lps(affine) }
}

/// An image's size, its affine, and whether that is to RAS.
type Grid = ([usize; 3], [[f64; 4]; 3], bool);

#[pyclass(frozen, module = "roirisk._native")]
pub struct Rois {
    pub measured: Arc<Measured>,
    pub sources: Sources,
}

#[pymethods]
impl Rois {
    /// Each is a slice, a row, a first column, and the column after the last.
    fn runs(&self, py: Python, row: usize, grid: Grid) -> Outcome<Vec<[u32; 4]>> {
        let runs = py.detach(|| self.measured.voxels(row, placement(grid.1, grid.2), grid.0))?;
        Ok(runs.iter().map(|run| [run.slice, run.row, run.start, run.end]).collect())
    }

    fn edges(&self, py: Python, row: usize, grid: Grid) -> Outcome<Vec<Vec<[f64; 2]>>> {
        Ok(py.detach(|| self.measured.edges(row, placement(grid.1, grid.2), grid.0))?)
    }

    /// Gives the JSON and the DICOM file.
    fn report(
        &self,
        model: &Model,
        known: Vec<(usize, bool)>,
        features: Vec<(String, Vec<f64>)>,
        extractor: Vec<(String, String)>,
        options: &Bound<PyDict>,
    ) -> Outcome<(String, Vec<u8>)> {
        let (keywords, mut exam) = (Keywords::new(options)?, Exam::new(self.measured.clone())?);
        let mut scorer = batch::scorer(&model.0, &keywords.scorer_options()?)?;
        let (outline_map, time): (String, String) = (keywords.or_default("outline_map")?, keywords.or_default("time")?);
        scorer.set_progress(Some(Work::new(&keywords)?.into_callback()));
        keywords.finish()?;
        known.into_iter().try_for_each(|(row, is_positive)| exam.set_known(row, Some(is_positive)))?;
        for (name, values) in &features {
            values.iter().enumerate().try_for_each(|(row, &value)| exam.set_value(row, name, value))?;
        }
        extractor.iter().for_each(|(name, value)| exam.set_extractor_setting(name, value));
        let choices = ReportOptions { outline_map: &outline_map, time: &time };
        let report = options.py().detach(|| Report::new(&mut scorer, &exam, &self.sources, choices))?;
        Ok((report.json, report.dicom))
    }
}
