//! A model at a second site. The cohorts are simulated.

use crate::{assert_close, mean};
use roirisk::Progress;
use roirisk::cohort::Cohort;
use roirisk::method::Method;
use roirisk::model::Model;
use roirisk::study::adapt::adapt;
use roirisk::study::evaluate::{CrossValidation, Evaluation, Options, Outcome};
use roirisk::study::simulate::Design;
use roirisk::train::{OperatingPoint, Settings, train};
use std::sync::Arc;

fn cohort(patients: usize, prevalence: f64, seed: u64) -> Cohort {
    Design { patients, prevalence, rois: (1, 4), ..Design::default() }
        .with_generic_features(3, 1.8)
        .cohort(seed)
        .unwrap()
}

/// Its first feature reads higher by `offset`.
fn drifted(cohort: &Cohort, offset: f64) -> Cohort {
    let values = cohort.rows().flat_map(|row| [row[0] + offset, row[1], row[2]]).collect();
    cohort.with_values(cohort.schema().features.clone(), values)
}

fn trained(method: Method) -> Arc<Model> {
    let settings =
        Settings { method, operating_point: OperatingPoint::Sensitivity(0.9), validate: false, ..Settings::default() };
    Arc::new(train(&cohort(400, 0.4, 0), &settings, Progress::NONE).unwrap())
}

fn adapted(model: &Arc<Model>, site: &Cohort) -> Arc<Model> {
    Arc::new(adapt(model, site, None, 0, Progress::NONE).unwrap().0)
}

fn tested(model: &Arc<Model>, cohort: &Cohort, prevalence: Option<f64>) -> Evaluation {
    let options = Options { resamples: Some(0), prevalence, ..Options::default() };
    Outcome::of_saved(model.clone(), cohort, None, &options, Progress::NONE).unwrap().evaluation
}

fn note<'a>(evaluation: &'a Evaluation, word: &str) -> Option<&'a String> {
    evaluation.notes.iter().find(|note| note.contains(word))
}

#[test]
fn adapting_repairs_the_risks_and_keeps_the_sensitivity() {
    for (method, offset) in [(Method::Auto, 0.6), (Method::Lda, -0.6), (Method::Separable, 0.0)] {
        let (model, new) = (trained(method), drifted(&cohort(1_500, 0.1, 2), offset));
        let repaired = adapted(&model, &drifted(&cohort(400, 0.1, 1), offset));
        let [before, after] = [&model, &repaired].map(|model| tested(model, &new, None).rois);
        assert!(after.log_loss.value < before.log_loss.value, "{method}");
        assert_close(after.observed_over_expected.value, 1.0, 0.2);
        assert_close(after.operating_point.sensitivity.value, 0.9, 0.08);
        let card = repaired.card();
        assert_eq!((card.adaptations[0].parent.as_str(), card.sensitivity), (model.fingerprint(), Some(0.9)));
        assert_close(card.validation.unwrap().log_loss, after.log_loss.value, 0.05);
    }
}

#[test]
fn a_few_like_patients_hardly_move_a_model() {
    let (model, new) = (trained(Method::Lda), cohort(1_000, 0.4, 1));
    let loss = |model: &Arc<Model>| tested(model, &new, None).rois.log_loss.value;
    let share = mean((2..14).map(|seed| loss(&adapted(&model, &cohort(15, 0.4, seed))))) / loss(&model);
    assert!(share < 1.02, "{share}");
}

#[test]
fn another_prevalence_keeps_a_stored_sensitivity() {
    let (model, new) = (trained(Method::Lda), cohort(1_000, 0.1, 1));
    let [usual, told] = [None, Some(0.1)].map(|prevalence| tested(&model, &new, prevalence).rois);
    assert_eq!(told.operating_point.counts, usual.operating_point.counts);
    assert!(usual.observed_over_expected.value < 0.6);
    assert_close(told.observed_over_expected.value, 1.0, 0.15);
}

#[test]
fn drift_is_named_and_a_change_of_prevalence_is_none() {
    let (model, new) = (trained(Method::Lda), cohort(300, 0.1, 1));
    assert_eq!(note(&tested(&model, &new, None), "drifted"), None);
    let evaluation = tested(&model, &drifted(&new, 0.8), None);
    let named =
        new.schema().features.iter().map(|name| note(&evaluation, "drifted").unwrap().contains(&format!("{name} (+")));
    assert!(named.eq([true, false, false]));
}

#[test]
fn patients_of_training_are_noticed_among_new_ones() {
    let (model, old, site) = (trained(Method::Lda), cohort(400, 0.4, 0), cohort(300, 0.4, 1));
    assert!(note(&tested(&model, &old.subset(|exam| exam.patient % 4 == 0), None), "very measurements").is_some());
    assert!(note(&tested(&adapted(&model, &site), &site, None), "very measurements").is_some());
    assert!((1..20).all(|seed| note(&tested(&model, &cohort(200, 0.4, seed), None), "flatter").is_none()));
}

#[test]
fn the_card_has_the_figures_and_intervals_of_an_evaluation() {
    let (cohort, settings) = (cohort(60, 0.4, 0), Settings { seed: 3, ..Settings::default() });
    let card = train(&cohort, &settings, Progress::NONE).unwrap().card().clone();
    let job = CrossValidation { options: Options { seed: 3, ..Options::default() }, ..CrossValidation::default() };
    let figures = job.run(&cohort, settings, Progress::NONE).unwrap().evaluation.rois;
    let (own, [low, high]) = (card.validation.unwrap(), card.validation_bounds.unwrap());
    assert_eq!([own.auc, low.auc, high.auc], [figures.auc.value, figures.auc.low, figures.auc.high]);
    assert_eq!([own.log_loss, own.calibration_slope], [figures.log_loss.value, figures.calibration_slope.value]);
    assert_eq!(low.sensitivity, figures.operating_point.sensitivity.low);
}

#[test]
fn the_card_says_when_training_had_almost_no_healthy_patient() {
    let all = cohort(200, 0.4, 0);
    let says = |cohort: &Cohort| {
        let model =
            train(cohort, &Settings { method: Method::Lda, validate: false, ..Settings::default() }, Progress::NONE);
        model.unwrap().card().notes.iter().any(|note| note.contains("free of disease"))
    };
    assert!(says(&all.subset(|exam| all.labels()[exam.rows.clone()].contains(&true))) && !says(&all));
}

#[test]
fn joint_scoring_and_biopsies_gain_only_for_a_joint_method() {
    let cohort = Design { patients: 80, rois: (6, 6), ..Design::default() }.cohort(0).unwrap();
    let gains = |method| {
        let settings = Settings { method, plain: true, ..Settings::default() };
        let outcome = CrossValidation::default().run(&cohort, settings, Progress::NONE).unwrap();
        <[_; 2]>::try_from(outcome.evaluation.gains).unwrap()
    };
    let [alone, biopsied] = gains(Method::Separable);
    assert_eq!((alone.cases, biopsied.cases), (480, 320));
    assert!(alone.extra_log_loss.low > 0.0 && biopsied.extra_log_loss.value < 0.0);
    gains(Method::Lda).iter().for_each(|own| assert_close(own.extra_log_loss.value, 0.0, 1e-12));
}
