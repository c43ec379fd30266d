//! From a frame's stored values to real ones, with their unit.

use super::dataset::DataSet;
use super::frames::{Frame, Frames};
use super::tags::{self, Tag};
use crate::measure::{PixelType, RealWorld, Rescale};
use crate::{Result, require};

/// Spellings of one unit, in lower case and without blanks or carets. The first is the one that is used.
const SPELLINGS: [(&str, &[&str]); 7] = [
    ("", &["us", "1", "none", "nounits", "normalized", "[arb'u]"]),
    ("HU", &["hu", "[hnsf'u]"]),
    (BECQUERELS, &["bqml", "bq/ml", "{bqml}"]),
    (SUV, &["suvbw", "gml", "g/ml", "{suvbw}g/ml", "g/ml{suvbw}"]),
    ("mm2/s", &["mm2/s"]),
    ("10-3.mm2/s", &["10-3mm2/s", "10-3.mm2/s", "um2/ms"]),
    ("um2/s", &["um2/s", "10-6mm2/s", "10-6.mm2/s"]),
];
pub const BECQUERELS: &str = "Bq/ml";
pub const SUV: &str = "SUVbw";

pub struct Mapping {
    pub real_world: RealWorld,
    pub unit: String,
}

impl Mapping {
    pub fn scale(&mut self, factor: f64, unit: &str) {
        let Rescale { slope, intercept } = self.real_world.rescale;
        self.real_world.rescale = Rescale { slope: slope * factor, intercept: intercept * factor };
        self.unit = unit.into();
    }
}

/// One spelling for each unit that has several.
pub fn unit_named(name: &str) -> String {
    let plain = name.to_lowercase().replace([' ', '^', '*'], "").replace(['µ', 'μ'], "u").replace('²', "2");
    match SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&plain.as_str())) {
        Some((unit, _)) => (*unit).into(),
        None => name.chars().filter(|c| c.is_ascii_graphic() && *c != ';').take(64).collect(),
    }
}

pub fn mapping(frame: Frame) -> Result<Mapping> {
    let object = frame.frames.object;
    require!(
        !object.has(tags::ModalityLUTSequence) && !object.has(tags::DoseGridScaling),
        InvalidData,
        "a modality lookup table or dose scaling is not supported; save the mapped values as an image"
    );
    let mappings = frame.items(tags::RealWorldValueMappingSequence)?;
    let Some(mapping) = mappings.first() else {
        return frame.read(tags::PixelValueTransformationSequence, |set| {
            let slope = set.number(tags::RescaleSlope)?.unwrap_or(1.0);
            let rescale = Rescale { slope, intercept: set.number(tags::RescaleIntercept)?.unwrap_or(0.0) };
            let mut unit = unit_named(&if object.has(tags::Units) {
                object.text(tags::Units)
            } else {
                set.text(tags::RescaleType)
            });
            if unit == SUV && object.has(tags::SUVType) {
                unit = unit_named(&format!("SUV{}", object.text(tags::SUVType).to_lowercase()));
            }
            Ok(Mapping { real_world: RealWorld { rescale, first: f64::NEG_INFINITY, last: f64::INFINITY }, unit })
        });
    };
    require!(
        mappings.len() == 1 && !mapping.has(tags::RealWorldValueLUTData),
        InvalidData,
        "its real-world value map is a table or one of several; save the mapped values as an image"
    );
    let ([slope], [intercept]) =
        (mapping.need(tags::RealWorldValueSlope)?, mapping.need(tags::RealWorldValueIntercept)?);
    let [first, last] = mapped_range(mapping, frame.frames)?;
    let is_short = mapping.get(tags::MeasurementUnitsCodeSequence).is_some_and(|codes| codes.value.len() < 1024);
    let codes = if is_short { mapping.items(tags::MeasurementUnitsCodeSequence)? } else { Vec::new() };
    let unit = codes.first().map_or(String::new(), |code| unit_named(&code_value(code)));
    Ok(Mapping { real_world: RealWorld { rescale: Rescale { slope, intercept }, first, last }, unit })
}

pub fn code_value(code: &DataSet) -> String {
    code.text(tags::CodeValue) + &code.text(tags::LongCodeValue)
}

fn mapped_range(mapping: &DataSet, frames: &Frames) -> Result<[f64; 2]> {
    let first = mapping.number(tags::DoubleFloatRealWorldValueFirstValueMapped)?;
    if let (Some(first), Some(last)) = (first, mapping.number(tags::DoubleFloatRealWorldValueLastValueMapped)?) {
        // A pixel in single precision may round past a bound in double.
        let rounded = |bound: f64| if frames.format.kind == PixelType::F32 { f64::from(bound as f32) } else { bound };
        return Ok([first.min(rounded(first)), last.max(rounded(last))]);
    }
    // Sixteen bits cannot bound wider pixels. Writers that try cut off the fractions, or wrap around.
    let bounds =
        (mapping.number(tags::RealWorldValueFirstValueMapped)?, mapping.number(tags::RealWorldValueLastValueMapped)?);
    let ((Some(first), Some(last)), 1..=2) = (bounds, frames.format.kind.width()) else {
        return Ok([f64::NEG_INFINITY, f64::INFINITY]);
    };
    let [as_pixels, otherwise] =
        [true, false].map(|same| [first, last].map(|bound| word(bound, frames.format.is_signed() == same)));
    Ok(if as_pixels[0] <= as_pixels[1] { as_pixels } else { otherwise })
}

/// Sixteen bits, whose sign implicit VR does not give and many writers get wrong.
fn word(stated: f64, is_signed: bool) -> f64 {
    if is_signed { f64::from(stated as i32 as i16) } else { f64::from(stated as i32 as u16) }
}

/// The stored values that only fill the image out to its rectangle.
pub fn padding(frames: &Frames) -> Result<Option<[f64; 2]>> {
    let (value, limit) = match frames.format.kind {
        PixelType::F32 => (tags::FloatPixelPaddingValue, tags::FloatPixelPaddingRangeLimit),
        PixelType::F64 => (tags::DoubleFloatPixelPaddingValue, tags::DoubleFloatPixelPaddingRangeLimit),
        _ => (tags::PixelPaddingValue, tags::PixelPaddingRangeLimit),
    };
    let stored = |stated| if frames.holds_floats() { stated } else { word(stated, frames.format.is_signed()) };
    let read = |tag: Tag| frames.object.number(tag).map(|stated| stated.map(stored));
    let Some(value) = read(value)? else { return Ok(None) };
    let limit = read(limit)?.unwrap_or(value);
    Ok(Some([value.min(limit), value.max(limit)]))
}
