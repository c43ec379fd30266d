//! Fills in missing values from the population.

use super::population::Population;
use crate::Result;
use crate::method::NARROW;
use crate::numeric::linalg::{factor, inner, not_positive_definite, solve_lower, solve_upper};
use crate::numeric::refill;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// The scratch memory that filling needs, in numbers for each feature.
pub const SCRATCH_PER_FEATURE: usize = 4;
/// Progress is reported after the rows that hold about this many values.
const VALUES_BETWEEN_WATCHES: usize = 10_000;

impl Population {
    /// Fills the `gaps` of one exam, whose rows are `stride` apart, from each ROI's other features and the other ROIs.
    ///
    /// Without labels it takes the mean for an ROI midway between the classes, which favours neither: for LDA that
    /// integrates the feature out. With them it takes a random draw, so that training sees the true spread.
    pub fn fill(
        &self,
        (values, gaps, stride): (&mut [f64], &[bool], usize),
        labelled: Option<(&[bool], &mut ChaCha8Rng)>,
        scratch: &mut Vec<f64>,
        watch: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let width = self.scales.len();
        refill(scratch, SCRATCH_PER_FEATURE * width, 0.0)?;
        let (sums, rest) = scratch.split_at_mut(width);
        let (counts, rest) = rest.split_at_mut(width);
        let (offsets, wander) = rest.split_at_mut(width);
        let (labels, mut rng) = labelled.unzip();
        let class_mean = |roi: usize, f: usize| labels.map(|labels| self.class_mean(labels[roi], f));
        for (roi, (row, gaps)) in values.chunks_exact(stride).zip(gaps.chunks_exact(stride)).enumerate() {
            for f in (0..width).filter(|&f| !gaps[f]) {
                sums[f] += row[f] - class_mean(roi, f).unwrap_or(0.0);
                counts[f] += 1.0;
            }
        }
        let trust = |others: f64| self.likeness / (1.0 + (others - 1.0) * self.likeness);
        let mut conditional = Conditional::new(self);
        for (roi, (row, gaps)) in values.chunks_exact_mut(stride).zip(gaps.chunks_exact(stride)).enumerate() {
            if (roi + 1) % (VALUES_BETWEEN_WATCHES / width).max(1) == 0 {
                watch()?;
            }
            if !gaps.contains(&true) {
                continue;
            }
            for (f, (offset, scale)) in offsets.iter_mut().zip(&*self.scales).enumerate() {
                let own = if gaps[f] { 0.0 } else { row[f] - class_mean(roi, f).unwrap_or(0.0) };
                let patient_effect = trust(counts[f] - f64::from(!gaps[f])) * (sums[f] - own);
                let expected = class_mean(roi, f).unwrap_or(self.midpoint[f]) + patient_effect;
                (row[f], *offset) = if gaps[f] { (expected, 0.0) } else { (row[f], (row[f] - expected) * scale) };
            }
            conditional.solve(&gaps[..width], offsets, rng.as_deref_mut().map(|rng| (rng, &mut *wander)))?;
            for f in (0..width).filter(|&f| gaps[f]) {
                let doubt = (1.0 - self.likeness * counts[f] * trust(counts[f])).sqrt();
                row[f] += (offsets[f] + doubt * wander[f]) / self.scales[f];
            }
        }
        Ok(())
    }
}

/// The scaled offsets of a row have the precision I − Σ u uᵀ, with u = g/√(1 + |g|²) for each factor g. If U holds the
/// u at the gaps and c their products with the measured offsets, the gaps have the covariance
/// (I − UUᵀ)⁻¹ = I + U(I − UᵀU)⁻¹Uᵀ, and that times Uc as their mean. The smaller of the two systems is solved.
struct Conditional<'a> {
    population: &'a Population,
    /// 1/√(1 + |g|²)
    shares: [f64; NARROW],
    system: [f64; NARROW * NARROW],
}

impl<'a> Conditional<'a> {
    fn new(population: &'a Population) -> Self {
        let mut shares = [0.0; NARROW];
        for (share, factor) in shares.iter_mut().zip(&population.factors) {
            *share = (1.0 + inner(factor, factor)).sqrt().recip();
        }
        Self { population, shares, system: [0.0; NARROW * NARROW] }
    }

    /// `offsets` are 0 at the gaps, and get their means there. `drawn` gets a random departure from those.
    fn solve(
        &mut self,
        gaps: &[bool],
        offsets: &mut [f64],
        drawn: Option<(&mut ChaCha8Rng, &mut [f64])>,
    ) -> Result<()> {
        let (factors, rank) = (&self.population.factors, self.population.factors.len());
        let missing = || (0..gaps.len()).filter(|&f| gaps[f]);
        let loadings = |f: usize| factors.iter().zip(&self.shares).map(move |(factor, share)| factor[f] * share);
        let along = |f: usize, position: &[f64]| loadings(f).zip(position).map(|(u, at)| u * at).sum::<f64>();
        let (mut mean, mut noise) = ([0.0; NARROW], [0.0; NARROW]);
        for ((mean, factor), share) in mean.iter_mut().zip(factors).zip(&self.shares) {
            *mean = inner(factor, offsets) * share;
        }

        let size = missing().count().min(rank);
        let (system, by_gap) = (&mut self.system[..size * size], size < rank);
        if by_gap {
            let (products, mut own) = (mean, [0.0; NARROW]);
            for (i, f) in missing().enumerate() {
                own.iter_mut().zip(loadings(f)).for_each(|(own, u)| *own = u);
                mean[i] = inner(&own[..rank], &products);
                for (j, other) in missing().enumerate().take(i + 1) {
                    system[i * size + j] = f64::from(i == j) - along(other, &own);
                }
            }
        } else {
            for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let product: f64 = missing().map(|f| factors[i][f] * factors[j][f]).sum();
                system[i * size + j] = f64::from(i == j) - product * self.shares[i] * self.shares[j];
            }
        }
        factor(system, size).map_err(|_| not_positive_definite())?;
        solve_lower(system, size, &mut mean[..size]);
        solve_upper(system, size, &mut mean[..size]);
        missing().enumerate().for_each(|(i, f)| offsets[f] = if by_gap { mean[i] } else { along(f, &mean) });
        if let Some((rng, wander)) = drawn {
            noise[..size].fill_with(|| rng.sample(StandardNormal));
            solve_upper(system, size, &mut noise[..size]);
            for (i, f) in missing().enumerate() {
                wander[f] = if by_gap { noise[i] } else { along(f, &noise) + rng.sample::<f64, _>(StandardNormal) };
            }
        }
        Ok(())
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
            scales: ones(1.0),
            factors: factors.iter().map(|factor| factor.iter().copied().collect()).collect(),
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
                population.fill((&mut row, &gaps, 5), labelled, &mut Vec::new(), &mut || Ok(())).unwrap();
                row[0]
            };
            assert!((first(None) - mean[0]).abs() < 1e-12);
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let variance = (0..4000).map(|_| (first(Some(&mut rng)) - mean[0]).powi(2)).sum::<f64>() / 4000.0;
            assert!((variance / covariance[(0, 0)] - 1.0).abs() < 0.08, "{missing}: {variance}");
        }
    }
}
