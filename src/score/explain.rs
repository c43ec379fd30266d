//! What a risk rests on, and what a biopsy would add.

use super::assessment::least_loss;
use super::{Detail, Scorer, progress_of};
use crate::cohort::Patient;
use crate::method::Sample;
use crate::method::view::{View, Viewed};
use crate::model::predictor::{Component, Part, Workspace};
use crate::numeric::special::sigmoid;
use crate::numeric::{make_room, refill};
use crate::posterior::Request;
use crate::{Result, require};

/// Each ROI as if it stood alone. Its risk with the others, less this one, is what they contributed.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The risk of each ROI without the other ROIs or any known label. NaN for one with nothing measured.
    pub alone_risks: Vec<f64>,
    /// ROIs × the card's features: how far each feature raises the ROI's log odds, compared with an average value
    /// of it. It is 0 for a missing value.
    pub contributions: Vec<f64>,
}

impl Scorer {
    pub fn explain(&mut self, patient: Patient) -> Result<Explanation> {
        let count = self.load(&patient, Detail::Risks, 0.0)?;
        let Self { model, binding, workspace: Workspace { input, parts, .. }, callback, .. } = self;
        let (predictor, width) = (&model.predictor, binding.columns.len());
        let request = &mut Request { level: self.level, progress: progress_of(callback), ..Request::default() };
        parts.resize_with(predictor.components.len(), Part::default);
        let mut explanation = Explanation::default();
        refill(&mut explanation.alone_risks, count, f64::NAN)?;
        refill(&mut explanation.contributions, count * width, 0.0)?;
        let (mut viewed, rois_between_watches) = (Viewed::default(), (1000 / width).max(1));
        for (roi, features) in patient.features.chunks_exact(binding.column_count).enumerate() {
            if (roi + 1) % rois_between_watches == 0 {
                request.watch(roi as f64 / count as f64)?;
            }
            predictor.load(&Patient { features, ..Patient::default() }, binding, input, request)?;
            if input.count() == 0 {
                continue;
            }
            let (sample, mut risk) = (input.sample(request.level), 0.0);
            for (component, part) in predictor.components.iter().zip(parts.iter_mut()) {
                let contributions = &mut explanation.contributions[roi * width..][..width];
                let score = contribute(component, &sample, (part, &mut viewed), request, contributions)?;
                risk += component.weight * sigmoid(component.tempering(self.log_odds).of(score));
            }
            explanation.alone_risks[roi] = risk.min(1.0);
        }
        Ok(explanation)
    }

    /// How much the patient's total expected loss would fall if `roi` were biopsied next.
    /// It is 0 where the label is known, and NaN where the ROI has no risk.
    pub fn biopsy_value(&mut self, patient: Patient, roi: usize) -> Result<f64> {
        Ok(self.biopsy_values(patient, &[roi])?[0])
    }

    /// [`Self::biopsy_value`] of several ROIs, which takes one scoring for each and one more.
    pub fn biopsy_values(&mut self, patient: Patient, rois: &[usize]) -> Result<Vec<f64>> {
        let (mut risks, mut known) = (Vec::new(), Vec::new());
        let count = self.check_sizes(&patient)?;
        for roi in rois {
            require!(*roi < count, InvalidArgument, "there is no ROI at index {roi}; the patient has {count}");
        }
        make_room(&mut risks, count)?;
        refill(&mut known, count, None)?;
        known[..patient.known.len()].copy_from_slice(patient.known);
        let (alpha, steps) = (self.assessment.alpha, (rois.len() + 1) as f64);
        risks.extend_from_slice(self.score_within(patient, Detail::Risks, 0.0..1.0 / steps)?.risks());
        let mut values = Vec::new();
        for (step, &roi) in (1..).zip(rois) {
            if risks[roi].is_nan() || known[roi].is_some() {
                values.push(risks[roi] * 0.0);
                continue;
            }
            // The rarer result is scored, and the other follows from the risks with no division.
            let positive = risks[roi] < 0.5;
            let chance = if positive { risks[roi] } else { 1.0 - risks[roi] };
            let progress = f64::from(step) / steps..f64::from(step + 1) / steps;
            progress_of(&self.callback).report(progress.start)?;
            known[roi] = Some(positive);
            let given = self.score_within(Patient { known: &known, ..patient }, Detail::Risks, progress)?.risks();
            known[roi] = None;
            let fall = risks.iter().zip(given).filter(|(risk, _)| !risk.is_nan()).map(|(&risk, given)| {
                let with_rare = chance * given;
                let with_other = (risk - with_rare).clamp(0.0, 1.0 - chance);
                least_loss(risk, 1.0 - risk, alpha)
                    - least_loss(with_rare, chance - with_rare, alpha)
                    - least_loss(with_other, 1.0 - chance - with_other, alpha)
            });
            values.push(fall.sum::<f64>().max(0.0));
        }
        Ok(values)
    }
}

/// Adds one component's share of a lone ROI's contributions, and gives its log likelihood ratio.
fn contribute(
    component: &Component,
    sample: &Sample,
    (part, viewed): (&mut Part, &mut Viewed),
    request: &mut Request,
    contributions: &mut [f64],
) -> Result<f64> {
    let seen = component.view.of(sample, viewed)?;
    let mut score_of = |values: &[f64]| {
        component.fitted.terms(&Sample { values, ..seen }, &mut part.scratch, &mut part.terms, request)?;
        Ok::<f64, crate::Error>(part.terms.scores[0] + part.terms.coupling.get(1).unwrap_or(&0.0))
    };
    let (score, mut changed) = (score_of(seen.values)?, seen.values.to_vec());
    for feature in (0..sample.width).filter(|&feature| !sample.is_missing(0, feature)) {
        let value = sample.values[feature];
        let direct = matches!(component.view, View::All).then(|| component.fitted.effect(feature, value)).flatten();
        let effect = match direct {
            Some(effect) => effect,
            None => {
                changed.copy_from_slice(seen.values);
                if component.view.remove(feature, value, &mut changed) { score - score_of(&changed)? } else { 0.0 }
            }
        };
        contributions[feature] += component.weight * component.power * effect;
    }
    Ok(score)
}
