//! Fits the separable model.

use super::evidence::{Blocks, Prior};
use super::rho::Profile;
use super::{Estimate, MOST_NODES, Separable, geometry};
use crate::cohort::{Cohort, distance, spread_evenly};
use crate::limits::{MAX_MODEL_BYTES, MAX_SEPARABLE_ROIS};
use crate::method::classes::singular;
use crate::method::{Inference, Kernel};
use crate::numeric::optimise::peak;
use crate::numeric::quadrature::gauss_rule;
use crate::numeric::special::sigmoid;
use crate::numeric::summary::{arg_max, quantile};
use crate::setting::{PLAIN, RHO};
use crate::{Error, ErrorKind, Result, require};

const NUGGETS: [f64; 5] = [0.01, 0.06, 0.2, 0.4, 0.7];
/// A regularised spatial fit correlates no more ROIs than this at a time, which keeps its cost linear.
const NEIGHBOURHOOD: usize = 24;
/// The median distance is taken from a sample beyond this many pairs.
const MOST_PAIRS: usize = 10_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub kernel: Kernel,
    pub plain: bool,
    pub inference: Inference,
    pub rho: Option<f64>,
    pub rho_prior: (f64, f64),
    /// For a fit that only serves a comparison: the likeliest ρ to a few per cent, and no posterior.
    pub rough: bool,
}

struct Inferred {
    /// The (ρ, weight) pairs to average over.
    rule: Vec<(f64, f64)>,
    estimate: Option<Estimate>,
    density: Vec<(f64, f64)>,
}

impl Inferred {
    fn only(rho: f64) -> Self {
        Self { rule: vec![(rho, 1.0)], estimate: None, density: Vec::new() }
    }
}

struct Fit<'a> {
    blocks: Blocks<'a>,
    options: Options,
    median_distance: f64,
    prior: Prior,
    nugget: f64,
}

impl Separable {
    pub fn fit(cohort: &Cohort, options: Options) -> Result<Self> {
        let Options { kernel, plain, .. } = options;
        let most = cohort.counts().most_rois;
        require!(
            most <= MAX_SEPARABLE_ROIS,
            LimitExceeded,
            "an exam has {most} ROIs, and the limit for separable is {MAX_SEPARABLE_ROIS}; choose another method"
        );
        let median_distance = if kernel.is_spatial() { median_distance(cohort, kernel, plain)? } else { 0.0 };
        let fixed = options.rho.or((kernel == Kernel::Independent).then_some(0.0));
        require!(
            median_distance > 0.0 || fixed.is_some() || !kernel.is_spatial(),
            InvalidData,
            "no exam has two ROIs apart, so the range of the {kernel} kernel cannot be estimated; fix it with {RHO}"
        );
        let blocks = Blocks::of(cohort, kernel, if plain || !kernel.is_spatial() { most } else { NEIGHBOURHOOD });
        let mut fit = Fit { blocks, options, median_distance, prior: Prior::Published, nugget: 0.0 };
        if plain {
            fit.check_rank(fixed.is_some())?
        } else {
            fit.regularise(fixed)
        }
        let Inferred { rule, estimate, density } = match fixed {
            Some(rho) => Inferred::only(rho),
            None => fit.infer_rho()?,
        };
        let mut fitted = Self {
            kernel,
            nugget: fit.nugget,
            freedom: [0.0; 2],
            nodes: Vec::new(),
            rho_posterior: estimate,
            rho_density: density,
            median_distance,
        };
        for (rho, weight) in rule {
            let moments = fit.blocks.moments(rho, fit.nugget).ok_or_else(|| {
                let message = format!("at ρ = {rho} some ROIs are too close to tell apart, so their correlation is not positive definite; choose a smaller {RHO}, or train without {PLAIN}");
                Error::new(ErrorKind::Numerical, message)
            })?;
            fitted.freedom = fit.prior.freedom(&moments);
            fitted.nodes.push(fit.prior.node(cohort, &moments, rho, weight)?);
        }
        Ok(fitted)
    }
}

impl Fit<'_> {
    fn rho_at(&self, t: f64) -> f64 {
        if self.options.kernel.is_spatial() { self.median_distance * t.exp() } else { sigmoid(t) }
    }

    fn log_evidence(&self, rho: f64, nugget: f64) -> f64 {
        let evidence = self.blocks.moments(rho, nugget).and_then(|moments| self.prior.log_evidence(&moments));
        evidence.filter(|evidence| evidence.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }

    /// The compact kernels have kinks and several local maxima, so they need finer grids and more nodes.
    fn is_compact(&self) -> bool {
        matches!(self.options.kernel, Kernel::Spherical | Kernel::Circular)
    }

    fn node_count(&self) -> usize {
        match (self.options.plain, self.is_compact()) {
            (true, true) => MOST_NODES,
            (true, false) => 16,
            (false, _) => 4,
        }
    }

    /// Refuses at once what the published estimator cannot fit at any ρ.
    fn check_rank(&self, fixed: bool) -> Result<()> {
        let cohort = self.blocks.cohort;
        for (class, count) in [cohort.len() - cohort.positives(), cohort.positives()].into_iter().enumerate() {
            if count <= cohort.width() {
                return Err(singular(cohort, Some(class), 0));
            }
        }
        let nodes = if fixed || self.options.inference == Inference::Empirical { 1 } else { self.node_count() };
        require!(
            nodes * cohort.width().pow(2) * 16 < MAX_MODEL_BYTES,
            LimitExceeded,
            "{} features would make a model of over {} MB; drop features, or train without {PLAIN}",
            cohort.width(),
            MAX_MODEL_BYTES >> 20
        );
        let independent = Blocks::of(cohort, Kernel::Independent, 1).moments(0.0, 0.0);
        independent.map_or(Ok(()), |moments| self.prior.node(cohort, &moments, 0.0, 1.0).map(drop))
    }

    /// Sets the nugget and the covariance's prior by evidence.
    fn regularise(&mut self, fixed: Option<f64>) {
        let width = self.blocks.cohort.width() as f64;
        self.prior = Prior::Pooled { strength: 1.0, borrowed: 0.0 };
        let nuggets: &[f64] = if self.options.kernel.is_spatial() { &NUGGETS } else { &[0.0] };
        let best_rho = |nugget: f64| {
            fixed.unwrap_or_else(|| self.rho_at(peak(-5.0, 5.0, 0.4, |t| self.log_evidence(self.rho_at(t), nugget))))
        };
        let tried: Vec<(f64, f64)> = nuggets.iter().map(|&nugget| (best_rho(nugget), nugget)).collect();
        let (rho, nugget) = tried[arg_max(tried.iter().map(|&(rho, nugget)| self.log_evidence(rho, nugget)))];
        self.nugget = nugget;
        let Some(moments) = self.blocks.moments(rho, nugget) else { return };
        let priors: Vec<Prior> = [0.02, 0.2, 1.0, 3.0, 10.0, 40.0]
            .iter()
            .flat_map(|each| {
                [0.0, 0.03, 0.1, 0.3, 1.0].map(|borrowed| Prior::Pooled { strength: each * width, borrowed })
            })
            .collect();
        self.prior = priors[arg_max(priors.iter().map(|prior| prior.log_evidence(&moments).unwrap_or(f64::MIN)))];
    }

    fn infer_rho(&self) -> Result<Inferred> {
        let log_likelihood = |t: f64| self.log_evidence(self.rho_at(t), self.nugget);
        let Options { plain, rough, inference, rho_prior, .. } = self.options;
        // A regularised ρ stops short of making duplicate ROIs singular.
        let (range, step) = match (plain, self.is_compact()) {
            (true, compact) => (-12.0..12.0, if compact { 0.05 } else { 0.5 }),
            (false, _) => (-7.0..5.0, if rough { 1.0 } else { 0.25 }),
        };
        let profile = Profile::scan(range, step, &log_likelihood);
        if rough {
            return Ok(Inferred::only(self.rho_at(profile.peak(0.1, &log_likelihood))));
        }
        let likeliest = (inference == Inference::Empirical).then(|| self.rho_at(profile.peak(1e-8, &log_likelihood)));
        let (grid, masses) = profile.posterior(rho_prior, step.min(0.25), &log_likelihood);
        require!(
            masses.iter().all(|mass| mass.is_finite()),
            Numerical,
            "the correlation is not positive definite at any ρ; check the coordinates, or train without {PLAIN}"
        );
        let [low, median, high] = [0.025, 0.5, 0.975].map(|share| self.rho_at(grid.quantile(&masses, share)));
        let rule = match likeliest {
            Some(rho) => vec![(rho, 1.0)],
            None => gauss_rule(&grid.points, &masses, self.node_count())?
                .into_iter()
                .filter(|&(_, weight)| weight > 1e-20)
                .map(|(t, weight)| (self.rho_at(t), weight))
                .collect(),
        };
        let value = likeliest.unwrap_or(median);
        let estimate = Some(Estimate { value, low: low.min(value), high: high.max(value) });
        let per_rho = |(t, density): (f64, f64)| {
            let rho = self.rho_at(t);
            (rho, density / if self.options.kernel.is_spatial() { rho } else { rho * (1.0 - rho) })
        };
        Ok(Inferred { rule, estimate, density: grid.outline(&masses).map(per_rho).collect() })
    }
}

/// Checks the coordinates of a training cohort, and gives the median distance between two ROIs of an exam.
fn median_distance(cohort: &Cohort, kernel: Kernel, plain: bool) -> Result<f64> {
    let Some(xyz) = cohort.xyz_mm() else { return Ok(0.0) };
    let pairs: usize = cohort.exams().iter().map(|exam| exam.rows.len() * (exam.rows.len() - 1) / 2).sum();
    let share = MOST_PAIRS as f64 / pairs as f64;
    let mut distances = Vec::new();
    for (index, exam) in cohort.exams().iter().enumerate() {
        let at = |error: Error, row: usize| error.at_roi(cohort.source_rows()[row]);
        geometry::check_plane(kernel, &xyz[3 * exam.rows.start..3 * exam.rows.end])
            .map_err(|error| at(error, exam.rows.start))?;
        for (row, other) in exam.rows.clone().flat_map(|row| (exam.rows.start..row).map(move |other| (row, other))) {
            let apart = distance(xyz, row, other);
            if plain && apart == 0.0 {
                return Err(at(geometry::coincident(), row));
            }
            if spread_evenly(index) < share && apart > 0.0 {
                distances.push(apart);
            }
        }
    }
    Ok(if distances.is_empty() { 0.0 } else { quantile(&mut distances, 0.5) })
}
