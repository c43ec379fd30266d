//! What pyradiomics, LIFEx and `roirisk extract` write beside their features.

use super::Table;
use super::names::key;
use super::number::{Notation, is_missing};
use crate::setting::{IGNORE_SETTING, NO_COORDINATES, SEGMENTS};
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;

pub(super) const LIFEX_PATIENT: &str = "info_patientid";
pub(super) const LIFEX_ROI: &str = "info_nameofroi";
pub(super) const CENTRE_OF_MASS: &str = "diagnostics_mask-original_centerofmass";
pub(super) const ROI_FLAGS: &str = "roi_flags";
const SETTINGS: &str = "diagnostics_configuration_settings";
const IMAGE_TYPES: &str = "diagnostics_configuration_enabledimagetypes";
/// The value kept for a setting that the trainer allowed to differ.
const ANY: &str = "(any)";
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
        || key == "timeposition"
}

/// Whether the text of a column with this key is needed.
pub(super) fn is_read(key: &str) -> bool {
    key == CENTRE_OF_MASS || holds_settings(key)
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
pub(super) fn centres_of_mass(table: &Table, column: usize) -> Result<Vec<f64>> {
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
            _ if is_missing(&cell) => xyz.extend([f64::NAN; 3]),
            _ => {
                return Err(table.fault(
                    row,
                    column,
                    format!("this is not (x, y, z); correct it, or pass {NO_COORDINATES}"),
                ));
            }
        }
    }
    Ok(xyz)
}

/// Values by name, under the name's key.
type Settings = BTreeMap<String, (String, String)>;

/// The settings that every row shares, by name. Rows that differ are an error.
pub(super) fn shared_settings(table: &Table, ignored: &[String]) -> Result<Vec<(String, String)>> {
    let columns: Vec<usize> = (0..table.width()).filter(|&at| holds_settings(&key(&table.names()[at]))).collect();
    let mut first: Option<(usize, Settings)> = None;
    for row in (0..table.len()).take_while(|_| !columns.is_empty()) {
        if row > 0 && columns.iter().all(|&column| table.text(row, column) == table.text(row - 1, column)) {
            continue;
        }
        let mut own = settings_of(table, row, &columns);
        // An extraction that failed leaves its row empty.
        if own.is_empty() {
            continue;
        }
        own.extend(ignored.iter().map(|name| (key(name), (name.clone(), ANY.to_owned()))));
        match &first {
            Some((above, shared)) => compare(&own, shared, &table.place(row), &table.place(*above))?,
            None => first = Some((row, own)),
        }
    }
    Ok(first.map_or(Vec::new(), |(_, shared)| shared.into_values().collect()))
}

/// Refuses a table whose settings are not those of training. Returns a note if it records none to compare.
pub(super) fn check(table: &Table, trained: &[(String, String)], ignored: &[String]) -> Result<Option<String>> {
    let free = trained.iter().filter(|setting| setting.1 == ANY).map(|setting| &setting.0);
    let own = shared_settings(table, &ignored.iter().chain(free).cloned().collect::<Vec<_>>())?;
    if trained.is_empty() {
        return Ok(None);
    }
    if own.is_empty() {
        let source = table.source();
        return Ok(Some(format!("{source} records no extractor settings; check them against `roirisk inspect`")));
    }
    let keyed = |settings: &[(String, String)]| settings.iter().map(|pair| (key(&pair.0), pair.clone())).collect();
    compare(&keyed(&own), &keyed(trained), &table.source(), "training").map(|()| None)
}

fn compare(own: &Settings, other: &Settings, here: &str, there: &str) -> Result<()> {
    for (key, (name, _)) in own.iter().chain(other) {
        let [a, b] = [own, other].map(|settings| settings.get(key).map_or("not set", |setting| &setting.1));
        let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * a.abs();
        let same = a.eq_ignore_ascii_case(b) || matches!((a.parse(), b.parse()), (Ok(a), Ok(b)) if is_close(a, b));
        if !same && a != ANY && b != ANY {
            let message = format!(
                "the extractor's {name} is {a} in {here} but {b} in {there}, so equal names are not equal \
                 measurements; extract again with one setting, or pass {IGNORE_SETTING} {name:?} if it cannot matter"
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    }
    Ok(())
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

/// A note if measuring found rows that are no separate lesions.
pub(super) fn overlapping_rois(table: &Table) -> Result<Option<String>> {
    let Some(column) = table.find(ROI_FLAGS)? else { return Ok(None) };
    let is_doubtful =
        |&row: &usize| table.text(row, column).split(' ').any(|flag| matches!(flag, "encloses" | "duplicate"));
    let mut rows = (0..table.len()).filter(is_doubtful);
    Ok(rows.next().map(|first| {
        format!(
            "{} ROIs enclose or repeat another, the first in {}. Each is taken for a lesion of its own; \
             leave out organs and copies with {SEGMENTS} when measuring",
            1 + rows.count(),
            table.place(first)
        )
    }))
}
