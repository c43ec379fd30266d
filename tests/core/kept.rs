//! The model files in tests/kept must give the risks, flags and refusals beside them in every later release.
//!
//! `cargo test --test core keep_ -- --ignored` writes those that are absent. Never replace one that has been released.

use crate::support::*;
use roirisk::cohort::{Cohort, Patient, is_level};
use roirisk::method::{Inference, Kernel, Method};
use roirisk::model::Model;
use roirisk::score::Detail;
use roirisk::study::simulate::Design;
use roirisk::train::Settings;
use std::path::{Path, PathBuf};
use std::sync::Arc;

fn path(name: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kept").join(name).with_extension(extension)
}

/// Simulated cohorts, and the settings to train on them.
fn recipes() -> Vec<(String, Design, Settings)> {
    let usual = Design {
        patients: 40,
        rois: (2, 5),
        kernel: Kernel::Exponential,
        rho: 15.0,
        spread: 0.8,
        flat: true,
        ..Design::default()
    };
    let small = Design { patients: 12, kernel: Kernel::Compound, rho: 0.3, ..usual.clone() };
    let wide = Design { patients: 14, ..small.clone() }.with_generic_features(34, 2.0);
    let mut recipes: Vec<_> = PUBLISHED.iter().map(|&method| (method.name(), &usual, quick(method))).collect();
    recipes.extend([
        ("auto", &small, quick(Method::Auto)),
        ("wide", &wide, quick(Method::Shared)),
        ("exponential", &usual, Settings { correlation: Some(Kernel::Exponential), ..quick(Method::Separable) }),
        ("plain-spherical", &usual, published(Kernel::Spherical, Inference::Empirical, None)),
        ("plain-circular", &usual, published(Kernel::Circular, Inference::Empirical, Some(8.0))),
        ("plain-lda-bayes", &usual, plain(Method::LdaBayes)),
    ]);
    let spatial = Design { patients: 100, rois: (4, 9), ..usual.clone() };
    let later = [("field", &spatial, quick(Method::Field)), ("wide-field", &wide, quick(Method::Field))];
    let all = recipes.iter().map(|recipe| (1, recipe)).chain(recipes.iter().chain(&later).map(|recipe| (2, recipe)));
    all.map(|(format, (name, design, settings))| {
        (format!("format{format}-{name}"), (*design).clone(), Settings { validate: true, ..settings.clone() })
    })
    .collect()
}

/// Each row is patient, x, y, z, known, risk and the features. It gives the risks of those rows.
fn score_rows(model: &Arc<Model>, rows: &[Vec<f64>]) -> Vec<f64> {
    let mut scorer = scorer(model);
    let score = |rows: &[Vec<f64>]| {
        let columns = |from: usize, to: usize| rows.iter().flat_map(|row| row[from..to].to_vec()).collect::<Vec<_>>();
        let known: Vec<Option<bool>> = rows.iter().map(|row| (!row[4].is_nan()).then_some(row[4] == 1.0)).collect();
        let patient = Patient { features: &columns(6, rows[0].len()), xyz_mm: Some(&columns(1, 4)), known: &known };
        scorer.score(patient, Detail::Risks).unwrap().risks().to_vec()
    };
    rows.chunk_by(|a, b| a[0] == b[0]).flat_map(score).collect()
}

fn read(name: &str) -> (Arc<Model>, Vec<Vec<f64>>) {
    let text = std::fs::read_to_string(path(name, "csv")).unwrap();
    let rows = text.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    (Arc::new(roirisk::file::read(&path(name, "model")).unwrap()), rows)
}

/// The flags or the refusal of one kept patient, as it is and spoilt in several ways.
fn verdicts(model: &Arc<Model>, rows: &[Vec<f64>]) -> String {
    let (mut scorer, width, mut text) = (scorer(model), rows[0].len() - 6, String::new());
    let own = || rows.iter().filter(|row| row[0] == 2.0);
    let features: Vec<f64> = own().flat_map(|row| row[6..].to_vec()).collect();
    let xyz: Vec<f64> = own().flat_map(|row| row[1..4].to_vec()).collect();
    let mut judge = |case: String, features: &[f64], xyz: &[f64]| {
        let verdict = match scorer.score(Patient { features, xyz_mm: Some(xyz), known: &[] }, Detail::Flags) {
            Ok(got) => format!("{:?}", got.flags().iter().map(|flags| flags.bits()).collect::<Vec<_>>()),
            Err(error) => format!("{:?} {:?} {:?}", error.kind(), error.roi(), error.feature()),
        };
        text += &format!("{case}: {verdict}\n");
    };
    for factor in [1.0, 0.0, 1e-3, 0.1, 3.0, 10.0, 1e3, 1e6, -1.0, f64::NAN] {
        let times = |spoilt: &dyn Fn(usize) -> bool| -> Vec<f64> {
            features.iter().enumerate().map(|(at, &value)| if spoilt(at) { value * factor } else { value }).collect()
        };
        judge(format!("a value times {factor}"), &times(&|at| at == width + 1), &xyz);
        judge(format!("a feature times {factor}"), &times(&|at| at % width == 0), &xyz);
        judge(format!("an ROI times {factor}"), &times(&|at| at / width == 1 && at % width < 5), &xyz);
        judge(format!("positions times {factor}"), &features, &xyz.iter().map(|at| at * factor).collect::<Vec<_>>());
    }
    text
}

#[test]
fn kept_models_give_their_kept_risks() {
    for (name, ..) in recipes() {
        let (model, mut rows) = read(&name);
        assert!(rows.len() > 20);
        // These took a filled value for a measured one, which was wrong.
        if ["format1-shared", "format1-auto", "format1-wide"].contains(&&*name) {
            rows.retain(|row| ![3.0, 4.0].contains(&row[0]));
        }
        println!("{name}");
        assert_close(&score_rows(&model, &rows), &rows.iter().map(|row| row[5]).collect::<Vec<_>>(), 1e-9);
    }
}

#[test]
fn kept_models_give_their_kept_flags_and_refusals() {
    for (name, ..) in recipes() {
        let (model, rows) = read(&name);
        assert_eq!(verdicts(&model, &rows), std::fs::read_to_string(path(&name, "txt")).unwrap(), "{name}");
    }
}

#[test]
#[ignore = "writes files"]
fn keep_absent_models() {
    for (name, design, settings) in recipes().into_iter().filter(|(name, ..)| !path(name, "model").exists()) {
        // One feature is skewed, so that the transform bends it.
        let skewed = |cohort: Cohort| {
            let cohort = changed(&cohort, |_, feature, value| if feature == 0 { value.exp() } else { value });
            if settings.plain { cohort } else { with_clinical_columns(&cohort) }
        };
        assert!(name.starts_with(&format!("format{}-", roirisk::file::FORMAT_VERSION)));
        let model = fit(&skewed(design.cohort(1).unwrap()), &settings);
        let mut rows = Vec::new();
        for (patient, count) in [1, 3, 4, 5, 4, 9].into_iter().enumerate() {
            let new = skewed(
                Design { patients: 1, rois: (count, count), ..design.clone() }.cohort(10 + patient as u64).unwrap(),
            );
            for (roi, features) in new.rows().enumerate() {
                let known = if (patient, roi) == (2, 1) { 1.0 } else { f64::NAN };
                let missing =
                    |f: usize| !settings.plain && [(3, roi, 1), (3, 0, 2), (4, 2, 0)].contains(&(patient, roi, f));
                let rounded = |value: f64| if is_level(value) { value } else { (value * 1e3).round() / 1e3 };
                let features =
                    features.iter().enumerate().map(|(f, &value)| if missing(f) { f64::NAN } else { rounded(value) });
                let place = new.xyz_mm().unwrap()[3 * roi..3 * roi + 3].iter().copied().map(rounded);
                rows.push(
                    [patient as f64].into_iter().chain(place).chain([known, 0.0]).chain(features).collect::<Vec<f64>>(),
                );
            }
        }
        let mut text = format!("patient,x,y,z,known,risk,{}\n", model.card().schema().features.join(","));
        for (risk, mut row) in score_rows(&model, &rows).into_iter().zip(rows) {
            row[5] = risk;
            text += &(row.iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n");
        }
        std::fs::write(path(&name, "model"), roirisk::file::to_bytes(&model)).unwrap();
        std::fs::write(path(&name, "csv"), text).unwrap();
    }
    for (name, ..) in recipes().into_iter().filter(|(name, ..)| !path(name, "txt").exists()) {
        let (model, rows) = read(&name);
        std::fs::write(path(&name, "txt"), verdicts(&model, &rows)).unwrap();
    }
}
