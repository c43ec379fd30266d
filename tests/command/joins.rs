//! Sheets beside the table, and the layouts of REDCap and MIRP.

use crate::support::{Folder, Grid};

const MEASURED: [&str; 5] = ["x", "y", "z", "flow", "volume"];

fn age(row: usize) -> String {
    (50 + row / 3 * 7 % 23).to_string()
}

/// The cohort with each patient's age as its last column.
fn with_age() -> Grid {
    let mut table = Grid::cohort().with("age", age);
    table.0.iter_mut().for_each(|row| row.rotate_left(1));
    table
}

/// A folder whose clean table and model have the age.
fn trained_with_age() -> Folder {
    let folder = Folder::new();
    folder.train(with_age().csv(), "").succeeds();
    folder.write("clean.model", folder.read("new.model"));
    folder
}

#[test]
fn labels_are_joined_from_another_table() {
    let (folder, clean) = (Folder::trained(), Grid::cohort());
    let measured = clean.clone().without(&["label"]).csv();
    let labels = clean.rows((0..72).rev()).without(&MEASURED);
    folder.write("labels.csv", labels.joined(';').to_uppercase());
    folder.trains_as_clean(&measured, "--labels labels.csv");
    folder.write("labels.csv", labels.clone().rename("patient", "MRN").rename("roi", "lesion").csv());
    folder.train(&measured, "--labels labels.csv").refuses(&["--on", "MRN, lesion"]);
    folder.trains_as_clean(&measured, "--labels labels.csv --on patient=mrn --on roi=lesion");
    folder.train(&measured, "--labels labels.csv --on patient=mrn --on roi=leison").refuses(&["leison"]);
    folder.write("labels.csv", labels.clone().set("roi", 0, "r9").csv());
    let unmatched = ["new.csv matched none in labels.csv: 73", "labels.csv matched none in new.csv: 2"];
    folder.train(&measured, "--labels labels.csv").succeeds().says(&unmatched);
    assert_eq!(folder.card("new.model")["counts"]["unlabelled"], 1);
    folder.write("labels.csv", labels.csv() + "p0,r0,0\n");
    folder.train(&measured, "--labels labels.csv").refuses(&["labels.csv, row 74", "row 73"]);
    // A patient's diagnosis is not the label of each of their ROIs.
    folder.write("labels.csv", labels.rows((0..72).step_by(3)).without(&["roi"]).csv());
    folder.train(&measured, "--labels labels.csv").refuses(&["new.csv, row 3", "--roi"]);
    folder.train(&measured, "--join labels.csv").refuses(&["labels.csv", "several ROIs"]);
    folder.write("labels.csv", labels.map("patient", |_, cell| format!("0{cell}")).csv());
    folder.train(&measured, "--labels labels.csv").refuses(&["no row", "leading zeros"]);
}

#[test]
fn the_other_columns_of_the_labels_are_taken_only_by_name() {
    let folder = trained_with_age();
    folder.write("labels.csv", with_age().without(&MEASURED).with("hospital", |row| (row / 36).to_string()).csv());
    let measured = Grid::cohort().without(&["label"]).csv();
    folder.train(&measured, "--labels labels.csv").says(&["Features (2)", "named in --features): hospital, age"]);
    folder.trains_as_clean(&measured, "--labels labels.csv --features *,age");
    folder.train(&measured, "--labels labels.csv --group hospital").succeeds().says(&["group = hospital"]);
    folder.run("evaluate new.csv --labels labels.csv --model clean.model --resamples 0").succeeds();
}

#[test]
fn a_clinical_sheet_is_joined_by_patient_or_by_roi() {
    let (folder, measured) = (trained_with_age(), Grid::cohort().csv());
    let expected = folder.score(with_age().csv(), "").grid();
    let by_roi = with_age().without(&["label"]).without(&MEASURED).rows((0..72).rev());
    let by_patient = by_roi.rows((0..72).step_by(3)).without(&["roi"]).rename("patient", "MRN");
    for (sheet, options) in [
        (by_roi.clone(), ""),
        (by_roi.rename("roi", "Finding"), "--on roi=finding"),
        (by_patient.clone().with("entry", |row| (row + 1).to_string()), "--on patient=MRN"),
    ] {
        folder.write("clinical.csv", sheet.csv());
        folder.trains_as_clean(&measured, &format!("--join clinical.csv {options}"));
        assert_eq!(folder.score(&measured, &format!("--join clinical.csv {options}")).grid(), expected);
    }
    let train = |sheet: Grid| {
        folder.write("clinical.csv", sheet.csv());
        folder.train(&measured, "--join clinical.csv --on patient=MRN")
    };
    train(by_patient.clone().set("age", 5, "old")).refuses(&["clinical.csv, row 7", "\"old\""]);
    train(by_patient.clone().set("MRN", 5, "p0")).refuses(&["clinical.csv, row 25", "row 7"]);
    train(by_patient.clone().set("MRN", 5, "0p18")).refuses(&["leading zeros"]);
    train(by_patient.rename("age", "volume")).refuses(&["volume", "another value"]);
}

#[test]
fn a_redcap_export_gives_each_roi_the_values_of_its_record() {
    let folder = trained_with_age();
    let lesions = with_age().rename("patient", "record_id").rename("roi", "redcap_repeat_instance");
    let lesions =
        lesions.map("redcap_repeat_instance", |row, _| (row % 3 + 1).to_string()).map("age", |_, _| String::new());
    let mut export = lesions
        .with("lesion_complete", |row| (row % 2 * 2).to_string())
        .with("redcap_repeat_instrument", |_| "lesion".into());
    for patient in (0..24).rev() {
        let mut own = vec![String::new(); export.0[0].len()];
        (own[2], own[10]) = (format!("p{patient}"), age(3 * patient));
        export.0.insert(1 + 3 * patient, own);
    }
    let expected = folder.score(with_age().csv(), "--per-patient").grid();
    let scored = folder.score(export.csv(), "--patient record_id --per-patient").grid();
    assert_eq!(
        ["rois", "any_positive"].map(|name| scored.column(name)),
        ["rois", "any_positive"].map(|name| expected.column(name))
    );
    let run = folder.train(export.csv(), "--patient record_id").succeeds();
    run.says(&["Features (3): flow, volume, age", "REDCap's records): redcap_repeat_instrument, lesion_complete"]);
    assert_eq!(folder.card("new.model")["posterior"], folder.card("clean.model")["posterior"]);
    let two_forms = export.clone().set("redcap_repeat_instrument", 2, "medication");
    folder.score(two_forms.csv(), "--patient record_id").refuses(&["lesion, medication"]);

    folder.write("redcap.csv", export.without(&MEASURED).csv());
    let measured = Grid::cohort().without(&["label"]).map("roi", |row, _| (row % 3 + 1).to_string());
    folder.trains_as_clean(measured.csv(), "--join redcap.csv --on patient=record_id");
}

#[test]
fn mirps_records_name_the_roi_and_are_no_features() {
    let table = Grid::cohort().rename("patient", "sample_name").rename("roi", "image_mask_label");
    let table = table
        .with("image_voxel_size_z", |row| ["1.5", "2.5"][row / 3 % 2].into())
        .with("image_rotation_angle", |_| "0".into());
    Folder::trained()
        .trains_as_clean(table.joined(';'), "")
        .says(&["MIRP's records): image_rotation_angle, image_voxel_size_z"]);
}
