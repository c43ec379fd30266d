use crate::support::{Scene, assert_near};
use std::collections::BTreeSet;

const SHAPE: &str = "{featureClass: {shape: }, setting: {minimumROIDimensions: 1}}";

#[test]
fn diameters_match_a_search_of_all_vertices() {
    for seed in 0..24 {
        let size = [[7, 6, 5], [12, 9, 1], [1, 6, 9], [20, 2, 3]][seed % 4];
        let scene = Scene::random(seed as u64, size, 1, [0.1, 0.4, 0.9][seed % 3]);
        let inside: BTreeSet<_> = scene.roi().map(|(at, _)| at.map(|i| 2 * i)).collect();
        let mut vertices = Vec::new();
        for (at, axis, way) in inside.iter().flat_map(|at| (0..6).map(move |side| (at, side / 2, [-1, 1][side % 2]))) {
            let moved = |times: i64| [0, 1, 2].map(|a| at[a] + if a == axis { way * times } else { 0 });
            vertices.extend((!inside.contains(&moved(2))).then(|| moved(1)));
        }
        let got = scene.measure(SHAPE);
        for (name, fixed) in [("2DDiameterRow", 0), ("2DDiameterColumn", 1), ("2DDiameterSlice", 2), ("3DDiameter", 3)]
        {
            let pairs = vertices.iter().flat_map(|a| vertices.iter().map(move |b| (a, b)));
            let squares = pairs
                .filter(|(a, b)| a.get(fixed) == b.get(fixed))
                .map(|(a, b)| (0..3).map(|i| ((a[i] - b[i]) as f64 * scene.spacing[i] / 2.0).powi(2)).sum());
            let want = squares.fold(0.0, f64::max).sqrt();
            assert_near(got[&format!("original_shape_Maximum{name}")], want, 1e-12, &format!("seed {seed}, {name}"));
        }
    }
}

#[test]
fn a_block_has_bevelled_edges_and_corners() {
    let scene = Scene { spacing: [1.0; 3], ..Scene::new([5, 4, 3], |_| 0.0, |_| true) };
    let (got, faces, edges) =
        (scene.measure(SHAPE), 2.0 * (4.0 * 3.0 + 4.0 * 2.0 + 3.0 * 2.0), 4.0 * (4.0 + 3.0 + 2.0));
    let area = faces + edges * 0.5_f64.sqrt() + 3_f64.sqrt();
    assert_near(got["original_shape_SurfaceArea"], area, 1e-12, "area");
    assert_near(got["original_shape_MeshVolume"], 24.0 + faces / 2.0 + edges / 8.0 + 1.0 / 6.0, 1e-12, "volume");
    assert_near(got["original_shape_MajorAxisLength"], 4.0 * 2_f64.sqrt(), 1e-12, "axis");
}

#[test]
fn missing_voxels_keep_their_shape_and_spoil_no_filter() {
    let whole = Scene::ellipsoid([20, 16, 12], [9, 8, 6]);
    let mut holed = whole.clone();
    holed.values.iter_mut().step_by(37).for_each(|value| *value = f64::NAN);
    for setting in ["", "setting: {resampledPixelSpacing: [1.5, 1.5, 1.5], normalize: true, normalizeScale: 100}"] {
        let [want, got] =
            [&whole, &holed].map(|scene| scene.measure(&format!("{}{setting}", crate::support::EVERY_IMAGE)));
        assert!(got.values().all(|value| value.is_finite()));
        assert!(got.iter().filter(|own| own.0.contains("shape")).all(|(name, value)| want[name] == *value));
    }
}
