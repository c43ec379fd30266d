//! Vector maths, small factorisations and special functions. It knows nothing of patients.

pub mod bisection;
pub mod ellipsoid;
pub mod lanes;
pub mod linalg;
pub mod logistic;
pub mod optimise;
pub mod order;
pub mod quadrature;
pub mod special;
pub mod summary;

use crate::Result;

/// Makes `buffer` hold `len` copies of `value`. It reports a failed allocation, where `resize` would abort.
#[inline]
pub fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    make_room(buffer, len)?;
    buffer.resize(len, value);
    Ok(())
}

/// Empties `buffer`, with room for `len` items.
#[inline]
pub fn make_room<T>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    buffer.clear();
    Ok(buffer.try_reserve(len)?)
}

/// Gives `buffer` a length of `len`, for a caller that overwrites it: what it holds is left over.
#[inline]
pub fn set_len<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    if buffer.len() != len {
        buffer.try_reserve(len.saturating_sub(buffer.len()))?;
        buffer.resize(len, T::default());
    }
    Ok(())
}
