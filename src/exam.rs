//! Scores measured ROIs by name, with what the host knows of them besides.

use crate::cohort::Patient;
use crate::limits::MAX_WIDE_FEATURES;
use crate::measure::lists::{collect, fill};
use crate::measure::{Measured, MeasuredFlags};
use crate::model::Card;
use crate::radiomics::Column;
use crate::score::{Assessment, Detail, Flags, Scorer};
use crate::table::recipe::is_recipe_setting;
use crate::table::same_setting;
use crate::{Error, ErrorKind, Result, require};
use std::collections::BTreeMap;
use std::sync::Arc;

/// One exam's measured ROIs. An ROI that encloses another is taken for an organ, and is not scored.
#[derive(Clone, Debug)]
pub struct Exam {
    measured: Arc<Measured>,
    known: Vec<Option<bool>>,
    /// Each of these is by its name in lower case.
    supplied: BTreeMap<String, Supplied>,
    settings: BTreeMap<String, String>,
}

/// A feature that the host supplies.
#[derive(Clone, Debug)]
pub struct Supplied {
    pub name: String,
    /// For each ROI, if it has been set. NaN is a missing value.
    pub values: Vec<Option<f64>>,
}

/// An exam laid out for one scorer. An organ's row is empty.
pub struct Rows<'a> {
    features: Vec<f64>,
    exam: &'a Exam,
}

/// An exam's result.
#[derive(Clone, Debug)]
pub struct Findings {
    pub assessment: Assessment,
    /// As the assessment's, but an organ does not count as an ROI whose measurements are missing.
    pub any_positive: f64,
    /// Likewise.
    pub flags: Vec<Flags>,
    /// Sentences for the reader.
    pub notes: Vec<String>,
}

impl Rows<'_> {
    pub fn patient(&self) -> Patient<'_> {
        Patient { features: &self.features, xyz_mm: Some(&self.exam.measured.xyz_mm), known: &self.exam.known }
    }
}

impl Exam {
    pub fn new(measured: Arc<Measured>) -> Result<Self> {
        let known = collect(measured.rois.iter().map(|_| None))?;
        Ok(Self { measured, known, supplied: BTreeMap::new(), settings: BTreeMap::new() })
    }

    pub fn measured(&self) -> &Measured {
        &self.measured
    }

    /// For each ROI, its biopsy result.
    pub fn known(&self) -> &[Option<bool>] {
        &self.known
    }

    pub fn is_organ(&self, roi: usize) -> bool {
        self.measured.rois[roi].flags.contains(MeasuredFlags::ENCLOSES)
    }

    /// Enters a biopsy result, or withdraws it.
    pub fn set_known(&mut self, roi: usize, is_positive: Option<bool>) -> Result<()> {
        self.check_roi(roi)?;
        if is_positive.is_some() && self.is_organ(roi) {
            let message =
                "an ROI that encloses another is not scored; enter the result for the lesion that was sampled";
            return Err(Error::new(ErrorKind::InvalidArgument, message).at_roi(roi));
        }
        self.known[roi] = is_positive;
        Ok(())
    }

    /// Supplies a feature that is not measured. If the model uses it, every ROI needs it, with NaN where it is missing.
    /// A category takes the [`level`](crate::cohort::level) of a name.
    pub fn set_value(&mut self, roi: usize, name: &str, value: f64) -> Result<()> {
        self.check_roi(roi)?;
        let key = name.to_lowercase();
        if !self.supplied.contains_key(&key) {
            let most = MAX_WIDE_FEATURES;
            require!(
                self.supplied.len() < most,
                LimitExceeded,
                "the limit is {most} features; supply only the model's"
            );
            let values = collect(self.known.iter().map(|_| None))?;
            self.supplied.insert(key.clone(), Supplied { name: name.into(), values });
        }
        self.supplied.entry(key).and_modify(|feature| feature.values[roi] = Some(value));
        Ok(())
    }

    /// Supplies every ROI with a value of the patient's, such as an age.
    pub fn set_shared_value(&mut self, name: &str, value: f64) -> Result<()> {
        (0..self.known.len()).try_for_each(|roi| self.set_value(roi, name, value))
    }

    /// States a setting of the extractor that made the supplied features, to be compared with the model's.
    pub fn set_extractor_setting(&mut self, name: &str, value: &str) {
        self.settings.insert(name.trim().to_lowercase(), value.trim().into());
    }

    /// The supplied features that a model uses.
    pub fn supplied_for<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a Supplied> {
        card.features.iter().filter_map(|feature| self.supplied.get(&feature.name.to_lowercase()))
    }

    /// Finds the model's features by name, whatever columns the scorer was bound to.
    pub fn rows(&self, scorer: &Scorer) -> Result<Rows<'_>> {
        let (card, measured, width) = (scorer.model().card(), &*self.measured, scorer.column_count());
        self.check_settings(card)?;
        let columns: BTreeMap<_, _> = measured.columns.iter().map(|name| name.to_lowercase()).zip(0..).collect();
        let lesions = collect((0..self.known.len()).filter(|&roi| !self.is_organ(roi)))?;
        let (mut features, mut absent) = (Vec::new(), Vec::new());
        fill(&mut features, self.known.len() * width, f64::NAN)?;
        for (feature, &place) in card.features.iter().zip(scorer.feature_columns()).filter(|_| !lesions.is_empty()) {
            let (name, key) = (&feature.name, feature.name.to_lowercase());
            let fault = |kind, fault: &str| Error::new(kind, format!("feature {name:?} {fault}")).at_feature(name);
            let supplied = self.supplied.get(&key);
            // A host that runs pyradiomics itself may go on doing so.
            let column = columns.get(&key).filter(|_| supplied.is_none() || Column::of_map(name).is_none());
            for &roi in &lesions {
                features[roi * width + place] = match (column, supplied) {
                    (Some(column), None) => measured.row(roi)[*column],
                    (None, Some(supplied)) => supplied.values[roi].ok_or_else(|| {
                        let gap = "was not supplied for every ROI; supply it as missing where it is not known";
                        fault(ErrorKind::InvalidArgument, gap).at_roi(roi)
                    })?,
                    (Some(_), Some(_)) => {
                        return Err(fault(ErrorKind::ColumnMismatch, "is both measured and supplied; keep one"));
                    }
                    (None, None) => {
                        absent.push(name.as_str());
                        break;
                    }
                };
            }
        }
        if let Some(&first) = absent.first() {
            let names = crate::error::quoted(absent.iter().copied());
            let message =
                format!("the model needs features that were not measured: {names}; add their maps, or supply them");
            let error = Error::new(ErrorKind::ColumnMismatch, message).at_feature(first);
            return Err(match &measured.recipe.obstacle {
                Some(cause) => error.followed_by(format_args!("Radiomics cannot be measured, as {cause}")),
                None => error,
            });
        }
        Ok(Rows { features, exam: self })
    }

    pub fn score(&self, scorer: &mut Scorer) -> Result<Findings> {
        let (rows, model) = (self.rows(scorer)?, scorer.model().clone());
        let assessment = scorer.score(rows.patient(), Detail::Whole)?.clone();
        let mut flags = collect(assessment.flags().iter().copied())?;
        let organs = collect((0..flags.len()).filter(|&roi| self.is_organ(roi)))?;
        organs.iter().for_each(|&roi| flags[roi] = Flags::default());
        let riskless = assessment.risks().iter().filter(|risk| risk.is_nan()).count();
        let any_positive = match assessment.count_distribution() {
            _ if organs.len() == flags.len() => f64::NAN,
            [_, some @ ..] if riskless == organs.len() && assessment.any_positive().is_nan() => {
                some.iter().sum::<f64>().min(1.0)
            }
            _ => assessment.any_positive(),
        };
        let notes = self.notes(model.card(), &assessment, &organs);
        Ok(Findings { assessment, any_positive, flags, notes })
    }

    fn notes(&self, card: &Card, assessment: &Assessment, organs: &[usize]) -> Vec<String> {
        let Measured { rois, unused, notes, .. } = &*self.measured;
        let mut notes = notes.clone();
        notes.extend(unused.iter().map(|(number, name)| format!("segment {number} '{name}' was not scored")));
        notes.extend(rois.is_empty().then(|| "there is no candidate to score".into()));
        let organs = organs.iter().map(|&roi| &rois[roi].name);
        notes.extend(organs.map(|name| format!("'{name}' encloses another ROI, so it was not scored")));
        let unused = self.supplied.len() - self.supplied_for(card).count();
        notes.extend((unused > 0).then(|| format!("the model does not use {unused} of the posted features")));
        let brings_radiomics = self.supplied_for(card).any(|feature| Column::of_map(&feature.name).is_some());
        let confirmed = self.measured.check(card).ok().filter(|_| !brings_radiomics).unwrap_or_default();
        let is_unconfirmed = |(name, value): &&(String, String)| {
            !is_recipe_setting(name)
                && !confirmed.contains(&name.as_str())
                && !same_setting(value, "")
                && !self.settings.contains_key(&name.to_lowercase())
        };
        let unconfirmed = card.extractor_settings.iter().filter(is_unconfirmed);
        let unconfirmed = crate::error::listed(unconfirmed.map(|(name, value)| format!("{name} '{value}'")), 20);
        if !unconfirmed.is_empty() {
            notes.push(format!("nothing confirms that the features were extracted with {unconfirmed}"));
        }
        let suspect = assessment.suspect_feature().map(|feature| &card.features[feature].name);
        notes.extend(suspect.map(|name| format!("'{name}' looks to be in other units than in training")));
        notes
    }

    fn check_settings(&self, card: &Card) -> Result<()> {
        self.measured.check(card)?;
        for (name, trained) in &card.extractor_settings {
            require!(
                self.settings.get(&name.to_lowercase()).is_none_or(|own| same_setting(own, trained)),
                InvalidData,
                "the model was trained with {name} '{trained}'; extract with the same"
            );
        }
        Ok(())
    }

    fn check_roi(&self, roi: usize) -> Result<()> {
        let count = self.known.len();
        require!(roi < count, InvalidArgument, "there is no ROI {roi}; there are {count}, numbered from 0");
        Ok(())
    }
}
