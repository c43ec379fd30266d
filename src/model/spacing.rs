//! How far apart the ROIs of a training exam lay, to tell millimetres from centimetres or voxels.

use crate::cohort::Cohort;
use crate::numeric::summary::{extremes, quantile, variance};

/// Two ROIs may lie anywhere, but four seldom all lie close, so each of these counts has limits of its own.
const COUNTS: [usize; 3] = [2, 3, 4];

#[derive(Clone, Debug)]
pub struct Spacing {
    /// The median spread.
    pub typical: f64,
    /// For 2, 3, and more ROIs: the least and greatest ordinary spread.
    pub ordinary: [[f64; 2]; 3],
    /// For 2, 3, and more ROIs: the spread below which the unit cannot be the millimetre.
    pub impossible: [f64; 3],
    /// Whether any training exam had only whole numbers for coordinates.
    pub whole_numbers: bool,
}

#[derive(PartialEq)]
pub enum Verdict {
    Ordinary,
    Suspect,
    Impossible,
}

/// The root mean square distance between two ROIs.
pub fn spread(xyz: &[f64]) -> f64 {
    let count = (xyz.len() / 3) as f64;
    let along = |axis: usize| {
        let offsets = xyz[axis..].iter().step_by(3).map(|value| value - xyz[axis]);
        let (sum, squares) = offsets.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
        squares - sum * sum / count
    };
    (2.0 * (along(0) + along(1) + along(2)).max(0.0) / (count - 1.0)).sqrt()
}

fn is_whole(xyz: &[f64]) -> bool {
    xyz.iter().all(|value| value.fract() == 0.0)
}

impl Spacing {
    /// `None` unless some exam has two ROIs apart.
    pub fn fit(cohort: &Cohort) -> Option<Self> {
        let exams = || cohort.exams().iter().filter_map(|exam| cohort.patient(exam).xyz_mm);
        let whole_numbers = exams().any(|xyz| xyz.len() > 3 && is_whole(xyz));
        let mut fitted = Self { typical: 0.0, ordinary: [[0.0; 2]; 3], impossible: [0.0; 3], whole_numbers };
        for (index, count) in COUNTS.into_iter().enumerate() {
            let runs = exams().flat_map(|xyz| xyz.chunks_exact(3 * count));
            let mut logs: Vec<f64> = runs.map(spread).filter(|&spread| spread > 0.0).map(f64::ln).collect();
            if index > 0 && logs.len() < 5 {
                (fitted.ordinary[index], fitted.impossible[index]) =
                    (fitted.ordinary[index - 1], fitted.impossible[index - 1]);
                continue;
            } else if logs.is_empty() {
                return None;
            }
            let (least, greatest) = extremes(&logs);
            // The fewer the exams, the less their extremes say.
            let slack = 0.2 + 15.0 * (variance(&logs).sqrt() + 0.1) / logs.len() as f64;
            fitted.ordinary[index] = [(quantile(&mut logs, 0.002) - slack).exp(), (greatest + slack + 0.3).exp()];
            fitted.impossible[index] = (least - slack).exp() / [300.0, 20.0, 3.0][index];
            if index == 0 {
                fitted.typical = quantile(&mut logs, 0.5).exp();
            }
        }
        Some(fitted)
    }

    pub fn judge(&self, xyz: &[f64]) -> Verdict {
        let Some(index) = COUNTS.iter().rposition(|&count| 3 * count <= xyz.len()) else { return Verdict::Ordinary };
        let (spread, [least, greatest]) = (spread(xyz), self.ordinary[index]);
        if spread > 0.0 && spread < self.impossible[index] {
            Verdict::Impossible
        } else if spread < least || spread > greatest || (!self.whole_numbers && is_whole(xyz)) {
            Verdict::Suspect
        } else {
            Verdict::Ordinary
        }
    }
}
