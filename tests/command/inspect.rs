//! What `inspect` shows and writes.

use crate::support::{Folder, Grid};

#[test]
fn the_posterior_is_in_the_tables_units_with_intervals() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    folder.run("train clean.csv -o new.model --method separable --plain --correlation independent").succeeds();
    let card = folder.card("new.model");
    let rows = clean.numbers("volume").into_iter().zip(clean.numbers("label"));
    let positives: Vec<f64> = rows.filter(|(_, label)| *label == 1.0).map(|(volume, _)| volume).collect();
    assert_eq!(card["counts"]["positives"], positives.len());
    let mean = positives.iter().sum::<f64>() / positives.len() as f64;
    let [low, value, high] =
        ["low", "value", "high"].map(|key| card["posterior"]["positive"]["means"][1][key].as_f64().unwrap());
    assert!((value - mean).abs() < 1e-6 && low < mean && mean < high);
    let text = folder.run("inspect new.model").succeeds().out;
    for shown in
        [card["fingerprint"].as_str().unwrap(), &format!("{mean:.0} ({low:.0} to {high:.0})"), "Covariances", "AUC"]
    {
        assert!(text.contains(shown), "no {shown} in\n{text}");
    }
}

#[test]
fn the_reference_file_scores_to_its_own_results() {
    let folder = Folder::trained();
    for options in ["--method additive", "--method separable --correlation exponential"] {
        folder.run(&format!("train clean.csv -o new.model --no-validation {options}")).succeeds();
        folder.run("inspect new.model --reference reference.csv").succeeds();
        let reference = Grid::parse(&String::from_utf8(folder.read("reference.csv")).unwrap());
        let scored = folder.run("score new.model reference.csv").grid();
        assert!(scored.0.len() > 6);
        scored.0[0].iter().for_each(|name| assert_eq!(scored.column(name), reference.column(name)));
    }
}

#[test]
fn text_on_a_card_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let run = folder.train(Grid::cohort().rename("flow", "fl\u{1b}[2Jow").csv(), "--name a\u{1b}[31m").succeeds();
    let shown = run.err + &folder.run("inspect new.model").succeeds().out;
    assert!(shown.contains("fl\\u{1b}[2Jow") && !shown.contains('\u{1b}'));
}
