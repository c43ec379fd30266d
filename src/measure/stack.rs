//! Sorts slices, checks them, and fits one lattice through them.

use super::geometry::{Grid, Lattice, Plane, Point};
use super::limits::MAX_SIDE;
use super::lists::{collect, push};
use crate::numeric::order::sort;
use crate::{Result, require};

/// How far, in voxels, a slice may lie from its place. DICOM positions are rounded, at times to 0.1 mm.
const SLACK: f64 = 0.2;

/// Parallel slices, in the order of their arrival.
#[derive(Clone, Debug)]
pub struct Stack {
    first: Plane,
    positions: Vec<Point>,
}

/// The lattice of masks that may skip slices.
pub struct Sparse {
    pub grid: Grid,
    /// The k of each slice, in the order of arrival.
    pub slices: Vec<u32>,
    /// No two slices lie at a stated spacing, so nothing confirms it.
    pub is_guess: bool,
}

impl Stack {
    pub fn new(first: Plane) -> Self {
        Self { first, positions: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn add(&mut self, plane: &Plane) -> Result<()> {
        require!(
            self.first.is_like(plane) && self.first.size == plane.size,
            InvalidData,
            "the slices differ in orientation, pixel spacing or size; pass one series, without its localizer"
        );
        push(&mut self.positions, plane.grid.origin)
    }

    fn height(&self, slice: usize) -> f64 {
        self.positions[slice].dot(&self.first.normal())
    }

    /// The slices from lowest to highest, and the gap after each but the last.
    fn sorted(&self) -> Result<(Vec<usize>, Vec<f64>)> {
        let mut order = collect(0..self.len())?;
        sort(&mut order, &|a, b| self.height(a).total_cmp(&self.height(b)));
        let gaps = collect(order.windows(2).map(|pair| self.height(pair[1]) - self.height(pair[0])))?;
        Ok((order, gaps))
    }

    /// The lattice and size of a map, which must have each slice once.
    pub fn whole(&self) -> Result<Lattice> {
        let (order, gaps) = self.sorted()?;
        let mut ranked = collect(gaps.iter().copied())?;
        ranked.sort_unstable_by(f64::total_cmp);
        let lone = self.first.slice_spacing.or(self.first.thickness).unwrap_or(2.0 * self.first.tolerance());
        let usual = ranked.get(ranked.len().saturating_sub(1) / 2).copied().unwrap_or(lone);
        for (&slice, &gap) in order.iter().zip(&gaps) {
            require!(
                gap > self.first.tolerance(),
                InvalidData,
                "a slice is repeated at {:.2} mm; pass each once, and only one echo, b-value or time point",
                self.height(slice)
            );
        }
        // With every other slice absent the gaps are even, and only the stated spacing tells. One below the thickness
        // is often the scanner's gap or pitch instead.
        let thickness = self.first.thickness.unwrap_or(0.0);
        let stated = self.first.slice_spacing.filter(|&stated| stated >= thickness && steps(usual, stated).is_some());
        let usual = stated.unwrap_or(usual);
        for (&slice, &gap) in order.iter().zip(&gaps) {
            require!(
                gap < 1.5 * usual,
                InvalidData,
                "a slice is missing after the one at {:.2} mm, where the gap is {gap:.2} mm and not {usual:.2}; \
                 pass the whole series",
                self.height(slice)
            );
        }
        let grid = self.fit(&order, &collect(0..order.len() as u32)?, lone)?;
        Lattice::new(grid, [self.first.size[0], self.first.size[1], order.len()])
    }

    /// The lattice of masks, which may share a position and leave out empty slices. They may have been drawn on one of
    /// `images`.
    pub fn sparse(&self, images: &[Lattice]) -> Result<Sparse> {
        let (order, gaps) = self.sorted()?;
        let tolerance = self.first.tolerance();
        let apart = || gaps.iter().copied().filter(|&gap| gap > tolerance);
        let least = apart().min_by(f64::total_cmp);
        let fits = |spacing: &f64| apart().all(|gap| steps(gap, *spacing).is_some());
        let [stated, thickness] = [self.first.slice_spacing, self.first.thickness].map(|mm| mm.filter(fits));
        let is_least = |spacing: &f64| least.is_some_and(|least| steps(least, *spacing) == Some(1.0));
        // Thin slices with gaps between them, or lesions on scattered slices? Three in a row suggest the first.
        let in_a_row = apart().zip(apart().skip(1)).any(|(a, b)| is_least(&a) && is_least(&b));
        let is_confirmed = stated.or(thickness).as_ref().is_some_and(is_least);
        // Writers copy Spacing Between Slices from scanners that use it for the gap or the pitch.
        let is_doubtful = |mm: &f64| !is_least(mm) && self.first.thickness.is_some_and(|thickness| *mm < thickness);
        let stated = stated.filter(|mm| !(is_doubtful(mm) && in_a_row));
        let same_pixels = images.iter().filter(|image| image.size[2] > 1 && self.first.grid.has_pixels_of(&image.grid));
        let of_image = same_pixels.map(|image| image.grid.axis(2).dot(&self.first.normal()).abs()).filter(fits);
        let of_image =
            of_image.max_by(f64::total_cmp).filter(|_| !is_confirmed && stated.as_ref().is_none_or(is_doubtful));
        let spacing = of_image.or(stated).or(thickness.filter(|_| !in_a_row)).or(least).unwrap_or(0.0);
        // A thickness a tenth below the spacing would miscount the slices of a long gap.
        let misfit = |mm: f64| apart().map(|gap| (gap / mm - (gap / mm).round()).abs()).fold(0.0, f64::max);
        let spacing = least.filter(|&least| is_least(&spacing) && misfit(least) < misfit(spacing)).unwrap_or(spacing);
        let is_guess = !is_confirmed && of_image.is_none();
        require!(
            spacing > 0.0,
            InvalidData,
            "the masks lie on one slice of unknown depth; give the slice spacing or the slice thickness"
        );

        let mut places = collect(order.iter().map(|_| 0))?;
        for (at, &gap) in gaps.iter().enumerate() {
            let place = f64::from(places[at]) + if gap > tolerance { (gap / spacing).round() } else { 0.0 };
            require!(
                place < MAX_SIDE as f64,
                LimitExceeded,
                "the masks span more than the limit of {MAX_SIDE} slices; check their positions and slice spacing"
            );
            places[at + 1] = place as u32;
        }
        let grid = self.fit(&order, &places, spacing)?;
        let mut slices = collect(order.iter().map(|_| 0))?;
        for (&slice, &place) in order.iter().zip(&places) {
            slices[slice] = place;
        }
        Ok(Sparse { grid, slices, is_guess })
    }

    /// The lattice on which slice `order[n]` has k = `places[n]`. The third axis follows the positions, not the normal,
    /// so a tilted gantry gives a sheared lattice.
    fn fit(&self, order: &[usize], places: &[u32], lone_spacing: f64) -> Result<Grid> {
        let (low, high) = (self.positions[order[0]], self.positions[order[order.len() - 1]]);
        let step = match places[places.len() - 1] {
            0 => self.first.normal() * lone_spacing,
            last => (high - low) / f64::from(last),
        };
        let grid = Grid::new(low, [self.first.grid.axis(0), self.first.grid.axis(1), step])?;
        for (&slice, &place) in order.iter().zip(places) {
            let index = grid.to_index(self.positions[slice]);
            let height = self.height(slice);
            require!(
                (index.z - f64::from(place)).abs() <= SLACK,
                InvalidData,
                "the slices are unevenly spaced at {height:.2} mm; resample the series to one spacing"
            );
            require!(
                index.x.abs().max(index.y.abs()) <= SLACK,
                InvalidData,
                "the slice at {height:.2} mm is shifted sideways from the others; resample the series to one grid"
            );
        }
        Ok(grid)
    }
}

/// The whole number of slices, one or more, that a gap spans, if it is near one.
fn steps(gap: f64, spacing: f64) -> Option<f64> {
    let count = (gap / spacing).round();
    (count >= 1.0 && (gap / spacing - count).abs() <= SLACK).then_some(count)
}
