//! Lossless JPEG (ITU-T T.81 annex H), with one component.

use super::frame::{FrameFormat, check, undecodable};
use crate::Result;
use crate::measure::lists::{fill, push};

const LOSSLESS_FRAME: u8 = 0xC3;
const HUFFMAN_TABLES: u8 = 0xC4;
const SCAN: u8 = 0xDA;
const RESTART_INTERVAL: u8 = 0xDD;
/// Codes up to this long are found in one look-up, in a table that stays in the first cache.
const QUICK_BITS: u32 = 11;

/// The marker segments up to the first scan. JPEG-LS has them too.
pub struct Headers<'a> {
    segments: Vec<(u8, &'a [u8])>,
    pub scan: &'a [u8],
    coded: &'a [u8],
}

impl<'a> Headers<'a> {
    pub fn read(stream: &'a [u8]) -> Result<Self> {
        let (mut rest, mut segments) = (stream.strip_prefix(b"\xFF\xD8").ok_or_else(undecodable)?, Vec::new());
        loop {
            let (marker, length) = match *rest {
                [0xFF, 0xFF, ..] => (None, 1),
                [0xFF, marker, high, low, ..] => (Some(marker), 2 + usize::from(u16::from_be_bytes([high, low]))),
                _ => return Err(undecodable()),
            };
            let body = rest.split_off(..length).ok_or_else(undecodable)?.get(4..).unwrap_or_default();
            match marker {
                Some(SCAN) => return Ok(Self { segments, scan: body, coded: rest }),
                Some(marker) => push(&mut segments, (marker, body))?,
                None => {}
            }
        }
    }

    fn all(&self, marker: u8) -> impl Iterator<Item = &'a [u8]> {
        self.segments.iter().filter(move |segment| segment.0 == marker).map(|segment| segment.1)
    }

    /// The bits of a sample, from a frame header that must agree with the image.
    pub fn precision(&self, marker: u8, format: FrameFormat) -> Result<u32> {
        let mut frames = self.all(marker);
        let (Some(&[bits @ 2..=16, a, b, c, d, 1, ..]), None) = (frames.next(), frames.next()) else {
            return Err(undecodable());
        };
        check([[a, b], [c, d]].map(|side| usize::from(u16::from_be_bytes(side))) == [format.rows, format.columns])?;
        Ok(bits.into())
    }
}

/// A code's length, and the category that it stands for: the bits in the difference.
#[derive(Clone, Copy, Default)]
struct Code {
    length: u8,
    category: u8,
}

struct Huffman {
    /// By the next bits. A length of 0 marks a longer code.
    quick: Box<[Code; 1 << QUICK_BITS]>,
    /// Each code after the least 16 bits that lie beyond it, in order.
    all: Vec<(u32, Code)>,
}

impl Huffman {
    fn new(headers: &Headers, number: u8) -> Result<Self> {
        let mut chosen = None;
        for mut tables in headers.all(HUFFMAN_TABLES) {
            while let Some(head) = tables.split_off(..17) {
                let count: usize = head[1..].iter().map(|&count| usize::from(count)).sum();
                let categories = tables.split_off(..count).ok_or_else(undecodable)?;
                chosen = if head[0] == number { Some((&head[1..], categories)) } else { chosen };
            }
        }
        let (counts, categories) = chosen.ok_or_else(undecodable)?;
        let lengths = (1..).zip(counts).flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let (mut table, mut start) = (Self { quick: Box::new([Code::default(); _]), all: Vec::new() }, 0);
        for (length, &category) in lengths.zip(categories) {
            let (code, end) = (Code { length, category }, start + (1 << (16 - length)));
            check(end <= 1 << 16 && category <= 16)?;
            if u32::from(length) <= QUICK_BITS {
                table.quick[start >> (16 - QUICK_BITS)..end >> (16 - QUICK_BITS)].fill(code);
            }
            table.all.push((end as u32, code));
            start = end;
        }
        Ok(table)
    }

    #[cold]
    fn long_code(&self, next_16: u32) -> Option<Code> {
        self.all.get(self.all.partition_point(|entry| entry.0 <= next_16)).map(|entry| entry.1)
    }

    /// Reads a row of differences, and gives the new position in bits. `data` ends in eight spare bytes.
    fn read_row(&self, data: &[u8], mut position: usize, row: &mut [u16]) -> Option<usize> {
        // The next bits are the highest of `bits`, of which `held` are good. A sample takes at most 31.
        let (mut bits, mut held) = (0_u64, 0);
        for difference in row {
            if held < 31 {
                bits = u64::from_be_bytes(*data.get(position / 8..)?.first_chunk()?) << (position % 8);
                held = 57;
            }
            let mut code = self.quick[(bits >> (64 - QUICK_BITS)) as usize];
            if code.length == 0 {
                code = self.long_code((bits >> 48) as u32)?;
            }
            // Category 16 has one difference, and so no more bits.
            let extra = u32::from(code.category & 15);
            let value = ((bits << code.length >> 32) >> (32 - extra)) as u16;
            let is_negative = value < (1 << extra >> 1);
            *difference = value.wrapping_sub(if is_negative { (1 << extra) - 1 } else { 0 })
                | u16::from(code.category & 16) << 11;
            let taken = u32::from(code.length) + extra;
            (bits, held, position) = (bits << taken, held - taken, position + taken as usize);
        }
        (position <= 8 * (data.len() - 8)).then_some(position)
    }
}

/// Moves the data before the next marker to `plain`, without its stuffed zeros, and gives that marker.
fn unstuff(coded: &mut &[u8], plain: &mut Vec<u8>) -> Result<Option<u8>> {
    plain.clear();
    plain.try_reserve(coded.len() + 8)?;
    let marker = loop {
        let clean =
            coded.as_chunks::<32>().0.iter().take_while(|block| !block.iter().fold(false, |any, &b| any | (b == 0xFF)));
        let clean = 32 * clean.count();
        let length = coded[clean..].iter().position(|&byte| byte == 0xFF).map_or(coded.len(), |at| clean + at);
        plain.extend_from_slice(coded.split_off(..length).unwrap_or_default());
        let fill = coded.iter().take_while(|&&byte| byte == 0xFF).count();
        match coded.split_off(..fill + 1).and_then(<[u8]>::last) {
            Some(0) => plain.push(0xFF),
            marker => break marker.copied(),
        }
    };
    plain.extend([0; 8]);
    Ok(marker)
}

/// Turns a row's differences into samples.
fn predict(row: &mut [u16], above: &[u16], predictor: u8, first: u16) {
    row[0] = row[0].wrapping_add(first);
    let mut left = row[0];
    if predictor == 1 {
        for sample in &mut row[1..] {
            left = left.wrapping_add(*sample);
            *sample = left;
        }
        return;
    }
    for (sample, pair) in row[1..].iter_mut().zip(above.windows(2)) {
        let [a, b, c] = [left, pair[1], pair[0]].map(i32::from);
        let prediction = match predictor {
            2 => b,
            3 => c,
            4 => a + b - c,
            5 => a + ((b - c) >> 1),
            6 => b + ((a - c) >> 1),
            _ => (a + b) >> 1,
        };
        left = sample.wrapping_add(prediction as u16);
        *sample = left;
    }
}

pub fn decode(stream: &[u8], format: FrameFormat, words: &mut [[u8; 2]]) -> Result<()> {
    let headers = Headers::read(stream)?;
    let precision = headers.precision(LOSSLESS_FRAME, format)?;
    let [1, _, table, predictor @ 1..=7, _, point_transform] = *headers.scan else { return Err(undecodable()) };
    let (huffman, shift) = (Huffman::new(&headers, table >> 4)?, u32::from(point_transform & 15));
    let interval = headers.all(RESTART_INTERVAL).last().and_then(<[u8]>::first_chunk);
    let interval = interval.map(|&count| usize::from(u16::from_be_bytes(count))).filter(|&count| count > 0);
    let interval = interval.unwrap_or(words.len());
    check(shift < precision && interval % format.columns == 0)?;

    let (mut coded, mut plain, mut row, mut above) = (headers.coded, Vec::new(), Vec::new(), Vec::new());
    fill(&mut row, format.columns, 0)?;
    fill(&mut above, format.columns, 0)?;
    let mut marker = None;
    for (number, band) in words.chunks_mut(interval).enumerate() {
        check(number == 0 || marker == Some(0xD0 + ((number - 1) % 8) as u8))?;
        marker = unstuff(&mut coded, &mut plain)?;
        let mut position = 0;
        for (at, words) in band.chunks_mut(format.columns).enumerate() {
            position = huffman.read_row(&plain, position, &mut row).ok_or_else(undecodable)?;
            match at {
                0 => predict(&mut row, &above, 1, 1 << (precision - shift - 1)),
                _ => predict(&mut row, &above, predictor, above[0]),
            }
            words.iter_mut().zip(&row).for_each(|(word, sample)| *word = (sample << shift).to_ne_bytes());
            std::mem::swap(&mut row, &mut above);
        }
    }
    Ok(())
}
