//! A host's arguments to a sound model of each method. fuzz/run trains them.
#![no_main]

use roirisk_fuzz::scored;

use arbitrary::Arbitrary;
use roirisk::cohort::Patient;
use roirisk::model::Model;
use roirisk::score::{Engine, Scorer};
use std::sync::{Arc, LazyLock};

/// More only make the exact engine slow.
const MOST_ROIS: usize = 10;

static MODELS: LazyLock<Vec<Arc<Model>>> = LazyLock::new(|| {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/trained")).expect("use fuzz/run");
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| Arc::new(roirisk::file::read(path).unwrap())).collect()
});

#[derive(Arbitrary, Debug)]
struct Call {
    model: u8,
    engine: u8,
    alpha: Option<f64>,
    prevalence: Option<f64>,
    seed: u64,
    has_coordinates: bool,
    /// Values left off the ends of the features, the coordinates and the known labels.
    short_by: Option<[u8; 3]>,
    /// One scorer serves them all, so that stale scratch memory would show.
    patients: [Vec<Roi>; 2],
}

#[derive(Arbitrary, Debug)]
struct Roi {
    features: [Value; 3],
    xyz_mm: [Value; 3],
    known: Option<bool>,
}

#[derive(Arbitrary, Debug)]
enum Value {
    InRange(u8),
    Missing,
    Any(f64),
}

impl Value {
    fn between(&self, low: f64, high: f64) -> f64 {
        match *self {
            Self::InRange(share) => low + (high - low) * f64::from(share) / 255.0,
            Self::Missing => f64::NAN,
            Self::Any(value) => value,
        }
    }
}

fn shortened<T>(values: &[T], by: u8) -> &[T] {
    &values[..values.len().saturating_sub(by.into())]
}

libfuzzer_sys::fuzz_target!(|call: Call| {
    let model = &MODELS[usize::from(call.model) % MODELS.len()];
    let ranges = &model.card().features;
    let names: Vec<_> = ranges.iter().map(|feature| &feature.name).collect();
    let mut scorer = Scorer::new(model.clone(), &names).unwrap();
    let _ = call.alpha.map(|alpha| scorer.set_alpha(alpha));
    let _ = call.prevalence.map(|prevalence| scorer.set_prevalence(prevalence));
    scorer.set_seed(call.seed);
    // The approximate engine is by far the slowest, so it gets few of the runs.
    scorer.set_engine(match call.engine {
        0..128 => Engine::Auto,
        128..255 => Engine::Exact,
        255 => Engine::Approximate,
    });
    for rois in &call.patients {
        let rois = rois.iter().take(MOST_ROIS);
        let values = rois.clone().flat_map(|roi| roi.features.iter().zip(ranges));
        let features: Vec<f64> = values.map(|(value, range)| value.between(range.lowest, range.highest)).collect();
        let xyz_mm: Vec<f64> = rois.clone().flat_map(|roi| &roi.xyz_mm).map(|mm| mm.between(0.0, 300.0)).collect();
        let known: Vec<_> = rois.map(|roi| roi.known).collect();
        let [a, b, c] = call.short_by.unwrap_or_default();
        let xyz_mm = call.has_coordinates.then_some(shortened(&xyz_mm, b));
        scored::check(&mut scorer, Patient { features: shortened(&features, a), xyz_mm, known: shortened(&known, c) });
    }
});
