//! A DICOM instance as a map, as the ROIs and as an earlier report, each beside sound ones, through to a report.
#![no_main]

use roirisk::exam::Exam;
use roirisk::formats::case::{Case, Map, MeasuredCase, Source};
use roirisk::formats::findings::{Report, ReportOptions};
use roirisk::measure::Selection;
use roirisk::model::Model;
use roirisk::score::batch;
use roirisk::{Progress, Result};
use roirisk_fuzz::measured;
use std::sync::{Arc, LazyLock};

static SOUND: LazyLock<[Vec<u8>; 2]> =
    LazyLock::new(|| ["native", "seg"].map(|name| std::fs::read(format!("tests/measure/samples/{name}.dcm")).unwrap()));
static MODEL: LazyLock<Arc<Model>> =
    LazyLock::new(|| roirisk::file::read("tests/kept/format1-lda-bayes.model".as_ref()).unwrap().into());

fn report(map: &[u8], related: &[&[u8]], is_odd: bool) -> Result<Report> {
    let map = Map { volume: is_odd.then_some(0), ..Map::new("map", Source::Instances(vec![map.into()])) };
    let case = Case { maps: vec![map], related: related.iter().map(|&file| file.into()).collect(), ..Case::default() };
    let selection = Selection { split: is_odd, ..Selection::default() };
    let MeasuredCase { measured, sources } =
        case.measure(&case.segmentation(Progress::NONE)?, &selection, Progress::NONE)?;
    measured::check(&measured);
    let mut exam = Exam::new(measured.into())?;
    MODEL.card().features.iter().try_for_each(|feature| exam.set_shared_value(&feature.name, feature.median))?;
    Report::new(&mut batch::scorer(&MODEL, &Default::default())?, &exam, &sources, ReportOptions::default())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The preamble means nothing, so it can choose the options.
    let ([map, rois], options) = (&*SOUND, bytes.first().copied().unwrap_or(0));
    let is_odd = options % 2 == 1;
    let outcomes = match options & 2 {
        0 => vec![report(bytes, &[rois], is_odd), report(map, &[bytes], is_odd)],
        _ => vec![report(map, &[rois, bytes], is_odd)],
    };
    assert!(outcomes.iter().flatten().all(|report| report.json.contains(&report.uid)));
});
