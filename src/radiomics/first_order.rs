//! Features of the values alone.

use super::columns::Wanted;
use super::texture::Grey;
use super::volume::sums;
use super::{Class, Totals};
use crate::Result;
use crate::numeric::{refill, set_len};

pub const NAMES: [&str; 18] = [
    "10Percentile",
    "90Percentile",
    "Energy",
    "Entropy",
    "InterquartileRange",
    "Kurtosis",
    "Maximum",
    "MeanAbsoluteDeviation",
    "Mean",
    "Median",
    "Minimum",
    "Range",
    "RobustMeanAbsoluteDeviation",
    "RootMeanSquared",
    "Skewness",
    "TotalEnergy",
    "Uniformity",
    "Variance",
];
pub const INTENSITIES: [&str; 6] = ["10Percentile", "90Percentile", "Maximum", "Mean", "Median", "Minimum"];
pub const OF_LEVELS: [&str; 2] = ["Entropy", "Uniformity"];
const OF_RANKS: [&str; 5] =
    ["10Percentile", "90Percentile", "InterquartileRange", "Median", "RobustMeanAbsoluteDeviation"];

pub struct Roi<'a> {
    pub values: &'a [f64],
    pub totals: Totals,
    /// Left over from another image, unless a feature of [`OF_LEVELS`] is wanted.
    pub grey: &'a Grey,
    pub voxel_volume: f64,
}

#[derive(Default)]
pub struct Buffers {
    buckets: Vec<u16>,
    counts: Vec<u32>,
    chosen: Vec<f64>,
}

pub fn features(roi: &Roi, shift: f64, wanted: &Wanted, buffers: &mut Buffers) -> Result<[f64; NAMES.len()]> {
    let (values, Totals { mean, min, max, .. }, count) = (roi.values, roi.totals, roi.values.len() as f64);
    // In units of the range, fourth powers neither overflow nor vanish.
    let unit = if max > min { 1.0 / (max - min) } else { 0.0 };
    let [absolute, second, third, fourth] = sums(values, |value| {
        let scaled = (value - mean) * unit;
        let square = scaled * scaled;
        [scaled.abs(), square, square * scaled, square * square]
    })
    .map(|sum| sum / count);
    let [skewness, kurtosis] = if max > min { [third / second.powf(1.5), fourth / second.powi(2)] } else { [0.0; 2] };
    let variance = roi.totals.deviation(0.0).powi(2);
    let mean_square = variance + (mean + shift).powi(2);

    let (mut percentiles, mut robust) = ([f64::NAN; 5], f64::NAN);
    if wanted.any_of(Class::FirstOrder, &OF_RANKS) {
        percentiles = quantiles(values, min, unit, buffers)?;
        let within =
            |value: f64, term: f64| if (value >= percentiles[0]) & (value <= percentiles[4]) { term } else { 0.0 };
        let [kept, sum] = sums(values, |value| [within(value, 1.0), within(value, value - mean)]);
        let centre = mean + sum / kept;
        robust = sums(values, |value| [within(value, (value - centre).abs())])[0] / kept;
    }
    let [p10, p25, median, p75, p90] = percentiles;
    let shares = || roi.grey.counts.iter().map(|&own| f64::from(own) / count);
    Ok([
        p10,
        p90,
        mean_square * count,
        shares().fold(0.0, |sum, share| sum - share * share.log2()),
        p75 - p25,
        kurtosis,
        max,
        absolute * (max - min),
        mean,
        median,
        min,
        max - min,
        robust,
        mean_square.sqrt(),
        skewness,
        mean_square * count * roi.voxel_volume,
        shares().map(|share| share * share).sum(),
        variance,
    ])
}

/// The 10th, 25th, 50th, 75th and 90th percentiles. A histogram finds the few values that need sorting.
fn quantiles(values: &[f64], min: f64, unit: f64, buffers: &mut Buffers) -> Result<[f64; 5]> {
    /// The histogram stays in the first-level cache.
    const MOST_BUCKETS: usize = 4096;
    let Buffers { buckets, counts, chosen } = buffers;
    let last = values.len().min(MOST_BUCKETS) - 1;
    let scale = if unit.is_finite() { unit * last as f64 } else { 0.0 };
    set_len(buckets, values.len())?;
    for (bucket, value) in buckets.iter_mut().zip(values) {
        *bucket = super::texture::rounded((value - min) * scale);
    }
    refill(counts, last + 1, 0)?;
    buckets.iter().for_each(|&bucket| counts[usize::from(bucket)] += 1);

    let places = [0.1, 0.25, 0.5, 0.75, 0.9].map(|share| share * (values.len() - 1) as f64);
    let mut ranks = places.map(|place| [place.floor() as usize, place.ceil() as usize]);
    let (in_all, mut below, mut taken) = (ranks, 0, 0);
    for count in counts.iter_mut() {
        let own = below..below + *count as usize;
        *count = 0;
        for (rank, wanted) in ranks.as_flattened_mut().iter_mut().zip(in_all.as_flattened()) {
            if own.contains(wanted) {
                (*rank, *count) = (wanted - below + taken, 1);
            }
        }
        (below, taken) = (own.end, taken + own.len() * *count as usize);
    }
    set_len(chosen, taken + 1)?;
    let mut next = 0;
    for (&bucket, &value) in buckets.iter().zip(values) {
        chosen[next] = value;
        next += counts[usize::from(bucket)] as usize;
    }
    chosen[..taken].sort_unstable_by(f64::total_cmp);
    Ok([0, 1, 2, 3, 4].map(|at| {
        let ([low, high], share) = (ranks[at].map(|rank| chosen[rank]), places[at].fract());
        low + (high - low) * share
    }))
}
