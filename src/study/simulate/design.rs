//! Draws a cohort from a Gaussian model of correlated ROIs.

use crate::cohort::{Cohort, Rows, Schema, distance};
use crate::limits::{MAX_ROIS, MAX_TRAINING_ROWS};
use crate::method::Kernel;
use crate::numeric::linalg::Cholesky;
use crate::{Error, ErrorKind, Result, require};
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Rows × features of a simulated cohort: 800 MB.
const MAX_VALUES: usize = 100_000_000;

/// Which ROIs of a patient are correlated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Those of one class, as in Wang et al. (2015).
    PerClass,
    /// All of them: both classes sit on one field.
    Shared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub patients: usize,
    /// The fewest and the most ROIs of a patient.
    pub rois: (usize, usize),
    pub kernel: Kernel,
    /// In mm for the spatial kernels.
    pub rho: f64,
    pub effect: Effect,
    pub features: Vec<String>,
    /// Each feature's mean in the negative class, and in the positive one.
    pub means: [Vec<f64>; 2],
    /// Every feature's standard deviation in the negative class.
    pub spread: f64,
    /// The positive class's standard deviation over the negative's.
    pub spread_ratio: f64,
    /// Features i and j have this correlation to the power |i − j|.
    pub between_features: f64,
    pub prevalence: f64,
    /// The side of the cube in which ROIs lie.
    pub box_mm: f64,
    /// Whether the ROIs lie in one plane, as the circular kernel needs.
    pub flat: bool,
}

/// The log CT perfusion means, prevalence and compound ρ of Wang et al. (2015). The covariances are not theirs.
impl Default for Design {
    fn default() -> Self {
        Self {
            patients: 100,
            rois: (2, 8),
            kernel: Kernel::Compound,
            rho: 0.734,
            effect: Effect::PerClass,
            features: ["bf", "bv", "mtt", "ps", "haf"].map(String::from).into(),
            means: [vec![4.906, 2.680, 4.381, 2.129, -1.856], vec![5.378, 2.730, 3.877, 1.740, -0.805]],
            spread: 0.55,
            spread_ratio: 1.0,
            between_features: 0.0,
            prevalence: 25.0 / 52.0,
            box_mm: 10.0,
            flat: false,
        }
    }
}

impl Design {
    /// The same design with features `f1`, `f2`…, whose class means lie `effect_size` standard deviations apart in
    /// all, when the features are uncorrelated. An effect size of 0 gives a cohort with no signal.
    pub fn with_generic_features(self, count: usize, effect_size: f64) -> Self {
        let shift = effect_size * self.spread / (count as f64).sqrt();
        let features = (1..=count).map(|index| format!("f{index}")).collect();
        Self { features, means: [vec![0.0; count], vec![shift; count]], ..self }
    }

    /// Patients are numbered from 0, and every ROI has coordinates.
    pub fn cohort(&self, seed: u64) -> Result<Cohort> {
        self.check()?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (mut rows, mut xyz_mm) = (Rows::default(), Vec::new());
        let sides = [self.box_mm, self.box_mm, if self.flat { 0.0 } else { self.box_mm }];
        for patient in 0..self.patients {
            let count = rng.random_range(self.rois.0..=self.rois.1);
            let labels: Vec<bool> = (0..count).map(|_| rng.random_bool(self.prevalence)).collect();
            let xyz: Vec<f64> = (0..3 * count).map(|at| sides[at % 3] * rng.random::<f64>()).collect();
            let noise = self.noise(&labels, &xyz, &mut rng)?;
            for (&label, noise) in labels.iter().zip(noise.row_iter()) {
                self.append_row(label, noise.iter().copied(), &mut rows.values);
                rows.labels.push(Some(label));
                rows.patients.push(patient);
            }
            xyz_mm.extend(xyz);
        }
        Cohort::new(Schema::new(self.features.clone()), Rows { xyz_mm: Some(xyz_mm), ..rows })
    }

    /// ROIs × features of unit variance, correlated down each column.
    fn noise(&self, labels: &[bool], xyz: &[f64], rng: &mut ChaCha8Rng) -> Result<DMatrix<f64>> {
        let mut fresh = DMatrix::from_fn(labels.len(), self.features.len(), |_, _| rng.sample(StandardNormal));
        if !self.kernel.is_spatial() {
            fresh.column_iter_mut().for_each(|mut column| self.correlate_alike(labels, column.as_mut_slice()));
            return Ok(fresh);
        }
        let correlations = DMatrix::from_fn(labels.len(), labels.len(), |i, j| match self.effect {
            _ if i == j => 1.0,
            Effect::PerClass if labels[i] != labels[j] => 0.0,
            _ => self.kernel.correlation(distance(xyz, i, j), self.rho),
        });
        let factor = Cholesky::new(correlations).map_err(|_| {
            Error::new(ErrorKind::Numerical, "the ROIs are too nearly identical to draw; lower ρ or enlarge the box")
        })?;
        Ok(factor.lower() * fresh)
    }

    /// Multiplies by the Cholesky factor in linear time. Where all pairs of a group have one correlation, each column
    /// of the factor holds one value below its diagonal, so running sums do.
    fn correlate_alike(&self, labels: &[bool], noise: &mut [f64]) {
        let rho = if self.kernel == Kernel::Compound { self.rho } else { 0.0 };
        let (mut shared_noise, mut shared_variance) = ([0.0; 2], [0.0_f64; 2]);
        for (value, &label) in noise.iter_mut().zip(labels) {
            let group = usize::from(label && self.effect == Effect::PerClass);
            let (fresh, diagonal) = (*value, (1.0 - shared_variance[group]).sqrt());
            let below = (rho - shared_variance[group]) / diagonal;
            *value = shared_noise[group] + diagonal * fresh;
            shared_noise[group] += below * fresh;
            shared_variance[group] += below * below;
        }
    }

    /// A first-order autoregression along the row gives the features their correlation.
    fn append_row(&self, label: bool, noise: impl Iterator<Item = f64>, values: &mut Vec<f64>) {
        let spread = if label { self.spread * self.spread_ratio } else { self.spread };
        let fresh_share = (1.0 - self.between_features.powi(2)).sqrt();
        let mut last = None;
        for (mean, fresh) in self.means[usize::from(label)].iter().zip(noise) {
            let next = last.map_or(fresh, |last| self.between_features * last + fresh_share * fresh);
            values.push(mean + spread * next);
            last = Some(next);
        }
    }

    fn check(&self) -> Result<()> {
        let ((fewest, most), width) = (self.rois, self.features.len());
        require!(self.patients > 0, InvalidArgument, "a cohort needs at least one patient");
        require!(0 < fewest && fewest <= most, InvalidArgument, "give the fewest ROIs (at least 1), then the most");
        require!(most <= MAX_ROIS, LimitExceeded, "{most} ROIs a patient, and the limit is {MAX_ROIS}");
        let rows = self.patients.saturating_mul(most);
        require!(rows <= MAX_TRAINING_ROWS, LimitExceeded, "up to {rows} rows, and the limit is {MAX_TRAINING_ROWS}");
        let values = rows.saturating_mul(width);
        require!(values <= MAX_VALUES, LimitExceeded, "up to {values} values, and the limit is {MAX_VALUES}");
        require!(
            self.means.iter().all(|means| means.len() == width && means.iter().all(|mean| mean.is_finite())),
            InvalidArgument,
            "each class needs a finite mean for each of the {width} features"
        );
        for (name, value) in [("spread", self.spread), ("spread ratio", self.spread_ratio), ("box", self.box_mm)] {
            require!(value > 0.0 && value.is_finite(), InvalidArgument, "the {name} is {value}; it must be above 0");
        }
        require!(self.prevalence > 0.0 && self.prevalence < 1.0, InvalidArgument, "give a prevalence between 0 and 1");
        require!(self.between_features.abs() < 1.0, InvalidArgument, "give a feature correlation between −1 and 1");
        match self.kernel {
            Kernel::Independent => {}
            Kernel::Compound => {
                require!((0.0..1.0).contains(&self.rho), InvalidArgument, "the compound kernel needs 0 ≤ ρ < 1");
            }
            kernel => {
                require!(self.rho > 0.0 && self.rho.is_finite(), InvalidArgument, "the {kernel} kernel needs ρ > 0 mm");
            }
        }
        require!(
            self.flat || self.kernel != Kernel::Circular,
            InvalidArgument,
            "the circular kernel is no correlation in three dimensions; make the design flat"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_sums_give_what_the_whole_factor_does() {
        let labels: Vec<bool> = (0..40).map(|roi| roi % 3 == 0).collect();
        let fresh = nalgebra::DVector::from_fn(labels.len(), |roi, _| (roi as f64).sin());
        for effect in [Effect::PerClass, Effect::Shared] {
            let design = Design { effect, ..Design::default() };
            let are_alike = |i: usize, j: usize| effect == Effect::Shared || labels[i] == labels[j];
            let correlation = |i, j| if i == j { 1.0 } else { design.rho * f64::from(are_alike(i, j)) };
            let expected = Cholesky::new(DMatrix::from_fn(40, 40, correlation)).unwrap().lower() * &fresh;
            let mut noise = fresh.clone();
            design.correlate_alike(&labels, noise.as_mut_slice());
            assert!((noise - expected).amax() < 1e-12);
        }
    }
}
