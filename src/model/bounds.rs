//! The values that one feature can take, judged from training.

use crate::numeric::summary::{quantile, variance};

/// No limit at all.
const ANY: [f64; 2] = [f64::MIN, f64::MAX];
/// Values within this ratio of each other are not in different units, however unusual they are.
const SAME_UNITS_RATIO: f64 = 3.0;

/// Each pair is a least and a greatest value.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Outside it, a value is unusual.
    pub ordinary: [f64; 2],
    /// Outside it in every ROI, the unit is wrong: for a lone ROI, and for several.
    pub possible: [[f64; 2]; 2],
    /// Outside it in any ROI, the value is no measurement.
    pub conceivable: [f64; 2],
    /// The same for magnitudes, where a feature that kept one sign could yet pass through 0.
    pub vanishing: [f64; 2],
    /// Whether it never came near 0, so that a 0 is a failed measurement.
    pub shuns_zero: bool,
    /// Whether it kept one sign, and its magnitude within a factor of three.
    pub is_steady: bool,
}

/// A feature's training values, less a few that lie wildly apart from the rest.
pub struct Spread {
    pub values: Vec<f64>,
    /// How many were set aside.
    pub wild: usize,
    had_zero: bool,
    lowest: f64,
    pub median: f64,
    highest: f64,
}

impl Spread {
    /// A code such as −999, or a 0 among positive values, must not widen the bounds.
    pub fn of(mut values: Vec<f64>) -> Self {
        let (count, had_zero) = (values.len(), values.contains(&0.0));
        if count >= 30 {
            let share = (1.0 / count as f64).max(0.01);
            let [low, high] = [share, 1.0 - share].map(|share| quantile(&mut values, share));
            // Only the side toward 0 and beyond is trimmed: a long tail away from 0 is real.
            let is_wild = |value: f64| low > 0.0 && (value == 0.0 || value < -low.max((high - low).min(10.0 * low)));
            values.retain(|&value| !is_wild(value));
        }
        let (lowest, highest) = crate::numeric::summary::extremes(&values);
        Self { median: quantile(&mut values, 0.5), wild: count - values.len(), had_zero, lowest, highest, values }
    }

    /// Whether the values are positive, and clearly more log-normal than normal, as sizes are.
    pub fn is_size_like(&self) -> bool {
        if self.values.len() < 30 || self.lowest <= 0.0 {
            return false;
        }
        let logs: Vec<f64> = self.values.iter().map(|value| value.ln()).collect();
        let gain = logs.len() as f64 / 2.0 * (variance(&self.values) / variance(&logs)).ln() - logs.iter().sum::<f64>();
        gain > 5.0
    }
}

/// Roughly how many standard deviations out the most extreme of so many values lies, less an allowance for their
/// being few.
fn reach(count: usize) -> f64 {
    ((2.0 * (count as f64).ln()).sqrt() - 0.5).max(0.5) / (1.0 + 20.0 / count as f64)
}

impl Bounds {
    /// Each tail is carried on as if it were log-normal, which is cautious for a light one. `is_size` is
    /// [`Spread::is_size_like`], and `slack` multiplies how far past training an ordinary value may lie.
    pub fn of(spread: Spread, is_size: bool, slack: f64) -> Self {
        let Spread { mut values, lowest, median, highest, had_zero, .. } = spread;
        let (count, is_positive) = (values.len(), lowest > 0.0);
        // The limits `deviations` standard deviations out on the log scale, and at least `factor` past training.
        let on_log_scale = |deviations: f64, factor: f64| {
            let out = |extreme: f64| median * (extreme / median).powf(deviations / reach(count));
            [out(lowest).min(lowest / factor), out(highest).max(highest * factor).min(f64::MAX)]
        };
        let is_steady =
            lowest * highest > 0.0 && (1.0 / SAME_UNITS_RATIO..SAME_UNITS_RATIO).contains(&(lowest / highest));

        // Otherwise a lone ROI near 0 is likelier chance than a wrong unit.
        let is_rare_at_zero = count >= 50 && median > 3.3 * variance(&values).sqrt();
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.retain(|&deviation| deviation > 0.0);
        let (furthest, varied) = ((highest - median).max(median - lowest), values.len());
        let heaviness = match varied {
            0..10 => 1000.0,
            _ => (furthest / quantile(&mut values, 0.5)).powf(5.5 / reach(varied) - 1.0).max(5.0),
        };
        let about_median = |spans: f64| match varied {
            0 => ANY,
            _ => [median - spans * furthest * heaviness, median + spans * furthest * heaviness]
                .map(|limit| limit.clamp(ANY[0], ANY[1])),
        };
        let unlike_median = |[low, high]: [f64; 2]| {
            let alike = [median / SAME_UNITS_RATIO, median * SAME_UNITS_RATIO];
            [low.min(alike[0]).min(alike[1]), high.max(alike[0]).max(alike[1])]
        };
        let (straight, conceivable) = (unlike_median(about_median(1.5)), unlike_median(about_median(15.0)));

        let is_far_from_zero = is_positive && varied >= 30 && median * reach(count) > 7.0 * (median - lowest);
        if is_size || is_far_from_zero {
            let possible = [6.0, 5.3].map(|deviations| on_log_scale(deviations, 4.0));
            let shuns_zero = !had_zero && median < 100.0 * lowest;
            return Self {
                ordinary: on_log_scale(3.5, 1.5 * slack),
                possible: possible
                    .map(|[low, high]| [low, if is_size { high } else { high.max(straight[1].min(8.0 * highest)) }]),
                conceivable: [-median, conceivable[1].max(possible[0][1])],
                vanishing: [0.0; 2],
                shuns_zero,
                is_steady,
            };
        }
        let vanishing =
            |deviations: f64, factor: f64| if is_positive { on_log_scale(deviations, factor)[0] } else { 0.0 };
        let [low, high] = about_median(0.5 * slack);
        Self {
            // Among many such features, one of them crosses 0 in most patients.
            ordinary: [if is_positive && slack < 2.0 { low.max(vanishing(5.0, 4.0 * slack)) } else { low }, high],
            possible: [straight; 2],
            conceivable,
            vanishing: [if is_rare_at_zero { vanishing(10.0, 100.0) } else { 0.0 }, vanishing(7.0, 100.0)],
            shuns_zero: false,
            is_steady,
        }
    }
}
