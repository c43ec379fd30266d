//! A squared Mahalanobis distance, which allows for an ROI being of either class.

use crate::method::population::Shape;
use crate::numeric::lanes::{Padded, load, padded, starts, store};
use crate::numeric::linalg::{add_scaled, inner};
use fearless_simd::{Simd, f64x8, prelude::*};

#[derive(Clone, Debug)]
pub struct Distance {
    /// Midway between the classes.
    pub centre: Padded,
    pub half_difference: Padded,
    /// A feature whose scale is 0 does not count.
    pub shape: Shape,
    /// Beyond it an ROI is an outlier.
    pub limit: f64,
}

/// What is worked out once from a distance, to measure rows by it.
pub struct Yardstick {
    pub centre: Padded,
    pub limit: f64,
    scales: Padded,
    /// For each eight factors g, and for each feature: its scale times their g/√(1 + |g|²).
    loadings: Vec<f64>,
    /// Σ⁻¹ `half_difference`, and its value on `half_difference`.
    toward_positive: Padded,
    separation: f64,
}

impl Distance {
    pub fn is_sound(&self, width: usize) -> bool {
        self.centre.len() == width && self.half_difference.len() == width && self.shape.is_sound(width)
    }

    pub fn yardstick(&self) -> Yardstick {
        let (Shape { scales, factors }, half) = (&self.shape, &self.half_difference);
        let weights = |factor: &Padded| {
            let share = (1.0 + inner(factor, factor)).sqrt().recip();
            factor.iter().zip(&**scales).map(|(value, scale)| value * scale * share).collect()
        };
        let weights: Vec<Vec<f64>> = factors.iter().map(weights).collect();
        let mut toward: Vec<f64> = half.iter().zip(&**scales).map(|(value, scale)| value * scale * scale).collect();
        weights.iter().for_each(|weights| add_scaled(&mut toward, -inner(weights, half), weights));
        let eight = |first: usize, feature: usize| (first..first + 8).map(move |factor| (factor, feature));
        let places = starts(factors.len()).flat_map(|first| (0..scales.len()).flat_map(move |f| eight(first, f)));
        Yardstick {
            centre: self.centre.clone(),
            limit: self.limit,
            scales: scales.clone(),
            loadings: places.map(|(factor, f)| weights.get(factor).map_or(0.0, |weights| weights[f])).collect(),
            separation: inner(&toward, half),
            toward_positive: toward.into_iter().collect(),
        }
    }
}

impl Yardstick {
    /// Of a row from the nearer class. `offset` is padded scratch memory.
    #[inline(always)]
    pub fn to_nearer_class<S: Simd>(&self, simd: S, row: &[f64], offset: &mut [f64]) -> f64 {
        let (square, along) = self.measure(simd, row, self.centre.whole(), offset);
        square - 2.0 * along.abs() + self.separation
    }

    /// Of a row from the mean of `count` rows that it is one of, after the part that their classes could explain.
    #[inline(always)]
    pub fn to_others<S: Simd>(&self, simd: S, row: &[f64], (mean, count): (&[f64], f64), offset: &mut [f64]) -> f64 {
        let (square, along) = self.measure(simd, row, mean, offset);
        // A row of one class among those of the other lies this many half differences from their common mean.
        let most = 2.0 * (count - 1.0) / count;
        let halves = (along.abs() / self.separation).min(most);
        (square - halves * (2.0 * along.abs() - halves * self.separation)) * count / (count - 1.0)
    }

    /// The squared distance between two rows, and their difference along `toward_positive`.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, row: &[f64], from: &[f64], offset: &mut [f64]) -> (f64, f64) {
        let (width, zero) = (self.scales.len(), f64x8::splat(simd, 0.0));
        let (mut squares, mut along) = (zero, zero);
        for at in starts(width) {
            let difference = load(simd, row, at) - load(simd, from, at);
            store(difference, offset, at);
            let scaled = difference * self.scales.at(simd, at);
            squares = scaled.mul_add(scaled, squares);
            along = difference.mul_add(self.toward_positive.at(simd, at), along);
        }
        for loadings in self.loadings.chunks_exact(8 * width) {
            let mut projections = zero;
            for (loadings, &value) in loadings.as_chunks::<8>().0.iter().zip(&offset[..padded(width)]) {
                projections = f64x8::from_slice(simd, loadings).mul_add(value, projections);
            }
            squares -= projections * projections;
        }
        (squares.reduce_sum(), along.reduce_sum())
    }
}
