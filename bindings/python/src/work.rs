//! Long work without the GIL, which Ctrl-C can stop.

use crate::errors::Outcome;
use crate::keywords::Keywords;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use roirisk::Progress;
use roirisk::progress::Callback;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

/// How often the calling thread looks for signals.
const PAUSE: Duration = Duration::from_millis(50);

/// The keywords `threads` and `progress`.
pub struct Work {
    threads: usize,
    progress: Option<Py<PyAny>>,
}

impl Work {
    pub fn new(keywords: &Keywords) -> PyResult<Self> {
        Ok(Self { threads: keywords.or_default("threads")?, progress: keywords.take("progress")? })
    }

    pub fn report(&self, py: Python, share: f64) -> PyResult<()> {
        self.progress.iter().try_for_each(|progress| progress.call1(py, (share,)).map(drop))
    }

    /// An exception from a signal or from `progress` is raised at once, and the job ends at its next step.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python,
        job: impl FnOnce(Progress) -> roirisk::Result<T> + Send + 'static,
    ) -> Outcome<T> {
        // The global pool's threads would be gone in a forked child, which would then wait for ever.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        let (done, (sender, receiver)) = (Arc::new(AtomicU64::new(0)), mpsc::channel());
        let awaited = Arc::downgrade(&done);
        pool.spawn(move || {
            let is_awaited = |share: f64| awaited.upgrade().map(|done| done.store(share.to_bits(), Relaxed)).is_some();
            drop(sender.send(catch_unwind(AssertUnwindSafe(|| job(Progress::new(&is_awaited))))));
        });
        let receiver = Mutex::new(receiver);
        loop {
            let wait = || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(PAUSE);
            if let Ok(ended) = py.detach(wait) {
                let value = ended.unwrap_or_else(|panic| resume_unwind(panic))?;
                self.report(py, 1.0)?;
                return Ok(value);
            }
            py.check_signals()?;
            self.report(py, f64::from_bits(done.load(Relaxed)))?;
        }
    }

    /// For scoring on the calling thread. It cancels with the exception left pending, where `errors` finds it.
    pub fn into_callback(self) -> Box<Callback<'static>> {
        let last = Mutex::new(Instant::now());
        Box::new(move |share| {
            let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
            if last.elapsed() < PAUSE {
                return true;
            }
            *last = Instant::now();
            Python::attach(|py| {
                py.check_signals().and_then(|()| self.report(py, share)).map_err(|error| error.restore(py)).is_ok()
            })
        })
    }

    pub fn clone_ref(&self, py: Python) -> Self {
        Self { threads: self.threads, progress: self.progress.as_ref().map(|progress| progress.clone_ref(py)) }
    }
}
