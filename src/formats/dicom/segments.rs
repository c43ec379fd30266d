//! A SEG or an RT structure set as a segmentation.

use super::dataset::DataSet;
use super::frames::{Frame, Frames};
use super::instances::Opened;
use super::tags::{self, Tag};
use super::values::code_value;
use crate::measure::lists::{collect, push};
use crate::measure::{Content, Drawing, Image, Segmentation};
use crate::{Error, ErrorKind, Progress, Result, require};

/// The code of a segment that is a label map's background.
const BACKGROUND: &str = "125040";
const PROPERTY_CODES: [Tag; 2] = [tags::SegmentedPropertyCategoryCodeSequence, tags::SegmentedPropertyTypeCodeSequence];

pub fn is_segmentation(object: &DataSet) -> bool {
    object.has(tags::SegmentationType) || object.get(tags::StructureSetROISequence).is_some()
}

pub fn read(opened: &Opened, to: &mut Segmentation, progress: Progress) -> Result<()> {
    if opened.object.has(tags::SegmentationType) {
        read_masks(opened, to, progress)
    } else {
        read_contours(opened.object, to, progress)
    }
}

/// The series that a structure set says it was drawn on.
pub fn drawn_on(object: &DataSet) -> Result<Vec<String>> {
    let path =
        [tags::ReferencedFrameOfReferenceSequence, tags::RTReferencedStudySequence, tags::RTReferencedSeriesSequence];
    collect(
        object.nested(&path)?.iter().map(|series| series.text(tags::SeriesInstanceUID)).filter(|uid| !uid.is_empty()),
    )
}

fn add_codes(item: &DataSet, sequences: &[Tag], number: u32, to: &mut Segmentation) -> Result<()> {
    for &sequence in sequences {
        for code in item.items(sequence)? {
            to.add_code(
                number,
                &code.text(tags::CodingSchemeDesignator),
                &code_value(&code),
                &code.text(tags::CodeMeaning),
            )?;
        }
    }
    Ok(())
}

/// A faulty tracking UID is no reason to refuse a mask, which is then known by its voxels.
fn track(item: &DataSet, number: u32, to: &mut Segmentation) {
    to.track(number, &item.text(tags::TrackingUID)).unwrap_or_default()
}

/// The value that marks no segment in a label map.
fn background(object: &DataSet, segments: &[DataSet]) -> Result<u32> {
    if let Some(padding) = object.number(tags::PixelPaddingValue)? {
        return Ok(u32::from(padding as i32 as u16));
    }
    for segment in segments {
        if segment.items(tags::SegmentedPropertyTypeCodeSequence)?.iter().any(|code| code_value(code) == BACKGROUND) {
            return segment.whole(tags::SegmentNumber);
        }
    }
    Ok(0)
}

fn read_masks(opened: &Opened, to: &mut Segmentation, progress: Progress) -> Result<()> {
    let (object, kind) = (opened.object, opened.object.text(tags::SegmentationType));
    let (segments, mut labels) = (object.items(tags::SegmentSequence)?, Vec::new());
    let background = if kind == "LABELMAP" { Some(background(object, &segments)?) } else { None };
    for segment in &segments {
        let number = segment.whole(tags::SegmentNumber)?;
        if Some(number) != background {
            to.describe(number, &segment.text(tags::SegmentLabel))?;
            add_codes(segment, &PROPERTY_CODES, number, to)?;
            track(segment, number, to);
            push(&mut labels, (number, number))?;
        }
    }
    let segment =
        |frame: Frame| frame.read(tags::SegmentIdentificationSequence, |set| set.whole(tags::ReferencedSegmentNumber));
    let (frames, mut room) = (Frames::new(object, opened.transfer_syntax)?, Vec::new());
    let reader = frames.reader()?;
    for frame in frames.each() {
        progress.report(frame.index as f64 / frames.count as f64)?;
        let content = match kind.as_str() {
            "BINARY" => Content::Mask { segment: segment(frame)? },
            "FRACTIONAL" => {
                Content::Fraction { segment: segment(frame)?, full: object.whole(tags::MaximumFractionalValue)?.into() }
            }
            "LABELMAP" if background == Some(0) => Content::Labels,
            "LABELMAP" => Content::Layer(&labels),
            _ => {
                return Err(Error::new(
                    ErrorKind::InvalidData,
                    "its SegmentationType is not supported; save it as BINARY",
                ));
            }
        };
        to.add(
            &Image { pixels: reader.pixels(frame.index, &mut room)?, ..reader.blank(frame.placement()?)? },
            content,
        )?;
    }
    Ok(())
}

fn read_contours(object: &DataSet, to: &mut Segmentation, progress: Progress) -> Result<()> {
    to.set_subject(&object.text(tags::PatientID), "")?;
    for roi in object.items(tags::StructureSetROISequence)? {
        let number = roi.whole(tags::ROINumber)?;
        to.describe(number, &roi.text(tags::ROIName))?;
        track(&roi, number, to);
        to.segment(number)?.frame_of_reference = roi.text(tags::ReferencedFrameOfReferenceUID);
    }
    for observation in object.items(tags::RTROIObservationsSequence)? {
        let number = observation.whole(tags::ReferencedROINumber)?;
        add_codes(&observation, &[PROPERTY_CODES[0], tags::RTROIIdentificationCodeSequence], number, to)?;
        if observation.has(tags::RTROIInterpretedType) {
            to.add_code(number, "", &observation.text(tags::RTROIInterpretedType), "")?;
        }
    }
    let rois = object.items(tags::ROIContourSequence)?;
    for (done, roi) in rois.iter().enumerate() {
        progress.report(done as f64 / rois.len() as f64)?;
        let number = roi.whole(tags::ReferencedROINumber)?;
        for contour in roi.items(tags::ContourSequence)? {
            let numbers = contour.all_numbers(tags::ContourData)?;
            let (points, rest) = numbers.as_chunks();
            require!(
                rest.is_empty(),
                InvalidData,
                "a contour of ROI {number} is not in threes of x, y and z; export it again"
            );
            // Points and open lines hold no voxel.
            if contour.text(tags::ContourGeometricType).starts_with("CLOSED") && points.len() >= 3 {
                to.draw(number, Drawing::Polygon { points, depth_mm: 0.0 })?;
            }
        }
    }
    Ok(())
}
