//! `qda`: a normal distribution for each class.

use super::{Sample, Scratch};
use crate::Result;
use crate::numeric::ellipsoid::Ellipsoid;

#[derive(Clone, Debug)]
pub struct Quadratic {
    /// Mean and covariance of the negative class, then the positive one.
    pub classes: [Ellipsoid; 2],
}

impl Quadratic {
    /// Missing features are integrated out.
    pub fn scores(&self, sample: &Sample, scratch: &mut Scratch, scores: &mut [f64]) -> Result<()> {
        scratch.reserve(sample.width)?;
        for (roi, score) in scores.iter_mut().enumerate() {
            scratch.keep_measured(sample, roi);
            let negative = scratch.distance(&self.classes[0], sample.row(roi))?;
            let positive = scratch.distance(&self.classes[1], sample.row(roi))?;
            *score = (negative.0 + negative.1 - positive.0 - positive.1) / 2.0;
        }
        Ok(())
    }
}

#[cfg(feature = "train")]
mod fit {
    use super::{Ellipsoid, Quadratic, Result};
    use crate::cohort::Cohort;
    use crate::method::classes::{Classes, singular};

    impl Quadratic {
        /// Unless `plain`, each class borrows from the shrunk pooled covariance, as in Friedman (1989).
        pub fn fit(cohort: &Cohort, plain: bool) -> Result<Self> {
            let classes = Classes::of(cohort);
            let pooled = (!plain).then(|| classes.shrunk_covariance().0);
            let fit = |class: usize| {
                let freedom = classes.counts[class] - 1.0;
                let borrowed = 4.0 * cohort.width() as f64;
                let covariance = match &pooled {
                    Some(pooled) => (classes.scatter(class) + pooled * borrowed) / (freedom + borrowed),
                    None if freedom < cohort.width() as f64 => return Err(singular(cohort, Some(class), 0)),
                    None => classes.scatter(class) / freedom,
                };
                Ellipsoid::new(classes.means[class].clone(), covariance.as_slice().to_vec())
                    .map_err(|feature| singular(cohort, Some(class), feature))
            };
            Ok(Self { classes: [fit(0)?, fit(1)?] })
        }
    }
}
