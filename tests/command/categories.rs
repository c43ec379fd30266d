//! Text as a feature.

use crate::support::{Folder, Grid, Run};

fn clinical() -> Grid {
    let labels = Grid::cohort().column("label");
    let leans = move |row: usize, period: usize| (labels[row] == "1") != row.is_multiple_of(period);
    Grid::cohort()
        .with("zone", |row| if leans(row, 5) { "PZ" } else { "TZ" }.into())
        .with("spiculated", |row| if leans(row, 4) { "TRUE" } else { "FALSE" }.into())
        .with("reading", |row| format!("PI-RADS {}", 2 + row % 2 + usize::from(leans(row, 7))))
        .with("stage", |row| ["2", "3a", "3b"][row / 3 % 3].into())
}

fn train(folder: &Folder, table: &Grid, options: &str) -> Run {
    folder.write("new.csv", table.csv());
    folder.run(&format!("train new.csv -o new.model --method additive --no-validation {options}"))
}

fn trained() -> Folder {
    let folder = Folder::new();
    let levels =
        "stage (2, 3a, 3b), reading (PI-RADS 2, PI-RADS 3, PI-RADS 4), spiculated (FALSE, TRUE), zone (PZ, TZ)";
    train(&folder, &clinical(), "").succeeds().says(&[levels]);
    folder.write("clean.model", folder.read("new.model"));
    folder
}

#[test]
fn a_level_goes_by_its_name_in_any_letter_case() {
    let folder = trained();
    let expected = folder.score(clinical().csv(), "").grid();
    let respelled = clinical()
        .map("zone", |row, cell| if row > 9 { format!(" {} ", cell.to_lowercase()) } else { cell.into() })
        .map("spiculated", |row, cell| if row > 9 { if cell == "TRUE" { "yes" } else { "no" } } else { cell }.into())
        .map("stage", |_, cell| cell.replace('2', "2.0"));
    assert_eq!(folder.score(respelled.csv(), "").grid(), expected);
    train(&folder, &respelled, "").succeeds();
    assert_eq!(folder.run("score new.model new.csv").grid(), expected);
    // A patient whose cells are all numbers, and who has only some of the levels.
    assert_eq!(folder.score(clinical().rows(0..3).csv(), "").grid(), expected.rows(0..3));
    let [peripheral, transition] =
        ["PZ", "TZ"].map(|zone| folder.score(clinical().set("zone", 0, zone).csv(), "").grid().numbers("risk")[0]);
    assert!(peripheral > transition);
}

#[test]
fn an_unseen_level_is_flagged_and_taken_as_missing() {
    let folder = trained();
    let missing = folder.score(clinical().set("zone", 1, "n/a").csv(), "").grid();
    for cell in ["CZ", "1"] {
        let scored =
            folder.score(clinical().set("zone", 1, cell).csv(), "").says(&["never saw", cell, "knows PZ, TZ"]).grid();
        assert_eq!(scored.column("risk"), missing.column("risk"));
        assert!(scored.column("flags")[1].contains("unseen-level"));
    }
    folder.score(clinical().without(&["zone"]).csv(), "").refuses(&["lacks", "zone"]);
}

#[test]
fn identifiers_paths_dates_and_free_text_stay_out_and_are_listed() {
    let folder = trained();
    let table = clinical()
        .with("who", |row| format!("Person {}", row / 3))
        .with("token", |row| format!("a{row}"))
        .with("seen", |row| if row % 9 == 0 { format!("looks much like case {row}") } else { "nothing".into() })
        .with("comment", |row| ["fine", "blurred"][row % 2].into())
        .with("site", |row| ["north", "south"][row / 36].into())
        .with("scanned", |row| ["2026-03-01", "1/4/2026", "2 May 2026"][row / 24].into())
        .with("image", |row| ["a.nii.gz", "/data/b"][row / 36].into())
        .with("modality", |_| "MR".into());
    let left = [
        "throughout): modality",
        "paths): image",
        "dates): scanned",
        "identifier): site",
        "text): comment, seen, token, who",
    ];
    train(&folder, &table, "").succeeds().says(&left);
    assert!(folder.read("new.model") == folder.read("clean.model"));
    train(&folder, &table, "--categories site").succeeds().says(&["site (north, south)"]);
}

#[test]
fn numbers_with_a_stray_word_are_no_category_unless_the_user_says_so() {
    let folder = Folder::new();
    let mostly_words = Grid::cohort().map("flow", |row, cell| if row % 3 == 0 { cell } else { "pending" }.into());
    train(&folder, &mostly_words, "").refuses(&["row 3", "\"flow\"", "\"pending\""]);
    let graded = Grid::cohort().with("grade", |row| if row == 5 { "3a".into() } else { (1 + row % 4).to_string() });
    train(&folder, &graded, "").refuses(&["row 7", "\"3a\"", "--categories"]);
    train(&folder, &graded, "--categories grade").succeeds().says(&["grade (1, 2, 3, 4, 3a)"]);
}

#[test]
fn studies_take_categories() {
    let folder = trained();
    let figures =
        folder.run("evaluate new.csv --method additive --describe --resamples 0 --report report.html").succeeds().out;
    let (zones, labels) = (clinical().column("zone"), clinical().column("label"));
    let count = zones.iter().zip(&labels).filter(|own| own.0 == "PZ" && own.1 == "1").count();
    assert!(figures.contains(&format!("feature zone=PZ,positives,,{count},")), "{figures}");
    assert!(String::from_utf8(folder.read("report.html")).unwrap().contains(&format!("PZ: {count}")));
    assert!(folder.run("plan --pilot new.csv").succeeds().out.contains("\nfeatures,8,"));
}
