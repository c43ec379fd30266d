//! Contours and shapes against a plain test of each voxel's centre, and what a viewer draws.

use crate::phantom::*;
use nalgebra::{Rotation3, Vector3};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::measure::*;
use roirisk::{ErrorKind, Progress};
use std::collections::BTreeSet;

fn map_on(affine: Affine) -> Volume {
    Volume::new([40; 3], affine, |[i, j, k]| (i + 3 * j + 7 * k) as f64)
}

/// Forty voxels a side, around the origin.
fn centred(axes: nalgebra::Matrix3<f64>) -> Volume {
    let origin = -axes * Vector3::repeat(19.5);
    map_on([0, 1, 2].map(|r| [axes[(r, 0)], axes[(r, 1)], axes[(r, 2)], origin[r]]))
}

fn voxels(table: &Measured, roi: usize, map: &Volume) -> BTreeSet<[usize; 3]> {
    let runs = table.voxels(roi, Placement::Lps(map.affine), map.size).unwrap();
    runs.iter().flat_map(|run| run.columns().map(|i| [i, run.row as usize, run.slice as usize])).collect()
}

#[track_caller]
fn assert_is_mask(segmentation: &Segmentation, map: &Volume, holds: impl Fn(Vector3<f64>) -> bool) {
    let mask = Volume::new(map.size, map.affine, |at| f64::from(holds(map.mm(at).into())));
    let slices: Vec<_> = (0..map.size[2]).rev().map(|k| map.slice(k)).collect();
    for images in [&[map.image()][..], &slices] {
        let table = measure_segments(segmentation, images).unwrap();
        assert_eq!(voxels(&table, 0, map), indices(map.size).filter(|&at| mask.at(at) == 1.0).collect());
        assert_close(&[&table.xyz_mm[..], &table.features[..2]].concat(), &expected(&mask, 1, map), 1e-6);
        assert!(holds(table.rois[0].inside_mm.into()));
    }
}

fn square(segmentation: &mut Segmentation, segment: u32, [x, y, z]: [f64; 3], side: f64) {
    let points = [[x, y, z], [x + side, y, z], [x + side, y + side, z], [x, y + side, z]];
    segmentation.draw(segment, Drawing::Polygon { points: &points, depth_mm: 0.0 }).unwrap();
}

#[test]
fn random_contours_on_any_planes_follow_the_even_odd_rule() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let quarter = std::f64::consts::FRAC_PI_2;
    for angles in [[0.0; 3], [quarter, 0.0, 0.0], [0.0, quarter, 0.0], [quarter, 0.0, 0.4], [0.3, -0.5, 1.0]] {
        let turn = Rotation3::from_euler_angles(angles[0], angles[1], angles[2]);
        let (mut segmentation, mut planes) = (Segmentation::default(), Vec::new());
        // A plane is skipped, and the polygons cross themselves and each other.
        for height in [-5.2, -2.7, -0.2, 4.8] {
            let mut corner = || [0; 2].map(|_| random.random_range(-9.0..9.0));
            let polygons = [0; 2].map(|_| [0; 7].map(|_| corner()));
            for polygon in polygons {
                let points = polygon.map(|[u, v]| (turn * Vector3::new(u, v, height)).into());
                segmentation.draw(1, Drawing::Polygon { points: &points, depth_mm: 0.0 }).unwrap();
            }
            planes.push((height, polygons));
        }
        let map = centred(nalgebra::Matrix3::from_diagonal(&Vector3::new(0.9, -1.1, 1.0)));
        let table = measure_segments(&segmentation, &[map.image()]).unwrap();
        let found = voxels(&table, 0, &map);
        let mut inside = 0;
        for at in indices(map.size) {
            let p = turn.inverse() * Vector3::from(map.mm(at));
            // A centre this near a slab's face may go to either side.
            if planes.iter().any(|plane| ((p.z - plane.0).abs() - 1.25).abs() < 0.01) {
                continue;
            }
            let polygons = planes.iter().filter(|plane| (p.z - plane.0).abs() < 1.25).flat_map(|plane| plane.1);
            let edges = polygons.flat_map(|polygon| (0..7).map(move |n| (polygon[n], polygon[(n + 1) % 7])));
            let crosses = |(a, b): &([f64; 2], [f64; 2])| {
                (a[1] > p.y) != (b[1] > p.y) && p.x < a[0] + (p.y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            };
            let holds = edges.filter(crosses).count() % 2 == 1;
            assert_eq!(found.contains(&at), holds, "voxel {at:?} at angles {angles:?}");
            inside += usize::from(holds);
        }
        assert!(inside > 300);
    }
}

#[test]
fn spheres_and_ellipses_hold_the_centres_within_and_on_them() {
    for map in [map_on(UNIT), centred(Volume::map(OBLIQUE).matrix())] {
        let centre = map.mm([20, 19, 21]);
        let mut ball = Segmentation::default();
        ball.draw(1, Drawing::Sphere { centre, radius_mm: 5.0 }).unwrap();
        assert_is_mask(&ball, &map, |p| (p - Vector3::from(centre)).norm() <= 5.0 + 1e-9);
    }
    let mut ring = Segmentation::default();
    for [a, b] in [[10.0, 5.0], [4.5, 2.5]] {
        let semi_axes = [[a, 0.0, 0.0], [0.0, b, 0.0]];
        ring.draw(1, Drawing::Ellipse { centre: [20.0; 3], semi_axes, depth_mm: 3.0 }).unwrap();
    }
    let within = |p: Vector3<f64>, a: f64, b: f64| ((p.x - 20.0) / a).hypot((p.y - 20.0) / b) <= 1.0 + 1e-9;
    assert_is_mask(&ring, &map_on(UNIT), |p| (p.z - 20.0).abs() < 1.5 && within(p, 10.0, 5.0) && !within(p, 4.5, 2.5));
}

#[test]
fn a_lone_contour_needs_a_depth_or_the_image_that_it_was_drawn_on() {
    let (map, mut segmentation) = (map_on(UNIT), Segmentation::default());
    square(&mut segmentation, 1, [1.5, 1.5, 4.0], 3.0);
    assert_refused(segmentation.select(&Selection::default()), "one plane of unknown depth");
    // Two scattered planes are not taken for thick slices.
    square(&mut segmentation, 1, [1.5, 1.5, 10.0], 3.0);
    assert!(segmentation.needs_backdrop());
    for (likelihood, volume) in [(Likelihood::Possible, 18.0), (Likelihood::Unlikely, 108.0)] {
        let backdrop = measure(&[], &[map.image()]).unwrap().backdrop(likelihood);
        let mut measurement = segmentation.select_on(&Selection::default(), &backdrop, Progress::NONE).unwrap();
        measurement.add("adc", &map.image()).unwrap();
        assert_eq!(measurement.finish().unwrap().features[0], volume);
    }
}

#[test]
fn mistaken_drawings_are_refused() {
    let flat = [[0.0; 3], [9.0, 0.0, 0.0], [0.0, 9.0, 0.0]];
    for (drawing, cause) in [
        (Drawing::Polygon { points: &flat[..2], depth_mm: 1.0 }, "at least 3"),
        (Drawing::Polygon { points: &[[f64::NAN; 3]; 3], depth_mm: 1.0 }, "not a number"),
        (Drawing::Polygon { points: &flat, depth_mm: 2.0 }, "one depth"),
        (Drawing::Polygon { points: &flat.map(|[x, y, z]| [x, z, y]), depth_mm: 1.0 }, "parallel planes"),
        (Drawing::Sphere { centre: [0.0; 3], radius_mm: 1.0 }, "alone in its segment"),
    ] {
        let mut segmentation = Segmentation::default();
        segmentation.draw(1, Drawing::Polygon { points: &flat, depth_mm: 1.0 }).unwrap();
        // The error is kept, so it comes out even where the host ignores it.
        let _ = segmentation.draw(1, drawing);
        assert_refused(segmentation.select(&Selection::default()), cause);
    }
}

#[test]
fn islands_split_and_keep_their_identity_when_others_are_edited() {
    let pieces = |others: &[([f64; 3], f64)]| {
        let mut segmentation = Segmentation::default();
        for &(corner, side) in [([20.5, 20.5, 5.0], 6.0), ([20.5, 20.5, 6.0], 6.0)].iter().chain(others) {
            square(&mut segmentation, 1, corner, side);
        }
        let mut measurement = segmentation.select(&Selection { split: true, ..Selection::default() }).unwrap();
        measurement.add("adc", &map_on(UNIT).image()).unwrap();
        let table = measurement.finish().unwrap();
        table.rois.iter().zip(table.features.chunks(10)).map(|(roi, row)| (roi.id.clone(), row[0])).collect::<Vec<_>>()
    };
    let (before, after) = (pieces(&[([2.5, 2.5, 5.0], 3.0)]), pieces(&[([0.5, 1.5, 3.0], 12.0)]));
    assert_eq!([before[0].1, before[1].1, after[0].1], [72.0, 9.0, 144.0]);
    assert_eq!(before[0], after[1]);
    assert!(before[1].0 != after[0].0 && before[0].0 != after[0].0);
}

#[test]
fn a_mask_s_identity_is_its_tracking_uid_or_else_its_own_voxels() {
    let labels = Volume::labels(OBLIQUE);
    let renumbered = Volume::new(SIZE, OBLIQUE, |at| f64::from(labels.at(at) == 2.0));
    let (both, one) = (measure(&[labels.image()], &[]).unwrap(), measure(&[renumbered.slice(4)], &[]).unwrap());
    assert!(both.rois[1].id == one.rois[0].id && both.rois[0].id != one.rois[0].id);
    let mut segmentation = Segmentation::default();
    segmentation.add(&labels.image(), Content::Labels).unwrap();
    segmentation.track(2, "1.2.3").unwrap();
    assert_eq!(measure_segments(&segmentation, &[]).unwrap().rois[1].id, "1.2.3");
}

#[test]
fn the_edges_on_a_slice_enclose_just_the_roi_s_pixels() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for _ in 0..30 {
        let mask = Volume::new([12, 9, 2], OBLIQUE, |_| f64::from(random.random_bool(0.6)));
        let table = measure(&[mask.image()], &[]).unwrap();
        let loops = table.edges(0, Placement::Slice(mask.place(1)), [12, 9, 1]).unwrap();
        assert!(loops.iter().all(|points| points.first() == points.last()));
        for [i, j, _] in indices([12, 9, 1]) {
            let (x, y) = (i as f64 + 0.5, j as f64 + 0.5);
            let sides = loops.iter().flat_map(|points| points.windows(2));
            let passed = sides.filter(|side| side[0][0] < x && (side[0][1] < y) != (side[1][1] < y)).count();
            assert_eq!((passed % 2) as f64, mask.at([i, j, 1]));
        }
    }
}

#[test]
fn labels_joined_by_a_plus_make_one_roi() {
    let (labels, map, mut segmentation) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE), Segmentation::default());
    segmentation.add(&labels.image(), Content::Labels).unwrap();
    let mut measurement =
        segmentation.select(&Selection { segments: vec!["1+2".into()], ..Default::default() }).unwrap();
    measurement.add("adc", &map.image()).unwrap();
    let table = measurement.finish().unwrap();
    assert_measured(&table, &Volume::new(SIZE, OBLIQUE, |at| labels.at(at).min(1.0)), &map);
    assert_eq!(table.rois[0].name, "1+2");
    assert_refused(segmentation.select(&Selection { segments: vec!["1+3".into()], ..Default::default() }), "'1+3'");
}

#[test]
fn each_step_can_be_cancelled_and_then_gives_no_table() {
    let (labels, map, stop) = (Volume::labels(UNIT), Volume::map(UNIT), Progress::new(&|_| false));
    let mut segmentation = Segmentation::default();
    let cancelled = segmentation.clone().add_watched(&labels.image(), Content::Labels, stop).unwrap_err();
    assert_eq!(cancelled.kind(), ErrorKind::Cancelled);
    segmentation.add(&labels.image(), Content::Labels).unwrap();
    assert_refused(segmentation.select_on(&Selection::default(), &Backdrop::default(), stop), "cancelled");
    let mut measurement = segmentation.select(&Selection::default()).unwrap();
    assert_refused(measurement.add_watched("adc", &map.image(), stop), "cancelled");
    assert_refused(measurement.finish(), "cancelled");
}

#[test]
fn a_mask_that_lost_its_geometry_or_its_series_tilt_is_refused() {
    let thick = [UNIT[0], UNIT[1], [0.0, 0.0, 2.0, 0.0]];
    let tilted = [[1.0, 0.0, 0.0, 5.0], [0.0, 1.0, 0.25, 5.0], [0.0, 0.0, 2.0, 5.0]];
    let upright = [tilted[0], [0.0, 1.0, 0.0, 5.0], [0.0, 0.0, 2.015, 5.0]];
    for (mask, map, cause) in [(UNIT, thick, "without its geometry"), (upright, tilted, "gantry tilt")] {
        assert_refused(measure(&[Volume::labels(mask).image()], &[Volume::map(map).image()]), cause);
    }
}
