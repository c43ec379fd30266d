//! What a report must know of the instances that were measured.

use super::dataset::DataSet;
use super::tags::{self, Tag};
use crate::Result;

/// The attributes of the patient and the study that a report repeats, and whether it must have them even if empty.
const REPEATED: [(Tag, bool); 13] = [
    (tags::PatientName, true),
    (tags::PatientID, true),
    (tags::IssuerOfPatientID, false),
    (tags::PatientBirthDate, true),
    (tags::PatientSex, true),
    (tags::PatientAge, false),
    (tags::StudyInstanceUID, true),
    (tags::StudyDate, true),
    (tags::StudyTime, true),
    (tags::StudyID, true),
    (tags::StudyDescription, false),
    (tags::AccessionNumber, true),
    (tags::ReferringPhysicianName, true),
];
/// The Manufacturer of our reports.
pub const MAKER: &str = "roirisk";

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub study: String,
    pub series: String,
    pub instance: String,
    pub class: String,
}

impl Reference {
    pub(crate) fn to(object: &DataSet) -> Self {
        let [study, series, instance, class] =
            [tags::StudyInstanceUID, tags::SeriesInstanceUID, tags::SOPInstanceUID, tags::SOPClassUID]
                .map(|tag| object.text(tag));
        Self { study, series, instance, class }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    pub map: String,
    pub instances: Vec<Reference>,
    /// By the index that an outline gives.
    pub slices: Vec<Slice>,
    pub patient_and_study: Vec<(Tag, String)>,
    pub frame_of_reference: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// Its place in [`Series::instances`].
    pub instance: usize,
    /// From 1, in a multi-frame image.
    pub frame: Option<usize>,
}

impl Series {
    pub(crate) fn take_identity(&mut self, object: &DataSet) {
        let repeated = REPEATED.into_iter().filter(|&(tag, is_required)| is_required || object.has(tag));
        self.patient_and_study = repeated.map(|(tag, _)| (tag, object.text(tag))).collect();
        self.frame_of_reference = object.text(tags::FrameOfReferenceUID);
    }
}

/// A report that was written before.
#[derive(Clone, Debug)]
pub struct Earlier {
    pub reference: Reference,
    pub number: u32,
    /// The SOP Instance UID of the one before it, or "".
    pub predecessor: String,
}

impl Earlier {
    /// `None` if the instance is not one of our reports.
    pub(crate) fn of(object: &DataSet) -> Result<Option<Self>> {
        if object.text(tags::Modality) != "SR" || object.text(tags::Manufacturer) != MAKER {
            return Ok(None);
        }
        let path = [tags::PredecessorDocumentsSequence, tags::ReferencedSeriesSequence, tags::ReferencedSOPSequence];
        let predecessor = object.nested(&path)?.first().map(|sop| sop.text(tags::ReferencedSOPInstanceUID));
        let (reference, number) = (Reference::to(object), object.whole(tags::InstanceNumber)?);
        Ok(Some(Self { reference, number, predecessor: predecessor.unwrap_or_default() }))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The maps that came as DICOM.
    pub maps: Vec<Series>,
    pub segmentation: Option<Reference>,
    pub reports: Vec<Earlier>,
}
