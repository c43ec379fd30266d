//! Any correlation matrix, through the n × n matrices A and B of both classes.

use super::ancestry::Ancestry;
use super::field::{Field, Labelling, Labels, Pivots, Scene};
use crate::Result;
use crate::numeric::lanes::{LANES, dispatch};
use crate::numeric::refill;
use crate::posterior::separable::minors::{Lanes, grow};
use crate::posterior::separable::pace::Pace;
use fearless_simd::{Level, Simd, f64x4, f64x8, prelude::*};

/// The same entry of A and B in each class.
pub type Quad = [Pivots; 2];
const QUAD: usize = 4;
const PER_VECTOR: usize = LANES / QUAD;

/// The chain's matrices are swept (Goodnight's operator) on the ROIs of their class. A diagonal entry is then the pivot
/// of an ROI outside the class, and −1 over the pivot of one inside it. Weighing an ROI so takes no work, and moving it
/// takes one rank-one update.
#[derive(Default)]
pub struct General {
    level: Option<Level>,
    size: usize,
    unknown: usize,
    /// n × n
    entries: Vec<Quad>,
    ancestry: Ancestry,
    /// The lower triangle, with each row padded to whole vectors.
    swept: Vec<Lanes>,
    column: Vec<Lanes>,
}

/// Where a row of the swept triangle starts.
const fn row_start(row: usize) -> usize {
    (row + 1) * (row + 1) / (2 * PER_VECTOR)
}

#[inline(always)]
fn quad(row: &mut [Lanes], column: usize) -> &mut [f64; QUAD] {
    &mut row[column / PER_VECTOR].0.as_chunks_mut().0[column % PER_VECTOR]
}

impl General {
    fn level(&self) -> Level {
        self.level.unwrap_or(Level::baseline())
    }

    #[inline(always)]
    fn swept(&mut self, first: usize, second: usize) -> &mut [f64; QUAD] {
        quad(&mut self.swept[row_start(first.max(second))..], first.min(second))
    }

    /// The padding is updated with the rest, so it must start finite.
    fn zero_swept(&mut self) -> Result<()> {
        refill(&mut self.swept, row_start(self.size), Lanes::default())?;
        refill(&mut self.column, self.size.div_ceil(PER_VECTOR), Lanes::default())
    }

    /// Becomes the field of `members` alone, given how `state` labels the rest of `whole`. Returns the sizes and ratios
    /// of that rest.
    pub fn load_block(
        &mut self,
        whole: &mut Self,
        state: &Labelling,
        members: &[usize],
        pace: &mut Pace,
    ) -> Result<Labelling> {
        let n = members.len();
        (self.level, self.size, self.unknown) = (whole.level, n, n);
        self.zero_swept()?;
        grow(&mut self.entries, n * n)?;
        for i in 0..n {
            for j in 0..=i {
                *self.swept(i, j) = *whole.swept(members[i], members[j]);
            }
        }
        let mut rest = Labelling { labels: Labels::default(), ..*state };
        for (position, &place) in members.iter().enumerate() {
            let own = state.labels.get(place);
            let [a, b] = self.weigh(position, Some(own))[own];
            rest.sizes[own] -= 1;
            rest.ratios[own] -= (a / b).ln();
            // Sweeping an ROI into a class a second time takes it out.
            pace.spend(self.assign(position, None, own))?;
        }
        for at in 0..n * n {
            let [a0, b0, a1, b1] = *self.swept(at / n, at % n);
            self.entries[at] = [[a0, b0], [a1, b1]];
        }
        Ok(rest)
    }

    /// Sweeps `pivot` in or out of the first `rows` rows, in the matrices where `moved` is 1.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, pivot: usize, rows: usize, moved: [f64; QUAD]) {
        for row in 0..rows {
            *quad(&mut self.column, row) = *self.swept(row, pivot);
        }
        let is_moved = f64x4::load_array(simd, moved).simd_gt(0.0);
        let diagonal = f64x4::load_array(simd, *quad(&mut self.column, pivot));
        let scale = is_moved.select(-diagonal.recip(), f64x4::splat(simd, 0.0));
        for row in 0..rows {
            let factor = f64x4::load_array(simd, *quad(&mut self.column, row)) * scale;
            let factor: f64x8<S> = factor.combine(factor);
            for (entry, other) in self.swept[row_start(row)..row_start(row + 1)].iter_mut().zip(&self.column) {
                *entry = factor.mul_add(other.get(simd), entry.get(simd)).into();
            }
        }
        let stretch = is_moved.select(scale.abs(), f64x4::splat(simd, 1.0));
        for row in 0..rows {
            *self.swept(row, pivot) = (f64x4::load_array(simd, *quad(&mut self.column, row)) * stretch).to_array();
        }
        *self.swept(pivot, pivot) = is_moved.select(scale, diagonal).to_array();
    }
}

impl Field for General {
    fn load(&mut self, scene: Scene, pace: &mut Pace) -> Result<()> {
        let (n, rois) = (scene.task.weights.roi_count, &scene.order.rois);
        (self.level, self.size, self.unknown) = (Some(scene.task.level), n, scene.order.unknown);
        grow(&mut self.entries, n * n)?;
        for i in 0..n {
            for j in 0..=i {
                let correlation = if i == j { 1.0 } else { scene.node.correlation.between(n, rois[i], rois[j]) };
                let entry = [0, 1].map(|class| {
                    let a = correlation + 1.0 / scene.node.classes[class].kappa;
                    let products = scene.whitened(class, i).iter().zip(scene.whitened(class, j)).map(|(v, w)| v * w);
                    [a, a + products.sum::<f64>()]
                });
                (self.entries[i * n + j], self.entries[j * n + i]) = (entry, entry);
            }
            pace.spend(i * (30 + 4 * scene.task.weights.dimension))?;
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.ancestry.begin(self.size)
    }

    fn predict(&mut self, place: usize, _: &[Labelling], pivots: &mut [Pivots], pace: &mut Pace) -> Result<()> {
        let (level, row) = (self.level(), &self.entries[place * self.size..][..self.size]);
        dispatch!(level, simd => self.ancestry.predict(simd, row, place, pivots, pace))
    }

    fn footprint(&self) -> usize {
        self.ancestry.footprint()
    }

    fn advance(&mut self, place: usize, children: &[usize], pivots: &[Pivots], pace: &mut Pace) -> Result<()> {
        pace.spend(50 * pivots.len())?;
        self.ancestry.advance(place, children, pivots)
    }

    fn clear(&mut self) -> Result<()> {
        let n = self.size;
        self.zero_swept()?;
        for i in 0..n {
            for j in 0..=i {
                let entry = self.entries[i * n + j];
                self.swept(i, j).copy_from_slice(entry.as_flattened());
            }
        }
        Ok(())
    }

    fn weigh(&mut self, place: usize, own: Option<usize>) -> [Pivots; 2] {
        let [a0, b0, a1, b1] = *self.swept(place, place);
        let mut pivots = [[a0, b0], [a1, b1]];
        if let Some(own) = own {
            pivots[own] = pivots[own].map(|entry| -1.0 / entry);
        }
        pivots
    }

    fn assign(&mut self, place: usize, own: Option<usize>, class: usize) -> usize {
        let [negative, positive] = [0, 1].map(|other| f64::from(own.is_some() || other == class));
        // A known ROI never moves again, so its row is dropped once it has joined.
        let rows = self.unknown.max(place + 1);
        dispatch!(self.level(), simd => self.sweep(simd, place, rows, [negative, negative, positive, positive]));
        4 * row_start(rows) + 20 * rows
    }

    fn as_general(&mut self) -> Option<&mut General> {
        Some(self)
    }

    fn sweep_cost(&self) -> f64 {
        1.0 + self.unknown as f64 / 50.0
    }
}
