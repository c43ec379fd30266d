//! Maps and masks that arrive slice by slice.

use crate::phantom::*;
use roirisk::measure::*;

const SHUFFLED: [usize; 6] = [4, 0, 5, 2, 1, 3];
/// Each slice starts 1.1 mm further back.
const TILTED: Affine = [[0.5, 0.0, 0.0, 0.0], [0.0, 0.5, 1.1, 0.0], [0.0, 0.0, 3.0, 0.0]];

fn slices<'a>(volume: &'a Volume, order: &[usize]) -> Vec<Image<'a>> {
    order.iter().map(|&k| volume.slice(k)).collect()
}

#[test]
fn unordered_slices_and_sparse_masks_give_the_volume_s_result() {
    for affine in [OBLIQUE, TILTED] {
        let (labels, map) = (Volume::labels(affine), Volume::map(affine));
        let table = measure(&slices(&labels, &[4, 1, 2]), &slices(&map, &SHUFFLED)).unwrap();
        assert_measured(&table, &labels, &map);
        assert_eq!(table.rois, measure(&[labels.image()], &[map.image()]).unwrap().rois);
        assert_eq!(table, measure(&slices(&labels, &[2, 1, 4]), &slices(&map, &[5, 4, 3, 2, 1, 0])).unwrap());
    }
}

#[test]
fn each_slice_has_its_own_rescale() {
    let (labels, stored) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    let rescale = |k: usize| Rescale { slope: k as f64 + 0.5, intercept: -10.0 * k as f64 };
    let map = Volume::new(SIZE, OBLIQUE, |at| stored.at(at) * rescale(at[2]).slope + rescale(at[2]).intercept);
    let images = SHUFFLED.map(|k| Image { rescale: rescale(k), ..stored.slice(k) });
    assert_measured(&measure(&[labels.image()], &images).unwrap(), &labels, &map);
}

#[test]
fn a_broken_series_is_refused_by_name() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let with = |order: &[usize]| measure(&[labels.image()], &slices(&map, order));
    assert_refused(with(&[0, 1, 2, 4, 5]), "a slice is missing after the one at 2.00 mm");
    assert_refused(with(&[0, 2, 4]), "a slice is missing");
    assert_refused(with(&[0, 1, 2, 3, 4, 5, 2]), "a slice is repeated at 2.00 mm");
    assert_refused(with(&[SHUFFLED, SHUFFLED].concat()), "a slice is repeated");
    assert_refused(with(&[0, 1, 2, 3]), "segment 2 lies partly or wholly outside");
    assert_refused(measure(&slices(&labels, &[1, 2, 1]), &[]), "a slice of the label map is repeated");

    let odd_one = |place: SlicePlacement| {
        measure(&[labels.image()], &[slices(&map, &[0, 1, 2, 4, 5]), vec![map.slice_at(3, place)]].concat())
    };
    let usual = map.place(3);
    assert_refused(odd_one(SlicePlacement { position: [0.0, 0.0, 3.3], ..usual }), "unevenly spaced");
    assert_refused(odd_one(SlicePlacement { position: [0.5, 0.0, 3.0], ..usual }), "shifted sideways");
    assert_refused(
        odd_one(SlicePlacement { orientation: [0.0, 1.0, 0.0, 0.0, 0.0, 1.0], ..usual }),
        "differ in orientation",
    );
    assert_refused(odd_one(SlicePlacement { orientation: [1.0; 6], ..usual }), "perpendicular");
    assert_refused(odd_one(SlicePlacement { pixel_spacing: [-1.0, 1.0], ..usual }), "pixel spacing");
    assert_measured(&odd_one(SlicePlacement { position: [0.04, 0.0, 3.04], ..usual }).unwrap(), &labels, &map);
}

#[test]
fn a_mask_s_depth_is_never_taken_from_a_misleading_thickness() {
    let (labels, map) = (Volume::labels(UNIT), Volume::map(UNIT));
    let with = |order: &[usize], slice_spacing: f64, thickness: f64| {
        let slice = |&k: &usize| labels.slice_at(k, SlicePlacement { slice_spacing, thickness, ..labels.place(k) });
        measure(&order.iter().map(slice).collect::<Vec<_>>(), &[map.image()])
    };
    for thickness in [0.0, 0.5, 0.7, 1.0, 2.0] {
        assert_measured(&with(&[1, 2, 3, 4], 0.0, thickness).unwrap(), &labels, &map);
    }
    assert_eq!(with(&[4], 0.0, 1.0).unwrap().features[0], 6.0);
    assert_eq!(with(&[2, 4], 1.0, 2.0).unwrap().features[0], 12.0);
    assert_refused(with(&[4], 0.0, 0.0), "unknown depth");
    assert_refused(with(&[4], 0.0, 0.5), "slice spacing");
    assert_refused(with(&[1, 2, 4], 0.25, 1.0), "slice spacing");
}

#[test]
fn the_outline_is_closed_and_follows_pixel_edges_on_the_largest_slice() {
    let picture = [".##..", ".#.#.", "..#..", ".....", "#....", ".....", "....."];
    let drawn = |[i, j, k]: [usize; 3]| f64::from(k == 3 && picture[j].as_bytes()[i] == b'#' || [i, j, k] == [0, 0, 2]);
    let (labels, map) = (Volume::new(SIZE, OBLIQUE, drawn), Volume::map(OBLIQUE));
    let table = measure(&[labels.image()], &SHUFFLED.map(|k| Image { index: 100 + k, ..map.slice(k) })).unwrap();
    let corners = [[1, 0], [3, 0], [3, 1], [4, 1], [4, 2], [3, 2], [3, 3], [2, 3], [2, 2], [1, 2], [1, 0]];
    let points = corners.map(|corner| corner.map(f64::from)).to_vec();
    assert_eq!(table.outline(0, "ADC"), Some(&Outline { slice: 103, points }));
    assert_eq!(table.outline(0, "t2"), None);
}
