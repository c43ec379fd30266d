//! A file per command, and the options that several share.

pub mod adapt;
pub mod connectivity;
pub mod evaluate;
pub mod extract;
pub mod inspect;
pub mod plan;
pub mod score;
pub mod settings;
pub mod simulate;
pub mod train;
