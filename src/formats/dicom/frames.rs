//! An instance's frames: where each one's attributes stand, and its pixels.

use super::codec::{Codec, DECOMPRESS, FrameFormat, lossy};
use super::dataset::{DataSet, Element};
use super::tags::{self, Tag};
use crate::measure::lists::{collect, push};
use crate::measure::{Image, PixelType, Pixels, Placement, SlicePlacement};
use crate::{Error, ErrorKind, Result, require};
use std::borrow::Cow;

/// A few bytes can stand for a frame of any size. This is 32,768 frames of 512 × 512, as a whole body's SEG may have.
const MAX_COMPRESSED_PIXELS: u64 = 1 << 33;
/// The functional groups that are read.
const GROUPS: [Tag; 9] = [
    tags::PixelMeasuresSequence,
    tags::PlanePositionSequence,
    tags::PlaneOrientationSequence,
    tags::PixelValueTransformationSequence,
    tags::RealWorldValueMappingSequence,
    tags::SegmentIdentificationSequence,
    tags::FrameContentSequence,
    tags::MRDiffusionSequence,
    tags::MREchoSequence,
];

pub struct Frames<'a> {
    pub object: &'a DataSet<'a>,
    pub format: FrameFormat,
    pub count: usize,
    transfer_syntax: &'a str,
    data: Element<'a>,
    /// The items of each of `GROUPS` that all frames share.
    shared: Vec<Vec<DataSet<'a>>>,
    own: Vec<DataSet<'a>>,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub frames: &'a Frames<'a>,
    pub index: usize,
}

impl<'a> Frames<'a> {
    pub fn new(object: &'a DataSet<'a>, transfer_syntax: &'a str) -> Result<Self> {
        let float = object.get(tags::FloatPixelData).or(object.get(tags::DoubleFloatPixelData));
        let no_pixels = || Error::new(ErrorKind::InvalidData, "it has no pixel data; copy it again");
        let data = float.or(object.get(tags::PixelData)).ok_or_else(no_pixels)?;
        let (columns, rows) = (object.whole(tags::Columns)? as usize, object.whole(tags::Rows)? as usize);
        Pixels::check_size([columns, rows, 1])?;
        let format = FrameFormat { columns, rows, kind: pixel_type(object, float.is_some())? };
        let own = object.items(tags::PerFrameFunctionalGroupsSequence)?;
        let count = object.number(tags::NumberOfFrames)?.map_or(1, |count| count as usize);
        require!(
            count == 1 || count > 1 && count == own.len(),
            InvalidData,
            "its {count} frames do not each have a position; convert it to NIfTI or NRRD"
        );
        let (all, mut shared) = (object.items(tags::SharedFunctionalGroupsSequence)?, Vec::new());
        for group in GROUPS {
            push(&mut shared, all.first().filter(|all| all.has(group)).unwrap_or(object).items(group)?)?;
        }
        Ok(Self { object, format, count, transfer_syntax, data, shared, own })
    }

    pub fn each(&self) -> impl Iterator<Item = Frame<'_>> {
        (0..self.count).map(|index| Frame { frames: self, index })
    }

    pub fn is_multi_frame(&self) -> bool {
        !self.own.is_empty()
    }

    pub fn holds_floats(&self) -> bool {
        matches!(self.format.kind, PixelType::F32 | PixelType::F64)
    }

    /// Checks the pixel data as a whole. A frame is decoded only when it is asked for.
    pub fn reader(&self) -> Result<FrameReader<'_>> {
        let FrameFormat { columns, rows, kind } = self.format;
        let bits_stored = self.object.number(tags::BitsStored)?.filter(|_| !self.holds_floats());
        require!(
            self.object.number(tags::HighBit)?.zip(bits_stored).is_none_or(|(high, stored)| high + 1.0 == stored),
            InvalidData,
            "its HighBit is not one below its BitsStored, which is not supported; convert it to NIfTI or NRRD"
        );
        let (patient, frame_of_reference) =
            (self.object.text(tags::PatientID), self.object.text(tags::FrameOfReferenceUID));
        let store = if self.data.has_length {
            let length = self.data.value.len();
            let (in_bytes, in_bits) = ((columns * rows).div_ceil(8), (columns * rows).saturating_mul(self.count));
            // Against the standard, some writers start each frame of bits on a byte, which only the length tells.
            let is_padded = kind == PixelType::Bit
                && length > in_bits.div_ceil(8).next_multiple_of(2)
                && length / 2 == in_bytes.saturating_mul(self.count).div_ceil(2);
            Pixels::frame(self.data.value, kind, columns, rows, self.count - 1)?;
            Store::Native { frame_bytes: is_padded.then_some(in_bytes) }
        } else {
            let codec = Codec::of(self.transfer_syntax)?;
            require!(
                (columns * rows) as u64 <= MAX_COMPRESSED_PIXELS / self.count as u64,
                LimitExceeded,
                "its compressed frames are over the limit of {MAX_COMPRESSED_PIXELS} pixels in all"
            );
            // This syntax may hold a reversible stream that was cut short, which only this attribute tells.
            if self.transfer_syntax.ends_with(".91") && self.object.text(tags::LossyImageCompression) == "01" {
                return Err(lossy());
            }
            Store::Compressed { codec, frames: Codec::frames(self.data.fragments()?, self.count)? }
        };
        let bits_stored = bits_stored.map(|bits| bits as u32);
        Ok(FrameReader { frames: self, store, bits_stored, patient, frame_of_reference })
    }
}

enum Store<'a> {
    Native { frame_bytes: Option<usize> },
    Compressed { codec: Codec, frames: Vec<Vec<&'a [u8]>> },
}

pub struct FrameReader<'a> {
    frames: &'a Frames<'a>,
    store: Store<'a>,
    bits_stored: Option<u32>,
    patient: String,
    frame_of_reference: String,
}

impl FrameReader<'_> {
    /// A frame with its place and its patient, but no pixels.
    pub fn blank(&self, placement: SlicePlacement) -> Result<Image<'_>> {
        let FrameFormat { columns, rows, .. } = self.frames.format;
        let image = Image::new(Pixels::blank([columns, rows, 1])?, Placement::Slice(placement));
        Ok(Image { patient: &self.patient, frame_of_reference: &self.frame_of_reference, ..image })
    }

    /// `room` holds the pixels if they must be decoded.
    pub fn pixels<'b>(&'b self, index: usize, room: &'b mut Vec<u8>) -> Result<Pixels<'b>> {
        let (FrameFormat { columns, rows, kind }, data) = (self.frames.format, self.frames.data);
        let is_swapped = self.frames.object.is_big_endian() != cfg!(target_endian = "big");
        let pixels = match &self.store {
            Store::Compressed { codec, frames } => {
                let kind = codec.decode(&frames[index], self.frames.format, room)?;
                Pixels::frame(room, kind, columns, rows, 0)
            }
            Store::Native { .. } if is_swapped && (kind.width() > 1 || data.vr == Some(*b"OW")) => {
                require!(
                    kind.width() == 2,
                    InvalidData,
                    "big-endian pixels are supported only at 16 bits; {DECOMPRESS}"
                );
                let words = &data.value.as_chunks().0[index * columns * rows..][..columns * rows];
                *room = collect(words.iter().flat_map(|&[high, low]| [low, high]))?;
                Pixels::frame(room, kind, columns, rows, 0)
            }
            Store::Native { frame_bytes: Some(bytes) } => {
                Pixels::frame(&data.value[index * bytes..], kind, columns, rows, 0)
            }
            Store::Native { frame_bytes: None } => Pixels::frame(data.value, kind, columns, rows, index),
        }?;
        self.bits_stored.map_or(Ok(pixels), |bits| pixels.with_bits_stored(bits))
    }
}

impl<'a> Frame<'a> {
    /// The items of the frame's own functional group, or else of the shared one.
    pub fn items(self, group: Tag) -> Result<Cow<'a, [DataSet<'a>]>> {
        Ok(match self.frames.own.get(self.index).filter(|own| own.has(group)) {
            Some(own) => own.items(group)?.into(),
            None => GROUPS.iter().position(|&tag| tag == group).map_or(&[][..], |at| &self.frames.shared[at]).into(),
        })
    }

    /// Reads from a functional group or, as in a classic image, from the object itself.
    pub fn read<T>(self, group: Tag, read: impl FnOnce(&DataSet) -> Result<T>) -> Result<T> {
        read(self.items(group)?.first().unwrap_or(self.frames.object))
    }

    pub fn placement(self) -> Result<SlicePlacement> {
        let position = self.read(tags::PlanePositionSequence, |set| set.need(tags::ImagePositionPatient))?;
        let orientation = self.read(tags::PlaneOrientationSequence, |set| set.need(tags::ImageOrientationPatient))?;
        self.read(tags::PixelMeasuresSequence, |measures| {
            let spacing = measures.number(tags::SpacingBetweenSlices)?;
            Ok(SlicePlacement {
                position,
                orientation,
                pixel_spacing: measures.need(tags::PixelSpacing)?,
                slice_spacing: spacing.or(self.frames.object.number(tags::SpacingBetweenSlices)?).unwrap_or(0.0),
                thickness: measures.number(tags::SliceThickness)?.unwrap_or(0.0),
            })
        })
    }
}

fn pixel_type(object: &DataSet, is_float: bool) -> Result<PixelType> {
    // A label map's palette only colours its segments.
    let is_grey = object.text(tags::PhotometricInterpretation).starts_with("MONOCHROME")
        || object.text(tags::SegmentationType) == "LABELMAP";
    require!(
        is_grey && object.number(tags::SamplesPerPixel)?.is_none_or(|samples| samples == 1.0),
        InvalidData,
        "it is no grey image; export the map's values, and not its colours"
    );
    require!(
        !object.text(tags::ImageType).contains("MOSAIC"),
        InvalidData,
        "it is a mosaic of slices; convert it to NIfTI"
    );
    let is_signed = object.number(tags::PixelRepresentation)? == Some(1.0);
    Ok(match (object.whole(tags::BitsAllocated)?, is_float, is_signed) {
        (32, true, _) => PixelType::F32,
        (64, true, _) => PixelType::F64,
        (1, false, _) => PixelType::Bit,
        (8, false, false) => PixelType::U8,
        (8, false, true) => PixelType::I8,
        (16, false, false) => PixelType::U16,
        (16, false, true) => PixelType::I16,
        (32, false, false) => PixelType::U32,
        (32, false, true) => PixelType::I32,
        (bits, ..) => {
            let message = format!("its pixels of {bits} bits are not supported; convert it to NIfTI or NRRD");
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    })
}
