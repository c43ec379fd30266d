//! What a patient's other ROIs and their biopsies add to a risk.

use crate::Result;
use crate::cohort::{Cohort, Exam, Patient};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// One ROI in this many is biopsied, and at least one.
const ROIS_PER_BIOPSY: usize = 3;

/// An ROI's risk with less knowledge and with more. Both are NaN for an exam's only ROI.
#[derive(Clone, Copy, Debug)]
pub struct Gain {
    pub alone: f64,
    /// Once the labels of some of the others, drawn at random, are known. NaN for those.
    pub after_biopsies: f64,
}

impl Gain {
    pub const NONE: Self = Self { alone: f64::NAN, after_biopsies: f64::NAN };
}

/// One for each ROI of the exam. `score` gives a patient's risks.
pub fn gains(
    cohort: &Cohort,
    exam: &Exam,
    seed: u64,
    mut score: impl FnMut(Patient) -> Result<Vec<f64>>,
) -> Result<Vec<Gain>> {
    let (whole, count) = (cohort.patient(exam), exam.rows.len());
    if count == 1 {
        return Ok(vec![Gain::NONE]);
    }
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(exam.rows.start as u64);
    let mut is_biopsied: Vec<bool> = (0..count).map(|roi| roi < (count / ROIS_PER_BIOPSY).max(1)).collect();
    is_biopsied.shuffle(&mut rng);
    let labels = &cohort.labels()[exam.rows.clone()];
    let known: Vec<Option<bool>> = is_biopsied.iter().zip(labels).map(|(is, &label)| is.then_some(label)).collect();
    let after = score(Patient { known: &known, ..whole })?;
    let of_roi = |roi: usize| {
        let xyz_mm = whole.xyz_mm.map(|xyz| &xyz[3 * roi..3 * roi + 3]);
        let alone = score(Patient { features: cohort.row(exam.rows.start + roi), xyz_mm, known: &[] })?[0];
        Ok(Gain { alone, after_biopsies: if is_biopsied[roi] { f64::NAN } else { after[roi] } })
    };
    (0..count).map(of_roi).collect()
}
