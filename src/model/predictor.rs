//! The part of a model that turns rows into a posterior: a transform, and a mixture of calibrated methods.

use super::component::{Component, Weigher};
use super::input::{Binding, Input};
use super::transform::Transform;
use crate::cohort::Patient;
use crate::guard::Screen;
use crate::method::population::Population;
use crate::numeric::linalg::add_scaled;
use crate::numeric::order::sort;
use crate::numeric::special::logit;
use crate::numeric::summary::arg_max;
use crate::numeric::{make_room, refill};
use crate::posterior::{Groups, Posterior, Request, Solver};
use crate::{Result, require};

/// A mixture's mode is searched for among patients of up to this many ROIs...
const MODE_SEARCH_ROIS: usize = 32;
/// ...by trying every labelling of up to this many of the least sure.
const MODE_SEARCH_DOUBTS: usize = 8;
/// Far more than training keeps. It bounds the work that a damaged file can ask for.
const MOST_COMPONENTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Predictor {
    pub transform: Transform,
    pub population: Population,
    /// Heaviest first.
    pub components: Vec<Component>,
    pub prevalence: f64,
}

/// Scratch memory for one predictor.
#[derive(Default)]
pub struct Workspace {
    pub input: Input,
    pub parts: Vec<Part>,
    solver: Solver,
    /// The most ROIs that there is room for.
    room: usize,
    supposed: Vec<f64>,
}

/// Scratch memory for one component.
#[derive(Default)]
pub struct Part {
    pub weigher: Weigher,
    pub groups: Groups,
    posterior: Posterior,
    /// Its share of the mixture, given the known labels.
    weight: f64,
    /// The sampling error of the logarithm of that share.
    weight_error: f64,
}

/// What the guard's outliers are needed for.
#[derive(Clone, Copy)]
pub struct Outliers {
    pub are_set_apart: bool,
    pub are_flagged: bool,
}

impl Predictor {
    pub fn needs_coordinates(&self) -> bool {
        self.components.iter().any(|component| component.fitted.needs_coordinates())
    }

    #[inline]
    pub fn is_joint(&self) -> bool {
        self.components.iter().any(|component| component.fitted.is_joint())
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.transform.is_sound(width)
            && self.population.is_sound(width)
            && self.prevalence > 0.0
            && self.prevalence < 1.0
            && self.components.len() <= MOST_COMPONENTS
            && (self.components.iter().map(|component| component.weight).sum::<f64>() - 1.0).abs() < 1e-9
            && self.components.iter().all(|component| component.is_sound(width))
    }

    /// Turns gathered rows into what the methods see, and leaves their outliers in `screen`.
    #[inline]
    pub fn prepare(
        &self,
        input: &mut Input,
        screen: &mut Screen,
        outliers: Outliers,
        request: &mut Request,
    ) -> Result<()> {
        input.standardise(&self.transform, request)?;
        screen.find_strays(&input.rows(request.level))?;
        let sets_apart = outliers.are_set_apart && input.count() > 1 && (self.is_joint() || !input.gaps.is_empty());
        if sets_apart {
            input.apart.extend_from_slice(&screen.outliers);
        }
        input.fill(&self.population, request)?;
        if sets_apart || outliers.are_flagged {
            screen.find_distant(&input.rows(request.level))?;
        }
        if sets_apart && !screen.outliers.is_empty() && input.apart != screen.outliers {
            input.apart.clear();
            input.apart.extend_from_slice(&screen.outliers);
            input.fill(&self.population, request)?;
        }
        Ok(())
    }

    /// Gathers and prepares a patient whose rows are known to be valid, with no ROI set apart.
    pub fn load(&self, patient: &Patient, binding: &Binding, input: &mut Input, request: &mut Request) -> Result<()> {
        input.gather(patient, binding)?;
        input.standardise(&self.transform, request)?;
        input.fill(&self.population, request)
    }

    pub fn log_odds(&self) -> f64 {
        logit(self.prevalence)
    }

    /// The posterior of the ROIs in `workspace.input`, each with the prior `log_odds`.
    #[inline]
    pub fn posterior(
        &self,
        workspace: &mut Workspace,
        log_odds: f64,
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let count = workspace.input.count();
        if count == 0 {
            return out.clear();
        } else if count > workspace.room {
            workspace.parts.resize_with(self.components.len(), Part::default);
            workspace.solver.reserve(count, out)?;
            workspace.parts.iter_mut().try_for_each(|part| part.posterior.reserve(count))?;
            workspace.room = count;
        }
        let Workspace { input, parts, solver, .. } = workspace;
        if let ([component], [part]) = (&self.components[..], &mut parts[..]) {
            let sample = (&input.sample(&self.population, request.level), &input.apart[..]);
            component.weigh(sample, &mut part.weigher, &mut part.groups, request)?;
            solver.posterior(&mut part.groups, component.tempering(log_odds), &input.known, request, out)?;
        } else {
            self.mix(workspace, log_odds, request, out)?;
        }
        require!(
            out.risks.iter().all(|risk| (0.0..=1.0).contains(risk)),
            Numerical,
            "the features are too extreme for this model to weigh; check their values and units"
        );
        Ok(())
    }

    /// Changes the `risks` that [`Self::posterior`] has just given to those with one more label known.
    pub fn suppose(
        &self,
        workspace: &mut Workspace,
        log_odds: f64,
        (row, label): (usize, bool),
        request: &mut Request,
        risks: &mut [f64],
    ) -> Result<()> {
        let Workspace { input: Input { known, .. }, parts, solver, supposed, .. } = workspace;
        known.resize(risks.len(), None);
        known[row] = Some(label);
        if let ([component], [part]) = (&self.components[..], &mut parts[..]) {
            solver.update(&mut part.groups, component.tempering(log_odds), (known, row), request, risks)?;
        } else {
            let chance = |part: &Part| {
                part.weight * if label { part.posterior.risks[row] } else { 1.0 - part.posterior.risks[row] }
            };
            let total = parts.iter().map(chance).sum::<f64>().max(f64::MIN_POSITIVE);
            risks.fill(0.0);
            for (component, part) in self.components.iter().zip(parts) {
                make_room(supposed, risks.len())?;
                supposed.extend_from_slice(&part.posterior.risks);
                solver.update(&mut part.groups, component.tempering(log_odds), (known, row), request, supposed)?;
                add_scaled(risks, chance(part) / total, supposed);
            }
        }
        known[row] = None;
        Ok(())
    }

    fn mix(&self, workspace: &mut Workspace, log_odds: f64, request: &mut Request, out: &mut Posterior) -> Result<()> {
        let Workspace { input, parts, solver, .. } = workspace;
        let (sample, known) = (input.sample(&self.population, request.level), &input.known);
        let steps = (self.components.len() * (1 + usize::from(!known.is_empty()))) as f64;
        let mut done = 0.0;
        let mut step = |length: f64| {
            done += length;
            Request { progress: request.progress.part((done - length) / steps..done / steps), ..*request }
        };
        out.approximate = false;
        for (component, part) in self.components.iter().zip(parts.iter_mut()) {
            let tempering = component.tempering(log_odds);
            component.weigh((&sample, &input.apart), &mut part.weigher, &mut part.groups, &mut step(0.0))?;
            solver.posterior(&mut part.groups, tempering, known, &mut step(1.0), &mut part.posterior)?;
            out.approximate |= part.posterior.approximate;
            (part.weight, part.weight_error) = (component.weight, 0.0);
            if !known.is_empty() {
                // A biopsy also tells which method suits this patient.
                let chance = solver.log_chance(&mut part.groups, tempering, known, &mut step(1.0))?;
                (part.weight, part.weight_error) = (component.weight.ln() + chance.value, chance.error);
                out.approximate |= chance.error > 0.0;
            }
        }
        if !known.is_empty() {
            let top = parts.iter().map(|part| part.weight).fold(f64::NEG_INFINITY, f64::max);
            let total: f64 = parts.iter().map(|part| (part.weight - top).exp()).sum();
            parts.iter_mut().for_each(|part| part.weight = (part.weight - top).exp() / total);
        }

        refill(&mut out.risks, sample.count, 0.0)?;
        refill(&mut out.errors, sample.count, 0.0)?;
        refill(&mut out.counts, if request.whole { sample.count + 1 } else { 0 }, 0.0)?;
        for Part { posterior, weight, .. } in parts.iter() {
            add_scaled(&mut out.risks, *weight, &posterior.risks);
            add_scaled(&mut out.errors, *weight, &posterior.errors);
            add_scaled(&mut out.counts, *weight, &posterior.counts);
        }
        for (roi, risk) in out.risks.iter_mut().enumerate() {
            *risk = known.get(roi).copied().flatten().map_or(risk.min(1.0), f64::from);
        }
        for part in parts.iter().filter(|part| part.weight_error > 0.0) {
            for ((error, risk), own) in out.errors.iter_mut().zip(&out.risks).zip(&part.posterior.risks) {
                *error = error.hypot(part.weight * part.weight_error * (own - risk));
            }
        }
        if request.whole { self.mixture_mode(workspace, log_odds, &mut step(0.0), out) } else { Ok(()) }
    }

    /// Starts from the components' modes. No labelling is likelier than any one of its labels, so only the ROIs
    /// whose other label is likelier than the best so far can change; when they are few, the search is exhaustive.
    fn mixture_mode(
        &self,
        workspace: &mut Workspace,
        log_odds: f64,
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let Workspace { input, parts, solver, .. } = workspace;
        let heaviest = arg_max(parts.iter().map(|part| part.weight));
        make_room(&mut out.mode, out.risks.len())?;
        out.mode.extend_from_slice(&parts[heaviest].posterior.mode);
        if out.risks.len() > MODE_SEARCH_ROIS {
            return Ok(());
        }
        let mut trials: Vec<Vec<bool>> = parts.iter().map(|part| part.posterior.mode.clone()).collect();
        trials.dedup();
        let mut log_totals = Vec::new();
        for (component, part) in self.components.iter().zip(parts.iter_mut()) {
            log_totals
                .push(solver.log_total(&mut part.groups, component.tempering(log_odds), &input.known, request)?.value);
        }
        let mut best = 0.0;
        let mut attempt = |labelling: &[bool], mode: &mut [bool]| {
            let (known, mut probability) = (labelling.iter().copied().map(Some).collect::<Vec<_>>(), 0.0);
            for ((component, part), log_total) in self.components.iter().zip(parts.iter_mut()).zip(&log_totals) {
                let log_weight =
                    solver.log_total(&mut part.groups, component.tempering(log_odds), &known, request)?.value;
                probability += part.weight * (log_weight - log_total).exp();
            }
            if probability > best {
                best = probability;
                mode.copy_from_slice(labelling);
            }
            Ok::<f64, crate::Error>(best)
        };
        let mut best = 0.0;
        for trial in &trials {
            best = attempt(trial, &mut out.mode)?;
        }
        let doubt = |roi: usize| out.risks[roi].min(1.0 - out.risks[roi]);
        let mut doubtful: Vec<usize> = (0..out.risks.len()).filter(|&roi| doubt(roi) > best).collect();
        sort(&mut doubtful, &|a, b| doubt(b).total_cmp(&doubt(a)));
        doubtful.truncate(MODE_SEARCH_DOUBTS);
        let mut trial: Vec<bool> = out.risks.iter().map(|&risk| risk > 0.5).collect();
        for pattern in 0..1usize << doubtful.len() {
            doubtful.iter().enumerate().for_each(|(bit, &roi)| trial[roi] = pattern >> bit & 1 == 1);
            attempt(&trial, &mut out.mode)?;
        }
        Ok(())
    }
}
