//! The choice of engine, refusals, progress, and reuse of the workspace.

use crate::patients::{Design, Kernel};
use crate::{Run, edit_row, gap};
use roirisk::ErrorKind;
use roirisk::posterior::separable::{Correlation, Weights, Workspace};
use roirisk::posterior::{Engine, Posterior};
use std::sync::atomic::{AtomicUsize, Ordering};

const ENGINES: [Engine; 2] = [Engine::Exact, Engine::Approximate];

fn set_correlation(weights: &mut Weights, first: usize, second: usize, value: f64) {
    let n = weights.roi_count;
    let Correlation::Matrix(values) = &mut weights.nodes.last_mut().unwrap().correlation else { panic!() };
    (values[first * n + second], values[second * n + first]) = (value, value);
}

#[test]
fn auto_counts_labellings_times_nodes() {
    for (rois, nodes, approximate) in [(20, 32, false), (21, 32, true), (25, 1, false), (26, 1, true), (23, 5, true)] {
        let weights = Design { rois, nodes, separation: 9.0, ..Design::default() }.weights();
        assert_eq!(Run::new(Engine::Auto).on(&weights).unwrap().approximate, approximate, "{rois} × {nodes}");
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let weights = Design { rois: 31, separation: 9.0, ..Design::default() }.weights();
    assert_eq!(Run::new(Engine::Exact).on(&weights).unwrap_err().kind(), ErrorKind::LimitExceeded);
    let known: Vec<_> = (0..31).map(|roi| (roi == 0).then_some(true)).collect();
    assert_eq!(Run { known: &known, ..Run::new(Engine::Exact) }.on(&weights).unwrap().risks[0], 1.0);

    let short = Run { known: &known[1..], ..Run::new(Engine::Auto) };
    assert_eq!(short.on(&weights).unwrap_err().kind(), ErrorKind::InvalidArgument);
    let huge = Weights { roi_count: 501, ..weights };
    assert_eq!(Run::new(Engine::Auto).on(&huge).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn coincident_rois_are_named_unless_their_known_labels_differ() {
    let mut weights = Design { rois: 9, nodes: 3, kernel: Kernel::Exponential(0.01), ..Design::default() }.weights();
    set_correlation(&mut weights, 2, 6, 1.0);
    for engine in ENGINES {
        let error = Run::new(engine).on(&weights).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Numerical);
        assert!(matches!(error.roi(), Some(2 | 6)) && error.to_string().contains("share a position"), "{error}");

        let known: Vec<_> = (0..9).map(|roi| (roi % 4 == 2).then_some(roi == 2)).collect();
        let risks = Run { known: &known, ..Run::new(engine) }.on(&weights).unwrap().risks;
        assert!(risks.iter().all(|risk| (0.0..=1.0).contains(risk)));
    }
}

#[test]
fn an_indefinite_kernel_is_refused() {
    let mut weights = Design { kernel: Kernel::Exponential(0.01), ..Design::default() }.weights();
    set_correlation(&mut weights, 0, 4, 0.9);
    set_correlation(&mut weights, 4, 7, 0.9);
    for engine in ENGINES {
        assert!(Run::new(engine).on(&weights).unwrap_err().to_string().contains("circular"));
    }
}

#[test]
fn values_that_rounding_would_swamp_are_refused() {
    for kernel in [Kernel::Compound(0.5), Kernel::Exponential(1.0)] {
        for value in [1e10, 1e200, f64::INFINITY, f64::NAN] {
            let mut weights = Design { kernel, ..Design::default() }.weights();
            [3, 5].into_iter().for_each(|roi| edit_row(&mut weights, roi, |row, _| row[0] = value));
            for engine in ENGINES {
                let error = Run::new(engine).on(&weights).unwrap_err();
                assert!(error.kind() == ErrorKind::Numerical && matches!(error.roi(), Some(3 | 5)), "{value}: {error}");
            }
        }
    }
}

#[test]
fn a_weight_that_is_no_number_is_refused_and_a_node_of_no_weight_is_not() {
    type Edit = fn(&mut Weights);
    let edits: [(Edit, bool); 5] = [
        (|weights| weights.log_odds = f64::NAN, false),
        (|weights| weights.nodes[1].classes[0].size_terms[3] = f64::NAN, false),
        (|weights| weights.nodes[2].classes[1].nu = f64::NAN, false),
        (|weights| weights.nodes.iter_mut().for_each(|node| node.log_weight = f64::NEG_INFINITY), false),
        (|weights| weights.nodes[..8].iter_mut().for_each(|node| node.log_weight = f64::NEG_INFINITY), true),
    ];
    for (edit, is_scored) in edits {
        let mut weights = Design { nodes: 9, kernel: Kernel::Compound(0.5), ..Design::default() }.weights();
        edit(&mut weights);
        match ENGINES.map(|engine| Run::new(engine).on(&weights)) {
            [Ok(exact), Ok(sampled)] => assert!(is_scored && gap(&exact.risks, &sampled.risks) < 0.02),
            results => {
                assert!(!is_scored && results.into_iter().all(|one| one.unwrap_err().kind() == ErrorKind::Numerical))
            }
        }
    }
}

#[test]
fn the_callback_sees_rising_shares_and_can_cancel() {
    let weights = Design { rois: 19, power: 0.3, kernel: Kernel::Exponential(0.3), ..Design::default() }.weights();
    for engine in ENGINES {
        let (run, workspace, out) = (Run::new(engine), &mut Workspace::default(), &mut Posterior::default());
        let calls = AtomicUsize::new(0);
        let cancel_at_third = |_| calls.fetch_add(1, Ordering::Relaxed) < 2;
        let error = run.watched(&weights, workspace, out, &cancel_at_third).unwrap_err();
        assert_eq!((error.kind(), calls.into_inner()), (ErrorKind::Cancelled, 3));

        let (sender, shares) = std::sync::mpsc::channel();
        run.watched(&weights, workspace, out, &|share| sender.send(share).is_ok()).unwrap();
        let shares: Vec<f64> = shares.try_iter().collect();
        assert!(shares.len() > 20 && shares.is_sorted() && shares[0] >= 0.0, "{engine:?}: {shares:?}");
        assert!((0.25..=1.0).contains(shares.last().unwrap()));
        assert_eq!(out.risks, run.on(&weights).unwrap().risks, "a cancelled call must leave no trace");
    }
}

#[test]
fn a_small_patient_never_calls_the_callback() {
    let weights = Design { nodes: 16, ..Design::default() }.weights();
    let (workspace, out) = (&mut Workspace::default(), &mut Posterior::default());
    Run::new(Engine::Auto).watched(&weights, workspace, out, &|_| false).unwrap();
}

#[test]
fn earlier_patients_leave_no_trace_and_a_small_stack_is_enough() {
    let compound = Kernel::Compound(0.7);
    let designs = [
        Design { rois: 26, separation: 5.0, ..Design::default() },
        Design { rois: 11, nodes: 9, features: 12, kernel: compound, ..Design::default() },
        Design { rois: 3, nodes: 2, ..Design::default() },
        Design { rois: 7, features: 2, kernel: compound, ..Design::default() },
    ];
    let patients = designs.map(Design::weights);
    let score = move || {
        let (workspace, out) = (&mut Workspace::default(), &mut Posterior::default());
        for (weights, run) in patients.iter().flat_map(|weights| ENGINES.map(|engine| (weights, Run::new(engine)))) {
            run.watched(weights, workspace, out, &|_| true).unwrap();
            assert_eq!(format!("{out:?}"), format!("{:?}", run.on(weights).unwrap()));
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(score).unwrap().join().unwrap();
}

#[test]
fn nothing_is_allocated_once_warm() {
    for kernel in [Kernel::Compound(0.5), Kernel::Exponential(1.0)] {
        let patients = [(12, 1), (3, 8), (9, 5)]
            .map(|(rois, nodes)| Design { rois, nodes, kernel, ..Design::default() }.weights());
        let known: Vec<_> = (0..12).map(|roi| (roi % 4 == 1).then_some(roi > 4)).collect();
        for engine in ENGINES {
            let (workspace, out) = (&mut Workspace::default(), &mut Posterior::default());
            let mut score_all = || {
                for weights in &patients {
                    let run = Run { known: &known[..weights.roi_count], ..Run::new(engine) };
                    run.watched(weights, workspace, out, &|_| true).unwrap();
                }
            };
            assert!(allocation_counter::measure(&mut score_all).count_total > 0);
            // The filter's buffers change places at each step, so each must have had its turn.
            score_all();
            assert_eq!(allocation_counter::measure(&mut score_all).count_total, 0, "{engine:?} {kernel:?}");
        }
    }
}
