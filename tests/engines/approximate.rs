use crate::patients::{Design, Kernel, direct_log_weight, levels};
use crate::{Run, edit_row, gap, picked, reordered};
use roirisk::posterior::separable::{Correlation, Weights};
use roirisk::posterior::{Engine, Posterior};

/// Returns the errors that are not negligible, in units of the stated error.
#[track_caller]
fn assert_near(got: &Posterior, want: &[f64], case: &dyn std::fmt::Debug) -> Vec<f64> {
    assert!(got.approximate && got.errors.iter().all(|&error| error < 0.02), "{case:?}: {:?}", got.errors);
    let misses = got.risks.iter().zip(want).map(|(got, want)| (got - want).abs()).zip(&got.errors);
    for (miss, error) in misses.clone() {
        assert!(miss <= 0.002 + 4.0 * error, "{case:?}: off by {miss}, with a stated error of {error}");
    }
    misses.filter(|(_, error)| **error > 0.001).map(|(miss, error)| miss / error).collect()
}

#[track_caller]
fn assert_near_exact(weights: &Weights, run: Run, case: &dyn std::fmt::Debug) -> Vec<f64> {
    let (got, want) = (run.on(weights).unwrap(), Run { engine: Engine::Exact, ..run }.on(weights).unwrap());
    assert!(gap(&got.risks, &want.risks) < 0.02 && gap(&got.counts, &want.counts) < 0.02, "{case:?}");
    assert!((got.log_total - want.log_total).abs() < (0.005 + 5.0 * got.log_total_error).min(0.1), "{case:?}");
    assert!((got.counts.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{case:?}");
    assert!(got.risks.iter().all(|&risk| risk <= 1.0 - got.counts[0] + 1e-12), "{case:?}");
    assert_eq!(got.mode, want.mode, "{case:?}");
    assert_near(&got, &want.risks, case)
}

#[test]
fn the_stated_error_is_neither_too_small_nor_too_large() {
    let mut misses = Vec::new();
    for seed in 0..24 {
        let kernels =
            [Kernel::Compound(0.3), Kernel::Compound(0.9), Kernel::Exponential(1.5), Kernel::Exponential(0.4)];
        let (kernel, nodes) = (kernels[seed % 4], [1, 1, 6][seed % 3]);
        let design = Design { rois: 15, kernel, nodes, seed: seed as u64, ..Design::default() };
        misses.extend(assert_near_exact(&design.weights(), Run::new(Engine::Approximate), &design));
    }
    let spread = (misses.iter().map(|miss| miss * miss).sum::<f64>() / misses.len() as f64).sqrt();
    assert!(misses.len() > 50 && (0.6..1.4).contains(&spread), "{} errors spread {spread}", misses.len());
}

#[test]
fn known_labels_many_features_and_a_power_work_at_every_level() {
    let known: Vec<_> = (0..24).map(|roi| (roi % 2 == 0).then_some(roi % 3 == 0)).collect();
    for kernel in [Kernel::Compound(0.4), Kernel::Exponential(0.5)] {
        let weights = Design { rois: 24, features: 19, power: 0.4, kernel, ..Design::default() }.weights();
        for (name, level) in levels() {
            assert_near_exact(&weights, Run { known: &known, level, ..Run::new(Engine::Approximate) }, &(name, kernel));
        }
    }
}

#[test]
fn a_gross_outlier_under_the_compound_kernel_is_scored() {
    let mut weights = Design { rois: 12, kernel: Kernel::Compound(0.5), ..Design::default() }.weights();
    edit_row(&mut weights, 4, |row, _| row[1] = 1e9);
    assert_near_exact(&weights, Run::new(Engine::Approximate), &"outlier");
}

#[test]
fn one_unknown_roi_is_scored() {
    for kernel in [Kernel::Compound(0.4), Kernel::Exponential(0.5)] {
        let weights = Design { rois: 1, nodes: 3, kernel, ..Design::default() }.weights();
        assert_near_exact(&weights, Run::new(Engine::Approximate), &kernel);
    }
}

#[test]
fn far_clusters_keep_the_risks_that_they_have_alone() {
    // With no doubt left about the class means and covariances, uncorrelated clusters are independent.
    let (clusters, size) = (8, 8);
    let design = |seed| Design { rois: size, nu: 1e6, separation: 0.8, seed, ..Design::default() };
    let parts: Vec<_> = (0..clusters as u64).map(|seed| design(seed).weights()).collect();
    let n = clusters * size;
    let mut whole = Design { rois: n, ..design(0) }.weights();
    let within =
        |at: usize| (at / n / size == at % n / size).then(|| (at / n / size, at / n % size * size + at % size));
    whole.distances = (0..n * n).map(|at| within(at).map_or(1e3, |(part, at)| parts[part].distances[at])).collect();
    whole.nodes[0].correlation = Correlation::Matrix(whole.distances.iter().map(|d| (-d / 1.5).exp()).collect());
    for (class, terms) in whole.nodes[0].classes.iter_mut().enumerate() {
        terms.whitened = parts.iter().flat_map(|part| part.nodes[0].classes[class].whitened.clone()).collect();
    }
    whole.shifts = parts.iter().flat_map(|part| (0..size).map(|roi| *part.shifts.get(roi).unwrap_or(&0.0))).collect();
    let alone: Vec<_> = parts.iter().map(|part| Run::new(Engine::Exact).on(part).unwrap()).collect();
    let got = Run::new(Engine::Auto).on(&whole).unwrap();
    assert_near(&got, &alone.iter().flat_map(|one| one.risks.clone()).collect::<Vec<_>>(), &"clusters");
    let mode: Vec<_> = alone.iter().flat_map(|one| one.mode.clone()).collect();
    assert!(direct_log_weight(&whole, &got.mode) > direct_log_weight(&whole, &mode) - 0.01);
}

#[test]
fn two_seeds_agree_on_a_large_patient() {
    for (rois, kernel, seed) in [(150, Kernel::Compound(0.3), 2), (70, Kernel::Exponential(1.0), 1)] {
        let weights = Design { rois, kernel, seed, ..Design::default() }.weights();
        let [mut first, second] =
            [1, 2].map(|seed| Run { seed, whole: false, ..Run::new(Engine::Auto) }.on(&weights).unwrap());
        assert_ne!(first.risks, second.risks);
        first.errors.iter_mut().zip(&second.errors).for_each(|(error, other)| *error = error.max(*other));
        assert_near(&first, &second.risks, &kernel);
    }
}

#[test]
fn the_row_order_and_the_detail_change_no_bit() {
    for kernel in [Kernel::Compound(0.6), Kernel::Exponential(1.0)] {
        let mut weights = Design { rois: 17, nodes: 3, kernel, ..Design::default() }.weights();
        for twin in [3, 9] {
            edit_row(&mut weights, twin, |row, first_row| row.copy_from_slice(first_row));
        }
        let known: Vec<_> = (0..17).map(|roi| (roi % 6 == 5).then_some(roi > 8)).collect();
        let run = Run { known: &known, ..Run::new(Engine::Approximate) };
        let want = run.on(&weights).unwrap();
        assert_eq!(Run { whole: false, ..run }.on(&weights).unwrap().risks, want.risks);

        let order: Vec<_> = (0..17).map(|roi| (5 * roi + 4) % 17).collect();
        let got = Run { known: &picked(&known, &order), ..run }.on(&reordered(&weights, &order)).unwrap();
        assert_eq!((got.risks, got.errors), (picked(&want.risks, &order), picked(&want.errors, &order)));
        assert_eq!((got.counts, got.log_total, got.mode), (want.counts, want.log_total, picked(&want.mode, &order)));
    }
}
