//! Instances in files or in memory, read one at a time.

use super::dataset::{DataSet, Instance, is_dicom};
use crate::measure::lists::push;
use crate::{Error, ErrorKind, Result, require};
use std::io::Read;
use std::path::{Path, PathBuf};

pub enum Instances<'a> {
    File(&'a Path),
    /// The files of a folder, of which some may not be DICOM.
    Folder(Vec<PathBuf>),
    Memory(&'a [Vec<u8>]),
}

/// An instance that has been opened.
pub struct Opened<'a> {
    pub place: usize,
    pub object: &'a DataSet<'a>,
    pub transfer_syntax: &'a str,
}

pub fn unreadable(error: std::io::Error) -> Error {
    let kind = if error.kind() == std::io::ErrorKind::OutOfMemory { ErrorKind::OutOfMemory } else { ErrorKind::Io };
    Error::new(kind, format!("it cannot be read: {error}"))
}

/// A folder's files, by name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        push(&mut files, entry.map_err(unreadable)?.path())?;
    }
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

/// Reads a file, unless its start shows that it is not DICOM.
fn read_dicom(path: &Path, bytes: &mut Vec<u8>) -> std::io::Result<bool> {
    let mut file = std::fs::File::open(path)?;
    bytes.clear();
    file.by_ref().take(132).read_to_end(bytes)?;
    Ok(is_dicom(bytes) && file.read_to_end(bytes).map(|_| true)?)
}

impl<'a> Instances<'a> {
    pub fn at(path: &'a Path) -> Result<Self> {
        Ok(if path.is_dir() { Self::Folder(files_in(path)?) } else { Self::File(path) })
    }

    pub fn count(&self) -> usize {
        match self {
            Self::File(_) => 1,
            Self::Folder(files) => files.len(),
            Self::Memory(instances) => instances.len(),
        }
    }

    pub fn for_each(&self, mut take: impl FnMut(Opened) -> Result<()>) -> Result<()> {
        let mut open = |place: usize, bytes: &[u8]| {
            let instance = Instance::open(bytes)?;
            take(Opened { place, object: &instance.data_set()?, transfer_syntax: &instance.transfer_syntax })
        };
        let mut bytes = Vec::new();
        match self {
            Self::File(path) => {
                require!(
                    read_dicom(path, &mut bytes).map_err(unreadable)?,
                    InvalidData,
                    "it is not a DICOM file, and its name ends in none of .nii, .nii.gz, .nrrd, .nhdr, .mha and .mhd"
                );
                open(0, &bytes)
            }
            Self::Folder(files) => files.iter().enumerate().try_for_each(|(place, file)| {
                let is_dicom = read_dicom(file, &mut bytes).map_err(unreadable);
                let outcome = is_dicom.and_then(|is_dicom| if is_dicom { open(place, &bytes) } else { Ok(()) });
                outcome.map_err(|error| error.within(file.file_name().unwrap_or_default().display()))
            }),
            Self::Memory(instances) => instances.iter().enumerate().try_for_each(|(place, bytes)| open(place, bytes)),
        }
    }
}
