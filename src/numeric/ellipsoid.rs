//! A centre and a positive definite matrix: the shape of a normal or Student distribution.

use super::linalg::{factor, inner, invert_lower};
use super::{make_room, set_len};
use crate::Result;

#[derive(Clone, Debug, Default)]
pub struct Ellipsoid {
    centre: Vec<f64>,
    /// size × size
    matrix: Vec<f64>,
    /// The inverse of the Cholesky factor. Multiplying by it is quicker than solving with the factor.
    whitening: Vec<f64>,
    log_determinant: f64,
}

impl Ellipsoid {
    /// Fails with the first dimension that the earlier ones determine.
    pub fn new(centre: Vec<f64>, matrix: Vec<f64>) -> Result<Self, usize> {
        if matrix.len() != centre.len() * centre.len() {
            return Err(0);
        }
        let mut whitening = matrix.clone();
        let log_determinant = factor(&mut whitening, centre.len())?;
        invert_lower(&mut whitening, centre.len());
        Ok(Self { centre, matrix, whitening, log_determinant })
    }

    pub fn size(&self) -> usize {
        self.centre.len()
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    pub fn matrix(&self) -> &[f64] {
        &self.matrix
    }

    pub fn log_determinant(&self) -> f64 {
        self.log_determinant
    }

    /// Replaces a point by its whitened offset from the centre.
    #[inline]
    pub fn whiten(&self, point: &mut [f64]) {
        point.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
        for i in (0..point.len()).rev() {
            point[i] = inner(&self.whitening[i * point.len()..][..=i], &point[..=i]);
        }
    }

    /// Lets a later [`Self::marginal`] of up to `size` dimensions be written here without allocating.
    pub fn reserve(&mut self, size: usize) -> Result<()> {
        make_room(&mut self.centre, size)?;
        make_room(&mut self.whitening, size * size)
    }

    /// The shape in the dimensions `kept` alone. It is `self` if they are all kept, and else is made in `spare`.
    pub fn marginal<'a>(&'a self, kept: &[usize], spare: &'a mut Self) -> Result<&'a Self> {
        if kept.len() == self.size() {
            return Ok(self);
        }
        set_len(&mut spare.centre, kept.len())?;
        set_len(&mut spare.whitening, kept.len() * kept.len())?;
        for (i, &row) in kept.iter().enumerate() {
            spare.centre[i] = self.centre[row];
            for (j, &column) in kept[..=i].iter().enumerate() {
                spare.whitening[i * kept.len() + j] = self.matrix[row * self.size() + column];
            }
        }
        spare.log_determinant =
            factor(&mut spare.whitening, kept.len()).map_err(|_| super::linalg::not_positive_definite())?;
        invert_lower(&mut spare.whitening, kept.len());
        Ok(spare)
    }
}
