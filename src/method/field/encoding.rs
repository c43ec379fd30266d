//! Raw values to normal scores, and a mark for each feature that is often missing.

use crate::method::Sample;
use crate::numeric::lanes::{Padded, load, padded, starts, store};
use crate::numeric::special::normal_cdf;
use fearless_simd::{Simd, prelude::*};

/// How many of a column's quantiles stand for its distribution.
pub const QUANTILES: usize = 16;

/// A column's score is its floor, plus what each ramp adds. It is flat beyond the values of training.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub floors: Padded,
    pub ramps: Vec<Ramp>,
    /// For each column, its score at evenly spaced quantiles. A filled value takes one of these, and so is one that
    /// could have been measured.
    pub quantiles: Vec<[f64; QUANTILES]>,
    /// For each column, whether it was missing so often that training learnt what that means. Its gaps score 0.
    pub is_often_missing: Vec<bool>,
    /// The (column, share missing) of each mark. The marks follow the scores.
    pub marks: Vec<(usize, f64)>,
}

/// For each column, a stretch of raw values over which the score rises evenly.
#[derive(Clone, Debug)]
pub struct Ramp {
    pub starts: Padded,
    pub lengths: Padded,
    pub slopes: Padded,
}

impl Encoding {
    /// Of an encoded row.
    #[inline]
    pub fn width(&self) -> usize {
        self.floors.len() + self.marks.len()
    }

    /// Encodes one ROI into a padded row.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, sample: &Sample, roi: usize, out: &mut [f64]) {
        let raw = &sample.raw[roi * padded(sample.width)..][..padded(sample.width)];
        for at in starts(raw.len()) {
            let (value, mut score) = (load(simd, raw, at), self.floors.at(simd, at));
            for Ramp { starts, lengths, slopes } in &self.ramps {
                score = (value - starts.at(simd, at))
                    .max(0.0)
                    .min(lengths.at(simd, at))
                    .mul_add(slopes.at(simd, at), score);
            }
            store(score, out, at);
        }
        if !sample.gaps.is_empty() {
            self.fill(sample.gaps_of(roi), |column| sample.row(roi)[column], out);
        }
        for (mark, &(column, share)) in out[sample.width..].iter_mut().zip(&self.marks) {
            *mark = f64::from(sample.is_missing(roi, column)) - share;
        }
    }

    /// Writes the score of each gap, given a standardised value for it.
    pub fn fill(&self, gaps: &[bool], standard: impl Fn(usize) -> f64, out: &mut [f64]) {
        for column in (0..gaps.len()).filter(|&column| gaps[column]) {
            let quantile = || ((normal_cdf(standard(column)) * QUANTILES as f64) as usize).min(QUANTILES - 1);
            out[column] = if self.is_often_missing[column] { 0.0 } else { self.quantiles[column][quantile()] };
        }
    }

    /// Whether a row has a gap that training did not learn from, and that must be integrated out.
    #[inline]
    pub fn needs_draws(&self, gaps: &[bool]) -> bool {
        gaps.iter().zip(&self.is_often_missing).any(|(&gap, &is_learnt)| gap && !is_learnt)
    }

    pub fn is_sound(&self, width: usize) -> bool {
        let parts = self.ramps.iter().flat_map(|ramp| [&ramp.starts, &ramp.lengths, &ramp.slopes]);
        parts.chain([&self.floors]).all(|part| part.len() == width)
            && self.quantiles.len() == width
            && self.is_often_missing.len() == width
            && self.marks.iter().all(|&(column, _)| column < width)
    }
}
