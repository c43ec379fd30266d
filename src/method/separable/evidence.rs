//! What training leaves of each class at one value of ρ, and the marginal likelihood of the cohort there.

use super::Node;
use crate::Result;
use crate::cohort::{Cohort, distance};
use crate::method::Kernel;
use crate::method::classes::{VARIANCE_FLOOR, singular};
use crate::numeric::ellipsoid::Ellipsoid;
use crate::numeric::linalg::{Cholesky, add_scaled, factor, outer_sum};
use libm::lgamma;
use nalgebra::{DMatrix, DVector};

/// The sets of rows that are correlated: those of one exam and class.
pub struct Blocks<'a> {
    pub cohort: &'a Cohort,
    kernel: Kernel,
    by_class: [Vec<Vec<usize>>; 2],
}

/// One class's generalised least squares.
pub struct Moments {
    /// N − 1
    freedom: f64,
    /// κ
    precision: f64,
    /// ȳ
    mean: DVector<f64>,
    /// S
    scatter: DMatrix<f64>,
    /// Σ ln|Ψ|
    log_correlation: f64,
}

/// The inverse Wishart prior of a class's covariance.
#[derive(Clone, Copy)]
pub enum Prior {
    /// δ = m + 2 and Ω = δS/(N − 1).
    Published,
    /// Its mean is the pooled diagonal, worth `strength` ROIs, and it takes in a `borrowed` share of the other class.
    Pooled { strength: f64, borrowed: f64 },
}

impl<'a> Blocks<'a> {
    /// A block of more than `most` rows is split into neighbourhoods, which are taken as independent.
    pub fn of(cohort: &'a Cohort, kernel: Kernel, most: usize) -> Self {
        let by_class = [false, true].map(|class| {
            let own = cohort.exams().iter().map(|exam| exam.rows.clone().filter(|&row| cohort.labels()[row] == class));
            let blocks = own.flat_map(|rows| cohort.neighbourhoods(rows.collect(), most));
            blocks.filter(|rows| !rows.is_empty()).collect()
        });
        Self { cohort, kernel, by_class }
    }

    /// `None` if some Ψ is not positive definite.
    pub fn moments(&self, rho: f64, nugget: f64) -> Option<[Moments; 2]> {
        Some([self.class_moments(0, rho, nugget)?, self.class_moments(1, rho, nugget)?])
    }

    fn class_moments(&self, class: usize, rho: f64, nugget: f64) -> Option<Moments> {
        let size = self.cohort.width() + 1;
        let (mut design, mut spare, mut log_correlation) = (Vec::new(), Vec::new(), 0.0);
        for rows in &self.by_class[class] {
            let start = design.len();
            for &row in rows {
                design.push(1.0);
                design.extend_from_slice(self.cohort.row(row));
            }
            if rows.len() > 1 {
                log_correlation += self.decorrelate(rows, (rho, nugget), &mut design[start..], &mut spare)?;
            }
        }
        let count = design.len() / size;
        let products = outer_sum(size, count, |row, out| out.copy_from_slice(&design[row * size..][..size]));
        let precision = products[(0, 0)];
        let mean = products.column(0).rows(1, size - 1) / precision;
        let scatter = products.view((1, 1), (size - 1, size - 1)) - &mean * mean.transpose() * precision;
        Some(Moments { freedom: count as f64 - 1.0, precision, mean, scatter, log_correlation })
    }

    /// Multiplies a block's rows by a root of Ψ⁻¹, and gives ln|Ψ|.
    fn decorrelate(
        &self,
        rows: &[usize],
        (rho, nugget): (f64, f64),
        block: &mut [f64],
        spare: &mut Vec<f64>,
    ) -> Option<f64> {
        let (count, size) = (rows.len(), block.len() / rows.len());
        spare.clear();
        let Some(xyz) = self.cohort.xyz_mm().filter(|_| self.kernel.is_spatial()) else {
            // Ψ has one eigenvalue along the mean, and another across it.
            let psi = self.kernel.correlation(0.0, rho);
            let (along, across) = (1.0 + (count - 1) as f64 * psi, 1.0 - psi);
            let (along_scale, across_scale) = (along.sqrt().recip(), across.sqrt().recip());
            spare.resize(size, 0.0);
            block
                .chunks_exact(size)
                .for_each(|row| add_scaled(spare, (along_scale - across_scale) / count as f64, row));
            for row in block.chunks_exact_mut(size) {
                row.iter_mut().zip(&*spare).for_each(|(value, shift)| *value = *value * across_scale + shift);
            }
            return Some(along.ln() + (count - 1) as f64 * across.ln());
        };
        spare.resize(count * count, 1.0);
        for (i, j) in (0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
            spare[i * count + j] = (1.0 - nugget) * self.kernel.correlation(distance(xyz, rows[i], rows[j]), rho);
        }
        let log_correlation = factor(spare, count).ok()?;
        for i in 0..count {
            let (solved, rest) = block.split_at_mut(i * size);
            let row = &mut rest[..size];
            solved.chunks_exact(size).enumerate().for_each(|(j, other)| add_scaled(row, -spare[i * count + j], other));
            let scale = spare[i * count + i].recip();
            row.iter_mut().for_each(|value| *value *= scale);
        }
        Some(log_correlation)
    }
}

impl Prior {
    /// δ and Ω.
    fn of_class(self, moments: &[Moments; 2], class: usize) -> (f64, DMatrix<f64>) {
        let (own, other) = (&moments[class], &moments[1 - class]);
        let width = own.mean.len() as f64;
        match self {
            Self::Published => (width + 2.0, &own.scatter * ((width + 2.0) / own.freedom)),
            Self::Pooled { strength, borrowed } => {
                let pooled =
                    (own.scatter.diagonal() + other.scatter.diagonal()) / (own.freedom + other.freedom).max(1.0);
                let diagonal = DMatrix::from_diagonal(&(pooled.add_scalar(VARIANCE_FLOOR) * strength));
                (width + 1.0 + strength + borrowed * other.freedom, diagonal + &other.scatter * borrowed)
            }
        }
    }

    /// The log marginal likelihood, up to a constant. For the published prior it is the restricted likelihood.
    pub fn log_evidence(self, moments: &[Moments; 2]) -> Option<f64> {
        let of_class = |class: usize| {
            let own = &moments[class];
            let width = own.mean.len();
            let common = -(width as f64) / 2.0 * (own.log_correlation + own.precision.ln());
            if let Self::Published = self {
                return Some(common - own.freedom / 2.0 * log_determinant(own.scatter.clone())?);
            }
            let (before, scale) = self.of_class(moments, class);
            let after = before + own.freedom;
            let gammas: f64 =
                (0..width).map(|i| lgamma((after - i as f64) / 2.0) - lgamma((before - i as f64) / 2.0)).sum();
            Some(
                common + gammas - after / 2.0 * log_determinant(&scale + &own.scatter)?
                    + before / 2.0 * log_determinant(scale)?,
            )
        };
        Some(of_class(0)? + of_class(1)?)
    }

    /// ν of each class.
    pub fn freedom(self, moments: &[Moments; 2]) -> [f64; 2] {
        [0, 1].map(|class| self.of_class(moments, class).0 + moments[class].freedom)
    }

    pub fn node(self, cohort: &Cohort, moments: &[Moments; 2], rho: f64, weight: f64) -> Result<Node> {
        let shape = |class: usize| {
            let scale = self.of_class(moments, class).1 + &moments[class].scatter;
            Ellipsoid::new(moments[class].mean.as_slice().to_vec(), scale.as_slice().to_vec())
                .map_err(|feature| singular(cohort, Some(class), feature))
        };
        let precisions = moments.each_ref().map(|moments| moments.precision);
        Ok(Node { rho, log_weight: weight.ln(), precisions, classes: [shape(0)?, shape(1)?] })
    }
}

fn log_determinant(matrix: DMatrix<f64>) -> Option<f64> {
    Cholesky::try_new(matrix).ok().map(|factor| factor.log_determinant)
}
