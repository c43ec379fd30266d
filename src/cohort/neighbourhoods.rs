//! Splits the ROIs of a large exam into groups that can be judged one at a time.

use super::{Cohort, distance, spread_evenly};
use crate::numeric::order::divide;
use crate::numeric::summary::arg_max;

/// Orders `rois` so that each run which `found` is given has at most `most` of them. With coordinates a run is a
/// neighbourhood. Without, `key` decides, which should be a hash of an ROI's values: then a run is a fair sample of the
/// exam, and the order of the rows does not matter.
pub fn arrange(
    rois: &mut [usize],
    most: usize,
    xyz: &[f64],
    key: &impl Fn(usize) -> u64,
    found: &mut impl FnMut(usize),
) {
    if rois.len() <= most {
        return found(rois.len());
    }
    let runs = rois.len().div_ceil(most);
    let cut = rois.len() * (runs / 2) / runs;
    let by_key = |a: usize, b: usize| key(a).cmp(&key(b));
    if xyz.is_empty() {
        divide(rois, cut, &by_key);
    } else {
        let farthest = |from: usize| rois[arg_max(rois.iter().map(|&roi| distance(xyz, from, roi)))];
        let one = farthest(rois.iter().copied().min_by_key(|&roi| key(roi)).unwrap_or_default());
        let other = farthest(one);
        let side = |roi: usize| distance(xyz, one, roi).powi(2) - distance(xyz, other, roi).powi(2);
        divide(rois, cut, &|a, b| side(a).total_cmp(&side(b)).then_with(|| by_key(a, b)));
    }
    let (first, rest) = rois.split_at_mut(cut);
    arrange(first, most, xyz, key, found);
    arrange(rest, most, xyz, key, found);
}

impl Cohort {
    /// `rows` of one exam, in runs of at most `most`.
    pub fn neighbourhoods(&self, mut rows: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
        let (key, mut sizes) = (|row: usize| spread_evenly(row).to_bits(), Vec::new());
        arrange(&mut rows, most, self.xyz_mm().unwrap_or_default(), &key, &mut |size| sizes.push(size));
        let mut rows = rows.into_iter();
        sizes.into_iter().map(|size| rows.by_ref().take(size).collect()).collect()
    }
}
