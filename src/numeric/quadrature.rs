//! Gauss rules for a distribution given on a grid.

use super::linalg::eigen;
use crate::Result;
use nalgebra::{DMatrix, DVector};

/// At most `count` (point, weight) pairs with the first 2·`count` moments of `masses` at `points`.
/// The weights sum to 1.
pub fn gauss_rule(points: &[f64], masses: &[f64], count: usize) -> Result<Vec<(f64, f64)>> {
    // Lanczos on diag(points) gives the Jacobi matrix, whose eigenvalues are the nodes (Golub and Welsch, 1969).
    let points = DVector::from_column_slice(points);
    let mut basis = vec![DVector::from_column_slice(masses).map(f64::sqrt).normalize()];
    while basis.len() < count {
        let mut next = basis[basis.len() - 1].component_mul(&points);
        // Twice, since once leaves rounding errors that grow.
        for earlier in basis.iter().chain(&basis) {
            next.axpy(-next.dot(earlier), earlier, 1.0);
        }
        if next.norm() < 1e-9 {
            break;
        }
        basis.push(next.normalize());
    }
    let jacobi = DMatrix::from_fn(basis.len(), basis.len(), |i, j| basis[i].component_mul(&points).dot(&basis[j]));
    let (nodes, vectors) = eigen(jacobi)?;
    let rule = (0..nodes.len()).rev().map(|node| (nodes[node], vectors[(0, node)].powi(2)));
    Ok(rule.filter(|&(_, weight)| weight > 0.0).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn three_nodes_of_a_normal_are_hermites() {
        let points: Vec<f64> = (-100..=100).map(|step| f64::from(step) / 10.0).collect();
        let masses: Vec<f64> = points.iter().map(|x| (-x * x / 2.0).exp()).collect();
        let expected = [(-3f64.sqrt(), 1.0 / 6.0), (0.0, 2.0 / 3.0), (3f64.sqrt(), 1.0 / 6.0)];
        let rule = super::gauss_rule(&points, &masses, 3).unwrap();
        assert_eq!(rule.len(), 3);
        for (got, want) in rule.into_iter().zip(expected) {
            assert!((got.0 - want.0).abs() < 1e-9 && (got.1 - want.1).abs() < 1e-9, "{got:?}");
        }
    }
}
