//! Turns a cohort into a model: folds, calibration, and the choice of method and features.
//!
//! It runs on the caller's rayon pool, and gives the same bytes at any number of threads.

mod card;
mod compare;
mod field;
mod fit;
mod folds;
mod gains;
mod mixture;
mod pooling;
mod prepared;
mod prior;
mod recipe;
mod screen;
mod select;
mod settings;
mod trial;
mod uncertainty;
mod validate;
mod work;

pub use folds::Folds;
pub use gains::Gain;
pub(crate) use gains::gains;
pub use pooling::Pooling;
pub use settings::{OperatingPoint, Selection, Settings};
pub use validate::{HeldOut, cross_validate, cross_validate_candidates};

use crate::cohort::Cohort;
use crate::model::{Card, Model, SelfTest, Sketch};
use crate::{Progress, Result};
use fit::{Fit, Purpose};
use screen::{Screened, screen};
use work::Meter;

/// For the comparison of methods, and for the card's figures.
pub(crate) const FOLDS: usize = 5;
/// The card's figures come from a sample of a cohort larger than this.
const MOST_VALIDATED_ROIS: usize = 100_000;

pub fn train(cohort: &Cohort, settings: &Settings, progress: Progress) -> Result<Model> {
    let Screened { cohort, mut notes } = screen(cohort, settings)?;
    let cohort = &*cohort;
    let meter = Meter::new(fit::STEPS * if settings.validate { 1 + FOLDS } else { 1 }, progress);
    let Fit { predictor, guard, choice, subsets, features, uncertainty, .. } =
        Fit::new(cohort, settings, Purpose::Model, &meter)?;
    notes.extend(card::notes(cohort, settings).into_iter().chain(choice.notes));
    let validate = || {
        let cohort = &*cohort.thinned(MOST_VALIDATED_ROIS);
        let folds = Folds::grouped(cohort, FOLDS, settings.seed)?;
        let held_out = validate::held_out(cohort, settings, &folds, (Purpose::Fold, false), &meter)?;
        Ok(held_out.validation(cohort, folds.count(), settings.seed))
    };
    let validation: Option<Result<_>> = settings.validate.then(validate);
    if let Some(Err(error)) = &validation {
        notes.push(format!("There are no held-out figures: {error}."));
    }

    let validation = validation.and_then(Result::ok);
    let card = Card {
        name: settings.name.clone(),
        version: settings.version.clone(),
        intended_use: settings.intended_use.clone(),
        trained_with: crate::VERSION.into(),
        method: settings.method,
        plain: settings.plain,
        seed: settings.seed,
        sketch: Sketch::of(cohort, &features),
        features,
        extractor_settings: cohort.schema().extractor_settings.clone(),
        classes: cohort.schema().classes.clone(),
        alpha: choice.alpha,
        sensitivity: match settings.operating_point {
            OperatingPoint::Sensitivity(share) => Some(share),
            OperatingPoint::Alpha(_) => None,
        },
        counts: cohort.counts(),
        candidates: choice.candidates,
        subsets,
        validation: validation.map(|both| both.0),
        validation_bounds: validation.map(|both| both.1),
        adaptations: Vec::new(),
        notes,
    };
    meter.finish()?;
    crate::file::seal(Model {
        card,
        predictor,
        guard,
        uncertainty,
        bytes: Vec::new(),
        self_test: SelfTest::default(),
        fingerprint: String::new(),
    })
}
