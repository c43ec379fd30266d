//! Metrics, simulation, connectivity, planning and evaluation.

mod adapt;
#[cfg(feature = "cli")]
mod commands;
mod connectivity;
#[cfg(feature = "train")]
mod evaluate;
mod metrics;
mod plan;
#[cfg(feature = "train")]
mod simulate;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn normals(rng: &mut ChaCha8Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| rng.sample(rand_distr::StandardNormal)).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The textbook formula.
fn pearson(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|series| {
        let centre = mean(series.iter().copied());
        series.iter().map(|value| value - centre).collect::<Vec<_>>()
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected} ± {tolerance}");
}
