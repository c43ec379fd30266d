//! Reading a finished measurement.

use std::sync::Arc;

use libc::{c_char, size_t};

use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::pointers::{Output, element, give, give_all, object, release, text};
use crate::ffi::texts::{StaticText, Texts, name_of_bit, static_texts};
#[cfg(feature = "images")]
use crate::formats::dicom::Sources;
use crate::measure::{Measured, MeasuredFlags, Outline};
use crate::{Error, ErrorKind, Result, require};

/// Any of the `ROIRISK_MEASURED_*` bits: what a reader should know about an ROI's measurements.
pub type roirisk_measured_flags = u32;

/// It and another ROI each lie nine tenths within the other.
pub const ROIRISK_MEASURED_DUPLICATE: roirisk_measured_flags = 1;
/// Nine tenths of it lie within a larger ROI.
pub const ROIRISK_MEASURED_NESTED: roirisk_measured_flags = 2;
/// A smaller ROI is nested in it, as a lesion is in an organ.
pub const ROIRISK_MEASURED_ENCLOSES: roirisk_measured_flags = 4;
/// It shares some voxels with another ROI.
pub const ROIRISK_MEASURED_OVERLAPS: roirisk_measured_flags = 8;
/// Its mask held fractions, and was cut at one half.
pub const ROIRISK_MEASURED_FRACTIONAL: roirisk_measured_flags = 16;
/// Voxels that are NaN, infinite, padding or outside the real-world value map were left out.
pub const ROIRISK_MEASURED_NAN_VOXELS: roirisk_measured_flags = 32;
/// It holds no voxel centre of some map, or too few for radiomics. Those features are missing.
pub const ROIRISK_MEASURED_TOO_SMALL: roirisk_measured_flags = 64;

/// A row for each ROI, for `roirisk_patient_set_measured`. It never changes. Release it with `roirisk_measured_free`.
pub struct roirisk_measured {
    pub(super) table: Arc<Measured>,
    columns: Texts,
    units: Texts,
    ids: Texts,
    names: Texts,
    notes: Texts,
    #[cfg(feature = "images")]
    pub(super) sources: Option<Arc<Sources>>,
}

impl roirisk_measured {
    pub(super) fn new(table: Measured) -> Result<Self> {
        let names = Texts::new(table.rois.iter().map(|roi| &roi.name))?;
        let (ids, units) = (Texts::new(table.rois.iter().map(|roi| &roi.id))?, Texts::new(table.column_units())?);
        let (columns, notes) = (Texts::new(&table.columns)?, Texts::new(&table.notes)?);
        Ok(Self {
            columns,
            units,
            ids,
            names,
            notes,
            table: Arc::new(table),
            #[cfg(feature = "images")]
            sources: None,
        })
    }

    #[cfg(feature = "images")]
    pub(super) fn with_sources(self, sources: Arc<Sources>) -> Self {
        Self { sources: Some(sources), ..self }
    }

    fn outline(&self, roi: usize, map: &str) -> Result<Option<&Outline>> {
        element(&self.table.rois, roi, "ROI")?;
        let was_measured = self.table.maps.iter().any(|name| name.to_lowercase() == map.to_lowercase());
        require!(was_measured, InvalidArgument, "no map named {map:?} was measured; name one that was added");
        Ok(self.table.outline(roi, map))
    }
}

/// The name of one bit, such as "nested". NULL if `flag` is not exactly one known bit.
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_measured_flag_name(flag: roirisk_measured_flags) -> *const c_char {
    static NAMES: [StaticText; MeasuredFlags::NAMES.len()] = static_texts(MeasuredFlags::NAMES);
    name_of_bit(&NAMES, flag)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_roi_count(
    measured: *const roirisk_measured,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(measured, "measured")?.table.rois.len()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_column_count(
    measured: *const roirisk_measured,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(measured, "measured")?.table.columns.len()))
}

/// A name for each column: "volume_mm3", then each map's statistics, then each map's radiomics features, with the maps
/// in alphabetical order. With a model, there are only its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_columns(
    measured: *const roirisk_measured,
    columns: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(columns, capacity, "columns", object(measured, "measured")?.columns.pointers()))
}

/// The unit of each column. It is empty if there is none, or it is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_units(
    measured: *const roirisk_measured,
    units: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(units, capacity, "units", object(measured, "measured")?.units.pointers()))
}

/// ROIs x columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_features(
    measured: *const roirisk_measured,
    features: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(features, capacity, "features", object(measured, "measured")?.table.features.iter().copied())
    })
}

/// ROIs x 3: the centroids, in LPS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_xyz_mm(
    measured: *const roirisk_measured,
    xyz_mm: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(xyz_mm, capacity, "xyz_mm", object(measured, "measured")?.table.xyz_mm.iter().copied()))
}

/// A unique name for each ROI: its segment's name or else number, then # and the piece if it was split.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_names(
    measured: *const roirisk_measured,
    names: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(names, capacity, "names", object(measured, "measured")?.names.pointers()))
}

/// A DICOM UID for each ROI, which stays the same when other ROIs are edited, added or deleted. Keep biopsy results by
/// it. It is the segment's tracking UID, or else, as for any piece, it is made from the ROI's own voxels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_ids(
    measured: *const roirisk_measured,
    ids: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(ids, capacity, "ids", object(measured, "measured")?.ids.pointers()))
}

/// The number of each ROI's segment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_segments(
    measured: *const roirisk_measured,
    segments: *mut u32,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(segments, capacity, "segments", object(measured, "measured")?.table.rois.iter().map(|roi| roi.segment))
    })
}

/// Which piece of its segment each ROI is, from 1 for the largest; 0 if segments were not split.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_pieces(
    measured: *const roirisk_measured,
    pieces: *mut u32,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(pieces, capacity, "pieces", object(measured, "measured")?.table.rois.iter().map(|roi| roi.piece))
    })
}

/// The flags of each ROI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_roi_flags(
    measured: *const roirisk_measured,
    flags: *mut roirisk_measured_flags,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        give_all(flags, capacity, "flags", object(measured, "measured")?.table.rois.iter().map(|roi| roi.flags.0))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_note_count(
    measured: *const roirisk_measured,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(count, "count", object(measured, "measured")?.table.notes.len()))
}

/// Sentences for the reader on what gave no ROI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_notes(
    measured: *const roirisk_measured,
    notes: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give_all(notes, capacity, "notes", object(measured, "measured")?.notes.pointers()))
}

/// The number of points in an ROI's outline on a map. It is 0 if the ROI holds none of the map's voxels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_outline_count(
    measured: *const roirisk_measured,
    roi: size_t,
    map: *const c_char,
    count: *mut size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let outline = object(measured, "measured")?.outline(roi, text(map, "map")?)?;
        give(count, "count", outline.map_or(0, |outline| outline.points.len()))
    })
}

/// The outer edge of an ROI on the slice of a map where it has most pixels. `slice` receives that slice's index (see
/// `roirisk_image_set_index`). `points` receives points x 2 values, (column, row), with the last point equal to the
/// first. As in a DICOM SCOORD, (0.5, 0.5) is the first pixel's centre. It fails if the outline has no points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_outline(
    measured: *const roirisk_measured,
    roi: size_t,
    map: *const c_char,
    slice: *mut size_t,
    points: *mut f64,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let outline = object(measured, "measured")?.outline(roi, text(map, "map")?)?.ok_or_else(|| {
            let message = "the ROI has no outline on this map; check roirisk_measured_outline_count first";
            Error::new(ErrorKind::InvalidArgument, message).at_roi(roi)
        })?;
        let slice = Output::new(slice, 1, "slice")?;
        give_all(points, capacity, "points", outline.points.as_flattened().iter().copied())?;
        slice.fill([outline.slice]);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_measured_free(measured: *mut roirisk_measured) {
    release(measured);
}
