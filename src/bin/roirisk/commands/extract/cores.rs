//! Runs the cases side by side.

use crate::output::Bar;
use anyhow::Result;
use rayon::prelude::*;
use roirisk::Progress;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The outcomes in order, under one bar. A failure cancels the cases after it, so the first failure is always the same.
pub fn on_all<C: Sync, T: Send>(cases: &[C], work: impl Fn(&C, Progress) -> Result<T> + Sync) -> Vec<Result<T>> {
    const STEPS: f64 = 100.0;
    let (bar, steps, failed) = (Bar::new("measuring"), AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let run = |(at, case)| {
        let own = AtomicUsize::new(0);
        let report = |share: f64| {
            let now = (share * STEPS) as usize;
            if let gain @ 1.. = now.saturating_sub(own.fetch_max(now, Relaxed)) {
                bar.set((steps.fetch_add(gain, Relaxed) + gain) as f64 / STEPS / cases.len() as f64);
            }
            at < failed.load(Relaxed)
        };
        let progress = Progress::new(&report);
        let outcome = progress.report(0.0).map_err(From::from).and_then(|()| work(case, progress));
        report(1.0);
        (at, outcome.inspect_err(|_| _ = failed.fetch_min(at, Relaxed)))
    };
    let mut outcomes: Vec<_> = match cases.len().min(rayon::current_num_threads()) {
        // Waking a thread and growing its heap would only slow a small case.
        1 => cases.iter().enumerate().map(run).collect(),
        // Unlike a parallel slice, a bridge starts the cases in their order.
        _ => cases.iter().enumerate().par_bridge().map(run).collect(),
    };
    outcomes.sort_by_key(|outcome| outcome.0);
    outcomes.into_iter().map(|outcome| outcome.1).collect()
}
