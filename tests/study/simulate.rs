use crate::{assert_close, mean, pearson};
use roirisk::Progress;
use roirisk::cohort::{Cohort, distance};
use roirisk::method::Kernel;
use roirisk::study::simulate::{Classifier, Design, Effect, Scenario, Shift, Study};

fn pairs() -> Design {
    Design { patients: 10_000, rois: (2, 2), ..Design::default() }
}

/// An ROI's feature less its class mean.
fn residual(design: &Design, cohort: &Cohort, row: usize, feature: usize) -> f64 {
    cohort.row(row)[feature] - design.means[usize::from(cohort.labels()[row])][feature]
}

/// The correlation between a patient's two ROIs, over the patients whose first row passes `keep`.
fn within_patient(design: &Design, keep: impl Fn(&Cohort, usize) -> bool) -> f64 {
    let cohort = design.cohort(1).unwrap();
    let firsts: Vec<usize> = (0..cohort.len()).step_by(2).filter(|&row| keep(&cohort, row)).collect();
    let [a, b] = [0, 1].map(|roi| firsts.iter().map(|row| residual(design, &cohort, row + roi, 0)).collect::<Vec<_>>());
    pearson(&a, &b)
}

#[test]
fn a_seed_fixes_the_cohort() {
    let values = |seed| Design::default().cohort(seed).unwrap().values().to_vec();
    assert_eq!(values(1), values(1));
    assert_ne!(values(1), values(2));
}

#[test]
fn rows_have_the_moments_asked_for() {
    let design = Design { between_features: 0.6, spread_ratio: 2.0, prevalence: 0.3, rho: 0.0, ..pairs() };
    let cohort = design.cohort(0).unwrap();
    assert_close(cohort.prevalence(), 0.3, 0.015);
    for (label, spread) in [(false, 0.55), (true, 1.1)] {
        let rows = (0..cohort.len()).filter(|&row| cohort.labels()[row] == label);
        let [a, b] = [1, 3].map(|f| rows.clone().map(|row| residual(&design, &cohort, row, f)).collect::<Vec<_>>());
        assert_close(mean(b.iter().copied()), 0.0, 0.05);
        assert_close(mean(b.iter().map(|value| value * value)).sqrt() / spread, 1.0, 0.03);
        assert_close(pearson(&a, &b), 0.36, 0.04);
    }
}

#[test]
fn rois_are_correlated_within_a_class_or_throughout() {
    let alike = |cohort: &Cohort, row: usize| cohort.labels()[row] == cohort.labels()[row + 1];
    let unlike = |cohort: &Cohort, row| !alike(cohort, row);
    assert_close(within_patient(&pairs(), alike), 0.734, 0.03);
    assert_close(within_patient(&pairs(), unlike), 0.0, 0.05);
    assert_close(within_patient(&Design { effect: Effect::Shared, ..pairs() }, unlike), 0.734, 0.03);
}

#[test]
fn a_spatial_correlation_falls_with_distance() {
    let design = Design { kernel: Kernel::Exponential, rho: 5.0, effect: Effect::Shared, flat: true, ..pairs() };
    for apart in [2.0, 7.0] {
        let near = |cohort: &Cohort, row| (distance(cohort.xyz_mm().unwrap(), row, row + 1) - apart).abs() < 1.0;
        assert_close(within_patient(&design, near), (-apart / 5.0).exp(), 0.06);
    }
}

#[test]
fn impossible_designs_are_refused() {
    let base = Design::default;
    for design in [
        Design { patients: 0, ..base() },
        Design { patients: usize::MAX, ..base() },
        Design { rois: (3, 2), ..base() },
        Design { rho: 1.0, ..base() },
        Design { kernel: Kernel::Circular, ..base() },
        Design { prevalence: f64::NAN, ..base() },
        Design { means: [vec![0.0], vec![1.0]], ..base() },
    ] {
        assert!(design.cohort(0).is_err(), "{design:?}");
    }
}

#[test]
fn the_kernel_study_finds_that_correlation_helps_only_the_joint_classifier() {
    let findings = Study::Kernel.run(3, 0, Progress::NONE).unwrap();
    let error = |classifier, rho, shift| {
        let wanted = (Scenario::Kernel { rho, shift }, classifier, 0.5);
        findings.iter().find(|found| (found.scenario, found.classifier, found.alpha) == wanted).unwrap().error.value
    };
    let (joint, none) = (Classifier::Joint(Kernel::Exponential), Shift::Factor(0.0));
    assert!(error(joint, 1.5, none) < error(joint, 0.1, none) - 0.03);
    assert_close(error(Classifier::Lda, 1.5, none), 0.5, 0.1);
    assert!(error(Classifier::Lda, 0.7, Shift::Factor(1.0)) < 0.01);
}
