//! The candidates that a choice of method stands for, and how those of the papers are fitted.

use super::prepared::Prepared;
use super::{Settings, prior};
use crate::Result;
use crate::cohort::Cohort;
use crate::limits::{MAX_FEATURES, MAX_ROIS};
use crate::method::additive::Additive;
use crate::method::linear::Linear;
use crate::method::naive_bayes::NaiveBayes;
use crate::method::quadratic::Quadratic;
use crate::method::separable::{Options, Separable};
use crate::method::shared::Shared;
use crate::method::view::View;
use crate::method::{Fitted, Kernel, Method, NARROW};
use crate::model::component::Component;
use crate::numeric::lanes::Padded;
use std::borrow::Cow;

/// How many axes or columns a method is given of a wide table.
const AXES: Lens = Lens::Axes(20);
const FEW_COLUMNS: Lens = Lens::Strongest(5);
const MANY_COLUMNS: Lens = Lens::Strongest(20);

/// `separable` is compared on neighbourhoods of at most this many ROIs, since calibration scores each many times...
const COMPARED_SEPARABLE_ROIS: usize = 10;
/// ...and under `auto` it judges at most this many together, which the exact engine does in about a millisecond.
const AUTO_SEPARABLE_ROIS: usize = 12;
/// More ROIs than this say no more of a patient's effect, and the value of a biopsy costs their square.
const AUTO_SHARED_ROIS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub method: Method,
    /// For `field`, it only says whether positions are used.
    kernel: Kernel,
    lens: Lens,
}

/// A view, before it is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Lens {
    All,
    Axes(usize),
    Strongest(usize),
}

impl Recipe {
    pub fn of(method: Method, settings: &Settings) -> Self {
        let kernel = settings.correlation.filter(|_| method == Method::Separable);
        Self { method, kernel: kernel.unwrap_or(Kernel::Compound), lens: Lens::All }
    }

    pub fn candidates(cohort: &Cohort, settings: &Settings) -> Vec<Self> {
        use Method::*;
        let (numbers, columns) = (settings.most_numbers(cohort), settings.most_columns(cohort));
        let has_several = cohort.counts().most_rois > 1;
        let methods = match settings.method {
            Auto if columns > MAX_FEATURES => vec![Lda, NaiveBayes],
            Auto if numbers > NARROW && has_several => vec![Field, Lda, LdaBayes, Shared, Separable],
            Auto if numbers > NARROW => vec![Field, Lda, LdaBayes],
            Auto if has_several => vec![Field, Lda, Shared, Separable],
            // Where every patient has one ROI, that is what the joint methods come to.
            Auto => vec![Field, Lda, Qda],
            method => vec![method],
        };
        let has_positions = has_several && cohort.xyz_mm().is_some();
        let kernels = |method: Method| match (method, settings.correlation) {
            (Field, kernel) if has_positions && kernel.is_none_or(Kernel::is_spatial) => 2,
            (Separable, None) if has_positions && settings.method == Auto => 2,
            _ => 1,
        };
        let lenses = |method: Method| match (method, settings.plain) {
            _ if (if method == Additive { columns } else { numbers }) <= NARROW => &[Lens::All][..],
            (Shared | Additive, true) => &[AXES],
            (_, true) | (Field | NaiveBayes, _) => &[Lens::All],
            (LdaBayes, _) if settings.method == Auto => &[Lens::All],
            (LdaBayes, _) => &[Lens::All, FEW_COLUMNS, MANY_COLUMNS],
            (Lda, _) => &[Lens::All, MANY_COLUMNS],
            (Shared | Additive, _) => &[AXES, FEW_COLUMNS, MANY_COLUMNS],
            _ => &[AXES, FEW_COLUMNS],
        };
        let mut recipes = Vec::new();
        for method in methods {
            for kernel in [Self::of(method, settings).kernel, Kernel::Exponential].into_iter().take(kernels(method)) {
                recipes.extend(lenses(method).iter().map(|&lens| Self { method, kernel, lens }));
            }
        }
        recipes
    }

    /// The nats that it must gain to be worth its extra parameters.
    pub fn handicap(&self) -> f64 {
        match self.method {
            Method::Separable | Method::Qda | Method::NaiveBayes => 1.0,
            _ => 0.0,
        }
    }

    pub fn needs_coordinates(&self) -> bool {
        self.kernel.is_spatial()
    }

    /// Whether the two differ at most in their use of positions.
    pub fn is_twin(&self, other: &Self) -> bool {
        (self.method, self.lens) == (other.method, other.lens)
    }

    pub fn name(&self) -> String {
        let mut details = Vec::new();
        details.extend((self.method == Method::Separable).then(|| self.kernel.to_string()));
        details.extend((self.method == Method::Field && self.needs_coordinates()).then(|| "with positions".into()));
        match self.lens {
            Lens::All => {}
            Lens::Axes(count) => details.push(format!("{count} axes")),
            Lens::Strongest(count) => details.push(format!("{count} strongest features")),
        }
        if details.is_empty() { self.method.to_string() } else { format!("{} ({})", self.method, details.join(", ")) }
    }
}

/// Fits recipes other than `field` to one prepared cohort, making each view of it once.
pub struct Fitter<'a> {
    prepared: &'a Prepared<'a>,
    settings: &'a Settings,
    /// Whether the fits only serve a comparison.
    rough: bool,
    views: Vec<Seen<'a>>,
    prior: Option<Padded>,
}

struct Seen<'a> {
    lens: Lens,
    width: usize,
    view: View,
    cohort: Cow<'a, Cohort>,
}

/// A component that is yet to be calibrated.
pub fn component(view: View, fitted: Fitted) -> Component {
    Component { weight: 1.0, power: 1.0, offset: 0.0, prior: None, most_joined: MAX_ROIS, view, fitted }
}

/// A component that takes nothing from the features.
pub fn prevalence_alone() -> Component {
    component(View::Columns(vec![0]), Fitted::Linear(Linear { weights: Padded::scattered(1, []), intercept: 0.0 }))
}

impl<'a> Fitter<'a> {
    pub fn new(prepared: &'a Prepared, settings: &'a Settings, rough: bool) -> Self {
        Self { prepared, settings, rough, views: Vec::new(), prior: None }
    }

    pub fn fit(&mut self, recipe: Recipe) -> Result<Component> {
        let Settings { method, plain, inference, rho, rho_prior, seed, .. } = *self.settings;
        let (prepared, rough) = (self.prepared, self.rough);
        // A category or a patient's age breaks a covariance of each class, or of a patient's ROIs.
        let takes_all = plain || matches!(recipe.method, Method::Lda | Method::LdaBayes | Method::Additive);
        let columns = prepared.columns_where(|column| takes_all || column.is_measure());
        let has_prior = columns.len() < prepared.columns.len();
        if has_prior && self.prior.is_none() {
            self.prior = Some(prior::fit(prepared)?);
        }
        let prior = self.prior.clone().filter(|_| has_prior);
        if columns.is_empty() {
            return Ok(Component { prior, ..prevalence_alone() });
        }
        let Seen { view, cohort, .. } = self.seen(recipe.lens, &columns)?;
        let fitted = match (recipe.method, plain) {
            (Method::Lda, true) => Fitted::Linear(Linear::plain(cohort)?),
            (Method::Lda | Method::Auto | Method::Field, _) => Fitted::Linear(Linear::shrunk(cohort, 0.0)?),
            (Method::LdaBayes, true) => {
                let units: Vec<f64> = prepared.predictor.transform.units().into_iter().map(|(_, unit)| unit).collect();
                Fitted::Linear(Linear::plain_fisher(cohort, &units)?)
            }
            (Method::LdaBayes, false) => {
                // The Bayes rule is left to the calibration, which fits it to held-out projections. Ledoit and Wolf
                // aim at the covariance, and a direction from few rows needs more shrinkage than that does.
                let (width, count) = (cohort.width() as f64, cohort.len() as f64);
                Fitted::Linear(Linear::shrunk(cohort, width / (width + count / 2.0))?)
            }
            (Method::NaiveBayes, _) => Fitted::NaiveBayes(NaiveBayes::fit(cohort, plain)?),
            (Method::Qda, _) => Fitted::Quadratic(Quadratic::fit(cohort, plain)?),
            (Method::Shared, _) => Fitted::Shared(Shared::fit(cohort)?),
            (Method::Additive, _) => Fitted::Additive(Additive::fit(cohort, seed)?),
            (Method::Separable, _) => {
                let options = Options { kernel: recipe.kernel, plain, inference, rho, rho_prior, rough };
                Fitted::Separable(Separable::fit(cohort, options)?)
            }
        };
        let most_joined = match (recipe.method, method) {
            (Method::Separable, _) if rough => COMPARED_SEPARABLE_ROIS,
            (Method::Separable, Method::Auto) => AUTO_SEPARABLE_ROIS,
            (Method::Shared, Method::Auto) => AUTO_SHARED_ROIS,
            _ => MAX_ROIS,
        };
        Ok(Component { prior, most_joined, ..component(view.clone(), fitted) })
    }

    fn seen(&mut self, lens: Lens, columns: &[usize]) -> Result<&Seen<'a>> {
        let (prepared, width) = (self.prepared, columns.len());
        let made = self.views.iter().position(|seen| (seen.lens, seen.width) == (lens, width));
        if made.is_none() {
            let (view, cohort) = match lens {
                Lens::Axes(count) if width > count => {
                    let (view, cohort) = View::principal(&prepared.part(columns), count)?;
                    (view.among(columns, prepared.columns.len()), Cow::Owned(cohort))
                }
                Lens::Strongest(count) => {
                    let columns = prepared.strongest(columns, count);
                    (View::Columns(columns.clone()), Cow::Owned(prepared.cohort.with_features(&columns)))
                }
                _ => (View::All.among(columns, prepared.columns.len()), prepared.part(columns)),
            };
            self.views.push(Seen { lens, width, view, cohort });
        }
        Ok(&self.views[made.unwrap_or(self.views.len() - 1)])
    }
}
