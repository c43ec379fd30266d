//! Held-out ROIs, with what one candidate says of them. It can be scored again at any calibration.

use crate::Result;
use crate::cohort::Cohort;
use crate::method::Fitted;
use crate::metrics::surprise;
use crate::model::input::Input;
use crate::model::predictor::{Component, Part};
use crate::posterior::{Engines, Posterior, Request, Tempering, Terms};

/// `separable` is tried on neighbourhoods of at most this many ROIs, since calibration scores each many times.
const MOST_ENUMERATED: usize = 10;
/// The standard deviation of the prior on the calibration's offset.
const OFFSET_SD: f64 = 0.4;

/// One held-out ROI.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub label: bool,
    pub weight: f64,
    pub patient: usize,
    /// The prevalence of its fold's training set.
    pub prevalence: f64,
    /// False for an ROI of a random part of an exam.
    pub whole: bool,
}

/// The weighted sum of the log losses.
pub fn total_loss(outcomes: &[Outcome], risks: &[f64]) -> f64 {
    outcomes.iter().zip(risks).map(|(outcome, &risk)| outcome.weight * surprise(risk, outcome.label)).sum()
}

/// The held-out exams of one fold, each followed by a random part of it.
pub struct Held {
    exams: Cohort,
    prevalence: f64,
    pub outcomes: Vec<Outcome>,
}

impl Held {
    pub fn new(held_out: &Cohort, prevalence: f64, seed: u64) -> Self {
        let (exams, weights) = held_out.with_parts(seed);
        let (mut outcomes, mut whole, mut has_part) = (Vec::new(), true, false);
        for (exam, weight) in exams.exams().iter().zip(weights) {
            (whole, has_part) = (!(whole && has_part), exam.rows.len() > 1);
            let outcome = |&label| Outcome { label, weight, patient: exam.patient, prevalence, whole };
            outcomes.extend(exams.labels()[exam.rows.clone()].iter().map(outcome));
        }
        Self { exams, prevalence, outcomes }
    }

    /// A trial for each component. `load` makes one exam's rows ready.
    pub fn trials(
        &self,
        components: &[Result<Component>],
        load: impl Fn(&crate::cohort::Patient, &mut Input, &mut Request) -> Result<()>,
    ) -> Vec<Result<Trial>> {
        let mut input = Input::default();
        let request = &mut Request::default();
        let runs = self
            .exams
            .exams()
            .iter()
            .flat_map(|exam| self.exams.neighbourhoods(exam.rows.clone().collect(), MOST_ENUMERATED));
        let runs: Vec<Vec<usize>> = runs.collect();
        let wholes: Vec<Vec<usize>> = self.exams.exams().iter().map(|exam| exam.rows.clone().collect()).collect();
        let log_odds = crate::numeric::special::logit(self.prevalence);
        let mut trial = |component: &Component| {
            let sets = if matches!(component.fitted, Fitted::Separable(_)) { &runs } else { &wholes };
            let (mut cases, mut part) = (Vec::new(), Part::default());
            let (mut features, mut xyz) = (Vec::new(), Vec::new());
            for rows in sets {
                features.clear();
                xyz.clear();
                for &row in rows {
                    features.extend_from_slice(self.exams.row(row));
                    xyz.extend_from_slice(self.exams.xyz_mm().map_or(&[], |xyz| &xyz[3 * row..3 * row + 3]));
                }
                let xyz_mm = self.exams.xyz_mm().map(|_| &xyz[..]);
                load(&crate::cohort::Patient { features: &features, xyz_mm, known: &[] }, &mut input, request)?;
                if input.count() > 0 {
                    component.weigh(&input.sample(request.level), &mut part, request)?;
                    let places = input.measured.iter().map(|&roi| rows[roi]).collect();
                    cases.push(Case { terms: std::mem::take(&mut part.terms), places, log_odds });
                }
            }
            Ok(Trial { cases, len: self.outcomes.len() })
        };
        components.iter().map(|component| trial(component.as_ref().map_err(Clone::clone)?)).collect()
    }
}

/// ROIs that are scored together.
struct Case {
    terms: Terms,
    /// Of its ROIs, among the outcomes.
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
        let (mut engines, mut posterior) = (Engines::default(), Posterior::default());
        let request = &mut Request::default();
        let mut risks: Vec<f64> = outcomes.iter().map(|outcome| outcome.prevalence).collect();
        for Case { terms, places, log_odds } in &mut self.cases {
            engines.posterior(
                terms,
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
