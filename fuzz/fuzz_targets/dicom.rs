//! A DICOM instance, as a map under a sound SEG and as the ROIs on a sound map.
#![no_main]

use roirisk::formats::case::{Case, Map, Source};
use roirisk::measure::{Measured, Selection};
use roirisk::{Progress, Result};
use roirisk_fuzz::measured;
use std::sync::LazyLock;

static SOUND: LazyLock<[Vec<u8>; 2]> =
    LazyLock::new(|| ["native", "seg"].map(|name| std::fs::read(format!("tests/measure/samples/{name}.dcm")).unwrap()));

fn measure(map: &[u8], rois: &[u8], is_odd: bool) -> Result<Measured> {
    let map = Map { volume: is_odd.then_some(0), ..Map::new("map", Source::Instances(vec![map.into()])) };
    let case = Case { maps: vec![map], related: vec![rois.into()], ..Case::default() };
    let selection = Selection { split: is_odd, ..Selection::default() };
    Ok(case.measure(&case.segmentation(Progress::NONE)?, &selection, Progress::NONE)?.measured)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The preamble means nothing, so it can choose the options.
    let ([map, rois], is_odd) = (&*SOUND, bytes.first().is_some_and(|first| first % 2 == 1));
    measure(bytes, rois, is_odd).iter().chain(&measure(map, bytes, is_odd)).for_each(measured::check);
});
