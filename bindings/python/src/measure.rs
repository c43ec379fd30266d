//! Measures numpy volumes, files and DICOM instances under masks and shapes.

use crate::errors::Outcome;
use crate::keywords::Keywords;
use crate::measured::{Rois, placement};
use crate::model::Model;
use crate::stored::Files;
use crate::work::Work;
use numpy::{PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::formats::parameters;
use roirisk::measure::{Content, Drawing, Image, PixelType, Pixels, Recipe, Segmentation, Selection};
use roirisk::{Error, ErrorKind, Progress, fail};
use std::path::PathBuf;

/// Of the progress. The rest is finishing.
const MAPS_SHARE: f64 = 0.9;

#[derive(FromPyObject)]
pub struct Volume<'py> {
    bytes: PyReadonlyArray1<'py, u8>,
    dtype: String,
    size: [usize; 3],
    strides: [isize; 3],
    affine: [[f64; 4]; 3],
    is_ras: bool,
    unit: String,
    modality: String,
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
        let placement = placement(self.affine, self.is_ras);
        Ok(Image { unit: &self.unit, modality: &self.modality, ..Image::new(pixels, placement) })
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

/// `size` is the depth, or a sphere's radius.
#[derive(FromPyObject)]
pub struct Drawn {
    segment: u32,
    kind: String,
    points: Vec<[f64; 3]>,
    size: f64,
}

impl Drawn {
    fn drawing(&self) -> roirisk::Result<Drawing<'_>> {
        Ok(match (self.kind.as_str(), &self.points[..]) {
            ("polygon", points) => Drawing::Polygon { points, depth_mm: self.size },
            ("ellipse", &[centre, a, b]) => Drawing::Ellipse { centre, semi_axes: [a, b], depth_mm: self.size },
            ("sphere", &[centre]) => Drawing::Sphere { centre, radius_mm: self.size },
            _ => fail!(InvalidArgument, "segment {}: give one centre, and for an ellipse two semi-axes", self.segment),
        })
    }
}

/// The caller's own segments.
#[derive(FromPyObject)]
pub struct Parts<'py> {
    layers: Vec<Layer<'py>>,
    shapes: Vec<Drawn>,
    /// A number, a name and a tracking UID.
    names: Vec<(u32, String, String)>,
}

impl Parts<'_> {
    fn segmentation(&self, py: Python, progress: Progress) -> Outcome<Segmentation> {
        let mut segmentation = Segmentation::default();
        for (number, name, uid) in &self.names {
            segmentation.describe(*number, name)?;
            segmentation.track(*number, uid)?;
        }
        for layer in &self.layers {
            let (image, content) = (layer.volume.image()?, layer.content());
            py.detach(|| segmentation.add_watched(&image, content, progress))?;
        }
        self.shapes.iter().try_for_each(|shape| segmentation.draw(shape.segment, shape.drawing()?))?;
        Ok(segmentation)
    }
}

/// What to measure. A parameter file comes as its text or its path.
#[derive(FromPyObject)]
pub struct Request<'py> {
    segments: Vec<String>,
    own_segments: bool,
    split: Option<bool>,
    min_volume: Option<f64>,
    text: Option<String>,
    path: Option<PathBuf>,
    model: Option<Bound<'py, Model>>,
}

impl Request<'_> {
    fn selection(self) -> Outcome<Selection> {
        let read = self.text.as_deref().map(parameters::parse).or_else(|| self.path.as_deref().map(parameters::read));
        let mut recipe = Recipe::asked(self.model.as_ref().map(|model| model.get().0.card()), read.transpose()?)?;
        recipe.confirm(self.split, self.min_volume)?;
        if self.own_segments {
            recipe.segments.clear();
        }
        let (split, min_volume_mm3) = (self.split.unwrap_or(false), self.min_volume.unwrap_or(0.0));
        Ok(Selection { segments: self.segments, allow_absent: false, split, min_volume_mm3, recipe: recipe.into() })
    }
}

#[pyfunction]
pub fn measure<'py>(
    py: Python<'py>,
    maps: Vec<(String, Volume)>,
    parts: Parts,
    files: Files,
    request: Request,
    keywords: &Bound<PyDict>,
) -> Outcome<Bound<'py, PyDict>> {
    let (selection, work) = (request.selection()?, Work::new(&Keywords::new(keywords)?)?);
    let callback = work.clone_ref(py).into_callback();
    let (progress, has_segmentation) = (Progress::new(&*callback), files.has_segmentation);
    let (case, own) = (files.into_case(!maps.is_empty())?, parts.segmentation(py, progress.part(0.0..0.0))?);
    let count = (case.maps.len() + maps.len()).max(1) as f64;
    let (mut measurement, sources) = py.detach(|| {
        let read = if has_segmentation { case.segmentation(progress.part(0.0..0.0))? } else { (&own).into() };
        case.begin(&read, &selection, progress.part(0.0..MAPS_SHARE * case.maps.len() as f64 / count))
    })?;
    for (done, (name, volume)) in (case.maps.len()..).zip(&maps) {
        let progress = progress.part(0.0..MAPS_SHARE).part(done as f64 / count..(done + 1) as f64 / count);
        let image = volume.image()?;
        py.detach(|| measurement.add_watched(name, &image, progress))?;
        py.check_signals()?;
    }
    let (measured, dict) = (py.detach(|| measurement.finish_watched(progress.part(MAPS_SHARE..1.0)))?, PyDict::new(py));
    let rois = measured.rois.iter().map(|roi| (&roi.name, roi.segment, roi.flags.names().collect::<Vec<_>>()));
    dict.set_item("rois", rois.collect::<Vec<_>>())?;
    dict.set_item("records", measured.records().collect::<Vec<_>>())?;
    dict.set_item("ids", measured.rois.iter().map(|roi| &roi.id).collect::<Vec<_>>())?;
    dict.set_item("inside", measured.rois.iter().map(|roi| roi.inside_mm).collect::<Vec<_>>())?;
    dict.set_item("columns", &measured.columns)?;
    dict.set_item("features", measured.features.to_pyarray(py))?;
    dict.set_item("xyz", measured.xyz_mm.to_pyarray(py))?;
    dict.set_item("notes", &measured.notes)?;
    dict.set_item("native", Rois { measured: measured.into(), sources })?;
    work.report(py, 1.0)?;
    Ok(dict)
}
