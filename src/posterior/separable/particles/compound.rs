//! The compound kernel, under which a class's ROIs matter only through their count, sum and scatter.
//!
//! With σ = 1 − ρ and τ = ρ + 1/κ, an ROI w that joins k others of sum s has the residual e = w − g s, where
//! g = τ/(σ + kτ). Its pivots are a = σ(1 + g) and b = a + eᵀPe, and P⁻¹, at first the identity, grows by eeᵀ/a.

use super::field::{Field, Labelling, Pivots, Scene};
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch};
use crate::numeric::refill;
use crate::posterior::separable::minors::{Lanes, grow};
use crate::posterior::separable::pace::Pace;
use crate::posterior::separable::{Correlation, Node, Weights};
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// With more, the m × m statistics cost more than the general field does.
const MOST_FEATURES: usize = 64;

/// Whether a node can be scored from sufficient statistics. Taking an ROI out of P loses digits as the square of its
/// `|w|²/σ`, so gross outliers are left to the general field, as is all that it might refuse.
pub fn suits(weights: &Weights, node: &Node) -> bool {
    let Correlation::Compound(rho) = node.correlation else { return false };
    let (n, m) = (weights.roi_count, weights.dimension);
    (0.0..1.0 - 1e-6).contains(&rho)
        && (1..=MOST_FEATURES).contains(&m)
        && node.classes.iter().all(|class| {
            let is_tame = |row: &[f64]| row.iter().map(|w| w * w).sum::<f64>() < 1e4 * (1.0 - rho);
            class.kappa > 1e-3 && class.nu.is_finite() && class.whitened[..n * m].chunks(m).all(is_tame)
        })
}

#[derive(Default)]
pub struct Compound {
    level: Option<Level>,
    dimension: usize,
    /// Vectors in a row of features.
    width: usize,
    /// σ
    own_variance: f64,
    /// g, by k and class.
    shrinkage: Vec<[f64; 2]>,
    /// w, by place and class.
    rows: Vec<Lanes>,
    /// For each particle and class: s, then the rows of P.
    states: Vec<Lanes>,
    next_states: Vec<Lanes>,
    particles: usize,
    /// Pe, for each child.
    directions: Vec<Lanes>,
    residual: Vec<Lanes>,
    /// The chain keeps its statistics as the first particle's, with these sizes and multiples of `(Pe)(Pe)ᵀ`.
    sizes: [usize; 2],
    factors: [f64; 2],
}

impl Compound {
    fn level(&self) -> Level {
        self.level.unwrap_or(Level::baseline())
    }

    fn state_len(&self) -> usize {
        (self.dimension + 1) * self.width
    }

    /// Writes Pe for a child and returns a and eᵀPe. The ROI has `others` in its class, and `is_in` the statistics.
    #[inline(always)]
    fn project<S: Simd>(&mut self, simd: S, place: usize, child: usize, others: usize, is_in: bool) -> (f64, f64) {
        let (width, class, len) = (self.width, child % 2, self.state_len());
        let (sum, inverse) = self.states[child * len..][..len].split_at(width);
        let shrinkage = self.shrinkage[others][class];
        let own_share = if is_in { 1.0 + shrinkage } else { 1.0 };
        let row = &self.rows[(2 * place + class) * width..][..width];
        for ((residual, w), s) in self.residual.iter_mut().zip(row).zip(sum) {
            *residual = s.get(simd).mul_add(-shrinkage, w.get(simd) * own_share).into();
        }
        let mut form = f64x8::splat(simd, 0.0);
        for (block, direction) in self.directions[child * width..][..width].iter_mut().enumerate() {
            let mut product = f64x8::splat(simd, 0.0);
            for feature in 0..self.dimension {
                let residual = self.residual[feature / LANES].0[feature % LANES];
                product = inverse[feature * width + block].get(simd).mul_add(residual, product);
            }
            *direction = product.into();
            form = product.mul_add(self.residual[block].get(simd), form);
        }
        (self.own_variance * (1.0 + shrinkage), form.reduce_sum())
    }
}

/// Adds `sign` times the row to s, and `factor` times the direction's outer product to P.
#[inline(always)]
fn update<S: Simd>(simd: S, state: &mut [Lanes], row: &[Lanes], sign: f64, direction: &[Lanes], factor: f64) {
    let (sum, inverse) = state.split_at_mut(row.len());
    for (s, w) in sum.iter_mut().zip(row) {
        s.add(w.get(simd) * sign);
    }
    let (mut feature, mut rest) = (0, inverse);
    while let Some((line, later)) = rest.split_at_mut_checked(row.len()) {
        let scale = factor * direction[feature / LANES].0[feature % LANES];
        for (entry, other) in line.iter_mut().zip(direction) {
            *entry = other.get(simd).mul_add(scale, entry.get(simd)).into();
        }
        (feature, rest) = (feature + 1, later);
    }
}

impl Field for Compound {
    fn load(&mut self, scene: Scene, _: &mut Pace) -> Result<()> {
        let (n, m) = (scene.task.weights.roi_count, scene.task.weights.dimension);
        let rho = scene.node.correlation.between(n, 0, 1);
        (self.level, self.dimension, self.width) = (Some(scene.task.level), m, m.div_ceil(LANES));
        self.own_variance = 1.0 - rho;
        refill(&mut self.shrinkage, n, [0.0; 2])?;
        refill(&mut self.rows, 2 * n * self.width, Lanes::default())?;
        refill(&mut self.residual, self.width, Lanes::default())?;
        for class in 0..2 {
            let shared_variance = rho + 1.0 / scene.node.classes[class].kappa;
            for place in 0..n {
                self.shrinkage[place][class] = shared_variance / (self.own_variance + place as f64 * shared_variance);
                let row = &mut self.rows[(2 * place + class) * self.width..];
                for (lanes, values) in row.iter_mut().zip(scene.whitened(class, place).chunks(LANES)) {
                    lanes.0[..values.len()].copy_from_slice(values);
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        let len = self.state_len();
        grow(&mut self.states, 2 * len)?;
        for state in self.states[..2 * len].chunks_mut(len) {
            state.fill(Lanes::default());
            for feature in 0..self.dimension {
                state[(feature + 1) * self.width + feature / LANES].0[feature % LANES] = 1.0;
            }
        }
        Ok(())
    }

    fn predict(&mut self, place: usize, particles: &[Labelling], pivots: &mut [Pivots], pace: &mut Pace) -> Result<()> {
        self.particles = particles.len();
        grow(&mut self.directions, pivots.len() * self.width)?;
        dispatch!(self.level(), simd => {
            for (child, pivots) in pivots.iter_mut().enumerate() {
                let (a, form) = self.project(simd, place, child, particles[child / 2].sizes[child % 2], false);
                *pivots = [a, a + form];
                pace.spend(50 + 3 * self.state_len())?;
            }
            Ok(())
        })
    }

    fn footprint(&self) -> usize {
        4 * self.particles * self.state_len() * size_of::<Lanes>()
    }

    fn advance(&mut self, place: usize, children: &[usize], pivots: &[Pivots], pace: &mut Pace) -> Result<()> {
        let (width, len) = (self.width, self.state_len());
        grow(&mut self.next_states, 2 * len * children.len())?;
        dispatch!(self.level(), simd => {
            for (state, &child) in self.next_states.chunks_exact_mut(2 * len).zip(children) {
                state.copy_from_slice(&self.states[child / 2 * 2 * len..][..2 * len]);
                let row = &self.rows[(2 * place + child % 2) * width..][..width];
                let direction = &self.directions[child * width..][..width];
                update(simd, &mut state[child % 2 * len..][..len], row, 1.0, direction, -1.0 / pivots[child][1]);
                pace.spend(6 * len)?;
            }
            std::mem::swap(&mut self.states, &mut self.next_states);
            Ok(())
        })
    }

    fn clear(&mut self) -> Result<()> {
        self.sizes = [0; 2];
        grow(&mut self.directions, 2 * self.width)?;
        self.begin()
    }

    fn weigh(&mut self, place: usize, own: Option<usize>) -> [Pivots; 2] {
        let mut pivots = [[0.0; 2]; 2];
        dispatch!(self.level(), simd => {
            for (class, pivots) in pivots.iter_mut().enumerate() {
                let is_in = own == Some(class);
                let (a, form) = self.project(simd, place, class, self.sizes[class] - usize::from(is_in), is_in);
                self.factors[class] = 1.0 / if is_in { a - form } else { -a - form };
                *pivots = [a, if is_in { a * a * self.factors[class] } else { a + form }];
            }
        });
        pivots
    }

    fn assign(&mut self, place: usize, own: Option<usize>, class: usize) -> usize {
        let (width, len) = (self.width, self.state_len());
        dispatch!(self.level(), simd => {
            for (class, sign) in [(class, 1)].into_iter().chain(own.map(|own| (own, -1))) {
                let row = &self.rows[(2 * place + class) * width..][..width];
                let (state, direction) = (&mut self.states[class * len..][..len], &self.directions[class * width..]);
                update(simd, state, row, sign as f64, direction, self.factors[class]);
                self.sizes[class] = self.sizes[class].wrapping_add_signed(sign);
            }
        });
        8 * len
    }

    fn sweep_cost(&self) -> f64 {
        2.5
    }
}
