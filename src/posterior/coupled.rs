//! The count-coupled engine. A labelling z with k positives weighs exp(Σ zⱼ aⱼ + g(k)).
//!
//! The sum over the labellings with k positives is the kth elementary symmetric polynomial of the exp(aⱼ).

use super::{Posterior, Request};
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch, exp, load, padded, starts, store};
use crate::numeric::special::log_sum_exp;
use crate::numeric::summary::arg_max;
use crate::numeric::{make_room, refill, set_len};
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// Up to this many ROIs, with weights that fit a double, the polynomials are formed as they stand.
const FEW: usize = 2 * LANES;
/// The forward pass is kept at every so many ROIs, and the backward pass remakes the rows between.
const BLOCK: usize = 64;
/// Smaller shares are raised to this, since subnormal numbers are slow on some processors.
const FLOOR: f64 = 1e-100;

#[derive(Default)]
pub(super) struct Workspace {
    /// The ROIs of unknown label, by falling score.
    order: Vec<usize>,
    sorted: Vec<f64>,
    forward: Forward,
    checkpoints: Vec<f64>,
    taken: Vec<f64>,
    /// By the number of positives: first a log weight, then a probability.
    by_count: Vec<f64>,
}

/// After j ROIs in falling order of x = exp(a). Dividing the kth polynomial by x₁⋯xₖ, and keeping only the
/// ratios of neighbours, holds every number in [1/j, j] whatever the scores are.
#[derive(Default)]
struct Forward {
    /// At k − 1, the kth scaled polynomial over the one before.
    ratios: Vec<f64>,
    /// At k − 1, xⱼ/xₖ.
    odds: Vec<f64>,
}

impl Forward {
    /// Takes in ROI `j`. Writes at k − 1 of `taken` the chance that it is positive, if k of the ROIs so far are.
    #[inline(always)]
    fn step(&mut self, sorted: &[f64], j: usize, taken: &mut [f64]) {
        let fall = (sorted[j] - sorted[j.saturating_sub(1)]).exp().max(FLOOR);
        let (ratios, odds, taken) = (&mut self.ratios[..=j], &mut self.odds[..=j], &mut taken[..=j]);
        odds.iter_mut().for_each(|odds| *odds = if *odds * fall > FLOOR { *odds * fall } else { FLOOR });
        (ratios[j], odds[j]) = (0.0, 1.0);
        for ((ratio, odds), taken) in ratios.iter_mut().zip(&*odds).zip(&mut *taken) {
            *ratio += odds;
            *taken = odds / *ratio;
        }
        ratios[1..].iter_mut().zip(&*taken).for_each(|(ratio, taken)| *ratio *= 1.0 - taken);
    }
}

impl Workspace {
    /// `scores` are the aⱼ, followed by anything up to a whole vector. `coupling` is g(0..=n), or empty if g is 0.
    pub fn posterior(
        &mut self,
        (scores, count): (&[f64], usize),
        coupling: &[f64],
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        if !coupling.is_empty() || request.whole {
            self.reserve(count)?;
        }
        out.approximate = false;
        refill(&mut out.errors, count, 0.0)?;
        let mut done = coupling.is_empty();
        if done {
            independent(scores, count, request.level, &mut out.risks)?;
        } else {
            set_len(&mut out.risks, padded(count))?;
            let is_few = known.is_empty() && count <= FEW;
            done = is_few && dispatch!(request.level, simd => few(simd, &scores[..count], coupling, &mut out.risks));
            out.risks.truncate(count);
        }
        if request.whole || !done {
            dispatch!(request.level, _simd => self.many(&scores[..count], coupling, known, !done, request, out))?;
        }
        for (risk, known) in out.risks.iter_mut().zip(known) {
            *risk = known.map_or(*risk, f64::from);
        }
        Ok(())
    }

    /// The route depends on the scores, so a size that has been seen must have room for either.
    #[inline]
    fn reserve(&mut self, count: usize) -> Result<()> {
        if self.by_count.len() <= count {
            make_room(&mut self.order, count)?;
            make_room(&mut self.sorted, count)?;
            set_len(&mut self.forward.ratios, count)?;
            set_len(&mut self.forward.odds, count)?;
            set_len(&mut self.checkpoints, 2 * count * count.div_ceil(BLOCK))?;
            set_len(&mut self.taken, count * BLOCK.min(count))?;
            set_len(&mut self.by_count, count + 1)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn many(
        &mut self,
        scores: &[f64],
        coupling: &[f64],
        known: &[Option<bool>],
        with_risks: bool,
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let label = |roi: usize| known.get(roi).copied().flatten();
        self.order.clear();
        self.order.extend((0..scores.len()).filter(|&roi| label(roi).is_none()));
        self.order.sort_unstable_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        self.sorted.clear();
        self.sorted.extend(self.order.iter().map(|&roi| scores[roi]));
        let free = self.order.len();
        let positives = || (0..known.len()).filter(|&roi| label(roi) == Some(true));
        let certain = positives().count();

        for j in 0..free {
            if j % BLOCK == 0 {
                if j > 0 {
                    request.watch((j as f64 / free as f64).powi(2) / 3.0)?;
                }
                let checkpoint = &mut self.checkpoints[2 * free * (j / BLOCK)..];
                checkpoint[..j].copy_from_slice(&self.forward.ratios[..j]);
                checkpoint[j..2 * j].copy_from_slice(&self.forward.odds[..j]);
            }
            self.forward.step(&self.sorted, j, &mut self.taken[j % BLOCK * free..]);
        }

        // First the heaviest labelling of each size, then all the labellings of that size.
        let by_count = &mut self.by_count[..=free];
        let mut sum: f64 = positives().map(|roi| scores[roi]).sum();
        for (k, weight) in by_count.iter_mut().enumerate() {
            *weight = sum + coupling.get(certain + k).unwrap_or(&0.0);
            sum += self.sorted.get(k).unwrap_or(&0.0);
        }
        let likeliest = arg_max(by_count.iter().copied());
        let mut others = 0.0;
        for (weight, ratio) in by_count[1..].iter_mut().zip(&self.forward.ratios) {
            others += ratio.ln();
            *weight += others;
        }
        out.log_total = log_sum_exp(by_count);
        by_count.iter_mut().for_each(|weight| *weight = (*weight - out.log_total).exp());
        if request.whole {
            refill(&mut out.counts, scores.len() + 1, 0.0)?;
            out.counts[certain..=certain + free].copy_from_slice(by_count);
            refill(&mut out.mode, scores.len(), false)?;
            positives().chain(self.order[..likeliest].iter().copied()).for_each(|roi| out.mode[roi] = true);
        }
        if with_risks { self.backward(request, &mut out.risks) } else { Ok(()) }
    }

    /// Peels the ROIs off from the last, keeping the distribution of the count among those left.
    #[inline(always)]
    fn backward(&mut self, request: &mut Request, risks: &mut [f64]) -> Result<()> {
        let free = self.order.len();
        for block in (0..free.div_ceil(BLOCK)).rev() {
            let (start, end) = (block * BLOCK, free.min((block + 1) * BLOCK));
            if end < free {
                request.watch(1.0 - (end as f64 / free as f64).powi(2) * 2.0 / 3.0)?;
                let checkpoint = &self.checkpoints[2 * free * block..];
                self.forward.ratios[..start].copy_from_slice(&checkpoint[..start]);
                self.forward.odds[..start].copy_from_slice(&checkpoint[start..2 * start]);
                for j in start..end {
                    self.forward.step(&self.sorted, j, &mut self.taken[j % BLOCK * free..]);
                }
            }
            for j in (start..end).rev() {
                let moved = &mut self.taken[j % BLOCK * free..][..=j];
                for (chance, moved) in self.by_count[1..].iter_mut().zip(&mut *moved) {
                    *moved *= if *chance > FLOOR { *chance } else { 0.0 };
                    *chance -= *moved;
                }
                self.by_count.iter_mut().zip(&*moved).for_each(|(chance, moved)| *chance += moved);
                risks[self.order[j]] = total(moved).min(1.0);
            }
        }
        Ok(())
    }
}

/// A sum in eight strands, which vectorises.
#[inline(always)]
fn total(values: &[f64]) -> f64 {
    let (vectors, rest) = values.as_chunks::<LANES>();
    let strands = vectors.iter().fold([0.0; LANES], |sum, next| std::array::from_fn(|lane| sum[lane] + next[lane]));
    strands.iter().chain(rest).sum()
}

/// The risks of `count` ROIs with these log odds, which are followed by anything up to a whole vector.
#[inline]
pub(super) fn independent(scores: &[f64], count: usize, level: Level, risks: &mut Vec<f64>) -> Result<()> {
    set_len(risks, padded(count))?;
    dispatch!(level, simd => {
        for at in starts(count) {
            store((exp(-load(simd, scores, at)) + 1.0).recip(), risks, at);
        }
    });
    risks.truncate(count);
    Ok(())
}

/// Each lane forms the polynomials of all the ROIs but its own. Returns false if a weight could overflow.
#[inline(always)]
fn few<S: Simd>(simd: S, scores: &[f64], coupling: &[f64], risks: &mut [f64]) -> bool {
    let count = scores.len();
    // Moving g's mean slope into the scores keeps both small.
    let slope = (coupling[count] - coupling[0]) / count as f64;
    let (mut odds, mut by_count) = ([0.0; FEW], [0.0; FEW + LANES]);
    let mut reach = 0.0;
    for k in 0..count {
        odds[k] = scores[k] + slope;
        by_count[k] = coupling[k] - coupling[0] - slope * k as f64;
        reach += odds[k].abs() + by_count[k].abs();
    }
    if reach > 600.0 {
        return false;
    }
    for at in starts(count) {
        store(exp(load(simd, &odds, at)), &mut odds, at);
        store(exp(load(simd, &by_count, at)), &mut by_count, at);
    }
    by_count[count] = 1.0;
    let zero = f64x8::splat(simd, 0.0);
    for at in starts(count) {
        let own = f64x8::from_fn(simd, |lane| lane as f64) + at as f64;
        let mut polynomials = [zero; FEW];
        polynomials[0] = zero + 1.0;
        for i in 1..count {
            // A lane passes over its own ROI by taking the one after it from there on.
            let next = own.simd_lt(i as f64).select(zero + odds[i], zero + odds[i - 1]);
            for k in (1..=i).rev() {
                polynomials[k] = polynomials[k - 1].mul_add(next, polynomials[k]);
            }
        }
        let (mut negative, mut positive) = (zero, zero);
        for k in 0..count {
            negative = polynomials[k].mul_add(by_count[k], negative);
            positive = polynomials[k].mul_add(by_count[k + 1], positive);
        }
        positive *= load(simd, &odds, at);
        store(positive / (positive + negative), risks, at);
    }
    true
}
