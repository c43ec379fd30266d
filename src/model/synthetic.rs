//! Made-up patients that resemble the training cohort, for the self-test and for a vendor's test of its wiring.

use super::Model;
use crate::cohort::Patient;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Draws are pulled toward the class mean by this, so that they are ordinary ROIs.
const CALM: f64 = 0.8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SyntheticPatient {
    /// ROIs × the model's features, in the card's order.
    pub features: Vec<f64>,
    /// ROIs × 3, in one plane.
    pub xyz_mm: Vec<f64>,
}

impl SyntheticPatient {
    pub fn roi_count(&self) -> usize {
        self.xyz_mm.len() / 3
    }

    pub fn patient(&self) -> Patient<'_> {
        Patient { features: &self.features, xyz_mm: Some(&self.xyz_mm), known: &[] }
    }
}

impl Model {
    /// A few patients of different sizes. They come from the model's class means and covariance, not from any row.
    pub fn synthetic_patients(&self) -> Vec<SyntheticPatient> {
        [1, 2, 3, 4, 6, 8]
            .map(|count| self.synthetic_patient(count.min(self.card.counts.most_rois), count as u64))
            .into()
    }

    pub(crate) fn synthetic_patient(&self, count: usize, seed: u64) -> SyntheticPatient {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (population, mut patient) = (&self.predictor.population, SyntheticPatient::default());
        let common = population.draw(&mut rng);
        let radius = self.guard.spacing.as_ref().map_or(20.0, |spacing| spacing.typical / 2.0);
        for roi in 0..count {
            let (positive, own) = (rng.random_bool(0.5), population.draw(&mut rng));
            for (feature, card) in self.card.features.iter().enumerate() {
                let residual =
                    population.likeness.sqrt() * common[feature] + (1.0 - population.likeness).sqrt() * own[feature];
                let value = population.class_mean(positive, feature) + CALM * residual;
                let raw = self.predictor.transform.invert(feature, value);
                patient.features.push(if raw.is_nan() { card.median } else { raw.max(card.lowest).min(card.highest) });
            }
            let angle = std::f64::consts::TAU * (roi as f64 + rng.random::<f64>() / 4.0) / count as f64;
            patient.xyz_mm.extend([radius * angle.cos(), radius * angle.sin(), 0.0]);
        }
        patient
    }
}
