//! `separable`: the model of Wang et al. (2015). Two ROIs of one patient and class have covariance ψ(d)·Σ_class.

#[cfg(feature = "train")]
mod evidence;
#[cfg(feature = "train")]
mod fit;
mod geometry;
#[cfg(feature = "train")]
mod rho;
mod summary;

#[cfg(feature = "train")]
pub use fit::Options;
pub use summary::{ClassPosterior, Estimate, RhoPosterior, SeparablePosterior};

use super::{Kernel, Sample, Scratch};
use crate::cohort::distance;
use crate::numeric::ellipsoid::Ellipsoid;
use crate::numeric::special::log_sum_exp;
use crate::numeric::{make_room, set_len};
use crate::posterior::separable::{ClassTerms, Correlation, Weights};
use crate::posterior::{Form, Request, Terms};
use crate::{Result, require};
use libm::lgamma;

/// The most values of ρ that a model averages over.
pub const MOST_NODES: usize = 32;

#[derive(Clone, Debug)]
pub struct Separable {
    pub kernel: Kernel,
    /// The share of the variance that even coincident ROIs do not have in common.
    pub nugget: f64,
    /// ν of the negative class, then the positive one.
    pub freedom: [f64; 2],
    pub nodes: Vec<Node>,
    /// `None` where ρ was fixed.
    pub rho_posterior: Option<Estimate>,
    /// The posterior density per unit of ρ, as (ρ, density), for drawing. Empty where ρ was fixed.
    pub rho_density: Vec<(f64, f64)>,
    /// Between two ROIs of one training exam. It is 0 without a spatial kernel.
    pub median_distance: f64,
}

/// The posterior at one value of ρ.
#[derive(Clone, Debug)]
pub struct Node {
    pub rho: f64,
    pub log_weight: f64,
    /// κ of each class.
    pub precisions: [f64; 2],
    /// ȳ and Λ of each class.
    pub classes: [Ellipsoid; 2],
}

/// ln Γ_m((ν + k)/2) − ln Γ_m(ν/2) for each class and k, kept from patient to patient.
#[derive(Default)]
pub struct SizeTerms {
    dimension: usize,
    by_class: [Vec<f64>; 2],
}

impl SizeTerms {
    fn cover(&mut self, freedom: [f64; 2], dimension: usize, count: usize) -> Result<()> {
        if dimension != self.dimension || self.by_class[1].len() <= count {
            self.dimension = dimension;
            for (terms, freedom) in self.by_class.iter_mut().zip(freedom) {
                make_room(terms, count + 1)?;
                terms.push(0.0);
                (0..count).for_each(|k| terms.push(terms[k] + gamma_step(freedom + k as f64, dimension)));
            }
        }
        Ok(())
    }
}

/// ln Γ_m((ν + 1)/2) − ln Γ_m(ν/2), in which all but two factors cancel.
fn gamma_step(freedom: f64, dimension: usize) -> f64 {
    lgamma((freedom + 1.0) / 2.0) - lgamma((freedom + 1.0 - dimension as f64) / 2.0)
}

impl Separable {
    /// Integrating a feature out of an inverse Wishart takes a degree of freedom with it.
    fn freedom_in(&self, dimension: usize, width: usize) -> [f64; 2] {
        self.freedom.map(|freedom| freedom - (width - dimension) as f64)
    }

    /// Missing features are integrated out, so the ROIs must all lack the same ones.
    pub fn terms(
        &self,
        sample: &Sample,
        scratch: &mut Scratch,
        terms: &mut Terms,
        request: &mut Request,
    ) -> Result<()> {
        scratch.reserve(sample.width)?;
        scratch.keep_measured(sample, 0);
        if sample.count < 2 || scratch.kept.is_empty() {
            terms.scores.fill(self.lone_score(sample, scratch)?);
            return Ok(());
        }
        terms.form = Form::Separable;
        self.write_geometry(sample, &mut terms.joint, request)?;
        self.write_classes(sample, scratch, &mut terms.joint)
    }

    fn write_geometry(&self, sample: &Sample, weights: &mut Weights, request: &mut Request) -> Result<()> {
        let count = sample.count;
        weights.roi_count = count;
        set_len(&mut weights.nodes, self.nodes.len())?;
        if !self.kernel.is_spatial() {
            for (node, out) in self.nodes.iter().zip(&mut weights.nodes) {
                out.correlation = Correlation::Compound(self.kernel.correlation(0.0, node.rho));
            }
            return Ok(());
        }
        geometry::check_plane(self.kernel, sample.xyz_mm)?;
        set_len(&mut weights.distances, count * count)?;
        for i in 0..count {
            weights.distances[i * count + i] = 0.0;
            for j in 0..i {
                let apart = distance(sample.xyz_mm, i, j);
                if apart == 0.0 && self.nugget == 0.0 {
                    return Err(geometry::coincident().at_roi(i));
                }
                (weights.distances[i * count + j], weights.distances[j * count + i]) = (apart, apart);
            }
        }
        for (node, out) in self.nodes.iter().zip(&mut weights.nodes) {
            if count > 100 {
                request.watch(0.0)?;
            }
            let mut matrix = match std::mem::take(&mut out.correlation) {
                Correlation::Matrix(matrix) => matrix,
                Correlation::Compound(_) => Vec::new(),
            };
            set_len(&mut matrix, count * count)?;
            for i in 0..count {
                matrix[i * count + i] = 1.0;
                for j in 0..i {
                    let psi = (1.0 - self.nugget) * self.kernel.correlation(weights.distances[i * count + j], node.rho);
                    (matrix[i * count + j], matrix[j * count + i]) = (psi, psi);
                }
            }
            out.correlation = Correlation::Matrix(matrix);
        }
        Ok(())
    }

    fn write_classes(&self, sample: &Sample, scratch: &mut Scratch, out: &mut Weights) -> Result<()> {
        let Scratch { kept, spare, size_terms, .. } = scratch;
        out.dimension = kept.len();
        let freedom = self.freedom_in(kept.len(), sample.width);
        size_terms.cover(freedom, kept.len(), sample.count)?;
        for (node, out) in self.nodes.iter().zip(&mut out.nodes) {
            out.log_weight = node.log_weight;
            for (class, ClassTerms { kappa, nu, whitened, size_terms: sizes }) in out.classes.iter_mut().enumerate() {
                let shape = node.classes[class].marginal(kept, spare)?;
                (*kappa, *nu) = (node.precisions[class], freedom[class]);
                set_len(whitened, sample.count * kept.len())?;
                for (roi, point) in whitened.chunks_exact_mut(kept.len()).enumerate() {
                    let row = sample.row(roi);
                    point.iter_mut().zip(&*kept).for_each(|(value, &feature)| *value = row[feature]);
                    shape.whiten(point);
                }
                set_len(sizes, sample.count + 1)?;
                for (k, (size, gamma)) in sizes.iter_mut().zip(&size_terms.by_class[class]).enumerate() {
                    *size = gamma - k as f64 / 2.0 * shape.log_determinant();
                }
            }
        }
        Ok(())
    }

    /// The log ratio of the two Student densities of the first ROI's kept features.
    fn lone_score(&self, sample: &Sample, scratch: &mut Scratch) -> Result<f64> {
        let dimension = scratch.kept.len();
        let mut densities = [0.0; 2];
        for (class, freedom) in self.freedom_in(dimension, sample.width).into_iter().enumerate() {
            let mut by_node = [0.0; MOST_NODES];
            for (node, density) in self.nodes.iter().zip(&mut by_node) {
                let (distance, log_determinant) = scratch.distance(&node.classes[class], sample.row(0))?;
                let spread = 1.0 + 1.0 / node.precisions[class];
                *density = node.log_weight
                    - (log_determinant
                        + dimension as f64 * spread.ln()
                        + (freedom + 1.0) * (distance / spread).ln_1p())
                        / 2.0;
            }
            densities[class] = gamma_step(freedom, dimension) + log_sum_exp(&by_node[..self.nodes.len()]);
        }
        Ok(densities[1] - densities[0])
    }

    pub fn is_sound(&self, width: usize) -> bool {
        let node_is_sound = |node: &Node| {
            check_rho(self.kernel, node.rho).is_ok()
                && node.precisions.iter().all(|&precision| precision > 0.0)
                && node.classes.iter().all(|class| class.size() == width)
        };
        (1..=MOST_NODES).contains(&self.nodes.len())
            && (0.0..1.0).contains(&self.nugget)
            && self.freedom.iter().all(|&freedom| freedom > width as f64 + 1.0)
            && self.nodes.iter().all(node_is_sound)
    }
}

pub fn check_rho(kernel: Kernel, rho: f64) -> Result<()> {
    if kernel.is_spatial() {
        require!(
            rho > 0.0 && rho.is_finite(),
            InvalidArgument,
            "ρ is {rho}; the {kernel} kernel needs a range in mm above 0"
        );
    } else {
        require!(
            (0.0..1.0).contains(&rho),
            InvalidArgument,
            "ρ is {rho}; the {kernel} kernel needs it from 0 to under 1"
        );
    }
    Ok(())
}
