use crate::{assert_close, mean, rng};
use rand::seq::SliceRandom;
use roirisk::Progress;
use roirisk::cohort::{Cohort, Rows, Schema};
use roirisk::method::Method;
use roirisk::metrics::{Rates, auc, log_loss};
use roirisk::score::{Detail, Scorer};
use roirisk::study::evaluate::{EffectSizeSource, Evaluation, Options, cross_validated, learning_curve, of_model};
use roirisk::study::simulate::{Design, Effect};
use roirisk::train::{Folds, Selection, Settings, train};
use std::sync::Arc;

fn plain(method: Method) -> Settings {
    Settings { method, plain: true, validate: false, ..Settings::default() }
}

fn resampled(count: usize) -> Options {
    Options { resamples: Some(count), ..Options::default() }
}

fn evaluate(cohort: &Cohort, settings: &Settings, folds: usize, options: &Options) -> Evaluation {
    cross_validated(cohort, settings, &Folds::grouped(cohort, folds, 0).unwrap(), options, Progress::NONE).unwrap()
}

fn rows_of(cohort: &Cohort) -> Rows {
    Rows {
        values: cohort.values().to_vec(),
        labels: cohort.labels().iter().copied().map(Some).collect(),
        patients: cohort.exams().iter().flat_map(|exam| exam.rows.clone().map(|_| exam.patient)).collect(),
        ..Rows::default()
    }
}

/// Even classes, assigned at random.
fn shuffled(design: &Design, seed: u64) -> Cohort {
    let cohort = design.cohort(seed).unwrap();
    let mut labels: Vec<_> = (0..cohort.len()).map(|row| Some(row % 2 == 0)).collect();
    labels.shuffle(&mut rng(seed));
    Cohort::new(cohort.schema().clone(), Rows { labels, ..rows_of(&cohort) }).unwrap()
}

fn subjects(count: usize, features: usize, effect_size: f64) -> Design {
    Design { patients: count, rois: (1, 1), prevalence: 0.5, ..Design::default() }
        .with_generic_features(features, effect_size)
}

fn trained(design: &Design, method: Method) -> Arc<roirisk::model::Model> {
    Arc::new(train(&design.cohort(1_000).unwrap(), &plain(method), Progress::NONE).unwrap())
}

#[test]
fn a_saved_model_has_the_figures_of_its_own_risks() {
    let (model, cohort) = (trained(&Design::default(), Method::Separable), Design::default().cohort(1).unwrap());
    let mut scorer = Scorer::new(model.clone(), &cohort.schema().features).unwrap();
    let (mut risks, mut any_risks, mut any_labels, mut any_calls) = (vec![], vec![], vec![], vec![]);
    for exam in cohort.exams() {
        let assessment = scorer.score(cohort.patient(exam), Detail::Whole).unwrap();
        risks.extend_from_slice(assessment.risks());
        any_risks.push(assessment.any_positive());
        any_labels.push(cohort.labels()[exam.rows.clone()].contains(&true));
        any_calls.push(assessment.risks().iter().any(|&risk| risk > 0.1));
    }
    let evaluation = of_model(&model, &cohort, Some(0.9), &resampled(50), Progress::NONE).unwrap();
    assert_eq!(evaluation.risks, risks);
    assert_close(evaluation.rois.auc.value, auc(&risks, cohort.labels()), 1e-12);
    assert_close(evaluation.rois.log_loss.value, log_loss(&risks, cohort.labels()), 1e-12);
    for (at, threshold) in evaluation.rois.decisions().zip([0.1, 0.8, 0.5, 0.2]) {
        let rates = Rates::of(risks.iter().map(|&risk| risk > threshold), cohort.labels());
        assert_eq!((at.sensitivity.value, at.specificity.value), (rates.sensitivity, rates.specificity));
    }
    let right =
        |label: bool| risks.iter().zip(cohort.labels()).filter(|pair| *pair.0 > 0.2 && *pair.1 == label).count();
    let net_benefit = (right(true) as f64 - right(false) as f64 / 4.0) / risks.len() as f64;
    assert_close(evaluation.curves.decision_curve[19].model, net_benefit, 1e-12);
    assert_eq!(evaluation.curves.calibration.iter().map(|group| group.cases).sum::<usize>(), risks.len());

    let exams = evaluation.exams.unwrap().any_positive;
    assert_close(exams.log_loss.value, log_loss(&any_risks, &any_labels), 1e-12);
    assert_eq!(exams.operating_point.specificity.value, Rates::of(any_calls, &any_labels).specificity);
}

#[test]
fn a_saved_model_refuses_other_classes_settings_and_units() {
    let cohort = Design::default().cohort(0).unwrap();
    let binned =
        |width: &str| Schema { extractor_settings: vec![("binWidth".into(), width.into())], ..cohort.schema().clone() };
    let model =
        train(&Cohort::new(binned("25"), rows_of(&cohort)).unwrap(), &plain(Method::Lda), Progress::NONE).unwrap();
    let model = Arc::new(model);
    let outcome =
        |schema, rows| of_model(&model, &Cohort::new(schema, rows).unwrap(), None, &resampled(0), Progress::NONE);
    assert!(outcome(binned("25"), rows_of(&cohort)).unwrap().notes.iter().any(|note| note.contains("flatter")));
    assert!(outcome(binned("10"), rows_of(&cohort)).unwrap_err().to_string().contains("binWidth was 25"));
    let swapped = Schema { classes: ["1".into(), "0".into()], ..binned("25") };
    assert!(outcome(swapped, rows_of(&cohort)).unwrap_err().to_string().contains("classes"));
    let rescaled = Rows { values: cohort.values().iter().map(|value| 1e3 * value).collect(), ..rows_of(&cohort) };
    assert_eq!(outcome(binned("25"), rescaled).unwrap_err().kind(), roirisk::ErrorKind::WrongUnits);
}

#[test]
fn intervals_cover_although_a_patients_rois_are_alike() {
    let design =
        Design { patients: 60, rois: (8, 8), rho: 0.95, effect: Effect::Shared, spread: 1.0, ..Design::default() };
    let model = trained(&design, Method::Lda);
    let figures = |design: &Design, seed, count| {
        let evaluation =
            of_model(&model, &design.cohort(seed).unwrap(), None, &resampled(count), Progress::NONE).unwrap();
        [evaluation.rois.auc, evaluation.rois.brier, evaluation.rois.operating_point.sensitivity]
    };
    let truth = figures(&Design { patients: 10_000, ..design.clone() }, 999, 0);
    let studies: Vec<_> = (0..60).map(|seed| figures(&design, seed, 100)).collect();
    for (index, truth) in truth.iter().enumerate() {
        let coverage =
            mean(studies.iter().map(|study| f64::from((study[index].low..=study[index].high).contains(&truth.value))));
        assert!(coverage >= 0.85, "figure {index} is covered in {coverage} of studies");
    }
}

#[test]
fn a_perfect_score_on_few_patients_keeps_its_doubt() {
    let evaluation = evaluate(&subjects(20, 1, 20.0).cohort(0).unwrap(), &plain(Method::Lda), 5, &resampled(200));
    let sensitivity = evaluation.rois.operating_point.sensitivity;
    assert!(sensitivity.value == 1.0 && sensitivity.low < 0.8, "{sensitivity:?}");
    let auc = evaluation.rois.auc;
    assert!(auc.value == 1.0 && (0.75..0.9).contains(&auc.low), "{auc:?}");
    assert!(evaluation.exams.is_none());
}

#[test]
fn shuffled_labels_report_chance_with_auto_and_selection() {
    let settings = Settings { selection: Selection::Forward { most: 2 }, ..Settings::default() };
    let several = Design { patients: 30, rois: (2, 3), ..Design::default() }.with_generic_features(8, 2.0);
    for (design, folds) in [(&several, 5), (&subjects(24, 8, 2.0), usize::MAX)] {
        let runs: Vec<_> =
            (0..8).map(|seed| evaluate(&shuffled(design, seed), &settings, folds, &resampled(0)).rois).collect();
        assert_close(mean(runs.iter().map(|run| run.auc.value)), 0.5, 0.1);
        assert_close(mean(runs.iter().map(|run| run.operating_point.accuracy.value)), 0.5, 0.1);
        let gain = mean(runs.iter().map(|run| run.prevalence_log_loss.value - run.log_loss.value));
        assert!((-0.08..0.01).contains(&gain), "the log loss is {gain} under that of the prevalence");
    }
}

#[test]
fn the_comparison_shows_what_joint_scoring_gains() {
    let cohort = Design { patients: 80, rois: (6, 6), ..Design::default() }.cohort(0).unwrap();
    let evaluation = evaluate(&cohort, &plain(Method::Lda), 3, &Options { compare: true, ..resampled(200) });
    let rival = |name| evaluation.comparison.iter().find(|rival| rival.method == name).unwrap();
    let separable = rival("separable (compound)");
    assert!(separable.extra_log_loss.high < 0.0 && rival("auto").extra_log_loss.high < 0.0);
    assert_close(separable.extra_log_loss.value, separable.log_loss.value - evaluation.rois.log_loss.value, 1e-12);
    assert!(evaluation.comparison.is_sorted_by_key(|rival| rival.log_loss.value));
}

#[test]
fn the_learning_curve_follows_the_theory() {
    let cohort = subjects(300, 3, 2.0).cohort(0).unwrap();
    let curve = learning_curve(&cohort, &plain(Method::LdaBayes), None, Progress::NONE).unwrap();
    assert_eq!((curve.points[0].per_group, curve.effect_size_source), (4, EffectSizeSource::Table));
    assert_close(curve.effect_size, 2.0, 0.3);
    for point in &curve.points {
        assert_close(point.accuracy.value, 1.0 - point.theory.expected_error, 0.06);
    }
    assert!(curve.points[0].accuracy.high < curve.points[8].accuracy.value);

    let several = Design::default().cohort(0).unwrap();
    assert!(
        learning_curve(&several, &plain(Method::Lda), None, Progress::NONE)
            .unwrap_err()
            .to_string()
            .contains("one row")
    );
}

#[test]
fn with_no_signal_the_learning_curve_stays_at_chance() {
    let settings = Settings { method: Method::LdaBayes, ..Settings::default() };
    let curve =
        |seed| learning_curve(&shuffled(&subjects(20, 30, 0.0), seed), &settings, None, Progress::NONE).unwrap();
    let curves: Vec<_> = (0..3).map(curve).collect();
    assert_eq!(curves[0].effect_size_source, EffectSizeSource::LastPoint);
    assert_close(mean(curves.iter().flat_map(|curve| &curve.points).map(|point| point.accuracy.value)), 0.5, 0.1);
}
