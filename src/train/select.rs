//! Chooses features by their loss over folds. It sees only the rows that its caller is training on.

use super::prepared::{Prepared, check_classes};
use super::recipe::{Fitter, Recipe};
use super::trial::{Held, Trial, total_loss};
use super::{Folds, Selection, Settings};
use crate::cohort::Cohort;
use crate::method::{Method, NARROW};
use crate::model::SubsetScore;
use crate::numeric::summary::arg_max;
use crate::{Result, require};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The search runs inside every other fold, so it is kept small.
const FOLDS: usize = 3;
const MOST_ROIS: usize = 2_000;
/// In a wider table, the forward search tries only the features that are strongest alone.
const MOST_TRIED: usize = 24;
/// A feature must cut the total loss by this many nats to be added.
const LEAST_GAIN: f64 = 1.0;

/// Each feature's place, by its name in lower case.
pub fn places(cohort: &Cohort) -> BTreeMap<String, usize> {
    cohort.schema().features.iter().map(|name| name.to_lowercase()).zip(0..).collect()
}

/// Some of the `usable` features, and the subsets that were compared.
pub fn select(cohort: &Cohort, usable: Vec<usize>, settings: &Settings) -> Result<(Vec<usize>, Vec<SubsetScore>)> {
    let cohort = &*cohort.thinned(MOST_ROIS);
    let judge = Judge { cohort, folds: Folds::grouped(cohort, FOLDS, settings.seed)?, settings };
    let (mut tried, losses): Tried = match &settings.selection {
        Selection::All => return Ok((usable, Vec::new())),
        Selection::Forward { most } => judge.forward(usable, *most)?,
        Selection::Subsets(subsets) => {
            let places = places(cohort);
            let columns = |names: &[String]| {
                let mut columns: Vec<usize> =
                    names.iter().filter_map(|name| places.get(&name.to_lowercase())).copied().collect();
                columns.retain(|feature| usable.binary_search(feature).is_ok());
                columns.sort_unstable();
                columns.dedup();
                columns
            };
            let tried: Vec<_> = subsets.iter().map(|(name, names)| (name.clone(), columns(names))).collect();
            let losses = tried.par_iter().map(|(_, columns)| judge.loss(columns)).collect();
            (tried, losses)
        }
    };
    let best = arg_max(losses.iter().map(|loss| -loss));
    require!(!tried[best].1.is_empty(), InvalidData, "no feature of the subsets varies between the ROIs; name others");
    let mut chosen = std::mem::take(&mut tried[best].1);
    chosen.sort_unstable();
    let scores = tried.into_iter().zip(losses).enumerate();
    Ok((
        chosen,
        scores.map(|(index, ((name, _), log_loss))| SubsetScore { name, log_loss, chosen: index == best }).collect(),
    ))
}

/// The name and the features of each subset, and the loss of each.
type Tried = (Vec<(String, Vec<usize>)>, Vec<f64>);

struct Judge<'a> {
    cohort: &'a Cohort,
    folds: Folds,
    settings: &'a Settings,
}

impl Judge<'_> {
    fn forward(&self, mut left: Vec<usize>, most: usize) -> Result<Tried> {
        if left.len() > MOST_TRIED {
            let prepared = Prepared::with_features(self.cohort, left, self.settings)?;
            let columns = prepared.strongest(&prepared.columns_where(|_| true), MOST_TRIED.max(most));
            let features: BTreeSet<usize> = columns.iter().map(|&column| prepared.columns[column].feature).collect();
            left = features.into_iter().collect();
        }
        let (mut columns, mut path, mut losses) = (Vec::new(), Vec::new(), Vec::<f64>::new());
        while columns.len() < most && !left.is_empty() {
            let with: Vec<f64> = left.par_iter().map(|&next| self.loss(&[&columns[..], &[next]].concat())).collect();
            let best = arg_max(with.iter().map(|loss| -loss));
            let helps = |before: &f64| (before - with[best]) * self.cohort.len() as f64 > LEAST_GAIN;
            if !losses.last().is_none_or(helps) {
                break;
            }
            columns.push(left.remove(best));
            let names: Vec<&str> =
                columns.iter().map(|&column| self.cohort.schema().features[column].as_str()).collect();
            path.push((names.join(" + "), columns.clone()));
            losses.push(with[best]);
        }
        Ok((path, losses))
    }

    /// The loss per ROI with these columns; infinite if they cannot be fitted. For `auto` it is that of the better
    /// of two quick joint methods.
    fn loss(&self, columns: &[usize]) -> f64 {
        let methods = match self.settings.method {
            _ if columns.is_empty() => vec![],
            _ if columns.len() > NARROW && !self.settings.plain => vec![Method::Lda],
            Method::Auto if matches!(self.settings.selection, Selection::Subsets(_)) => {
                vec![Method::Shared, Method::Additive]
            }
            Method::Auto => vec![Method::Shared],
            Method::Field => vec![Method::Additive],
            method => vec![method],
        };
        let losses = methods.into_iter().filter_map(|method| self.try_method(method, columns).ok());
        losses.fold(f64::INFINITY, f64::min)
    }

    /// The held-out gaps are filled as in scoring, with no sight of the label.
    fn try_method(&self, method: Method, features: &[usize]) -> Result<f64> {
        let (cohort, settings) = (self.cohort.with_features(features), self.settings);
        let (mut outcomes, mut trial) = (Vec::new(), Trial::default());
        for fold in 0..self.folds.count() {
            let training = self.folds.training(&cohort, fold);
            if check_classes(&training).is_err() {
                continue;
            }
            let prepared = Prepared::new(&training, &Settings { selection: Selection::All, ..settings.clone() })?;
            let component = Fitter::new(&prepared, settings, true).fit(Recipe::of(method, settings));
            let held = Held::new(&cohort, (&self.folds, fold), training.prevalence(), settings.seed);
            trial.append(held.trials(&prepared, vec![component])?.remove(0)?);
            outcomes.extend(held.outcomes);
        }
        let rois: f64 = outcomes.iter().map(|outcome| outcome.weight).sum();
        Ok(total_loss(&outcomes, &trial.best_power(&outcomes, 1.6)?.risks) / rois)
    }
}
