//! The outer edge of an ROI on one slice.

use super::pieces::largest_piece;
use super::push;
use super::region::{Run, contains};
use crate::Result;

/// The corners of the section's largest piece, clockwise on the screen, with the first repeated at the end.
pub fn trace(section: &[Run]) -> Result<Vec<[f64; 2]>> {
    let piece = largest_piece(section)?;
    let Some(top) = piece.first() else { return Ok(Vec::new()) };
    // The pixel that touches a corner on the side (dx, dy), each ±1.
    let filled = |[x, y]: [i32; 2], dx: i32, dy: i32| {
        let (column, row) = (x + (dx - 1) / 2, y + (dy - 1) / 2);
        column >= 0 && row >= 0 && contains(&piece, top.slice, row as u32, column as u32)
    };
    let start = [top.start as i32, top.row as i32];
    let (mut at, mut heading) = (start, [1, 0]);
    let mut points = vec![start.map(f64::from)];
    // Walk with the piece on the right. Turning left first keeps pixels that touch at a corner together.
    loop {
        let [dx, dy] = heading;
        at = [at[0] + dx, at[1] + dy];
        if filled(at, dx + dy, dy - dx) {
            heading = [dy, -dx];
        } else if !filled(at, dx - dy, dy + dx) {
            heading = [-dy, dx];
        } else {
            continue;
        }
        push(&mut points, at.map(f64::from))?;
        if at == start {
            return Ok(points);
        }
    }
}
