//! The values that reference.py took from pyradiomics.

use crate::support::{Scene, Values, assert_near};

#[test]
fn every_image_and_setting_gives_pyradiomics_values() {
    let (mut case, mut got, mut compared) = ("", Values::new(), 0);
    for line in include_str!("reference.txt").lines() {
        if let Some((name, want)) = line.strip_prefix("  ").and_then(|rest| rest.split_once(' ')) {
            // pyradiomics holds the Laplacian in single precision.
            let tolerance = if name.starts_with("log-") { 1e-5 } else { 1e-8 };
            assert_near(got[name], want.parse().unwrap(), tolerance, &format!("{case}: {name}"));
            compared += 1;
        } else {
            let words: Vec<_> = line.splitn(4, ' ').collect();
            let centre = [0, 1, 2].map(|axis| words[axis].parse().unwrap());
            (case, got) = (line, Scene::ellipsoid([21, 17, 12], centre).measure(words[3]));
        }
    }
    assert!(compared > 200);
}
