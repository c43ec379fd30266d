//! A model's card, read one field at a time, so that a new field is only a new constant.

use std::sync::OnceLock;

use libc::{c_char, size_t};

use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::measure::recipe::*;
use super::model::roirisk_model;
use super::pointers::{element, give, give_all, object, text};
use super::texts::Texts;
use crate::model::{Agreement, Validation};
use crate::{Error, ErrorKind, Result};

/// A `ROIRISK_CARD_*` from 100 to 199, for `roirisk_card_text`.
pub type roirisk_text_field = u32;

pub const ROIRISK_CARD_NAME: roirisk_text_field = 100;
pub const ROIRISK_CARD_VERSION: roirisk_text_field = 101;
pub const ROIRISK_CARD_INTENDED_USE: roirisk_text_field = 102;
/// The release of roirisk that trained the model.
pub const ROIRISK_CARD_TRAINED_WITH: roirisk_text_field = 103;
pub const ROIRISK_CARD_METHOD: roirisk_text_field = 104;
/// A SHA-256 that identifies the model, in hexadecimal.
pub const ROIRISK_CARD_FINGERPRINT: roirisk_text_field = 105;
/// By label, 0 or 1: the class as it was spelled in training.
pub const ROIRISK_CARD_CLASS: roirisk_text_field = 106;
/// By feature.
pub const ROIRISK_CARD_FEATURE_NAME: roirisk_text_field = 107;
/// By feature. Empty if the trainer gave none.
pub const ROIRISK_CARD_FEATURE_UNIT: roirisk_text_field = 108;
/// By setting of the feature extractor, such as a bin width. The host must measure with the same settings.
pub const ROIRISK_CARD_SETTING_NAME: roirisk_text_field = 109;
/// By setting.
pub const ROIRISK_CARD_SETTING_VALUE: roirisk_text_field = 110;
/// By candidate: a method that training compared.
pub const ROIRISK_CARD_CANDIDATE_NAME: roirisk_text_field = 111;
/// By subset: a set of features that training compared.
pub const ROIRISK_CARD_SUBSET_NAME: roirisk_text_field = 112;
/// By note: a warning from training, such as a likely leak.
pub const ROIRISK_CARD_NOTE: roirisk_text_field = 113;
/// By sentence: how strongly a patient's labels agree, and over what distance.
pub const ROIRISK_CARD_AGREEMENT: roirisk_text_field = 114;

/// A `ROIRISK_CARD_*` from 200 to 299, for `roirisk_card_integer`.
pub type roirisk_integer_field = u32;

pub const ROIRISK_CARD_FEATURE_COUNT: roirisk_integer_field = 200;
pub const ROIRISK_CARD_SETTING_COUNT: roirisk_integer_field = 201;
pub const ROIRISK_CARD_CANDIDATE_COUNT: roirisk_integer_field = 202;
pub const ROIRISK_CARD_SUBSET_COUNT: roirisk_integer_field = 203;
pub const ROIRISK_CARD_NOTE_COUNT: roirisk_integer_field = 204;
/// 1 if scoring needs `xyz_mm`, else 0.
pub const ROIRISK_CARD_NEEDS_COORDINATES: roirisk_integer_field = 205;
/// The most ROIs that the model will score together.
pub const ROIRISK_CARD_MAX_ROIS: roirisk_integer_field = 206;
/// 1 for a published estimator with no transform, shrinkage or calibration, else 0.
pub const ROIRISK_CARD_PLAIN: roirisk_integer_field = 207;
pub const ROIRISK_CARD_TRAINING_SEED: roirisk_integer_field = 208;
pub const ROIRISK_CARD_TRAINING_PATIENTS: roirisk_integer_field = 209;
pub const ROIRISK_CARD_TRAINING_EXAMS: roirisk_integer_field = 210;
pub const ROIRISK_CARD_TRAINING_ROIS: roirisk_integer_field = 211;
pub const ROIRISK_CARD_TRAINING_POSITIVES: roirisk_integer_field = 212;
/// Rows left out because they had no label.
pub const ROIRISK_CARD_TRAINING_UNLABELLED: roirisk_integer_field = 213;
/// Rows left out because every feature was missing.
pub const ROIRISK_CARD_TRAINING_UNMEASURED: roirisk_integer_field = 214;
/// The most ROIs in one training exam.
pub const ROIRISK_CARD_TRAINING_MOST_ROIS: roirisk_integer_field = 215;
/// 0 if the model was not validated.
pub const ROIRISK_CARD_VALIDATION_FOLDS: roirisk_integer_field = 216;
/// By subset: 1 for the one that was chosen, else 0.
pub const ROIRISK_CARD_SUBSET_CHOSEN: roirisk_integer_field = 217;
/// By feature: the number of a category's levels, or 0 for a number. `roirisk_card_levels` names them.
pub const ROIRISK_CARD_FEATURE_LEVEL_COUNT: roirisk_integer_field = 218;
/// By feature: 1 if all the ROIs of each training exam had one value, as with an age, else 0.
pub const ROIRISK_CARD_FEATURE_PER_PATIENT: roirisk_integer_field = 219;
/// 1 if risks come with intervals, else 0. A model from release 0.1.0 has none.
pub const ROIRISK_CARD_HAS_INTERVALS: roirisk_integer_field = 220;
/// The number of sentences. It is 0 unless the model has a `field` part.
pub const ROIRISK_CARD_AGREEMENT_COUNT: roirisk_integer_field = 221;

/// A `ROIRISK_CARD_*` from 300 to 399, for `roirisk_card_number`. A validation figure is NaN if there is none.
pub type roirisk_number_field = u32;

/// The default cost of a miss.
pub const ROIRISK_CARD_ALPHA: roirisk_number_field = 300;
/// The share of training ROIs that were positive.
pub const ROIRISK_CARD_PREVALENCE: roirisk_number_field = 301;
/// By feature, in training. This and the next two are NaN for a category.
pub const ROIRISK_CARD_FEATURE_LOWEST: roirisk_number_field = 302;
/// By feature, in training.
pub const ROIRISK_CARD_FEATURE_MEDIAN: roirisk_number_field = 303;
/// By feature, in training.
pub const ROIRISK_CARD_FEATURE_HIGHEST: roirisk_number_field = 304;
/// By candidate. The choice was made on it, so it flatters the winner.
pub const ROIRISK_CARD_CANDIDATE_LOG_LOSS: roirisk_number_field = 305;
/// By candidate: its share of the mixture.
pub const ROIRISK_CARD_CANDIDATE_WEIGHT: roirisk_number_field = 306;
/// By subset. The choice was made on it, so it flatters the winner.
pub const ROIRISK_CARD_SUBSET_LOG_LOSS: roirisk_number_field = 307;
/// At the default alpha.
pub const ROIRISK_CARD_VALIDATION_SENSITIVITY: roirisk_number_field = 308;
/// At the default alpha.
pub const ROIRISK_CARD_VALIDATION_SPECIFICITY: roirisk_number_field = 309;
pub const ROIRISK_CARD_VALIDATION_AUC: roirisk_number_field = 310;
pub const ROIRISK_CARD_VALIDATION_LOG_LOSS: roirisk_number_field = 311;
/// The log loss of giving every ROI the prevalence.
pub const ROIRISK_CARD_VALIDATION_PREVALENCE_LOG_LOSS: roirisk_number_field = 312;
pub const ROIRISK_CARD_VALIDATION_BRIER: roirisk_number_field = 313;
pub const ROIRISK_CARD_VALIDATION_CALIBRATION_SLOPE: roirisk_number_field = 314;
/// The correlation of the hidden variables behind any two labels of a patient. This and the next three are NaN unless
/// the model has a `field` part.
pub const ROIRISK_CARD_AGREEMENT_PATIENT: roirisk_number_field = 315;
/// What is added to that for two ROIs at one position.
pub const ROIRISK_CARD_AGREEMENT_SPATIAL: roirisk_number_field = 316;
/// The distance in mm over which that falls by a factor e, or NaN if nearness adds nothing.
pub const ROIRISK_CARD_AGREEMENT_RANGE: roirisk_number_field = 317;
/// What is added for two ROIs that look alike.
pub const ROIRISK_CARD_AGREEMENT_ALIKE: roirisk_number_field = 318;

/// Each text field's C strings, made when first read.
pub(super) struct CardTexts {
    fields: [OnceLock<Texts>; TEXT_FIELDS],
    /// Those of every category, one after another.
    levels: OnceLock<Texts>,
}

/// Room for the constants from 100 to 199.
const TEXT_FIELDS: usize = 100;

impl Default for CardTexts {
    fn default() -> Self {
        Self { fields: [const { OnceLock::new() }; _], levels: OnceLock::new() }
    }
}

fn texts_of(handle: &roirisk_model, field: roirisk_text_field) -> Result<Texts> {
    let (model, card) = (&handle.model, handle.model.card());
    match field {
        ROIRISK_CARD_NAME => Texts::new([&card.name]),
        ROIRISK_CARD_VERSION => Texts::new([&card.version]),
        ROIRISK_CARD_INTENDED_USE => Texts::new([&card.intended_use]),
        ROIRISK_CARD_TRAINED_WITH => Texts::new([&card.trained_with]),
        ROIRISK_CARD_METHOD => Texts::new([card.method.name()]),
        ROIRISK_CARD_FINGERPRINT => Texts::new([model.fingerprint()]),
        ROIRISK_CARD_CLASS => Texts::new(&card.classes),
        ROIRISK_CARD_FEATURE_NAME => Texts::new(card.features.iter().map(|feature| &feature.name)),
        ROIRISK_CARD_FEATURE_UNIT => Texts::new(card.features.iter().map(|feature| &feature.unit)),
        ROIRISK_CARD_SETTING_NAME => Texts::new(card.extractor_settings.iter().map(|(name, _)| name)),
        ROIRISK_CARD_SETTING_VALUE => Texts::new(card.extractor_settings.iter().map(|(_, value)| value)),
        ROIRISK_CARD_CANDIDATE_NAME => Texts::new(card.candidates.iter().map(|candidate| &candidate.name)),
        ROIRISK_CARD_SUBSET_NAME => Texts::new(card.subsets.iter().map(|subset| &subset.name)),
        ROIRISK_CARD_NOTE => Texts::new(&card.notes),
        ROIRISK_CARD_AGREEMENT => Texts::new(model.agreement().iter().flat_map(Agreement::in_words)),
        ROIRISK_CARD_MAP_NAME => Texts::new(handle.recipe().maps.iter().map(|map| &map.name)),
        ROIRISK_CARD_MAP_MODALITY => Texts::new(handle.recipe().maps.iter().map(|map| &map.modality)),
        ROIRISK_CARD_MAP_UNIT => Texts::new(handle.recipe().maps.iter().map(|map| &map.unit)),
        ROIRISK_CARD_SEGMENT => Texts::new(&handle.recipe().segments),
        _ => Err(no_such_field(field, "text")),
    }
}

fn integer_of(handle: &roirisk_model, field: roirisk_integer_field, index: usize) -> Result<u64> {
    let (model, card) = (&handle.model, handle.model.card());
    let single = match field {
        ROIRISK_CARD_SUBSET_CHOSEN => return Ok(element(&card.subsets, index, "subset")?.chosen.into()),
        ROIRISK_CARD_TRAINING_SEED => return only(card.seed, index),
        ROIRISK_CARD_FEATURE_COUNT => card.features.len(),
        ROIRISK_CARD_SETTING_COUNT => card.extractor_settings.len(),
        ROIRISK_CARD_CANDIDATE_COUNT => card.candidates.len(),
        ROIRISK_CARD_SUBSET_COUNT => card.subsets.len(),
        ROIRISK_CARD_NOTE_COUNT => card.notes.len(),
        ROIRISK_CARD_NEEDS_COORDINATES => model.needs_coordinates().into(),
        ROIRISK_CARD_MAX_ROIS => model.max_rois(),
        ROIRISK_CARD_PLAIN => card.plain.into(),
        ROIRISK_CARD_TRAINING_PATIENTS => card.counts.patients,
        ROIRISK_CARD_TRAINING_EXAMS => card.counts.exams,
        ROIRISK_CARD_TRAINING_ROIS => card.counts.rois,
        ROIRISK_CARD_TRAINING_POSITIVES => card.counts.positives,
        ROIRISK_CARD_TRAINING_UNLABELLED => card.counts.unlabelled,
        ROIRISK_CARD_TRAINING_UNMEASURED => card.counts.unmeasured,
        ROIRISK_CARD_TRAINING_MOST_ROIS => card.counts.most_rois,
        ROIRISK_CARD_VALIDATION_FOLDS => card.validation.map_or(0, |validation| validation.folds),
        ROIRISK_CARD_FEATURE_LEVEL_COUNT => return Ok(element(&card.features, index, "feature")?.levels.len() as u64),
        ROIRISK_CARD_FEATURE_PER_PATIENT => {
            return Ok(element(&card.features, index, "feature")?.is_per_patient.into());
        }
        ROIRISK_CARD_HAS_INTERVALS => model.has_intervals().into(),
        ROIRISK_CARD_AGREEMENT_COUNT => model.agreement().map_or(0, |agreement| agreement.in_words().len()),
        ROIRISK_CARD_MAP_COUNT => handle.recipe().maps.len(),
        ROIRISK_CARD_SEGMENT_COUNT => handle.recipe().segments.len(),
        ROIRISK_CARD_FEATURE_SUPPLIED => return Ok((*element(&handle.recipe().is_supplied, index, "feature")?).into()),
        _ => return Err(no_such_field(field, "integer")),
    };
    only(single as u64, index)
}

fn number_of(handle: &roirisk_model, field: roirisk_number_field, index: usize) -> Result<f64> {
    let card = handle.model.card();
    let feature = || element(&card.features, index, "feature");
    let candidate = || element(&card.candidates, index, "candidate");
    let validation = |figure: fn(Validation) -> f64| only(card.validation.map_or(f64::NAN, figure), index);
    let agreement = |figure: fn(Agreement) -> f64| only(handle.model.agreement().map_or(f64::NAN, figure), index);
    match field {
        ROIRISK_CARD_ALPHA => only(card.alpha, index),
        ROIRISK_CARD_PREVALENCE => only(card.prevalence(), index),
        ROIRISK_CARD_FEATURE_LOWEST => Ok(feature()?.lowest),
        ROIRISK_CARD_FEATURE_MEDIAN => Ok(feature()?.median),
        ROIRISK_CARD_FEATURE_HIGHEST => Ok(feature()?.highest),
        ROIRISK_CARD_CANDIDATE_LOG_LOSS => Ok(candidate()?.log_loss),
        ROIRISK_CARD_CANDIDATE_WEIGHT => Ok(candidate()?.weight),
        ROIRISK_CARD_SUBSET_LOG_LOSS => Ok(element(&card.subsets, index, "subset")?.log_loss),
        ROIRISK_CARD_VALIDATION_SENSITIVITY => validation(|figures| figures.sensitivity),
        ROIRISK_CARD_VALIDATION_SPECIFICITY => validation(|figures| figures.specificity),
        ROIRISK_CARD_VALIDATION_AUC => validation(|figures| figures.auc),
        ROIRISK_CARD_VALIDATION_LOG_LOSS => validation(|figures| figures.log_loss),
        ROIRISK_CARD_VALIDATION_PREVALENCE_LOG_LOSS => validation(|figures| figures.prevalence_log_loss),
        ROIRISK_CARD_VALIDATION_BRIER => validation(|figures| figures.brier),
        ROIRISK_CARD_VALIDATION_CALIBRATION_SLOPE => validation(|figures| figures.calibration_slope),
        ROIRISK_CARD_AGREEMENT_PATIENT => agreement(|own| own.patient),
        ROIRISK_CARD_AGREEMENT_SPATIAL => agreement(|own| own.spatial),
        ROIRISK_CARD_AGREEMENT_RANGE => agreement(|own| own.range_mm),
        ROIRISK_CARD_AGREEMENT_ALIKE => agreement(|own| own.alike),
        ROIRISK_CARD_SPLIT => only(handle.recipe().split.map_or(f64::NAN, f64::from), index),
        ROIRISK_CARD_MIN_VOLUME => only(handle.recipe().min_volume_mm3.unwrap_or(f64::NAN), index),
        _ => Err(no_such_field(field, "number")),
    }
}

fn only<T: Copy>(value: T, index: usize) -> Result<T> {
    element(&[value], index, "entry").copied()
}

fn no_such_field(field: u32, kind: &str) -> Error {
    let message = format!("the card has no {kind} field {field}; pass a constant of type roirisk_{kind}_field");
    Error::new(ErrorKind::InvalidArgument, message)
}

/// Reads a text from the model's card. `index` chooses the entry of a field marked "By ...", and is 0 for the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_card_text(
    model: *const roirisk_model,
    field: roirisk_text_field,
    index: size_t,
    text: *mut *const c_char,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let handle = object(model, "model")?;
        let slot = handle.texts.fields.get(field.wrapping_sub(ROIRISK_CARD_NAME) as usize);
        let slot = slot.ok_or_else(|| no_such_field(field, "text"))?;
        let texts = Texts::cached(slot, || texts_of(handle, field))?;
        give(text, "text", texts.pointer(index)?)
    })
}

/// As `roirisk_card_text`, for an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_card_integer(
    model: *const roirisk_model,
    field: roirisk_integer_field,
    index: size_t,
    value: *mut u64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(value, "value", integer_of(object(model, "model")?, field, index)?))
}

/// As `roirisk_card_text`, for a real number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_card_number(
    model: *const roirisk_model,
    field: roirisk_number_field,
    index: size_t,
    value: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || give(value, "value", number_of(object(model, "model")?, field, index)?))
}

/// The names of a category's levels. There are `ROIRISK_CARD_FEATURE_LEVEL_COUNT` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_card_levels(
    model: *const roirisk_model,
    feature: size_t,
    names: *mut *const c_char,
    capacity: size_t,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let handle = object(model, "model")?;
        let features = &handle.model.card().features;
        let count = element(features, feature, "feature")?.levels.len();
        let all = Texts::cached(&handle.texts.levels, || Texts::new(features.iter().flat_map(|own| &own.levels)))?;
        let before = features[..feature].iter().take_while(|_| count > 0).map(|own| own.levels.len()).sum();
        give_all(names, capacity, "names", all.pointers().skip(before).take(count))
    })
}

/// The value to pass among the features for the level of this name, in any category and any model. A `float` holds it
/// exactly. Letter case and the blanks around the name do not count, and an empty name gives NaN, a missing value. A
/// level that training never saw is flagged and taken as missing. Any other number in a category's place is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_level(
    name: *const c_char,
    value: *mut f64,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || {
        let name = text(name, "name")?;
        give(value, "value", if name.trim().is_empty() { f64::NAN } else { crate::cohort::level(name) })
    })
}
