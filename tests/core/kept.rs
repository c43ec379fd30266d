//! The model files in tests/kept must give the risks beside them in every later release.
//!
//! `cargo test --test core keep_ -- --ignored` writes those that are absent. Never replace one that has been released.

use crate::support::*;
use roirisk::cohort::{Cohort, Patient};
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
    let named = |name: &str, design: &Design, settings| {
        (format!("format1-{name}"), design.clone(), Settings { validate: true, ..settings })
    };
    let mut recipes: Vec<_> =
        Method::ALL[1..].iter().map(|&method| named(method.name(), &usual, quick(method))).collect();
    recipes.extend([
        named("auto", &small, quick(Method::Auto)),
        named("wide", &wide, quick(Method::Shared)),
        named("exponential", &usual, Settings { correlation: Some(Kernel::Exponential), ..quick(Method::Separable) }),
        named("plain-spherical", &usual, published(Kernel::Spherical, Inference::Empirical, None)),
        named("plain-circular", &usual, published(Kernel::Circular, Inference::Empirical, Some(8.0))),
        named("plain-lda-bayes", &usual, plain(Method::LdaBayes)),
    ]);
    recipes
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

#[test]
fn kept_models_give_their_kept_risks() {
    for (name, ..) in recipes() {
        let model = Arc::new(roirisk::file::read(&path(&name, "model")).unwrap());
        let text = std::fs::read_to_string(path(&name, "csv")).unwrap();
        let rows: Vec<Vec<f64>> =
            text.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
        assert!(rows.len() > 20);
        assert_close(&score_rows(&model, &rows), &rows.iter().map(|row| row[5]).collect::<Vec<_>>(), 1e-9);
    }
}

#[test]
#[ignore = "writes files"]
fn keep_absent_models() {
    // One feature is skewed, so that the transform bends it.
    let skewed = |cohort: Cohort| changed(&cohort, |_, feature, value| if feature == 0 { value.exp() } else { value });
    for (name, design, settings) in recipes().into_iter().filter(|(name, ..)| !path(name, "model").exists()) {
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
                let rounded = |value: f64| (value * 1e3).round() / 1e3;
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
}
