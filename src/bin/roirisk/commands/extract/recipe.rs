//! What to measure, from the options, a parameter file and a model.

use super::options::Args;
use crate::commands::score::read_model;
use crate::output::{note, usage};
use anyhow::{Context, Result};
use roirisk::formats::parameters;
use roirisk::measure::Recipe;
use roirisk::radiomics::Extractor;
use roirisk::table::listed;

pub fn read(args: &Args, maps: &[String]) -> Result<Recipe> {
    let parameters = match &args.radiomics {
        Some(Some(file)) => Some(parameters::read(file).with_context(|| file.display().to_string())?),
        given => given.as_ref().map(|_| Extractor::default()),
    };
    let model = args.model.as_deref().map(read_model).transpose()?;
    let mut recipe = Recipe::asked(model.as_ref().map(|model| model.card()), parameters)?;
    recipe.confirm(args.split.then_some(true), args.min_volume)?;
    if args.own_segments {
        recipe.segments.clear();
    }
    let Some(model) = model else { return Ok(recipe) };
    let mut needed = recipe.maps.iter().map(|map| &map.name).filter(|_| !recipe.guesses_maps);
    if let Some(map) = needed.find(|&needed| maps.iter().all(|map| map.to_lowercase() != *needed)) {
        return Err(usage(format!("the model needs a map named '{map}'; give it as --map {map}=IMAGE")));
    }
    let measured: std::collections::HashSet<_> = recipe.columns(maps).map(|name| name.to_lowercase()).collect();
    let features = model.card().features.iter().map(|feature| &feature.name);
    let others = listed(features.filter(|name| !measured.contains(&name.to_lowercase())), 20);
    if !others.is_empty() {
        note(format_args!("the model also needs columns that are not measured; add them before scoring: {others}"));
    }
    Ok(recipe)
}
