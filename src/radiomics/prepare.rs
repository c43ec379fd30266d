//! What is done to an image and a mask before any feature is taken.

use super::settings::RangeMode;
use super::volume::all_finite;
use super::{Mask, Settings, Totals, Voxels};
use crate::{Result, require};
use std::ops::Range;

/// Standard scores, cut at a limit and then scaled.
#[derive(Clone, Copy)]
pub struct Normalising {
    mean: f64,
    inverse_deviation: f64,
    limit: f64,
    scale: f64,
}

impl Normalising {
    pub fn new(settings: &Settings, totals: &Totals) -> Result<Self> {
        let deviation = totals.deviation(1.0);
        require!(
            deviation > 0.0 && deviation.is_finite(),
            InvalidData,
            "its standard deviation is {deviation}, so it cannot be normalised; check the image"
        );
        let limit = settings.remove_outliers.unwrap_or(f64::INFINITY);
        Ok(Self { mean: totals.mean, inverse_deviation: 1.0 / deviation, limit, scale: settings.normalize_scale })
    }

    #[inline]
    pub fn of(&self, value: f64) -> f64 {
        let score = (value - self.mean) * self.inverse_deviation;
        let score = if score > self.limit { self.limit } else { score };
        (if score < -self.limit { -self.limit } else { score }) * self.scale
    }
}

/// An image with no missing voxel, normalised if that is asked for.
pub struct Cleaned<'a> {
    pub voxels: &'a dyn Voxels,
    /// What filters and interpolation take a missing voxel for.
    pub filling: f64,
    pub normalising: Option<Normalising>,
}

impl Voxels for Cleaned<'_> {
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        let before = values.len();
        self.voxels.read(columns, j, k, values)?;
        let values = &mut values[before..];
        if !all_finite(values) {
            values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = self.filling);
        }
        if let Some(normalising) = self.normalising {
            values.iter_mut().for_each(|value| *value = normalising.of(*value));
        }
        Ok(())
    }
}

/// Leaves out the voxels that are outside the range, from the mask and from its values.
pub fn resegment(settings: &Settings, mask: &Mask, values: &mut Vec<f64>) -> Result<Mask> {
    let totals = Totals::of_values(values);
    let limit = |given: &f64| match settings.range_mode {
        RangeMode::Absolute => *given,
        RangeMode::Relative => given * totals.max,
        RangeMode::Sigma => totals.mean + given * totals.deviation(0.0),
    };
    let low = settings.range.first().map_or(f64::NEG_INFINITY, limit);
    let high = settings.range.get(1).map_or(f64::INFINITY, limit);
    let kept = mask.filtered(values, |value| value >= low && value <= high)?;
    values.retain(|&value| value >= low && value <= high);
    Ok(kept)
}

/// Whether pyradiomics would measure this mask.
pub fn is_large_enough(settings: &Settings, mask: &Mask) -> bool {
    let dimensions = mask.bounds.size().iter().filter(|&&side| side > 1).count();
    dimensions >= settings.least_dimensions && settings.least_size.is_none_or(|least| mask.count > least)
}
