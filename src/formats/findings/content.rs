//! The content items of a structured report.

use crate::formats::dicom::sources::Reference;
use crate::formats::dicom::tags;
use crate::formats::dicom::writer::{Item, MAX_SHORT_VALUE};

pub const CONTAINS: &str = "CONTAINS";
pub const CONTEXT: &str = "HAS OBS CONTEXT";
pub const MODIFIER: &str = "HAS CONCEPT MOD";
pub const SELECTED_FROM: &str = "SELECTED FROM";

/// A scheme, a value and a meaning.
#[derive(Clone, Copy)]
pub struct Concept(pub &'static str, pub &'static str, pub &'static str);

impl Concept {
    fn item(self) -> [Item; 1] {
        let code = Item::default().text(tags::CodingSchemeDesignator, self.0).text(tags::CodeValue, self.1);
        [code.text(tags::CodeMeaning, self.2)]
    }
}

/// The children of one content item.
#[derive(Default)]
pub struct Content(Vec<Item>);

pub fn sop_item(reference: &Reference) -> Item {
    Item::default()
        .text(tags::ReferencedSOPClassUID, &reference.class)
        .text(tags::ReferencedSOPInstanceUID, &reference.instance)
}

/// A decimal string has at most 16 characters.
pub fn decimal(value: f64) -> String {
    let rounded = format!("{value:.8e}");
    let plain = rounded.parse::<f64>().unwrap_or(value).to_string();
    if plain.len() <= 16 { plain } else { rounded }
}

fn named(kind: &str, name: Concept) -> Item {
    Item::default().text(tags::ValueType, kind).sequence(tags::ConceptNameCodeSequence, name.item())
}

fn graphic(kind: &str, name: Concept, shape: &str, coordinates: impl Iterator<Item = f64>) -> Item {
    let data = coordinates.flat_map(|value| (value as f32).to_le_bytes()).collect();
    named(kind, name).text(tags::GraphicType, shape).bytes(tags::GraphicData, data)
}

impl Content {
    fn add(&mut self, relation: &str, item: Item) {
        self.0.push(item.text(tags::RelationshipType, relation));
    }

    /// These items in a container, which follows a template of PS3.16 if one is given.
    pub fn into_container(self, name: Concept, template: Option<&str>) -> Item {
        let mut container = named("CONTAINER", name).text(tags::ContinuityOfContent, "SEPARATE");
        if let Some(template) = template {
            let item = Item::default().text(tags::MappingResource, "DCMR").text(tags::TemplateIdentifier, template);
            container = container.sequence(tags::ContentTemplateSequence, [item]);
        }
        if self.0.is_empty() { container } else { container.sequence(tags::ContentSequence, self.0) }
    }

    pub fn container(&mut self, name: Concept, template: Option<&str>, content: Self) {
        self.add(CONTAINS, content.into_container(name, template));
    }

    /// An empty text is left out, as DICOM demands.
    pub fn text(&mut self, relation: &str, name: Concept, text: &str) {
        if !text.trim().is_empty() {
            self.add(relation, named("TEXT", name).text(tags::TextValue, text));
        }
    }

    pub fn code(&mut self, relation: &str, name: Concept, value: Concept) {
        self.add(relation, named("CODE", name).sequence(tags::ConceptCodeSequence, value.item()));
    }

    pub fn uid(&mut self, relation: &str, name: Concept, uid: &str) {
        self.add(relation, named("UIDREF", name).text(tags::UID, uid));
    }

    /// NaN is left out.
    pub fn number(&mut self, name: Concept, value: f64, unit: Concept) {
        if !value.is_nan() {
            let measured = Item::default().text(tags::NumericValue, decimal(value));
            let measured = measured.bytes(tags::FloatingPointValue, value.to_le_bytes().into());
            let measured = measured.sequence(tags::MeasurementUnitsCodeSequence, unit.item());
            self.add(CONTAINS, named("NUM", name).sequence(tags::MeasuredValueSequence, [measured]));
        }
    }

    pub fn image(&mut self, relation: &str, name: Concept, image: &Reference, frame: Option<usize>) {
        let sop = frame.iter().fold(sop_item(image), |sop, frame| sop.text(tags::ReferencedFrameNumber, frame));
        self.add(relation, named("IMAGE", name).sequence(tags::ReferencedSOPSequence, [sop]));
    }

    /// A closed line on the image in `source`. One with more corners than DICOM can hold loses some, evenly.
    pub fn polyline(&mut self, name: Concept, points: &[[f64; 2]], source: Self) {
        let step = points.len().div_ceil(MAX_SHORT_VALUE / 8 - 1);
        let kept = points[..points.len() - 1].iter().step_by(step).chain(points.first());
        let line = graphic("SCOORD", name, "POLYLINE", kept.flatten().copied());
        self.add(CONTAINS, line.sequence(tags::ContentSequence, source.0));
    }

    pub fn point(&mut self, name: Concept, xyz_mm: &[f64], frame_of_reference: &str) {
        let point = graphic("SCOORD3D", name, "POINT", xyz_mm.iter().copied());
        self.add(CONTAINS, point.text(tags::ReferencedFrameOfReferenceUID, frame_of_reference));
    }
}
