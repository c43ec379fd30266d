//! Missing values make a risk less sure, not biased.

use crate::support::*;
use rand::{RngExt, SeedableRng};
use roirisk::cohort::{Cohort, Patient};
use roirisk::method::Method;
use roirisk::metrics::{calibration_slope, log_loss};
use roirisk::numeric::summary::mean;
use roirisk::score::{Detail, Flags};
use roirisk::study::simulate::{Design, Effect};

fn with_holes(cohort: &Cohort, seed: u64) -> Cohort {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    edited(cohort, |rows| rows.values.iter_mut().filter(|_| rng.random_bool(0.2)).for_each(|value| *value = f64::NAN))
}

#[test]
fn the_lung_model_stays_calibrated_with_a_fifth_of_the_values_gone() {
    for is_training_patchy in [false, true] {
        let (mut got, mut labels) = (Vec::new(), Vec::new());
        for fold in 0..5 {
            let (old, new) = (lung(|id| id % 5 != fold), with_holes(&lung(|id| id % 5 == fold), 1));
            got.extend(risks(
                &fit(&if is_training_patchy { with_holes(&old, 2) } else { old }, &quick(Method::Auto)),
                &new,
            ));
            labels.extend(new.labels());
        }
        let slope = calibration_slope(&got, &labels);
        assert!((0.8..1.25).contains(&slope), "{slope}");
    }
}

#[test]
fn every_method_stays_calibrated_where_the_classes_differ_in_spread() {
    let design =
        Design { patients: 250, rho: 0.4, spread: 0.7, spread_ratio: 1.3, between_features: 0.5, ..Design::default() };
    let (old, whole) = (design.cohort(1).unwrap(), Design { patients: 1500, ..design }.cohort(2).unwrap());
    let new = with_holes(&whole, 3);
    for (&method, old) in
        Method::ALL[1..].iter().flat_map(|method| [(method, old.clone()), (method, with_holes(&old, 4))])
    {
        let model = fit(&old, &quick(method));
        let (got, sure) = (risks(&model, &new), risks(&model, &whole));
        let slopes = calibration_slope(&got, new.labels()) / calibration_slope(&sure, whole.labels());
        assert!((0.8..1.25).contains(&slopes), "{method}: {slopes}");
        assert!((mean(&got) - mean(&sure)).abs() < 0.02, "{method}: {} and {}", mean(&got), mean(&sure));
        assert!(log_loss(&got, new.labels()) > log_loss(&sure, whole.labels()), "{method}");
    }
}

#[test]
fn with_gaps_joint_scoring_never_loses_to_scoring_alone() {
    for effect in [Effect::Shared, Design::default().effect] {
        let design = Design { patients: 200, rois: (2, 6), effect, ..Design::default() };
        let (old, whole) = (design.cohort(1).unwrap(), Design { rois: (3, 12), ..design }.cohort(2).unwrap());
        let absent = changed(&whole, |_, feature, value| if feature == 4 { f64::NAN } else { value });
        let scattered = with_holes(&with_holes(&with_holes(&whole, 1), 2), 3);
        for method in [Method::Auto, Method::Field, Method::Separable, Method::Shared, Method::Additive] {
            let model = fit(&old, &quick(method));
            for new in [&absent, &scattered] {
                let lone = new.gather((0..new.len()).map(|row| (row, row, [row])));
                let [joint, alone] = [new, &lone].map(|cohort| log_loss(&risks(&model, cohort), new.labels()));
                assert!(joint < alone + 0.01, "{method}: {joint} jointly, {alone} alone");
            }
        }
    }
}

#[test]
fn shared_integrates_an_absent_map_out() {
    let design = Design { patients: 600, rois: (2, 20), effect: Effect::Shared, ..Design::default() };
    let (old, new) = (design.cohort(1).unwrap(), Design { patients: 150, ..design }.cohort(2).unwrap());
    let failed = changed(&new, |_, feature, value| if feature == 4 { f64::NAN } else { value });
    let got = risks(&fit(&old, &quick(Method::Shared)), &failed);
    let never_had = risks(&fit(&old.with_features(&[0, 1, 2, 3]), &quick(Method::Shared)), &new);
    assert_close(&[log_loss(&got, new.labels())], &[log_loss(&never_had, new.labels())], 0.01);
}

#[test]
fn a_failed_map_leaves_the_rois_jointly_scored() {
    let (old, new) = (simulated(200, (3, 6), 1), simulated(300, (6, 6), 2));
    let failed = changed(&new, |_, feature, value| if feature == 4 { f64::NAN } else { value });
    for method in [Method::Separable, Method::Qda, Method::NaiveBayes, Method::Lda] {
        let loss = log_loss(&risks(&fit(&old, &quick(method)), &failed), new.labels());
        let never_had = log_loss(&risks(&fit(&old.with_features(&[0, 1, 2, 3]), &quick(method)), &new), new.labels());
        assert!((loss - never_had).abs() < 0.02, "{method}: {loss} and {never_had}");
    }
}

#[test]
fn an_roi_with_nothing_measured_never_looks_benign() {
    let whole = simulated(1, (4, 4), 3);
    let new =
        changed(&whole, |row, feature, value| if row == 1 || (row, feature) == (2, 0) { f64::NAN } else { value });
    for model in MODELS.iter() {
        let mut scorer = scorer(model);
        let got = scorer.score(first(&new), Detail::Whole).unwrap();
        let others = risks(model, &new.gather([(0, 0, [0, 2, 3])]));
        assert_close(got.risks(), &[others[0], f64::NAN, others[1], others[2]], 1e-12);
        assert!(
            got.labels().nth(1) == Some(None)
                && got.most_probable().nth(1) == Some(None)
                && got.any_positive().is_nan()
        );
        assert!(got.flags()[1] == Flags::UNMEASURED && got.flags()[2].contains(Flags::MISSING_VALUES));
        assert!(!got.flags()[0].contains(Flags::MISSING_VALUES));
        let got =
            scorer.score(Patient { known: &[None, Some(true), None, None], ..first(&new) }, Detail::Whole).unwrap();
        assert_eq!((got.risks()[1], got.any_positive(), got.count_distribution()[0]), (1.0, 1.0, 0.0));
    }
    let error =
        scorer(&fit(&simulated(20, (2, 5), 1), &plain(Method::Lda))).score(first(&new), Detail::Risks).unwrap_err();
    assert_eq!((error.roi(), error.feature()), (Some(2), Some("bf")));
}
