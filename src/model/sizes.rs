//! How the size-like features of an ROI go together. A volume in millilitres can look ordinary alone, but not beside
//! a diameter in millimetres.

use crate::cohort::Cohort;
use crate::method::NARROW;
use crate::numeric::lanes::{LANES, Padded, dot, ln, load, starts, store};
use crate::numeric::linalg::{inner, toward_diagonal};

use fearless_simd::{Simd, prelude::*};
use nalgebra::DMatrix;

/// Fewer complete rows than this, for each size, show no relation that could be trusted.
const ROWS_PER_SIZE: usize = 10;

/// The regression of one size's logarithm on those of the others.
#[derive(Clone, Debug)]
pub struct Relation {
    pub feature: usize,
    /// `weights` · ln(row) − `intercept` is the residual. The feature's own weight is 1.
    pub weights: Padded,
    pub intercept: f64,
    /// The residual's standard deviation.
    pub deviation: f64,
    /// The largest residual of training.
    pub largest: f64,
}

/// A relation for each of `sizes`, which are features of the model; `columns` places those in the cohort.
pub fn relations(cohort: &Cohort, columns: &[usize], sizes: &[usize]) -> Vec<Relation> {
    if sizes.len() < 2 || columns.len() > NARROW {
        return Vec::new();
    }
    let rows = cohort.rows().map(|row| sizes.iter().map(|&size| row[columns[size]].ln()).collect::<Vec<f64>>());
    let logs: Vec<f64> = rows.filter(|logs| logs.iter().all(|log| log.is_finite())).flatten().collect();
    let mut logs = DMatrix::from_vec(sizes.len(), logs.len() / sizes.len(), logs);
    let (count, centre) = (logs.ncols(), logs.column_mean());
    logs.column_iter_mut().for_each(|mut row| row -= &centre);
    let covariance = toward_diagonal(&(&logs * logs.transpose() / count as f64), 1e-4);
    let Some(factor) = covariance.cholesky().filter(|_| count >= ROWS_PER_SIZE * sizes.len()) else {
        return Vec::new();
    };
    let precision = factor.inverse();
    let relation = |(index, &feature): (usize, &usize)| {
        let own = precision.column(index) / precision[(index, index)];
        let weight = |feature: usize| sizes.iter().position(|&size| size == feature).map_or(0.0, |at| own[at]);
        Relation {
            feature,
            weights: (0..columns.len()).map(weight).collect(),
            intercept: inner(own.as_slice(), centre.as_slice()),
            deviation: precision[(index, index)].sqrt().recip(),
            largest: logs.tr_mul(&own).amax(),
        }
    };
    sizes.iter().enumerate().map(relation).collect()
}

impl Relation {
    pub fn is_sound(&self, width: usize) -> bool {
        self.feature < width && self.weights.len() == width && width <= NARROW && self.deviation > 0.0
    }

    /// The residual at which a value is suspect.
    pub fn suspect(&self) -> f64 {
        (6.0 * self.deviation).max(1.2 * self.largest).max(1.0)
    }

    /// The residual at which it cannot be in the same units. The least slip of unit is about tenfold.
    pub fn impossible(&self) -> f64 {
        (9.0 * self.deviation).max(2.0 * self.largest).max(1.6)
    }
}

/// Lowers each of `least` to the size of its relation's residual in a padded row, unless a size is missing or not positive.
#[inline(always)]
pub fn lower_residuals<S: Simd>(simd: S, relations: &[Relation], row: &[f64], least: &mut [f64]) {
    if relations.iter().all(|relation| row[relation.feature] > 0.0) {
        let mut logs = [0.0; NARROW.next_multiple_of(LANES)];
        for at in starts(row.len()) {
            let values = load(simd, row, at);
            store(values.simd_gt(0.0).select(ln(values), fearless_simd::f64x8::splat(simd, 0.0)), &mut logs, at);
        }
        for (relation, least) in relations.iter().zip(least) {
            *least = least.min((dot(simd, &relation.weights, &logs[..row.len()]) - relation.intercept).abs());
        }
    }
}
