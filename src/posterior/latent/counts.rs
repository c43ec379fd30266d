//! The distribution of the number of positive ROIs, by seeded draws of u.
//!
//! Most of the count's variance comes from one weighted sum of the u. A draw fixes all the rest, and that sum is
//! integrated out exactly: as it rises, the ROIs turn positive one after another.

use crate::Result;
use crate::numeric::lanes::{LANES, dispatch, load, normal_cdf, starts, store};
use crate::numeric::linalg::{factor, inner, not_positive_definite};
use crate::numeric::special::{normal_density, normal_quantile};
use crate::numeric::{make_room, refill};
use crate::posterior::Request;
use fearless_simd::{Simd, f64x8, prelude::*};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Each draw is also used with its sign turned. So many leave errors of a few thousandths.
const DRAWS: usize = 512;
/// An ROI that is all but certain still needs some part in the sum, to be turned by it.
const LEAST_WEIGHT: f64 = 0.01;
/// Φ⁻¹ has no digits left beyond this.
const LEAST_RISK: f64 = 1e-15;
/// Newton's method starts so near that these are plenty.
const TILTING_STEPS: usize = 4;

#[derive(Default)]
pub struct Sampler {
    /// For each ROI, [`DRAWS`] evenly spaced normal quantiles in an order of its own. They are kept for the next patient.
    normals: Vec<f64>,
    seed: u64,
    /// The correlations, and then their Cholesky factor.
    matrix: Vec<f64>,
    means: Vec<f64>,
    weights: Vec<f64>,
    /// Each u's correlation with the weighted sum.
    loadings: Vec<f64>,
    /// These hold a vector for each ROI.
    draws: Vec<f64>,
    sorted: Vec<f64>,
    at_least: Vec<f64>,
}

impl Sampler {
    /// Writes the chance of each count from 0 to the number of `risks`. Its mean is their sum.
    pub fn distribution(
        &mut self,
        risks: &[f64],
        correlation: impl Fn(usize, usize) -> f64,
        request: &mut Request,
        counts: &mut [f64],
    ) -> Result<()> {
        let size = risks.len();
        if size < 2 {
            counts[size] = risks.iter().sum();
            counts[0] = 1.0 - risks.iter().sum::<f64>();
            return Ok(());
        }
        self.prepare(risks, correlation)?;
        self.shuffle(size, request.seed)?;
        dispatch!(request.level, simd => self.draw(simd));
        let mut before = 1.0;
        for (k, count) in counts.iter_mut().enumerate() {
            let sums = self.at_least.get(k * LANES..(k + 1) * LANES).unwrap_or_default();
            let more = sums.iter().sum::<f64>() / (2 * DRAWS) as f64;
            (*count, before) = ((before - more).max(0.0), more);
        }
        tilt(counts, risks.iter().sum());
        // Some ROI is positive at least as often as any one of them is.
        let excess = (counts[0] - 1.0 + risks.iter().copied().fold(0.0, f64::max)).max(0.0);
        (counts[0], counts[1]) = (counts[0] - excess, counts[1] + excess);
        Ok(())
    }

    fn prepare(&mut self, risks: &[f64], correlation: impl Fn(usize, usize) -> f64) -> Result<()> {
        let size = risks.len();
        make_room(&mut self.means, size)?;
        self.means.extend(risks.iter().map(|risk| normal_quantile(risk.clamp(LEAST_RISK, 1.0 - LEAST_RISK))));
        make_room(&mut self.weights, size)?;
        self.weights.extend(self.means.iter().map(|&mean| normal_density(mean)));
        let least = LEAST_WEIGHT * self.weights.iter().copied().fold(0.0, f64::max);
        self.weights.iter_mut().for_each(|weight| *weight += least);
        make_room(&mut self.matrix, size * size)?;
        self.matrix.extend((0..size * size).map(|at| correlation(at / size, at % size)));
        make_room(&mut self.loadings, size)?;
        self.loadings.extend(self.matrix.chunks_exact(size).map(|row| inner(row, &self.weights)));
        let deviation = inner(&self.loadings, &self.weights).sqrt();
        self.loadings.iter_mut().chain(&mut self.weights).for_each(|value| *value /= deviation);
        factor(&mut self.matrix, size).map_err(|_| not_positive_definite())?;
        [&mut self.draws, &mut self.sorted, &mut self.at_least]
            .into_iter()
            .try_for_each(|v| refill(v, size * LANES, 0.0))
    }

    fn shuffle(&mut self, size: usize, seed: u64) -> Result<()> {
        if seed == self.seed && self.normals.len() >= size * DRAWS {
            return Ok(());
        }
        let (mut rng, mut quantiles) = (ChaCha8Rng::seed_from_u64(seed), [0.0; DRAWS]);
        quantiles.iter_mut().zip(0..).for_each(|(x, at)| *x = normal_quantile((f64::from(at) + 0.5) / DRAWS as f64));
        make_room(&mut self.normals, size * DRAWS)?;
        for _ in 0..size {
            quantiles.shuffle(&mut rng);
            self.normals.extend(quantiles);
        }
        self.seed = seed;
        Ok(())
    }

    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S) {
        let (size, zero) = (self.means.len(), f64x8::splat(simd, 0.0));
        for at in starts(DRAWS) {
            let mut sum = zero;
            for (roi, row) in self.matrix.chunks_exact(size).enumerate() {
                let mut u = zero;
                for (&weight, normals) in row[..=roi].iter().zip(self.normals.chunks_exact(DRAWS)) {
                    u = load(simd, normals, at).mul_add(weight, u);
                }
                store(u, &mut self.draws, roi * LANES);
                sum = u.mul_add(self.weights[roi], sum);
            }
            for sign in [1.0, -1.0] {
                for roi in 0..size {
                    let rest = load(simd, &self.draws, roi * LANES) - sum * self.loadings[roi];
                    let steepness = self.loadings[roi].max(f64::EPSILON).recip();
                    let mut chance = normal_cdf(rest.mul_add(sign, self.means[roi]) * steepness);
                    for place in starts(roi * LANES) {
                        let held = load(simd, &self.sorted, place);
                        store(held.max(chance), &mut self.sorted, place);
                        chance = held.min(chance);
                    }
                    store(chance, &mut self.sorted, roi * LANES);
                }
                for place in starts(size * LANES) {
                    store(
                        load(simd, &self.at_least, place) + load(simd, &self.sorted, place),
                        &mut self.at_least,
                        place,
                    );
                }
            }
        }
    }
}

/// Multiplies the chance of k by θᵏ, with the θ that gives the known mean. It takes out most of the sampling error,
/// above all where disease is rare.
fn tilt(counts: &mut [f64], mean: f64) {
    for _ in 0..TILTING_STEPS {
        let moment =
            |about: f64, power: i32| (0..).zip(&*counts).map(|(k, p)| p * (f64::from(k) - about).powi(power)).sum();
        let now: f64 = moment(0.0, 1);
        let step: f64 = (mean - now) / moment(now, 2);
        if step.is_nan() {
            return;
        }
        let mut total = 0.0;
        for (k, chance) in (0..).zip(counts.iter_mut()) {
            *chance *= (step.clamp(-1.0, 1.0) * (f64::from(k) - now)).exp();
            total += *chance;
        }
        counts.iter_mut().for_each(|chance| *chance /= total);
    }
}
