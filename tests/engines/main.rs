//! The two engines of the separable model, on simulated patients.

mod exact;
mod patients;

use fearless_simd::Level;
use roirisk::Result;
use roirisk::posterior::separable::{Weights, Workspace};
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
        watcher: &mut dyn FnMut(f64) -> bool,
    ) -> Result<()> {
        let Self { engine, known, seed, whole, level } = self;
        workspace.posterior(weights, known, &mut Request { engine, seed, whole, level, watcher }, out)
    }

    fn on(self, weights: &Weights) -> Result<Posterior> {
        let mut out = Posterior::default();
        self.watched(weights, &mut Workspace::default(), &mut out, &mut |_| true)?;
        Ok(out)
    }
}

/// The greatest difference, or NaN if there is one.
fn gap(first: &[f64], second: &[f64]) -> f64 {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
}
