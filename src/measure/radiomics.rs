//! Which radiomics columns each map gets, and how that is kept in a table and a model.

use super::measured::same_name;
use crate::model::Card;
use crate::radiomics::{Column, Extractor, NOT_BUILT, Reach, Settings};
use crate::table::recipe::{self, MAPS, is_recipe_setting};
use crate::table::{RADIOMICS_SETTINGS, same_setting};
use crate::{Error, ErrorKind, Result, require};
use std::collections::BTreeMap;

/// A table's reader records it for every set of pyradiomics' settings, so it shows which sets a card has.
const ALWAYS_RECORDED: &str = "binWidth";

/// The default is none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Radiomics {
    /// What every map gets, under names that start with its own.
    shared: Option<Extractor>,
    /// Otherwise, by the map's name in lower case.
    chosen: BTreeMap<String, Chosen>,
    /// By the start of their column's name.
    settings: BTreeMap<String, Settings>,
}

#[derive(Clone, Debug, PartialEq)]
struct Chosen {
    extractor: Extractor,
    names: Vec<String>,
}

impl From<Extractor> for Radiomics {
    fn from(extractor: Extractor) -> Self {
        let settings = [(String::new(), extractor.settings().clone())].into();
        Self { shared: Some(extractor), chosen: BTreeMap::new(), settings }
    }
}

impl Radiomics {
    /// The radiomics features of a model, under its names, with the settings of its training table. `given`
    /// supplies what that did not record, and must not contradict the rest.
    pub fn of_model(card: &Card, given: Option<&Settings>) -> Result<Self> {
        let mut by_map = BTreeMap::<_, Vec<_>>::new();
        for (name, (map, column)) in
            card.features.iter().filter_map(|own| Some((&own.name, Column::of_map(&own.name)?)))
        {
            by_map.entry(map).or_default().push((name.clone(), column));
        }
        if !cfg!(feature = "parameters") {
            require!(by_map.is_empty(), InvalidArgument, "{NOT_BUILT}");
            return Ok(Self { shared: None, chosen: BTreeMap::new(), settings: BTreeMap::new() });
        }
        let (mut chosen, mut settings) = (BTreeMap::new(), BTreeMap::new());
        for prefix in prefixes(card) {
            // One that the trainer allowed to differ keeps its default.
            let fixed = recorded(card, prefix).filter(|(_, value)| !same_setting(value, ""));
            match Settings::from_pairs(fixed) {
                Ok(trained) => drop(settings.insert(prefix.to_owned(), given.cloned().unwrap_or(trained))),
                Err(_) if by_map.keys().all(|map| prefix_for(card, map) != Some(prefix)) => {}
                Err(error) => return Err(error.within("the model")),
            }
        }
        for (map, features) in by_map {
            let (names, columns): (Vec<_>, Vec<_>) = features.into_iter().unzip();
            let own = prefix_for(card, &map).and_then(|prefix| settings.get(prefix)).or(given).ok_or_else(|| {
                let message = format!(
                    "the model does not record how {:?} was measured; train it on a table with pyradiomics' \
                     diagnostics columns, or give the parameter file of its training too",
                    names[0]
                );
                Error::new(ErrorKind::InvalidArgument, message)
            })?;
            let extractor = Extractor::new(own.clone(), columns)?;
            require!(
                extractor.columns().len() == names.len(),
                InvalidArgument,
                "the model has two names for one feature of the map '{map}'; train it with one of them"
            );
            chosen.insert(map, Chosen { extractor, names });
        }
        let maps: Vec<_> = chosen.keys().cloned().collect();
        let radiomics = Self { shared: None, chosen, settings };
        radiomics.check(&maps, card)?;
        Ok(radiomics)
    }

    pub fn columns(&self, maps: &[String]) -> impl Iterator<Item = String> {
        maps.iter().flat_map(|map| match &self.shared {
            Some(extractor) => extractor.columns().iter().map(|column| format!("{map}_{column}")).collect(),
            None => self.chosen.get(&map.to_lowercase()).map_or(Vec::new(), |chosen| chosen.names.clone()),
        })
    }

    /// The name and the text of each column that carries the settings through a table to a model.
    pub fn records(&self) -> impl Iterator<Item = (String, String)> {
        self.settings.iter().map(|(prefix, settings)| (format!("{prefix}{RADIOMICS_SETTINGS}"), settings.dictionary()))
    }

    /// Refuses a model that takes features of these maps, but was trained with other settings. Gives the names of the
    /// card's settings that need no other confirmation.
    pub fn check<'a>(&self, maps: &[String], card: &'a Card) -> Result<Vec<&'a str>> {
        // With no radiomics feature here, the settings of a foreign table may be those of the host's own values.
        let mut is_all_measured = !self.is_empty() || recipe::fixed(&card.extractor_settings, MAPS).is_some();
        for (map, _) in card.features.iter().filter_map(|feature| Column::of_map(&feature.name)) {
            let extractor = self.extractor(&map).filter(|_| maps.iter().any(|own| same_name(own, &map)));
            let (Some(extractor), Some(prefix)) = (extractor, prefix_for(card, &map)) else {
                is_all_measured = false;
                continue;
            };
            let own = extractor.settings().pairs();
            let (free, fixed): (Vec<_>, Vec<_>) = recorded(card, prefix).partition(|pair| same_setting(pair.1, ""));
            let trained = Settings::from_pairs(fixed).map_err(|error| error.within("the model"))?.pairs();
            for ((name, own), (_, trained)) in own.iter().zip(&trained) {
                require!(
                    same_setting(own, trained) || free.iter().any(|pair| pair.0.eq_ignore_ascii_case(name)),
                    InvalidData,
                    "map '{map}' was measured with {name} {own}, but the model was trained with {trained}; take the \
                     settings from the model"
                );
            }
        }
        let is_ours = |name: &str| prefixes(card).any(|prefix| belongs(card, name, prefix));
        Ok(card
            .extractor_settings
            .iter()
            .map(|pair| pair.0.as_str())
            .filter(|name| is_all_measured && is_ours(name))
            .collect())
    }

    pub fn is_empty(&self) -> bool {
        self.shared.is_none() && self.chosen.is_empty()
    }

    /// The map of one of a model's radiomics features.
    pub fn map_of(&self, feature: &str) -> Option<String> {
        Column::of_map(feature).map(|(map, _)| map).filter(|map| self.chosen.contains_key(map))
    }

    pub fn extractor(&self, map: &str) -> Option<&Extractor> {
        self.shared.as_ref().or_else(|| Some(&self.chosen.get(&map.to_lowercase())?.extractor))
    }

    /// Whether it reads a map's voxels outside the ROIs.
    pub fn reads_around(&self, map: &str) -> bool {
        self.extractor(map).is_some_and(|extractor| extractor.needs_totals() || extractor.reach() != Reach::default())
    }
}

/// What stood before `diagnostics_` in the training table: nothing, or a map's name and `_`.
fn prefixes(card: &Card) -> impl Iterator<Item = &str> {
    let found = card.extractor_settings.iter().filter_map(|pair| {
        let (prefix, ending) = pair.0.split_at_checked(pair.0.len().checked_sub(ALWAYS_RECORDED.len())?)?;
        ending.eq_ignore_ascii_case(ALWAYS_RECORDED).then_some(prefix)
    });
    found.filter(|prefix| prefix.is_empty() || prefix.ends_with('_'))
}

fn prefix_for<'a>(card: &'a Card, map: &str) -> Option<&'a str> {
    prefixes(card).filter(|prefix| prefix.strip_suffix('_').is_none_or(|own| own == map)).max_by_key(|own| own.len())
}

/// Whether a setting is pyradiomics', and no longer prefix claims it.
fn belongs(card: &Card, name: &str, prefix: &str) -> bool {
    let is_foreign = is_recipe_setting(name) || name.to_lowercase().starts_with("params_");
    !is_foreign && prefixes(card).filter(|own| name.starts_with(own)).max_by_key(|own| own.len()) == Some(prefix)
}

fn recorded<'a>(card: &'a Card, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let own = card.extractor_settings.iter().filter(move |pair| belongs(card, &pair.0, prefix));
    own.map(move |(name, value)| (&name[prefix.len()..], value.as_str()))
}
