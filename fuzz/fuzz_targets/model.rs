//! A model's payload behind a repaired checksum, then scoring with whatever loads.
#![no_main]

use roirisk_fuzz::scored;

use roirisk::cohort::Patient;
use roirisk::file::{FORMAT_VERSION, from_bytes, to_bytes, with_header};
use roirisk::score::Scorer;
use std::sync::Arc;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let loaded = (1..=FORMAT_VERSION).find_map(|format| from_bytes(&with_header(format, payload)).ok());
    let Some(model) = loaded else { return };
    from_bytes(&to_bytes(&model)).expect("a model that loaded loads again");
    let _ = model.separable_posterior();
    let features = &model.card().features;
    let names: Vec<String> = features.iter().map(|feature| feature.name.clone()).collect();
    let rows = [|f: &[f64; 3]| f[0], |f: &[f64; 3]| f[1], |f: &[f64; 3]| f[2]];
    let ranges: Vec<_> = features.iter().map(|feature| [feature.lowest, feature.median, feature.highest]).collect();
    let mut values: Vec<f64> = rows.iter().flat_map(|row| ranges.iter().map(row)).collect();
    let mut scorer = Scorer::new(Arc::new(model), &names).expect("a model binds to its own features");
    let xyz_mm = Some(&[0.0, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 30.0, 5.0][..]);
    scored::check(&mut scorer, Patient { features: &values, xyz_mm, known: &[] });
    values[0] = f64::NAN;
    scored::check(&mut scorer, Patient { features: &values, xyz_mm, known: &[None, Some(true), None] });
});
