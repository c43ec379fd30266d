//! The correlation kernels of the separable model.

use super::Kernel;
use std::f64::consts::FRAC_2_PI;

impl Kernel {
    /// ψ, the correlation of two different ROIs of one class. ρ is in mm for the spatial kernels.
    #[inline]
    pub fn correlation(self, distance_mm: f64, rho: f64) -> f64 {
        let reach = || (distance_mm / rho).min(1.0);
        match self {
            Self::Independent => 0.0,
            Self::Compound => rho,
            Self::Exponential => (-distance_mm / rho).exp(),
            Self::Spherical => 1.0 - 1.5 * reach() + 0.5 * reach().powi(3),
            Self::Circular => FRAC_2_PI * (reach().acos() - reach() * (1.0 - reach() * reach()).sqrt()),
        }
    }
}
