//! Fills in missing values from the population.

use super::{Population, Shape};
use crate::Result;
use crate::method::NARROW;
use crate::numeric::linalg::{add_scaled, factor, inner, not_positive_definite, solve_lower, solve_upper};
use crate::numeric::refill;
use crate::numeric::special::log_sum_exp;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// The scratch memory that filling needs, in numbers for each feature.
pub const SCRATCH_PER_FEATURE: usize = 4;
/// Progress is reported after the rows that hold about this many values.
const VALUES_BETWEEN_WATCHES: usize = 10_000;

/// How many rows stand for one with gaps, where a method cannot integrate them out itself.
pub const DRAWS: usize = 2 * SIZES.len();
/// The means of the eight equally likely stretches of a normal variable's magnitude, scaled to unit variance.
const SIZES: [f64; 8] = [0.079, 0.240, 0.407, 0.587, 0.787, 1.024, 1.341, 1.990];

/// The standardised rows of one exam.
pub struct Gappy<'a> {
    pub values: &'a mut [f64],
    pub gaps: &'a [bool],
    /// How far apart the rows start.
    pub stride: usize,
    /// The ROIs that neither inform the others nor learn from them; empty if there are none.
    pub apart: &'a [bool],
}

/// The log likelihood ratio of an ROI's measured features, from that of each of its [`DRAWS`]. These come from midway
/// between the classes, a density that goes as √(p₀p₁), so that exp(±score/2) turns it into that of either class.
pub fn integrated_score(scores: [f64; DRAWS]) -> f64 {
    log_sum_exp(&scores.map(|score| score / 2.0)) - log_sum_exp(&scores.map(|score| -score / 2.0))
}

impl Population {
    /// Writes how far each gap of a row lies from its filled value in one of its [`DRAWS`]. They are the same for every
    /// ROI, and balanced by a Hadamard design where random ones would err.
    pub fn wander(&self, gaps: &[bool], draw: usize, wander: &mut [f64]) -> Result<()> {
        let (pair, mut index) = (draw / 2, 0usize);
        let noise = || {
            index += 1;
            let size = SIZES[(3 * pair + 5 * index + index / SIZES.len()) % SIZES.len()];
            if ((pair & index).count_ones() as usize + draw).is_multiple_of(2) { size } else { -size }
        };
        let mut conditional = Conditional::new(&self.shape);
        conditional.factor(gaps)?;
        conditional.draw(gaps, noise, wander);
        wander.iter_mut().zip(&*self.shape.scales).for_each(|(wander, scale)| *wander /= scale);
        Ok(())
    }

    /// Fills the gaps of one exam, from each ROI's other features and the other ROIs.
    ///
    /// Without labels it takes the mean for an ROI midway between the classes, which favours neither: for LDA that
    /// integrates the feature out. With them it takes a random draw, so that training sees the true spread.
    pub fn fill(
        &self,
        Gappy { values, gaps, stride, apart }: Gappy,
        labelled: Option<(&[bool], &mut ChaCha8Rng)>,
        scratch: &mut Vec<f64>,
        watch: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let width = self.shape.scales.len();
        refill(scratch, SCRATCH_PER_FEATURE * width, 0.0)?;
        let (sums, rest) = scratch.split_at_mut(width);
        let (counts, rest) = rest.split_at_mut(width);
        let (offsets, wander) = rest.split_at_mut(width);
        let (labels, mut rng) = labelled.unzip();
        let class_mean = |roi: usize, f: usize| labels.map(|labels| self.class_mean(labels[roi], f));
        let is_apart = |roi: usize| apart.get(roi) == Some(&true);
        for (roi, (row, gaps)) in values.chunks_exact(stride).zip(gaps.chunks_exact(stride)).enumerate() {
            for f in (0..width).filter(|&f| !gaps[f] && !is_apart(roi)) {
                sums[f] += row[f] - class_mean(roi, f).unwrap_or(0.0);
                counts[f] += 1.0;
            }
        }
        let trust = |others: f64| self.likeness / (1.0 + (others - 1.0) * self.likeness);
        let mut conditional = Conditional::new(&self.shape);
        for (roi, (row, gaps)) in values.chunks_exact_mut(stride).zip(gaps.chunks_exact(stride)).enumerate() {
            if (roi + 1) % (VALUES_BETWEEN_WATCHES / width).max(1) == 0 {
                watch()?;
            }
            if !gaps.contains(&true) {
                continue;
            }
            for (f, (offset, scale)) in offsets.iter_mut().zip(&*self.shape.scales).enumerate() {
                let own = if gaps[f] { 0.0 } else { row[f] - class_mean(roi, f).unwrap_or(0.0) };
                let patient_effect =
                    if is_apart(roi) { 0.0 } else { trust(counts[f] - f64::from(!gaps[f])) * (sums[f] - own) };
                let expected = class_mean(roi, f).unwrap_or(self.midpoint[f]) + patient_effect;
                (row[f], *offset) = if gaps[f] { (expected, 0.0) } else { (row[f], (row[f] - expected) * scale) };
            }
            conditional.factor(&gaps[..width])?;
            conditional.expect(&gaps[..width], offsets);
            if let Some(rng) = &mut rng {
                conditional.draw(&gaps[..width], || rng.sample(StandardNormal), wander);
            }
            for f in (0..width).filter(|&f| gaps[f]) {
                let doubt = (1.0 - self.likeness * counts[f] * trust(counts[f])).sqrt();
                row[f] += (offsets[f] + doubt * wander[f]) / self.shape.scales[f];
            }
        }
        Ok(())
    }
}

/// The scaled offsets of a row have the precision I − Σ u uᵀ, with u = g/√(1 + |g|²) for each factor g. If U holds the
/// u at the gaps and c their products with the measured offsets, the gaps have the covariance
/// (I − UUᵀ)⁻¹ = I + U(I − UᵀU)⁻¹Uᵀ, and that times Uc as their mean. The smaller of the two systems is solved.
struct Conditional<'a> {
    factors: &'a [crate::numeric::lanes::Padded],
    /// 1/√(1 + |g|²)
    shares: [f64; NARROW],
    /// The Cholesky factor of the system, which has `size` rows.
    system: [f64; NARROW * NARROW],
    size: usize,
}

fn missing(gaps: &[bool]) -> impl Iterator<Item = usize> {
    (0..gaps.len()).filter(|&f| gaps[f])
}

impl<'a> Conditional<'a> {
    fn new(Shape { factors, .. }: &'a Shape) -> Self {
        let mut shares = [0.0; NARROW];
        for (share, factor) in shares.iter_mut().zip(factors) {
            *share = (1.0 + inner(factor, factor)).sqrt().recip();
        }
        Self { factors, shares, system: [0.0; NARROW * NARROW], size: 0 }
    }

    /// Whether the system has a row for each gap, and not for each factor.
    fn is_by_gap(&self) -> bool {
        self.size < self.factors.len()
    }

    /// One feature's row of U.
    fn loadings(&self, feature: usize) -> [f64; NARROW] {
        std::array::from_fn(|at| self.factors.get(at).map_or(0.0, |factor| factor[feature] * self.shares[at]))
    }

    fn factor(&mut self, gaps: &[bool]) -> Result<()> {
        self.size = missing(gaps).count().min(self.factors.len());
        let size = self.size;
        (0..size * size).for_each(|at| self.system[at] = f64::from(at % (size + 1) == 0));
        for (i, f) in missing(gaps).enumerate() {
            let own = self.loadings(f);
            if self.is_by_gap() {
                for (j, other) in missing(gaps).enumerate().take(i + 1) {
                    self.system[i * size + j] -= inner(&own, &self.loadings(other));
                }
            } else {
                (0..size).for_each(|row| add_scaled(&mut self.system[row * size..][..=row], -own[row], &own));
            }
        }
        factor(&mut self.system, size).map(drop).map_err(|_| not_positive_definite())
    }

    /// `offsets` are 0 at the gaps, and get their means there.
    fn expect(&self, gaps: &[bool], offsets: &mut [f64]) {
        let mut mean = [0.0; NARROW];
        for ((mean, factor), share) in mean.iter_mut().zip(self.factors).zip(&self.shares) {
            *mean = inner(factor, offsets) * share;
        }
        if self.is_by_gap() {
            let products = mean;
            missing(gaps).enumerate().for_each(|(i, f)| mean[i] = inner(&self.loadings(f), &products));
        }
        solve_lower(&self.system, self.size, &mut mean[..self.size]);
        solve_upper(&self.system, self.size, &mut mean[..self.size]);
        for (i, f) in missing(gaps).enumerate() {
            offsets[f] = if self.is_by_gap() { mean[i] } else { inner(&self.loadings(f), &mean) };
        }
    }

    /// Writes a departure from those means, given a source of standard normal numbers.
    fn draw(&self, gaps: &[bool], mut normal: impl FnMut() -> f64, wander: &mut [f64]) {
        let mut noise = [0.0; NARROW];
        noise[..self.size].fill_with(&mut normal);
        solve_upper(&self.system, self.size, &mut noise[..self.size]);
        wander.fill(0.0);
        for (i, f) in missing(gaps).enumerate() {
            wander[f] = if self.is_by_gap() { noise[i] } else { inner(&self.loadings(f), &noise) + normal() };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nalgebra::{DMatrix, DVector};
    use rand::SeedableRng;

    #[test]
    fn either_system_gives_the_normal_conditional() {
        let factors = [[1.0, 2.0, -1.0, 0.5, 0.0], [2.0, -1.0, 0.5, 1.0, 3.0]];
        let ones = |value: f64| [value; 5].into_iter().collect();
        let population = Population {
            midpoint: ones(0.0),
            half_difference: ones(0.0),
            shape: Shape {
                scales: ones(1.0),
                factors: factors.iter().map(|factor| factor.iter().copied().collect()).collect(),
            },
            likeness: 0.0,
        };
        let loadings = DMatrix::from_column_slice(5, 2, factors.as_flattened());
        let precision = (DMatrix::identity(5, 5) + &loadings * loadings.transpose()).try_inverse().unwrap();
        for missing in [1, 3] {
            let (gaps, row) = (std::array::from_fn::<_, 5, _>(|f| f < missing), [0.0, 0.3, -1.0, 2.0, 1.5]);
            let covariance = precision.view((0, 0), (missing, missing)).try_inverse().unwrap();
            let measured = DVector::from_column_slice(&row[missing..]);
            let mean = -&covariance * precision.view((0, missing), (missing, 5 - missing)) * measured;
            let first = |rng: Option<&mut ChaCha8Rng>| {
                let (mut row, labelled) = (row, rng.map(|rng| (&[true][..], rng)));
                population
                    .fill(
                        Gappy { values: &mut row, gaps: &gaps, stride: 5, apart: &[] },
                        labelled,
                        &mut Vec::new(),
                        &mut || Ok(()),
                    )
                    .unwrap();
                row[0]
            };
            assert!((first(None) - mean[0]).abs() < 1e-12);
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let variance = (0..4000).map(|_| (first(Some(&mut rng)) - mean[0]).powi(2)).sum::<f64>() / 4000.0;
            assert!((variance / covariance[(0, 0)] - 1.0).abs() < 0.08, "{missing}: {variance}");
            let square = |draw: usize| {
                let mut wander = [0.0; 5];
                population.wander(&gaps, draw, &mut wander).unwrap();
                wander[0] * wander[0] / DRAWS as f64
            };
            let variance: f64 = (0..DRAWS).map(square).sum();
            assert!((variance / covariance[(0, 0)] - 1.0).abs() < 0.25, "{missing}: {variance}");
        }
    }
}
