//! A NIfTI, NRRD or MetaImage file, measured as its own segmentation and map.
#![no_main]

use roirisk::formats::volume::{Form, Format, VolumeFile};
use roirisk::measure::{Content, Measured, Segmentation, Selection};
use roirisk::{Progress, Result};
use roirisk_fuzz::measured;

fn measure(bytes: &[u8], format: Format) -> Result<Measured> {
    let file = VolumeFile::read(bytes, format, Form::Qform, |_| Ok(bytes))?;
    let mut segmentation = Segmentation::default();
    file.add_to(&mut segmentation, Content::Labels, Progress::NONE)?;
    let mut measurement = segmentation.select(&Selection::default())?;
    measurement.add("map", &file.image(Some(0))?)?;
    measurement.finish()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [Format::Nifti, Format::Nrrd, Format::MetaImage] {
        measure(bytes, format).iter().for_each(measured::check);
    }
});
