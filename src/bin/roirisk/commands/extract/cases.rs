//! The cases to measure, from the command line or from a list.

use super::options::Args;
use crate::input::read_list;
use crate::output::note;
use anyhow::{Context, Result, ensure};
use roirisk::formats::volume;
use roirisk::table::listed;
use std::path::{Path, PathBuf};

/// The columns that may name the patient, in the order in which they are tried. pyradiomics' examples have `ID`.
const PATIENT_COLUMNS: [&str; 5] = ["patient", "subject", "patientid", "patient_id", "id"];

pub struct Cases {
    pub maps: Vec<String>,
    pub has_exams: bool,
    pub cases: Vec<Listed>,
}

pub struct Listed {
    /// What messages call it.
    pub place: String,
    pub patient: Option<String>,
    pub exam: String,
    /// The list's name for this row's ROI.
    pub roi: Option<String>,
    pub mask: PathBuf,
    /// This row's own choice, which replaces --segments.
    pub segments: Vec<String>,
    /// One for each map, if the case has it.
    pub images: Vec<Option<PathBuf>>,
}

impl Cases {
    pub fn of(args: &Args) -> Result<Self> {
        if let Some(list) = &args.cases {
            return Self::from_list(list, args);
        }
        let mask = args.mask.clone().unwrap_or_default();
        let case = Listed {
            place: mask.display().to_string(),
            patient: args.patient.clone(),
            exam: args.exam.clone().unwrap_or_default(),
            roi: None,
            mask,
            segments: Vec::new(),
            images: args.maps.iter().map(|(_, image)| Some(image.into())).collect(),
        };
        let maps = args.maps.iter().map(|(name, _)| name.clone()).collect();
        Ok(Self { maps, has_exams: args.exam.is_some(), cases: vec![case] })
    }

    fn from_list(list: &Path, args: &Args) -> Result<Self> {
        let table = read_list(list)?;
        let need = |name: &str| {
            let absent = || format!("{} has no column '{name}', only {}", table.source(), listed(table.names(), 20));
            table.find(name)?.with_context(absent)
        };
        let usual = PATIENT_COLUMNS.into_iter().find(|name| table.find(name).is_ok_and(|found| found.is_some()));
        let patient = need(args.patient_column.as_deref().or(usual).unwrap_or(PATIENT_COLUMNS[0]))?;
        let (mask, exam, roi) = (need("mask")?, table.find("exam")?, table.find("roi")?);
        let segments =
            args.segments_column.as_deref().map_or(Ok(table.find("segments")?), |name| need(name).map(Some))?;
        let is_pyradiomics = table.find("image")?.is_some() && table.find("label")?.is_some();
        ensure!(
            !is_pyradiomics || segments.is_some() || !args.segments.is_empty(),
            "in a pyradiomics list, 'Label' chooses each row's segment; pass --segments-column Label, or --segments '*' for all"
        );
        // pyradiomics' Label is a voxel's value, and Label_channel its layer.
        let is_label = segments.is_some() && segments == table.find("label")?;
        let channel = table.find("label_channel")?.filter(|_| is_label);
        ensure!(!table.is_empty(), "{} lists no case; add a row for each", table.source());

        let text =
            |row: usize, column: usize| Some(table.text(row, column).into_owned()).filter(|text| !text.is_empty());
        // A list made on Windows works elsewhere, and its paths start from its own folder.
        let path = |row: usize, column: usize| {
            let text =
                text(row, column).filter(|text| !["NA", "N/A", "NAN"].contains(&text.to_uppercase().as_str()))?;
            Some(list.parent().unwrap_or(Path::new("")).join(text.replace('\\', std::path::MAIN_SEPARATOR_STR)))
        };
        let mut maps = Vec::new();
        for (name, column) in &args.maps {
            maps.push((name.clone(), need(column)?));
        }
        if maps.is_empty() {
            let roles = [Some(patient), Some(mask), exam, roi, segments, channel];
            let others = (0..table.width()).filter(|&c| !roles.contains(&Some(c)) && !table.names()[c].is_empty());
            let (images, ignored): (Vec<_>, Vec<_>) =
                others.partition(|&c| (0..table.len()).filter_map(|row| path(row, c)).any(|path| is_image(&path)));
            if !ignored.is_empty() {
                let names = ignored.iter().map(|&column| &table.names()[column]);
                note(format_args!("these columns name no image, and were ignored: {}", listed(names, 20)));
            }
            ensure!(!images.is_empty(), "no column of {} names an image; check its paths", table.source());
            let name = |column: usize| table.names()[column].to_lowercase().replace(char::is_whitespace, "_");
            maps.extend(images.into_iter().map(|column| (name(column), column)));
        }

        let mut cases = Vec::new();
        for row in 0..table.len() {
            let empty = |column: usize| table.fault(row, column, "it is empty; fill it in or delete the row");
            let layer = channel.and_then(|column| text(row, column)).unwrap_or("0".into());
            let in_layer = |entry: &str| match is_label
                && entry.split(',').all(|part| part.trim().parse::<f64>().is_ok())
            {
                true => entry.split(',').map(|value| format!("{}@{layer}", value.trim())).collect::<Vec<_>>().join(","),
                false => entry.into(),
            };
            let chosen = segments.and_then(|column| text(row, column)).unwrap_or_default();
            cases.push(Listed {
                place: table.place(row),
                patient: Some(text(row, patient).ok_or_else(|| empty(patient))?),
                exam: exam.and_then(|column| text(row, column)).unwrap_or_default(),
                roi: roi.and_then(|column| text(row, column)),
                mask: path(row, mask).ok_or_else(|| empty(mask))?,
                segments: chosen.split(';').filter(|name| !name.trim().is_empty()).map(in_layer).collect(),
                images: maps.iter().map(|&(_, column)| path(row, column)).collect(),
            });
        }
        Ok(Self { maps: maps.into_iter().map(|(name, _)| name).collect(), has_exams: exam.is_some(), cases })
    }
}

/// Whether a path is named like an image or leads to anything.
fn is_image(path: &Path) -> bool {
    volume::named(path).is_some() || path.extension().is_some_and(|end| end == "dcm") || path.exists()
}
