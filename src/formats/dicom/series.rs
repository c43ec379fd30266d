//! The images of one series as a map.

use super::dataset::DataSet;
use super::frames::{Frame, Frames};
use super::instances::{Instances, Opened};
use super::sources::{Reference, Series, Slice};
use super::suv::{Conversion, acquired};
use super::tags::{self, Tag};
use super::values::{BECQUERELS, mapping, padding};
use crate::measure::lists::{collect, push};
use crate::measure::{Image, Measurement};
use crate::setting::VOLUME;
use crate::{Progress, Result, require};
use nalgebra::Vector3;

const REAL_WORLD_VALUE_MAPPING: &str = "1.2.840.10008.5.1.4.1.1.67";
const SECONDARY_CAPTURE: &str = "1.2.840.10008.5.1.4.1.1.7";
/// Frames nearer than this are at one position.
const SAME_POSITION_MM: f64 = 0.01;

/// What to do with a series.
pub struct Request<'a> {
    pub name: &'a str,
    /// From 0, where each position has several frames.
    pub volume: Option<usize>,
    /// It stands in where the images name none. Bq/ml keeps PET from becoming SUV.
    pub unit: &'a str,
}

/// Measuring a map's stored values would give other units than its reader sees with such a mapping.
pub fn refuse_value_map(object: &DataSet, maps: &[Series]) -> Result<()> {
    let images = object.nested(&[tags::ReferencedImageRealWorldValueMappingSequence, tags::ReferencedImageSequence])?;
    let mut mapped = collect(images.iter().map(|image| image.text(tags::ReferencedSOPInstanceUID)))?;
    mapped.sort_unstable();
    for series in maps {
        require!(
            series.instances.iter().all(|image| mapped.binary_search(&image.instance).is_err()),
            InvalidData,
            "map '{}': a real-world value map in a series of its own is not supported; save the mapped values as an image",
            series.map
        );
    }
    Ok(())
}

/// A series' folder may also hold its segmentation, a report, raw data, a spectrum, a screenshot or a DICOMDIR.
fn is_slice(object: &DataSet) -> bool {
    let has_pixels = [tags::Rows, tags::PixelData].into_iter().any(|tag| object.has(tag));
    let is_screenshot = object.text(tags::SOPClassUID).starts_with(SECONDARY_CAPTURE)
        && ![tags::ImagePositionPatient, tags::PerFrameFunctionalGroupsSequence].into_iter().any(|tag| object.has(tag));
    has_pixels && !is_screenshot && !object.has(tags::SpectroscopyData) && object.text(tags::Modality) != "SEG"
}

fn for_each_image(instances: &Instances, mut take: impl FnMut(usize, &Frames) -> Result<()>) -> Result<()> {
    let mut series = None;
    instances.for_each(|Opened { place, object, transfer_syntax }| {
        require!(
            object.text(tags::SOPClassUID) != REAL_WORLD_VALUE_MAPPING,
            InvalidData,
            "a real-world value map in a file of its own is not supported; save the mapped values as an image"
        );
        if !is_slice(object) {
            return Ok(());
        }
        let uid = object.text(tags::SeriesInstanceUID);
        require!(
            *series.get_or_insert(uid.clone()) == uid,
            InvalidData,
            "it holds several series; give each map its own"
        );
        take(place, &Frames::new(object, transfer_syntax)?)
    })?;
    require!(
        series.is_some(),
        InvalidData,
        "it holds no DICOM image of slices in the patient; give the series' own images"
    );
    Ok(())
}

/// Passes each slice to a measurement. Only those that an ROI reaches are decoded.
pub fn measure(instances: &Instances, request: &Request, to: &mut Measurement, progress: Progress) -> Result<Series> {
    let chosen = request.volume.map(|volume| frames_of_volume(instances, volume)).transpose()?;
    let mut series = Series { map: request.name.into(), ..Series::default() };
    let (mut room, mut first_acquired) = (Vec::new(), None);
    for_each_image(instances, |place, frames| {
        let is_chosen =
            |frame: &Frame| chosen.as_ref().is_none_or(|all| all.binary_search(&[place, frame.index]).is_ok());
        if !frames.each().any(|frame| is_chosen(&frame)) {
            return Ok(());
        }
        let (reader, padding) = (frames.reader()?, padding(frames)?);
        // OT stands for any other kind of image.
        let modality = &Some(frames.object.text(tags::Modality)).filter(|code| code != "OT").unwrap_or_default();
        let keeps_activity = [request.unit, to.unit_in_training(request.name)].contains(&BECQUERELS);
        let mut conversion = Conversion { object: frames.object, factor: None, keeps_activity };
        for frame in frames.each().filter(is_chosen) {
            progress.report((place as f64 + frame.index as f64 / frames.count as f64) / instances.count() as f64)?;
            let (placement, mut mapping) = (frame.placement()?, mapping(frame)?);
            conversion.apply(&mut mapping, || {
                first_acquired.map_or_else(|| earliest(instances), Ok).map(|first| *first_acquired.insert(first))
            })?;
            let unit = if mapping.unit.is_empty() { request.unit } else { &mapping.unit };
            require!(
                request.unit.is_empty() || unit == request.unit,
                InvalidData,
                "its images say that they are in {unit}, and not in {}; leave the unit to them",
                request.unit
            );
            let (blank, index) = (reader.blank(placement)?, series.slices.len());
            let pixels = if to.reaches(request.name, &placement) {
                reader.pixels(frame.index, &mut room)?
            } else {
                blank.pixels
            };
            to.add(
                request.name,
                &Image { pixels, real_world: Some(mapping.real_world), padding, unit, modality, index, ..blank },
            )?;
            let frame = frames.is_multi_frame().then_some(frame.index + 1);
            push(&mut series.slices, Slice { instance: series.instances.len(), frame })?;
        }
        if series.instances.is_empty() {
            series.take_identity(frames.object);
        }
        push(&mut series.instances, Reference::to(frames.object))
    })?;
    Ok(series)
}

fn earliest(instances: &Instances) -> Result<Option<f64>> {
    let mut first = None;
    for_each_image(instances, |_, frames| {
        first = first.into_iter().chain(acquired(frames.object)).min_by(f64::total_cmp);
        Ok(())
    })?;
    Ok(first)
}

/// A frame of a series that has several at each position.
struct Repeat {
    height: f64,
    /// What orders the frames of a position, from the most telling down.
    order: [f64; 8],
    place: [usize; 2],
}

impl Repeat {
    fn of(instance: usize, frame: Frame) -> Result<Self> {
        let (object, placement) = (frame.frames.object, frame.placement()?);
        let [across, down] = [0, 3].map(|at| Vector3::from_column_slice(&placement.orientation[at..at + 3]));
        let either = |group: Tag, enhanced: Tag, classic: Tag| -> Result<_> {
            Ok(frame.read(group, |set| set.number(enhanced))?.or(object.number(classic)?))
        };
        let order = [
            either(tags::FrameContentSequence, tags::TemporalPositionIndex, tags::TemporalPositionIdentifier)?,
            either(tags::MRDiffusionSequence, tags::DiffusionBValue, tags::DiffusionBValue)?,
            either(tags::MREchoSequence, tags::EffectiveEchoTime, tags::EchoTime)?,
            object.number(tags::TriggerTime)?,
            acquired(object),
            object.number(tags::AcquisitionNumber)?,
            object.number(tags::InstanceNumber)?,
            Some(frame.index as f64),
        ];
        let height = across.cross(&down).dot(&Vector3::from(placement.position));
        Ok(Self { height, order: order.map(Option::unwrap_or_default), place: [instance, frame.index] })
    }
}

/// The places of the instances and frames of one volume, in order.
fn frames_of_volume(instances: &Instances, volume: usize) -> Result<Vec<[usize; 2]>> {
    let mut repeats = Vec::new();
    for_each_image(instances, |place, frames| {
        frames.each().try_for_each(|frame| push(&mut repeats, Repeat::of(place, frame)?))
    })?;
    repeats.sort_unstable_by(|a, b| a.height.total_cmp(&b.height));
    let mut positions = collect(repeats.chunk_by_mut(|a, b| b.height - a.height < SAME_POSITION_MM))?;
    let count = positions.first().map_or(0, |frames| frames.len());
    for frames in &mut positions {
        frames.sort_unstable_by(|a, b| {
            let mut orderings = a.order.iter().zip(&b.order).map(|(a, b)| a.total_cmp(b));
            orderings.find(|ordering| ordering.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        require!(
            frames.len() == count,
            InvalidData,
            "its positions do not all have as many frames; pass the whole series"
        );
        require!(
            frames.windows(2).all(|pair| pair[0].order != pair[1].order),
            InvalidData,
            "nothing tells the frames of a position apart; export the one volume by itself"
        );
    }
    require!(volume < count, InvalidData, "it holds {count} volume(s); choose one of them with {VOLUME}");
    let mut chosen = collect(positions.iter().map(|frames| frames[volume].place))?;
    chosen.sort_unstable();
    Ok(chosen)
}
