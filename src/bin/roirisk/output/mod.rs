//! Standard output, progress, and files written whole.
