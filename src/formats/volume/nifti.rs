//! NIfTI-1, plain or gzipped.

use super::voxels::{Array, Voxels, damaged, invalid};
use crate::measure::{PixelType, Placement, Rescale};
use crate::setting::NIFTI_FORM;
use crate::{Result, fail, require};
use flate2::bufread::MultiGzDecoder;
use nalgebra::{Quaternion, UnitQuaternion};
use std::io::{BufRead, Read};

type Affine = [[f64; 4]; 3];

/// With the four bytes that say whether extensions follow.
const HEADER_BYTES: usize = 352;
/// Names are looked for in this much of the extensions.
const EXTENSION_BYTES: u64 = 4 << 20;

/// Which of a file's two affines counts, where it has both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Sform,
    Qform,
}

impl std::str::FromStr for Form {
    type Err = crate::Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "sform" => Ok(Self::Sform),
            "qform" => Ok(Self::Qform),
            _ => fail!(InvalidArgument, "{NIFTI_FORM} must be sform or qform"),
        }
    }
}

pub struct Header {
    bytes: [u8; HEADER_BYTES],
    is_big_endian: bool,
}

/// Tools differ on which affine they trust, so a mask may have been drawn by either. Where a file's two disagree, or
/// it has none, it is read only in a way that puts all the case's files on one grid.
pub fn choose_form(files: &[(String, Header)], all_are_nifti: bool, chosen: Option<Form>) -> Result<Form> {
    let fits = |form: &Form| {
        let on_first_grid = |(_, header): &(String, Header)| {
            header.size()[..3] == files[0].1.size()[..3] && agree(&header.affine(*form), &files[0].1.affine(*form))
        };
        all_are_nifti && files.iter().all(on_first_grid)
    };
    let fitting = [Form::Sform, Form::Qform].into_iter().find(fits);
    for (name, header) in files.iter().filter(|_| fitting.is_none()) {
        require!(
            header.has(Form::Sform) || header.has(Form::Qform),
            InvalidData,
            "{name}: it has neither a qform nor an sform, so it cannot be aligned; copy the geometry from its image"
        );
        require!(
            chosen.is_some() || agree(&header.affine(Form::Sform), &header.affine(Form::Qform)),
            InvalidData,
            "{name}: its qform and sform disagree; say which is right with {NIFTI_FORM}"
        );
    }
    Ok(chosen.or(fitting).unwrap_or(Form::Sform))
}

/// Gives the header, and the rest of the file.
pub fn open<'a>(mut file: impl BufRead + 'a) -> Result<(Header, Box<dyn Read + 'a>)> {
    let is_gzip = file.fill_buf().map_err(damaged)?.starts_with(&[0x1f, 0x8b]);
    let mut source: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = [0; HEADER_BYTES];
    require!(
        source.read_exact(&mut bytes).is_ok() && &bytes[344..348] == b"n+1\0",
        InvalidData,
        "it is not a single-file NIfTI-1 image; convert NIfTI-2 and Analyze files to that"
    );
    // The first of the dimensions is from 1 to 7.
    Ok((Header { bytes, is_big_endian: bytes[40] == 0 }, source))
}

/// Also gives the names of its labels.
pub fn read(file: impl BufRead, form: Form) -> Result<(Voxels, Vec<(u32, String)>)> {
    let (header, mut source) = open(file)?;
    let kind = match header.short(70) {
        2 => PixelType::U8,
        4 => PixelType::I16,
        8 => PixelType::I32,
        16 => PixelType::F32,
        64 => PixelType::F64,
        256 => PixelType::I8,
        512 => PixelType::U16,
        768 => PixelType::U32,
        1024 => PixelType::I64,
        1280 => PixelType::U64,
        code => fail!(InvalidData, "its data type {code} is colour, complex or unknown; save one real number a voxel"),
    };
    require!((1..=7).contains(&header.short(40)), InvalidData, "its dimensions are damaged");
    let array = Array::new(kind, header.size(), 3)?;
    // The standard reads a smaller offset as the header's length.
    let [offset, slope, intercept] = header.floats(108);
    let (mut gap, mut extensions) =
        (source.by_ref().take((offset as u64).saturating_sub(HEADER_BYTES as u64)), Vec::new());
    gap.by_ref().take(EXTENSION_BYTES).read_to_end(&mut extensions).map_err(damaged)?;
    std::io::copy(&mut gap, &mut std::io::sink()).map_err(damaged)?;
    let bytes = array.read(source, header.is_big_endian)?;
    // Writers say that there is no scaling with a 0 or a NaN.
    let intercept = if intercept.is_finite() { intercept } else { 0.0 };
    let rescale = if slope == 0.0 || !slope.is_finite() { Rescale::default() } else { Rescale { slope, intercept } };
    let voxels = Voxels { array, bytes, placement: Placement::Ras(header.affine(form)), rescale };
    Ok((voxels, label_names(&String::from_utf8_lossy(&extensions))?))
}

/// The label table of Connectome Workbench, which TotalSegmentator writes too: `<Label Key="1" ...>name</Label>`.
fn label_names(extensions: &str) -> Result<Vec<(u32, String)>> {
    let mut names = Vec::new();
    for label in extensions.split("<Label ").skip(1) {
        let read = || {
            let (attributes, name) = label.split_once("</Label>")?.0.split_once('>')?;
            let key = attributes.split_once("Key=")?.1.split(['"', '\'']).nth(1)?.trim().parse().ok()?;
            let literal = name.trim().strip_prefix("<![CDATA[").and_then(|name| name.strip_suffix("]]>"));
            let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
            let unescaped = || entities.iter().fold(name.to_owned(), |name, (entity, text)| name.replace(entity, text));
            Some((key, literal.map_or_else(unescaped, String::from)))
        };
        names.push(read().ok_or_else(|| invalid("the label table in its extension is damaged; save it again"))?);
    }
    Ok(names)
}

impl Header {
    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|n| self.bytes[at + if self.is_big_endian { N - 1 - n } else { n }])
    }

    fn short(&self, at: usize) -> i16 {
        i16::from_le_bytes(self.field(at))
    }

    fn floats<const N: usize>(&self, at: usize) -> [f64; N] {
        std::array::from_fn(|n| f32::from_le_bytes(self.field(at + 4 * n)).into())
    }

    fn has(&self, form: Form) -> bool {
        self.short(if form == Form::Sform { 254 } else { 252 }) > 0
    }

    /// The axes past the third count as one. Some writers give an unused axis the size 0.
    fn size(&self) -> [usize; 4] {
        let side =
            |axis: usize| if axis as i16 <= self.short(40) { usize::from(self.short(40 + 2 * axis) as u16) } else { 1 };
        [side(1), side(2), side(3), (4..=7).fold(1, |layers, axis| side(axis).max(1).saturating_mul(layers))]
    }

    /// To RAS mm.
    fn affine(&self, form: Form) -> Affine {
        let pixdim: [f64; 4] = self.floats(76);
        let spacing = [1, 2, 3].map(|axis| match pixdim[axis] {
            0.0 if axis as i16 > self.short(40) => 1.0,
            spacing => spacing.abs(),
        });
        let rows = if self.has(Form::Sform) && (form == Form::Sform || !self.has(Form::Qform)) {
            [280, 296, 312].map(|at| self.floats(at))
        } else if self.has(Form::Qform) {
            let ([b, c, d], origin) = (self.floats(256), self.floats::<3>(268));
            // Near a half turn, the rest is only the rounding of single precision.
            let rest = Some(1.0 - b * b - c * c - d * d).filter(|&rest| rest > 1e-7).unwrap_or(0.0);
            let turn = UnitQuaternion::from_quaternion(Quaternion::new(rest.sqrt(), b, c, d)).to_rotation_matrix();
            let [i, j, k] = spacing;
            let k = if pixdim[0] < 0.0 { -k } else { k };
            [0, 1, 2].map(|r| [turn[(r, 0)] * i, turn[(r, 1)] * j, turn[(r, 2)] * k, origin[r]])
        } else {
            [[-spacing[0], 0.0, 0.0, 0.0], [0.0, -spacing[1], 0.0, 0.0], [0.0, 0.0, spacing[2], 0.0]]
        };
        let to_mm = match self.bytes[123] & 7 {
            1 => 1000.0,
            3 => 0.001,
            _ => 1.0,
        };
        rows.map(|row| row.map(|value| value * to_mm))
    }
}

/// A quaternion in single precision holds a direction only to about a thousandth.
fn agree(a: &Affine, b: &Affine) -> bool {
    let length = |c: usize| a.iter().map(|row| row[c] * row[c]).sum::<f64>().sqrt();
    let slack = [2e-3 * length(0), 2e-3 * length(1), 2e-3 * length(2), 0.05 * length(0).min(length(1))];
    a.iter().zip(b).all(|(a, b)| (0..4).all(|c| (a[c] - b[c]).abs() <= slack[c]))
}
