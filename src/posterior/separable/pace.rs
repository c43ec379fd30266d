//! Reports progress by the amount of work done, so that no result depends on a clock.

use crate::{Progress, Result};

/// Vector operations between calls: a fraction of a millisecond with AVX-512, which leaves room for slow machines.
const INTERVAL: usize = 1 << 19;

pub struct Pace<'a> {
    progress: Progress<'a>,
    /// The work since the last call, and before it.
    work: usize,
    earlier_work: f64,
    share: f64,
}

impl<'a> Pace<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Self { progress, work: 0, earlier_work: 0.0, share: 0.0 }
    }

    /// Notes the share of the whole job that is done. The share reported never falls.
    #[inline(always)]
    pub fn reach(&mut self, share: f64) {
        if share > self.share {
            self.share = share;
        }
    }

    /// Counts about `work` vector operations.
    #[inline(always)]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work < INTERVAL { Ok(()) } else { self.report() }
    }

    pub fn spent(&self) -> f64 {
        self.earlier_work + self.work as f64
    }

    #[cold]
    fn report(&mut self) -> Result<()> {
        self.earlier_work += std::mem::take(&mut self.work) as f64;
        self.progress.report(self.share)
    }
}
