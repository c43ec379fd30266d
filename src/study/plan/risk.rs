//! The size of a study whose risks are to be trusted, and not only its labels: the three criteria of Riley et al.
//! (Stat Med 38:1276, 2019), widened by the design effect of a patient's ROIs being alike.

use super::quadrature::Legendre;
use super::{MAX_EFFECT_SIZE, MAX_PER_GROUP, Plan};
use crate::cohort::Cohort;
use crate::numeric::bisection::bisect;
use crate::numeric::special::{logit, normal_cdf, softplus};
use crate::{Result, require};
use std::collections::BTreeMap;

/// The least calibration slope to expect of an unpenalised fit.
const SHRINKAGE: f64 = 0.9;
/// How far Nagelkerke's R² on the study's own rows may exceed the true one.
const OPTIMISM: f64 = 0.05;
/// The reach of the 95% interval for the mean risk, and that of a normal one as Riley et al. round it.
const MEAN_RISK_MARGIN: f64 = 0.05;
const DEVIATE: f64 = 1.96;

/// How ROIs come in patients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clustering {
    pub rois_per_patient: f64,
    /// The mean number of ROIs that an ROI's patient has. It exceeds the above where patients differ in it.
    pub rois_around: f64,
    /// The correlation of two labels of one patient.
    pub label_correlation: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskPlan {
    /// One for each number, and one for each level of a category but its first.
    pub parameters: usize,
    pub prevalence: f64,
    /// Cox and Snell's.
    pub r_squared: f64,
    pub clustering: Clustering,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskSize {
    /// The independent ROIs that each criterion asks for.
    pub for_shrinkage: usize,
    pub for_optimism: usize,
    pub for_mean_risk: usize,
    /// The most of those, times the design effect.
    pub rois: usize,
    pub positives: usize,
    pub patients: usize,
}

impl Clustering {
    /// The correlation is that of a one-way analysis of variance, and at least 0.
    pub fn of(cohort: &Cohort) -> Self {
        let mut patients = BTreeMap::<usize, (f64, f64)>::new();
        for exam in cohort.exams() {
            let (count, positives) = patients.entry(exam.patient).or_default();
            *count += exam.rows.len() as f64;
            *positives += cohort.labels()[exam.rows.clone()].iter().filter(|&&label| label).count() as f64;
        }
        let sum = |term: &dyn Fn(f64, f64) -> f64| patients.values().map(|own| term(own.0, own.1 / own.0)).sum::<f64>();
        let (rois, count, prevalence) = (cohort.len() as f64, patients.len() as f64, cohort.prevalence());
        let between = sum(&|size, share| size * (share - prevalence).powi(2)) / (count - 1.0);
        let within = sum(&|size, share| size * share * (1.0 - share)) / (rois - count);
        let rois_around = sum(&|size, _| size * size) / rois;
        let typical = (rois - rois_around) / (count - 1.0);
        // With one ROI each this is NaN, which `max` turns into 0.
        let label_correlation = ((between - within) / (between + (typical - 1.0) * within)).max(0.0);
        Self { rois_per_patient: rois / count, rois_around, label_correlation }
    }

    /// How many ROIs tell as much as one independent ROI.
    pub fn design_effect(&self) -> f64 {
        1.0 + (self.rois_around - 1.0) * self.label_correlation
    }
}

impl Plan {
    /// The AUC of the best rule.
    pub fn auc(&self) -> f64 {
        normal_cdf(self.effect_size * std::f64::consts::FRAC_1_SQRT_2)
    }

    pub fn with_auc(auc: f64, features: usize) -> Result<Self> {
        require!((0.5..1.0).contains(&auc), InvalidArgument, "the AUC is {auc}; give one from 0.5 to under 1");
        Self::new(bisect(0.0, MAX_EFFECT_SIZE, |effect_size| Self { effect_size, features }.auc() < auc), features)
    }

    /// Cox and Snell's R² of the true risks: 1 − exp(−2 × the log loss that they save).
    pub fn r_squared(&self, prevalence: f64) -> f64 {
        /// A normal density is negligible beyond this.
        const REACH: f64 = 8.0;
        let (size, rule) = (self.effect_size, Legendre::new().rule(-REACH, REACH, |x| -x * x / 2.0));
        let loss = |share: f64| {
            let surprise = |x: f64| softplus(-logit(share) - size * (size / 2.0 + x));
            share * rule.iter().map(|&(x, weight)| weight * surprise(x)).sum::<f64>()
        };
        let saved = entropy(prevalence) - loss(prevalence) - loss(1.0 - prevalence);
        -(-2.0 * saved.max(0.0)).exp_m1()
    }

    pub fn with_r_squared(r_squared: f64, prevalence: f64, features: usize) -> Result<Self> {
        check_r_squared(r_squared, prevalence)?;
        let is_less = |effect_size| Self { effect_size, features }.r_squared(prevalence) < r_squared;
        Self::new(bisect(0.0, MAX_EFFECT_SIZE, is_less), features)
    }
}

fn entropy(share: f64) -> f64 {
    -share * share.ln() - (1.0 - share) * (1.0 - share).ln()
}

/// Gives the most that R² can be.
fn check_r_squared(r_squared: f64, prevalence: f64) -> Result<f64> {
    require!(0.0 < prevalence && prevalence < 1.0, InvalidArgument, "the prevalence must lie between 0 and 1");
    let most = -(-2.0 * entropy(prevalence)).exp_m1();
    require!(
        0.0 < r_squared && r_squared <= most,
        InvalidArgument,
        "Cox and Snell's R² is {r_squared}; at this prevalence it lies above 0 and up to {most:.3}"
    );
    Ok(most)
}

impl RiskPlan {
    pub fn size(&self) -> Result<RiskSize> {
        let Self { parameters, prevalence, r_squared, clustering } = *self;
        let most = check_r_squared(r_squared, prevalence)?;
        require!(clustering.rois_per_patient >= 1.0, InvalidArgument, "a patient has at least one ROI");
        require!(
            (0.0..=1.0).contains(&clustering.label_correlation),
            InvalidArgument,
            "the correlation of a patient's labels lies from 0 to 1"
        );
        let shrinking_to = |slope: f64| parameters as f64 / ((slope - 1.0) * (-r_squared / slope).ln_1p());
        let each = [
            shrinking_to(SHRINKAGE),
            shrinking_to(r_squared / (r_squared + OPTIMISM * most)),
            (DEVIATE / MEAN_RISK_MARGIN).powi(2) * prevalence * (1.0 - prevalence),
        ]
        .map(f64::ceil);
        let rois = (each.into_iter().fold(0.0, f64::max) * clustering.design_effect()).ceil();
        require!(rois <= MAX_PER_GROUP as f64, LimitExceeded, "a risk model would take over {MAX_PER_GROUP} ROIs");
        let [for_shrinkage, for_optimism, for_mean_risk] = each.map(|count| count as usize);
        let [rois, positives, patients] =
            [rois, rois * prevalence, rois / clustering.rois_per_patient].map(|count| count.ceil() as usize);
        Ok(RiskSize { for_shrinkage, for_optimism, for_mean_risk, rois, positives, patients })
    }
}
