//! A count sketch of exams. It shows whether a table shares many exams with training, and cannot show whether it shares
//! any one: each counter blends several exams, so one exam's trace is smaller than the noise around it.

use super::FeatureCard;
use crate::cohort::Cohort;
use crate::table::bind;
use std::collections::BTreeSet;

/// At least. Someone who holds an exam's exact measurements then sees a trace of 0.7 standard deviations at most.
const EXAMS_PER_COUNTER: usize = 2;
const MOST_COUNTERS: usize = 4_096;
/// If more of the exams than this share equal another by chance, a match says nothing.
const MOST_REPEATED: f64 = 0.01;
/// Chance reaches this many standard errors for one table in 4,000.
const CLEARLY: f64 = 3.5;
/// In a smaller table one large counter could reach that.
const FEWEST_EXAMS: usize = 20;

/// It is empty where the features are too coarse to tell exams apart, and in a format 1 file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sketch(pub Vec<i32>);

impl Sketch {
    pub fn of(cohort: &Cohort, features: &[FeatureCard]) -> Self {
        let (distinct, count) = (marks(cohort, features).len(), cohort.exams().len());
        let is_telling = (count - distinct) as f64 <= MOST_REPEATED * count as f64;
        Self(vec![0; if is_telling { (distinct / EXAMS_PER_COUNTER).min(MOST_COUNTERS) } else { 0 }])
            .with(cohort, features)
    }

    /// With the exams of `cohort` too.
    pub fn with(mut self, cohort: &Cohort, features: &[FeatureCard]) -> Self {
        for (counter, sign) in self.places(cohort, features) {
            self.0[counter] = self.0[counter].saturating_add(sign);
        }
        self
    }

    /// About what share of the cohort's exams it holds, if that is clearly more than none.
    pub fn share_of(&self, cohort: &Cohort, features: &[FeatureCard]) -> Option<f64> {
        let places = self.places(cohort, features);
        let shared: f64 = places.iter().map(|&(counter, sign)| f64::from(self.0[counter]) * f64::from(sign)).sum();
        let noise = self.0.iter().map(|&count| f64::from(count).powi(2)).sum::<f64>() / self.0.len() as f64;
        let (count, by_chance) = (places.len() as f64, 2.0 * MOST_REPEATED * places.len() as f64);
        (places.len() >= FEWEST_EXAMS && shared > by_chance + CLEARLY * (count * noise).sqrt())
            .then(|| (shared / count).min(1.0))
    }

    fn places(&self, cohort: &Cohort, features: &[FeatureCard]) -> Vec<(usize, i32)> {
        let place =
            |mark: u64| Some(((mark >> 1).checked_rem(self.0.len() as u64)? as usize, 1 - 2 * (mark & 1) as i32));
        marks(cohort, features).into_iter().filter_map(place).collect()
    }
}

/// A hash of each exam's measurements, whatever the order of its ROIs. Rounding to `f32` outlasts a spreadsheet.
fn marks(cohort: &Cohort, features: &[FeatureCard]) -> BTreeSet<u64> {
    let columns = bind(features.iter().map(|feature| &feature.name), &cohort.schema().features, "").unwrap_or_default();
    // SplitMix64's finaliser. Model files depend on it.
    let mixed = |x: u64| {
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let bits = |value: f64| if value.is_nan() { u64::MAX } else { (value as f32 + 0.0).to_bits().into() };
    let of_row = |row: usize| {
        columns.iter().fold(1, |hash: u64, &column| mixed(hash.wrapping_add(bits(cohort.row(row)[column]))))
    };
    cohort.exams().iter().map(|exam| mixed(exam.rows.clone().map(of_row).fold(0, u64::wrapping_add))).collect()
}
