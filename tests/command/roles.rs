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
fn a_grade_is_cut_in_two() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let graded = |no: [&'static str; 2], yes: [&'static str; 2]| {
        clean.clone().map("label", move |row, cell| if cell == "1" { yes } else { no }[row % 2].into())
    };
    let biopsied =
        |cell: &'static str| clean.clone().with("known", move |row| if row == 0 { cell } else { "" }.into()).csv();
    let expected = folder.score(biopsied("1"), "").grid().column("risk");
    for (no, yes, options, known) in [
        (["0", "1"], ["2", "4"], "--positive 2,3,4,5", "5"),
        (["0", "1"], ["2", "2"], "--positive 2", "2"),
        (["benign", "GG1"], ["GG2", "GG3"], "--positive gg3,GG2", "GG2"),
        (["0", "9"], ["1", "1"], "--positive 1 --negative 0,9", "1"),
        (["cyst", "cyst"], ["cancer,NOS", "cancer,NOS"], "--positive cancer,NOS", "cancer,NOS"),
    ] {
        folder.train(graded(no, yes).csv(), options).succeeds();
        folder.write("new.csv", biopsied(known));
        assert_eq!(folder.run("score new.model new.csv").grid().column("risk"), expected, "{options}");
    }
    folder
        .train(graded(["0", "1"], ["2", "4"]).csv(), "--positive 4,2")
        .says(&["labels are 2, 4, and the negative ones 0, 1"]);
    assert_eq!(folder.card("new.model")["classes"]["positive"], "2|4");
    folder.run("evaluate new.csv --model new.model --resamples 0").succeeds();
    // A code for "unknown", or a slip of the pen, is no negative.
    for (no, yes, positive) in
        [(["0", "9"], ["1", "2"], "1,2"), (["0", "-1"], ["1", "1"], "1"), (["no", "cancr"], ["cancer"; 2], "cancer")]
    {
        folder.train(graded(no, yes).csv(), &format!("--positive {positive}")).refuses(&["--negative"]);
    }
    folder.train(graded(["0", "9"], ["1", "1"]).csv(), "--positive 1 --negative 0").refuses(&["\"9\" is no class"]);
}

#[test]
fn a_name_may_hold_commas_or_be_absent() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let table = clean.clone().with("S(2,0)Texture", |row| format!("{}.5", row * 7 % 11)).csv();
    for options in ["--drop S(2,0)Texture", "--drop S(2,0)*"] {
        folder.trains_as_clean(&table, options).says(&["dropped): S(2,0)Texture"]);
    }
    folder.train(&table, "--features flow,S(2,0)Texture,volume").says(&["Features (3): flow, S(2,0)Texture, volume"]);
    let nameless = clean.rename("patient", "").csv();
    folder.train(&nameless, "").refuses(&["no name", "\"column 1\""]);
    let named = folder.command("score clean.model new.csv --patient").arg("column 1").output().unwrap();
    assert_eq!(crate::support::Run::from(named).grid(), folder.run("score clean.model clean.csv").grid());
}

#[test]
fn a_stray_column_shows_among_many() {
    let folder = Folder::new();
    let add = |table: Grid, index: usize| {
        let name = if index == 30 { "node_label".into() } else { format!("original_glcm_F{index}") };
        table.with(&name, |row| format!("{}.5", (row + 3) * (index + 7) % 101))
    };
    folder.write("wide.csv", (0..61).fold(Grid::cohort(), add).csv());
    let run = folder.run("train wide.csv -o model --method lda --no-validation").succeeds();
    run.says(&["Features (63): original_glcm_* (60), node_label, flow, volume"]);
}

#[test]
fn advice_names_only_the_options_of_its_command() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    folder.run("train clean.csv -o spatial.model --method separable --plain --correlation exponential --rho 9 --no-validation").succeeds();
    let spoilt = [
        clean.clone().without(&["patient"]),
        clean.clone().without(&["z"]),
        clean.clone().without(&["flow", "volume"]),
        clean.clone().set("y", 2, ""),
        clean.clone().set("flow", 2, "?"),
        clean.set("roi", 1, "r0"),
    ];
    for command in ["train -o new.model", "score spatial.model", "evaluate", "plan --pilot"] {
        let help = folder.run(&format!("{} --help", command.split(' ').next().unwrap())).out;
        for table in &spoilt {
            folder.write("new.csv", table.csv());
            let run = folder.run(&format!("{command} new.csv"));
            assert_eq!(run.code, Some(1), "{}", run.err);
            let words = run.err.split(|c: char| !c.is_alphabetic() && c != '-');
            for option in words.filter(|word| word.starts_with("--")) {
                assert!(help.split_whitespace().any(|word| word == option), "{command} advises {option}");
                assert!(!command.starts_with("plan") || option != "--features");
            }
        }
    }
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
