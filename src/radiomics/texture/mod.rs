//! The five texture matrices and their features.

mod cooccurrence;
mod grey;
mod lattice;
mod lines;
mod neighbours;
mod sizes;
mod spectrum;
mod zones;

pub use cooccurrence::NAMES as GLCM_NAMES;
pub use grey::{Grey, rounded};
pub use neighbours::NGTDM_NAMES;
pub use sizes::{GLDM_NAMES, GLRLM_NAMES, GLSZM_NAMES};

use super::columns::{Found, Wanted};
use super::{Class, Mask};
use crate::{Progress, Result};
use lattice::Lattice;

/// One ROI's layout, and the memory for its matrices.
#[derive(Default)]
pub struct Texture {
    lattice: Lattice,
    /// Each voxel's rank on the lattice, counted from 1, and 0 outside the ROI.
    ranks: Vec<u16>,
    lines: lines::Lines,
    pairs: cooccurrence::Pairs,
    neighbours: neighbours::Neighbours,
    zones: zones::Zones,
    sizes: sizes::Sizes,
    logs: Logs,
}

impl Texture {
    pub fn lay_out(&mut self, mask: &Mask, flat_axis: Option<usize>) -> Result<()> {
        self.lattice.lay_out(mask, flat_axis)?;
        self.ranks.clear();
        self.neighbours.forget();
        Ok(())
    }

    pub fn features(&mut self, grey: &Grey, wanted: &Wanted, found: &mut Found, progress: Progress) -> Result<()> {
        let Self { lattice, ranks, lines, pairs, neighbours, zones, sizes, logs } = self;
        lattice.spread(&grey.ranks, ranks)?;
        if wanted.has(Class::Glcm) || wanted.has(Class::Glrlm) {
            let (mut glcm, mut glrlm) = (Mean::default(), Mean::default());
            let has_mcc = wanted.any_of(Class::Glcm, &["MCC"]);
            lines.prepare(lattice, grey)?;
            for direction in &lattice.directions {
                progress.report(0.0)?;
                lines.count(lattice, ranks, grey, direction.offset)?;
                if wanted.has(Class::Glcm) && direction.has_pairs {
                    lines.pairs(grey, pairs)?;
                    glcm.add(pairs.features(grey, has_mcc, logs)?);
                }
                if wanted.has(Class::Glrlm) {
                    lines.runs(grey, sizes)?;
                    glrlm.add(sizes.summary(grey, logs)?.of_runs());
                }
            }
            found.set(Class::Glcm, &glcm.value());
            found.set(Class::Glrlm, &glrlm.value());
        }
        if wanted.has(Class::Gldm) || wanted.has(Class::Glszm) {
            neighbours.compare(lattice, ranks)?;
        }
        if wanted.has(Class::Gldm) {
            neighbours.dependences(grey, sizes)?;
            found.set(Class::Gldm, &sizes.summary(grey, logs)?.of_dependences());
        }
        if wanted.has(Class::Glszm) {
            progress.report(0.0)?;
            zones.find(lattice, grey, &neighbours.links, sizes)?;
            found.set(Class::Glszm, &sizes.summary(grey, logs)?.of_zones());
        }
        if wanted.has(Class::Ngtdm) {
            found.set(Class::Ngtdm, &neighbours.tone_features(lattice, ranks, grey)?);
        }
        Ok(())
    }
}

/// Features averaged over the directions. With no direction they are NaN.
struct Mean<const N: usize> {
    sums: [f64; N],
    count: f64,
}

impl<const N: usize> Default for Mean<N> {
    fn default() -> Self {
        Self { sums: [0.0; N], count: 0.0 }
    }
}

impl<const N: usize> Mean<N> {
    fn add(&mut self, features: [f64; N]) {
        self.sums.iter_mut().zip(features).for_each(|(sum, feature)| *sum += feature);
        self.count += 1.0;
    }

    fn value(&self) -> [f64; N] {
        self.sums.map(|sum| sum / self.count)
    }
}

/// n log₂ n for small counts, which most cells of a matrix hold.
struct Logs(Vec<f64>);

impl Default for Logs {
    fn default() -> Self {
        Self((0..1024).map(|count| f64::from(count) * f64::from(count.max(1)).log2()).collect())
    }
}

impl Logs {
    #[inline]
    fn weighted(&self, count: u32) -> f64 {
        self.0.get(count as usize).copied().unwrap_or_else(|| f64::from(count) * f64::from(count).log2())
    }

    /// The entropy in bits of counts with this total, from the sum of their [`Self::weighted`] logarithms.
    fn entropy(total: f64, weighted: f64) -> f64 {
        ((total * total.log2() - weighted) / total).max(0.0)
    }
}
