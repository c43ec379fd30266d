//! `--missing`

use crate::support::{Folder, Grid};

const METHOD: &str = "--method lda --no-validation";

#[test]
fn a_declared_code_is_an_empty_cell_however_it_is_printed() {
    let cases: [(&str, &[&str]); 6] = [
        ("-999", &["-999", "-999.0", "-9.99e2", "−999"]),
        ("-999.9", &["-999.9", "-999.900024", "-999.9000244140625"]),
        ("3.4e38", &["3.4e38", "3.40282E+38", "3.4028235e38", "340282346638528859811704183484516925440"]),
        ("3.4028235e38 --missing -3.4e38", &["3.4e38", "-3.403e38"]),
        ("1.8e308", &["1.7976931348623157e308", "1.79769313486232e308"]),
        ("n.d. --missing 9999 --missing ?", &["N.D.", "9999", "?"]),
    ];
    let folder = Folder::new();
    for (code, cells) in cases {
        let with = |cells: &[&str]| {
            let cell =
                |row: usize, cell: &str| if row % 7 == 3 { cells[row / 7 % cells.len()] } else { cell }.to_owned();
            Grid::cohort().map("flow", cell).csv()
        };
        folder.write("coded.csv", with(cells));
        folder.write("empty.csv", with(&[""]));
        folder.run(&format!("train empty.csv -o empty.model {METHOD}")).succeeds();
        folder.run(&format!("train coded.csv -o coded.model {METHOD} --missing {code}")).succeeds();
        assert!(folder.read("coded.model") == folder.read("empty.model"), "{code}");
        for command in ["score empty.model", "evaluate --resamples 0 --model empty.model"] {
            let coded = folder.run(&format!("{command} coded.csv --missing {code}")).grid();
            assert_eq!(coded, folder.run(&format!("{command} empty.csv")).grid(), "{code}");
        }
    }
    folder.run("score empty.model coded.csv --missing -999,9999").fails(2, &["--missing", "each code by itself"]);
}

#[test]
fn the_marks_of_other_programs_need_no_declaring() {
    let folder = Folder::new();
    folder.write("clean.csv", Grid::cohort().csv());
    folder.run(&format!("train clean.csv -o clean.model {METHOD}")).succeeds();
    let scored = |cell: &str| folder.score(Grid::cohort().set("flow", 3, cell).csv(), "").grid();
    for mark in ["n/a", "N/A", "#N/A", "#NULL!", "NULL", "null", ".", "<NA>"] {
        assert_eq!(scored(mark), scored(""), "{mark}");
    }
}

#[test]
fn a_code_leaves_identifiers_classes_near_values_and_ordinary_positions_alone() {
    let folder = Folder::new();
    let table =
        Grid::cohort().map("patient", |row, _| (row / 3).to_string()).set("x", 1, "0").set("volume", 2, "3000.0001");
    folder.write("clean.csv", table.clone().set("label", 5, "").csv());
    folder.write("coded.csv", table.clone().set("label", 5, "-999").csv());
    let method = "--method separable --correlation exponential --no-validation";
    folder.run(&format!("train clean.csv -o clean.model {method}")).succeeds();
    let codes = "--missing 0 --missing -999 --missing 3000";
    folder.run(&format!("train coded.csv -o coded.model {method} {codes}")).succeeds();
    assert!(folder.read("coded.model") == folder.read("clean.model"));

    let lost = table.set("z", 4, "-999").set("x", 9, "0").set("y", 9, "0").set("z", 9, "0");
    folder.score(lost.csv(), codes).partly(&["row 6", "row 11", "coordinate is missing", "refused 2 of"]);
}

#[test]
fn a_code_in_a_time_series_is_a_gap() {
    let folder = Folder::new();
    folder.write("subjects.csv", "patient,file\na,a.csv\n");
    let correlations = |gap: &str, options: &str| {
        folder.write("a.csv", Grid::cohort().without(&["patient", "roi", "label"]).set("flow", 9, gap).csv());
        folder.run(&format!("connectivity subjects.csv {options}")).grid()
    };
    assert_eq!(correlations("-999", "--missing -999"), correlations("NaN", ""));
}

#[test]
fn every_setting_that_the_library_names_is_an_option() {
    let folder = Folder::new();
    let help = ["train", "score", "evaluate", "extract", "connectivity"]
        .map(|name| folder.run(&format!("{name} --help")).out)
        .concat();
    for setting in roirisk::setting::ALL {
        let option = format!("--{}", setting.name().replace(' ', "-"));
        assert!(help.split_whitespace().any(|word| word == option), "{option}");
    }
}
