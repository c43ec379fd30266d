//! From `roirisk extract` through `train` and back.

use crate::runner::{Folder, Grid};
use crate::support::{Scene, assert_near};

const SETTINGS: &str = "diagnostics_Configuration_Settings";
const PARAMETERS: &str = "setting:\n  binWidth: 17\nfeatureClass:\n  glcm: [Contrast, Idm]\n";
pub const CASES: usize = 40;

fn scene(case: usize) -> Scene {
    Scene::random(case as u64, [6, 5, 4], 90 + 20 * (case as u32 % 2) + case as u32, 0.8)
}

fn nrrd(values: impl Iterator<Item = f64>) -> Vec<u8> {
    let header = "NRRD0004\ntype: short\ndimension: 3\nspace: LPS\nsizes: 6 5 4\nendian: little\nencoding: raw\n\
                  space directions: (0.7,0,0) (0,0.9,0) (0,0,2.5)\nspace origin: (0,0,0)\n\n";
    header.bytes().chain(values.flat_map(|value| (value as i16).to_le_bytes())).collect()
}

pub fn folder() -> Folder {
    let (folder, mut list) = (Folder::new(), String::from("patient,mask,ct\n"));
    for case in 0..CASES {
        folder.write(&format!("{case}.nrrd"), nrrd(scene(case).values.into_iter()));
        folder.write(&format!("m{case}.nrrd"), nrrd(scene(case).inside.into_iter().map(f64::from)));
        list += &format!("p{case},m{case}.nrrd,{case}.nrrd\n");
    }
    folder.write("cases.csv", list);
    folder.write("params.yaml", PARAMETERS);
    folder
}

pub fn train(folder: &Folder, table: Grid, features: &str) {
    let labelled = table.with("label", |row| (row % 2).to_string()).csv();
    folder.train(labelled, &format!("--features {features} --no-coordinates")).succeeds();
    std::fs::rename(folder.path("new.model"), folder.path("clean.model")).unwrap();
}

#[test]
fn cases_keep_their_order_on_any_number_of_threads() {
    let folder = folder();
    let table = folder.run("extract --cases cases.csv --radiomics --threads 3").grid();
    assert_eq!(table, folder.run("extract --radiomics --cases cases.csv --threads 1").grid());
    for (name, want) in scene(7).measure("") {
        assert_near(table.numbers(&format!("ct_{name}"))[7], want, 1e-12, &name);
    }
    [9, 30].into_iter().for_each(|case| folder.write(&format!("{case}.nrrd"), "broken"));
    folder.run("extract --cases cases.csv --radiomics --threads 3").refuses(&["9.nrrd"]);
}

#[test]
fn the_settings_reach_the_model_and_come_back() {
    let folder = folder();
    let table = folder.run("extract --cases cases.csv --radiomics params.yaml").grid();
    train(&folder, table.clone(), "ct_original_glcm_Idm,ct_mean");
    assert_eq!(folder.card("clean.model")["extractor_settings"]["binWidth"], "17");
    let again = folder.run("extract --cases cases.csv --model clean.model").grid();
    assert_eq!(again.0[0][5..8], ["ct_mean", "ct_original_glcm_Idm", "roi_flags"]);
    again.0[0].iter().for_each(|name| assert_eq!(again.column(name), table.column(name)));
    folder.score(again.csv(), "").succeeds();

    let defaults = folder.run("extract --cases cases.csv --radiomics").grid();
    folder.score(defaults.csv(), "").refuses(&["binWidth is 25", "17 in training"]);
    folder.run("extract --cases cases.csv --model clean.model --radiomics").refuses(&["binWidth 25", "with 17"]);
    folder.run("extract --map t2=0.nrrd --mask m0.nrrd --model clean.model").fails(2, &["--map ct="]);
}

#[test]
fn a_model_of_pyradiomics_own_table_is_served() {
    let (folder, name) = (folder(), "original_glcm_Idm");
    let ours = folder.run("extract --cases cases.csv --radiomics params.yaml").grid();
    let recorded = "{'normalize': False, 'distances': [1], 'label': 1, 'correctMask': True, 'binWidth': 17.0}";
    let theirs =
        ours.rename("ct_original_glcm_Idm", name).map(SETTINGS, |_, _| recorded.into()).without(&["roi_recipe"]);
    train(&folder, theirs.clone(), name);
    let again = folder.run("extract --cases cases.csv --map image=ct --model clean.model").grid();
    assert_eq!(again.column(name), theirs.column(name));
    assert_eq!(folder.score(again.csv(), "").grid(), folder.score(theirs.csv(), "").grid());
}

#[test]
fn a_bad_parameter_file_is_named() {
    let folder = folder();
    folder.write("params.yaml", "setting: {distances: [2]}");
    folder.run("extract --cases cases.csv --radiomics params.yaml").fails(2, &["params.yaml", "distances"]);
    folder.run("extract --cases cases.csv --radiomics absent.yaml").refuses(&["absent.yaml", "cannot read"]);
    folder.write("params.yaml", "setting: {binWidth: 0.001}");
    folder.run("extract --cases cases.csv --radiomics params.yaml").refuses(&["map 'ct'", "binWidth", "grey levels"]);
}
