//! The weight that the separable model gives each labelling of one patient.

/// With T₁ the positive ROIs and T₀ the rest, a labelling weighs
///
/// ```text
/// exp(|T₁|·log_odds) · Σ_nodes exp(log_weight) · (f₀(T₀) f₁(T₁))^power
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
