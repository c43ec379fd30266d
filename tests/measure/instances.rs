//! DICOM instances in memory, as a viewer passes them. `samples/make.py` wrote them, with encoders that are not ours.

use crate::phantom::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::formats::case::{Case, Map, MeasuredCase, Source};
use roirisk::measure::Selection;
use roirisk::{ErrorKind, Progress, Result};

const MAPS: [&str; 6] = ["native", "deflated", "rle", "jpeg", "jpeg_ls", "jpeg_2000"];

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/measure/samples/{name}.dcm", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn measure(map: Vec<u8>, related: Vec<Vec<u8>>) -> Result<MeasuredCase> {
    let case = Case { maps: vec![Map::new("ct", Source::Instances(vec![map]))], related, ..Case::default() };
    case.measure(&case.segmentation(Progress::NONE)?, &Selection::default(), Progress::NONE)
}

/// With the stack that the library promises to need at most.
fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn each_compression_gives_the_values_under_masks_and_contours() {
    let (size, affine) = ([16, 12, 4], [UNIT[0], UNIT[1], [0.0, 0.0, 2.0, 0.0]]);
    let map =
        Volume::new(size, affine, |[i, j, k]| ((37 * i + 11 * j * j + 301 * k + 13 * i * j * k) % 2000) as f64 - 500.0);
    let labels = Volume::new(size, affine, |at| match at {
        [1..=4, 2..=5, 0..=1] => 1.0,
        [9..=14, 6..=10, 2..=3] => 2.0,
        _ => 0.0,
    });
    on_a_small_stack(move || {
        for (name, rois) in MAPS.into_iter().flat_map(|name| [(name, "seg"), (name, "rtstruct")]) {
            let table = measure(sample(name), vec![sample(rois)]).unwrap().measured;
            assert_measured(&table, &labels, &map);
            assert_eq!([&table.rois[0].name, &table.units[0]], ["Läsion", "HU"]);
        }
    });
    assert_refused(measure(sample("jpeg_ls_lossy"), vec![sample("seg")]).map(drop), "lossy compression");
}

#[test]
fn declared_depths_and_lengths_are_bounded_before_use() {
    let level = b"\x08\0\x40\x11SQ\0\0\xFF\xFF\xFF\xFF\xFE\xFF\0\xE0\xFF\xFF\xFF\xFF";
    let mut long = sample("native");
    let length = long.len() - 2 * 16 * 12 * 4 - 4;
    long[length..][..4].copy_from_slice(&0x7FFF_FFF0_u32.to_le_bytes());
    on_a_small_stack(move || {
        for (file, cause) in
            [([&long[..132], &level.repeat(20_000)[..]].concat(), "nest past the limit"), (long, "cut short")]
        {
            let related = vec![sample("seg")];
            let taken = allocation_counter::measure(|| assert_refused(measure(file, related).map(drop), cause));
            assert!(taken.bytes_max < 1 << 20, "{taken:?}");
        }
    });
}

#[test]
fn a_damaged_instance_is_measured_or_refused_in_little_memory() {
    on_a_small_stack(|| {
        let (mut random, mut refused) = (ChaCha8Rng::seed_from_u64(12), 0);
        for round in 0..3000 {
            let mut files = [sample(MAPS[round % 6]), sample(["seg", "rtstruct"][round / 6 % 2])];
            let file = &mut files[usize::from(random.random_bool(0.25))];
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(128..file.len());
                file[at] = [random.random(), 0, 0xFF][round % 5 % 3];
            }
            let [map, rois] = files;
            let taken = allocation_counter::measure(|| {
                let kind = measure(map, vec![rois]).err().map(|error| error.kind());
                assert!(matches!(kind, None | Some(ErrorKind::InvalidData | ErrorKind::LimitExceeded)), "{kind:?}");
                refused += usize::from(kind.is_some());
            });
            assert!(taken.bytes_max < 16 << 20, "round {round}: {taken:?}");
        }
        assert!((500..2900).contains(&refused), "{refused}");
    });
}

#[cfg(feature = "train")]
#[test]
fn a_report_keeps_tracking_uids_and_follows_the_last_only_when_something_changed() {
    use dicom_dictionary_std::tags;
    use roirisk::formats::findings::{Report, ReportOptions};

    let mut scorer = crate::exams::scorer(["ct_mean", "ct_max"], &[], 12.0);
    let mut report = |map: &str, earlier: &[&Report], biopsy: Option<bool>| {
        let related = earlier.iter().map(|report| report.dicom.clone()).chain([sample("seg")]).collect();
        let MeasuredCase { measured, sources } = measure(sample(map), related).unwrap();
        let mut exam = roirisk::exam::Exam::new(measured.into()).unwrap();
        exam.set_known(0, biopsy).unwrap();
        Report::new(&mut scorer, &exam, &sources, ReportOptions::default()).unwrap()
    };
    let first = report("native", &[], None);
    let (again, second) = (report("jpeg_2000", &[&first], None), report("native", &[&first], Some(true)));
    assert!(first.is_new && !again.is_new && again.uid == first.uid && second.is_new);
    assert!(!report("native", &[&second, &first], Some(true)).is_new);

    let json: serde_json::Value = serde_json::from_str(&second.json).unwrap();
    assert_eq!([&json["rois"][1]["id"], &json["report"]["predecessor"]], ["2.25.72", &first.uid]);
    assert_eq!(json["rois"][0]["risk"], 1.0);
    let file = dicom_object::from_reader(&second.dicom[128..]).unwrap();
    let content = tags::CONTENT_SEQUENCE;
    // The second UID of the last group of the imaging measurements.
    let measurements = &file.get(content).unwrap().items().unwrap()[6];
    let group = measurements.get(content).unwrap().items().unwrap().last().unwrap();
    assert_eq!(group.value_at((content, 1, tags::UID)).unwrap().to_str().unwrap(), "2.25.72");
}
