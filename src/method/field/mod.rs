//! `field`: each ROI's risk first, and the dependence of the labels second.
//!
//! The risk comes from an additive model and boosted trees, on the ROI's own features and those of the patient's other
//! ROIs. A hidden normal field then ties the labels together, and leaves every risk as it is.

pub mod context;
pub mod encoding;
pub mod forest;

use super::Sample;
use super::bumps::{Bump, smooth_sum};
use super::linear::Linear;
use super::population::{DRAWS, integrated_score};
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch, dot, exp, padded, store};
use crate::numeric::special::averaged_log_odds;
use crate::numeric::{make_room, set_len};
use crate::posterior::latent::{LOOKS, Place, Shares};
use crate::posterior::{Form, Request, Terms};
use context::{Context, MOST_MEANS, Surroundings};
use encoding::Encoding;
use fearless_simd::{Simd, f64x8, prelude::*};
use forest::Forest;

/// Progress is reported after about this many values have been weighed.
const VALUES_BETWEEN_WATCHES: usize = 1 << 17;

#[derive(Clone, Debug)]
pub struct Field {
    pub encoding: Encoding,
    pub context: Context,
    /// On an ROI's description. Its score, like the others here, is the log odds less those of `Review::log_odds`.
    pub linear: Linear,
    /// On the encoded row.
    pub bumps: Vec<Bump>,
    pub forest: Forest,
    pub review: Review,
    pub dependence: Dependence,
}

/// A second pass, which sets each ROI's score beside those of the others.
#[derive(Clone, Debug, Default)]
pub struct Review {
    /// Those of the prevalence in training.
    pub log_odds: f64,
    pub intercept: f64,
    pub gain: f64,
    /// For each kind of mean over the other ROIs: the weights of their scores, and of their risks.
    pub weights: [[f64; 2]; MOST_MEANS],
    /// The variance that training left in `intercept`, and in `gain` as a share of it. Risks are averaged over both.
    pub variances: [f64; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Dependence {
    pub shares: Shares,
    /// The distance over which the spatial share falls by a factor e.
    pub range_mm: f64,
    /// The (encoded column, scale) of each feature by which two ROIs are judged alike.
    pub looks: Vec<(usize, f64)>,
}

#[derive(Default)]
pub struct Scratch {
    encoded: Vec<f64>,
    surroundings: Surroundings,
    description: Vec<f64>,
    bytes: Vec<u8>,
    drawn: Vec<f64>,
    wander: Vec<f64>,
}

impl Review {
    /// Leaves each ROI's score and risk in `surroundings`, with their means over the other ROIs.
    #[inline(always)]
    pub fn survey<S: Simd>(
        &self,
        simd: S,
        scores: &[f64],
        places: context::Places,
        surroundings: &mut Surroundings,
    ) -> Result<()> {
        // Near even odds, four times a risk changes as its log odds do.
        let scaled_risk = |score: f64x8<S>| (exp(-score - self.log_odds) + 1.0).recip() * 4.0;
        let usual = scaled_risk(f64x8::splat(simd, 0.0));
        let rows = surroundings.rows(scores.len(), LANES)?;
        for (scores, rows) in scores.chunks(LANES).zip(rows.chunks_mut(LANES * LANES)) {
            let risks = scaled_risk(f64x8::from_fn(simd, |lane| scores.get(lane).copied().unwrap_or(0.0))) - usual;
            for (lane, &score) in scores.iter().enumerate() {
                store(f64x8::simd_from(simd, [score, risks[lane], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]), rows, lane * LANES);
            }
        }
        surroundings.average(simd, places)
    }

    /// The final score of an ROI, from its first and from what [`Self::survey`] found around it.
    #[inline(always)]
    pub fn of(&self, score: f64, means: &[f64]) -> f64 {
        let others = means.chunks_exact(LANES).zip(&self.weights).map(|(mean, w)| mean[0] * w[0] + mean[1] * w[1]);
        let score = self.intercept + self.gain * score + others.sum::<f64>();
        averaged_log_odds(self.log_odds + score, self.variances[0] + self.variances[1] * score * score) - self.log_odds
    }
}

impl Dependence {
    #[inline(always)]
    pub fn place(&self, encoded: &[f64], xyz_mm: Option<&[f64]>) -> Place {
        let mut place = Place::default();
        place.look.iter_mut().zip(&self.looks).for_each(|(look, &(column, scale))| *look = encoded[column] * scale);
        place.position.iter_mut().zip(xyz_mm.unwrap_or_default()).for_each(|(own, at)| *own = at / self.range_mm);
        place
    }
}

impl Field {
    pub fn terms(
        &self,
        sample: &Sample,
        scratch: &mut Scratch,
        terms: &mut Terms,
        request: &mut Request,
    ) -> Result<()> {
        let (stride, length) = (padded(self.encoding.width()), self.linear.weights.len());
        set_len(&mut scratch.encoded, sample.count * stride)?;
        set_len(&mut scratch.description, length)?;
        set_len(&mut scratch.bytes, forest::paged(length))?;
        set_len(&mut scratch.drawn, stride)?;
        set_len(&mut scratch.wander, sample.width)?;
        make_room(&mut terms.ties.places, sample.count)?;
        (terms.form, terms.ties.shares) = (Form::Latent, self.dependence.shares);
        dispatch!(sample.level, simd => self.terms_with(simd, sample, scratch, terms, request))
    }

    #[inline(always)]
    fn terms_with<S: Simd>(
        &self,
        simd: S,
        sample: &Sample,
        scratch: &mut Scratch,
        terms: &mut Terms,
        request: &mut Request,
    ) -> Result<()> {
        let Scratch { encoded, surroundings, description, bytes, drawn, wander } = scratch;
        let (stride, places) = (drawn.len(), self.context.places(sample.xyz_mm));
        for (roi, row) in encoded.chunks_exact_mut(stride).enumerate() {
            self.encoding.write(simd, sample, roi, row);
            terms.ties.places.push(self.dependence.place(row, sample.xyz_mm.get(3 * roi..3 * roi + 3)));
        }
        self.context.survey(simd, encoded, stride, places, surroundings)?;

        let mut unwatched = 0;
        for (roi, (row, score)) in encoded.chunks_exact(stride).zip(&mut terms.scores).enumerate() {
            let gaps = sample.gaps_of(roi);
            let draws = if self.encoding.needs_draws(gaps) { DRAWS } else { 1 };
            let mut scores = [0.0; DRAWS];
            for (draw, score) in scores[..draws].iter_mut().enumerate() {
                if draws > 1 {
                    drawn.copy_from_slice(row);
                    sample.population.wander(gaps, draw, wander)?;
                    self.encoding.fill(gaps, |column| sample.row(roi)[column] + wander[column], drawn);
                }
                let row = if draws > 1 { &*drawn } else { row };
                self.context.describe(simd, row, surroundings.means(roi), description);
                let additive = self.linear.intercept
                    + dot(simd, &self.linear.weights, description)
                    + smooth_sum(simd, &self.bumps, row);
                *score = additive + self.forest.score(simd, description, bytes);
            }
            *score = if draws > 1 { integrated_score(scores) } else { scores[0] };
            unwatched += draws * description.len();
            if unwatched > VALUES_BETWEEN_WATCHES {
                unwatched = 0;
                request.watch(0.0)?;
            }
        }

        self.review.survey(simd, &terms.scores, places, surroundings)?;
        for (roi, score) in terms.scores.iter_mut().enumerate() {
            *score = self.review.of(*score, surroundings.means(roi));
        }
        Ok(())
    }

    pub fn is_sound(&self, width: usize) -> bool {
        let (encoded, Dependence { shares, range_mm, looks }) = (self.encoding.width(), &self.dependence);
        self.encoding.is_sound(width)
            && self.context.is_sound(encoded)
            && self.linear.weights.len() == self.context.description_len(encoded)
            && self.bumps.iter().all(|bump| bump.is_sound(encoded))
            && self.forest.is_sound(self.linear.weights.len())
            && self.review.variances.iter().all(|&variance| variance >= 0.0)
            && [shares.patient, shares.spatial, shares.alike].iter().all(|&share| share >= 0.0)
            && shares.total() < 1.0
            && *range_mm > 0.0
            && looks.len() <= LOOKS
            && looks.iter().all(|&(column, _)| column < encoded)
    }
}
