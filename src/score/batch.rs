//! Scores a whole table.
