//! Puts the learners' held-out scores together.

use super::LEARNERS;
use super::trees::STAGES;
use crate::Result;
use crate::method::field::Review;
use crate::method::field::context::{MOST_MEANS, Places, Surroundings};
use crate::numeric::lanes::{LANES, dispatch};
use crate::numeric::linalg::inner;
use crate::numeric::logistic::{Regression, Ridge, Row};
use crate::numeric::special::{logit, softplus};
use crate::numeric::summary::arg_max;
use crate::train::trial::{OFFSET_SD, Outcome, exams};
use fearless_simd::Level;

/// Holds the learners' weights toward equal. Without it a small cohort gives one of them all, and loses by it.
const WEIGHT_PRECISION: f64 = 15.0;
/// Holds the second pass toward changing nothing.
const REVIEW_PRECISION: f64 = 15.0;
/// The risks keep their order, even where the held-out patients show no signal.
const LEAST_GAIN: f64 = 0.1;

fn row(roi: &Outcome, score: f64) -> Row {
    Row { label: roi.label, weight: roi.weight, offset: logit(roi.prevalence) + score, cluster: roi.patient }
}

pub fn best_stage(staged: &[[f32; STAGES]], outcomes: &[Outcome]) -> usize {
    let mut losses = [0.0; STAGES];
    for (scores, roi) in staged.iter().zip(outcomes) {
        let (prior, sign) = (logit(roi.prevalence), if roi.label { -1.0 } else { 1.0 });
        losses
            .iter_mut()
            .zip(scores)
            .for_each(|(loss, &score)| *loss += roi.weight * softplus(sign * (prior + f64::from(score))));
    }
    arg_max(losses.map(|loss| -loss))
}

/// The learners' weights, and the score that they give each ROI.
pub fn weigh(scores: &[[f64; LEARNERS]], outcomes: &[Outcome]) -> Result<([f64; LEARNERS], Vec<f64>)> {
    let (equal, mut regression) = ([(LEARNERS as f64).recip(); LEARNERS], Regression::new(LEARNERS));
    scores.iter().zip(outcomes).for_each(|(scores, roi)| regression.push(scores, row(roi, inner(scores, &equal))));
    let changes = regression.fit(&[Ridge::fixed(0..LEARNERS, WEIGHT_PRECISION)])?.coefficients;
    let weights = std::array::from_fn(|at| (equal[at] + changes[at]).max(LEAST_GAIN * equal[at]));
    Ok((weights, scores.iter().map(|scores| inner(scores, &weights)).collect()))
}

/// Fits the second pass, and replaces each score by what it gives. `places` are those of the outcomes' rows.
pub fn review(scores: &mut [f64], outcomes: &[Outcome], places: Places, log_odds: f64) -> Result<Review> {
    let (blank, mut surroundings) = (Review { log_odds, ..Review::default() }, Surroundings::default());
    let mut means = Vec::new();
    for exam in exams(outcomes) {
        let position = |roi: &Outcome| places.map_or(&[][..], |(xyz, _)| &xyz[3 * roi.row..][..3]);
        let xyz: Vec<f64> = outcomes[exam.clone()].iter().flat_map(position).copied().collect();
        let own = places.map(|(_, spacing)| (&xyz[..], spacing));
        dispatch!(Level::new(), simd => blank.survey(simd, &scores[exam.clone()], own, &mut surroundings))?;
        (0..exam.len()).for_each(|roi| means.extend_from_slice(surroundings.means(roi)));
    }
    let means = means.chunks_exact(means.len() / scores.len());

    let size = 2 + 2 * MOST_MEANS;
    let mut regression = Regression::new(size).bounded(1, LEAST_GAIN - 1.0..=1.0);
    for ((&score, roi), means) in scores.iter().zip(outcomes).zip(means.clone()) {
        let mut terms = vec![1.0, score];
        terms.extend(means.chunks_exact(LANES).flat_map(|mean| [mean[0], mean[1]]));
        terms.resize(size, 0.0);
        regression.push(&terms, row(roi, score));
    }
    let solution =
        regression.fit(&[Ridge::fixed(0..1, OFFSET_SD.powi(-2)), Ridge::fixed(1..size, REVIEW_PRECISION)])?;
    let fitted = &solution.coefficients;
    let review = Review {
        log_odds,
        intercept: fitted[0],
        gain: 1.0 + fitted[1],
        weights: std::array::from_fn(|kind| [fitted[2 + 2 * kind], fitted[3 + 2 * kind]]),
        variances: [solution.covariance[(0, 0)], solution.covariance[(1, 1)]],
    };
    scores.iter_mut().zip(means).for_each(|(score, means)| *score = review.of(*score, means));
    Ok(review)
}
