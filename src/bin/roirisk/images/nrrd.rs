//! NRRD, with the segments of 3D Slicer's .seg.nrrd. A fuzz target includes this file and voxels.rs by path.

use super::voxels::{Layout, Voxels};
use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;
use roirisk::measure::{Content, MAX_SEGMENTS, PixelType, Placement, Rescale, Segmentation};
use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::str::FromStr;

const MAX_HEADER_BYTES: u64 = 16 << 20;

pub struct Nrrd {
    pub voxels: Voxels,
    pairs: BTreeMap<String, String>,
}

#[derive(Default)]
struct Header {
    /// `name: value`, by the name in lower case and without spaces.
    fields: BTreeMap<String, String>,
    /// `key:=value`
    pairs: BTreeMap<String, String>,
}

/// `open` gives the data file that a detached header names.
pub fn read<R: BufRead>(mut source: R, open: impl FnOnce(&str) -> Result<R>) -> Result<Nrrd> {
    let header = Header::read(&mut source)?;
    for skip in ["byte skip", "line skip"] {
        ensure!(header.get(skip).is_none_or(|n| n == "0"), "its '{skip}' is not supported; save it as one .nrrd file");
    }
    if let Some(name) = header.get("data file") {
        source = open(name)?;
    }
    let mut sizes: Vec<usize> = numbers(header.need("sizes")?.split_whitespace(), "sizes")?;
    let directions = vectors(header.need("space directions")?, "space directions")?;
    let axes: Vec<_> = directions.iter().flatten().collect();
    ensure!(
        axes.len() == 3 && directions.len() == sizes.len() && sizes.len() <= 4,
        "it must have three axes in space and at most one more, each with a size and a direction"
    );
    let layer_axis = directions.iter().position(Option::is_none).unwrap_or(3);
    sizes.resize(4, 1);
    let sizes = [sizes[0], sizes[1], sizes[2], sizes[3]];

    let kind = header.pixel_type()?;
    let encoding = header.need("encoding")?.to_lowercase();
    let is_text = ["ascii", "text", "txt"].contains(&encoding.as_str());
    let layout = Layout::new(if is_text { PixelType::F64 } else { kind }, sizes, layer_axis)?;
    let bytes = match encoding.as_str() {
        "raw" => layout.read(source, header.is_big_endian(kind)?)?,
        "gzip" | "gz" => layout.read(MultiGzDecoder::new(source), header.is_big_endian(kind)?)?,
        _ if is_text => read_text(source, &layout)?,
        _ => bail!("its encoding {encoding:?} is not supported; save it as raw or gzip"),
    };
    let placement = header.placement([*axes[0], *axes[1], *axes[2]])?;
    Ok(Nrrd { voxels: Voxels { layout, bytes, placement, rescale: Rescale::default() }, pairs: header.pairs })
}

fn read_text(source: impl BufRead, layout: &Layout) -> Result<Vec<u8>> {
    let text = std::io::read_to_string(source.take(8 * layout.byte_count as u64)).context("its voxels are not text")?;
    let values: Vec<f64> = numbers(text.split([' ', '\t', '\r', '\n', ',']).filter(|word| !word.is_empty()), "voxels")?;
    ensure!(8 * values.len() == layout.byte_count, "its {} values do not match its sizes", values.len());
    Ok(values.into_iter().flat_map(f64::to_ne_bytes).collect())
}

impl Header {
    fn read(source: impl BufRead) -> Result<Self> {
        let (mut header, mut source) = (Self::default(), source.take(MAX_HEADER_BYTES));
        let mut lines = source.by_ref().split(b'\n');
        ensure!(lines.next().transpose()?.is_some_and(|line| line.starts_with(b"NRRD000")), "it is not an NRRD file");
        for line in lines {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_end_matches('\r');
            match line.split_once(':') {
                _ if line.is_empty() => break,
                _ if line.starts_with('#') => {}
                Some((name, value)) if value.starts_with(' ') => {
                    let earlier = header.fields.insert(field_key(name), value.trim().into());
                    ensure!(earlier.is_none(), "its header has the field {name:?} twice");
                }
                _ => {
                    let (key, value) = line.split_once(":=").context("a line of its header is damaged")?;
                    let value = value.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>();
                    header.pairs.insert(key.into(), value.join("\\"));
                }
            }
        }
        ensure!(source.limit() > 0, "its header is over the limit of {MAX_HEADER_BYTES} bytes");
        Ok(header)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.fields.get(&field_key(name)).map(String::as_str)
    }

    fn need(&self, name: &str) -> Result<&str> {
        self.get(name).with_context(|| format!("its header has no '{name}'; save it with its full geometry"))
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
            _ => bail!("its type {name:?} is not a number; save one real number a voxel"),
        })
    }

    fn is_big_endian(&self, kind: PixelType) -> Result<bool> {
        match self.get("endian").map(str::to_lowercase).as_deref() {
            Some("big") => Ok(true),
            Some("little") => Ok(false),
            _ if kind.width() == 1 => Ok(false),
            _ => bail!("its header must say 'endian: little' or 'endian: big'"),
        }
    }

    fn placement(&self, axes: [[f64; 3]; 3]) -> Result<Placement> {
        let to_lps = match self.need("space")?.to_lowercase().as_str() {
            "left-posterior-superior" | "lps" => [1.0, 1.0, 1.0],
            "right-anterior-superior" | "ras" => [-1.0, -1.0, 1.0],
            "left-anterior-superior" | "las" => [1.0, -1.0, 1.0],
            space => bail!("its space {space:?} is not the patient's; save it in LPS, RAS or LAS"),
        };
        let mut to_mm = [1.0; 3];
        for (scale, unit) in to_mm.iter_mut().zip(self.get("space units").unwrap_or("").split_whitespace()) {
            *scale = match unit.trim_matches('"') {
                "mm" | "" => 1.0,
                "cm" => 10.0,
                "m" => 1000.0,
                "um" | "µm" | "micron" | "microns" => 0.001,
                unit => bail!("its space unit {unit:?} is unknown; save it in mm"),
            };
        }
        let [Some(origin)] = vectors(self.need("space origin")?, "space origin")?[..] else {
            bail!("its 'space origin' must be one vector");
        };
        let row = |r: usize| [axes[0][r], axes[1][r], axes[2][r], origin[r]].map(|v| v * to_lps[r] * to_mm[r]);
        Ok(Placement::Lps([0, 1, 2].map(row)))
    }
}

fn field_key(name: &str) -> String {
    name.to_lowercase().replace(' ', "")
}

fn numbers<'a, T: FromStr>(words: impl Iterator<Item = &'a str>, field: &str) -> Result<Vec<T>> {
    words.map(|word| word.trim().parse().ok().with_context(|| format!("a number in its {field} is damaged"))).collect()
}

/// Reads `none (1,0,0) (0, 1, 0)`.
fn vectors(text: &str, field: &str) -> Result<Vec<Option<[f64; 3]>>> {
    let (mut rest, mut vectors) = (text, Vec::new());
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("none") {
            vectors.push(None);
            rest = after.trim_start();
            continue;
        }
        let damaged = || format!("its '{field}' must be vectors of three numbers");
        let (inside, after) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).with_context(damaged)?;
        vectors.push(Some(numbers(inside.split(','), field)?.try_into().ok().with_context(damaged)?));
        rest = after.trim_start();
    }
    Ok(vectors)
}

impl Nrrd {
    /// Adds Slicer's segments, or, if the file describes none, its values as `plain`.
    pub fn add_to(&self, segmentation: &mut Segmentation, plain: Content) -> Result<()> {
        let index = |key: &String| key.strip_prefix("Segment")?.strip_suffix("_ID")?.parse::<u16>().ok();
        let indices: Vec<u32> = self.pairs.keys().filter_map(index).map(u32::from).collect();
        ensure!(indices.len() <= MAX_SEGMENTS, "it has more segments than the limit of {MAX_SEGMENTS}");
        if indices.is_empty() {
            ensure!(self.voxels.layers() == 1, "it holds several volumes but names no segments; save one label map");
            return Ok(segmentation.add(&self.voxels.image(0)?, plain)?);
        }
        let mut layers = BTreeMap::<u32, Vec<(u32, u32)>>::new();
        for index in indices {
            let text = |key: &str| self.pairs.get(&format!("Segment{index}_{key}")).map(String::as_str);
            let whole = |key: &str, absent: u32| {
                let value = text(key).map_or(Ok(absent), |text| text.trim().parse());
                value.with_context(|| format!("its Segment{index}_{key} is not a whole number"))
            };
            // Before Slicer 4.11, each segment had a layer to itself.
            let (layer, value) = (whole("Layer", index)?, whole("LabelValue", 1)?);
            let number = if self.voxels.layers() == 1 { value } else { index + 1 };
            layers.entry(layer).or_default().push((value, number));
            segmentation.describe(number, text("Name").unwrap_or(""))?;
            let entry = text("Tags").unwrap_or("").split('|').find_map(|tag| tag.strip_prefix("TerminologyEntry:"));
            // The terminology's name, then the category and the type, each as scheme^value^meaning.
            for code in entry.unwrap_or("").split('~').skip(1).take(2) {
                if let [scheme, value, meaning] = code.split('^').collect::<Vec<_>>()[..] {
                    segmentation.add_code(number, scheme, value, meaning)?;
                }
            }
        }
        for (&layer, pairs) in &layers {
            segmentation.add(&self.voxels.image(layer as usize)?, Content::Layer(pairs))?;
        }
        Ok(())
    }
}
