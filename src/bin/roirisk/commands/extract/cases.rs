//! The cases to measure, from the command line or from a list.

use super::Args;
use crate::images::is_image;
use crate::input::read_list;
use crate::output::note;
use anyhow::{Context, Result, ensure};
use roirisk::table::listed;
use std::path::{Path, PathBuf};

pub struct Cases {
    pub maps: Vec<String>,
    pub has_exams: bool,
    pub cases: Vec<Case>,
}

pub struct Case {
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
        let case = Case {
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
        let (patient, mask, exam, roi) = (need("patient")?, need("mask")?, table.find("exam")?, table.find("roi")?);
        let segments =
            args.segments_column.as_deref().map_or(Ok(table.find("segments")?), |name| need(name).map(Some))?;
        let is_pyradiomics = table.find("image")?.is_some() && table.find("label")?.is_some();
        ensure!(
            !is_pyradiomics || segments.is_some() || !args.segments.is_empty(),
            "in a pyradiomics list, 'Label' chooses each row's segment; pass --segments-column Label, or --segments '*' for all"
        );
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
            let roles = [Some(patient), Some(mask), exam, roi, segments];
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
            let chosen = segments.and_then(|column| text(row, column)).unwrap_or_default();
            cases.push(Case {
                place: table.place(row),
                patient: Some(text(row, patient).ok_or_else(|| empty(patient))?),
                exam: exam.and_then(|column| text(row, column)).unwrap_or_default(),
                roi: roi.and_then(|column| text(row, column)),
                mask: path(row, mask).ok_or_else(|| empty(mask))?,
                segments: chosen.split([',', ';']).filter(|name| !name.trim().is_empty()).map(From::from).collect(),
                images: maps.iter().map(|&(_, column)| path(row, column)).collect(),
            });
        }
        Ok(Self { maps: maps.into_iter().map(|(name, _)| name).collect(), has_exams: exam.is_some(), cases })
    }
}
