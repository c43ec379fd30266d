//! Voxel lattices and slice planes in LPS mm.

use super::limits::MAX_SIDE;
use crate::{Result, require};
use nalgebra::{Matrix3, Vector3};
use std::ops::RangeInclusive;

pub type Point = Vector3<f64>;

/// These bounds keep rounding errors far below a voxel.
const VOXEL_MM: RangeInclusive<f64> = 1e-4..=1e4;
pub const FARTHEST_MM: f64 = 1e6;
/// A direction in the patient that no image's axis is square to. A point on a boundary is moved along it.
pub const TIE_BREAK: Point = Point::new(1.0, 0.73, 0.41);

/// A slice's DICOM attributes, as they stand in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlicePlacement {
    /// Image Position (Patient).
    pub position: [f64; 3],
    /// Image Orientation (Patient).
    pub orientation: [f64; 6],
    /// Pixel Spacing: between rows, then between columns.
    pub pixel_spacing: [f64; 2],
    /// Spacing Between Slices, or 0 if absent. The positions overrule it.
    pub slice_spacing: f64,
    /// Slice Thickness, or 0 if absent.
    pub thickness: f64,
}

/// An unbounded lattice. Its axes need not be perpendicular, which is how gantry tilt is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub origin: Point,
    /// The step along i, j and k, as columns.
    pub axes: Matrix3<f64>,
    pub inverse: Matrix3<f64>,
}

impl Grid {
    pub fn new(origin: Point, axes: [Point; 3]) -> Result<Self> {
        require!(
            origin.iter().all(|x| x.abs() <= FARTHEST_MM),
            InvalidData,
            "the image's position is not a number within {FARTHEST_MM} mm of the origin; check its geometry"
        );
        let [i, j, k] = axes.map(|axis| axis.norm());
        require!(
            [i, j, k].iter().all(|side| VOXEL_MM.contains(side)),
            InvalidData,
            "a voxel measures {i:?} × {j:?} × {k:?} mm; give a spacing from {} to {} mm",
            VOXEL_MM.start(),
            VOXEL_MM.end()
        );
        let axes = Matrix3::from_columns(&axes);
        let inverse = axes.try_inverse().unwrap_or_default();
        require!(
            axes.determinant().abs() > 0.05 * i * j * k,
            InvalidData,
            "the image's axes lie almost in one plane; check its orientation or affine"
        );
        Ok(Self { origin, axes, inverse })
    }

    pub fn from_affine(rows: [[f64; 4]; 3]) -> Result<Self> {
        let column = |c: usize| Point::from(rows.map(|row| row[c]));
        Self::new(column(3), [0, 1, 2].map(column))
    }

    /// The lattice as `Pixels::in_memory_order` sees it.
    pub fn reordered(&self, size: [usize; 3], order: [(usize, bool); 3]) -> Result<Self> {
        let mut corner = Point::zeros();
        for (axis, reversed) in order {
            corner[axis] = if reversed { size[axis] as f64 - 1.0 } else { 0.0 };
        }
        let axes = order.map(|(axis, reversed)| if reversed { -self.axis(axis) } else { self.axis(axis) });
        Self::new(self.to_mm(corner), axes)
    }

    pub fn axis(&self, axis: usize) -> Point {
        self.axes.column(axis).into()
    }

    pub fn to_mm(self, index: Point) -> Point {
        self.origin + self.axes * index
    }

    pub fn to_index(self, mm: Point) -> Point {
        self.inverse * (mm - self.origin)
    }

    pub fn voxel_volume(&self) -> f64 {
        self.axes.determinant().abs()
    }

    /// Whether the pixels of a slice have the same size and lie along the same lines.
    pub fn has_pixels_of(&self, other: &Self) -> bool {
        let seen = (self.inverse * other.axes).abs();
        (seen[(0, 0)] - 1.0).abs() < 1e-3 && (seen[(1, 1)] - 1.0).abs() < 1e-3
    }

    /// The same lattice, counted from slice `k`.
    pub fn at_slice(&self, k: usize) -> Self {
        Self { origin: self.origin + self.axis(2) * k as f64, ..*self }
    }
}

/// The voxels of a whole image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    pub grid: Grid,
    pub size: [usize; 3],
}

impl Lattice {
    pub fn new(grid: Grid, size: [usize; 3]) -> Result<Self> {
        require!(
            size.iter().all(|side| (1..=MAX_SIDE).contains(side)),
            LimitExceeded,
            "it spans {size:?} voxels, and the limit is 1 to {MAX_SIDE} a side; check its positions and spacing"
        );
        Ok(Self { grid, size })
    }
}

/// A slice whose neighbours are not known yet.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// Its third axis is the unit normal.
    pub grid: Grid,
    pub size: [usize; 2],
    pub slice_spacing: Option<f64>,
    pub thickness: Option<f64>,
}

impl Plane {
    pub fn from_dicom(slice: &SlicePlacement, size: [usize; 2]) -> Result<Self> {
        let across = Point::from_column_slice(&slice.orientation[..3]);
        let down = Point::from_column_slice(&slice.orientation[3..]);
        require!(
            [across.norm() - 1.0, down.norm() - 1.0, across.dot(&down)].iter().all(|error| error.abs() < 0.01),
            InvalidData,
            "the slice's orientation is not two perpendicular unit vectors; check Image Orientation (Patient)"
        );
        let [between_rows, between_columns] = slice.pixel_spacing;
        require!(
            between_rows > 0.0 && between_columns > 0.0,
            InvalidData,
            "the pixel spacing is {between_rows:?} by {between_columns:?} mm; it must be positive"
        );
        let axes =
            [across.normalize() * between_columns, down.normalize() * between_rows, across.cross(&down).normalize()];
        // Some scanners sign the spacing.
        let stated = |mm: f64| Some(mm.abs()).filter(|mm| VOXEL_MM.contains(mm));
        let grid = Grid::new(slice.position.into(), axes)?;
        Ok(Self { grid, size, slice_spacing: stated(slice.slice_spacing), thickness: stated(slice.thickness) })
    }

    pub fn normal(&self) -> Point {
        self.grid.axis(2)
    }

    /// Whether the pixels have the same size and direction, but for the rounding of DICOM's decimals.
    pub fn is_like(&self, other: &Self) -> bool {
        (0..2).all(|a| (self.grid.axis(a) - other.grid.axis(a)).norm() <= 5e-4 * self.grid.axis(a).norm())
    }

    /// The distance under which two slices are at one position.
    pub fn tolerance(&self) -> f64 {
        let sides = [self.grid.axis(0).norm(), self.grid.axis(1).norm(), self.slice_spacing.unwrap_or(f64::MAX)];
        0.03 * sides.into_iter().fold(f64::MAX, f64::min)
    }
}
