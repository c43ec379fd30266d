//! What both forms of a report say.

use crate::cohort::{is_level, level};
use crate::exam::{Exam, Findings};
use crate::formats::dicom::Sources;
use crate::formats::dicom::sources::{Series, Slice};
use crate::model::{Card, Model};

pub const CAUTION: &str = "Research software, not a certified medical device.";

pub struct Scored<'a> {
    pub model: &'a Model,
    pub exam: &'a Exam,
    pub findings: &'a Findings,
    pub sources: &'a Sources,
    /// The DICOM maps, with the one that is to carry the outlines first.
    pub maps: Vec<&'a Series>,
    pub rois: Vec<Finding<'a>>,
    pub notes: Vec<String>,
}

/// One ROI.
pub struct Finding<'a> {
    /// Its row in the exam and in the assessment.
    pub row: usize,
    pub label: Option<bool>,
    /// Those of scoring, then those of measuring.
    pub flags: Vec<&'static str>,
    /// The features of the model that the host supplied.
    pub supplied: Vec<(&'a str, Given<'a>)>,
    /// `None` if it holds no voxel of any map.
    pub outline: Option<Drawn<'a>>,
}

#[derive(Clone, Copy)]
pub enum Given<'a> {
    Number(f64),
    Level(&'a str),
}

impl<'a> Given<'a> {
    fn of(card: &'a Card, feature: &str, value: f64) -> Self {
        if !is_level(value) {
            return Self::Number(value);
        }
        let own = card.features.iter().filter(|own| own.name.to_lowercase() == feature.to_lowercase());
        let name = own.flat_map(|own| &own.levels).find(|name| level(name) == value);
        Self::Level(name.map_or("(not in training)", String::as_str))
    }
}

pub struct Drawn<'a> {
    pub series: &'a Series,
    pub slice: Slice,
    pub points: &'a [[f64; 2]],
}

impl<'a> Scored<'a> {
    pub fn new(
        model: &'a Model,
        exam: &'a Exam,
        findings: &'a Findings,
        sources: &'a Sources,
        outline_map: &str,
    ) -> Self {
        let (measured, mut maps) = (exam.measured(), Vec::from_iter(&sources.maps));
        maps.sort_by_cached_key(|series| (!series.map.eq_ignore_ascii_case(outline_map), series.map.to_lowercase()));
        let supplied = Vec::from_iter(exam.supplied_for(model.card()));
        let finding = |(row, label): (usize, Option<bool>)| Finding {
            row,
            label,
            flags: findings.flags[row].names().chain(measured.rois[row].flags.names()).collect(),
            supplied: supplied
                .iter()
                .filter_map(|feature| {
                    Some((feature.name.as_str(), Given::of(model.card(), &feature.name, feature.values[row]?)))
                })
                .collect(),
            outline: maps.iter().find_map(|&series| {
                let outline = measured.outline(row, &series.map)?;
                Some(Drawn { series, slice: *series.slices.get(outline.slice)?, points: &outline.points })
            }),
        };
        let rois: Vec<_> = findings.assessment.labels().enumerate().map(finding).collect();
        let unseen = rois.iter().filter(|roi| roi.outline.is_none()).map(|roi| &measured.rois[roi.row].name);
        let notes = unseen.map(|name| format!("'{name}' is too small to outline on any map"));
        let notes = findings.notes.iter().cloned().chain(notes).collect();
        Self { model, exam, findings, sources, maps, rois, notes }
    }

    /// The class as it was spelled in training.
    pub fn class_of(&self, finding: &Finding) -> Option<&str> {
        finding.label.map(|is_positive| self.model.card().classes[usize::from(is_positive)].as_str())
    }

    pub fn engine(&self) -> &'static str {
        if self.findings.assessment.is_approximate() { "approximate" } else { "exact" }
    }
}
