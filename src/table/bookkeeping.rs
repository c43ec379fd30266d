//! What MIRP and REDCap write beside the measurements.

use super::identity::loose;
use super::names::{key, listed};
use super::{Reason, Table};
use crate::{Result, require};
use std::collections::{BTreeSet, HashMap};

pub(super) const MIRP_PATIENT: &str = "sample_name";
pub(super) const MIRP_ROI: &str = "image_mask_label";
/// What follows `image_` in the names of MIRP's records.
const MIRP_RECORDS: [&str; 12] = [
    "file_name",
    "directory",
    "study_",
    "series_",
    "modality",
    "pet_suv",
    "mask_",
    "settings_id",
    "voxel_size_",
    "noise_",
    "rotation_",
    "translation_",
];

/// REDCap exports either its own names or its labels.
pub(super) const REDCAP_EVENT: [&str; 2] = ["redcap_event_name", "event name"];
pub(super) const REDCAP_INSTANCE: [&str; 2] = ["redcap_repeat_instance", "repeat instance"];
const REDCAP_FORM: [&str; 2] = ["redcap_repeat_instrument", "repeat instrument"];

/// The columns that describe an extraction or a form, and not the ROI.
pub(super) fn records(names: &[String]) -> impl Iterator<Item = (usize, Reason)> {
    let starts = |name: &str, start: &str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    let has = |marks: &[&str]| names.iter().any(|name| marks.iter().any(|mark| starts(name, mark)));
    let is_mirp = has(&[MIRP_PATIENT, MIRP_ROI, "image_settings_id"]);
    let is_redcap = has(&["redcap_", "record_id", "record id", REDCAP_FORM[1]]);
    let reason = move |key: String| {
        let of_image = key.strip_prefix("image_").filter(|_| is_mirp);
        if of_image.is_some_and(|rest| MIRP_RECORDS.iter().any(|start| rest.starts_with(start))) {
            return Some(Reason::Bookkeeping("MIRP"));
        }
        let is_of_form = key.starts_with("redcap_")
            || key.ends_with("_complete")
            || key.ends_with("_timestamp")
            || [REDCAP_FORM[1], REDCAP_INSTANCE[1], REDCAP_EVENT[1], "complete?", "data access group"].contains(&&*key);
        (is_redcap && is_of_form).then_some(Reason::Bookkeeping("REDCap"))
    };
    let candidates = if is_mirp || is_redcap { names } else { &[] };
    candidates.iter().enumerate().filter_map(move |(column, name)| Some((column, reason(key(name))?)))
}

fn find_either(table: &Table, names: [&str; 2]) -> Result<Option<usize>> {
    Ok(table.find(names[0])?.or(table.find(names[1])?))
}

/// Where REDCap repeats a form for each ROI, the rows that hold a record's other forms. Otherwise it is empty.
pub(super) fn record_rows(table: &Table) -> Result<Vec<bool>> {
    let form = find_either(table, REDCAP_FORM)?.filter(|&form| table.column(form).origin.is_none());
    let Some(form) = form else { return Ok(Vec::new()) };
    let forms: BTreeSet<&str> = table.column(form).words().map(|(_, name)| name).collect();
    require!(
        forms.len() < 2,
        InvalidData,
        "{} repeats several REDCap forms ({}), so not every repeat is an ROI; export only the one that describes ROIs, \
         with those that do not repeat",
        table.source(),
        listed(&forms, 8)
    );
    Ok(if forms.is_empty() { Vec::new() } else { (0..table.len()).map(|row| !table.is_filled(row, form)).collect() })
}

/// Gives each ROI the values of its record's own rows: those of its event, or else the first that the record has.
pub(super) fn spread_records(table: &mut Table, patient: usize) -> Result<()> {
    let (is_record, event) = (record_rows(table)?, find_either(table, REDCAP_EVENT)?);
    let mut records: HashMap<String, Vec<usize>> = HashMap::new();
    let (own, rois): (Vec<usize>, Vec<usize>) = (0..is_record.len()).partition(|&row| is_record[row]);
    own.iter().for_each(|&row| records.entry(loose(&table.text(row, patient))).or_default().push(row));
    let mut candidates = vec![Vec::new(); is_record.len()];
    for &row in &rois {
        candidates[row] = records.get(&loose(&table.text(row, patient))).cloned().unwrap_or_default();
        candidates[row].sort_by_key(|&own| event.is_some_and(|event| table.text(own, event) != table.text(row, event)));
    }
    for column in 0..if own.is_empty() { 0 } else { table.width() } {
        if !rois.iter().any(|&row| table.is_filled(row, column)) && own.iter().any(|&row| table.is_filled(row, column))
        {
            let filled = |rows: &Vec<usize>| rows.iter().copied().find(|&row| table.is_filled(row, column));
            let rows: Vec<Option<usize>> = candidates.iter().map(filled).collect();
            table.replace_column(column, table.copied(column, &rows, table.origin(&rows))?);
        }
    }
    Ok(())
}

/// The rows that are no ROI of their own, as far as any are, and what to tell the user of them.
pub(super) fn rows_aside(table: &Table, fate: &str) -> Result<(Vec<bool>, Vec<String>)> {
    let super::extractor::Overlaps { encloses, notes } = super::extractor::Overlaps::find(table, fate)?;
    let (mut aside, mut notes) = (record_rows(table)?, [table.notes.clone(), notes].concat());
    match aside.iter().filter(|&&is_record| is_record).count() {
        0 => return Ok((encloses, notes)),
        count => notes.push(format!(
            "{count} rows hold a REDCap record's own forms. They give their values to its ROIs, and {fate}"
        )),
    }
    aside.iter_mut().zip(encloses).for_each(|(aside, encloses)| *aside |= encloses);
    Ok((aside, notes))
}
