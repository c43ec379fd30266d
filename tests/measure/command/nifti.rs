use super::{Folder, gzip, shorts};
use crate::phantom::*;

const CASE: &str = "--map adc=adc.nii --mask mask.nii";
/// What `Nifti::with_qform` says, in LPS: a quarter turn about z, with k reversed.
const TURNED: Affine = [[0.0, 2.0, 0.0, -5.0], [-1.0, 0.0, 0.0, -6.0], [0.0, 0.0, -3.0, 7.0]];

pub struct Nifti {
    pub bytes: Vec<u8>,
    big_endian: bool,
}

impl Nifti {
    /// 16-bit voxels with an sform.
    pub fn new(volume: &Volume) -> Self {
        Self::ordered(volume, false)
    }

    fn ordered(volume: &Volume, big_endian: bool) -> Self {
        let voxels = shorts(volume, if big_endian { i16::to_be_bytes } else { i16::to_le_bytes });
        let mut bytes = [vec![0; 352], voxels].concat();
        bytes[344..347].copy_from_slice(b"n+1");
        let [i, j, k] = volume.size.map(|size| size as i16);
        let ras: Vec<f64> = (0..12).map(|n| volume.affine[n / 4][n % 4] * if n < 8 { -1.0 } else { 1.0 }).collect();
        let file = Self { bytes, big_endian }.put(0, [348i32.to_le_bytes()]).shorts(40, &[3, i, j, k, 1, 1, 1, 1]);
        file.shorts(70, &[4, 16]).floats(76, &[1.0; 4]).floats(108, &[352.0]).shorts(254, &[1]).floats(280, &ras)
    }

    fn with_qform(self) -> Self {
        let quaternion = [0.0, 0.0, 0.5f64.sqrt(), 5.0, 6.0, 7.0];
        self.floats(76, &[-1.0, 1.0, 2.0, 3.0]).shorts(252, &[1]).floats(256, &quaternion)
    }

    fn without_sform(self) -> Self {
        self.shorts(254, &[0])
    }

    fn shorts(self, at: usize, values: &[i16]) -> Self {
        self.put(at, values.iter().map(|value| value.to_le_bytes()))
    }

    fn floats(self, at: usize, values: &[f64]) -> Self {
        self.put(at, values.iter().map(|&value| (value as f32).to_le_bytes()))
    }

    fn put<const N: usize>(mut self, at: usize, values: impl IntoIterator<Item = [u8; N]>) -> Self {
        for (place, mut value) in self.bytes[at..].chunks_mut(N).zip(values) {
            if self.big_endian {
                value.reverse();
            }
            place.copy_from_slice(&value);
        }
        self
    }
}

fn case(labels: Nifti, map: Nifti) -> Folder {
    let folder = Folder::new();
    folder.write("mask.nii", labels.bytes);
    folder.write("adc.nii", map.bytes);
    folder
}

#[test]
fn an_oblique_scaled_big_endian_gzipped_file_is_measured() {
    let (labels, stored) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    let folder = Folder::new();
    folder.write("mask.nii", Nifti::new(&labels).floats(112, &[f64::NAN; 2]).bytes);
    folder.write("ADC.NII.GZ", gzip(&Nifti::ordered(&stored, true).floats(112, &[0.5, -3.0]).bytes));
    let printed = folder.extract("--map adc=ADC.NII.GZ --mask mask.nii --patient 007");
    printed.assert_measured(&labels, &Volume::new(SIZE, OBLIQUE, |at| stored.at(at) / 2.0 - 3.0));
    assert_eq!(printed.header[..7], ["patient", "roi", "x", "y", "z", "volume_mm3", "adc_mean"]);
    assert_eq!((printed.column("patient"), printed.column("roi")), (vec!["007"; 2], vec!["1", "2"]));
}

#[test]
fn a_qform_and_metres_are_understood() {
    let (labels, map) = (Volume::labels(TURNED), Volume::map(TURNED));
    let mut in_metres = Nifti::new(&Volume::labels(TURNED.map(|row| row.map(|mm| mm / 1000.0))));
    in_metres.bytes[123] = 1;
    case(in_metres, Nifti::new(&map).with_qform().without_sform()).extract(CASE).assert_measured(&labels, &map);
}

#[test]
fn conflicting_affines_are_settled_by_the_other_files_or_refused() {
    let conflicted = || Nifti::new(&Volume::map(UNIT)).with_qform();
    for affine in [UNIT, TURNED] {
        let labels = Volume::labels(affine);
        case(Nifti::new(&labels), conflicted()).extract(CASE).assert_measured(&labels, &Volume::map(affine));
    }
    let cropped = Volume::new([2; 3], [[1.0, 0.0, 0.0, 2.0], UNIT[1], UNIT[2]], |_| 1.0);
    let folder = case(Nifti::new(&cropped), conflicted());
    folder.assert_refuses(CASE, "qform and sform disagree");
    folder.extract(&format!("{CASE} --nifti-form sform")).assert_row(0, &cropped, 1, &Volume::map(UNIT));
    case(Nifti::new(&cropped).without_sform(), Nifti::new(&Volume::map(OBLIQUE))).assert_refuses(CASE, "neither");
}

#[test]
fn a_probability_map_needs_its_option() {
    let labels = Volume::labels(UNIT);
    let folder = case(Nifti::new(&labels).floats(112, &[0.4, 0.0]), Nifti::new(&Volume::map(UNIT)));
    folder.assert_refuses(CASE, "fractional");
    let printed = folder.extract(&format!("{CASE} --fractional 1"));
    printed.assert_row(0, &labels, 2, &Volume::map(UNIT));
    assert_eq!(printed.column("roi_flags"), ["fractional"]);
}

#[test]
fn damaged_or_unsuitable_files_are_refused() {
    let map = || Nifti::new(&Volume::map(UNIT));
    let mut wrong_sum = gzip(&map().bytes);
    *wrong_sum.iter_mut().nth_back(5).unwrap() ^= 1;
    let folder = case(Nifti::new(&Volume::labels(UNIT)), map());
    for (bytes, cause) in [
        (map().bytes[..700].to_vec(), "cut short"),
        (wrong_sum, "damaged"),
        (b"text".to_vec(), "not a single-file NIfTI-1"),
        (map().shorts(40, &[4, 5, 7, 3, 2]).bytes, "several volumes"),
        (map().shorts(42, &[32_000; 3]).bytes, "over the limit"),
        (map().shorts(70, &[128]).bytes, "colour"),
    ] {
        folder.write("adc.nii", bytes);
        folder.assert_refuses(CASE, cause);
    }
    folder.write("mask.nii", Nifti::new(&Volume::new(SIZE, UNIT, |_| 0.0)).bytes);
    folder.assert_refuses("--mask mask.nii", "no ROI");
}

#[test]
fn headers_that_other_readers_forgive_are_read() {
    let (labels, map) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    for odd in [Nifti::new(&map).floats(112, &[1.0, f64::NAN]), Nifti::new(&map).shorts(40, &[4, 5, 7, 6, 0])] {
        case(Nifti::new(&labels), odd).extract(CASE).assert_measured(&labels, &map);
    }
}

#[test]
fn labels_that_were_scaled_into_bytes_come_back_whole() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let stored = Volume::new(SIZE, UNIT, |at| (127.5 * labels.at(at)).floor());
    case(Nifti::new(&stored).floats(112, &[2.0 / 255.0]), Nifti::new(&map))
        .extract(CASE)
        .assert_measured(&labels, &map);
}

#[test]
fn a_mask_without_its_geometry_is_not_measured_in_the_wrong_place() {
    let map = || Nifti::new(&Volume::map([UNIT[0], UNIT[1], [0.0, 0.0, 2.0, 0.0]]));
    case(Nifti::new(&Volume::labels(UNIT)), map()).assert_refuses(CASE, "but not its geometry");
    let shorter = Nifti::new(&Volume::new([5, 7, 3], UNIT, |_| 1.0)).without_sform();
    case(shorter, map().without_sform()).assert_refuses(CASE, "neither a qform nor an sform");
}

#[test]
fn a_label_table_in_an_extension_names_the_segments() {
    let table = r#"<LabelTable><Label Key="1" Red="1"><![CDATA[tumour]]></Label><Label Key="2">a &amp; b</Label>
        <Label Key="3">absent</Label></LabelTable>"#;
    let mut labels = Nifti::new(&Volume::labels(UNIT)).floats(108, &[352.0 + 256.0]).shorts(348, &[1]);
    labels.bytes.splice(352..352, [0, 1, 0, 0, 0, 0, 0, 0].into_iter().chain(format!("{table:248}").bytes()));
    let printed = case(labels, Nifti::new(&Volume::map(UNIT))).extract(CASE);
    printed.assert_measured(&Volume::labels(UNIT), &Volume::map(UNIT));
    assert_eq!((printed.column("roi"), printed.notes.as_str()), (vec!["tumour", "a & b"], ""));
}

#[test]
fn one_volume_of_several_is_chosen() {
    let (labels, both) = (Volume::labels(UNIT), Volume::new([5, 7, 12], UNIT, |[i, j, k]| (i + j * k) as f64));
    let folder = case(Nifti::new(&labels), Nifti::new(&both).shorts(40, &[4, 5, 7, 6, 2]));
    let second = Volume::new(SIZE, UNIT, |[i, j, k]| both.at([i, j, k + 6]));
    folder.extract(&format!("{CASE} --volume adc=1")).assert_measured(&labels, &second);
    folder.assert_refuses(&format!("{CASE} --volume adc=2"), "holds 2 volume(s)");
}

#[test]
fn a_folder_of_masks_gives_a_segment_for_each_file_and_they_can_be_merged() {
    let (folder, labels, map) = (Folder::new(), Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    let mask = |holds: fn(f64) -> bool| Volume::new(SIZE, OBLIQUE, |at| 255.0 * f64::from(holds(labels.at(at))));
    folder.write("adc.nii", Nifti::new(&map).bytes);
    folder.write("masks/core.nii.gz", gzip(&Nifti::new(&mask(|label| label == 1.0)).bytes));
    folder.write("masks/rim.nii", Nifti::new(&mask(|label| label == 2.0)).bytes);
    folder.write("masks/._rim.nii", "what a Mac leaves");
    let printed = folder.extract("--map adc=adc.nii --mask masks");
    printed.assert_measured(&labels, &map);
    assert_eq!(printed.column("roi"), ["core", "rim"]);
    let merged = folder.extract("--map adc=adc.nii --mask masks --segments core+rim");
    merged.assert_row(0, &mask(|label| label > 0.0), 255, &map);
    assert_eq!(merged.column("roi"), ["core+rim"]);
}
