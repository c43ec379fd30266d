//! What a paper needs from `evaluate`.

use crate::support::{Folder, Grid};
use roirisk::metrics::{auc, calibration_slope, log_loss};

const QUICK: &str = "--method lda --resamples 40";

fn figure(figures: &Grid, of: &str, name: &str) -> f64 {
    let row =
        figures.0.iter().find(|row| row[0] == of && row[1] == name).unwrap_or_else(|| panic!("no {name} of {of}"));
    row[3].parse().unwrap()
}

fn labels(table: &Grid) -> Vec<bool> {
    table.numbers("label").iter().map(|&label| label == 1.0).collect()
}

#[track_caller]
fn assert_same(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} for {expected}");
}

/// The second site has the same measurements, and far fewer positives.
fn two_sites() -> Grid {
    let table = Grid::cohort().with("site", |row| ["A", "B"][row / 36].into());
    let labels = labels(&table);
    table.rows((0..72).filter(|&row| row < 36 || !labels[row] || row % 4 == 0))
}

#[test]
fn the_figures_are_those_of_the_risks_as_issued() {
    let (folder, table) = (Folder::new(), two_sites());
    folder.write("table.csv", table.csv());
    for (options, repeats) in [("--group site --folds loo", 1), ("--repeats 3", 3)] {
        let figures = folder.run(&format!("evaluate table.csv {QUICK} {options} --by site --risks risks.csv")).grid();
        let held_out = Grid::parse(&String::from_utf8(folder.read("risks.csv")).unwrap());
        assert_eq!(held_out.column("roi"), vec![table.column("roi"); repeats].concat());
        let sites = vec![table.column("site"); repeats].concat();
        for (of, own) in
            [("rois", held_out.clone()), ("site=B", held_out.rows((0..sites.len()).filter(|&row| sites[row] == "B")))]
        {
            let (risks, labels) = (own.numbers("risk"), labels(&own));
            assert_same(figure(&figures, of, "auc"), auc(&risks, &labels));
            assert_same(figure(&figures, of, "log_loss"), log_loss(&risks, &labels));
            assert_same(figure(&figures, of, "calibration_slope"), calibration_slope(&risks, &labels));
            let found = risks.iter().zip(&labels).filter(|own| *own.0 > 0.5 && *own.1).count();
            assert_same(figure(&figures, of, "true_positives"), found as f64 / repeats as f64);
        }
    }
    folder.run(&format!("evaluate table.csv {QUICK} --risks table.csv")).fails(2, &["exists and is not"]);
    folder.run(&format!("evaluate table.csv {QUICK} --folds loo --repeats 2")).fails(2, &["every repeat"]);
}

#[test]
fn a_row_that_was_left_out_keeps_its_place_among_the_risks() {
    let folder = Folder::new();
    folder.write("table.csv", Grid::cohort().set("label", 4, "").csv());
    folder.run(&format!("evaluate table.csv {QUICK} --folds loo --risks risks.csv")).succeeds();
    let held_out = Grid::parse(&String::from_utf8(folder.read("risks.csv")).unwrap());
    assert_eq!(held_out.0[0], ["patient", "roi", "repeat", "fold", "label", "risk", "rebased_risk"]);
    assert_eq!((held_out.0.len(), held_out.0[5].concat()), (73, "p1r1".into()));
}

#[test]
fn a_model_is_compared_with_a_reader_another_model_and_fewer_features() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let grades: Vec<f64> =
        clean.numbers("volume").iter().map(|volume| (volume / 400.0 - 5.0).round().clamp(2.0, 4.0)).collect();
    let read = |row: usize| if row < 6 { String::new() } else { format!("PI-RADS {}", grades[row]) };
    folder.write("table.csv", clean.clone().with("reader", read).csv());
    let evaluate =
        |options: &str| folder.run(&format!("evaluate table.csv {QUICK} --drop reader --risks risks.csv {options}"));
    let risks = || Grid::parse(&String::from_utf8(folder.read("risks.csv")).unwrap()).numbers("risk");
    let (fewer, labels) = (evaluate("--features flow").grid(), labels(&clean));
    let figures =
        evaluate("--against reader --against clean.model --against perfusion=fl* --report report.html").grid();
    assert_same(
        figure(&figures, "reader", "extra_auc"),
        auc(&grades[6..], &labels[6..]) - auc(&risks()[6..], &labels[6..]),
    );
    let called = (6..72).filter(|&row| grades[row] >= 4.0 && labels[row]).count();
    assert_eq!(
        (figure(&figures, "reader", "count"), figure(&figures, "reader>=4", "true_positives")),
        (66.0, called as f64)
    );
    let other = folder.run("score clean.model clean.csv").grid().numbers("risk");
    assert_same(figure(&figures, "clean.model", "log_loss"), log_loss(&other, &labels));
    assert_same(
        figure(&figures, "perfusion", "extra_log_loss"),
        figure(&fewer, "rois", "log_loss") - figure(&figures, "rois", "log_loss"),
    );
    assert!(String::from_utf8(folder.read("report.html")).unwrap().contains("reader ≥ 4"));
    evaluate("--against patient --against nothing").refuses(&["--against", "nothing"]);
    folder.run("evaluate clean.csv --model clean.model --against few=flow").fails(2, &["not trained again"]);
}

#[test]
fn the_cohort_is_described_with_its_gaps_and_each_features_effect() {
    let folder = Folder::new();
    let table = Grid::cohort().map("flow", |_, cell| (-cell.parse::<f64>().unwrap()).to_string());
    folder.write("table.csv", table.set("flow", 3, "").with("noise", |row| format!("{}.5", row * row % 7)).csv());
    let figures = folder.run(&format!("evaluate table.csv {QUICK} --describe")).grid();
    let of = |feature: &str, name: &str| figure(&figures, &format!("feature {feature}"), name);
    assert_eq!((of("flow", "missing"), of("volume", "missing")), (1.0, 0.0));
    assert!(of("volume", "positive_median") > of("volume", "negative_upper_quartile"));
    assert!(of("flow", "direction") < -0.9 && of("volume", "direction") > 0.9);
    assert!(of("volume", "effect") > 3.0 * of("noise", "effect"));
}

#[test]
fn a_threshold_is_one_less_alpha() {
    let folder = Folder::trained();
    for command in ["score clean.model clean.csv", "evaluate clean.csv --method lda --resamples 0"] {
        let [by_threshold, by_alpha, usual] =
            ["--threshold 0.25", "--alpha 0.75", ""].map(|cost| folder.run(&format!("{command} {cost}")).grid());
        assert!(by_threshold == by_alpha && by_alpha != usual);
    }
}

#[test]
fn an_adapted_model_names_its_parent_and_never_replaces_it() {
    let folder = Folder::trained();
    folder.write("site.csv", Grid::cohort().map("flow", |_, cell| format!("{cell}1")).csv());
    folder
        .run("adapt clean.model site.csv -o site.model")
        .succeeds()
        .says(&["Adapted to a site", "patients of that site"]);
    assert_eq!(folder.card("site.model")["adaptations"][0]["parent"], folder.card("clean.model")["fingerprint"]);
    folder.run("adapt clean.model site.csv -o ./clean.model").fails(2, &["another name"]);
    folder.write("site.csv", Grid::cohort().map("label", |_, _| "0".into()).csv());
    folder.run("adapt clean.model site.csv -o site.model").refuses(&["both classes"]);
}
