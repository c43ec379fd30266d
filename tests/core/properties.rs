//! What must not change a risk.

use crate::support::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roirisk::cohort::{Cohort, Patient};
use roirisk::method::{Inference, Kernel, Method};
use roirisk::numeric::lanes::levels;
use roirisk::score::{Detail, Scorer};

/// Eight seeded cases: a seed, a number of ROIs, and a generator for anything else.
fn cases() -> impl Iterator<Item = (u64, usize, ChaCha8Rng)> {
    (0..).zip([1, 2, 3, 5, 8, 9, 11, 13]).map(|(seed, count)| (seed + 100, count, ChaCha8Rng::seed_from_u64(seed)))
}

#[test]
fn row_and_column_order() {
    for (seed, count, mut rng) in cases() {
        let new = simulated(1, (count, count), seed);
        let (mut rows, mut columns): (Vec<usize>, Vec<usize>) = ((0..count).collect(), (0..5).collect());
        rows.shuffle(&mut rng);
        columns.shuffle(&mut rng);
        let shuffled =
            with_column(&new.gather([(0, 0, rows.clone())]).with_features(&columns), "extra", |_| f64::INFINITY);
        for model in MODELS.iter() {
            let want = risks(model, &new);
            assert_close(&risks(model, &shuffled), &rows.iter().map(|&row| want[row]).collect::<Vec<_>>(), 1e-11);
        }
    }
}

#[test]
fn rigid_motion() {
    for (seed, _, mut rng) in cases() {
        let (turn, shift) = ([0; 3].map(|_| rng.random_range(-3.0..3.0)), rng.random_range(-500.0..500.0));
        let (new, rotation) =
            (simulated(1, (6, 6), seed), nalgebra::Rotation3::from_euler_angles(turn[0], turn[1], turn[2]));
        let moved = edited(&new, |rows| {
            for point in rows.xyz_mm.as_mut().unwrap().chunks_exact_mut(3) {
                let mirrored = nalgebra::Vector3::new(-point[0], point[1], point[2]);
                point.copy_from_slice((rotation * mirrored).add_scalar(shift).as_slice());
            }
        });
        for kernel in [Kernel::Exponential, Kernel::Spherical, Kernel::Circular] {
            let model = fit(&simulated(16, (2, 5), 1), &published(kernel, Inference::Full, Some(12.0)));
            assert_close(&risks(&model, &moved), &risks(&model, &new), 1e-9);
        }
    }
}

#[test]
fn affine_maps_of_the_features() {
    for (seed, _, mut rng) in cases() {
        let (mix, shift) = ([0; 25].map(|_| rng.random_range(-0.2..0.2)), rng.random_range(-1e3..1e3));
        let mapped = |cohort: &Cohort| {
            changed(cohort, |row, f, value| {
                let others: f64 = cohort.row(row).iter().zip(&mix[5 * f..]).map(|(value, weight)| value * weight).sum();
                (value + others + shift) * 100f64.powi(f as i32 - 2)
            })
        };
        let (old, new) = (simulated(20, (2, 5), seed), simulated(3, (1, 6), !seed));
        for settings in [
            published(Kernel::Exponential, Inference::Full, None),
            plain(Method::Lda),
            plain(Method::Qda),
            plain(Method::LdaBayes),
        ] {
            assert_close(
                &risks(&fit(&mapped(&old), &settings), &mapped(&new)),
                &risks(&fit(&old, &settings), &new),
                1e-7,
            );
        }
    }
}

#[test]
fn swapping_the_classes() {
    for (seed, ..) in cases() {
        let (old, new) = (simulated(20, (2, 5), seed), simulated(3, (1, 6), !seed));
        let swapped = edited(&old, |rows| rows.labels.iter_mut().for_each(|label| *label = label.map(|label| !label)));
        for &method in PUBLISHED {
            let want: Vec<f64> = risks(&fit(&old, &plain(method)), &new).iter().map(|risk| 1.0 - risk).collect();
            assert_close(&risks(&fit(&swapped, &plain(method)), &new), &want, 1e-7);
        }
    }
}

#[test]
fn vector_width_and_detail() {
    for (seed, count, _) in cases() {
        let new = simulated(1, (count, count), seed);
        for model in MODELS.iter() {
            let (mut scorer, want) = (scorer(model), risks(model, &new));
            for (level, detail) in
                levels().into_iter().flat_map(|(_, level)| [Detail::Flags, Detail::Whole].map(|detail| (level, detail)))
            {
                scorer.set_level(level);
                assert_close(scorer.score(first(&new), detail).unwrap().risks(), &want, 1e-10);
            }
        }
    }
}

#[test]
fn earlier_patients() {
    for (seed, ..) in cases() {
        let earlier =
            changed(
                &simulated(1, (9, 9), seed),
                |row, feature, value| if row == 2 || (row + feature) % 4 == 0 { f64::NAN } else { value },
            );
        let new = simulated(1, (4, 4), !seed);
        for model in MODELS.iter() {
            let mut used = scorer(model);
            used.score(Patient { known: &[Some(true); 9], ..first(&earlier) }, Detail::Whole).unwrap();
            used.explain(first(&earlier)).unwrap();
            let whole = |scorer: &mut Scorer| {
                format!(
                    "{:?}",
                    scorer.score(first(&new), Detail::Whole).map(|result| (
                        result.risks(),
                        result.flags(),
                        result.count_distribution()
                    ))
                )
            };
            assert_eq!(whole(&mut used), whole(&mut scorer(model)));
        }
    }
}

#[test]
fn the_default_model_does_not_depend_on_units() {
    let rescaled =
        |cohort: &Cohort| changed(cohort, |_, feature, value| (value - 3.0) * 1024f64.powi(feature as i32 % 3 - 1));
    let (old, new) = (lung(|id| id <= 120), lung(|id| id > 990));
    let want = risks(&fit(&old, &quick(Method::Auto)), &new);
    assert_close(&risks(&fit(&rescaled(&old), &quick(Method::Auto)), &rescaled(&new)), &want, 1e-4);
}
