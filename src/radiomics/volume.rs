//! An image that is read on demand, and boxes of its voxels.

use super::MAX_BOX_VOXELS;
use crate::{Progress, Result, require};
use std::array::from_fn;
use std::ops::{Range, RangeInclusive};

/// The voxels from `start` up to `end` along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub start: [usize; 3],
    pub end: [usize; 3],
}

impl Extent {
    pub fn of_size(size: [usize; 3]) -> Self {
        Self { start: [0; 3], end: size }
    }

    pub fn size(&self) -> [usize; 3] {
        from_fn(|axis| self.end[axis] - self.start[axis])
    }

    pub fn along(&self, axis: usize) -> Range<usize> {
        self.start[axis]..self.end[axis]
    }

    /// With a margin on each side, as far as `limits` allow.
    pub(super) fn grown(&self, margin: [usize; 3], limits: &Self) -> Self {
        Self {
            start: from_fn(|axis| self.start[axis].saturating_sub(margin[axis]).max(limits.start[axis])),
            end: from_fn(|axis| self.end[axis].saturating_add(margin[axis]).min(limits.end[axis])),
        }
    }

    /// Where a voxel stands when the first axis runs fastest.
    #[inline]
    pub(super) fn offset(&self, i: usize, j: usize, k: usize) -> usize {
        let [width, height, _] = self.size();
        ((k - self.start[2]) * height + j - self.start[1]) * width + i - self.start[0]
    }
}

/// The number of voxels in a box, which must be within the limit.
pub(super) fn checked_count(size: [usize; 3]) -> Result<usize> {
    let ([i, j, k], count) = (size, size.into_iter().fold(1, usize::saturating_mul));
    require!(
        count <= MAX_BOX_VOXELS,
        LimitExceeded,
        "radiomics needs a box of {i}×{j}×{k} voxels around an ROI, and the limit is {MAX_BOX_VOXELS}; choose smaller \
         ROIs, or a coarser resampledPixelSpacing"
    );
    Ok(count)
}

pub trait Voxels {
    /// Appends a stretch of row `j` of slice `k`. A value that is not finite is missing.
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()>;
}

/// Voxels in memory, with the first axis running fastest.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub extent: Extent,
    pub values: Vec<f64>,
}

impl Voxels for Block {
    fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        values.try_reserve(columns.len())?;
        values.extend_from_slice(&self.values[self.extent.offset(columns.start, j, k)..][..columns.len()]);
        Ok(())
    }
}

#[derive(Clone)]
pub struct Volume<'a> {
    pub voxels: &'a dyn Voxels,
    pub extent: Extent,
    /// In mm.
    pub spacing: [f64; 3],
    /// The range of the pixel type, if it holds only whole numbers. Resampling keeps the type.
    pub integers: Option<RangeInclusive<f64>>,
    /// Of the whole image. Where they are needed and not given, the image is read for them.
    pub totals: Option<Totals>,
}

impl<'a> Volume<'a> {
    pub fn new(voxels: &'a dyn Voxels, size: [usize; 3], spacing: [f64; 3]) -> Self {
        Self { voxels, extent: Extent::of_size(size), spacing, integers: None, totals: None }
    }

    pub(super) fn totals(&self) -> Result<Totals> {
        self.totals.map_or_else(|| Totals::of(self.voxels, &self.extent, Progress::NONE), Ok)
    }
}

/// What normalising and the simple filters need to know of an image. Missing voxels do not count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    count: f64,
    pub(super) mean: f64,
    /// The sum of squares about the mean.
    squares: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Totals {
    pub const EMPTY: Self = Self { count: 0.0, mean: 0.0, squares: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// The slices are merged in order, so those of single slices merge to the same bits.
    pub fn of(voxels: &dyn Voxels, extent: &Extent, progress: Progress) -> Result<Self> {
        /// Voxels that are summed at once: they fit the first-level cache.
        const BATCH: usize = 2048;
        let (mut whole, mut values) = (Self::EMPTY, Vec::new());
        for k in extent.along(2) {
            progress.report(0.0)?;
            let mut slice = Self::EMPTY;
            for j in extent.along(1) {
                voxels.read(extent.along(0), j, k, &mut values)?;
                if values.len() >= BATCH || j + 1 == extent.end[1] {
                    if !all_finite(&values) {
                        values.retain(|value| value.is_finite());
                    }
                    slice = slice.merged(Self::of_values(&values));
                    values.clear();
                }
            }
            whole = whole.merged(slice);
        }
        Ok(whole)
    }

    pub(super) fn of_values(values: &[f64]) -> Self {
        let (count, [min, max]) = (values.len() as f64, extremes(values));
        let mean = if min == max { min } else { sums(values, |value| [value])[0] / count };
        let [squares] = sums(values, |value| [(value - mean) * (value - mean)]);
        Self { count, mean, squares, min, max }
    }

    pub fn merged(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if other.count == 0.0 { self } else { other };
        }
        let (count, step) = (self.count + other.count, other.mean - self.mean);
        let squares = self.squares + other.squares + step * step * self.count * other.count / count;
        let mean = self.mean + step * other.count / count;
        Self { count, mean, squares, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The standard deviation, with the sum of squares divided by the count less `lost`.
    pub(super) fn deviation(&self, lost: f64) -> f64 {
        (self.squares / (self.count - lost)).sqrt()
    }
}

/// Sums that run side by side, which lets the compiler use vectors.
const CHAINS: usize = 4;

/// The sum of each term over the values.
#[inline(always)]
pub(super) fn sums<const N: usize>(values: &[f64], terms: impl Fn(f64) -> [f64; N]) -> [f64; N] {
    let (mut chains, (groups, rest)) = ([[0.0; CHAINS]; N], values.as_chunks::<CHAINS>());
    for group in groups {
        let own = group.map(&terms);
        for (term, chain) in chains.iter_mut().enumerate() {
            *chain = from_fn(|lane| chain[lane] + own[lane][term]);
        }
    }
    from_fn(|term| chains[term].iter().sum::<f64>() + rest.iter().map(|&value| terms(value)[term]).sum::<f64>())
}

pub(super) fn extremes(values: &[f64]) -> [f64; 2] {
    let (mut low, mut high) = ([f64::INFINITY; 2 * CHAINS], [f64::NEG_INFINITY; 2 * CHAINS]);
    let (groups, rest) = values.as_chunks::<{ 2 * CHAINS }>();
    for group in groups {
        low = from_fn(|lane| if group[lane] < low[lane] { group[lane] } else { low[lane] });
        high = from_fn(|lane| if group[lane] > high[lane] { group[lane] } else { high[lane] });
    }
    [low.iter().chain(rest).fold(low[0], |a, &b| a.min(b)), high.iter().chain(rest).fold(high[0], |a, &b| a.max(b))]
}

#[inline]
pub(super) fn all_finite(values: &[f64]) -> bool {
    sums(values, |value| [value * 0.0])[0] == 0.0
}
