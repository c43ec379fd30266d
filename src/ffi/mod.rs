//! The C interface: pointers, errors and the guard. No statistics.
