//! Whole volumes: pixel types, strides, grids and statistics.

use crate::phantom::*;
use roirisk::ErrorKind;
use roirisk::measure::*;

fn row(values: &[f64]) -> Volume {
    Volume::new([values.len(), 1, 1], UNIT, |[i, ..]| values[i])
}

fn statistics_of(values: &[f64]) -> Measured {
    measure(&[row(&vec![1.0; values.len()]).image()], &[row(values).image()]).unwrap()
}

#[test]
fn names_are_stable_and_statistics_match_a_calculation_by_hand() {
    let table = statistics_of(&[9.0, 2.0, 4.0, 4.0, 7.0, 4.0, 5.0, 5.0]);
    assert_eq!(
        table.columns.join(" "),
        "volume_mm3 adc_mean adc_sd adc_min adc_p10 adc_median adc_p90 adc_max adc_skewness adc_kurtosis"
    );
    assert_close(&table.features, &[8.0, 5.0, 2.0, 2.0, 3.4, 4.5, 7.6, 9.0, 42.0 / 64.0, 356.0 / 128.0], 1e-12);
    assert_eq!(statistics_of(&[0.1; 3]).features, [3.0, 0.1, 0.0, 0.1, 0.1, 0.1, 0.1, 0.1, 0.0, 0.0]);
    assert_eq!(statistics_of(&[1e15 + 1.0, 1e15 + 3.0]).features[2], 1.0);
}

#[test]
fn voxels_without_a_value_are_left_out_and_flagged() {
    let table = statistics_of(&[f64::NAN, 2.0, f64::INFINITY, 4.0]);
    assert_eq!((&table.features[..2], table.rois[0].flags), (&[4.0, 3.0][..], MeasuredFlags::NAN_VOXELS));
    assert!(statistics_of(&[f64::NAN]).features[1..].iter().all(|value| value.is_nan()));
    assert_refused(measure(&[row(&[1.0; 2]).image()], &[row(&[f64::MIN, f64::MAX]).image()]), "too large");
}

#[test]
fn every_pixel_type_is_read_at_any_alignment() {
    macro_rules! check {
        ($($kind:ident $type:ty),*) => {$(
            let (low, high) = ((-100.0 as $type), (100 as $type));
            let bytes = [&[0xff][..], &low.to_ne_bytes(), &high.to_ne_bytes()].concat();
            let pixels = Pixels::packed(&bytes[1..], PixelType::$kind, [2, 1, 1]).unwrap();
            let table = measure(&[row(&[1.0; 2]).image()], &[Image::new(pixels, Placement::Lps(UNIT))]).unwrap();
            assert_eq!([table.features[3], table.features[7]], [low as f64, 100.0]);
        )*};
    }
    check!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);
}

#[test]
fn spare_high_bits_are_ignored() {
    let bytes = 0x1fffu16.to_ne_bytes();
    for (kind, value) in [(PixelType::U16, 4095.0), (PixelType::I16, -1.0)] {
        let pixels = Pixels::packed(&bytes, kind, [1; 3]).unwrap().with_bits_stored(12).unwrap();
        let table = measure(&[row(&[1.0]).image()], &[Image::new(pixels, Placement::Lps(UNIT))]).unwrap();
        assert_eq!(table.features[1], value);
        assert_refused(pixels.with_bits_stored(17), "bits stored");
    }
}

#[test]
fn a_real_world_map_replaces_the_rescale_within_its_range() {
    let map = row(&[1.0, 2.0, 3.0, 900.0]);
    let scaled = Image { rescale: Rescale { slope: 2.0, intercept: -1.0 }, ..map.image() };
    assert_eq!(measure(&[row(&[1.0; 4]).image()], &[scaled]).unwrap().features[1], 452.0);
    let real_world = Some(RealWorld { rescale: Rescale { slope: 10.0, intercept: 5.0 }, first: 0.0, last: 255.0 });
    let table = measure(&[row(&[1.0; 4]).image()], &[Image { real_world, ..scaled }]).unwrap();
    assert_eq!((table.features[1], table.rois[0].flags), (25.0, MeasuredFlags::NAN_VOXELS));
    let flat = Image { rescale: Rescale { slope: 0.0, intercept: 0.0 }, ..scaled };
    assert_refused(measure(&[row(&[1.0; 4]).image()], &[flat]), "slope");
}

#[test]
fn oblique_axes_and_ras_give_lps_centroids() {
    let (labels, map) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    let ras = Placement::Ras([OBLIQUE[0].map(|v| -v), OBLIQUE[1].map(|v| -v), OBLIQUE[2]]);
    assert_measured(&measure(&[Image { placement: ras, ..labels.image() }], &[map.image()]).unwrap(), &labels, &map);
}

#[test]
fn a_centre_on_a_voxel_face_counts_once_however_the_mask_is_stored() {
    let map = row(&[1.0, 10.0, 100.0, 1000.0]);
    let forward = [[1.0, 0.0, 0.0, 0.5], UNIT[1], UNIT[2]];
    let backward = [[-1.0, 0.0, 0.0, 1.5], UNIT[1], UNIT[2]];
    for (affine, labels) in [(forward, [1.0, 2.0]), (backward, [2.0, 1.0])] {
        let table = measure(&[Volume::new([2, 1, 1], affine, |[i, ..]| labels[i]).image()], &[map.image()]).unwrap();
        assert_eq!([table.features[1], table.features[11]], [1.0, 10.0]);
    }
}

#[test]
fn an_roi_between_voxel_centres_has_missing_features() {
    let speck = Volume::new([1; 3], [[0.1, 0.0, 0.0, 1.3], UNIT[1], UNIT[2]], |_| 1.0);
    let table = measure(&[speck.image()], &[Volume::map(UNIT).image()]).unwrap();
    assert!(table.features[1].is_nan() && table.outline(0, "adc").is_none());
    assert_eq!(table.rois[0].flags.names().collect::<Vec<_>>(), ["too-small"]);
}

#[test]
fn a_mask_outside_the_map_is_refused() {
    let shifted = Volume::labels([[1.0, 0.0, 0.0, 1.0], UNIT[1], UNIT[2]]);
    let outcome = measure(&[shifted.image()], &[Volume::map(UNIT).image()]);
    assert_eq!(outcome.as_ref().unwrap_err().roi(), Some(1));
    assert_refused(outcome, "map 'adc': the mask of segment 2 lies partly or wholly outside");
}

#[test]
fn another_patient_or_frame_is_refused_without_naming_them() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let labels = [Image { patient: "Doe1", frame_of_reference: "1.2.3", ..labels.image() }];
    let with = |patient, frame_of_reference| measure(&labels, &[Image { patient, frame_of_reference, ..map.image() }]);
    assert!(with("Doe1 ", "1.2.3\0").is_ok() && with("", "").is_ok());
    for (outcome, cause) in [(with("Doe2", "1.2.3"), "another patient"), (with("Doe1", "1.2.4"), "frame of reference")]
    {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("Doe") && !message.contains("1.2"), "{message}");
    }
}

#[test]
fn bad_buffers_and_geometry_are_refused() {
    assert_refused(Pixels::packed(&[0; 7], PixelType::U16, [2, 2, 1]), "buffer of 7");
    assert_refused(Pixels::new(&[0; 8], PixelType::U8, [2, 1, 1], 0, [-1, 0, 0]), "bytes -1");
    assert_refused(Pixels::new(&[0; 8], PixelType::U8, [3, 3, 3], usize::MAX, [isize::MIN; 3]), "buffer of 8");
    assert_refused(Pixels::frame(&[0; 2], PixelType::Bit, 3, 3, 1), "bits 9 to 18");
    assert_refused(Pixels::packed(&[], PixelType::U8, [0, 1, 1]), "empty");
    let huge = Pixels::new(&[0], PixelType::U8, [4096; 3], 0, [0; 3]);
    assert_eq!(huge.unwrap_err().kind(), ErrorKind::LimitExceeded);
    for (first_row, cause) in [([f64::NAN; 4], "position"), ([0.0; 4], "spacing"), ([1.0, 99.0, 0.0, 0.0], "one plane")]
    {
        assert_refused(measure(&[Volume::labels([first_row, UNIT[1], UNIT[2]]).image()], &[]), cause);
    }
}

#[test]
fn a_failed_map_cannot_be_overlooked() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let mut segmentation = Segmentation::default();
    segmentation.add(&labels.image(), Content::Labels).unwrap();
    let mut measurement = segmentation.select(&Selection::default()).unwrap();
    measurement.add("adc", &map.image()).unwrap();
    assert_refused(measurement.add("ADC", &map.image()), "given twice");
    assert_refused(measurement.finish(), "given twice");
    assert_refused(segmentation.select(&Selection::default()).unwrap().add("a,b", &map.image()), "letters");
    assert_refused(segmentation.add(&row(&[0.5]).image(), Content::Labels), "fractional");
    assert_refused(segmentation.select(&Selection::default()), "fractional");
}
