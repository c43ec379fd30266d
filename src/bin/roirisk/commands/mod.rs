//! A file per command.

pub mod connectivity;
pub mod evaluate;
pub mod extract;
pub mod inspect;
pub mod plan;
pub mod score;
pub mod simulate;
pub mod train;
