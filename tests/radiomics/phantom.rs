//! The phantom finds a host's mistakes, and names them.

use crate::measuring::model;
use crate::runner::{Folder, Grid};
use roirisk::Result;
use roirisk::measure::*;
use roirisk::model::Model;
use std::sync::Arc;

const FEATURES: [&str; 2] = ["adc_mean", "t2_wavelet-LLH_glcm_Contrast"];
const RESAMPLED: [(&str, &str); 3] = [("maps", "adc, t2"), ("binWidth", "25"), ("resampledPixelSpacing", "2 2 2")];

/// Measures a copy of the phantom that has been spoilt. `kind` is what its maps are taken for.
fn check(model: &Model, kind: PixelType, spoil: impl Fn(&mut Phantom)) -> Result<()> {
    let phantom = Phantom::of(model.card())?;
    let mut own = phantom.clone();
    spoil(&mut own);
    let labels: Vec<u8> = own.labels.iter().flat_map(|label| label.to_ne_bytes()).collect();
    let mut segmentation = Segmentation::default();
    own.segments.iter().try_for_each(|(label, name)| segmentation.describe((*label).into(), name))?;
    let placement = Placement::Lps(own.affine);
    segmentation
        .add(&Image::new(Pixels::packed(&labels, PixelType::U16, Phantom::SIZE)?, placement), Content::Labels)?;
    let recipe = Arc::new(Recipe::of(model.card()));
    let mut measurement = segmentation.select(&Selection { recipe, ..Selection::default() })?;
    for map in &own.maps {
        let bytes: Vec<u8> = match kind {
            PixelType::F32 => map.stored.iter().flat_map(|&value| f32::from(value).to_ne_bytes()).collect(),
            _ => map.stored.iter().flat_map(|value| value.to_ne_bytes()).collect(),
        };
        let image = Image::new(Pixels::packed(&bytes, kind, Phantom::SIZE)?, placement);
        measurement.add(&map.name, &Image { rescale: map.rescale, ..image })?;
    }
    phantom.check(&measurement.finish()?)
}

fn reverse_rows<T>(voxels: &mut [T]) {
    voxels.chunks_mut(Phantom::SIZE[0]).for_each(<[T]>::reverse);
}

#[test]
fn each_usual_mistake_is_named() {
    let model = model(FEATURES, &RESAMPLED);
    check(&model, PixelType::I16, |_| ()).unwrap();
    type Spoil = fn(&mut Phantom);
    let mistakes: [(&str, Spoil); 7] = [
        ("map 'adc' holds the voxels of map 't2'", |own| own.maps[0].stored = own.maps[1].stored.clone()),
        ("map 't2' has its columns (i) reversed", |own| reverse_rows(&mut own.maps[1].stored)),
        ("the label map's columns (i) are reversed", |own| reverse_rows(&mut own.labels)),
        ("passed as RAS", |own| own.affine[..2].as_flattened_mut().iter_mut().for_each(|mm| *mm = -*mm)),
        ("map 'adc' was not rescaled", |own| own.maps[0].rescale = Rescale::default()),
        ("other byte order", |own| own.maps[0].stored.iter_mut().for_each(|value| *value = value.swap_bytes())),
        ("check the pixel type", |own| own.maps[0].rescale.intercept += 0.01),
    ];
    for (words, spoil) in mistakes {
        let message = check(&model, PixelType::I16, spoil).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(check(&model, PixelType::F32, |_| ()).unwrap_err().to_string().contains("map 't2' was passed as floats"));
    let plain = crate::measuring::model(["adc_mean", "volume_mm3"], &[]);
    assert!(check(&plain, PixelType::U16, |_| ()).unwrap_err().to_string().contains("read as unsigned"));
}

#[test]
fn it_suits_any_recipe() {
    let recipes: [(&[(&str, &str)], usize); 7] = [
        (&[("binWidth", "0.00002"), ("segments", "GTV")], 3),
        (&[("binWidth", "5000"), ("segments", "Lesion*, Node*"), ("split", "yes"), ("min volume", "9000")], 4),
        (&[("binWidth", "25"), ("resegmentRange", "-150 180"), ("segments", "label 4")], 1),
        (&[("binWidth", "5"), ("resegmentRange", "-1000"), ("segments", "label 1+label 2@0, edema")], 2),
        (&[("binWidth", "5"), ("normalize", "True"), ("normalizeScale", "100")], 3),
        (&[("binWidth", "25"), ("resampledPixelSpacing", "0.1 0.1 0.1")], 3),
        (&[("binWidth", "25"), ("resampledPixelSpacing", "9 9 9")], 3),
    ];
    for (settings, rois) in recipes {
        let model = model(["ct_original_glcm_Contrast", "ct_square_firstorder_Entropy"], settings);
        let want = Phantom::of(model.card()).unwrap().expected().unwrap();
        assert!(want.rois.len() == rois && want.features.iter().all(|&value| value > 1.0), "{settings:?}: {want:?}");
    }
}

#[test]
fn its_files_give_the_expected_table() {
    for segments in ["Lesion*", "label 2, label 7"] {
        let (folder, settings) =
            (Folder::new(), [&RESAMPLED[..], &[("segments", segments), ("split", "yes")]].concat());
        folder.write("own.model", roirisk::file::to_bytes(&model(FEATURES, &settings)));
        folder.run("inspect own.model --phantom out").succeeds();
        let want = Grid::parse(&String::from_utf8(folder.read("out/expected.csv")).unwrap());
        let got = folder
            .run("extract --model own.model --map adc=out/adc.nii --map t2=out/t2.nii --mask out/mask.seg.nrrd")
            .grid();
        assert_eq!((&want.0[0][4..], want.0.len()), (&FEATURES.map(String::from)[..], 5));
        want.0[0].iter().for_each(|name| assert_eq!(got.column(name), want.column(name)));
        folder.run("inspect own.model --phantom out").fails(2, &["new folder"]);
    }
}
