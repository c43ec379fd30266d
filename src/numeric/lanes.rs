//! Eight-lane arithmetic. One source serves AVX-512, AVX2, NEON and the portable fallback.

use fearless_simd::{Level, Simd, f64x8, prelude::*};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub const LANES: usize = 8;

/// Adding this to a number under 2⁵¹ rounds it to an integer, which is left in the low bits.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Runs `$work` with the best of [`levels`] that `$level` allows. Unlike the crate's own macro it makes no copy of the
/// work for SSE4.2, which is no quicker here than SSE2 and costs as much to compile and to ship.
#[cfg(all(target_arch = "x86_64", not(feature = "test-fallback")))]
macro_rules! dispatch {
    (@with $token:expr, $simd:pat => $work:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $work)
    }};
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(best), ..) => $crate::numeric::lanes::dispatch!(@with best, $simd => $work),
            (_, Some(best), _) => $crate::numeric::lanes::dispatch!(@with best, $simd => $work),
            (.., best) => $crate::numeric::lanes::dispatch!(@with best.expect("every x86-64 has SSE2"), $simd => $work),
        }
    }};
}
#[cfg(all(target_arch = "x86_64", not(feature = "test-fallback")))]
pub(crate) use dispatch;
#[cfg(not(all(target_arch = "x86_64", not(feature = "test-fallback"))))]
pub(crate) use fearless_simd::dispatch;

/// Each set of vector instructions that this processor has, best first, for tests and benchmarks.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let native = [
        ("AVX-512", best.as_avx512().map(Level::Avx512)),
        ("AVX2", best.as_avx2().map(Level::Avx2)),
        ("SSE2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let native = [("native", Some(best))];
    let available = native.into_iter().filter_map(|(name, level)| Some((name, level?)));
    #[cfg(feature = "test-fallback")]
    let available = available.chain([("fallback", Level::fallback())]);
    available.collect()
}

/// `len` rounded up to whole vectors.
pub const fn padded(len: usize) -> usize {
    len.next_multiple_of(LANES)
}

/// A list of numbers followed by zeros up to a whole number of vectors. It dereferences to the list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Padded {
    values: Vec<f64>,
    len: usize,
}

impl Padded {
    /// `len` zeros, but for these (index, value).
    pub fn scattered(len: usize, entries: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut values = vec![0.0; padded(len)];
        entries.into_iter().for_each(|(at, value)| values[at] = value);
        Self { values, len }
    }

    /// The list with its zeros.
    #[inline(always)]
    pub fn whole(&self) -> &[f64] {
        &self.values
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, at: usize) -> f64x8<S> {
        load(simd, &self.values, at)
    }
}

impl FromIterator<f64> for Padded {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        let len = values.len();
        values.resize(padded(len), 0.0);
        Self { values, len }
    }
}

impl std::ops::Deref for Padded {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.values[..self.len]
    }
}

/// Where each vector of `len` numbers starts.
#[inline(always)]
pub fn starts(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(LANES)).map(|vector| vector * LANES)
}

/// The inner product with a row that is padded too.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, weights: &Padded, row: &[f64]) -> f64 {
    let mut sum = f64x8::splat(simd, 0.0);
    for at in starts(row.len()) {
        sum = weights.at(simd, at).mul_add(load(simd, row, at), sum);
    }
    sum.reduce_sum()
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd>(vector: f64x8<S>, values: &mut [f64], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

/// Σ cᵢ xⁱ, as two interleaved chains to halve the latency.
#[inline(always)]
fn polynomial<S: Simd, const PAIRS: usize>(x: f64x8<S>, coefficients: [[f64; 2]; PAIRS]) -> f64x8<S> {
    let square = x * x;
    let [even, odd] = coefficients[PAIRS - 1];
    let (mut even, mut odd) = (f64x8::splat(x.simd, even), f64x8::splat(x.simd, odd));
    for pair in coefficients[..PAIRS - 1].iter().rev() {
        even = even.mul_add(square, pair[0]);
        odd = odd.mul_add(square, pair[1]);
    }
    odd.mul_add(x, even)
}

/// eˣ to a relative 1e-13, with x clamped to ±700.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const TAYLOR: [[f64; 2]; 6] = [
        [1.0, 1.0],
        [1.0 / 2.0, 1.0 / 6.0],
        [1.0 / 24.0, 1.0 / 120.0],
        [1.0 / 720.0, 1.0 / 5040.0],
        [1.0 / 40320.0, 1.0 / 362_880.0],
        [1.0 / 3_628_800.0, 1.0 / 39_916_800.0],
    ];
    let x = x.max(-700.0).min(700.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let remainder = (rounded - ROUNDER).mul_add(-LN_2, x);
    f64x8::from_bits(polynomial(remainder, TAYLOR).to_bits() + (rounded.to_bits() << 52))
}

/// ln x to 1e-15, for positive normal x.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const ATANH: [[f64; 2]; 5] = [
        [2.0, 2.0 / 3.0],
        [2.0 / 5.0, 2.0 / 7.0],
        [2.0 / 9.0, 2.0 / 11.0],
        [2.0 / 13.0, 2.0 / 15.0],
        [2.0 / 17.0, 2.0 / 19.0],
    ];
    // The offset centres the mantissa on 1, in [1/√2, √2).
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64x8::from_bits((bits >> 52) | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let mantissa = f64x8::from_bits((bits & ((1u64 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent.mul_add(LN_2, ratio * polynomial(ratio * ratio, ATANH))
}

/// Φ to 1e-7, by Abramowitz and Stegun's 26.2.17.
#[inline(always)]
pub fn normal_cdf<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const TAIL: [[f64; 2]; 3] = [[0.0, 0.319381530], [-0.356563782, 1.781477937], [-1.821255978, 1.330274429]];
    let density = exp(x * x * -0.5) * std::f64::consts::TAU.sqrt().recip();
    let tail = density * polynomial(x.abs().mul_add(0.2316419, 1.0).recip(), TAIL);
    x.simd_lt(0.0).select(tail, -tail + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for step in -6900..6900 {
            let x = f64::from(step) * 0.1013;
            let (up, down) = dispatch!(Level::new(), simd => {
                (exp(f64x8::splat(simd, x))[3], ln(f64x8::splat(simd, x.exp()))[5])
            });
            assert!((up / x.exp() - 1.0).abs() < 1e-13, "exp({x})");
            assert!((down - x).abs() < 1e-15 * (1.0 + x.abs()), "ln(exp({x}))");
            let share = dispatch!(Level::new(), simd => normal_cdf(f64x8::splat(simd, x / 80.0))[0]);
            assert!((share - crate::numeric::special::normal_cdf(x / 80.0)).abs() < 1e-7, "Φ({x} / 80)");
        }
    }
}
