//! Builds each matrix voxel by voxel, and takes every feature of it straight from its definition.

use crate::support::{Scene, Voxel, assert_near, places};
use nalgebra::DMatrix;
use roirisk::Progress;
use roirisk::formats::parameters::parse;
use roirisk::radiomics::Workspace;
use std::collections::BTreeMap;

type Levels = BTreeMap<Voxel, i64>;
type Matrix = BTreeMap<(i64, i64), f64>;
type Features = Vec<(String, f64)>;

fn moved(at: Voxel, step: Voxel, times: i64) -> Voxel {
    [0, 1, 2].map(|axis| at[axis] + times * step[axis])
}

fn tally<K: Ord>(items: impl IntoIterator<Item = (K, f64)>) -> BTreeMap<K, f64> {
    let mut sums = BTreeMap::new();
    items.into_iter().for_each(|(key, weight)| *sums.entry(key).or_default() += weight);
    sums
}

fn matrix(cells: impl IntoIterator<Item = (i64, i64)>) -> Matrix {
    tally(cells.into_iter().map(|cell| (cell, 1.0)))
}

fn entropy<K>(shares: &BTreeMap<K, f64>) -> f64 {
    shares.values().map(|p| -p * p.log2()).sum()
}

fn named<const N: usize>(features: [(&str, f64); N]) -> Features {
    features.map(|(name, value)| (name.to_owned(), value)).into()
}

fn glcm(levels: &Levels, step: Voxel) -> Option<Features> {
    let pairs =
        levels.iter().flat_map(|(&at, &own)| [1, -1].map(|way| Some((own, *levels.get(&moved(at, step, way))?))));
    let counts = matrix(pairs.flatten());
    let total = Some(counts.values().sum::<f64>()).filter(|&total| total > 0.0)?;
    let p: Matrix = counts.into_iter().map(|(cell, count)| (cell, count / total)).collect();
    let mean = |of: &dyn Fn(f64, f64) -> f64| p.iter().map(|(&(i, j), p)| p * of(i as f64, j as f64)).sum::<f64>();
    let by = |key: fn(i64, i64) -> i64| tally(p.iter().map(|(&(i, j), &p)| (key(i, j), p)));
    let (px, top) = (by(|i, _| i), *levels.values().max()? as f64);
    let (mu, gap) = (mean(&|i, _| i), mean(&|i, j| (i - j).abs()));
    let variance = mean(&|i, _| (i - mu).powi(2));
    let cross = mean(&|i, j| -(px[&(i as i64)] * px[&(j as i64)]).log2());
    let independent: f64 = px.values().flat_map(|a| px.values().map(move |b| -a * b * (a * b).log2())).sum();
    let keys: Vec<_> = px.keys().copied().collect();
    let scaled = |a: i64, b: i64| p.get(&(a, b)).unwrap_or(&0.0) / (px[&a] * px[&b]).sqrt();
    let half = DMatrix::from_fn(keys.len(), keys.len(), |a, b| scaled(keys[a], keys[b]));
    let spectrum = roirisk::numeric::linalg::eigen(&half * &half).unwrap().0;
    let (is_flat, is_one_level) = (px.len() == 1, levels.values().min() == levels.values().max());
    Some(named([
        ("Autocorrelation", mean(&|i, j| i * j)),
        ("ClusterProminence", mean(&|i, j| (i + j - 2.0 * mu).powi(4))),
        ("ClusterShade", mean(&|i, j| (i + j - 2.0 * mu).powi(3))),
        ("ClusterTendency", mean(&|i, j| (i + j - 2.0 * mu).powi(2))),
        ("Contrast", mean(&|i, j| (i - j).powi(2))),
        ("Correlation", if is_flat { 1.0 } else { mean(&|i, j| (i - mu) * (j - mu)) / variance }),
        ("DifferenceAverage", gap),
        ("DifferenceEntropy", entropy(&by(|i, j| (i - j).abs()))),
        ("DifferenceVariance", mean(&|i, j| ((i - j).abs() - gap).powi(2))),
        ("Id", mean(&|i, j| 1.0 / (1.0 + (i - j).abs()))),
        ("Idm", mean(&|i, j| 1.0 / (1.0 + (i - j).powi(2)))),
        ("Idmn", mean(&|i, j| 1.0 / (1.0 + ((i - j) / top).powi(2)))),
        ("Idn", mean(&|i, j| 1.0 / (1.0 + (i - j).abs() / top))),
        ("Imc1", if is_flat { 0.0 } else { (entropy(&p) - cross) / entropy(&px) }),
        ("Imc2", (1.0 - (-2.0 * (independent - entropy(&p))).exp()).max(0.0).sqrt()),
        ("InverseVariance", mean(&|i, j| if i == j { 0.0 } else { (i - j).powi(-2) })),
        ("JointAverage", mu),
        ("JointEnergy", p.values().map(|p| p * p).sum()),
        ("JointEntropy", entropy(&p)),
        ("MCC", if is_one_level { 1.0 } else { spectrum.get(1).map_or(0.0, |value| value.max(0.0).sqrt()) }),
        ("MaximumProbability", p.values().copied().fold(0.0, f64::max)),
        ("SumAverage", mean(&|i, j| i + j)),
        ("SumEntropy", entropy(&by(|i, j| i + j))),
        ("SumSquares", variance),
    ]))
}

/// The words are those that a class has for a small size, a large one, an item and its size.
fn of_sizes(counts: &Matrix, voxels: usize, [small, large, item, size]: [&str; 4]) -> Features {
    let total: f64 = counts.values().sum();
    let p: Matrix = counts.iter().map(|(&cell, count)| (cell, count / total)).collect();
    let power = |a: i32, b: i32| p.iter().map(|(&(i, j), p)| p * (i as f64).powi(a) * (j as f64).powi(b)).sum::<f64>();
    let squares =
        |key: fn((i64, i64)) -> i64| tally(p.iter().map(|(&at, &p)| (key(at), p))).values().map(|p| p * p).sum::<f64>();
    let suffix = if item == "Dependence" { "" } else { item };
    named([
        ("GrayLevelNonUniformity", squares(|at| at.0) * total),
        ("GrayLevelNonUniformityNormalized", squares(|at| at.0)),
        (&format!("{size}NonUniformity"), squares(|at| at.1) * total),
        (&format!("{size}NonUniformityNormalized"), squares(|at| at.1)),
        ("GrayLevelVariance", power(2, 0) - power(1, 0).powi(2)),
        (&format!("{item}Variance"), power(0, 2) - power(0, 1).powi(2)),
        (&format!("{item}Entropy"), entropy(&p)),
        (&format!("{item}Percentage"), total / voxels as f64),
        (&format!("HighGrayLevel{suffix}Emphasis"), power(2, 0)),
        (&format!("LowGrayLevel{suffix}Emphasis"), power(-2, 0)),
        (&format!("{large}Emphasis"), power(0, 2)),
        (&format!("{large}HighGrayLevelEmphasis"), power(2, 2)),
        (&format!("{large}LowGrayLevelEmphasis"), power(-2, 2)),
        (&format!("{small}Emphasis"), power(0, -2)),
        (&format!("{small}HighGrayLevelEmphasis"), power(2, -2)),
        (&format!("{small}LowGrayLevelEmphasis"), power(-2, -2)),
    ])
}

fn glrlm(levels: &Levels, step: Voxel) -> Option<Features> {
    levels.keys().find(|&&at| (1..80).any(|times| levels.contains_key(&moved(at, step, times))))?;
    let is_equal = |at: Voxel, times: i64| levels.get(&moved(at, step, times)) == levels.get(&at);
    let starts = levels.iter().filter(|own| !is_equal(*own.0, -1));
    let runs = starts.map(|(&at, &level)| (level, (0..).take_while(|&times| is_equal(at, times)).count() as i64));
    Some(of_sizes(&matrix(runs), levels.len(), ["ShortRun", "LongRun", "Run", "RunLength"]))
}

fn glszm(levels: &Levels, steps: &[Voxel]) -> Features {
    let (mut left, mut zones) = (levels.clone(), Vec::new());
    while let Some((first, level)) = left.pop_first() {
        let (mut open, mut size) = (vec![first], 0);
        while let Some(at) = open.pop() {
            size += 1;
            for next in steps.iter().map(|&step| moved(at, step, 1)).filter(|next| levels.get(next) == Some(&level)) {
                open.extend(left.remove(&next).map(|_| next));
            }
        }
        zones.push((level, size));
    }
    of_sizes(&matrix(zones), levels.len(), ["SmallArea", "LargeArea", "Zone", "SizeZone"])
}

fn around(levels: &Levels, steps: &[Voxel], at: Voxel) -> Vec<i64> {
    steps.iter().filter_map(|&step| levels.get(&moved(at, step, 1)).copied()).collect()
}

fn gldm(levels: &Levels, steps: &[Voxel]) -> Features {
    let equal = |at, own| around(levels, steps, at).into_iter().filter(|&other| other == own).count() as i64;
    let counts = matrix(levels.iter().map(|(&at, &own)| (own, 1 + equal(at, own))));
    of_sizes(&counts, levels.len(), ["SmallDependence", "LargeDependence", "Dependence", "Dependence"])
}

fn ngtdm(levels: &Levels, steps: &[Voxel]) -> Features {
    let count = levels.len() as f64;
    let p = tally(levels.values().map(|&level| (level, 1.0 / count)));
    let s = tally(levels.iter().map(|(&at, &own)| {
        let others = around(levels, steps, at);
        let mean = others.iter().sum::<i64>() as f64 / others.len() as f64;
        (own, if others.is_empty() { 0.0 } else { (own as f64 - mean).abs() })
    }));
    let both = |of: &dyn Fn(&i64, &i64) -> f64| p.keys().flat_map(|i| p.keys().map(move |j| of(i, j))).sum::<f64>();
    let (all, weighted) = (s.values().sum::<f64>(), p.keys().map(|i| p[i] * s[i]).sum::<f64>());
    let ratio = |above: f64, below: f64| if below < 1e-12 { 0.0 } else { above / below };
    let contrast = both(&|i, j| p[i] * p[j] * (i - j).pow(2) as f64);
    named([
        ("Busyness", ratio(weighted, both(&|i, j| (*i as f64 * p[i] - *j as f64 * p[j]).abs()))),
        ("Coarseness", if weighted == 0.0 { 1e6 } else { 1.0 / weighted }),
        ("Complexity", both(&|i, j| (i - j).abs() as f64 * (p[i] * s[i] + p[j] * s[j]) / (p[i] + p[j])) / count),
        ("Contrast", ratio(contrast * all / count, (p.len() * (p.len() - 1)) as f64)),
        ("Strength", ratio(both(&|i, j| (p[i] + p[j]) * (i - j).pow(2) as f64), all)),
    ])
}

fn averaged(directions: impl Iterator<Item = Option<Features>>) -> Features {
    let all: Vec<_> = directions.flatten().collect();
    tally(all.iter().flatten().map(|(name, value)| (name.clone(), value / all.len() as f64))).into_iter().collect()
}

/// Each scene goes through one workspace, so that nothing may be left over from the one before.
fn check(scenes: impl IntoIterator<Item = Scene>) {
    let mut work = Workspace::default();
    for (number, scene) in scenes.into_iter().enumerate() {
        let present = || scene.roi().filter(|own| own.1.is_finite());
        let lowest = present().map(|own| own.1 as i64).min().unwrap();
        let levels: Levels = present().map(|(at, value)| (at, value as i64 - lowest + 1)).collect();
        for flat in [None, Some(number % 3)] {
            let steps = places([3; 3]).map(|at| at.map(|i| i - 1)).filter(|step| *step != [0; 3]);
            let steps: Vec<_> = steps.filter(|step| flat.is_none_or(|axis| step[axis] == 0)).collect();
            let forward = || steps.iter().copied().filter(|step| *step > [0; 3]);
            let classes = [
                ("glcm", averaged(forward().map(|step| glcm(&levels, step)))),
                ("glrlm", averaged(forward().map(|step| glrlm(&levels, step)))),
                ("glszm", glszm(&levels, &steps)),
                ("gldm", gldm(&levels, &steps)),
                ("ngtdm", ngtdm(&levels, &steps)),
            ];
            let extra = flat.map_or(String::new(), |axis| format!("force2D: true, force2Ddimension: {}", 2 - axis));
            let extractor = parse(&format!("setting: {{binWidth: 1, minimumROIDimensions: 1, {extra}}}")).unwrap();
            let (got, mut compared) = (scene.extract(&extractor, &mut work, Progress::NONE).unwrap(), 0);
            for (class, want) in classes {
                for (column, &got) in got.iter().filter(|own| own.0.contains(&format!("_{class}_"))) {
                    let found = want.iter().find(|own| column.ends_with(&format!("_{}", own.0)));
                    assert!(found.is_some() || want.is_empty(), "{column}");
                    // Roots of rounding errors are all that differs by more than 1e-10.
                    let tolerance = if column.ends_with("MCC") || column.ends_with("Imc2") { 1e-7 } else { 1e-10 };
                    let what = format!("scene {number}, flat {flat:?}, {column}");
                    assert_near(got, found.map_or(f64::NAN, |own| own.1), tolerance, &what);
                    compared += 1;
                }
            }
            assert_eq!(compared, 75);
        }
    }
}

#[test]
fn random_masks_up_to_the_edges_of_an_anisotropic_image() {
    let sizes = [[7, 6, 5], [70, 3, 3], [2, 9, 8], [33, 4, 2]];
    let choices = (0..36).map(|seed| (seed, sizes[seed % 4], [2, 5, 60][seed / 4 % 3], [0.08, 0.5, 0.97][seed / 12]));
    check(choices.map(|(seed, size, top, share)| Scene::random(seed as u64, size, top, share)));
}

#[test]
fn one_slice_and_one_line() {
    let sizes = [[9, 8, 1], [9, 1, 8], [1, 9, 8], [40, 1, 1], [1, 12, 1], [1, 1, 12]];
    check((0..18).map(|seed| Scene::random(seed, sizes[seed as usize / 3], 4, 0.7)));
}

#[test]
fn one_grey_level() {
    check((0..6).map(|seed| Scene::random(seed, [12, 7, 6], 1, [0.1, 1.0][seed as usize % 2])));
}

#[test]
fn long_runs_and_large_zones() {
    let stripes = Scene::new([75, 9, 6], |[i, j, k]| ((i + 5 * j + 11 * k) / 40 * 3 % 7) as f64, |at| at != [30, 4, 2]);
    check([stripes, Scene::random(1, [24, 20, 12], 9, 0.9), Scene::ellipsoid([20, 16, 12], [9, 8, 6])]);
}

#[test]
fn voxels_that_do_not_touch() {
    check([Scene::new([5; 3], |at| at[0] as f64, |at| [[0, 0, 0], [2, 2, 0], [4, 1, 3]].contains(&at))]);
}

#[test]
fn missing_voxels_are_left_out() {
    check((0..6).map(|seed| {
        let mut scene = Scene::random(seed, [8, 7, 6], 7, 0.8);
        scene.values.iter_mut().filter(|value| **value == 3.0).for_each(|value| *value = f64::NAN);
        scene.values[100] = f64::INFINITY;
        scene
    }));
}

#[test]
fn percentiles_match_a_sorted_list() {
    for (seed, top) in (0..12).zip([2, 50, 1_000_000].into_iter().cycle()) {
        let mut scene = Scene::random(seed, [3 + 3 * seed as usize, 20, 9], top, 0.8);
        scene.values[40] = 1e7 * seed as f64;
        let mut sorted: Vec<_> = scene.roi().map(|own| own.1).collect();
        sorted.sort_by(f64::total_cmp);
        let got = scene.measure("featureClass: {firstorder: [10Percentile, Median, 90Percentile]}");
        for (name, share) in [("10Percentile", 0.1), ("Median", 0.5), ("90Percentile", 0.9)] {
            let rank = share * (sorted.len() - 1) as f64;
            let want = sorted[rank as usize] * (1.0 - rank.fract()) + sorted[rank.ceil() as usize] * rank.fract();
            assert_near(got[&format!("original_firstorder_{name}")], want, 1e-12, name);
        }
    }
}
