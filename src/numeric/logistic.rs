//! Logistic regression with ridge penalties that are set by Laplace evidence (MacKay, 1992).
//!
//! Rows of one cluster can be taken as correlated, as in Liang and Zeger (1986), so that a term which is constant
//! within clusters is not credited with the evidence of all their rows.

use super::linalg::{Cholesky, add_scaled, inner, outer_sum};
use super::special::{sigmoid, softplus};
use crate::Result;
use nalgebra::{DMatrix, DVector};
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

const MOST_STEPS: usize = 30;
/// The penalties need about this many steps to settle.
const LEAST_STEPS: usize = 6;
/// A step that gains fewer nats than this ends the fit.
const SETTLED_NATS: f64 = 0.02;
/// A step is halved at most this many times.
const MOST_HALVINGS: usize = 20;
/// The prior precision of a coefficient that no ridge covers.
const LOOSE: f64 = 0.05;
/// How many coefficients' worth of evidence hold a family's penalty where it started.
const INERTIA: f64 = 2.0;
/// A higher working correlation would fit little but the differences within clusters.
const MOST_CORRELATION: f64 = 0.6;

/// A family of like terms.
pub struct Ridge {
    pub groups: Vec<Range<usize>>,
    /// Where the penalty starts, and stays if the rows say nothing of it.
    pub precision: f64,
    /// Each group has a penalty of its own, and for each of its coefficients this many coefficients' worth of evidence
    /// pull that toward the family's. `None` fixes the penalty.
    pub kinship: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub label: bool,
    pub weight: f64,
    /// What the log odds are when every coefficient is 0.
    pub offset: f64,
    pub cluster: usize,
}

impl Row {
    pub fn new(label: bool, weight: f64) -> Self {
        Self { label, weight, offset: 0.0, cluster: 0 }
    }
}

pub struct Regression {
    size: usize,
    terms: Vec<f64>,
    rows: Vec<Row>,
    /// Each cluster's place among those seen.
    clusters: BTreeMap<usize, usize>,
    bound: Option<(usize, RangeInclusive<f64>)>,
    /// The share of the clusters' measured correlation that the fit allows for.
    allowance: f64,
}

#[derive(Clone)]
pub struct Solution {
    pub coefficients: DVector<f64>,
    pub covariance: DMatrix<f64>,
    penalties: DVector<f64>,
    correlation: f64,
}

/// Which rows a fit may see.
pub type Kept<'a> = &'a (dyn Fn(usize) -> bool + Sync);

impl Regression {
    pub fn new(size: usize) -> Self {
        Self { size, terms: Vec::new(), rows: Vec::new(), clusters: BTreeMap::new(), bound: None, allowance: 0.0 }
    }

    pub fn bounded(self, term: usize, bounds: RangeInclusive<f64>) -> Self {
        Self { bound: Some((term, bounds)), ..self }
    }

    /// Allows for this share of the correlation that the clusters show.
    pub fn clustered(self, allowance: f64) -> Self {
        Self { allowance, ..self }
    }

    pub fn push(&mut self, terms: &[f64], row: Row) {
        self.terms.extend_from_slice(terms);
        let next = self.clusters.len();
        self.rows.push(Row { cluster: *self.clusters.entry(row.cluster).or_insert(next), ..row });
    }

    fn terms(&self, row: usize) -> &[f64] {
        &self.terms[row * self.size..][..self.size]
    }

    pub fn log_odds(&self, row: usize, coefficients: &DVector<f64>) -> f64 {
        self.rows[row].offset + inner(self.terms(row), coefficients.as_slice())
    }

    pub fn fit(&self, ridges: &[Ridge]) -> Result<Solution> {
        self.fit_to(&|_| true, ridges)
    }

    pub fn fit_to(&self, kept: Kept, ridges: &[Ridge]) -> Result<Solution> {
        let rows: Vec<usize> = (0..self.rows.len()).filter(|&row| kept(row)).collect();
        let mut penalties = DVector::from_element(self.size, LOOSE);
        for ridge in ridges {
            ridge.groups.iter().cloned().flatten().for_each(|term| penalties[term] = ridge.precision);
        }
        let coefficients = DVector::zeros(self.size);
        let mut solution = Solution { coefficients, covariance: DMatrix::zeros(0, 0), penalties, correlation: 0.0 };
        for round in 1..=MOST_STEPS {
            if self.step(&rows, &mut solution)? < SETTLED_NATS && round >= LEAST_STEPS {
                break;
            }
            if round > 1 {
                ridges.iter().for_each(|ridge| ridge.update(&mut solution));
                solution.correlation = self.correlation(&rows, &solution.coefficients);
            }
        }
        Ok(solution)
    }

    /// The coefficients that the kept rows alone would give under the same penalties, by Newton steps from those of all.
    pub fn refit(&self, kept: Kept, whole: &Solution, steps: usize) -> Result<DVector<f64>> {
        let (rows, mut solution) = ((0..self.rows.len()).filter(|&row| kept(row)).collect::<Vec<_>>(), whole.clone());
        (0..steps).try_for_each(|_| self.step(&rows, &mut solution).map(drop))?;
        Ok(solution.coefficients)
    }

    /// One Newton step. It gives about twice the nats gained.
    fn step(&self, rows: &[usize], solution: &mut Solution) -> Result<f64> {
        let Solution { coefficients, covariance, penalties, correlation } = solution;
        let scores: Vec<f64> = rows.iter().map(|&row| self.log_odds(row, coefficients)).collect();
        let (information, slope, independent_slope) = self.information(rows, &scores, *correlation);
        let gradient = &slope - penalties.component_mul(coefficients);
        *covariance = Cholesky::new(information + DMatrix::from_diagonal(penalties))?.inverse();
        let mut step = &*covariance * &gradient;
        // The Newton step under the constraint, if the free one would cross a bound.
        if let Some((term, bounds)) = &self.bound {
            let target = coefficients[*term] + step[*term];
            let excess = target - target.clamp(*bounds.start(), *bounds.end());
            step.axpy(-excess / covariance[(*term, *term)], &covariance.column(*term), 1.0);
        }

        // Correlated rows have no likelihood, so the step is held against that of independent ones, tilted to match.
        let tilt = (slope - independent_slope).dot(&step);
        let changes: Vec<f64> = rows.iter().map(|&row| inner(self.terms(row), step.as_slice())).collect();
        let loss = |share: f64| {
            let misfit = |(&row, (score, change)): (&usize, (&f64, &f64))| {
                let (Row { label, weight, .. }, score) = (self.rows[row], score + share * change);
                weight * softplus(if label { -score } else { score })
            };
            let moved = &*coefficients + &step * share;
            let penalty = moved.component_mul(&moved).dot(penalties) / 2.0;
            rows.iter().zip(scores.iter().zip(&changes)).map(misfit).sum::<f64>() + penalty - share * tilt
        };
        let before = loss(0.0);
        let mut shares = (0..MOST_HALVINGS as i32).map(|halvings| 0.5f64.powi(halvings));
        step *= shares.find(|&share| loss(share) <= before).unwrap_or(0.0);
        *coefficients += &step;
        if let Some((term, bounds)) = &self.bound {
            coefficients[*term] = coefficients[*term].clamp(*bounds.start(), *bounds.end());
        }
        Ok(step.dot(&gradient))
    }

    /// The information and the slope of the log likelihood, and the slope that independent rows would have.
    fn information(
        &self,
        rows: &[usize],
        scores: &[f64],
        correlation: f64,
    ) -> (DMatrix<f64>, DVector<f64>, DVector<f64>) {
        let risks: Vec<f64> = scores.iter().map(|&score| bounded_risk(score)).collect();
        let mut slope = DVector::zeros(self.size);
        let information = outer_sum(self.size, rows.len(), |at, out| {
            let (Row { label, weight, .. }, risk, terms) = (self.rows[rows[at]], risks[at], self.terms(rows[at]));
            add_scaled(slope.as_mut_slice(), weight * (f64::from(label) - risk), terms);
            let root = (weight * risk * (1.0 - risk)).sqrt();
            out.iter_mut().zip(terms).for_each(|(out, term)| *out = root * term);
        });
        if correlation == 0.0 {
            return (information, slope.clone(), slope);
        }
        // The inverse of an exchangeable correlation is (I − c·11ᵀ)/(1 − ρ), with c = ρ/(1 + (n − 1)ρ).
        let mut sums = DMatrix::<f64>::zeros(self.size, self.clusters.len());
        let (mut sizes, mut misses) = (vec![0.0; self.clusters.len()], DVector::zeros(self.clusters.len()));
        for (&row, risk) in rows.iter().zip(risks) {
            let (Row { label, weight, cluster, .. }, deviation) = (self.rows[row], (risk * (1.0 - risk)).sqrt());
            add_scaled(
                &mut sums.as_mut_slice()[cluster * self.size..][..self.size],
                weight * deviation,
                self.terms(row),
            );
            sizes[cluster] += weight;
            misses[cluster] += weight * (f64::from(label) - risk) / deviation;
        }
        for (cluster, size) in sizes.into_iter().enumerate() {
            let root = (correlation / (1.0 + (size - 1.0) * correlation)).sqrt();
            sums.column_mut(cluster).scale_mut(root);
            misses[cluster] *= root;
        }
        let within = 1.0 - correlation;
        ((information - &sums * sums.transpose()) / within, (&slope - sums * misses) / within, slope)
    }

    /// The working correlation, by the moments of the residuals.
    fn correlation(&self, rows: &[usize], coefficients: &DVector<f64>) -> f64 {
        if self.allowance == 0.0 {
            return 0.0;
        }
        // For each cluster: its size, and the sum and the sum of squares of its misses and of their deviations.
        let mut moments = vec![[0.0; 5]; self.clusters.len()];
        for &row in rows {
            let (Row { label, weight, cluster, .. }, risk) =
                (self.rows[row], bounded_risk(self.log_odds(row, coefficients)));
            let (miss, variance) = (f64::from(label) - risk, risk * (1.0 - risk));
            add_scaled(&mut moments[cluster], weight, &[1.0, miss, miss * miss, variance.sqrt(), variance]);
        }
        let across =
            |at: usize| moments.iter().map(|m| (m[at] * m[at] - m[at + 1]) / (m[0] - 1.0).max(1.0)).sum::<f64>();
        if across(3) > 1e-6 { self.allowance * (across(1) / across(3)).clamp(0.0, MOST_CORRELATION) } else { 0.0 }
    }
}

/// Short of 0 and 1, since a miss is divided by its standard deviation.
fn bounded_risk(score: f64) -> f64 {
    sigmoid(score.clamp(-30.0, 30.0))
}

impl Ridge {
    /// Terms that each have the same fixed penalty.
    pub fn fixed(terms: Range<usize>, precision: f64) -> Self {
        Self { groups: vec![terms], precision, kinship: None }
    }

    /// A penalty is the number of coefficients that the rows determine, over their sum of squares.
    fn update(&self, Solution { coefficients, covariance, penalties, .. }: &mut Solution) {
        let Some(kinship) = self.kinship else { return };
        let tally = |group: &Range<usize>| {
            let determined = group.clone().map(|term| 1.0 - penalties[term] * covariance[(term, term)]);
            (determined.sum::<f64>().max(0.0), group.clone().map(|term| coefficients[term].powi(2)).sum::<f64>())
        };
        let tallies: Vec<(f64, f64)> = self.groups.iter().map(tally).collect();
        let (determined, squares) = tallies.iter().fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
        let family = (determined + INERTIA) / (squares + INERTIA / self.precision);
        for (group, (determined, squares)) in self.groups.iter().zip(tallies) {
            let kin = kinship * group.len() as f64;
            let penalty = (determined + kin) / (squares + kin / family);
            group.clone().for_each(|term| penalties[term] = penalty.max(LOOSE));
        }
    }
}
