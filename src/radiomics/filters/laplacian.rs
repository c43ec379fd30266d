//! The Laplacian of Gaussian times σ², by Deriche's recursive filters, with the image's edge repeated.
//!
//! Each kernel is a sum of two damped waves. The Gaussian and its second derivative have the same waves with other
//! weights, so one recursion serves both, and the weights are applied only within the ROI's box.

use super::{Buffers, read_plane, transpose};
use crate::numeric::lanes::{LANES, dispatch, load, padded, store};
use crate::numeric::{make_room, refill, set_len};
use crate::radiomics::volume::checked_count;
use crate::radiomics::{Mask, Volume};
use crate::{Progress, Result};
use fearless_simd::{Level, Simd, f64x8, prelude::*};
use std::ops::Range;

/// Beyond this the kernel is a millionth of its peak.
pub const TAIL_SIGMAS: f64 = 10.0;

/// (a cos ωx + b sin ωx) exp(−λx), with x in sigmas (Farnebäck and Westin, 2006).
struct Wave {
    frequency: f64,
    decay: f64,
    /// a and b, for the Gaussian and for its second derivative.
    weights: [[f64; 2]; 2],
}

const WAVES: [Wave; 2] = [
    Wave { frequency: 0.6681, decay: 1.3932, weights: [[1.3530, 1.8151], [-1.3563, 5.2318]] },
    Wave { frequency: 2.0787, decay: 1.3732, weights: [[-0.3531, 0.0902], [0.3446, -2.2355]] },
];

/// Whether pyradiomics filters an image of this size.
pub fn fits_laplacian(volume: &Volume, sigma: f64) -> bool {
    volume.extent.size().iter().zip(volume.spacing).all(|(&side, mm)| side >= 4 && side as f64 > (sigma / mm).ceil())
}

pub fn laplacian(
    volume: &Volume,
    mask: &Mask,
    sigma: f64,
    buffers: &mut Buffers,
    values: &mut Vec<f64>,
    progress: Progress,
) -> Result<()> {
    let (bounds, size) = (&mask.bounds, mask.bounds.size());
    let source = bounds.grown(volume.spacing.map(|mm| (TAIL_SIGMAS * sigma / mm).ceil() as usize), &volume.extent);
    let [x, y, z] = [0, 1, 2].map(|axis| {
        Kernel::new(
            sigma / volume.spacing[axis],
            bounds.start[axis] - source.start[axis]..bounds.end[axis] - source.start[axis],
        )
    });
    let ([columns, _, depth], [plane, smooth, curved, turned, smooth_stack, curved_stack, result, _]) =
        (source.size(), buffers);
    let (width, height) = (padded(columns), padded(size[1]));
    let area = size[0] * height;
    let stacked = checked_count([size[0], height, depth])?;
    refill(smooth_stack, stacked, 0.0)?;
    refill(curved_stack, stacked, 0.0)?;
    set_len(turned, height * width)?;
    let slices = smooth_stack.chunks_exact_mut(area).zip(curved_stack.chunks_exact_mut(area));
    for (k, (smooth_slice, curved_slice)) in source.along(2).zip(slices) {
        progress.report(0.0)?;
        read_plane(volume.voxels, source.along(0), source.along(1), k, plane)?;
        refill(smooth, height * width, 0.0)?;
        refill(curved, height * width, 0.0)?;
        y.add(plane, width, [Some(smooth), Some(curved)]);
        transpose(smooth, width, turned);
        x.add(&turned[..columns * height], height, [Some(smooth_slice), Some(curved_slice)]);
        transpose(curved, width, turned);
        x.add(&turned[..columns * height], height, [Some(curved_slice), None]);
    }
    refill(result, area * size[2], 0.0)?;
    z.add(smooth_stack, area, [None, Some(result)]);
    z.add(curved_stack, area, [Some(result), None]);

    make_room(values, mask.count)?;
    for span in &mask.spans {
        let first =
            (span.k - bounds.start[2]) * area + (span.start - bounds.start[0]) * height + span.j - bounds.start[1];
        let level = smooth_stack[z.kept.start * area + first].abs();
        // 0 is the edge of a bin, so rounding would give a flat region two grey levels.
        let cleared = |value: f64| if value.abs() < 1e-10 * level { 0.0 } else { value };
        values.extend((0..span.len()).map(|i| cleared(result[first + i * height])));
    }
    Ok(())
}

/// Each wave is the recursion u[n] = x[n] + p u[n − 1] + q u[n − 2], which runs once in each direction.
struct Kernel {
    /// p and q of each wave.
    feedback: [[f64; 2]; 2],
    /// For the Gaussian and its second derivative: the weights of each wave's u[n] and u[n − 1].
    weights: [[f64; 4]; 2],
    /// The rows that are wanted.
    kept: Range<usize>,
}

impl Kernel {
    /// `sigma` is in voxels.
    fn new(sigma: f64, kept: Range<usize>) -> Self {
        let (mut feedback, mut weights) = ([[0.0; 2]; 2], [[0.0; 4]; 2]);
        // Σ h[n] and Σ n² h[n] over both sides, from the generating function N(z) / D(z) and its derivatives at 1.
        let (mut sum, mut moment) = ([0.0; 2], [0.0; 2]);
        for (at, wave) in WAVES.iter().enumerate() {
            let (radius, (sin, cos)) = ((-wave.decay / sigma).exp(), (wave.frequency / sigma).sin_cos());
            let [p, q] = [2.0 * radius * cos, -radius * radius];
            feedback[at] = [p, q];
            for (order, [a, b]) in wave.weights.into_iter().enumerate() {
                let next = radius * (b * sin - a * cos);
                weights[order][2 * at..][..2].copy_from_slice(&[a, next]);
                let value = (a + next) / (1.0 - p - q);
                let slope = (next + (p + 2.0 * q) * value) / (1.0 - p - q);
                let bend = 2.0 * ((p + 2.0 * q) * slope + q * value) / (1.0 - p - q);
                sum[order] += 2.0 * value - a;
                moment[order] += 2.0 * (slope + bend);
            }
        }
        // The Gaussian keeps a constant. The derivative takes it to 0, and n²/2 to σ².
        let excess = sum[1] / sum[0];
        let scale = 2.0 * sigma * sigma / (moment[1] - excess * moment[0]);
        let curved = [0, 1, 2, 3].map(|at| (weights[1][at] - excess * weights[0][at]) * scale);
        Self { feedback, weights: [weights[0].map(|weight| weight / sum[0]), curved], kept }
    }

    /// Filters down the columns, and adds the kept rows to the outputs: the smoothed, and the second derivative.
    fn add(&self, input: &[f64], width: usize, mut outputs: [Option<&mut [f64]>; 2]) {
        let rows = input.len() / width;
        dispatch!(Level::new(), simd => {
            for column in (0..width).step_by(LANES) {
                self.sweep(simd, input, width, column, 0..self.kept.end, &mut outputs);
                self.sweep(simd, input, width, column, (self.kept.start..rows).rev(), &mut outputs);
            }
        });
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        input: &[f64],
        width: usize,
        column: usize,
        rows: impl Iterator<Item = usize> + Clone,
        outputs: &mut [Option<&mut [f64]>; 2],
    ) {
        let ([[p, q], [r, s]], weights) = (self.feedback, self.weights);
        let edge: f64x8<S> = load(simd, input, rows.clone().next().unwrap_or(0) * width + column);
        let (mut u, mut v) = ([edge * (1.0 / (1.0 - p - q)); 2], [edge * (1.0 / (1.0 - r - s)); 2]);
        for row in rows {
            let value = load(simd, input, row * width + column);
            u = [u[0].mul_add(p, u[1].mul_add(q, value)), u[0]];
            v = [v[0].mul_add(r, v[1].mul_add(s, value)), v[0]];
            if self.kept.contains(&row) {
                let at = (row - self.kept.start) * width + column;
                for (output, [a, b, c, d]) in outputs.iter_mut().zip(weights) {
                    if let Some(output) = output {
                        // Both directions count the voxel itself, so each gives half of it back.
                        let before = value.mul_add(-0.5 * (a + c), load(simd, output, at));
                        store(u[0].mul_add(a, u[1].mul_add(b, v[0].mul_add(c, v[1].mul_add(d, before)))), output, at);
                    }
                }
            }
        }
    }
}
