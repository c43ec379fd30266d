//! The three studies of Wang et al. (2015), with the published estimators, on simulated cohorts.

use super::{Design, published};
use crate::cohort::Cohort;
use crate::method::{Inference, Kernel, Method};
use crate::metrics::Rates;
use crate::numeric::summary::{mean, variance};
use crate::score::is_positive;
use crate::train::{Folds, Settings, cross_validate};
use crate::{Progress, Result, require};
use rayon::prelude::*;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

const MAX_REPLICATES: usize = 10_000;
const ALPHAS: [f64; 3] = [0.2, 0.5, 0.8];
/// Cohorts are drawn again until each class has this many ROIs, so that every fold can fit five features.
const FEWEST_OF_A_CLASS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Study {
    /// Joint and per-ROI classifiers on nested sets of features.
    Features,
    /// Three priors on ρ, under full Bayes.
    Priors,
    /// The compound kernel fitted to ROIs whose correlation falls with distance.
    Kernel,
}

/// The paper speaks of a shift of "Δ%", and also writes μ₁ = (1 + Δ)μ₀.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shift {
    /// μ₁ = (1 + Δ/100)μ₀
    Percent(f64),
    /// μ₁ = (1 + Δ)μ₀
    Factor(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    Features(&'static [&'static str]),
    /// Beta(a, b)
    Prior(f64, f64),
    /// The exponential kernel in the unit square.
    Kernel {
        rho: f64,
        shift: Shift,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classifier {
    Joint(Kernel),
    Lda,
    Qda,
}

/// Over the replicates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    pub value: f64,
    pub standard_error: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub scenario: Scenario,
    pub classifier: Classifier,
    pub alpha: f64,
    pub true_positive_rate: Mean,
    pub false_positive_rate: Mean,
    pub error: Mean,
    /// The error less that of the scenario's first classifier, the true model, on the same cohorts.
    pub extra_error: Mean,
    /// The (true positive, false positive) rates that the paper printed for its own cohort.
    pub published: Option<(f64, f64)>,
}

impl Study {
    pub const ALL: [Self; 3] = [Self::Features, Self::Priors, Self::Kernel];

    /// The scenarios of a study share their random numbers, so that they differ by design and not by chance.
    pub fn run(self, replicates: usize, seed: u64, progress: Progress) -> Result<Vec<Finding>> {
        require!(
            (2..=MAX_REPLICATES).contains(&replicates),
            InvalidArgument,
            "give from 2 to {MAX_REPLICATES} replicates"
        );
        let (scenarios, done) = (self.scenarios(), AtomicUsize::new(0));
        let mut findings = Vec::new();
        for &scenario in &scenarios {
            let replicate = |index: usize| {
                progress.report(done.fetch_add(1, Ordering::Relaxed) as f64 / (scenarios.len() * replicates) as f64)?;
                scenario.replicate(seed.wrapping_mul(MAX_REPLICATES as u64).wrapping_add(index as u64))
            };
            let outcomes: Vec<Vec<Outcome>> = (0..replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;
            findings.extend(scenario.summarise(&outcomes));
        }
        Ok(findings)
    }

    fn scenarios(self) -> Vec<Scenario> {
        match self {
            Self::Features => published::SUBSETS.map(Scenario::Features).into(),
            Self::Priors => published::PRIORS.map(|(a, b)| Scenario::Prior(a, b)).into(),
            Self::Kernel => {
                let shifts = [
                    Shift::Factor(0.0),
                    Shift::Percent(0.5),
                    Shift::Percent(1.0),
                    Shift::Factor(0.5),
                    Shift::Factor(1.0),
                ];
                shifts
                    .into_iter()
                    .flat_map(|shift| [0.1, 0.7, 1.5].map(|rho| Scenario::Kernel { rho, shift }))
                    .collect()
            }
        }
    }
}

/// One classifier on one cohort: its (rates, error) at each α.
type Outcome = [(Rates, f64); ALPHAS.len()];

impl Scenario {
    fn design(self) -> Design {
        let perfusion = Design::default();
        let Self::Kernel { rho, shift } = self else { return Design { patients: 16, rois: (2, 5), ..perfusion } };
        let factor = match shift {
            Shift::Percent(delta) => 1.0 + delta / 100.0,
            Shift::Factor(delta) => 1.0 + delta,
        };
        let negative = perfusion.means[0].clone();
        Design {
            patients: 50,
            rois: (8, 8),
            kernel: Kernel::Exponential,
            rho,
            means: [negative.clone(), negative.iter().map(|mean| factor * mean).collect()],
            spread_ratio: 1.5,
            box_mm: 1.0,
            flat: true,
            ..perfusion
        }
    }

    /// The true model comes first.
    fn classifiers(self) -> &'static [Classifier] {
        use Classifier::{Joint, Lda, Qda};
        match self {
            Self::Features(_) => &[Joint(Kernel::Compound), Joint(Kernel::Exponential), Lda, Qda],
            Self::Prior(..) => &[Joint(Kernel::Compound)],
            Self::Kernel { .. } => &[Joint(Kernel::Exponential), Joint(Kernel::Compound), Lda, Qda],
        }
    }

    fn cohort(self, seed: u64) -> Result<Cohort> {
        let (design, mut seed) = (self.design(), seed);
        let cohort = loop {
            let cohort = design.cohort(seed)?;
            if cohort.positives().min(cohort.len() - cohort.positives()) >= FEWEST_OF_A_CLASS {
                break cohort;
            }
            seed = seed.wrapping_add(1 << 40);
        };
        let Self::Features(names) = self else { return Ok(cohort) };
        let columns: Vec<usize> =
            (0..cohort.width()).filter(|&at| names.contains(&design.features[at].as_str())).collect();
        Ok(cohort.with_features(&columns))
    }

    fn settings(self, classifier: Classifier) -> Settings {
        let (method, correlation) = match classifier {
            Classifier::Joint(kernel) => (Method::Separable, Some(kernel)),
            Classifier::Lda => (Method::Lda, None),
            Classifier::Qda => (Method::Qda, None),
        };
        let plain = Settings { method, correlation, plain: true, ..Settings::default() };
        match self {
            Self::Prior(a, b) => Settings { rho_prior: (a, b), ..plain },
            _ if method == Method::Separable => Settings { inference: Inference::Empirical, ..plain },
            _ => plain,
        }
    }

    fn replicate(self, seed: u64) -> Result<Vec<Outcome>> {
        let cohort = self.cohort(seed)?;
        let folds = match self {
            Self::Kernel { .. } => Folds::grouped(&cohort, 2, seed)?,
            _ => Folds::leave_one_out(&cohort)?,
        };
        let outcome = |&classifier: &Classifier| {
            let risks = cross_validate(&cohort, &self.settings(classifier), &folds, Progress::NONE)?.risks;
            Ok(ALPHAS.map(|alpha| {
                let rates = Rates::of(risks.iter().map(|&risk| is_positive(risk, alpha)), cohort.labels());
                (rates, 1.0 - rates.accuracy(cohort.prevalence()))
            }))
        };
        self.classifiers().iter().map(outcome).collect()
    }

    /// `outcomes` is replicates × classifiers.
    fn summarise(self, outcomes: &[Vec<Outcome>]) -> Vec<Finding> {
        let over_replicates = |figure: &dyn Fn(&[Outcome]) -> f64| {
            let values: Vec<f64> = outcomes.iter().map(|replicate| figure(replicate)).collect();
            Mean { value: mean(&values), standard_error: (variance(&values) / (values.len() - 1) as f64).sqrt() }
        };
        let mut findings = Vec::new();
        for (index, &classifier) in self.classifiers().iter().enumerate() {
            findings.extend(ALPHAS.into_iter().enumerate().map(|(at, alpha)| Finding {
                scenario: self,
                classifier,
                alpha,
                true_positive_rate: over_replicates(&|all| all[index][at].0.sensitivity),
                false_positive_rate: over_replicates(&|all| 1.0 - all[index][at].0.specificity),
                error: over_replicates(&|all| all[index][at].1),
                extra_error: over_replicates(&|all| all[index][at].1 - all[0][at].1),
                published: published::rates(self, classifier, alpha),
            }));
        }
        findings
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Factor(0.0) => f.write_str("equal means"),
            Self::Factor(delta) => write!(f, "means times {}", 1.0 + delta),
            Self::Percent(delta) => write!(f, "means {delta}% apart"),
        }
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Features(names) => write!(f, "features {}", names.join(" ")),
            Self::Prior(a, b) => write!(f, "prior Beta({a}, {b})"),
            Self::Kernel { rho, shift } => write!(f, "{shift}; rho {rho}"),
        }
    }
}

impl fmt::Display for Classifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joint(kernel) => write!(f, "{} ({kernel})", Method::Separable),
            Self::Lda => Method::Lda.fmt(f),
            Self::Qda => Method::Qda.fmt(f),
        }
    }
}
