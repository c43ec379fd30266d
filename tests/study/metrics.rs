use crate::{assert_close, normals, rng};
use rand::RngExt;
use roirisk::metrics::{Calibration, Ranking, Rates, auc, brier, calibration_slope, log_loss};
use roirisk::numeric::special::sigmoid;

const RISKS: [f64; 8] = [0.1, 0.4, 0.35, 0.8, 0.4, 0.9, 0.05, 0.6];
const LABELS: [bool; 8] = [false, false, true, true, true, true, false, false];

/// The slope is from R's glm, and the rest from scikit-learn.
#[test]
fn figures_match_other_software() {
    assert_close(log_loss(&RISKS, &LABELS), 0.484_798_386_128_798_9, 1e-15);
    assert_close(brier(&RISKS, &LABELS), 0.170_625, 1e-15);
    assert_close(auc(&RISKS, &LABELS), 0.781_25, 1e-15);
    assert_close(calibration_slope(&RISKS, &LABELS), 1.132_892_042_057, 1e-9);
}

#[test]
fn rates_count_each_class() {
    assert_eq!(Rates::of(RISKS.map(|risk| risk > 0.5), &LABELS), Rates { sensitivity: 0.5, specificity: 0.75 });
}

#[test]
fn a_weight_is_a_repeat() {
    let weights = [2, 0, 1, 3, 1, 0, 1, 2];
    let repeated = (0..8).flat_map(|roi| std::iter::repeat_n((RISKS[roi], LABELS[roi]), weights[roi]));
    let (risks, labels): (Vec<_>, Vec<_>) = repeated.unzip();
    let weight = |roi: usize| weights[roi] as f64;
    assert_close(Ranking::new(&RISKS, &LABELS).auc(weight), auc(&risks, &labels), 1e-15);
    let slope = Calibration::new(&RISKS, &LABELS).slope(weight);
    assert_close(slope, calibration_slope(&risks, &labels), 1e-9);
}

#[test]
fn overconfidence_shows_in_the_slope() {
    let mut rng = rng(0);
    let truth = normals(&mut rng, 20_000);
    let labels: Vec<bool> = truth.iter().map(|&x| rng.random_bool(sigmoid(x))).collect();
    for power in [1e-6, 1.0, 8.0] {
        let risks: Vec<f64> = truth.iter().map(|x| sigmoid(power * x)).collect();
        assert_close(calibration_slope(&risks, &labels) * power, 1.0, 0.06);
    }
}

#[test]
fn undefined_figures_are_nan_and_a_sure_mistake_is_finite() {
    assert!(auc(&[0.1, 0.2], &[true, true]).is_nan());
    assert!(auc(&[0.1, f64::NAN], &[true, false]).is_nan());
    assert!(log_loss(&[], &[]).is_nan());
    assert!(calibration_slope(&[0.1, 0.2, 0.8], &[false, false, true]).is_nan());
    assert!(calibration_slope(&[0.3; 8], &LABELS).is_nan());
    assert!(Rates::of([true], &[true]).specificity.is_nan());
    assert!(log_loss(&[0.0, 1.0], &[true, false]).is_finite());
}
