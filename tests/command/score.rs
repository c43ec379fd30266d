//! What `score` prints.

use crate::support::{Folder, Grid};
use std::io::Read;

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64]) {
    assert_eq!(got.len(), expected.len());
    assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{got:?} is not {expected:?}");
}

#[test]
fn risks_are_the_scorers_to_the_last_bit_and_in_the_order_of_the_rows() {
    use roirisk::score::{Detail, Scorer};
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let model = roirisk::file::read(&folder.path("clean.model")).unwrap();
    let mut scorer = Scorer::new(model.into(), &["flow", "volume"]).unwrap();
    let values: Vec<f64> =
        clean.numbers("flow").into_iter().zip(clean.numbers("volume")).flat_map(<[_; 2]>::from).collect();
    let mut risks = Vec::new();
    for features in values.chunks(6) {
        let patient = roirisk::cohort::Patient { features, ..Default::default() };
        risks.extend_from_slice(scorer.score(patient, Detail::Risks).unwrap().risks());
    }
    // All first ROIs, then all second ones, and so on.
    let order = || (0..3).flat_map(|roi| (roi..72).step_by(3));
    let mixed = clean.rows(order()).map("label", |_, _| "never read".into());
    let scored = folder.score(mixed.csv(), "--threads 3").grid();
    assert_eq!(scored.0[0], ["patient", "roi", "label", "risk", "expected_loss", "risk_error", "flags"]);
    assert_eq!((scored.column("patient"), scored.column("roi")), (mixed.column("patient"), mixed.column("roi")));
    assert_eq!(scored.numbers("risk"), order().map(|row| risks[row]).collect::<Vec<_>>());
    assert_eq!(scored.numbers("risk_error"), [0.0; 72]);
}

#[test]
fn alpha_moves_the_labels_and_prevalence_the_odds() {
    let (folder, clean) = (Folder::trained(), Grid::cohort().csv());
    let scored = folder.score(&clean, "--alpha 0.8").grid();
    let risks = scored.numbers("risk");
    assert!(risks.iter().any(|risk| (0.2..0.5).contains(risk)));
    assert_eq!(scored.numbers("label"), risks.iter().map(|risk| f64::from(*risk > 0.2)).collect::<Vec<_>>());
    let losses: Vec<f64> = risks.iter().map(|risk| (0.8 * risk).min(0.2 * (1.0 - risk))).collect();
    assert_close(&scored.numbers("expected_loss"), &losses);
    let alone = |prevalence| folder.score(&clean, &format!("--row-per-patient --prevalence {prevalence}")).grid();
    let expected: Vec<f64> = alone(0.5).numbers("risk").iter().map(|risk| risk / (risk + 9.0 * (1.0 - risk))).collect();
    assert_close(&alone(0.1).numbers("risk"), &expected);
    for options in ["--alpha 1.5", "--prevalence 0", "--engine fast", "--per-patient --explain"] {
        folder.score(&clean, options).fails(2, &["--"]);
    }
}

#[test]
fn the_flags_of_measuring_reach_the_reader() {
    let flags = ["encloses overlaps", "nested overlaps", ""];
    let (folder, table) =
        (Folder::trained(), Grid::cohort().rows(0..3).with("roi_flags", |row| flags[row].into()).csv());
    assert_eq!(folder.score(&table, "").says(&["enclose another", "row 2"]).grid().column("flags"), flags);
    assert_eq!(folder.score(&table, "--per-patient").grid().column("flags"), ["encloses overlaps nested"]);
}

#[test]
fn one_patient_needs_no_identifiers() {
    let (folder, one) = (Folder::trained(), Grid::cohort().rows(0..3));
    let bare = one.clone().without(&["patient", "roi"]).csv();
    folder.score(&bare, "").refuses(&["--patient", "--one-patient"]);
    let scored = folder.score(&bare, "--one-patient").grid();
    folder.score(Grid::cohort().csv(), "--one-patient").refuses(&["second patient"]);
    assert_eq!(scored.column("risk"), folder.score(one.csv(), "").grid().column("risk"));
    assert_eq!(scored.column("roi"), ["1", "2", "3"]);
    assert_eq!(folder.score(one.rows(0..0).csv(), "").grid().0.len(), 1);
}

#[test]
fn patient_results_explanations_and_biopsies_agree_with_conditioning() {
    let (folder, pair) = (Folder::trained(), Grid::cohort().rows(3..5));
    let given = |known: [&str; 2]| folder.score(pair.clone().with("known", |row| known[row].into()).csv(), "").grid();
    let scored = folder.score(pair.csv(), "--biopsy-value --explain=5").grid();
    let (first, if_no, if_yes) = (scored.numbers("risk")[0], given(["0", ""]), given(["yes", "NA"]));
    assert_eq!((if_yes.numbers("risk")[0], if_yes.column("flags")[0].as_str()), (1.0, "known"));
    let (low, high) = (if_no.numbers("risk")[1], if_yes.numbers("risk")[1]);
    let joint = [(1.0 - first) * (1.0 - low), (1.0 - first) * low, first * (1.0 - high), first * high];

    let whole = folder.score(pair.csv(), "--per-patient").grid();
    let counts: Vec<f64> = whole.column("count_distribution")[0].split(' ').map(|cell| cell.parse().unwrap()).collect();
    assert_close(&counts, &[joint[0], joint[1] + joint[2], joint[3]]);
    assert_close(&whole.numbers("any_positive"), &[1.0 - joint[0]]);
    assert_close(&whole.numbers("expected_positives"), &[counts[1] + 2.0 * counts[2]]);
    let best = (0..4).max_by(|&a, &b| joint[a].total_cmp(&joint[b])).unwrap();
    assert_eq!(whole.column("most_probable_positives"), [["", "r1", "r0", "r0 | r1"][best]]);

    let loss = |grid: &Grid| grid.numbers("expected_loss").iter().sum::<f64>();
    let fall = loss(&scored) - first * loss(&if_yes) - (1.0 - first) * loss(&if_no);
    assert_close(&scored.numbers("biopsy_value")[..1], &[fall]);
    assert_close(&scored.numbers("risk_alone"), &folder.score(pair.csv(), "--row-per-patient").grid().numbers("risk"));
    let parts = ["baseline", "1", "2", "rest", "others"].map(|part| scored.numbers(&format!("log_odds_{part}"))[0]);
    assert_close(&[1.0 / (1.0 + (-parts.iter().sum::<f64>()).exp())], &[first]);
    assert_eq!(scored.numbers("value_1")[0], pair.numbers(&scored.column("driver_1")[0])[0]);
    assert!(scored.numbers("log_odds_1")[0].abs() > scored.numbers("log_odds_2")[0].abs());
    folder.score(pair.with("biopsy", |_| "benign".into()).csv(), "--known biopsy").partly(&["row 2", "benign"]);
}

#[test]
fn an_roi_with_nothing_measured_never_looks_benign() {
    let folder = Folder::trained();
    folder.run("train clean.csv -o clean.model --method shared --no-validation").succeeds();
    let table = Grid::cohort().rows(3..6).set("flow", 0, "").set("volume", 0, "NaN").set("flow", 1, "NA").csv();
    let scored = folder.score(&table, "").says(&["1 unmeasured"]).grid();
    assert_eq!(scored.0[1][2..5], ["", "", ""]);
    assert!(scored.column("flags")[0].contains("unmeasured"));
    assert_eq!(scored.column("flags")[1..], ["missing-values", ""]);
    assert_eq!(folder.score(&table, "--per-patient").grid().0[1][2..4], ["", ""]);
}

#[test]
fn the_approximate_engine_follows_its_seed() {
    let (folder, table) = (Folder::trained(), Grid::cohort().rows(0..18).without(&["patient", "roi"]).csv());
    let score = |options: &str| folder.score(&table, &format!("--one-patient --engine {options}")).grid();
    let (exact, sampled) = (score("exact"), score("approximate --seed 1"));
    assert_eq!(sampled, score("approximate --seed 1"));
    assert_ne!(sampled, score("approximate --seed 2"));
    assert!(exact.numbers("risk").iter().zip(sampled.numbers("risk")).all(|(a, b)| (a - b).abs() < 0.05));
}

#[test]
fn a_fault_of_the_whole_table_stops_everything() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    folder.score(clean.without(&["flow"]).csv(), "").refuses(&["lacks", "flow"]);
    folder.run("score clean.csv clean.model").refuses(&["clean.csv", "model"]);
    folder.run("score clean.model absent.csv").refuses(&["absent.csv"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::trained();
    folder.write("long.csv", format!("flow,volume\n{}", "0.5,3100\n".repeat(20_000)));
    let mut child = folder.command("score clean.model long.csv --row-per-patient").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}
