//! The cohort, feature by feature: a paper's first table, and what each feature does to the risks.

use crate::cohort::{Cohort, Patient, level};
use crate::metrics::Estimate;
use crate::model::Model;
use crate::numeric::summary::{mean, quantile};
use crate::score::Scorer;
use crate::{Progress, Result};
use std::sync::Arc;

/// An explanation costs about the square of the number of features. This bounds that, summed over the ROIs explained.
const MOST_WORK: usize = 1 << 29;
/// With this many ROIs a mean effect is known to a few percent, and with the fewest to about a quarter.
const EXPLAINED_ROIS: std::ops::RangeInclusive<usize> = 20..=2_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Described {
    pub name: String,
    pub missing: usize,
    /// The lower quartile, the median and the upper quartile of the negative ROIs and of the positive ones.
    pub quartiles: [[f64; 3]; 2],
    /// For a category, which has no quartiles and no direction: each level, and how many ROIs of each class have it.
    pub levels: Vec<(String, [usize; 2])>,
    /// The mean size of its share of an ROI's log odds. It is NaN where there are too many features to work that out.
    pub effect: f64,
    /// The correlation of that share with its value: near 1 where the risk rises with it, and near −1 where it falls.
    pub direction: f64,
    /// For a saved model: how far it lies from training's ROIs of the same class, in standard deviations.
    pub drift: Estimate,
}

pub fn describe(model: &Arc<Model>, cohort: &Cohort, progress: Progress) -> Result<Vec<Described>> {
    let explained = explain(model, cohort, progress)?;
    let names = &cohort.schema().features;
    let of_feature = |(feature, name): (usize, &String)| {
        let of_class = |label: bool| {
            let rows = cohort.rows().zip(cohort.labels()).filter(|row| *row.1 == label);
            rows.map(|row| row.0[feature]).filter(|value| !value.is_nan()).collect::<Vec<_>>()
        };
        let (mut classes, levels) = ([false, true].map(of_class), &cohort.schema().levels[feature]);
        let counts = |code: f64| classes.each_ref().map(|values| values.iter().filter(|&&value| value == code).count());
        let levels: Vec<_> = levels.iter().map(|name| (name.clone(), counts(level(name)))).collect();
        let quartiles = |values: &mut Vec<f64>| {
            [0.25, 0.5, 0.75]
                .map(|share| if values.is_empty() || !levels.is_empty() { f64::NAN } else { quantile(values, share) })
        };
        let pairs = explained.iter().map(|(row, shares)| (row[feature], shares[feature]));
        let (values, shares): (Vec<f64>, Vec<f64>) = pairs.filter(|pair| !pair.0.is_nan()).unzip();
        Described {
            name: name.clone(),
            missing: cohort.len() - classes[0].len() - classes[1].len(),
            quartiles: classes.each_mut().map(quartiles),
            effect: shares.iter().map(|share| share.abs()).sum::<f64>() / explained.len() as f64,
            direction: if levels.is_empty() { correlation(&values, &shares) } else { f64::NAN },
            levels,
            drift: Estimate::UNDEFINED,
        }
    };
    Ok(names.iter().enumerate().map(of_feature).collect())
}

/// Some of the cohort's rows, each with the share of each of the cohort's features in its log odds.
fn explain(model: &Arc<Model>, cohort: &Cohort, progress: Progress) -> Result<Vec<(Vec<f64>, Vec<f64>)>> {
    let (width, mut explained) = (model.card().features.len(), Vec::new());
    let count = (MOST_WORK / (width * width)).min(*EXPLAINED_ROIS.end());
    let mut scorer = Scorer::new(model.clone(), &cohort.schema().features)?;
    if count < *EXPLAINED_ROIS.start() {
        return Ok(explained);
    }
    let cohort = cohort.thinned(count);
    for (done, row) in cohort.rows().enumerate() {
        progress.report(done as f64 / cohort.len() as f64)?;
        let lone = Patient { features: row, xyz_mm: Some(&[0.0; 3]), known: &[] };
        // An ROI that the model refuses has no risk to explain.
        if let Ok(explanation) = scorer.explain(lone) {
            let mut shares = vec![0.0; cohort.width()];
            scorer.feature_columns().iter().zip(explanation.contributions).for_each(|(&at, share)| shares[at] = share);
            explained.push((row.to_vec(), shares));
        }
    }
    Ok(explained)
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let product = |a: &[f64], b: &[f64]| {
        let (middle_a, middle_b) = (mean(a), mean(b));
        a.iter().zip(b).map(|(a, b)| (a - middle_a) * (b - middle_b)).sum::<f64>()
    };
    product(a, b) / (product(a, a) * product(b, b)).sqrt()
}
