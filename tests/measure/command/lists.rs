use super::Folder;
use super::nifti::Nifti;
use crate::phantom::*;

fn folder(list: &str) -> Folder {
    let folder = Folder::new();
    folder.write("study/a/mask.nii", Nifti::new(&Volume::labels(UNIT)).bytes);
    folder.write("study/a/one.nii", Nifti::new(&Volume::new(SIZE, UNIT, |_| 1.0)).bytes);
    folder.write("study/a/adc.nii", Nifti::new(&Volume::map(UNIT)).bytes);
    folder.write("study/cases.csv", list);
    folder
}

const LIST: &str = "--cases study/cases.csv";

#[test]
fn an_absent_map_leaves_its_own_cells_empty() {
    let list =
        "Patient;Exam;T2;ADC;Mask;Age\n007;1;a/one.nii;a/adc.nii;a/mask.nii;61\n007;2;;a\\adc.nii;a/mask.nii;62\n";
    let printed = folder(list).extract(&format!("{LIST} --segments 2"));
    assert_eq!((printed.column("patient"), printed.column("exam")), (vec!["007"; 2], vec!["1", "2"]));
    assert_eq!(printed.column("t2_mean").iter().map(|cell| cell.parse().ok()).collect::<Vec<_>>(), [Some(1.0), None]);
    (0..2).for_each(|row| printed.assert_row(row, &Volume::labels(UNIT), 2, &Volume::map(UNIT)));
    assert!(printed.notes.contains("Age") && printed.notes.contains("no map 't2'"), "{}", printed.notes);
}

#[test]
fn a_pyradiomics_batch_file_is_a_list() {
    let folder = folder("Patient,Image,Mask,Label\np,a/adc.nii,a/mask.nii,1\np,a/adc.nii,a/mask.nii,2\n");
    folder.assert_refuses(LIST, "--segments-column");
    let printed = folder.extract(&format!("{LIST} --map adc=Image --segments-column Label"));
    printed.assert_measured(&Volume::labels(UNIT), &Volume::map(UNIT));
}

#[test]
fn a_label_column_or_swapped_files_are_not_overlooked() {
    let folder = folder("Patient,Image,Mask,Label\np,a/adc.nii,a/mask.nii,2\n");
    folder.assert_refuses(LIST, "--segments-column Label");
    assert_eq!(folder.extract(&format!("{LIST} --segments *")).rows.len(), 2);
    let greys = Volume::new(SIZE, UNIT, |[i, j, k]| (1 + i + SIZE[0] * (j + SIZE[1] * k)) as f64);
    folder.write("greys.nii", Nifti::new(&greys).bytes);
    folder.assert_refuses("--map adc=study/a/mask.nii --mask greys.nii", "swap --map and --mask");
}

#[test]
fn a_choice_need_not_fit_every_case_but_must_fit_one() {
    let folder = folder("patient,roi,mask,adc\np,left,a/mask.nii,a/adc.nii\np,right,a/one.nii,a/adc.nii\n");
    assert_eq!(folder.extract(&format!("{LIST} --segments 1,2")).column("roi"), ["left/1", "left/2", "right"]);
    folder.assert_refuses(&format!("{LIST} --segments 1,3"), "no case has a segment 3");
}

#[test]
fn a_bad_row_is_named_and_nothing_is_printed() {
    folder("patient,mask,adc\np,a/mask.nii,a/adc.nii\nq,a/mask.nii,b/adc.nii\n").assert_refuses(LIST, "row 3");
    folder("patient,mask,adc\n,a/mask.nii,a/adc.nii\n").assert_refuses(LIST, "empty");
    folder("patient,seg,adc\np,a/mask.nii,a/adc.nii\n").assert_refuses(LIST, "no column 'mask'");
}

#[test]
fn a_batch_s_layer_column_is_no_feature() {
    let (folder, row) =
        (Folder::new(), |n: usize| format!("{},1,{},v3,{},{}\n", n / 2, n % 2, n * 37 % 11 + n % 3, n % 3 / 2));
    let header = "patient,Label,Label_channel,diagnostics_Versions_PyRadiomics,original_firstorder_Mean,outcome\n";
    folder.write("rows.csv", header.to_owned() + &String::from_iter((0..80).map(row)));
    assert_eq!(folder.run("train rows.csv --label outcome -o m.model --method lda --no-validation").0, Some(0));
    let card = String::from_utf8(folder.run("inspect m.model").1).unwrap();
    assert!(card.contains("firstorder_Mean") && !card.contains("Label_channel"), "{card}");
}
