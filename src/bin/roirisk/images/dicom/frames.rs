//! Pixel data, frame by frame.

use super::attributes::{Attributes, Frame};
use super::without_panic;
use anyhow::{Context, Result, bail, ensure};
use dicom_dictionary_std::{tags, uids};
use dicom_object::DefaultDicomObject;
use dicom_pixeldata::PixelDecoder;
use roirisk::measure::{Image, PixelType, Pixels, Placement};

const DECOMPRESS: &str = "decompress it first, for instance with gdcmconv --raw";

/// Passes on each frame, with its place and its patient but no rescale.
pub fn for_each_frame(object: &DefaultDicomObject, mut take: impl FnMut(&Frame, Image) -> Result<()>) -> Result<()> {
    let data = [tags::PIXEL_DATA, tags::FLOAT_PIXEL_DATA, tags::DOUBLE_FLOAT_PIXEL_DATA];
    let data = data.into_iter().find_map(|tag| object.get(tag)).context("it has no pixel data; copy it again")?;
    let (columns, rows) = (object.whole(tags::COLUMNS)? as usize, object.whole(tags::ROWS)? as usize);
    Pixels::check_size([columns, rows, 1])?;
    let frames = object.number(tags::NUMBER_OF_FRAMES)?.map_or(1, |frames| frames as usize);
    ensure!(
        frames == 1 || frames > 1 && frames == object.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).len(),
        "its {frames} frames do not each have a position; convert it to NIfTI or NRRD"
    );
    let (kind, bits_stored) = pixel_type(object, data.header().tag != tags::PIXEL_DATA)?;
    // Native data is read here, because the decoder assumes that frames of bits fill whole bytes.
    let native = data.value().primitive().map(|value| value.to_bytes());
    let syntax = object.meta().transfer_syntax();
    let lossless = [uids::RLE_LOSSLESS, uids::JPEG_LOSSLESS, uids::JPEG_LOSSLESS_SV1];
    ensure!(
        native.is_some() || lossless.contains(&syntax) && matches!(kind.width(), 1 | 2) && kind != PixelType::Bit,
        "its compression (transfer syntax {syntax}) is not supported; {DECOMPRESS}"
    );
    ensure!(
        syntax != "1.2.840.10008.1.2.2" || kind.width() == 2,
        "big-endian pixels are supported only at 16 bits; {DECOMPRESS}"
    );
    let (patient, frame_of_reference) = (object.text(tags::PATIENT_ID), object.text(tags::FRAME_OF_REFERENCE_UID));
    for index in 0..frames {
        let decoded;
        let pixels = match &native {
            Some(bytes) => Pixels::frame(bytes, kind, columns, rows, index)?,
            None => {
                decoded = without_panic(|| Ok(object.decode_pixel_data_frame(index as u32)?.into_data()))
                    .with_context(|| format!("its compressed pixels cannot be decoded; {DECOMPRESS}"))?;
                Pixels::frame(&decoded, kind, columns, rows, 0)?
            }
        };
        let pixels = bits_stored.map_or(Ok(pixels), |bits| pixels.with_bits_stored(bits))?;
        let frame = Frame::new(object, index);
        let image = Image::new(pixels, Placement::Slice(frame.placement()?));
        take(&frame, Image { patient: &patient, frame_of_reference: &frame_of_reference, index, ..image })?;
    }
    Ok(())
}

/// Also gives Bits Stored, for integers.
fn pixel_type(object: &DefaultDicomObject, is_float: bool) -> Result<(PixelType, Option<u32>)> {
    // A label map's palette only colours its segments.
    let is_grey = object.text(tags::PHOTOMETRIC_INTERPRETATION).starts_with("MONOCHROME")
        || object.text(tags::SEGMENTATION_TYPE) == "LABELMAP";
    ensure!(is_grey && object.whole(tags::SAMPLES_PER_PIXEL)? == 1, "it is a colour image; export the map's values");
    ensure!(!object.text(tags::IMAGE_TYPE).contains("MOSAIC"), "it is a mosaic of slices; convert it to NIfTI");
    let signed = object.number(tags::PIXEL_REPRESENTATION)? == Some(1.0);
    let kind = match (object.whole(tags::BITS_ALLOCATED)?, is_float, signed) {
        (32, true, _) => return Ok((PixelType::F32, None)),
        (64, true, _) => return Ok((PixelType::F64, None)),
        (1, false, _) => PixelType::Bit,
        (8, false, false) => PixelType::U8,
        (8, false, true) => PixelType::I8,
        (16, false, false) => PixelType::U16,
        (16, false, true) => PixelType::I16,
        (32, false, false) => PixelType::U32,
        (32, false, true) => PixelType::I32,
        (bits, ..) => bail!("its pixels of {bits} bits are not supported; convert it to NIfTI or NRRD"),
    };
    let stored = object.whole(tags::BITS_STORED)?;
    ensure!(
        object.number(tags::HIGH_BIT)?.is_none_or(|high| high + 1.0 == f64::from(stored)),
        "its HighBit is not one below its BitsStored, which is not supported; convert it to NIfTI or NRRD"
    );
    Ok((kind, Some(stored)))
}
