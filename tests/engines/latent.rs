//! The engine of `field`, against brute-force integration.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use roirisk::numeric::linalg::Cholesky;
use roirisk::numeric::special::{normal_cdf, normal_quantile, sigmoid};
use roirisk::posterior::latent::{Place, Shares, Ties};
use roirisk::posterior::{Engines, Form, Posterior, Request, Tempering, Terms};

const DRAWS: usize = 60_000;

fn patient(count: usize, shares: Shares, rng: &mut ChaCha8Rng) -> Terms {
    let mut place =
        |_| Place { position: [0; 3].map(|_| rng.random()), look: [0; 8].map(|_| rng.random::<f64>() / 2.0) };
    let ties = Ties { shares, places: (0..count).map(&mut place).collect() };
    Terms {
        form: Form::Latent,
        scores: (0..count).map(|_| rng.random_range(-3.0..1.5)).collect(),
        ties,
        ..Terms::default()
    }
}

/// The chance of each labelling. What the ROIs share is drawn, and the rest is integrated exactly.
fn labellings(Terms { scores, ties: Ties { shares, places }, .. }: &Terms, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let (count, own) = (scores.len(), 0.999 - shares.total());
    let shared =
        DMatrix::from_fn(count, count, |i, j| if i == j { 1.0 - own } else { shares.between(&places[i], &places[j]) });
    let (root, mut sums) = (Cholesky::new(shared).unwrap().lower(), vec![0.0; 1 << count]);
    let means: Vec<f64> = scores.iter().map(|&score| normal_quantile(sigmoid(score))).collect();
    for _ in 0..DRAWS / 2 {
        let drawn = &root * DVector::from_fn(count, |_, _| rng.sample::<f64, _>(StandardNormal));
        for sign in [1.0, -1.0] {
            let mut chances = vec![1.0 / DRAWS as f64];
            for (mean, drawn) in means.iter().zip(&drawn) {
                let risk = normal_cdf((mean + sign * drawn) / own.sqrt());
                chances =
                    [1.0 - risk, risk].iter().flat_map(|own| chances.iter().map(move |chance| chance * own)).collect();
            }
            sums.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += chance);
        }
    }
    sums
}

fn solve(terms: &mut Terms, known: &[Option<bool>]) -> Posterior {
    let (mut out, request) = (Posterior::default(), &mut Request { whole: true, ..Request::default() });
    Engines::default().posterior(terms, Tempering { power: 1.0, log_odds: 0.0 }, known, request, &mut out).unwrap();
    out
}

#[test]
fn every_output_matches_brute_force() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (patient_share, spatial, alike) in
        [(0.0, 0.0, 0.0), (0.5, 0.0, 0.0), (0.9, 0.0, 0.0), (0.1, 0.8, 0.0), (0.3, 0.3, 0.3)]
    {
        for count in [2, 4, 6] {
            let mut terms = patient(count, Shares { patient: patient_share, spatial, alike }, &mut rng);
            let all = labellings(&terms, &mut rng);
            // Labellings are given as often as they happen, and brute force has little to say of the rarest.
            let truth = all
                .iter()
                .scan(rng.random::<f64>(), |left, chance| {
                    *left -= chance;
                    Some(*left)
                })
                .position(|left| left < 0.0)
                .unwrap();
            for biopsies in 0..count.min(4) {
                let known: Vec<_> = (0..count).map(|roi| (roi < biopsies).then_some(truth >> roi & 1 == 1)).collect();
                let agrees = |labelling: &usize| (labelling ^ truth).is_multiple_of(1 << biopsies);
                let sum = |holds: &dyn Fn(usize) -> bool| {
                    (0..all.len()).filter(agrees).filter(|&z| holds(z)).map(|z| all[z]).sum::<f64>()
                };
                let (got, total) = (solve(&mut terms, &known), sum(&|_| true));
                let (case, noise) =
                    (format!("{:?}, {known:?}", terms.ties.shares), 1.5 / (DRAWS as f64 * total).sqrt());
                assert!((got.log_total - total.ln()).abs() < 0.02 + 2.0 * noise, "{case}");
                for roi in 0..count {
                    let want = sum(&|z| z >> roi & 1 == 1) / total;
                    assert!(
                        (got.risks[roi] - want).abs() < noise + 3.0 * got.errors[roi],
                        "{case}: {} and {want}",
                        got.risks[roi]
                    );
                }
                for (k, chance) in got.counts.iter().enumerate() {
                    let want = sum(&|z| z.count_ones() as usize == k) / total;
                    assert!((chance - want).abs() < 0.01 + noise, "{case}: {k} have {chance}, not {want}");
                }
                let mode: usize = got.mode.iter().enumerate().map(|(roi, &label)| usize::from(label) << roi).sum();
                assert!(agrees(&mode) && (0..all.len()).filter(agrees).all(|z| all[z] < 1.05 * all[mode]), "{case}");
            }
        }
    }
}

#[test]
fn the_ties_leave_each_risk_as_it_is() {
    let mut terms = patient(40, Shares { patient: 0.4, spatial: 0.3, alike: 0.2 }, &mut ChaCha8Rng::seed_from_u64(2));
    let got = solve(&mut terms, &[]);
    assert!(got.risks.iter().zip(&terms.scores).all(|(risk, &score)| (risk - sigmoid(score)).abs() < 1e-12));
    let mean: f64 = got.counts.iter().zip(0..).map(|(chance, k)| chance * f64::from(k)).sum();
    assert!((mean - got.risks.iter().sum::<f64>()).abs() < 1e-6 && !got.approximate);
}
