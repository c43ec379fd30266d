//! NRRD, with the segments of 3D Slicer's .seg.nrrd.

use super::voxels::{Array, Voxels, damaged, invalid, numbers};
use crate::measure::lists::collect;
use crate::measure::{MAX_SEGMENTS, PixelType, Placement, Rescale, Segmentation};
use crate::{Result, fail, require};
use flate2::bufread::MultiGzDecoder;
use std::collections::BTreeMap;
use std::io::{BufRead, Read};

const MAX_HEADER_BYTES: u64 = 16 << 20;

#[derive(Default)]
struct Header {
    /// `name: value`, by the name in lower case and without spaces.
    fields: BTreeMap<String, String>,
    /// `key:=value`
    pairs: BTreeMap<String, String>,
}

/// `open` gives the data file that a detached header names. Also gives the header's own keys.
pub fn read<R: BufRead>(
    mut source: R,
    open: impl FnOnce(&str) -> Result<R>,
) -> Result<(Voxels, BTreeMap<String, String>)> {
    let header = Header::read(&mut source)?;
    for skip in ["byte skip", "line skip"] {
        require!(
            header.get(skip).is_none_or(|n| n == "0"),
            InvalidData,
            "its '{skip}' is not supported; save it as one .nrrd file"
        );
    }
    if let Some(name) = header.get("data file") {
        source = open(name)?;
    }
    let mut sizes: Vec<usize> = numbers(header.need("sizes")?.split_whitespace(), "sizes")?;
    let directions = vectors(header.need("space directions")?, "space directions")?;
    let axes: Vec<_> = directions.iter().flatten().collect();
    require!(
        axes.len() == 3 && directions.len() == sizes.len() && sizes.len() <= 4,
        InvalidData,
        "it must have three axes in space and at most one more, each with a size and a direction"
    );
    let layer_axis = directions.iter().position(Option::is_none).unwrap_or(3);
    sizes.resize(4, 1);
    let sizes = [sizes[0], sizes[1], sizes[2], sizes[3]];

    let kind = header.pixel_type()?;
    let encoding = header.need("encoding")?.to_lowercase();
    let is_text = ["ascii", "text", "txt"].contains(&encoding.as_str());
    let array = Array::new(if is_text { PixelType::F64 } else { kind }, sizes, layer_axis)?;
    let bytes = match encoding.as_str() {
        "raw" => array.read(source, header.is_big_endian(kind)?)?,
        "gzip" | "gz" => array.read(MultiGzDecoder::new(source), header.is_big_endian(kind)?)?,
        _ if is_text => read_text(source, &array)?,
        _ => fail!(InvalidData, "its encoding {encoding:?} is not supported; save it as raw or gzip"),
    };
    let placement = header.placement([*axes[0], *axes[1], *axes[2]])?;
    Ok((Voxels { array, bytes, placement, rescale: Rescale::default() }, header.pairs))
}

fn read_text(source: impl BufRead, array: &Array) -> Result<Vec<u8>> {
    let text = std::io::read_to_string(source.take(8 * array.byte_count as u64)).map_err(damaged)?;
    let values: Vec<f64> = numbers(text.split([' ', '\t', '\r', '\n', ',']).filter(|word| !word.is_empty()), "voxels")?;
    require!(8 * values.len() == array.byte_count, InvalidData, "its {} values do not match its sizes", values.len());
    collect(values.into_iter().flat_map(f64::to_ne_bytes))
}

impl Header {
    fn read(source: impl BufRead) -> Result<Self> {
        let (mut header, mut source) = (Self::default(), source.take(MAX_HEADER_BYTES));
        let mut lines = source.by_ref().split(b'\n');
        require!(
            lines.next().transpose().map_err(damaged)?.is_some_and(|line| line.starts_with(b"NRRD000")),
            InvalidData,
            "it is not an NRRD file"
        );
        for line in lines {
            let line = line.map_err(damaged)?;
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_end_matches('\r');
            match line.split_once(':') {
                _ if line.is_empty() => break,
                _ if line.starts_with('#') => {}
                Some((name, value)) if value.starts_with(' ') => {
                    let earlier = header.fields.insert(field_key(name), value.trim().into());
                    require!(earlier.is_none(), InvalidData, "its header has the field {name:?} twice");
                }
                _ => {
                    let (key, value) =
                        line.split_once(":=").ok_or_else(|| invalid("a line of its header is damaged"))?;
                    let value = value.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>();
                    header.pairs.insert(key.into(), value.join("\\"));
                }
            }
        }
        require!(source.limit() > 0, InvalidData, "its header is over the limit of {MAX_HEADER_BYTES} bytes");
        Ok(header)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.fields.get(&field_key(name)).map(String::as_str)
    }

    fn need(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| invalid(format!("its header has no '{name}'; save it with its full geometry")))
    }

    fn pixel_type(&self) -> Result<PixelType> {
        let name = self.need("type")?.to_lowercase();
        let plain = name.trim_end_matches("_t").trim_end_matches(" int").replace("unsigned ", "u").replace(' ', "");
        Ok(match plain.strip_prefix("signed").unwrap_or(&plain) {
            "char" | "int8" => PixelType::I8,
            "uchar" | "uint8" => PixelType::U8,
            "short" | "int16" => PixelType::I16,
            "ushort" | "uint16" => PixelType::U16,
            "" | "int" | "int32" => PixelType::I32,
            "unsigned" | "uint" | "uint32" => PixelType::U32,
            "longlong" | "int64" => PixelType::I64,
            "ulonglong" | "uint64" => PixelType::U64,
            "float" => PixelType::F32,
            "double" => PixelType::F64,
            _ => fail!(InvalidData, "its type {name:?} is not a number; save one real number a voxel"),
        })
    }

    fn is_big_endian(&self, kind: PixelType) -> Result<bool> {
        match self.get("endian").map(str::to_lowercase).as_deref() {
            Some("big") => Ok(true),
            Some("little") => Ok(false),
            _ if kind.width() == 1 => Ok(false),
            _ => fail!(InvalidData, "its header must say 'endian: little' or 'endian: big'"),
        }
    }

    fn placement(&self, axes: [[f64; 3]; 3]) -> Result<Placement> {
        // ITK names no space for a 4-D image, and means its own.
        let space = if self.get("space dimension") == Some("4") {
            self.get("space").unwrap_or("lps")
        } else {
            self.need("space")?
        };
        let to_lps = match space.to_lowercase().replace(['-', '_', ' '], "").trim_end_matches("time") {
            "leftposteriorsuperior" | "lps" | "lpst" | "scannerxyz" => [1.0, 1.0, 1.0],
            "rightanteriorsuperior" | "ras" | "rast" => [-1.0, -1.0, 1.0],
            "leftanteriorsuperior" | "las" | "last" => [1.0, -1.0, 1.0],
            _ => fail!(InvalidData, "its space {space:?} is not the patient's; save it in LPS, RAS or LAS"),
        };
        let mut to_mm = [1.0; 3];
        for (scale, unit) in to_mm.iter_mut().zip(self.get("space units").unwrap_or("").split_whitespace()) {
            *scale = match unit.trim_matches('"') {
                "mm" | "" => 1.0,
                "cm" => 10.0,
                "m" => 1000.0,
                "um" | "µm" | "micron" | "microns" => 0.001,
                unit => fail!(InvalidData, "its space unit {unit:?} is unknown; save it in mm"),
            };
        }
        let [Some(origin)] = vectors(self.need("space origin")?, "space origin")?[..] else {
            fail!(InvalidData, "its 'space origin' must be one vector");
        };
        let row = |r: usize| [axes[0][r], axes[1][r], axes[2][r], origin[r]].map(|v| v * to_lps[r] * to_mm[r]);
        Ok(Placement::Lps([0, 1, 2].map(row)))
    }
}

fn field_key(name: &str) -> String {
    name.to_lowercase().replace(' ', "")
}

/// Reads `none (1,0,0) (0, 1, 0)`. ITK gives a 4-D image vectors of four, whose last is time.
fn vectors(text: &str, field: &str) -> Result<Vec<Option<[f64; 3]>>> {
    let (mut rest, mut vectors) = (text, Vec::new());
    let damaged = || invalid(format!("its '{field}' must be vectors of three numbers"));
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("none") {
            vectors.push(None);
            rest = after.trim_start();
            continue;
        }
        let (inside, after) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(damaged)?;
        vectors.push(match numbers(inside.split(','), field)?[..] {
            [0.0, 0.0, 0.0, time] if time != 0.0 && field != "space origin" => None,
            [x, y, z] | [x, y, z, _] => Some([x, y, z]),
            _ => return Err(damaged()),
        });
        rest = after.trim_start();
    }
    Ok(vectors)
}

/// Names Slicer's segments. Gives, for each layer, its label values and the segments that they mark.
pub fn describe_segments(
    pairs: &BTreeMap<String, String>,
    layer_count: usize,
    segmentation: &mut Segmentation,
) -> Result<BTreeMap<u32, Vec<(u32, u32)>>> {
    let index = |key: &String| key.strip_prefix("Segment")?.strip_suffix("_ID")?.parse::<u16>().ok();
    let indices: Vec<u32> = pairs.keys().filter_map(index).map(u32::from).collect();
    require!(indices.len() <= MAX_SEGMENTS, LimitExceeded, "it has more segments than the limit of {MAX_SEGMENTS}");
    let mut layers = BTreeMap::<u32, Vec<(u32, u32)>>::new();
    for index in indices {
        let text = |key: &str| pairs.get(&format!("Segment{index}_{key}")).map(String::as_str);
        let whole = |key: &str, absent: u32| {
            let value = text(key).map_or(Ok(absent), |text| text.trim().parse());
            value.map_err(|_| invalid(format!("its Segment{index}_{key} is not a whole number")))
        };
        // Before Slicer 4.11, each segment had a layer to itself.
        let (layer, value) = (whole("Layer", index)?, whole("LabelValue", 1)?);
        require!(value > 0, InvalidData, "its Segment{index}_LabelValue must be above 0");
        let number = if layer_count == 1 { value } else { index + 1 };
        layers.entry(layer).or_default().push((value, number));
        segmentation.describe(number, text("Name").unwrap_or(""))?;
        segmentation.segment(number)?.stored_as = Some([layer, value]);
        let entry = text("Tags").unwrap_or("").split('|').find_map(|tag| tag.strip_prefix("TerminologyEntry:"));
        // The terminology's name, then the category and the type, each as scheme^value^meaning.
        for code in entry.unwrap_or("").split('~').skip(1).take(2) {
            if let [scheme, value, meaning] = code.split('^').collect::<Vec<_>>()[..] {
                segmentation.add_code(number, scheme, value, meaning)?;
            }
        }
    }
    Ok(layers)
}
