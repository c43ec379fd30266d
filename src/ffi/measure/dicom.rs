//! Measuring DICOM instances.

use std::sync::Arc;

use libc::{c_char, c_void, size_t};

use super::measured::roirisk_measured;
use super::measurement::{roirisk_selection, selection_of};
use super::segmentation::roirisk_segmentation;
use crate::ffi::error::{roirisk_error, roirisk_status};
use crate::ffi::guard::guard;
use crate::ffi::model::roirisk_model;
use crate::ffi::pointers::{array, collected, create, object, object_mut, optional_text, release, text};
use crate::ffi::progress::{Callback, roirisk_progress};
use crate::formats::case::{Case, Map, MeasuredCase, Source};
use crate::measure::lists::push;
use crate::measure::{MAX_MAPS, Recipe};
use crate::{Error, Progress, Result, require};

/// The DICOM instances of one exam. Once one has failed to be added, measuring fails too. Release it with
/// `roirisk_dicom_free`. A library that was built only to score has no `roirisk_dicom_*` or `roirisk_report_*`.
#[derive(Default)]
pub struct roirisk_dicom {
    case: Case,
    recipe: Arc<Recipe>,
    callback: Option<Callback>,
    failure: Option<Error>,
}

fn map_named<'a>(case: &'a mut Case, name: &str) -> Result<&'a mut Map> {
    let at = case.maps.iter().position(|map| map.name.to_lowercase() == name.to_lowercase()).unwrap_or(case.maps.len());
    require!(at < MAX_MAPS, LimitExceeded, "the limit is {MAX_MAPS} maps");
    if at == case.maps.len() {
        push(&mut case.maps, Map::new(name, Source::Instances(Vec::new())))?;
    }
    Ok(&mut case.maps[at])
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_new(
    dicom: *mut *mut roirisk_dicom,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || create(dicom, "dicom", || Ok(roirisk_dicom::default())))
}

/// Copies the `len` bytes of one DICOM file. Instances may come in any order. `map` names the map that an image
/// belongs to. It is NULL for the rest: one SEG or RT structure set, the study's earlier reports, and its real-world
/// value maps, which make measuring fail if they are about a map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_add(
    dicom: *mut roirisk_dicom,
    map: *const c_char,
    instance: *const c_void,
    len: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let roirisk_dicom { case, failure, .. } = object_mut(dicom, "dicom")?;
        let mut add = || {
            let bytes = collected(array(instance.cast::<u8>(), len, "instance")?.iter().copied())?;
            match optional_text(map, "map")? {
                "" => push(&mut case.related, bytes),
                name => match &mut map_named(case, name)?.source {
                    Source::Instances(instances) => push(instances, bytes),
                    Source::Path(_) => unreachable!("this interface names no files"),
                },
            }
        };
        add().inspect_err(|error| *failure = Some(error.clone()))
    })
}

/// Chooses one volume of a map whose series has several frames at each position. They are in the order of temporal
/// position, b-value, echo time, trigger time, acquisition and instance number, as far as the images have those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_set_volume(
    dicom: *mut roirisk_dicom,
    map: *const c_char,
    volume: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        map_named(&mut object_mut(dicom, "dicom")?.case, text(map, "map")?)?.volume = Some(volume);
        Ok(())
    })
}

/// Makes `roirisk_dicom_measure` follow a model's recipe, as `roirisk_measurement_new_for_model` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_set_model(
    dicom: *mut roirisk_dicom,
    model: *const roirisk_model,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let roirisk_dicom { recipe, failure, .. } = object_mut(dicom, "dicom")?;
        *recipe = object(model, "model").inspect_err(|error| *failure = Some(error.clone()))?.recipe().clone();
        Ok(())
    })
}

/// As `roirisk_scorer_set_progress`, for `roirisk_dicom_measure`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_set_progress(
    dicom: *mut roirisk_dicom,
    progress: roirisk_progress,
    user: *mut c_void,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        object_mut(dicom, "dicom")?.callback = Callback::new(progress, user);
        Ok(())
    })
}

/// Measures the maps, with the segments chosen as for `roirisk_measurement_new`. `segmentation` is the host's own,
/// such as a reader's spheres, or NULL for the SEG or structure set that was added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_measure(
    dicom: *const roirisk_dicom,
    segmentation: *const roirisk_segmentation,
    segments: *const *const c_char,
    segment_count: size_t,
    selection: roirisk_selection,
    min_volume_mm3: f64,
    measured: *mut *mut roirisk_measured,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let measure = || {
        let roirisk_dicom { case, recipe, callback, failure } = object(dicom, "dicom")?;
        failure.clone().map_or(Ok(()), Err)?;
        let selection = selection_of(segments, segment_count, selection, min_volume_mm3, recipe.clone())?;
        let MeasuredCase { measured, sources } = Callback::during(*callback, |progress: Progress| {
            let read = match segmentation.is_null() {
                true => &case.segmentation(progress.part(0.0..0.2))?,
                false => &object(segmentation, "segmentation")?.whole()?.into(),
            };
            case.measure(read, &selection, progress.part(0.2..1.0))
        })?;
        Ok(roirisk_measured::new(measured)?.with_sources(Arc::new(sources)))
    };
    guard(error, || create(measured, "measured", measure))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_dicom_free(dicom: *mut roirisk_dicom) {
    release(dicom);
}
