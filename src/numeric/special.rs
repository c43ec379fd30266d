//! Scalar special functions.

pub fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// ln(1 + eˣ), without overflow.
pub fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// The standard normal distribution function, Φ.
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2)
}

/// ln Σ eˣ, without overflow.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top.is_finite() { top + values.iter().map(|x| (x - top).exp()).sum::<f64>().ln() } else { top }
}

/// The standard normal density, φ.
pub fn normal_density(x: f64) -> f64 {
    (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

/// Φ⁻¹ of a share strictly between 0 and 1.
pub fn normal_quantile(share: f64) -> f64 {
    // Abramowitz and Stegun's 26.2.22 is right to 0.003, and each of Halley's steps triples the digits.
    let tail = share.min(1.0 - share);
    let root = (-2.0 * tail.ln()).sqrt();
    let mut x = (2.30753 + 0.27061 * root) / (1.0 + root * (0.99229 + 0.04481 * root)) - root;
    for _ in 0..2 {
        let excess = (normal_cdf(x) - tail) / normal_density(x);
        x -= excess / (1.0 + x * excess / 2.0);
    }
    if share > 0.5 { -x } else { x }
}

/// The log odds of the mean risk, when the log odds are normal with this mean and variance (MacKay, 1992).
pub fn averaged_log_odds(mean: f64, variance: f64) -> f64 {
    mean / (1.0 + std::f64::consts::FRAC_PI_8 * variance).sqrt()
}
