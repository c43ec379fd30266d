//! The weight that the separable model gives each labelling of one patient.

use crate::{Result, require};

/// With T₁ the positive ROIs and T₀ the rest, a labelling weighs
///
/// ```text
/// exp(|T₁|·log_odds + Σ_T₁ shifts) · Σ_nodes exp(log_weight) · (f₀(T₀) f₁(T₁))^power
/// ln f(T) = size_terms[k] + ((ν + k − m)/2) ln|A_TT| − ((ν + k)/2) ln|B_TT|,   k = |T|
/// A = Ψ + 11ᵀ/κ,   B = A + W Wᵀ
/// ```
#[derive(Clone, Debug, Default)]
pub struct Weights {
    /// n
    pub roi_count: usize,
    /// m
    pub dimension: usize,
    /// The prior log odds of each ROI.
    pub log_odds: f64,
    /// What each ROI adds to that, or empty if none adds anything.
    pub shifts: Vec<f64>,
    /// The calibration's power on the likelihood, in [0, 1].
    pub power: f64,
    /// n × n distances in mm, or empty when no node is spatial.
    pub distances: Vec<f64>,
    /// One for each value of ρ that is averaged over.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub log_weight: f64,
    pub correlation: Correlation,
    /// The negative class, then the positive one.
    pub classes: [ClassTerms; 2],
}

/// Ψ, which has ones on its diagonal.
#[derive(Clone, Debug)]
pub enum Correlation {
    /// The same value for every pair: 0 for independent ROIs.
    Compound(f64),
    /// n × n, symmetric.
    Matrix(Vec<f64>),
}

impl Default for Correlation {
    fn default() -> Self {
        Self::Compound(0.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassTerms {
    /// κ, the precision of the class mean in units of Σ⁻¹.
    pub kappa: f64,
    /// ν, the degrees of freedom of the class covariance.
    pub nu: f64,
    /// W, n × m: each ROI's row minus the class mean, whitened by Λ.
    pub whitened: Vec<f64>,
    /// ln Γ_m((ν + k)/2) − ln Γ_m(ν/2) − (k/2) ln|Λ|, for k in 0..=n.
    pub size_terms: Vec<f64>,
}

impl Weights {
    #[inline(always)]
    pub(super) fn shift(&self, roi: usize) -> f64 {
        self.shifts.get(roi).copied().unwrap_or(0.0)
    }

    pub(super) fn check_shapes(&self) -> Result<()> {
        let n = self.roi_count;
        let class_fits = |class: &ClassTerms| class.whitened.len() >= n * self.dimension && class.size_terms.len() > n;
        let node_fits = |node: &Node| {
            node.classes.iter().all(class_fits)
                && !matches!(&node.correlation, Correlation::Matrix(values) if values.len() < n * n)
        };
        require!(
            !self.nodes.is_empty() && self.nodes.iter().all(node_fits),
            InvalidArgument,
            "the separable weights need at least one node, and terms for each of the {n} ROIs"
        );
        Ok(())
    }
}

impl Node {
    /// The log of the factors that depend only on how many ROIs each class has.
    #[inline(always)]
    pub(super) fn log_size_weight(&self, weights: &Weights, sizes: [usize; 2]) -> f64 {
        let size_terms = self.classes[0].size_terms[sizes[0]] + self.classes[1].size_terms[sizes[1]];
        self.log_weight + sizes[1] as f64 * weights.log_odds + weights.power * size_terms
    }
}

impl Correlation {
    /// Ψ between two different ROIs of the n.
    #[inline(always)]
    pub(super) fn between(&self, n: usize, first: usize, second: usize) -> f64 {
        match self {
            Self::Compound(value) => *value,
            Self::Matrix(values) => values[first * n + second],
        }
    }
}
