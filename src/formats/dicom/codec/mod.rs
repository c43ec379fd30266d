//! Lossless compression of one grey frame. Each decoder checks the stream's own size against the image's first.

mod frame;
mod jpeg;
mod jpeg2000;
mod run_length;

pub use frame::{DECOMPRESS, FrameFormat, lossy};

use crate::measure::PixelType;
use crate::measure::lists::{check_room, collect, fill, push};
use crate::{Error, ErrorKind, Result, require};
use frame::{check, undecodable};
use std::borrow::Cow;

/// Pixels of a compressed frame. A few bytes can declare any size, and this many take about a gigabyte to decode.
const MAX_FRAME_PIXELS: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    RunLength,
    Jpeg,
    JpegLs,
    Jpeg2000,
}

impl Codec {
    pub fn of(transfer_syntax: &str) -> Result<Self> {
        match transfer_syntax.strip_prefix("1.2.840.10008.1.2.").unwrap_or("") {
            "5" => Ok(Self::RunLength),
            "4.57" | "4.70" => Ok(Self::Jpeg),
            "4.80" => Ok(Self::JpegLs),
            "4.90" | "4.91" => Ok(Self::Jpeg2000),
            "4.50" | "4.51" | "4.81" => Err(lossy()),
            _ => {
                let syntax: String =
                    transfer_syntax.chars().filter(|c| c.is_ascii_digit() || *c == '.').take(64).collect();
                let message = format!("its compression (transfer syntax {syntax}) is not supported; {DECOMPRESS}");
                Err(Error::new(ErrorKind::InvalidData, message))
            }
        }
    }

    /// Shares the fragments, which follow their offset table, among the frames.
    pub fn frames(fragments: Vec<&[u8]>, count: usize) -> Result<Vec<Vec<&[u8]>>> {
        let (fragments, mut frames) = (fragments.get(1..).unwrap_or_default(), Vec::new());
        // Coded data cannot hold these markers.
        let starts = [&b"\xFF\xD8\xFF"[..], b"\xFF\x4F\xFF\x51", jpeg2000::CONTAINER];
        let goes_on =
            |next: &[u8]| count == 1 || fragments.len() > count && !starts.iter().any(|s| next.starts_with(s));
        fragments
            .chunk_by(|_, next| goes_on(next))
            .try_for_each(|frame| push(&mut frames, collect(frame.iter().copied())?))?;
        check(frames.len() == count).map(|()| frames)
    }

    /// Leaves the pixels in `pixels`, in the machine's byte order, and gives their type.
    pub fn decode(self, fragments: &[&[u8]], format: FrameFormat, pixels: &mut Vec<u8>) -> Result<PixelType> {
        let count = format.columns * format.rows;
        require!(
            count <= MAX_FRAME_PIXELS,
            LimitExceeded,
            "a compressed frame is over the limit of {MAX_FRAME_PIXELS} pixels"
        );
        let stream = match fragments {
            [whole] => Cow::Borrowed(*whole),
            parts => {
                let mut whole = Vec::new();
                whole.try_reserve_exact(parts.iter().map(|part| part.len()).sum())?;
                parts.iter().for_each(|part| whole.extend_from_slice(part));
                Cow::Owned(whole)
            }
        };
        if self == Self::RunLength {
            return run_length::decode(&stream, format, pixels).map(|()| format.kind);
        }
        require!(format.kind.width() <= 2, InvalidData, "its compression is supported up to 16 bits; {DECOMPRESS}");
        if pixels.len() != 2 * count {
            fill(pixels, 2 * count, 0)?;
        }
        let words = pixels.as_chunks_mut().0;
        match self {
            Self::JpegLs => without_panic(|| jpeg_ls(&stream, format, words)),
            Self::Jpeg2000 => without_panic(|| jpeg2000::decode(&stream, format, words)),
            _ => jpeg::decode(&stream, format, words),
        }?;
        Ok(if format.is_signed() { PixelType::I16 } else { PixelType::U16 })
    }
}

fn jpeg_ls(stream: &[u8], format: FrameFormat, words: &mut [[u8; 2]]) -> Result<()> {
    const FRAME: u8 = 0xF7;
    let headers = jpeg::Headers::read(stream)?;
    let precision = headers.precision(FRAME, format)?;
    let [1, _, _, error_bound, _, point_transform] = *headers.scan else { return Err(undecodable()) };
    if error_bound > 0 {
        return Err(lossy());
    }
    check(point_transform == 0)?;
    check_room(4 * words.len())?;
    let (values, ..) = jpegls::decode(stream, format.columns as u32, format.rows as u32).map_err(|_| undecodable())?;
    check(values.len() == words.len())?;
    let spare = if format.is_signed() { 16 - precision } else { 0 };
    words.iter_mut().zip(values).for_each(|(word, value)| *word = ((value << spare) as i16 >> spare).to_ne_bytes());
    Ok(())
}

/// A damaged stream must not become a fault of ours.
fn without_panic(decode: impl FnOnce() -> Result<()>) -> Result<()> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(undecodable()))
}
