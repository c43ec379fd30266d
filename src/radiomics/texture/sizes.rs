//! Features of a matrix of grey levels against sizes: run lengths (GLRLM), zone sizes (GLSZM) or dependences (GLDM).

use super::{Grey, Logs};
use crate::Result;
use crate::numeric::refill;

pub const GLRLM_NAMES: [&str; 16] = [
    "GrayLevelNonUniformity",
    "GrayLevelNonUniformityNormalized",
    "GrayLevelVariance",
    "HighGrayLevelRunEmphasis",
    "LongRunEmphasis",
    "LongRunHighGrayLevelEmphasis",
    "LongRunLowGrayLevelEmphasis",
    "LowGrayLevelRunEmphasis",
    "RunEntropy",
    "RunLengthNonUniformity",
    "RunLengthNonUniformityNormalized",
    "RunPercentage",
    "RunVariance",
    "ShortRunEmphasis",
    "ShortRunHighGrayLevelEmphasis",
    "ShortRunLowGrayLevelEmphasis",
];
pub const GLSZM_NAMES: [&str; 16] = [
    "GrayLevelNonUniformity",
    "GrayLevelNonUniformityNormalized",
    "GrayLevelVariance",
    "HighGrayLevelZoneEmphasis",
    "LargeAreaEmphasis",
    "LargeAreaHighGrayLevelEmphasis",
    "LargeAreaLowGrayLevelEmphasis",
    "LowGrayLevelZoneEmphasis",
    "SizeZoneNonUniformity",
    "SizeZoneNonUniformityNormalized",
    "SmallAreaEmphasis",
    "SmallAreaHighGrayLevelEmphasis",
    "SmallAreaLowGrayLevelEmphasis",
    "ZoneEntropy",
    "ZonePercentage",
    "ZoneVariance",
];
pub const GLDM_NAMES: [&str; 14] = [
    "DependenceEntropy",
    "DependenceNonUniformity",
    "DependenceNonUniformityNormalized",
    "DependenceVariance",
    "GrayLevelNonUniformity",
    "GrayLevelVariance",
    "HighGrayLevelEmphasis",
    "LargeDependenceEmphasis",
    "LargeDependenceHighGrayLevelEmphasis",
    "LargeDependenceLowGrayLevelEmphasis",
    "LowGrayLevelEmphasis",
    "SmallDependenceEmphasis",
    "SmallDependenceHighGrayLevelEmphasis",
    "SmallDependenceLowGrayLevelEmphasis",
];

struct Cell {
    rank: usize,
    size: u32,
    count: u32,
}

/// The cells that are not 0, each once.
#[derive(Default)]
pub struct Sizes {
    cells: Vec<Cell>,
    /// For each rank: the count, and its sums weighted by the size's square and by the inverse of that.
    by_rank: Vec<[f64; 3]>,
    by_size: Vec<u32>,
}

/// How the items spread over grey levels, or over sizes.
struct Spread {
    /// The sum of the squared counts over the total.
    non_uniformity: f64,
    variance: f64,
}

pub struct Summary {
    total: f64,
    voxels: f64,
    entropy: f64,
    grey: Spread,
    size: Spread,
    /// Means of level^(0, 2 or −2) × size^(0, 2 or −2).
    emphasis: [[f64; 3]; 3],
}

impl Sizes {
    pub fn clear(&mut self) {
        self.cells.clear();
    }

    /// `rank` counts from 0.
    #[inline]
    pub fn add(&mut self, rank: usize, size: u32, count: u32) -> Result<()> {
        if count != 0 {
            self.cells.try_reserve(1)?;
            self.cells.push(Cell { rank, size, count });
        }
        Ok(())
    }

    pub fn summary(&mut self, grey: &Grey, logs: &Logs) -> Result<Summary> {
        /// Larger sizes are few, and are sorted to be counted.
        const TALLIED: u32 = 256;
        let Self { cells, by_rank, by_size } = self;
        refill(by_rank, grey.levels.len(), [0.0; 3])?;
        refill(by_size, cells.iter().fold(0, |most, cell| cell.size.max(most)).min(TALLIED) as usize + 1, 0)?;
        let (mut weighted, mut large) = (0.0, Vec::new());
        for &Cell { rank, size, count } in cells.iter() {
            let (own, square, sums) = (f64::from(count), f64::from(size).powi(2), &mut by_rank[rank]);
            *sums = [sums[0] + own, sums[1] + own * square, sums[2] + own / square];
            weighted += logs.weighted(count);
            match by_size.get_mut(size as usize) {
                Some(sum) => *sum += count,
                None => {
                    large.try_reserve(1)?;
                    large.push((size, count));
                }
            }
        }
        large.sort_unstable();
        let large = large.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|own| own.1).sum()));
        let sizes = (0..).zip(by_size.iter().copied()).chain(large).map(|(size, count)| [size, count].map(f64::from));
        let levels = grey.levels.iter().zip(&*by_rank).map(|(&level, sums)| [level.into(), sums[0]]);

        let mut emphasis = [[0.0; 3]; 3];
        for (&level, sums) in grey.levels.iter().zip(&*by_rank) {
            let square = f64::from(level).powi(2);
            for (row, weight) in emphasis.iter_mut().zip([1.0, square, 1.0 / square]) {
                *row = [0, 1, 2].map(|at| row[at] + weight * sums[at]);
            }
        }
        let total = emphasis[0][0];
        Ok(Summary {
            total,
            voxels: grey.ranks.len() as f64,
            entropy: Logs::entropy(total, weighted),
            grey: Spread::of(levels, total),
            size: Spread::of(sizes, total),
            emphasis: emphasis.map(|row| row.map(|sum| sum / total)),
        })
    }
}

impl Spread {
    /// From values and their counts.
    fn of(items: impl Iterator<Item = [f64; 2]> + Clone, total: f64) -> Self {
        let mean = items.clone().map(|[value, count]| value * count).sum::<f64>() / total;
        let add = |[a, b]: [f64; 2], [value, count]: [f64; 2]| [a + count * count, b + count * (value - mean).powi(2)];
        let [non_uniformity, variance] = items.fold([0.0; 2], add).map(|sum| sum / total);
        Self { non_uniformity, variance }
    }
}

impl Summary {
    pub fn of_runs(&self) -> [f64; GLRLM_NAMES.len()] {
        let Self { total, voxels, entropy, grey, size, emphasis: [any, high, low] } = self;
        [
            grey.non_uniformity,
            grey.non_uniformity / total,
            grey.variance,
            high[0],
            any[1],
            high[1],
            low[1],
            low[0],
            *entropy,
            size.non_uniformity,
            size.non_uniformity / total,
            total / voxels,
            size.variance,
            any[2],
            high[2],
            low[2],
        ]
    }

    /// The same features as for runs, whose names sort in another order.
    pub fn of_zones(&self) -> [f64; GLSZM_NAMES.len()] {
        let runs = self.of_runs();
        [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 13, 14, 15, 8, 11, 12].map(|at| runs[at])
    }

    pub fn of_dependences(&self) -> [f64; GLDM_NAMES.len()] {
        let runs = self.of_runs();
        [8, 9, 10, 12, 0, 2, 3, 4, 5, 6, 7, 13, 14, 15].map(|at| runs[at])
    }
}
