//! The result as JSON. NaN becomes null. Whatever is added here also counts towards the report's UID.

use super::scored::{CAUTION, Finding, Given, Scored};
use serde_json::{Map, Value, json};

pub fn result(scored: &Scored) -> Value {
    let (card, assessment) = (scored.model.card(), &scored.findings.assessment);
    let rois = scored.rois.iter().zip(assessment.expected_losses()).map(|(finding, loss)| roi(scored, finding, loss));
    json!({
        "rois": rois.collect::<Value>(),
        "any_positive": scored.findings.any_positive,
        "notes": scored.notes,
        "caution": CAUTION,
        "model": {
            "name": card.name,
            "version": card.version,
            "intended_use": card.intended_use,
            "fingerprint": scored.model.fingerprint(),
        },
        "alpha": assessment.alpha(),
        "prevalence": assessment.prevalence(),
        "seed": assessment.seed(),
        "engine": scored.engine(),
    })
}

fn roi(scored: &Scored, finding: &Finding, expected_loss: f64) -> Value {
    let (measured, assessment, row) = (scored.exam.measured(), &scored.findings.assessment, finding.row);
    let values = measured.row(row).iter().copied().map(Given::Number);
    let as_json = |given: Given| match given {
        Given::Number(number) => json!(number),
        Given::Level(name) => json!(name),
    };
    let features = measured.columns.iter().map(String::as_str).zip(values).chain(finding.supplied.iter().copied());
    json!({
        "name": measured.rois[row].name,
        "id": measured.rois[row].id,
        "segment": measured.rois[row].segment,
        "label": scored.class_of(finding),
        "positive": finding.label,
        "risk": assessment.risks()[row],
        "risk_error": assessment.risk_errors()[row],
        "expected_loss": expected_loss,
        "flags": finding.flags,
        "xyz_mm": measured.xyz_mm[3 * row..][..3],
        "inside_mm": measured.rois[row].inside_mm,
        "features": features.map(|(name, value)| (name.into(), as_json(value))).collect::<Map<_, _>>(),
    })
}
