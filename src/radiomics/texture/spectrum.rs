//! The maximal correlation coefficient of a co-occurrence matrix P with row sums D.
//!
//! It is the second largest magnitude among the eigenvalues of D^-½ P D^-½. The largest is 1, with the eigenvector √D,
//! so Lanczos' method runs on what is orthogonal to that. It needs far fewer steps than there are grey levels.

use super::cooccurrence::Pair;
use crate::Result;
use crate::numeric::linalg::{add_scaled, inner};
use crate::numeric::{make_room, refill};

/// Steps between two looks at the estimate, and the gain over them at which it has settled.
const STEPS_PER_LOOK: usize = 6;
const SETTLED: f64 = 1e-10;
/// A remainder this small means that the steps have spanned all that they can.
const EXHAUSTED: f64 = 1e-10;

#[derive(Default)]
pub struct Spectrum {
    diagonal: Vec<f64>,
    entries: Vec<f64>,
    /// Orthonormal vectors, one after another.
    basis: Vec<f64>,
    next: Vec<f64>,
    /// The tridiagonal matrix: each diagonal entry, and the square of the entry before it.
    steps: Vec<[f64; 2]>,
}

impl Spectrum {
    pub fn second_largest(&mut self, same: &[u32], mixed: &[Pair], margin: &[u32], total: f64) -> Result<f64> {
        let Self { diagonal, entries, basis, next, steps } = self;
        let size = margin.len();
        // pyradiomics adds the machine's epsilon to each product of shares. Rare levels of a large ROI feel it.
        let guard = f64::EPSILON * total * total;
        let scaled = |count: u32, a: u32, b: u32| f64::from(count) / (f64::from(a) * f64::from(b) + guard).sqrt();
        make_room(diagonal, size)?;
        diagonal.extend(same.iter().zip(margin).map(|(&count, &sum)| scaled(2 * count, sum, sum)));
        make_room(entries, mixed.len())?;
        entries.extend(mixed.iter().map(|p| scaled(p.count, margin[usize::from(p.low)], margin[usize::from(p.high)])));
        make_room(basis, size)?;
        basis.extend(margin.iter().map(|&sum| (f64::from(sum) / total).sqrt()));
        make_room(steps, size)?;
        // Any start will do that has no pattern in common with the matrix.
        refill(next, size, 0.0)?;
        let mut state = 0x9E37_79B9_7F4A_7C15_u64;
        for (value, _) in next.iter_mut().zip(margin).filter(|(_, sum)| **sum != 0) {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            *value = (state >> 40) as f64 / f64::from(1 << 24) - 0.5;
        }

        let mut estimate = 0.0;
        while steps.len() + 1 < size {
            for vector in basis.chunks_exact(size).rev() {
                let along = inner(vector, next);
                add_scaled(next, -along, vector);
            }
            let length = inner(next, next).sqrt();
            if length < EXHAUSTED {
                break;
            }
            basis.try_reserve(size)?;
            basis.extend(next.iter().map(|value| value * (1.0 / length)));
            let vector = &basis[basis.len() - size..];
            next.iter_mut().zip(vector).zip(&*diagonal).for_each(|((next, value), entry)| *next = entry * value);
            for (pair, entry) in mixed.iter().zip(&*entries) {
                let (low, high) = (usize::from(pair.low), usize::from(pair.high));
                next[low] += entry * vector[high];
                next[high] += entry * vector[low];
            }
            steps.push([inner(next, vector), if steps.is_empty() { 0.0 } else { length * length }]);
            if steps.len() % STEPS_PER_LOOK == 0 && steps.len() + STEPS_PER_LOOK < size {
                let before = std::mem::replace(&mut estimate, radius(steps));
                if estimate - before < SETTLED * estimate {
                    return Ok(estimate);
                }
            }
        }
        Ok(radius(steps))
    }
}

/// The largest magnitude of an eigenvalue of a tridiagonal matrix, which is at most 1. Laguerre's method on the
/// characteristic polynomial closes in on the two outermost roots from outside, and cannot overshoot them.
fn radius(steps: &[[f64; 2]]) -> f64 {
    const MOST_ROUNDS: usize = 100;
    let (degree, mut ends) = (steps.len() as f64, [-1.001, 1.001]);
    if steps.is_empty() {
        return 0.0;
    }
    for _ in 0..MOST_ROUNDS {
        let moves = ends.map(|x| {
            // The polynomial and its two derivatives, for this leading block and the one before.
            let (mut now, mut before) = ([1.0, 0.0, 0.0], [0.0; 3]);
            for &[entry, coupling] in steps {
                let own = [0, 1, 2].map(|order| (x - entry) * now[order] - coupling * before[order]);
                (now, before) = ([own[0], own[1] + now[0], own[2] + 2.0 * now[1]], now);
                if now[0].abs() < 1e-100 && now[1].abs() < 1e-100 {
                    (now, before) = (now.map(|value| value * 1e100), before.map(|value| value * 1e100));
                }
            }
            let (slope, bend) = (now[1] / now[0], now[2] / now[0]);
            let root = ((degree - 1.0) * ((degree - 1.0) * slope * slope - degree * bend)).max(0.0).sqrt();
            Some(degree / (slope + root.copysign(slope))).filter(|step| step.is_finite()).unwrap_or(0.0)
        });
        ends = [ends[0] - moves[0], ends[1] - moves[1]];
        if moves.iter().all(|step| step.abs() < 1e-13) {
            break;
        }
    }
    ends[0].abs().max(ends[1].abs()).min(1.0)
}
