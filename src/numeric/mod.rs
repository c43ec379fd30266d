//! Vector maths, small factorisations and special functions. It knows nothing of patients.

pub mod lanes;
pub mod special;

use crate::Result;

/// Makes `buffer` hold `len` copies of `value`. It reports a failed allocation, where `resize` would abort.
#[inline]
pub fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    buffer.clear();
    buffer.try_reserve(len)?;
    buffer.resize(len, value);
    Ok(())
}
