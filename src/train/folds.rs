//! Splits a cohort into folds without splitting a patient or a site.

use crate::cohort::Cohort;
use crate::{Result, require};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Folds {
    count: usize,
    of_group: BTreeMap<usize, usize>,
}

impl Folds {
    /// `count` folds, or one for each group if those are fewer, with each class spread evenly over them.
    pub fn grouped(cohort: &Cohort, count: usize, seed: u64) -> Result<Self> {
        require!(count >= 2, InvalidArgument, "there must be at least 2 folds, not {count}");
        let mut sizes = BTreeMap::<usize, [f64; 2]>::new();
        for exam in cohort.exams() {
            let size = sizes.entry(exam.group).or_default();
            cohort.labels()[exam.rows.clone()].iter().for_each(|&label| size[usize::from(label)] += 1.0);
        }
        require!(
            sizes.len() >= 2,
            InvalidData,
            "all the ROIs are of one patient or group, so none can be held out; add patients"
        );
        let count = count.min(sizes.len());
        let mut groups: Vec<(usize, [f64; 2])> = sizes.into_iter().collect();
        if count == groups.len() {
            return Ok(Self { count, of_group: groups.iter().map(|group| group.0).zip(0..).collect() });
        }
        groups.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let totals = [cohort.len() - cohort.positives(), cohort.positives()].map(|total| total.max(1) as f64);
        let (mut filled, mut of_group) = (vec![[0.0; 2]; count], BTreeMap::new());
        for (index, (group, size)) in groups.into_iter().enumerate() {
            // Each group joins the fold that has least of what it brings; the first ones start a fold each.
            let overlap = |fold: usize| {
                (0..2).map(|class| filled[fold][class] * size[class] / totals[class].powi(2)).sum::<f64>()
            };
            let fold = if index < count {
                index
            } else {
                crate::numeric::summary::arg_max((0..count).map(|fold| -overlap(fold)))
            };
            filled[fold] = [filled[fold][0] + size[0], filled[fold][1] + size[1]];
            of_group.insert(group, fold);
        }
        Ok(Self { count, of_group })
    }

    /// A fold for each group.
    pub fn leave_one_out(cohort: &Cohort) -> Result<Self> {
        Self::grouped(cohort, usize::MAX, 0)
    }

    /// One fold, which holds out `group` and trains on the rest. The other rows get no risk.
    pub fn only(group: usize) -> Self {
        Self { count: 1, of_group: [(group, 0)].into() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The fold that holds a group out, if the group was in the cohort.
    pub fn of_group(&self, group: usize) -> Option<usize> {
        self.of_group.get(&group).copied()
    }

    /// The exams that `fold` trains on.
    pub fn training(&self, cohort: &Cohort, fold: usize) -> Cohort {
        cohort.subset(|exam| self.of_group(exam.group) != Some(fold))
    }

    pub fn held_out(&self, cohort: &Cohort, fold: usize) -> Cohort {
        cohort.subset(|exam| self.of_group(exam.group) == Some(fold))
    }
}
