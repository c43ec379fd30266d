//! `roirisk evaluate`

mod results;

use super::settings::{SettingsArgs, share};
use crate::input::CohortArgs;
use crate::output::{Bar, note, usage};
use anyhow::Result;
use roirisk::cohort::Cohort;
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::Report;
use roirisk::study::evaluate::{self, CrossValidation, LEAVE_ONE_OUT, Options, Outcome};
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
    /// Test this saved model on the tables, and train nothing
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["folds", "compare", "learning_curve"])]
    model: Option<PathBuf>,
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
    let (seed, compare) = (args.settings.seed, args.compare);
    let options = Options { alphas: args.alphas.clone(), resamples: args.resamples, seed, compare };
    let (cohort, outcome) = match &args.model {
        Some(path) => test_model(path, &args, &options)?,
        None => cross_validate(&args, options)?,
    };
    let Outcome { model, evaluation, learning, .. } = &outcome;
    evaluation.notes.iter().for_each(note);
    if let Some(path) = &args.report {
        let report = Report::new(&args.tables, seed, &cohort, &outcome);
        destination::write(path, Kind::Report, report.html()?.as_bytes())?;
    }
    if args.json {
        results::print_json(evaluation, learning.as_ref(), model)
    } else {
        results::print_table(evaluation, learning.as_ref())
    }
}

fn test_model(path: &Path, args: &Args, options: &Options) -> Result<(Cohort, Outcome)> {
    let model = super::score::read_model(path)?;
    let schema = model.card().schema();
    let given = args.settings.settings(&schema.features)?;
    let operating_point = OperatingPoint::Alpha(args.settings.alpha.unwrap_or(0.5));
    if given != (Settings { operating_point, seed: given.seed, ..Settings::default() }) {
        return Err(usage("--model trains nothing, so of the method's options it takes only --alpha and --seed"));
    }
    let Labelled { cohort, places, .. } = args.table.cohort_for(&args.tables, &schema)?;
    let evaluation =
        Bar::during("Scoring", |progress| evaluate::of_model(&model, &cohort, args.settings.alpha, options, progress));
    Ok((cohort, Outcome::of_saved(model, evaluation.map_err(|error| places.locate(error))?)))
}

fn cross_validate(args: &Args, options: Options) -> Result<(Cohort, Outcome)> {
    let Labelled { cohort, places, .. } = args.table.cohort(&args.tables)?;
    let settings = args.settings.settings(&cohort.schema().features)?;
    let Args { folds, learning_curve, effect_size, .. } = *args;
    let job = CrossValidation { folds, options, learning_curve, effect_size, for_report: args.report.is_some() };
    let outcome = Bar::during("Cross-validating", |progress| job.run(&cohort, settings, progress));
    Ok((cohort, outcome.map_err(|error| places.locate(error))?))
}
