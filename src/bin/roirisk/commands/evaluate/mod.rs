//! `roirisk evaluate`

mod results;

use super::settings::{SettingsArgs, share};
use crate::output::{Bar, check_destination, note, usage, write_file};
use crate::report::{Report, Subject};
use crate::tables::CohortArgs;
use anyhow::Result;
use roirisk::cohort::Cohort;
use roirisk::method::{Kernel, Method, SeparablePosterior};
use roirisk::model::Model;
use roirisk::study::evaluate::{self, Evaluation, LearningCurve, Options};
use roirisk::train::{Folds, OperatingPoint, Settings, train};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// With more folds than this, a report on a named method does not fit all the others unasked.
const MOST_COMPARED_FOLDS: usize = 10;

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
    let count = if text.eq_ignore_ascii_case("loo") { Some(usize::MAX) } else { text.parse().ok() };
    count.filter(|&count| count >= 2).ok_or("give a whole number from 2 up, or loo")
}

/// Everything that the command can print or draw.
struct Outcome {
    cohort: Cohort,
    /// The saved model, or one trained on every row.
    model: Arc<Model>,
    settings: Option<Settings>,
    evaluation: Evaluation,
    learning: Option<LearningCurve>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(report) = &args.report {
        check_destination(report, args.tables.iter().chain(&args.model).chain(args.table.labels_path()))?;
    }
    let options =
        Options { alphas: args.alphas.clone(), resamples: args.resamples, seed: args.settings.seed, compare: false };
    let Outcome { cohort, model, settings, evaluation, learning } = match &args.model {
        Some(path) => test_model(path, &args, &options)?,
        None => cross_validate(&args, options)?,
    };
    evaluation.notes.iter().for_each(note);
    if let Some(path) = &args.report {
        let report = Report {
            tables: &args.tables,
            seed: args.settings.seed,
            cohort: &cohort,
            subject: Subject { model: &model, settings: settings.as_ref() },
            evaluation: &evaluation,
            learning: learning.as_ref(),
            posterior: model.separable_posterior().or_else(|| posterior(&cohort, settings.as_ref()?, &evaluation)),
        };
        write_file(path, report.html()?.as_bytes())?;
    }
    if args.json {
        results::print_json(&evaluation, learning.as_ref(), &model)
    } else {
        results::print_table(&evaluation, learning.as_ref())
    }
}

fn test_model(path: &Path, args: &Args, options: &Options) -> Result<Outcome> {
    let model = super::score::read_model(path)?;
    let schema = model.card().schema();
    let given = args.settings.settings(&schema.features)?;
    let operating_point = OperatingPoint::Alpha(args.settings.alpha.unwrap_or(0.5));
    if given != (Settings { operating_point, seed: given.seed, ..Settings::default() }) {
        return Err(usage("--model trains nothing, so of the method's options it takes only --alpha and --seed"));
    }
    let cohort = args.table.cohort_for(&args.tables, &schema)?;
    let evaluation =
        Bar::during("Scoring", |progress| evaluate::of_model(&model, &cohort, args.settings.alpha, options, progress))?;
    Ok(Outcome { cohort, model, settings: None, evaluation, learning: None })
}

fn cross_validate(args: &Args, options: Options) -> Result<Outcome> {
    let cohort = args.table.cohort(&args.tables)?;
    let settings = Settings { validate: false, ..args.settings.settings(&cohort.schema().features)? };
    let folds = Folds::grouped(&cohort, args.folds, settings.seed)?;
    // One fit to every row finds what the table should be warned of, such as a leak, before the long work.
    let model = Arc::new(Bar::during("Training", |progress| train(&cohort, &settings, progress))?);
    let learning = args.learning_curve.then(|| {
        Bar::during("Learning curve", |progress| {
            evaluate::learning_curve(&cohort, &settings, args.effect_size, progress)
        })
    });
    let learning = learning.transpose()?;

    let is_cheap = settings.method == Method::Auto || folds.count() <= MOST_COMPARED_FOLDS;
    let options = Options { compare: args.compare || (args.report.is_some() && is_cheap), ..options };
    let mut evaluation = Bar::during("Cross-validating", |progress| {
        evaluate::cross_validated(&cohort, &settings, &folds, &options, progress)
    })?;
    evaluation.notes.extend(model.card().notes.iter().cloned());
    if folds.count() < args.folds && args.folds != usize::MAX {
        evaluation.notes.push(format!("There are only {} groups, so each is a fold.", folds.count()));
    }
    let skipped = learning.iter().flat_map(|curve| &curve.skipped);
    evaluation
        .notes
        .extend(skipped.map(|(size, why)| format!("The learning curve lacks {size} in each group: {why}.")));
    Ok(Outcome { cohort, model, settings: Some(settings), evaluation, learning })
}

/// How alike a patient's ROIs are, when the model itself has no ρ: from the best kernel of the comparison.
fn posterior(cohort: &Cohort, settings: &Settings, evaluation: &Evaluation) -> Option<SeparablePosterior> {
    let mut rivals = evaluation.comparison.iter().map(|rival| &rival.method);
    let best = rivals.find(|name| name.starts_with(Method::Separable.name()))?;
    let correlation = Kernel::ALL.iter().copied().find(|kernel| best.contains(kernel.name()));
    let separable = Settings { method: Method::Separable, correlation, plain: false, ..settings.clone() };
    let model = Bar::during("Posterior of ρ", |progress| train(cohort, &separable, progress));
    model
        .inspect_err(|error| note(format_args!("the report lacks the posterior of ρ: {error}")))
        .ok()?
        .separable_posterior()
}
