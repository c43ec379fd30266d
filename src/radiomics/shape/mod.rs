//! Features of the mask alone.

mod cubes;
mod diameters;

use super::columns::Wanted;
use super::{Class, Mask};
use crate::Result;
use crate::numeric::linalg::eigen;
use nalgebra::{DMatrix, Matrix3, Vector3};
use std::f64::consts::PI;

pub const NAMES: [&str; 14] = [
    "Elongation",
    "Flatness",
    "LeastAxisLength",
    "MajorAxisLength",
    "Maximum2DDiameterColumn",
    "Maximum2DDiameterRow",
    "Maximum2DDiameterSlice",
    "Maximum3DDiameter",
    "MeshVolume",
    "MinorAxisLength",
    "Sphericity",
    "SurfaceArea",
    "SurfaceVolumeRatio",
    "VoxelVolume",
];
const OF_MESH: [&str; 4] = ["MeshVolume", "Sphericity", "SurfaceArea", "SurfaceVolumeRatio"];

pub fn features(mask: &Mask, spacing: [f64; 3], wanted: &Wanted) -> Result<[f64; NAMES.len()]> {
    let [major, minor, least] = principal_variances(mask, spacing)?.map(f64::sqrt);
    let (mut mesh, mut diameters) = (cubes::Mesh { area: f64::NAN, volume: f64::NAN }, [f64::NAN; 4]);
    if wanted.any_of(Class::Shape, &OF_MESH) {
        mesh = cubes::mesh(mask, spacing)?;
    }
    if wanted.any_of(Class::Shape, &NAMES[4..8]) {
        diameters = diameters::diameters(mask, spacing)?;
    }
    let [at_one_i, at_one_j, at_one_k, in_space] = diameters;
    Ok([
        minor / major,
        least / major,
        4.0 * least,
        4.0 * major,
        at_one_j,
        at_one_i,
        at_one_k,
        in_space,
        mesh.volume,
        4.0 * minor,
        (36.0 * PI * mesh.volume * mesh.volume).cbrt() / mesh.area,
        mesh.area,
        mesh.area / mesh.volume,
        mask.count as f64 * spacing.iter().product::<f64>(),
    ])
}

/// Of the voxels' centres, largest first.
fn principal_variances(mask: &Mask, spacing: [f64; 3]) -> Result<[f64; 3]> {
    let spans = mask.spans.iter().map(|span| {
        (span.len() as f64, Vector3::new((span.start + span.end - 1) as f64 / 2.0, span.j as f64, span.k as f64))
    });
    let count = mask.count as f64;
    let mean = spans.clone().map(|(len, centre)| centre * len).sum::<Vector3<f64>>() / count;
    let mut scatter = Matrix3::zeros();
    for (len, centre) in spans {
        scatter += (centre - mean) * (centre - mean).transpose() * len;
        scatter[(0, 0)] += len * (len * len - 1.0) / 12.0;
    }
    let (variances, _) = eigen(DMatrix::from_fn(3, 3, |a, b| scatter[(a, b)] * spacing[a] * spacing[b] / count))?;
    // A flat ROI leaves rounding in the last, whose root would not be small.
    Ok([0, 1, 2].map(|at| if variances[at] > 1e-14 * variances[0] { variances[at] } else { 0.0 }))
}
