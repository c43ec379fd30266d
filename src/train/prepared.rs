//! A training cohort made ready for the methods: features chosen, transformed and filled in.

use super::select::select;
use super::{Selection, Settings};
use crate::cohort::{Cohort, level, spans};
use crate::method::Method;
use crate::method::population::{Gappy, Population};
use crate::method::view::View;
use crate::model::SubsetScore;
use crate::model::input::Binding;
use crate::model::predictor::Predictor;
use crate::model::transform::Transform;
use crate::numeric::lanes::{dispatch, padded};
use crate::{Result, require};
use fearless_simd::Level;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use std::borrow::Cow;

/// Rounds of drawing the missing values and refitting the population.
const FILLING_ROUNDS: usize = 6;
/// A feature needs this many values in each class, or half of a smaller class.
const LEAST_MEASURED: usize = 10;
/// A feature belongs to the patient if its ROIs would all agree by chance less often than this.
const CHANCE_AGREEMENT: f64 = 0.01;

pub struct Prepared<'a> {
    pub source: &'a Cohort,
    /// The features of `source` that are in use.
    pub binding: Binding,
    pub columns: Vec<Column>,
    /// It has no components yet.
    pub predictor: Predictor,
    /// The columns, standardised, with missing values drawn given the label.
    pub cohort: Cohort,
    pub subsets: Vec<SubsetScore>,
}

/// A number, or whether a category has one level.
#[derive(Clone, Copy)]
pub struct Column {
    /// Among those of the source.
    pub feature: usize,
    pub level: Option<f64>,
    pub is_binary: bool,
    pub is_per_patient: bool,
    /// The share of the ROIs that have it.
    pub measured: f64,
}

impl Column {
    /// Whether a normal distribution for each class of ROI could describe it.
    pub fn is_measure(&self) -> bool {
        !self.is_binary && !self.is_per_patient
    }

    /// Its raw value in each ROI.
    pub fn values(self, source: &Cohort) -> impl Iterator<Item = f64> {
        source.rows().map(move |row| match (row[self.feature], self.level) {
            (value, Some(level)) if !value.is_nan() => f64::from(value == level),
            (value, _) => value,
        })
    }
}

impl<'a> Prepared<'a> {
    pub fn new(source: &'a Cohort, settings: &Settings) -> Result<Self> {
        check_classes(source)?;
        let features = if settings.plain { (0..source.width()).collect() } else { usable_features(source) };
        require!(
            !features.is_empty(),
            InvalidData,
            "every feature is constant or nearly empty; add one that is measured in both classes and varies"
        );
        if settings.selection == Selection::All {
            return Self::with_features(source, features, settings);
        }
        let (chosen, subsets) = select(source, features, settings)?;
        Ok(Self { subsets, ..Self::with_features(source, chosen, settings)? })
    }

    pub fn with_features(source: &'a Cohort, mut features: Vec<usize>, settings: &Settings) -> Result<Self> {
        let is_category = |feature: usize| !source.schema().levels[feature].is_empty();
        features.sort_by_key(|&feature| (is_category(feature), feature));
        let is_all = features.len() == source.width() && !features.iter().any(|&feature| is_category(feature));
        let chosen = if is_all { Cow::Borrowed(source) } else { Cow::Owned(source.with_indicators(&features)) };
        let transform = Transform::fit(&chosen, settings.plain);
        let mut values = standardised(&chosen, &transform);
        let gaps: Vec<bool> = match values.iter().any(|value| value.is_nan()) {
            true => values.iter().map(|value| value.is_nan()).collect(),
            false => Vec::new(),
        };

        let (mut columns, mut categories) = (Vec::new(), Vec::new());
        for (span, &feature) in spans(&chosen.schema().features).into_iter().zip(&features) {
            let missing = gaps.iter().skip(span.start).step_by(chosen.width()).filter(|gap| **gap).count();
            let measured = 1.0 - missing as f64 / source.len() as f64;
            let (is_binary, is_per_patient) =
                (is_category(feature) || is_binary(source, feature), is_per_patient(source, feature));
            let levels = chosen.schema().levels[span].iter().map(|names| names.first().map(|name| level(name)));
            columns.extend(levels.clone().map(|level| Column { feature, level, is_binary, is_per_patient, measured }));
            categories.extend(levels.collect::<Option<Vec<f64>>>());
        }

        // The first filling has the right spread and no signal, so a feature with few values stays modest.
        let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
        values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = rng.sample(StandardNormal));
        let mut drawn = chosen.with_schema(chosen.schema().clone(), values);
        drop(chosen);
        let mut population = Population::fit(&drawn)?;
        if !gaps.is_empty() {
            for _ in 0..if population.shape.factors.is_empty() { 2 } else { FILLING_ROUNDS } {
                fill(&mut drawn, &gaps, &population, &mut rng)?;
                population = Population::fit(&drawn)?;
            }
        }
        let equal_priors = settings.plain && settings.method == Method::LdaBayes;
        let prevalence = if equal_priors { 0.5 } else { source.prevalence() };
        Ok(Self {
            source,
            binding: Binding { column_count: source.width(), columns: features, categories },
            columns,
            predictor: Predictor { transform, population, components: Vec::new(), prevalence },
            cohort: drawn,
            subsets: Vec::new(),
        })
    }

    /// The standardised cohort with only these columns.
    pub fn part(&self, columns: &[usize]) -> Cow<'_, Cohort> {
        let cohort = &self.cohort;
        if columns.len() == cohort.width() { Cow::Borrowed(cohort) } else { Cow::Owned(cohort.with_features(columns)) }
    }

    /// Up to `count` of these columns, which best tell the classes apart.
    pub fn strongest(&self, columns: &[usize], count: usize) -> Vec<usize> {
        let measured: Vec<f64> = columns.iter().map(|&column| self.columns[column].measured).collect();
        View::strongest_columns(&self.part(columns), &measured, count).into_iter().map(|at| columns[at]).collect()
    }

    /// The places of the columns of which `holds`.
    pub fn columns_where(&self, holds: impl Fn(&Column) -> bool) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| holds(&self.columns[column])).collect()
    }
}

fn is_binary(cohort: &Cohort, feature: usize) -> bool {
    let mut values = cohort.rows().map(|row| row[feature]).filter(|value| !value.is_nan());
    let first = values.next();
    let second = values.find(|&value| Some(value) != first);
    values.all(|value| Some(value) == first || Some(value) == second)
}

/// Whether the ROIs of each exam all have one value, and that is no accident.
fn is_per_patient(cohort: &Cohort, feature: usize) -> bool {
    let (value, mut agreements) = (|row: usize| cohort.row(row % cohort.len())[feature], 0);
    for exam in cohort.exams() {
        let mut values = exam.rows.clone().map(value).filter(|value| !value.is_nan());
        let first = values.next();
        if !values.inspect(|_| agreements += 1).all(|value| Some(value) == first) {
            return false;
        }
    }
    let strangers = (0..cohort.len()).map(|row| value(row) - value(row + cohort.len() / 2)).filter(|gap| !gap.is_nan());
    let (equal, all) = strangers.fold((1.0, 2.0), |(equal, all), gap| (equal + f64::from(gap == 0.0), all + 1.0));
    f64::powi(equal / all, agreements) < CHANCE_AGREEMENT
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
pub fn usable_features(cohort: &Cohort) -> Vec<usize> {
    let ranges = ranges(cohort);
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

/// The least and greatest value of each feature.
fn ranges(cohort: &Cohort) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); cohort.width()];
    for row in cohort.rows() {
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
        values.extend(row.iter().zip(&standard).map(|(&raw, &standard)| if raw.is_nan() { raw } else { standard }));
    }
    values
}

fn fill(cohort: &mut Cohort, gaps: &[bool], population: &Population, rng: &mut ChaCha8Rng) -> Result<()> {
    let (width, exams, labels) = (cohort.width(), cohort.exams().to_vec(), cohort.labels().to_vec());
    let mut scratch = Vec::new();
    for exam in exams {
        let cells = exam.rows.start * width..exam.rows.end * width;
        let labelled = Some((&labels[exam.rows], &mut *rng));
        let rows =
            Gappy { values: &mut cohort.values_mut()[cells.clone()], gaps: &gaps[cells], stride: width, apart: &[] };
        population.fill(rows, labelled, &mut scratch, &mut || Ok(()))?;
    }
    Ok(())
}
