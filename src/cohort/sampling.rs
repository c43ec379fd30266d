//! Smaller cohorts and smaller exams, drawn from a cohort.

use super::{Cohort, distance};
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::borrow::Cow;
use std::collections::BTreeSet;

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
        // Multiples of the golden ratio are evenly spread, and fall in with no period of the table.
        let kept =
            self.exams().iter().enumerate().filter(|(index, _)| (*index as f64 * 0.618_033_988_75).fract() < share);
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
        let most = ((self.len() - largest) / 10).max(5 * median).max(16);
        if largest <= most {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.gather(self.exams().iter().map(|exam| {
            let (start, count, kept) = (exam.rows.start, exam.rows.len(), exam.rows.len().min(most));
            (exam.patient, exam.group, (0..kept).map(move |index| start + index * count / kept))
        })))
    }

    /// Each exam, followed by a random part of it if it has several ROIs, and a weight for each of them.
    /// The weights of an exam's ROIs sum to its size.
    pub fn with_parts(&self, seed: u64) -> (Self, Vec<f64>) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (mut exams, mut weights) = (Vec::new(), Vec::new());
        for exam in self.exams() {
            let count = exam.rows.len();
            exams.push((exam.patient, exam.group, exam.rows.clone().collect::<Vec<_>>()));
            if count == 1 {
                weights.push(1.0);
                continue;
            }
            let size = rng.random_range(1..count);
            let part = sample(&mut rng, count, size).into_iter().map(|roi| exam.rows.start + roi);
            exams.push((exam.patient, exam.group, part.collect()));
            weights.extend([count as f64 / (count + size) as f64; 2]);
        }
        (self.gather(exams), weights)
    }

    /// Splits `rows` into runs of at most `most`, keeping near ROIs together if there are coordinates.
    pub fn neighbourhoods(&self, mut rows: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
        if rows.len() <= most {
            return vec![rows];
        }
        if let Some(xyz) = self.xyz_mm() {
            let farthest =
                |from: usize| rows[crate::numeric::summary::arg_max(rows.iter().map(|&row| distance(xyz, from, row)))];
            let (one, other) = (farthest(rows[0]), farthest(farthest(rows[0])));
            let side = |row: usize| distance(xyz, one, row) - distance(xyz, other, row);
            rows.sort_by(|&a, &b| side(a).total_cmp(&side(b)));
        }
        let runs = rows.len().div_ceil(most);
        let rest = rows.split_off(rows.len() * (runs / 2) / runs);
        [self.neighbourhoods(rows, most), self.neighbourhoods(rest, most)].concat()
    }
}
