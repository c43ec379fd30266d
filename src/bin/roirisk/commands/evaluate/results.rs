//! What `evaluate` prints.

use crate::output;
use anyhow::Result;
use roirisk::cohort::Cohort;
use roirisk::study::evaluate::{
    Comparison, Curves, Decisions, Estimate, Evaluation, Figures, LearningCurve, LearningPoint, Line, Outcome,
};
use roirisk::table::Places;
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

pub fn print_table(outcome: &Outcome) -> Result<()> {
    let mut lines = outcome.lines();
    for point in outcome.learning.iter().flat_map(|curve| &curve.points) {
        let exact = theory(point).map(|(figure, value)| (figure, Estimate::exact(value)));
        let named = [("leave_one_out_accuracy", point.accuracy)].into_iter().chain(exact);
        let of = format!("{} a group", point.per_group);
        lines.extend(named.map(|(figure, estimate)| Line { of: of.clone(), figure, alpha: None, estimate }));
    }
    output::print_table(&["of", "figure", "alpha", "value", "low", "high"], lines.len(), |index, row| {
        let Line { of, figure, alpha, estimate } = &lines[index];
        row.text(of).text(figure).number(alpha.unwrap_or(f64::NAN));
        row.number(estimate.value).number(estimate.low).number(estimate.high);
    })
}

/// A line for each row of the table, in its order, repeat after repeat. A row that was left out has no risk.
pub fn risks(evaluation: &Evaluation, cohort: &Cohort, places: &Places) -> Result<Vec<u8>> {
    let (rows, is_rebased) = (places.rows(), !evaluation.rebased_risks.is_empty());
    let mut header: Vec<&str> = places.identity(0).map(|(role, _)| role).collect();
    header.extend(["repeat", "fold", "label", "risk"].into_iter().chain(is_rebased.then_some("rebased_risk")));
    let held_out = evaluation.places(cohort, rows);
    output::to_csv(&header, held_out.len(), |index, row| {
        places.identity(index % rows).for_each(|(_, cell)| _ = row.text(&cell));
        let mut number =
            |of: &dyn Fn(usize) -> Option<f64>| _ = row.number(held_out[index].and_then(of).unwrap_or(f64::NAN));
        number(&|_| Some((index / rows + 1) as f64));
        number(&|place| Some(*evaluation.held_out_in.get(place)? as f64 + 1.0));
        number(&|place| Some(cohort.labels()[place % cohort.len()].into()));
        number(&|place| Some(evaluation.risks[place]));
        if is_rebased {
            number(&|place| Some(evaluation.rebased_risks[place]));
        }
    })
}

/// An undefined number is `null`.
pub fn print_json(Outcome { model, evaluation, learning, features, .. }: &Outcome) -> Result<()> {
    let exams = evaluation.exams.as_ref().map(|exams| {
        let own = with_curves(figures(&exams.any_positive), &exams.curves);
        with(own, [("all_correct", exams.all_correct), ("roi_count_auc", exams.roi_count_auc)])
    });
    let rival = |rival: &Comparison| {
        let cuts = rival.cuts.iter().map(|(rule, at)| with(json!({ "rule": rule }), at.named()));
        with(json!({ "method": rival.method, "cuts": cuts.collect::<Value>() }), rival.named())
    };
    let subgroups = evaluation.subgroups.iter().map(|(name, own)| (name.clone(), figures(own)));
    output::print_json(&json!({
        "method": model.card().method.name(),
        "plain": model.card().plain,
        "fingerprint": evaluation.folds.is_none().then(|| model.fingerprint()),
        "folds": evaluation.folds,
        "repeats": evaluation.repeats,
        "patients": evaluation.counts.patients,
        "resamples": evaluation.resamples,
        "rois": with_curves(figures(&evaluation.rois), &evaluation.curves),
        "exams": exams,
        "subgroups": subgroups.collect::<Value>(),
        "comparison": evaluation.comparison.iter().map(rival).collect::<Value>(),
        "against": evaluation.against.iter().map(rival).collect::<Value>(),
        "gains": evaluation.gains.iter().map(rival).collect::<Value>(),
        "features": features.iter().map(|own| with(json!({ "name": own.name, "levels": own.levels }), own.named())).collect::<Value>(),
        "learning_curve": learning.as_ref().map(learning_curve),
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
    object
}

fn with_curves(mut object: Value, curves: &Curves) -> Value {
    let groups = curves.calibration.iter();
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
