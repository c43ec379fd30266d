//! What a viewer needs to draw an ROI.

use libc::size_t;

use super::image::roirisk_image;
use super::measured::roirisk_measured;
use crate::Result;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{give, give_all, object};
use crate::measure::Run;
use crate::measure::lists::collect;

/// ROIs x 3: a point within each ROI, in LPS. The centroid of a ring or a crescent is not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_inside_mm(
    measured: *const roirisk_measured,
    xyz_mm: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let points = collect(object(measured, "measured")?.table.rois.iter().flat_map(|roi| roi.inside_mm))?;
        give_all(xyz_mm, capacity, "xyz_mm", points.into_iter())
    })
}

unsafe fn runs_of(measured: *const roirisk_measured, roi: usize, image: *const roirisk_image) -> Result<Vec<Run>> {
    let image = object(image, "image")?;
    object(measured, "measured")?.table.voxels(roi, image.placement()?, image.size)
}

unsafe fn edges_of(measured: *const roirisk_measured, roi: usize, slice: *const roirisk_image) -> Result<Vec<f64>> {
    let slice = object(slice, "slice")?;
    let loops = object(measured, "measured")?.table.edges(roi, slice.placement()?, slice.size)?;
    collect(loops.iter().flat_map(|points| points.as_flattened().iter().copied().chain([f64::NAN; 2])))
}

/// The number of runs that `roirisk_measured_runs` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_run_count(
    measured: *const roirisk_measured,
    roi: size_t,
    image: *const roirisk_image,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", runs_of(measured, roi, image)?.len()))
}

/// The voxels of any slice or volume whose centres lie in an ROI. On a map they are those that were measured. `runs`
/// receives runs x 4 values: the slice, the row, the first column, and the column after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_runs(
    measured: *const roirisk_measured,
    roi: size_t,
    image: *const roirisk_image,
    runs: *mut u32,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let found = runs_of(measured, roi, image)?.into_iter();
        let values = collect(found.flat_map(|run| [run.slice, run.row, run.start, run.end]))?;
        give_all(runs, capacity, "runs", values.into_iter())
    })
}

/// The number of points that `roirisk_measured_edges` gives. It is 0 if the slice misses the ROI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_edge_count(
    measured: *const roirisk_measured,
    roi: size_t,
    slice: *const roirisk_image,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", edges_of(measured, roi, slice)?.len() / 2))
}

/// An ROI's outline on any slice. `points` receives points x 2 values, as for `roirisk_measured_outline`: a closed
/// loop for each island and hole, and after each loop a point of two NaNs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_edges(
    measured: *const roirisk_measured,
    roi: size_t,
    slice: *const roirisk_image,
    points: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(points, capacity, "points", edges_of(measured, roi, slice)?.into_iter()))
}
