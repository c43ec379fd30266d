//! The gradient's magnitude, and the filters that look at one voxel.

use crate::Result;
use crate::numeric::make_room;
use crate::radiomics::{Filter, Mask, Totals, Volume};

/// These are scaled by the largest magnitude in the image, so that they keep its range.
pub fn needs_peak(filter: Filter) -> bool {
    matches!(filter, Filter::Square | Filter::SquareRoot | Filter::Logarithm | Filter::Exponential)
}

pub fn pointwise(filter: Filter, image: &Totals, original: &[f64], values: &mut Vec<f64>) -> Result<()> {
    let (peak, all) = (image.max.max(-image.min), original.iter());
    make_room(values, original.len())?;
    match filter {
        Filter::Square => {
            let scale = 1.0 / peak.sqrt();
            values.extend(all.map(|value| (scale * value) * (scale * value)));
        }
        Filter::SquareRoot => values.extend(all.map(|&value| (value.abs() * peak).sqrt().copysign(value))),
        Filter::Logarithm => {
            let scale = peak / (peak + 1.0).ln();
            values.extend(all.map(|&value| (value.abs() + 1.0).ln().copysign(value) * scale));
        }
        _ => {
            let scale = peak.ln() / peak;
            values.extend(all.map(|value| (scale * value).exp()));
        }
    }
    Ok(())
}

/// By central differences, with the image's edge repeated.
pub fn gradient(volume: &Volume, mask: &Mask, values: &mut Vec<f64>) -> Result<()> {
    let Volume { voxels, extent, spacing, .. } = volume;
    let beside = |axis: usize, at: usize| [at.max(extent.start[axis] + 1) - 1, (at + 1).min(extent.end[axis] - 1)];
    let (scale, mut rows) = (spacing.map(|mm| 0.5 / mm), Vec::new());
    make_room(values, mask.count)?;
    for span in &mask.spans {
        let (before, after, len) = (beside(0, span.start)[0], beside(0, span.end - 1)[1], span.len());
        rows.clear();
        for columns in [before..before + 1, span.start..span.end, after..after + 1] {
            voxels.read(columns, span.j, span.k, &mut rows)?;
        }
        for (j, k) in beside(1, span.j).map(|j| (j, span.k)).into_iter().chain(beside(2, span.k).map(|k| (span.j, k))) {
            voxels.read(span.start..span.end, j, k, &mut rows)?;
        }
        let pairs = [[0, 2], [len + 2, 2 * len + 2], [3 * len + 2, 4 * len + 2]];
        values.extend((0..len).map(|i| {
            let slopes = [0, 1, 2].map(|axis| (rows[pairs[axis][1] + i] - rows[pairs[axis][0] + i]) * scale[axis]);
            // pyradiomics holds this image in single precision, which decides values at the edge of a bin.
            f64::from(slopes.iter().map(|slope| slope * slope).sum::<f64>().sqrt() as f32)
        }));
    }
    Ok(())
}
