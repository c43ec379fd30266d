//! Files on which a reader can go wrong without noticing.

use super::Folder;
use super::dicom::{CASE, FRAMES, case, name};
use super::dicom_files::*;
use super::nifti::Nifti;
use crate::phantom::*;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::tags;
use dicom_dictionary_std::uids::{self, EXPLICIT_VR_LITTLE_ENDIAN as EXPLICIT, IMPLICIT_VR_LITTLE_ENDIAN as IMPLICIT};
use dicom_object::InMemDicomObject as Object;

const FLOAT_CASE: &str = "--map adc=map.dcm --mask seg.dcm";

fn float_map(map: &Volume) -> Object {
    let mut object = multi_frame(map, "MR", 32, &[0, 1, 2, 3, 4, 5].map(|k| (0, k)));
    let floats = map.values.iter().map(|&value| value as f32).collect();
    object.put(DataElement::new(tags::FLOAT_PIXEL_DATA, VR::OF, PrimitiveValue::F32(floats)));
    object
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

#[test]
fn a_float_map_s_range_that_was_cast_to_integers_bounds_nothing() {
    let (folder, labels, whole) = case(UNIT, EXPLICIT, |_| Vec::new());
    for (scale, shift, syntax) in [(0.01, 0.0, EXPLICIT), (1.0, -40.5, IMPLICIT)] {
        let map = Volume::new(SIZE, UNIT, |at| scale * whole.at(at) + shift);
        let bound = |tag, value: f64| DataElement::new(tag, VR::SS, PrimitiveValue::from(value as i16));
        let mapping = [
            double(tags::REAL_WORLD_VALUE_SLOPE, 1.0),
            double(tags::REAL_WORLD_VALUE_INTERCEPT, 0.0),
            bound(tags::REAL_WORLD_VALUE_FIRST_VALUE_MAPPED, shift),
            bound(tags::REAL_WORLD_VALUE_LAST_VALUE_MAPPED, 96.0 * scale + shift),
        ];
        let mut object = float_map(&map);
        object.put(sequence(tags::REAL_WORLD_VALUE_MAPPING_SEQUENCE, [mapping]));
        folder.save("map.dcm", object, syntax);
        folder.extract(FLOAT_CASE).assert_measured(&labels, &map);
    }
}

#[test]
fn padding_is_no_value() {
    let check = |printed: super::Printed, least: f64| {
        let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
        let kept = indices(SIZE).filter(|&at| labels.at(at) == 1.0).map(|at| map.at(at)).filter(|&v| v > least);
        let kept = Vec::from_iter(kept);
        let mean = kept.iter().sum::<f64>() / kept.len() as f64;
        assert_close(&[printed.number("adc_mean", 0)], &[mean], 1e-9);
        assert_eq!(printed.column("roi_flags")[0], "nan-voxels");
    };
    let range = |_| vec![short(tags::PIXEL_PADDING_VALUE, 50), short(tags::PIXEL_PADDING_RANGE_LIMIT, 0)];
    let (folder, _, map) = case(UNIT, EXPLICIT, range);
    check(folder.extract(CASE), 50.0);
    let mut object = float_map(&Volume::new(SIZE, UNIT, |at| if map.at(at) > 40.0 { map.at(at) } else { -1e4 }));
    object.put(DataElement::new(tags::FLOAT_PIXEL_PADDING_VALUE, VR::FL, PrimitiveValue::from(-1e4_f32)));
    folder.save("map.dcm", object, EXPLICIT);
    check(folder.extract(FLOAT_CASE), 40.0);
}

#[test]
fn a_label_map_s_background_need_not_be_0() {
    let (folder, labels, map) = case(UNIT, EXPLICIT, |_| Vec::new());
    let stored = Volume::new(SIZE, UNIT, |at| [255.0, 0.0, 1.0][labels.at(at) as usize]);
    let segment = |number, name, code| {
        let code = sequence(tags::SEGMENTED_PROPERTY_TYPE_CODE_SEQUENCE, [[text(tags::CODE_VALUE, code)]]);
        [short(tags::SEGMENT_NUMBER, number), text(tags::SEGMENT_LABEL, name), code]
    };
    for (code, padding) in [("125040", None), ("1", Some(short(tags::PIXEL_PADDING_VALUE, 255)))] {
        let mut object = segmentation(&stored, "LABELMAP", &FRAMES);
        object.put(sequence(
            tags::SEGMENT_SEQUENCE,
            [segment(0, "A", "1"), segment(1, "B", "1"), segment(255, "", code)],
        ));
        object.extend(padding);
        folder.save("seg.dcm", object, EXPLICIT);
        let printed = folder.extract(CASE);
        printed.assert_measured(&labels, &map);
        assert_eq!(printed.column("roi"), ["A", "B"]);
    }
}

#[test]
fn a_seg_s_depth_is_that_of_its_slices_whatever_it_states() {
    let affine = [UNIT[0], UNIT[1], [0.0, 0.0, 3.3, 0.0]];
    let labels = Volume::new([5, 7, 14], affine, |[i, _, k]| f64::from(i < 3 && [0, 1, 11, 12].contains(&k)));
    let (folder, map) = (Folder::new(), Volume::new(labels.size, affine, |[i, j, k]| (i + j * k) as f64));
    (0..14).for_each(|k| folder.save(&format!("adc/{k}"), slice(&map, k), EXPLICIT));
    let (thickness, pitch) =
        (|mm| decimals(tags::SLICE_THICKNESS, &[mm]), decimals(tags::SPACING_BETWEEN_SLICES, &[0.825]));
    for stated in [vec![thickness(3.0)], vec![thickness(3.3), pitch]] {
        let mut object = segmentation(&labels, "BINARY", &[0, 1, 11, 12].map(|k| (1, k)));
        let measures = stated.into_iter().chain([decimals(tags::PIXEL_SPACING, &[1.0, 1.0])]);
        let orientation = decimals(tags::IMAGE_ORIENTATION_PATIENT, &labels.place(0).orientation);
        let shared = [
            sequence(tags::PIXEL_MEASURES_SEQUENCE, [measures]),
            sequence(tags::PLANE_ORIENTATION_SEQUENCE, [[orientation]]),
        ];
        object.put(sequence(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, [shared]));
        folder.save("seg.dcm", object, EXPLICIT);
        folder.extract(CASE).assert_row(0, &labels, 1, &map);
    }
}

#[test]
fn a_seg_may_start_each_frame_on_a_byte() {
    let (folder, labels, map) = case(UNIT, EXPLICIT, |_| Vec::new());
    let frames = [(1, 0), (1, 1), (1, 2), (1, 3), (2, 4), (2, 5)];
    let alone = |frame| {
        segmentation(&labels, "BINARY", &[frame]).take(tags::PIXEL_DATA).unwrap().to_bytes().unwrap()[..5].to_vec()
    };
    let mut object = segmentation(&labels, "BINARY", &frames);
    object.put(native(frames.map(alone).concat()));
    folder.save("seg.dcm", object, EXPLICIT);
    folder.extract(CASE).assert_measured(&labels, &map);
}

#[test]
fn a_mask_that_lost_its_series_tilt_is_refused() {
    let (folder, ..) = case([UNIT[0], [0.0, 1.0, 0.4, 0.0], [0.0, 0.0, 3.0, 0.0]], EXPLICIT, |_| Vec::new());
    folder.write("mask.nii", Nifti::new(&Volume::labels([UNIT[0], UNIT[1], [0.0, 0.0, 3.0266, 0.0]])).bytes);
    folder.assert_refuses("--map adc=adc --mask mask.nii", "gantry tilt");
}

#[test]
fn names_are_read_in_any_character_set() {
    let (folder, labels, _) = case(UNIT, EXPLICIT, |_| Vec::new());
    for (set, bytes, wanted) in [
        ("ISO_IR 192", "病変".as_bytes(), "病変"),
        ("ISO_IR 100", b"L\xE4sion", "Läsion"),
        ("ISO_IR 148", b"Karaci\xF0er", "Karaciğer"),
        ("ISO_IR 144", b"\xBE\xE7\xD0\xD3", "Очаг"),
        ("GB18030", b"\xB2\xA1\xB1\xE4", "病变"),
        ("\\ISO 2022 IR 87", b"\x1B$BIBJQ\x1B(B 1", "病変 1"),
        ("\\ISO 2022 IR 149", b"\x1B$)C\xBA\xB4\xBA\xAF", "병변"),
        ("ISO 2022 IR 100\\ISO 2022 IR 126", b"\xE4\x1B-F\xE1", "äα"),
    ] {
        let (mut object, blank) = (segmentation(&labels, "BINARY", &FRAMES[..1]), "#".repeat(16));
        object.put(sequence(
            tags::SEGMENT_SEQUENCE,
            [[short(tags::SEGMENT_NUMBER, 1), text(tags::SEGMENT_LABEL, &blank)]],
        ));
        folder.save("seg.dcm", object, EXPLICIT);
        // The writer would encode the text itself, so the set and the name go in afterwards.
        let modality = b"\x08\0\x60\0LO";
        let stated = [b"\x08\0\x05\0CS\x28\0", format!("{set:40}").as_bytes(), modality].concat();
        let label = [bytes, &[b' '; 16][bytes.len()..]].concat();
        folder.write(
            "seg.dcm",
            replaced(&replaced(&folder.read("seg.dcm"), modality, &stated), blank.as_bytes(), &label),
        );
        assert_eq!(folder.extract(CASE).column("roi"), [wanted]);
    }
}

#[test]
fn objects_that_are_no_image_may_lie_in_a_series_folder() {
    let (folder, labels, map) = case(UNIT, EXPLICIT, |_| Vec::new());
    let raw = [text(tags::SOP_CLASS_UID, uids::RAW_DATA_STORAGE), text(tags::SERIES_INSTANCE_UID, "1.2.4")];
    folder.save("adc/XX_0001", Object::from_element_iter(raw), EXPLICIT);
    folder.save("adc/report", Object::from_element_iter([text(tags::MODALITY, "SR")]), EXPLICIT);
    let mut screenshot = slice(&map, 0);
    screenshot.take(tags::IMAGE_POSITION_PATIENT);
    screenshot.put(text(tags::SOP_CLASS_UID, uids::SECONDARY_CAPTURE_IMAGE_STORAGE));
    folder.save("adc/screenshot", screenshot, EXPLICIT);
    folder.extract(CASE).assert_measured(&labels, &map);
}

#[test]
fn files_that_bend_the_rules_give_the_clean_file_s_rows() {
    const PIXELS: &[u8] = b"\xE0\x7F\x10\0OB";
    /// A sequence of VR UN and undefined length, whose item is in implicit VR.
    const PRIVATE: &[u8] =
        b"\x01\x20\x01\x10UN\0\0\xFF\xFF\xFF\xFF\xFE\xFF\0\xE0\xFF\xFF\xFF\xFF\x08\0\x55\x11\x04\0\0\0\
        1.22\xFE\xFF\x0D\xE0\0\0\0\0\xFE\xFF\xDD\xE0\0\0\0\0";
    type Change = fn(&[u8]) -> Vec<u8>;
    let without_header: Change = |file| file[144 + usize::from(file[140])..].into();
    let changes: [(&str, Change); 6] = [
        (EXPLICIT, |file| file[128..].into()),
        (EXPLICIT, |file| file[132..].into()),
        (EXPLICIT, without_header),
        (IMPLICIT, without_header),
        (EXPLICIT, |file| [file, &[0; 301]].concat()),
        (EXPLICIT, |file| replaced(file, PIXELS, &[PRIVATE, PIXELS].concat())),
    ];
    for (syntax, change) in changes {
        let (folder, labels, map) = case(OBLIQUE, syntax, |_| Vec::new());
        (0..SIZE[2]).map(name).for_each(|name| folder.write(&name, change(&folder.read(&name))));
        folder.extract(CASE).assert_measured(&labels, &map);
    }
}

#[test]
fn one_volume_of_a_series_is_chosen_by_its_b_value_or_time() {
    let (folder, labels, map) = case(OBLIQUE, EXPLICIT, |_| Vec::new());
    let volume = |n: usize| Volume::new(SIZE, OBLIQUE, |at| map.at(at) + 100.0 * n as f64);
    for by_b_value in [true, false] {
        for (n, k) in (0..3).flat_map(|n| (0..SIZE[2]).map(move |k| (n, k))) {
            let mut object = slice(&volume(n), k);
            object.put(decimals(tags::INSTANCE_NUMBER, &[(99 - n) as f64]));
            object.put(match by_b_value {
                true => double(tags::DIFFUSION_B_VALUE, 400.0 * n as f64),
                false => decimals(tags::TEMPORAL_POSITION_IDENTIFIER, &[n as f64]),
            });
            folder.save(&format!("dwi/{}-{k}", (n + k) % 3), object, EXPLICIT);
        }
        let case = "--map adc=dwi --mask seg.dcm";
        (0..3).for_each(|n| folder.extract(&format!("{case} --volume adc={n}")).assert_measured(&labels, &volume(n)));
        folder.assert_refuses(case, "a slice is repeated");
        folder.assert_refuses(&format!("{case} --volume adc=3"), "holds 3 volume(s)");
    }
}

#[test]
fn a_structure_set_s_holes_and_islands_give_their_voxels_on_oblique_slices() {
    let (folder, _, map) = case(OBLIQUE, EXPLICIT, |_| Vec::new());
    // From the first pixel to the last.
    let contour = |[left, top, right, bottom]: [f64; 4], k: f64| {
        let corners = [
            [left - 0.3, top - 0.3],
            [right + 0.3, top - 0.3],
            [right + 0.3, bottom + 0.3],
            [left - 0.3, bottom + 0.3],
        ];
        let points = corners.map(|[i, j]| OBLIQUE.map(|row| row[0] * i + row[1] * j + row[2] * k + row[3]));
        [text(tags::CONTOUR_GEOMETRIC_TYPE, "CLOSED_PLANAR"), decimals(tags::CONTOUR_DATA, points.as_flattened())]
    };
    let ring = [1.0, 2.0].into_iter().flat_map(|k| [contour([0.0, 0.0, 2.0, 2.0], k), contour([1.0; 4], k)]);
    let contours =
        [ring.chain([contour([4.0, 5.0, 4.0, 6.0], 2.0)]).collect(), vec![contour([1.0, 3.0, 3.0, 4.0], 4.0)]];
    let labels = Volume::new(SIZE, OBLIQUE, |at| match at {
        [1, 1, _] => 0.0,
        [0..=2, 0..=2, 1 | 2] | [4, 5 | 6, 2] => 1.0,
        [1..=3, 3 | 4, 4] => 2.0,
        _ => 0.0,
    });
    let save = |frame_of_reference: &str| {
        let rois = [(1.0, "Ring"), (2.0, "Flat")].map(|(number, name)| {
            [
                decimals(tags::ROI_NUMBER, &[number]),
                text(tags::ROI_NAME, name),
                text(tags::REFERENCED_FRAME_OF_REFERENCE_UID, frame_of_reference),
            ]
        });
        let drawn = [1.0, 2.0].into_iter().zip(contours.clone()).map(|(number, own)| {
            [decimals(tags::REFERENCED_ROI_NUMBER, &[number]), sequence(tags::CONTOUR_SEQUENCE, own)]
        });
        let parts = [
            text(tags::MODALITY, "RTSTRUCT"),
            sequence(tags::STRUCTURE_SET_ROI_SEQUENCE, rois),
            sequence(tags::ROI_CONTOUR_SEQUENCE, drawn),
        ];
        folder.save("seg.dcm", Object::from_element_iter(parts), EXPLICIT);
    };
    save("1.2.3");
    let printed = folder.extract(CASE);
    printed.assert_measured(&labels, &map);
    assert_eq!(printed.column("roi"), ["Ring", "Flat"]);

    // Another series, whose slices are a third as far apart.
    let thin =
        Volume::new([5, 7, 18], OBLIQUE.map(|[i, j, k, o]| [i, j, k / 3.0, o]), |[i, j, k]| (i * j + k * k) as f64);
    (0..18).for_each(|k| folder.save(&format!("thin/{k}"), slice(&thin, k), EXPLICIT));
    folder.extract("--map adc=thin --map own=adc --mask seg.dcm").assert_measured(&labels, &thin);
    save("1.2.9");
    folder.assert_refuses(CASE, "another frame of reference");
}
