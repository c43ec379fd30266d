//! `roirisk evaluate`

mod results;

use super::score::read_model;
use super::settings::{SettingsArgs, share};
use crate::input::CohortArgs;
use crate::output::{Bar, note, usage};
use anyhow::Result;
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::Report;
use roirisk::study::evaluate::{CrossValidation, LEAVE_ONE_OUT, Options, Outcome, Rival};
use roirisk::table::Labelled;
use roirisk::train::{OperatingPoint, Settings};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Labelled tables, with a row for each ROI. - is standard input
    #[arg(required = true, value_name = "TABLE")]
    tables: Vec<PathBuf>,
    /// The number of folds, or loo to leave out one patient (or one --group) at a time
    #[arg(long, value_name = "K|loo", default_value = "5", value_parser = fold_count)]
    folds: usize,
    /// Deal the folds this many times, and pool the risks
    #[arg(long, value_name = "N", default_value_t = 1)]
    repeats: usize,
    /// Test this saved model on the tables, and train nothing
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["folds", "repeats", "compare", "learning_curve"])]
    model: Option<PathBuf>,
    /// Score with this share of positive ROIs in place of the saved model's
    #[arg(long, value_name = "P", value_parser = share, requires = "model")]
    prevalence: Option<f64>,
    /// Also give the figures for each value of these columns, such as the site
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    by: Vec<String>,
    /// Compare with a column such as PI-RADS, a model file, or the same training on some features; repeat it for others
    #[arg(long, value_name = "COLUMN|MODEL|NAME=A,B,...")]
    against: Vec<String>,
    /// Add each feature's missing values, quartiles and effect on the risks
    #[arg(long)]
    describe: bool,
    /// Write each row's held-out risk
    #[arg(long, value_name = "FILE.csv")]
    risks: Option<PathBuf>,
    /// Give sensitivity and specificity at these costs of a miss, as well as at the model's
    #[arg(long, value_name = "A,...", value_delimiter = ',', default_value = "0.2,0.5,0.8", value_parser = share)]
    alphas: Vec<f64>,
    /// Score every method on the same folds
    #[arg(long)]
    compare: bool,
    /// Give leave-one-out accuracy against subjects in each group, for a table with one row for each subject
    #[arg(long)]
    learning_curve: bool,
    /// The effect size for the theory beside the learning curve [default: estimated from the table]
    #[arg(long, value_name = "D", requires = "learning_curve")]
    effect_size: Option<f64>,
    /// Resamples of the patients for the 95% intervals [default: 1000; fewer above 50,000 ROIs]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
    /// Write one self-contained page, with the curves and the methods side by side
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    table: CohortArgs,
}

fn fold_count(text: &str) -> Result<usize, &'static str> {
    let count = if text.eq_ignore_ascii_case("loo") { Some(LEAVE_ONE_OUT) } else { text.parse().ok() };
    count.filter(|&count| count >= 2).ok_or("give a whole number from 2 up, or loo")
}

pub fn run(args: Args) -> Result<()> {
    args.report.iter().try_for_each(|report| destination::check(report, Kind::Report))?;
    args.risks.iter().try_for_each(|risks| destination::check(risks, Kind::Risks))?;
    let model = args.model.as_deref().map(read_model).transpose()?;
    let (labelled, against) = read(&args, model.as_ref().map(|model| model.card().schema()).as_ref())?;
    let Labelled { cohort, places, strata, .. } = labelled;
    let settings = args.settings.settings(&cohort.schema().features)?;
    let Args { folds, repeats, learning_curve, effect_size, resamples, compare, prevalence, .. } = args;
    let (seed, for_report) = (settings.seed, args.report.is_some());
    let describe = args.describe || for_report;
    let options = Options { alphas: args.alphas, resamples, seed, compare, by: strata, against, describe, prevalence };
    let outcome = if let Some(model) = model {
        let alpha = args.settings.cost.alpha();
        if settings
            != (Settings { operating_point: OperatingPoint::Alpha(alpha.unwrap_or(0.5)), seed, ..Settings::default() })
        {
            return Err(usage("--model trains nothing, so of the method's options it takes only --seed"));
        }
        Bar::during("Scoring", |progress| Outcome::of_saved(model, &cohort, alpha, &options, progress))
    } else {
        let job = CrossValidation { folds, repeats, options, learning_curve, effect_size, for_report };
        Bar::during("Cross-validating", |progress| job.run(&cohort, settings, progress))
    };
    let mut outcome = outcome.map_err(|error| places.locate(error))?;
    outcome.evaluation.notes.iter().for_each(note);
    if let Some(path) = &args.report {
        let report = Report::new(&args.tables, seed, &cohort, &outcome);
        destination::write(path, Kind::Report, report.html()?.as_bytes())?;
    }
    if let Some(path) = &args.risks {
        destination::write(path, Kind::Risks, &results::risks(&outcome.evaluation, &cohort, &places)?)?;
    }
    outcome.features.retain(|_| args.describe);
    if args.json { results::print_json(&outcome) } else { results::print_table(&outcome) }
}

/// The cohort, and what it is compared with.
fn read(args: &Args, trained: Option<&roirisk::cohort::Schema>) -> Result<(Labelled, Vec<Rival>)> {
    let (mut input, mut rivals) = (args.table.read(&args.tables)?, Vec::new());
    let mut columns = Vec::new();
    for given in &args.against {
        let (is_column, path) = (input.table.find(given)?.is_some(), Path::new(given));
        match given.split_once('=') {
            _ if !is_column && path.is_file() => {
                // A folder's name can identify a person or a machine.
                let name = path.file_name().unwrap_or_default().display().to_string();
                rivals.push(Rival::of_model(name, &read_model(path)?, &input.table, &input.sheets, &input.roles)?);
            }
            Some((name, list)) if !is_column => {
                rivals.push(Rival::Features {
                    name: name.into(),
                    patterns: list.split(',').map(str::to_owned).collect(),
                });
            }
            _ => columns.push(given.clone()),
        }
    }
    (input.roles.by, input.roles.against) = (args.by.clone(), columns);
    let mut labelled = input.into_cohort(trained)?;
    rivals.extend(labelled.scores.drain(..).map(|(name, values)| Rival::Score { name, values }));
    Ok((labelled, rivals))
}
