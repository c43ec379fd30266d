//! The unit of each map. It goes from a table's column to the model as an extractor setting, such as "unit of adc".

use super::names::key;
use super::recipe::fixed;
use crate::radiomics::{Class, Column};
use crate::{Result, require};
use std::collections::BTreeMap;

/// The column in which `roirisk extract` writes them, as in `adc=um2/s; pet=SUVbw`.
pub const MAP_UNITS: &str = "map_units";
pub const UNIT_OF: &str = "unit of ";
/// What is expected of a map whose unit was not recorded, and whose values in training were too high for an SUV.
const NO_SUV: &str = "a unit with far higher values, such as Bq/ml";
/// The hottest lesions reach an SUV of about 100, where the liver alone has thousands of Bq/ml.
const HIGHEST_SUV: f64 = 500.0;
/// The statistics that are in their map's unit.
const ENDINGS: [&str; 7] = ["_mean", "_sd", "_min", "_p10", "_median", "_p90", "_max"];

/// The setting that holds a feature's unit, if it is a statistic of a map.
fn setting_for(feature: &str) -> Option<String> {
    let feature = key(feature);
    ENDINGS.iter().find_map(|ending| feature.strip_suffix(ending)).map(|map| format!("{UNIT_OF}{map}"))
}

/// The unit of a feature that is a statistic of a map, if the settings have it.
pub fn unit_of<'a>(feature: &str, settings: &'a [(String, String)]) -> Option<&'a str> {
    fixed(settings, &setting_for(feature)?)
}

/// The units that features depend on. Each feature comes with its highest value in training.
pub(super) fn expected<'a>(
    settings: &[(String, String)],
    features: impl Iterator<Item = (&'a str, f64)>,
) -> BTreeMap<String, String> {
    let mut of_maps = BTreeMap::new();
    let of_map = |(feature, highest): (&str, f64)| match Column::of_map(feature) {
        Some((_, column)) if column.class() == Class::Shape => None,
        Some((map, column)) => Some((format!("{UNIT_OF}{map}"), if column.is_intensity() { highest } else { 0.0 })),
        None => Some((setting_for(feature)?, highest)),
    };
    for (name, highest) in features.filter_map(of_map) {
        let recorded = settings.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        of_maps.extend(recorded.or((highest > HIGHEST_SUV).then_some(NO_SUV)).map(|unit| (name, unit.to_owned())));
    }
    of_maps
}

pub(super) fn check(map: &str, unit: &str, trained: &str) -> Result<()> {
    require!(
        if trained == NO_SUV { !unit.starts_with("SUV") } else { trained == unit },
        WrongUnits,
        "map '{map}' is in {unit}, but the model was trained on {trained}; measure in the unit of training, or \
         extract the training cases again and retrain"
    );
    Ok(())
}
