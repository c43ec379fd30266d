//! A training cohort made ready for the methods: features chosen, transformed and filled in.

use super::select::select;
use super::{Selection, Settings};
use crate::cohort::Cohort;
use crate::method::Method;
use crate::model::SubsetScore;
use crate::model::input::Binding;
use crate::model::population::Population;
use crate::model::predictor::Predictor;
use crate::model::transform::Transform;
use crate::numeric::lanes::padded;
use crate::{Result, require};
use fearless_simd::{Level, dispatch};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use std::borrow::Cow;

/// Rounds of drawing the missing values and refitting the population.
const FILLING_ROUNDS: usize = 6;

/// A feature needs this many values in each class, or half of a smaller class.
const LEAST_MEASURED: usize = 10;

pub struct Prepared {
    /// The columns of the cohort that are in use.
    pub binding: Binding,
    /// It has no components yet.
    pub predictor: Predictor,
    /// With missing values drawn given the label.
    pub cohort: Cohort,
    pub subsets: Vec<SubsetScore>,
}

impl Prepared {
    pub fn new(cohort: &Cohort, settings: &Settings) -> Result<Self> {
        check_classes(cohort)?;
        let columns = if settings.plain { (0..cohort.width()).collect() } else { usable_columns(cohort) };
        require!(
            !columns.is_empty(),
            InvalidData,
            "every feature is constant or nearly empty; add one that is measured in both classes and varies"
        );
        let all = Self::with_columns(cohort, columns, settings)?;
        if settings.selection == Selection::All {
            return Ok(all);
        }
        let (chosen, subsets) = select(&all.cohort, &all.predictor, settings)?;
        let columns = chosen.iter().map(|&feature| all.binding.columns[feature]).collect();
        Ok(Self { subsets, ..Self::with_columns(cohort, columns, settings)? })
    }

    fn with_columns(cohort: &Cohort, columns: Vec<usize>, settings: &Settings) -> Result<Self> {
        let is_all = columns.iter().copied().eq(0..cohort.width());
        let chosen = if is_all { Cow::Borrowed(cohort) } else { Cow::Owned(cohort.with_features(&columns)) };
        let transform = Transform::fit(&chosen, settings.plain);
        let mut values = standardised(&chosen, &transform);
        let gaps: Vec<bool> = match values.iter().any(|value| value.is_nan()) {
            true => values.iter().map(|value| value.is_nan()).collect(),
            false => Vec::new(),
        };
        // The first filling has the right spread and no signal, so a feature with few values stays modest.
        let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
        values
            .iter_mut()
            .zip(&gaps)
            .filter(|(_, gap)| **gap)
            .for_each(|(value, _)| *value = rng.sample(StandardNormal));
        let mut drawn = chosen.with_values(chosen.schema().features.clone(), values);
        drop(chosen);
        let mut population = Population::fit(&drawn)?;
        if !gaps.is_empty() {
            for _ in 0..if population.factors.is_empty() { 2 } else { FILLING_ROUNDS } {
                fill(&mut drawn, &gaps, &population, &mut rng)?;
                population = Population::fit(&drawn)?;
            }
        }
        let equal_priors = settings.plain && settings.method == Method::LdaBayes;
        let prevalence = if equal_priors { 0.5 } else { cohort.prevalence() };
        Ok(Self {
            binding: Binding { column_count: cohort.width(), columns },
            predictor: Predictor { transform, population, components: Vec::new(), prevalence },
            cohort: drawn,
            subsets: Vec::new(),
        })
    }
}

pub fn check_classes(cohort: &Cohort) -> Result<()> {
    let (positives, classes) = (cohort.positives(), &cohort.schema().classes);
    require!(
        positives > 0 && positives < cohort.len(),
        InvalidData,
        "every training ROI is of class {:?}; add labelled ROIs of the other class",
        classes[usize::from(positives > 0)]
    );
    Ok(())
}

/// The features with two values that differ by more than rounding, and enough values in each class. From a handful,
/// filling in the rest would make chance look like signal.
pub fn usable_columns(cohort: &Cohort) -> Vec<usize> {
    let ranges = ranges(cohort, |_| true);
    let mut gaps = [vec![0; cohort.width()], vec![0; cohort.width()]];
    for (row, &label) in cohort.rows().zip(cohort.labels()) {
        gaps[usize::from(label)].iter_mut().zip(row).for_each(|(gaps, value)| *gaps += usize::from(value.is_nan()));
    }
    let sizes = [cohort.len() - cohort.positives(), cohort.positives()];
    let is_usable = |&feature: &usize| {
        let (low, high): (f64, f64) = ranges[feature];
        let is_measured =
            (0..2).all(|class| sizes[class] - gaps[class][feature] >= LEAST_MEASURED.min(sizes[class].div_ceil(2)));
        is_measured && high - low > 1e-13 * low.abs().max(high.abs()) && high - low > 1e-100
    };
    (0..cohort.width()).filter(is_usable).collect()
}

/// The least and greatest value of each feature, among the ROIs whose label is `wanted`.
pub fn ranges(cohort: &Cohort, wanted: impl Fn(bool) -> bool) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); cohort.width()];
    for (row, _) in cohort.rows().zip(cohort.labels()).filter(|(_, label)| wanted(**label)) {
        for ((low, high), &value) in ranges.iter_mut().zip(row) {
            (*low, *high) = (if value < *low { value } else { *low }, if value > *high { value } else { *high });
        }
    }
    ranges
}

/// Missing values stay NaN.
fn standardised(cohort: &Cohort, transform: &Transform) -> Vec<f64> {
    let (mut raw, mut standard) = (vec![0.0; padded(cohort.width())], vec![0.0; padded(cohort.width())]);
    let mut values = Vec::with_capacity(cohort.values().len());
    for row in cohort.rows() {
        raw[..row.len()].copy_from_slice(row);
        dispatch!(Level::new(), simd => transform.apply(simd, &raw, &mut standard));
        values.extend(standard[..row.len()].iter().map(|value| value.clamp(-transform.bound, transform.bound)));
    }
    values
}

fn fill(cohort: &mut Cohort, gaps: &[bool], population: &Population, rng: &mut ChaCha8Rng) -> Result<()> {
    let (width, exams, labels) = (cohort.width(), cohort.exams().to_vec(), cohort.labels().to_vec());
    let mut scratch = Vec::new();
    for exam in exams {
        let cells = exam.rows.start * width..exam.rows.end * width;
        let labelled = Some((&labels[exam.rows], &mut *rng));
        population.fill(
            (&mut cohort.values_mut()[cells.clone()], &gaps[cells], width),
            labelled,
            &mut scratch,
            &mut || Ok(()),
        )?;
    }
    Ok(())
}
