//! Charts, and the HTML report of an evaluation.

pub mod chart;
mod curves;
mod facts;
mod words;

use crate::cohort::Cohort;
use crate::method::{Kernel, Method, SeparablePosterior};
use crate::study::evaluate::{
    Comparison, Curves, Decisions, Described, Estimate, Evaluation, Figures, LearningCurve, Outcome,
};
use crate::{Error, ErrorKind, Result};
use chart::Chart;
use facts::Subject;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One page that needs no other file, and holds no patient's identifier or row.
pub struct Report<'a> {
    tables: &'a [PathBuf],
    seed: u64,
    cohort: &'a Cohort,
    subject: Subject<'a>,
    evaluation: &'a Evaluation,
    learning: Option<&'a LearningCurve>,
    features: &'a [Described],
}

/// A longer table of features is cut to those with the largest effects.
const MOST_FEATURES: usize = 40;
/// With less of the blend than this, the separable model's ρ says little of the risks.
const LEAST_WEIGHT_FOR_RHO: f64 = 0.25;

impl<'a> Report<'a> {
    pub fn new(tables: &'a [PathBuf], seed: u64, cohort: &'a Cohort, outcome: &'a Outcome) -> Self {
        let Outcome { model, settings, evaluation, learning, features } = outcome;
        let subject = Subject { model, settings: settings.as_ref() };
        Self { tables, seed, cohort, subject, evaluation, learning: learning.as_ref(), features }
    }

    pub fn html(&self) -> Result<String> {
        let evaluation = self.evaluation;
        let exams = evaluation.exams.as_ref().map(|exams| {
            let (all_correct, roi_count_auc) = (estimate(exams.all_correct), estimate(exams.roi_count_auc));
            Ok::<_, Error>(
                context! { figures => level(&exams.any_positive, &exams.curves)?, all_correct, roi_count_auc },
            )
        });
        let page = context! {
            version => crate::VERSION,
            title => self.subject.title(),
            facts => self.facts(),
            notes => evaluation.notes.clone(),
            is_saved => self.subject.settings.is_none(),
            rois => level(&evaluation.rois, &evaluation.curves)?,
            subgroups => evaluation.subgroups.iter().map(|(name, own)| context! { name, ..figures(own) }).collect::<Vec<_>>(),
            against => evaluation.against.iter().map(comparison).collect::<Vec<_>>(),
            gains => evaluation.gains.iter().map(comparison).collect::<Vec<_>>(),
            flags => evaluation.flags.iter().map(|&(name, count)| context! { name, count, meaning => words::flag(name) }).collect::<Vec<_>>(),
            features => self.features(),
            feature_count => self.features.len(),
            exams => exams.transpose()?,
            methods => self.methods(),
            candidates => self.subject.model.card().candidates.iter().map(|candidate| {
                let (name, meaning) = (&candidate.name, words::method(&candidate.name));
                context! { name, meaning, log_loss => candidate.log_loss, weight => candidate.weight }
            }).collect::<Vec<_>>(),
            posterior => self.posterior().as_ref().map(posterior).transpose()?,
            learning => self.learning.map(learning).transpose()?,
        };
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("decimals", |value: f64, places: usize| format!("{value:.places$}").replace('-', "−"));
        environment.add_filter("rounded", |value: f64| rounded(value).replace('-', "−"));
        // The name's ending is what turns escaping on.
        environment.render_named_str("report.html", include_str!("report.html"), page).map_err(not_rendered)
    }

    /// Only where patients have several ROIs, and the risks rest on how alike those are.
    fn posterior(&self) -> Option<SeparablePosterior> {
        let card = self.subject.model.card();
        let separable = card.candidates.iter().filter(|own| own.name.starts_with(Method::Separable.name()));
        let matters =
            card.method == Method::Separable || separable.map(|own| own.weight).sum::<f64>() >= LEAST_WEIGHT_FOR_RHO;
        let posterior = self.subject.model.separable_posterior().filter(|_| matters && card.counts.most_rois > 1);
        posterior.filter(|own| own.kernel != Kernel::Independent)
    }

    /// The largest effects first.
    fn features(&self) -> Vec<Value> {
        let mut features: Vec<&Described> = self.features.iter().collect();
        features.sort_by(|a, b| b.effect.total_cmp(&a.effect));
        let largest = features.first().map_or(0.0, |first| first.effect).max(f64::MIN_POSITIVE);
        let defined = |value: f64| value.is_finite().then_some(value);
        let row = |own: &&Described| {
            context! {
                name => &own.name,
                missing => own.missing,
                levels => own.levels.iter().map(|(name, counts)| context! { name, counts => counts.to_vec() }).collect::<Vec<_>>(),
                quartiles => own.quartiles.map(|class| defined(class[1]).map(|_| class.to_vec())).to_vec(),
                effect => defined(own.effect),
                bar => 100.0 * own.effect / largest,
                direction => defined(own.direction),
                drift => estimate(own.drift),
            }
        };
        features.iter().take(MOST_FEATURES).map(row).collect()
    }

    /// The method under evaluation among its rivals, best first, each with its place on a common scale of log loss.
    fn methods(&self) -> Vec<Value> {
        let (own, rivals) = (&self.evaluation.rois, &self.evaluation.comparison);
        if rivals.is_empty() {
            return Vec::new();
        }
        let own = Comparison {
            method: self.subject.method(),
            cases: own.cases,
            auc: own.auc,
            log_loss: own.log_loss,
            brier: own.brier,
            extra_auc: Estimate::UNDEFINED,
            extra_log_loss: Estimate::UNDEFINED,
            cuts: Vec::new(),
        };
        let mut all: Vec<&Comparison> = std::iter::once(&own).chain(rivals).collect();
        all.sort_by(|a, b| a.log_loss.value.total_cmp(&b.log_loss.value));
        let ends = all.iter().flat_map(|method| [method.log_loss.low, method.log_loss.value, method.log_loss.high]);
        let (least, most) = ends.fold((f64::INFINITY, 0.0), |(least, most), end| (end.min(least), end.max(most)));
        let place = |loss: f64| 100.0 * (loss - least) / (most - least).max(1e-9);
        let row = |method: &Comparison| {
            let Estimate { value, low, high } = method.log_loss;
            context! {
                is_own => std::ptr::eq(method, &own),
                meaning => words::method(&method.method),
                bar => [low.min(value), value, high.max(value)].map(place).to_vec(),
                ..comparison(method)
            }
        };
        all.into_iter().map(row).collect()
    }
}

/// A number to about four digits, for reading.
pub fn rounded(value: f64) -> String {
    let size = value.abs();
    if value.is_nan() {
        "undefined".to_owned()
    } else if value.fract() == 0.0 && size < 1e9 {
        format!("{value:.0}")
    } else if !(1e-3..1e9).contains(&size) {
        format!("{value:.2e}")
    } else {
        format!("{value:.*}", (3.0 - size.log10().floor()).clamp(0.0, 4.0) as usize)
    }
}

fn not_rendered(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot draw the page or the figure: {cause}"))
}

/// What is undefined becomes `none`.
fn estimate(estimate: Estimate) -> Value {
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|x| x.is_finite().then_some(x));
    context! { value, low, high }
}

fn drawn(chart: Chart) -> Result<Value> {
    // plotters escapes the text that it draws.
    Ok(Value::from_safe_string(chart.svg()?))
}

fn named(named: &[(&'static str, Estimate)]) -> BTreeMap<&'static str, Value> {
    named.iter().map(|&(name, own)| (name, estimate(own))).collect()
}

fn figures(figures: &Figures) -> Value {
    let decisions = figures.decisions().map(|at| context! { alpha => at.alpha, rates => named(&at.named()) });
    context! {
        count => figures.cases,
        positives => figures.positives,
        of => named(&figures.named()),
        decisions => decisions.collect::<Vec<_>>(),
    }
}

/// The figures of ROIs or of exams, with their charts.
fn level(own: &Figures, points: &Curves) -> Result<Value> {
    let has_both_classes = 0 < own.positives && own.positives < own.cases;
    let charts = [curves::roc, curves::calibration, curves::decision_curve].into_iter().filter(|_| has_both_classes);
    Ok(
        context! { charts => charts.map(|chart| drawn(chart(own, points))).collect::<Result<Vec<_>>>()?, ..figures(own) },
    )
}

fn comparison(rival: &Comparison) -> Value {
    let cut =
        |(rule, at): &(String, Decisions)| context! { rule => rule.replace(">=", " ≥ "), rates => named(&at.named()) };
    context! {
        name => &rival.method,
        count => rival.cases,
        of => named(&rival.named()),
        cuts => rival.cuts.iter().map(cut).collect::<Vec<_>>(),
    }
}

fn posterior(posterior: &SeparablePosterior) -> Result<Value> {
    let [rho, correlation] = [posterior.rho.rho, posterior.rho.correlation]
        .map(|crate::method::Estimate { value, low, high }| estimate(Estimate { value, low, high }));
    Ok(context! {
        kernel => posterior.kernel.name(),
        rho,
        correlation,
        nugget => posterior.nugget,
        is_fixed => posterior.rho.fixed,
        distance => posterior.rho.median_distance_mm.map(rounded),
        chart => (!posterior.rho.density.is_empty()).then(|| drawn(curves::rho(posterior))).transpose()?,
    })
}

fn learning(curve: &LearningCurve) -> Result<Value> {
    let points = curve.points.iter().map(|point| {
        context! {
            per_group => point.per_group,
            accuracy => estimate(point.accuracy),
            estimated => 1.0 - point.theory.expected_error,
            known_covariance => 1.0 - point.theory.expected_error_known_covariance,
        }
    });
    Ok(context! {
        effect_size => curve.effect_size,
        source => curve.effect_size_source.to_string(),
        features => curve.features,
        points => points.collect::<Vec<_>>(),
        chart => drawn(curves::learning(curve))?,
    })
}
