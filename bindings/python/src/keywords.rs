//! Keyword arguments, which have the names of the command's options.

use crate::errors::Outcome;
use crate::table::Columns;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use roirisk::require;
use roirisk::score::{Engine, batch};
use roirisk::table::{Coordinates, MissingCodes, Patients, Roles, Table, select};
use roirisk::train::{OperatingPoint, Selection, Settings};
use std::str::FromStr;

/// Those not yet taken. `None` stands for the default.
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn new(given: &Bound<'py, PyDict>) -> PyResult<Self> {
        given.copy().map(Self)
    }

    pub fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let Some(value) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        if value.is_none() {
            return Ok(None);
        }
        value.extract::<T>().map(Some).map_err(|error| {
            let error: PyErr = error.into();
            PyTypeError::new_err(format!("argument `{name}`: {}", error.value(value.py())))
        })
    }

    pub fn or_default<T: FromPyObjectOwned<'py> + Default>(&self, name: &str) -> PyResult<T> {
        Ok(self.take(name)?.unwrap_or_default())
    }

    fn choice<T: FromStr<Err = roirisk::Error>>(&self, name: &str) -> Outcome<Option<T>> {
        Ok(self.take::<String>(name)?.map(|text| text.parse()).transpose()?)
    }

    /// Refuses what was not taken, so that a misspelled keyword cannot pass for the default.
    pub fn finish(self) -> PyResult<()> {
        match self.0.iter().next() {
            Some((name, _)) => Err(PyTypeError::new_err(format!("unexpected keyword argument `{name}`"))),
            None => Ok(()),
        }
    }

    pub fn missing_codes(&self) -> Outcome<MissingCodes> {
        Ok(MissingCodes::new(&self.or_default::<Vec<String>>("missing")?)?)
    }

    /// The sheets to join to the table.
    pub fn joined(&self, missing: &MissingCodes) -> Outcome<Vec<Table>> {
        let sheets = self.take::<Vec<Columns>>("join")?.into_iter().flatten();
        sheets.map(|sheet| sheet.into_table(self.0.py(), "`join`", missing)).collect()
    }

    /// Whether a refused exam is flagged, and not raised.
    pub fn flags_refusals(&self) -> Outcome<bool> {
        let choice = self.take::<String>("refused")?.unwrap_or_else(|| "raise".into());
        require!(
            ["raise", "flag"].contains(&&*choice),
            InvalidArgument,
            "`refused` is {choice:?}; choose raise or flag"
        );
        Ok(choice == "flag")
    }

    fn identity_roles(&self, one_patient: bool) -> Outcome<Roles> {
        let patients = [
            one_patient.then_some(Patients::One),
            self.or_default::<bool>("row_per_patient")?.then_some(Patients::OnePerRow),
            self.take("patient")?.map(Patients::Column),
        ];
        Ok(Roles {
            patients: at_most_one(patients, "`patient`, `row_per_patient` and `one_patient`")?.unwrap_or_default(),
            exam: self.take("exam")?,
            roi: self.take("roi")?,
            coordinates: self.take("xyz")?.map(Coordinates::Columns).unwrap_or_default(),
            on: self.or_default("on")?,
            ignored_settings: self.or_default("ignore_setting")?,
            ..Roles::default()
        })
    }

    pub fn scoring_roles(&self) -> Outcome<Roles> {
        Ok(Roles { known: self.take("known")?, ..self.identity_roles(self.or_default("one_patient")?)? })
    }

    pub fn cohort_roles(&self) -> Outcome<Roles> {
        let mut roles = self.identity_roles(false)?;
        if self.or_default("no_coordinates")? {
            let is_free = matches!(roles.coordinates, Coordinates::Usual);
            require!(is_free, InvalidArgument, "give only one of `xyz` and `no_coordinates`");
            roles.coordinates = Coordinates::None;
        }
        let features: Option<Vec<String>> = self.take("features")?;
        require!(features != Some(Vec::new()), InvalidArgument, "`features` is empty; name at least one");
        Ok(Roles {
            label: self.take("label")?,
            positive: self.take("positive")?,
            negative: self.take("negative")?,
            group: self.take("group")?,
            features: features.unwrap_or_default(),
            categories: self.or_default("categories")?,
            drop: self.or_default("drop")?,
            ..roles
        })
    }

    /// From `alpha` or `threshold`.
    pub fn alpha(&self) -> Outcome<Option<f64>> {
        let threshold = self.take::<f64>("threshold")?.map(|threshold| 1.0 - threshold);
        at_most_one([self.take("alpha")?, threshold], "`alpha` and `threshold`")
    }

    pub fn scorer_options(&self) -> Outcome<batch::Options> {
        let engine = self.take::<String>("engine")?.unwrap_or_else(|| "auto".into());
        let engines = [("auto", Engine::Auto), ("exact", Engine::Exact), ("approximate", Engine::Approximate)];
        let chosen = engines.into_iter().find(|(name, _)| *name == engine).map(|(_, engine)| engine);
        require!(chosen.is_some(), InvalidArgument, "{engine:?} is no engine; choose from auto, exact, approximate");
        Ok(batch::Options {
            alpha: self.alpha()?,
            prevalence: self.take("prevalence")?,
            engine: chosen.unwrap_or_default(),
            seed: self.or_default("seed")?,
            ..batch::Options::default()
        })
    }

    /// `features` are the cohort's, which the subsets are matched against.
    pub fn settings(&self, features: &[String]) -> Outcome<Settings> {
        let defaults = Settings::default();
        let points =
            [self.alpha()?.map(OperatingPoint::Alpha), self.take("sensitivity")?.map(OperatingPoint::Sensitivity)];
        let mut subsets: Option<Vec<(String, Vec<String>)>> = self.take("subsets")?;
        for (name, patterns) in subsets.iter_mut().flatten() {
            *patterns = matching(features, patterns, &format!("the subset {name:?}"))?;
        }
        let selections =
            [subsets.map(Selection::Subsets), self.take("forward")?.map(|most| Selection::Forward { most })];
        let rho_prior: Option<[f64; 2]> = self.take("rho_prior")?;
        Ok(Settings {
            method: self.choice("method")?.unwrap_or(defaults.method),
            plain: self.or_default("plain")?,
            correlation: self.choice("correlation")?,
            inference: self.choice("inference")?.unwrap_or(defaults.inference),
            rho: self.take("rho")?,
            rho_prior: rho_prior.map_or(defaults.rho_prior, Into::into),
            operating_point: at_most_one(points, "`alpha`, `threshold` and `sensitivity`")?
                .unwrap_or(defaults.operating_point),
            selection: at_most_one(selections, "`subsets` and `forward`")?.unwrap_or(Selection::All),
            real_values: self.or_default("real_value")?,
            seed: self.or_default("seed")?,
            ..defaults
        })
    }

    /// [`Self::settings`], with what goes on the card.
    pub fn card_settings(&self, features: &[String]) -> Outcome<Settings> {
        let mut units = Vec::new();
        for (pattern, unit) in self.or_default::<Vec<(String, String)>>("units")? {
            units.extend(matching(features, &[pattern], "`units`")?.into_iter().map(|name| (name, unit.clone())));
        }
        Ok(Settings {
            validate: self.take("validate")?.unwrap_or(true),
            name: self.or_default("name")?,
            version: self.or_default("version")?,
            intended_use: self.or_default("intended_use")?,
            units,
            ..self.settings(features)?
        })
    }
}

fn at_most_one<T, const N: usize>(choices: [Option<T>; N], names: &str) -> Outcome<Option<T>> {
    require!(choices.iter().flatten().count() <= 1, InvalidArgument, "give only one of {names}");
    Ok(choices.into_iter().flatten().next())
}

fn matching(features: &[String], patterns: &[String], what: &str) -> Outcome<Vec<String>> {
    Ok(select(features, patterns, what)?.into_iter().map(|feature| features[feature].clone()).collect())
}
