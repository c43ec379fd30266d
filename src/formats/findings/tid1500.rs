//! What the DICOM report says, as TID 1500 lays it out.

use super::content::{CONTAINS, CONTEXT, Concept, Content, MODIFIER, SELECTED_FROM, decimal};
use super::scored::{CAUTION, Finding, Given, Scored};
use crate::formats::dicom::writer::Item;
use crate::measure::identity::UidMaker;

/// The coding scheme of the concepts that DICOM lacks.
pub const OWN: &str = "99ROIRISK";
const PERCENT: Concept = Concept("UCUM", "%", "percent");
const COMMENT: Concept = Concept("DCM", "121106", "Comment");

pub fn root(scored: &Scored) -> Item {
    let mut report = Content::default();
    let language = Concept("DCM", "121049", "Language of Content Item and Descendants");
    report.code(MODIFIER, language, Concept("RFC5646", "en", "English"));
    report.code(CONTEXT, Concept("DCM", "121005", "Observer Type"), Concept("DCM", "121007", "Device"));
    report.uid(CONTEXT, Concept("DCM", "121012", "Device Observer UID"), &UidMaker::default().feed("roirisk").uid());
    report.text(CONTEXT, Concept("DCM", "121013", "Device Observer Name"), "roirisk");
    let procedure = Concept("SCT", "363679005", "Imaging procedure");
    report.code(MODIFIER, Concept("DCM", "121058", "Procedure reported"), procedure);
    report.container(Concept("DCM", "111028", "Image Library"), None, image_library(scored));
    report.container(Concept("DCM", "126010", "Imaging Measurements"), None, measurements(scored));
    report.container(Concept("UMLS", "C0034375", "Qualitative Evaluations"), None, evaluations(scored));
    report.into_container(Concept("DCM", "126000", "Imaging Measurement Report"), Some("1500"))
}

fn image_library(scored: &Scored) -> Content {
    let mut library = Content::default();
    for series in &scored.maps {
        let mut group = Content::default();
        // The template needs no name here, but highdicom's search fails on an item without one.
        series
            .instances
            .iter()
            .for_each(|image| group.image(CONTAINS, Concept("SCT", "260753009", "Source"), image, None));
        library.container(Concept("DCM", "126200", "Image Library Group"), None, group);
    }
    library
}

fn measurements(scored: &Scored) -> Content {
    let (card, assessment, mut content) = (scored.model.card(), &scored.findings.assessment, Content::default());
    let name = if card.name.is_empty() { "unnamed roirisk model" } else { &card.name };
    content.text(MODIFIER, Concept("DCM", "111001", "Algorithm Name"), name);
    let version = if card.version.is_empty() { "unversioned" } else { &card.version };
    content.text(MODIFIER, Concept("DCM", "111003", "Algorithm Version"), version);
    for parameter in [
        format!("fingerprint={}", scored.model.fingerprint()),
        format!("alpha={}", decimal(assessment.alpha())),
        format!("prevalence={}", decimal(assessment.prevalence())),
        format!("seed={}", assessment.seed()),
        format!("engine={}", scored.engine()),
    ] {
        content.text(MODIFIER, Concept("DCM", "111002", "Algorithm Parameters"), &parameter);
    }
    // OHIF opens a report on the image of its first group.
    let mut rois = Vec::from_iter(&scored.rois);
    rois.sort_by_key(|finding| finding.outline.is_none());
    for finding in rois {
        content.container(Concept("DCM", "125007", "Measurement Group"), Some("1410"), group(scored, finding));
    }
    content
}

/// One ROI.
fn group(scored: &Scored, finding: &Finding) -> Content {
    let (measured, assessment, row) = (scored.exam.measured(), &scored.findings.assessment, finding.row);
    let (mut group, region) = (Content::default(), Concept("DCM", "111030", "Image Region"));
    group.text(CONTEXT, Concept("DCM", "112039", "Tracking Identifier"), &measured.rois[row].name);
    group.uid(CONTEXT, Concept("DCM", "112040", "Tracking Unique Identifier"), &measured.rois[row].id);
    match &finding.outline {
        Some(drawn) => {
            let (mut source, image) = (Content::default(), &drawn.series.instances[drawn.slice.instance]);
            source.image(SELECTED_FROM, Concept("DCM", "111040", "Original Source"), image, drawn.slice.frame);
            group.polyline(region, drawn.points, source);
        }
        None => group.point(region, &measured.xyz_mm[3 * row..][..3], &scored.maps[0].frame_of_reference),
    }

    // OHIF draws an ROI's numbers beside it and nothing else, so the flags are counted too.
    group.number(Concept(OWN, "risk", "Risk"), 100.0 * assessment.risks()[row], PERCENT);
    if assessment.risk_errors()[row] > 0.0 {
        group.number(Concept(OWN, "risk-error", "Sampling error"), 100.0 * assessment.risk_errors()[row], PERCENT);
    }
    if !finding.flags.is_empty() {
        let count = finding.flags.len() as f64;
        group.number(Concept(OWN, "flag-count", "Warnings"), count, Concept("UCUM", "{flags}", "flags"));
    }

    let label = match finding.label {
        Some(true) => Concept("SCT", "10828004", "Positive"),
        Some(false) => Concept("SCT", "260385009", "Negative"),
        None => Concept("SCT", "82334004", "Indeterminate"),
    };
    group.code(CONTAINS, Concept(OWN, "label", "Label"), label);
    group.text(CONTAINS, Concept(OWN, "class", "Class"), scored.class_of(finding).unwrap_or(""));
    finding.flags.iter().for_each(|flag| group.text(CONTAINS, Concept(OWN, "flag", "Flag"), flag));
    for (name, value) in &finding.supplied {
        let value = match value {
            Given::Number(number) => number.to_string(),
            Given::Level(name) => (*name).into(),
        };
        group.text(CONTAINS, Concept(OWN, "posted", "Posted feature"), &format!("{name}={value}"));
    }
    group
}

/// What is said of the exam as a whole.
fn evaluations(scored: &Scored) -> Content {
    let mut content = Content::default();
    content.text(CONTAINS, COMMENT, CAUTION);
    content.text(CONTAINS, Concept(OWN, "intended-use", "Intended use"), &scored.model.card().intended_use);
    scored.notes.iter().for_each(|note| content.text(CONTAINS, COMMENT, note));
    content
}
