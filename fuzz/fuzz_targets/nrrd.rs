//! An NRRD file, measured as its own segmentation and map.
#![no_main]

#[path = "common/measured.rs"]
mod measured;
#[path = "../../src/bin/roirisk/images/nrrd.rs"]
mod nrrd;
#[path = "../../src/bin/roirisk/images/voxels.rs"]
mod voxels;

use roirisk::measure::{Content, Measured, Segmentation, Selection};

fn measure(bytes: &[u8]) -> anyhow::Result<Measured> {
    let file = nrrd::read(bytes, |_| Ok(bytes))?;
    let mut segmentation = Segmentation::default();
    file.add_to(&mut segmentation, Content::Labels)?;
    let mut measurement = segmentation.select(&Selection::default())?;
    measurement.add("map", &file.voxels.image(0)?)?;
    Ok(measurement.finish()?)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(table) = measure(bytes) {
        measured::check(&table);
    }
});
