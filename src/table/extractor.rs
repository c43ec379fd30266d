//! What pyradiomics, LIFEx and `roirisk extract` write beside their features.

use super::Table;
use super::faults::Faults;
use super::names::key;
use super::number::{Notation, is_missing};
use super::recipe::{self, ANY, is_recipe_setting};
use crate::setting::{IGNORE_SETTING, SEGMENTS};
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) const LIFEX_PATIENT: &str = "info_patientid";
pub(super) const LIFEX_ROI: &str = "info_nameofroi";
pub(super) const CENTRE_OF_MASS: &str = "diagnostics_mask-original_centerofmass";
pub(super) const ROI_FLAGS: &str = "roi_flags";
/// The flag of measuring that takes an ROI out of its exam.
const ENCLOSES: &str = "encloses";
/// The column of pyradiomics' settings, as it and `roirisk extract` spell it.
pub const RADIOMICS_SETTINGS: &str = "diagnostics_Configuration_Settings";
const SETTINGS: &str = "diagnostics_configuration_settings";
const IMAGE_TYPES: &str = "diagnostics_configuration_enabledimagetypes";
/// These choose the mask or the logging, or are results that LIFEx lists among its parameters.
const NO_SETTINGS: [&str; 6] = [
    "label",
    "label_channel",
    "additionalinfo",
    "progressreporter",
    "params_boundsrangeofvalueafterdiscretisation",
    "params_intensitypeakdiscretizedvolumesought",
];

/// Whether a column with this key describes the extraction and not the ROI.
pub(super) fn is_record(key: &str) -> bool {
    key.contains("diagnostics_")
        || ["info_", "params_", "check_cluster", "location[2d"].iter().any(|prefix| key.starts_with(prefix))
        || ["timeposition", "label_channel"].contains(&key)
        || recipe::is_column(key)
}

/// Whether the text of a column with this key is needed.
pub(super) fn is_read(key: &str) -> bool {
    key == CENTRE_OF_MASS || recipe::is_column(key) || holds_settings(key)
}

fn holds_settings(key: &str) -> bool {
    key.ends_with(SETTINGS) || key.ends_with(IMAGE_TYPES) || key.starts_with("params_")
}

/// LIFEx writes `Infinity` for a ratio that is undefined, so in its tables that is a missing value.
pub(super) fn is_lifex(names: &[String]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(LIFEX_ROI) || name.eq_ignore_ascii_case(LIFEX_PATIENT))
}

/// Whether this is the `Label` by which pyradiomics picks an ROI from its mask.
pub(super) fn is_mask_value(table: &Table, column: usize) -> bool {
    table.names()[column] == "Label" && table.names().iter().any(|name| key(name).starts_with("diagnostics_"))
}

/// Rows × 3, from cells such as `(89.0, -116.3, 58.3)`.
pub(super) fn centres_of_mass(table: &Table, column: usize, faults: &mut Faults) -> Result<Vec<f64>> {
    let mut xyz = Vec::with_capacity(3 * table.len());
    for row in 0..table.len() {
        // NumPy 2 prints each number as np.float64(89.0).
        let cell = table.text(row, column).replace("np.float64", "").replace(['(', ')', '[', ']'], "");
        // A spreadsheet's search and replace may have given these numbers decimal commas too.
        let cell = if cell.contains(", ") { cell.replace(", ", ";").replace(',', ".") } else { cell.replace(',', ";") };
        let parse = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
        match cell.split(';').map(parse).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[x, y, z]) => xyz.extend([x, y, z]),
            Some(&[x, y]) => xyz.extend([x, y, 0.0]),
            _ if is_missing(&cell) || table.missing().has_cell(table, row, column) => xyz.extend([f64::NAN; 3]),
            _ => {
                let message = "this is not (x, y, z); correct it, or delete the column";
                faults.add_for_value(table.fault(row, column, message))?;
                xyz.extend([f64::NAN; 3]);
            }
        }
    }
    Ok(xyz)
}

/// Values by name, under the name's key.
type Settings = BTreeMap<String, (String, String)>;

/// The settings and the recipe that every row shares, by name. Rows that differ are an error.
pub(super) fn shared_settings(table: &Table, ignored: &[String]) -> Result<Vec<(String, String)>> {
    Ok([settings_of_all(table, ignored)?, recipe::shared(table, ignored)?].concat())
}

fn settings_of_all(table: &Table, ignored: &[String]) -> Result<Vec<(String, String)>> {
    let mut runs = runs(table, ignored);
    let Some((first, shared)) = runs.next() else { return Ok(Vec::new()) };
    runs.try_for_each(|(rows, own)| compare(&own, &shared, &table.place(rows.start), &table.place(first.start)))?;
    Ok(shared.into_values().collect())
}

/// The runs of rows that have the same text in these columns. With no column there is none.
pub(super) fn alike(table: &Table, columns: Vec<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut rest = 0..if columns.is_empty() { 0 } else { table.len() };
    std::iter::from_fn(move || {
        let start = rest.next()?;
        let is_alike =
            |&row: &usize| columns.iter().all(|&column| table.text(row, column) == table.text(start, column));
        rest.start += rest.clone().take_while(is_alike).count();
        Some(start..rest.start)
    })
}

/// The settings of each run of rows that spell them alike.
fn runs(table: &Table, ignored: &[String]) -> impl Iterator<Item = (Range<usize>, Settings)> {
    let columns: Vec<usize> = (0..table.width()).filter(|&at| holds_settings(&key(&table.names()[at]))).collect();
    let runs = alike(table, columns.clone()).map(move |rows| (rows.clone(), settings_of(table, rows.start, &columns)));
    // An extraction that failed leaves its row empty.
    runs.filter(|(_, own)| !own.is_empty()).map(move |(rows, mut own)| {
        own.extend(
            ignored
                .iter()
                .filter(|name| !is_recipe_setting(&key(name)))
                .map(|name| (key(name), (name.clone(), ANY.to_owned()))),
        );
        (rows, own)
    })
}

/// Finds the rows whose settings are not those of training. Returns a note if the table records none to compare.
pub(super) fn check(
    table: &Table,
    trained: &[(String, String)],
    ignored: &[String],
    faults: &mut Faults,
) -> Result<Option<String>> {
    recipe::check_rows(table, trained, ignored, faults)?;
    let trained = trained.iter().filter(|pair| !is_recipe_setting(&pair.0));
    let trained: Settings = trained.map(|pair| (key(&pair.0), pair.clone())).collect();
    if trained.is_empty() {
        return settings_of_all(table, ignored).map(|_| None);
    }
    let (mut has_match, mut mismatches) = (false, Vec::new());
    for (rows, own) in runs(table, ignored) {
        match compare(&own, &trained, "the table", "training") {
            Ok(()) => has_match = true,
            Err(error) => mismatches.push((rows, error)),
        }
    }
    if !has_match {
        let source = table.source();
        let note = format!("{source} records no extractor settings; check them against the model's card");
        return mismatches.into_iter().next().map_or(Ok(Some(note)), |(_, error)| Err(error.within(source)));
    }
    for (rows, error) in mismatches {
        rows.into_iter().try_for_each(|row| faults.add_for_value(table.locate(error.clone(), row)))?;
    }
    Ok(None)
}

/// Whether two values of a setting are the same, however they are spelled.
pub fn same_setting(a: &str, b: &str) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * a.abs();
    a == ANY
        || b == ANY
        || canonical(a).eq_ignore_ascii_case(&canonical(b))
        || matches!((a.parse(), b.parse()), (Ok(a), Ok(b)) if is_close(a, b))
}

fn compare(own: &Settings, other: &Settings, here: &str, there: &str) -> Result<()> {
    for (key, (name, value)) in own.iter().chain(other) {
        let [a, b] = [own, other].map(|settings| settings.get(key).map_or("not set", |setting| &setting.1));
        let is_implied = || own.contains_key(key) != other.contains_key(key) && is_implied(name, value);
        if !same_setting(a, b) && !is_implied() {
            let message = format!(
                "the extractor's {name} is {a} in {here} but {b} in {there}, so equal names are not equal \
                 measurements; extract again with one setting, or pass {IGNORE_SETTING} {name:?} if it cannot matter"
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    }
    Ok(())
}

/// Whether a setting of pyradiomics, perhaps after a map's name, says no more than leaving it out.
fn is_implied(name: &str, value: &str) -> bool {
    let mut starts = [0].into_iter().chain(name.match_indices('_').map(|(at, _)| at + 1));
    // The bin width is recorded whenever anything is.
    !name.ends_with("binWidth") && starts.any(|start| crate::radiomics::Settings::is_implied(&name[start..], value))
}

fn settings_of(table: &Table, row: usize, columns: &[usize]) -> Settings {
    let mut settings = Settings::new();
    let mut add = |prefix: &str, name: &str, value: String| {
        if !NO_SETTINGS.contains(&key(name).split('(').next().unwrap_or("")) {
            let name = format!("{prefix}{name}");
            settings.insert(key(&name), (name, value));
        }
    };
    let mut is_relative = false;
    for &column in columns {
        let (name, cell) = (key(&table.names()[column]), table.text(row, column));
        if is_missing(&cell) {
            continue;
        }
        if let Some(prefix) = name.strip_suffix(SETTINGS) {
            // pyradiomics records the bin width only when it was given.
            add(prefix, "binWidth", "25".into());
            entries(&cell).for_each(|(name, value)| add(prefix, name, canonical(value)));
        } else if let Some(prefix) = name.strip_suffix(IMAGE_TYPES) {
            for (filter, own) in entries(&cell) {
                // Each sigma makes features with a name of their own.
                let own = entries(own).filter(|(name, _)| *name != "sigma");
                own.for_each(|(name, value)| add(&format!("{prefix}{filter}."), name, canonical(value)));
            }
        } else if key(&cell).starts_with("relative") {
            is_relative = true;
            add("", &table.names()[column], "relative".into());
        } else {
            let value = table.value(row, column);
            add("", &table.names()[column], if value.is_nan() { cell.into() } else { value.to_string() });
        }
    }
    if is_relative {
        // The bins then follow each ROI's own range.
        settings.remove("params_binsize");
    }
    settings
}

/// The names and values of a Python or JSON dictionary, without opening the values.
fn entries(dictionary: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = dictionary.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}')).map_or("", |(inner, _)| inner);
    let mut depth = 0_i64;
    let ends_entry = move |c: char| {
        depth += i64::from("{[(".contains(c)) - i64::from("}])".contains(c));
        c == ',' && depth == 0
    };
    let pairs = inner.split(ends_entry).filter_map(|entry| entry.split_once(':'));
    pairs.map(|(name, value)| (name.trim().trim_matches(['\'', '"']), value.trim()))
}

/// One spelling for `25` and `25.0`, a tuple and a list, Python and JSON.
fn canonical(value: &str) -> String {
    let words = value.split([',', ' ', '(', ')', '[', ']', '\'', '"']).filter(|word| !word.is_empty());
    let spell = |word: &str| match (word, Notation::default().parse(word)) {
        (_, Some(number)) => number.to_string(),
        ("null", _) => "None".to_owned(),
        _ => word.to_owned(),
    };
    words.map(spell).collect::<Vec<_>>().join(" ")
}

/// What measuring found of the rows that are no separate lesions.
pub(super) struct Overlaps {
    /// For each row, whether it encloses another ROI, as an organ does its lesions. Empty if none does.
    pub encloses: Vec<bool>,
    pub notes: Vec<String>,
}

impl Overlaps {
    /// `fate` says what becomes of a row that encloses another.
    pub fn find(table: &Table, fate: &str) -> Result<Self> {
        let mut overlaps = Self { encloses: Vec::new(), notes: Vec::new() };
        let Some(column) = table.find(ROI_FLAGS)? else { return Ok(overlaps) };
        let has = |row: usize, flag: &str| {
            table.text(row, column).split(|c: char| !c.is_alphanumeric()).any(|own| own.eq_ignore_ascii_case(flag))
        };
        let counted = |rows: Vec<usize>| Some(format!("{}, the first in {}", rows.len(), table.place(*rows.first()?)));
        if let Some(count) = counted((0..table.len()).filter(|&row| has(row, ENCLOSES)).collect()) {
            overlaps.encloses = (0..table.len()).map(|row| has(row, ENCLOSES)).collect();
            overlaps.notes.push(format!("ROIs that enclose another, as an organ does, {fate}: {count}"));
        }
        if let Some(count) =
            counted((0..table.len()).filter(|&row| has(row, "duplicate") && !has(row, ENCLOSES)).collect())
        {
            overlaps.notes.push(format!(
                "ROIs that repeat another: {count}. Each is taken for a lesion of its own; leave out copies with \
                 {SEGMENTS} when measuring"
            ));
        }
        Ok(overlaps)
    }
}
