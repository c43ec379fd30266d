//! Measures numpy volumes under masks.

use crate::errors::Outcome;
use crate::keywords::Keywords;
use crate::model::Model;
use crate::work::Work;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::formats::parameters;
use roirisk::measure::{Content, Image, PixelType, Pixels, Placement, Radiomics, Segmentation, Selection};
use roirisk::radiomics::Extractor;
use roirisk::{Error, ErrorKind, Progress};
use std::path::PathBuf;

#[derive(FromPyObject)]
pub struct Volume<'py> {
    bytes: PyReadonlyArray1<'py, u8>,
    dtype: String,
    size: [usize; 3],
    strides: [isize; 3],
    affine: [[f64; 4]; 3],
    is_ras: bool,
}

impl Volume<'_> {
    fn image(&self) -> Outcome<Image<'_>> {
        let kind = match self.dtype.as_str() {
            "uint8" | "bool" => PixelType::U8,
            "int8" => PixelType::I8,
            "uint16" => PixelType::U16,
            "int16" => PixelType::I16,
            "uint32" => PixelType::U32,
            "int32" => PixelType::I32,
            "uint64" => PixelType::U64,
            "int64" => PixelType::I64,
            "float32" => PixelType::F32,
            "float64" => PixelType::F64,
            other => {
                let message = format!("voxels of type {other} cannot be measured; convert them to float32 or float64");
                return Err(Error::new(ErrorKind::InvalidArgument, message).into());
            }
        };
        let pixels = Pixels::new(self.bytes.as_slice().map_err(PyErr::from)?, kind, self.size, 0, self.strides)?;
        Ok(Image::new(pixels, if self.is_ras { Placement::Ras(self.affine) } else { Placement::Lps(self.affine) }))
    }
}

/// With no `segment` and no `values`, it is a label map.
#[derive(FromPyObject)]
pub struct Layer<'py> {
    volume: Volume<'py>,
    /// Pairs of a value and the segment that it marks.
    values: Vec<(u32, u32)>,
    segment: Option<u32>,
    fractional: Option<f64>,
}

impl Layer<'_> {
    fn content(&self) -> Content<'_> {
        match (self.segment, self.fractional) {
            (Some(segment), Some(full)) => Content::Fraction { segment, full },
            (Some(segment), None) => Content::Mask { segment },
            (None, _) if self.values.is_empty() => Content::Labels,
            (None, _) => Content::Layer(&self.values),
        }
    }
}

/// What the keyword `radiomics` names.
#[derive(FromPyObject)]
pub struct Request<'py> {
    text: Option<String>,
    path: Option<PathBuf>,
    model: Option<Bound<'py, Model>>,
}

impl Request<'_> {
    fn radiomics(&self) -> Outcome<Option<Radiomics>> {
        let read = self.text.as_deref().map(parameters::parse).or_else(|| self.path.as_deref().map(parameters::read));
        Ok(match (&self.model, read.transpose()?) {
            (Some(model), given) => {
                Some(Radiomics::of_model(model.get().0.card(), given.as_ref().map(Extractor::settings))?)
            }
            (None, extractor) => extractor.map(Into::into),
        })
    }
}

#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "they are the arguments of the Python function")]
pub fn measure<'py>(
    py: Python<'py>,
    maps: Vec<(String, Volume)>,
    layers: Vec<Layer>,
    names: Vec<(u32, String)>,
    segments: Vec<String>,
    split: bool,
    min_volume_mm3: f64,
    request: Request,
    keywords: &Bound<PyDict>,
) -> Outcome<Bound<'py, PyDict>> {
    let (radiomics, work) = (request.radiomics()?, Work::new(&Keywords::new(keywords)?)?);
    let mut segmentation = Segmentation::default();
    names.iter().try_for_each(|(number, name)| segmentation.describe(*number, name))?;
    for layer in &layers {
        let (image, content) = (layer.volume.image()?, layer.content());
        py.detach(|| segmentation.add(&image, content))?;
        py.check_signals()?;
    }
    let selection = Selection { segments, allow_absent: false, split, min_volume_mm3 };
    let mut measurement = py.detach(|| segmentation.select(&selection))?;
    let records: Vec<_> = radiomics.iter().flat_map(Radiomics::records).collect();
    radiomics.into_iter().try_for_each(|radiomics| measurement.set_radiomics(radiomics.into()))?;
    let (callback, count) = (work.clone_ref(py).into_callback(), maps.len() as f64);
    for (done, (name, volume)) in maps.iter().enumerate() {
        let progress = Progress::new(&*callback).part(done as f64 / count..(done + 1) as f64 / count);
        let image = volume.image()?;
        py.detach(|| measurement.add_watched(name, &image, progress))?;
        py.check_signals()?;
    }
    let (measured, dict) = (measurement.finish()?, PyDict::new(py));
    let rois = measured.rois.iter().map(|roi| (&roi.name, roi.segment, roi.flags.names().collect::<Vec<_>>()));
    dict.set_item("rois", rois.collect::<Vec<_>>())?;
    dict.set_item("columns", measured.columns)?;
    dict.set_item("features", measured.features.into_pyarray(py))?;
    dict.set_item("xyz", measured.xyz_mm.into_pyarray(py))?;
    dict.set_item("notes", measured.notes)?;
    dict.set_item("records", records)?;
    work.report(py, 1.0)?;
    Ok(dict)
}
