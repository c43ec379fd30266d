//! What the trainer may choose.

use crate::cohort::Cohort;
use crate::limits::MAX_FEATURES;
use crate::method::{Inference, Kernel, Method};
use crate::score::check_share;
use crate::setting::{CORRELATION, METHOD, PLAIN, RHO};
use crate::{Error, ErrorKind, Result, require};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    /// The estimator exactly as published, with no transform, shrinkage or calibration.
    pub plain: bool,
    /// `None` is compound for `separable`, and lets `auto` use positions if they help.
    pub correlation: Option<Kernel>,
    pub inference: Inference,
    /// Fixes ρ (mm for the spatial kernels) instead of estimating it.
    pub rho: Option<f64>,
    /// The Beta(a, b) prior of full Bayes.
    pub rho_prior: (f64, f64),
    pub operating_point: OperatingPoint,
    pub selection: Selection,
    /// Values that look like codes for a missing one, but were measured.
    pub real_values: Vec<f64>,
    pub seed: u64,
    /// Whether to put held-out figures on the card. It takes five more fits.
    pub validate: bool,
    pub name: String,
    pub version: String,
    pub intended_use: String,
    /// (feature, unit)
    pub units: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperatingPoint {
    /// The cost of a miss, α.
    Alpha(f64),
    /// The least α that reaches this sensitivity out of fold.
    Sensitivity(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    All,
    /// The best of these (name, features).
    Subsets(Vec<(String, Vec<String>)>),
    /// Adds the feature that helps most, until none does or there are `most`.
    Forward {
        most: usize,
    },
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            plain: false,
            correlation: None,
            inference: Inference::Full,
            rho: None,
            rho_prior: (1.0, 1.0),
            operating_point: OperatingPoint::Alpha(0.5),
            selection: Selection::All,
            real_values: Vec::new(),
            seed: 0,
            validate: true,
            name: String::new(),
            version: String::new(),
            intended_use: String::new(),
            units: Vec::new(),
        }
    }
}

impl Settings {
    /// Refuses settings that contradict each other or the cohort.
    pub(super) fn check(&self, cohort: &Cohort) -> Result<()> {
        let Self { method, plain, .. } = *self;
        require!(
            !(plain && matches!(method, Method::Auto | Method::Field)),
            InvalidArgument,
            "{PLAIN} is one published estimator, so it needs {METHOD} to be other than {method}"
        );
        require!(
            matches!(method, Method::Auto | Method::Separable) || (self.correlation.is_none() && self.rho.is_none()),
            InvalidArgument,
            "{CORRELATION} and {RHO} belong to the separable method; {method} has neither"
        );
        require!(
            self.rho.is_none() || self.correlation.is_some() || method == Method::Separable,
            InvalidArgument,
            "{RHO} means nothing without its kernel; give {CORRELATION} too"
        );
        let kernel = self.correlation.unwrap_or(Kernel::Compound);
        self.rho.map_or(Ok(()), |rho| crate::method::separable::check_rho(kernel, rho))?;
        require!(
            !kernel.is_spatial() || cohort.xyz_mm().is_some(),
            InvalidData,
            "the {kernel} kernel needs coordinates; add x, y and z in mm, or use the compound kernel"
        );
        let (a, b) = self.rho_prior;
        require!(
            a > 0.0 && b > 0.0 && (a + b).is_finite(),
            InvalidArgument,
            "the prior of ρ is Beta({a}, {b}); both numbers must be above 0"
        );
        match self.operating_point {
            OperatingPoint::Alpha(alpha) => drop(check_share("α", alpha)?),
            OperatingPoint::Sensitivity(share) => {
                require!(
                    share > 0.0 && share <= 1.0,
                    InvalidArgument,
                    "the sensitivity is {share}; it must be above 0, and at most 1"
                );
            }
        }
        require!(
            self.most_columns(cohort) <= MAX_FEATURES
                || matches!(method, Method::Auto | Method::LdaBayes | Method::NaiveBayes)
                || (method == Method::Lda && !plain),
            LimitExceeded,
            "there are {} features, and the limit for this method is {MAX_FEATURES}; use auto, lda or lda-bayes",
            self.most_columns(cohort)
        );
        self.check_names(cohort)
    }

    pub(super) fn check_gaps(&self, cohort: &Cohort) -> Result<()> {
        if let Some(at) = cohort.values().iter().position(|value| self.plain && value.is_nan()) {
            let name = &cohort.schema().features[at % cohort.width()];
            let message = format!(
                "feature {name:?} has a missing value, which {PLAIN} cannot fit; fill it in, or train without {PLAIN}"
            );
            let row = cohort.source_rows()[at / cohort.width()];
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(row).at_feature(name));
        }
        Ok(())
    }

    fn check_names(&self, cohort: &Cohort) -> Result<()> {
        let mut named: Vec<&String> = self.units.iter().map(|(feature, _)| feature).collect();
        match &self.selection {
            Selection::All => {}
            Selection::Forward { most } => {
                require!(*most > 0, InvalidArgument, "the forward search must be allowed at least one feature");
            }
            Selection::Subsets(subsets) => {
                let filled = !subsets.is_empty() && subsets.iter().all(|(_, features)| !features.is_empty());
                require!(filled, InvalidArgument, "a feature subset is empty; name at least one feature in each");
                named.extend(subsets.iter().flat_map(|(_, features)| features));
            }
        }
        let features = super::select::places(cohort);
        for name in named {
            require!(
                features.contains_key(&name.to_lowercase()),
                ColumnMismatch,
                "{name:?} is not one of the table's features; check its spelling"
            );
        }
        Ok(())
    }

    /// The most columns that a method will be given, with one for each level of a category.
    pub(super) fn most_columns(&self, cohort: &Cohort) -> usize {
        self.most_numbers(cohort) + cohort.schema().levels.iter().map(Vec::len).sum::<usize>()
    }

    /// The most numbers that a method will be given.
    pub(super) fn most_numbers(&self, cohort: &Cohort) -> usize {
        cohort.schema().levels.iter().filter(|levels| levels.is_empty()).count().min(match &self.selection {
            Selection::All => usize::MAX,
            Selection::Subsets(subsets) => subsets.iter().map(|(_, features)| features.len()).max().unwrap_or(0),
            Selection::Forward { most } => *most,
        })
    }
}
