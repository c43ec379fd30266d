//! The stated limits. Input beyond one is refused before any work is done on it.

/// ROIs in one exam.
pub const MAX_ROIS: usize = 5_000;
/// ROIs in one exam, for a model that judges them all together by the `separable` method.
pub const MAX_SEPARABLE_ROIS: usize = 500;
/// ROIs of unknown label that the exact `separable` engine will enumerate when asked to.
pub const MAX_ENUMERATED_ROIS: usize = 30;
/// Features, for the methods other than `lda`, `lda-bayes` and `naive-bayes`.
pub const MAX_FEATURES: usize = 5_000;
/// Features, for `lda`, `lda-bayes`, `naive-bayes` and `auto`.
pub const MAX_WIDE_FEATURES: usize = 100_000;
/// Levels of one category.
pub const MAX_LEVELS: usize = 100;
/// Rows of a training table.
pub const MAX_TRAINING_ROWS: usize = 1_000_000;
/// Bytes of a model file.
pub const MAX_MODEL_BYTES: usize = 256 << 20;
/// The magnitude of a feature or coordinate. A larger one is refused like an infinite one, before its square overflows.
pub const LARGEST: f64 = 1e100;
