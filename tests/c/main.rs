//! The C interface, as C and C++ hosts meet it. `scripts/check-abi.sh` has the slower checks.

mod csharp;
mod header;

#[cfg(unix)]
mod compile;
#[cfg(all(unix, feature = "train"))]
mod hosts;
#[cfg(unix)]
mod programs;

use std::path::{Path, PathBuf};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
