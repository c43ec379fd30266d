//! Fits the transform.

use super::{Transform, yeo_johnson};
use crate::cohort::{Cohort, spread_evenly};
use crate::guard::fit::Spread;
use crate::numeric::lanes::{Padded, dispatch, ln, load, starts, store};
use crate::numeric::optimise::peak;
use crate::numeric::summary::{mean, quantile, variance};
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// A feature is bent only for more than this gain in the within-class log likelihood.
const LEAST_GAIN: f64 = 5.0;
/// The methods see no value more standard deviations from the mean than this.
const BOUND: f64 = 5.0;
/// A power is fitted on at most this many values of a feature.
const MOST_VALUES: usize = 4_000;
/// With under this share of a feature's variance, its tame values set the scale alone.
const SQUEEZED: f64 = 0.5;

#[derive(Clone, Copy)]
struct Column {
    centre: f64,
    scale: f64,
    bend: f64,
    gain: f64,
    offset: f64,
}

impl Transform {
    /// A plain transform only centres and scales, which changes no published estimator.
    pub fn fit(cohort: &Cohort, plain: bool) -> Self {
        let mut columns = straight_columns(cohort);
        // Among very many features, the test below would bend some by chance and cost more than the fit.
        if !plain && cohort.width() <= crate::limits::MAX_FEATURES {
            let share = MOST_VALUES as f64 / cohort.len() as f64;
            let sampled: Vec<usize> = (0..cohort.len()).filter(|&row| spread_evenly(row) < share).collect();
            let numbers =
                columns.iter_mut().enumerate().filter(|(feature, _)| cohort.schema().levels[*feature].is_empty());
            for (feature, column) in numbers {
                let measured = sampled.iter().map(|&row| (cohort.row(row)[feature], cohort.labels()[row]));
                let measured = measured.filter(|(value, _)| !value.is_nan());
                // One wild value would squeeze all the others into a point.
                let [low, high] = Spread::of(measured.clone().map(|(value, _)| value).collect()).ends;
                let mut by_class = [Vec::new(), Vec::new()];
                for (value, label) in measured.filter(|(value, _)| (low..=high).contains(value)) {
                    by_class[usize::from(label)].push(value);
                }
                let tame = by_class.concat();
                if variance(&tame) * column.scale * column.scale < SQUEEZED && low < high {
                    *column = Column { centre: mean(&tame), scale: variance(&tame).sqrt().recip(), ..*column };
                }
                *column = dispatch!(Level::new(), simd => bent_column(simd, by_class, column.scale)).unwrap_or(*column);
            }
        }
        Self::of(&columns, if plain { f64::MAX } else { BOUND })
    }

    fn of(columns: &[Column], bound: f64) -> Self {
        let each = |part: fn(&Column) -> f64| columns.iter().map(part).collect();
        Self {
            centres: each(|column| column.centre),
            scales: each(|column| column.scale),
            bends: each(|column| column.bend),
            gains: each(|column| column.gain),
            offsets: each(|column| column.offset),
            bound,
        }
    }
}

/// Mean 0 and variance 1. It sweeps the rows, since a wide table is slow to read by column.
fn straight_columns(cohort: &Cohort) -> Vec<Column> {
    // The sums are taken about a value of the column, so that they do not cancel, and a constant gives exactly 0.
    let mut origins = cohort.row(0).to_vec();
    for (feature, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_nan()) {
        *origin = cohort.rows().map(|row| row[feature]).find(|value| !value.is_nan()).unwrap_or(0.0);
    }
    let mut sums = vec![[0.0; 3]; cohort.width()];
    for row in cohort.rows() {
        for ((sum, value), origin) in sums.iter_mut().zip(row).zip(&origins) {
            let (count, offset) = if value.is_nan() { (0.0, 0.0) } else { (1.0, value - origin) };
            *sum = [sum[0] + count, sum[1] + offset, sum[2] + offset * offset];
        }
    }
    let column = |([count, sum, squares], origin): ([f64; 3], f64)| {
        let shift = sum / count.max(1.0);
        let variance = squares / count.max(1.0) - shift * shift;
        let scale = if variance > 0.0 { variance.sqrt().recip() } else { 1.0 };
        Column { centre: origin + shift, scale, bend: 0.0, gain: 1.0, offset: 0.0 }
    };
    sums.into_iter().zip(origins).map(column).collect()
}

/// The bend that makes the classes most nearly normal with one variance, if it clearly helps.
#[inline(always)]
fn bent_column<S: Simd>(simd: S, by_class: [Vec<f64>; 2], straight_scale: f64) -> Option<Column> {
    let mut all = by_class.concat();
    if by_class.iter().any(|values| values.len() < 2) {
        return None;
    }
    // The quartiles set the scale, so that a long tail lies where the transform acts like a logarithm.
    let [low, centre, high] = [0.25, 0.5, 0.75].map(|share| quantile(&mut all, share));
    let scale = if high > low { (1.35 / (high - low)).min(1e6 * straight_scale) } else { straight_scale };
    let values: Padded = by_class.iter().flatten().map(|value| (value - centre) * scale).collect();
    let (mut logs, mut bent) = (values.whole().to_vec(), values.whole().to_vec());
    let mut jacobian = f64x8::splat(simd, 0.0);
    for at in starts(values.len()) {
        let log = ln(values.at(simd, at).abs() + 1.0);
        store(log, &mut logs, at);
        jacobian += log.copysign(values.at(simd, at));
    }
    let (count, jacobian) = (values.len(), jacobian.reduce_sum());
    let mut log_likelihood = |bend: f64| {
        simd.vectorize(
            #[inline(always)]
            || {
                for at in starts(count) {
                    let bend = f64x8::splat(simd, bend);
                    store(yeo_johnson(values.at(simd, at), load(simd, &logs, at), bend), &mut bent, at);
                }
            },
        );
        let (negative, positive) = bent[..count].split_at(by_class[0].len());
        let squares = variance(negative) * negative.len() as f64 + variance(positive) * positive.len() as f64;
        bend * jacobian - count as f64 / 2.0 * (squares + 1e-9).ln()
    };
    let straight = log_likelihood(0.0);
    // The golden section never lands on ±1, where the formula divides by 0.
    let bend = peak(-2.0, 2.0, 0.08, &mut log_likelihood);
    (log_likelihood(bend) - straight > LEAST_GAIN).then(|| {
        let gain = variance(&bent[..count]).sqrt().recip();
        Column { centre, scale, bend, gain, offset: -mean(&bent[..count]) * gain }
    })
}
