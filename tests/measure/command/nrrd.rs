use super::{Folder, gzip, shorts};
use crate::phantom::*;

const CASE: &str = "--map adc=adc.nrrd --mask mask.seg.nrrd";
const PLAIN: &str = "NRRD0004\n# generated\ntype: short\ndimension: 3\nspace: left-posterior-superior\nsizes: 5 7 6\n\
    space directions: (0.6,0.6,-0.3) (-0.4, 0.8, 0.8) (-2,1,-2)\nendian: little\nencoding: raw\n\
    space origin: (10,-20,30)\n";

fn file(header: &str, voxels: &[u8]) -> Vec<u8> {
    [header.as_bytes(), b"\n", voxels].concat()
}

fn folder() -> (Folder, Volume, Volume) {
    let (folder, labels, map) = (Folder::new(), Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    folder.write("mask.seg.nrrd", file(PLAIN, &shorts(&labels, i16::to_le_bytes)));
    folder.write("adc.nrrd", file(PLAIN, &shorts(&map, i16::to_le_bytes)));
    (folder, labels, map)
}

#[test]
fn each_encoding_and_space_gives_the_same_rows() {
    let (folder, labels, map) = folder();
    let little = shorts(&map, i16::to_le_bytes);
    let text: String = map.values.iter().map(|value| format!("{value} ")).collect();
    let ras = "NRRD0005\ntype: signed short int\nsizes: 5 7 6\nspace: RAS\nspace units: \"cm\" \"cm\" \"cm\"\n\
        space directions: (-.06,-.06,-.03) (.04,-.08,.08) (.2,-.1,-.2)\nspace origin: (-1,2,3)\n\
        endian: little\nencoding: raw\n";
    folder.write("adc.raw", &little);
    for bytes in [
        file(ras, &little),
        file(&ras.replace("RAS", "RightAnteriorSuperior"), &little),
        file(&PLAIN.replace("-posterior-", " posterior "), &little),
        file(&PLAIN.replace("raw", "gzip").replace("little", "big"), &gzip(&shorts(&map, i16::to_be_bytes))),
        file(&PLAIN.replace("raw", "ASCII").replace('\n', "\r\n"), text.as_bytes()),
        format!("{PLAIN}data file: adc.raw\n").into_bytes(),
    ] {
        folder.write("adc.nrrd", bytes);
        folder.extract(CASE).assert_measured(&labels, &map);
    }
}

#[test]
fn slicer_s_layers_may_overlap_and_reuse_a_value() {
    let (folder, labels, map) = folder();
    let header = PLAIN.replace("short", "unsigned char").replace("sizes:", "sizes: 2").replace("ons:", "ons: none")
        + "Segment0_ID:=a\nSegment0_Name:=Organ\nSegment0_Layer:=0\nSegment0_LabelValue:=1\n\
           Segment1_ID:=b\nSegment1_Name:==Läsion: 1\nSegment1_Layer:=1\nSegment1_LabelValue:=1\n\
           Segment1_Tags:=Segmentation.Status:done|TerminologyEntry:General~SCT^49755003^Altered~SCT^4147007^Mass~^^~|\n\
           Segment2_ID:=c\nSegment2_Name:=Other\nSegment2_Layer:=1\nSegment2_LabelValue:=2\n\
           Segment3_ID:=d\nSegment3_Name:=Unused\nSegment3_Layer:=1\nSegment3_LabelValue:=3\n";
    let layers: Vec<u8> = labels.values.iter().flat_map(|&label| [1, label as u8]).collect();
    folder.write("mask.seg.nrrd", file(&header, &layers));
    let all = folder.extract(CASE);
    assert_eq!(all.column("roi"), ["Organ", "'=Läsion: 1", "Other"]);
    assert_eq!(all.column("roi_flags"), ["encloses", "nested", "nested"]);
    assert!(all.notes.contains("segment 4 is empty"));
    folder.extract(&format!("{CASE} --segments SCT:4147007,other")).assert_measured(&labels, &map);
    // In a pyradiomics batch, Label is a voxel's value and Label_channel its layer.
    folder.write(
        "batch.csv",
        "ID,Image,Mask,Label,Label_channel\na,adc.nrrd,mask.seg.nrrd,1,\nb,adc.nrrd,mask.seg.nrrd,2,1\n",
    );
    let batch = folder.extract("--cases batch.csv --map adc=Image --segments-column Label");
    assert_eq!((batch.column("patient"), batch.column("roi")), (vec!["a", "b"], vec!["Organ", "Other"]));
    folder.assert_refuses(&format!("{CASE} --segments Liver"), "1 Organ");
    folder.assert_refuses("--map adc=mask.seg.nrrd --mask mask.seg.nrrd", "choose one of the 2 with --volume");
}

#[test]
fn damaged_or_unsupported_headers_are_refused() {
    let (folder, _, map) = folder();
    for (good, bad, cause) in [
        ("NRRD", "DRRN", "not an NRRD"),
        ("5 7 6", "5 7 7", "cut short"),
        ("5 7 6", "60000 60000 60000", "over the limit"),
        ("5 7 6", "5 7", "three axes"),
        ("raw", "bzip2", "bzip2"),
        ("endian: little\n", "", "endian"),
        ("left-posterior-superior", "3D-left-handed", "not the patient's"),
        ("(10,-20,30)", "(10,-20)", "three numbers"),
        ("(10,-20,30)", "(10,nan,30)", "position"),
        ("# generated", "byte skip: 4", "byte skip"),
    ] {
        folder.write("adc.nrrd", file(&PLAIN.replace(good, bad), &shorts(&map, i16::to_le_bytes)));
        folder.assert_refuses(CASE, cause);
    }
}

#[test]
fn a_comma_in_a_segment_s_name_splits_nothing() {
    let (folder, labels, _) = folder();
    let segment = |n: usize, name| {
        format!("Segment{n}_ID:=s{n}\nSegment{n}_Name:={name}\nSegment{n}_Layer:=0\nSegment{n}_LabelValue:={}\n", n + 1)
    };
    let header = [PLAIN, &segment(0, "Mass,main"), &segment(1, "Mass")].concat();
    folder.write("mask.seg.nrrd", file(&header, &shorts(&labels, i16::to_le_bytes)));
    assert_eq!(folder.extract(&format!("{CASE} --segments Mass,main")).column("roi"), ["Mass,main"]);
    assert_eq!(folder.extract(&format!("{CASE} --segments Mass,main,Mass")).column("roi"), ["Mass,main", "Mass"]);
}
