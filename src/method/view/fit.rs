//! Chooses the columns or axes of a view.

use super::View;
use crate::Result;
use crate::cohort::Cohort;
use crate::method::classes::Classes;
use crate::numeric::lanes::Padded;
use crate::numeric::linalg::{add_scaled, inner, principal_axes};
use crate::numeric::summary::{greatest, variance};
use nalgebra::DMatrix;
use std::collections::BTreeMap;

impl View {
    /// This view of some `columns`, as a view of all `width` of them.
    pub fn among(self, columns: &[usize], width: usize) -> Self {
        let widened = |axis: &Padded| Padded::scattered(width, columns.iter().copied().zip(axis.iter().copied()));
        match self {
            view if columns.len() == width => view,
            Self::All => Self::Columns(columns.to_vec()),
            Self::Columns(own) => Self::Columns(own.into_iter().map(|column| columns[column]).collect()),
            Self::Axes(axes) => Self::Axes(axes.iter().map(widened).collect()),
        }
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
    /// A column counts by the share of it that was `measured`, since its gaps were drawn from the label.
    pub fn strongest_columns(cohort: &Cohort, measured: &[f64], count: usize) -> Vec<usize> {
        let classes = Classes::of(cohort);
        let (difference, variances) = (classes.difference(), classes.variances());
        let strength = |feature: usize| measured[feature] * difference[feature].powi(2) / variances[feature];
        let strengths: Vec<f64> = (0..cohort.width()).map(strength).collect();
        let (mut columns, mut taken) = (Vec::new(), Vec::<Vec<f64>>::new());
        for feature in greatest(&strengths, 20 * count) {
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
