//! `roirisk train`

use super::inspect::describe_training;
use super::settings::{SettingsArgs, assignment};
use crate::input::CohortArgs;
use crate::output::{self, Bar};
use anyhow::Result;
use roirisk::formats::destination::{self, Kind};
use roirisk::table::{Labelled, select};
use roirisk::train::{Settings, train};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// CSV or .xlsx, with a row for each ROI; - is standard input
    #[arg(value_name = "TABLE", required = true)]
    tables: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    cohort: CohortArgs,
    #[command(flatten)]
    settings: SettingsArgs,
    /// The model's name
    #[arg(long, value_name = "TEXT", help_heading = "Card")]
    name: Option<String>,
    /// The model's version
    #[arg(long, value_name = "TEXT", help_heading = "Card")]
    model_version: Option<String>,
    /// Which patients and which decision the model is for
    #[arg(long, value_name = "TEXT", help_heading = "Card")]
    intended_use: Option<String>,
    /// A feature's unit; repeat it for others. * stands for any text
    #[arg(long, value_name = "FEATURE=UNIT", value_parser = assignment, help_heading = "Card")]
    unit: Vec<(String, String)>,
    /// Leave the held-out figures off the card, which saves five fits
    #[arg(long, help_heading = "Card")]
    no_validation: bool,
}

pub fn run(args: Args) -> Result<()> {
    destination::check(&args.output, Kind::Model)?;
    let Labelled { cohort, places, .. } = args.cohort.cohort(&args.tables, None)?;
    let features = &cohort.schema().features;
    let mut units = BTreeMap::new();
    for (pattern, unit) in &args.unit {
        let chosen = select(features, std::slice::from_ref(pattern), "--unit")?;
        units.extend(chosen.into_iter().map(|feature| (features[feature].clone(), unit.clone())));
    }
    let settings = Settings {
        validate: !args.no_validation,
        name: args.name.unwrap_or_default(),
        version: args.model_version.unwrap_or_default(),
        intended_use: args.intended_use.unwrap_or_default(),
        units: units.into_iter().collect(),
        ..args.settings.settings(features)?
    };
    let model = Bar::during("Training", |progress| train(&cohort, &settings, progress))
        .map_err(|error| places.locate(error))?;
    destination::write(&args.output, Kind::Model, &roirisk::file::to_bytes(&model))?;
    output::say(describe_training(model.card()));
    output::say(format_args!("Wrote {} (fingerprint {:.16})", args.output.display(), model.fingerprint()));
    Ok(())
}
