//! Turns a cohort into a model: folds, calibration, and the choice of method and features.
//!
//! It runs on the caller's rayon pool, and gives the same bytes at any number of threads.

mod compare;
mod fit;
mod folds;
mod notes;
mod pooling;
mod prepared;
mod recipe;
mod select;
mod settings;
mod trial;
mod validate;
mod work;

pub use folds::Folds;
pub use pooling::Pooling;
pub use settings::{OperatingPoint, Selection, Settings};
pub use validate::{HeldOut, cross_validate, cross_validate_candidates};

use crate::cohort::Cohort;
use crate::model::guard::Guard;
use crate::model::{Card, Model, SelfTest};
use crate::{Progress, Result};
use fit::Fit;
use std::collections::BTreeMap;
use work::Meter;

/// For the comparison of methods, and for the card's figures.
const FOLDS: usize = 5;
/// The card's figures come from a sample of a cohort larger than this.
const MOST_VALIDATED_ROIS: usize = 100_000;

pub fn train(cohort: &Cohort, settings: &Settings, progress: Progress) -> Result<Model> {
    settings.check(cohort)?;
    let meter = Meter::new(fit::STEPS * if settings.validate { 1 + FOLDS } else { 1 }, progress);
    let fit = Fit::new(cohort, settings, false, &meter)?;
    let mut notes = notes::about(cohort, &fit, settings);
    let validate = || {
        let cohort = &*cohort.thinned(MOST_VALIDATED_ROIS);
        let folds = Folds::grouped(cohort, FOLDS, !settings.seed)?;
        Ok(validate::held_out(cohort, settings, &folds, false, &meter)?.validation(cohort.labels(), folds.count()))
    };
    let validation: Option<Result<_>> = settings.validate.then(validate);
    if let Some(Err(error)) = &validation {
        notes.push(format!("There are no held-out figures: {error}."));
    }

    let (guard, mut features) = Guard::fit(cohort, &fit.binding, &fit.predictor)?;
    let units: BTreeMap<String, &String> =
        settings.units.iter().map(|(name, unit)| (name.to_lowercase(), unit)).collect();
    for feature in &mut features {
        let measured_in = crate::table::unit_of(&feature.name, &cohort.schema().extractor_settings);
        feature.unit =
            units.get(&feature.name.to_lowercase()).map(|unit| unit.as_str()).or(measured_in).unwrap_or("").into();
    }
    let card = Card {
        name: settings.name.clone(),
        version: settings.version.clone(),
        intended_use: settings.intended_use.clone(),
        trained_with: crate::VERSION.into(),
        method: settings.method,
        plain: settings.plain,
        seed: settings.seed,
        features,
        extractor_settings: cohort.schema().extractor_settings.clone(),
        classes: cohort.schema().classes.clone(),
        alpha: fit.alpha,
        counts: cohort.counts(),
        candidates: fit.candidates,
        subsets: fit.subsets,
        validation: validation.and_then(Result::ok),
        notes,
    };
    meter.finish()?;
    crate::file::seal(Model {
        card,
        predictor: fit.predictor,
        guard,
        self_test: SelfTest::default(),
        fingerprint: String::new(),
    })
}
