//! JPEG 2000. The decoder trusts a stream's sizes and ignores its sign, so the headers are read here first.

use super::frame::{FrameFormat, check, lossy, undecodable};
use crate::Result;
use crate::measure::lists::check_room;
use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};

/// How a JP2 file starts. DICOM forbids one, but some writers use it.
pub const CONTAINER: &[u8] = b"\0\0\0\x0CjP  ";
const START: &[u8] = b"\xFF\x4F\xFF\x51";
const CODING_STYLE: u8 = 0x52;
const COMPONENT_STYLE: u8 = 0x53;
const TILE_PART: u8 = 0x90;
const DATA: u8 = 0x93;
/// A tile or a precinct costs the decoder as much memory as some hundred pixels, so smaller ones are refused.
const LEAST_TILE_SIDE: usize = 16;
const LEAST_PRECINCT_EXPONENT: u8 = 4;
const BYTES_FOR_A_PIXEL: usize = 32;

pub fn decode(stream: &[u8], format: FrameFormat, words: &mut [[u8; 2]]) -> Result<()> {
    let start = stream.windows(4).position(|bytes| bytes == START).ok_or_else(undecodable)?;
    let stream = &stream[start..];
    let size: &[u8; 37] = stream.get(8..).and_then(<[u8]>::first_chunk).ok_or_else(undecodable)?;
    let [right, bottom, left, top, tile_width, tile_height, ..] =
        std::array::from_fn::<_, 8, _>(|at| u32::from_be_bytes(size.as_chunks().0[at]) as usize);
    let [.., 0, 1, depth, 1, 1] = *size else { return Err(undecodable()) };
    let (precision, is_signed) = (u32::from(depth & 0x7F) + 1, depth >= 0x80);
    check([right.wrapping_sub(left), bottom.wrapping_sub(top)] == [format.columns, format.rows] && precision <= 16)?;
    check(tile_width >= LEAST_TILE_SIDE.min(format.columns) && tile_height >= LEAST_TILE_SIDE.min(format.rows))?;
    check(left.max(top) <= u16::MAX.into())?;
    check_styles(&stream[2..])?;
    check_room(BYTES_FOR_A_PIXEL * words.len())?;

    let settings = DecodeSettings { strict: true, resolve_palette_indices: false, ..DecodeSettings::default() };
    let image = Image::new(stream, &settings).map_err(|_| undecodable())?;
    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(|_| undecodable())?;
    let samples = decoded.components().first().ok_or_else(undecodable)?.samples();
    check(samples.len() == words.len())?;
    // The decoder shifts signed samples up as if they were unsigned. Some writers code signed pixels as unsigned.
    let shift = if is_signed { 1 << (precision - 1) } else { 0 };
    let spare = if format.is_signed() { 16 - precision } else { 0 };
    for (word, &sample) in words.iter_mut().zip(samples) {
        let value = (sample as i32).clamp(0, (1 << precision) - 1) - shift;
        *word = ((value << spare) as i16 >> spare).to_ne_bytes();
    }
    Ok(())
}

/// Checks the coding style in the main header and in each tile's.
fn check_styles(mut rest: &[u8]) -> Result<()> {
    let mut after_tile: &[u8] = &[];
    while let [0xFF, marker, high, low, ..] = *rest {
        let length = 2 + usize::from(u16::from_be_bytes([high, low]));
        match (marker, rest.get(4..length).unwrap_or_default()) {
            (DATA, _) => {
                rest = std::mem::take(&mut after_tile);
                continue;
            }
            (TILE_PART, &[_, _, a, b, c, d, ..]) => {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                after_tile = rest.get(length..).filter(|_| length > 0).unwrap_or_default();
            }
            (CODING_STYLE, [_, _, _, _, _, style @ ..]) | (COMPONENT_STYLE, [_, _, style @ ..]) => {
                let [_, _, _, _, is_reversible, precincts @ ..] = style else { return Err(undecodable()) };
                if *is_reversible == 0 {
                    return Err(lossy());
                }
                // Encoders halve the precincts with each lower resolution.
                let least = |level: usize| LEAST_PRECINCT_EXPONENT.saturating_sub(level as u8);
                check(
                    precincts.iter().rev().enumerate().all(|(level, size)| (size & 15).min(size >> 4) >= least(level)),
                )?;
            }
            _ => {}
        }
        rest = rest.get(length..).unwrap_or_default();
    }
    Ok(())
}
