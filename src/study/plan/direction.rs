//! How far Fisher's estimated direction S⁻¹d lies from the true one.
//!
//! Where the covariance is the identity, the direction is reached by independent turns, each about a uniform axis:
//! from the true difference of the means to its estimate d, and from d to S⁻¹d. Each angle has a known density, so
//! an expectation is a small product quadrature, with no sampling and no asymptotic step.

use super::Plan;
use super::quadrature::{Legendre, Rule};
use crate::numeric::special::normal_cdf;
use std::f64::consts::{FRAC_PI_2, PI};

#[derive(Clone, Copy, PartialEq)]
pub enum Covariance {
    Known,
    Estimated,
}

/// Pairs of nodes lighter than this are skipped.
const NEGLIGIBLE: f64 = 1e-14;

/// The mean of `f(cos θ)`, where θ is the angle between the estimated direction and the true one.
pub fn mean_over_cosine(plan: &Plan, per_group: usize, covariance: Covariance, f: impl Fn(f64) -> f64) -> f64 {
    let (features, freedom) = (plan.features as f64, 2.0 * per_group as f64 - 2.0);
    let signal = plan.effect_size * (per_group as f64 / 2.0).sqrt();
    if plan.features == 1 {
        return normal_cdf(signal) * f(1.0) + normal_cdf(-signal) * f(-1.0);
    }
    let legendre = Legendre::new();
    let of_means = turn_of_means(&legendre, signal, features);
    let (of_scatter, axis) = match covariance {
        Covariance::Known => (vec![(1.0, 1.0)], vec![(0.0, 1.0)]),
        Covariance::Estimated => (turn_of_scatter(&legendre, freedom, features), axis(&legendre, features)),
    };
    let (mut sum, mut total) = (0.0, 0.0);
    for (first, first_weight) in of_means {
        for &(second, second_weight) in of_scatter.iter().filter(|second| first_weight * second.1 > NEGLIGIBLE) {
            // The spherical law of cosines.
            let (along, across) = (first * second, ((1.0 - first * first) * (1.0 - second * second)).sqrt());
            let weight = first_weight * second_weight;
            sum += weight * axis.iter().map(|(axis, weight)| weight * f(along + across * axis)).sum::<f64>();
            total += weight;
        }
    }
    sum / total
}

/// The cosine between a vector of length `signal` and itself plus unit noise: a projected normal.
fn turn_of_means(legendre: &Legendre, signal: f64, features: f64) -> Rule {
    cosines(legendre.rule(0.0, PI, |angle| {
        let (along, across) = (signal * angle.cos(), signal * angle.sin());
        let peak = along.max(0.0) + features.sqrt();
        let log_radial = |radius: f64| (features - 1.0) * radius.ln() - (radius - along).powi(2) / 2.0;
        (features - 2.0) * angle.sin().ln() - across * across / 2.0
            + legendre.log_integral((along - 10.0).max(0.0), peak + 10.0, log_radial)
    }))
}

/// The cosine between d and S⁻¹d. Its square is Beta((ν − M + 2)/2, (M − 1)/2) for M features and ν degrees of freedom.
fn turn_of_scatter(legendre: &Legendre, freedom: f64, features: f64) -> Rule {
    let beta = |cos_power: f64, sin_power: f64| {
        cosines(legendre.rule(0.0, FRAC_PI_2, |angle| cos_power * angle.cos().ln() + sin_power * angle.sin().ln()))
    };
    if features <= freedom {
        return beta(freedom - features + 1.0, features - 2.0);
    }
    // d is projected on the scatter's span, where S is Wishart again with M and ν exchanged. The turns are at right
    // angles, so their cosines multiply.
    let (projection, within) =
        (beta(freedom - 1.0, features - freedom - 1.0), beta(features - freedom + 1.0, freedom - 2.0));
    projection.iter().flat_map(|a| within.iter().map(move |b| (a.0 * b.0, a.1 * b.1))).collect()
}

/// The cosine between the planes of the two turns: one coordinate of a uniform unit vector in M − 1 dimensions.
fn axis(legendre: &Legendre, features: f64) -> Rule {
    if features < 3.0 {
        return vec![(-1.0, 0.5), (1.0, 0.5)];
    }
    cosines(legendre.rule(0.0, PI, |angle| (features - 3.0) * angle.sin().ln()))
}

fn cosines(angles: Rule) -> Rule {
    angles.into_iter().map(|(angle, weight)| (angle.cos(), weight)).collect()
}
