//! Simulated patients, and the paper's formula evaluated afresh for each labelling. The benchmark uses them too.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use roirisk::numeric::special::log_sum_exp;
use roirisk::posterior::separable::{ClassTerms, Correlation, Node, Weights};

#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    Compound(f64),
    /// The range, in sides of the cube that holds the ROIs.
    Exponential(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Design {
    pub rois: usize,
    pub features: usize,
    pub nodes: usize,
    pub kernel: Kernel,
    /// The distance between the class means, in standard deviations.
    pub separation: f64,
    pub nu: f64,
    pub power: f64,
    pub seed: u64,
}

impl Default for Design {
    fn default() -> Self {
        let kernel = Kernel::Exponential(1.5);
        Self { rois: 8, features: 5, nodes: 1, kernel, separation: 1.3, nu: 100.0, power: 1.0, seed: 1 }
    }
}

impl Design {
    /// A patient drawn from the model, and nodes scattered around the truth.
    pub fn weights(self) -> Weights {
        let (n, m) = (self.rois, self.features);
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let places = DMatrix::<f64>::from_fn(n, 3, |_, _| rng.random());
        let distances = DMatrix::from_fn(n, n, |i, j| (places.row(i) - places.row(j)).norm());
        let correlation = |stretch: f64| match self.kernel {
            Kernel::Compound(rho) => Correlation::Compound(rho.powf(1.0 / stretch)),
            Kernel::Exponential(range) => {
                Correlation::Matrix(distances.iter().map(|d| (-d / (range * stretch)).exp()).collect())
            }
        };
        let all: Vec<_> = (0..n).collect();
        let root = submatrix(&correlation(1.0), n, &all).cholesky().unwrap().unpack();
        let fields = [(); 2].map(|()| &root * DMatrix::<f64>::from_fn(n, m, |_, _| rng.sample(StandardNormal)));
        let mean = |class: usize| class as f64 * self.separation / (m as f64).sqrt();
        let labels: Vec<_> = (0..n).map(|_| usize::from(rng.random_bool(0.45))).collect();
        let rows: Vec<_> =
            (0..n * m).map(|at| mean(labels[at / m]) + fields[labels[at / m]][(at / m, at % m)]).collect();

        let node = |index: usize| {
            let offset = (2 * index + 1) as f64 / self.nodes as f64 - 1.0;
            let class = |class: usize| {
                let nu = self.nu * [1.0, 0.85][class];
                let scale = (nu * (1.0 + 0.1 * offset)).sqrt();
                let step = |k: usize| {
                    let half = (nu + k as f64) / 2.0;
                    libm::lgamma(half + 0.5) - libm::lgamma(half + 0.5 - m as f64 / 2.0) - m as f64 * scale.ln()
                };
                ClassTerms {
                    kappa: nu / (3.0 + offset),
                    nu,
                    whitened: rows.iter().map(|value| (value - mean(class) - 0.02 * offset) / scale).collect(),
                    size_terms: (0..=n).map(|size| (0..size).map(step).sum()).collect(),
                }
            };
            let correlation = correlation((0.3 * offset).exp());
            Node { log_weight: -3.0 * offset * offset, correlation, classes: [0, 1].map(class) }
        };
        let spatial = matches!(self.kernel, Kernel::Exponential(_));
        Weights {
            roi_count: n,
            dimension: m,
            log_odds: -0.2,
            shifts: (0..n).filter(|_| self.seed % 3 == 2).map(|roi| (3.0 * roi as f64).sin()).collect(),
            power: self.power,
            distances: if spatial { distances.as_slice().to_vec() } else { Vec::new() },
            nodes: (0..self.nodes).map(node).collect(),
        }
    }
}

fn submatrix(correlation: &Correlation, n: usize, rois: &[usize]) -> DMatrix<f64> {
    DMatrix::from_fn(rois.len(), rois.len(), |i, j| match correlation {
        _ if i == j => 1.0,
        Correlation::Compound(rho) => *rho,
        Correlation::Matrix(values) => values[rois[i] * n + rois[j]],
    })
}

/// The matrix-t density of one class's ROIs, through the updated m × m scale matrix and not through minors.
fn log_density(weights: &Weights, node: &Node, class: &ClassTerms, rois: &[usize]) -> f64 {
    let (k, m) = (rois.len(), weights.dimension);
    let log_determinant = |root: &DMatrix<f64>| 2.0 * root.diagonal().map(f64::ln).sum();
    let root = submatrix(&node.correlation, weights.roi_count, rois).cholesky().unwrap().unpack();
    let rows = root.solve_lower_triangular(&DMatrix::from_fn(k, m, |i, f| class.whitened[rois[i] * m + f])).unwrap();
    let ones = root.solve_lower_triangular(&DVector::repeat(k, 1.0)).unwrap();
    let (kappa, sum) = (class.kappa + ones.norm_squared(), rows.tr_mul(&ones));
    let scale = DMatrix::identity(m, m) + rows.tr_mul(&rows) - &sum * sum.transpose() / kappa;
    class.size_terms[k]
        - m as f64 / 2.0 * (log_determinant(&root) + (kappa / class.kappa).ln())
        - (class.nu + k as f64) / 2.0 * log_determinant(&scale.cholesky().unwrap().unpack())
}

pub fn direct_log_weight(weights: &Weights, labelling: &[bool]) -> f64 {
    let members =
        [false, true].map(|label| (0..labelling.len()).filter(|&j| labelling[j] == label).collect::<Vec<_>>());
    let of_node = |node: &Node| {
        let densities = node.classes.iter().zip(&members).map(|(class, rois)| log_density(weights, node, class, rois));
        node.log_weight + weights.power * densities.sum::<f64>()
    };
    let shifts: f64 = members[1].iter().filter_map(|&roi| weights.shifts.get(roi)).sum();
    shifts
        + members[1].len() as f64 * weights.log_odds
        + log_sum_exp(&weights.nodes.iter().map(of_node).collect::<Vec<_>>())
}

pub use roirisk::numeric::lanes::levels;
