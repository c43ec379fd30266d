//! What the default training promises.

use crate::support::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use roirisk::Progress;
use roirisk::cohort::Cohort;
use roirisk::method::{Kernel, Method};
use roirisk::metrics::{auc, log_loss};
use roirisk::numeric::summary::extremes;
use roirisk::study::simulate::{Design, Effect};
use roirisk::train::{Folds, OperatingPoint, Selection, Settings};

fn loss(old: &Cohort, new: &Cohort, settings: &Settings) -> f64 {
    log_loss(&risks(&fit(old, settings), new), new.labels())
}

#[test]
fn auto_finds_the_structure_of_the_cohort() {
    for (design, winner) in [
        (Design { rois: (4, 8), ..Design::default() }, "separable (compound)"),
        (
            Design { rois: (4, 8), kernel: Kernel::Exponential, rho: 12.0, box_mm: 14.0, ..Design::default() },
            "separable (",
        ),
        (Design { rois: (4, 8), effect: Effect::Shared, ..Design::default() }, "shared"),
    ] {
        let (old, new) = (design.cohort(1).unwrap(), design.cohort(2).unwrap());
        let model = fit(&old, &quick(Method::Auto));
        assert!(model.card().candidates[0].name.starts_with(winner), "{:?}", model.card().candidates);
        assert_eq!(model.needs_coordinates(), design.kernel.is_spatial());
        assert!(log_loss(&risks(&model, &new), new.labels()) < 0.75 * loss(&old, &new, &plain(Method::Lda)));
    }
}

#[test]
fn the_default_beats_lda_and_the_published_model_on_lung_nodules() {
    let (old, (model, new)) = (lung(|id| id % 5 != 0), &*LUNG);
    let own = log_loss(&risks(model, new), new.labels());
    assert!(own < 0.95 * loss(&old, new, &plain(Method::Lda)));
    assert!(own < 0.7 * loss(&old.with_features(&[0, 1, 2, 3, 6, 7, 8, 9, 10]), new, &plain(Method::Separable)));
}

#[test]
fn it_does_not_learn_that_every_patient_has_disease() {
    let cohort = |seed: u64| {
        let design = Design {
            patients: 1200,
            rois: (4, 4),
            effect: Effect::Shared,
            rho: 0.5,
            spread: 0.8,
            prevalence: 0.25,
            ..Design::default()
        };
        let all = design.cohort(seed).unwrap();
        all.subset(|exam| all.labels()[exam.rows.clone()].iter().filter(|label| **label).count() == 1)
    };
    let (model, new) = (fit(&cohort(1), &quick(Method::Auto)), cohort(2));
    let healthy = new.gather(
        new.exams().iter().map(|exam| (exam.patient, exam.group, exam.rows.clone().filter(|&row| !new.labels()[row]))),
    );
    let alarmed = risks(&model, &healthy).chunks(3).filter(|risks| extremes(risks).1 > 0.9).count();
    assert!(alarmed * 25 < healthy.exams().len(), "{alarmed} of {}", healthy.exams().len());
}

#[test]
fn with_shuffled_labels_the_card_reports_chance_and_risks_stay_near_the_prevalence() {
    let design = Design { patients: 80, rois: (2, 4), ..Design::default() }.with_generic_features(8, 2.0);
    let shuffled =
        edited(&design.cohort(1).unwrap(), |rows| rows.labels.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(1)));
    for selection in [Selection::All, Selection::Forward { most: 3 }] {
        let model = fit(&shuffled, &Settings { selection, ..Settings::default() });
        let figures = model.card().validation.unwrap();
        assert!(
            (figures.auc - 0.5).abs() < 0.11 && (figures.log_loss - figures.prevalence_log_loss).abs() < 0.02,
            "{figures:?}"
        );
        assert!(model.card().notes.iter().any(|note| note.contains("shrunk")));
        let (low, high) = extremes(&risks(&model, &design.cohort(2).unwrap()));
        assert!(low > shuffled.prevalence() - 0.15 && high < shuffled.prevalence() + 0.15, "{low} to {high}");
    }
}

#[test]
fn constant_duplicate_and_collinear_columns_just_work() {
    let spoiled = |cohort: &Cohort| {
        let sum = with_column(cohort, "sum", |row| cohort.row(row)[0] + cohort.row(row)[4]);
        with_column(
            &with_column(&with_column(&sum, "twin", |row| cohort.row(row)[2]), "flat", |_| 0.1),
            "empty",
            |_| f64::NAN,
        )
    };
    let (old, new) = (simulated(60, (2, 5), 1), simulated(100, (2, 5), 2));
    for &method in Method::ALL {
        let (got, clean) = (loss(&spoiled(&old), &spoiled(&new), &quick(method)), loss(&old, &new, &quick(method)));
        assert!(got < 1.15 * clean, "{method}: {got} and {clean}");
    }
    assert!(fit(&spoiled(&old), &quick(Method::Lda)).card().notes[0].contains("\"flat\", \"empty\""));
}

#[test]
fn more_features_than_rois_just_work() {
    let design = Design { patients: 25, rois: (2, 4), rho: 0.3, ..Design::default() }.with_generic_features(150, 5.0);
    let (old, new) = (design.cohort(1).unwrap(), Design { patients: 100, ..design }.cohort(2).unwrap());
    for &method in Method::ALL {
        let got = risks(&fit(&old, &quick(method)), &new);
        assert!(
            auc(&got, new.labels()) > 0.9 && log_loss(&got, new.labels()) < 0.4,
            "{method}: {}",
            log_loss(&got, new.labels())
        );
    }
}

#[test]
fn tiny_cohorts_train_or_say_that_they_are_too_small() {
    for (patients, rois, seed) in
        (1..=5).flat_map(|patients| [(1, 1), (1, 3)].map(|rois| (patients, rois, patients as u64)))
    {
        let cohort = simulated(patients, rois, seed);
        match roirisk::train::train(&cohort, &Settings::default(), Progress::NONE) {
            Ok(model) => assert_eq!(risks(&model.into(), &cohort).len(), cohort.len()),
            Err(error) => assert!(patients < 5 && error.to_string().contains("add"), "{error}"),
        }
    }
}

#[test]
fn one_patient_with_disease_is_too_few_to_calibrate_on() {
    let cohort = edited(&simulated(30, (3, 3), 1), |rows| rows.labels = (0..90).map(|row| Some(row < 2)).collect());
    assert!(refusal(&cohort, &Settings::default()).contains("add labelled ROIs of the other class"));
}

#[test]
fn two_sites_can_be_held_out_in_turn() {
    let cohort = edited(&simulated(60, (2, 5), 1), |rows| {
        rows.groups = Some(rows.patients.iter().map(|patient| patient % 2).collect())
    });
    let folds = Folds::leave_one_out(&cohort).unwrap();
    let held = roirisk::train::cross_validate(&cohort, &quick(Method::Shared), &folds, Progress::NONE).unwrap();
    assert!(folds.count() == 2 && auc(&held.risks, cohort.labels()) > 0.75);
}

#[test]
fn a_nearly_empty_column_does_no_harm_when_the_host_supplies_it() {
    let noise = |row: usize| (row as f64 * 12.9898).sin() * 2.0;
    let (old, new) = (simulated(60, (2, 4), 1), simulated(200, (2, 4), 2));
    for every in [60, 15, 6] {
        let patchy = with_column(&old, "rare", |row| if row % every == 0 { noise(row) } else { f64::NAN });
        let got = loss(&patchy, &with_column(&new, "rare", noise), &quick(Method::Auto));
        assert!(got < 1.1 * loss(&old, &new, &quick(Method::Auto)), "{every}: {got}");
    }
}

#[test]
fn one_huge_patient_does_not_set_the_prevalence() {
    let huge =
        Design { patients: 1, rois: (400, 400), prevalence: 0.97, spread: 1.0, ..Design::default() }.cohort(3).unwrap();
    let (ordinary, new) = (simulated(60, (2, 5), 1), simulated(200, (2, 5), 2));
    let old = edited(&ordinary, |rows| {
        rows.values.extend(huge.values());
        rows.labels.extend(huge.labels().iter().copied().map(Some));
        rows.patients.extend([999; 400]);
        rows.xyz_mm = None;
    });
    let model = fit(&old, &quick(Method::Lda));
    assert!(model.card().notes[0].contains("largest exams"));
    assert!(log_loss(&risks(&model, &new), new.labels()) < 1.1 * loss(&ordinary, &new, &quick(Method::Lda)));
}

#[test]
fn selection_keeps_the_features_that_matter() {
    let design = Design { patients: 150, ..Design::default() }.with_generic_features(7, 0.0);
    let cohort =
        Design { means: [vec![0.0; 7], vec![0.0, 0.7, 0.0, 0.0, -0.6, 0.0, 0.0]], ..design }.cohort(1).unwrap();
    let chosen = |selection| fit(&cohort, &Settings { selection, ..quick(Method::Shared) }).card().schema().features;
    let forward = chosen(Selection::Forward { most: 5 });
    assert!(forward.len() <= 4 && forward.contains(&"f2".into()) && forward.contains(&"f5".into()), "{forward:?}");
    let subset =
        |name: &str, features: &[&str]| (name.to_string(), features.iter().map(|name| name.to_string()).collect());
    assert_eq!(
        chosen(Selection::Subsets(vec![
            subset("noise", &["f1", "f3"]),
            subset("both", &["F5", "f2"]),
            subset("one", &["f2"])
        ])),
        ["f2", "f5"]
    );
    let unknown = Settings { selection: Selection::Subsets(vec![subset("a", &["f9"])]), ..Settings::default() };
    assert!(refusal(&cohort, &unknown).contains("\"f9\""));
}

#[test]
fn a_target_sensitivity_holds_on_new_patients() {
    let (old, new) = (simulated(300, (2, 5), 1), simulated(600, (2, 5), 2));
    for settings in [quick(Method::Shared), plain(Method::Lda)] {
        let model =
            fit(&old, &Settings { operating_point: OperatingPoint::Sensitivity(0.95), validate: true, ..settings });
        let found = risks(&model, &new)
            .iter()
            .zip(new.labels())
            .filter(|(risk, label)| **label && **risk > 1.0 - model.card().alpha)
            .count();
        assert_close(
            &[found as f64 / new.positives() as f64, model.card().validation.unwrap().sensitivity],
            &[0.95; 2],
            0.03,
        );
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let cohort =
        changed(&simulated(30, (1, 5), 1), |row, feature, value| if row % 9 == feature { f64::NAN } else { value });
    let bytes = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| roirisk::file::to_bytes(&fit(&cohort, &Settings::default())))
    };
    assert_eq!(bytes(1), bytes(3));
}

#[test]
fn folds_keep_a_patients_exams_together_and_balance_the_classes() {
    let cohort = edited(&simulated(100, (2, 6), 1), |rows| {
        rows.exams = Some((0..rows.labels.len()).map(|row| row % 2).collect())
    });
    assert_eq!((cohort.counts().patients, cohort.counts().exams), (100, 200));
    let folds = Folds::grouped(&cohort, 5, 0).unwrap();
    for fold in 0..5 {
        let (training, held) = (folds.training(&cohort, fold), folds.held_out(&cohort, fold));
        assert_eq!(training.counts().patients + held.counts().patients, 100);
        assert!(held.positives().abs_diff(cohort.positives() / 5) <= 4);
    }
}

#[test]
fn a_data_frames_numeric_identifiers_group_rows_in_any_order() {
    use roirisk::table::{Cells, Exams, Roles, Table};
    for (patients, want) in [
        ([1.0, 1.0, 4.0, 9.0], vec![vec![0, 1], vec![2], vec![3]]),
        ([7.0, 0.0, 7.0, -0.0], vec![vec![0, 2], vec![1, 3]]),
    ] {
        let columns =
            vec![("patient".into(), Cells::Numbers(patients.into())), ("f".into(), Cells::Numbers(vec![0.5; 4]))];
        let table = Table::from_columns("the frame", columns, &Default::default()).unwrap();
        let exams =
            Exams::new(&table, &Roles::default(), &roirisk::cohort::Schema::new(vec!["f".into()]), false).unwrap();
        assert_eq!((0..exams.len()).map(|exam| exams.rows(exam).to_vec()).collect::<Vec<_>>(), want);
    }
}

#[test]
fn one_no_from_the_callback_cancels_training_at_any_step() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let (cohort, settings) = (simulated(30, (2, 4), 1), Settings { method: Method::Lda, ..Settings::default() });
    let stopped_at = |stop: usize| {
        let calls = AtomicUsize::new(0);
        let outcome =
            roirisk::train::train(&cohort, &settings, Progress::new(&|_| calls.fetch_add(1, Relaxed) != stop));
        (outcome.err().map(|error| error.kind()), calls.into_inner())
    };
    let (error, calls) = stopped_at(usize::MAX);
    assert_eq!(error, None);
    for stop in (0..calls).step_by(7).chain([calls - 1]) {
        assert_eq!(stopped_at(stop), (Some(roirisk::ErrorKind::Cancelled), stop + 1));
    }
}
