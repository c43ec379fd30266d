//! What each column is taken for.

use crate::support::{Folder, Grid, QUICK};

#[test]
fn the_patient_is_never_guessed() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let renamed = clean.clone().rename("patient", "case").csv();
    folder.train(&renamed, "").refuses(&["--patient", "case"]);
    folder.score(&renamed, "").refuses(&["--patient"]);
    folder.trains_as_clean(&renamed, "--patient CASE");
    folder.trains_as_clean(clean.clone().rename("patient", "subject").csv(), "");
    for (cell, cause) in [("", "missing"), ("NA", "missing"), ("P1", "letter case"), ("1.23457E+15", "rounded")] {
        let table = clean.clone().set("patient", 4, cell).csv();
        folder.train(&table, "").refuses(&["row 6", cause]);
        folder.score(&table, "").objects(&["row 6", cause]);
    }
}

#[test]
fn bookkeeping_columns_are_no_features() {
    let folder = Folder::trained();
    let labels = Grid::cohort().column("label");
    let table = Grid::cohort()
        .with("known", |row| labels[row].clone())
        .with("PatientID", |row| (row / 3 * 17 % 100).to_string())
        .with("lesion_no", |row| (row % 3).to_string())
        .with("scan date", |row| (20260101 + row * 7 % 28).to_string())
        .with("serial", |row| (100 + row + row / 30).to_string())
        .with("shuffled", |row| (row * 31 % 73).to_string())
        .with("Unnamed: 0", |row| (row * row).to_string())
        .with("unused", |_| "NA".into());
    let reasons =
        ["role): known", "identifier): scan date, lesion_no, PatientID", "rows): shuffled, serial", "empty): unused"];
    folder.trains_as_clean(table.csv(), "").says(&["Features (2): flow, volume"]).says(&reasons);
    folder.train(table.csv(), "--features flow,lesion_no").succeeds().says(&["Features (2): flow, lesion_no"]);
    for name in ["known", "label", "patient"] {
        folder.train(table.csv(), &format!("--features flow,{name}")).refuses(&[name, "cannot be a feature"]);
    }
    let texture = Grid::cohort().rename("flow", "original_glcm_Id");
    folder.train(texture.csv(), "").succeeds().says(&["Features (2)"]);
}

#[test]
fn features_are_selected_and_dropped_by_name_or_pattern() {
    let folder = Folder::trained();
    let table = Grid::cohort().with("t2_mean", |row| format!("{}.5", row * 7 % 11)).csv();
    folder.trains_as_clean(&table, "--drop T2_*").says(&["dropped): t2_mean"]);
    folder.trains_as_clean(&table, "--features f*w,VOLUME").says(&["not selected): t2_mean"]);
    folder.train(&table, "--drop t1_*").refuses(&["--drop", "t1_*"]);
    folder.train(&table, "--drop flow,volume,t2*").refuses(&["no feature"]);
}

#[test]
fn a_label_is_plain_or_named_by_the_user() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let expected = folder.score(clean.csv(), "").grid();
    let spelled =
        |no: &'static str, yes: &'static str| move |_, cell: &str| if cell == "1" { yes } else { no }.to_owned();
    for (no, yes, option) in [("No", "Yes", ""), ("FALSE", "TRUE", ""), ("2", "1", "1"), ("benign", "Met", "met")] {
        let table = clean.clone().map("label", spelled(no, yes)).csv();
        if !option.is_empty() {
            folder.train(&table, "").refuses(&[no, yes, "--positive"]);
            folder.train(&table, "--positive other").refuses(&["other", no, yes]);
        }
        let option = if option.is_empty() { String::new() } else { format!("--positive {option}") };
        folder.train(&table, &option).succeeds();
        assert_eq!(folder.run("score new.model clean.csv").grid(), expected.clone().map("label", spelled(no, yes)));
    }
    folder.train(clean.clone().set("label", 9, "2").csv(), "").refuses(&["row 11", "third class"]);
    folder.train(clean.clone().map("label", |_, _| "1".into()).csv(), "").refuses(&["one class"]);
    folder.train(clean.clone().without(&["label"]).csv(), "").refuses(&["--label,", "--labels"]);
    let outcome = clean.clone().rename("label", "outcome").with("label", |row| (row % 2).to_string());
    folder.trains_as_clean(outcome.csv(), "--label outcome");
    folder.train(clean.set("label", 0, "").set("label", 7, "NA").csv(), "").succeeds();
    assert_eq!(folder.card("new.model")["counts"]["unlabelled"], 2);
}

#[test]
fn labels_are_joined_from_another_table() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let measured = clean.clone().without(&["label"]).csv();
    let labels = clean.rows((0..72).rev()).without(&["x", "y", "z", "flow", "volume"]);
    folder.write("labels.csv", labels.joined(';').to_uppercase());
    folder.trains_as_clean(&measured, "--labels labels.csv");
    folder.write("labels.csv", labels.clone().set("roi", 0, "r9").csv());
    let unmatched = ["new.csv matched none in labels.csv: 73", "labels.csv matched none in new.csv: 2"];
    folder.train(&measured, "--labels labels.csv").succeeds().says(&unmatched);
    assert_eq!(folder.card("new.model")["counts"]["unlabelled"], 1);
    folder.write("labels.csv", labels.csv() + "p0,r0,0\n");
    folder.train(&measured, "--labels labels.csv").refuses(&["labels.csv, row 74", "row 73"]);
    // A patient's diagnosis is not the label of each of their ROIs.
    folder.write("labels.csv", labels.rows((0..72).step_by(3)).without(&["roi"]).csv());
    folder.train(&measured, "--labels labels.csv").refuses(&["new.csv, row 3", "--roi"]);
    folder.write("labels.csv", labels.map("patient", |_, cell| format!("0{cell}")).csv());
    folder.train(&measured, "--labels labels.csv").refuses(&["no row", "leading zeros"]);
}

#[test]
fn several_tables_are_one_cohort() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let mut second = clean.rows(30..72).with("remark", |_| "seen".into());
    second.0.iter_mut().for_each(|row| row.reverse());
    folder.write("a.csv", clean.rows(0..30).csv());
    let train = |second: &Grid| {
        folder.write("b.csv", second.joined('\t'));
        folder.run(&format!("train a.csv b.csv -o new.model --no-validation {QUICK}"))
    };
    train(&second).succeeds();
    assert!(folder.read("new.model") == folder.read("clean.model"));
    train(&second.clone().without(&["flow"])).refuses(&["b.csv lacks", "flow"]);
    train(&second.set("flow", 1, "?")).refuses(&["b.csv, row 3", "flow"]);
    train(&clean.rows(29..72)).refuses(&["b.csv, row 2", "a.csv, row 31"]);
}

#[test]
fn exams_are_scored_apart_and_an_roi_is_not_repeated_in_one() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let twice = clean.clone().map("patient", |row, _| format!("p{}", row / 6));
    folder.train(twice.csv(), "").refuses(&["row 5", "row 2", "--exam"]);
    let exams = twice.with("exam", |row| (row / 3 % 2).to_string());
    let scored = folder.score(exams.csv(), "").grid();
    assert_eq!(scored.column("exam"), exams.column("exam"));
    assert_eq!(scored.column("risk"), folder.score(clean.csv(), "").grid().column("risk"));
    folder.train(exams.csv(), "").succeeds();
    let counts = &folder.card("new.model")["counts"];
    assert_eq!((&counts["patients"], &counts["exams"]), (&12.into(), &24.into()));
    folder.score(exams.set("exam", 1, "").csv(), "").partly(&["row 3", "exam"]);
}

#[test]
fn coordinates_are_whole_or_absent() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let flat = clean.clone().without(&["z"]).csv();
    folder.train(&flat, "").refuses(&["only x, y", "--xyz", "--no-coordinates"]);
    folder.train(&flat, "--no-coordinates").succeeds().says(&["Features (2)"]);
    folder.train(&flat, "--xyz x,y").succeeds().says(&["coordinates = x, y"]);
    let gap = clean.clone().set("y", 3, "").csv();
    folder.train(&gap, "").refuses(&["row 5", "\"y\"", "--no-coordinates"]);
    // This model needs none.
    folder.score(&gap, "").succeeds();
    let spatial = "--method separable --plain --correlation exponential --rho 20 --no-validation";
    folder.run(&format!("train clean.csv -o clean.model {spatial}")).succeeds();
    folder.score(&gap, "").partly(&["row 5", "\"y\""]);
    folder.score(clean.clone().without(&["x", "y", "z"]).csv(), "").refuses(&["needs coordinates"]);
    let expected = folder.score(clean.csv(), "").grid();
    assert_eq!(folder.score(clean.rename("x", "left").csv(), "--xyz left,y,z").grid(), expected);
}

#[test]
fn a_patient_in_two_groups_is_refused() {
    let folder = Folder::trained();
    let sites = Grid::cohort().with("hospital", |row| (row / 12).to_string());
    folder.train(sites.csv(), "--group hospital").succeeds().says(&["Features (2)", "group = hospital"]);
    folder.train(sites.set("hospital", 1, "5").csv(), "--group hospital").refuses(&["row 3", "two groups"]);
}
