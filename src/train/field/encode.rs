//! Fits the encoding.

use crate::cohort::spread_evenly;
use crate::method::field::encoding::{Encoding, QUANTILES, Ramp};
use crate::numeric::special::{normal_cdf, normal_quantile};
use crate::numeric::summary::{mean, variance};
use crate::train::prepared::{Column, Prepared};
use std::collections::HashSet;

/// Normal scores are followed by straight lines between this many values...
const KNOTS: usize = 12;
/// ...which lie at most this many standard deviations out.
const REACH: f64 = 3.0;
/// More values than this add nothing to so few knots.
const MOST_VALUES: usize = 20_000;
/// With this share of a feature missing, and this many values, training can learn what a gap means.
const OFTEN_MISSING: f64 = 0.05;
const LEAST_GAPS: f64 = 10.0;

/// A column's (raw value, score) at each knot, and its scores at evenly spaced quantiles.
struct Curve {
    knots: Vec<(f64, f64)>,
    quantiles: [f64; QUANTILES],
}

pub fn fit(Prepared { source, columns, .. }: &Prepared) -> Encoding {
    let share = MOST_VALUES as f64 / source.len() as f64;
    let curve = |column: &Column| {
        let sampled =
            column.values(source).enumerate().filter(|(row, _)| column.is_binary || spread_evenly(*row) < share);
        Curve::fit(sampled.map(|(_, value)| value).filter(|value| !value.is_nan()).collect(), column.is_binary)
    };
    let curves: Vec<Curve> = columns.iter().map(curve).collect();
    let ramp = |at: usize| {
        let each = |part: fn((f64, f64), (f64, f64)) -> f64| {
            curves.iter().map(|curve| curve.knots.get(at..at + 2).map_or(0.0, |ends| part(ends[0], ends[1]))).collect()
        };
        Ramp { starts: each(|from, _| from.0), lengths: each(|from, to| to.0 - from.0), slopes: each(slope) }
    };
    let is_often_missing =
        |column: &Column| 1.0 - column.measured >= OFTEN_MISSING.max(LEAST_GAPS / source.len() as f64);
    // Features that are missing together, as those of one map are, share a mark.
    let mut patterns = HashSet::<Vec<bool>>::new();
    let marked = columns.iter().enumerate().filter(|(_, column)| {
        is_often_missing(column) && patterns.insert(column.values(source).map(f64::is_nan).collect())
    });
    Encoding {
        floors: curves.iter().map(|curve| curve.knots[0].1).collect(),
        ramps: (0..curves.iter().map(|curve| curve.knots.len() - 1).max().unwrap_or(0)).map(ramp).collect(),
        quantiles: curves.iter().map(|curve| curve.quantiles).collect(),
        is_often_missing: columns.iter().map(is_often_missing).collect(),
        marks: marked.map(|(at, column)| (at, 1.0 - column.measured)).collect(),
    }
}

fn slope(from: (f64, f64), to: (f64, f64)) -> f64 {
    ((to.1 - from.1) / (to.0 - from.0)).min(f64::MAX)
}

impl Curve {
    /// The scores have mean 0. A binary column's lie 1 apart, so that a rare value earns little, and others' have variance 1.
    fn fit(mut values: Vec<f64>, is_binary: bool) -> Self {
        values.extend(values.is_empty().then_some(0.0));
        values.sort_unstable_by(f64::total_cmp);
        let count = values.len() as f64;
        let at_share = |share: f64| values[((share * count) as usize).min(values.len() - 1)];
        let mut chosen: Vec<f64> = values.chunk_by(|a, b| a == b).map(|run| run[0]).take(KNOTS + 1).collect();
        if chosen.len() > KNOTS {
            let reach = normal_quantile(1.0 - 0.5 / count).min(REACH);
            chosen = (0..KNOTS)
                .map(|at| at_share(normal_cdf(reach * (2.0 * at as f64 / (KNOTS - 1) as f64 - 1.0))))
                .collect();
            chosen.dedup();
        }
        let normal_score = |knot: f64| {
            let ranks = values.partition_point(|&value| value < knot) + values.partition_point(|&value| value <= knot);
            normal_quantile(ranks as f64 / 2.0 / count)
        };
        let scores = chosen
            .iter()
            .zip(0..)
            .map(|(&knot, at)| (knot, if is_binary { f64::from(at) } else { normal_score(knot) }));
        let mut knots: Vec<(f64, f64)> = scores.collect();
        let score = |value: f64| {
            let rise = |ends: &[(f64, f64)]| (value.clamp(ends[0].0, ends[1].0) - ends[0].0) * slope(ends[0], ends[1]);
            knots[0].1 + knots.windows(2).map(rise).sum::<f64>()
        };
        let scores: Vec<f64> = values.iter().map(|&value| score(value)).collect();
        let (centre, deviation) = (mean(&scores), variance(&scores).sqrt());
        let standard = |score: f64| (score - centre) / if is_binary || knots.len() < 2 { 1.0 } else { deviation };
        let quantiles = std::array::from_fn(|at| standard(score(at_share((at as f64 + 0.5) / QUANTILES as f64))));
        knots = knots.iter().map(|&(value, score)| (value, standard(score))).collect();
        Self { knots, quantiles }
    }
}
