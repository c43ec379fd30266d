//! `roirisk extract`

mod cases;

use crate::images::{Form, Reader};
use crate::output::{Bar, note, print_table, usage};
use anyhow::{Context, Result, ensure};
use cases::{Case, Cases};
use roirisk::measure::{Measured, Roi, STATISTICS, Segmentation, Selection, feature_names};
use roirisk::table::listed;
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A map to measure: a NIfTI or NRRD file, a DICOM series' folder or a multi-frame DICOM file.
    /// With --cases, IMAGE is the column that lists them
    #[arg(long = "map", value_name = "NAME=IMAGE", value_parser = named)]
    maps: Vec<(String, String)>,
    /// A label map in NIfTI or NRRD, a .seg.nrrd or a DICOM SEG
    #[arg(long, value_name = "SEGMENTATION", required_unless_present = "cases")]
    mask: Option<PathBuf>,
    /// A table with the columns patient and mask, and a column of paths for each map
    #[arg(long, value_name = "LIST", conflicts_with_all = ["mask", "patient", "exam"])]
    cases: Option<PathBuf>,
    /// The segments to measure, by name, number or code; a final * stands for any ending [default: all]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    segments: Vec<String>,
    /// The list's column that chooses each row's segments [default: segments]
    #[arg(long, value_name = "COLUMN", conflicts_with = "mask")]
    segments_column: Option<String>,
    /// Make an ROI of each connected piece of a segment
    #[arg(long)]
    split: bool,
    /// Leave out ROIs smaller than this
    #[arg(long, value_name = "MM3", default_value_t = 0.0)]
    min_volume: f64,
    /// [default: a DICOM SEG's Patient ID, or else the mask's path]
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Add an exam column, for a patient with several
    #[arg(long, value_name = "ID")]
    exam: Option<String>,
    /// Read a NIfTI or NRRD mask as fractions from 0 to MAX, and cut it at half of that
    #[arg(long, value_name = "MAX")]
    fractional: Option<f64>,
    /// The affine to trust where a NIfTI file's two disagree
    #[arg(long, value_name = "FORM")]
    nifti_form: Option<Form>,
}

fn named(text: &str) -> Result<(String, String), &'static str> {
    let (name, image) = text.split_once('=').ok_or("write it as NAME=IMAGE, such as adc=adc.nii.gz")?;
    Ok((name.into(), image.into()))
}

struct Row {
    patient: String,
    exam: String,
    roi: String,
    flags: String,
    /// x, y, z, the volume, then each map's statistics.
    numbers: Vec<f64>,
}

pub fn run(args: Args) -> Result<()> {
    let Cases { maps, has_exams, cases } = Cases::of(&args)?;
    let mut names = HashSet::new();
    if let Some(name) = maps.iter().find(|name| !names.insert(name.to_lowercase())) {
        return Err(usage(format!("the map '{name}' is given twice; give each its own name")));
    }
    let mut unmatched: Vec<_> = args.segments.iter().collect();
    let (mut rows, mut seen, mut notes) = (Vec::new(), HashSet::new(), Vec::new());
    let progress = Bar::new("measuring");
    for (done, case) in cases.iter().enumerate() {
        let mut extract = || {
            let (measured, patient) = measure(&args, &maps, case, &mut unmatched)?;
            notes.extend(remarks(&measured, &maps, case).map(|remark| format!("{}: {remark}", case.place)));
            for row in rows_of(&measured, &maps, case, &patient) {
                ensure!(
                    seen.insert((row.patient.clone(), row.exam.clone(), row.roi.clone())),
                    "this patient already has an ROI '{}'; tell the rows apart with a column exam or roi, or choose \
                     each row's segments with --segments-column",
                    row.roi
                );
                rows.push(row);
            }
            Ok(())
        };
        if args.cases.is_some() {
            extract().context(case.place.clone())?
        } else {
            extract()?
        }
        progress.set((done + 1) as f64 / cases.len() as f64);
    }
    drop(progress);
    notes.iter().for_each(note);
    ensure!(unmatched.is_empty(), "no case has a segment {}; check --segments", listed(&unmatched, 10));
    ensure!(!rows.is_empty(), "there is no ROI to measure: the chosen segments are empty; check the segmentation");

    let keys = ["patient", "exam", "roi", "x", "y", "z"];
    let mut header: Vec<String> = keys.into_iter().filter(|&key| has_exams || key != "exam").map(From::from).collect();
    header.extend(feature_names(&maps));
    header.push("roi_flags".into());
    print_table(&header, rows.len(), |at, cells| {
        let row = &rows[at];
        cells.text(&row.patient);
        if has_exams {
            cells.text(&row.exam);
        }
        cells.text(&row.roi);
        row.numbers.iter().fold(cells, |cells, &number| cells.number(number)).text(&row.flags);
    })
}

/// Also gives the patient's name in the table, and strikes this case's segments off `unmatched`.
fn measure(args: &Args, maps: &[String], case: &Case, unmatched: &mut Vec<&String>) -> Result<(Measured, String)> {
    let files: Vec<_> = [&case.mask].into_iter().chain(case.images.iter().flatten()).map(PathBuf::as_path).collect();
    let reader = Reader::new(&files, args.nifti_form)?;
    let (segmentation, patient_id) = reader.segmentation(&case.mask, args.fractional)?;
    let has = |wanted: &String| segmentation.segments().any(|segment| segment.matches(wanted));
    unmatched.retain(|wanted| !has(wanted));
    // One choice for a whole list need not be complete in every case.
    let allow_absent = args.cases.is_some() && case.segments.is_empty();
    let segments = if case.segments.is_empty() { &args.segments } else { &case.segments }.clone();
    let selection = Selection { segments, allow_absent, split: args.split, min_volume_mm3: args.min_volume };
    let mut measurement = match segmentation.select(&selection) {
        Err(error) if !allow_absent && !selection.segments.iter().all(has) => {
            anyhow::bail!("{error}: {}", catalogue(&segmentation))
        }
        outcome => outcome?,
    };
    for (name, image) in maps.iter().zip(&case.images) {
        image.iter().try_for_each(|image| reader.measure(name, image, &mut measurement))?;
    }
    let known = case.patient.clone().or(Some(patient_id).filter(|id| !id.is_empty()));
    let measured = measurement.finish()?;
    ensure!(
        !looks_swapped(&measured),
        "the mask has {} segments and the map only a few values; swap --map and --mask",
        measured.rois.len()
    );
    Ok((measured, known.unwrap_or_else(|| case.mask.display().to_string())))
}

/// An image read as a label map gives an ROI for each grey level, and a label map read as an image has few values.
fn looks_swapped(measured: &Measured) -> bool {
    let is_extreme = |name: &&String| name.ends_with("_min") || name.ends_with("_max");
    let cells = measured.columns.iter().cycle().zip(&measured.features).filter(|(name, _)| is_extreme(name));
    let extremes: HashSet<u64> = cells.clone().map(|(_, value)| value.to_bits()).collect();
    measured.rois.len() > 100
        && (2..=16).contains(&extremes.len())
        && cells.into_iter().all(|(_, value)| value.fract() == 0.0)
}

fn catalogue(segmentation: &Segmentation) -> String {
    let entries = segmentation.segments().map(|segment| format!("{} {}", segment.number, segment.name));
    listed(entries.map(|entry| entry.trim_end().to_owned()), 30)
}

fn remarks(measured: &Measured, maps: &[String], case: &Case) -> impl Iterator<Item = String> {
    let mut remarks = measured.notes.clone();
    if measured.rois.is_empty() {
        remarks.push("it has no ROI, and gives no row".into());
    }
    let absent = maps.iter().zip(&case.images).filter(|(_, image)| image.is_none());
    remarks.extend(absent.map(|(name, _)| format!("it has no map '{name}', so those features are missing")));
    let flagged = measured.rois.iter().filter(|roi| roi.flags.0 != 0);
    let flagged: Vec<_> = flagged.map(|roi| format!("'{}' ({})", roi.name, listed(roi.flags.names(), 10))).collect();
    if !flagged.is_empty() {
        remarks.push(format!("flagged: {}", listed(flagged, 10)));
    }
    remarks.into_iter()
}

fn rows_of(measured: &Measured, maps: &[String], case: &Case, patient: &str) -> Vec<Row> {
    let rows =
        measured.rois.iter().zip(measured.xyz_mm.chunks(3)).zip(measured.features.chunks(measured.columns.len()));
    let row = |((roi, xyz), features): ((&Roi, &[f64]), &[f64])| {
        let mut numbers = [xyz, &features[..1]].concat();
        for map in maps {
            let summary = measured
                .maps
                .iter()
                .zip(features[1..].chunks(STATISTICS.len()))
                .find(|own| own.0 == map)
                .map(|own| own.1);
            numbers.extend(summary.unwrap_or(&[f64::NAN; STATISTICS.len()]));
        }
        let name = match &case.roi {
            None => roi.name.clone(),
            Some(name) if measured.rois.len() == 1 => name.clone(),
            Some(name) => format!("{name}/{}", roi.name),
        };
        let flags = roi.flags.names().collect::<Vec<_>>().join(" ");
        Row { patient: patient.into(), exam: case.exam.clone(), roi: name, flags, numbers }
    };
    rows.map(row).collect()
}
