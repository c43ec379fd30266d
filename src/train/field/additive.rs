//! The additive learner: a ridge logistic regression on an ROI's columns, their bumps, and its context.

use super::design::{Basis, Design, axes};
use crate::Result;
use crate::cohort::spans;
use crate::method::NARROW;
use crate::method::bumps::basis::{self as bumps, CENTRES};
use crate::method::bumps::{Bump, smooth_sum};
use crate::method::linear::Linear;
use crate::numeric::lanes::{Padded, dispatch, padded};
use crate::numeric::linalg::{add_scaled, inner};
use crate::numeric::logistic::{Regression, Ridge};
use fearless_simd::Level;
use std::ops::Range;

/// Where the penalty of each family of terms starts.
const NUMBER_PRECISION: f64 = 4.0;
const AXIS_PRECISION: f64 = 4.0;
const BINARY_PRECISION: f64 = 2.0;
const BUMP_PRECISION: f64 = 10.0;
const CONTEXT_PRECISION: f64 = 10.0;
/// Among many numbers, each is likely to say less.
const WIDE_NUMBER_PRECISION: f64 = 20.0;
/// See [`Ridge::kinship`]. Penalties that are free to differ follow the noise.
const KINSHIP: Option<f64> = Some(10.0);
/// The share of a patient's correlation that the fit allows for. All of it would neglect differences between patients.
const ALLOWANCE: f64 = 0.5;
/// A family of more columns than this is seen through [`AXES`] principal axes, since a fit costs their square.
const MOST_COLUMNS: usize = 96;
const AXES: usize = 48;

pub struct Additive {
    pub linear: Linear,
    pub bumps: Vec<Bump>,
}

enum Term {
    Column(usize),
    Axis(Padded),
}

/// The linear terms, which follow the intercept.
#[derive(Default)]
struct Terms {
    terms: Vec<Term>,
    ridges: Vec<Ridge>,
}

impl Terms {
    /// Adds a family. Each of the `groups`, which are places in it, has a penalty of its own.
    fn add(&mut self, terms: impl IntoIterator<Item = Term>, groups: Vec<Range<usize>>, precision: f64) {
        let start = 1 + self.terms.len();
        self.terms.extend(terms);
        let groups = groups.into_iter().map(|group| start + group.start..start + group.end).collect();
        self.ridges.push(Ridge { groups, precision, kinship: KINSHIP });
    }

    fn of(basis: &Basis, design: &Design) -> Result<Self> {
        let mut terms = Self::default();
        for (is_binary, is_per_patient) in [(false, false), (false, true), (true, false), (true, true)] {
            let own = basis
                .columns
                .iter()
                .zip(0..)
                .filter(|(own, _)| (own.is_binary, own.is_per_patient) == (is_binary, is_per_patient));
            let (features, columns): (Vec<usize>, Vec<usize>) = own.map(|(own, column)| (own.feature, column)).unzip();
            if columns.len() > MOST_COLUMNS {
                let axes =
                    axes(&design.descriptions[..design.whole_rois * design.width], design.width, &columns, AXES)?;
                let groups = singly(axes.len());
                terms.add(axes.into_iter().map(Term::Axis), groups, AXIS_PRECISION);
            } else {
                let of_numbers = if columns.len() > NARROW { WIDE_NUMBER_PRECISION } else { NUMBER_PRECISION };
                terms.add(
                    columns.into_iter().map(Term::Column),
                    spans(&features),
                    if is_binary { BINARY_PRECISION } else { of_numbers },
                );
            }
        }
        // The difference from the others follows from the ROI's own columns and their mean.
        for block in basis.context_blocks().into_iter().skip(1) {
            terms.add(block.clone().map(Term::Column), singly(block.len()), CONTEXT_PRECISION);
        }
        Ok(terms)
    }
}

fn singly(count: usize) -> Vec<Range<usize>> {
    (0..count).map(|at| at..at + 1).collect()
}

impl Additive {
    pub fn fit(basis: &Basis, design: &Design) -> Result<Self> {
        let Terms { terms, mut ridges } = Terms::of(basis, design)?;
        let mut bent: Vec<usize> =
            (0..basis.columns.len()).filter(|&column| !basis.columns[column].is_binary).collect();
        bent.truncate(if bent.len() > NARROW { 0 } else { NARROW });
        let bumps_of = |at: usize| 1 + terms.len() + at * CENTRES.len();
        for is_per_patient in [false, true] {
            let own = (0..bent.len()).filter(|&at| basis.columns[bent[at]].is_per_patient == is_per_patient);
            ridges.push(Ridge {
                groups: own.map(|at| bumps_of(at)..bumps_of(at + 1)).collect(),
                precision: BUMP_PRECISION,
                kinship: KINSHIP,
            });
        }

        let mut values = vec![1.0; bumps_of(bent.len())];
        let mut regression = Regression::new(values.len()).clustered(ALLOWANCE);
        for (description, &row) in design.descriptions.chunks_exact(design.width).zip(&design.rows) {
            for (value, term) in values[1..].iter_mut().zip(&terms) {
                *value = match term {
                    Term::Column(column) => description[*column],
                    Term::Axis(axis) => inner(axis, description),
                };
            }
            bumps::write(bent.iter().map(|&column| description[column]), &mut values[bumps_of(0)..]);
            regression.push(&values, row);
        }
        let fitted = regression.fit(&ridges)?.coefficients;

        let mut weights = vec![0.0; design.width];
        for (term, &coefficient) in terms.iter().zip(fitted.iter().skip(1)) {
            match term {
                Term::Column(column) => weights[*column] += coefficient,
                Term::Axis(axis) => add_scaled(&mut weights, coefficient, axis),
            }
        }
        let height =
            |column: usize, bump: usize| bent.binary_search(&column).map_or(0.0, |at| fitted[bumps_of(at) + bump]);
        let bumps = if bent.is_empty() { Vec::new() } else { bumps::with_heights(basis.columns.len(), height) };
        Ok(Self { linear: Linear { weights: weights.into_iter().collect(), intercept: fitted[0] }, bumps })
    }

    pub fn score(&self, description: &[f64]) -> f64 {
        let encoded = &description[..self.bumps.first().map_or(0, |bump| padded(bump.heights.len()))];
        let smooth = dispatch!(Level::new(), simd => smooth_sum(simd, &self.bumps, encoded));
        self.linear.intercept + inner(&self.linear.weights, description) + smooth
    }

    pub fn times(self, weight: f64) -> Self {
        let scaled = |values: &Padded| values.iter().map(|value| value * weight).collect();
        Self {
            linear: Linear { weights: scaled(&self.linear.weights), intercept: self.linear.intercept * weight },
            bumps: self.bumps.iter().map(|bump| Bump { heights: scaled(&bump.heights), ..*bump }).collect(),
        }
    }
}
