//! The options that add radiomics columns.

use crate::commands::score::read_model;
use crate::output::usage;
use anyhow::{Context, Result};
use roirisk::formats::parameters;
use roirisk::measure::Radiomics;
use roirisk::radiomics::{Column, Extractor};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[group(id = "radiomics_options")]
pub struct RadiomicsArgs {
    /// Add pyradiomics' features, as its parameter file asks; with no file, its 107 defaults
    #[arg(long, value_name = "PARAMS.yaml")]
    radiomics: Option<Option<PathBuf>>,
    /// Add the radiomics features that a model needs, with the settings of its training
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
}

impl RadiomicsArgs {
    pub fn read(&self, maps: &[String]) -> Result<Option<Arc<Radiomics>>> {
        let extractor = match &self.radiomics {
            Some(Some(file)) => Some(parameters::read(file).with_context(|| file.display().to_string())?),
            given => given.as_ref().map(|_| Extractor::default()),
        };
        let radiomics = match (&self.model, extractor) {
            (Some(model), given) => {
                let (model, lacks) =
                    (read_model(model)?, |needed: &String| maps.iter().all(|map| map.to_lowercase() != *needed));
                let radiomics = Radiomics::of_model(model.card(), given.as_ref().map(Extractor::settings))?;
                // A name such as psa_max may be the host's own value, and no statistic of a map.
                let mut needed =
                    model.card().features.iter().filter_map(|feature| Some(Column::of_map(&feature.name)?.0));
                if let Some(map) = needed.find(lacks) {
                    return Err(usage(format!("the model needs a map named '{map}'; give it as --map {map}=IMAGE")));
                }
                radiomics
            }
            (None, Some(extractor)) => extractor.into(),
            (None, None) => return Ok(None),
        };
        Ok(Some(radiomics.into()))
    }
}
