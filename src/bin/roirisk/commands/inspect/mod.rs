//! `roirisk inspect`

mod phantom;
mod text;

pub use text::{describe_figures, describe_training};

use super::score::{RESULT_COLUMNS, fill_result, read_model};
use crate::output;
use anyhow::Result;
use roirisk::formats::destination::{self, Kind, REFERENCE_PATIENT};
use roirisk::model::Model;
use roirisk::score::batch::{self, Options, Scores};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Args {
    /// A file from `roirisk train`
    model: PathBuf,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// Write synthetic patients with their expected results, to test a host's wiring
    #[arg(long, value_name = "FILE.csv")]
    reference: Option<PathBuf>,
    /// Write a made-up exam for the model's maps, with the measurements that it must give, into a new folder
    #[arg(long, value_name = "FOLDER")]
    phantom: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let model = read_model(&args.model)?;
    if let Some(path) = &args.reference {
        write_reference(&model, path)?;
    }
    if let Some(folder) = &args.phantom {
        phantom::write(model.card(), folder)?;
    }
    if args.json {
        output::print_json(&roirisk::formats::card::describe(&model))
    } else {
        output::print(text::describe(&model))
    }
}

/// The file is also a table that `score` takes.
fn write_reference(model: &Arc<Model>, path: &Path) -> Result<()> {
    let (card, patients, options) = (model.card(), model.synthetic_patients(), Options::default());
    let (mut scorer, mut scores, mut rois) = (batch::scorer(model, &options)?, Scores::default(), Vec::new());
    for (number, patient) in (1..).zip(&patients) {
        scores.add(&mut scorer, patient.patient(), &options)?;
        rois.extend((0..patient.roi_count()).map(|roi| (number, patient, roi)));
    }
    let axes = if model.needs_coordinates() { 3 } else { 0 };
    let own = |name: &&str| match card.features.iter().any(|feature| feature.name.eq_ignore_ascii_case(name)) {
        true => format!("reference_{name}"),
        false => (*name).to_owned(),
    };
    let mut header: Vec<String> = ["patient", "roi", "x", "y", "z"][..2 + axes].iter().map(own).collect();
    header.extend(card.features.iter().map(|feature| feature.name.clone()).chain(RESULT_COLUMNS.iter().map(own)));
    let csv = output::to_csv(&header, rois.len(), |index, row| {
        let ((number, patient, roi), width) = (rois[index], card.features.len());
        row.text(&format!("{REFERENCE_PATIENT}{number}")).count(roi + 1);
        for value in patient.xyz_mm[3 * roi..][..axes].iter().chain(&patient.features[roi * width..][..width]) {
            row.number(*value);
        }
        fill_result(row, card, &scores, index, "");
    })?;
    destination::write(path, Kind::Reference, &csv)?;
    output::say(format_args!("Wrote {} synthetic patients to {}", patients.len(), path.display()));
    Ok(())
}
