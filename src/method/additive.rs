//! `additive`: a linear and a smooth term for each feature, a term in the patient's mean row, and agreement
//! between labels. It is fitted for prediction.

use super::Sample;
use super::classes::Classes;
use super::linear::Linear;
use crate::Result;
use crate::cohort::Cohort;
use crate::numeric::lanes::{LANES, Padded, ln, load, starts};
use crate::numeric::linalg::{add_scaled, not_positive_definite};
use crate::numeric::logistic::{Regression, Ridge};
use crate::numeric::special::logit;
use crate::posterior::Terms;
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// The centres of the bumps, in standard deviations.
const CENTRES: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];
/// A bump reaches 0 at the second centre from its own.
const TIGHTNESS: f64 = 0.25;

#[derive(Clone, Debug)]
pub struct Additive {
    pub linear: Linear,
    pub bumps: Vec<Bump>,
    /// Each feature's standard deviation given the others. A missing value's bumps are averaged over it.
    pub doubts: Padded,
    /// The weights of the patient's mean row.
    pub context: Padded,
    /// θ in g(k) = θ ln(k! (n − k)!). It is never negative: labels may agree, but never compete.
    pub agreement: f64,
    /// The most ROIs of a training exam. A larger patient is coupled no more strongly than one of this size.
    pub most_rois: usize,
}

#[derive(Clone, Debug)]
pub struct Bump {
    /// In standard deviations.
    pub centre: f64,
    /// One over the squared distance at which it reaches 0.
    pub tightness: f64,
    /// For each feature.
    pub heights: Padded,
}

/// (1 − tightness · (x − centre)²)³ where that is positive. It is shaped like a Gaussian, and needs no exponential.
#[inline(always)]
fn bump<S: Simd>(x: f64x8<S>, centre: f64, tightness: f64) -> f64x8<S> {
    let offset = x - centre;
    let height = (offset * -tightness).mul_add(offset, 1.0).max(0.0);
    height * height * height
}

/// The weight of the sum of `count` rows: their mean counts for nothing when there is one, and fully when many.
#[inline(always)]
fn context_weight(count: usize, most_rois: usize) -> f64 {
    let seen = count.min(most_rois) as f64;
    (seen - 1.0) / (seen * count as f64)
}

impl Additive {
    #[inline(always)]
    pub fn terms<S: Simd>(&self, simd: S, sample: &Sample, terms: &mut Terms) {
        let zero = f64x8::splat(simd, 0.0);
        let mut context = zero;
        for (roi, score) in terms.scores.iter_mut().enumerate() {
            let (row, mut sum) = (sample.row(roi), zero);
            for at in starts(sample.width) {
                let x = load(simd, row, at);
                context = self.context.at(simd, at).mul_add(x, context);
                sum = self.linear.weights.at(simd, at).mul_add(x, sum);
                let gaps =
                    sample.gaps.get(roi * row.len() + at..).map_or(&[][..], |gaps| &gaps[..LANES.min(gaps.len())]);
                if gaps.contains(&true) {
                    // Bumps at the filled value alone would favour the class that keeps nearer its mean.
                    let doubt = self.doubts.at(simd, at) * f64x8::from_fn(simd, |lane| f64::from(gaps[lane]));
                    sum += (self.smooth(x - doubt, at) + self.smooth(x + doubt, at)) * 0.5;
                } else {
                    sum += self.smooth(x, at);
                }
            }
            *score = sum.reduce_sum();
        }
        let common = self.linear.intercept + context.reduce_sum() * context_weight(sample.count, self.most_rois);
        terms.scores.iter_mut().for_each(|score| *score += common);

        let seen = sample.count.min(self.most_rois) as f64;
        let stretch = (seen - 1.0) / (sample.count as f64 - 1.0).max(1.0);
        let mut sum = 0.0;
        terms.coupling[0] = 0.0;
        for (at, coupling) in starts(sample.count).zip(terms.coupling[1..].chunks_mut(LANES)) {
            let others = ((f64x8::from_fn(simd, |lane| lane as f64) + at as f64) * stretch).min(seen - 1.0);
            let steps = ln((others + 1.0) / (-others + seen)) * self.agreement;
            for (term, step) in coupling.iter_mut().zip(steps.to_array()) {
                sum += step;
                *term = sum;
            }
        }
    }

    /// The smooth terms of the features from `at` on.
    #[inline(always)]
    fn smooth<S: Simd>(&self, x: f64x8<S>, at: usize) -> f64x8<S> {
        let mut sum = f64x8::splat(x.simd, 0.0);
        for Bump { centre, tightness, heights } in &self.bumps {
            sum = heights.at(x.simd, at).mul_add(bump(x, *centre, *tightness), sum);
        }
        sum
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.bumps.iter().all(|bump| bump.tightness > 0.0)
            && self
                .bumps
                .iter()
                .map(|bump| &bump.heights)
                .chain([&self.linear.weights, &self.doubts, &self.context])
                .all(|part| part.len() == width)
            && self.agreement >= 0.0
            && self.most_rois > 0
    }

    /// Maximises the probability of each label given the patient's rows and other labels, which makes it a
    /// logistic regression. It sees random parts of each exam too, so it cannot learn that every patient has disease.
    pub fn fit(cohort: &Cohort, seed: u64) -> Result<Self> {
        let (width, most_rois) = (cohort.width(), cohort.counts().most_rois);
        let (exams, weights) = cohort.thinned(100_000).with_parts(seed);
        let context_at = 1 + width * (1 + CENTRES.len());
        let agreement_at = context_at + width;

        let mut regression = Regression::new(agreement_at + 1);
        for (exam, weight) in exams.exams().iter().zip(weights) {
            let count = exam.rows.len();
            let positives = exams.labels()[exam.rows.clone()].iter().filter(|label| **label).count();
            let mut terms = vec![0.0; agreement_at + 1];
            let share = context_weight(count, most_rois);
            exam.rows.clone().for_each(|row| add_scaled(&mut terms[context_at..agreement_at], share, exams.row(row)));
            for row in exam.rows.clone() {
                let label = exams.labels()[row];
                let others = (positives - usize::from(label)) as f64;
                terms[0] = 1.0;
                terms[agreement_at] = ((others + 1.0) / (count as f64 - others)).ln();
                terms[1..=width].copy_from_slice(exams.row(row));
                write_bumps(exams.row(row), &mut terms[1 + width..context_at]);
                regression.push(&terms, label, weight);
            }
        }

        let each = |start: usize, size: usize| (0..width).map(|f| start + f * size..start + (f + 1) * size).collect();
        let ridges = [
            Ridge { groups: each(1, 1), precision: 2.0 },
            Ridge { groups: each(1 + width, CENTRES.len()), precision: 10.0 },
            Ridge { groups: each(context_at, 1), precision: 4.0 },
        ];
        let fitted = regression.fit(&ridges, (agreement_at, 0.0..=1.0))?;
        let precision =
            Classes::of(cohort).shrunk_covariance().0.cholesky().ok_or_else(not_positive_definite)?.inverse();
        let every = |start: usize, step: usize| fitted[start..].iter().step_by(step).take(width).copied().collect();
        Ok(Self {
            linear: Linear { weights: every(1, 1), intercept: fitted[0] - logit(cohort.prevalence()) },
            bumps: (0..CENTRES.len())
                .map(|bump| Bump {
                    centre: CENTRES[bump],
                    tightness: TIGHTNESS,
                    heights: every(1 + width + bump, CENTRES.len()),
                })
                .collect(),
            doubts: precision.diagonal().iter().map(|precision| precision.sqrt().recip()).collect(),
            context: every(context_at, 1),
            agreement: fitted[agreement_at],
            most_rois,
        })
    }
}

/// Writes the bumps of each value, one value after another.
fn write_bumps(row: &[f64], out: &mut [f64]) {
    fearless_simd::dispatch!(Level::new(), simd => {
        let centres = f64x8::from_fn(simd, |lane| CENTRES[lane % CENTRES.len()]);
        for (&value, out) in row.iter().zip(out.chunks_exact_mut(CENTRES.len())) {
            out.copy_from_slice(&bump(centres, value, TIGHTNESS).to_array()[..CENTRES.len()]);
        }
    });
}
