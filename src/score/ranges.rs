//! Holds each feature alone against its bounds. Only a patient with some unusual value comes here.

use super::screen::wrong_units;
use crate::method::NARROW;
use crate::model::Model;
use crate::model::input::Input;
use crate::{Error, ErrorKind, Result};

/// Among many features, one must lie this many times further out to be refused.
const WIDE_FACTOR: f64 = 10.0;

fn is_outside(value: f64, [low, high]: [f64; 2]) -> bool {
    value < low || value > high
}

struct Ranges<'a> {
    model: &'a Model,
    input: &'a Input,
}

/// Refuses what cannot be a measurement in the units of training, and gives a feature that is only suspect.
#[cold]
pub fn check(model: &Model, input: &Input) -> Result<Option<usize>> {
    let (ranges, bounds) = (Ranges { model, input }, &model.guard.bounds);
    let is_narrow = input.width <= NARROW;
    ranges.check_zeros()?;
    let suspects =
        (0..input.width).filter(|&feature| ranges.all(feature, |value| is_outside(value, bounds[feature].ordinary)));
    let impossible = suspects.clone().filter(|&feature| ranges.is_impossible(feature, 1.0));
    let (suspect_count, impossible_count) = (suspects.clone().count(), impossible.clone().count());
    // Air within the ROIs multiplies some radiomics features by thousands. So among many features the unit is blamed
    // only for most of them at once, for one that hardly varied in training, or for one alone in several ROIs.
    let is_blamed = |&feature: &usize| {
        let is_alone = suspect_count == 1 && ranges.measured(feature).count() > 2;
        let is_plain = (is_alone || bounds[feature].is_steady) && ranges.is_impossible(feature, WIDE_FACTOR);
        is_narrow || 2 * impossible_count > input.width || is_plain
    };
    if let Some(feature) = impossible.clone().find(is_blamed) {
        return Err(wrong_units(model, input, feature, None, "is far out of range"));
    }
    for (feature, bounds) in bounds.iter().enumerate().filter(|(_, bounds)| is_narrow || bounds.is_steady) {
        if let Some(row) = ranges.column(feature).position(|value| is_outside(value, bounds.conceivable)) {
            return Err(wrong_units(model, input, feature, Some(row), "is far out of range"));
        }
    }
    Ok(suspects.min())
}

impl Ranges<'_> {
    fn column(&self, feature: usize) -> impl Iterator<Item = f64> + Clone {
        self.input.raw[feature..].iter().step_by(self.input.stride()).copied()
    }

    fn measured(&self, feature: usize) -> impl Iterator<Item = f64> + Clone {
        self.column(feature).filter(|value| !value.is_nan())
    }

    fn all(&self, feature: usize, holds: impl Fn(f64) -> bool) -> bool {
        self.measured(feature).next().is_some() && self.measured(feature).all(holds)
    }

    /// Whether every ROI lies `factor` times beyond what is possible. A 0 is left to [`Self::check_zeros`].
    fn is_impossible(&self, feature: usize, factor: f64) -> bool {
        let (bounds, several) = (&self.model.guard.bounds[feature], usize::from(self.measured(feature).count() > 1));
        let [low, high] = bounds.possible[several];
        let possible = [
            if low > 0.0 { low / factor } else { low * factor },
            if high > 0.0 { high * factor } else { high / factor },
        ];
        self.all(feature, |value| value != 0.0 && is_outside(value, possible))
            || self.all(feature, |value| value != 0.0 && value.abs() * factor < bounds.vanishing[several])
    }

    /// One 0 may be a true, extreme value. Several, in features that never came near 0, are an unfilled buffer or a
    /// failed map, and would read as a very small and benign ROI.
    fn check_zeros(&self) -> Result<()> {
        let (input, bounds) = (self.input, &self.model.guard.bounds);
        let shunning = (0..input.width).filter(|&feature| bounds[feature].shuns_zero);
        let enough = if input.width <= NARROW { 2 } else { (shunning.clone().count() / 2).max(2) };
        let in_one_roi = input.raw.chunks_exact(input.stride()).enumerate().find_map(|(row, values)| {
            let zeros = shunning.clone().filter(|&feature| values[feature] == 0.0);
            zeros.clone().next().filter(|_| zeros.count() >= enough).map(|feature| (row, feature))
        });
        let is_failed =
            |&feature: &usize| self.measured(feature).count() > 1 && self.all(feature, |value| value == 0.0);
        let in_every_roi =
            || shunning.clone().find(is_failed).filter(|_| input.width <= NARROW).map(|feature| (0, feature));
        in_one_roi
            .or_else(in_every_roi)
            .map_or(Ok(()), |(row, feature)| Err(failed_measurement(self.model, input, row, feature)))
    }
}

pub fn failed_measurement(model: &Model, input: &Input, row: usize, feature: usize) -> Error {
    let name = &model.card.features[feature].name;
    let message = format!(
        "feature {name:?} is 0, and so are other values that were never near 0 together in training; \
         pass a failed measurement as missing, not as 0"
    );
    Error::new(ErrorKind::InvalidData, message).at_roi(input.measured[row]).at_feature(name)
}
