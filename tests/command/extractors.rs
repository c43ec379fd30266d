//! Simulated tables in the layouts of pyradiomics and LIFEx.

use crate::support::{Folder, Grid};

const SETTINGS: &str = "diagnostics_Configuration_Settings";

fn pyradiomics(extra: &str) -> Grid {
    let clean = Grid::cohort();
    let [x, y, z] = ["x", "y", "z"].map(|axis| clean.column(axis));
    clean
        .without(&["x", "y", "z"])
        .with("diagnostics_Mask-original_CenterOfMass", |row| {
            format!("({}, np.float64({}), {})", x[row], y[row], z[row])
        })
        .with("diagnostics_Mask-original_VoxelNum", |row| (row * row % 97).to_string())
        .with(SETTINGS, |row| format!("{{'distances': [1, 2], 'normalize': False, 'label': {}{extra}}}", row % 2 + 1))
        .with("Label", |row| (row % 2 + 1).to_string())
}

fn lifex(bin: &str) -> Grid {
    let table = Grid::cohort().without(&["x", "y", "z"]).rename("patient", "INFO_PatientID");
    table
        .rename("roi", "INFO_NameOfRoi")
        .with("TimePosition", |_| "0.0".into())
        .with("PARAMS_BoundsRangeOfValueAfterDiscretisation(HU)", |row| format!("{row}.0 <-> 99.0"))
        .with("PARAMS_IntensityResampling", |_| "Absolute bounds: 0.0 <-> 99.0".into())
        .with("PARAMS_BinSize", |_| bin.into())
        .with("INFO_Series", |row| (row % 5).to_string())
}

#[test]
fn the_centre_of_mass_is_the_position_and_the_mask_value_is_no_class() {
    let folder = Folder::trained();
    folder.write("radiomics.csv", pyradiomics("").csv());
    let scores = |table: &str| {
        let spatial = "--method separable --plain --correlation exponential --rho 20 --no-validation";
        folder.run(&format!("train {table} -o new.model {spatial}")).succeeds().says(&["Features (2)"]);
        folder.run(&format!("score new.model {table}")).grid()
    };
    folder.write("commas.csv", pyradiomics("").joined(';').replace("np.", "NP").replace('.', ",").replace("NP", "np."));
    let expected = scores("clean.csv");
    assert_eq!((scores("radiomics.csv"), scores("commas.csv")), (expected.clone(), expected));
    folder.train(pyradiomics("").without(&["label"]).csv(), "--positive 2").refuses(&["mask value", "--labels"]);
}

#[test]
fn settings_must_agree_in_training_and_at_scoring() {
    let folder = Folder::new();
    let mixed =
        pyradiomics("").map(SETTINGS, |row, cell| cell.replace('}', if row < 9 { "}" } else { ", 'binWidth': 5}" }));
    folder.train(mixed.csv(), "").refuses(&["binWidth is 5 in new.csv, row 11", "25 in new.csv, row 2"]);
    let adopt = || std::fs::rename(folder.path("new.model"), folder.path("clean.model")).unwrap();
    folder.train(mixed.csv(), "--ignore-setting binwidth").succeeds();
    adopt();
    folder.score(pyradiomics(", 'binWidth': 7").csv(), "").succeeds();

    folder.train(pyradiomics("").csv(), "").succeeds();
    adopt();
    assert_eq!(folder.card("clean.model")["extractor_settings"]["binWidth"], "25");
    folder.score(pyradiomics(", 'binWidth': 25.0").csv(), "").succeeds();
    folder.score(pyradiomics(", 'binWidth': 5").csv(), "").refuses(&["binWidth is 5", "25 in training"]);
    folder.score(pyradiomics(", 'binCount': 32").csv(), "").refuses(&["binCount is 32", "not set in training"]);
    let scored = folder.score(mixed.csv(), "").partly(&["row 11: the extractor's binWidth is 5", "refused 21 of 24"]);
    assert_eq!(scored.column("risk").iter().position(String::is_empty), Some(9));
    folder.score(Grid::cohort().csv(), "").succeeds().says(&["records no extractor settings"]);

    folder.train(lifex("8.5").csv(), "").succeeds().says(&["Features (2)", "patient = INFO_PatientID"]);
    adopt();
    assert_eq!(folder.score(lifex("8.50").csv(), "").grid().column("roi"), Grid::cohort().column("roi"));
    folder.score(lifex("10").csv(), "").refuses(&["PARAMS_BinSize is 10", "8.5 in training"]);
}

#[test]
fn lifex_writes_infinity_for_an_undefined_ratio_and_an_apostrophe_before_an_roi() {
    let folder = Folder::trained();
    let table = |cell| lifex("8.5").map("INFO_NameOfRoi", |row, _| format!("'n{row}")).set("flow", 4, cell);
    folder.write("labels.csv", Grid::cohort().map("roi", |row, _| format!("n{row}")).without(&["patient"]).csv());
    let model = |cell| {
        folder.write("lifex.csv", table(cell).without(&["label"]).csv());
        let options = "--labels labels.csv --row-per-patient --method lda --no-validation";
        folder.run(&format!("train lifex.csv -o new.model {options}")).succeeds();
        folder.read("new.model")
    };
    assert!(model("-Infinity") == model("NaN"));
}
