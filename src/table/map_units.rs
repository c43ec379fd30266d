//! The unit of each map. It goes from a table's column to the model as an extractor setting, such as "unit of adc".

use super::Table;
use super::faults::Faults;
use super::names::key;
use crate::radiomics::{Class, Column};
use crate::setting::IGNORE_SETTING;
use crate::{Result, require};
use std::collections::BTreeMap;

/// The column in which `roirisk extract` writes them, as in `adc=um2/s; pet=SUVbw`.
pub const MAP_UNITS: &str = "map_units";
/// The value kept for a setting that the trainer allowed to differ.
pub(super) const ANY: &str = "(any)";
const PREFIX: &str = "unit of ";
/// What is expected of a map whose unit was not recorded, and whose values in training were too high for an SUV.
const NO_SUV: &str = "a unit with far higher values, such as Bq/ml";
/// The hottest lesions reach an SUV of about 100, where the liver alone has thousands of Bq/ml.
const HIGHEST_SUV: f64 = 500.0;
/// The statistics that are in their map's unit.
const ENDINGS: [&str; 7] = ["_mean", "_sd", "_min", "_p10", "_median", "_p90", "_max"];

pub fn is_unit_setting(name: &str) -> bool {
    name.starts_with(PREFIX)
}

fn setting_of(map: &str) -> String {
    format!("{PREFIX}{}", key(map))
}

/// The setting that holds a feature's unit, if it is a statistic of a map.
fn setting_for(feature: &str) -> Option<String> {
    let feature = key(feature);
    ENDINGS.iter().find_map(|ending| feature.strip_suffix(ending)).map(setting_of)
}

/// The unit of a feature that is a statistic of a map, if the settings have it.
pub fn unit_of<'a>(feature: &str, settings: &'a [(String, String)]) -> Option<&'a str> {
    let name = setting_for(feature)?;
    settings.iter().find(|pair| pair.0 == name && pair.1 != ANY).map(|pair| pair.1.as_str())
}

/// What a model's features expect of a table or an exam. Each feature comes with its highest value in training. The
/// unit of a map that no feature depends on is left out.
pub fn expected_settings<'a>(
    settings: &[(String, String)],
    features: impl Iterator<Item = (&'a str, f64)>,
) -> Vec<(String, String)> {
    let (units, mut expected): (Vec<_>, Vec<_>) = settings.iter().cloned().partition(|pair| is_unit_setting(&pair.0));
    let mut of_maps = BTreeMap::new();
    let of_map = |(feature, highest): (&str, f64)| match Column::of_map(feature) {
        Some((_, column)) if column.class() == Class::Shape => None,
        Some((map, column)) => Some((setting_of(&map), if column.is_intensity() { highest } else { 0.0 })),
        None => Some((setting_for(feature)?, highest)),
    };
    for (name, highest) in features.filter_map(of_map) {
        let recorded = units.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        of_maps.extend(recorded.or((highest > HIGHEST_SUV).then_some(NO_SUV)).map(|unit| (name, unit.to_owned())));
    }
    expected.extend(of_maps);
    expected
}

/// Refuses a map whose unit is known, and is not the expected one.
pub fn check_units<'a>(units: impl Iterator<Item = (&'a str, &'a str)>, expected: &[(String, String)]) -> Result<()> {
    for (map, unit) in units.filter(|(_, unit)| !unit.is_empty()) {
        let name = setting_of(map);
        let Some((_, trained)) = expected.iter().find(|pair| pair.0 == name) else { continue };
        require!(
            if trained == NO_SUV { !unit.starts_with("SUV") } else { trained == ANY || trained == unit },
            WrongUnits,
            "map '{map}' is in {unit}, but the model was trained on {trained}; measure in the unit of training, or \
             extract the training cases again and retrain"
        );
    }
    Ok(())
}

/// Each map in a cell, with its unit.
fn entries(cell: &str) -> impl Iterator<Item = (&str, &str)> {
    cell.split(';').filter_map(|entry| entry.split_once('=')).map(|(map, unit)| (map.trim(), unit.trim()))
}

/// The settings for the units that a table's rows name. A row that names none for a map differs from no other.
pub(super) fn shared(table: &Table, ignored: &[String]) -> Result<Vec<(String, String)>> {
    let ignored = ignored.iter().map(|name| key(name)).filter(|name| is_unit_setting(name));
    let mut units: BTreeMap<_, _> = ignored.map(|name| (name, (ANY.to_owned(), 0))).collect();
    if let Some(column) = table.find(MAP_UNITS)? {
        for row in 0..table.len() {
            for (map, unit) in entries(&table.text(row, column)) {
                let (first, above) = units.entry(setting_of(map)).or_insert_with(|| (unit.into(), row));
                require!(
                    first == ANY || first == unit,
                    WrongUnits,
                    "map '{map}' is in {unit} in {} but in {first} in {}; convert one, or pass {IGNORE_SETTING} {:?} \
                     if they are the same unit",
                    table.place(row),
                    table.place(*above),
                    setting_of(map)
                );
            }
        }
    }
    Ok(units.into_iter().map(|(name, (unit, _))| (name, unit)).collect())
}

/// Finds the rows that have a map in another unit than the expected one.
pub(super) fn check_rows(
    table: &Table,
    expected: &[(String, String)],
    ignored: &[String],
    faults: &mut Faults,
) -> Result<()> {
    let Some(column) = table.find(MAP_UNITS)? else { return Ok(()) };
    let counts = |(map, _): &(&str, &str)| !ignored.iter().any(|name| key(name) == setting_of(map));
    for row in 0..table.len() {
        if let Err(error) = check_units(entries(&table.text(row, column)).filter(counts), expected) {
            faults.add_for_value(table.locate(error, row))?;
        }
    }
    Ok(())
}
