//! Column names: matching them, and listing them in a message.

pub use crate::error::listed;
use crate::error::quoted;
use crate::{Error, ErrorKind, Result, require};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

/// What two names must share to be the same.
pub(super) fn key(name: &str) -> String {
    name.trim().to_lowercase()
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
    for pattern in patterns {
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

fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, Some(last)) = (pieces.next().unwrap_or(""), pieces.next_back()) else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
