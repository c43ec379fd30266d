//! The normal distribution of two variables.

use crate::numeric::lanes::{exp, load, starts};
use crate::numeric::special::normal_cdf;
use fearless_simd::{Simd, f64x8, prelude::*};

/// The Gauss-Legendre rule of 16 points on 0..1.
const NODES: [f64; 16] = [
    0.005299532504175,
    0.027712488463384,
    0.067184398806084,
    0.122297795822499,
    0.191061877798678,
    0.270991611171386,
    0.359198224610371,
    0.452493745081181,
    0.547506254918819,
    0.640801775389629,
    0.729008388828614,
    0.808938122201322,
    0.877702204177502,
    0.932815601193916,
    0.972287511536616,
    0.994700467495825,
];
const WEIGHTS: [f64; 16] = [
    0.013576229705877,
    0.031126761969324,
    0.047579255841246,
    0.062314485627767,
    0.074797994408288,
    0.084578259697501,
    0.091301707522462,
    0.094725305227534,
    0.094725305227534,
    0.091301707522462,
    0.084578259697501,
    0.074797994408288,
    0.062314485627767,
    0.047579255841246,
    0.031126761969324,
    0.013576229705877,
];

/// The chance that two normals of unit variance, with these means, are both above 0.
///
/// It is the product of their chances, plus the integral of their density at 0 over the correlation (Plackett, 1954).
/// With the correlation written as 2x/(1 + x²) the integrand is smooth, and needs no sine.
#[inline(always)]
pub fn both_above<S: Simd>(simd: S, first: f64, second: f64, correlation: f64) -> f64 {
    let end = correlation / (1.0 + (1.0 - correlation * correlation).max(0.0).sqrt());
    let mut sum = f64x8::splat(simd, 0.0);
    for at in starts(NODES.len()) {
        let x = load(simd, &NODES, at) * end;
        let scale = x.mul_add(x, 1.0).recip();
        let (sine, cosine) = (x * scale * 2.0, (-x).mul_add(x, 1.0) * scale);
        let exponent = sine.mul_sub(first * second, (first * first + second * second) / 2.0) / (cosine * cosine);
        sum = (load(simd, &WEIGHTS, at) * scale).mul_add(exp(exponent), sum);
    }
    normal_cdf(first) * normal_cdf(second) + sum.reduce_sum() * end / std::f64::consts::PI
}
