//! The two engines of the separable model, on simulated patients.

mod approximate;
mod exact;
mod guards;
mod latent;
mod patients;

use fearless_simd::Level;
use roirisk::Result;
use roirisk::posterior::separable::{Correlation, Weights, Workspace};
use roirisk::posterior::{Engine, Posterior, Request};

#[derive(Clone, Copy)]
struct Run<'a> {
    engine: Engine,
    known: &'a [Option<bool>],
    seed: u64,
    whole: bool,
    level: Level,
}

impl Run<'_> {
    fn new(engine: Engine) -> Self {
        Self { engine, known: &[], seed: 0, whole: true, level: Level::new() }
    }

    fn watched(
        self,
        weights: &Weights,
        workspace: &mut Workspace,
        out: &mut Posterior,
        callback: &roirisk::progress::Callback,
    ) -> Result<()> {
        let Self { engine, known, seed, whole, level } = self;
        workspace.posterior(
            weights,
            known,
            &mut Request { engine, seed, whole, level, progress: roirisk::Progress::new(callback) },
            out,
        )
    }

    fn on(self, weights: &Weights) -> Result<Posterior> {
        let mut out = Posterior::default();
        self.watched(weights, &mut Workspace::default(), &mut out, &|_| true)?;
        Ok(out)
    }
}

/// The greatest difference, or NaN if there is one.
fn gap(first: &[f64], second: &[f64]) -> f64 {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// The same patient with row i taken from row `order[i]`.
fn reordered(weights: &Weights, order: &[usize]) -> Weights {
    let (n, m) = (weights.roi_count, weights.dimension);
    let square = |values: &[f64]| (0..values.len()).map(|at| values[order[at / n] * n + order[at % n]]).collect();
    let shifts = order.iter().filter_map(|&roi| weights.shifts.get(roi).copied()).collect();
    let mut result = Weights { distances: square(&weights.distances), shifts, ..weights.clone() };
    for node in &mut result.nodes {
        if let Correlation::Matrix(values) = &mut node.correlation {
            *values = square(values);
        }
        for class in &mut node.classes {
            class.whitened = order.iter().flat_map(|&roi| &class.whitened[roi * m..][..m]).copied().collect();
        }
    }
    result
}

fn picked<T: Copy>(values: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&at| values[at]).collect()
}

/// Changes one ROI's whitened row in every node and class.
fn edit_row(weights: &mut Weights, roi: usize, edit: impl Fn(&mut [f64], &[f64])) {
    let m = weights.dimension;
    for class in weights.nodes.iter_mut().flat_map(|node| &mut node.classes) {
        let first_row = class.whitened[..m].to_vec();
        edit(&mut class.whitened[roi * m..][..m], &first_row);
    }
}
