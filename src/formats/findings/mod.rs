//! An exam's findings as a DICOM report, and as JSON.
//!
//! The archive is the only record of what was reported: a report's UID is a digest of all that it rests on, and of the
//! report before it. So a restart, a restored backup and a deleted report need no care.

mod content;
mod json;
mod scored;
mod tid1500;

use super::dicom::sources::{MAKER, Reference};
use super::dicom::writer::Item;
use super::dicom::{Sources, clock, tags};
use crate::exam::Exam;
use crate::measure::identity::UidMaker;
use crate::measure::lists::check_room;
use crate::score::Scorer;
use crate::{Result, require};
use scored::Scored;
use serde_json::{Value, json};

/// Only this class holds the point that stands in for a missing outline. It serves all reports, because OHIF shows the
/// last one of each class in a series.
const COMPREHENSIVE_3D_SR: &str = "1.2.840.10008.5.1.4.1.1.88.34";
const SERIES_NUMBER: u32 = 9000;
/// More than a feature's value, or a reference to an image, takes while the report is being built.
const BYTES_FOR_AN_ENTRY: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub struct ReportOptions<'a> {
    /// The map on which the outlines are drawn, or "" for the first by name.
    pub outline_map: &'a str,
    /// The local time as `YYYYMMDDHHMMSS`, or "" for the time in UTC.
    pub time: &'a str,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// The result with its audit record.
    pub json: String,
    /// A TID 1500 report as a DICOM file.
    pub dicom: Vec<u8>,
    /// Its SOP Instance UID.
    pub uid: String,
    /// `false` if the last of the earlier reports is this one, which then need not be stored.
    pub is_new: bool,
}

/// A report's place among its study's.
struct Place<'a> {
    own: Reference,
    number: u32,
    predecessor: Option<Reference>,
    time: &'a str,
}

impl Report {
    /// Scores an exam that was measured on these sources.
    pub fn new(scorer: &mut Scorer, exam: &Exam, sources: &Sources, options: ReportOptions) -> Result<Self> {
        let ReportOptions { outline_map, time } = options;
        require!(!sources.maps.is_empty(), InvalidArgument, "a report refers to DICOM images; measure some first");
        require!(
            outline_map.is_empty() || sources.maps.iter().any(|series| series.map.eq_ignore_ascii_case(outline_map)),
            InvalidArgument,
            "there is no DICOM map '{outline_map}' for the outlines; name one that was measured"
        );
        let time = if time.is_empty() { &clock::now() } else { time };
        let is_time =
            time.len() == 14 && time.bytes().all(|byte| byte.is_ascii_digit()) && clock::moment(time).is_some();
        require!(is_time, InvalidArgument, "the time must be written as YYYYMMDDHHMMSS");
        let (findings, model) = (exam.score(scorer)?, scorer.model());
        let images: usize = sources.maps.iter().map(|series| series.instances.len()).sum();
        let entries = exam.measured().features.len() + exam.known().len() * exam.supplied_for(model.card()).count();
        check_room(BYTES_FOR_AN_ENTRY.saturating_mul(images + entries))?;

        let scored = Scored::new(model, exam, &findings, sources, outline_map);
        let mut json = json::result(&scored);
        let (place, is_new) = place(&scored, &grounds(&scored, &json), time);
        let predecessor = place.predecessor.as_ref().map(|report| &report.instance);
        json["library_version"] = crate::VERSION.into();
        json["report"] = json!({ "uid": place.own.instance, "new": is_new, "predecessor": predecessor });
        Ok(Self { json: json.to_string(), dicom: document(&scored, &place), uid: place.own.instance, is_new })
    }
}

/// The measurements stand in for the pixels. So an instance that is overwritten under its old UID counts as changed,
/// and one that is only sent again in another transfer syntax does not.
fn grounds(scored: &Scored, result: &Value) -> UidMaker {
    fn feed(maker: &mut UidMaker, value: &Value) {
        match value {
            // This leaves room for the last bits to differ on another processor.
            Value::Number(number) => drop(maker.feed(format!("{:.7e}", number.as_f64().unwrap_or_default()))),
            Value::Array(values) => values.iter().for_each(|value| feed(maker, value)),
            Value::Object(values) => {
                values.iter().for_each(|(name, value)| feed(maker.feed(name.to_lowercase()), value))
            }
            other => drop(maker.feed(other.to_string())),
        }
    }
    let mut maker = UidMaker::default();
    feed(&mut maker, result);
    for reference in evidence(scored) {
        maker.feed(&reference.study).feed(&reference.instance);
    }
    for drawn in scored.rois.iter().filter_map(|finding| finding.outline.as_ref()) {
        feed(maker.feed(&drawn.series.instances[drawn.slice.instance].instance), &json!(drawn.points));
    }
    maker
}

/// Also gives whether the report is new. A study's reports share a series, of which OHIF shows the last, so that
/// superseded risks stay off the images.
fn place<'a>(scored: &Scored, grounds: &UidMaker, time: &'a str) -> (Place<'a>, bool) {
    let study = scored.maps[0].instances[0].study.clone();
    let earlier = scored.sources.reports.iter().filter(|report| report.reference.study == study);
    let last = earlier.max_by_key(|report| (report.number, &report.reference));
    let uid_after = |predecessor: &str| grounds.clone().feed(predecessor).uid();
    if let Some(last) = last.filter(|last| last.reference.instance == uid_after(&last.predecessor)) {
        let predecessor = Reference { instance: last.predecessor.clone(), ..last.reference.clone() };
        let predecessor = Some(predecessor).filter(|report| !report.instance.is_empty());
        return (Place { own: last.reference.clone(), number: last.number, predecessor, time }, false);
    }
    let series = UidMaker::default().feed("reports").feed(&study).uid();
    let series = last.map_or(series, |last| last.reference.series.clone());
    let instance = uid_after(last.map_or("", |last| &last.reference.instance));
    let own = Reference { study, series, instance, class: COMPREHENSIVE_3D_SR.into() };
    let number = last.map_or(1, |last| last.number.saturating_add(1));
    (Place { own, number, predecessor: last.map(|last| last.reference.clone()), time }, true)
}

/// In order, so that nothing depends on the order in which the instances came.
fn evidence<'a>(scored: &Scored<'a>) -> Vec<&'a Reference> {
    let images = scored.maps.iter().flat_map(|series| &series.instances);
    let mut all = Vec::from_iter(images.chain(&scored.sources.segmentation));
    all.sort_unstable();
    all.dedup();
    all
}

/// Sorted references, by study and series.
fn hierarchy(references: &[&Reference]) -> Vec<Item> {
    let series = |all: &[&Reference]| {
        let item = Item::default().text(tags::SeriesInstanceUID, &all[0].series);
        item.sequence(tags::ReferencedSOPSequence, all.iter().map(|reference| content::sop_item(reference)))
    };
    let study = |all: &[&Reference]| {
        let item = Item::default().text(tags::StudyInstanceUID, &all[0].study);
        item.sequence(tags::ReferencedSeriesSequence, all.chunk_by(|a, b| a.series == b.series).map(series))
    };
    references.chunk_by(|a, b| a.study == b.study).map(study).collect()
}

fn document(scored: &Scored, place: &Place) -> Vec<u8> {
    let (date, time) = place.time.split_at(8);
    let scheme = Item::default().text(tags::CodingSchemeDesignator, tid1500::OWN).text(tags::CodingSchemeName, MAKER);
    let repeated = scored.maps[0].patient_and_study.iter();
    let mut document = repeated
        .fold(tid1500::root(scored), |document, (tag, text)| document.text(*tag, text))
        .text(tags::Modality, "SR")
        .text(tags::Manufacturer, MAKER)
        .text(tags::SoftwareVersions, crate::VERSION)
        .text(tags::SeriesInstanceUID, &place.own.series)
        .text(tags::SeriesNumber, SERIES_NUMBER)
        .text(tags::SeriesDescription, "roirisk (research only)")
        .text(tags::InstanceNumber, place.number)
        .text(tags::ContentDate, date)
        .text(tags::ContentTime, time)
        .text(tags::CompletionFlag, "COMPLETE")
        .text(tags::VerificationFlag, "UNVERIFIED")
        .sequence(tags::ReferencedPerformedProcedureStepSequence, [])
        .sequence(tags::PerformedProcedureCodeSequence, [])
        .sequence(tags::CodingSchemeIdentificationSequence, [scheme])
        .sequence(tags::CurrentRequestedProcedureEvidenceSequence, hierarchy(&evidence(scored)));
    if let Some(predecessor) = &place.predecessor {
        document = document.sequence(tags::PredecessorDocumentsSequence, hierarchy(&[predecessor]));
    }
    document.file(COMPREHENSIVE_3D_SR, &place.own.instance)
}
