use roirisk::cohort::Patient;
use roirisk::score::{Detail, Scorer};

/// Scores in every way. A refusal is fine; a number must be a probability, and only an unlabelled ROI may lack one.
pub fn check(scorer: &mut Scorer, patient: Patient) {
    let is_probability = |value: &f64| (0.0..=1.0).contains(value);
    let Ok(quick) = scorer.score(patient, Detail::Risks).map(|assessment| assessment.risks().to_vec()) else { return };
    let whole = scorer.score(patient, Detail::Whole).expect("each level of detail refuses the same input");
    for ((risk, quick), label) in whole.risks().iter().zip(quick).zip(whole.labels()) {
        assert!(if label.is_some() { is_probability(risk) } else { risk.is_nan() }, "a risk of {risk}");
        assert!(label.is_none() || (risk - quick).abs() < 1e-9, "risks of {risk} and {quick}");
    }
    assert!(whole.count_distribution().iter().all(is_probability), "{:?}", whole.count_distribution());
    if let Ok(explanation) = scorer.explain(patient) {
        assert!(explanation.alone_risks.iter().all(|risk| risk.is_nan() || is_probability(risk)));
    }
    if let Ok(value) = scorer.biopsy_value(patient, 0) {
        assert!(!value.is_infinite());
    }
}
