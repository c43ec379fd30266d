//! The largest distances between the surface's vertices, which lie between a voxel in the mask and one outside it.
//!
//! Places count half voxels, so they are whole numbers. Only corners of convex hulls can be farthest apart.

use crate::Result;
use crate::numeric::{make_room, refill};
use crate::radiomics::Mask;
use crate::radiomics::mask::Span;
use std::ops::Range;

type Place = [i32; 3];

/// The first and last vertex on a line.
type Ends = [i32; 2];
const NO_VERTEX: Ends = [i32::MAX, i32::MIN];

/// Within planes of one i, one j and one k, and then in space.
pub fn diameters(mask: &Mask, spacing: [f64; 3]) -> Result<[f64; 4]> {
    let size = mask.bounds.size().map(|side| 2 * side + 1);
    let ([width, height, depth], [along_i, along_j]) = (size, ends(mask, size)?);
    let (mut largest, mut hull, mut corners) = ([0.0; 4], Vec::new(), Vec::new());
    let half = spacing.map(|mm| mm / 2.0);
    // Which ends of the lines along i were corners in their plane of one k, and then also in that of one j.
    let mut votes = Vec::new();
    refill(&mut votes, along_i.len(), [0_u8; 2])?;
    for axis in (0..3).rev() {
        for plane in 0..size[axis] {
            let (lines, first, stride, count, axes) = match axis {
                0 => (&along_j, plane, width, depth, [2, 1]),
                1 => (&along_i, plane, height, depth, [2, 0]),
                _ => (&along_i, plane * height, 1, height, [1, 0]),
            };
            make_room(&mut hull, 2 * count)?;
            for side in 0..2 {
                add_half_hull(lines[first..].iter().step_by(stride).take(count), side, &mut hull);
            }
            for point in &mut hull {
                let flat = std::mem::replace(point, [plane as i32; 3]);
                (point[axes[0]], point[axes[1]]) = (flat[0], flat[1]);
                // A corner of the hull in space is a corner in each of its three planes.
                let line = point[2] as usize * height + point[1] as usize;
                let Some(side) = along_i[line].iter().position(|&end| end == point[0]) else { continue };
                if usize::from(votes[line][side]) == 2 - axis {
                    votes[line][side] += 1;
                    corners.try_reserve(1)?;
                    corners.extend((axis == 0).then_some(*point));
                }
            }
            largest[axis] = farthest(&mut hull, half, largest[axis]);
        }
    }
    largest[3] = farthest(&mut corners, half, largest.into_iter().fold(0.0, f64::max));
    Ok(largest)
}

/// Of the lines along i, by k and j, and of the lines along j, by k and i.
fn ends(mask: &Mask, [width, height, depth]: [usize; 3]) -> Result<[Vec<Ends>; 2]> {
    let (mut along_i, mut along_j, mut rows) = (Vec::new(), Vec::new(), Vec::<&[Span]>::new());
    refill(&mut along_i, height * depth, NO_VERTEX)?;
    refill(&mut along_j, width * depth, NO_VERTEX)?;
    let (start, stride) = (mask.bounds.start, height / 2 + 2);
    let row_of = |span: &Span| (span.k - start[2] + 1) * stride + span.j - start[1] + 1;
    refill(&mut rows, stride * (depth / 2 + 2), &[])?;
    let filled = || mask.spans.chunk_by(|a, b| (a.k, a.j) == (b.k, b.j));
    filled().for_each(|row| rows[row_of(&row[0])] = row);

    let place = |axis: usize, index: usize| 2 * (index - start[axis]) + 1;
    // Vertices at every second place of a range.
    let mut mark = |xs: Range<usize>, y: usize, z: usize| {
        let widen = |ends: &mut Ends, at: usize| *ends = [ends[0].min(at as i32), ends[1].max(at as i32)];
        [xs.start, xs.end - 1].into_iter().for_each(|x| widen(&mut along_i[z * height + y], x));
        along_j[z * width..][xs].iter_mut().step_by(2).for_each(|ends| widen(ends, y));
    };
    for row in filled() {
        let (at, y, z) = (row_of(&row[0]), place(1, row[0].j), place(2, row[0].k));
        for x in row.iter().flat_map(|span| [span.start, span.end]).map(|edge| place(0, edge) - 1) {
            mark(x..x + 1, y, z);
        }
        for (beside, y, z) in [(at - 1, y - 1, z), (at + 1, y + 1, z), (at - stride, y, z - 1), (at + stride, y, z + 1)]
        {
            let mut covers = rows[beside].iter().peekable();
            for span in row {
                let mut from = span.start;
                while from < span.end {
                    while covers.next_if(|cover| cover.end <= from).is_some() {}
                    let cover = covers.peek().map_or(span.end..span.end, |cover| cover.start.min(span.end)..cover.end);
                    if from < cover.start {
                        mark(place(0, from)..place(0, cover.start) - 1, y, z);
                    }
                    from = cover.end;
                }
            }
        }
    }
    Ok([along_i, along_j])
}

/// Andrew's monotone chain over one end of each line. A corner is the line's number, the end, and 0.
fn add_half_hull<'a>(lines: impl Iterator<Item = &'a Ends>, side: usize, hull: &mut Vec<Place>) {
    let (base, outward) = (hull.len(), if side == 0 { 1 } else { -1 });
    for (line, ends) in (0..).zip(lines).filter(|(_, ends)| **ends != NO_VERTEX) {
        while let [.., a, b] = hull[base..] {
            let turn =
                i64::from(b[0] - a[0]) * i64::from(ends[side] - a[1]) - i64::from(b[1] - a[1]) * i64::from(line - a[0]);
            if outward * turn > 0 {
                break;
            }
            hull.pop();
        }
        hull.push([line, ends[side], 0]);
    }
}

/// The largest distance between two points, or `known` if that is larger. It drops points that cannot matter.
fn farthest(points: &mut Vec<Place>, half: [f64; 3], known: f64) -> f64 {
    let squared = |steps: Place| (0..3).map(|axis| (f64::from(steps[axis]) * half[axis]).powi(2)).sum::<f64>();
    let bounds =
        [0, 1, 2].map(|a| points.iter().fold(NO_VERTEX, |ends, point| [ends[0].min(point[a]), ends[1].max(point[a])]));
    let reach = |point: &Place| squared([0, 1, 2].map(|a| (point[a] - bounds[a][0]).max(bounds[a][1] - point[a])));
    points.retain(|point| reach(point) > known * known);
    let mut most = 0.0;
    for (at, a) in points.iter().enumerate() {
        for b in &points[..at] {
            let own = squared([a[0] - b[0], a[1] - b[1], a[2] - b[2]]);
            most = if own > most { own } else { most };
        }
    }
    known.max(f64::sqrt(most))
}
