//! Codes and leaks in a training table.

use crate::support::*;
use roirisk::Progress;
use roirisk::cohort::{Cohort, Schema};
use roirisk::method::Method;
use roirisk::model::Card;
use roirisk::score::{Detail, Flags};
use roirisk::train::{Selection, Settings, train};

fn card(cohort: &Cohort) -> Card {
    fit(cohort, &quick(Method::Lda)).card().clone()
}

#[test]
fn a_code_is_refused_by_column_and_row() {
    let cohort = lung(|id| id < 400);
    for (code, every, feature) in
        [(-999.0, 5000, 0), (9999.0, 5000, 0), (3.4e38, 5000, 1), (-999.0, 10, 2), (9999.0, 10, 1), (-1.0, 20, 0)]
    {
        let coded = changed(&cohort, |row, f, value| if (row % every, f) == (7, feature) { code } else { value });
        for settings in [quick(Method::Lda), plain(Method::Lda)] {
            let error = train(&coded, &settings, Progress::NONE).unwrap_err();
            assert_eq!(
                (error.roi(), error.feature()),
                (Some(cohort.source_rows()[7]), Some(&*cohort.schema().features[feature]))
            );
            assert!(error.to_string().contains("looks like a code"), "{error}");
        }
        train(&coded, &Settings { real_values: vec![code], ..quick(Method::Lda) }, Progress::NONE).unwrap();
    }
}

#[test]
fn a_code_in_a_rating_is_refused_in_training_and_flagged_in_scoring() {
    let cohort = simulated(100, (2, 5), 1);
    let rating = |(least, steps): (f64, f64), code: Option<f64>| {
        with_column(&cohort, "rating", |row| {
            code.filter(|_| row % 10 == 0).unwrap_or(least + (steps * noise(row)).floor())
        })
    };
    for (scale, code) in
        [((2.0, 4.0), -9.0), ((2.0, 4.0), -1.0), ((2.0, 4.0), 9.0), ((0.0, 2.0), 9.0), ((0.0, 6.0), 997.0)]
    {
        assert!(refusal(&rating(scale, Some(code)), &quick(Method::Lda)).contains("\"rating\""), "{code}");
    }
    assert_eq!(card(&rating((1.0, 9.0), None)).features.len(), 6);
    let mut scorer = scorer(&fit(&rating((0.0, 6.0), None), &quick(Method::Lda)));
    assert!(
        scorer.score(first(&rating((0.0, 6.0), Some(-1.0))), Detail::Flags).unwrap().flags()[0]
            .contains(Flags::OUTLIER)
    );
}

#[test]
fn a_measurement_that_looks_like_a_code_is_fitted() {
    let cohort = simulated(100, (2, 5), 1);
    let values = [
        |at| (700.0 + 600.0 * noise(at)).round(),
        |at| (5.0 * noise(at)).floor() - 1.0,
        |at| (noise(at) * 100.0).floor(),
    ];
    let once = with_column(&cohort, "more", |at| if at == 7 { -1.0 } else { (120.0 * noise(at)).round() });
    assert_eq!(card(&once).features.len(), 6);
    for value in values {
        assert_eq!(card(&with_column(&cohort, "more", value)).features.len(), 6);
    }
}

#[test]
fn a_recoded_label_is_left_out_unless_it_is_named() {
    let cohort = simulated(100, (2, 5), 1);
    let label = |row: usize| cohort.labels()[row] != (row < 2);
    let leaks = [
        with_column(&cohort, "grade", |row| f64::from(cohort.labels()[row])),
        with_column(&cohort, "grade", |row| 3.0 * f64::from(label(row)) + (row % 2) as f64),
        with_column(&cohort, "grade", |row| if label(row) { 100.0 * noise(row) } else { 0.0 }),
        with_column(&cohort, "grade", |row| if label(row) { noise(row) } else { f64::NAN }),
        with_category(&cohort, "grade", &["cyst", "scar", "cancer"], |row| if label(row) { 2 } else { row % 2 }),
    ];
    for leaky in &leaks {
        let got = card(leaky);
        assert!(
            got.features.len() == 5
                && got.notes[0].starts_with("Left out as a leak")
                && got.notes[0].contains("\"grade\"")
        );
    }
    let named = Schema { insisted: vec!["GRADE".into()], ..leaks[1].schema().clone() };
    let got = card(&leaks[1].with_schema(named, leaks[1].values().to_vec()));
    assert!(got.features.len() == 6 && got.notes[0].starts_with("Likely leak"));
}

#[test]
fn a_measurement_that_separates_the_classes_is_named_and_kept() {
    let cohort = simulated(100, (2, 5), 1);
    let got =
        card(&with_column(&cohort, "size", |row| noise(row) + 1.1 * f64::from(cohort.labels()[row] != (row < 2))));
    assert!(got.features.len() == 6 && got.notes[0].starts_with("Likely leak") && got.notes[0].contains("\"size\""));
    let good = with_column(&cohort, "rating", |row| f64::from(cohort.labels()[row] != (noise(row) < 0.08)));
    assert_eq!((card(&good).features.len(), card(&good).notes, card(&cohort).notes), (6, vec![], vec![]));
}

#[test]
fn a_patient_under_two_names_is_named_as_a_leak() {
    let cohort = simulated(30, (3, 3), 1);
    let twice = cohort.gather((0..32).map(|patient| (patient, patient, cohort.exams()[patient % 30].rows.clone())));
    assert!(card(&twice).notes[0].contains("6 rows repeat"));
}

#[test]
fn selection_is_not_flattered_by_gaps_that_were_filled_from_the_label() {
    let cohort = simulated(600, (1, 1), 1);
    let signal = |row: usize, key: usize, size: f64| 3.5 * noise(row + key) + size * f64::from(cohort.labels()[row]);
    let rare = with_column(&cohort, "rare", |row| if noise(row) < 0.2 { signal(row, 1000, 3.0) } else { f64::NAN });
    let both = with_column(&rare, "full", |row| signal(row, 2000, 1.4)).with_features(&[5, 6]);
    let subsets = ["rare", "full"].map(|name| (name.to_string(), vec![name.to_string()]));
    for selection in [Selection::Subsets(subsets.into()), Selection::Forward { most: 1 }] {
        assert_eq!(fit(&both, &Settings { selection, ..quick(Method::Auto) }).card().schema().features, ["full"]);
    }
}

#[test]
fn samples_do_not_fall_in_with_a_fixed_order_of_rois() {
    let ordered = |patients: usize, key: usize| {
        let cohort = edited(&simulated(patients, (4, 4), 1), |rows| {
            rows.labels = (0..4 * patients).map(|row| Some(row % 4 == 0)).collect()
        });
        let normal = |at: usize| roirisk::numeric::special::normal_quantile(noise(at + key).clamp(1e-6, 1.0 - 1e-6));
        changed(&cohort, |row, f, _| (2.5 * (normal(5 * row + f) + f64::from(row % 4 == 0))).exp())
    };
    let new = ordered(500, 1_000_000);
    let [even, odd] = [4000, 4001].map(|patients| {
        let (model, lone) =
            (fit(&ordered(patients, 0), &quick(Method::Lda)), new.gather((0..new.len()).map(|row| (row, row, [row]))));
        roirisk::metrics::log_loss(&risks(&model, &lone), new.labels())
    });
    assert!(even < odd + 0.02 && even < 0.33, "{even} and {odd}");
}
