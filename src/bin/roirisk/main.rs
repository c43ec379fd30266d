//! The `roirisk` command.

mod commands;
mod input;
mod output;

use clap::{Parser, Subcommand};
use roirisk::setting::{FEATURES, Setting};
use std::process::ExitCode;

/// Joint Bayesian risk for a patient's regions of interest. Research software, not a certified medical device.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The most threads to use [default: one for each core]. The results do not depend on it
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
enum Command {
    /// Train a model on a labelled table
    Train(commands::train::Args),
    /// Give each ROI of a table a label and a risk
    Score(commands::score::Args),
    /// Show a model's card and posterior
    Inspect(commands::inspect::Args),
    /// Measure a method, or a saved model, on held-out patients
    Evaluate(commands::evaluate::Args),
    /// Recalibrate a model on another site's labelled patients
    Adapt(commands::adapt::Args),
    /// Write a simulated cohort, or rerun the 2015 paper's studies
    Simulate(commands::simulate::Args),
    /// Measure the ROIs of images and a segmentation
    Extract(commands::extract::Args),
    /// Turn ROI time series into a table of correlations
    Connectivity(commands::connectivity::Args),
    /// Give the size that a study needs, and the error to expect
    Plan(commands::plan::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    Setting::spell_with(match cli.command {
        // There, --features is their number.
        Command::Plan(_) => |setting| if setting == FEATURES { "--pilot-features".into() } else { option(setting) },
        _ => option,
    });
    output::exit_code(run(cli))
}

fn option(setting: Setting) -> String {
    format!("--{}", setting.name().replace(' ', "-"))
}

fn run(cli: Cli) -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build_global()?;
    match cli.command {
        Command::Train(args) => commands::train::run(args),
        Command::Score(args) => commands::score::run(args),
        Command::Inspect(args) => commands::inspect::run(args),
        Command::Evaluate(args) => commands::evaluate::run(args),
        Command::Adapt(args) => commands::adapt::run(args),
        Command::Simulate(args) => commands::simulate::run(args),
        Command::Extract(args) => commands::extract::run(args),
        Command::Connectivity(args) => commands::connectivity::run(args),
        Command::Plan(args) => commands::plan::run(args),
    }
}
