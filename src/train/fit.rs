//! One whole fit: the comparison, then the chosen candidates on every row.

use super::compare::{Comparison, Entry};
use super::prepared::Prepared;
use super::recipe::{Fitter, Recipe};
use super::work::Meter;
use super::{FOLDS, OperatingPoint, Settings};
use crate::Result;
use crate::cohort::Cohort;
use crate::method::Fitted;
use crate::method::linear::Linear;
use crate::method::view::View;
use crate::model::input::Binding;
use crate::model::predictor::{Component, Predictor};
use crate::model::{Candidate, SubsetScore};
use std::borrow::Cow;

/// How many times one fit advances its meter.
pub const STEPS: usize = FOLDS + 1;

pub struct Fit {
    pub predictor: Predictor,
    pub binding: Binding,
    pub alpha: f64,
    pub candidates: Vec<Candidate>,
    pub subsets: Vec<SubsetScore>,
    /// The share of the mixture that the prevalence alone has.
    pub doubt: f64,
    /// Every candidate, calibrated and by name, if they were asked for.
    pub rivals: Vec<(String, Component)>,
}

impl Fit {
    pub fn new(cohort: &Cohort, settings: &Settings, with_rivals: bool, meter: &Meter) -> Result<Self> {
        let cohort = if settings.plain { Cow::Borrowed(cohort) } else { cohort.without_dominant_exams() };
        super::prepared::check_classes(&cohort)?;
        let cohort = &*cohort.with_enough_groups();
        let recipes = Recipe::candidates(cohort, settings);
        let (comparison, alpha) = match settings.operating_point {
            OperatingPoint::Alpha(alpha) if settings.plain => {
                meter.advance(FOLDS as f64)?;
                (None, alpha)
            }
            point => {
                let comparison = Comparison::run(cohort, &recipes, settings, meter)?;
                let alpha = match point {
                    OperatingPoint::Alpha(alpha) => alpha,
                    OperatingPoint::Sensitivity(sensitivity) => comparison.alpha_for(sensitivity),
                };
                (Some(comparison), alpha)
            }
        };

        let prepared = Prepared::new(cohort, settings)?;

        let mut fitter = Fitter::new(&prepared.cohort, &prepared.predictor.transform, settings, false);
        let (mut components, mut rivals, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        for Entry { recipe, calibrated, log_loss, weight } in
            comparison.iter().flat_map(|comparison| &comparison.entries)
        {
            candidates.push(Candidate { name: recipe.name(), log_loss: *log_loss, weight: *weight });
            if *weight > 0.0 || with_rivals {
                let component =
                    Component { power: calibrated.power, offset: calibrated.offset, ..fitter.fit(*recipe)? };
                rivals.extend(with_rivals.then(|| (recipe.name(), component.clone())));
                components.extend((*weight > 0.0).then_some(Component { weight: *weight, ..component }));
            }
        }
        let doubt = comparison.as_ref().map_or(0.0, |comparison| comparison.doubt);
        match comparison {
            None => components.push(fitter.fit(recipes[0])?),
            Some(comparison) if doubt > 0.0 => {
                let fitted = Fitted::Linear(Linear { weights: [0.0].into_iter().collect(), intercept: 0.0 });
                components.push(Component {
                    weight: doubt,
                    power: 1.0,
                    offset: 0.0,
                    view: View::Columns(vec![0]),
                    fitted,
                });
                let log_loss = comparison.prevalence_log_loss();
                candidates.push(Candidate { name: "prevalence alone".into(), log_loss, weight: doubt });
            }
            Some(_) => {}
        }
        components.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        meter.advance(1.0)?;
        let Prepared { predictor, binding, subsets, .. } = prepared;
        Ok(Self {
            predictor: Predictor { components, ..predictor },
            binding,
            alpha,
            candidates,
            subsets,
            doubt,
            rivals,
        })
    }
}
