//! What training says of ordinary input, to tell an unusual patient from one in the wrong units.

use super::FeatureCard;
use super::input::{Binding, Input};
use super::predictor::Predictor;
use super::sizes::{Relation, is_size_like, relations};
use super::spacing::Spacing;
use crate::Result;
use crate::cohort::Cohort;
use crate::method::NARROW;
use crate::numeric::lanes::Padded;
use crate::numeric::summary::{extremes, quantile};
use crate::posterior::Request;
use fearless_simd::dispatch;

#[derive(Clone, Debug)]
pub struct Guard {
    /// For each feature, the distance from its median beyond which it is suspect.
    pub spans: Padded,
    /// For a feature that kept one sign, a magnitude that is suspect in every ROI; else 0.
    pub small: Padded,
    /// The magnitudes that are impossible in a lone ROI, and in each of several.
    pub vanishing: [Vec<f64>; 2],
    pub relations: Vec<Relation>,
    /// The squared Mahalanobis distance beyond which an ROI is an outlier.
    pub novelty: f64,
    /// `None` unless the model needs coordinates.
    pub spacing: Option<Spacing>,
}

struct Limits {
    span: f64,
    small: f64,
    vanishing: [f64; 2],
}

impl Guard {
    pub fn is_sound(&self, width: usize) -> bool {
        let [lone, several] = &self.vanishing;
        [&*self.spans, &self.small, lone, several].iter().all(|part| part.len() == width)
            && self.relations.len() <= width
            && self.relations.iter().all(|relation| relation.is_sound(width))
    }

    /// `binding` picks the model's features from the cohort's. It also gives each one's training range.
    pub fn fit(cohort: &Cohort, binding: &Binding, predictor: &Predictor) -> Result<(Self, Vec<FeatureCard>)> {
        let (mut cards, mut limits, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for &column in &binding.columns {
            let mut values: Vec<f64> = cohort.rows().map(|row| row[column]).filter(|value| !value.is_nan()).collect();
            let ((lowest, highest), median) = (extremes(&values), quantile(&mut values, 0.5));
            let name = cohort.schema().features[column].clone();
            let is_size = binding.columns.len() <= NARROW && is_size_like(&values);
            sizes.extend(is_size.then_some(cards.len()));
            cards.push(FeatureCard { name, unit: String::new(), lowest, median, highest });
            limits.push(Limits::of(values, &cards[cards.len() - 1], is_size));
        }

        let (population, yardstick) = (&predictor.population, predictor.population.yardstick());
        let (mut input, mut watcher) = (Input::default(), |_| true);
        let request = &mut Request::new(&mut watcher);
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

        let each = |part: fn(&Limits) -> f64| limits.iter().map(part);
        let guard = Self {
            spans: each(|limits| limits.span).collect(),
            small: each(|limits| limits.small).collect(),
            vanishing: [each(|limits| limits.vanishing[0]).collect(), each(|limits| limits.vanishing[1]).collect()],
            relations: relations(cohort, &binding.columns, &sizes),
            novelty: (quantile(&mut novelties, 0.995).max(chi_square_999) * unseen).min(f64::MAX),
            spacing: Spacing::fit(cohort).filter(|_| predictor.needs_coordinates()),
        };
        Ok((guard, cards))
    }
}

impl Limits {
    /// Each tail is carried on as if it were log-normal, which is cautious for a light one.
    fn of(mut values: Vec<f64>, &FeatureCard { lowest, median, highest, .. }: &FeatureCard, is_size: bool) -> Self {
        // Roughly how many standard deviations out the most extreme of so many values lies.
        let reach = |count: usize| ((2.0 * (count as f64).ln()).sqrt() - 0.5).max(0.5);
        let least = if lowest * highest > 0.0 { lowest.abs().min(highest.abs()) } else { 0.0 };
        let log_spread = (median.abs() / least).ln() / reach(values.len()) * (1.0 + 20.0 / values.len() as f64);
        let below = |deviations: f64, factor: f64| {
            if least > 0.0 { (median.abs() * (-deviations * log_spread).exp()).min(least / factor) } else { 0.0 }
        };
        let lone_factor = (1e6 / (values.len() as f64).powi(2)).max(100.0);
        // A size thins out toward 0, where another feature may pass through it.
        let (small, vanishing) = match is_size {
            true => (below(4.5, 1.5), [below(6.5, 3.0), below(6.0, 3.0)]),
            false => (below(5.0, 4.0), [below(10.0, lone_factor), below(7.0, 100.0)]),
        };

        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        values.retain(|&deviation| deviation > 0.0);
        let (furthest, seen) = ((highest - median).max(median - lowest), values.len());
        let factor = match seen {
            0..10 => 1000.0,
            _ => (furthest / quantile(&mut values, 0.5)).powf(6.0 / reach(seen) - 1.0).max(5.0),
        };
        let span = if seen == 0 { f64::MAX } else { (furthest * factor).min(f64::MAX) };
        Self { span, small, vanishing }
    }
}
