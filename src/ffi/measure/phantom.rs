//! A test of a host's wiring, from voxels.

use libc::{c_char, size_t};

use super::measured::roirisk_measured;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::model::roirisk_model;
use crate::ffi::pointers::{Output, create, element, give, give_all, object, release};
use crate::ffi::texts::Texts;
use crate::measure::Phantom;

/// A small, made-up exam for a model's maps. Load it into the viewer, measure it there as any exam, and pass the result
/// to `roirisk_phantom_check`. It never changes. Release it with `roirisk_phantom_free`.
pub struct roirisk_phantom {
    phantom: Phantom,
    names: Texts,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_new(
    model: *const roirisk_model,
    phantom: *mut *mut roirisk_phantom,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let make = || {
        let phantom = Phantom::of(object(model, "model")?.model.card())?;
        Ok(roirisk_phantom { names: Texts::new(phantom.segments.iter().map(|segment| &segment.1))?, phantom })
    };
    guard(error, || create(phantom, "phantom", make))
}

/// 3 values: the columns, rows and slices of the label map and of every map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_size(
    phantom: *const roirisk_phantom,
    size: *mut size_t,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        object(phantom, "phantom").and_then(|_| give_all(size, capacity, "size", Phantom::SIZE.into_iter()))
    })
}

/// 12 values in LPS, as for `roirisk_image_set_affine`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_affine(
    phantom: *const roirisk_phantom,
    affine: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(affine, capacity, "affine", object(phantom, "phantom")?.phantom.affine.as_flattened().iter().copied())
    })
}

/// The stored values of the card's map number `map`, and their rescale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_map(
    phantom: *const roirisk_phantom,
    map: size_t,
    voxels: *mut i16,
    capacity: size_t,
    slope: *mut f64,
    intercept: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let map = element(&object(phantom, "phantom")?.phantom.maps, map, "map")?;
        let (slope, intercept) = (Output::new(slope, 1, "slope")?, Output::new(intercept, 1, "intercept")?);
        give_all(voxels, capacity, "voxels", map.stored.iter().copied())?;
        slope.fill([map.rescale.slope]);
        intercept.fill([map.rescale.intercept]);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_labels(
    phantom: *const roirisk_phantom,
    voxels: *mut u16,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(voxels, capacity, "voxels", object(phantom, "phantom")?.phantom.labels.iter().copied()))
}

/// The name to give the segment of a label, so that the model chooses it. It is empty if none is needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_segment_name(
    phantom: *const roirisk_phantom,
    label: u32,
    name: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let roirisk_phantom { phantom, names } = object(phantom, "phantom")?;
        let place = phantom.segments.iter().position(|segment| u32::from(segment.0) == label);
        give(name, "name", place.map_or(Ok(c"".as_ptr()), |place| names.pointer(place))?)
    })
}

/// The measurements that it must give.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_expected(
    phantom: *const roirisk_phantom,
    measured: *mut *mut roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let measure = || roirisk_measured::new(object(phantom, "phantom")?.phantom.expected()?);
    guard(error, || create(measured, "measured", measure))
}

/// Fails unless the host got those measurements. The message names the mistake if it is a usual one: a swapped map, a
/// reversed axis, a wrong pixel type, byte order, rescale or space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_check(
    phantom: *const roirisk_phantom,
    measured: *const roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || object(phantom, "phantom")?.phantom.check(&object(measured, "measured")?.table))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_phantom_free(phantom: *mut roirisk_phantom) {
    release(phantom);
}
