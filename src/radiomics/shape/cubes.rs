//! The area and volume of the marching-cubes surface, whose vertices lie halfway between voxels in and out.
//!
//! Only the number of cubes of each kind matters, and a kind's triangles are derived when it occurs. Bit n of a kind
//! says whether the corner (n & 1, n >> 1 & 1, n >> 2) is inside. Marching cubes leaves two choices open, which are
//! made here by the rules that come nearest to pyradiomics' values.

use crate::Result;
use crate::numeric::refill;
use crate::radiomics::Mask;
use nalgebra::Vector3;

type Point = Vector3<f64>;

/// A cube with this corner inside has the surface of its complement. Where two voxels touch only along an edge, that
/// may leave a hole, so the volume depends a little on the origin: the voxel before the ROI's box.
const DECIDING_CORNER: u8 = 6;

/// Cubes that are skipped at once if the surface passes none of them.
const GROUP: usize = 8;

pub struct Mesh {
    pub area: f64,
    pub volume: f64,
}

pub fn mesh(mask: &Mask, spacing: [f64; 3]) -> Result<Mesh> {
    let ([width, height, depth], [i, j, k]) = (mask.bounds.size().map(|side| side + 2), mask.bounds.start);
    // For each kind: the cubes, and the sum of their places.
    let mut kinds = [[0_u64; 4]; 256];
    let width = width.next_multiple_of(GROUP);
    let (mut voxels, mut cubes) = (Vec::new(), Vec::new());
    refill(&mut cubes, width * height, 0_u8)?;
    let mut slices = mask.spans.chunk_by(|a, b| a.k == b.k).peekable();
    for level in 0..depth - 1 {
        refill(&mut voxels, cubes.len() + width + 1, 0_u8)?;
        for span in slices.next_if(|spans| spans[0].k - k == level).unwrap_or_default() {
            voxels[(span.j - j + 1) * width + span.start - i + 1..][..span.len()].fill(1);
        }
        let [a, b, c, d] = [0, 1, width, width + 1].map(|step| &voxels[step..][..cubes.len()]);
        for (at, cube) in cubes.iter_mut().enumerate() {
            *cube = *cube >> 4 | a[at] << 4 | b[at] << 5 | c[at] << 6 | d[at] << 7;
        }
        for (y, row) in (0..).zip(cubes.chunks_exact(width)) {
            let groups = (0..).step_by(GROUP).zip(row.as_chunks::<GROUP>().0);
            for (first, group) in groups.filter(|(_, group)| **group != [0; GROUP] && **group != [255; GROUP]) {
                for (x, &kind) in (first..).zip(group) {
                    let sums = &mut kinds[usize::from(kind)];
                    *sums = [sums[0] + 1, sums[1] + x, sums[2] + y, sums[3] + level as u64];
                }
            }
        }
    }
    let (mut mesh, spacing) = (Mesh { area: 0.0, volume: 0.0 }, Point::from(spacing));
    for (kind, sums) in (0..=u8::MAX).zip(&kinds).filter(|(_, sums)| sums[0] != 0) {
        let [count, x, y, z] = sums.map(|sum| sum as f64);
        let (kind, side) = if kind >> DECIDING_CORNER & 1 == 1 { (!kind, -1.0) } else { (kind, 1.0) };
        for triangle in polygons(kind).iter().flat_map(|polygon| triangles(polygon)) {
            let [a, b, c] = triangle.map(|point| point.component_mul(&spacing));
            let normal = (b - a).cross(&(c - a)) * (side / 2.0);
            mesh.area += count * normal.norm();
            // The cones from the origin to this triangle in each cube.
            mesh.volume += normal.dot(&(a * count + Point::new(x, y, z).component_mul(&spacing))) / 3.0;
        }
    }
    mesh.volume = mesh.volume.abs();
    Ok(mesh)
}

/// The closed paths in which the surface meets a cube's faces. On a face, each stretch of inside corners is cut off on
/// its own.
fn polygons(kind: u8) -> Vec<Vec<Point>> {
    let is_inside = |corner: usize| kind >> corner & 1 == 1;
    // An edge is named by its inside corner × 8 + its outside corner.
    let mut next = [None; 64];
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let (u, v) = (1 << ((axis + 1 + side) % 3), 1 << ((axis + 2 - side) % 3));
        let corner = |turn: usize| [0, u, u | v, v][turn % 4] | side << axis;
        for entry in (0..4).filter(|&turn| !is_inside(corner(turn)) && is_inside(corner(turn + 1))) {
            let exit = (entry + 2..).find(|&turn| !is_inside(corner(turn))).unwrap_or(entry);
            next[8 * corner(entry + 1) + corner(entry)] = Some(8 * corner(exit - 1) + corner(exit));
        }
    }
    let middle = |edge: usize| Point::from_fn(|axis, _| ((edge >> axis & 1) + (edge >> 3 >> axis & 1)) as f64 / 2.0);
    let path = |mut edge: usize| {
        let mut points = Vec::new();
        while let Some(following) = next[edge].take() {
            points.push(middle(std::mem::replace(&mut edge, following)));
        }
        points
    };
    (0..64).map(path).filter(|points| !points.is_empty()).collect()
}

/// A fan from the corner that gives the most area.
fn triangles(polygon: &[Point]) -> impl Iterator<Item = [Point; 3]> {
    let len = polygon.len();
    let fan = move |apex: usize| (1..len - 1).map(move |step| [0, step, step + 1].map(|at| polygon[(apex + at) % len]));
    let area = |apex: usize| fan(apex).map(|[a, b, c]| (b - a).cross(&(c - a)).norm()).sum::<f64>();
    fan((0..len).max_by(|&a, &b| area(a).total_cmp(&area(b))).unwrap_or(0))
}
