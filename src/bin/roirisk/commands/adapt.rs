//! `roirisk adapt`

use super::inspect::describe_figures;
use super::score::read_model;
use crate::input::CohortArgs;
use crate::output::{self, Bar};
use anyhow::Result;
use roirisk::formats::destination::{self, Kind};
use roirisk::study::adapt::adapt;
use roirisk::table::Labelled;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A file from `roirisk train`
    model: PathBuf,
    /// The site's labelled patients, as they came and not chosen by outcome; - is standard input
    #[arg(value_name = "TABLE", required = true)]
    tables: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The new model's version [default: that of the old one]
    #[arg(long, value_name = "TEXT")]
    model_version: Option<String>,
    /// The seed of the folds and of all sampling
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    cohort: CohortArgs,
}

pub fn run(args: Args) -> Result<()> {
    destination::check(&args.output, Kind::Model)?;
    if crate::input::is_same_file(&args.model, &args.output) {
        return Err(output::usage("the new model would replace the one that it is made from; give it another name"));
    }
    let parent = read_model(&args.model)?;
    let Labelled { cohort, places, .. } = args.cohort.cohort(&args.tables, Some(&parent.card().schema()))?;
    let adapted =
        Bar::during("Adapting", |progress| adapt(&parent, &cohort, args.model_version.as_deref(), args.seed, progress));
    let (model, notes) = adapted.map_err(|error| places.locate(error))?;
    destination::write(&args.output, Kind::Model, &roirisk::file::to_bytes(&model))?;
    output::say(describe_figures(model.card()));
    notes.iter().for_each(output::note);
    output::say(format_args!("Wrote {} (fingerprint {:.16})", args.output.display(), model.fingerprint()));
    Ok(())
}
