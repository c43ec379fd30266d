//! Classes from cells, and from another table.

use super::Table;
use super::faults::Faults;
use super::identity::loose;
use super::names::listed;
use super::number::{is_missing, without_zero_fraction};
use super::roles::Keys;
use crate::setting::{EXAM, LABELS, POSITIVE, ROI};
use crate::{Error, ErrorKind, Result, require};
use std::collections::HashMap;

const PLAIN: [[&str; 2]; 3] = [["0", "1"], ["false", "true"], ["no", "yes"]];

fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (without_zero_fraction(a), without_zero_fraction(b));
    a.eq_ignore_ascii_case(b) || (!a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

/// What a label means without being told.
fn plain(cell: &str) -> Option<bool> {
    PLAIN.iter().find_map(|pair| pair.iter().position(|word| is_same(word, cell))).map(|class| class == 1)
}

fn is_class(cell: &str, class: &str) -> bool {
    is_same(cell, class) || plain(class).is_some_and(|meaning| plain(cell) == Some(meaning))
}

/// The negative class and the positive one, each as it is first spelled.
pub(super) fn classes(table: &Table, column: usize, positive: Option<&str>, faults: &Faults) -> Result<[String; 2]> {
    let mut found: Vec<String> = Vec::new();
    for row in (0..table.len()).filter(|&row| !faults.is_left_out(row)) {
        let cell = table.text(row, column);
        // 0 may stand for a failed measurement, and still be a class.
        let is_code = || table.missing().has_cell(table, row, column) && plain(&cell).is_none();
        if !is_missing(&cell) && !is_code() && !found.iter().any(|class| is_class(&cell, class)) {
            if let [a, b] = found.as_slice() {
                let message = format!(
                    "{:?} is a third class, after {a:?} and {b:?}; use two, and leave unlabelled ROIs empty",
                    format!("{cell:.40}")
                );
                return Err(table.fault(row, column, message));
            }
            found.push(without_zero_fraction(&cell).to_owned());
        }
    }
    let called = format!("{}, column {:?}", table.source(), table.names()[column]);
    let [a, b] = <[String; 2]>::try_from(found).map_err(|found| {
        let has = found.first().map_or("no labels".into(), |class| format!("only one class, {class:?}"));
        Error::new(ErrorKind::InvalidData, format!("{called} has {has}; label ROIs of both classes"))
    })?;
    let is_first_positive = match positive {
        Some(positive) => {
            let is_there = is_class(positive, &a) || is_class(positive, &b);
            require!(is_there, InvalidData, "{POSITIVE} is {positive:?}, but {called} has {a:?} and {b:?}");
            is_class(positive, &a)
        }
        None => {
            let is_plain = plain(&a).is_some() && plain(&b).is_some();
            require!(is_plain, InvalidData, "{called} has {a:?} and {b:?}; say which means disease with {POSITIVE}");
            plain(&a) == Some(true)
        }
    };
    Ok(if is_first_positive { [b, a] } else { [a, b] })
}

/// Whether each row is positive, or `None` where its cell is missing.
pub(super) fn read(
    table: &Table,
    column: usize,
    classes: &[String; 2],
    faults: &mut Faults,
) -> Result<Vec<Option<bool>>> {
    let label = |row| {
        let cell = table.text(row, column);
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

/// For each row of `table`, the row of `labels` for the same ROI. Adds a note for what is unmatched on each side.
pub(super) fn join(
    (table, keys): (&Table, Keys),
    (labels, label_keys): (&Table, Keys),
    notes: &mut Vec<String>,
) -> Result<Vec<Option<usize>>> {
    let pairs = [(keys.patient, label_keys.patient), (keys.exam, label_keys.exam), (keys.roi, label_keys.roi)];
    let (own, theirs): (Vec<usize>, Vec<usize>) = pairs.into_iter().filter_map(|(a, b)| a.zip(b)).unzip();
    require!(!own.is_empty(), ColumnMismatch, "{LABELS} needs a patient or an ROI column in both tables to join on");
    let joined_on = listed(own.iter().map(|&column| &table.names()[column]), 3);
    let index = |table: &Table, columns: &[usize]| {
        let mut rows = HashMap::with_capacity(table.len());
        for row in 0..table.len() {
            let key: Vec<String> = columns.iter().map(|&column| loose(&table.text(row, column))).collect();
            if let Some(first) = rows.insert(key.join("\0"), row) {
                let (place, first) = (table.place(row), table.place(first));
                let message = format!(
                    "{place} has the same {joined_on} as {first}, so a label cannot be matched to one ROI; delete a \
                     repeated row, or give both tables the columns that tell them apart ({ROI}, {EXAM})"
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
        }
        Ok(rows)
    };
    let (measured, labelled) = (index(table, &own)?, index(labels, &theirs)?);
    let (mut matches, mut is_used) = (vec![None; table.len()], vec![false; labels.len()]);
    for (key, &row) in &measured {
        matches[row] = labelled.get(key).copied();
        matches[row].into_iter().for_each(|row| is_used[row] = true);
    }
    require!(
        is_used.contains(&true),
        InvalidData,
        "no row of {} has the {joined_on} of a row of {}; spell them alike, leading zeros too",
        labels.source(),
        table.source()
    );
    let is_matched: Vec<bool> = matches.iter().map(Option::is_some).collect();
    notes.extend(unmatched(table, &is_matched, labels));
    notes.extend(unmatched(labels, &is_used, table));
    Ok(matches)
}

fn unmatched(table: &Table, is_matched: &[bool], other: &Table) -> Option<String> {
    let rows: Vec<usize> = (0..table.len()).filter(|&row| !is_matched[row]).collect();
    let is_stacked = table.source_of(table.len().checked_sub(1)?) > 0;
    let name =
        |&row: &usize| if is_stacked { format!("({})", table.place(row)) } else { table.row_number(row).to_string() };
    let (source, other, count) = (table.source(), other.source(), rows.len());
    (count > 0).then(|| {
        format!("{count} of the rows of {source} matched none in {other}: {}", listed(rows.iter().map(name), 50))
    })
}
