//! The C interface, as C and C++ hosts meet it. `scripts/check-abi.sh` has the slower checks.

mod header;

use std::path::{Path, PathBuf};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
