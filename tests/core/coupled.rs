//! The count-coupled engine against enumeration, and against closed forms at sizes past enumeration.

use crate::support::assert_close;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::numeric::special::{log_sum_exp, sigmoid};
use roirisk::numeric::summary::arg_max;
use roirisk::posterior::{Engines, Posterior, Request, Tempering, Terms};

fn solve(scores: &[f64], coupling: &[f64], known: &[Option<bool>]) -> Posterior {
    let mut terms = Terms { scores: scores.to_vec(), coupling: coupling.to_vec(), ..Terms::default() };
    let mut out = Posterior::default();
    let request = &mut Request { whole: true, ..Request::default() };
    Engines::default()
        .posterior(&mut terms, Tempering { power: 1.0, log_odds: 0.0 }, known, request, &mut out)
        .unwrap();
    out
}

#[test]
fn it_matches_enumeration_at_any_scale_of_score() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for case in 0..240 {
        let (count, scale) = (1 + case % 12, [1.0, 30.0, 3000.0][case / 12 % 3]);
        let scores: Vec<f64> = (0..count).map(|_| scale * rng.random_range(-1.0..1.0)).collect();
        let coupling: Vec<f64> = (0..=count).map(|_| scale * rng.random_range(-1.0..1.0)).collect();
        let known: Vec<Option<bool>> =
            (0..count * (case / 120)).map(|_| rng.random_bool(0.3).then(|| rng.random_bool(0.5))).collect();
        let has = |labelling: usize, roi: usize| labelling >> roi & 1 == 1;
        let logs: Vec<f64> = (0..1usize << count)
            .map(|z| match known.iter().enumerate().any(|(roi, label)| *label == Some(!has(z, roi))) {
                true => f64::NEG_INFINITY,
                false => {
                    (0..count).filter(|&roi| has(z, roi)).map(|roi| scores[roi]).sum::<f64>()
                        + coupling[z.count_ones() as usize]
                }
            })
            .collect();
        let total = log_sum_exp(&logs);
        let chance = |holds: &dyn Fn(usize) -> bool| {
            (0..logs.len()).filter(|&z| holds(z)).map(|z| (logs[z] - total).exp()).sum()
        };
        let got = solve(&scores, &coupling, &known);
        assert_close(&got.risks, &(0..count).map(|roi| chance(&|z| has(z, roi))).collect::<Vec<_>>(), 1e-10);
        assert_close(
            &got.counts,
            &(0..=count).map(|k| chance(&|z| z.count_ones() as usize == k)).collect::<Vec<_>>(),
            1e-10,
        );
        assert_close(&[got.log_total], &[total], 1e-9);
        let best = arg_max(logs.iter().copied());
        assert_eq!(got.mode, (0..count).map(|roi| has(best, roi)).collect::<Vec<_>>());
    }
}

#[test]
fn a_linear_coupling_leaves_thousands_of_rois_independent() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (count, scale) in [(13, 2.0), (16, 2.0), (17, 2.0), (64, 5.0), (65, 5.0), (3000, 3.0), (1000, 2000.0)] {
        let scores: Vec<f64> = (0..count).map(|_| 900.0 + scale * rng.random_range(-1.0..1.0)).collect();
        let coupling: Vec<f64> = (0..=count).map(|k| -900.0 * k as f64).collect();
        let want: Vec<f64> = scores.iter().map(|score| sigmoid(score - 900.0)).collect();
        assert_close(&solve(&scores, &coupling, &[]).risks, &want, 1e-7);
    }
}

#[test]
fn two_far_modes_of_two_thousand_rois_both_count() {
    // With equal scores a count k weighs C(n, k) exp(k a + g(k)). This g puts the modes at 0 and n.
    let (count, score) = (2000, 0.0005);
    let coupling: Vec<f64> = (0..=count).map(|k| 0.02 * f64::from(k * (k - count))).collect();
    let got = solve(&vec![score; count as usize], &coupling, &[]);
    assert_close(&got.risks, &vec![sigmoid(score * f64::from(count)); count as usize], 1e-9);
}
