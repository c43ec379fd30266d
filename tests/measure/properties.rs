//! Seeded random cases against the plain measurement.

use crate::phantom::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::measure::*;

const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// The volume as bytes, with its axes in any order and direction in memory.
fn stored(volume: &Volume, order: [usize; 3], flips: u8) -> (Vec<u8>, usize, [isize; 3]) {
    let (mut strides, mut step, mut first) = ([0; 3], 1, 0);
    for axis in order {
        let flipped = flips >> axis & 1 == 1;
        strides[axis] = if flipped { -step } else { step };
        first += if flipped { step * (volume.size[axis] as isize - 1) } else { 0 };
        step *= volume.size[axis] as isize;
    }
    let mut bytes = vec![0; volume.values.len()];
    for at in indices(volume.size) {
        bytes[(first + (0..3).map(|axis| at[axis] as isize * strides[axis]).sum::<isize>()) as usize] =
            volume.at(at) as u8;
    }
    (bytes, first as usize, strides)
}

#[test]
fn the_layout_in_memory_does_not_matter() {
    let (labels, map) = (Volume::labels(OBLIQUE), Volume::map(OBLIQUE));
    fn image((bytes, first, strides): &(Vec<u8>, usize, [isize; 3])) -> [Image<'_>; 1] {
        [Image::new(Pixels::new(bytes, PixelType::U8, SIZE, *first, *strides).unwrap(), Placement::Lps(OBLIQUE))]
    }
    for (order, flips) in ORDERS.into_iter().flat_map(|order| (0..8).map(move |flips| (order, flips))) {
        let table = measure(&image(&stored(&labels, order, flips)), &image(&stored(&map, order, 7 - flips))).unwrap();
        assert_measured(&table, &labels, &map);
    }
}

#[test]
fn a_mask_on_another_grid_takes_the_map_s_voxels_whose_centres_it_holds() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let map = Volume::new([16; 3], UNIT, |_| random.random_range(-100.0..100.0));
    for case in 0..120 {
        // Sixteenths keep every centre clear of a voxel's face, where the two methods may round apart.
        let mut inverse = nalgebra::Matrix3::zeros();
        for (row, column) in ORDERS[case % 6].into_iter().enumerate() {
            inverse[(row, column)] = [-2.0, -1.0, -0.75, 0.75, 1.0, 1.5][random.random_range(0..6)];
        }
        if case >= 60 {
            inverse += nalgebra::Matrix3::from_fn(|_, _| f64::from(random.random_range(-1..=1)) / 8.0);
        }
        let axes = inverse.try_inverse().unwrap();
        let origin = nalgebra::Vector3::repeat(8.0) - axes * nalgebra::Vector3::repeat(2.0 + 1.0 / 16.0);
        let affine = [0, 1, 2].map(|r| [axes[(r, 0)], axes[(r, 1)], axes[(r, 2)], origin[r]]);
        let labels = Volume::new([5; 3], affine, |_| f64::from(random.random_range(0..3)));
        assert_measured(&measure(&[labels.image()], &[map.image()]).unwrap(), &labels, &map);
        let slices: Vec<_> = (0..16).rev().map(|k| map.slice(k)).collect();
        assert_measured(&measure(&[labels.image()], &slices).unwrap(), &labels, &map);
    }
}

#[test]
fn pieces_match_a_flood_fill() {
    let mut random = ChaCha8Rng::seed_from_u64(8);
    for _ in 0..40 {
        let labels = Volume::new([70, 5, 4], UNIT, |_| f64::from(random.random_bool(0.15)));
        let mut left: Vec<_> = indices(labels.size).filter(|&at| labels.at(at) == 1.0).collect();
        let mut sizes = Vec::new();
        while let Some(seed) = left.pop() {
            let (mut edge, mut size) = (vec![seed], 0.0);
            while let Some(at) = edge.pop() {
                edge.extend(left.extract_if(.., |other| (0..3).all(|axis| other[axis].abs_diff(at[axis]) <= 1)));
                size += 1.0;
            }
            sizes.push(size);
        }
        sizes.sort_by(|a: &f64, b| b.total_cmp(a));
        let mut segmentation = Segmentation::default();
        segmentation.add(&labels.image(), Content::Labels).unwrap();
        let mut measurement = segmentation.select(&Selection { split: true, ..Selection::default() }).unwrap();
        assert_eq!(measurement.finish().unwrap().features, sizes);
    }
}
