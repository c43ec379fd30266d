//! Turns a cohort into limits.

mod spread;

pub use spread::Spread;

use super::{Distance, Guard, Relation, Spacing, rules};
use crate::Result;
use crate::cohort::Cohort;
use crate::method::NARROW;
use crate::method::classes::Classes;
use crate::method::population::Shape;
use crate::numeric::lanes::{Padded, dispatch, padded};
use crate::numeric::linalg::{Cholesky, add_scaled, inner, toward_diagonal};
use crate::numeric::summary::{extremes, quantile, variance};
use fearless_simd::Level;
use nalgebra::DMatrix;

/// The training ROIs. The model's columns start with the numbers.
pub struct Training<'a> {
    pub raw: &'a Cohort,
    /// Where each number lies among the columns of `raw`.
    pub numbers: &'a [usize],
    /// The model's columns, transformed and filled.
    pub standard: &'a Cohort,
    /// The numbers by which the ROIs of one patient are compared; none if the model judges each alone.
    pub compared: &'a [usize],
    pub needs_coordinates: bool,
}

impl Guard {
    pub fn fit(Training { raw, numbers, standard, compared, needs_coordinates }: Training) -> Result<Self> {
        let spreads = numbers.iter().map(|&column| Spread::of(raw.measured(column)));
        let (limits, is_size): (Vec<_>, Vec<_>) =
            spreads.map(|spread| (spread.limits(numbers.len()), spread.is_size)).unzip();
        let sizes: Vec<usize> = (0..numbers.len()).filter(|&feature| is_size[feature]).collect();
        let classes = Classes::of(standard);
        Ok(Self {
            rungs: rules::rungs(numbers.len(), rules::WIDE_FACTOR, rules::SEVERAL_FACTOR),
            codes: rules::CODES.into(),
            most_zeros: rules::most_zeros(numbers.len(), limits.iter().filter(|limits| limits.shuns_zero).count()),
            limits,
            relations: relations(raw, numbers, &sizes),
            novelty: (!numbers.is_empty()).then(|| novelty(&classes, numbers.len())).transpose()?,
            strangeness: strangeness(&classes, numbers.len(), compared)?,
            spacing: needs_coordinates.then(|| spacing(raw)).flatten(),
        })
    }
}

fn unlimited(classes: &Classes, shape: Shape) -> Distance {
    let width = shape.scales.len();
    let half_difference = classes.difference().iter().take(width).map(|difference| difference / 2.0).collect();
    Distance { centre: classes.midpoint().into_iter().take(width).collect(), half_difference, shape, limit: 0.0 }
}

/// With the limit that training's own `distances`, of `freedom` features and so many patients, call for.
fn limited(distance: Distance, mut distances: Vec<f64>, freedom: usize, patients: usize) -> Distance {
    let usual = quantile(&mut distances, rules::ORDINARY_SHARE).max(rules::chance_distance(freedom));
    Distance { limit: usual * rules::allowance(freedom, distance.shape.factors.len(), patients), ..distance }
}

fn novelty(classes: &Classes, width: usize) -> Result<Distance> {
    let cohort = classes.cohort;
    let distance =
        unlimited(classes, Shape::fit(width, cohort.len(), classes.freedom(), |row, f| classes.residual(row, f))?);
    let (yardstick, mut offset) = (distance.yardstick(), vec![0.0; padded(width)]);
    let of_row = |row: &[f64]| {
        let row: Padded = row[..width].iter().copied().collect();
        dispatch!(Level::new(), simd => yardstick.to_nearer_class(simd, row.whole(), &mut offset))
    };
    let distances = cohort.rows().map(of_row).collect();
    Ok(limited(distance, distances, width, cohort.counts().patients))
}

/// From the differences between two rows of an exam, in which all that its ROIs have in common cancels.
fn strangeness(classes: &Classes, width: usize, compared: &[usize]) -> Result<Option<Distance>> {
    let cohort = classes.cohort;
    let several = || cohort.exams().iter().filter(|exam| exam.rows.len() > 1);
    let pairs: Vec<(usize, usize)> = several()
        .flat_map(|exam| exam.rows.clone().map(move |row| (row, exam)))
        .map(|(row, exam)| {
            // Half an exam away, since a table may list neighbours together.
            let (start, count) = (exam.rows.start, exam.rows.len());
            (row, start + (row - start + count / 2) % count)
        })
        .collect();
    let freedom = pairs.len() - several().count();
    if compared.is_empty() || freedom < rules::DIFFERENCES_PER_FEATURE * compared.len().min(NARROW) {
        return Ok(None);
    }
    let change = |pair: usize, f: usize| {
        (classes.residual(pairs[pair].0, compared[f]) - classes.residual(pairs[pair].1, compared[f])) / 2f64.sqrt()
    };
    let Shape { scales, factors } = Shape::fit(compared.len(), pairs.len(), pairs.len() as f64, change)?;
    let widened = |values: &Padded| Padded::scattered(width, compared.iter().copied().zip(values.iter().copied()));
    let distance =
        unlimited(classes, Shape { scales: widened(&scales), factors: factors.iter().map(widened).collect() });

    let (yardstick, mut offset, mut distances) = (distance.yardstick(), vec![0.0; padded(width)], Vec::new());
    for exam in several() {
        let rows: Vec<Padded> =
            exam.rows.clone().map(|row| cohort.row(row)[..width].iter().copied().collect()).collect();
        let (mut mean, count) = (vec![0.0; padded(width)], rows.len() as f64);
        rows.iter().for_each(|row| add_scaled(&mut mean, count.recip(), row));
        for row in &rows {
            distances.push(
                dispatch!(Level::new(), simd => yardstick.to_others(simd, row.whole(), (&mean, count), &mut offset)),
            );
        }
    }
    Ok(Some(limited(distance, distances, compared.len(), several().count())))
}

/// A relation for each of `sizes`, which are places in `numbers`.
fn relations(cohort: &Cohort, numbers: &[usize], sizes: &[usize]) -> Vec<Relation> {
    if sizes.len() < 2 || numbers.len() > NARROW {
        return Vec::new();
    }
    let rows = cohort.rows().map(|row| sizes.iter().map(|&size| row[numbers[size]].ln()).collect::<Vec<f64>>());
    let logs: Vec<f64> = rows.filter(|logs| logs.iter().all(|log| log.is_finite())).flatten().collect();
    let mut logs = DMatrix::from_vec(sizes.len(), logs.len() / sizes.len(), logs);
    let (count, centre) = (logs.ncols(), logs.column_mean());
    logs.column_iter_mut().for_each(|mut row| row -= &centre);
    let covariance = toward_diagonal(&(&logs * logs.transpose() / count as f64), rules::SIZE_SHRINKAGE);
    let Some(factor) = Cholesky::new(covariance).ok().filter(|_| count >= rules::ROWS_PER_SIZE * sizes.len()) else {
        return Vec::new();
    };
    let precision = factor.inverse();
    let relation = |(index, &feature): (usize, &usize)| {
        let own = precision.column(index) / precision[(index, index)];
        let deviation = precision[(index, index)].sqrt().recip();
        // The second largest, so that one slip in training sets no limit.
        let largest = quantile(logs.tr_mul(&own).abs().as_mut_slice(), 1.0 - 1.0 / (count - 1) as f64);
        Relation {
            feature,
            weights: Padded::scattered(numbers.len(), sizes.iter().copied().zip(own.iter().copied())),
            intercept: inner(own.as_slice(), centre.as_slice()),
            deviation,
            suspect: rules::suspect_residual(deviation, largest),
            impossible: rules::impossible_residual(deviation, largest),
        }
    };
    sizes.iter().enumerate().map(relation).collect()
}

/// `None` unless some exam has two ROIs apart.
fn spacing(cohort: &Cohort) -> Option<Spacing> {
    let exams = || cohort.exams().iter().filter_map(|exam| cohort.patient(exam).xyz_mm);
    let whole_numbers = exams().any(|xyz| xyz.len() > 3 && Spacing::is_whole(xyz));
    let mut fitted = Spacing { typical: 0.0, ordinary: [[0.0; 2]; 3], possible: [[0.0; 2]; 3], whole_numbers };
    for (size, closest) in rules::IMPOSSIBLY_CLOSE.into_iter().enumerate() {
        let len = 3 * (size + 2);
        let runs = exams().flat_map(|xyz| xyz.chunks_exact(len).chain((xyz.len() > len).then_some(xyz)));
        let spreads: Vec<f64> = runs.map(Spacing::of).collect();
        let mut logs: Vec<f64> = spreads.iter().filter(|&&spread| spread > 0.0).map(|spread| spread.ln()).collect();
        if size > 0 && logs.len() < rules::ENOUGH_SPREADS {
            (fitted.ordinary[size], fitted.possible[size]) = (fitted.ordinary[size - 1], fitted.possible[size - 1]);
            continue;
        } else if logs.is_empty() {
            return None;
        }
        let (least, greatest) = extremes(&logs);
        let slack = rules::spacing_slack(variance(&logs).sqrt(), logs.len());
        let far = (greatest + slack + rules::FAR_SLACK).exp();
        let coincide = spreads.len() - logs.len() >= rules::REPEATED;
        fitted.ordinary[size] = [(quantile(&mut logs, rules::CLOSE_SHARE) - slack).exp(), far];
        fitted.possible[size] =
            [if coincide { 0.0 } else { (least - slack).exp() / closest }, far * rules::IMPOSSIBLY_FAR];
        if size == 0 {
            fitted.typical = quantile(&mut logs, 0.5).exp();
        }
    }
    Some(fitted)
}
