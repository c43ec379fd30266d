//! How a method sees a table that is too wide for it: a few of the columns, or a few combinations of all.

use super::Sample;
use super::classes::Classes;
use crate::Result;
use crate::cohort::Cohort;
use crate::numeric::lanes::{Padded, dot, padded};
use crate::numeric::linalg::{add_scaled, inner, principal_axes};
use crate::numeric::refill;
use crate::numeric::summary::variance;
use fearless_simd::dispatch;
use nalgebra::DMatrix;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub enum View {
    All,
    Columns(Vec<usize>),
    Axes(Vec<Padded>),
}

/// Holds the rows that a view gives.
#[derive(Default)]
pub struct Viewed {
    pub values: Vec<f64>,
    gaps: Vec<bool>,
}

impl View {
    /// How many features a method sees, of a table with `width`.
    pub fn width(&self, width: usize) -> usize {
        match self {
            Self::All => width,
            Self::Columns(columns) => columns.len(),
            Self::Axes(axes) => axes.len(),
        }
    }

    pub fn is_sound(&self, width: usize) -> bool {
        match self {
            Self::All => true,
            Self::Columns(columns) => !columns.is_empty() && columns.iter().all(|&column| column < width),
            Self::Axes(axes) => !axes.is_empty() && axes.iter().all(|axis| axis.len() == width),
        }
    }

    #[inline]
    pub fn of<'a>(&self, sample: &Sample<'a>, viewed: &'a mut Viewed) -> Result<Sample<'a>> {
        if let Self::All = self {
            return Ok(*sample);
        }
        let width = self.width(sample.width);
        refill(&mut viewed.values, sample.count * padded(width), 0.0)?;
        refill(&mut viewed.gaps, viewed.values.len(), false)?;
        let rows = viewed.values.chunks_exact_mut(padded(width)).zip(viewed.gaps.chunks_exact_mut(padded(width)));
        for (roi, (values, gaps)) in rows.enumerate() {
            let row = sample.row(roi);
            match self {
                Self::All => {}
                Self::Columns(columns) => {
                    for (at, &column) in columns.iter().enumerate() {
                        (values[at], gaps[at]) = (row[column], sample.is_missing(roi, column));
                    }
                }
                Self::Axes(axes) => dispatch!(sample.level, simd => {
                    for (value, axis) in values.iter_mut().zip(axes) {
                        *value = dot(simd, axis, row);
                    }
                }),
            }
        }
        Ok(Sample { width, values: &viewed.values, gaps: &viewed.gaps, ..*sample })
    }

    /// Takes a feature's `value` out of a row as this view gave it. False if the view does not use that feature.
    pub fn remove(&self, feature: usize, value: f64, viewed: &mut [f64]) -> bool {
        match self {
            Self::All => viewed[feature] = 0.0,
            Self::Columns(columns) => match columns.iter().position(|&column| column == feature) {
                Some(at) => viewed[at] = 0.0,
                None => return false,
            },
            Self::Axes(axes) => viewed.iter_mut().zip(axes).for_each(|(out, axis)| *out -= axis[feature] * value),
        }
        true
    }

    /// The leading principal axes within the classes, and the part of the class difference that they miss.
    /// It also gives the cohort on those axes.
    pub fn principal(cohort: &Cohort, count: usize) -> Result<(Self, Cohort)> {
        let classes = Classes::of(cohort);
        let residuals = DMatrix::from_fn(cohort.width(), cohort.len(), |feature, row| classes.residual(row, feature));
        let (variances, axes) = principal_axes(&residuals, count - 1)?;
        drop(residuals);
        let beyond = |mut vector: Vec<f64>| {
            for axis in axes.as_slice().chunks_exact(cohort.width()) {
                let along = inner(axis, &vector);
                add_scaled(&mut vector, -along, axis);
            }
            vector
        };
        let missed = beyond(classes.difference().as_slice().to_vec());
        let along_missed = held_out_projection(&classes, &missed, beyond);

        // One scale for all the principal axes, so that a ridge penalty means on them what it does on the features.
        let scale = (variances.len() as f64 / variances.iter().sum::<f64>().max(1e-12)).sqrt();
        let missed_scale = (variance(&along_missed) + 1e-12).sqrt().recip();
        let mut scaled: Vec<Padded> = axes.column_iter().map(|axis| axis.iter().map(|v| v * scale).collect()).collect();
        let mut values = Vec::new();
        for (row, along) in cohort.rows().zip(along_missed) {
            values.extend(scaled.iter().map(|axis| inner(axis, row)).chain([along * missed_scale]));
        }
        scaled.push(missed.iter().map(|value| value * missed_scale).collect());
        let names = (1..=scaled.len()).map(|axis| format!("axis {axis}")).collect();
        Ok((Self::Axes(scaled), cohort.with_values(names, values)))
    }

    /// Up to `count` columns that best tell the classes apart one at a time, passing over near copies.
    pub fn strongest_columns(cohort: &Cohort, count: usize) -> Vec<usize> {
        let classes = Classes::of(cohort);
        let (difference, variances) = (classes.difference(), classes.variances());
        let strength = |feature: usize| difference[feature].powi(2) / variances[feature];
        let mut order: Vec<usize> = (0..cohort.width()).collect();
        order.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        let (mut columns, mut taken) = (Vec::new(), Vec::<Vec<f64>>::new());
        for feature in order.into_iter().take(20 * count) {
            let scale = (variances[feature] * classes.freedom()).sqrt().recip();
            let unit: Vec<f64> = (0..cohort.len()).map(|row| classes.residual(row, feature) * scale).collect();
            if columns.len() < count && taken.iter().all(|other| inner(other, &unit).abs() < 0.9) {
                columns.push(feature);
                taken.push(unit);
            }
        }
        columns
    }
}

/// Each row's place along `difference` as that would be without the row's own patient. Among many features a row
/// lies on its class's side of a difference that it helped to make, and a method would take that for signal.
fn held_out_projection(classes: &Classes, difference: &[f64], beyond: impl Fn(Vec<f64>) -> Vec<f64>) -> Vec<f64> {
    let cohort = classes.cohort;
    let mut patients = BTreeMap::<usize, Vec<usize>>::new();
    cohort.exams().iter().for_each(|exam| patients.entry(exam.patient).or_default().extend(exam.rows.clone()));
    let midpoint = classes.midpoint();
    let mut projected = vec![0.0; cohort.len()];
    for rows in patients.values() {
        let (mut without, mut middle) = (classes.difference().as_slice().to_vec(), midpoint.clone());
        for (class, sign) in [(0, -1.0), (1, 1.0)] {
            let own = rows.iter().filter(|&&row| usize::from(cohort.labels()[row]) == class);
            let others = (classes.counts[class] - own.clone().count() as f64).max(1.0);
            for &row in own {
                let residual: Vec<f64> = (0..cohort.width()).map(|feature| classes.residual(row, feature)).collect();
                add_scaled(&mut without, -sign / others, &residual);
                add_scaled(&mut middle, -0.5 / others, &residual);
            }
        }
        let without = beyond(without);
        let shift = inner(difference, &midpoint) - inner(&without, &middle);
        rows.iter().for_each(|&row| projected[row] = inner(&without, cohort.row(row)) + shift);
    }
    projected
}
