//! Connected pieces, by union–find over runs.

use super::lists::{collect, push};
use super::runs::{Run, row_of, voxel_count};
use crate::Result;

/// Calls `take` with the sorted runs of each piece. Voxels that share a face, an edge or a corner are connected.
pub fn for_each_piece(runs: &[Run], mut take: impl FnMut(&[Run]) -> Result<()>) -> Result<()> {
    let mut parents = collect(0..runs.len())?;
    let mut start = 0;
    for row in runs.chunk_by(|a, b| (a.slice, a.row) == (b.slice, b.row)) {
        for (slices, rows) in [(0, -1), (-1, -1), (-1, 0), (-1, 1)] {
            let (Some(k), Some(j)) = (row[0].slice.checked_add_signed(slices), row[0].row.checked_add_signed(rows))
            else {
                continue;
            };
            let earlier = row_of(runs, k, j);
            let (mut a, mut b) = (start, earlier.start);
            while a < start + row.len() && b < earlier.end {
                if runs[a].start <= runs[b].end && runs[b].start <= runs[a].end {
                    let (x, y) = (root(&mut parents, a), root(&mut parents, b));
                    parents[x.max(y)] = x.min(y);
                }
                if runs[a].end < runs[b].end { a += 1 } else { b += 1 }
            }
        }
        start += row.len();
    }
    let mut members = collect((0..runs.len()).map(|run| (root(&mut parents, run), run)))?;
    members.sort_unstable();
    let mut piece = Vec::new();
    for members in members.chunk_by(|a, b| a.0 == b.0) {
        piece.clear();
        members.iter().try_for_each(|&(_, run)| push(&mut piece, runs[run]))?;
        take(&piece)?;
    }
    Ok(())
}

pub fn largest_piece(runs: &[Run]) -> Result<Vec<Run>> {
    let (mut largest, mut voxels) = (Vec::new(), 0);
    for_each_piece(runs, |piece| {
        if voxel_count(piece) > voxels {
            (largest, voxels) = (collect(piece.iter().copied())?, voxel_count(piece));
        }
        Ok(())
    })?;
    Ok(largest)
}

fn root(parents: &mut [usize], mut run: usize) -> usize {
    while parents[run] != run {
        parents[run] = parents[parents[run]];
        run = parents[run];
    }
    run
}
