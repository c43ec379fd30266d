use crate::{assert_close, normals, pearson, rng};
use fearless_simd::Level;
use roirisk::ErrorKind;
use roirisk::connectivity::{Connectivity, MAX_NETWORK_ROIS, Problem, SeriesOrder, Transform};

fn names(count: usize) -> Vec<String> {
    (1..=count).map(|roi| roi.to_string()).collect()
}

fn recording(rois: usize, time_points: usize) -> Vec<Vec<f64>> {
    let mut rng = rng(rois as u64);
    (0..rois).map(|_| normals(&mut rng, time_points)).collect()
}

fn by_time(series: &[Vec<f64>]) -> Vec<f64> {
    (0..series[0].len()).flat_map(|time| series.iter().map(move |roi| roi[time])).collect()
}

fn expected(series: &[Vec<f64>]) -> Vec<f64> {
    (0..series.len()).flat_map(|i| series[i + 1..].iter().map(move |other| pearson(&series[i], other))).collect()
}

#[track_caller]
fn assert_same(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected).filter(|pair| !(pair.0.is_nan() && pair.1.is_nan())) {
        assert_close(found, expected, 1e-13);
    }
}

fn levels() -> Vec<Level> {
    roirisk::numeric::lanes::levels().into_iter().map(|(_, level)| level).collect()
}

#[test]
fn every_size_layout_and_vector_width_matches_the_formula() {
    for (rois, time_points) in [(2, 3), (7, 20), (8, 128), (9, 129), (25, 300), (33, 17), (57, 140)] {
        let series = recording(rois, time_points);
        let expected = expected(&series);
        let mut connectivity = Connectivity::new(&names(rois), Transform::Pearson).unwrap();
        for level in levels() {
            connectivity.set_level(level);
            assert_same(connectivity.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap(), &expected);
            assert_same(connectivity.correlate(&series.concat(), SeriesOrder::RoiByTime).unwrap(), &expected);
        }
    }
}

#[test]
fn the_units_of_a_series_do_not_matter() {
    let series = recording(5, 50);
    let mut connectivity = Connectivity::new(&names(5), Transform::Pearson).unwrap();
    for scales in [[1e200, 1.0, 1e-6, 3.0, 1.0], [1e-200; 5], [1e200; 5]] {
        let scale = |(series, scale): (&Vec<f64>, f64)| series.iter().map(|value| (value + 30.0) * scale).collect();
        let scaled: Vec<Vec<f64>> = series.iter().zip(scales).map(scale).collect();
        assert_same(connectivity.correlate(&by_time(&scaled), SeriesOrder::TimeByRoi).unwrap(), &expected(&series));
    }
}

#[test]
fn the_rounding_that_a_filter_leaves_of_a_constant_is_flat() {
    let mut series = recording(5, 50);
    series[..3].iter_mut().flatten().for_each(|value| *value *= 1e-12);
    let mut connectivity = Connectivity::new(&names(5), Transform::Pearson).unwrap();
    let found = connectivity.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap();
    assert_same(found, &[vec![f64::NAN; 9], expected(&series[3..])].concat());
    assert!(connectivity.notes().iter().map(|note| note.problem).eq([Problem::Flat; 3]));
}

#[test]
fn fisher_z_is_atanh_and_a_copied_series_has_none() {
    let mut series = recording(6, 40);
    series[3] = series[1].iter().map(|value| 1.0 - 2.0 * value).collect();
    let mut expected: Vec<f64> = expected(&series).into_iter().map(f64::atanh).collect();
    expected[6] = f64::NAN;
    let mut connectivity = Connectivity::new(&names(6), Transform::FisherZ).unwrap();
    assert_eq!(connectivity.feature_names().unwrap()[6], "z:2~4");
    assert_same(connectivity.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap(), &expected);
    assert_eq!(connectivity.notes().len(), 1);
    assert_eq!((connectivity.notes()[0].roi.as_str(), connectivity.notes()[0].problem), ("4", Problem::Copy));
}

#[test]
fn a_pair_keeps_its_name_and_value_in_any_order() {
    let series = recording(12, 30);
    let mut connectivity = Connectivity::of_network(&names(12), &["10", "9", "2"], Transform::Pearson).unwrap();
    assert_eq!(connectivity.feature_names().unwrap(), ["r:9~10", "r:2~10", "r:2~9"]);
    let network = [9, 8, 1].map(|roi| series[roi].clone());
    assert_same(connectivity.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap(), &expected(&network));
}

#[test]
fn an_unusable_series_is_missing_and_named_and_shifts_nothing() {
    let mut series = recording(11, 30);
    series[0].fill(0.0);
    series[2].fill(0.1);
    series[4].fill(f64::NAN);
    series[9][7] = f64::NAN;
    let mut network = names(11);
    network.insert(5, "lost".into());
    for (transform, map) in [(Transform::Pearson, f64::from as fn(f64) -> f64), (Transform::FisherZ, f64::atanh)] {
        let mut connectivity = Connectivity::of_network(&names(11), &network, transform).unwrap();
        let found = connectivity.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap().to_vec();
        let mut usable = series.clone();
        usable[2].fill(f64::NAN);
        usable.insert(5, vec![f64::NAN; 30]);
        assert_same(&found, &expected(&usable).into_iter().map(map).collect::<Vec<_>>());
        assert_eq!(found.iter().filter(|value| value.is_finite()).count(), 21);
        let notes: Vec<_> = connectivity.notes().iter().map(|note| (note.roi.as_str(), note.problem)).collect();
        let (flat, absent) = (Problem::Flat, Problem::Absent);
        assert_eq!(notes, [("1", flat), ("3", flat), ("5", absent), ("lost", absent), ("10", Problem::Incomplete)]);

        connectivity.correlate(&by_time(&recording(11, 9)), SeriesOrder::TimeByRoi).unwrap();
        assert_eq!(connectivity.notes().len(), 1, "the last subject's notes must not linger");
    }
}

#[test]
fn censored_time_points_are_skipped() {
    let series = recording(9, 30);
    let mut connectivity = Connectivity::new(&names(9), Transform::Pearson).unwrap();
    for mark in [f64::NAN, 0.0] {
        let censored: Vec<_> = series.iter().map(|roi| [&[mark], &roi[..5], &[mark], &roi[5..]].concat()).collect();
        assert_same(connectivity.correlate(&by_time(&censored), SeriesOrder::TimeByRoi).unwrap(), &expected(&series));
        assert_same(connectivity.correlate(&censored.concat(), SeriesOrder::RoiByTime).unwrap(), &expected(&series));
    }

    let mut series = series;
    (series[0][4], series[1][4]) = (0.0, 0.0);
    let mut pair = Connectivity::of_network(&names(9), &names(2), Transform::Pearson).unwrap();
    assert_same(pair.correlate(&by_time(&series), SeriesOrder::TimeByRoi).unwrap(), &expected(&series[..2]));
}

#[test]
fn bad_input_is_refused() {
    let refusal = |rois: &[&str]| Connectivity::new(rois, Transform::Pearson).err().unwrap().kind();
    assert_eq!(refusal(&["a"]), ErrorKind::InvalidArgument);
    assert_eq!(refusal(&["a", "A"]), ErrorKind::ColumnMismatch);
    assert_eq!(refusal(&["a~b", "c"]), ErrorKind::InvalidArgument);
    assert!(Connectivity::new(&names(MAX_NETWORK_ROIS + 1), Transform::Pearson).is_err());
    assert!(Connectivity::of_network(&names(4), &["1", "x", "y"], Transform::Pearson).is_err());

    let mut connectivity = Connectivity::new(&["a", "b"], Transform::Pearson).unwrap();
    let mut refusal = |series: &[f64]| connectivity.correlate(series, SeriesOrder::TimeByRoi).unwrap_err().to_string();
    assert!(refusal(&[]).contains("at least 3"));
    assert!(refusal(&[1.0; 7]).contains("whole number"));
    assert!(refusal(&[1.0, 2.0, 3.0, f64::INFINITY, 2.0, 1.0]).contains("\"b\" is infinite"));
}
