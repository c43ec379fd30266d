//! `naive-bayes`: independent normal features in each class.

use super::Sample;

/// A feature's log likelihood ratio at x is `constant` + `linear`·x + `square`·x².
#[derive(Clone, Debug)]
pub struct NaiveBayes {
    pub constant: Vec<f64>,
    pub linear: Vec<f64>,
    pub square: Vec<f64>,
}

impl NaiveBayes {
    #[inline]
    pub fn evidence(&self, feature: usize, value: f64) -> f64 {
        self.constant[feature] + value * (self.linear[feature] + value * self.square[feature])
    }

    /// A missing feature adds nothing, which integrates it out.
    pub fn scores(&self, sample: &Sample, scores: &mut [f64]) {
        for (roi, score) in scores.iter_mut().enumerate() {
            let row = sample.row(roi);
            let measured = (0..sample.width).filter(|&feature| !sample.is_missing(roi, feature));
            *score = measured.map(|feature| self.evidence(feature, row[feature])).sum();
        }
    }

    pub fn is_sound(&self, width: usize) -> bool {
        [&self.constant, &self.linear, &self.square].iter().all(|part| part.len() == width)
    }
}

#[cfg(feature = "train")]
mod fit {
    use super::NaiveBayes;
    use crate::Result;
    use crate::cohort::Cohort;
    use crate::method::classes::{Classes, singular};

    /// How many ROIs' worth of the pooled variance each class borrows.
    const BORROWED: f64 = 20.0;

    impl NaiveBayes {
        /// The plain variances are those of maximum likelihood.
        pub fn fit(cohort: &Cohort, plain: bool) -> Result<Self> {
            let classes = Classes::of(cohort);
            let borrowed = if plain { 0.0 } else { BORROWED };
            let zeros = vec![0.0; cohort.width()];
            let mut fitted = Self { constant: zeros.clone(), linear: zeros.clone(), square: zeros };
            for (feature, pooled) in classes.variances().into_iter().enumerate() {
                for (class, sign) in [(0, -1.0), (1, 1.0)] {
                    let mean = classes.means[class][feature];
                    let variance =
                        (classes.squares[class][feature] + borrowed * pooled) / (classes.counts[class] + borrowed);
                    if variance < 1e-20 {
                        return Err(singular(&cohort.with_features(&[feature]), Some(class), 0));
                    }
                    fitted.constant[feature] -= sign * (variance.ln() + mean * mean / variance) / 2.0;
                    fitted.linear[feature] += sign * mean / variance;
                    fitted.square[feature] -= sign / variance / 2.0;
                }
            }
            Ok(fitted)
        }
    }
}
