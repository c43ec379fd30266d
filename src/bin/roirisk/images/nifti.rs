//! NIfTI-1, plain or gzipped.

use super::voxels::{Layout, Voxels};
use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;
use nalgebra::{Quaternion, UnitQuaternion};
use nifti::{Endianness, NiftiHeader};
use roirisk::measure::{PixelType, Placement, Rescale};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

type Affine = [[f64; 4]; 3];

const HEADER_BYTES: u64 = 348;

/// Which of a file's two affines counts, where it has both.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Form {
    Sform,
    Qform,
}

/// Tools differ on which affine they trust, so a mask may have been drawn by either. Where a file's two disagree, or
/// it has none, it is read only in a way that puts all the case's files on one grid.
pub fn choose_form(files: &[&Path], all_are_nifti: bool, chosen: Option<Form>) -> Result<Form> {
    let header = |file: &&Path| open(file).map(|opened| opened.0).with_context(|| file.display().to_string());
    let headers = files.iter().map(header).collect::<Result<Vec<_>>>()?;
    let fits = |form: &Form| {
        let on_first_grid = |h: &NiftiHeader| {
            h.dim[1..3] == headers[0].dim[1..3] && agree(&affine(h, *form), &affine(&headers[0], *form))
        };
        all_are_nifti && headers.iter().all(on_first_grid)
    };
    let fitting = [Form::Sform, Form::Qform].into_iter().find(fits);
    for (file, header) in files.iter().zip(&headers).filter(|_| fitting.is_none()) {
        ensure!(
            header.sform_code > 0 || header.qform_code > 0,
            "{}: it has neither a qform nor an sform, so it cannot be aligned; copy the geometry from its image",
            file.display()
        );
        ensure!(
            chosen.is_some() || agree(&affine(header, Form::Sform), &affine(header, Form::Qform)),
            "{}: its qform and sform disagree; say which is right with --nifti-form",
            file.display()
        );
    }
    Ok(chosen.or(fitting).unwrap_or(Form::Sform))
}

pub fn read(path: &Path, form: Form) -> Result<Voxels> {
    let (header, mut source) = open(path)?;
    let kind = match header.datatype {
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
        code => bail!("its data type {code} is colour, complex or unknown; save one real number a voxel"),
    };
    let dim = header.dim().context("its dimensions are damaged")?;
    ensure!(dim.iter().skip(3).all(|&size| size == 1), "it holds several volumes; save the one to measure by itself");
    let size = |axis: usize| dim.get(axis).map_or(1, |&size| usize::from(size));
    let layout = Layout::new(kind, [size(0), size(1), size(2), 1], 3)?;
    // The standard reads a smaller offset as 352.
    let skip = (header.vox_offset as u64).max(HEADER_BYTES + 4) - HEADER_BYTES;
    std::io::copy(&mut source.by_ref().take(skip), &mut std::io::sink())?;
    let bytes = layout.read(source, header.endianness == Endianness::Big)?;
    // A slope of 0 or NaN is how writers say that there is no scaling.
    let (slope, intercept) = (f64::from(header.scl_slope), f64::from(header.scl_inter));
    let rescale = if slope == 0.0 || slope.is_nan() { Rescale::default() } else { Rescale { slope, intercept } };
    Ok(Voxels { layout, bytes, placement: Placement::Ras(affine(&header, form)), rescale })
}

fn open(path: &Path) -> Result<(NiftiHeader, Box<dyn Read>)> {
    let mut file = BufReader::new(std::fs::File::open(path)?);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let mut source: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let header = NiftiHeader::from_reader(&mut source).ok().filter(|header| &header.magic == b"n+1\0");
    Ok((header.context("it is not a single-file NIfTI-1 image; convert NIfTI-2 and Analyze files to that")?, source))
}

/// To RAS mm.
fn affine(header: &NiftiHeader, form: Form) -> Affine {
    let spacing = [1, 2, 3].map(|axis| match f64::from(header.pixdim[axis]) {
        0.0 if axis > usize::from(header.dim[0]) => 1.0,
        spacing => spacing.abs(),
    });
    let rows = if header.sform_code > 0 && (form == Form::Sform || header.qform_code <= 0) {
        [header.srow_x, header.srow_y, header.srow_z].map(|row| row.map(f64::from))
    } else if header.qform_code > 0 {
        let [b, c, d] = [header.quatern_b, header.quatern_c, header.quatern_d].map(f64::from);
        // Near a half turn, the rest is only the rounding of single precision.
        let rest = Some(1.0 - b * b - c * c - d * d).filter(|&rest| rest > 1e-7).unwrap_or(0.0);
        let turn = UnitQuaternion::from_quaternion(Quaternion::new(rest.sqrt(), b, c, d)).to_rotation_matrix();
        let [i, j, k] = spacing;
        let k = if header.pixdim[0] < 0.0 { -k } else { k };
        let origin = [header.quatern_x, header.quatern_y, header.quatern_z];
        [0, 1, 2].map(|r| [turn[(r, 0)] * i, turn[(r, 1)] * j, turn[(r, 2)] * k, origin[r].into()])
    } else {
        [[-spacing[0], 0.0, 0.0, 0.0], [0.0, -spacing[1], 0.0, 0.0], [0.0, 0.0, spacing[2], 0.0]]
    };
    let to_mm = match header.xyzt_units & 7 {
        1 => 1000.0,
        3 => 0.001,
        _ => 1.0,
    };
    rows.map(|row| row.map(|value| value * to_mm))
}

/// A quaternion in single precision holds a direction only to about a thousandth.
fn agree(a: &Affine, b: &Affine) -> bool {
    let length = |c: usize| a.iter().map(|row| row[c] * row[c]).sum::<f64>().sqrt();
    let slack = [2e-3 * length(0), 2e-3 * length(1), 2e-3 * length(2), 0.05 * length(0).min(length(1))];
    a.iter().zip(b).all(|(a, b)| (0..4).all(|c| (a[c] - b[c]).abs() <= slack[c]))
}
