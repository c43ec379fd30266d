//! The values that one feature can take, judged from training.

use crate::guard::rules::{self, Reach};
use crate::guard::{Limits, Range};
use crate::method::NARROW;
use crate::numeric::special::normal_quantile;
use crate::numeric::summary::{extremes, quantile, variance};

/// A feature's training values, less a few that lie wildly apart from the rest, on either side.
pub struct Spread {
    /// How many were set aside.
    pub wild: usize,
    /// The least and the greatest of the others.
    pub ends: [f64; 2],
    /// Whether they are positive, and clearly more log-normal than normal.
    pub is_size: bool,
    had_zero: bool,
    count: usize,
    median: f64,
    /// The low and the high edge, and how many standard deviations out they are trusted to lie.
    edges: [f64; 2],
    reach: f64,
    /// How far from the median the tail could reach. It is infinite for a constant.
    span: f64,
    /// How far from the median is ordinary.
    usual: f64,
    is_clear_of_zero: bool,
    is_rarely_zero: bool,
}

/// The share of `count` values that lie beyond an edge.
fn edge_share(count: usize) -> f64 {
    if count < rules::ENOUGH_VALUES { 0.0 } else { rules::EDGE_SHARE.max(1.0 / (count - 1) as f64) }
}

/// How many standard deviations out the edge of so many values lies, less an allowance for their being few.
fn reach(count: usize) -> f64 {
    let beyond = (edge_share(count) + 0.5 / count as f64).min(0.25);
    -normal_quantile(beyond) / (1.0 + rules::HALF_TRUSTED_VALUES / count as f64)
}

impl Spread {
    pub fn of(mut values: Vec<f64>) -> Self {
        let (count, had_zero) = (values.len(), values.contains(&0.0));
        if count >= rules::ENOUGH_VALUES {
            let [low, high] = [edge_share(count), 1.0 - edge_share(count)].map(|share| quantile(&mut values, share));
            let inner = Self::of_all(values.iter().copied().filter(|value| (low..=high).contains(value)).collect());
            let (possible, is_logarithmic) = (inner.limits(1).possible[0], inner.is_logarithmic());
            let tame = possible.widened(rules::WILD_FACTOR);
            // A few values of 0 or less must not take a positive feature off the log scale.
            values.retain(|&value| {
                (low..=high).contains(&value) || !(tame.excludes(value) || is_logarithmic && value <= 0.0)
            });
        }
        Self { wild: count - values.len(), had_zero, ..Self::of_all(values) }
    }

    fn of_all(mut values: Vec<f64>) -> Self {
        let (count, (lowest, highest)) = (values.len(), extremes(&values));
        let [low, median, high] =
            [edge_share(count), 0.5, 1.0 - edge_share(count)].map(|share| quantile(&mut values, share));
        let (is_positive, deviation) = (lowest > 0.0, variance(&values).sqrt());
        // A rating that is nearly always its lowest is skewed too, but is no size.
        let is_spread = 2 * values.iter().filter(|&&value| value == median).count() < count;
        let is_size = is_positive && is_spread && count >= rules::ENOUGH_VALUES && {
            let logs: Vec<f64> = values.iter().map(|value| value.ln()).collect();
            count as f64 * (deviation / variance(&logs).sqrt()).ln() - logs.iter().sum::<f64>() > rules::SIZE_NATS
        };

        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.retain(|&distance| distance > 0.0);
        let (furthest, varied) = ((highest - median).max(median - lowest), values.len());
        let span = match varied {
            0 => f64::INFINITY,
            1..rules::ENOUGH_VARIED => furthest * rules::UNKNOWN_TAIL,
            _ => {
                let [middle, edge] = [0.5, 1.0 - edge_share(varied)].map(|share| quantile(&mut values, share));
                (middle * (edge / middle).powf(rules::SPAN_DEVIATIONS / reach(varied)))
                    .max(rules::LEAST_SPAN * furthest)
            }
        };
        let is_far = median * reach(count) > rules::CLEAR_OF_ZERO * (median - low);
        Self {
            wild: 0,
            ends: [lowest, highest],
            is_size,
            had_zero: false,
            count,
            median,
            edges: [low, high],
            reach: reach(count),
            span,
            usual: (rules::ORDINARY_SPANS * span).min(if varied < rules::ENOUGH_VARIED {
                f64::MAX
            } else {
                rules::ORDINARY_FURTHEST * furthest
            }),
            is_clear_of_zero: is_positive && varied >= rules::ENOUGH_VALUES && is_far,
            is_rarely_zero: count >= rules::RARELY_ZERO_VALUES && median > rules::RARELY_ZERO * deviation,
        }
    }

    fn is_logarithmic(&self) -> bool {
        (self.is_size || self.is_clear_of_zero) && self.median < rules::REACHES_ZERO * self.ends[0]
    }

    /// Each tail is carried on as if it were log-normal, which is cautious for a light one.
    fn on_log_scale(&self, Reach { deviations, factor }: Reach, edges: [f64; 2]) -> [f64; 2] {
        let [low, high] = edges.map(|edge| self.median * (edge / self.median).powf(deviations / self.reach));
        [low.min(self.ends[0] / factor), high.max(self.ends[1] * factor).min(f64::MAX)]
    }

    fn about_median(&self, distance: f64) -> [f64; 2] {
        [-distance, distance].map(|distance| (self.median + distance).clamp(f64::MIN, f64::MAX))
    }

    fn straight(&self, spans: f64) -> Range {
        let ([low, high], ratio) = (self.about_median(spans * self.span), rules::SAME_UNITS_RATIO);
        let (least, most) = extremes(&[low, high, self.median / ratio, self.median * ratio]);
        Range { low: least, high: most, least: 0.0 }
    }

    /// For one of so many numbers.
    pub fn limits(&self, numbers: usize) -> Limits {
        if self.count == 0 {
            return Limits {
                ordinary: [f64::MIN, f64::MAX],
                possible: [Range::ANY; 2],
                conceivable: Range::ANY,
                shuns_zero: false,
            };
        }
        let limits =
            if self.is_logarithmic() { self.logarithmic_limits(numbers) } else { self.straight_limits(numbers) };
        match numbers <= NARROW {
            true => limits,
            false => Limits { conceivable: limits.conceivable.widened(rules::WIDE_FACTOR), ..limits },
        }
    }

    fn logarithmic_limits(&self, numbers: usize) -> Limits {
        let [low, high] = self.edges;
        // Among many features some have a tail that training missed, so each is taken to be as long as the other.
        let edges = if numbers <= NARROW { self.edges } else { [low, high.max(self.median * self.median / low)] };
        let stretched = self.straight(rules::POSSIBLE_SPANS).high.min(rules::MOST_STRETCH * self.ends[1]);
        let possible = rules::POSSIBLE.map(|reach| self.on_log_scale(reach, edges));
        let possible = possible.map(|[low, high]| Range {
            low,
            high: if self.is_size { high } else { high.max(stretched) },
            least: 0.0,
        });
        let least =
            if self.is_size { possible[0].low / rules::GROSSLY_LOW } else { -rules::GROSSLY_NEGATIVE * self.median };
        let ordinary = Reach { factor: rules::ORDINARY.factor * rules::slack(numbers), ..rules::ORDINARY };
        Limits {
            ordinary: self.on_log_scale(ordinary, self.edges),
            possible,
            conceivable: Range { low: least, high: (rules::GROSSLY_HIGH * possible[0].high).min(f64::MAX), least: 0.0 },
            shuns_zero: !self.had_zero,
        }
    }

    fn straight_limits(&self, numbers: usize) -> Limits {
        let (slack, is_positive) = (rules::slack(numbers), self.ends[0] > 0.0);
        let toward_zero = |reach: Reach| if is_positive { self.on_log_scale(reach, self.edges)[0] } else { 0.0 };
        let [lone, several] = rules::VANISHING.map(toward_zero);
        let [low, high] = self.about_median(self.usual * slack);
        let fading = toward_zero(Reach { factor: rules::FADING.factor * slack, ..rules::FADING });
        let possible = self.straight(rules::POSSIBLE_SPANS);
        Limits {
            ordinary: [if self.ends[0] >= 0.0 && slack < rules::CROSSING_SLACK { low.max(fading) } else { low }, high],
            possible: [if self.is_rarely_zero { lone } else { 0.0 }, several].map(|least| Range { least, ..possible }),
            conceivable: self.straight(rules::GROSSLY_HIGH * rules::POSSIBLE_SPANS),
            shuns_zero: false,
        }
    }
}
