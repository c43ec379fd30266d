//! Files that are written whole or not at all.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Refuses, before any long work, to write over an input or where no file can go.
pub fn check_destination(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let shown = path.display();
    if inputs.into_iter().any(|input| is_same_file(input.as_ref(), path)) {
        return Err(super::usage(format!(
            "{shown} is an input, and writing to it would destroy it; choose another name"
        )));
    }
    ensure!(!path.is_dir(), "{shown} is a folder; give the name of a file");
    ensure!(folder_of(path).is_dir(), "cannot write {shown}: its folder does not exist; make it first");
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces the file in one step, so that a failure leaves the old one.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe must not be replaced by a file.
        return fs::write(path, bytes);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // A file made the ordinary way gets the user's usual permissions, where a temporary one would be private.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".roirisk").make_in(folder_of(&target), create)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
