//! Spreads fits over the caller's threads, and reports progress.

use crate::cohort::Cohort;
use crate::{Progress, Result};
use rayon::prelude::*;
use std::sync::Mutex;

/// Each fold copies the table, so above this many values only two folds run at a time.
const LARGE_TABLE: usize = 4 << 20;

pub struct Meter<'a> {
    /// The steps done, or why the work must stop.
    done: Mutex<Result<f64>>,
    total: usize,
    progress: Progress<'a>,
}

impl<'a> Meter<'a> {
    pub fn new(total: usize, progress: Progress<'a>) -> Self {
        Self { done: Mutex::new(Ok(0.0)), total, progress }
    }

    /// Once the work is cancelled, this fails every time, so that a cancellation cannot pass for a failed fit.
    pub fn advance(&self, steps: f64) -> Result<()> {
        // The lock is held over the call, so that the shares arrive in order.
        let mut done = self.done.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let reached = done.clone()? + steps;
        *done = self.progress.report((reached / self.total as f64).min(1.0)).map(|()| reached);
        done.clone().map(drop)
    }

    pub fn finish(self) -> Result<()> {
        self.advance(self.total as f64)
    }

    /// `job(0)` to `job(count − 1)`, in order. On a large table, at most `at_once` of them run together.
    /// None starts once the work is cancelled.
    pub fn each_fold<T: Send>(
        &self,
        cohort: &Cohort,
        count: usize,
        at_once: usize,
        job: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let run = if cohort.values().len() > LARGE_TABLE { count.div_ceil(at_once) } else { 1 };
        let folds: Vec<usize> = (0..count).collect();
        let start = |&fold: &usize| self.advance(0.0).map(|()| job(fold));
        let outcomes = folds.par_chunks(run).with_max_len(1).flat_map_iter(|folds| folds.iter().map(start)).collect();
        self.advance(0.0).and(outcomes)
    }
}
