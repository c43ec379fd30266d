//! How long work says how far it is, and learns that it should stop.

use crate::{Result, require};
use std::ops::Range;

/// Is told the share of the work done, from 0 to 1, and returns `false` to cancel. Work on several threads calls it
/// from any of them, not always in order. Quick work may end without a call.
pub type Callback<'a> = dyn Fn(f64) -> bool + Send + Sync + 'a;

/// A callback, and the part of the whole job that the work at hand is.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    callback: Option<&'a Callback<'a>>,
    start: f64,
    length: f64,
}

impl<'a> Progress<'a> {
    /// For work that nobody watches.
    pub const NONE: Self = Self { callback: None, start: 0.0, length: 1.0 };

    #[inline]
    pub fn new(callback: &'a Callback<'a>) -> Self {
        Self { callback: Some(callback), ..Self::NONE }
    }

    /// For a step that takes this work from one share to another. An empty range lets the step be cancelled only.
    #[inline]
    pub fn part(self, shares: Range<f64>) -> Self {
        let (start, length) = (self.start + self.length * shares.start, self.length * (shares.end - shares.start));
        Self { start, length, ..self }
    }

    /// Fails with [`crate::ErrorKind::Cancelled`] if the callback cancels.
    #[inline]
    pub fn report(self, share: f64) -> Result<()> {
        let goes_on = self.callback.is_none_or(|callback| callback((self.start + self.length * share).min(1.0)));
        require!(goes_on, Cancelled, "the work was cancelled by the progress callback");
        Ok(())
    }
}
