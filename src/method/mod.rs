//! The methods: how each is fitted, and the weights that it gives a patient.
//!
//! A method sees standardised features. It gives the likelihood of each labelling; the model adds the prior.

pub(crate) mod additive;
pub(crate) mod bumps;
#[cfg(feature = "train")]
pub(crate) mod classes;
pub(crate) mod field;
mod kernel;
pub(crate) mod linear;
pub(crate) mod naive_bayes;
mod names;
pub(crate) mod population;
pub(crate) mod quadratic;
pub(crate) mod separable;
pub(crate) mod shared;
pub(crate) mod view;

pub use names::{Inference, Kernel, Method};
pub use separable::{ClassPosterior, Estimate, RhoPosterior, SeparablePosterior};

use crate::Result;
use crate::numeric::ellipsoid::Ellipsoid;
use crate::numeric::lanes::{dispatch, padded};
use crate::numeric::{make_room, set_len};
use crate::posterior::latent::MOST_TIED;
use crate::posterior::paired::MOST_PAIRED;
use crate::posterior::{Form, Request, Terms};
use fearless_simd::Level;

/// The most features that a regularised method with a full covariance takes. It sees more through a view.
pub(crate) const NARROW: usize = 32;

/// One patient's standardised rows.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub count: usize,
    pub width: usize,
    /// `count` rows, each padded with zeros to whole vectors. A missing value has been filled in.
    pub values: &'a [f64],
    /// The same rows as they were measured. A view gives none.
    pub raw: &'a [f64],
    /// Which of `values` were missing, or empty if none was.
    pub gaps: &'a [bool],
    /// `count` × 3, or empty if the model needs no coordinates.
    pub xyz_mm: &'a [f64],
    /// What filled the gaps. It is of the columns before any view.
    pub population: &'a population::Population,
    pub level: Level,
}

impl<'a> Sample<'a> {
    /// A row with its padding.
    #[inline(always)]
    pub fn row(&self, roi: usize) -> &'a [f64] {
        &self.values[roi * padded(self.width)..][..padded(self.width)]
    }

    #[inline]
    pub fn is_missing(&self, roi: usize, feature: usize) -> bool {
        !self.gaps.is_empty() && self.gaps[roi * padded(self.width) + feature]
    }

    /// Which features of an ROI were missing, or empty if the patient has no gaps.
    #[inline]
    pub fn gaps_of(&self, roi: usize) -> &'a [bool] {
        self.gaps.get(roi * padded(self.width)..).and_then(|gaps| gaps.get(..self.width)).unwrap_or_default()
    }

    /// Whether all the ROIs lack the same features.
    pub fn has_even_gaps(&self) -> bool {
        self.gaps.is_empty() || (1..self.count).all(|roi| self.gaps_of(roi) == self.gaps_of(0))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Fitted {
    /// `lda`, `lda-bayes`, and the prevalence alone.
    Linear(linear::Linear),
    NaiveBayes(naive_bayes::NaiveBayes),
    Quadratic(quadratic::Quadratic),
    Shared(shared::Shared),
    Additive(additive::Additive),
    Separable(separable::Separable),
    Field(Box<field::Field>),
}

/// Scratch memory for one fitted method.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The features in use for the ROI or patient in hand.
    kept: Vec<usize>,
    point: Vec<f64>,
    spare: Ellipsoid,
    size_terms: separable::SizeTerms,
    field: field::Scratch,
}

impl Scratch {
    /// Makes room for a patient with missing values, whether or not this one has any.
    fn reserve(&mut self, width: usize) -> Result<()> {
        if self.point.len() != width {
            make_room(&mut self.kept, width)?;
            self.spare.reserve(width.min(NARROW))?;
            set_len(&mut self.point, width)?;
        }
        Ok(())
    }

    fn keep_measured(&mut self, sample: &Sample, roi: usize) {
        self.kept.clear();
        self.kept.extend((0..sample.width).filter(|&feature| !sample.is_missing(roi, feature)));
    }

    /// The squared Mahalanobis distance of the kept features of `row`, and the log determinant that goes with it.
    fn distance(&mut self, shape: &Ellipsoid, row: &[f64]) -> Result<(f64, f64)> {
        let shape = shape.marginal(&self.kept, &mut self.spare)?;
        let point = &mut self.point[..self.kept.len()];
        point.iter_mut().zip(&self.kept).for_each(|(value, &feature)| *value = row[feature]);
        shape.whiten(point);
        Ok((point.iter().map(|value| value * value).sum(), shape.log_determinant()))
    }
}

impl Fitted {
    /// Whether one ROI's features or label can change another's risk.
    #[inline]
    pub fn is_joint(&self) -> bool {
        !matches!(self, Self::Linear(_) | Self::NaiveBayes(_) | Self::Quadratic(_))
    }

    /// The most of these ROIs that its engine can judge together.
    #[inline]
    pub fn most_joined(&self, sample: &Sample) -> usize {
        match self {
            Self::Field(_) => MOST_TIED,
            Self::Shared(_) if !sample.has_even_gaps() => MOST_PAIRED,
            _ => usize::MAX,
        }
    }

    pub fn needs_coordinates(&self) -> bool {
        match self {
            Self::Separable(method) => method.kernel.is_spatial(),
            Self::Field(method) => method.context.spacing_mm.is_some(),
            _ => false,
        }
    }

    #[inline]
    pub fn terms(
        &self,
        sample: &Sample,
        scratch: &mut Scratch,
        terms: &mut Terms,
        request: &mut Request,
    ) -> Result<()> {
        set_len(&mut terms.scores, sample.count)?;
        let is_coupled = matches!(self, Self::Shared(_) | Self::Additive(_));
        set_len(&mut terms.coupling, if is_coupled { sample.count + 1 } else { 0 })?;
        terms.form = Form::Counted;
        match self {
            Self::Linear(method) => dispatch!(sample.level, simd => method.scores(simd, sample, &mut terms.scores)),
            Self::NaiveBayes(method) => method.scores(sample, &mut terms.scores),
            Self::Quadratic(method) => method.scores(sample, scratch, &mut terms.scores)?,
            Self::Shared(method) if !sample.gaps.is_empty() => method.terms_with_gaps(sample, terms)?,
            Self::Shared(method) => dispatch!(sample.level, simd => method.terms(simd, sample, terms)),
            Self::Additive(method) => dispatch!(sample.level, simd => method.terms(simd, sample, terms)),
            Self::Separable(method) => method.terms(sample, scratch, terms, request)?,
            Self::Field(method) => method.terms(sample, &mut scratch.field, terms, request)?,
        }
        Ok(())
    }

    /// For a method whose score is a sum over features: how far `value` moves it, compared with 0.
    pub fn effect(&self, feature: usize, value: f64) -> Option<f64> {
        match self {
            Self::Linear(method) => Some(method.weights[feature] * value),
            Self::NaiveBayes(method) => Some(method.evidence(feature, value) - method.evidence(feature, 0.0)),
            _ => None,
        }
    }

    /// Whether every part has the size for `width` features and a value that it can be scored with.
    pub fn is_sound(&self, width: usize) -> bool {
        match self {
            Self::Linear(method) => method.weights.len() == width,
            Self::NaiveBayes(method) => method.is_sound(width),
            Self::Quadratic(method) => method.classes.iter().all(|class| class.size() == width),
            Self::Shared(method) => method.is_sound(width),
            Self::Additive(method) => method.is_sound(width),
            Self::Separable(method) => method.is_sound(width),
            Self::Field(method) => method.is_sound(width),
        }
    }
}
