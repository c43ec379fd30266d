//! Contours and shapes as segments.

use libc::size_t;

use super::segmentation::{add, roirisk_segmentation};
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::pointers::{array, fixed_array};
use crate::measure::Drawing;

/// Adds a closed planar polygon to a segment. `points` is `count` x 3, in LPS. A segment's polygons and ellipses must
/// be parallel. A voxel belongs to it when its centre lies within an odd number of those of one plane, so one inside
/// another is a hole. `depth_mm` is the spacing of the slices that were drawn on, or 0 for the planes' least gap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_polygon(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    points: *const f64,
    count: size_t,
    depth_mm: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, _| {
        to.draw(segment, Drawing::Polygon { points: array(points.cast(), count, "points")?, depth_mm })
    })
}

/// The same for an ellipse. `centre` has 3 values. `semi_axes` is 2 x 3: the steps from the centre to an end of each
/// axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_ellipse(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    centre: *const f64,
    semi_axes: *const f64,
    depth_mm: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, _| {
        let (centre, semi_axes) = (fixed_array(centre, "centre")?, fixed_array(semi_axes.cast(), "semi_axes")?);
        to.draw(segment, Drawing::Ellipse { centre, semi_axes, depth_mm })
    })
}

/// Makes a segment of the voxels whose centres lie in a sphere. `centre` has 3 values, in LPS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_sphere(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    centre: *const f64,
    radius_mm: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, _| {
        to.draw(segment, Drawing::Sphere { centre: fixed_array(centre, "centre")?, radius_mm })
    })
}
