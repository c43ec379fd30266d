//! Gathering masks.

use libc::{c_char, c_void, size_t};

use super::image::{roirisk_image, view};
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{array, collected, create, object_mut, release, text};
use crate::ffi::progress::{Callback, roirisk_progress};
use crate::measure::{Content, MAX_SEGMENTS, Segmentation};
use crate::{Error, Progress, Result, require};

/// Numbered segments and their voxels. Masks may overlap. Each volume may have its own grid; slices share one, but may
/// come in any order and leave out empty ones. 0 and NaN are background. Once a mask has failed to be added, every
/// later use fails too, so that no part of a mask is taken for the whole. Release it with `roirisk_segmentation_free`.
#[derive(Default)]
pub struct roirisk_segmentation {
    segmentation: Segmentation,
    /// A mask may be refused here, before `Segmentation` could see it and remember that.
    failure: Option<Error>,
    pub(super) callback: Option<Callback>,
}

impl roirisk_segmentation {
    pub(super) fn whole(&self) -> Result<&Segmentation> {
        self.failure.clone().map_or(Ok(&self.segmentation), Err)
    }
}

pub(super) unsafe fn add(
    segmentation: *mut roirisk_segmentation,
    error: *mut *mut roirisk_error,
    add_to: impl FnOnce(&mut Segmentation, Progress) -> Result<()>,
) -> roirisk_status {
    guard(error, || {
        let handle = object_mut(segmentation, "segmentation")?;
        handle.whole()?;
        let outcome = Callback::during(handle.callback, |progress| add_to(&mut handle.segmentation, progress));
        outcome.inspect_err(|failure| handle.failure = Some(failure.clone()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_new(
    segmentation: *mut *mut roirisk_segmentation,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || create(segmentation, "segmentation", || Ok(roirisk_segmentation::default())))
}

/// Names a segment, before or after its voxels are added. This is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_set_name(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    name: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || object_mut(segmentation, "segmentation")?.segmentation.describe(segment, text(name, "name")?))
}

/// Gives a segment a lasting identity, such as a SEG's Tracking UID. See `roirisk_measured_ids`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_set_tracking_uid(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    uid: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || object_mut(segmentation, "segmentation")?.segmentation.track(segment, text(uid, "uid")?))
}

/// As `roirisk_scorer_set_progress`, for adding masks and for `roirisk_measurement_new`. Each call counts from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_set_progress(
    segmentation: *mut roirisk_segmentation,
    progress: roirisk_progress,
    user: *mut c_void,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        object_mut(segmentation, "segmentation")?.callback = Callback::new(progress, user);
        Ok(())
    })
}

/// Gives a segment one more code by which it can be chosen, such as "SCT", "4147007", "Mass".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_code(
    segmentation: *mut roirisk_segmentation,
    segment: u32,
    scheme: *const c_char,
    value: *const c_char,
    meaning: *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let segmentation = &mut object_mut(segmentation, "segmentation")?.segmentation;
        segmentation.add_code(segment, text(scheme, "scheme")?, text(value, "value")?, text(meaning, "meaning")?)
    })
}

/// Adds a label map, in which each whole number marks the segment of that number. `pixels` has `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_labels(
    segmentation: *mut roirisk_segmentation,
    image: *const roirisk_image,
    pixels: *const c_void,
    len: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, progress| to.add_watched(&view(image, pixels, len)?, Content::Labels, progress))
}

/// Adds one of several label maps that use the same values, such as 3D Slicer's layers. `values[n]` marks
/// `segments[n]`, for n below `count`, and other values are background.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_layer(
    segmentation: *mut roirisk_segmentation,
    image: *const roirisk_image,
    pixels: *const c_void,
    len: size_t,
    values: *const u32,
    segments: *const u32,
    count: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, progress| {
        require!(
            count <= MAX_SEGMENTS,
            LimitExceeded,
            "a layer of {count} segments is over the limit of {MAX_SEGMENTS}"
        );
        let (values, segments) = (array(values, count, "values")?, array(segments, count, "segments")?);
        let pairs = collected(values.iter().copied().zip(segments.iter().copied()))?;
        to.add_watched(&view(image, pixels, len)?, Content::Layer(&pairs), progress)
    })
}

/// Adds a mask, in which any positive whole number marks `segment`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_mask(
    segmentation: *mut roirisk_segmentation,
    image: *const roirisk_image,
    pixels: *const c_void,
    len: size_t,
    segment: u32,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, progress| {
        to.add_watched(&view(image, pixels, len)?, Content::Mask { segment }, progress)
    })
}

/// Adds a probability or an occupancy from 0 to `full`. A voxel belongs to `segment` from half of `full`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_add_fraction(
    segmentation: *mut roirisk_segmentation,
    image: *const roirisk_image,
    pixels: *const c_void,
    len: size_t,
    segment: u32,
    full: f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    add(segmentation, error, |to, progress| {
        to.add_watched(&view(image, pixels, len)?, Content::Fraction { segment, full }, progress)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_segmentation_free(segmentation: *mut roirisk_segmentation) {
    release(segmentation);
}
