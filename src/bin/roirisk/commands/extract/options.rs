//! The options of `roirisk extract`.

use roirisk::formats::volume::Form;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A map to measure: a NIfTI, NRRD or MetaImage file, a DICOM series' folder or a multi-frame DICOM file.
    /// With --cases, IMAGE is the column that lists them
    #[arg(long = "map", value_name = "NAME=IMAGE", value_parser = named)]
    pub maps: Vec<(String, String)>,
    /// A label map, a folder of masks, a .seg.nrrd, a DICOM SEG or an RT structure set
    #[arg(long, value_name = "SEGMENTATION", required_unless_present = "cases")]
    pub mask: Option<PathBuf>,
    /// A table with the columns patient and mask, and a column of paths for each map
    #[arg(long, value_name = "LIST", conflicts_with_all = ["mask", "patient", "exam"])]
    pub cases: Option<PathBuf>,
    /// The segments to measure, by name, number or code; a final * stands for any ending, and A+B makes
    /// one ROI of two [default: all]
    #[arg(long, value_name = "A,B,...")]
    pub segments: Vec<String>,
    /// The list's column that chooses each row's segments [default: segments]
    #[arg(long, value_name = "COLUMN", conflicts_with = "mask")]
    pub segments_column: Option<String>,
    /// The list's column that names the patient [default: patient, or else ID]
    #[arg(long, value_name = "COLUMN", conflicts_with = "mask")]
    pub patient_column: Option<String>,
    /// The volume to take from a 4-D map, counted from 0
    #[arg(long = "volume", value_name = "NAME=N", value_parser = numbered)]
    pub volumes: Vec<(String, usize)>,
    /// The unit of a map whose files name none, such as pet=SUVbw. pet=Bq/ml keeps PET from becoming SUV
    #[arg(long = "unit", value_name = "NAME=UNIT", value_parser = named)]
    pub units: Vec<(String, String)>,
    /// Make an ROI of each connected piece of a segment
    #[arg(long)]
    pub split: bool,
    /// Leave out ROIs smaller than this
    #[arg(long, value_name = "MM3")]
    pub min_volume: Option<f64>,
    /// Add pyradiomics' features, as its parameter file asks; with no file, its 107 defaults
    #[arg(long, value_name = "PARAMS.yaml")]
    pub radiomics: Option<Option<PathBuf>>,
    /// Measure only the columns that a model needs, with the segments and settings of its training
    #[arg(long, value_name = "MODEL")]
    pub model: Option<PathBuf>,
    /// Set the model's choice of segments aside
    #[arg(long, requires = "model")]
    pub own_segments: bool,
    /// [default: a DICOM segmentation's Patient ID, or else the mask's path]
    #[arg(long, value_name = "ID")]
    pub patient: Option<String>,
    /// Add an exam column, for a patient with several
    #[arg(long, value_name = "ID")]
    pub exam: Option<String>,
    /// Read a mask that is not DICOM as fractions from 0 to MAX, and cut it at half of that
    #[arg(long, value_name = "MAX")]
    pub fractional: Option<f64>,
    /// The affine to trust, sform or qform, where a NIfTI file's two disagree
    #[arg(long, value_name = "FORM")]
    pub nifti_form: Option<Form>,
}

fn named(text: &str) -> Result<(String, String), &'static str> {
    let (name, image) = text.split_once('=').ok_or("write it as NAME=VALUE, such as adc=adc.nii.gz")?;
    Ok((name.into(), image.into()))
}

fn numbered(text: &str) -> Result<(String, usize), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, number)| Some((name.into(), number.parse().ok()?)));
    parsed.ok_or("write it as NAME=N, such as dwi=0 for the first volume")
}
