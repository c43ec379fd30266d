//! The posterior of the separable model's parameters, with 95% intervals.

use super::Separable;
use crate::method::Kernel;
use crate::numeric::summary::quantile;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{ChiSquared, StandardNormal};

const DRAWS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug)]
pub struct SeparablePosterior {
    pub kernel: Kernel,
    pub nugget: f64,
    pub rho: RhoPosterior,
    /// The features that the means and covariances are of.
    pub features: Vec<String>,
    /// Whether they are in the table's units, as in a plain model, or transformed and standardised.
    pub original_units: bool,
    /// The negative class, then the positive one.
    pub classes: [ClassPosterior; 2],
}

#[derive(Clone, Debug)]
pub struct RhoPosterior {
    /// The posterior median, or under empirical Bayes the likeliest value. A fixed ρ has no width.
    pub rho: Estimate,
    pub fixed: bool,
    /// Between two ROIs of one training exam; `None` without a spatial kernel.
    pub median_distance_mm: Option<f64>,
    /// The correlation of two ROIs of one class, at that distance.
    pub correlation: Estimate,
    /// The (ρ, weight) pairs that scoring averages over.
    pub nodes: Vec<(f64, f64)>,
    /// The posterior density per unit of ρ, as (ρ, density). Empty where ρ was fixed.
    pub density: Vec<(f64, f64)>,
}

#[derive(Clone, Debug)]
pub struct ClassPosterior {
    /// Posterior means, for each feature.
    pub means: Vec<Estimate>,
    /// Posterior means, features × features.
    pub covariances: Vec<Estimate>,
}

impl Estimate {
    /// Under a rising function.
    fn map(self, f: impl Fn(f64) -> f64) -> Self {
        Self { value: f(self.value), low: f(self.low), high: f(self.high) }
    }
}

/// The randomness of one draw from the posterior. Every mean and covariance reuses it.
struct Draw {
    node: usize,
    chi_squares: [f64; 2],
    normal: f64,
}

impl Separable {
    /// `units` has an (origin, unit) for each feature, to undo a standardisation.
    pub fn posterior(&self, features: Vec<String>, units: Option<Vec<(f64, f64)>>) -> SeparablePosterior {
        let only = self.nodes[0].rho;
        let rho = self.rho_posterior.unwrap_or(Estimate { value: only, low: only, high: only });
        let original_units = units.is_some();
        let units = units.unwrap_or_else(|| vec![(0.0, 1.0); features.len()]);
        SeparablePosterior {
            kernel: self.kernel,
            nugget: self.nugget,
            rho: RhoPosterior {
                rho,
                fixed: self.rho_posterior.is_none(),
                density: self.rho_density.clone(),
                median_distance_mm: self.kernel.is_spatial().then_some(self.median_distance),
                correlation: rho.map(|rho| (1.0 - self.nugget) * self.kernel.correlation(self.median_distance, rho)),
                nodes: self.nodes.iter().map(|node| (node.rho, node.log_weight.exp())).collect(),
            },
            classes: [0, 1].map(|class| self.class_posterior(class, &units)),
            features,
            original_units,
        }
    }

    /// Σ is inverse Wishart(ν, Λ) and μ is normal(ȳ, Σ/κ). An entry of Σ needs only its own 2 × 2 block.
    fn class_posterior(&self, class: usize, units: &[(f64, f64)]) -> ClassPosterior {
        let width = units.len();
        let freedom = self.freedom[class] - width as f64;
        let draws = self.draws(freedom);
        let estimate = |mean: &dyn Fn(usize) -> f64, drawn: &dyn Fn(&Draw) -> f64| {
            let mut values: Vec<f64> = draws.iter().map(drawn).collect();
            let value = self.nodes.iter().enumerate().map(|(index, node)| node.log_weight.exp() * mean(index)).sum();
            Estimate { value, low: quantile(&mut values, 0.025), high: quantile(&mut values, 0.975) }
        };
        let scale = |node: usize, i: usize, j: usize| self.nodes[node].classes[class].matrix()[i * width + j];
        let variance = |draw: &Draw, i: usize| scale(draw.node, i, i) / draw.chi_squares[0];
        let mean = |i: usize| {
            let centre = |node: usize| self.nodes[node].classes[class].centre()[i];
            let spread = |draw: &Draw| (variance(draw, i) / self.nodes[draw.node].precisions[class]).sqrt();
            estimate(&centre, &|draw| centre(draw.node) + draw.normal * spread(draw))
                .map(|x| units[i].0 + units[i].1 * x)
        };
        let covariance = |i: usize, j: usize| {
            let drawn = |draw: &Draw| {
                let slope = scale(draw.node, i, j) / scale(draw.node, i, i);
                let rest = (scale(draw.node, j, j) - slope * scale(draw.node, i, j)).max(0.0) / draw.chi_squares[1];
                variance(draw, i) * (slope + draw.normal * (rest / scale(draw.node, i, i)).sqrt())
            };
            estimate(&|node| scale(node, i, j) / (freedom - 1.0), &drawn).map(|x| x * units[i].1 * units[j].1)
        };
        let mut covariances: Vec<Estimate> = Vec::new();
        for (i, j) in (0..width).flat_map(|i| (0..width).map(move |j| (i, j))) {
            covariances.push(if j < i { covariances[j * width + i] } else { covariance(i, j) });
        }
        ClassPosterior { means: (0..width).map(mean).collect(), covariances }
    }

    /// `freedom` is ν − m.
    fn draws(&self, freedom: f64) -> Vec<Draw> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let chi_squares = [1.0, 2.0].map(|extra| ChiSquared::new(freedom + extra).expect("a sound model has ν > m"));
        let (mut node, mut covered) = (0, self.nodes[0].log_weight.exp());
        let draw = |index: usize| {
            while covered < (index as f64 + 0.5) / DRAWS as f64 && node + 1 < self.nodes.len() {
                node += 1;
                covered += self.nodes[node].log_weight.exp();
            }
            Draw {
                node,
                chi_squares: chi_squares.each_ref().map(|law| rng.sample(law)),
                normal: rng.sample(StandardNormal),
            }
        };
        (0..DRAWS).map(draw).collect()
    }
}
