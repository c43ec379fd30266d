//! Leave-one-out accuracy against subjects a group: figure 1 of Wang et al. (2016).

use crate::cohort::Cohort;
use crate::metrics::{Estimate, NORMAL_97_5, Resamples};
use crate::numeric::bisection::bisect;
use crate::numeric::summary::variance;
use crate::study::plan::{Forecast, MAX_EFFECT_SIZE, Pilot, Plan, as_parameters};
use crate::train::{Folds, OperatingPoint, Settings, cross_validate};
use crate::{ErrorKind, Progress, Result, require};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

const FEWEST_PER_GROUP: usize = 4;
const MOST_SIZES: usize = 9;
/// Each size gets at least this many fits for each class, and more where a fit leaves few subjects to test.
const FEWEST_FITS: usize = 20;
const FEWEST_TESTS: usize = 100;
/// Small studies vary most and cost least, so their fits go on until they have drawn this many subjects a group.
const FEWEST_SUBJECTS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct LearningCurve {
    pub points: Vec<LearningPoint>,
    /// The effect size behind the theory.
    pub effect_size: f64,
    pub effect_size_source: EffectSizeSource,
    pub features: usize,
    /// The sizes at which a fit failed, each with the reason.
    pub skipped: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectSizeSource {
    Given,
    /// Estimated without bias from the whole table.
    Table,
    /// The table has too many features for that, so [`Forecast::expected_error_known_covariance`] was made to meet the
    /// last point. That point is then no test of the theory.
    LastPoint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LearningPoint {
    pub per_group: usize,
    /// The mean leave-one-out accuracy of studies of this size drawn from the table, at equal priors.
    pub accuracy: Estimate,
    pub theory: Forecast,
}

/// The curve for a cohort with one row for each subject.
pub fn learning_curve(
    cohort: &Cohort,
    settings: &Settings,
    effect_size: Option<f64>,
    progress: Progress,
) -> Result<LearningCurve> {
    // The theory counts subjects, and would take a patient's ROIs for independent ones.
    let (rows, patients) = (cohort.len(), cohort.counts().patients);
    require!(
        rows == patients,
        InvalidData,
        "a learning curve needs one row for each subject, and there are {rows} rows for {patients}; keep or average one each"
    );
    let parameters = as_parameters(cohort);
    let given = effect_size.map(|size| Plan::new(size, parameters.width())).transpose()?;
    let classes =
        [false, true].map(|label| (0..cohort.len()).filter(|&row| cohort.labels()[row] == label).collect::<Vec<_>>());
    let most = classes[0].len().min(classes[1].len());
    require!(most >= FEWEST_PER_GROUP, InvalidData, "a learning curve needs {FEWEST_PER_GROUP} subjects in each group");

    let settings = Settings { operating_point: OperatingPoint::Alpha(0.5), ..settings.clone() };
    let sizes = sizes(most);
    let total: usize = sizes.iter().map(|&size| 2 * size * fits(most, size)).sum();
    let done = AtomicUsize::new(0);
    let (mut accuracies, mut failures) = (Vec::new(), Vec::new());
    for size in sizes {
        let step = || progress.report((done.fetch_add(size, Ordering::Relaxed) + size) as f64 / total as f64);
        match accuracy(cohort, &settings, &classes, size, &step) {
            Ok(accuracy) => accuracies.push((size, accuracy)),
            Err(error) if size == most || error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => failures.push((size, error.to_string())),
        }
    }

    let (plan, effect_size_source) = match given {
        Some(plan) => (plan, EffectSizeSource::Given),
        None => estimated_plan(&parameters, most, accuracies[accuracies.len() - 1].1.value)?,
    };
    let point = |(per_group, accuracy)| Ok(LearningPoint { per_group, accuracy, theory: plan.forecast(per_group)? });
    Ok(LearningCurve {
        points: accuracies.into_iter().map(point).collect::<Result<_>>()?,
        effect_size: plan.effect_size(),
        effect_size_source,
        features: parameters.width(),
        skipped: failures,
    })
}

/// Evenly spaced in the logarithm.
fn sizes(most: usize) -> Vec<usize> {
    let growth = (most as f64 / FEWEST_PER_GROUP as f64).powf(1.0 / (MOST_SIZES - 1) as f64);
    let mut sizes: Vec<_> =
        (0..MOST_SIZES).map(|step| (FEWEST_PER_GROUP as f64 * growth.powi(step as i32)).round() as usize).collect();
    sizes.dedup();
    sizes
}

/// Fits for each class, at `size` of the `most` subjects a group that the table allows.
fn fits(most: usize, size: usize) -> usize {
    FEWEST_TESTS.div_ceil(most - size + 1).max(FEWEST_FITS).max(FEWEST_SUBJECTS / size)
}

/// Leaving one out of a study trains on `size` − 1 subjects of that one's class and `size` of the other. Any subject of
/// that class outside the training set could have been the one, so a single fit tests them all.
///
/// A calibrated method leaves one out of each class. With no signal, its offset would otherwise tell which class is short.
fn accuracy(
    cohort: &Cohort,
    settings: &Settings,
    classes: &[Vec<usize>; 2],
    size: usize,
    step: &(dyn Fn() -> Result<()> + Sync),
) -> Result<Estimate> {
    let trial = |index: usize| -> Result<Vec<(usize, bool)>> {
        step()?;
        let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
        rng.set_stream(((size as u64) << 32) + index as u64);
        let [mut own, mut other] = [index % 2, 1 - index % 2].map(|class| classes[class].clone());
        // Subjects take turns to be left out, so that all are tested even when only one can be.
        let left_out = own.swap_remove(index / 2 % own.len());
        own.shuffle(&mut rng);
        other.shuffle(&mut rng);
        own.insert(0, left_out);
        let mut tested: Vec<usize> = own.drain(..=own.len() - size).collect();
        if settings.plain {
            other.truncate(size);
        } else {
            tested.extend(other.drain(size - 1..));
        }
        let trained = own.iter().chain(&other).map(|&row| (row, 1 + row, [row]));
        let study = cohort.gather(tested.iter().map(|&row| (row, 0, [row])).chain(trained));
        let evidence = cross_validate(&study, settings, &Folds::only(0), Progress::NONE)?.evidence();
        Ok(tested
            .into_iter()
            .zip(evidence)
            .map(|(row, evidence)| (row, (evidence > 0.0) == cohort.labels()[row]))
            .collect())
    };
    let trials = 2 * fits(classes[0].len().min(classes[1].len()), size);
    let outcomes: Vec<_> = (0..trials).into_par_iter().map(trial).collect();
    let (mut tallies, mut by_fit) = (vec![[0.0; 2]; cohort.len()], Vec::new());
    for outcome in outcomes {
        let outcome = outcome?;
        outcome.iter().for_each(|&(row, right)| tallies[row][usize::from(right)] += 1.0);
        by_fit.push(outcome.iter().filter(|(_, right)| *right).count() as f64 / outcome.len() as f64);
    }
    let resamples = Resamples { patients: cohort.len(), count: 500, seed: settings.seed };
    let [Estimate { value, low, high }] = resamples.estimate(|drawn| {
        let share_right = |rows: &Vec<usize>| {
            let [wrong, right] =
                [0, 1].map(|kind| rows.iter().map(|&row| drawn[row] * tallies[row][kind]).sum::<f64>());
            right / (right + wrong)
        };
        [classes.iter().map(share_right).sum::<f64>() / 2.0]
    });
    // The doubt from drawing only so many studies adds to that from having only so many subjects.
    let reach = |end: f64| (end - value).hypot(NORMAL_97_5 * (variance(&by_fit) / trials as f64).sqrt());
    Ok(Estimate { value, low: (value - reach(low)).clamp(0.0, 1.0), high: (value + reach(high)).clamp(0.0, 1.0) })
}

fn estimated_plan(cohort: &Cohort, per_group: usize, accuracy: f64) -> Result<(Plan, EffectSizeSource)> {
    let plan = |size: f64| Plan::new(size.min(MAX_EFFECT_SIZE), cohort.width());
    if let Ok(pilot) = Pilot::estimate(cohort.values(), cohort.width(), cohort.labels()) {
        return Ok((plan(pilot.effect_size)?, EffectSizeSource::Table));
    }
    let falls_short = |size| plan(size).is_ok_and(|plan| 1.0 - plan.error_with_known_covariance(per_group) < accuracy);
    Ok((plan(bisect(0.0, MAX_EFFECT_SIZE, falls_short))?, EffectSizeSource::LastPoint))
}

impl std::fmt::Display for EffectSizeSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Given => "given",
            Self::Table => "estimated from the table",
            Self::LastPoint => "fitted to the last point",
        })
    }
}
