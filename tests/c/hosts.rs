//! The example hosts and the card give through C what Rust gives.

use roirisk::Progress;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::cohort::{Cohort, Patient, Rows, Schema, level};
use roirisk::connectivity::{Connectivity, SeriesOrder, Transform};
use roirisk::ffi::card::*;
use roirisk::ffi::measure::recipe::*;
use roirisk::method::Method;
use roirisk::model::{Agreement, FeatureCard, Model};
use roirisk::score::{Detail, Scorer};
use roirisk::train::{OperatingPoint, Selection, Settings, train};

use crate::compile::{WORK, compile_and_link, output_of, promises};
use crate::in_project;

const HELD_OUT: &str = "LIDC-IDRI-0016";

/// The feature names, and the rows of the patients that `keep` accepts.
fn lung_rows(keep: impl Fn(&str) -> bool) -> (Vec<String>, Rows) {
    let text = fs::read_to_string(in_project("examples/data/lidc_nodules.csv")).unwrap();
    let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let names = lines.next().unwrap()[6..].iter().map(ToString::to_string).collect();
    let mut rows = Rows::default();
    for cells in lines.filter(|cells| keep(cells[0])) {
        let numbers: Vec<f64> = cells[2..].iter().map(|cell| cell.parse().unwrap()).collect();
        rows.patients.push(cells[0].rsplit('-').next().unwrap().parse().unwrap());
        rows.xyz_mm.get_or_insert_default().extend(&numbers[..3]);
        rows.labels.push(Some(numbers[3] == 1.0));
        rows.values.extend(&numbers[4..]);
    }
    (names, rows)
}

fn train_and_save(name: &str, schema: Schema, rows: Rows, settings: &Settings) -> (Arc<Model>, PathBuf) {
    let model = train(&Cohort::new(schema, rows).unwrap(), settings, Progress::NONE).unwrap();
    let path = WORK.join(name);
    fs::write(&path, roirisk::file::to_bytes(&model)).unwrap();
    (Arc::new(model), path)
}

fn quick(method: Method) -> Settings {
    Settings { method, validate: false, ..Settings::default() }
}

#[test]
fn the_hosts_print_the_held_out_patients_risks() {
    let (names, rows) = lung_rows(|patient| patient != HELD_OUT);
    let (model, path) = train_and_save("lung.model", Schema::new(names.clone()), rows, &quick(Method::Shared));
    let (_, held_out) = lung_rows(|patient| patient == HELD_OUT);
    let patient = Patient { features: &held_out.values, xyz_mm: held_out.xyz_mm.as_deref(), known: &[] };
    let mut scorer = Scorer::new(model, &names).unwrap();
    let alone = scorer.explain(patient).unwrap().alone_risks[0];
    let assessment = scorer.score(patient, Detail::Whole).unwrap();
    let mut expected = String::new();
    for (roi, name) in ["n1", "n2", "n4", "n5", "n6"].into_iter().enumerate() {
        let (risk, flags) = (assessment.risks()[roi], assessment.flags()[roi]);
        let flags = if flags.is_empty() { "none".into() } else { flags.names().collect::<Vec<_>>().join(" ") };
        expected += &format!("{name}  label {}  risk {risk:.3}  flags: {flags}\n", u8::from(risk > 0.5));
    }
    expected += &format!("chance that any is positive: {:.3}\n", assessment.any_positive());

    let c_host = compile_and_link("score_patient_c", &[in_project("examples/c/score_patient.c")]);
    assert_eq!(output_of(Command::new(&c_host).arg(&path)), expected);
    let refusal = Command::new(c_host).arg(in_project("Cargo.toml")).output().unwrap();
    assert!(
        refusal.status.code() == Some(1) && String::from_utf8_lossy(&refusal.stderr).contains("not a roirisk model")
    );

    let cpp_host = compile_and_link("score_patient_cpp", &[in_project("examples/cpp/score_patient.cpp")]);
    let shown = output_of(Command::new(cpp_host).arg(&path));
    assert!(shown.starts_with(&expected) && shown.contains(&format!("n1  risk alone {alone:.3}")), "{shown}");
    assert!(shown.contains("label 0  risk 0.000  flags: known"), "{shown}");
}

#[test]
fn the_connectivity_host_scores_a_subject() {
    // Simulated: in a positive subject, B follows A a little.
    let (rois, mut random) = (["A", "B", "C"], ChaCha8Rng::seed_from_u64(1));
    let mut series_of = |positive: bool| -> Vec<f64> {
        let time_point = |_| {
            let [a, b, c]: [f64; 3] = random.random();
            [a, b + if positive { 0.3 * a } else { 0.0 }, c]
        };
        (0..50).flat_map(time_point).collect()
    };
    let mut connectivity = Connectivity::new(&rois, Transform::FisherZ).unwrap();
    let (names, mut rows) = (connectivity.feature_names().unwrap(), Rows::default());
    for subject in 0..40 {
        rows.values.extend(connectivity.correlate(&series_of(subject % 2 == 1), SeriesOrder::TimeByRoi).unwrap());
        rows.labels.push(Some(subject % 2 == 1));
        rows.patients.push(subject);
    }
    let (model, path) = train_and_save("subjects.model", Schema::new(names.clone()), rows, &quick(Method::LdaBayes));

    let series = series_of(true);
    let patient =
        Patient { features: connectivity.correlate(&series, SeriesOrder::TimeByRoi).unwrap(), ..Patient::default() };
    let risk = Scorer::new(model, &names).unwrap().score(patient, Detail::Risks).unwrap().risks()[0];
    let input = WORK.join("series.txt");
    fs::write(&input, series.chunks(3).map(|row| format!("{} {} {}\n", row[0], row[1], row[2])).collect::<String>())
        .unwrap();
    let host = compile_and_link("score_subject", &[in_project("examples/c/score_subject.c")]);
    let shown = output_of(Command::new(host).arg(path).args(rois).stdin(fs::File::open(input).unwrap()));
    assert_eq!(shown, format!("label {}  risk {risk:.3}\n", u8::from(risk > 0.5)));
}

#[test]
fn a_host_learns_all_from_the_card_and_the_phantom_finds_its_mistake() {
    let (mut rng, mut rows) = (ChaCha8Rng::seed_from_u64(1), Rows::default());
    for row in 0..300 {
        rows.patients.push(row / 3);
        rows.labels.push(Some(rng.random()));
        rows.values.extend([4000.0, 300.0, 9.0].map(|top| top * rng.random::<f64>()));
    }
    let settings = [
        ("maps", "adc, t2"),
        ("segments", "Lesion*"),
        ("split", "yes"),
        ("min volume", "20"),
        ("modality of adc", "MR"),
        ("unit of adc", "um2/s"),
        ("binWidth", "25"),
    ];
    let extractor_settings = settings.map(|(name, value)| (name.into(), value.into())).into();
    let names = ["adc_mean", "t2_original_glcm_Contrast", "psa_max"].map(String::from);
    let schema = Schema { extractor_settings, ..Schema::new(names.into()) };
    let (_, path) = train_and_save("recipe.model", schema, rows, &quick(Method::Lda));
    let host = compile_and_link("recipe", &[in_project("tests/c/recipe.cpp")]);
    let shown = output_of(Command::new(host).arg(path));
    let want = [
        "adc|t2|Lesion*|psa_max|um2/s|1|20",
        "map 'adc' holds the voxels of map 't2'",
        "'min volume' is 7",
        "the model chooses the features",
        "not measured: \"psa_max\"",
    ];
    assert!(
        shown.lines().count() == want.len() && shown.lines().zip(want).all(|(line, words)| line.contains(words)),
        "{shown}"
    );
}

#[test]
fn a_host_passes_levels_by_name_and_gets_intervals_and_explanations() {
    let (mut rng, mut rows) = (ChaCha8Rng::seed_from_u64(1), Rows::default());
    let levels = [&[][..], &[], &["central", "périphérique"], &["left", "right"]];
    for row in 0..400 {
        let (size, zone, side) = (3.0 * rng.random::<f64>(), rng.random_range(0..2), rng.random_range(0..2));
        rows.patients.push(row / 4);
        rows.labels.push(Some(size + (zone + row / 4 % 2) as f64 + 2.0 * rng.random::<f64>() > 3.5));
        rows.values.extend([size, (50 + row / 4 % 23) as f64, level(levels[2][zone]), level(levels[3][side])]);
    }
    let names = ["size", "age", "zone", "side"].map(String::from);
    let levels = levels.map(|own| own.iter().map(ToString::to_string).collect()).into();
    let schema = Schema { levels, ..Schema::new(names.to_vec()) };
    let (model, path) = train_and_save("clinical.model", schema, rows, &quick(Method::Field));

    let features = ["central", "périphérique", "apex"].map(|zone| [1.5, 60.0, level(zone), level("left")]);
    let patient = Patient { features: features.as_flattened(), xyz_mm: None, known: &[Some(true), None, None] };
    let mut scorer = Scorer::new(model, &names).unwrap();
    let got = scorer.score(patient, Detail::Whole).unwrap();
    let line = |roi: usize| {
        let (risk, [low, high]) = (got.risks()[roi], got.intervals()[roi]);
        format!("{risk:.9} {low:.9} {high:.9} {}\n", got.flags()[roi].bits())
    };
    let host = compile_and_link("clinical", &[in_project("tests/c/clinical.cpp")]);
    assert_eq!(output_of(Command::new(host).arg(path)), (0..3).map(line).collect::<String>());
}

fn texts(entries: impl IntoIterator<Item = impl ToString>) -> String {
    entries.into_iter().map(|entry| entry.to_string() + "|").collect()
}

fn numbers(entries: impl IntoIterator<Item = f64>) -> String {
    texts(entries.into_iter().map(|entry| format!("{entry:.9}").to_lowercase()))
}

#[test]
fn the_whole_card_is_read_through_c() {
    let (names, mut rows) = lung_rows(|patient| patient < "LIDC-IDRI-0040");
    // No two counts are equal, so that a mix-up of fields shows.
    rows.labels[..3].fill(None);
    rows.values[3 * names.len()..7 * names.len()].fill(f64::NAN);
    rows.exams = Some((0..rows.labels.len()).map(|row| row / 20).collect());
    let settings = Settings {
        name: "Lungenrundherde, größer".into(),
        version: "2.1".into(),
        intended_use: "a test".into(),
        units: vec![(names[0].clone(), "mm".into())],
        seed: 77,
        operating_point: OperatingPoint::Alpha(0.7),
        selection: Selection::Subsets(vec![("one".into(), names[6..7].to_vec()), ("two".into(), names[..2].to_vec())]),
        ..Settings::default()
    };
    let extractor_settings = vec![("bin width".into(), "25".into())];
    let schema = Schema { classes: ["benign".into(), "malignant".into()], extractor_settings, ..Schema::new(names) };
    let (model, path) = train_and_save("card.model", schema, rows, &settings);

    let card = model.card();
    let (counts, validation) = (card.counts, card.validation.unwrap());
    let features = |field: fn(&FeatureCard) -> f64| numbers(card.features.iter().map(field));
    let sentences = model.agreement().map(|own| own.in_words()).unwrap_or_default();
    let agreement = |figure: fn(Agreement) -> f64| numbers([model.agreement().map_or(f64::NAN, figure)]);
    let fields = [
        (ROIRISK_CARD_NAME, texts([&settings.name])),
        (ROIRISK_CARD_VERSION, texts(["2.1"])),
        (ROIRISK_CARD_INTENDED_USE, texts(["a test"])),
        (ROIRISK_CARD_TRAINED_WITH, texts([roirisk::VERSION])),
        (ROIRISK_CARD_METHOD, texts(["auto"])),
        (ROIRISK_CARD_FINGERPRINT, texts([model.fingerprint()])),
        (ROIRISK_CARD_CLASS, texts(["benign", "malignant"])),
        (ROIRISK_CARD_FEATURE_NAME, texts(["diameter_mm", "volume_mm3"])),
        (ROIRISK_CARD_FEATURE_UNIT, texts(["mm", ""])),
        (ROIRISK_CARD_SETTING_NAME, texts(["bin width"])),
        (ROIRISK_CARD_SETTING_VALUE, texts(["25"])),
        (ROIRISK_CARD_CANDIDATE_NAME, texts(card.candidates.iter().map(|candidate| &candidate.name))),
        (ROIRISK_CARD_SUBSET_NAME, texts(["one", "two"])),
        (ROIRISK_CARD_NOTE, texts(&card.notes)),
        (ROIRISK_CARD_AGREEMENT, texts(&sentences)),
        (ROIRISK_CARD_FEATURE_COUNT, texts([2])),
        (ROIRISK_CARD_SETTING_COUNT, texts([1])),
        (ROIRISK_CARD_CANDIDATE_COUNT, texts([card.candidates.len()])),
        (ROIRISK_CARD_SUBSET_COUNT, texts([2])),
        (ROIRISK_CARD_NOTE_COUNT, texts([card.notes.len()])),
        (ROIRISK_CARD_NEEDS_COORDINATES, texts([u8::from(model.needs_coordinates())])),
        (ROIRISK_CARD_MAX_ROIS, texts([model.max_rois()])),
        (ROIRISK_CARD_PLAIN, texts([0])),
        (ROIRISK_CARD_TRAINING_SEED, texts([77])),
        (ROIRISK_CARD_TRAINING_PATIENTS, texts([counts.patients])),
        (ROIRISK_CARD_TRAINING_EXAMS, texts([counts.exams])),
        (ROIRISK_CARD_TRAINING_ROIS, texts([counts.rois])),
        (ROIRISK_CARD_TRAINING_POSITIVES, texts([counts.positives])),
        (ROIRISK_CARD_TRAINING_UNLABELLED, texts([3])),
        (ROIRISK_CARD_TRAINING_UNMEASURED, texts([4])),
        (ROIRISK_CARD_TRAINING_MOST_ROIS, texts([counts.most_rois])),
        (ROIRISK_CARD_VALIDATION_FOLDS, texts([validation.folds])),
        (ROIRISK_CARD_SUBSET_CHOSEN, texts([0, 1])),
        (ROIRISK_CARD_FEATURE_LEVEL_COUNT, texts([0, 0])),
        (ROIRISK_CARD_FEATURE_PER_PATIENT, texts([0, 0])),
        (ROIRISK_CARD_HAS_INTERVALS, texts([1])),
        (ROIRISK_CARD_AGREEMENT_COUNT, texts([sentences.len()])),
        (ROIRISK_CARD_MAP_COUNT, texts([0])),
        (ROIRISK_CARD_SEGMENT_COUNT, texts([0])),
        (ROIRISK_CARD_FEATURE_SUPPLIED, texts([1, 0])),
        (ROIRISK_CARD_ALPHA, numbers([0.7])),
        (ROIRISK_CARD_PREVALENCE, numbers([card.prevalence()])),
        (ROIRISK_CARD_FEATURE_LOWEST, features(|feature| feature.lowest)),
        (ROIRISK_CARD_FEATURE_MEDIAN, features(|feature| feature.median)),
        (ROIRISK_CARD_FEATURE_HIGHEST, features(|feature| feature.highest)),
        (ROIRISK_CARD_CANDIDATE_LOG_LOSS, numbers(card.candidates.iter().map(|candidate| candidate.log_loss))),
        (ROIRISK_CARD_CANDIDATE_WEIGHT, numbers(card.candidates.iter().map(|candidate| candidate.weight))),
        (ROIRISK_CARD_SUBSET_LOG_LOSS, numbers(card.subsets.iter().map(|subset| subset.log_loss))),
        (ROIRISK_CARD_VALIDATION_SENSITIVITY, numbers([validation.sensitivity])),
        (ROIRISK_CARD_VALIDATION_SPECIFICITY, numbers([validation.specificity])),
        (ROIRISK_CARD_VALIDATION_AUC, numbers([validation.auc])),
        (ROIRISK_CARD_VALIDATION_LOG_LOSS, numbers([validation.log_loss])),
        (ROIRISK_CARD_VALIDATION_PREVALENCE_LOG_LOSS, numbers([validation.prevalence_log_loss])),
        (ROIRISK_CARD_VALIDATION_BRIER, numbers([validation.brier])),
        (ROIRISK_CARD_VALIDATION_CALIBRATION_SLOPE, numbers([validation.calibration_slope])),
        (ROIRISK_CARD_AGREEMENT_PATIENT, agreement(|own| own.patient)),
        (ROIRISK_CARD_AGREEMENT_SPATIAL, agreement(|own| own.spatial)),
        (ROIRISK_CARD_AGREEMENT_RANGE, agreement(|own| own.range_mm)),
        (ROIRISK_CARD_AGREEMENT_ALIKE, agreement(|own| own.alike)),
        (ROIRISK_CARD_SPLIT, texts(["nan"])),
        (ROIRISK_CARD_MIN_VOLUME, texts(["nan"])),
    ];
    let filled = fields.iter().filter(|(_, entries)| !entries.is_empty());
    let expected: String = filled.map(|(field, entries)| format!("{entries}{field}\n")).collect();
    assert_eq!(output_of(promises("print-card").arg(path)), expected);
}
