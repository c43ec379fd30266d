//! Decoding NIfTI, NRRD and DICOM. The readers only fetch tags and pixels: the library sorts, checks and aligns.

mod dicom;
mod nifti;
mod nrrd;
mod voxels;

pub use nifti::Form;

use anyhow::{Context, Result, bail, ensure};
use roirisk::measure::{Content, Measurement, Segmentation};
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Nifti,
    Nrrd,
    Dicom,
}

impl Format {
    /// DICOM files have any name or none, so whatever is not named as another format is taken for DICOM.
    fn of(path: &Path) -> Self {
        let name = path.to_string_lossy().to_lowercase();
        if path.is_dir() {
            Self::Dicom
        } else if name.ends_with(".nii") || name.ends_with(".nii.gz") {
            Self::Nifti
        } else if name.ends_with(".nrrd") || name.ends_with(".nhdr") {
            Self::Nrrd
        } else {
            Self::Dicom
        }
    }
}

/// Whether a path is named like an image or leads to anything.
pub fn is_image(path: &Path) -> bool {
    Format::of(path) != Format::Dicom || path.extension().is_some_and(|end| end == "dcm") || path.exists()
}

/// Reads the files of one case.
pub struct Reader {
    form: Form,
}

impl Reader {
    /// `files` are all the case's files, since the right one of a NIfTI file's two affines depends on the others.
    pub fn new(files: &[&Path], form: Option<Form>) -> Result<Self> {
        for file in files {
            std::fs::metadata(file).with_context(|| format!("cannot open {}", file.display()))?;
        }
        let niftis: Vec<_> = files.iter().copied().filter(|file| Format::of(file) == Format::Nifti).collect();
        Ok(Self { form: nifti::choose_form(&niftis, niftis.len() == files.len(), form)? })
    }

    /// Also gives the Patient ID, or "". `full` makes a NIfTI or NRRD file a fractional mask with that maximum.
    pub fn segmentation(&self, path: &Path, full: Option<f64>) -> Result<(Segmentation, String)> {
        let mut segmentation = Segmentation::default();
        let content = full.map_or(Content::Labels, |full| Content::Fraction { segment: 1, full });
        let mut read = || {
            match Format::of(path) {
                Format::Dicom => return dicom::read_segmentation(path, &mut segmentation),
                Format::Nifti => segmentation.add(&nifti::read(path, self.form)?.image(0)?, content)?,
                Format::Nrrd => read_nrrd(path)?.add_to(&mut segmentation, content)?,
            }
            Ok(String::new())
        };
        let patient = read().with_context(|| path.display().to_string())?;
        Ok((segmentation, patient))
    }

    pub fn measure(&self, name: &str, path: &Path, measurement: &mut Measurement) -> Result<()> {
        let mut read = || {
            let voxels = match Format::of(path) {
                Format::Dicom => return dicom::read_map(path, &mut |image| Ok(measurement.add(name, image)?)),
                Format::Nifti => nifti::read(path, self.form)?,
                Format::Nrrd => read_nrrd(path)?.voxels,
            };
            ensure!(voxels.layers() == 1, "it holds {} volumes; save the one to measure by itself", voxels.layers());
            Ok(measurement.add(name, &voxels.image(0)?)?)
        };
        read().with_context(|| path.display().to_string())
    }
}

fn read_nrrd(path: &Path) -> Result<nrrd::Nrrd> {
    let open = |path: &Path| std::fs::File::open(path).map(std::io::BufReader::new);
    nrrd::read(open(path)?, |name| match open(&path.with_file_name(name)) {
        Ok(file) => Ok(file),
        Err(error) => bail!("cannot open its data file {name}: {error}"),
    })
}
