//! A decoded NIfTI, NRRD or MetaImage file.

use crate::measure::lists::push;
use crate::measure::{Image, MAX_VOXELS, PixelType, Pixels, Placement, Rescale};
use crate::{Error, ErrorKind, Result, require};
use std::io::Read;
use std::str::FromStr;

/// One or more volumes on one grid.
pub struct Voxels {
    pub array: Array,
    /// In the machine's byte order.
    pub bytes: Vec<u8>,
    pub placement: Placement,
    pub rescale: Rescale,
}

/// How the voxels are stored.
#[derive(Clone, Copy)]
pub struct Array {
    pub kind: PixelType,
    /// Along i, j, k and the layers.
    size: [usize; 4],
    strides: [usize; 4],
    pub byte_count: usize,
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

pub fn damaged(cause: std::io::Error) -> Error {
    match cause.kind() {
        std::io::ErrorKind::OutOfMemory => Error::new(ErrorKind::OutOfMemory, "out of memory; free some"),
        _ => invalid("it is damaged or cut short; copy the file again"),
    }
}

pub fn numbers<'a, T: FromStr>(words: impl Iterator<Item = &'a str>, field: &str) -> Result<Vec<T>> {
    let mut numbers = Vec::new();
    for word in words {
        push(&mut numbers, word.trim().parse().map_err(|_| invalid(format!("a number in its {field} is damaged")))?)?;
    }
    Ok(numbers)
}

impl Array {
    /// `sizes` are the file's four axes, fastest first. The one at `layer_axis` counts the layers.
    pub fn new(kind: PixelType, sizes: [usize; 4], layer_axis: usize) -> Result<Self> {
        let axes = [0, 1, 2].map(|axis| axis + usize::from(axis >= layer_axis));
        Pixels::check_size(axes.map(|axis| sizes[axis]))?;
        let count = sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        require!(
            (1..=MAX_VOXELS.min((usize::MAX / kind.width()) as u64)).contains(&count),
            LimitExceeded,
            "its layers hold {count} voxels; the limit is 1 to {MAX_VOXELS}"
        );
        let axes = [axes[0], axes[1], axes[2], layer_axis];
        let strides = axes.map(|axis| kind.width() * sizes[..axis].iter().product::<usize>());
        Ok(Self { kind, size: axes.map(|axis| sizes[axis]), strides, byte_count: count as usize * kind.width() })
    }

    /// Memory grows with what the file really holds, not with what its header claims.
    pub fn read(&self, mut source: impl Read, big_endian: bool) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.by_ref().take(self.byte_count as u64).read_to_end(&mut bytes).map_err(damaged)?;
        require!(bytes.len() == self.byte_count, InvalidData, "its voxels are cut short; copy the file again");
        // gzip checks its sum only when it is read to its end.
        std::io::copy(&mut source.take(1 << 20), &mut std::io::sink()).map_err(damaged)?;
        if big_endian != cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(self.kind.width()).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }
}

impl Voxels {
    pub fn layers(&self) -> usize {
        self.array.size[3]
    }

    pub fn image(&self, layer: usize) -> Result<Image<'_>> {
        let Array { kind, size: [i, j, k, layers], strides: [di, dj, dk, step], .. } = self.array;
        require!(
            layer < layers,
            InvalidData,
            "a segment is on layer {layer}, counted from 0, but there are only {layers}"
        );
        let pixels = Pixels::new(&self.bytes, kind, [i, j, k], layer * step, [di, dj, dk].map(|d| d as isize))?;
        Ok(Image { rescale: self.rescale, ..Image::new(pixels, self.placement) })
    }
}
