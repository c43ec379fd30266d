//! What it costs, and what it refuses.

use crate::support::{EVERY_IMAGE, Scene};
use roirisk::formats::parameters::parse;
use roirisk::radiomics::{Extractor, Mask, Volume, Voxels, Workspace};
use roirisk::{ErrorKind, Progress, Result};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

fn scene() -> Scene {
    Scene::ellipsoid([21, 17, 12], [10, 8, 6])
}

#[test]
fn a_column_alone_has_the_bits_that_it_has_among_all() {
    for setting in ["", "setting: {resampledPixelSpacing: [1.5, 1.5, 1.5]}"] {
        let (all, mut work) = (parse(&format!("{EVERY_IMAGE}{setting}")).unwrap(), Workspace::default());
        let want = scene().extract(&all, &mut work, Progress::NONE).unwrap();
        for &column in all.columns().iter().take(107).chain(all.columns().iter().step_by(17)) {
            let one = Extractor::new(all.settings().clone(), [column]).unwrap();
            let got = scene().extract(&one, &mut work, Progress::NONE).unwrap();
            assert_eq!(got[&column.to_string()], want[&column.to_string()], "{column}");
        }
    }
}

/// An image far too large to hold, which counts the voxels that are read.
struct Endless(Cell<usize>);

impl Voxels for Endless {
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        self.0.set(self.0.get() + columns.len());
        values.extend(columns.map(|i| ((i * 31 + j * 17 + k * 7) % 200) as f64));
        Ok(())
    }
}

#[test]
fn reading_and_memory_follow_the_roi_and_the_columns() {
    let mut mask = Mask::default();
    (0..100).for_each(|row| mask.push(500..510, 500 + row % 10, 500 + row / 10).unwrap());
    let cost = |text: &str| {
        let (image, extractor) = (Endless(Cell::new(0)), parse(text).unwrap());
        let volume = Volume::new(&image, [1200; 3], [1.0; 3]);
        let run = || drop(extractor.measure(&volume, &mask, &mut Workspace::default(), Progress::NONE).unwrap());
        assert!(allocation_counter::measure(run).bytes_max < 2 << 20);
        image.0.get()
    };
    assert_eq!(cost(""), 1000);
    assert_eq!(cost("imageType: {Wavelet: {}}"), 1000 + 15 * 15 * 15);
    assert_eq!(cost("imageType: {LoG: {sigma: [2.0]}}"), 1000 + 50 * 50 * 50);
    assert!(cost("setting: {resampledPixelSpacing: [2, 2, 2]}") < 70 * 70 * 70);
}

#[test]
fn enormous_matrices_and_lattices_are_refused() {
    for (setting, word) in [
        ("binWidth: 0.001", "binWidth"),
        ("binWidth: 1e-300", "binWidth"),
        ("resampledPixelSpacing: [0.001, 0.001, 0.001]", "resampledPixelSpacing"),
        ("resampledPixelSpacing: [1e-300, 1, 1]", "resampledPixelSpacing"),
    ] {
        let error = scene().try_measure(&format!("setting: {{{setting}}}")).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains(word), "{error}");
    }
}

#[test]
fn an_roi_that_pyradiomics_refuses_has_missing_values() {
    let of = |is_inside: fn([i64; 3]) -> bool| Scene::new([5; 3], |at| at[0] as f64, is_inside);
    for (scene, setting) in [
        (of(|at| at == [2; 3]), "minimumROIDimensions: 1"),
        (of(|at| at[1..] == [2; 2]), ""),
        (of(|_| false), ""),
        (of(|_| true), "minimumROISize: 125"),
        (of(|_| true), "resegmentRange: [50, 60]"),
        (of(|at| at[0] < 2 && at[1] < 2), "resampledPixelSpacing: [90, 90, 90]"),
        (Scene::new([5; 3], |_| f64::NAN, |_| true), ""),
    ] {
        assert!(scene.measure(&format!("setting: {{{setting}}}")).values().all(|value| value.is_nan()), "{setting}");
    }
}

#[test]
fn odd_images_give_values_or_an_error() {
    let settings =
        ["binCount: 8", "normalize: true", "resampledPixelSpacing: [0.4, 3, 1]", "force2D: true, preCrop: true"];
    for seed in 0..140 {
        let mut scene = Scene::random(seed as u64, [1 + seed % 5, 2 + seed % 3, 1 + seed % 7], 9, 0.7);
        let scale = [0.0, 1.0, -30.0, 1e-310, 1e150, 1e307, 1e-30][seed / 20];
        scene.values.iter_mut().for_each(|value| *value *= scale);
        match scene.try_measure(&format!("{EVERY_IMAGE}setting: {{{}}}", settings[seed % 4])) {
            Ok(values) => assert!(values.values().all(|value| !value.is_infinite())),
            Err(error) => assert!(matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::LimitExceeded)),
        }
    }
}

#[test]
fn it_can_be_cancelled_at_any_report_and_needs_little_stack() {
    let run = |allowed: usize| {
        let (calls, extractor) = (AtomicUsize::new(0), parse(EVERY_IMAGE).unwrap());
        let callback = |_| calls.fetch_add(1, Ordering::Relaxed) < allowed;
        let outcome = scene().extract(&extractor, &mut Workspace::default(), Progress::new(&callback));
        (outcome.err().map(|error| error.kind()), calls.into_inner())
    };
    let (error, calls) =
        std::thread::Builder::new().stack_size(128 << 10).spawn(move || run(usize::MAX)).unwrap().join().unwrap();
    assert!(error.is_none() && calls > 100);
    for allowed in (0..calls).step_by(23) {
        assert_eq!(run(allowed), (Some(ErrorKind::Cancelled), allowed + 1));
    }
}
