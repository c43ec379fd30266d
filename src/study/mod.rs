//! Evaluation, simulation and sample-size planning.

#[cfg(feature = "train")]
pub mod evaluate;
pub mod plan;
#[cfg(feature = "train")]
pub mod simulate;

use crate::cohort::Cohort;
use crate::{Result, require};

/// A 95% interval reaches this many standard errors each way.
const NORMAL_97_5: f64 = 1.959_963_984_540_054;

/// The theory of study size counts subjects, and would take a patient's ROIs for independent ones.
pub fn require_one_row_each(cohort: &Cohort, purpose: &str) -> Result<()> {
    let (rows, patients) = (cohort.len(), cohort.counts().patients);
    require!(
        rows == patients,
        InvalidData,
        "{purpose} needs one row for each subject, and there are {rows} rows for {patients}; keep or average one each"
    );
    Ok(())
}
