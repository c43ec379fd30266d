//! A model's phantom as files that a viewer opens.

use crate::output;
use anyhow::{Context, Result};
use roirisk::measure::{Phantom, PhantomMap};
use roirisk::model::Card;
use std::fs;
use std::path::Path;

pub fn write(card: &Card, folder: &Path) -> Result<()> {
    let phantom = Phantom::of(card)?;
    let want = phantom.expected()?;
    let header: Vec<String> =
        ["roi", "x", "y", "z"].map(String::from).into_iter().chain(want.columns.clone()).collect();
    let table = output::to_csv(&header, want.rois.len(), |roi, cells| {
        let numbers = want.xyz_mm[3 * roi..][..3].iter().chain(want.row(roi));
        numbers.fold(cells.text(&want.rois[roi].name), |cells, &number| cells.number(number));
    })?;
    let maps = phantom.maps.iter().map(|map| (format!("{}.nii", map.name), nifti(&phantom, map)));
    let mut files = maps.chain([("mask.seg.nrrd".into(), segmentation(&phantom)), ("expected.csv".into(), table)]);
    // In a new folder, nothing can be overwritten.
    let outcome =
        fs::create_dir(folder).and_then(|()| files.try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes)));
    outcome.with_context(|| format!("cannot write the phantom to the new folder {}", folder.display()))?;
    output::say(format_args!("Wrote a phantom with {} ROI(s) to {}", want.rois.len(), folder.display()));
    Ok(())
}

/// NIfTI-1, with the affine as its sform.
fn nifti(phantom: &Phantom, map: &PhantomMap) -> Vec<u8> {
    const HEADER_BYTES: usize = 352;
    let mut file = vec![0; HEADER_BYTES];
    let mut put = |at: usize, bytes: Vec<u8>| file[at..at + bytes.len()].copy_from_slice(&bytes);
    let shorts = |values: &[usize]| values.iter().flat_map(|&value| (value as i16).to_le_bytes()).collect();
    let floats = |values: &[f64]| values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect();
    let ([i, j, k], [x, y, z]) = (Phantom::SIZE, phantom.affine);
    let [across, down, deep] = [0, 1, 2].map(|axis| x[axis].hypot(y[axis]).hypot(z[axis]));
    put(0, shorts(&[348, 0]));
    put(40, shorts(&[3, i, j, k, 1, 1, 1, 1]));
    // The type int16 and its bits.
    put(70, shorts(&[4, 16]));
    put(76, floats(&[1.0, across, down, deep]));
    put(108, floats(&[HEADER_BYTES as f64, map.rescale.slope, map.rescale.intercept]));
    // Millimetres, and the scanner's coordinates.
    put(123, vec![2]);
    put(254, shorts(&[1]));
    put(280, floats([x.map(|mm| -mm), y.map(|mm| -mm), z].as_flattened()));
    put(344, b"n+1".into());
    file.into_iter().chain(map.stored.iter().flat_map(|value| value.to_le_bytes())).collect()
}

/// 3D Slicer's kind of NRRD, which holds the segments' names.
fn segmentation(phantom: &Phantom) -> Vec<u8> {
    let ([i, j, k], [x, y, z]) = (Phantom::SIZE, phantom.affine);
    let [across, down, deep, origin] = [0, 1, 2, 3].map(|at| format!("({},{},{})", x[at], y[at], z[at]));
    let mut header = format!(
        "NRRD0004\ntype: unsigned short\ndimension: 3\nspace: left-posterior-superior\nsizes: {i} {j} {k}\n\
         space directions: {across} {down} {deep}\nkinds: domain domain domain\nendian: little\nencoding: raw\n\
         space origin: {origin}\n"
    );
    if phantom.segments.iter().any(|segment| !segment.1.is_empty()) {
        for (at, (label, name)) in phantom.segments.iter().enumerate() {
            let name = name.replace(char::is_control, " ");
            for (key, value) in
                [("ID", label.to_string()), ("Name", name), ("LabelValue", label.to_string()), ("Layer", "0".into())]
            {
                header += &format!("Segment{at}_{key}:={value}\n");
            }
        }
    }
    (header + "\n").bytes().chain(phantom.labels.iter().flat_map(|label| label.to_le_bytes())).collect()
}
