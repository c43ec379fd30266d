//! One level of the stationary wavelet transform with Coiflet 1. The image is periodic, and a side of odd length
//! first gains a copy of its first voxel.

use super::Buffers;
use crate::Result;
use crate::numeric::lanes::dispatch;
use crate::numeric::{make_room, set_len};
use crate::radiomics::volume::checked_count;
use crate::radiomics::{Mask, Volume};
use fearless_simd::Level;

/// Coiflet 1, scaled to a sum of √2.
const LOW: [f64; 6] = [
    -0.015_655_728_135_791_993,
    -0.072_732_619_512_526_45,
    0.384_864_846_864_857_8,
    0.852_572_020_211_600_4,
    0.337_897_662_457_481_8,
    -0.072_732_619_512_526_45,
];
const HIGH: [f64; 6] = [-LOW[5], LOW[4], -LOW[3], LOW[2], -LOW[1], LOW[0]];
/// The voxels that a filter reads on each side of its own.
const BEFORE: usize = 2;
pub const AFTER: usize = 3;

/// The bands of one ROI. Those that are asked for in order share their first passes.
pub struct Wavelets {
    axes: Vec<usize>,
    /// The band whose passes are in the buffers.
    last: Option<u8>,
}

impl Wavelets {
    pub fn new(flat_axis: Option<usize>) -> Self {
        Self { axes: (0..3).filter(|&axis| Some(axis) != flat_axis).collect(), last: None }
    }

    pub fn band(
        &mut self,
        volume: &Volume,
        mask: &Mask,
        high: u8,
        buffers: &mut Buffers,
        values: &mut Vec<f64>,
    ) -> Result<()> {
        let margin = [0, 1, 2].map(|axis| if self.axes.contains(&axis) { BEFORE + AFTER } else { 0 });
        let size = [0, 1, 2].map(|axis| mask.bounds.size()[axis] + margin[axis]);
        let (strides, passes) = ([1, size[0], size[0] * size[1]], self.axes.len());
        if self.last.is_none() {
            make_room(&mut buffers[0], checked_count(size)?)?;
            read_periodic(volume, mask, size, margin, &mut buffers[0])?;
        }
        let taps = |pass: usize| if high >> (passes - 1 - pass) & 1 == 1 { &HIGH } else { &LOW };
        // Each pass runs over the box as one long row. What it mixes across the box's edges is never used.
        for (pass, &axis) in self.axes[..passes - 1].iter().enumerate() {
            if self.last.is_none_or(|last| (last ^ high) >> (passes - 1 - pass) != 0) {
                let (done, rest) = buffers.split_at_mut(pass + 1);
                set_len(&mut rest[0], done[pass].len() - margin[axis] * strides[axis])?;
                convolve(&done[pass], strides[axis], taps(pass), &mut rest[0]);
            }
        }
        self.last = Some(high);
        set_len(values, mask.count)?;
        let (mut rest, [i, j, k]) = (&mut values[..], mask.bounds.start);
        for span in &mask.spans {
            let (own, at);
            (own, rest) = rest.split_at_mut(span.len());
            at = span.start - i + (span.j - j) * strides[1] + (span.k - k) * strides[2];
            convolve(&buffers[passes - 1][at..], strides[self.axes[passes - 1]], taps(passes - 1), own);
        }
        Ok(())
    }
}

fn read_periodic(volume: &Volume, mask: &Mask, size: [usize; 3], margin: [usize; 3], all: &mut Vec<f64>) -> Result<()> {
    let extent = &volume.extent;
    let index = |axis: usize, step: usize| {
        let (side, before) = (extent.size()[axis], margin[axis].min(BEFORE));
        let period = side.next_multiple_of(2);
        extent.start[axis] + (mask.bounds.start[axis] - extent.start[axis] + step + period - before) % period % side
    };
    for k in (0..size[2]).map(|step| index(2, step)) {
        for j in (0..size[1]).map(|step| index(1, step)) {
            let mut step = 0;
            while step < size[0] {
                let start = index(0, step);
                let is_copy = start == extent.start[0] && index(0, step + 1) == start;
                let len = if is_copy { 1 } else { (size[0] - step).min(extent.end[0] - start) };
                volume.voxels.read(start..start + len, j, k, all)?;
                step += len;
            }
        }
    }
    Ok(())
}

/// The terms are added in PyWavelets' order, and not fused: in a flat region, rounding decides the bin.
fn convolve(input: &[f64], stride: usize, taps: &[f64; 6], output: &mut [f64]) {
    dispatch!(Level::new(), _ => {
        let (len, taps) = (output.len(), *taps);
        let [a, b, c, d, e, f] = [5, 4, 3, 2, 1, 0].map(|step| &input[step * stride..][..len]);
        for (i, value) in output.iter_mut().enumerate() {
            *value = taps[0] * a[i] + taps[1] * b[i] + taps[2] * c[i] + taps[3] * d[i] + taps[4] * e[i] + taps[5] * f[i];
        }
    });
}
