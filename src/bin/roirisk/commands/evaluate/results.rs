//! What `evaluate` prints.

use crate::output;
use anyhow::Result;
use roirisk::model::Model;
use roirisk::study::evaluate::{Decisions, Estimate, Evaluation, Figures, LearningCurve, LearningPoint, Line};
use serde_json::{Value, json};

/// The theory's accuracies, by name.
fn theory(point: &LearningPoint) -> [(&'static str, f64); 4] {
    [
        ("expected_accuracy", 1.0 - point.theory.expected_error),
        ("expected_accuracy_known_covariance", 1.0 - point.theory.expected_error_known_covariance),
        ("expected_accuracy_known_direction", 1.0 - point.theory.expected_error_known_direction),
        ("bayes_accuracy", 1.0 - point.theory.bayes_error),
    ]
}

pub fn print_table(evaluation: &Evaluation, learning: Option<&LearningCurve>) -> Result<()> {
    let points = learning.map_or(&[][..], |curve| &curve.points);
    let sizes: Vec<String> = points.iter().map(|point| format!("{} a group", point.per_group)).collect();
    let mut lines = evaluation.lines();
    for (point, of) in points.iter().zip(&sizes) {
        let exact = theory(point).map(|(figure, value)| (figure, Estimate { value, low: f64::NAN, high: f64::NAN }));
        let named = [("leave_one_out_accuracy", point.accuracy)].into_iter().chain(exact);
        lines.extend(named.map(|(figure, estimate)| Line { of, figure, alpha: None, estimate }));
    }
    output::print_table(&["of", "figure", "alpha", "value", "low", "high"], lines.len(), |index, row| {
        let Line { of, figure, alpha, estimate } = lines[index];
        row.text(of).text(figure).number(alpha.unwrap_or(f64::NAN));
        row.number(estimate.value).number(estimate.low).number(estimate.high);
    })
}

/// An undefined number is `null`.
pub fn print_json(evaluation: &Evaluation, learning: Option<&LearningCurve>, model: &Model) -> Result<()> {
    let exams = evaluation.exams.as_ref().map(|exams| {
        with(figures(&exams.any_positive), [("all_correct", exams.all_correct), ("roi_count_auc", exams.roi_count_auc)])
    });
    let rivals = evaluation.comparison.iter().map(|rival| with(json!({ "method": rival.method }), rival.named()));
    output::print_json(&json!({
        "method": model.card().method.name(),
        "plain": model.card().plain,
        "fingerprint": evaluation.folds.is_none().then(|| model.fingerprint()),
        "folds": evaluation.folds,
        "patients": evaluation.counts.patients,
        "resamples": evaluation.resamples,
        "rois": figures(&evaluation.rois),
        "exams": exams,
        "comparison": rivals.collect::<Value>(),
        "learning_curve": learning.map(learning_curve),
        "notes": evaluation.notes,
    }))
}

/// `object` with these estimates added.
fn with(mut object: Value, estimates: impl IntoIterator<Item = (&'static str, Estimate)>) -> Value {
    for (name, Estimate { value, low, high }) in estimates {
        object[name] = json!({ "value": value, "low": low, "high": high });
    }
    object
}

fn figures(figures: &Figures) -> Value {
    let decisions = |at: &Decisions| with(json!({ "alpha": at.alpha }), at.named());
    let mut object = with(json!({ "count": figures.cases, "positives": figures.positives }), figures.named());
    object["operating_point"] = decisions(&figures.operating_point);
    object["at_alphas"] = figures.at_alphas.iter().map(decisions).collect();
    let groups = figures.calibration.iter();
    object["calibration"] = groups
        .map(|group| {
            with(json!({ "count": group.cases, "mean_risk": group.mean_risk }), [("observed", group.observed)])
        })
        .collect();
    object
}

fn learning_curve(curve: &LearningCurve) -> Value {
    let point = |point: &LearningPoint| {
        let mut object = with(json!({ "per_group": point.per_group }), [("leave_one_out_accuracy", point.accuracy)]);
        theory(point).into_iter().for_each(|(name, value)| object[name] = value.into());
        object
    };
    json!({
        "effect_size": curve.effect_size,
        "effect_size_source": curve.effect_size_source.to_string(),
        "features": curve.features,
        "points": curve.points.iter().map(point).collect::<Value>(),
    })
}
