//! Files that are written whole or not at all, and only over an earlier file of their own kind.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// What each patient's name starts with in a table of reference patients.
pub const REFERENCE_PATIENT: &str = "synthetic-";
/// Enough of a file to pass the header of the widest table of reference patients.
const MOST_EXAMINED_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Model,
    Report,
    Figure,
    Reference,
    Risks,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Report => "an HTML page",
            Self::Figure => "an SVG figure",
            Self::Reference => "a table of reference patients",
            Self::Risks => "a table of held-out risks",
        }
    }

    /// Goes by the content, since a name can be anything.
    fn is_kind_of(self, start: &[u8]) -> bool {
        let opens_with =
            |tag: &[u8]| start.trim_ascii_start().get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag));
        match self {
            Self::Model => start.starts_with(crate::file::MAGIC),
            Self::Report => opens_with(b"<!doctype html"),
            Self::Figure => opens_with(b"<svg"),
            Self::Risks => {
                let header = String::from_utf8_lossy(start.split(|&byte| byte == b'\n').next().unwrap_or_default());
                header.trim_end().trim_end_matches(",rebased_risk").ends_with("repeat,fold,label,risk")
            }
            Self::Reference => {
                let first_row = start.split(|&byte| byte == b'\n').nth(1);
                first_row.is_some_and(|row| row.starts_with(REFERENCE_PATIENT.as_bytes()))
            }
        }
    }
}

/// Refuses a path where [`write`] would fail or destroy something. Call it before any long work.
pub fn check(path: &Path, kind: Kind) -> io::Result<()> {
    let refuse = |error: ErrorKind, cause: &str| Err(io::Error::new(error, cause));
    let outcome = (|| match fs::metadata(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if folder_of(&behind_links(path)).is_dir() => Ok(()),
        Err(_) => refuse(ErrorKind::NotFound, "its folder does not exist; make it first"),
        Ok(old) if old.is_dir() => refuse(ErrorKind::IsADirectory, "it is a folder; give the name of a file"),
        Ok(old) if !old.is_file() => Ok(()),
        // Renaming over a file needs no right to write to it, so that right is asked for here.
        Ok(old) if old.permissions().readonly() || File::options().write(true).open(path).is_err() => {
            refuse(ErrorKind::PermissionDenied, "it is read-only; choose another name, or make it writable")
        }
        Ok(_) => {
            let mut start = Vec::new();
            File::open(path)?.take(MOST_EXAMINED_BYTES).read_to_end(&mut start)?;
            if start.is_empty() || kind.is_kind_of(&start) {
                return Ok(());
            }
            let cause = format!("it exists and is not {}; choose another name, or delete it first", kind.name());
            refuse(ErrorKind::AlreadyExists, &cause)
        }
    })();
    outcome.map_err(|error| about(path, &error))
}

/// Replaces the file in one step, so that a failure leaves the old one. A symbolic link stays, and its target is written.
pub fn write(path: &Path, kind: Kind, bytes: &[u8]) -> io::Result<()> {
    check(path, kind)?;
    replace(path, bytes).map_err(|error| about(path, &error))
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Unlike `canonicalize`, it follows a link to a file that is not there yet.
fn behind_links(path: &Path) -> PathBuf {
    /// Linux's own limit.
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(1 + MOST_LINKS).last().unwrap_or_default()
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe must not be replaced by a file.
        return fs::write(path, bytes);
    }
    let target = behind_links(path);
    // A file made the ordinary way gets the user's usual permissions, where a temporary one would be private.
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".roirisk").make_in(folder_of(&target), create)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
