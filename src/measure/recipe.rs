//! What to measure, and how. A model's card holds it among its extractor settings.

use super::radiomics::Radiomics;
use super::statistics::{STATISTICS, VOLUME, feature_names};
use crate::model::{Card, FeatureCard};
use crate::radiomics::Extractor;
use crate::table::UNIT_OF;
use crate::table::recipe::{self, MAPS, MIN_VOLUME, MODALITY_OF, NO_YES, SEGMENTS, SPLIT, fixed, items};
use crate::{Error, Result};
use std::collections::BTreeSet;

/// The default asks nothing of the ROIs, and measures the volume and each map's statistics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The segments that training chose, as in [`Selection::segments`](super::Selection::segments). Empty if it took
    /// all, or they are unknown.
    pub segments: Vec<String>,
    /// These two are `None` where the training table did not say.
    pub split: Option<bool>,
    pub min_volume_mm3: Option<f64>,
    /// The maps that the model's features come from, in their order.
    pub maps: Vec<NeededMap>,
    /// The training table named no maps, so these are guessed from names such as `adc_mean`.
    pub guesses_maps: bool,
    /// For each of the model's features, whether the host must supply it.
    pub is_supplied: Vec<bool>,
    /// Why the model's radiomics features are among those, if they are.
    pub obstacle: Option<Error>,
    pub(super) radiomics: Radiomics,
    /// The model's volume and statistics, in lower case. With no model, or no recipe in it, all are wanted.
    wanted: Option<BTreeSet<String>>,
    expected: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NeededMap {
    /// In lower case.
    pub name: String,
    /// As in DICOM. These two are empty if they are unknown.
    pub modality: String,
    pub unit: String,
}

impl From<Extractor> for Recipe {
    /// Adds these radiomics features to every map's statistics.
    fn from(extractor: Extractor) -> Self {
        Self { radiomics: extractor.into(), ..Self::default() }
    }
}

impl Recipe {
    /// A model's. Radiomics features that cannot be measured as in training are left to the host.
    pub fn of(card: &Card) -> Self {
        match Radiomics::of_model(card, None) {
            Ok(radiomics) => Self::with(card, radiomics),
            Err(error) => Self { obstacle: Some(error), ..Self::with(card, Radiomics::default()) },
        }
    }

    /// The recipe for a model, a parameter file, both or neither. With a model, the file only supplies settings that
    /// the training table did not record. It is an error if the model's radiomics features cannot be measured.
    pub fn asked(card: Option<&Card>, parameters: Option<Extractor>) -> Result<Self> {
        let Some(card) = card else { return Ok(parameters.map(Self::from).unwrap_or_default()) };
        Ok(Self::with(card, Radiomics::of_model(card, parameters.as_ref().map(Extractor::settings))?))
    }

    fn with(card: &Card, radiomics: Radiomics) -> Self {
        let setting = |name: &str| fixed(&card.extractor_settings, name);
        let of_map = |prefix: &str, map: &str| setting(&format!("{prefix}{map}")).unwrap_or("").to_owned();
        let recorded: BTreeSet<_> = items(setting(MAPS).unwrap_or("")).collect();
        let guesses_maps = recorded.is_empty() && radiomics.is_empty();
        let (mut maps, mut is_supplied, mut wanted) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut seen = BTreeSet::new();
        for name in card.features.iter().map(|feature| feature.name.to_lowercase()) {
            let statistic = name.rsplit_once('_').filter(|(map, end)| !map.is_empty() && STATISTICS.contains(end));
            // A name such as psa_max may be the host's own value.
            let is_map = |map: &&str| guesses_maps || recorded.contains(*map) || radiomics.extractor(map).is_some();
            let map = statistic.map(|(map, _)| map).filter(is_map).map(String::from).or(radiomics.map_of(&name));
            is_supplied.push(map.is_none() && name != VOLUME);
            if let Some(name) = map.filter(|map| seen.insert(map.clone())) {
                maps.push(NeededMap { modality: of_map(MODALITY_OF, &name), unit: of_map(UNIT_OF, &name), name });
            }
            if statistic.is_some() || name == VOLUME {
                wanted.insert(name);
            }
        }
        Self {
            segments: items(setting(SEGMENTS).unwrap_or("")).collect(),
            split: setting(SPLIT).map(|word| word.eq_ignore_ascii_case(NO_YES[1])),
            min_volume_mm3: setting(MIN_VOLUME).and_then(|number| number.parse().ok()),
            maps,
            guesses_maps,
            is_supplied,
            obstacle: None,
            radiomics,
            wanted: (!guesses_maps).then_some(wanted),
            expected: card.schema().extractor_settings,
        }
    }

    /// The features of its model that the host must supply.
    pub fn supplied<'a>(&self, card: &'a Card) -> impl Iterator<Item = &'a FeatureCard> {
        card.features.iter().zip(&self.is_supplied).filter(|pair| *pair.1).map(|pair| pair.0)
    }

    /// Refuses what a caller states against it.
    pub fn confirm(&self, split: Option<bool>, min_volume_mm3: Option<f64>) -> Result<()> {
        split.map_or(Ok(()), |split| self.check(SPLIT, NO_YES[usize::from(split)]))?;
        min_volume_mm3.map_or(Ok(()), |least| self.check(MIN_VOLUME, &least.to_string()))
    }

    /// The columns that these maps give: the volume, each map's statistics, and each map's radiomics features.
    pub fn columns(&self, maps: &[String]) -> impl Iterator<Item = String> {
        feature_names(maps).filter(|name| self.wants(name)).chain(self.radiomics.columns(maps))
    }

    /// Whether the volume or a statistic is a column.
    pub(super) fn wants(&self, name: &str) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.contains(&name.to_lowercase()))
    }

    pub(super) fn wants_statistics_of(&self, map: &str) -> bool {
        STATISTICS.iter().any(|statistic| self.wants(&format!("{map}_{statistic}")))
    }

    pub(super) fn is_of_model(&self) -> bool {
        !self.is_supplied.is_empty()
    }

    pub(super) fn check(&self, name: &str, value: &str) -> Result<()> {
        recipe::check(name, value, &self.expected)
    }
}

/// A map's modality and unit as settings, where they are known.
pub(super) fn settings_of_map(map: &str, modality: &str, unit: &str) -> Vec<(String, String)> {
    let known = [(MODALITY_OF, modality.trim()), (UNIT_OF, unit.trim())].into_iter().filter(|own| !own.1.is_empty());
    known.map(move |(prefix, value)| (format!("{prefix}{}", map.to_lowercase()), value.into())).collect()
}
