//! What training says of ordinary input, to tell an unusual patient from one in the wrong units.

use super::FeatureCard;
use super::bounds::{Bounds, Spread};
use super::input::{Binding, Input};
use super::predictor::Predictor;
use super::sizes::{Relation, relations};
use super::spacing::Spacing;
use crate::Result;
use crate::cohort::Cohort;
use crate::method::NARROW;

use crate::numeric::summary::{extremes, quantile};
use crate::posterior::Request;
use fearless_simd::dispatch;

#[derive(Clone, Debug)]
pub struct Guard {
    /// For each feature.
    pub bounds: Vec<Bounds>,
    pub relations: Vec<Relation>,
    /// The squared Mahalanobis distance beyond which an ROI is an outlier.
    pub novelty: f64,
    /// `None` unless the model needs coordinates.
    pub spacing: Option<Spacing>,
}

impl Guard {
    pub fn is_sound(&self, width: usize) -> bool {
        self.bounds.len() == width
            && self.relations.len() <= width
            && self.relations.iter().all(|relation| relation.is_sound(width))
    }

    /// `binding` picks the model's features from the cohort's. It also gives each one's training range.
    pub fn fit(cohort: &Cohort, binding: &Binding, predictor: &Predictor) -> Result<(Self, Vec<FeatureCard>)> {
        let (mut cards, mut bounds, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        // The more features there are, the further out one of them will lie by chance.
        let slack = (binding.columns.len() as f64 / 10.0).sqrt().max(1.0);
        for &column in &binding.columns {
            let mut values = cohort.measured(column);
            let ((lowest, highest), median) = (extremes(&values), quantile(&mut values, 0.5));
            let name = cohort.schema().features[column].clone();
            let spread = Spread::of(values);
            let is_size = spread.is_size_like();
            sizes.extend(is_size.then_some(cards.len()));
            cards.push(FeatureCard { name, unit: String::new(), lowest, median, highest });
            bounds.push(Bounds::of(spread, is_size, slack));
        }

        let (population, yardstick) = (&predictor.population, predictor.population.yardstick());
        let mut input = Input::default();
        let request = &mut Request::default();
        let mut novelties = Vec::new();
        for exam in cohort.exams() {
            predictor.load(&cohort.patient(exam), binding, &mut input, request)?;
            for row in input.standard.chunks_exact(input.stride()) {
                novelties.push(dispatch!(request.level, simd => population.novelty(simd, &yardstick, row)));
            }
        }
        // New patients lie further out than those the population was fitted to, the more so the fewer those were.
        let looseness = if cards.len() > NARROW { 4.0 } else { 2.0 };
        let unseen = 1.0 + looseness * (population.factors.len() as f64 + 3.0) / cohort.counts().patients as f64;
        let freedom = cards.len() as f64;
        let chi_square_999 = freedom * (1.0 - 2.0 / (9.0 * freedom) + 3.09 * (2.0 / (9.0 * freedom)).sqrt()).powi(3);

        let guard = Self {
            bounds,
            relations: relations(cohort, &binding.columns, &sizes),
            novelty: (quantile(&mut novelties, 0.995).max(chi_square_999) * unseen).min(f64::MAX),
            spacing: Spacing::fit(cohort).filter(|_| predictor.needs_coordinates()),
        };
        Ok((guard, cards))
    }
}
