//! The one error type. A message names the cause and the remedy, and never a patient.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A setting or argument is outside its domain.
    InvalidArgument,
    /// The values of a table, patient or image cannot be used.
    InvalidData,
    /// A feature is absent or named twice.
    ColumnMismatch,
    /// A feature is plainly in other units than in training.
    WrongUnits,
    /// The bytes are not a whole, undamaged model.
    InvalidModel,
    /// The model was written by a later release.
    NewerFormat,
    /// A matrix is not positive definite, or a fit did not converge.
    Numerical,
    LimitExceeded,
    OutOfMemory,
    Cancelled,
    Io,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    roi: Option<usize>,
    feature: Option<String>,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), roi: None, feature: None }))
    }

    pub fn at_roi(mut self, roi: usize) -> Self {
        self.0.roi = Some(roi);
        self
    }

    /// The same error, with its row counted in another way.
    pub fn renumbered(mut self, roi: impl FnOnce(usize) -> usize) -> Self {
        self.0.roi = self.0.roi.map(roi);
        self
    }

    pub fn at_feature(mut self, feature: impl Into<String>) -> Self {
        self.0.feature = Some(feature.into());
        self
    }

    /// The same error, with the file, row or step that it is about before its message.
    #[cold]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// The same error, with one more sentence.
    #[cold]
    pub fn followed_by(mut self, sentence: impl fmt::Display) -> Self {
        self.0.message = format!("{}. {sentence}", self.0.message);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The zero-based row at fault.
    pub fn roi(&self) -> Option<usize> {
        self.0.roi
    }

    pub fn feature(&self) -> Option<&str> {
        self.0.feature.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::new(ErrorKind::OutOfMemory, "out of memory; free some, or pass a smaller input")
    }
}

/// Returns an [`Error`] of the given kind unless the condition holds. A NaN comparison fails it.
#[macro_export]
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::fail!($kind, $($message)+);
        }
    };
}

/// Returns an [`Error`] of the given kind.
#[macro_export]
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)).into())
    };
}

/// The first few items, and how many more there are.
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Names in quotes for a message, cut short if there are many.
pub(crate) fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    listed(names.map(|name| format!("{name:?}")), 20)
}
