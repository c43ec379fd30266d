//! Fetching tags, from an object or from a frame's functional groups.

use anyhow::{Context, Result, bail, ensure};
use dicom_core::Tag;
use dicom_core::dictionary::{DataDictionary, DataDictionaryEntry};
use dicom_dictionary_std::{StandardDataDictionary, tags};
use dicom_object::InMemDicomObject;
use roirisk::measure::{RealWorld, Rescale, SlicePlacement};

pub trait Attributes {
    /// "" if absent.
    fn text(&self, tag: Tag) -> String;
    fn items(&self, tag: Tag) -> &[InMemDicomObject];
    /// `None` if absent or empty.
    fn numbers<const N: usize>(&self, tag: Tag) -> Result<Option<[f64; N]>>;

    fn number(&self, tag: Tag) -> Result<Option<f64>> {
        Ok(self.numbers(tag)?.map(|[number]| number))
    }

    fn need<const N: usize>(&self, tag: Tag) -> Result<[f64; N]> {
        self.numbers(tag)?.with_context(|| format!("it has no {}; export the original images", keyword(tag)))
    }

    fn whole(&self, tag: Tag) -> Result<u32> {
        self.need(tag).map(|[number]| number as u32)
    }
}

impl Attributes for InMemDicomObject {
    fn text(&self, tag: Tag) -> String {
        let text = self.get(tag).and_then(|element| element.to_str().ok());
        text.unwrap_or_default().trim_matches([' ', '\0']).into()
    }

    fn items(&self, tag: Tag) -> &[InMemDicomObject] {
        self.get(tag).and_then(|element| element.items()).unwrap_or_default()
    }

    fn numbers<const N: usize>(&self, tag: Tag) -> Result<Option<[f64; N]>> {
        let Some(element) = self.get(tag).filter(|_| !self.text(tag).is_empty()) else { return Ok(None) };
        let numbers = element.to_multi_float64().ok().and_then(|numbers| numbers.try_into().ok());
        numbers.map(Some).with_context(|| format!("its {} does not hold {N} number(s)", keyword(tag)))
    }
}

fn keyword(tag: Tag) -> String {
    StandardDataDictionary.by_tag(tag).map_or(tag.to_string(), |entry| entry.alias().into())
}

/// The places where a frame's attributes may stand.
pub struct Frame<'a> {
    object: &'a InMemDicomObject,
    own: Option<&'a InMemDicomObject>,
}

impl<'a> Frame<'a> {
    pub fn new(object: &'a InMemDicomObject, frame: usize) -> Self {
        Self { object, own: object.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).get(frame) }
    }

    fn items(&self, sequence: Tag) -> &'a [InMemDicomObject] {
        let places = [self.own, self.object.items(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE).first(), Some(self.object)];
        places.into_iter().flatten().map(|place| place.items(sequence)).find(|items| !items.is_empty()).unwrap_or(&[])
    }

    /// The frame's own functional group, or the shared one, or, as in a classic image, the object itself.
    pub fn group(&self, sequence: Tag) -> &'a InMemDicomObject {
        self.items(sequence).first().unwrap_or(self.object)
    }

    pub fn placement(&self) -> Result<SlicePlacement> {
        let measures = self.group(tags::PIXEL_MEASURES_SEQUENCE);
        let spacing = measures.number(tags::SPACING_BETWEEN_SLICES)?;
        Ok(SlicePlacement {
            position: self.group(tags::PLANE_POSITION_SEQUENCE).need(tags::IMAGE_POSITION_PATIENT)?,
            orientation: self.group(tags::PLANE_ORIENTATION_SEQUENCE).need(tags::IMAGE_ORIENTATION_PATIENT)?,
            pixel_spacing: measures.need(tags::PIXEL_SPACING)?,
            slice_spacing: spacing.or(self.object.number(tags::SPACING_BETWEEN_SLICES)?).unwrap_or(0.0),
            thickness: measures.number(tags::SLICE_THICKNESS)?.unwrap_or(0.0),
        })
    }

    pub fn rescale(&self) -> Result<Rescale> {
        ensure!(
            self.items(tags::MODALITY_LUT_SEQUENCE).is_empty() && self.object.get(tags::DOSE_GRID_SCALING).is_none(),
            "a modality lookup table or dose scaling is not supported; save the mapped values as an image"
        );
        let group = self.group(tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE);
        let slope = group.number(tags::RESCALE_SLOPE)?.unwrap_or(1.0);
        Ok(Rescale { slope, intercept: group.number(tags::RESCALE_INTERCEPT)?.unwrap_or(0.0) })
    }

    pub fn real_world(&self) -> Result<Option<RealWorld>> {
        let mapping = match self.items(tags::REAL_WORLD_VALUE_MAPPING_SEQUENCE) {
            [] => return Ok(None),
            [mapping] if mapping.get(tags::REAL_WORLD_VALUE_LUT_DATA).is_none() => mapping,
            _ => bail!("its real-world value map is a table or one of several; save the mapped values as an image"),
        };
        let ([slope], [intercept]) =
            (mapping.need(tags::REAL_WORLD_VALUE_SLOPE)?, mapping.need(tags::REAL_WORLD_VALUE_INTERCEPT)?);
        // In implicit VR nothing marks these 16-bit bounds as signed.
        let signed = self.object.number(tags::PIXEL_REPRESENTATION)? == Some(1.0);
        let bound = |double: Tag, short: Tag| -> Result<_> { Ok(mapping.number(double)?.or(mapping.number(short)?)) };
        let first =
            bound(tags::DOUBLE_FLOAT_REAL_WORLD_VALUE_FIRST_VALUE_MAPPED, tags::REAL_WORLD_VALUE_FIRST_VALUE_MAPPED)?;
        let last =
            bound(tags::DOUBLE_FLOAT_REAL_WORLD_VALUE_LAST_VALUE_MAPPED, tags::REAL_WORLD_VALUE_LAST_VALUE_MAPPED)?;
        let (first, last) = (first.unwrap_or(f64::NEG_INFINITY), last.unwrap_or(f64::INFINITY));
        let first = if signed && (32768.0..65536.0).contains(&first) { first - 65536.0 } else { first };
        Ok(Some(RealWorld { rescale: Rescale { slope, intercept }, first, last }))
    }
}
