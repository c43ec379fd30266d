//! One whole fit: the comparison, then the chosen candidates on every row.

use super::compare::{Comparison, Entry};
use super::mixture::Mixture;
use super::prepared::{Column, Prepared};
use super::recipe::{Fitter, Recipe, prevalence_alone};
use super::work::Meter;
use super::{FOLDS, OperatingPoint, Settings, card, uncertainty};
use crate::Result;
use crate::cohort::Cohort;
use crate::guard::Guard;
use crate::guard::fit::Training;
use crate::method::Fitted;
use crate::model::component::Component;
use crate::model::input::Binding;
use crate::model::predictor::Predictor;
use crate::model::uncertainty::Uncertainty;
use crate::model::{Candidate, FeatureCard, SubsetScore};
use crate::numeric::special::logit;
use std::borrow::Cow;

/// How many times one fit advances its meter.
pub const STEPS: usize = FOLDS + 1;

/// What a fit is for, beyond scoring.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Model,
    Fold,
    FoldWithRivals,
}

pub struct Fit {
    pub predictor: Predictor,
    pub binding: Binding,
    pub guard: Guard,
    pub choice: Choice,
    pub subsets: Vec<SubsetScore>,
    /// These two are only for [`Purpose::Model`].
    pub features: Vec<FeatureCard>,
    pub uncertainty: Option<Uncertainty>,
}

/// What came of the comparison.
#[derive(Default)]
pub struct Choice {
    pub alpha: f64,
    pub candidates: Vec<Candidate>,
    pub notes: Vec<String>,
    /// Every candidate, calibrated and by name, if they were asked for.
    pub rivals: Vec<(String, Component)>,
}

impl Fit {
    pub fn new(all: &Cohort, settings: &Settings, purpose: Purpose, meter: &Meter) -> Result<Self> {
        let cohort = if settings.plain { Cow::Borrowed(all) } else { all.without_dominant_exams() };
        let cohort = cohort.with_enough_groups();
        let prepared = Prepared::new(&cohort, settings)?;
        let recipes = Recipe::candidates(&cohort, settings);
        let (mut components, choice) = match settings.operating_point {
            OperatingPoint::Alpha(alpha) if settings.plain => {
                meter.advance(FOLDS as f64)?;
                (vec![Fitter::new(&prepared, settings, false).fit(recipes[0])?], Choice { alpha, ..Choice::default() })
            }
            _ => choose(&prepared, &Comparison::run(&prepared, &recipes, settings, meter)?, settings, purpose)?,
        };
        components.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let is_joint = !settings.plain && components.iter().any(|component| component.fitted.is_joint());
        let guard = Guard::fit(Training {
            raw: &cohort,
            numbers: &prepared.binding.columns[..prepared.binding.numbers()],
            standard: &prepared.cohort,
            compared: &prepared.columns_where(|column: &Column| is_joint && column.is_measure()),
            needs_coordinates: components.iter().any(|component| component.fitted.needs_coordinates()),
        })?;
        let features = if purpose == Purpose::Model { card::features(all, &prepared, settings) } else { Vec::new() };
        let uncertainty = (purpose == Purpose::Model).then(|| uncertainty::fit(&prepared.cohort)).transpose()?;
        meter.advance(1.0)?;
        let Prepared { predictor, binding, subsets, .. } = prepared;
        Ok(Self {
            predictor: Predictor { components, ..predictor },
            binding,
            guard,
            choice,
            subsets,
            features,
            uncertainty,
        })
    }
}

/// Fits the candidates that have a share of the mixture.
fn choose(
    prepared: &Prepared,
    comparison: &Comparison,
    settings: &Settings,
    purpose: Purpose,
) -> Result<(Vec<Component>, Choice)> {
    let mixture = Mixture::of(comparison, settings.plain);
    let alpha = match settings.operating_point {
        OperatingPoint::Alpha(alpha) => alpha,
        OperatingPoint::Sensitivity(sensitivity) => mixture.alpha_for(comparison, sensitivity),
    };
    let (mut fitter, with_rivals) = (Fitter::new(prepared, settings, false), purpose == Purpose::FoldWithRivals);
    let (mut components, mut choice) = (Vec::new(), Choice { alpha, ..Choice::default() });
    for (Entry { recipe, calibrated, plan, .. }, &weight) in comparison.entries.iter().zip(&mixture.weights) {
        choice.candidates.push(Candidate {
            name: recipe.name(),
            log_loss: comparison.log_loss(&calibrated.risks),
            weight,
        });
        if weight > 0.0 || with_rivals {
            let fitted = plan.as_ref().map_or_else(|| fitter.fit(*recipe), |plan| plan.fit(prepared, settings.seed))?;
            let component = Component { power: calibrated.power, offset: calibrated.offset, ..fitted };
            choice.rivals.extend(with_rivals.then(|| (recipe.name(), component.clone())));
            components.extend((weight > 0.0).then_some(Component { weight, ..component }));
        }
    }
    choice.candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    if mixture.doubt > 0.0 {
        // Labels agree within a patient whether or not the features say anything.
        let field = components.iter().find(|component| matches!(component.fitted, Fitted::Field(_)));
        let blind = field.map_or_else(prevalence_alone, |field| Component { power: 0.0, ..field.clone() });
        let offset = logit(mixture.blind_risk(prepared.predictor.prevalence)) - prepared.predictor.log_odds();
        components.push(Component { weight: mixture.doubt, offset, ..blind });
        let prevalences: Vec<f64> = comparison.outcomes.iter().map(|outcome| outcome.prevalence).collect();
        let log_loss = comparison.log_loss(&prevalences);
        choice.candidates.push(Candidate { name: "prevalence alone".into(), log_loss, weight: mixture.doubt });
    }
    let failure =
        |(recipe, error): &(Recipe, _)| format!("The candidate {} could not be fitted: {error}.", recipe.name());
    choice.notes.extend(comparison.failures.iter().map(failure));
    if !mixture.has_signal {
        choice.notes.push(format!(
            "On held-out patients no method clearly beat the prevalence alone, so the risks are shrunk {:.0}% of the way toward the prevalence.",
            100.0 * mixture.doubt
        ));
    }
    Ok((components, choice))
}
