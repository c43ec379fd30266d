//! Simulated cohorts.
