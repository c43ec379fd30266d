//! Ordinary patients pass; the wrong units, columns or patient do not.

use crate::support::*;
use roirisk::ErrorKind;
use roirisk::cohort::{Cohort, Patient};
use roirisk::method::{Kernel, Method};
use roirisk::model::Model;
use roirisk::score::{Detail, Flags, Scorer};
use roirisk::study::simulate::{Design, Effect};
use roirisk::train::Settings;
use std::sync::Arc;

/// The shares of patients that are refused with `feature` named, refused in any way, and refused or flagged.
fn verdicts(model: &Arc<Model>, cohort: &Cohort, feature: Option<&str>) -> [f64; 3] {
    let (mut scorer, mut shares) = (scorer(model), [0.0; 3]);
    for exam in cohort.exams() {
        let verdict = match scorer.score(cohort.patient(exam), Detail::Flags) {
            Err(error) => [error.kind() == ErrorKind::WrongUnits && error.feature() == feature, true, true],
            Ok(got) => [false, false, got.flags().iter().any(|flags| !flags.is_empty())],
        };
        shares
            .iter_mut()
            .zip(verdict)
            .for_each(|(share, holds)| *share += f64::from(holds) / cohort.exams().len() as f64);
    }
    shares
}

#[test]
fn ordinary_patients_are_seldom_flagged_and_never_refused() {
    let simulated = simulated(3000, (1, 6), 9);
    for (model, new) in MODELS[..=Method::ALL.len()].iter().map(|model| (model, &simulated)).chain([(&LUNG.0, &LUNG.1)])
    {
        let (mut scorer, mut flagged) = (scorer(model), 0);
        for exam in new.exams() {
            flagged += scorer
                .score(new.patient(exam), Detail::Flags)
                .unwrap()
                .flags()
                .iter()
                .filter(|flags| !flags.is_empty())
                .count();
        }
        assert!(flagged * 50 < new.len(), "{flagged} of {}", new.len());
    }
}

#[test]
fn wide_tables_and_tiny_cohorts_refuse_no_ordinary_patient() {
    for (patients, width) in [(8, 30), (14, 30), (30, 30), (12, 400), (100, 400)] {
        // The features pass near 0, and a few have very heavy tails.
        let design = Design { patients, rois: (1, 1), ..Default::default() }.with_generic_features(width, 3.0);
        let cohort = |patients: usize, seed: u64| {
            let cohort = Design { patients, ..design.clone() }.cohort(seed).unwrap();
            changed(&cohort, |_, feature, value| if feature > 390 { 1.0 / (value * value) } else { value + 1.2 })
        };
        assert_eq!(
            verdicts(&fit(&cohort(patients, 1), &quick(Method::Lda)), &cohort(300, 2), None)[1],
            0.0,
            "{patients} × {width}"
        );
    }
}

#[test]
fn among_many_features_those_in_other_units_are_refused() {
    let design = Design { patients: 50, rois: (4, 4), ..Design::default() }.with_generic_features(60, 3.0);
    let skewed = |seed: u64| changed(&design.cohort(seed).unwrap(), |_, _, value| value.exp());
    let model = fit(&skewed(1), &quick(Method::Lda));
    let times_1e5 = |features: std::ops::Range<usize>| {
        changed(&skewed(2), |_, f, value| if features.contains(&f) { value * 1e5 } else { value })
    };
    assert!(verdicts(&model, &times_1e5(7..8), Some("f8"))[0] > 0.99);
    assert!([9, 20, 60].into_iter().all(|end| verdicts(&model, &times_1e5(7..end), None)[1] > 0.99));
}

#[test]
fn a_feature_in_other_units_is_refused_by_name() {
    let mut short = Vec::new();
    for (feature, factor) in
        [(0, 1e3), (0, 1e-3), (0, 0.1), (0, 10.0), (1, 1e3), (1, 1e-3), (2, 1e-2), (2, 1e2), (3, 100.0), (6, 1e-3)]
    {
        let new = changed(&LUNG.1, |_, f, value| if f == feature { value * factor } else { value });
        let [named, refused, noticed] = verdicts(&LUNG.0, &new, Some(&new.schema().features[feature]));
        println!("{feature} × {factor}: {named:.2} {refused:.2} {noticed:.2}");
        if named < 0.9 || noticed < 0.98 {
            short.push((feature, factor));
        }
    }
    assert_eq!(short, []);
}

#[test]
fn every_size_in_centimetres_is_mostly_refused() {
    let new = changed(&LUNG.1, |_, feature, value| value / [10.0, 1000.0, 100.0].get(feature).unwrap_or(&1.0));
    let [_, refused, noticed] = verdicts(&LUNG.0, &new, None);
    // A nodule of 3 cm then reads as one of 3 mm, which training had too.
    assert!(refused > 0.6 && noticed > 0.85, "{refused} {noticed}");
}

#[test]
fn one_strange_roi_is_flagged_and_an_absurd_one_refused() {
    let new = simulated(1, (4, 4), 2);
    let with =
        |strange: f64| changed(&new, |row, feature, value| if (row, feature) == (2, 3) { strange } else { value });
    for model in MODELS.iter() {
        let mut scorer = scorer(model);
        let flags = scorer.score(first(&with(14.0)), Detail::Flags).unwrap().flags();
        assert_eq!(
            flags.iter().map(|flags| flags.contains(Flags::OUTLIER)).collect::<Vec<_>>(),
            [false, false, true, false]
        );
        for (value, kind) in [
            (-9999.0, ErrorKind::WrongUnits),
            (f64::INFINITY, ErrorKind::InvalidData),
            (-1e300, ErrorKind::InvalidData),
        ] {
            let error = scorer.score(first(&with(value)), Detail::Risks).unwrap_err();
            assert_eq!((error.kind(), error.roi(), error.feature()), (kind, Some(2), Some("ps")));
        }
    }
}

#[test]
fn zeros_and_codes_never_read_as_a_small_benign_nodule() {
    let with = |features: std::ops::Range<usize>, code: f64| {
        changed(&LUNG.1, |_, f, value| if features.contains(&f) { code } else { value })
    };
    for (features, code) in [(0..11, 0.0), (0..3, 0.0), (1..2, -999.0), (1..2, -1.0)] {
        assert!(verdicts(&LUNG.0, &with(features.clone(), code), None)[1] > 0.999, "{features:?} = {code}");
    }
    assert!(verdicts(&LUNG.0, &with(1..2, 0.0), None)[2] > 0.999);
}

#[test]
fn a_slip_in_training_is_named_and_leaves_the_guard_whole() {
    let adc = |seed: u64| {
        changed(
            &simulated(80, (2, 4), seed),
            |_, feature, value| if feature == 0 { 1200.0 + 150.0 * (value - 5.0) } else { value },
        )
    };
    for code in [0.0, -5.0, 7e5] {
        let model = fit(
            &changed(&adc(1), |row, feature, value| if (row, feature) == (7, 0) { code } else { value }),
            &quick(Method::Lda),
        );
        assert!(model.card().notes[0].contains("far from all the others in \"bf\""));
        assert!(
            verdicts(
                &model,
                &changed(&adc(2), |_, feature, value| if feature == 0 { value / 1e6 } else { value }),
                Some("bf")
            )[0] > 0.999
        );
    }
}

#[test]
fn skewed_features_are_held_on_the_log_scale() {
    for width in [5, 40] {
        let design = Design { patients: 100, rois: (1, 3), ..Design::default() }.with_generic_features(width, 2.0);
        let cohort = |seed: u64, features: usize, factor: f64| {
            changed(&design.cohort(seed).unwrap(), |_, f, value| value.exp() * if f < features { factor } else { 1.0 })
        };
        let model = fit(&cohort(1, 0, 1.0), &quick(Method::Lda));
        let [_, refused, noticed] = verdicts(&model, &cohort(2, 0, 1.0), None);
        assert!(refused == 0.0 && noticed < 0.05, "{refused} {noticed}");
        for factor in [100.0, 0.01] {
            let [_, refused, noticed] = verdicts(&model, &cohort(2, if width == 5 { 1 } else { width }, factor), None);
            assert!(refused > 0.9 && noticed > 0.999, "{width}, {factor}: {refused} {noticed}");
        }
    }
}

#[test]
fn distances_in_other_units_are_noticed() {
    let settings = Settings { correlation: Some(Kernel::Exponential), ..quick(Method::Separable) };
    let (model, new) = (fit(&simulated(200, (2, 6), 1), &settings), simulated(100, (4, 6), 2));
    let mapped =
        |map: fn(f64) -> f64| edited(&new, |rows| rows.xyz_mm.as_mut().unwrap().iter_mut().for_each(|x| *x = map(*x)));
    assert!(verdicts(&model, &mapped(|x| x / 10.0), None)[2] > 0.98);
    assert!(verdicts(&model, &mapped(|x| (x / 0.7).round()), None)[2] > 0.98);
    assert!(verdicts(&model, &mapped(|x| x / 1000.0), None)[0] > 0.98);
    let error = scorer(&model).score(Patient { xyz_mm: None, ..first(&new) }, Detail::Risks).unwrap_err();
    assert!(error.to_string().contains("needs coordinates"));
}

#[test]
fn positions_that_are_all_zero_are_refused() {
    let settings = Settings { correlation: Some(Kernel::Exponential), ..quick(Method::Separable) };
    let new = edited(&simulated(100, (2, 6), 2), |rows| rows.xyz_mm.as_mut().unwrap().fill(0.0));
    assert!(verdicts(&fit(&simulated(100, (2, 6), 1), &settings), &new, None)[0] > 0.999);
}

#[test]
fn spoiling_more_values_or_spoiling_them_further_never_softens_the_verdict() {
    let design = Design { patients: 50, rois: (3, 3), ..Design::default() }.with_generic_features(60, 3.0);
    let wide =
        |seed: u64| changed(&design.cohort(seed).unwrap(), |_, f, value| if f % 3 > 0 { value.exp() } else { value });
    let (wide_model, narrow) = (fit(&wide(1), &quick(Method::Shared)), simulated(30, (1, 5), 2));
    for (model, new) in [(&wide_model, &wide(2)), (&MODELS[0], &narrow), (&LUNG.0, &LUNG.1)] {
        let mut scorer = scorer(model);
        for (case, exam) in new.exams().iter().enumerate().take(30) {
            let (patient, width) = (new.patient(exam), new.width());
            // The spoilt cells are those of the first ROI, or of every ROI, in more and more features.
            let mut verdict = |count: usize, factor: f64| {
                let is_spoilt = |at: usize| (at + case) % width < count && (case % 2 == 0 || at < width);
                let spoil = |(at, value): (usize, &f64)| if is_spoilt(at) { value * factor } else { *value };
                let features: Vec<f64> = patient.features.iter().enumerate().map(spoil).collect();
                let flags =
                    scorer.score(Patient { features: &features, ..patient }, Detail::Flags).map(|got| got.flags());
                flags.map_or(2, |flags| {
                    u8::from(flags.iter().any(|own| own.contains(Flags::OUTLIER) || own.contains(Flags::SUSPECT_UNITS)))
                })
            };
            let counts = [1, 2, 3, 4, 5, 8, 13, 31, 60];
            let grid = counts.map(|count| [30.0, 300.0, 1e4, 1e6, 1e12].map(|factor| verdict(count, factor)));
            assert!(grid.iter().all(|row| row.is_sorted()), "{case}: {grid:?}");
            assert!((0..5).all(|at| grid.iter().map(|row| row[at]).is_sorted()), "{case}: {grid:?}");
            assert_eq!(grid[8][4], 2);
        }
    }
}

#[test]
fn an_outlier_is_scored_apart_and_moves_no_other_risk() {
    let design = Design { patients: 200, rois: (3, 6), effect: Effect::Shared, ..Design::default() };
    let (old, new) = (design.cohort(1).unwrap(), Design { patients: 40, rois: (5, 5), ..design }.cohort(2).unwrap());
    let odd = changed(&new, |row, feature, value| if (row % 5, feature) == (0, 0) { value + 9.0 } else { value });
    let others = new.gather((0..40).map(|patient| (patient, patient, 5 * patient + 1..5 * patient + 5)));
    let lone = odd.gather((0..40).map(|patient| (patient, patient, [5 * patient])));
    for &method in Method::ALL {
        let model = fit(&old, &quick(method));
        let (mut scorer, without, alone) = (scorer(&model), risks(&model, &others), risks(&model, &lone));
        for (patient, exam) in odd.exams().iter().enumerate() {
            let got = scorer.score(odd.patient(exam), Detail::Flags).unwrap();
            assert!(got.flags()[0].contains(Flags::OUTLIER), "{method}");
            assert_close(
                got.risks(),
                &[&alone[patient..=patient], &without[4 * patient..4 * patient + 4]].concat(),
                1e-9,
            );
        }
    }
}

#[test]
fn absent_and_repeated_columns_are_listed() {
    let message = |columns: &[&str]| Scorer::new(MODELS[0].clone(), columns).err().map(|error| error.to_string());
    assert!(message(&["bf", "mtt", "haf"]).unwrap().contains("\"bv\", \"ps\""));
    assert!(message(&["bf", "bv", "mtt", "ps", "haf", "PS"]).unwrap().contains("more than one column"));
    assert_eq!(message(&["HAF", "Bv", "other", "other", "mtt", "ps", "bf"]), None);
}

#[test]
fn synthetic_patients_pass_their_own_model() {
    for model in MODELS.iter().chain([&LUNG.0]) {
        for synthetic in model.synthetic_patients() {
            let flags = scorer(model).score(synthetic.patient(), Detail::Flags).unwrap().flags().to_vec();
            assert_eq!(flags, vec![Flags::default(); synthetic.roi_count()]);
        }
    }
}
