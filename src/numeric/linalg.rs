//! Factorisations and covariance estimates.

use crate::numeric::order::sort;
use crate::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A pivot below this share of its diagonal entry is rounding error: the matrix is singular.
const LEAST_PIVOT: f64 = 1e-13;

#[inline]
pub fn inner(a: &[f64], b: &[f64]) -> f64 {
    const STRANDS: usize = 8;
    let len = a.len().min(b.len());
    let ((a_runs, a), (b_runs, b)) = (a[..len].as_chunks::<STRANDS>(), b[..len].as_chunks::<STRANDS>());
    let rest: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    if a_runs.is_empty() {
        return rest;
    }
    // Separate sums do not wait for each other.
    let runs = a_runs.iter().zip(b_runs);
    let sums = runs.fold([0.0; STRANDS], |sums, (a, b)| std::array::from_fn(|at| sums[at] + a[at] * b[at]));
    rest + sums.iter().sum::<f64>()
}

/// `target` += `factor` · `source`
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

/// Overwrites the lower triangle of a `size` × `size` matrix, stored by rows, with its Cholesky factor.
/// Gives the log determinant, or the row at which the matrix stops being positive definite. It does not allocate.
pub fn factor(matrix: &mut [f64], size: usize) -> Result<f64, usize> {
    // The pivots are multiplied until the product nears the edge of its range, since a logarithm is slow.
    let (mut log_determinant, mut product) = (0.0, 1.0);
    for i in 0..size {
        let (above, rest) = matrix.split_at_mut(i * size);
        let row = &mut rest[..=i];
        solve_lower(above, size, &mut row[..i]);
        let pivot = row[i] - inner(&row[..i], &row[..i]);
        if !(pivot > LEAST_PIVOT * row[i].abs() && pivot.is_finite()) {
            return Err(i);
        }
        row[i] = pivot.sqrt();
        if (1e-100..1e100).contains(&(product * pivot)) {
            product *= pivot;
        } else {
            log_determinant += pivot.ln();
        }
    }
    Ok(log_determinant + f64::ln(product))
}

/// Replaces `values` by L⁻¹ `values`, where the rows of L are `stride` apart.
#[inline]
pub fn solve_lower(lower: &[f64], stride: usize, values: &mut [f64]) {
    for i in 0..values.len() {
        let row = &lower[i * stride..][..=i];
        values[i] = (values[i] - inner(&row[..i], &values[..i])) / row[i];
    }
}

/// Replaces a `size` × `size` lower triangle by its inverse.
pub fn invert_lower(lower: &mut [f64], size: usize) {
    for i in 0..size {
        let (above, rest) = lower.split_at_mut(i * size);
        let scale = rest[i].recip();
        for j in 0..i {
            let weight = -rest[j] * scale;
            rest[j] = 0.0;
            add_scaled(&mut rest[..=j], weight, &above[j * size..]);
        }
        rest[i] = scale;
    }
}

/// Replaces `values` by L⁻ᵀ `values`.
pub fn solve_upper(lower: &[f64], stride: usize, values: &mut [f64]) {
    for i in (0..values.len()).rev() {
        values[i] /= lower[i * stride + i];
        let solved = values[i];
        add_scaled(&mut values[..i], -solved, &lower[i * stride..]);
    }
}

/// [`factor`] for a matrix of nalgebra.
pub struct Cholesky {
    /// L by rows, with leftovers above the diagonal.
    rows: DMatrix<f64>,
    pub log_determinant: f64,
}

impl Cholesky {
    /// Fails with the row at which a symmetric matrix stops being positive definite.
    pub fn try_new(mut matrix: DMatrix<f64>) -> Result<Self, usize> {
        let size = matrix.nrows();
        let log_determinant = factor(matrix.as_mut_slice(), size)?;
        Ok(Self { rows: matrix, log_determinant })
    }

    pub fn new(matrix: DMatrix<f64>) -> Result<Self> {
        Self::try_new(matrix).map_err(|_| not_positive_definite())
    }

    pub fn lower(&self) -> DMatrix<f64> {
        self.rows.upper_triangle().transpose()
    }

    /// The square root of what the earlier rows leave of a diagonal entry.
    pub fn pivot(&self, row: usize) -> f64 {
        self.rows[(row, row)]
    }

    pub fn solve(&self, mut right: DVector<f64>) -> DVector<f64> {
        solve_lower(self.rows.as_slice(), self.rows.nrows(), right.as_mut_slice());
        solve_upper(self.rows.as_slice(), self.rows.nrows(), right.as_mut_slice());
        right
    }

    /// L⁻¹
    pub fn whitening(&self) -> DMatrix<f64> {
        let mut rows = self.rows.upper_triangle();
        invert_lower(rows.as_mut_slice(), self.rows.nrows());
        rows.transpose()
    }

    pub fn inverse(&self) -> DMatrix<f64> {
        let whitening = self.whitening();
        whitening.transpose() * whitening
    }
}

pub fn not_positive_definite() -> Error {
    Error::new(ErrorKind::Numerical, "a covariance is not positive definite; look for extreme values in the table")
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns.
pub fn eigen(matrix: DMatrix<f64>) -> Result<(Vec<f64>, DMatrix<f64>)> {
    let size = matrix.nrows();
    if size == 0 {
        return Ok((Vec::new(), matrix));
    }
    let found = matrix.try_symmetric_eigen(f64::EPSILON, 100 * size + 100).ok_or_else(|| {
        Error::new(ErrorKind::Numerical, "an eigendecomposition did not converge; look for extreme values in the table")
    })?;
    let mut order: Vec<usize> = (0..size).collect();
    sort(&mut order, &|a, b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    Ok((order.iter().map(|&i| found.eigenvalues[i]).collect(), found.eigenvectors.select_columns(&order)))
}

/// Σ v vᵀ over `count` vectors of `size` numbers, which `fill(index, v)` writes. It holds a few at a time.
pub fn outer_sum(size: usize, count: usize, mut fill: impl FnMut(usize, &mut [f64])) -> DMatrix<f64> {
    const BLOCK: usize = 256;
    let mut sum = DMatrix::zeros(size, size);
    let (mut block, mut across) = (DMatrix::zeros(size, BLOCK.min(count)), DMatrix::zeros(BLOCK.min(count), size));
    for start in (0..count).step_by(BLOCK) {
        for (offset, vector) in block.as_mut_slice().chunks_exact_mut(size).enumerate() {
            if start + offset < count { fill(start + offset, vector) } else { vector.fill(0.0) }
        }
        block.transpose_to(&mut across);
        sum.gemm(1.0, &block, &across, 1.0);
    }
    sum
}

/// The share by which Ledoit and Wolf (2004) shrink the covariance of `count` standardised rows toward the identity.
/// `product` is ZᵀZ or ZZᵀ, and `fourth` is Σ|zᵢ|⁴.
pub fn ledoit_wolf(product: &DMatrix<f64>, fourth: f64, count: usize, width: usize) -> f64 {
    let count = count as f64;
    let squares = product.norm_squared() / (count * count);
    let distance = squares - (product.trace() / count).powi(2) / width as f64;
    let noise = (fourth / count - squares) / count;
    // The estimate is 0 for two rows, where it should be greatest, and collinear columns need some shrinkage.
    let least = (1.0 / (count * count)).max(1e-6);
    if distance > 1e-12 { (noise / distance).clamp(least, 1.0) } else { 1.0 }
}

/// `covariance` with a share of each off-diagonal entry taken away.
pub fn toward_diagonal(covariance: &DMatrix<f64>, share: f64) -> DMatrix<f64> {
    covariance * (1.0 - share) + DMatrix::from_diagonal(&covariance.diagonal()) * share
}

/// At most `rank` leading (variances, unit axes as columns) of the columns of `samples`, which are centred.
pub fn principal_axes(samples: &DMatrix<f64>, rank: usize) -> Result<(Vec<f64>, DMatrix<f64>)> {
    let (width, count) = samples.shape();
    let across = samples.transpose();
    // Subspace iteration costs width × count × rank, where the whole decomposition would be cubic.
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut basis = DMatrix::from_fn(width, (rank + 8).min(width), |_, _| rng.random::<f64>() - 0.5);
    for _ in 0..3 {
        basis = orthonormal(samples * (&across * basis))?;
    }
    let scores = across * &basis;
    let (mut variances, rotation) = eigen(scores.transpose() * scores / count as f64)?;
    variances.truncate(rank);
    let axes = basis * rotation.columns(0, variances.len());
    Ok((variances, axes))
}

/// An orthonormal basis of the columns, less any direction that they barely span.
fn orthonormal(columns: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (squares, rotation) = eigen(columns.transpose() * &columns)?;
    let kept = squares.iter().take_while(|&&square| square > 1e-12 * squares[0]).count();
    let scales = DVector::from_fn(kept, |i, _| squares[i].sqrt().recip());
    Ok(columns * (rotation.columns(0, kept) * DMatrix::from_diagonal(&scales)))
}
