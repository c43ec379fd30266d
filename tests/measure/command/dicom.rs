use super::Folder;
use super::dicom_files::*;
use crate::phantom::*;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::tags;
use dicom_dictionary_std::uids::{self, EXPLICIT_VR_LITTLE_ENDIAN as EXPLICIT};
use dicom_object::mem::InMemElement;

pub const CASE: &str = "--map adc=adc --mask seg.dcm";
/// Out of order, and without the empty slices.
pub const FRAMES: [(usize, usize); 3] = [(1, 2), (2, 4), (1, 1)];

/// File names are in another order than positions.
pub fn name(k: usize) -> String {
    format!("adc/IM{}", k * 5 % 7)
}

pub fn case(affine: Affine, syntax: &str, more: impl Fn(usize) -> Vec<InMemElement>) -> (Folder, Volume, Volume) {
    let (folder, labels, map) = (Folder::new(), Volume::labels(affine), Volume::map(affine));
    for k in 0..SIZE[2] {
        let mut object = slice(&map, k);
        object.extend(more(k));
        folder.save(&name(k), object, syntax);
    }
    folder.save("seg.dcm", segmentation(&labels, "BINARY", &FRAMES), EXPLICIT);
    (folder, labels, map)
}

fn real_world(slope: f64) -> Vec<InMemElement> {
    vec![
        double(tags::REAL_WORLD_VALUE_SLOPE, slope),
        double(tags::REAL_WORLD_VALUE_INTERCEPT, 1.0),
        short(tags::REAL_WORLD_VALUE_FIRST_VALUE_MAPPED, 0),
        short(tags::REAL_WORLD_VALUE_LAST_VALUE_MAPPED, 4095),
    ]
}

#[test]
fn a_sparse_seg_of_odd_frames_fits_an_oblique_or_tilted_series() {
    for affine in [OBLIQUE, [UNIT[0], [0.0, 1.0, 1.1, 0.0], [0.0, 0.0, 3.0, 0.0]]] {
        let (folder, labels, map) = case(affine, uids::IMPLICIT_VR_LITTLE_ENDIAN, |_| Vec::new());
        folder.write("adc/notes.txt", "not an image");
        std::fs::copy(folder.path("seg.dcm"), folder.path("adc/seg.dcm")).unwrap();
        let printed = folder.extract(CASE);
        printed.assert_measured(&labels, &map);
        assert_eq!((printed.column("patient"), printed.column("roi")), (vec!["P17"; 2], vec!["Lesion", "Node"]));
        assert!(printed.notes.contains("segment 3 is empty"));
        assert_eq!(folder.extract(&format!("{CASE} --segments 99TEST:C2")).column("roi"), ["Node"]);
    }
}

#[test]
fn fractional_and_label_map_segs_are_read() {
    let (folder, labels, map) = case(OBLIQUE, EXPLICIT, |_| Vec::new());
    for (kind, flag) in [("FRACTIONAL", "fractional"), ("LABELMAP", "")] {
        folder.save("seg.dcm", segmentation(&labels, kind, &FRAMES), EXPLICIT);
        let printed = folder.extract(CASE);
        printed.assert_measured(&labels, &map);
        assert_eq!(printed.column("roi_flags"), [flag; 2]);
    }
    folder.save("seg.dcm", segmentation(&labels, "BINARY", &[(1, 1), (1, 2), (1, 1)]), EXPLICIT);
    folder.assert_refuses(CASE, "a slice of segment 1 is repeated");
    folder.assert_refuses("--mask adc/IM0", "not a DICOM SEG");
}

#[test]
fn rescale_and_real_world_values_may_differ_by_slice() {
    let slope = |k: usize| k as f64 + 0.5;
    let rescale = |slope| vec![decimals(tags::RESCALE_SLOPE, &[slope]), decimals(tags::RESCALE_INTERCEPT, &[1.0])];
    let mapped = |k| [rescale(9.0), vec![sequence(tags::REAL_WORLD_VALUE_MAPPING_SEQUENCE, [real_world(slope(k))])]];
    for (folder, labels, stored) in
        [case(UNIT, EXPLICIT, |k| rescale(slope(k))), case(UNIT, EXPLICIT, |k| mapped(k).concat())]
    {
        folder
            .extract(CASE)
            .assert_measured(&labels, &Volume::new(SIZE, UNIT, |at| stored.at(at) * slope(at[2]) + 1.0));
    }
}

#[test]
fn a_parametric_map_of_floats_may_hold_nan() {
    let (folder, labels, map) = case(OBLIQUE, EXPLICIT, |_| Vec::new());
    let mut floats: Vec<f32> = (0..6).rev().flat_map(|k| plane_of(&map, k)).map(|&value| value as f32).collect();
    floats[69] = f32::NAN;
    let mut object = multi_frame(&map, "MR", 32, &[5, 4, 3, 2, 1, 0].map(|k| (0, k)));
    object.put(DataElement::new(tags::FLOAT_PIXEL_DATA, VR::OF, PrimitiveValue::F32(floats.into())));
    folder.save("map.dcm", object, EXPLICIT);
    let printed = folder.extract("--map adc=map.dcm --mask seg.dcm");
    printed.assert_row(0, &labels, 1, &map);
    assert_eq!(printed.column("roi_flags"), ["", "nan-voxels"]);
}

#[test]
fn compression_is_decoded_or_refused_by_name() {
    let frame = |k: usize, pixels: usize| vec![run_length(&plane_of(&Volume::map(UNIT), k)[..pixels])];
    let (folder, labels, map) = case(UNIT, uids::RLE_LOSSLESS, |k| frame(k, 35));
    folder.extract(CASE).assert_measured(&labels, &map);
    case(UNIT, uids::RLE_LOSSLESS, |k| frame(k, 33)).0.assert_refuses(CASE, "cannot be decoded");
    case(UNIT, uids::HTJ2K_LOSSLESS, |k| frame(k, 35))
        .0
        .assert_refuses(CASE, "compression (transfer syntax 1.2.840.10008.1.2.4.201)");
}

#[test]
fn a_slice_that_does_not_belong_is_refused_by_name() {
    for (element, cause) in [
        (text(tags::PATIENT_ID, "P18"), "another patient"),
        (text(tags::FRAME_OF_REFERENCE_UID, "1.2.9"), "another frame of reference"),
        (text(tags::SERIES_INSTANCE_UID, "1.2.9"), "several series"),
        (decimals(tags::IMAGE_POSITION_PATIENT, &[0.0, 0.0, 2.0]), "a slice is repeated"),
        (decimals(tags::IMAGE_POSITION_PATIENT, &[]), "ImagePositionPatient is absent"),
        (decimals(tags::PIXEL_SPACING, &[1.0]), "PixelSpacing"),
        (short(tags::SAMPLES_PER_PIXEL, 3), "colour"),
        (native(vec![0; 10]), "pixel data is whole"),
        (sequence(tags::REAL_WORLD_VALUE_MAPPING_SEQUENCE, [real_world(1.0), real_world(2.0)]), "real-world value map"),
        (sequence(tags::MODALITY_LUT_SEQUENCE, [[]]), "lookup table"),
    ] {
        case(UNIT, EXPLICIT, |k| if k == 3 { vec![element.clone()] } else { Vec::new() }).0.assert_refuses(CASE, cause);
    }
}

#[test]
fn a_series_with_files_lost_or_cut_is_refused() {
    let (folder, ..) = case(UNIT, EXPLICIT, |_| Vec::new());
    let whole = folder.read(&name(3));
    folder.write(&name(3), &whole[..whole.len() - 9]);
    folder.assert_refuses(CASE, "cut short");
    std::fs::remove_file(folder.path(&name(3))).unwrap();
    folder.assert_refuses(CASE, "a slice is missing");
    [4, 5].into_iter().for_each(|k| std::fs::remove_file(folder.path(&name(k))).unwrap());
    folder.assert_refuses(CASE, "segment 2 lies partly or wholly outside");
}
