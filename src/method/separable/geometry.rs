//! What the spatial kernels ask of the coordinates.

use crate::cohort::{Cohort, distance};
use crate::method::Kernel;
use crate::numeric::summary::{arg_max, quantile};
use crate::setting::PLAIN;
use crate::{Error, ErrorKind, Result, require};
use nalgebra::Vector3;

/// Room for coordinates that were rounded in a table.
const PLANE_TOLERANCE_MM: f64 = 0.1;
/// The median distance is taken from a sample beyond this many pairs.
const MOST_PAIRS: usize = 10_000_000;

pub fn coincident() -> Error {
    let message = format!(
        "two ROIs have the same position, so the spatial correlation is not positive definite; \
                   correct the coordinates, or train without {PLAIN}"
    );
    Error::new(ErrorKind::Numerical, message)
}

/// The circular kernel is positive definite in a plane only.
pub fn check_plane(kernel: Kernel, xyz: &[f64]) -> Result<()> {
    if kernel != Kernel::Circular || xyz.len() <= 9 {
        return Ok(());
    }
    let point =
        |roi: usize| Vector3::from_column_slice(&xyz[3 * roi..3 * roi + 3]) - Vector3::from_column_slice(&xyz[..3]);
    let points = || (0..xyz.len() / 3).map(point);
    let along = point(arg_max(points().map(|point| point.norm())));
    let normal = along.cross(&point(arg_max(points().map(|point| along.cross(&point).norm()))));
    require!(
        points().all(|point| normal.dot(&point).abs() <= PLANE_TOLERANCE_MM * normal.norm()),
        Numerical,
        "a patient's ROIs are not in one plane, where alone the circular kernel is positive definite; \
         train with the spherical or exponential kernel"
    );
    Ok(())
}

/// Checks the coordinates of a training cohort, and gives the median distance between two ROIs of an exam.
pub fn median_distance(cohort: &Cohort, kernel: Kernel, plain: bool) -> Result<f64> {
    let Some(xyz) = cohort.xyz_mm() else { return Ok(0.0) };
    let pairs: usize = cohort.exams().iter().map(|exam| exam.rows.len() * (exam.rows.len() - 1) / 2).sum();
    let mut distances = Vec::new();
    for (index, exam) in cohort.exams().iter().enumerate() {
        let at = |error: Error, row: usize| error.at_roi(cohort.source_rows()[row]);
        check_plane(kernel, &xyz[3 * exam.rows.start..3 * exam.rows.end])
            .map_err(|error| at(error, exam.rows.start))?;
        for (row, other) in exam.rows.clone().flat_map(|row| (exam.rows.start..row).map(move |other| (row, other))) {
            let apart = distance(xyz, row, other);
            if plain && apart == 0.0 {
                return Err(at(coincident(), row));
            }
            if index % (pairs / MOST_PAIRS + 1) == 0 && apart > 0.0 {
                distances.push(apart);
            }
        }
    }
    Ok(if distances.is_empty() { 0.0 } else { quantile(&mut distances, 0.5) })
}
