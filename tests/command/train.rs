//! What `train` puts in a model, and what it says.

use crate::support::{Folder, Grid, QUICK};
use serde_json::json;

#[test]
fn the_default_compares_methods_and_gives_the_same_bytes_on_any_threads() {
    let folder = Folder::trained();
    let run = folder.run("train clean.csv -o one.model --threads 1").succeeds();
    assert_eq!(run.out, "");
    run.says(&["Features (2): flow, volume", "weight", "field", "held-out patients", "AUC", "Wrote one.model"]);
    folder.run("train clean.csv -o three.model --threads 3").succeeds();
    assert!(folder.read("one.model") == folder.read("three.model"));
    let card = folder.card("one.model");
    let weights = card["candidates"].as_array().unwrap().iter().map(|method| method["weight"].as_f64().unwrap());
    assert!((weights.sum::<f64>() - 1.0).abs() < 1e-9);
    assert!(card["validation"]["auc"].as_f64().unwrap() > 0.8);
}

#[test]
fn the_options_reach_the_card() {
    let folder = Folder::trained();
    let texts = "--name liver --model-version 2b --intended-use research --unit *=au --unit VOL*=mm3";
    folder.train(Grid::cohort().csv(), &format!("--alpha 0.8 --seed 7 {texts}")).succeeds();
    let card = folder.card("new.model");
    let got =
        ["name", "version", "intended_use", "alpha", "seed", "method", "plain", "validation"].map(|key| &card[key]);
    assert_eq!(json!(got), json!(["liver", "2b", "research", 0.8, 7, "separable", true, null]));
    assert_eq!(json!([card["features"][0]["unit"], card["features"][1]["unit"]]), json!(["au", "mm3"]));
    assert_eq!(
        folder.run("score new.model clean.csv").grid(),
        folder.run("score clean.model clean.csv --alpha 0.8").grid()
    );

    let train = |options: &str| {
        folder.run(&format!("train clean.csv -o new.model --no-validation {options}")).succeeds();
        folder.card("new.model")
    };
    let rho = |options: &str| train(&format!("--method separable --plain {options}"))["posterior"].clone();
    let [sceptical, flat] = ["--rho-prior 1,200", ""].map(|prior| rho(prior)["rho"]["value"].as_f64().unwrap());
    assert!(sceptical < 0.05 && flat > 0.1, "{sceptical} and {flat}");
    assert_eq!(rho("--inference empirical")["rho_nodes"].as_array().unwrap().len(), 1);
    let alpha = |sensitivity| train(&format!("--method lda --sensitivity {sensitivity}"))["alpha"].as_f64();
    assert!(alpha(0.6) < alpha(0.95));
}

#[test]
fn subsets_and_the_forward_search_choose_features() {
    let folder = Folder::new();
    folder.write("noisy.csv", Grid::cohort().with("noise", |row| format!("0.{}", row * row * 37 % 89 + 10)).csv());
    let chosen = |options: &str| {
        let run = folder.run(&format!("train noisy.csv -o new.model --method lda --no-validation {options}"));
        run.succeeds().says(&["Features compared", "chosen"]);
        folder.card("new.model")["features"].as_array().unwrap().iter().map(|f| f["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(chosen("--subset junk=noise --subset real=FLOW,vol*"), ["flow", "volume"]);
    assert_eq!(chosen("--forward 1"), ["volume"]);
    folder.run("train noisy.csv -o new.model --subset a=absent").refuses(&["--subset a", "absent"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::trained();
    for options in ["--alpha 0.3 --sensitivity 0.9", "--method forest", "--rho-prior 1", "--method separable --rho 2"] {
        folder.run(&format!("train clean.csv -o new.model {options}")).fails(2, &[]);
    }
    assert!(!folder.path("new.model").exists());
}

#[test]
fn no_input_or_older_model_is_ever_damaged() {
    let folder = Folder::trained();
    let (table, model) = (folder.read("clean.csv"), folder.read("clean.model"));
    folder.write("labels.csv", &table);
    folder.run("train clean.csv -o ./clean.csv").fails(2, &["exists and is not"]);
    folder.run("train clean.csv --labels labels.csv -o labels.csv").fails(2, &["exists and is not"]);
    folder.run("inspect clean.model --reference clean.model").fails(2, &["exists and is not"]);
    folder.run("train clean.csv -o absent/new.model").refuses(&["folder"]);
    folder.run("train clean.csv ./clean.csv -o clean.model").refuses(&["twice"]);
    folder.write("few.csv", Grid::cohort().rows(3..6).csv());
    folder.run(&format!("train few.csv -o clean.model {QUICK}")).refuses(&[]);
    assert!((folder.read("clean.csv"), folder.read("clean.model")) == (table, model));
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 4);
}
