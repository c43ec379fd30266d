use crate::support::EVERY_IMAGE;
use roirisk::formats::parameters::parse;
use roirisk::radiomics::{Column, Extractor, Settings};

fn names(text: &str) -> Vec<String> {
    parse(text).unwrap().columns().iter().map(ToString::to_string).collect()
}

#[test]
fn an_empty_file_gives_the_defaults() {
    let idle = "setting:\n  label: 2\n  correctMask: true\n  weightingNorm:\n  distances: [1]\nvoxelSetting: {kernelRadius: 2}";
    for text in ["", "# nothing\n", "\u{feff}{}", "imageType:\r\n  Original:\r\n", idle] {
        assert_eq!(parse(text).unwrap(), Extractor::default(), "{text}");
    }
    assert_eq!(names("").len(), 107);
    assert_eq!(names("imageType: {Original: {}, Wavelet: {}, LoG: {sigma: [3.0, 5.0]}}").len(), 1037);
}

#[test]
fn a_file_chooses_images_and_features() {
    let text =
        "imageType:\n  LoG:\n    sigma: [3, 0.5]\nfeatureClass:\n  glcm:\n    - 'Idm' # one\n  shape: [Flatness]\n";
    assert_eq!(
        names(text),
        ["original_shape_Flatness", "log-sigma-3-0-mm-3D_glcm_Idm", "log-sigma-0-5-mm-3D_glcm_Idm"]
    );
}

#[test]
fn what_would_change_a_value_is_refused_by_name() {
    for (text, word) in [
        ("setting: {distances: [1, 2]}", "distances"),
        ("setting: {weightingNorm: euclidean}", "weightingNorm"),
        ("setting: {symmetricalGLCM: false}", "symmetricalGLCM"),
        ("setting: {gldm_a: 1}", "gldm_a"),
        ("setting: {interpolator: sitkLanczosWindowedSinc}", "interpolator"),
        ("setting: {binwidth: 5}", "binwidth"),
        ("setting: {binWidth: 0}", "binWidth"),
        ("setting: {binWidth: }", "binWidth"),
        ("setting: {binCount: 100000}", "binCount"),
        ("setting: {binWidth: 5, binWidth: 6}", "binWidth twice"),
        ("setting: {resampledPixelSpacing: [1, 1]}", "resampledPixelSpacing"),
        ("settings: {binWidth: 5}", "settings"),
        ("imageType: {Wavelet: {wavelet: haar}}", "wavelet"),
        ("imageType: {Wavelet: {level: 2}}", "level"),
        ("imageType: {Wavelet: {binWidth: 5}}", "Wavelet.binWidth"),
        ("imageType: {LoG: {}}", "sigma"),
        ("imageType: {LoG: {sigma: [-1]}}", "sigma"),
        ("imageType: {LBP3D: {}}", "LBP3D"),
        ("featureClass: {shape2D: }", "shape2D"),
        ("featureClass: {shape: [Compactness1]}", "Compactness1"),
        ("setting: {binWidth: &a 5, padDistance: *a}", "alias"),
        ("setting: {binWidth: 5", "YAML"),
        ("{}\n---\nsetting: {binWidth: 5}", "documents"),
        ("patient,mask\n", "name: value"),
        (&"- ".repeat(20_000), "nested"),
        (&" ".repeat(100_000), "bytes"),
    ] {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.contains(word), "{word}: {message}");
    }
}

#[test]
fn settings_and_columns_survive_being_written() {
    let setting = "setting: {binWidth: 0.1, binCount: 9, normalize: true, normalizeScale: 1e2, removeOutliers: 3, \
                   resampledPixelSpacing: [1, 0.7, 0], interpolator: 2, padDistance: 7, preCrop: true, force2D: true, \
                   resegmentRange: [3, -3], resegmentMode: sigma, resegmentShape: true, voxelArrayShift: -5, \
                   force2Ddimension: 2, minimumROIDimensions: 3, minimumROISize: 50}";
    for extractor in [EVERY_IMAGE.into(), format!("{EVERY_IMAGE}{setting}")].map(|text| parse(&text).unwrap()) {
        let settings = Settings::from_pairs(extractor.settings().pairs()).unwrap();
        assert_eq!(parse(&format!("setting: {}", settings.dictionary())).unwrap().settings(), &settings);
        let columns =
            extractor.columns().iter().map(|column| Column::parse(&column.to_string().to_uppercase()).unwrap());
        assert_eq!(Extractor::new(settings, columns).unwrap(), extractor);
    }
}

#[test]
fn a_name_that_went_through_r_is_read() {
    for name in ["wavelet-LHL_glcm_Idm", "log-sigma-2-5-mm-3D_ngtdm_Busyness"] {
        assert_eq!(roirisk::radiomics::Column::parse(&name.replace('-', ".")).unwrap().to_string(), name);
    }
}
