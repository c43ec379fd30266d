//! The edges of an ROI on one slice.

use super::lists::{fill, push};
use super::pieces::largest_piece;
use super::runs::{Run, run_at};
use crate::Result;

/// The outer edge of the section's largest piece.
pub fn outer_edge(section: &[Run]) -> Result<Vec<[f64; 2]>> {
    let piece = largest_piece(section)?;
    if piece.is_empty() { Ok(Vec::new()) } else { walk(&piece, 0, |_| {}) }
}

/// The edge of each island, clockwise on the screen, and of each hole, anticlockwise.
pub fn all_edges(section: &[Run]) -> Result<Vec<Vec<[f64; 2]>>> {
    let (mut loops, mut passed) = (Vec::new(), Vec::new());
    fill(&mut passed, section.len(), false)?;
    // Every loop passes the left end of some run.
    for first in 0..section.len() {
        if !passed[first] {
            push(&mut loops, walk(section, first, |run| passed[run] = true)?)?;
        }
    }
    Ok(loops)
}

/// The corners of the loop that passes the left end of a run, with the first repeated at the end. `pass` is told each
/// run whose left end is on the loop.
fn walk(section: &[Run], first: usize, mut pass: impl FnMut(usize)) -> Result<Vec<[f64; 2]>> {
    const UP: [i32; 2] = [0, -1];
    let Run { slice, row, start, .. } = section[first];
    // The run that touches a corner on the side (dx, dy), each ±1.
    let beside = |[x, y]: [i32; 2], dx: i32, dy: i32| {
        run_at(section, slice, (y + (dy - 1) / 2).try_into().ok()?, (x + (dx - 1) / 2).try_into().ok()?)
    };
    let start = [start as i32, row as i32 + 1];
    let (mut at, mut heading, mut points) = (start, UP, Vec::new());
    // Walk with the ROI on the right. Turning left first keeps pixels that touch at a corner together.
    loop {
        if heading == UP {
            beside(at, 1, -1).into_iter().for_each(&mut pass);
        }
        let [dx, dy] = heading;
        at = [at[0] + dx, at[1] + dy];
        if beside(at, dx + dy, dy - dx).is_some() {
            heading = [dy, -dx];
        } else if beside(at, dx - dy, dy + dx).is_none() {
            heading = [-dy, dx];
        }
        if heading != [dx, dy] {
            push(&mut points, at.map(f64::from))?;
        }
        if (at, heading) == (start, UP) {
            let corner = points[0];
            push(&mut points, corner)?;
            return Ok(points);
        }
    }
}
