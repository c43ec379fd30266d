//! DICOM series, multi-frame images and segmentations.

mod attributes;
mod frames;

use anyhow::{Context, Result, bail, ensure};
use attributes::{Attributes, Frame};
use dicom_dictionary_std::{tags, uids};
use dicom_object::DefaultDicomObject;
use frames::for_each_frame;
use roirisk::measure::{Content, Image, Segmentation};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Passes on each slice of a folder that holds one series, or each frame of a file.
pub fn read_map(path: &Path, take: &mut dyn FnMut(&Image) -> Result<()>) -> Result<()> {
    let mut series = None;
    for file in files(path)? {
        let mut read = || {
            let object = open(&file)?;
            ensure!(
                object.meta().media_storage_sop_class_uid() != uids::REAL_WORLD_VALUE_MAPPING_STORAGE,
                "a real-world value map in a file of its own is not supported; save the mapped values as an image"
            );
            if !is_map(&object) {
                return Ok(());
            }
            let uid = object.text(tags::SERIES_INSTANCE_UID);
            ensure!(*series.get_or_insert(uid.clone()) == uid, "the folder holds several series; give each its own");
            for_each_frame(&object, |frame, image| {
                take(&Image { rescale: frame.rescale()?, real_world: frame.real_world()?, ..image })
            })
        };
        if path.is_dir() { read().with_context(|| name_of(&file))? } else { read()? }
    }
    ensure!(series.is_some(), "it holds no DICOM image to measure; name the series' own folder");
    Ok(())
}

/// Reads a SEG, which may be the only one in a folder, and gives its Patient ID.
pub fn read_segmentation(path: &Path, segmentation: &mut Segmentation) -> Result<String> {
    let [file] = &files(path)?[..] else { bail!("the folder does not hold just one DICOM file; name the SEG itself") };
    let object = open(file)?;
    let kind = object.text(tags::SEGMENTATION_TYPE);
    ensure!(!kind.is_empty(), "it is not a DICOM SEG; convert an RT structure set to a SEG or a label map");
    for segment in object.items(tags::SEGMENT_SEQUENCE) {
        let number = segment.whole(tags::SEGMENT_NUMBER)?;
        if number == 0 && kind == "LABELMAP" {
            continue;
        }
        segmentation.describe(number, &segment.text(tags::SEGMENT_LABEL))?;
        for codes in [tags::SEGMENTED_PROPERTY_CATEGORY_CODE_SEQUENCE, tags::SEGMENTED_PROPERTY_TYPE_CODE_SEQUENCE] {
            for code in segment.items(codes) {
                let value = code.text(tags::CODE_VALUE) + &code.text(tags::LONG_CODE_VALUE);
                let (scheme, meaning) = (code.text(tags::CODING_SCHEME_DESIGNATOR), code.text(tags::CODE_MEANING));
                segmentation.add_code(number, &scheme, &value, &meaning)?;
            }
        }
    }
    let segment =
        |frame: &Frame| frame.group(tags::SEGMENT_IDENTIFICATION_SEQUENCE).whole(tags::REFERENCED_SEGMENT_NUMBER);
    for_each_frame(&object, |frame, image| {
        let content = match kind.as_str() {
            "BINARY" => Content::Mask { segment: segment(frame)? },
            "FRACTIONAL" => {
                let full = object.whole(tags::MAXIMUM_FRACTIONAL_VALUE)?.into();
                Content::Fraction { segment: segment(frame)?, full }
            }
            "LABELMAP" => Content::Labels,
            _ => bail!("its segmentation type {kind:?} is not supported; save it as BINARY"),
        };
        Ok(segmentation.add(&image, content)?)
    })?;
    Ok(object.text(tags::PATIENT_ID))
}

/// A series' folder may also hold its segmentation, a report or a DICOMDIR.
fn is_map(object: &DefaultDicomObject) -> bool {
    let modality = object.text(tags::MODALITY);
    object.meta().media_storage_sop_class_uid() != uids::MEDIA_STORAGE_DIRECTORY_STORAGE
        && !["SEG", "SR", "PR", "KO", "RTSTRUCT", "REG", "DOC"].contains(&modality.as_str())
}

/// The file itself, or the folder's DICOM files.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        ensure!(is_dicom(path)?, "it is not a DICOM file, and its name ends in none of .nii, .nii.gz, .nrrd and .nhdr");
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in std::fs::read_dir(path)? {
        let file = entry?.path();
        if file.is_file() && is_dicom(&file).with_context(|| name_of(&file))? {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}

fn is_dicom(file: &Path) -> Result<bool> {
    let mut start = Vec::new();
    std::fs::File::open(file)?.take(132).read_to_end(&mut start)?;
    Ok(start.get(128..) == Some(b"DICM"))
}

fn open(file: &Path) -> Result<DefaultDicomObject> {
    without_panic(|| Ok(dicom_object::open_file(file)?)).context("it is damaged or cut short; copy it again")
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().display().to_string()
}

/// The DICOM crates panic on some damaged files, such as a short RLE segment.
fn without_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    std::panic::set_hook(hook);
    outcome.unwrap_or_else(|_| bail!("the decoder gave up"))
}
