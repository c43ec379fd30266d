//! How a table's ROIs were made, and from which maps. It goes from two columns to the model as extractor settings.

use super::Table;
use super::faults::Faults;
use super::map_units::{self, MAP_UNITS, UNIT_OF};
use super::names::key;
use super::same_setting;
use crate::radiomics::Column;
use crate::setting::IGNORE_SETTING;
use crate::{Error, ErrorKind, Result, require};
use std::collections::{BTreeMap, BTreeSet};

/// The column in which `roirisk extract` writes it, as in `maps=adc, t2; split=no; modality of adc=MR`.
pub const RECIPE: &str = "roi_recipe";
pub const MAPS: &str = "maps";
pub const SEGMENTS: &str = "segments";
pub const SPLIT: &str = "split";
pub const MIN_VOLUME: &str = "min volume";
pub const MODALITY_OF: &str = "modality of ";
/// The values of [`SPLIT`].
pub const NO_YES: [&str; 2] = ["no", "yes"];
/// The value kept for a setting that the trainer allowed to differ.
pub(super) const ANY: &str = "(any)";
/// pyradiomics counts the pieces of each mask. A row with several shows that segments were not split.
const PIECES: &str = "diagnostics_mask-original_volumenum";
/// What stands in a list for the characters that part cells and lists.
const ESCAPES: [(&str, &str); 3] = [("%", "%25"), (";", "%3B"), (",", "%2C")];

pub fn is_recipe_setting(name: &str) -> bool {
    [MAPS, SEGMENTS, SPLIT, MIN_VOLUME].contains(&name) || map_of(name).is_some()
}

fn map_of(setting: &str) -> Option<&str> {
    setting.strip_prefix(UNIT_OF).or(setting.strip_prefix(MODALITY_OF))
}

/// Joining two tables may have given the name an ending.
pub(super) fn is_column(key: &str) -> bool {
    key.starts_with(RECIPE) || key.starts_with(MAP_UNITS) || key.ends_with(PIECES)
}

/// The value of a setting, unless the trainer allowed it to differ.
pub fn fixed<'a>(settings: &'a [(String, String)], name: &str) -> Option<&'a str> {
    settings.iter().find(|pair| pair.0 == name && pair.1 != ANY).map(|pair| pair.1.as_str())
}

/// A list as the value of a setting.
pub fn joined(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escaped = |item: &str| ESCAPES.iter().fold(item.trim().to_owned(), |text, (raw, code)| text.replace(raw, code));
    items.into_iter().map(|item| escaped(item.as_ref())).collect::<Vec<_>>().join(", ")
}

pub fn items(list: &str) -> impl Iterator<Item = String> {
    let plain = |item: &str| ESCAPES.iter().rfold(item.to_owned(), |text, (raw, code)| text.replace(code, raw));
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(plain)
}

/// The name and the text of each column that carries these settings.
pub fn cells(settings: &[(String, String)]) -> impl Iterator<Item = (String, String)> {
    let (mut units, mut others) = (Vec::new(), Vec::new());
    for (name, value) in settings {
        match name.strip_prefix(UNIT_OF) {
            Some(map) => units.push(format!("{map}={value}")),
            None => others.push(format!("{name}={value}")),
        }
    }
    let columns = [(MAP_UNITS, units), (RECIPE, others)].into_iter().filter(|(_, entries)| !entries.is_empty());
    columns.map(|(name, entries)| (name.into(), entries.join("; ")))
}

/// What a model's features expect of a table or an exam. Each feature comes with its highest value in training. A map
/// that no feature depends on is left out.
pub fn expected_settings<'a>(
    settings: &[(String, String)],
    features: impl Iterator<Item = (&'a str, f64)> + Clone,
) -> Vec<(String, String)> {
    let is_used = |map: &str| {
        let is_of_map = |name: &str| match Column::of_map(name) {
            Some((own, _)) => own == map,
            None => key(name).rsplit_once('_').is_some_and(|(own, _)| own == map),
        };
        features.clone().any(|(name, _)| is_of_map(name))
    };
    let is_kept = |name: &str| !name.starts_with(UNIT_OF) && name.strip_prefix(MODALITY_OF).is_none_or(is_used);
    let kept = settings.iter().filter(|pair| is_kept(&pair.0)).cloned();
    kept.chain(map_units::expected(settings, features.clone())).collect()
}

/// Refuses a setting that contradicts the expected ones. Other sites have other maps, and other names for segments.
pub fn check(name: &str, value: &str, expected: &[(String, String)]) -> Result<()> {
    let Some(trained) = fixed(expected, name).filter(|_| ![MAPS, SEGMENTS].contains(&name)) else { return Ok(()) };
    if let Some(map) = name.strip_prefix(UNIT_OF) {
        return map_units::check(map, value, trained);
    }
    let remedy = if map_of(name).is_some() { "check which image is which map" } else { "measure as the model asks" };
    require!(
        same_setting(value, trained),
        InvalidData,
        "the setting '{name}' is {value}, but the model was trained with {trained}; {remedy}"
    );
    Ok(())
}

/// The settings that each run of like rows states, and the rows.
fn runs(table: &Table) -> impl Iterator<Item = (std::ops::Range<usize>, Vec<(String, String)>)> {
    let columns: Vec<usize> = (0..table.width()).filter(|&at| is_column(&key(&table.names()[at]))).collect();
    super::extractor::alike(table, columns.clone()).map(move |rows| {
        let mut stated = Vec::new();
        for &column in &columns {
            let (name, cell) = (key(&table.names()[column]), table.text(rows.start, column));
            if name.ends_with(PIECES) && table.value(rows.start, column) > 1.0 {
                stated.push((SPLIT.into(), NO_YES[0].into()));
            }
            let prefix = if name.starts_with(MAP_UNITS) { UNIT_OF } else { "" };
            let entries = cell.split(';').filter_map(|entry| entry.split_once('='));
            stated.extend(entries.map(|(name, value)| (format!("{prefix}{}", key(name)), value.trim().to_owned())));
        }
        stated.retain(|(name, value)| is_recipe_setting(name) && !value.is_empty());
        (rows, stated)
    })
}

fn is_well_formed(name: &str, value: &str) -> bool {
    match name {
        SPLIT => NO_YES.iter().any(|word| word.eq_ignore_ascii_case(value)),
        MIN_VOLUME => value.parse().is_ok_and(|mm3: f64| mm3.is_finite() && mm3 >= 0.0),
        _ => true,
    }
}

/// The settings that a table's rows share. A row that does not state one differs from no other.
pub(super) fn shared(table: &Table, ignored: &[String]) -> Result<Vec<(String, String)>> {
    let ignored = ignored.iter().map(|name| key(name)).filter(|name| is_recipe_setting(name));
    let mut shared: BTreeMap<_, _> = ignored.map(|name| (name, (ANY.to_owned(), 0))).collect();
    let mut maps = BTreeSet::new();
    for (rows, stated) in runs(table) {
        for (name, value) in stated {
            if name == MAPS {
                maps.extend(items(&value));
                continue;
            }
            require!(
                is_well_formed(&name, &value),
                InvalidData,
                "{}: the recipe has {name} {value:?}; keep the column {RECIPE} as it was written",
                table.place(rows.start)
            );
            let (first, above) = shared.entry(name.clone()).or_insert_with(|| (value.clone(), rows.start));
            let is_unit = name.starts_with(UNIT_OF);
            // Letter case counts in a unit.
            let agrees = if is_unit { first == ANY || *first == value } else { same_setting(first, &value) };
            if agrees {
                continue;
            }
            if name == SEGMENTS {
                *first = ANY.into();
                continue;
            }
            let message = format!(
                "the setting '{name}' is {value} in {} but {first} in {}; measure all cases alike, or pass \
                 {IGNORE_SETTING} {name:?} if it cannot matter",
                table.place(rows.start),
                table.place(*above)
            );
            return Err(Error::new(if is_unit { ErrorKind::WrongUnits } else { ErrorKind::InvalidData }, message));
        }
    }
    if !maps.is_empty() {
        shared.entry(MAPS.into()).or_insert((joined(maps), 0));
    }
    Ok(shared.into_iter().map(|(name, (value, _))| (name, value)).collect())
}

/// Finds the rows that contradict the expected settings.
pub(super) fn check_rows(
    table: &Table,
    expected: &[(String, String)],
    ignored: &[String],
    faults: &mut Faults,
) -> Result<()> {
    for (rows, stated) in runs(table) {
        let mut counted = stated.iter().filter(|pair| ignored.iter().all(|name| key(name) != pair.0));
        if let Err(error) = counted.try_for_each(|(name, value)| check(name, value, expected)) {
            rows.into_iter().try_for_each(|row| faults.add_for_value(table.locate(error.clone(), row)))?;
        }
    }
    Ok(())
}
