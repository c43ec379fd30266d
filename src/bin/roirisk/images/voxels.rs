//! A decoded NIfTI or NRRD file.

use anyhow::{Context, Result, ensure};
use roirisk::measure::{Image, MAX_VOXELS, PixelType, Pixels, Placement, Rescale};
use std::io::Read;

/// One or more volumes on one grid.
pub struct Voxels {
    pub layout: Layout,
    /// In the machine's byte order.
    pub bytes: Vec<u8>,
    pub placement: Placement,
    pub rescale: Rescale,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub kind: PixelType,
    /// Along i, j, k and the layers.
    size: [usize; 4],
    strides: [usize; 4],
    pub byte_count: usize,
}

impl Layout {
    /// `sizes` are the file's four axes, fastest first. The one at `layer_axis` counts the layers.
    pub fn new(kind: PixelType, sizes: [usize; 4], layer_axis: usize) -> Result<Self> {
        let axes = [0, 1, 2].map(|axis| axis + usize::from(axis >= layer_axis));
        Pixels::check_size(axes.map(|axis| sizes[axis]))?;
        let count = sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        ensure!((1..=MAX_VOXELS).contains(&count), "its layers hold {count} voxels; the limit is 1 to {MAX_VOXELS}");
        let byte_count = usize::try_from(count * kind.width() as u64)?;
        let axes = [axes[0], axes[1], axes[2], layer_axis];
        let strides = axes.map(|axis| kind.width() * sizes[..axis].iter().product::<usize>());
        Ok(Self { kind, size: axes.map(|axis| sizes[axis]), strides, byte_count })
    }

    /// Memory grows with what the file really holds, not with what its header claims.
    pub fn read(&self, mut source: impl Read, big_endian: bool) -> Result<Vec<u8>> {
        const DAMAGED: &str = "its voxels are damaged or cut short; copy the file again";
        let mut bytes = Vec::new();
        source.by_ref().take(self.byte_count as u64).read_to_end(&mut bytes).context(DAMAGED)?;
        ensure!(bytes.len() == self.byte_count, DAMAGED);
        // gzip checks its sum only when it is read to its end.
        std::io::copy(&mut source.take(1 << 20), &mut std::io::sink()).context(DAMAGED)?;
        if big_endian != cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(self.kind.width()).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }
}

impl Voxels {
    pub fn layers(&self) -> usize {
        self.layout.size[3]
    }

    pub fn image(&self, layer: usize) -> Result<Image<'_>> {
        let Layout { kind, size: [i, j, k, layers], strides: [di, dj, dk, step], .. } = self.layout;
        ensure!(layer < layers, "a segment is on layer {layer}, counted from 0, but there are only {layers}");
        let pixels = Pixels::new(&self.bytes, kind, [i, j, k], layer * step, [di, dj, dk].map(|d| d as isize))?;
        Ok(Image { rescale: self.rescale, ..Image::new(pixels, self.placement) })
    }
}
