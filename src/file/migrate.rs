//! From format 1 to format 2. The methods stay as they were, and the guard gets the limits that it lacked.

use super::values::{Real, Reals};
use super::{format1 as old, format2 as new, invalid};
use crate::Result;
use crate::guard::{Range, rules};
use crate::limits::MAX_ROIS;
use crate::method::NARROW;
use crate::numeric::linalg::eigen;
use nalgebra::DMatrix;

/// Format 1 refused one of many features from this many times outside what is possible.
const WIDE_FACTOR: f64 = 10.0;
/// Format 1 did not record how far ROIs lay from their patients' others. The limit for that is this many times the one
/// for training at large, so that ordinary patients keep their risks.
const STRANGENESS_SLACK: f64 = 1.5;

pub fn to_format2(old::Model { card, predictor, guard, self_test }: old::Model) -> Result<new::Model> {
    let guard = migrate_guard(guard, &predictor)?;
    let old::Predictor { transform, population, components, prevalence } = predictor;
    let old::Population { midpoint, half_difference, scales, factors, likeness } = population;
    let population = new::Population { midpoint, half_difference, shape: new::Shape { scales, factors }, likeness };
    let components = components.into_iter().map(migrate_component).collect();
    let predictor = new::Predictor { transform, population, components, prevalence };
    Ok(new::Model { card: migrate_card(card), predictor, guard, uncertainty: None, self_test })
}

fn migrate_card(card: old::Card) -> new::Card {
    let feature = |old::Feature { name, unit, lowest, median, highest }| {
        let [lowest, median, highest] = [lowest, median, highest].map(|value: Real| Some(value.0));
        new::Feature { name, unit, lowest, median, highest, levels: Vec::new(), is_per_patient: false }
    };
    new::Card {
        features: card.features.into_iter().map(feature).collect(),
        name: card.name,
        version: card.version,
        intended_use: card.intended_use,
        trained_with: card.trained_with,
        method: card.method,
        plain: card.plain,
        seed: card.seed,
        extractor_settings: card.extractor_settings,
        classes: card.classes,
        alpha: card.alpha,
        counts: card.counts,
        candidates: card.candidates,
        subsets: card.subsets,
        validation: card.validation,
        notes: card.notes,
        sensitivity: None,
        validation_bounds: None,
        adaptations: Vec::new(),
        sketch: Vec::new(),
    }
}

fn migrate_component(old::Component { weight, power, offset, view, fitted }: old::Component) -> new::Component {
    let fitted = match fitted {
        old::Fitted::Linear(fitted) => new::Fitted::Linear(fitted),
        old::Fitted::NaiveBayes(fitted) => new::Fitted::NaiveBayes(fitted),
        old::Fitted::Quadratic(fitted) => new::Fitted::Quadratic(fitted),
        old::Fitted::Shared(fitted) => new::Fitted::Shared(fitted),
        old::Fitted::Additive(fitted) => new::Fitted::Additive(fitted),
        old::Fitted::Separable(fitted) => new::Fitted::Separable(fitted),
    };
    new::Component { weight, power, offset, prior: None, most_joined: MAX_ROIS as u64, view, fitted }
}

fn migrate_guard(guard: old::Guard, predictor: &old::Predictor) -> Result<new::Guard> {
    let (numbers, population) = (guard.bounds.len(), &predictor.population);
    let shunning = guard.bounds.iter().filter(|bounds| bounds.shuns_zero).count();
    let rung = |rung: crate::guard::Rung| new::Rung { features: rung.features as u64, factor: Real(rung.factor) };
    let relation = |old::Relation { feature, weights, intercept, deviation, largest }| new::Relation {
        // Format 1 worked these limits out as it scored.
        suspect: Real((6.0 * deviation.0).max(1.2 * largest.0).max(1.0)),
        impossible: Real((9.0 * deviation.0).max(2.0 * largest.0).max(1.6)),
        feature,
        weights,
        intercept,
        deviation,
    };
    let spacing = |old::Spacing { typical, ordinary, impossible, whole_numbers }| {
        let possible =
            std::array::from_fn(|size| [impossible[size], Real(ordinary[size][1].0 * rules::IMPOSSIBLY_FAR)]);
        new::Spacing { typical, ordinary, possible, whole_numbers }
    };
    let overall = || new::Shape { scales: population.scales.clone(), factors: population.factors.clone() };
    let distance = |shape: new::Shape, slack: f64| new::Distance {
        centre: population.midpoint.clone(),
        half_difference: population.half_difference.clone(),
        shape,
        limit: Real(guard.novelty.0 * slack),
    };
    let mut within = None;
    for old::Component { view, fitted, .. } in &predictor.components {
        match (view, fitted) {
            (old::View::All, old::Fitted::Shared(shared)) => {
                within = Some(within_patients(shared, numbers)?.unwrap_or_else(overall))
            }
            (_, old::Fitted::Shared(_) | old::Fitted::Additive(_) | old::Fitted::Separable(_)) => {
                within = within.or_else(|| Some(overall()))
            }
            _ => {}
        }
    }
    Ok(new::Guard {
        novelty: Some(distance(overall(), 1.0)),
        strangeness: within.map(|shape| distance(shape, STRANGENESS_SLACK)),
        limits: guard.bounds.into_iter().map(|bounds| migrate_bounds(bounds, numbers)).collect(),
        rungs: rules::rungs(numbers, WIDE_FACTOR, WIDE_FACTOR).into_iter().map(rung).collect(),
        codes: Reals(rules::CODES.into()),
        most_zeros: rules::most_zeros(numbers, shunning) as u64,
        relations: guard.relations.into_iter().map(relation).collect(),
        spacing: guard.spacing.map(spacing),
    })
}

fn migrate_bounds(bounds: old::Bounds, numbers: usize) -> new::Limits {
    let [low, high] = bounds.conceivable.map(|limit| limit.0);
    // Among many features, format 1 held only the steady ones to this limit.
    let factor = if numbers <= NARROW || bounds.is_steady { 1.0 } else { rules::WIDE_FACTOR };
    let Range { low, high, least } = Range { low, high, least: 0.0 }.widened(factor);
    let possible = |at: usize| new::Range {
        low: bounds.possible[at][0],
        high: bounds.possible[at][1],
        least: bounds.vanishing[at],
    };
    new::Limits {
        ordinary: bounds.ordinary,
        possible: [possible(0), possible(1)],
        conceivable: new::Range { low: Real(low), high: Real(high), least: Real(least) },
        shuns_zero: bounds.shuns_zero,
    }
}

/// The covariance of a row about its patient's mean, from the basis in which `shared` makes it the identity.
fn within_patients(shared: &old::Shared, width: usize) -> Result<Option<new::Shape>> {
    if !(1..=NARROW).contains(&width)
        || shared.axes.len() != width
        || shared.axes.iter().any(|axis| axis.direction.0.len() != width)
    {
        return Err(invalid("its parts have the wrong sizes or values"));
    }
    let basis =
        DMatrix::from_fn(width, width, |at, f| shared.axes[at].direction.0[f] / shared.axes[at].separation.0.sqrt());
    let Some(Ok((precisions, axes))) = basis.iter().all(|value| value.is_finite()).then(|| eigen(basis.tr_mul(&basis)))
    else {
        return Ok(None);
    };
    let factor = |at: usize| {
        Reals(axes.column(at).iter().map(|value| value * (precisions[0] / precisions[at] - 1.0).sqrt()).collect())
    };
    let shape =
        new::Shape { scales: Reals(vec![precisions[0].sqrt(); width]), factors: (0..width).map(factor).collect() };
    Ok((precisions[width - 1] > 0.0).then_some(shape))
}
