//! What a reader draws, and how deep a contour is when nobody says.

use super::figure::{Contours, Figure};
use super::geometry::{FARTHEST_MM, Lattice, Point};
use super::lists::{collect, push};
use crate::{Result, require};
use std::ops::RangeInclusive;

/// So many that the polygon lies within five millionths of the ellipse.
const ELLIPSE_CORNERS: usize = 1024;
const SIZE_MM: RangeInclusive<f64> = 0.01..=1e4;

/// A figure in LPS mm. A segment is one sphere, or any polygons and ellipses on parallel planes. Those of one plane
/// combine by the even-odd rule, so one inside another is a hole.
///
/// `depth_mm` is the spacing of the slices that were drawn on. With 0 it is the least gap between the planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drawing<'a> {
    Polygon {
        points: &'a [[f64; 3]],
        depth_mm: f64,
    },
    /// Each semi-axis is the step from the centre to an end of that axis.
    Ellipse {
        centre: [f64; 3],
        semi_axes: [[f64; 3]; 2],
        depth_mm: f64,
    },
    Sphere {
        centre: [f64; 3],
        radius_mm: f64,
    },
}

/// How likely it is that contours were drawn on the images at hand, or that their least gap is one slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    #[default]
    Unlikely,
    Possible,
    Certain,
}

/// Images that masks or contours may have been drawn on, which tell the depth of those that do not state it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backdrop {
    pub(super) images: Vec<Lattice>,
    pub(super) likelihood: Likelihood,
}

/// The drawings of one segment.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    polygons: Vec<Vec<Point>>,
    pub depth: Option<f64>,
    sphere: Option<Figure>,
}

impl Sketch {
    /// Gives the number of points that it took.
    pub fn add(&mut self, drawing: Drawing) -> Result<usize> {
        let is_sphere = matches!(drawing, Drawing::Sphere { .. });
        require!(
            self.sphere.is_none() && (!is_sphere || self.polygons.is_empty()),
            InvalidArgument,
            "a sphere must be alone in its segment; give it a number of its own"
        );
        let (points, depth) = match drawing {
            Drawing::Polygon { points, depth_mm } => (collect(points.iter().map(|&p| Point::from(p)))?, depth_mm),
            Drawing::Ellipse { centre, semi_axes, depth_mm } => {
                let ([a, b], step) = (semi_axes.map(Point::from), std::f64::consts::TAU / ELLIPSE_CORNERS as f64);
                // The polygon lies around the ellipse, so that a centre on the curve is inside.
                let corner = |angle: f64| (a * libm::cos(angle) + b * libm::sin(angle)) / libm::cos(step / 2.0);
                (collect((0..ELLIPSE_CORNERS).map(|n| Point::from(centre) + corner(step * n as f64)))?, depth_mm)
            }
            Drawing::Sphere { centre, radius_mm } => {
                check_points(&[centre.into()])?;
                self.sphere = Some(Figure::Sphere { centre: centre.into(), radius: check_size("radius", radius_mm)? });
                return Ok(1);
            }
        };
        let count = points.len();
        require!(count >= 3, InvalidData, "a polygon has {count} point(s); give it at least 3");
        check_points(&points)?;
        if depth != 0.0 {
            let first = *self.depth.get_or_insert(check_size("depth", depth)?);
            require!((first - depth).abs() <= 1e-3 * depth, InvalidData, "a segment's contours must have one depth");
        }
        push(&mut self.polygons, points)?;
        Ok(count)
    }

    pub fn contours(&self) -> Result<Option<Contours>> {
        Contours::new(&self.polygons)
    }

    pub fn sphere(&self) -> Option<Figure> {
        self.sphere.clone()
    }
}

fn check_points(points: &[Point]) -> Result<()> {
    require!(
        points.iter().flatten().all(|mm| mm.abs() <= FARTHEST_MM),
        InvalidData,
        "a point is not a number within {FARTHEST_MM} mm of the origin; check the drawing"
    );
    Ok(())
}

fn check_size(what: &str, mm: f64) -> Result<f64> {
    let (least, most) = SIZE_MM.into_inner();
    require!(SIZE_MM.contains(&mm), InvalidData, "the {what} is {mm:?} mm; give one from {least} to {most} mm");
    Ok(mm)
}

/// What is known of the slices that contours were drawn on.
#[derive(Debug, Default)]
pub struct Depths {
    /// For each direction of planes.
    gaps: Vec<LeastGap>,
}

#[derive(Clone, Copy, Debug)]
struct LeastGap {
    normal: Point,
    mm: f64,
    /// Whether some ROI has three planes in a row at this gap.
    is_repeated: bool,
}

impl Depths {
    pub fn learn(&mut self, contours: &Contours) -> Result<()> {
        let Some(mm) = contours.gaps().min_by(f64::total_cmp) else { return Ok(()) };
        let is_least = |gap: f64| gap < 1.2 * mm;
        let is_repeated = contours.gaps().zip(contours.gaps().skip(1)).any(|(a, b)| is_least(a) && is_least(b));
        let own = LeastGap { normal: contours.normal(), mm, is_repeated };
        match self.place(contours).map(|at| &mut self.gaps[at]) {
            None => push(&mut self.gaps, own)?,
            Some(known) if 1.2 * mm < known.mm => *known = own,
            Some(known) => known.is_repeated |= is_repeated && is_least(known.mm) && mm < 1.2 * known.mm,
        }
        Ok(())
    }

    fn place(&self, contours: &Contours) -> Option<usize> {
        self.gaps.iter().position(|gap| gap.normal.dot(&contours.normal()).abs() > 0.9999)
    }

    /// The spacing of an image on whose slices the contours lie, unless their own gaps are better evidence.
    pub fn of(&self, contours: &Contours, Backdrop { images, likelihood }: &Backdrop) -> Option<f64> {
        // An ROI with planes in a row shows its own spacing, even where another was drawn on thinner slices.
        let mut alone = Self::default();
        let own = alone.learn(contours).ok().and(alone.gaps.pop()).filter(|gap| gap.is_repeated);
        let gap = own.or(self.place(contours).map(|at| self.gaps[at]));
        let of_gap = gap.map(|gap| if gap.is_repeated { Likelihood::Possible } else { Likelihood::Unlikely });
        let spacing = images.iter().filter_map(|image| contours.spacing_in(image)).max_by(f64::total_cmp);
        spacing.filter(|_| Some(*likelihood) > of_gap).or(gap.map(|gap| gap.mm))
    }
}
