//! What the spatial kernels ask of the coordinates.

use crate::method::Kernel;
use crate::numeric::summary::arg_max;
use crate::setting::PLAIN;
use crate::{Error, ErrorKind, Result, require};
use nalgebra::Vector3;

/// Room for coordinates that were rounded in a table.
const PLANE_TOLERANCE_MM: f64 = 0.1;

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
