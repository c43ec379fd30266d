//! How good a set of risks is.
