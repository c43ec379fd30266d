//! `roirisk score`

use super::settings::{CostArgs, share};
use crate::input::{FormatArgs, RoleArgs};
use crate::output::{self, Bar, Row};
use anyhow::{Context, Result};
use roirisk::model::{Card, Model};
use roirisk::score::batch::{self, Options, Scores};
use roirisk::score::{Engine, Flags};
use roirisk::table::{Exams, Patients, Roles, listed};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The columns that [`fill_result`] writes.
pub const RESULT_COLUMNS: [&str; 5] = ["label", "risk", "expected_loss", "risk_error", "flags"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    Auto,
    Exact,
    Approximate,
}

#[derive(clap::Args)]
pub struct Args {
    /// A file from `roirisk train`
    model: PathBuf,
    /// CSV or .xlsx, with a row for each ROI; - is standard input
    table: PathBuf,
    #[command(flatten)]
    cost: CostArgs,
    /// The share of ROIs that are positive among patients like these [default: that of training]
    #[arg(long, value_name = "P", value_parser = share)]
    prevalence: Option<f64>,
    /// For the separable method; auto is exact unless a patient has too many ROIs
    #[arg(long, default_value = "auto")]
    engine: EngineName,
    /// The seed of the approximate engine
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print a row for each exam: the chance of any disease, the number of positives, the most probable labelling
    #[arg(long, conflicts_with_all = ["explain", "biopsy_value", "intervals"])]
    per_patient: bool,
    /// Add each risk's 95% interval, for the limited training data
    #[arg(long)]
    intervals: bool,
    /// Add each ROI's risk if it stood alone, the N features that moved it most, and what the rest added [default N: 3]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "3")]
    explain: Option<usize>,
    /// Add how far the patient's expected loss would fall if that ROI were biopsied next
    #[arg(long)]
    biopsy_value: bool,
    #[command(flatten)]
    roles: RoleArgs,
    /// There is no patient column, and all rows are of one patient
    #[arg(long, conflicts_with_all = ["patient", "row_per_patient"], help_heading = "Table")]
    one_patient: bool,
    /// The column of biopsy results [default: known]
    #[arg(long, value_name = "COLUMN", help_heading = "Table")]
    known: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn read_model(path: &Path) -> Result<Arc<Model>> {
    match roirisk::file::read(path) {
        Err(error) if error.kind() != roirisk::ErrorKind::Io => Err(error).context(path.display().to_string()),
        read => Ok(Arc::new(read?)),
    }
}

pub fn run(args: Args) -> Result<()> {
    let model = read_model(&args.model)?;
    let mut roles = Roles { known: args.known, ..args.roles.roles() };
    if args.one_patient {
        roles.patients = Patients::One;
    }
    let table = args.format.read(&args.table, &args.roles, &roles)?;
    let exams = batch::exams(&model, &table, &roles)?;
    exams.notes.iter().for_each(output::note);
    let options = Options {
        alpha: args.cost.alpha(),
        prevalence: args.prevalence,
        engine: match args.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Exact => Engine::Exact,
            EngineName::Approximate => Engine::Approximate,
        },
        seed: args.seed,
        whole: args.per_patient,
        intervals: args.intervals,
        explain: args.explain.is_some(),
        biopsy_values: args.biopsy_value,
    };
    let scores = Bar::during("Scoring", |progress| batch::score(&model, &exams, &options, progress))?;
    let printed = match args.per_patient {
        true => print_exams(&exams, &scores),
        false => print_rois(model.card(), &exams, &scores, &options, args.explain.unwrap_or(0)),
    };
    if printed.is_ok() {
        note_doubts(model.card(), &scores);
    }
    // A reader that stopped early must still learn of the refusals.
    let Some(count) = batch::count_refused(&exams, &scores) else { return printed };
    scores.refusals.iter().for_each(|refusal| output::say(format_args!("error: {refusal}")));
    printed.or_else(|error| if output::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    anyhow::bail!(count)
}

fn identity_columns(exams: &Exams) -> Vec<String> {
    ["patient"].into_iter().chain(exams.has_exam_names().then_some("exam")).map(str::to_owned).collect()
}

fn fill_identity(row: &mut Row, exams: &Exams, index: usize) {
    row.text(&exams.patient_name(index));
    if let Some(exam) = exams.exam_name(index) {
        row.text(&exam);
    }
}

/// `measuring` holds the flags that `extract` gave the ROI.
pub fn fill_result(row: &mut Row, card: &Card, scores: &Scores, index: usize, measuring: &str) {
    row.text(scores.labels[index].map_or("", |label| &card.classes[usize::from(label)]));
    row.number(scores.risks[index]).number(scores.expected_losses[index]).number(scores.risk_errors[index]);
    row.text(&flag_names(&scores.flags[index..=index], measuring));
}

/// The flags that any of these ROIs has, and then those of measuring them.
fn flag_names(rois: &[Flags], measuring: &str) -> String {
    if measuring.is_empty() && rois.iter().all(|flags| flags.is_empty()) {
        return String::new();
    }
    let raised = Flags::NAMES.iter().filter(|(flag, _)| rois.iter().any(|flags| flags.contains(*flag)));
    let mut names: Vec<&str> = raised.map(|(_, name)| *name).collect();
    for name in measuring.split_whitespace() {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names.join(" ")
}

fn print_rois(card: &Card, exams: &Exams, scores: &Scores, options: &Options, drivers: usize) -> Result<()> {
    let drivers = drivers.min(card.features.len());
    let mut header = identity_columns(exams);
    header.extend(["roi"].into_iter().chain(RESULT_COLUMNS).map(str::to_owned));
    header.extend(["risk_low", "risk_high"].into_iter().filter(|_| options.intervals).map(str::to_owned));
    header.extend(options.biopsy_values.then(|| "biopsy_value".to_owned()));
    header.extend(options.explain.then(|| "risk_alone".to_owned()));
    header.extend((1..=drivers).flat_map(|rank| [format!("driver_{rank}"), format!("log_odds_{rank}")]));
    header.extend((1..=drivers).map(|rank| format!("value_{rank}")));
    let sums = ["log_odds_baseline", "log_odds_rest", "log_odds_others"];
    header.extend(sums.into_iter().filter(|_| options.explain).map(str::to_owned));
    output::print_table(&header, scores.risks.len(), |index, row| {
        fill_identity(row, exams, index);
        row.text(&exams.roi_name(index));
        fill_result(row, card, scores, index, &exams.measuring_flags(index));
        if options.intervals {
            row.number(scores.intervals[index][0]).number(scores.intervals[index][1]);
        }
        if options.biopsy_values {
            row.number(scores.biopsy_values[index]);
        }
        if options.explain {
            fill_explanation(row, card, scores, index, drivers);
        }
    })
}

/// The baseline, the drivers' log odds, the rest and the others add up to the log odds of the risk.
fn fill_explanation(row: &mut Row, card: &Card, scores: &Scores, index: usize, drivers: usize) {
    let width = card.features.len();
    let [moves, values] = [&scores.contributions, &scores.values].map(|all| &all[index * width..][..width]);
    let mut features: Vec<usize> = (0..values.len()).filter(|&feature| moves[feature].abs() > 0.0).collect();
    features.sort_by(|&a, &b| moves[b].abs().total_cmp(&moves[a].abs()));
    row.number(scores.alone_risks[index]);
    for rank in 0..drivers {
        match features.get(rank) {
            Some(&feature) => row.text(&card.features[feature].name).number(moves[feature]),
            None => row.text("").text(""),
        };
    }
    for rank in 0..drivers {
        match features.get(rank).map(|&feature| (card.features[feature].level_name(values[feature]), values[feature])) {
            Some((Some(name), _)) => row.text(name),
            number => row.number(number.map_or(f64::NAN, |(_, value)| value)),
        };
    }
    let none = if scores.baselines[index].is_nan() { f64::NAN } else { 0.0 };
    let rest = features.iter().skip(drivers).fold(none, |sum, &feature| sum + moves[feature]);
    row.number(scores.baselines[index]).number(rest).number(scores.from_others[index]);
}

fn print_exams(exams: &Exams, scores: &Scores) -> Result<()> {
    let mut header = identity_columns(exams);
    let own = ["rois", "any_positive", "expected_positives", "most_probable_positives", "count_distribution", "flags"];
    header.extend(own.map(str::to_owned));
    output::print_table(&header, exams.len(), |exam, row| {
        let (rows, result) = (exams.rows(exam), &scores.exams[exam]);
        let positives = rows.iter().filter(|&&index| scores.most_probable[index] == Some(true));
        fill_identity(row, exams, rows[0]);
        row.count(exams.scored_rows(exam).len()).number(result.any_positive).number(result.expected_positives);
        row.text(&positives.map(|&index| exams.roi_name(index)).collect::<Vec<_>>().join(" | "));
        row.numbers(&result.count_distribution);
        let measuring = rows.iter().map(|&index| exams.measuring_flags(index)).collect::<Vec<_>>().join(" ");
        row.text(&flag_names(&rows.iter().map(|&index| scores.flags[index]).collect::<Vec<_>>(), &measuring));
    })
}

fn note_doubts(card: &Card, scores: &Scores) {
    let flagged: Vec<Flags> = scores.flags.iter().copied().filter(|flags| !flags.is_empty()).collect();
    let count = |(flag, name): &(Flags, &str)| {
        let count = flagged.iter().filter(|flags| flags.contains(*flag)).count();
        (count > 0 && ![Flags::KNOWN, Flags::REFUSED].contains(flag)).then(|| format!("{count} {name}"))
    };
    let counts: Vec<String> = Flags::NAMES.iter().filter_map(count).collect();
    if !counts.is_empty() {
        output::note(format_args!("flags among the {} ROIs: {}", scores.flags.len(), counts.join(", ")));
    }
    if !scores.suspect_features.is_empty() {
        let names = listed(scores.suspect_features.iter().map(|&feature| &card.features[feature].name), 12);
        output::note(format_args!("check the units of {names} against `roirisk inspect`"));
    }
}
