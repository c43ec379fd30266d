//! The candidates that a choice of method stands for, and how each is fitted.

use super::Settings;
use crate::Result;
use crate::cohort::Cohort;
use crate::limits::{MAX_FEATURES, MAX_SEPARABLE_ROIS};
use crate::method::additive::Additive;
use crate::method::linear::Linear;
use crate::method::naive_bayes::NaiveBayes;
use crate::method::quadratic::Quadratic;
use crate::method::separable::{Options, Separable};
use crate::method::shared::Shared;
use crate::method::view::View;
use crate::method::{Fitted, Kernel, Method, NARROW};
use crate::model::predictor::Component;
use crate::model::transform::Transform;

/// How many axes or columns a method is given of a wide table.
const AXES: Lens = Lens::Axes(20);
const FEW_COLUMNS: Lens = Lens::Strongest(5);
const MANY_COLUMNS: Lens = Lens::Strongest(20);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub method: Method,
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
        Self { method, kernel: settings.correlation.unwrap_or(Kernel::Compound), lens: Lens::All }
    }

    pub fn candidates(cohort: &Cohort, settings: &Settings) -> Vec<Self> {
        use Method::*;
        let (width, most_rois) = (settings.most_features(cohort), cohort.counts().most_rois);
        let of = |method: Method| Self::of(method, settings);
        let mut recipes = match settings.method {
            Auto if width > MAX_FEATURES => vec![of(Lda), of(NaiveBayes)],
            Auto => vec![of(Lda), of(NaiveBayes), of(Qda), of(Additive)],
            method => vec![of(method)],
        };
        // On a narrow table it is LDA again, and on a very wide one LDA is it.
        recipes
            .extend(Some(of(LdaBayes)).filter(|_| settings.method == Auto && width > NARROW && width <= MAX_FEATURES));
        // Where every patient has one ROI, the joint methods are LDA and QDA again.
        if settings.method == Auto && width <= MAX_FEATURES && most_rois > 1 {
            recipes.push(of(Shared));
            recipes.extend(Some(of(Separable)).filter(|_| most_rois <= MAX_SEPARABLE_ROIS));
            if most_rois <= MAX_SEPARABLE_ROIS && settings.correlation.is_none() && cohort.xyz_mm().is_some() {
                recipes.extend([Kernel::Exponential, Kernel::Spherical].map(|kernel| Self { kernel, ..of(Separable) }));
            }
        }
        let lenses = |recipe: &Self| match (recipe.method, settings.plain) {
            _ if width <= NARROW => &[Lens::All][..],
            (Shared | Additive, true) => &[AXES],
            (_, true) | (NaiveBayes, _) => &[Lens::All],
            (LdaBayes, _) if settings.method == Auto => &[Lens::All],
            (LdaBayes, _) => &[Lens::All, FEW_COLUMNS, MANY_COLUMNS],
            (Lda, _) => &[Lens::All, MANY_COLUMNS],
            (Shared | Additive, _) => &[AXES, FEW_COLUMNS, MANY_COLUMNS],
            _ => &[AXES, FEW_COLUMNS],
        };
        recipes.iter().flat_map(|recipe| lenses(recipe).iter().map(|&lens| Self { lens, ..*recipe })).collect()
    }

    /// The nats that it must gain to be worth its extra parameters.
    pub fn handicap(&self) -> f64 {
        match self.method {
            Method::Separable | Method::Qda | Method::NaiveBayes => 1.0,
            _ => 0.0,
        }
    }

    pub fn needs_coordinates(&self) -> bool {
        self.method == Method::Separable && self.kernel.is_spatial()
    }

    pub fn name(&self) -> String {
        let mut details = Vec::new();
        details.extend((self.method == Method::Separable).then(|| self.kernel.to_string()));
        match self.lens {
            Lens::All => {}
            Lens::Axes(count) => details.push(format!("{count} axes")),
            Lens::Strongest(count) => details.push(format!("{count} strongest features")),
        }
        if details.is_empty() { self.method.to_string() } else { format!("{} ({})", self.method, details.join(", ")) }
    }
}

/// Fits recipes to one standardised cohort, making each view of it once.
pub struct Fitter<'a> {
    cohort: &'a Cohort,
    transform: &'a Transform,
    settings: &'a Settings,
    /// Whether the fits only serve a comparison.
    rough: bool,
    views: Vec<(Lens, View, Cohort)>,
}

impl<'a> Fitter<'a> {
    pub fn new(cohort: &'a Cohort, transform: &'a Transform, settings: &'a Settings, rough: bool) -> Self {
        Self { cohort, transform, settings, rough, views: Vec::new() }
    }

    /// An uncalibrated component.
    pub fn fit(&mut self, recipe: Recipe) -> Result<Component> {
        let Settings { plain, inference, rho, rho_prior, seed, .. } = *self.settings;
        let (transform, rough) = (self.transform, self.rough);
        let (view, cohort) = self.view(recipe.lens)?;
        let fitted = match (recipe.method, plain) {
            (Method::Lda, true) => Fitted::Linear(Linear::plain(cohort)?),
            (Method::Lda | Method::Auto, _) => Fitted::Linear(Linear::shrunk(cohort, 0.0)?),
            (Method::LdaBayes, true) => {
                let units: Vec<f64> = transform.units().into_iter().map(|(_, unit)| unit).collect();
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
        Ok(Component { weight: 1.0, power: 1.0, offset: 0.0, view, fitted })
    }

    fn view(&mut self, lens: Lens) -> Result<(View, &Cohort)> {
        let cohort = self.cohort;
        let made = self.views.iter().position(|(made, ..)| *made == lens);
        let (view, viewed) = match (made, lens) {
            (Some(made), _) => return Ok((self.views[made].1.clone(), &self.views[made].2)),
            (None, Lens::Axes(count)) if cohort.width() > count => View::principal(cohort, count)?,
            (None, Lens::Strongest(count)) => {
                let columns = View::strongest_columns(cohort, count);
                (View::Columns(columns.clone()), cohort.with_features(&columns))
            }
            _ => return Ok((View::All, cohort)),
        };
        self.views.push((lens, view.clone(), viewed));
        Ok((view, &self.views[self.views.len() - 1].2))
    }
}
