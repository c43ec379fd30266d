//! Column names: matching them, and listing them in a message.

pub use crate::error::listed;
use crate::error::quoted;
use crate::{Error, ErrorKind, Result, require};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;

/// What two names must share to be the same.
pub(super) fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

pub(super) fn called(name: &str, column: usize) -> Cow<'_, str> {
    if name.is_empty() { format!("column {}", column + 1).into() } else { name.into() }
}

/// The items of a list that was cut at every comma, with those among `names` that hold a comma made whole again.
pub(super) fn rejoined(pieces: &[String], names: &[String]) -> Vec<String> {
    let keys: HashSet<String> = names.iter().filter(|name| name.contains(',')).map(|name| key(name)).collect();
    let most = keys.iter().map(|key| key.split(',').count()).max().unwrap_or(0);
    let (mut whole, mut rest) = (Vec::new(), pieces);
    while !rest.is_empty() {
        let is_name = |&count: &usize| {
            let pattern = key(&rest[..count].join(","));
            keys.contains(&pattern) || (pattern.contains('*') && keys.iter().any(|key| matches(&pattern, key)))
        };
        let count = (2..=most.min(rest.len())).rev().find(is_name).unwrap_or(1);
        whole.push(rest[..count].join(","));
        rest = &rest[count..];
    }
    whole
}

/// The positions of the names that `patterns` match, in any letter case. `*` stands for any text.
/// A pattern that matches nothing is an error, which calls the list `what`.
pub fn select(names: &[String], patterns: &[String], what: impl Display) -> Result<Vec<usize>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let keys: Vec<String> = names.iter().map(|name| key(name)).collect();
    let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
    keys.iter().enumerate().for_each(|(at, key)| positions.entry(key).or_default().push(at));
    let (mut selected, mut taken) = (Vec::new(), vec![false; names.len()]);
    for pattern in &rejoined(patterns, names) {
        let wanted = key(pattern);
        let found = match positions.get(wanted.as_str()) {
            Some(exact) => exact.clone(),
            None => (0..keys.len()).filter(|&at| matches(&wanted, &keys[at])).collect(),
        };
        require!(
            !found.is_empty(),
            ColumnMismatch,
            "{what} names {pattern:?}, which matches no column; choose from {}",
            listed(names.iter().filter(|name| !name.is_empty()), 20)
        );
        selected.extend(found.into_iter().filter(|&at| !std::mem::replace(&mut taken[at], true)));
    }
    Ok(selected)
}

/// The column of each of a model's features, in any letter case. Other columns are ignored. Messages call the holder
/// of the columns `source`.
pub fn bind<'a>(
    features: impl IntoIterator<Item = &'a String>,
    columns: &[impl AsRef<str>],
    source: &str,
) -> Result<Vec<usize>> {
    // A hash map would leave its random keys in the thread of a C host.
    let mut places = BTreeMap::<String, Option<usize>>::new();
    for (place, name) in columns.iter().enumerate() {
        places.entry(key(name.as_ref())).and_modify(|only| *only = None).or_insert(Some(place));
    }
    let (mut bound, mut absent, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for feature in features {
        match places.get(&key(feature)) {
            Some(&Some(place)) => bound.push(place),
            Some(None) => repeated.push(feature.as_str()),
            None => absent.push(feature.as_str()),
        }
    }
    let faults = [
        (absent, "lacks features that the model needs:", "add or rename those columns"),
        (repeated, "has more than one column named", "rename or delete one"),
    ];
    let Some((names, fault, remedy)) = faults.iter().find(|(names, ..)| !names.is_empty()) else { return Ok(bound) };
    let message = format!("{source} {fault} {}; {remedy}", quoted(names.iter().copied()));
    Err(Error::new(ErrorKind::ColumnMismatch, message).at_feature(names[0]))
}

/// Names for the user to check. In a long list each large family stands once, as `original_glcm_* (24)`, so that a
/// stray name shows.
pub(super) fn by_family<'a>(names: impl Iterator<Item = &'a String> + Clone) -> String {
    /// Of a list that is still too long, both ends are shown: added columns stand there.
    const MOST_AT_EACH_END: usize = 100;
    let (sizes, mut seen) = (families(names.clone()), HashSet::new());
    let entry = |name: &'a String| match sizes.get(family(name)) {
        Some(size) => seen.insert(family(name)).then(|| format!("{}* ({size})", family(name))),
        None => Some(name.clone()),
    };
    let mut entries: Vec<String> = names.filter_map(entry).collect();
    if let hidden @ 2.. = entries.len().saturating_sub(2 * MOST_AT_EACH_END) {
        entries.splice(MOST_AT_EACH_END..MOST_AT_EACH_END + hidden, [format!("{hidden} more")]);
    }
    entries.join(", ")
}

/// The names that belong to no family, if most of the others do.
pub(super) fn strays(names: &[String]) -> Vec<&String> {
    let sizes = families(names.iter());
    let alone: Vec<&String> = names.iter().filter(|name| !sizes.contains_key(family(name))).collect();
    if 2 * alone.len() < names.len() { alone } else { Vec::new() }
}

/// The size of each large family. A short list has none.
fn families<'a>(names: impl Iterator<Item = &'a String> + Clone) -> HashMap<&'a str, usize> {
    const LONGEST_SHORT_LIST: usize = 20;
    const SMALLEST_FAMILY: usize = 5;
    let mut sizes = HashMap::new();
    if names.clone().count() > LONGEST_SHORT_LIST {
        names.for_each(|name| *sizes.entry(family(name)).or_insert(0) += 1);
    }
    sizes.retain(|family, size| !family.is_empty() && *size >= SMALLEST_FAMILY);
    sizes
}

/// `r:` of `r:A~B`, `original_glcm_` of `original_glcm_Imc1`, and `f` of `f12`.
fn family(name: &str) -> &str {
    match name.find(':').or_else(|| name.rfind(['_', '.'])) {
        Some(end) => &name[..=end],
        None => name.trim_end_matches(|c: char| c.is_ascii_digit()),
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, Some(last)) = (pieces.next().unwrap_or(""), pieces.next_back()) else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
