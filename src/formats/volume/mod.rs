//! Files that hold whole volumes: NIfTI, NRRD and MetaImage.

mod metaimage;
mod nifti;
mod nrrd;
mod voxels;

pub use nifti::Form;
pub(super) use nifti::{choose_form, open as open_nifti};

use crate::measure::{Content, Image, Segmentation};
use crate::setting::VOLUME;
use crate::{Error, ErrorKind, Progress, Result, require};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use voxels::Voxels;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Nifti,
    Nrrd,
    MetaImage,
}

const ENDINGS: [(&str, Format); 7] = [
    (".nii", Format::Nifti),
    (".nii.gz", Format::Nifti),
    (".seg.nrrd", Format::Nrrd),
    (".nrrd", Format::Nrrd),
    (".nhdr", Format::Nrrd),
    (".mha", Format::MetaImage),
    (".mhd", Format::MetaImage),
];

/// The format that a file's name ends in, and the name before that ending.
pub fn named(path: &Path) -> Option<(Format, String)> {
    let name = path.file_name().filter(|_| !path.is_dir())?.to_string_lossy();
    let (ending, format) = ENDINGS.into_iter().find(|(ending, _)| name.to_ascii_lowercase().ends_with(ending))?;
    Some((format, name[..name.len() - ending.len()].into()))
}

pub(super) fn open(path: &Path) -> Result<BufReader<File>> {
    let failed = |error| Error::new(ErrorKind::Io, format!("cannot open {}: {error}", path.display()));
    File::open(path).map(BufReader::new).map_err(failed)
}

pub struct VolumeFile {
    voxels: Voxels,
    /// A NIfTI file's names, by label.
    names: BTreeMap<u32, String>,
    /// An NRRD file's own keys, which hold 3D Slicer's segments.
    pairs: BTreeMap<String, String>,
}

impl VolumeFile {
    pub fn open(path: &Path, format: Format, form: Form) -> Result<Self> {
        Self::read(open(path)?, format, form, |name| open(&path.with_file_name(name)))
    }

    /// `data_file` opens the file that a detached header names.
    pub fn read<R: BufRead>(
        source: R,
        format: Format,
        form: Form,
        data_file: impl FnOnce(&str) -> Result<R>,
    ) -> Result<Self> {
        let plain = |voxels| Self { voxels, names: BTreeMap::new(), pairs: BTreeMap::new() };
        match format {
            Format::Nifti => nifti::read(source, form)
                .map(|(voxels, names)| Self { names: names.into_iter().collect(), ..plain(voxels) }),
            Format::Nrrd => nrrd::read(source, data_file).map(|(voxels, pairs)| Self { pairs, ..plain(voxels) }),
            Format::MetaImage => metaimage::read(source, data_file).map(plain),
        }
    }

    /// The chosen volume, from 0, or else the only one.
    pub fn image(&self, volume: Option<usize>) -> Result<Image<'_>> {
        let count = self.voxels.layers();
        require!(
            volume.is_some() || count == 1,
            InvalidData,
            "it holds several volumes; choose one of the {count} with {VOLUME}"
        );
        require!(volume < Some(count), InvalidData, "it holds {count} volume(s); choose one of them with {VOLUME}");
        self.voxels.image(volume.unwrap_or(0))
    }

    /// Adds 3D Slicer's segments, or, if the file describes none, its values as `plain`.
    pub fn add_to(&self, segmentation: &mut Segmentation, plain: Content, progress: Progress) -> Result<()> {
        let layers = nrrd::describe_segments(&self.pairs, self.voxels.layers(), segmentation)?;
        for (&layer, pairs) in &layers {
            segmentation.add_watched(&self.voxels.image(layer as usize)?, Content::Layer(pairs), progress)?;
        }
        if !layers.is_empty() {
            return Ok(());
        }
        require!(
            self.voxels.layers() == 1,
            InvalidData,
            "it holds several volumes but names no segments; save one label map"
        );
        segmentation.add_watched(&self.voxels.image(0)?, plain, progress)?;
        // A tool's table names every label that it knows, and so only those that are there count.
        let present: Vec<u32> = segmentation.segments().map(|segment| segment.number).collect();
        present
            .iter()
            .filter_map(|n| self.names.get_key_value(n))
            .try_for_each(|(&n, name)| segmentation.describe(n, name))
    }

    /// Adds the file as one of a folder's, after the segments that are there. If it has one segment, `name` names it.
    pub(super) fn append_to(
        &self,
        name: &str,
        to: &mut Segmentation,
        full: Option<f64>,
        progress: Progress,
    ) -> Result<()> {
        let (image, first) = (self.voxels.image(0)?, to.segments().count() as u32 + 1);
        require!(self.voxels.layers() == 1, InvalidData, "it holds several volumes; measure it by itself");
        let mut own = Segmentation::default();
        if full.is_none() {
            self.add_to(&mut own, Content::Labels, progress)?;
        }
        if own.segments().count() <= 1 {
            to.describe(first, name)?;
            let content =
                full.map_or(Content::Mask { segment: first }, |full| Content::Fraction { segment: first, full });
            return to.add_watched(&image, content, progress);
        }
        let pairs: Vec<_> = own.segments().map(|segment| segment.number).zip(first..).collect();
        for (segment, &(value, number)) in own.segments().zip(&pairs) {
            let label = if segment.name.is_empty() { &value.to_string() } else { &segment.name };
            to.describe(number, &format!("{name}/{label}"))?;
        }
        to.add_watched(&image, Content::Layer(&pairs), progress)
    }
}
