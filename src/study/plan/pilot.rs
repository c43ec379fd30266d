//! The effect size from a pilot study, less the bias of a small sample.

use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::metrics::NORMAL_97_5;
use crate::numeric::bisection::bisect;
use crate::numeric::linalg::Cholesky;
use crate::numeric::refill;
use crate::{Error, ErrorKind, Result, require};
use nalgebra::{DMatrix, DVector};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pilot {
    /// The negative and the positive subjects used: those with no missing value.
    pub subjects: [usize; 2],
    /// The sample's Mahalanobis distance, which is too large on average.
    pub observed_effect_size: f64,
    /// The exactly unbiased estimate of D². It is negative when the groups differ less than chance would make them.
    pub squared_effect_size: f64,
    /// D, corrected for the noise in the means and in the covariance. With one feature it is Hedges' g.
    pub effect_size: f64,
    /// A 95% confidence interval for D.
    pub interval: (f64, f64),
}

impl Pilot {
    /// `values` is subjects × `features`, row by row, with one row for each subject. NaN is a missing value.
    pub fn estimate(values: &[f64], features: usize, labels: &[bool]) -> Result<Self> {
        Self::clustered(values, features, labels, 1.0)
    }

    /// The same where `design_effect` rows tell as much as one subject. The corrections are then approximate.
    pub fn clustered(values: &[f64], features: usize, labels: &[bool], design_effect: f64) -> Result<Self> {
        require!(
            features > 0 && Some(values.len()) == labels.len().checked_mul(features),
            InvalidArgument,
            "a pilot needs at least one feature, and a row of values for each label"
        );
        require!(values.iter().all(|value| !value.is_infinite()), InvalidData, "a value is infinite; correct it");
        let rows = values.chunks_exact(features).zip(labels.iter().map(|&label| usize::from(label)));
        let complete = rows.filter(|(row, _)| !row.iter().any(|value| value.is_nan()));
        let subjects = [0, 1].map(|class| complete.clone().filter(|row| row.1 == class).count());
        let [negatives, positives] = subjects;
        require!(
            negatives > 0 && positives > 0 && negatives + positives >= features + 4,
            InvalidData,
            "the pilot has {negatives} + {positives} complete subjects; an unbiased effect size in {features} features \
             needs both groups and {} in all. Use fewer features, chosen without looking at the labels",
            features + 4
        );
        require!(features <= MAX_FEATURES, LimitExceeded, "{features} features, and the limit is {MAX_FEATURES}");

        let freedom = (negatives + positives - 2) as f64;
        let observed_squared = freedom * scaled_distance(complete, features, subjects)?;
        // observed² / noise is Hotelling's T²: ν χ²(M, D²/noise) / χ²(ν − M + 1).
        let noise = design_effect * ((negatives as f64).recip() + (positives as f64).recip());
        let features = features as f64;
        let residual = freedom - features + 1.0;
        let log_gamma_ratio = libm::lgamma(residual / 2.0) - libm::lgamma((residual - 1.0) / 2.0);
        let hedges = (2.0 / freedom).sqrt() * log_gamma_ratio.exp();
        let f_ratio = observed_squared / noise * residual / (freedom * features);
        let limit = |deviate: f64| {
            let too_small = |size: f64| f_deviate(f_ratio, features, residual, size * size / noise) > deviate;
            if too_small(0.0) { bisect(0.0, 4.0 * (observed_squared + noise).sqrt() + 4.0, too_small) } else { 0.0 }
        };
        Ok(Self {
            subjects,
            observed_effect_size: observed_squared.sqrt(),
            squared_effect_size: observed_squared * (residual - 2.0) / freedom - features * noise,
            effect_size: (hedges * hedges * observed_squared - (features - 1.0) * noise).max(0.0).sqrt(),
            interval: (limit(NORMAL_97_5), limit(-NORMAL_97_5)),
        })
    }
}

/// The cohort with each category as a 0 or 1 for each level but its first, as a regression counts parameters.
pub fn as_parameters(cohort: &Cohort) -> Cohort {
    let all = cohort.with_indicators(&(0..cohort.width()).collect::<Vec<_>>());
    let (names, levels) = (&all.schema().features, &all.schema().levels);
    let is_free = |&column: &usize| levels[column].is_empty() || (column > 0 && names[column - 1] == names[column]);
    all.with_features(&(0..all.width()).filter(is_free).collect::<Vec<_>>())
}

/// dᵀS⁻¹d, for the difference d of the class means and the pooled scatter S, from (row, class).
fn scaled_distance<'a>(
    rows: impl Iterator<Item = (&'a [f64], usize)> + Clone,
    features: usize,
    subjects: [usize; 2],
) -> Result<f64> {
    let mut means = [DVector::zeros(features), DVector::zeros(features)];
    for (row, class) in rows.clone() {
        means[class].axpy((subjects[class] as f64).recip(), &DVector::from_column_slice(row), 1.0);
    }
    let mut storage = Vec::new();
    refill(&mut storage, features * features, 0.0)?;
    let mut scatter = DMatrix::from_vec(features, features, storage);
    for (row, class) in rows {
        let residual = DVector::from_column_slice(row) - &means[class];
        scatter.syger(1.0, &residual, &residual, 1.0);
    }
    // What rounding alone would leave of a constant feature, or of one that the others determine.
    let rounding = scatter.diagonal() * 1e-10 + means[0].map(|mean| (1e-12 * mean).powi(2));
    let factor = Cholesky::new(scatter.transpose())
        .ok()
        .filter(|factor| (0..features).all(|f| factor.pivot(f).powi(2) > rounding[f]));
    let factor = factor.ok_or_else(|| {
        let message = "a feature is constant within the groups, or follows from the others; leave it out";
        Error::new(ErrorKind::Numerical, message)
    })?;
    let difference = &means[1] - &means[0];
    Ok(difference.dot(&factor.solve(difference.clone())))
}

/// The normal deviate of a non-central F ratio, taking the cube root of each χ² as normal.
fn f_deviate(ratio: f64, numerator: f64, denominator: f64, non_centrality: f64) -> f64 {
    let root = (ratio * numerator / (numerator + non_centrality)).cbrt();
    let above = 2.0 * (numerator + 2.0 * non_centrality) / (9.0 * (numerator + non_centrality).powi(2));
    let below = 2.0 / (9.0 * denominator);
    (root * (1.0 - below) - (1.0 - above)) / (above + below * root * root).sqrt()
}
