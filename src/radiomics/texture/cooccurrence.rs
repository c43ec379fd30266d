//! Features of a symmetric grey level co-occurrence matrix (GLCM).

use super::spectrum::Spectrum;
use super::{Grey, Logs};
use crate::Result;
use crate::numeric::{make_room, refill};

pub const NAMES: [&str; 24] = [
    "Autocorrelation",
    "ClusterProminence",
    "ClusterShade",
    "ClusterTendency",
    "Contrast",
    "Correlation",
    "DifferenceAverage",
    "DifferenceEntropy",
    "DifferenceVariance",
    "Id",
    "Idm",
    "Idmn",
    "Idn",
    "Imc1",
    "Imc2",
    "InverseVariance",
    "JointAverage",
    "JointEnergy",
    "JointEntropy",
    "MCC",
    "MaximumProbability",
    "SumAverage",
    "SumEntropy",
    "SumSquares",
];

/// The neighbours with two different ranks, counted from 0, in either order.
#[derive(Clone, Copy, Default)]
pub struct Pair {
    pub low: u16,
    pub high: u16,
    pub count: u32,
}

/// Each pair of voxels counts once here, and twice in the matrix.
#[derive(Default)]
pub struct Pairs {
    /// By rank.
    pub same: Vec<u32>,
    /// No count is 0.
    pub mixed: Vec<Pair>,
    /// The matrix's row sums, and the pairs by the sum and the difference of their levels.
    margin: Vec<u32>,
    by_sum: Vec<u32>,
    by_difference: Vec<u32>,
    spectrum: Spectrum,
}

impl Pairs {
    pub fn features(&mut self, grey: &Grey, has_mcc: bool, logs: &Logs) -> Result<[f64; NAMES.len()]> {
        let Self { same, mixed, margin, by_sum, by_difference, spectrum } = self;
        let level = |rank: usize| usize::from(grey.levels[rank]);
        make_room(margin, same.len())?;
        refill(by_sum, 2 * grey.highest() + 1, 0)?;
        refill(by_difference, grey.highest(), 0)?;
        let (mut squares, mut weighted, mut largest) = (0, 0.0, 0);
        for (rank, &count) in same.iter().enumerate() {
            margin.push(2 * count);
            by_sum[2 * level(rank)] += count;
            by_difference[0] += count;
            squares += u64::from(2 * count).pow(2);
            (weighted, largest) = (weighted + logs.weighted(2 * count), largest.max(2 * count));
        }
        for &Pair { low, high, count } in mixed.iter() {
            let (low, high) = (usize::from(low), usize::from(high));
            margin[low] += count;
            margin[high] += count;
            by_sum[level(high) + level(low)] += count;
            by_difference[level(high) - level(low)] += count;
            squares += 2 * u64::from(count).pow(2);
            (weighted, largest) = (weighted + 2.0 * logs.weighted(count), largest.max(count));
        }
        let pairs = f64::from(by_difference.iter().sum::<u32>());
        let (total, top) = (2.0 * pairs, grey.highest() as f64);
        let entropy = |counts: &[u32], total| Logs::entropy(total, counts.iter().map(|&n| logs.weighted(n)).sum());

        let [sum_mean] = expected(by_sum, pairs, |sum| [sum]);
        let [tendency, shade, prominence] = expected(by_sum, pairs, |sum| {
            let (off, square) = (sum - sum_mean, (sum - sum_mean).powi(2));
            [square, square * off, square * square]
        });
        let [difference, contrast] = expected(by_difference, pairs, |gap| [gap, gap * gap]);
        let [spread, id, idm, idmn, idn, inverse_variance] = expected(by_difference, pairs, |gap| {
            let (square, inverse) = (gap * gap, if gap > 0.0 { 1.0 / (gap * gap) } else { 0.0 });
            let idmn = top * top / (top * top + square);
            [(gap - difference).powi(2), 1.0 / (1.0 + gap), 1.0 / (1.0 + square), idmn, top / (top + gap), inverse]
        });
        // The variances of i + j and i − j give those of i and j, and their covariance.
        let (mean, variance, covariance) = (sum_mean / 2.0, (tendency + contrast) / 4.0, (tendency - contrast) / 4.0);
        let (joint, single) = (Logs::entropy(total, weighted), entropy(margin, total));
        // The root in Imc2 would make much of a rounding error.
        let information = Some(2.0 * single - joint).filter(|&bits| bits > 1e-14).unwrap_or(0.0);
        let mcc = match same.len() {
            1 => 1.0,
            _ if has_mcc => spectrum.second_largest(same, mixed, margin, total)?,
            _ => f64::NAN,
        };
        Ok([
            covariance + mean * mean,
            prominence,
            shade,
            tendency,
            contrast,
            if variance > 0.0 { covariance / variance } else { 1.0 },
            difference,
            entropy(by_difference, pairs),
            spread,
            id,
            idm,
            idmn,
            idn,
            if information > 0.0 { -information / single } else { 0.0 },
            (-(-2.0 * information).exp_m1()).sqrt(),
            inverse_variance,
            mean,
            squares as f64 / (total * total),
            joint,
            mcc,
            f64::from(largest) / total,
            sum_mean,
            entropy(by_sum, pairs),
            variance,
        ])
    }
}

/// The mean of each term, where the value n occurs `counts[n]` times.
#[inline]
fn expected<const N: usize>(counts: &[u32], total: f64, terms: impl Fn(f64) -> [f64; N]) -> [f64; N] {
    let mut sums = [0.0; N];
    for (value, &count) in (0..u32::MAX).zip(counts).filter(|(_, count)| **count != 0) {
        sums.iter_mut().zip(terms(value.into())).for_each(|(sum, term)| *sum += f64::from(count) * term);
    }
    sums.map(|sum| sum / total)
}
