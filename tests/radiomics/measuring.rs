//! Radiomics within a measurement: volumes, slices and models.

use crate::support::{EVERY_IMAGE, Scene, assert_near};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use roirisk::cohort::{Cohort, Rows, Schema};
use roirisk::exam::Exam;
use roirisk::formats::parameters::parse;
use roirisk::measure::*;
use roirisk::method::Method;
use roirisk::model::Model;
use roirisk::score::Scorer;
use roirisk::train::{Settings, train};
use roirisk::{ErrorKind, Progress, Result};
use std::sync::Arc;

/// A scene as a host holds it. Each slice starts `tilt` mm further along its columns.
struct Held {
    size: [usize; 3],
    tilt: f64,
    map: Vec<u8>,
    mask: Vec<u8>,
}

impl Held {
    fn new(scene: &Scene, tilt: f64) -> Self {
        let map = scene.values.iter().flat_map(|&value| (value as i16).to_ne_bytes()).collect();
        Self { size: scene.size, tilt, map, mask: scene.inside.iter().map(|&is_in| is_in.into()).collect() }
    }

    fn whole<'a>(&self, bytes: &'a [u8], kind: PixelType) -> Image<'a> {
        let affine = [[0.7, 0.0, 0.0, 0.0], [0.0, 0.9, self.tilt, 0.0], [0.0, 0.0, 2.5, 0.0]];
        Image::new(Pixels::packed(bytes, kind, self.size).unwrap(), Placement::Lps(affine))
    }

    fn volume(&self) -> Image<'_> {
        self.whole(&self.map, PixelType::I16)
    }

    fn slice(&self, k: usize) -> Image<'_> {
        let placement = SlicePlacement {
            position: [0.0, self.tilt * k as f64, 2.5 * k as f64],
            orientation: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0],
            pixel_spacing: [0.9, 0.7],
            slice_spacing: 0.0,
            thickness: 0.0,
        };
        let pixels = Pixels::frame(&self.map, PixelType::I16, self.size[0], self.size[1], k).unwrap();
        Image::new(pixels, Placement::Slice(placement))
    }

    fn start(&self, recipe: Recipe) -> Measurement {
        let mut segmentation = Segmentation::default();
        segmentation.add(&self.whole(&self.mask, PixelType::U8), Content::Labels).unwrap();
        segmentation.select(&Selection { recipe: recipe.into(), ..Selection::default() }).unwrap()
    }

    fn measure(&self, recipe: impl Into<Recipe>, map: &str, images: &[Image]) -> Result<Measured> {
        let mut measurement = self.start(recipe.into());
        images.iter().try_for_each(|image| measurement.add(map, image))?;
        measurement.finish()
    }
}

fn small() -> Held {
    Held::new(&Scene::ellipsoid([21, 17, 12], [10, 8, 6]), 0.0)
}

#[test]
fn slices_in_any_order_give_the_volume_s_features() {
    let texts = [
        String::new(),
        "imageType: {Wavelet: {}, Gradient: {}}".into(),
        EVERY_IMAGE.into(),
        "{imageType: {Wavelet: {}}, setting: {resampledPixelSpacing: [1.3, 1.7, 3.1], padDistance: 2}}".into(),
        "{imageType: {Square: {}}, setting: {normalize: true, normalizeScale: 100, preCrop: true}}".into(),
    ];
    for (seed, (centre, tilt)) in
        [([40, 45, 30], 0.0), ([1, 50, 1], 0.0), ([40, 88, 69], 0.0), ([40, 30, 4], 1.4)].into_iter().enumerate()
    {
        let scene = Scene { spacing: [0.7, 0.9, 2.5_f64.hypot(tilt)], ..Scene::ellipsoid([81, 90, 71], centre) };
        let held = Held::new(&scene, tilt);
        let rising: Vec<_> = (0..scene.size[2]).map(|k| held.slice(k)).collect();
        let (falling, mut shuffled): (Vec<_>, _) = (rising.iter().rev().copied().collect(), rising.clone());
        shuffled.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed as u64));
        for text in &texts {
            let want = scene.measure(text);
            for images in [&vec![held.volume()], &rising, &falling, &shuffled] {
                let got = held.measure(parse(text).unwrap(), "ct", images).unwrap();
                assert_eq!((got.columns.len(), got.column_units().count()), (10 + want.len(), 10 + want.len()));
                for (name, &value) in got.columns.iter().zip(&got.features).skip(10) {
                    assert_near(value, want[&name[3..]], 1e-9, &format!("{centre:?}, {text}: {name}"));
                }
            }
        }
    }
}

#[test]
fn a_long_series_is_not_kept() {
    let held = Held::new(&Scene::ellipsoid([128, 128, 200], [60, 60, 100]), 0.0);
    let slices: Vec<_> = (0..200).map(|k| held.slice(k)).collect();
    let run = || drop(held.measure(parse("imageType: {Wavelet: {}}").unwrap(), "ct", &slices).unwrap());
    assert!(allocation_counter::measure(run).bytes_max < held.map.len() as u64 / 6);
}

#[test]
fn one_voxel_is_flagged_and_a_late_request_is_refused() {
    let held = Held::new(&Scene::new([3; 3], |_| 7.0, |at| at == [1; 3]), 0.0);
    let got = held.measure(parse("").unwrap(), "ct", &[held.volume()]).unwrap();
    assert!(got.rois[0].flags == MeasuredFlags::TOO_SMALL && got.features[1] == 7.0);
    assert!(got.features[10..].iter().all(|value| value.is_nan()));

    let mut measurement = held.start(Recipe::default());
    measurement.add("ct", &held.volume()).unwrap();
    assert!(measurement.set_radiomics(parse("").unwrap()).is_err() && measurement.finish().is_err());
}

/// A simulated model of two features near 40.
pub fn model(features: [&str; 2], settings: &[(&str, &str)]) -> Arc<Model> {
    let mut rows = Rows::default();
    for row in 0..240 {
        rows.patients.push(row / 3);
        rows.labels.push(Some(row % 2 == 1));
        rows.values.extend([1.7, 2.9].map(|step| 40.0 + 60.0 * (step * row as f64).sin() + 9.0 * (row % 2) as f64));
    }
    let extractor_settings = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let schema = Schema { extractor_settings, ..Schema::new(features.map(String::from).into()) };
    let settings = Settings { method: Method::Lda, validate: false, ..Settings::default() };
    Arc::new(train(&Cohort::new(schema, rows).unwrap(), &settings, Progress::NONE).unwrap())
}

fn notes(model: &Arc<Model>, measured: Measured) -> Result<Vec<String>> {
    let names: Vec<_> = model.card().features.iter().map(|feature| feature.name.as_str()).collect();
    Ok(Exam::new(measured.into())?.score(&mut Scorer::new(model.clone(), &names)?)?.notes)
}

#[test]
fn a_model_gets_its_own_columns_with_each_map_s_settings() {
    let (held, names) = (small(), ["T2_w_original_glcm_Contrast", "adc_wavelet-LLH_firstorder_Entropy"]);
    let model =
        model(names, &[("t2_w_binWidth", "10"), ("t2_w_correctMask", "True"), ("binWidth", "40"), ("gldm_a", "0")]);
    let mut measurement = held.start(Recipe::of(model.card()));
    ["t2_W", "adc", "other"].into_iter().for_each(|map| measurement.add(map, &held.volume()).unwrap());
    let (got, scene) = (measurement.finish().unwrap(), Scene::ellipsoid([21, 17, 12], [10, 8, 6]));
    let want = [
        scene.measure("{setting: {binWidth: 40}, imageType: {Wavelet: {}}}")["wavelet-LLH_firstorder_Entropy"],
        scene.measure("setting: {binWidth: 10}")["original_glcm_Contrast"],
    ];
    assert_eq!((&got.columns[..], &got.features[..]), (&[names[1], names[0]].map(String::from)[..], &want[..]));
    assert_eq!(Vec::from_iter(got.recipe.maps.iter().map(|map| &map.name)), ["t2_w", "adc"]);
    assert_eq!(notes(&model, got).unwrap(), Vec::<String>::new());
}

#[test]
fn other_settings_or_units_than_in_training_are_refused() {
    let (held, names) = (small(), ["ct_original_glcm_Contrast", "ct_original_firstorder_Mean"]);
    let trained = model(names, &[("binWidth", "10"), ("voxelArrayShift", "(any)"), ("unit of ct", "HU")]);
    let score = |text: &str, unit| {
        notes(&trained, held.measure(parse(text).unwrap(), "ct", &[Image { unit, ..held.volume() }]).unwrap())
    };
    assert!(score("setting: {binWidth: 10, voxelArrayShift: 9}", "HU").is_ok());
    assert!(score("", "HU").unwrap_err().to_string().contains("binWidth 25, but the model was trained with 10"));
    assert!(score("setting: {binWidth: 10, force2D: true}", "HU").unwrap_err().to_string().contains("force2D"));
    assert_eq!(score("setting: {binWidth: 10}", "SUVbw").unwrap_err().kind(), ErrorKind::WrongUnits);

    assert!(Recipe::asked(Some(trained.card()), parse("").ok()).is_err());
    let (silent, foreign) = (model(names, &[]), model(names, &[("binWidth", "25"), ("distances", "1 2")]));
    assert!(Recipe::asked(Some(silent.card()), None).unwrap_err().to_string().contains("does not record"));
    assert!(Recipe::asked(Some(silent.card()), parse("").ok()).is_ok());
    assert!(Recipe::asked(Some(foreign.card()), None).unwrap_err().to_string().contains("distances"));
}

#[test]
fn whole_numbers_give_the_statistics_that_any_others_do() {
    let held = Held::new(&Scene::random(3, [12, 11, 10], 200, 0.7), 0.0);
    let statistics = |slope: f64| {
        let image = Image { rescale: Rescale { slope, intercept: -90.0 * slope }, ..held.volume() };
        held.measure(Recipe::default(), "ct", &[image]).unwrap().features
    };
    // Halving is exact, and takes the values off the path that counts them.
    assert_eq!(statistics(1.0)[1..8], statistics(0.5)[1..8].iter().map(|half| 2.0 * half).collect::<Vec<_>>());
}
