//! DICOM's run-length encoding (PS3.5 annex G): a segment for each byte of a pixel, the highest first.

use super::frame::{FrameFormat, check, undecodable};
use crate::Result;
use crate::measure::PixelType;
use crate::measure::lists::fill;

/// Two bytes stand for at most 128.
const MOST_GROWTH: usize = 64;

pub fn decode(stream: &[u8], format: FrameFormat, pixels: &mut Vec<u8>) -> Result<()> {
    let (count, width) = (format.columns * format.rows, format.kind.width());
    let header: &[u8; 64] = stream.first_chunk().ok_or_else(undecodable)?;
    let word = |at: usize| u32::from_le_bytes(header.as_chunks().0[at]) as usize;
    check(word(0) == width && format.kind != PixelType::Bit && count * width / MOST_GROWTH <= stream.len())?;
    fill(pixels, count * width, 0)?;
    for segment in 0..width {
        let end = if segment + 1 < width { word(segment + 2) } else { stream.len() };
        let mut coded = stream.get(word(segment + 1)..end).ok_or_else(undecodable)?;
        let place = if cfg!(target_endian = "big") { segment } else { width - 1 - segment };
        let mut bytes = pixels[place..].iter_mut().step_by(width);
        while bytes.len() > 0 {
            let control = usize::from(*coded.split_off_first().ok_or_else(undecodable)?);
            if control < 128 {
                let literal = coded.split_off(..control + 1).ok_or_else(undecodable)?;
                literal.iter().zip(&mut bytes).for_each(|(value, byte)| *byte = *value);
            } else if control > 128 {
                let value = *coded.split_off_first().ok_or_else(undecodable)?;
                bytes.by_ref().take(257 - control).for_each(|byte| *byte = value);
            }
        }
    }
    Ok(())
}
