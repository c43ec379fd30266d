//! Contours and spheres. A voxel belongs to one when its centre does, so each map is tested against the figure itself.

use super::geometry::{Grid, Lattice, Point, TIE_BREAK};
use super::limits::MAX_RUNS;
use super::lists::{collect, push};
use super::runs::{Run, merge_runs, whole_numbers};
use crate::{Result, require};
use nalgebra::{Matrix2, Matrix3, Vector2};

/// How far a contour's point may lie from its plane. Files round positions, at times to 0.1 mm.
const FLATNESS_MM: f64 = 0.2;
/// Contours nearer than this are on one plane.
const SAME_PLANE_MM: f64 = 0.05;
/// Planes less than this many depths apart are neighbours in an uneven series, and not a skipped slice.
const NEIGHBOUR_DEPTHS: f64 = 1.9;
/// The pixel on which contours are split and compared, well under a clinical image's.
const FINE_PIXEL_MM: f64 = 0.25;
/// The fine pixel changes size to keep the figure's width within this many pixels.
const FINE_PIXELS_ACROSS: [f64; 2] = [32.0, 4096.0];
/// This gives a sphere's volume to within half a percent.
const FINE_VOXELS_IN_RADIUS: f64 = 16.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    Sphere { centre: Point, radius: f64 },
    Contours(Contours),
}

/// Closed polygons on parallel planes. Each plane's fill a slab around it, by the even-odd rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Contours {
    /// From LPS to two axes in the planes and their normal.
    turn: Matrix3<f64>,
    /// From lowest to highest.
    slabs: Vec<Slab>,
    depth: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct Slab {
    height: f64,
    faces: [f64; 2],
    polygons: Vec<Vec<Vector2<f64>>>,
}

fn edges<T: Copy>(polygon: &[T]) -> impl Iterator<Item = (T, T)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

impl Contours {
    /// Sorts polygons into planes, which have no depth yet. `None` if no polygon has an area.
    pub fn new(polygons: &[Vec<Point>]) -> Result<Option<Self>> {
        // Unsigned, so that neither a hole nor the lobes of a figure of eight cancel.
        let mut normal = Point::zeros();
        for polygon in polygons {
            for area in edges(polygon).map(|(a, b)| (a - polygon[0]).cross(&(b - polygon[0]))) {
                normal += if area.dot(&normal) < 0.0 { -area } else { area };
            }
        }
        let Some(normal) = normal.try_normalize(1e-9) else { return Ok(None) };
        let normal = if normal.dot(&TIE_BREAK) < 0.0 { -normal } else { normal };
        let near_plane = if normal.x.abs() < 0.8 { Point::x() } else { Point::y() };
        let across = (near_plane - normal * near_plane.dot(&normal)).normalize();
        let turn = Matrix3::from_columns(&[across, normal.cross(&across), normal]).transpose();

        let mut flat = Vec::new();
        for polygon in polygons {
            let height = polygon.iter().map(|point| point.dot(&normal)).sum::<f64>() / polygon.len() as f64;
            require!(
                polygon.iter().all(|point| (point.dot(&normal) - height).abs() <= FLATNESS_MM),
                InvalidData,
                "its contours do not lie on parallel planes; draw each ROI on the slices of one series"
            );
            push(&mut flat, (height, collect(polygon.iter().map(|point| (turn * point).xy()))?))?;
        }
        flat.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut slabs = Vec::<Slab>::new();
        for (height, polygon) in flat {
            match slabs.last_mut() {
                Some(slab) if height - slab.height < SAME_PLANE_MM => push(&mut slab.polygons, polygon)?,
                _ => push(&mut slabs, Slab { height, faces: [height; 2], polygons: vec![polygon] })?,
            }
        }
        Ok(Some(Self { turn, slabs, depth: 0.0 }))
    }

    pub fn normal(&self) -> Point {
        self.turn.row(2).transpose()
    }

    /// The distance from each plane to the next.
    pub fn gaps(&self) -> impl Iterator<Item = f64> + Clone {
        self.slabs.windows(2).map(|pair| pair[1].height - pair[0].height)
    }

    /// The spacing of an image's slices, if each plane is one of them.
    pub fn spacing_in(&self, image: &Lattice) -> Option<f64> {
        let is_slice = |slab: &Slab| {
            let on_plane = |point: &Vector2<f64>| self.turn.transpose() * point.push(slab.height);
            let slices = slab.polygons[0].iter().map(|point| image.grid.to_index(on_plane(point)).z);
            let nearest = slices.clone().next().unwrap_or_default().round();
            slices.into_iter().all(|k| (k - nearest).abs() < 0.1)
        };
        let spacing = image.grid.axis(2).dot(&self.normal()).abs();
        (image.size[2] > 1 && self.slabs.iter().all(is_slice)).then_some(spacing)
    }

    pub fn with_depth(mut self, depth: f64) -> Self {
        self.depth = depth;
        self.slabs.iter_mut().for_each(|slab| slab.faces = [slab.height - depth / 2.0, slab.height + depth / 2.0]);
        for at in 1..self.slabs.len() {
            let (below, above) = (self.slabs[at - 1].height, self.slabs[at].height);
            if above - below < NEIGHBOUR_DEPTHS * depth {
                self.slabs[at - 1].faces[1] = below.midpoint(above);
                self.slabs[at].faces[0] = below.midpoint(above);
            }
        }
        self
    }

    fn fine_lattice(&self) -> Result<Lattice> {
        let points = self.slabs.iter().flat_map(|slab| slab.polygons.iter().flatten());
        let nothing = [Vector2::repeat(f64::MAX), Vector2::repeat(f64::MIN)];
        let [low, high] = points.fold(nothing, |[low, high], point| [low.inf(point), high.sup(point)]);
        let width = (high - low).max() / FINE_PIXEL_MM;
        let [fewest, most] = FINE_PIXELS_ACROSS;
        let pixel = FINE_PIXEL_MM * (width / width.clamp(fewest, most)).log2().round().exp2();
        // The pixels are fixed in the patient, so that a piece keeps its own when another is edited.
        let first = (low / pixel).map(f64::floor);
        let size = (high / pixel).map(f64::ceil) - first;
        let steps: f64 = self.gaps().map(|gap| (gap / self.depth).round().max(1.0)).sum();
        let step = if steps > 0.0 { self.gaps().sum::<f64>() / steps } else { self.depth };
        let back = self.turn.transpose();
        let origin = back * (first.add_scalar(0.5) * pixel).push(self.slabs[0].height);
        let axes = [back * Point::x() * pixel, back * Point::y() * pixel, back * Point::z() * step];
        Lattice::new(Grid::new(origin, axes)?, [size.x, size.y, steps + 1.0].map(|side| side.max(1.0) as usize))
    }

    fn section(&self, plane: &Grid, size: [usize; 2], section: &mut Vec<Run>) -> Result<()> {
        // Both shifts settle a centre on an edge or a face in the same way for every map.
        let origin = self.turn * (plane.origin + TIE_BREAK * 1e-6) + Point::z() * (2.345e-3 * self.depth);
        let [across, down] = [0, 1].map(|axis| self.turn * plane.axis(axis));
        let to_pixels = projection(across, down);
        let span = |step: f64, count: usize| [0.0_f64.min(step), 0.0_f64.max(step)].map(|s| s * (count - 1) as f64);
        let ([row_low, row_high], [down_low, down_high]) = (span(across.z, size[0]), span(down.z, size[1]));
        let first = self.slabs.partition_point(|slab| slab.faces[1] < origin.z + row_low + down_low);
        let mut crossings = Vec::new();
        for slab in self.slabs[first..].iter().take_while(|slab| slab.faces[0] <= origin.z + row_high + down_high) {
            let [bottom, top] = slab.faces.map(|face| face - origin.z);
            let rows = between([bottom - row_high, top - row_low], down.z, size[1]);
            crossings.clear();
            for (a, b) in slab.polygons.iter().flat_map(|polygon| edges(polygon)) {
                let [a, b] = [a, b].map(|point| to_pixels * (point - origin.xy()));
                for row in rows.start.max(a.y.min(b.y).ceil() as u32)..rows.end.min(a.y.max(b.y).ceil() as u32) {
                    push(&mut crossings, (row, a.x + (f64::from(row) - a.y) / (b.y - a.y) * (b.x - a.x)))?;
                }
                require!(crossings.len() <= MAX_RUNS, LimitExceeded, "a contour is too intricate; simplify it");
            }
            crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for &[(row, from), (_, to)] in crossings.as_chunks().0 {
                let height = down.z * f64::from(row);
                let columns = between([bottom - height, top - height], across.z, size[0]);
                let (start, end) = (columns.start.max(from.ceil() as u32), columns.end.min(to.ceil() as u32));
                if start < end {
                    push(section, Run { slice: 0, row, start, end })?;
                }
            }
        }
        Ok(())
    }
}

/// The n below `count` for which n × `step` lies from the first bound up to the second.
fn between([low, high]: [f64; 2], step: f64, count: usize) -> std::ops::Range<u32> {
    if step.abs() < 1e-12 {
        return 0..if low <= 0.0 && 0.0 < high { count as u32 } else { 0 };
    }
    let [a, b] = [low / step, high / step];
    a.min(b).ceil() as u32..(a.max(b).ceil() as u32).min(count as u32)
}

/// From the contours' plane to the (column, row) that lies over a point. A slice seen edge on is turned by a hair, so
/// that it needs no case of its own.
fn projection(across: Point, down: Point) -> Matrix2<f64> {
    const HAIR: f64 = 1e-9;
    let (mut a, mut d) = (across.xy(), down.xy());
    if a.perp(&d).abs() < HAIR * across.norm() * down.norm() {
        let (long, short) = if a.norm() > d.norm() { (a, &mut d) } else { (d, &mut a) };
        *short += Vector2::new(-long.y, long.x) * (1e2 * HAIR);
    }
    Matrix2::new(d.y, -d.x, -a.y, a.x) / a.perp(&d)
}

impl Figure {
    /// A lattice around the figure, on which it is split, and compared with other ROIs.
    pub fn fine_lattice(&self) -> Result<Lattice> {
        match self {
            Self::Contours(contours) => contours.fine_lattice(),
            Self::Sphere { centre, radius } => {
                let axes = [Point::x(), Point::y(), Point::z()].map(|axis| axis * (radius / FINE_VOXELS_IN_RADIUS));
                Lattice::new(Grid::new(centre.add_scalar(-radius), axes)?, [2 * FINE_VOXELS_IN_RADIUS as usize + 1; 3])
            }
        }
    }

    /// Adds the pixels of slice 0 of `plane` whose centres lie in the figure to sorted runs.
    pub fn add_section(&self, plane: &Grid, size: [usize; 2], section: &mut Vec<Run>) -> Result<()> {
        match self {
            Self::Contours(contours) => contours.section(plane, size, section)?,
            Self::Sphere { centre, radius } => {
                // A centre on the surface is inside, whatever the rounding.
                let (radius, across) = (radius * (1.0 + 1e-9), plane.axis(0));
                let (middle, reach) = (plane.to_index(*centre).y, radius * plane.inverse.row(1).norm());
                for row in whole_numbers(middle - reach, middle + reach, size[1]) {
                    let to_centre = centre - plane.origin - plane.axis(1) * f64::from(row);
                    let nearest = to_centre.dot(&across) / across.norm_squared();
                    let left = radius * radius - (to_centre - across * nearest).norm_squared();
                    let half = left.max(0.0).sqrt() / across.norm();
                    let columns = whole_numbers(nearest - half, nearest + half, size[0]);
                    if left >= 0.0 && !columns.is_empty() {
                        push(section, Run { slice: 0, row, start: columns.start, end: columns.end })?;
                    }
                }
            }
        }
        merge_runs(section);
        Ok(())
    }
}
