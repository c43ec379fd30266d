//! ITK's MetaImage: .mha, or .mhd with a data file.

use super::voxels::{Array, Voxels, damaged, invalid, numbers};
use crate::measure::{PixelType, Placement, Rescale};
use crate::{Result, fail, require};
use flate2::bufread::{GzDecoder, ZlibDecoder};
use std::collections::BTreeMap;
use std::io::BufRead;

const MAX_HEADER_BYTES: u64 = 1 << 20;
/// The last field of a header.
const DATA_FILE: &str = "ElementDataFile";

struct Header(BTreeMap<String, String>);

/// `open` gives the data file that a detached header names.
pub fn read<R: BufRead>(mut source: R, open: impl FnOnce(&str) -> Result<R>) -> Result<Voxels> {
    let header = Header::read(&mut source)?;
    let data_file = header.text(&[DATA_FILE]);
    require!(
        header.is_true(&["BinaryData"]) != Some(false)
            && ["", "0"].contains(&header.text(&["HeaderSize"]))
            && !data_file.starts_with("LIST")
            && !data_file.contains('%'),
        InvalidData,
        "voxels as text, in several files or after a HeaderSize are not supported; save it as one .mha file"
    );
    if !data_file.eq_ignore_ascii_case("LOCAL") {
        source = open(data_file)?;
    }
    let sizes: Vec<usize> = numbers(header.text(&["DimSize"]).split_whitespace(), "DimSize")?;
    let channels: Vec<usize> = numbers(header.text(&["ElementNumberOfChannels"]).split_whitespace(), "channels")?;
    let array = match (&sizes[..], &channels[..]) {
        (&[i, j, k], &[layers @ (2..)]) => Array::new(header.pixel_type()?, [layers, i, j, k], 0),
        (&[i, j, k], [] | [1]) => Array::new(header.pixel_type()?, [i, j, k, 1], 3),
        (&[i, j, k, layers], [] | [1]) => Array::new(header.pixel_type()?, [i, j, k, layers], 3),
        _ => fail!(InvalidData, "it must have three axes in space and at most one more"),
    }?;
    let is_big_endian = header.is_true(&["BinaryDataByteOrderMSB", "ElementByteOrderMSB"]) == Some(true);
    let bytes = match header.is_true(&["CompressedData"]) {
        Some(true) if source.fill_buf().map_err(damaged)?.starts_with(&[0x1f, 0x8b]) => {
            array.read(GzDecoder::new(source), is_big_endian)
        }
        Some(true) => array.read(ZlibDecoder::new(source), is_big_endian),
        _ => array.read(source, is_big_endian),
    }?;
    // ITK ignores the fields for rescaling, and so do the masks and models that were made with it.
    Ok(Voxels { array, bytes, placement: header.placement(sizes.len())?, rescale: Rescale::default() })
}

impl Header {
    fn read(source: impl BufRead) -> Result<Self> {
        let (mut fields, mut lines) = (BTreeMap::new(), source.take(MAX_HEADER_BYTES).split(b'\n'));
        while !fields.contains_key(DATA_FILE) {
            let line = lines.next().ok_or_else(|| invalid("it is not a MetaImage, or its header is cut short"))?;
            if let Some((name, value)) = String::from_utf8_lossy(&line.map_err(damaged)?).split_once('=') {
                fields.insert(name.trim().into(), value.trim().into());
            }
        }
        Ok(Self(fields))
    }

    /// The field that has any of these names, or "".
    fn text(&self, names: &[&str]) -> &str {
        names.iter().find_map(|&name| self.0.get(name)).map_or("", String::as_str)
    }

    fn is_true(&self, names: &[&str]) -> Option<bool> {
        self.text(names).chars().next().map(|first| "Tt1".contains(first))
    }

    fn pixel_type(&self) -> Result<PixelType> {
        Ok(match self.text(&["ElementType"]).trim_end_matches("_ARRAY") {
            "MET_CHAR" => PixelType::I8,
            "MET_UCHAR" => PixelType::U8,
            "MET_SHORT" => PixelType::I16,
            "MET_USHORT" => PixelType::U16,
            "MET_INT" | "MET_LONG" => PixelType::I32,
            "MET_UINT" | "MET_ULONG" => PixelType::U32,
            "MET_LONG_LONG" => PixelType::I64,
            "MET_ULONG_LONG" => PixelType::U64,
            "MET_FLOAT" => PixelType::F32,
            "MET_DOUBLE" => PixelType::F64,
            _ => fail!(InvalidData, "its ElementType is not a number; save one real number a voxel"),
        })
    }

    fn placement(&self, axes: usize) -> Result<Placement> {
        let field = |names: &[&str], count: usize| {
            let values: Vec<f64> = numbers(self.text(names).split_whitespace(), names[0])?;
            require!([0, count].contains(&values.len()), InvalidData, "its {} must be {count} numbers", names[0]);
            Ok::<_, crate::Error>(move |at: usize| values.get(at).copied())
        };
        let origin = field(&["Offset", "Position", "Origin"], axes)?;
        let spacing = field(&["ElementSpacing", "ElementSize"], axes)?;
        let directions = field(&["TransformMatrix", "Rotation", "Orientation"], axes * axes)?;
        let step = |axis: usize, r: usize| {
            directions(axis * axes + r).unwrap_or(f64::from(axis == r)) * spacing(axis).unwrap_or(1.0)
        };
        Ok(Placement::Lps([0, 1, 2].map(|r| [step(0, r), step(1, r), step(2, r), origin(r).unwrap_or(0.0)])))
    }
}
