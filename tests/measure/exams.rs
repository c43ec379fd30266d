//! Scoring measured ROIs by name.

use crate::phantom::*;
use roirisk::Progress;
use roirisk::cohort::{Cohort, Rows, Schema};
use roirisk::exam::Exam;
use roirisk::measure::*;
use roirisk::method::Method;
use roirisk::score::Scorer;
use roirisk::train::{Settings, train};
use std::sync::Arc;

/// A simulated model of two features, whose values are near `scale` times those of the phantom's map.
pub fn scorer(features: [&str; 2], settings: &[(&str, &str)], scale: f64) -> Scorer {
    let mut rows = Rows::default();
    for row in 0..240 {
        let is_positive = row % 2 == 1 && row % 7 != 0;
        rows.patients.push(row / 3);
        rows.labels.push(Some(is_positive));
        let noise = |step: f64| 25.0 * (step * row as f64).sin();
        rows.values.extend([45.0 + noise(1.7) + 9.0 * f64::from(is_positive), 60.0 + noise(2.9)].map(|v| v * scale));
    }
    let extractor_settings = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let schema = Schema { extractor_settings, ..Schema::new(features.map(String::from).into()) };
    let settings = Settings { method: Method::Lda, validate: false, ..Settings::default() };
    let model = train(&Cohort::new(schema, rows).unwrap(), &settings, Progress::NONE).unwrap();
    Scorer::new(Arc::new(model), &["other", features[1], features[0]]).unwrap()
}

/// Each map is a name, a unit, and what is added to the phantom's values.
fn exam(with_organ: bool, maps: &[(&str, &str, f64)]) -> Exam {
    let mut segmentation = Segmentation::default();
    segmentation.add(&Volume::labels(UNIT).image(), Content::Labels).unwrap();
    if with_organ {
        segmentation.add(&Volume::new(SIZE, UNIT, |_| 1.0).image(), Content::Mask { segment: 3 }).unwrap();
    }
    let mut measurement = segmentation.select(&Selection::default()).unwrap();
    for &(name, unit, shift) in maps {
        let map = Volume::new(SIZE, UNIT, |at| Volume::map(UNIT).at(at) + shift);
        measurement.add(name, &Image { unit, ..map.image() }).unwrap();
    }
    Exam::new(Arc::new(measurement.finish().unwrap())).unwrap()
}

const MAPS: [(&str, &str, f64); 2] = [("T2", "", 15.0), ("adc", "um2/s", 0.0)];

#[test]
fn neither_the_order_of_the_maps_nor_an_organ_changes_a_risk() {
    let mut scorer = scorer(["adc_mean", "t2_mean"], &[], 1.0);
    let (plain, swapped, mut organ) = (exam(false, &MAPS), exam(false, &[MAPS[1], MAPS[0]]), exam(true, &MAPS));
    assert_eq!(plain.measured(), swapped.measured());
    let (alone, beside) = (plain.score(&mut scorer).unwrap(), organ.score(&mut scorer).unwrap());
    let row = |roi: usize| [0.0, plain.measured().features[19 * roi + 10], plain.measured().features[19 * roi + 1]];
    let by_hand = roirisk::cohort::Patient { features: &[row(0), row(1)].concat(), ..Default::default() };
    assert_eq!(scorer.score(by_hand, roirisk::score::Detail::Risks).unwrap().risks(), alone.assessment.risks());
    assert_close(beside.assessment.risks(), &[alone.assessment.risks(), &[f64::NAN]].concat(), 0.0);
    assert_eq!(beside.assessment.labels().last(), Some(None));
    assert!(alone.any_positive > 0.0 && (beside.any_positive - alone.any_positive).abs() < 1e-12);
    assert_refused(organ.set_known(2, Some(true)), "encloses another");
}

#[test]
fn an_exam_with_no_roi_has_no_chance_of_disease() {
    let exam = Exam::new(Arc::new(measure(&[], &[]).unwrap())).unwrap();
    assert!(exam.score(&mut scorer(["adc_mean", "psa"], &[], 1.0)).unwrap().any_positive.is_nan());
}

#[test]
fn supplied_features_and_their_settings_are_checked() {
    let (mut scorer, mut exam) = (scorer(["adc_mean", "contrast"], &[("binWidth", "25")], 1.0), exam(false, &MAPS));
    assert_refused(exam.score(&mut scorer), "not measured: \"contrast\"");
    exam.set_value(0, "Contrast", 50.0).unwrap();
    assert_refused(exam.score(&mut scorer), "not supplied for every ROI");
    exam.set_value(1, "contrast", f64::NAN).unwrap();
    assert!(exam.score(&mut scorer).unwrap().notes.concat().contains("nothing confirms"));
    exam.set_extractor_setting("BINWIDTH", "25.0");
    assert_eq!(exam.score(&mut scorer).unwrap().notes, [""; 0]);
    exam.set_extractor_setting("binWidth", "10");
    assert_refused(exam.score(&mut scorer), "trained with binWidth '25'");
}

#[test]
fn a_map_in_another_unit_than_in_training_is_refused() {
    let features = ["adc_mean", "t2_mean"];
    assert!(exam(false, &MAPS).score(&mut scorer(features, &[("unit of adc", "um2/s")], 1.0)).is_ok());
    let other = exam(false, &MAPS).score(&mut scorer(features, &[("unit of adc", "mm2/s")], 1.0));
    assert_refused(other, "map 'adc' is in um2/s, but the model was trained on mm2/s");
}
