use crate::patients::{Design, Kernel, direct_log_weight, levels};
use crate::{Run, edit_row, gap, picked, reordered};
use roirisk::numeric::special::log_sum_exp;
use roirisk::posterior::separable::Weights;
use roirisk::posterior::{Engine, Posterior};

fn by_formula(weights: &Weights, known: &[Option<bool>]) -> Posterior {
    let n = weights.roi_count;
    let mut labellings = vec![vec![]];
    for roi in 0..n {
        let labels = known.get(roi).copied().flatten().map_or(vec![false, true], |label| vec![label]);
        labellings = labellings.iter().flat_map(|start| labels.iter().map(|&z| [&start[..], &[z]].concat())).collect();
    }
    let logs: Vec<_> = labellings.iter().map(|labelling| direct_log_weight(weights, labelling)).collect();
    let log_total = log_sum_exp(&logs);
    let (mut risks, mut counts) = (vec![0.0; n], vec![0.0; n + 1]);
    for (labelling, log) in labellings.iter().zip(&logs) {
        let chance = (log - log_total).exp();
        counts[labelling.iter().filter(|&&z| z).count()] += chance;
        risks.iter_mut().zip(labelling).for_each(|(risk, &z)| *risk += f64::from(z) * chance);
    }
    let mode = labellings.iter().zip(&logs).max_by(|a, b| a.1.total_cmp(b.1)).unwrap().0.clone();
    Posterior { risks, errors: vec![0.0; n], counts, mode, log_total, ..Posterior::default() }
}

#[track_caller]
fn assert_follows_formula(weights: &Weights, known: &[Option<bool>], case: &dyn std::fmt::Debug) {
    let want = by_formula(weights, known);
    for (name, level) in levels() {
        let run = Run { known, level, ..Run::new(Engine::Exact) };
        let (got, brief) = (run.on(weights).unwrap(), Run { whole: false, ..run }.on(weights).unwrap());
        assert!(gap(&got.risks, &want.risks) < 1e-9, "{name} {case:?}: {:?} for {:?}", got.risks, want.risks);
        assert!(gap(&got.counts, &want.counts) < 1e-9, "{name} {case:?}");
        assert!((got.log_total - want.log_total).abs() < 1e-9 * want.log_total.abs().max(1.0), "{name} {case:?}");
        assert_eq!((&got.mode, &got.errors, got.approximate), (&want.mode, &want.errors, false), "{name} {case:?}");
        assert_eq!((brief.risks, brief.log_total), (got.risks, got.log_total), "{name} {case:?}");
    }
}

#[test]
fn every_layout_of_nodes_and_rois_follows_the_formula() {
    for rois in 0..=8 {
        for nodes in [1, 2, 3, 4, 5, 7, 8, 12, 17] {
            let kernel = [Kernel::Compound(0.6), Kernel::Exponential(1.5), Kernel::Compound(0.0)][(rois + nodes) % 3];
            let (features, power) = (1 + (rois * nodes) % 6, [1.0, 0.6][rois % 2]);
            let design = Design { rois, nodes, kernel, features, power, seed: nodes as u64, ..Design::default() };
            assert_follows_formula(&design.weights(), &[], &design);
        }
    }
}

#[test]
fn skipping_negligible_branches_changes_nothing() {
    for (seed, (nodes, separation)) in (0..).zip([(1, 2.5), (1, 6.0), (2, 1.0), (1, 60.0)]) {
        let design =
            Design { rois: 12, nodes, separation, seed, kernel: Kernel::Exponential(4.0), ..Design::default() };
        assert_follows_formula(&design.weights(), &[], &design);
    }
}

#[test]
fn the_size_of_the_training_cohort_costs_no_accuracy() {
    for (seed, nu) in (0..).zip([9.0, 1e5, 1e5, 1e6]) {
        let design =
            Design { rois: 9, nu, seed, separation: 0.5, kernel: Kernel::Exponential(0.7), ..Design::default() };
        assert_follows_formula(&design.weights(), &[], &design);
    }
}

#[test]
fn known_labels_condition_the_others() {
    for (rois, nodes, every) in [(1, 1, 2), (6, 3, 2), (10, 8, 2), (40, 1, 5), (40, 4, 9), (5, 2, 99)] {
        let design = Design { rois, nodes, ..Design::default() };
        let known: Vec<_> = (1..=rois).map(|roi| (roi % every != 0).then_some(roi % 3 == 0)).collect();
        assert_follows_formula(&design.weights(), &known, &design);
    }
}

#[test]
fn one_labelling_has_the_weight_of_the_formula() {
    let weights = Design { rois: 45, nodes: 5, power: 0.8, ..Design::default() }.weights();
    let labelling: Vec<_> = (0..45).map(|roi| roi % 4 == 1).collect();
    let known: Vec<_> = labelling.iter().copied().map(Some).collect();
    let log_weight = Run { known: &known, ..Run::new(Engine::Exact) }.on(&weights).unwrap().log_total;
    assert!((log_weight - direct_log_weight(&weights, &labelling)).abs() < 1e-9);
}

#[test]
fn the_order_of_the_rows_does_not_matter() {
    for (nodes, separation) in [(1, 1.0), (6, 3.0)] {
        let weights = Design { rois: 16, nodes, separation, ..Design::default() }.weights();
        let order: Vec<_> = (0..16).map(|roi| (7 * roi + 3) % 16).collect();
        let [want, got] = [&weights, &reordered(&weights, &order)].map(|one| Run::new(Engine::Exact).on(one).unwrap());
        assert!(gap(&got.risks, &picked(&want.risks, &order)) < 1e-11);
        assert_eq!(got.mode, picked(&want.mode, &order));
    }
}

#[test]
fn gross_outliers_do_not_overflow() {
    for size in [1e3, 1e12, 1e40] {
        // Outliers along the axes leave the formula's own m × m matrices well scaled.
        let mut weights = Design { rois: 9, kernel: Kernel::Compound(0.5), ..Design::default() }.weights();
        for (feature, roi) in [0, 1, 2, 5, 8].into_iter().enumerate() {
            edit_row(&mut weights, roi, |row, _| row[feature] = size);
        }
        assert_follows_formula(&weights, &[], &size);
    }
}

#[test]
fn weights_may_span_thousands_of_nats() {
    for log_odds in [-900.0, 900.0] {
        assert_follows_formula(&Weights { log_odds, ..Design::default().weights() }, &[], &log_odds);
    }
    let mut weights = Design { nodes: 16, ..Design::default() }.weights();
    for (index, node) in weights.nodes.iter_mut().enumerate() {
        node.log_weight = if index == 0 { f64::NEG_INFINITY } else { 500.0 * index.min(14) as f64 };
    }
    assert_follows_formula(&weights, &[], &"nodes");
}

#[test]
fn with_no_power_only_the_prior_is_left() {
    let weights = Design { rois: 14, power: 0.0, ..Design::default() }.weights();
    let prior = 1.0 / (1.0 + (-weights.log_odds).exp());
    assert!(gap(&Run::new(Engine::Exact).on(&weights).unwrap().risks, &[prior; 14]) < 1e-12);
}
