//! Made-up patients that resemble the training cohort, for the self-test and for a vendor's test of its wiring.

use super::Model;
use super::input::Input;
use super::predictor::Outliers;
use crate::cohort::{Patient, level};
use crate::guard::Screen;
use crate::numeric::summary::arg_max;
use crate::posterior::Request;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Draws are pulled toward the class mean by this, so that they are ordinary ROIs.
const CALM: f64 = 0.8;
/// A patient who has an outlier all the same is drawn again, more calmly each time.
const ATTEMPTS: i32 = 4;
/// Of the circle that the ROIs lie on, for a model that does not use their positions.
const USUAL_RADIUS_MM: f64 = 20.0;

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
        let (mut input, mut screen) = (Input::default(), Screen::new(&self.guard));
        let (width, request) = (self.card.features.len(), &mut Request::default());
        let (binding, outliers) =
            (self.binding(width, (0..width).collect()), Outliers { are_set_apart: false, are_flagged: true });
        let is_ordinary = |synthetic: &SyntheticPatient| {
            let gathered = input.gather(&synthetic.patient(), &binding).is_ok_and(|fault| fault.is_none());
            gathered
                && self.predictor.prepare(&mut input, &mut screen, outliers, request).is_ok()
                && screen.outliers.is_empty()
        };
        let mut attempts = (1..=ATTEMPTS).map(|attempt| self.draw(count, seed, CALM.powi(attempt * attempt)));
        attempts.find(is_ordinary).unwrap_or_else(|| self.draw(count, seed, 0.0))
    }

    fn draw(&self, count: usize, seed: u64, calm: f64) -> SyntheticPatient {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (population, mut patient) = (&self.predictor.population, SyntheticPatient::default());
        let common = population.shape.draw(&mut rng);
        let radius = self.guard.spacing.as_ref().map_or(USUAL_RADIUS_MM, |spacing| spacing.typical / 2.0);
        for roi in 0..count {
            let (positive, own) = (rng.random_bool(0.5), population.shape.draw(&mut rng));
            let raw = |column: usize| {
                let residual =
                    population.likeness.sqrt() * common[column] + (1.0 - population.likeness).sqrt() * own[column];
                self.predictor.transform.invert(column, population.class_mean(positive, column) + calm * residual)
            };
            let mut column = 0;
            for (feature, card) in self.card.features.iter().enumerate() {
                patient.features.push(match card.levels.len() {
                    _ if card.is_per_patient && roi > 0 => patient.features[feature],
                    0 if raw(column).is_nan() => card.median,
                    0 => raw(column).max(card.lowest).min(card.highest),
                    levels => level(&card.levels[arg_max((column..column + levels).map(raw))]),
                });
                column += card.levels.len().max(1);
            }
            let angle = std::f64::consts::TAU * (roi as f64 + rng.random::<f64>() / 4.0) / count as f64;
            patient.xyz_mm.extend([radius * angle.cos(), radius * angle.sin(), 0.0]);
        }
        patient
    }
}
