//! Patients and labelled cohorts, validated and in memory. It knows nothing of files.

mod labelled;
mod levels;
mod neighbourhoods;
mod sampling;

pub use labelled::{Cohort, Counts, Exam, Rows, Schema};
pub use levels::{is_level, level, spans};
pub use neighbourhoods::arrange;
pub use sampling::{Parts, spread_evenly};

/// The ROIs of one exam, as the host holds them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patient<'a> {
    /// ROIs × columns, row by row. NaN is a missing value, and a category holds the [`level`] of a name.
    pub features: &'a [f64],
    /// ROIs × 3, in mm.
    pub xyz_mm: Option<&'a [f64]>,
    /// A biopsy result for each ROI, or an empty slice when there are none.
    pub known: &'a [Option<bool>],
}

/// The distance between ROIs `i` and `j` of an ROIs × 3 array.
#[inline]
pub fn distance(xyz: &[f64], i: usize, j: usize) -> f64 {
    let (a, b) = (&xyz[3 * i..3 * i + 3], &xyz[3 * j..3 * j + 3]);
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}
