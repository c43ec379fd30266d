//! The default model on cohorts whose labels agree, and its intervals.

use crate::support::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use roirisk::cohort::{Cohort, Patient, Rows, Schema};
use roirisk::method::Method;
use roirisk::metrics::{calibration_slope, log_loss};
use roirisk::model::Model;
use roirisk::numeric::summary::quantile;
use roirisk::score::{Detail, Flags, Scorer};
use std::sync::{Arc, LazyLock};

const PATIENT: f64 = 0.3;
const SPATIAL: f64 = 0.5;
const RANGE_MM: f64 = 25.0;

/// Simulated ROIs 10 mm apart on a line. Two features act together, and a third bends.
fn tied(patients: usize, rois: usize, seed: u64) -> Cohort {
    let (mut rng, mut rows, mut xyz) = (ChaCha8Rng::seed_from_u64(seed), Rows::default(), Vec::new());
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let fading = (-10.0 / RANGE_MM).exp();
    for patient in 0..patients {
        let (common, mut local) = (normal(), normal());
        for roi in 0..rois {
            local = fading * local + (1.0 - fading * fading).sqrt() * normal();
            let u = PATIENT.sqrt() * common + SPATIAL.sqrt() * local + (1.0 - PATIENT - SPATIAL).sqrt() * normal();
            let values = [normal(), normal(), normal(), normal()];
            let mean = 0.7 * values[0] + 0.7 * values[1].signum() * values[2].signum() + 0.4 * values[3].powi(2) - 1.2;
            rows.labels.push(Some(mean + u > 0.0));
            rows.values.extend(values);
            rows.patients.push(patient);
            xyz.extend([10.1 * roi as f64, 0.5, 0.5]);
        }
    }
    Cohort::new(Schema::new(["a", "b", "c", "d"].map(String::from).into()), Rows { xyz_mm: Some(xyz), ..rows }).unwrap()
}

static TIED: LazyLock<Arc<Model>> = LazyLock::new(|| fit(&tied(300, 10, 1), &quick(Method::Auto)));

#[test]
fn it_finds_how_labels_agree_and_over_what_distance() {
    let got = TIED.agreement().unwrap();
    assert!((got.patient - PATIENT).abs() < 0.2 && (got.spatial - SPATIAL).abs() < 0.2 && got.alike < 0.1, "{got:?}");
    assert!((0.5..2.0).contains(&(got.range_mm / RANGE_MM)) && TIED.needs_coordinates());
    assert!(got.in_words()[2].contains("halved every") && !LUNG.0.needs_coordinates());
}

#[test]
fn it_beats_a_linear_model_and_holds_for_any_subset_of_the_rois() {
    let new = tied(300, 10, 2);
    let linear = log_loss(&risks(&fit(&tied(300, 10, 1), &quick(Method::Lda)), &new), new.labels());
    for size in [1, 2, 5, 10] {
        let got =
            risks(&TIED, &new.gather((0..new.len() / size).map(|part| (part, part, size * part..size * (part + 1)))));
        let (loss, slope) = (log_loss(&got, new.labels()), calibration_slope(&got, new.labels()));
        assert!(loss < 0.85 * linear && (0.85..1.2).contains(&slope), "{size}: {loss}, {linear}, {slope}");
    }
}

#[test]
fn biopsies_and_the_chance_of_any_disease_gain_from_the_agreement() {
    let (new, mut scorer) = (tied(300, 9, 3), scorer(&TIED));
    let (mut before, mut after, mut labels, mut any, mut independent, mut diseased) =
        (vec![], vec![], vec![], vec![], vec![], vec![]);
    for exam in new.exams() {
        let own = &new.labels()[exam.rows.clone()];
        let got = scorer.score(new.patient(exam), Detail::Whole).unwrap().clone();
        any.push(got.any_positive());
        independent.push(1.0 - got.risks().iter().map(|risk| 1.0 - risk).product::<f64>());
        diseased.push(own.contains(&true));
        let known: Vec<_> = (0..9).map(|roi| (roi % 3 == 1).then_some(own[roi])).collect();
        let given = scorer.score(Patient { known: &known, ..new.patient(exam) }, Detail::Risks).unwrap();
        for roi in (0..9).filter(|&roi| known[roi].is_none()) {
            before.push(got.risks()[roi]);
            after.push(given.risks()[roi]);
            labels.push(own[roi]);
        }
    }
    let share = log_loss(&after, &labels) / log_loss(&before, &labels);
    // The simulation's own model, which knows each ROI's true mean, gains 15%. This asks for half of that.
    assert!(share < 0.925, "{share}");
    assert!(log_loss(&any, &diseased) < 0.85 * log_loss(&independent, &diseased));
}

#[test]
fn the_biopsy_of_an_outlier_still_counts() {
    let mut scorer = scorer(&TIED);
    for outliers in [1, 3] {
        let new =
            changed(
                &tied(1, 3, 5),
                |row, f, value| if f == 3 && row < outliers { 12.0 * (1.0 + value.abs() / 9.0) } else { value },
            );
        let mut given = |label: bool| {
            let got =
                scorer.score(Patient { known: &[Some(label), None, None], ..first(&new) }, Detail::Flags).unwrap();
            assert!(got.flags()[0].contains(Flags::OUTLIER));
            roirisk::numeric::special::logit(got.risks()[1])
        };
        assert!(given(true) > given(false) + 1.0);
    }
}

#[test]
fn no_output_depends_on_the_order_of_the_rows() {
    for count in [6, 40, 700] {
        let new = edited(&tied(1, count, 4), |rows| rows.xyz_mm.as_mut().unwrap().iter_mut().for_each(|x| *x %= 150.0));
        let (mut scorer, mut order) = (scorer(&TIED), (0..count).collect::<Vec<_>>());
        let mut outputs = |order: &[usize]| {
            let (rows, known) = (
                new.gather([(0, 0, order.to_vec())]),
                order.iter().map(|&roi| (roi % 5 == 0).then_some(new.labels()[roi])),
            );
            let got =
                scorer.score(Patient { known: &known.collect::<Vec<_>>(), ..first(&rows) }, Detail::Whole).unwrap();
            let mut by_roi = vec![0.0; 2 * count];
            for (at, label) in got.most_probable().enumerate() {
                (by_roi[order[at]], by_roi[count + order[at]]) = (got.risks()[at], f64::from(label.unwrap()));
            }
            [&by_roi, got.count_distribution()].concat()
        };
        let want = outputs(&order);
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
        assert_close(&outputs(&order), &want, 1e-7);
    }
}

#[test]
fn a_default_model_takes_the_most_rois_whatever_parts_it_keeps() {
    let model = fit(&simulated(150, (4, 8), 1), &quick(Method::Auto));
    assert!(model.separable_posterior().is_some());
    let (new, mut scorer) = (simulated(625, (8, 8), 2), scorer(&model));
    let all = new.gather([(0, 0, 0..5000)]);
    let got = scorer.score(first(&all), Detail::Whole).unwrap();
    assert!(got.risks().iter().all(|risk| (0.0..=1.0).contains(risk)) && got.flags()[0].contains(Flags::MANY_ROIS));
}

#[test]
fn intervals_of_small_cohorts_hold_the_risk_of_a_large_one() {
    let (large, new) = &*LUNG;
    let intervals = |model: &Arc<Model>| {
        let mut scorer = Scorer::new(model.clone(), &new.schema().features).unwrap();
        let of_exam = |exam| scorer.score(new.patient(exam), Detail::Flags).unwrap().intervals().to_vec();
        new.exams().iter().flat_map(of_exam).collect::<Vec<_>>()
    };
    let (truth, mut held, mut sure_mistakes) = (risks(large, new), 0, 0);
    for part in 0..8 {
        let small = fit(&lung(|id| id % 5 != 0 && id % 32 == 4 * part + 1), &quick(Method::Auto));
        for (((risk, [low, high]), truth), &label) in
            risks(&small, new).into_iter().zip(intervals(&small)).zip(&truth).zip(new.labels())
        {
            assert!(low <= risk && risk <= high);
            held += usize::from((low..=high).contains(truth));
            sure_mistakes += usize::from((risk - f64::from(label)).abs() > 0.99);
        }
    }
    assert!(held as f64 > 0.85 * 8.0 * new.len() as f64 && sure_mistakes <= 3, "{held}, {sure_mistakes}");
    assert!(quantile(&mut intervals(large).iter().map(|[low, high]| high - low).collect::<Vec<_>>(), 0.5) < 0.15);
    let known = vec![Some(true); new.exams()[0].rows.len()];
    assert_eq!(
        scorer(large).score(Patient { known: &known, ..first(new) }, Detail::Flags).unwrap().intervals()[0],
        [1.0; 2]
    );
}
