//! Spreads fits over the caller's threads, and reports progress.

use crate::cohort::Cohort;
use rayon::prelude::*;
use std::sync::Mutex;

/// Is told the share of the work done, from any thread. It may cancel the work by unwinding.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// Each fold copies the table, so above this many values only two folds run at a time.
const LARGE_TABLE: usize = 4 << 20;

pub struct Meter<'a> {
    done: Mutex<f64>,
    total: usize,
    progress: Progress<'a>,
}

impl<'a> Meter<'a> {
    pub fn new(total: usize, progress: Progress<'a>) -> Self {
        Self { done: Mutex::new(0.0), total, progress }
    }

    pub fn advance(&self, steps: f64) {
        // The lock is held over the call, so that the shares arrive in order.
        let mut done = self.done.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *done += steps;
        (self.progress)((*done / self.total as f64).min(1.0));
    }
}

/// `job(0)` to `job(count − 1)`, in order. On a large table, at most `at_once` of them run together.
pub fn each_fold<T: Send>(cohort: &Cohort, count: usize, at_once: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let run = if cohort.values().len() > LARGE_TABLE { count.div_ceil(at_once) } else { 1 };
    let folds: Vec<usize> = (0..count).collect();
    // A progress callback cancels by unwinding, and then no further fold must start.
    folds
        .par_chunks(run)
        .with_max_len(1)
        .panic_fuse()
        .flat_map_iter(|folds| folds.iter().map(|&fold| job(fold)))
        .collect()
}
