//! Writes DICOM images and segmentations, with only the attributes that matter to measurement.

use super::Folder;
use crate::phantom::Volume;
use dicom_core::value::{DataSetSequence, PixelFragmentSequence};
use dicom_core::{DataElement, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::mem::InMemElement;
use dicom_object::{FileMetaTableBuilder, InMemDicomObject as Object};

pub fn text(tag: Tag, text: &str) -> InMemElement {
    DataElement::new(tag, VR::LO, text)
}

pub fn short(tag: Tag, value: usize) -> InMemElement {
    DataElement::new(tag, VR::US, PrimitiveValue::from(value as u16))
}

pub fn double(tag: Tag, value: f64) -> InMemElement {
    DataElement::new(tag, VR::FD, PrimitiveValue::from(value))
}

pub fn decimals(tag: Tag, values: &[f64]) -> InMemElement {
    DataElement::new(tag, VR::DS, values.iter().map(|value| format!("{value:.7}")).collect::<Vec<_>>().join("\\"))
}

pub fn sequence<I: IntoIterator<Item = InMemElement>>(tag: Tag, items: impl IntoIterator<Item = I>) -> InMemElement {
    let items: Vec<Object> = items.into_iter().map(Object::from_element_iter).collect();
    DataElement::new(tag, VR::SQ, DataSetSequence::from(items))
}

pub fn native(mut bytes: Vec<u8>) -> InMemElement {
    bytes.resize(bytes.len().next_multiple_of(2), 0);
    DataElement::new(tags::PIXEL_DATA, VR::OB, PrimitiveValue::from(bytes))
}

/// One RLE frame of 16-bit values: the high bytes, then the low ones, each as one literal run.
pub fn run_length(values: &[f64]) -> InMemElement {
    let plane = |shift: u32| {
        [values.len() as u8 - 1].into_iter().chain(values.iter().map(move |&value| (value as u16 >> shift) as u8))
    };
    let mut frame: Vec<u8> = [2, 64, 65 + values.len() as u32].into_iter().flat_map(u32::to_le_bytes).collect();
    frame.resize(64, 0);
    frame.extend(plane(8).chain(plane(0)));
    fragments(vec![frame])
}

pub fn fragments(mut parts: Vec<Vec<u8>>) -> InMemElement {
    parts.iter_mut().for_each(|part| part.resize(part.len().next_multiple_of(2), 0));
    DataElement::new(tags::PIXEL_DATA, VR::OB, PixelFragmentSequence::new(Vec::<u32>::new(), parts))
}

pub fn plane_of(volume: &Volume, k: usize) -> &[f64] {
    volume.values.chunks(volume.size[0] * volume.size[1]).nth(k).unwrap()
}

fn image(volume: &Volume, modality: &str, bits: usize) -> Object {
    Object::from_element_iter([
        text(tags::MODALITY, modality),
        text(tags::PATIENT_ID, "P17"),
        text(tags::FRAME_OF_REFERENCE_UID, "1.2.3"),
        text(tags::SERIES_INSTANCE_UID, "1.2.4"),
        text(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME2"),
        short(tags::SAMPLES_PER_PIXEL, 1),
        short(tags::COLUMNS, volume.size[0]),
        short(tags::ROWS, volume.size[1]),
        short(tags::BITS_ALLOCATED, bits),
        short(tags::BITS_STORED, bits),
        short(tags::HIGH_BIT, bits - 1),
        short(tags::PIXEL_REPRESENTATION, 0),
    ])
}

pub fn slice(map: &Volume, k: usize) -> Object {
    let (mut object, place) = (image(map, "MR", 16), map.place(k));
    object.extend([
        decimals(tags::IMAGE_POSITION_PATIENT, &place.position),
        decimals(tags::IMAGE_ORIENTATION_PATIENT, &place.orientation),
        decimals(tags::PIXEL_SPACING, &place.pixel_spacing),
        native(plane_of(map, k).iter().flat_map(|&value| (value as u16).to_le_bytes()).collect()),
    ]);
    object
}

/// An object without pixels, whose frames are the given (segment, k).
pub fn multi_frame(volume: &Volume, modality: &str, bits: usize, frames: &[(usize, usize)]) -> Object {
    let (mut object, place) = (image(volume, modality, bits), volume.place(0));
    let measures = [
        decimals(tags::PIXEL_SPACING, &place.pixel_spacing),
        decimals(tags::SPACING_BETWEEN_SLICES, &[place.slice_spacing]),
    ];
    let shared = [
        sequence(tags::PLANE_ORIENTATION_SEQUENCE, [[decimals(tags::IMAGE_ORIENTATION_PATIENT, &place.orientation)]]),
        sequence(tags::PIXEL_MEASURES_SEQUENCE, [measures]),
    ];
    let own = |&(segment, k): &(usize, usize)| {
        [
            sequence(tags::PLANE_POSITION_SEQUENCE, [[decimals(tags::IMAGE_POSITION_PATIENT, &volume.mm([0, 0, k]))]]),
            sequence(tags::SEGMENT_IDENTIFICATION_SEQUENCE, [[short(tags::REFERENCED_SEGMENT_NUMBER, segment)]]),
        ]
    };
    object.extend([
        DataElement::new(tags::NUMBER_OF_FRAMES, VR::IS, frames.len().to_string()),
        sequence(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, [shared]),
        sequence(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, frames.iter().map(own)),
    ]);
    object
}

/// Its segments are `Lesion`, `Node` and `Unused`.
pub fn segmentation(labels: &Volume, kind: &str, frames: &[(usize, usize)]) -> Object {
    let inside = |&(segment, k): &(usize, usize)| {
        plane_of(labels, k).iter().map(move |&label| match kind {
            "BINARY" => u8::from(label == segment as f64),
            "FRACTIONAL" if label == segment as f64 => 60,
            "FRACTIONAL" => 40,
            _ => label as u8,
        })
    };
    let mut pixels: Vec<u8> = frames.iter().flat_map(inside).collect();
    if kind == "BINARY" {
        pixels = pixels.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect();
    }
    let segments = (1..).zip(["Lesion", "Node", "Unused"]).map(|(number, name)| {
        let code = [text(tags::CODE_VALUE, &format!("C{number}")), text(tags::CODING_SCHEME_DESIGNATOR, "99TEST")];
        let codes = sequence(tags::SEGMENTED_PROPERTY_TYPE_CODE_SEQUENCE, [code]);
        [short(tags::SEGMENT_NUMBER, number), text(tags::SEGMENT_LABEL, name), codes]
    });
    let mut object = multi_frame(labels, "SEG", if kind == "BINARY" { 1 } else { 8 }, frames);
    object.extend([
        text(tags::SEGMENTATION_TYPE, kind),
        short(tags::MAXIMUM_FRACTIONAL_VALUE, 100),
        sequence(tags::SEGMENT_SEQUENCE, segments),
        native(pixels),
    ]);
    object
}

impl Folder {
    pub fn save(&self, name: &str, object: Object, syntax: &str) {
        let meta = FileMetaTableBuilder::new().transfer_syntax(syntax).media_storage_sop_instance_uid("1.2.5");
        let file = object.with_meta(meta.media_storage_sop_class_uid(uids::MR_IMAGE_STORAGE)).unwrap();
        file.write_to_file(self.path(name)).unwrap();
    }
}
