//! Applies a model to one patient at a time.
