//! A set of voxels, held as runs along the rows of its own lattice.

use super::figure::Figure;
use super::geometry::{Grid, Lattice, Point, TIE_BREAK};
use super::identity::UidMaker;
use super::limits::MAX_RUNS;
use super::lists::{collect, push};
use super::runs::{Run, append, merge_runs, row_of, run_at, voxel_count, whole_numbers};
use crate::{Result, require};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Region {
    pub grid: Grid,
    /// Sorted, and not empty.
    runs: Vec<Run>,
    voxels: u64,
    /// The lowest and highest index along each axis.
    bounds: [Point; 2],
    /// What was drawn, if the runs are only a fine likeness of it.
    figures: Option<Arc<Vec<Figure>>>,
    /// Whether the figures have other pieces besides this one.
    is_part: bool,
}

impl Region {
    pub fn new(grid: Grid, runs: Vec<Run>) -> Self {
        let nothing = [Point::repeat(f64::MAX), Point::repeat(f64::MIN)];
        let bounds = runs.iter().flat_map(Run::ends).fold(nothing, |[low, high], end| [low.inf(&end), high.sup(&end)]);
        Self { grid, voxels: voxel_count(&runs), runs, bounds, figures: None, is_part: false }
    }

    /// `None` if the figure is empty.
    pub fn drawn(figure: Figure) -> Result<Option<Self>> {
        let Lattice { grid, size } = figure.fine_lattice()?;
        let (mut runs, mut section) = (Vec::new(), Vec::new());
        for k in 0..size[2] {
            section.clear();
            figure.add_section(&grid.at_slice(k), [size[0], size[1]], &mut section)?;
            add_slice(&mut runs, &section, k as u32)?;
        }
        // A sliver may hold a map's voxel and none of the likeness, so the bounds are the figure's.
        let bounds = [Point::zeros(), Point::from(size.map(|side| side as f64 - 1.0))];
        Ok((!runs.is_empty()).then(|| Self { bounds, figures: Some(Arc::new(vec![figure])), ..Self::new(grid, runs) }))
    }

    /// The union, on the finest of the regions' lattices.
    pub fn union(mut regions: Vec<Self>) -> Result<Option<Self>> {
        let grids = regions.iter().map(|region| region.grid);
        let finest = grids.min_by(|a, b| a.voxel_volume().total_cmp(&b.voxel_volume()));
        let Some(finest) = finest.filter(|_| regions.len() > 1) else { return Ok(regions.pop()) };
        let boxes = regions.iter().map(|region| region.extent_on(&finest));
        let [low, high] = boxes.reduce(|a, b| [a[0].inf(&b[0]), a[1].sup(&b[1])]).unwrap_or_default();
        let (first, last) = (low.map(f64::ceil), high.map(f64::floor));
        let size = (last - first).map(|span| span as usize + 1).into();
        let lattice = Lattice::new(Grid { origin: finest.to_mm(first), ..finest }, size)?;
        let mut runs = Vec::new();
        for region in &regions {
            region.for_each_section(&lattice, |k, section| add_slice(&mut runs, section, k as u32))?;
        }
        merge_runs(&mut runs);
        let figures: Option<Vec<_>> = regions.iter().map(|region| region.figures.as_deref()).collect();
        let figures = figures.map(|lists| Arc::new(lists.into_iter().flatten().cloned().collect()));
        Ok((!runs.is_empty()).then(|| Self { figures, ..Self::new(lattice.grid, runs) }))
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The region of some of these runs.
    pub fn part(&self, runs: &[Run]) -> Result<Self> {
        let part = Self { figures: self.figures.clone(), ..Self::new(self.grid, collect(runs.iter().copied())?) };
        Ok(if runs.len() < self.runs.len() {
            Self { is_part: true, ..part }
        } else {
            Self { bounds: self.bounds, ..part }
        })
    }

    pub fn is_drawn(&self) -> bool {
        self.figures.is_some()
    }

    /// The voxels of an image whose centres lie in this region.
    pub fn voxels_of(&self, image: &Lattice) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        self.for_each_section(image, |k, section| add_slice(&mut runs, section, k as u32))?;
        Ok(runs)
    }

    /// Gives each slice of an image that the region may reach, with its section.
    pub fn for_each_section(
        &self,
        image: &Lattice,
        mut take: impl FnMut(usize, &mut Vec<Run>) -> Result<()>,
    ) -> Result<()> {
        let ([low, high], mut section) = (self.extent_on(&image.grid), Vec::new());
        for k in whole_numbers(low.z, high.z, image.size[2]).map(|k| k as usize) {
            self.section(&image.grid.at_slice(k), [image.size[0], image.size[1]], &mut section)?;
            take(k, &mut section)?;
        }
        Ok(())
    }

    /// The centre of the voxel that holds the centroid or, if that lies outside, of the nearest run.
    pub fn inner_point(&self) -> Point {
        let centroid = self.centroid();
        let own = (self.grid.to_index(centroid) + self.nudge()).map(f64::round);
        let middles = self.runs.iter().map(|run| (run.ends().iter().sum::<Point>() / 2.0).map(f64::floor));
        let distance = |index: &Point| (self.grid.to_mm(*index) - centroid).norm_squared();
        let nearest = || middles.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(own);
        self.grid.to_mm(if self.holds(own) { own } else { nearest() }).map(|mm| (mm * 1e6).round() / 1e6)
    }

    /// Feeds the size and place, which depend neither on how the mask is stored nor on what else it holds.
    pub fn identify(&self, maker: &mut UidMaker) {
        maker.feed(self.voxels.to_le_bytes());
        // The odd shift keeps round positions clear of the rounding.
        for mm in self.centroid().iter() {
            maker.feed((((mm + 0.1837) * IDENTITY_STEPS_IN_MM).floor() as i64).to_le_bytes());
        }
    }

    pub fn volume(&self) -> f64 {
        self.voxels as f64 * self.grid.voxel_volume()
    }

    pub fn centroid(&self) -> Point {
        // Sums of half-integers are exact, so the order of the runs does not matter.
        let weighted = |run: &Run| run.ends().iter().sum::<Point>() * (0.5 * f64::from(run.end - run.start));
        self.grid.to_mm(self.runs.iter().map(weighted).sum::<Point>() / self.voxels as f64)
    }

    /// The corners of a box around the whole voxels, in the indices of another lattice.
    pub fn extent_on(&self, other: &Grid) -> [Point; 2] {
        let [low, high] = self.bounds;
        // A figure may reach a voxel past its likeness.
        let reach = if self.is_drawn() { 1.5 } else { 0.5 + 2.0 * NUDGE };
        let centre = other.to_index(self.grid.to_mm((low + high) / 2.0));
        let half = (other.inverse * self.grid.axes).abs() * ((high - low) / 2.0).add_scalar(reach);
        [centre - half, centre + half]
    }

    /// Whether every voxel's centre lies in an image.
    pub fn lies_in(&self, Lattice { grid, size }: &Lattice) -> bool {
        let (shift, turn) = (grid.to_index(self.grid.origin), grid.inverse * self.grid.axes);
        let inside =
            |index: Point| (0..3).all(|a| index[a] >= -0.5 - NUDGE && index[a] <= size[a] as f64 - 0.5 + NUDGE);
        self.runs.iter().flat_map(Run::ends).all(|end| inside(shift + turn * end))
    }

    /// Sets `section` to the pixels of slice 0 of `plane` whose centres lie in this region, as sorted runs.
    pub fn section(&self, plane: &Grid, size: [usize; 2], section: &mut Vec<Run>) -> Result<()> {
        section.clear();
        let [low, high] = self.extent_on(plane);
        if low.z > 0.0 || high.z < 0.0 {
            return Ok(());
        }
        if let Some(figures) = &self.figures {
            figures.iter().try_for_each(|figure| figure.add_section(plane, size, section))?;
            return if self.is_part { self.keep_own(plane, section) } else { Ok(()) };
        }
        // Pixel (u, v) lies in the voxel floor(corner + u·across + v·down).
        let corner = self.grid.to_index(plane.origin).add_scalar(0.5) + self.nudge();
        let [across, down] = [0, 1].map(|axis| self.grid.inverse * plane.axis(axis));
        let columns = whole_numbers(low.x, high.x, size[0]);
        if columns.is_empty() {
            return Ok(());
        }
        for row in whole_numbers(low.y, high.y, size[1]) {
            let start = corner + down * f64::from(row);
            let voxel = |column: u32| (start + across * f64::from(column)).map(f64::floor);
            let (first, last) = (voxel(columns.start), voxel(columns.end - 1));
            if first.yz() == last.yz() && first.x != last.x {
                // The row runs along one of ours, so runs map to runs.
                if first.y < 0.0 || first.z < 0.0 {
                    continue;
                }
                let ours = &self.runs[row_of(&self.runs, first.z as u32, first.y as u32)];
                for n in 0..ours.len() {
                    let run = ours[if across.x > 0.0 { n } else { ours.len() - 1 - n }];
                    let [a, b] = [run.start, run.end].map(|edge| (f64::from(edge) - start.x) / across.x);
                    let [start, end] = [a.min(b), a.max(b)].map(|u| (u.ceil() as u32).min(size[0] as u32));
                    if start < end {
                        append(section, Run { slice: 0, row, start, end })?;
                    }
                }
            } else {
                for column in columns.clone().filter(|&column| self.holds(voxel(column))) {
                    append(section, Run { slice: 0, row, start: column, end: column + 1 })?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the pixels that lie in or next to this piece, and so not those of the figures' other pieces.
    fn keep_own(&self, plane: &Grid, section: &mut Vec<Run>) -> Result<()> {
        let steps = [0.0, -1.0, 1.0];
        for run in std::mem::take(section) {
            for column in run.start..run.end {
                let voxel = self.grid.to_index(plane.to_mm(Point::new(column.into(), run.row.into(), 0.0)));
                let voxel = (voxel + self.nudge()).map(f64::round);
                if (0..9).any(|n| self.holds(voxel + Point::new(steps[n % 3], steps[n / 3], 0.0))) {
                    append(section, Run { start: column, end: column + 1, ..run })?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn holds(&self, voxel: Point) -> bool {
        (0..3).all(|a| voxel[a] >= self.bounds[0][a] && voxel[a] <= self.bounds[1][a])
            && run_at(&self.runs, voxel.z as u32, voxel.y as u32, voxel.x as u32).is_some()
    }

    /// Settles a point on the face between two voxels. The direction is fixed in the patient, so that the answer
    /// depends neither on rounding nor on how the mask is stored.
    fn nudge(&self) -> Point {
        (self.grid.axes.transpose() * TIE_BREAK).map(|along| NUDGE.copysign(along))
    }

    /// The share of this region's voxels whose centres lie in another region.
    pub fn share_in(&self, other: &Self) -> Result<f64> {
        let size = [0, 1].map(|axis| self.bounds[1][axis] as usize + 1);
        let (mut section, mut shared) = (Vec::new(), 0);
        for ours in self.runs.chunk_by(|a, b| a.slice == b.slice) {
            other.section(&self.grid.at_slice(ours[0].slice as usize), size, &mut section)?;
            let (mut a, mut b) = (0, 0);
            while let (Some(x), Some(y)) = (ours.get(a), section.get(b)) {
                if x.row == y.row {
                    shared += u64::from(x.end.min(y.end).saturating_sub(x.start.max(y.start)));
                }
                if (x.row, x.end) < (y.row, y.end) { a += 1 } else { b += 1 }
            }
        }
        Ok(shared as f64 / self.voxels as f64)
    }
}

fn add_slice(runs: &mut Vec<Run>, section: &[Run], slice: u32) -> Result<()> {
    require!(
        runs.len() + section.len() <= MAX_RUNS,
        LimitExceeded,
        "an ROI is over the limit of {MAX_RUNS} runs of voxels; check its size"
    );
    section.iter().try_for_each(|&run| push(runs, Run { slice, ..run }))
}

/// Coarse enough for the rounding of positions in files, and too fine for two lesions of one size to share a step.
const IDENTITY_STEPS_IN_MM: f64 = 2.0;
/// In voxels.
const NUDGE: f64 = 2.345e-3;
