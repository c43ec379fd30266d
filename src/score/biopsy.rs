//! What a biopsy would add.

use super::assessment::least_loss;
use super::{Detail, Scorer, progress_of};
use crate::cohort::Patient;
use crate::numeric::make_room;
use crate::posterior::Request;
use crate::{Result, require};

impl Scorer {
    /// How much the patient's total expected loss would fall if `roi` were biopsied next.
    /// It is 0 where the label is known, and NaN where the ROI has no risk.
    pub fn biopsy_value(&mut self, patient: Patient, roi: usize) -> Result<f64> {
        Ok(self.biopsy_values(patient, &[roi])?[0])
    }

    /// [`Self::biopsy_value`] of several ROIs. The patient is weighed once, and conditioned once for each.
    pub fn biopsy_values(&mut self, patient: Patient, rois: &[usize]) -> Result<Vec<f64>> {
        let count = self.check_sizes(&patient)?;
        for roi in rois {
            require!(*roi < count, InvalidArgument, "there is no ROI at index {roi}; the patient has {count}");
        }
        let steps = (rois.len() + 1) as f64;
        self.score_within(patient, Detail::Risks, 0.0..1.0 / steps)?;
        let Self { model, workspace, assessment, callback, .. } = self;
        let (alpha, [mut risks, mut given, mut values]) = (assessment.alpha, [const { Vec::new() }; 3]);
        [&mut risks, &mut given, &mut values].into_iter().try_for_each(|own| make_room(own, count.max(rois.len())))?;
        risks.extend(workspace.input.measured.iter().map(|&roi| assessment.risks()[roi]));
        for (step, &roi) in (1..).zip(rois) {
            let is_known = patient.known.get(roi).is_some_and(Option::is_some);
            let Some(row) = workspace.input.measured.binary_search(&roi).ok().filter(|_| !is_known) else {
                values.push(assessment.risks()[roi] * 0.0);
                continue;
            };
            // The rarer result is supposed, and the other follows from the risks with no division.
            let positive = risks[row] < 0.5;
            let chance = if positive { risks[row] } else { 1.0 - risks[row] };
            let progress = progress_of(callback).part(f64::from(step) / steps..f64::from(step + 1) / steps);
            progress.report(0.0)?;
            let request =
                &mut Request { engine: self.engine, seed: assessment.seed, whole: false, level: self.level, progress };
            given.clone_from(&risks);
            model.predictor.suppose(workspace, self.log_odds, (row, positive), request, &mut given)?;
            let fall = risks.iter().zip(&given).filter(|(risk, given)| risk != given).map(|(&risk, given)| {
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
