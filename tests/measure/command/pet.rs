//! PET as body-weight SUV, and the way of a map's unit to the model.

use super::dicom::{CASE, case};
use super::dicom_files::*;
use super::{Folder, Printed};
use crate::phantom::*;
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use dicom_dictionary_std::uids::EXPLICIT_VR_LITTLE_ENDIAN as EXPLICIT;

const HALF_LIFE_S: f64 = 6586.2;

/// 350 MBq at 09:00 into 70 kg, and a scan from 10:00. A change to "" empties an attribute.
fn pet(changes: &[(Tag, &str)]) -> Folder {
    let tracer = [
        (tags::RADIONUCLIDE_TOTAL_DOSE, "350000000"),
        (tags::RADIONUCLIDE_HALF_LIFE, "6586.2"),
        (tags::RADIOPHARMACEUTICAL_START_TIME, "090000.00"),
    ];
    let own = [
        (tags::MODALITY, "PT"),
        (tags::UNITS, "BQML"),
        (tags::RESCALE_SLOPE, "200"),
        (tags::CORRECTED_IMAGE, "NORM\\DECY\\ATTN"),
        (tags::DECAY_CORRECTION, "START"),
        (tags::PATIENT_WEIGHT, "70"),
        (tags::SERIES_DATE, "20200229"),
        (tags::SERIES_TIME, "100000"),
    ];
    let texts =
        |pairs: &[(Tag, &str)]| Vec::from_iter(pairs.iter().chain(changes).map(|&(tag, value)| text(tag, value)));
    let attributes = |k: usize| {
        let acquired = text(tags::ACQUISITION_TIME, &format!("10{:02}00", 2 * (5 - k)));
        [vec![acquired, sequence(tags::RADIOPHARMACEUTICAL_INFORMATION_SEQUENCE, [texts(&tracer)])], texts(&own)]
            .concat()
    };
    case(UNIT, EXPLICIT, attributes).0
}

#[track_caller]
fn assert_scaled(printed: &Printed, factor: f64, unit: &str) {
    let map = Volume::new(SIZE, UNIT, |at| 200.0 * factor * Volume::map(UNIT).at(at));
    printed.assert_measured(&Volume::labels(UNIT), &map);
    assert_eq!(printed.column("map_units")[0], format!("adc={unit}"));
}

#[test]
fn activity_becomes_suv_by_the_time_to_which_it_was_corrected() {
    let cases: [(&[(Tag, &str)], f64); 5] = [
        (&[], 3600.0),
        (&[(tags::DECAY_CORRECTION, "ADMIN")], 0.0),
        // A later reconstruction has its own series time.
        (&[(tags::SERIES_TIME, "143000")], 3600.0),
        (&[(tags::RADIOPHARMACEUTICAL_START_DATE_TIME, "20200229083000")], 5400.0),
        (&[(tags::RADIOPHARMACEUTICAL_START_TIME, "2330"), (tags::SERIES_TIME, "001500")], 2700.0),
    ];
    for (changes, seconds) in cases {
        let factor = 70_000.0 / (350e6 * 0.5_f64.powf(seconds / HALF_LIFE_S));
        assert_scaled(&pet(changes).extract(CASE), factor, "SUVbw");
    }
    assert_scaled(&pet(&[(tags::UNITS, "GML")]).extract(CASE), 1.0, "SUVbw");
}

#[test]
fn activity_is_kept_on_request() {
    assert_scaled(&pet(&[(tags::PATIENT_WEIGHT, "")]).extract(&format!("{CASE} --unit adc=bq/ml")), 1.0, "Bq/ml");
    pet(&[(tags::UNITS, "GML")]).assert_refuses(&format!("{CASE} --unit adc=Bq/ml"), "they are in SUVbw");
}

#[test]
fn what_suv_lacks_is_named() {
    for (tag, value, cause) in [
        (tags::PATIENT_WEIGHT, "", "PatientWeight is absent"),
        (tags::PATIENT_WEIGHT, "70000", "PatientWeight is implausible"),
        (tags::RADIONUCLIDE_TOTAL_DOSE, "350", "RadionuclideTotalDose is implausible"),
        (tags::RADIOPHARMACEUTICAL_START_TIME, "110000", "does not fit the time of the scan"),
        (tags::CORRECTED_IMAGE, "DECY", "lacks ATTN"),
        (tags::DECAY_CORRECTION, "NONE", "neither START nor ADMIN"),
    ] {
        pet(&[(tag, value)]).assert_refuses(CASE, cause);
    }
}

#[test]
fn cases_in_two_units_make_no_table() {
    let folders = [pet(&[]), pet(&[(tags::UNITS, "CNTS")])];
    let row = |n: usize| format!("{n},{},{}\n", folders[n].path("seg.dcm").display(), folders[n].path("adc").display());
    folders[0].write("cases.csv", format!("patient,mask,pet\n{}{}", row(0), row(1)));
    folders[0].assert_refuses("--cases cases.csv", "the unit of map 'pet' is CNTS, but SUVbw");
}

#[test]
fn a_model_trained_on_activity_refuses_suv_even_if_its_table_named_no_unit() {
    let folder = pet(&[]);
    for (name, options) in [("suv.csv", ""), ("activity.csv", " --unit adc=Bq/ml")] {
        folder.write(name, folder.run(&format!("extract {CASE}{options}")).1);
    }
    for (header, cell) in [(",map_units", ",adc=Bq/ml"), ("", "")] {
        // Simulated, and so spread that an SUV lies within the range of training.
        let row = |n: usize| format!("{},{},{}{cell}\n", n / 2, n % 3 / 2, n * 7919 % 15000 * (1 + n % 3 / 2));
        folder.write("train.csv", format!("patient,label,adc_mean{header}\n{}", String::from_iter((0..120).map(row))));
        assert_eq!(folder.run("train train.csv -o pet.model --method lda --no-validation").0, Some(0));
        assert_eq!(folder.run("score pet.model activity.csv").0, Some(0));
        let (code, _, message) = folder.run("score pet.model suv.csv");
        assert!(code == Some(1) && message.contains("map 'adc' is in SUVbw") && message.contains("Bq/ml"), "{message}");
    }
}
