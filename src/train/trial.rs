//! Held-out ROIs, with what one candidate says of them. It can be scored again at any calibration.

use super::Folds;
use super::prepared::Prepared;
use crate::Result;
use crate::cohort::{Cohort, Parts};
use crate::metrics::surprise;
use crate::model::component::{Component, Weigher};
use crate::model::input::Input;
use crate::posterior::{Groups, Posterior, Request, Solver, Tempering};
use std::ops::Range;

/// The standard deviation of the prior on the calibration's offset.
pub const OFFSET_SD: f64 = 0.4;

/// One held-out ROI.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub label: bool,
    pub weight: f64,
    /// In the cohort that was split into folds.
    pub row: usize,
    pub patient: usize,
    /// The prevalence of its fold's training set.
    pub prevalence: f64,
    /// False for an ROI of a random part of an exam.
    pub whole: bool,
    /// Whether it is the first of its exam or part.
    pub is_first: bool,
}

/// The weighted sum of the log losses.
pub fn total_loss(outcomes: &[Outcome], risks: &[f64]) -> f64 {
    outcomes.iter().zip(risks).map(|(outcome, &risk)| outcome.weight * surprise(risk, outcome.label)).sum()
}

/// The outcomes of each exam or part.
pub fn exams(outcomes: &[Outcome]) -> impl Iterator<Item = Range<usize>> {
    outcomes.chunk_by(|_, next| !next.is_first).scan(0, |end, exam| {
        *end += exam.len();
        Some(*end - exam.len()..*end)
    })
}

/// The same, for the whole exams only.
pub fn whole_exams(outcomes: &[Outcome]) -> impl Iterator<Item = Range<usize>> {
    exams(outcomes).filter(|exam| outcomes[exam.start].whole)
}

/// The held-out exams of one fold, followed by random parts of them.
pub struct Held {
    pub exams: Cohort,
    pub outcomes: Vec<Outcome>,
}

impl Held {
    pub fn new(cohort: &Cohort, (folds, fold): (&Folds, usize), prevalence: f64, seed: u64) -> Self {
        let own = cohort.exams().iter().filter(|exam| folds.of_group(exam.group) == Some(fold));
        let own: Vec<usize> = own.flat_map(|exam| exam.rows.clone()).collect();
        let Parts { exams, weights, rows, whole_rois, .. } = folds.held_out(cohort, fold).with_parts(cohort, seed);
        let mut outcomes = Vec::new();
        for (exam, weight) in exams.exams().iter().zip(weights) {
            outcomes.extend(exam.rows.clone().map(|at| Outcome {
                label: exams.labels()[at],
                weight,
                row: own[rows[at]],
                patient: exam.patient,
                prevalence,
                whole: at < whole_rois,
                is_first: at == exam.rows.start,
            }));
        }
        Self { exams, outcomes }
    }

    /// A trial for each component that was fitted to `prepared`.
    pub fn trials(&self, prepared: &Prepared, components: Vec<Result<Component>>) -> Result<Vec<Result<Trial>>> {
        let Prepared { predictor, binding, .. } = prepared;
        let (mut input, request) = (Input::default(), &mut Request::default());
        let start = |component: Component| (component, Weigher::default(), Groups::default(), Vec::new());
        let mut trials: Vec<Result<_>> = components.into_iter().map(|component| component.map(start)).collect();
        for exam in self.exams.exams() {
            predictor.load(&self.exams.patient(exam), binding, &mut input, request)?;
            let sample = input.sample(&predictor.population, request.level);
            for trial in trials.iter_mut().filter(|_| sample.count > 0) {
                let Ok((component, weigher, groups, cases)) = trial else { continue };
                match component.weigh((&sample, &[]), weigher, groups, request) {
                    Ok(()) => {
                        let places = input.measured.iter().map(|roi| exam.rows.start + roi).collect();
                        cases.push(Case { groups: groups.without_spares(), places, log_odds: predictor.log_odds() });
                    }
                    Err(error) => *trial = Err(error),
                }
            }
        }
        Ok(trials.into_iter().map(|trial| Ok(Trial { cases: trial?.3, len: self.outcomes.len() })).collect())
    }
}

/// The ROIs of an exam or part that have a measurement.
struct Case {
    groups: Groups,
    /// Among the outcomes.
    places: Vec<usize>,
    log_odds: f64,
}

#[derive(Default)]
pub struct Trial {
    cases: Vec<Case>,
    len: usize,
}

#[derive(Clone)]
pub struct Calibrated {
    pub power: f64,
    pub offset: f64,
    pub risks: Vec<f64>,
    /// The total, with the offset's prior.
    pub loss: f64,
}

impl Trial {
    /// Adds another fold's trial, whose outcomes follow this one's.
    pub fn append(&mut self, mut other: Self) {
        other.cases.iter_mut().flat_map(|case| &mut case.places).for_each(|place| *place += self.len);
        self.cases.append(&mut other.cases);
        self.len += other.len;
    }

    pub fn at(&mut self, outcomes: &[Outcome], power: f64, offset: f64) -> Result<Calibrated> {
        let (mut solver, mut posterior, request) = (Solver::default(), Posterior::default(), &mut Request::default());
        let mut risks: Vec<f64> = outcomes.iter().map(|outcome| outcome.prevalence).collect();
        for Case { groups, places, log_odds } in &mut self.cases {
            solver.posterior(
                groups,
                Tempering { power, log_odds: *log_odds + offset },
                &[],
                request,
                &mut posterior,
            )?;
            places.iter().zip(&posterior.risks).for_each(|(&place, &risk)| risks[place] = risk);
        }
        let loss = total_loss(outcomes, &risks) + (offset / OFFSET_SD).powi(2) / 2.0;
        Ok(Calibrated { power, offset, risks, loss: if loss.is_nan() { f64::INFINITY } else { loss } })
    }

    /// −ln of the chance of each whole exam's labelling.
    pub fn surprises(&mut self, outcomes: &[Outcome], calibrated: &Calibrated) -> Result<Vec<f64>> {
        let (mut solver, request) = (Solver::default(), &mut Request::default());
        let mut by_roi: Vec<f64> = outcomes.iter().map(|roi| surprise(roi.prevalence, roi.label)).collect();
        for Case { groups, places, log_odds } in self.cases.iter_mut().filter(|case| outcomes[case.places[0]].whole) {
            let tempering = Tempering { power: calibrated.power, log_odds: *log_odds + calibrated.offset };
            let known: Vec<_> = places.iter().map(|&place| Some(outcomes[place].label)).collect();
            let share = -solver.log_chance(groups, tempering, &known, request)?.value / places.len() as f64;
            places.iter().for_each(|&place| by_roi[place] = share.min(surprise(0.0, true)));
        }
        Ok(whole_exams(outcomes).map(|exam| by_roi[exam].iter().sum()).collect())
    }

    /// The best of the powers 1, 1/`ratio`, 1/`ratio`², and so on. It stays above 0, so the risks keep their order.
    pub fn best_power(&mut self, outcomes: &[Outcome], ratio: f64) -> Result<Calibrated> {
        let mut best = self.at(outcomes, 1.0, 0.0)?;
        let mut power = 1.0;
        while power > 1e-12 {
            power /= ratio;
            let next = self.at(outcomes, power, 0.0)?;
            // While risks are so extreme that they round to 0 and 1, the loss is flat, and the search must go on.
            let saturated =
                next.risks.iter().zip(outcomes).any(|(&risk, outcome)| surprise(risk, outcome.label) > 30.0);
            if next.loss < best.loss - 0.02 {
                best = next;
            } else if !saturated || next.loss > best.loss + 1.0 {
                break;
            }
        }
        Ok(best)
    }

    /// The power in (0, 1] and the offset of least loss, by Newton steps on finite differences.
    pub fn calibrate(&mut self, outcomes: &[Outcome]) -> Result<Calibrated> {
        let mut best = self.best_power(outcomes, 2.5)?;
        for _ in 0..3 {
            // The steps are a share of the power, and downward, so that it stays in range.
            let (power, offset, here, step) = (best.power, best.offset, best.loss, 0.02);
            let mut change = |down: f64, up: f64| {
                Ok::<f64, crate::Error>(self.at(outcomes, power * (1.0 - down * step), offset + up * step)?.loss - here)
            };
            let [lower, lowest, more, less, both] =
                [change(1.0, 0.0)?, change(2.0, 0.0)?, change(0.0, 1.0)?, change(0.0, -1.0)?, change(1.0, 1.0)?];
            let (power_slope, power_curve) = (2.0 * lower - lowest / 2.0, lowest - 2.0 * lower);
            let (offset_slope, offset_curve, cross) = ((more - less) / 2.0, more + less, both - lower - more);
            let determinant = power_curve * offset_curve - cross * cross;
            let down =
                if determinant > 0.0 { (cross * offset_slope - offset_curve * power_slope) / determinant } else { 0.0 };
            let down = (down * step).clamp(-1.5, 0.6).max(1.0 - 1.0 / power);
            let up = if offset_curve > 0.0 { -(offset_slope * step + cross * down) / offset_curve } else { 0.0 };
            let up = up.clamp(-1.0, 1.0);
            let mut next = self.at(outcomes, (power * (1.0 - down)).min(1.0), offset + up)?;
            if next.loss >= here {
                next = self.at(outcomes, power * (1.0 - down / 3.0), offset + up / 3.0)?;
            }
            if next.loss < here {
                best = next;
            }
            if here - best.loss < 0.2 + 1e-3 * here {
                break;
            }
        }
        Ok(best)
    }
}
