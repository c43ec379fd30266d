//! Fits `field`.
//!
//! Three learners are fitted in each fold: an additive model, trees on the ROI's own columns, and trees that see its
//! context too. What they say of the held-out patients settles the number of trees, the stack, the second pass and the
//! dependence. That is the [`Plan`], by which the learners are fitted once more, to every patient.

mod additive;
mod dependence;
mod design;
mod encode;
mod stack;
mod trees;

use super::compare::Entry;
use super::prepared::Prepared;
use super::recipe::{Recipe, component};
use super::trial::{Calibrated, Outcome, total_loss};
use crate::Result;
use crate::cohort::Cohort;
use crate::method::Fitted;
use crate::method::field::{Dependence, Field, Review};
use crate::method::view::View;
use crate::model::component::Component;
use crate::numeric::special::{logit, sigmoid};
use additive::Additive;
use design::{Basis, Design};
use trees::{Bytes, Growth, STAGES, Sight};

/// More ROIs than this add little, and training holds each of them twice.
const MOST_ROIS: usize = 50_000;
const SIGHTS: [Sight; 2] = [Sight::Own, Sight::Context];
/// The additive model, and the trees of each sight.
const LEARNERS: usize = 1 + SIGHTS.len();
/// All the patients bear this many times as much boosting as a fold's.
const MORE_BOOSTING: f64 = 1.2;

/// What the learners said of each held-out ROI.
pub struct Trial {
    additive: Vec<f64>,
    /// For each sight and ROI, the score after each stage of boosting.
    staged: [Vec<[f32; STAGES]>; SIGHTS.len()],
}

pub struct Plan {
    /// `None` if positions are not used.
    spacing_mm: Option<f64>,
    stages: [usize; SIGHTS.len()],
    weights: [f64; LEARNERS],
    review: Review,
    dependence: Dependence,
}

/// One fold's trial of each recipe.
pub fn trials(prepared: &Prepared, recipes: &[Recipe], held: &Cohort, seed: u64) -> Vec<Result<Trial>> {
    // The trees on an ROI's own columns are the same with positions and without.
    let mut own = None;
    let trial = |recipe: &Recipe| {
        let basis = Basis::fit(prepared, design::spacing(prepared.source).filter(|_| recipe.needs_coordinates()))?;
        let training = Design::for_training(prepared, &basis, prepared.source, seed)?;
        let held = basis.describe(prepared, held)?;
        let additive = Additive::fit(&basis, &training)?;
        let bytes = Bytes::of(&training, &held);
        let grow = |sight: Sight| trees::grow(&basis, &training, &bytes, Growth { sight, boosting: 1.0, seed }).staged;
        let staged = [own.get_or_insert_with(|| grow(Sight::Own)).clone(), grow(Sight::Context)];
        Ok(Trial { additive: held.chunks_exact(training.width).map(|row| additive.score(row)).collect(), staged })
    };
    recipes.iter().map(trial).collect()
}

impl Trial {
    pub fn append(&mut self, other: Self) {
        self.additive.extend(other.additive);
        self.staged.iter_mut().zip(other.staged).for_each(|(staged, other)| staged.extend(other));
    }

    /// `outcomes` are rows of `cohort`, and `whole` is what the plan will be fitted to.
    pub fn conclude(self, recipe: Recipe, whole: &Prepared, cohort: &Cohort, outcomes: &[Outcome]) -> Result<Entry> {
        let spacing_mm = design::spacing(whole.source).filter(|_| recipe.needs_coordinates());
        let stages = self.staged.each_ref().map(|staged| stack::best_stage(staged, outcomes));
        let of_roi =
            |at: usize| [self.additive[at], self.staged[0][at][stages[0]].into(), self.staged[1][at][stages[1]].into()];
        let (weights, mut scores) = stack::weigh(&(0..outcomes.len()).map(of_roi).collect::<Vec<_>>(), outcomes)?;
        let review = stack::review(&mut scores, outcomes, cohort.xyz_mm().zip(spacing_mm), whole.predictor.log_odds())?;
        let log_odds: Vec<f64> =
            scores.iter().zip(outcomes).map(|(score, roi)| score + logit(roi.prevalence)).collect();
        let (dependence, surprises) = dependence::fit(whole, cohort, (outcomes, &log_odds), spacing_mm)?;
        let risks: Vec<f64> = log_odds.into_iter().map(sigmoid).collect();
        let calibrated = Calibrated { power: 1.0, offset: 0.0, loss: total_loss(outcomes, &risks), risks };
        Ok(Entry {
            recipe,
            calibrated,
            surprises,
            plan: Some(Plan { spacing_mm, stages, weights, review, dependence }),
        })
    }
}

impl Plan {
    pub fn fit(&self, prepared: &Prepared, seed: u64) -> Result<Component> {
        let basis = Basis::fit(prepared, self.spacing_mm)?;
        let training = Design::for_training(prepared, &basis, &prepared.source.thinned(MOST_ROIS), seed)?;
        let bytes = Bytes::of(&training, &[]);
        let grow = |at: usize| {
            let boosting = MORE_BOOSTING * (self.stages[at] + 1) as f64 / STAGES as f64;
            let grown = trees::grow(&basis, &training, &bytes, Growth { sight: SIGHTS[at], boosting, seed });
            grown.trees.into_iter().map(move |tree| tree.times(self.weights[1 + at]))
        };
        let (additive, (own, context)) =
            rayon::join(|| Additive::fit(&basis, &training), || rayon::join(|| grow(0), || grow(1)));
        let Additive { linear, bumps } = additive?.times(self.weights[0]);
        let (forest, Basis { encoding, context, .. }) =
            (trees::pack(own.chain(context).collect(), bytes.scales), basis);
        let (review, dependence) = (self.review.clone(), self.dependence.clone());
        Ok(component(
            View::All,
            Fitted::Field(Box::new(Field { encoding, context, linear, bumps, forest, review, dependence })),
        ))
    }
}
