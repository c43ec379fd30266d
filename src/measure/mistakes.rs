//! Masks and maps that were saved with a wrong geometry, which would be measured in the wrong place without a word.

use super::geometry::{Lattice, Point};
use crate::{Result, require};

/// Refuses a mask volume that has a map's array but, by a known mistake, not its place.
pub fn check_geometry(mask: &Lattice, maps: &[(&str, Lattice)]) -> Result<()> {
    let twins = || maps.iter().filter(|(_, map)| sorted(map.size) == sorted(mask.size));
    if twins().any(|(_, map)| covers_the_same(mask, map)) {
        return Ok(());
    }
    for (name, map) in twins() {
        require!(
            !has_lost_tilt(mask, map),
            InvalidData,
            "map '{name}' has a gantry tilt, and the mask has its array but upright axes, as ITK saves them; \
             give the mask the series' geometry, or convert the series with the tool that made the mask"
        );
        let has_unit_voxels = (0..3).all(|axis| (map.grid.axis(axis).norm() - 1.0).abs() < 1e-6);
        require!(
            !(is_unplaced(mask) || is_unplaced(map) && has_unit_voxels),
            InvalidData,
            "the mask has the array size of map '{name}' but not its geometry, and one of them starts at the origin, \
             as an array saved without its geometry does; copy the origin, spacing and direction from the other"
        );
    }
    Ok(())
}

fn sorted(mut size: [usize; 3]) -> [usize; 3] {
    size.sort_unstable();
    size
}

/// Whether the corner voxels are the same, in any order. Each file rounds its directions in its own way.
fn covers_the_same(a: &Lattice, b: &Lattice) -> bool {
    let corners = (0..8).map(|n| Point::from_fn(|axis, _| ((n >> axis & 1) * (a.size[axis] - 1)) as f64));
    corners
        .map(|corner| b.grid.to_index(a.grid.to_mm(corner)))
        .all(|index| (0..3).all(|axis| index[axis].abs().min((index[axis] + 1.0 - b.size[axis] as f64).abs()) < 0.5))
}

fn is_unplaced(image: &Lattice) -> bool {
    let is_upright = |axis: usize| image.grid.axis(axis).amax() == image.grid.axis(axis).abs().sum();
    image.grid.origin == Point::zeros() && (0..3).all(is_upright)
}

fn has_lost_tilt(mask: &Lattice, map: &Lattice) -> bool {
    // How far the last slice is shifted within its plane, in pixels.
    let shear = |image: &Lattice| {
        let (step, normal) = (image.grid.axis(2), image.grid.axis(0).cross(&image.grid.axis(1)).normalize());
        (step - normal * step.dot(&normal)).norm() * image.size[2] as f64 / image.grid.axis(0).norm()
    };
    mask.size == map.size && mask.grid.has_pixels_of(&map.grid) && shear(map) > 1.0 && shear(mask) < 0.5
}
