use super::nifti::Nifti;
use super::{Folder, shorts};
use crate::phantom::*;
use std::io::Read;

const CASE: &str = "--map adc=adc.mha --mask mask.nii";

fn header(more: &str) -> String {
    let directions = (0..9).map(|n| format!(" {}", OBLIQUE[n % 3][n / 3] / [0.9, 1.2, 3.0][n / 3]));
    format!(
        "ObjectType = Image\nNDims = 3\nBinaryData = True\nTransformMatrix ={}\nOffset = 10 -20 30\n\
         ElementSpacing = 0.9 1.2 3\nDimSize = 5 7 6\nElementType = MET_SHORT\n{more}\n",
        String::from_iter(directions)
    )
}

#[test]
fn plain_compressed_and_detached_files_give_the_same_rows() {
    let (folder, labels, map) = (Folder::new(), Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    let (little, mut packed) = (shorts(&map, i16::to_le_bytes), Vec::new());
    flate2::read::ZlibEncoder::new(&little[..], flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    folder.write("mask.nii", Nifti::new(&labels).bytes);
    folder.write("adc.raw", shorts(&map, i16::to_be_bytes));
    for (more, voxels) in [
        ("ElementDataFile = LOCAL", &little[..]),
        ("CompressedData = True\nElementDataFile = LOCAL", &packed),
        ("BinaryDataByteOrderMSB = True\nElementDataFile = adc.raw", &[]),
    ] {
        folder.write("adc.mha", [header(more).as_bytes(), voxels].concat());
        folder.extract(CASE).assert_measured(&labels, &map);
    }
    for (more, cause) in [("ElementDataFile = LOCAL", "cut short"), ("ElementDataFile = LIST", "in several files")] {
        folder.write("adc.mha", header(more));
        folder.assert_refuses(CASE, cause);
    }
}
