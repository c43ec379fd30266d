//! The part of a model that turns rows into a posterior: a transform, and a mixture of calibrated methods.

use super::input::{Binding, Input};
use super::population::Population;
use super::transform::Transform;
use crate::cohort::Patient;
use crate::method::separable::Separable;
use crate::method::view::{View, Viewed};
use crate::method::{Fitted, Sample, Scratch};
use crate::numeric::linalg::add_scaled;
use crate::numeric::special::logit;
use crate::numeric::summary::arg_max;
use crate::numeric::{make_room, refill};
use crate::posterior::{Engines, Posterior, Request, Tempering, Terms};
use crate::{Result, require};

/// A mixture's mode is searched for among patients of up to this many ROIs...
const MODE_SEARCH_ROIS: usize = 32;
/// ...by trying every labelling of up to this many of the least sure.
const MODE_SEARCH_DOUBTS: usize = 8;

#[derive(Clone, Debug)]
pub struct Predictor {
    pub transform: Transform,
    pub population: Population,
    /// Heaviest first.
    pub components: Vec<Component>,
    pub prevalence: f64,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub weight: f64,
    /// The calibration's power on the likelihood.
    pub power: f64,
    /// The calibration's addition to each ROI's prior log odds.
    pub offset: f64,
    pub view: View,
    pub fitted: Fitted,
}

/// Scratch memory for one predictor.
#[derive(Default)]
pub struct Workspace {
    pub input: Input,
    pub parts: Vec<Part>,
    engines: Engines,
    unconditioned: Posterior,
}

/// Scratch memory for one component.
#[derive(Default)]
pub struct Part {
    pub viewed: Viewed,
    pub scratch: Scratch,
    pub terms: Terms,
    posterior: Posterior,
    /// Its share of the mixture, given the known labels.
    weight: f64,
    /// The sampling error of the logarithm of that share.
    weight_error: f64,
}

impl Component {
    #[inline]
    pub fn tempering(&self, log_odds: f64) -> Tempering {
        Tempering { power: self.power, log_odds: log_odds + self.offset }
    }

    /// Leaves what the method says of the patient in `part.terms`.
    #[inline]
    pub fn weigh(&self, sample: &Sample, part: &mut Part, request: &mut Request) -> Result<()> {
        let sample = self.view.of(sample, &mut part.viewed)?;
        self.fitted.terms(&sample, &mut part.scratch, &mut part.terms, request)
    }
}

impl Predictor {
    pub fn separable(&self) -> impl Iterator<Item = &Separable> {
        self.components.iter().filter_map(|component| match &component.fitted {
            Fitted::Separable(separable) => Some(separable),
            _ => None,
        })
    }

    pub fn needs_coordinates(&self) -> bool {
        self.separable().any(|separable| separable.kernel.is_spatial())
    }

    pub fn is_sound(&self, width: usize) -> bool {
        let component_is_sound = |Component { weight, power, view, fitted, .. }: &Component| {
            *weight > 0.0 && (0.0..=1.0).contains(power) && view.is_sound(width) && fitted.is_sound(view.width(width))
        };
        self.transform.is_sound(width)
            && self.population.is_sound(width)
            && self.prevalence > 0.0
            && self.prevalence < 1.0
            && self.components.len() <= 32
            && (self.components.iter().map(|component| component.weight).sum::<f64>() - 1.0).abs() < 1e-9
            && self.components.iter().all(component_is_sound)
    }

    /// Turns gathered rows into what the methods see.
    #[inline]
    pub fn prepare(&self, input: &mut Input, request: &mut Request) -> Result<()> {
        input.standardise(&self.transform, request)?;
        input.fill(&self.population, request)
    }

    /// Gathers and prepares a patient whose rows are known to be valid.
    pub fn load(&self, patient: &Patient, binding: &Binding, input: &mut Input, request: &mut Request) -> Result<()> {
        input.gather(patient, patient.features.len() / binding.column_count, binding)?;
        self.prepare(input, request)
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
        if workspace.input.count() == 0 {
            return out.clear();
        }
        self.mix(workspace, log_odds, request, out)?;
        require!(
            out.risks.iter().all(|risk| (0.0..=1.0).contains(risk)),
            Numerical,
            "the features are too extreme for this model to weigh; check their values and units"
        );
        Ok(())
    }

    fn mix(&self, workspace: &mut Workspace, log_odds: f64, request: &mut Request, out: &mut Posterior) -> Result<()> {
        let Workspace { input, parts, engines, unconditioned } = workspace;
        parts.resize_with(self.components.len(), Part::default);
        let sample = input.sample(request.level);
        if let ([component], [part]) = (&self.components[..], &mut parts[..]) {
            component.weigh(&sample, part, request)?;
            return engines.posterior(&mut part.terms, component.tempering(log_odds), &input.known, request, out);
        }

        let conditioned = !input.known.is_empty();
        let runs = (self.components.len() * (1 + usize::from(conditioned))) as f64;
        let mut done = 0.0;
        out.approximate = false;
        for (component, part) in self.components.iter().zip(parts.iter_mut()) {
            let Request { engine, seed, whole, level, .. } = *request;
            let progress = request.progress.part(done / runs..done / runs);
            component.weigh(&sample, part, &mut Request { engine, seed, whole, level, progress })?;
            let mut run = |known: &[Option<bool>], posterior: &mut Posterior| {
                let before = done;
                done += 1.0;
                let progress = request.progress.part(before / runs..(before + 1.0) / runs);
                let request = &mut Request { engine, seed, whole: whole || conditioned, level, progress };
                engines.posterior(&mut part.terms, component.tempering(log_odds), known, request, posterior)?;
                out.approximate |= posterior.approximate;
                Ok::<_, crate::Error>((
                    posterior.log_total,
                    if posterior.approximate { posterior.log_total_error } else { 0.0 },
                ))
            };
            (part.weight, part.weight_error) = (component.weight, 0.0);
            let (log_total, error) = run(&input.known, &mut part.posterior)?;
            if conditioned {
                // A biopsy also tells which method suits this patient.
                let (log_before, error_before) = run(&[], unconditioned)?;
                (part.weight, part.weight_error) =
                    (component.weight.ln() + log_total - log_before, error.hypot(error_before));
            }
        }
        if conditioned {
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
            *risk = input.known.get(roi).copied().flatten().map_or(risk.min(1.0), f64::from);
        }
        for part in parts.iter().filter(|part| part.weight_error > 0.0) {
            for ((error, risk), own) in out.errors.iter_mut().zip(&out.risks).zip(&part.posterior.risks) {
                *error = error.hypot(part.weight * part.weight_error * (own - risk));
            }
        }
        if request.whole { self.mixture_mode(parts, log_odds, out) } else { Ok(()) }
    }

    /// Starts from the components' modes. No labelling is likelier than any one of its labels, so only the ROIs
    /// whose other label is likelier than the best so far can change; when they are few, the search is exhaustive.
    fn mixture_mode(&self, parts: &mut [Part], log_odds: f64, out: &mut Posterior) -> Result<()> {
        let heaviest = arg_max(parts.iter().map(|part| part.weight));
        make_room(&mut out.mode, out.risks.len())?;
        out.mode.extend_from_slice(&parts[heaviest].posterior.mode);
        if out.risks.len() > MODE_SEARCH_ROIS {
            return Ok(());
        }
        let mut trials: Vec<Vec<bool>> = parts.iter().map(|part| part.posterior.mode.clone()).collect();
        trials.sort();
        trials.dedup();
        let mut best = 0.0;
        let mut attempt = |labelling: &[bool], mode: &mut [bool]| {
            let mut probability = 0.0;
            for (component, part) in self.components.iter().zip(parts.iter_mut()) {
                let log_weight = part.terms.log_weight(component.tempering(log_odds), labelling)?;
                probability += part.weight * (log_weight - part.posterior.log_total).exp();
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
        doubtful.sort_by(|&a, &b| doubt(b).total_cmp(&doubt(a)));
        doubtful.truncate(MODE_SEARCH_DOUBTS);
        let mut trial: Vec<bool> = out.risks.iter().map(|&risk| risk > 0.5).collect();
        for pattern in 0..1usize << doubtful.len() {
            doubtful.iter().enumerate().for_each(|(bit, &roi)| trial[roi] = pattern >> bit & 1 == 1);
            attempt(&trial, &mut out.mode)?;
        }
        Ok(())
    }
}
