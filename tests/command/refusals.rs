//! An exam that cannot be scored stops no other, and never looks scored.

use crate::support::{Folder, Grid};

/// A model that needs positions, and holds fewer ROIs than a table may.
fn spatial() -> Folder {
    let folder = Folder::trained();
    let method = "--method separable --plain --correlation exponential --rho 5";
    folder.run(&format!("train clean.csv -o clean.model --no-validation {method}")).succeeds();
    folder
}

#[test]
fn each_fault_refuses_its_exam_alone_and_is_named() {
    let (folder, clean) = (spatial(), Grid::cohort().with("known", |_| String::new()).with("exam", |_| "a".into()));
    let faults = [
        ("flow", "high", "\"high\" is not a number"),
        ("flow", "-inf", "infinite"),
        ("volume", "3e9", "volume"),
        ("volume", "1e200", "volume"),
        ("flow", "", "missing"),
        ("y", "", "coordinate is missing"),
        ("z", "left", "\"left\" is not a number"),
        ("known", "benign", "no class"),
        ("roi", "r0", "this ROI already"),
        ("exam", "", "rows without"),
    ];
    // Every other patient has a fault in its second ROI. The patients' rows are then interleaved.
    let spoil =
        |table: Grid, (index, (column, cell, _)): (usize, &(&str, &str, &str))| table.set(column, 6 * index + 1, cell);
    let spoilt = faults.iter().enumerate().fold(clean.clone(), spoil);
    let order: Vec<usize> = (0..3).flat_map(|roi| (roi..72).step_by(3)).collect();
    let is_refused = |row: usize| order[row] < 6 * faults.len() && order[row] % 6 < 3;
    for options in ["--threads 1", "--threads 4 --explain --biopsy-value"] {
        let expected = folder.score(clean.rows(order.clone()).csv(), options).grid();
        let run = folder.score(spoilt.rows(order.clone()).csv(), options);
        for (index, (.., cause)) in faults.iter().enumerate() {
            let place = format!("new.csv, row {}", 26 + 2 * index);
            let line = run.err.lines().find(|line| line.starts_with(&format!("error: {place}")));
            assert!(line.is_some_and(|line| line.contains(cause)), "{place}, {cause}:\n{}", run.err);
        }
        let scored = run.partly(&["refused 11 of 25 exams"]);
        assert_eq!(scored.0.len(), expected.0.len());
        for (row, (got, expected)) in scored.0[1..].iter().zip(&expected.0[1..]).enumerate() {
            match is_refused(row) {
                true => assert_eq!(got[3..].concat(), "refused", "{got:?}"),
                false => assert_eq!(got, expected),
            }
        }
    }
}

#[test]
fn a_refused_exam_has_no_patient_results() {
    let (folder, clean) = (Folder::trained(), Grid::cohort().rows(0..9));
    let expected = folder.score(clean.csv(), "--per-patient").grid();
    let scored = folder.score(clean.set("flow", 0, "?").set("volume", 8, "3e9").csv(), "--per-patient");
    let scored = scored.partly(&["row 2", "row 10", "refused 2 of 3 exams"]);
    assert_eq!(scored.0[1], ["p0", "3", "", "", "", "", "refused"]);
    assert_eq!((&scored.0[2], &scored.0[3][1..]), (&expected.0[2], &scored.0[1][1..]));
}

#[test]
fn too_many_rois_refuse_one_exam() {
    let folder = spatial();
    let crowd: String = (0..5_001).map(|roi| format!("crowd,r{roi},{roi},0,0,0,0.5,3000\n")).collect();
    let scored = folder.score(Grid::cohort().csv() + &crowd, "").partly(&["row 74", "5001 ROIs", "refused 1 of 25"]);
    assert_eq!(scored.column("risk").iter().position(String::is_empty), Some(72));
    assert_eq!(scored.column("flags")[72..], ["refused"; 5_001]);
}

#[test]
fn a_row_that_could_be_anyones_stops_everything() {
    Folder::trained().score(Grid::cohort().set("patient", 4, "").csv(), "").refuses(&["row 6", "patient is missing"]);
}

#[test]
fn a_saved_model_gets_no_figures_while_it_refuses_an_exam() {
    let folder = Folder::trained();
    folder.write(
        "new.csv",
        Grid::cohort().map("volume", |row, cell| format!("{cell}e{}", 6 * usize::from(row >= 66))).csv(),
    );
    folder.run("evaluate new.csv --model clean.model").refuses(&["new.csv, row 68", "refuses 2 of 24 exams"]);
}

#[test]
fn an_enclosing_roi_takes_no_part() {
    let (folder, lesions) = (spatial(), Grid::cohort());
    let organ = |patient: &str| format!("encloses overlaps,{patient},organ,,,,organ,inf,large\n");
    let text = lesions.clone().with("roi_flags", |_| String::new()).csv();
    let (header, rows) = text.split_once('\n').unwrap();
    let table = format!("{header}\n{}{rows}{}", organ("p0"), organ("alone"));

    let scored = folder.score(&table, "--explain").says(&["get no risk: 2", "row 2"]).grid();
    assert_eq!(scored.0[1][2..].concat(), "encloses overlaps");
    assert_eq!(scored.rows(1..73), folder.score(lesions.csv(), "--explain").grid());
    let [whole, expected] = [&table, &lesions.csv()].map(|table| folder.score(table, "--per-patient").grid());
    assert_eq!(whole.0[1][..6], expected.0[1][..6]);
    assert_eq!(whole.0[25], ["alone", "0", "", "", "", "", "encloses overlaps"]);

    let folder = Folder::trained();
    folder.train(&table, "").succeeds().says(&["are left out", ": 2, the first in new.csv, row 2"]);
    let [new, clean] = ["new.model", "clean.model"].map(|model| folder.card(model));
    assert_eq!((&new["posterior"], &new["counts"]["unlabelled"]), (&clean["posterior"], &2.into()));
}
