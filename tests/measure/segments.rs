//! Choosing, splitting and flagging segments.

use crate::phantom::*;
use roirisk::measure::*;
use std::ops::Range;

fn add_bar(segmentation: &mut Segmentation, segment: u32, bar: Range<usize>) {
    // Cropped to its own extent, as 3D Slicer holds a segment.
    let mask = Volume::new([bar.len(), 1, 1], [[1.0, 0.0, 0.0, bar.start as f64], UNIT[1], UNIT[2]], |_| 255.0);
    segmentation.add(&mask.image(), Content::Mask { segment }).unwrap();
}

fn names(segmentation: &Segmentation, selection: &Selection) -> roirisk::Result<Vec<String>> {
    Ok(segmentation.select(selection)?.finish()?.rois.into_iter().map(|roi| roi.name).collect())
}

#[test]
fn segments_are_chosen_by_name_number_or_code() {
    let mut segmentation = Segmentation::default();
    for (number, name) in [(1, "Liver"), (2, "Lesion"), (3, "lesion "), (4, "")] {
        add_bar(&mut segmentation, number, 0..1);
        segmentation.describe(number, name).unwrap();
    }
    segmentation.add_code(4, "SCT", "4147007", "Mass").unwrap();
    let choose = |wanted: &[&str], allow_absent| {
        let segments = wanted.iter().map(|&name| name.into()).collect();
        names(&segmentation, &Selection { segments, allow_absent, ..Selection::default() })
    };
    assert_eq!(choose(&["LESION"], false).unwrap(), ["Lesion (2)", "lesion (3)"]);
    assert_eq!(choose(&["li*", "1"], false).unwrap(), ["Liver"]);
    for code in ["sct:4147007", "4147007", "mass", "4.0"] {
        assert_eq!(choose(&[code], false).unwrap(), ["4"]);
    }
    assert_refused(choose(&["Liver", "Tumour"], false), "'Tumour'");
    assert_refused(choose(&[""], false), "no segment");
    assert_eq!(choose(&["Liver", "Tumour"], true).unwrap(), ["Liver"]);
}

#[test]
fn an_empty_segment_gives_a_note_and_shifts_nothing() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let mut segmentation = Segmentation::default();
    segmentation.add(&Volume::new(SIZE, UNIT, |_| 0.0).image(), Content::Mask { segment: 0 }).unwrap();
    segmentation.add(&labels.image(), Content::Labels).unwrap();
    let table = measure_segments(&segmentation, &[map.image()]).unwrap();
    assert_measured(&table, &labels, &map);
    assert_eq!(table.notes, ["segment 0 is empty, and was left out"]);
}

#[test]
fn pieces_come_largest_first_and_specks_can_be_dropped() {
    let voxels = [[0, 0, 0], [4, 0, 0], [3, 1, 1], [4, 2, 2], [0, 5, 5], [1, 5, 5]];
    let mut segmentation = Segmentation::default();
    segmentation.add(&Volume::new(SIZE, UNIT, |at| f64::from(voxels.contains(&at))).image(), Content::Labels).unwrap();
    let split = Selection { split: true, ..Selection::default() };
    assert_eq!(names(&segmentation, &split).unwrap(), ["1#1", "1#2", "1#3"]);
    let table = segmentation.select(&Selection { min_volume_mm3: 2.0, ..split }).unwrap().finish().unwrap();
    assert_eq!((&table.features[..], &table.xyz_mm[3..]), (&[3.0, 2.0][..], &[0.5, 5.0, 5.0][..]));
    assert_eq!(table.notes, ["segment 1: 1 ROI(s) under 2 mm³ were left out"]);
}

#[test]
fn segments_that_share_voxels_are_flagged_across_grids() {
    let mut segmentation = Segmentation::default();
    for (segment, bar) in (1..).zip([0..20, 3..6, 30..50, 31..50, 60..70, 68..80, 80..90]) {
        add_bar(&mut segmentation, segment, bar);
    }
    let table = measure_segments(&segmentation, &[]).unwrap();
    let flags: Vec<String> = table.rois.iter().map(|roi| roi.flags.names().collect()).collect();
    assert_eq!(flags, ["encloses", "nested", "duplicate", "duplicate", "overlaps", "overlaps", ""]);
}

#[test]
fn a_fraction_is_cut_at_one_half_and_flagged() {
    let mask = Volume::new([5, 1, 1], UNIT, |[i, ..]| [0.0, 127.0, 128.0, 255.0, f64::NAN][i]);
    let with = |full| {
        let mut segmentation = Segmentation::default();
        segmentation.add(&mask.image(), Content::Fraction { segment: 1, full })?;
        measure_segments(&segmentation, &[])
    };
    let table = with(255.0).unwrap();
    assert_eq!((table.features[0], table.xyz_mm[0], table.rois[0].flags), (2.0, 2.5, MeasuredFlags::FRACTIONAL));
    assert_refused(with(1.0), "outside 0 to 1");
}

#[test]
fn too_many_segments_or_pieces_are_refused() {
    let many = Volume::new([MAX_SEGMENTS + 1, 1, 1], UNIT, |[i, ..]| i as f64 + 1.0);
    assert_refused(measure(&[many.image()], &[]), "more segments than the limit");
    let mut segmentation = Segmentation::default();
    let dots = Volume::new([2 * MAX_SEGMENTS + 2, 1, 1], UNIT, |[i, ..]| (i % 2) as f64);
    segmentation.add(&dots.image(), Content::Labels).unwrap();
    assert_refused(names(&segmentation, &Selection { split: true, ..Selection::default() }), "least volume");
}
