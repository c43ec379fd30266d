//! Charts, and the HTML report of an evaluation.

pub mod chart;
mod curves;
mod facts;

use crate::cohort::Cohort;
use crate::method::SeparablePosterior;
use crate::study::evaluate::{Comparison, Estimate, Evaluation, Figures, LearningCurve, Outcome};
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
    posterior: Option<&'a SeparablePosterior>,
}

impl<'a> Report<'a> {
    pub fn new(tables: &'a [PathBuf], seed: u64, cohort: &'a Cohort, outcome: &'a Outcome) -> Self {
        let Outcome { model, settings, evaluation, learning, posterior } = outcome;
        let subject = Subject { model, settings: settings.as_ref() };
        Self { tables, seed, cohort, subject, evaluation, learning: learning.as_ref(), posterior: posterior.as_ref() }
    }

    pub fn html(&self) -> Result<String> {
        let evaluation = self.evaluation;
        let exams = evaluation.exams.as_ref().map(|exams| {
            let (all_correct, roi_count_auc) = (estimate(exams.all_correct), estimate(exams.roi_count_auc));
            Ok::<_, Error>(context! { figures => figures(&exams.any_positive)?, all_correct, roi_count_auc })
        });
        let page = context! {
            version => crate::VERSION,
            title => self.subject.title(),
            facts => self.facts(),
            notes => evaluation.notes.clone(),
            is_saved => self.subject.settings.is_none(),
            rois => figures(&evaluation.rois)?,
            exams => exams.transpose()?,
            methods => self.methods(),
            candidates => self.subject.model.card().candidates.iter().map(|candidate| {
                context! { name => &candidate.name, log_loss => candidate.log_loss, weight => candidate.weight }
            }).collect::<Vec<_>>(),
            posterior => self.posterior.map(posterior).transpose()?,
            learning => self.learning.map(learning).transpose()?,
        };
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("decimals", |value: f64, places: usize| format!("{value:.places$}").replace('-', "−"));
        // The name's ending is what turns escaping on.
        environment.render_named_str("report.html", include_str!("report.html"), page).map_err(not_rendered)
    }

    /// The method under evaluation among its rivals, best first, each with its place on a common scale of log loss.
    fn methods(&self) -> Vec<Value> {
        let (own, rivals) = (&self.evaluation.rois, &self.evaluation.comparison);
        if rivals.is_empty() {
            return Vec::new();
        }
        let undefined = Estimate { value: f64::NAN, low: f64::NAN, high: f64::NAN };
        let (auc, log_loss, brier) = (own.auc, own.log_loss, own.brier);
        let own = Comparison { method: self.subject.method(), auc, log_loss, brier, extra_log_loss: undefined };
        let mut all: Vec<&Comparison> = std::iter::once(&own).chain(rivals).collect();
        all.sort_by(|a, b| a.log_loss.value.total_cmp(&b.log_loss.value));
        let ends = all.iter().flat_map(|method| [method.log_loss.low, method.log_loss.value, method.log_loss.high]);
        let (least, most) = ends.fold((f64::INFINITY, 0.0), |(least, most), end| (end.min(least), end.max(most)));
        let place = |loss: f64| 100.0 * (loss - least) / (most - least).max(1e-9);
        let row = |method: &Comparison| {
            let Estimate { value, low, high } = method.log_loss;
            context! {
                name => &method.method,
                is_own => std::ptr::eq(method, &own),
                auc => estimate(method.auc),
                log_loss => estimate(method.log_loss),
                brier => estimate(method.brier),
                extra => estimate(method.extra_log_loss),
                bar => [low.min(value), value, high.max(value)].map(place).to_vec(),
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

fn figures(figures: &Figures) -> Result<Value> {
    let named = |named: &[(&'static str, Estimate)]| {
        named.iter().map(|&(name, own)| (name, estimate(own))).collect::<BTreeMap<_, _>>()
    };
    let decisions = figures.decisions().map(|at| context! { alpha => at.alpha, rates => named(&at.named()) });
    let has_both_classes = 0 < figures.positives && figures.positives < figures.cases;
    let charts = [curves::roc, curves::calibration, curves::decision_curve].into_iter().filter(|_| has_both_classes);
    Ok(context! {
        count => figures.cases,
        positives => figures.positives,
        of => named(&figures.named()),
        decisions => decisions.collect::<Vec<_>>(),
        charts => charts.map(|chart| drawn(chart(figures))).collect::<Result<Vec<_>>>()?,
    })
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
