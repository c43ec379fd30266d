//! `roirisk extract`

mod cases;
mod cores;
mod options;
mod recipe;

pub use options::Args;

use crate::output::{note, print_table, usage};
use anyhow::{Context, Result, ensure};
use cases::{Cases, Listed};
use roirisk::Progress;
use roirisk::formats::case::{Case, Map, Source};
use roirisk::measure::{Measured, Recipe, Roi, Segmentation, Selection};
use roirisk::table::listed;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

struct Row {
    patient: String,
    exam: String,
    roi: String,
    flags: String,
    /// x, y, z, then the features.
    numbers: Vec<f64>,
    /// The cells that record the recipe, by column.
    records: Arc<BTreeMap<String, String>>,
}

/// What all cases share.
struct Job<'a> {
    args: &'a Args,
    maps: &'a [String],
    columns: &'a [String],
    recipe: Arc<Recipe>,
}

/// What one case gave.
struct Done {
    rows: Vec<Row>,
    notes: Vec<String>,
    /// Each map whose unit is known, with that.
    units: Vec<(String, String)>,
    /// The entries of --segments that it has.
    matched: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let Cases { maps, has_exams, cases } = Cases::of(&args)?;
    let mut names = HashSet::new();
    if let Some(name) = maps.iter().find(|name| !names.insert(name.to_lowercase())) {
        return Err(usage(format!("the map '{name}' is given twice; give each its own name")));
    }
    let about_maps = args.volumes.iter().map(|pair| &pair.0).chain(args.units.iter().map(|pair| &pair.0));
    if let Some(name) = about_maps.into_iter().find(|name| !names.contains(&name.to_lowercase())) {
        return Err(usage(format!("there is no map '{name}'; choose among {}", listed(&maps, 20))));
    }
    let mut unmatched: Vec<&str> = args.segments.iter().flat_map(|entries| entries.split(',')).collect();
    let mut units = HashMap::new();
    let (mut rows, mut seen, mut notes) = (Vec::new(), HashSet::new(), Vec::new());
    let recipe = Arc::new(recipe::read(&args, &maps)?);
    let columns: Vec<_> = recipe.columns(&maps).collect();
    let job = Job { args: &args, maps: &maps, columns: &columns, recipe };
    for (case, done) in cases.iter().zip(cores::on_all(&cases, |case, progress| measure(&job, case, progress))) {
        let add = |done: Done| {
            unmatched.retain(|part| !done.matched.iter().any(|entry| entry.split(',').any(|own| own == *part)));
            for (map, unit) in &done.units {
                let (first, place) = units.entry(map.clone()).or_insert_with(|| (unit.clone(), &case.place));
                ensure!(
                    first == unit,
                    "the unit of map '{map}' is {unit}, but {first} in {place}; convert one of them"
                );
            }
            notes.extend(done.notes.iter().map(|remark| format!("{}: {remark}", case.place)));
            for row in done.rows {
                ensure!(
                    seen.insert((row.patient.clone(), row.exam.clone(), row.roi.clone())),
                    "this patient already has an ROI '{}'; tell the rows apart with a column exam or roi, or choose \
                     each row's segments with --segments-column",
                    row.roi
                );
                rows.push(row);
            }
            Ok(())
        };
        let outcome = done.and_then(add);
        if args.cases.is_some() { outcome.context(case.place.clone())? } else { outcome? }
    }
    notes.iter().for_each(note);
    ensure!(unmatched.is_empty(), "no case has a segment {}; check --segments", listed(&unmatched, 10));
    ensure!(!rows.is_empty(), "there is no ROI to measure: the chosen segments are empty or absent; check --segments");

    let keys = ["patient", "exam", "roi", "x", "y", "z"];
    let mut header: Vec<String> = keys.into_iter().filter(|&key| has_exams || key != "exam").map(From::from).collect();
    let records: BTreeSet<_> = rows.iter().flat_map(|row| row.records.keys()).collect();
    header.extend(columns.iter().cloned().chain(["roi_flags".into()]).chain(records.iter().copied().cloned()));
    print_table(&header, rows.len(), |at, cells| {
        let row = &rows[at];
        cells.text(&row.patient);
        if has_exams {
            cells.text(&row.exam);
        }
        cells.text(&row.roi);
        let cells = row.numbers.iter().fold(cells, |cells, &number| cells.number(number));
        cells.text(&row.flags);
        records.iter().fold(cells, |cells, &name| cells.text(row.records.get(name).map_or("", String::as_str)));
    })
}

fn measure(job: &Job, case: &Listed, progress: Progress) -> Result<Done> {
    fn for_map<T: Clone>(name: &str, pairs: &[(String, T)]) -> Option<T> {
        pairs.iter().rfind(|pair| pair.0.to_lowercase() == name.to_lowercase()).map(|pair| pair.1.clone())
    }
    let Job { args, maps, .. } = *job;
    let map = |(name, image): (&String, &Option<_>)| {
        let (volume, unit) = (for_map(name, &args.volumes), for_map(name, &args.units).unwrap_or_default());
        Some(Map { volume, unit, ..Map::new(name, Source::Path(image.clone()?)) })
    };
    let (maps, mask) = (maps.iter().zip(&case.images).filter_map(map).collect(), Some(case.mask.clone()));
    let files = Case { maps, mask, form: args.nifti_form, fractional: args.fractional, ..Case::default() };
    let read = files.segmentation(progress.part(0.0..0.1))?;
    let has = |wanted: &String| read.segmentation.has(wanted);
    let of_all = entries(&args.segments, &read.segmentation);
    let matched = of_all.iter().filter(|entry| has(entry)).cloned().collect();
    // One choice for a whole list need not be complete in every case.
    let allow_absent = args.cases.is_some() && case.segments.is_empty();
    let segments = if case.segments.is_empty() { of_all } else { entries(&case.segments, &read.segmentation) };
    if let Some(absent) = segments.iter().find(|entry| !allow_absent && !has(entry)) {
        let own = catalogue(&read.segmentation);
        anyhow::bail!("no segment has the name, number or code '{absent}'; choose among the segmentation's own: {own}");
    }
    let (min_volume_mm3, recipe) = (args.min_volume.unwrap_or(0.0), job.recipe.clone());
    let selection = Selection { segments, allow_absent, split: args.split, min_volume_mm3, recipe };
    let measured = files.measure(&read, &selection, progress.part(0.1..1.0))?.measured;
    let known = case.patient.clone().or(Some(read.patient).filter(|id| !id.is_empty()));
    ensure!(
        !looks_swapped(&measured),
        "the mask has {} segments and the map only a few values; swap --map and --mask",
        measured.rois.len()
    );
    let rows = rows_of(&measured, job.columns, case, &known.unwrap_or_else(|| case.mask.display().to_string()));
    let notes = remarks(&measured, job.maps, case).collect();
    let units = measured.maps.into_iter().zip(measured.units).filter(|(_, unit)| !unit.is_empty()).collect();
    Ok(Done { rows, notes, units, matched })
}

/// Splits lists at their commas, but for those within a segment's name.
fn entries(lists: &[String], segmentation: &Segmentation) -> Vec<String> {
    /// More commas than this are in no name.
    const MOST_PARTS: usize = 8;
    let mut entries = Vec::new();
    for list in lists {
        let mut parts = &list.split(',').filter(|part| !part.trim().is_empty()).collect::<Vec<_>>()[..];
        while !parts.is_empty() {
            let count =
                (2..=parts.len().min(MOST_PARTS)).rfind(|&n| segmentation.has(&parts[..n].join(","))).unwrap_or(1);
            entries.push(parts[..count].join(","));
            parts = &parts[count..];
        }
    }
    entries
}

/// An image read as a label map gives an ROI for each grey level, and a label map read as an image has few values.
fn looks_swapped(measured: &Measured) -> bool {
    let is_extreme = |name: &&String| name.ends_with("_min") || name.ends_with("_max");
    let cells = measured.columns.iter().cycle().zip(&measured.features).filter(|(name, _)| is_extreme(name));
    let extremes: HashSet<u64> = cells.clone().map(|(_, value)| value.to_bits()).collect();
    measured.rois.len() > 100
        && (2..=16).contains(&extremes.len())
        && cells.into_iter().all(|(_, value)| value.fract() == 0.0)
}

fn catalogue(segmentation: &Segmentation) -> String {
    let entries = segmentation.segments().map(|segment| format!("{} {}", segment.number, segment.name));
    listed(entries.map(|entry| entry.trim_end().to_owned()), 30)
}

fn remarks(measured: &Measured, maps: &[String], case: &Listed) -> impl Iterator<Item = String> {
    let mut remarks = measured.notes.clone();
    if measured.rois.is_empty() {
        remarks.push("it has no ROI, and gives no row".into());
    }
    let absent = maps.iter().zip(&case.images).filter(|(_, image)| image.is_none());
    remarks.extend(absent.map(|(name, _)| format!("it has no map '{name}', so those features are missing")));
    let flagged = measured.rois.iter().filter(|roi| roi.flags.0 != 0);
    let flagged: Vec<_> = flagged.map(|roi| format!("'{}' ({})", roi.name, listed(roi.flags.names(), 10))).collect();
    if !flagged.is_empty() {
        remarks.push(format!("flagged: {}", listed(flagged, 10)));
    }
    remarks.into_iter()
}

fn rows_of(measured: &Measured, columns: &[String], case: &Listed, patient: &str) -> Vec<Row> {
    let places: HashMap<_, usize> = measured.columns.iter().zip(0..).collect();
    let places: Vec<_> = columns.iter().map(|name| places.get(name)).collect();
    let records = Arc::new(measured.records().collect::<BTreeMap<_, _>>());
    let row = |(at, roi): (usize, &Roi)| {
        let values = places.iter().map(|place| place.map_or(f64::NAN, |&place| measured.row(at)[place]));
        let numbers = measured.xyz_mm[3 * at..][..3].iter().copied().chain(values).collect();
        let name = match &case.roi {
            None => roi.name.clone(),
            Some(name) if measured.rois.len() == 1 => name.clone(),
            Some(name) => format!("{name}/{}", roi.name),
        };
        let flags = roi.flags.names().collect::<Vec<_>>().join(" ");
        Row { patient: patient.into(), exam: case.exam.clone(), roi: name, flags, numbers, records: records.clone() }
    };
    measured.rois.iter().enumerate().map(row).collect()
}
