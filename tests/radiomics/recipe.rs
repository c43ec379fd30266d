//! The recipe, from `roirisk extract` through `train` and back, and in a host.

use crate::command::{CASES, folder, train};
use crate::measuring::model;
use crate::runner::{Folder, Grid};
use roirisk::exam::Exam;
use roirisk::measure::*;
use roirisk::score::Scorer;
use roirisk::{ErrorKind, Result};
use serde_json::json;
use std::sync::Arc;

const LIST: &str = "extract --cases cases.csv";

/// A model of `ct_mean` and of a value that only looks like a statistic.
fn trained(options: &str) -> (Folder, Grid) {
    let folder = folder();
    let table = folder.run(&format!("{LIST} {options}")).grid().with("psa_max", |row| (row % 7).to_string());
    train(&folder, table.clone(), "ct_mean,psa_max");
    (folder, table)
}

#[test]
fn a_model_measures_its_own_columns_as_in_training() {
    let (folder, table) = trained("--segments 1 --split --min-volume 20 --unit ct=HU");
    let maps = [json!({"name": "ct", "modality": "", "unit": "HU"})];
    let want =
        json!({"maps": maps, "supplied": ["psa_max"], "segments": ["label 1"], "split": true, "min_volume": 20.0});
    assert_eq!(folder.card("clean.model")["recipe"], want);
    let again = folder.run(&format!("{LIST} --model clean.model")).says(&["not measured", "psa_max"]).grid();
    assert_eq!(again.0[0], ["patient", "roi", "x", "y", "z", "ct_mean", "roi_flags", "roi_recipe"]);
    assert_eq!(again.column("roi"), ["1#1"; CASES]);
    assert_eq!(again.column("ct_mean"), table.column("ct_mean"));
    folder.score(again.with("psa_max", |_| "3".into()).csv(), "").succeeds();
    folder.run("extract --map t2=0.nrrd --mask m0.nrrd --model clean.model").fails(2, &["--map ct="]);
}

#[test]
fn a_contradiction_is_an_error_in_measuring_scoring_and_training() {
    let (folder, table) = trained("--unit ct=HU");
    for (option, words) in
        [("--split", "'split' is yes"), ("--min-volume 2", "'min volume' is 2"), ("--unit ct=SUVbw", "in SUVbw")]
    {
        folder.run(&format!("{LIST} --model clean.model {option}")).objects(&[words]);
        let mut other = folder.run(&format!("{LIST} --unit ct=HU {option}")).grid().with("psa_max", |_| "3".into());
        folder.score(other.csv(), "").objects(&[words]);
        other = other.map("patient", |_, name| format!("other {name}"));
        other.0.extend(table.0[1..].iter().cloned());
        folder.train(other.with("label", |row| (row % 2).to_string()).csv(), "").refuses(&["measure all cases alike"]);
    }
    let split = folder.run(&format!("{LIST} --split")).grid().with("psa_max", |_| "3".into());
    folder.score(split.csv(), "--ignore-setting split").succeeds();
}

#[test]
fn a_damaged_recipe_is_refused() {
    let (folder, table) = trained("");
    for (old, new) in [("split=no", "split=nein"), ("volume=0", "volume=0,5")] {
        let damaged = table.clone().map("roi_recipe", |_, cell| cell.replace(old, new));
        folder.train(damaged.with("label", |row| (row % 2).to_string()).csv(), "").refuses(&["row 2", "roi_recipe"]);
    }
}

#[test]
fn rows_that_chose_other_segments_leave_the_choice_open() {
    let (folder, table) = trained("--segments 1");
    let mixed =
        table.map("roi_recipe", |row, cell| if row == 3 { cell.replace("label 1", "GTV") } else { cell.into() });
    train(&folder, mixed, "ct_mean");
    assert_eq!(folder.card("clean.model")["recipe"]["segments"], json!([]));
}

#[test]
fn a_pyradiomics_mask_of_several_pieces_shows_that_training_did_not_split() {
    let (folder, table) = trained("");
    for (most, want) in [(1, json!(null)), (2, json!(false))] {
        let pieces = |row: usize| if row == 5 { most } else { 1 }.to_string();
        let theirs = table.clone().without(&["roi_recipe"]).with("diagnostics_Mask-original_VolumeNum", pieces);
        train(&folder, theirs, "ct_mean");
        assert_eq!(folder.card("clean.model")["recipe"]["split"], want);
    }
}

#[test]
fn a_model_with_no_recipe_asks_nothing() {
    let (folder, table) = trained("");
    train(&folder, table.without(&["roi_recipe"]), "ct_mean,psa_max");
    let plain = folder.run(&format!("{LIST} --split --min-volume 2")).grid();
    assert_eq!(folder.run(&format!("{LIST} --split --min-volume 2 --model clean.model")).grid(), plain);
}

/// Three segments along a row, the first in two pieces.
fn measured(names: [&str; 3], selection: &Selection, modality: &str) -> Result<Measured> {
    let placement = Placement::Lps([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);
    let image = |values| Image::new(Pixels::packed(values, PixelType::U8, [6, 1, 1]).unwrap(), placement);
    let mut segmentation = Segmentation::default();
    (1..).zip(names).try_for_each(|(number, name)| segmentation.describe(number, name))?;
    segmentation.add(&image(&[1, 0, 1, 2, 3, 3]), Content::Labels)?;
    let mut measurement = segmentation.select(selection)?;
    measurement.add("ADC", &Image { modality, ..image(&[40, 0, 50, 60, 30, 20]) })?;
    measurement.finish()
}

#[test]
fn the_model_s_segments_apply_wherever_they_have_a_meaning() {
    let named = ["Lesion, left", "Lesion, right", "Prostate"];
    let chosen = |trained: &str, names: [&str; 3], given: &[&str]| {
        let recipe = Arc::new(Recipe::of(model(["adc_mean", "age"], &[("segments", trained)]).card()));
        let selection =
            Selection { segments: given.iter().map(ToString::to_string).collect(), recipe, ..Selection::default() };
        measured(names, &selection, "").map(|table| table.rois.iter().map(|roi| roi.segment).collect::<Vec<_>>())
    };
    assert_eq!(chosen("Lesion%2C*", named, &[]).unwrap(), [1, 2]);
    assert_eq!(chosen("Lesion*", named, &["2"]).unwrap(), [2]);
    for against in ["*", "Prostate", "1+2"] {
        assert!(chosen("Lesion*", named, &[against]).unwrap_err().to_string().contains("own segments"));
    }
    // Another site's names, and a label map's value, which says nothing of a SEG.
    for trained in ["GTV*", "label 3"] {
        assert!(chosen(trained, named, &[]).unwrap().is_empty());
        assert_eq!(chosen(trained, named, &["Lesion*"]).unwrap(), [1, 2]);
    }
    assert_eq!(chosen("label 3", [""; 3], &[]).unwrap(), [3]);
}

#[test]
fn a_host_that_measures_otherwise_gets_no_risk() {
    let settings = [("maps", "adc"), ("split", "no"), ("modality of adc", "MR"), ("modality of t2", "CT")];
    let model = model(["adc_mean", "psa_max"], &settings);
    let recipe = Arc::new(Recipe::of(model.card()));
    assert_eq!((recipe.maps.len(), &*recipe.maps[0].modality, &*recipe.is_supplied), (1, "MR", &[false, true][..]));
    let score = |selection: &Selection, modality: &str| {
        let mut exam = Exam::new(measured([""; 3], selection, modality)?.into())?;
        exam.set_shared_value("psa_max", 45.0)?;
        exam.score(&mut Scorer::new(model.clone(), &["adc_mean", "psa_max"])?)
            .map(|found| (found.any_positive, found.notes))
    };
    let as_asked = Selection { recipe, ..Selection::default() };
    assert_eq!(measured([""; 3], &as_asked, "").unwrap().columns, ["ADC_mean"]);
    assert_eq!(score(&as_asked, "MR").unwrap(), (score(&Selection::default(), "").unwrap().0, vec![]));
    for base in [as_asked, Selection::default()] {
        assert!(score(&base, "CT").unwrap_err().to_string().contains("'modality of adc' is CT"));
        assert!(score(&Selection { split: true, ..base }, "").unwrap_err().to_string().contains("'split' is yes"));
    }
}

#[test]
fn radiomics_that_cannot_be_measured_are_left_to_the_host() {
    let names = ["adc_original_glcm_Contrast", "adc_mean"];
    for (distances, is_measured) in [("1 2", false), ("1", true)] {
        let model = model(names, &[("binWidth", "25"), ("distances", distances), ("minimumROIDimensions", "1")]);
        let recipe = Arc::new(Recipe::of(model.card()));
        assert_eq!(recipe.is_supplied, [!is_measured, false]);
        let table = measured([""; 3], &Selection { recipe, ..Selection::default() }, "").unwrap();
        let (mut exam, scorer) = (Exam::new(table.into()).unwrap(), Scorer::new(model, &names).unwrap());
        let refusal = exam.rows(&scorer).err().map(|error| (error.kind(), error.to_string().contains("distances")));
        assert_eq!(refusal, (!is_measured).then_some((ErrorKind::ColumnMismatch, true)));
        exam.set_shared_value(names[0], 33.0).unwrap();
        assert_eq!(exam.rows(&scorer).unwrap().patient().features[0], 33.0);
    }
}
