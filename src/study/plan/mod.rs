//! Error against sample size.
