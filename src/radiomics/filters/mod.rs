//! The filtered images. Each gives the values of an ROI's voxels, and reads only as far around them as it needs.

mod laplacian;
mod simple;
mod wavelet;

pub use laplacian::{fits_laplacian, laplacian};
pub use simple::{gradient, needs_peak, pointwise};
pub use wavelet::Wavelets;

use super::{Filter, Reach, Voxels};
use crate::Result;
use crate::numeric::lanes::{LANES, padded};
use crate::numeric::make_room;
use std::ops::Range;

/// Scratch memory. The filters share it, since fresh pages cost more than the arithmetic on them.
pub type Buffers = [Vec<f64>; 8];

pub fn reach(filter: Filter) -> Reach {
    match filter {
        Filter::Log(sigma) => Reach { mm: laplacian::TAIL_SIGMAS * sigma, voxels: 1, wrapped: 0 },
        Filter::Wavelet { .. } => Reach { mm: 0.0, voxels: wavelet::AFTER, wrapped: wavelet::AFTER },
        Filter::Gradient => Reach { mm: 0.0, voxels: 1, wrapped: 0 },
        _ => Reach::default(),
    }
}

/// Reads part of a slice, with each row padded to whole vectors.
pub fn read_plane(
    voxels: &dyn Voxels,
    columns: Range<usize>,
    rows: Range<usize>,
    k: usize,
    plane: &mut Vec<f64>,
) -> Result<()> {
    make_room(plane, padded(columns.len()) * rows.len())?;
    for j in rows {
        voxels.read(columns.clone(), j, k, plane)?;
        plane.resize(padded(plane.len()), 0.0);
    }
    Ok(())
}

/// Both sides are whole vectors long.
pub fn transpose(input: &[f64], width: usize, output: &mut [f64]) {
    let height = input.len() / width;
    for (band, rows) in input.chunks_exact(LANES * width).enumerate() {
        let rows: [&[f64]; LANES] = std::array::from_fn(|row| &rows[row * width..][..width]);
        for (column, target) in (0..width).zip(output.chunks_exact_mut(height)) {
            target[band * LANES..][..LANES].copy_from_slice(&rows.map(|row| row[column]));
        }
    }
}
