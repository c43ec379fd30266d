//! Decodes table files.
