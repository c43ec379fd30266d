//! Error against sample size, for a linear rule between two Gaussian groups of equal size (Wang et al., 2016).
//!
//! The effect size D is the Mahalanobis distance between the class means, and n counts the subjects in each group.

mod direction;
mod pilot;
mod quadrature;
mod risk;

pub use pilot::{Pilot, as_parameters};
pub use risk::{Clustering, RiskPlan, RiskSize};

use crate::limits::MAX_WIDE_FEATURES;
use crate::numeric::special::normal_cdf;
use crate::{Result, require};
use direction::Covariance;

/// The Bayes error is 8e-24 here.
pub const MAX_EFFECT_SIZE: f64 = 20.0;
pub const MAX_PER_GROUP: usize = 1_000_000_000;
/// The least margin that the quadrature resolves.
pub const MIN_MARGIN: f64 = 1e-6;

/// What is known of a study before its size is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    effect_size: f64,
    features: usize,
}

/// The errors to expect with n subjects a group. Below, t = 2n/(2n + 1).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// Φ(−D/2), which no rule beats.
    pub bayes_error: f64,
    /// Φ(−(D/2)√t): only the cut is estimated.
    pub expected_error_known_order: f64,
    /// The cut and the order of the means are estimated, along a known direction.
    pub expected_error_known_direction: f64,
    /// The means are estimated in every feature, and the covariance is known.
    pub expected_error_known_covariance: f64,
    /// Everything is estimated. With over 2n − 2 features the rule keeps the scatter's non-zero eigenvectors, and the
    /// figure then holds for uncorrelated features of equal variance.
    pub expected_error: f64,
    /// ½ exp(−D²/8)
    pub bhattacharyya_bound: f64,
    /// ½ √t exp(−tD²/8), the mean of the bound's plug-in estimate. It is no bound itself.
    pub expected_bhattacharyya: f64,
}

impl Plan {
    pub fn new(effect_size: f64, features: usize) -> Result<Self> {
        require!(
            (0.0..=MAX_EFFECT_SIZE).contains(&effect_size),
            InvalidArgument,
            "the effect size is {effect_size}; give the distance between the class means in standard deviations, \
             from 0 to {MAX_EFFECT_SIZE}"
        );
        require!(features > 0, InvalidArgument, "a study needs at least one feature");
        require!(features <= MAX_WIDE_FEATURES, LimitExceeded, "{features} features; the limit is {MAX_WIDE_FEATURES}");
        Ok(Self { effect_size, features })
    }

    pub fn effect_size(&self) -> f64 {
        self.effect_size
    }

    pub fn features(&self) -> usize {
        self.features
    }

    pub fn bayes_error(&self) -> f64 {
        normal_cdf(-self.effect_size / 2.0)
    }

    pub fn forecast(&self, per_group: usize) -> Result<Forecast> {
        require!(
            per_group >= 2,
            InvalidArgument,
            "a spread cannot be estimated from {per_group} a group; give 2 or more"
        );
        require!(per_group <= MAX_PER_GROUP, LimitExceeded, "{per_group} a group, and the limit is {MAX_PER_GROUP}");
        let (t, squared) = (cut_factor(per_group), self.effect_size.powi(2));
        Ok(Forecast {
            bayes_error: self.bayes_error(),
            expected_error_known_order: normal_cdf(-self.effect_size / 2.0 * t.sqrt()),
            expected_error_known_direction: Self { features: 1, ..*self }.error_with_known_covariance(per_group),
            expected_error_known_covariance: self.error_with_known_covariance(per_group),
            expected_error: self.error(per_group, Covariance::Estimated),
            bhattacharyya_bound: 0.5 * (-squared / 8.0).exp(),
            expected_bhattacharyya: 0.5 * t.sqrt() * (-t * squared / 8.0).exp(),
        })
    }

    /// Whether guessing errs within `margin` of the Bayes error, so that a study of any size would too.
    pub fn chance_is_within(&self, margin: f64) -> bool {
        0.5 - self.bayes_error() <= margin
    }

    /// The fewest subjects a group whose [`Forecast::expected_error`] is within `margin` of the Bayes error.
    /// Only sizes with an invertible scatter count: below them, more subjects can raise the error.
    /// There is no such size where [`Self::chance_is_within`] the margin.
    pub fn per_group_within(&self, margin: f64) -> Result<usize> {
        check_margin(margin)?;
        require!(
            !self.chance_is_within(margin),
            InvalidArgument,
            "no size can be recommended: the Bayes error is {:.3}, so guessing is already within the margin of \
             {margin}; find features with a larger effect, or narrow the margin",
            self.bayes_error()
        );
        let suffices = |per_group| self.error(per_group, Covariance::Estimated) <= self.bayes_error() + margin;
        let mut low = self.features.div_ceil(2) + 1;
        let mut high = low;
        while !suffices(high) {
            require!(high < MAX_PER_GROUP, LimitExceeded, "that takes over {MAX_PER_GROUP} a group; widen the margin");
            (low, high) = (high + 1, MAX_PER_GROUP.min(2 * high));
        }
        while low < high {
            let middle = low.midpoint(high);
            if suffices(middle) { high = middle } else { low = middle + 1 }
        }
        Ok(high)
    }

    pub(super) fn error_with_known_covariance(&self, per_group: usize) -> f64 {
        self.error(per_group, Covariance::Known)
    }

    /// A rule whose direction is θ off the true one errs with chance Φ(−(D/2)√t cos θ), on average over its cut.
    fn error(&self, per_group: usize, covariance: Covariance) -> f64 {
        let reach = self.effect_size / 2.0 * cut_factor(per_group).sqrt();
        direction::mean_over_cosine(self, per_group, covariance, |cosine| normal_cdf(-reach * cosine))
    }
}

pub fn check_margin(margin: f64) -> Result<()> {
    require!(
        (MIN_MARGIN..0.5).contains(&margin),
        InvalidArgument,
        "the margin is {margin}; give a share of subjects from {MIN_MARGIN} to under 0.5, such as 0.02"
    );
    Ok(())
}

/// t = 2n/(2n + 1). The midpoint of two estimated means has variance 1/(2n).
fn cut_factor(per_group: usize) -> f64 {
    let subjects = 2.0 * per_group as f64;
    subjects / (subjects + 1.0)
}
