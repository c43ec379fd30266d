//! What the targets share.

pub mod measured;
pub mod scored;
pub mod threads;
