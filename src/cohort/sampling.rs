//! Smaller cohorts and smaller exams, drawn from a cohort.

use super::{Cohort, Exam};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// The share of an ROI's weight that it has in a part of its exam.
const PARTS_WEIGHT: f64 = 0.3;

/// An exam is dominant above all of these: a share of the other ROIs, so many median exams, and so many ROIs.
const DOMINANT_SHARE: f64 = 0.1;
const DOMINANT_MEDIANS: f64 = 2.0;
const DOMINANT_ROIS: f64 = 5.0;
/// Exams of one class are lacking if there are this many standard errors fewer than independent labels would give.
const LACKING_ERRORS: f64 = 2.0;

/// A cohort's exams, followed by parts of them.
pub struct Parts {
    pub exams: Cohort,
    /// For each exam. Those in which an ROI stands sum to 1, but for the parts of one class.
    pub weights: Vec<f64>,
    /// Where each ROI stood in the cohort.
    pub rows: Vec<usize>,
    pub whole_exams: usize,
    pub whole_rois: usize,
}

/// A number from 0 to 1. Those under any share make an even sample of the indices, which falls in with no period of a
/// table, as every nth row would: the ROIs of each patient may always come in one order.
pub fn spread_evenly(index: usize) -> f64 {
    const GOLDEN_RATIO: f64 = 0.618_033_988_75;
    (index as f64 * GOLDEN_RATIO).fract()
}

impl Cohort {
    /// About `most_rois` ROIs, in evenly spaced exams. It keeps more if a class would be left with under a tenth of that.
    pub fn thinned(&self, most_rois: usize) -> Cow<'_, Self> {
        let rarer = self.positives().min(self.len() - self.positives());
        let share = (most_rois as f64 / self.len() as f64)
            .max(most_rois as f64 / 10.0 / rarer as f64)
            .max(50.0 / self.exams().len() as f64);
        if share >= 1.0 {
            return Cow::Borrowed(self);
        }
        let kept = self.exams().iter().enumerate().filter(|(index, _)| spread_evenly(*index) < share);
        Cow::Owned(self.gather(kept.map(|(_, exam)| (exam.patient, exam.group, exam.rows.clone()))))
    }

    /// The cohort, with each patient a group of their own if it has under three, which is too few for folds within folds.
    pub fn with_enough_groups(&self) -> Cow<'_, Self> {
        let groups: BTreeSet<usize> = self.exams().iter().map(|exam| exam.group).collect();
        if groups.len() >= 3 {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.gather(self.exams().iter().map(|exam| (exam.patient, exam.patient, exam.rows.clone()))))
    }

    /// The cohort with evenly spaced ROIs of any exam that is so large that it would speak for all the rest.
    pub fn without_dominant_exams(&self) -> Cow<'_, Self> {
        let mut sizes: Vec<usize> = self.exams().iter().map(|exam| exam.rows.len()).collect();
        sizes.sort_unstable();
        let (Some(&largest), Some(&median)) = (sizes.last(), sizes.get(sizes.len() / 2)) else {
            return Cow::Borrowed(self);
        };
        let most = (DOMINANT_SHARE * (self.len() - largest) as f64)
            .max(DOMINANT_MEDIANS * median as f64)
            .max(DOMINANT_ROIS) as usize;
        if largest <= most {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.gather(self.exams().iter().map(|exam| {
            let (start, share) = (exam.rows.start, most as f64 / exam.rows.len() as f64);
            (exam.patient, exam.group, exam.rows.clone().filter(move |row| spread_evenly(row - start) < share))
        })))
    }

    /// Each exam whole, and then cut at random into parts whose sizes are even on the log scale. A reader marks the ROIs
    /// that they choose, so what is learnt must hold for any subset, and not only for exams as the cohort has them.
    ///
    /// If `all`, which these exams are from, lacks patients free of disease, each exam's negative ROIs stand in for them
    /// as one more part. So no method learns that somebody must have it.
    pub fn with_parts(&self, all: &Self, seed: u64) -> Parts {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let whole = |exam: &Exam| (exam.patient, exam.group, exam.rows.clone().collect::<Vec<_>>());
        let mut exams: Vec<_> = self.exams().iter().map(whole).collect();
        let mut weights: Vec<f64> =
            exams.iter().map(|exam| if exam.2.len() > 1 { 1.0 - PARTS_WEIGHT } else { 1.0 }).collect();
        for (patient, group, mut rows) in self.exams().iter().filter(|exam| exam.rows.len() > 1).map(whole) {
            rows.shuffle(&mut rng);
            let count = rows.len() as f64;
            while !rows.is_empty() {
                let size = count.powf(rng.random()) as usize;
                exams.push((patient, group, rows.split_off(rows.len().saturating_sub(size))));
                weights.push(PARTS_WEIGHT);
            }
        }
        for (class, weight) in
            [false, true].map(|class| (class, all.lack_of(class))).into_iter().filter(|own| own.1 > 0.0)
        {
            for (patient, group, mut rows) in self.exams().iter().filter(|exam| self.is_mixed(exam)).map(whole) {
                rows.retain(|&row| self.labels()[row] == class);
                exams.push((patient, group, rows));
                weights.push(weight);
            }
        }
        let rows = exams.iter().flat_map(|exam| &exam.2).copied().collect();
        Parts { exams: self.gather(exams), weights, rows, whole_exams: self.exams().len(), whole_rois: self.len() }
    }

    fn is_mixed(&self, exam: &Exam) -> bool {
        self.labels()[exam.rows.clone()].windows(2).any(|pair| pair[0] != pair[1])
    }

    /// How many exams that are all of one class are lacking, for each that has both.
    fn lack_of(&self, class: bool) -> f64 {
        let share = if class { self.prevalence() } else { 1.0 - self.prevalence() };
        let (mut lack, mut variance, mut mixed) = (0.0, 0.0, 0.0);
        for exam in self.exams().iter().filter(|exam| exam.rows.len() > 1) {
            let chance = share.powi(exam.rows.len() as i32);
            lack += chance - f64::from(!self.is_mixed(exam) && self.labels()[exam.rows.start] == class);
            variance += chance * (1.0 - chance);
            mixed += f64::from(self.is_mixed(exam));
        }
        if mixed > 0.0 && lack > LACKING_ERRORS * f64::sqrt(variance) { lack / mixed } else { 0.0 }
    }
}
