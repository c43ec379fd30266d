//! Every threshold of the guard, with its reason. docs/guard.md has them as a table.
//!
//! They act only when a model is made, by training or from a file of format 1, which lacks some of the limits.

use super::Rung;
use crate::method::NARROW;

/// What people and programs write for a missing value.
pub const CODES: [f64; 10] = [-99_999.0, -9999.0, -999.9, -999.0, -99.0, 999.0, 999.9, 9999.0, 99_999.0, 999_999.0];

/// One 0 may be a true, extreme value. Two, in features that never came near 0, are an unfilled buffer or a failed map.
/// Among many features a tiny ROI has several true zeros, so it takes half of them.
pub fn most_zeros(numbers: usize, shunning: usize) -> usize {
    if numbers <= NARROW { 2 } else { (shunning / 2).max(2) }
}

/// Air within an ROI puts some radiomics features tens of times outside what is possible. So among many features, one
/// is refused from this many times outside...
pub const WIDE_FACTOR: f64 = 100.0;

/// ...an eighth of them from `several_factor` times, and half of them at once. Among few features, any one is refused.
pub fn rungs(numbers: usize, one_factor: f64, several_factor: f64) -> Vec<Rung> {
    let rung = |features: usize, factor: f64| Rung { features, factor };
    match numbers <= NARROW {
        true => vec![rung(1, 1.0)],
        false => vec![rung(1, one_factor), rung(numbers / 8, several_factor), rung(numbers / 2 + 1, 1.0)],
    }
}

/// ROIs that lie this many times further apart than is ordinary are in micrometres, or in two frames of reference.
pub const IMPOSSIBLY_FAR: f64 = 30.0;

#[cfg(feature = "train")]
pub use training::*;

#[cfg(feature = "train")]
mod training {
    use crate::method::NARROW;

    /// See [`super::rungs`].
    pub const SEVERAL_FACTOR: f64 = 15.0;

    /// Under this many values, a feature's shape cannot be judged, and none of them is called wild.
    pub const ENOUGH_VALUES: usize = 30;
    /// Under this many values that differ from the median, a feature may yet be [`UNKNOWN_TAIL`] times as wide.
    pub const ENOUGH_VARIED: usize = 10;
    pub const UNKNOWN_TAIL: f64 = 1000.0;
    /// A tail is measured at this quantile, or at the second value from its end, so that no one cell sets a limit.
    pub const EDGE_SHARE: f64 = 0.01;
    /// With this many values, an edge is trusted to lie half as far out as it should.
    pub const HALF_TRUSTED_VALUES: f64 = 20.0;
    /// A value this many times outside what the rest make possible is a slip, and sets no limit.
    pub const WILD_FACTOR: f64 = 3.0;

    /// A positive feature is a size if it is this many nats likelier to be log-normal than normal.
    pub const SIZE_NATS: f64 = 5.0;
    /// A positive feature whose least value is this many times under its median can come as near to 0 as it likes.
    pub const REACHES_ZERO: f64 = 200.0;
    /// A positive feature keeps clear of 0 if its median is this many standard deviations from it.
    pub const CLEAR_OF_ZERO: f64 = 7.0;

    /// How far a limit lies on the log scale: so many standard deviations out, and a factor past every training value.
    #[derive(Clone, Copy)]
    pub struct Reach {
        pub deviations: f64,
        pub factor: f64,
    }

    /// Chance passes it about once in 4,000 values.
    pub const ORDINARY: Reach = Reach { deviations: 3.5, factor: 1.5 };
    /// For a lone ROI, and for several. Chance should never pass it, and a tenfold slip of a steady feature does.
    pub const POSSIBLE: [Reach; 2] = [Reach { deviations: 5.2, factor: 5.0 }, Reach { deviations: 4.6, factor: 5.0 }];
    /// Toward 0, for a positive feature that could yet pass through it. Likewise for a lone ROI, and for several.
    pub const VANISHING: [Reach; 2] =
        [Reach { deviations: 10.0, factor: 100.0 }, Reach { deviations: 7.0, factor: 100.0 }];
    /// Toward 0, what is ordinary for such a feature.
    pub const FADING: Reach = Reach { deviations: 5.0, factor: 4.0 };
    /// A lone ROI near 0 is likelier chance than a slip, unless the median is this many standard deviations from 0...
    pub const RARELY_ZERO: f64 = 3.3;
    /// ...over at least this many values.
    pub const RARELY_ZERO_VALUES: usize = 50;
    /// A feature that keeps clear of 0 may have a long tail upward, but not one of over this many times its greatest.
    pub const MOST_STRETCH: f64 = 8.0;

    /// Any other feature is judged by its span: how far from the median its tail would reach at this many standard
    /// deviations, were the distances log-normal...
    pub const SPAN_DEVIATIONS: f64 = 5.5;
    /// ...and at least this many times its furthest value. For a normal feature it is some 16 standard deviations.
    pub const LEAST_SPAN: f64 = 5.0;
    /// What is ordinary ends at this share of the span, or so many times the furthest value if that is less.
    pub const ORDINARY_SPANS: f64 = 0.5;
    pub const ORDINARY_FURTHEST: f64 = 3.0;
    pub const POSSIBLE_SPANS: f64 = 1.5;
    /// Values within this ratio of the median are not in other units, however unusual they are.
    pub const SAME_UNITS_RATIO: f64 = 3.0;

    /// One ROI among ordinary ones is refused from this many times above what is possible...
    pub const GROSSLY_HIGH: f64 = 2.0;
    /// ...or, for a size, this many times below. Any other feature may fall to 0, as perfusion does in a cyst...
    pub const GROSSLY_LOW: f64 = 10.0;
    /// ...but not to this share of its median below 0.
    pub const GROSSLY_NEGATIVE: f64 = 0.5;

    /// The more features there are, the further out one will lie by chance. This widens what is ordinary.
    pub fn slack(numbers: usize) -> f64 {
        (numbers as f64 / 10.0).sqrt().max(1.0)
    }

    /// From this slack on, some feature crosses 0 in most patients, and that is ordinary.
    pub const CROSSING_SLACK: f64 = 2.0;

    /// The share of training ROIs that each of the two distances lets pass.
    pub const ORDINARY_SHARE: f64 = 0.997;
    /// The ROIs of one patient are compared only if training had this many such differences for each feature, up to 32.
    pub const DIFFERENCES_PER_FEATURE: usize = 2;

    /// A χ² variable with this many degrees of freedom exceeds it for one ROI in 2,000 (Wilson and Hilferty, 1931).
    pub fn chance_distance(freedom: usize) -> f64 {
        const DEVIATIONS: f64 = 3.29;
        let variance = 2.0 / (9.0 * freedom as f64);
        freedom as f64 * (1.0 - variance + DEVIATIONS * variance.sqrt()).powi(3)
    }

    /// New patients lie further out than those that a covariance was fitted to: the more so the fewer those were, the more
    /// factors it has, and if these were picked from many features.
    pub fn allowance(numbers: usize, factors: usize, patients: usize) -> f64 {
        let looseness = if numbers > NARROW { 4.0 } else { 2.0 };
        1.0 + looseness * (factors as f64 + 3.0) / patients as f64
    }

    /// Fewer complete rows than this, for each size, show no relation that could be trusted.
    pub const ROWS_PER_SIZE: usize = 10;
    /// Sizes can follow exactly from each other, so their covariance is shrunk by this share.
    pub const SIZE_SHRINKAGE: f64 = 1e-4;

    /// The residual of a relation between sizes, in logarithms, at which the unit is suspect: 6 standard deviations, past
    /// the largest of training, and a factor e.
    pub fn suspect_residual(deviation: f64, largest: f64) -> f64 {
        (6.0 * deviation).max(1.2 * largest).max(1.0)
    }

    /// The residual at which the patient is refused. It is as little as threefold, since slips in two sizes partly cancel.
    pub fn impossible_residual(deviation: f64, largest: f64) -> f64 {
        (7.0 * deviation).max(2.0 * largest).max(1.1)
    }

    /// With fewer spreads than this, a number of ROIs takes the limits of the one before.
    pub const ENOUGH_SPREADS: usize = 5;
    /// The share of spreads that are flagged as too small.
    pub const CLOSE_SHARE: f64 = 0.002;
    /// For 2, 3, and more ROIs: how many times closer than any in training they must lie to be refused.
    pub const IMPOSSIBLY_CLOSE: [f64; 3] = [300.0, 20.0, 3.0];
    /// What the greatest ordinary log spread gets beyond the slack, since larger exams reach further.
    pub const FAR_SLACK: f64 = 0.3;

    /// The fewer the exams and the more they vary, the less their extreme log spreads say.
    pub fn spacing_slack(deviation: f64, count: usize) -> f64 {
        0.2 + 15.0 * (deviation + 0.1) / count as f64
    }

    /// In training these are codes too, where the rest of a column shows that they are no measurement.
    pub const MORE_CODES: [f64; 10] = [-32_768.0, -8888.0, -888.0, -9.0, -1.0, 99.0, 888.0, 8888.0, 32_767.0, 65_535.0];
    /// So are these, in a rating.
    pub const RATING_CODES: [f64; 9] = [9.0, 66.0, 77.0, 88.0, 97.0, 98.0, 777.0, 997.0, 998.0];
    /// A magnitude beyond this is some type's greatest value, such as 3.4e38, unless the whole column is that large.
    pub const HUGE: f64 = 1e18;
    /// A column of fewer distinct values than this is a rating or a count, of which −1 or a repeated end may be part.
    pub const ENOUGH_DISTINCT: usize = 10;
    /// A value that so many patients share is repeated.
    pub const REPEATED: usize = 3;
    /// Inside a column's range, a code is one if it is this many times as common as any other value.
    pub const SPIKE: usize = 3;
}
