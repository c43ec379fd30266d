//! A model's card and posterior as JSON. A figure that is undefined is null.

use crate::measure::Recipe;
use crate::method::{Estimate, SeparablePosterior};
use crate::model::{Model, Validation};
use serde_json::{Map, Value, json};

pub fn describe(model: &Model) -> Value {
    let (card, counts) = (model.card(), model.card().counts);
    let features = card.features.iter().map(|feature| {
        json!({
            "name": feature.name,
            "unit": feature.unit,
            "lowest": feature.lowest,
            "median": feature.median,
            "highest": feature.highest,
            "levels": feature.levels,
            "per_patient": feature.is_per_patient,
        })
    });
    let settings = card.extractor_settings.iter().map(|(name, value)| (name.clone(), json!(value)));
    let candidates =
        card.candidates.iter().map(|c| json!({"name": c.name, "log_loss": c.log_loss, "weight": c.weight}));
    let subsets = card.subsets.iter().map(|s| json!({"name": s.name, "log_loss": s.log_loss, "chosen": s.chosen}));
    let validation = |figures: Validation| {
        json!({
            "folds": figures.folds,
            "sensitivity": figures.sensitivity,
            "specificity": figures.specificity,
            "auc": figures.auc,
            "log_loss": figures.log_loss,
            "prevalence_log_loss": figures.prevalence_log_loss,
            "brier": figures.brier,
            "calibration_slope": figures.calibration_slope,
        })
    };
    let adaptations = card.adaptations.iter().map(|own| {
        json!({
            "parent": own.parent,
            "patients": own.counts.patients,
            "rois": own.counts.rois,
            "positives": own.counts.positives,
            "shift": own.shift,
            "slope": own.slope,
            "parent_log_loss": own.parent_log_loss,
        })
    });
    let agreement = model.agreement().map(|own| {
        json!({
            "patient": own.patient,
            "spatial": own.spatial,
            "range_mm": own.range_mm,
            "alike": own.alike,
            "alike_in": own.alike_in,
        })
    });
    json!({
        "name": card.name,
        "version": card.version,
        "intended_use": card.intended_use,
        "fingerprint": model.fingerprint(),
        "trained_with": card.trained_with,
        "method": card.method.name(),
        "plain": card.plain,
        "seed": card.seed,
        "classes": {"negative": card.classes[0], "positive": card.classes[1]},
        "alpha": card.alpha,
        "sensitivity": card.sensitivity,
        "prevalence": model.prevalence(),
        "needs_coordinates": model.needs_coordinates(),
        "max_rois": model.max_rois(),
        "counts": {
            "patients": counts.patients,
            "exams": counts.exams,
            "rois": counts.rois,
            "positives": counts.positives,
            "unlabelled": counts.unlabelled,
            "unmeasured": counts.unmeasured,
            "most_rois": counts.most_rois,
        },
        "features": features.collect::<Value>(),
        "extractor_settings": settings.collect::<Map<_, _>>(),
        "recipe": recipe(model),
        "candidates": candidates.collect::<Value>(),
        "subsets": subsets.collect::<Value>(),
        "validation": card.validation.map(validation),
        "validation_low": card.validation_bounds.map(|ends| validation(ends[0])),
        "validation_high": card.validation_bounds.map(|ends| validation(ends[1])),
        "adaptations": adaptations.collect::<Value>(),
        "notes": card.notes,
        "has_intervals": model.has_intervals(),
        "agreement": agreement,
        "posterior": model.separable_posterior().as_ref().map(posterior),
    })
}

fn recipe(model: &Model) -> Value {
    let recipe = Recipe::of(model.card());
    let maps = recipe.maps.iter().map(|map| json!({"name": map.name, "modality": map.modality, "unit": map.unit}));
    json!({
        "maps": maps.collect::<Value>(),
        "supplied": recipe.supplied(model.card()).map(|feature| feature.name.as_str()).collect::<Value>(),
        "segments": recipe.segments,
        "split": recipe.split,
        "min_volume": recipe.min_volume_mm3,
    })
}

fn estimate(estimate: &Estimate) -> Value {
    json!({"value": estimate.value, "low": estimate.low, "high": estimate.high})
}

fn posterior(posterior: &SeparablePosterior) -> Value {
    let list = |estimates: &[Estimate]| estimates.iter().map(estimate).collect::<Value>();
    let [negative, positive] = posterior.classes.each_ref().map(|class| {
        let rows = class.covariances.chunks(posterior.features.len().max(1));
        json!({"means": list(&class.means), "covariances": rows.map(list).collect::<Value>()})
    });
    let rho = &posterior.rho;
    json!({
        "kernel": posterior.kernel.name(),
        "nugget": posterior.nugget,
        "rho": estimate(&rho.rho),
        "rho_is_fixed": rho.fixed,
        "rho_nodes": rho.nodes.iter().map(|(rho, weight)| json!({"rho": rho, "weight": weight})).collect::<Value>(),
        "median_distance_mm": rho.median_distance_mm,
        "correlation": estimate(&rho.correlation),
        "features": posterior.features,
        "original_units": posterior.original_units,
        "negative": negative,
        "positive": positive,
    })
}
