//! Figures on held-out patients.
