//! Classes from cells.

use super::faults::Faults;
use super::names::{listed, rejoined};
use super::number::{is_missing, without_zero_fraction};
use super::{Roles, Table};
use crate::setting::{NEGATIVE, POSITIVE};
use crate::{Result, fail, require};
use std::borrow::Cow;

/// Stands between the labels of a class that has several, as when a grade is cut in two.
const OR: &str = "|";
/// A column with more labels than this holds no grades.
const MOST_LABELS: usize = 100;
const PLAIN: [[&str; 2]; 3] = [["0", "1"], ["false", "true"], ["no", "yes"]];

fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (without_zero_fraction(a), without_zero_fraction(b));
    a.eq_ignore_ascii_case(b) || (!a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

/// What a label means without being told.
pub(super) fn plain(cell: &str) -> Option<bool> {
    PLAIN.iter().find_map(|pair| pair.iter().position(|word| is_same(word, cell))).map(|class| class == 1)
}

fn is_label(cell: &str, label: &str) -> bool {
    is_same(cell, label) || plain(label).is_some_and(|meaning| plain(cell) == Some(meaning))
}

fn is_class(cell: &str, class: &str) -> bool {
    is_label(cell, class) || (class.contains(OR) && class.split(OR).any(|label| is_label(cell, label)))
}

/// A cell as typed, but that a whole number loses its point and its exponent, as in NumPy's `1.000e+00`.
fn label_at(table: &Table, row: usize, column: usize) -> Cow<'_, str> {
    let (cell, value) = (table.text(row, column), table.value(row, column));
    if value.fract() == 0.0 && cell.contains(['.', ',', 'e', 'E']) { value.to_string().into() } else { cell }
}

/// Each label as it is first spelled, with that row.
fn distinct(table: &Table, column: usize, faults: &Faults) -> Result<Vec<(String, usize)>> {
    let mut found: Vec<(String, usize)> = Vec::new();
    for row in (0..table.len()).filter(|&row| !faults.is_left_out(row)) {
        let cell = label_at(table, row, column);
        // 0 may stand for a failed measurement, and still be a class.
        let is_code = || table.missing().has_cell(table, row, column) && plain(&cell).is_none();
        if !is_missing(&cell) && !is_code() && !found.iter().any(|label| is_label(&cell, &label.0)) {
            if found.len() == MOST_LABELS {
                return Err(table.fault(row, column, format!("there are over {MOST_LABELS} labels; use two classes")));
            }
            found.push((cell.into_owned(), row));
        }
    }
    Ok(found)
}

/// The negative class and the positive one.
pub(super) fn classes(table: &Table, column: usize, roles: &Roles, faults: &Faults) -> Result<[String; 2]> {
    let (found, rows): (Vec<String>, Vec<usize>) = distinct(table, column, faults)?.into_iter().unzip();
    let called = format!("{}, column {:?}", table.source(), table.names()[column]);
    let quoted = |label: &String| format!("{:?}", format!("{label:.40}"));
    let all = listed(found.iter().map(quoted), 12);
    if found.len() < 2 {
        let has = found.first().map_or("no labels".into(), |class| format!("only one class, {class:?}"));
        fail!(InvalidData, "{called} has {has}; label ROIs of both classes");
    }
    let named = |list: &Option<String>, setting| -> Result<Vec<String>> {
        let Some(list) = list else { return Ok(Vec::new()) };
        let items = rejoined(&list.split(',').map(str::to_owned).collect::<Vec<_>>(), &found);
        let spelled = |item: &String| match found.iter().find(|label| is_label(item.trim(), label)) {
            Some(label) => Ok(label.clone()),
            // A grade that this table happens to lack is no slip of the pen.
            None if items.len() > 1 && item.trim().parse::<u8>().is_ok() => Ok(item.trim().to_owned()),
            None => fail!(InvalidData, "{setting} names {item:?}, but {called} has {all}"),
        };
        items.iter().map(spelled).collect()
    };
    let (mut positive, mut negative) = (named(&roles.positive, POSITIVE)?, named(&roles.negative, NEGATIVE)?);
    let rest = |taken: &[String]| found.iter().filter(|label| !taken.contains(label)).cloned().collect::<Vec<_>>();
    if roles.positive.is_none() {
        if found.len() > 2 {
            let count =
                |label: &str| (0..table.len()).filter(|&row| is_label(&label_at(table, row, column), label)).count();
            let rarest = (0..found.len()).rev().min_by_key(|&index| count(&found[index])).unwrap_or(0);
            let message = format!(
                "{} is a third class, among {all}; leave unlabelled ROIs empty, or cut grades in two by listing those \
                 that mean disease with {POSITIVE}",
                quoted(&found[rarest])
            );
            return Err(table.fault(rows[rarest], column, message));
        }
        let is_plain = found.iter().all(|label| plain(label).is_some());
        require!(
            is_plain || !negative.is_empty(),
            InvalidData,
            "{called} has {all}; say which means disease with {POSITIVE}"
        );
        positive = match negative.is_empty() {
            true => found.iter().filter(|label| plain(label) == Some(true)).cloned().collect(),
            false => rest(&negative),
        };
    }
    if roles.negative.is_none() {
        negative = rest(&positive);
        require!(
            is_plain_cut(&negative, &positive),
            InvalidData,
            "{called} has {all}, and it is not plain that all but those of {POSITIVE} mean no disease; list those that \
             do with {NEGATIVE}, and leave unlabelled ROIs empty"
        );
    }
    if let Some(both) = positive.iter().find(|label| negative.contains(label)) {
        fail!(InvalidArgument, "{both:?} is in both {POSITIVE} and {NEGATIVE}; take it off one");
    }
    let is_there = |class: &[String]| class.iter().any(|label| found.contains(label));
    require!(
        is_there(&negative) && is_there(&positive),
        InvalidData,
        "{called} has {all}, which are all of one class; correct {POSITIVE}"
    );
    Ok([negative, positive].map(|mut class| {
        class.sort_by_key(|label| (label.parse::<i64>().ok(), label.to_lowercase()));
        class.dedup();
        class.join(OR)
    }))
}

/// Whether the labels that the user did not call positive can be taken for negative. A code such as 9 or −1 for
/// "unknown" must not be, nor a misspelling of the one positive label.
fn is_plain_cut(negative: &[String], positive: &[String]) -> bool {
    let range = |labels: &[String]| {
        let grades = labels.iter().map(|label| label.parse::<f64>().ok()).collect::<Option<Vec<f64>>>()?;
        Some((grades.iter().copied().fold(f64::MAX, f64::min), grades.iter().copied().fold(f64::MIN, f64::max)))
    };
    negative.len() < 2
        || match range(negative).zip(range(positive)) {
            Some((rest, named)) => {
                let has_no_gap = rest.1 - rest.0 <= negative.len() as f64;
                rest.0 >= 0.0 && (rest.1 < named.0 || (named.1 < rest.0 && has_no_gap && positive.len() > 1))
            }
            None => positive.len() > 1 && range(positive).is_none(),
        }
}

/// Tells the user how grades were cut in two.
pub(super) fn cut(classes: &[String; 2]) -> Option<String> {
    let [negative, positive] = classes.each_ref().map(|class| class.replace(OR, ", "));
    classes
        .iter()
        .any(|class| class.contains(OR))
        .then(|| format!("the positive labels are {positive}, and the negative ones {negative}"))
}

/// Whether each row is positive, or `None` where its cell is missing.
pub(super) fn read(
    table: &Table,
    column: usize,
    classes: &[String; 2],
    faults: &mut Faults,
) -> Result<Vec<Option<bool>>> {
    let label = |row| {
        let cell = label_at(table, row, column);
        if is_missing(&cell) || faults.is_left_out(row) {
            return Ok(None);
        }
        let exact = classes.iter().position(|class| *class == cell);
        let class = exact.or_else(|| classes.iter().position(|class| is_class(&cell, class)));
        if class.is_none() && !table.missing().has_cell(table, row, column) {
            let (cell, [negative, positive]) = (format!("{cell:.40}"), classes);
            let message = format!("{cell:?} is no class; write {negative:?}, {positive:?} or nothing");
            faults.add(table.fault(row, column, message))?;
        }
        Ok(class.map(|class| class == 1))
    };
    (0..table.len()).map(label).collect()
}
