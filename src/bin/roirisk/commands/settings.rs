//! The options that `train` and `evaluate` share.

use crate::output::usage;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use roirisk::method::{Inference, Kernel, Method};
use roirisk::table::select;
use roirisk::train::{OperatingPoint, Selection, Settings};

/// A parser whose choices show in `--help`.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(all.iter().map(|choice| name(*choice)));
    names.try_map(move |text| all.iter().copied().find(|choice| name(*choice) == text).ok_or("no such choice"))
}

/// Parses `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    pair.filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")
}

/// Parses a number strictly between 0 and 1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| 0.0 < *value && *value < 1.0).ok_or("give a number above 0 and below 1")
}

fn beta_prior(text: &str) -> Result<(f64, f64), &'static str> {
    let shape = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0);
    text.split_once(',').and_then(|(a, b)| shape(a).zip(shape(b))).ok_or("give two positive numbers, such as 10,10")
}

/// Two ways to say where a risk becomes a positive label.
#[derive(Clone, clap::Args)]
pub struct CostArgs {
    /// The cost of a miss; a false alarm costs 1 − A [default: 0.5, or the model's]
    #[arg(long, value_name = "A", value_parser = share)]
    alpha: Option<f64>,
    /// Call an ROI positive above this risk. It is --alpha 1−T
    #[arg(long, value_name = "T", value_parser = share, conflicts_with = "alpha")]
    threshold: Option<f64>,
}

impl CostArgs {
    pub fn alpha(&self) -> Option<f64> {
        self.alpha.or(self.threshold.map(|threshold| 1.0 - threshold))
    }
}

#[derive(Clone, clap::Args)]
pub struct SettingsArgs {
    /// The method; auto compares the others and mixes the best
    #[arg(long, default_value = "auto", value_parser = one_of(Method::ALL, Method::name), help_heading = "Method")]
    pub method: Method,
    /// The estimator exactly as published, with no transform, shrinkage or calibration. It can be overconfident
    #[arg(long, help_heading = "Method")]
    pub plain: bool,
    /// How the correlation of two ROIs falls with distance [default: compound; auto uses positions if they help]
    #[arg(long, value_name = "KERNEL", value_parser = one_of(Kernel::ALL, Kernel::name), help_heading = "Method")]
    pub correlation: Option<Kernel>,
    /// Average over ρ, or take the likeliest
    #[arg(long, default_value = "full", value_parser = one_of(Inference::ALL, Inference::name), help_heading = "Method")]
    pub inference: Inference,
    /// Fix ρ instead of estimating it (mm for the spatial kernels)
    #[arg(long, value_name = "R", help_heading = "Method")]
    pub rho: Option<f64>,
    /// The Beta prior on ρ of full inference
    #[arg(long, value_name = "A,B", default_value = "1,1", value_parser = beta_prior, help_heading = "Method")]
    pub rho_prior: (f64, f64),
    #[command(flatten)]
    pub cost: CostArgs,
    /// Choose the least α that reaches this sensitivity on held-out patients
    #[arg(long, value_name = "S", conflicts_with_all = ["alpha", "threshold"], help_heading = "Method")]
    pub sensitivity: Option<f64>,
    /// A named set of features to compare with the others; give one for each. * stands for any text
    #[arg(long, value_name = "NAME=A,B,...", value_parser = assignment, help_heading = "Method")]
    pub subset: Vec<(String, String)>,
    /// Search forward for at most this many features
    #[arg(long, value_name = "MOST", conflicts_with = "subset", help_heading = "Method")]
    pub forward: Option<usize>,
    /// A value that looks like a code for a missing one, such as 999, but was measured; give one for each
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, help_heading = "Table")]
    pub real_value: Vec<f64>,
    /// The seed of the folds and of all sampling
    #[arg(long, value_name = "S", default_value_t = 0, help_heading = "Method")]
    pub seed: u64,
}

impl SettingsArgs {
    /// `features` are the cohort's, which the subsets are matched against.
    pub fn settings(&self, features: &[String]) -> Result<Settings> {
        let mut subsets: Vec<(String, Vec<String>)> = Vec::new();
        for (name, list) in &self.subset {
            if subsets.iter().any(|subset| subset.0 == *name) {
                return Err(usage(format!("two subsets are named {name:?}; rename one")));
            }
            let patterns: Vec<String> = list.split(',').map(str::to_owned).collect();
            let chosen = select(features, &patterns, format!("--subset {name}"))?;
            subsets.push((name.clone(), chosen.into_iter().map(|feature| features[feature].clone()).collect()));
        }
        let defaults = Settings::default();
        let chosen = self.sensitivity.map(OperatingPoint::Sensitivity).or(self.cost.alpha().map(OperatingPoint::Alpha));
        Ok(Settings {
            method: self.method,
            plain: self.plain,
            correlation: self.correlation,
            inference: self.inference,
            rho: self.rho,
            rho_prior: self.rho_prior,
            operating_point: chosen.unwrap_or(defaults.operating_point),
            selection: match self.forward {
                Some(most) => Selection::Forward { most },
                None if subsets.is_empty() => Selection::All,
                None => Selection::Subsets(subsets),
            },
            real_values: self.real_value.clone(),
            seed: self.seed,
            ..defaults
        })
    }
}
