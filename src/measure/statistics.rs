//! First-order statistics, defined as in pyradiomics.

use crate::numeric::refill;

/// A map `adc` gives the features `adc_mean`, `adc_sd` and so on, in this order. Models bind to these names.
pub const STATISTICS: [&str; 9] = ["mean", "sd", "min", "p10", "median", "p90", "max", "skewness", "kurtosis"];

pub const VOLUME: &str = "volume_mm3";

/// The volume, and the statistics of these maps.
pub fn feature_names(maps: &[String]) -> impl Iterator<Item = String> {
    let statistics = maps.iter().flat_map(|map| STATISTICS.map(|statistic| format!("{map}_{statistic}")));
    [VOLUME.into()].into_iter().chain(statistics)
}

/// For each statistic, whether it is in the map's unit.
pub fn has_map_unit() -> impl Iterator<Item = bool> {
    STATISTICS.into_iter().map(|statistic| !matches!(statistic, "skewness" | "kurtosis"))
}

pub type Summary = [f64; STATISTICS.len()];

/// Most images hold whole numbers, and fewer different ones than an ROI has voxels. Others are left as they are.
fn sort_by_counting(values: &mut [f64]) -> bool {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for &value in &*values {
        let whole = value as i32;
        if f64::from(whole).to_bits() != value.to_bits() {
            return false;
        }
        (low, high) = (low.min(whole), high.max(whole));
    }
    let (span, mut counts) = (high.abs_diff(low) as usize, Vec::new());
    if span >= values.len() || refill(&mut counts, span + 1, 0_u32).is_err() {
        return false;
    }
    values.iter().for_each(|&value| counts[(value as i32).abs_diff(low) as usize] += 1);
    let mut rest = values;
    for (whole, count) in (low..=high).zip(counts) {
        let own;
        (own, rest) = rest.split_at_mut(count as usize);
        own.fill(whole.into());
    }
    true
}

/// Summarises finite values. It sorts them first, so that no bit of the result depends on the order of the slices.
pub fn summarise(values: &mut [f64]) -> Summary {
    if !sort_by_counting(values) {
        values.sort_unstable_by(f64::total_cmp);
    }
    let (Some(&min), Some(&max)) = (values.first(), values.last()) else { return [f64::NAN; STATISTICS.len()] };
    let count = values.len() as f64;
    let quantile = |share: f64| {
        let rank = share * (count - 1.0);
        let (below, above) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
        below + (above - below) * rank.fract()
    };
    let median = quantile(0.5);
    if min == max {
        return [min, 0.0, min, min, min, min, min, 0.0, 0.0];
    }
    let mean = median + values.iter().map(|value| value - median).sum::<f64>() / count;
    // In units of the range, fourth powers neither overflow nor vanish.
    let range = max - min;
    let mut sums = [0.0; 3];
    for value in values.iter() {
        let deviation = (value - mean) / range;
        let square = deviation * deviation;
        sums = [sums[0] + square, sums[1] + square * deviation, sums[2] + square * square];
    }
    let [second, third, fourth] = sums.map(|sum| sum / count);
    let (skewness, kurtosis) = (third / (second * second.sqrt()), fourth / (second * second));
    [mean, second.sqrt() * range, min, quantile(0.1), median, quantile(0.9), max, skewness, kurtosis]
}
