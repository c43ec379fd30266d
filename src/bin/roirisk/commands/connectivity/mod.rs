//! `roirisk connectivity`

mod subjects;

use crate::input::FormatArgs;
use crate::output::{Bar, note, print_table};
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use roirisk::connectivity::{Connectivity, Note, Problem, SeriesOrder, Transform};
use roirisk::formats::series::Recording;
use roirisk::limits::MAX_WIDE_FEATURES;
use roirisk::table::listed;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use subjects::{SubjectArgs, Subjects};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Time {
    /// Each row is a time point
    Down,
    /// Each row is an ROI
    Across,
}

#[derive(clap::Args)]
pub struct Args {
    /// A table with a row for each subject: its name, its label and its file of time series
    subjects: PathBuf,
    /// Only the pairs among these ROIs. Where files have no header, ROIs are numbered from 1
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    rois: Vec<String>,
    /// Give atanh r, whose spread does not depend on r
    #[arg(long)]
    fisher_z: bool,
    /// Which way time runs in the files [default: down, unless a file looks otherwise]
    #[arg(long, value_name = "WAY")]
    time: Option<Time>,
    /// Whether each series starts with its ROI's number, where the file does not show it
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    roi_numbers: Option<bool>,
    #[command(flatten)]
    columns: SubjectArgs,
    #[command(flatten)]
    format: FormatArgs,
}

/// One subject's correlations, among the ROIs that its file has or that were asked for.
struct Correlations {
    rois: Vec<String>,
    is_named: bool,
    values: Vec<f64>,
    notes: Vec<Note>,
    left_columns: Vec<String>,
    /// The ROIs of the file.
    recorded: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let subjects = Subjects::read(&args.subjects, &args.columns)?;
    let transform = if args.fisher_z { Transform::FisherZ } else { Transform::Pearson };
    let chosen: Vec<&str> = args.rois.iter().map(|roi| roi.trim().trim_start_matches('#')).collect();
    if !chosen.is_empty() {
        Connectivity::new(&chosen, transform).context("--rois")?;
    }

    let (progress, done) = (Bar::new("Correlating"), AtomicUsize::new(0));
    let each = subjects.files.par_iter().map(|file| {
        progress.set(done.fetch_add(1, Ordering::Relaxed) as f64 / subjects.files.len() as f64);
        correlate(file, &chosen, transform, &args)
    });
    // Collected first, so that the error is the first subject's at any thread count.
    let outcomes: Vec<Result<Correlations>> = each.collect();
    drop(progress);
    let all: Vec<_> = outcomes.into_iter().collect::<Result<_>>()?;
    check_alike(&all, &subjects.files)?;
    // One subject may well lack an ROI that a model wants. A whole study that does means a slip of the pen.
    let is_recorded =
        |roi: &&&str| all.iter().flat_map(|own| &own.recorded).any(|own| own.to_lowercase() == roi.to_lowercase());
    if let Some(roi) = chosen.iter().find(|roi| !is_recorded(roi)).filter(|_| all.len() > 1) {
        bail!("no file has an ROI {roi:?}; they have {}", listed(&all[0].recorded, 8));
    }

    let network = union(&all);
    let features = Connectivity::new(&network, transform).map_err(about_data)?.feature_names()?;
    let places: Vec<_> = all.iter().map(|own| own.places(&network)).collect();
    explain(&all, &places, &network, &subjects.files)?;
    if features.len() > MAX_WIDE_FEATURES {
        note(format_args!("{} features are more than `train` takes ({MAX_WIDE_FEATURES}); see --rois", features.len()));
    }
    print_table(&[subjects.header(), features].concat(), all.len(), |subject, row| {
        subjects.write(subject, row);
        let places = &places[subject];
        for (index, first) in places.iter().enumerate() {
            for second in &places[index + 1..] {
                row.number(first.zip(*second).map_or(f64::NAN, |(i, j)| all[subject].between(i, j)));
            }
        }
    })
}

/// What the library calls a bad argument came from a file here, so it is bad input and not bad usage.
fn about_data(error: roirisk::Error) -> anyhow::Error {
    anyhow::anyhow!("{error}")
}

fn correlate(file: &Path, chosen: &[&str], transform: Transform, args: &Args) -> Result<Correlations> {
    let order = args.time.map(|time| match time {
        Time::Down => SeriesOrder::TimeByRoi,
        Time::Across => SeriesOrder::RoiByTime,
    });
    let Recording { rois, is_named, series, order, left_columns } =
        args.format.read_series(file, order, args.roi_numbers)?;
    let network = if chosen.is_empty() { rois.clone() } else { chosen.iter().map(|&roi| roi.into()).collect() };
    let outcome = Connectivity::of_network(&rois, &network, transform)
        .and_then(|mut bound| Ok((bound.correlate(&series, order)?.to_vec(), bound.notes().to_vec())));
    let (values, notes) = outcome.map_err(about_data).with_context(|| file.display().to_string())?;
    Ok(Correlations { rois: network, is_named, values, notes, left_columns, recorded: rois })
}

/// Without names, one absent column would shift all the rest.
fn check_alike(all: &[Correlations], files: &[PathBuf]) -> Result<()> {
    for (index, own) in all.iter().enumerate() {
        let [first, file] = [0, index].map(|index| files[index].display());
        ensure!(own.is_named == all[0].is_named, "only one of {first} and {file} names its ROIs; give both a header");
        ensure!(
            own.is_named || own.recorded.len() == all[0].recorded.len(),
            "{first} has {} ROIs and {file} has {}, and no header says which is which; add headers that name the \
             ROIs, or pass --time across if each row is an ROI",
            all[0].recorded.len(),
            own.recorded.len()
        );
    }
    Ok(())
}

/// Every subject's ROIs, in order of appearance.
fn union(all: &[Correlations]) -> Vec<&str> {
    let mut seen = HashSet::new();
    all.iter().flat_map(|own| &own.rois).filter(|roi| seen.insert(roi.to_lowercase())).map(String::as_str).collect()
}

/// Says what is missing, and refuses what looks like a slip rather than a gap.
fn explain(all: &[Correlations], places: &[Vec<Option<usize>>], network: &[&str], files: &[PathBuf]) -> Result<()> {
    let mut lines = Vec::new();
    for ((own, places), file) in all.iter().zip(places).zip(files) {
        let (count, total, file) = (own.rois.len(), network.len(), file.display());
        ensure!(2 * count > total, "{file} has only {count} of the {total} ROIs that the files name; use one atlas");
        let lacking = network.iter().zip(places).filter(|(_, place)| place.is_none());
        let absent = lacking.map(|(&roi, _)| Note { roi: roi.into(), problem: Problem::Absent });
        lines.extend(own.notes.iter().cloned().chain(absent).map(|problem| format!("{file}: {problem}")));
    }
    lines.iter().for_each(note);
    let left: BTreeSet<_> = all.iter().flat_map(|own| &own.left_columns).collect();
    if !left.is_empty() {
        note(format_args!("left out as no ROI: {}", listed(left, 5)));
    }
    Ok(())
}

impl Correlations {
    /// Where each ROI of `network` stands among this subject's.
    fn places(&self, network: &[&str]) -> Vec<Option<usize>> {
        let own: HashMap<_, _> = self.rois.iter().map(|roi| roi.to_lowercase()).zip(0..).collect();
        network.iter().map(|roi| own.get(&roi.to_lowercase()).copied()).collect()
    }

    fn between(&self, a: usize, b: usize) -> f64 {
        let (i, j) = (a.min(b), a.max(b));
        self.values[i * (2 * self.rois.len() - i - 1) / 2 + (j - i - 1)]
    }
}
