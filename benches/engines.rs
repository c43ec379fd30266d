//! Times the engines.

fn main() {}
