//! A DICOM file as a view of its bytes. Nothing is allocated for what a length declares, and nothing recurses.

use super::charset::Charset;
use super::tags::{self, Tag};
use crate::measure::lists::{collect, push};
use crate::{Error, ErrorKind, Result, require};
use std::borrow::Cow;
use std::io::Read;

/// Sequences within sequences. Real files have under ten.
const MAX_NESTING: usize = 64;
/// Bytes of a deflated file once it is inflated.
const MAX_INFLATED: u64 = 1 << 30;
/// Bytes of a name, a code or a few numbers. The standard allows 64 characters for each.
const MAX_VALUE: usize = 4096;

const ITEM: u32 = 0xFFFE_E000;
const ITEM_END: u32 = 0xFFFE_E00D;
const SEQUENCE_END: u32 = 0xFFFE_E0DD;
const UNDEFINED: u32 = u32::MAX;
/// The value representations that have a length of four bytes.
pub const LONG_VRS: [&[u8; 2]; 13] =
    [b"OB", b"OD", b"OF", b"OL", b"OV", b"OW", b"SQ", b"SV", b"UC", b"UN", b"UR", b"UT", b"UV"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Syntax {
    is_explicit: bool,
    is_big_endian: bool,
}

pub struct Instance<'a> {
    /// The Transfer Syntax UID, or "" if the file has no header.
    pub transfer_syntax: String,
    body: Cow<'a, [u8]>,
}

/// Attributes, whose sequences are opened only when they are asked for.
#[derive(Clone, Default)]
pub struct DataSet<'a> {
    /// By tag.
    elements: Vec<Element<'a>>,
    syntax: Syntax,
    charset: Charset,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    code: u32,
    /// `None` in implicit VR.
    pub vr: Option<[u8; 2]>,
    pub value: &'a [u8],
    pub has_length: bool,
}

struct Cursor<'a>(&'a [u8]);

fn damaged() -> Error {
    Error::new(ErrorKind::InvalidData, "it is damaged or cut short; copy it again")
}

/// Whether a file that starts with these 132 bytes is DICOM, with or without its preamble.
pub fn is_dicom(start: &[u8]) -> bool {
    start.get(128..132) == Some(b"DICM")
        || matches!(start, [b'D', b'I', b'C', b'M', 2, 0, ..] | [2 | 8, 0, _, 0, _, _, _, _, ..])
        || matches!(start, [0, 8, 0, _, b'A'..=b'Z', b'A'..=b'Z', ..])
}

impl<'a> Instance<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        require!(is_dicom(bytes), InvalidData, "it is not a DICOM file; pass each instance whole, as it is stored");
        let marked = bytes.get(128..).and_then(|rest| rest.strip_prefix(b"DICM")).or(bytes.strip_prefix(b"DICM"));
        let mut cursor = Cursor(marked.unwrap_or(bytes));
        let mut header = DataSet { syntax: Syntax { is_explicit: true, is_big_endian: false }, ..DataSet::default() };
        while cursor.0.starts_with(&[2, 0]) {
            push(&mut header.elements, cursor.element(header.syntax)?)?;
        }
        header.elements.sort_unstable_by_key(|element| element.code);
        let (transfer_syntax, mut body) = (header.text(tags::TransferSyntaxUID), Cow::Borrowed(cursor.0));
        if transfer_syntax == "1.2.840.10008.1.2.1.99" {
            let mut inflated = Vec::new();
            let mut source = flate2::bufread::DeflateDecoder::new(cursor.0).take(MAX_INFLATED + 1);
            source.read_to_end(&mut inflated).map_err(|error| match error.kind() {
                std::io::ErrorKind::OutOfMemory => Error::new(ErrorKind::OutOfMemory, "out of memory; free some"),
                _ => damaged(),
            })?;
            require!(source.limit() > 0, LimitExceeded, "it inflates past the limit of {MAX_INFLATED} bytes");
            body = inflated.into();
        }
        Ok(Self { transfer_syntax, body })
    }

    pub fn data_set(&self) -> Result<DataSet<'_>> {
        // Some files misstate their syntax, and the first element shows it.
        let is_explicit = self.body.get(4..6).is_some_and(|vr| vr.iter().all(u8::is_ascii_uppercase));
        let is_big_endian = match self.transfer_syntax.as_str() {
            "" => self.body.starts_with(&[0, 8]),
            stated => stated == "1.2.840.10008.1.2.2",
        };
        DataSet::parse(&self.body, Syntax { is_explicit, is_big_endian }, Charset::default())
    }
}

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(damaged)
    }

    fn whole(&mut self, width: usize, syntax: Syntax) -> Result<u32> {
        Ok(unsigned(self.take(width)?, syntax) as u32)
    }

    /// An element without its value, and the length that it declares.
    fn head(&mut self, syntax: Syntax) -> Result<(Element<'a>, u32)> {
        let code = self.whole(2, syntax)? << 16 | self.whole(2, syntax)?;
        let vr = self.0.first_chunk().copied();
        let vr = vr.filter(|vr| syntax.is_explicit && code >> 16 != 0xFFFE && vr.iter().all(u8::is_ascii_uppercase));
        let (skipped, width) = vr.map_or((0, 4), |vr| if LONG_VRS.contains(&&vr) { (4, 4) } else { (2, 2) });
        self.take(skipped)?;
        let length = self.whole(width, syntax)?;
        Ok((Element { code, vr, value: &[], has_length: length != UNDEFINED }, length))
    }

    fn element(&mut self, syntax: Syntax) -> Result<Element<'a>> {
        let (element, length) = self.head(syntax)?;
        if element.has_length {
            return Ok(Element { value: self.take(length as usize)?, ..element });
        }
        // A sequence and its item are a level each. Within an element of VR UN, all is in implicit VR.
        let (start, mut depth, mut implicit_from) = (self.0, 1, element.is_unknown().then_some(1));
        loop {
            let passed = start.len() - self.0.len();
            let (inner, length) = self.head(if implicit_from.is_some() { Syntax::default() } else { syntax })?;
            if matches!(inner.code, ITEM_END | SEQUENCE_END) {
                depth -= 1;
                implicit_from = implicit_from.filter(|&from| from <= depth);
            } else if inner.has_length {
                self.take(length as usize)?;
            } else {
                depth += 1;
                implicit_from = implicit_from.or(inner.is_unknown().then_some(depth));
                require!(depth <= 2 * MAX_NESTING, LimitExceeded, "its sequences nest past the limit of {MAX_NESTING}");
            }
            if depth == 0 {
                return Ok(Element { value: &start[..passed], ..element });
            }
        }
    }
}

fn unsigned(bytes: &[u8], syntax: Syntax) -> u64 {
    let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
    if syntax.is_big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rev().fold(0, shift_in) }
}

impl<'a> Element<'a> {
    fn is_unknown(&self) -> bool {
        self.vr == Some(*b"UN")
    }

    fn parts(&self, syntax: Syntax) -> Result<Vec<&'a [u8]>> {
        let (mut cursor, mut parts) = (Cursor(self.value), Vec::new());
        while !cursor.0.is_empty() {
            let item = cursor.element(syntax)?;
            match item.code {
                ITEM => push(&mut parts, item.value)?,
                ITEM_END | SEQUENCE_END => {}
                _ => return Err(damaged()),
            }
        }
        Ok(parts)
    }

    /// The offset table of compressed pixel data, then its fragments.
    pub fn fragments(&self) -> Result<Vec<&'a [u8]>> {
        self.parts(Syntax::default())
    }
}

impl<'a> DataSet<'a> {
    fn parse(bytes: &'a [u8], syntax: Syntax, charset: Charset) -> Result<Self> {
        let (mut cursor, mut set) = (Cursor(bytes), Self { elements: Vec::new(), syntax, charset });
        let content = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        // What follows the pixels is padding or a signature, and at times rubbish.
        while bytes.len() - cursor.0.len() < content
            && set.elements.last().is_none_or(|e| e.code != tags::PixelData.code)
        {
            push(&mut set.elements, cursor.element(syntax)?)?;
        }
        set.elements.sort_unstable_by_key(|element| element.code);
        if set.has(tags::SpecificCharacterSet) {
            set.charset = Charset::named(&set.text(tags::SpecificCharacterSet));
        }
        Ok(set)
    }

    pub fn get(&self, tag: Tag) -> Option<Element<'a>> {
        self.elements.binary_search_by_key(&tag.code, |element| element.code).ok().map(|at| self.elements[at])
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.get(tag).is_some_and(|element| !element.value.is_empty())
    }

    pub fn is_big_endian(&self) -> bool {
        self.syntax.is_big_endian
    }

    /// "" if absent.
    pub fn text(&self, tag: Tag) -> String {
        let bytes = self.get(tag).map_or(&[][..], |element| element.value);
        self.charset.decode(&bytes[..bytes.len().min(MAX_VALUE)]).trim_matches([' ', '\0']).into()
    }

    pub fn items(&self, tag: Tag) -> Result<Vec<Self>> {
        let Some(element) = self.get(tag) else { return Ok(Vec::new()) };
        let (syntax, mut items) = (if element.is_unknown() { Syntax::default() } else { self.syntax }, Vec::new());
        for bytes in element.parts(syntax)? {
            push(&mut items, Self::parse(bytes, syntax, self.charset)?)?;
        }
        Ok(items)
    }

    /// The items at the end of a path of sequences.
    pub fn nested(&self, path: &[Tag]) -> Result<Vec<Self>> {
        let mut level = self.items(path[0])?;
        for &tag in &path[1..] {
            let mut next = Vec::new();
            level
                .iter()
                .try_for_each(|item| item.items(tag)?.into_iter().try_for_each(|item| push(&mut next, item)))?;
            level = next;
        }
        Ok(level)
    }

    /// Empty if absent.
    pub fn all_numbers(&self, tag: Tag) -> Result<Vec<f64>> {
        let Some(element) = self.get(tag) else { return Ok(Vec::new()) };
        let syntax = if element.is_unknown() { Syntax::default() } else { self.syntax };
        let binary = |width: usize, value: fn(u64) -> f64| {
            collect(element.value.chunks_exact(width).map(|bytes| value(unsigned(bytes, syntax))))
        };
        match &element.vr.filter(|_| !element.is_unknown()).unwrap_or(tag.vr) {
            b"US" => binary(2, |bits| bits as f64),
            b"SS" => binary(2, |bits| f64::from(bits as i16)),
            b"UL" => binary(4, |bits| bits as f64),
            b"SL" => binary(4, |bits| f64::from(bits as i32)),
            b"FL" => binary(4, |bits| f32::from_bits(bits as u32).into()),
            b"FD" => binary(8, f64::from_bits),
            _ => {
                let text = str::from_utf8(element.value).unwrap_or("?").trim_matches([' ', '\0']);
                let numbers = collect(text.split_terminator('\\').map(|word| word.trim().parse().unwrap_or(f64::NAN)))?;
                require!(
                    numbers.iter().all(|n| n.is_finite()),
                    InvalidData,
                    "its {tag} is not numbers; export it again"
                );
                Ok(numbers)
            }
        }
    }

    /// `None` if absent or empty.
    pub fn numbers<const N: usize>(&self, tag: Tag) -> Result<Option<[f64; N]>> {
        let is_short = self.get(tag).is_none_or(|element| element.value.len() <= MAX_VALUE);
        require!(is_short, InvalidData, "its {tag} is too long for {N} number(s); export it again");
        let numbers = self.all_numbers(tag)?;
        require!(
            [0, N].contains(&numbers.len()),
            InvalidData,
            "its {tag} does not hold {N} number(s); export it again"
        );
        Ok(numbers.try_into().ok())
    }

    pub fn number(&self, tag: Tag) -> Result<Option<f64>> {
        Ok(self.numbers(tag)?.map(|[number]| number))
    }

    pub fn need<const N: usize>(&self, tag: Tag) -> Result<[f64; N]> {
        let absent = || Error::new(ErrorKind::InvalidData, format!("its {tag} is absent; export the original"));
        self.numbers(tag)?.ok_or_else(absent)
    }

    pub fn whole(&self, tag: Tag) -> Result<u32> {
        let [number] = self.need(tag)?;
        require!(f64::from(number as u32) == number, InvalidData, "its {tag} is not a whole number; export it again");
        Ok(number as u32)
    }
}
