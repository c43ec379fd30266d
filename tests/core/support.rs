use roirisk::Progress;
use roirisk::cohort::{Cohort, Patient, Rows, Schema, level};
use roirisk::method::{Inference, Kernel, Method};
use roirisk::model::Model;
use roirisk::score::{Detail, Scorer};
use roirisk::study::simulate::Design;
use roirisk::train::{Settings, train};
use std::sync::{Arc, LazyLock};

/// The lung nodules of the patients whose number passes `keep`.
pub fn lung(keep: impl Fn(usize) -> bool) -> Cohort {
    let mut lines = include_str!("../../examples/data/lidc_nodules.csv").lines();
    let features = lines.next().unwrap().split(',').skip(6).map(String::from).collect();
    let (mut rows, mut xyz) = (Rows::default(), Vec::new());
    for cells in lines.map(|line| line.split(',').collect::<Vec<_>>()) {
        let patient: usize = cells[0].rsplit('-').next().unwrap().parse().unwrap();
        if keep(patient) {
            let numbers: Vec<f64> = cells[2..].iter().map(|cell| cell.parse().unwrap()).collect();
            rows.patients.push(patient);
            xyz.extend(&numbers[..3]);
            rows.labels.push(Some(numbers[3] == 1.0));
            rows.values.extend(&numbers[4..]);
        }
    }
    Cohort::new(Schema::new(features), Rows { xyz_mm: Some(xyz), ..rows }).unwrap()
}

/// The default model of four fifths of the lung patients, and the other fifth.
pub static LUNG: LazyLock<(Arc<Model>, Cohort)> =
    LazyLock::new(|| (fit(&lung(|id| id % 5 != 0), &quick(Method::Auto)), lung(|id| id % 5 == 0)));

/// A simulated cohort whose classes overlap well.
pub fn simulated(patients: usize, rois: (usize, usize), seed: u64) -> Cohort {
    Design { patients, rois, kernel: Kernel::Exponential, rho: 15.0, spread: 1.0, flat: true, ..Design::default() }
        .cohort(seed)
        .unwrap()
}

/// The methods that have a plain form.
pub const PUBLISHED: &[Method] = Method::ALL.split_at(2).1;

pub fn quick(method: Method) -> Settings {
    Settings { method, validate: false, ..Settings::default() }
}

pub fn plain(method: Method) -> Settings {
    Settings { plain: true, ..quick(method) }
}

pub fn published(kernel: Kernel, inference: Inference, rho: Option<f64>) -> Settings {
    Settings { correlation: Some(kernel), inference, rho, ..plain(Method::Separable) }
}

pub fn fit(cohort: &Cohort, settings: &Settings) -> Arc<Model> {
    Arc::new(train(cohort, settings, Progress::NONE).unwrap())
}

pub fn refusal(cohort: &Cohort, settings: &Settings) -> String {
    train(cohort, settings, Progress::NONE).unwrap_err().to_string()
}

/// A model of each method, and a spatial one, trained on one simulated cohort.
pub static MODELS: LazyLock<Vec<Arc<Model>>> = LazyLock::new(|| {
    let cohort = simulated(40, (2, 6), 1);
    let spatial = Settings { correlation: Some(Kernel::Exponential), ..quick(Method::Separable) };
    let mixture = fit(
        &Design { patients: 12, rois: (2, 6), rho: 0.3, spread: 0.8, ..Design::default() }.cohort(3).unwrap(),
        &quick(Method::Auto),
    );
    assert!(mixture.card().candidates.iter().filter(|candidate| candidate.weight > 0.0).count() > 1);
    let all = Method::ALL.iter().map(|&method| quick(method)).chain([spatial]);
    all.map(|settings| fit(&cohort, &settings)).chain([mixture]).collect()
});

pub fn scorer(model: &Arc<Model>) -> Scorer {
    Scorer::new(model.clone(), &model.card().schema().features).unwrap()
}

pub fn risks(model: &Arc<Model>, cohort: &Cohort) -> Vec<f64> {
    let mut scorer = Scorer::new(model.clone(), &cohort.schema().features).unwrap();
    let exams = cohort.exams().iter();
    exams.flat_map(|exam| scorer.score(cohort.patient(exam), Detail::Risks).unwrap().risks().to_vec()).collect()
}

pub fn first(cohort: &Cohort) -> Patient<'_> {
    cohort.patient(&cohort.exams()[0])
}

/// The cohort with each value replaced by `change(row, feature, value)`.
pub fn changed(cohort: &Cohort, mut change: impl FnMut(usize, usize, f64) -> f64) -> Cohort {
    let cells = cohort.values().iter().enumerate();
    let values = cells.map(|(at, &value)| change(at / cohort.width(), at % cohort.width(), value)).collect();
    cohort.with_values(cohort.schema().features.clone(), values)
}

/// The cohort with one more feature.
pub fn with_column(cohort: &Cohort, name: &str, value: impl Fn(usize) -> f64) -> Cohort {
    let values = cohort.rows().enumerate().flat_map(|(row, values)| [values, &[value(row)]].concat()).collect();
    cohort.with_values([&cohort.schema().features[..], &[name.into()]].concat(), values)
}

/// The cohort with one more feature, which is a category.
pub fn with_category(cohort: &Cohort, name: &str, levels: &[&str], pick: impl Fn(usize) -> usize) -> Cohort {
    let wider = with_column(cohort, name, |row| level(levels[pick(row)]));
    let levels = [&cohort.schema().levels[..], &[levels.iter().map(|name| name.to_string()).collect()]].concat();
    wider.with_schema(Schema { levels, ..wider.schema().clone() }, wider.values().to_vec())
}

/// A number from 0 to 1 that looks random.
pub fn noise(key: usize) -> f64 {
    ((key as f64 * 12.9898 + 1.0).sin() * 43758.5453).rem_euclid(1.0)
}

/// The cohort with an age that says nothing, and a zone that says something.
pub fn with_clinical_columns(cohort: &Cohort) -> Cohort {
    let patients: Vec<usize> = cohort.exams().iter().flat_map(|exam| exam.rows.clone().map(|_| exam.patient)).collect();
    let aged = with_column(cohort, "age", |row| (50.0 + 30.0 * noise(patients[row] + cohort.len())).round());
    let zone = |row: usize| (2.0 * noise(row) + 0.9 * f64::from(cohort.labels()[row])) as usize;
    with_category(&aged, "zone", &["central", "transition", "peripheral"], zone)
}

/// The cohort after `edit` has changed its rows.
pub fn edited(cohort: &Cohort, edit: impl FnOnce(&mut Rows)) -> Cohort {
    let mut rows = Rows {
        values: cohort.values().to_vec(),
        xyz_mm: cohort.xyz_mm().map(<[f64]>::to_vec),
        labels: cohort.labels().iter().copied().map(Some).collect(),
        patients: cohort.exams().iter().flat_map(|exam| exam.rows.clone().map(|_| exam.patient)).collect(),
        ..Rows::default()
    };
    edit(&mut rows);
    Cohort::new(cohort.schema().clone(), rows).unwrap()
}

#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= tolerance || (got.is_nan() && want.is_nan()), "at {index}: {got}, not {want}");
    }
}
