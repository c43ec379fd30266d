//! A checked view of the host's voxel buffer.

use super::limits::{MAX_SIDE, MAX_VOXELS};
use crate::numeric::order::sort;
use crate::{Result, require};
use std::ops::Range;

/// The type of a stored value, in the machine's byte order. No alignment is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelType {
    /// One bit, the lowest of a byte first, as in a binary DICOM SEG.
    Bit,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl PixelType {
    /// The size of a value in the unit of offsets and strides: bytes, or bits for `Bit`.
    pub fn width(self) -> usize {
        match self {
            Self::Bit | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

/// Voxels (i, j, k) in a buffer. In a slice, i is the column, j is the row, and there is one k.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a> {
    bytes: &'a [u8],
    kind: PixelType,
    size: [usize; 3],
    first: usize,
    strides: [isize; 3],
    /// High bits of an integer that are no part of its value.
    spare_bits: u32,
}

impl<'a> Pixels<'a> {
    /// Voxel (i, j, k) starts at `first + i·strides[0] + j·strides[1] + k·strides[2]`, counted in bytes, or in bits
    /// for [`PixelType::Bit`]. Strides may be negative. Every voxel must lie in `bytes`.
    pub fn new(bytes: &'a [u8], kind: PixelType, size: [usize; 3], first: usize, strides: [isize; 3]) -> Result<Self> {
        Self::check_size(size)?;
        let strides = [0, 1, 2].map(|axis| if size[axis] == 1 { 0 } else { strides[axis] });
        let reach = [0, 1, 2].map(|axis| strides[axis] as i128 * (size[axis] as i128 - 1));
        let low = first as i128 + reach.iter().map(|&r| r.min(0)).sum::<i128>();
        let high = first as i128 + reach.iter().map(|&r| r.max(0)).sum::<i128>() + kind.width() as i128;
        let (held, unit) = match kind {
            PixelType::Bit => (bytes.len() as i128 * 8, "bits"),
            _ => (bytes.len() as i128, "bytes"),
        };
        require!(
            low >= 0 && high <= held.min(isize::MAX as i128),
            InvalidData,
            "the voxels span {unit} {low} to {high} of a buffer of {held}; check the size, pixel type and strides, \
             and that the pixel data is whole and not compressed"
        );
        Ok(Self { bytes, kind, size, first, strides, spare_bits: 0 })
    }

    /// Voxels without gaps, with i running fastest.
    pub fn packed(bytes: &'a [u8], kind: PixelType, size: [usize; 3]) -> Result<Self> {
        Self::check_size(size)?;
        let row = kind.width() * size[0];
        let strides = [kind.width(), row, row.saturating_mul(size[1])];
        Self::new(bytes, kind, size, 0, strides.map(|stride| stride.min(isize::MAX as usize) as isize))
    }

    /// One frame, counted from 0, of DICOM pixel data. A frame of bits may start in the middle of a byte.
    pub fn frame(bytes: &'a [u8], kind: PixelType, columns: usize, rows: usize, frame: usize) -> Result<Self> {
        Self::check_size([columns, rows, 1])?;
        let row = kind.width() * columns;
        let first = row.saturating_mul(rows).saturating_mul(frame);
        Self::new(bytes, kind, [columns, rows, 1], first, [kind.width() as isize, row as isize, 0])
    }

    /// Zeros, which stand in for voxels that will not be read.
    pub fn blank(size: [usize; 3]) -> Result<Self> {
        Self::new(&[0], PixelType::U8, size, 0, [0; 3])
    }

    /// Takes only the low `bits` of each integer (DICOM's Bits Stored), and its sign from the highest of them.
    pub fn with_bits_stored(mut self, bits: u32) -> Result<Self> {
        let all = if self.kind == PixelType::Bit { 1 } else { 8 * self.kind.width() as u32 };
        let least = if self.holds_integers() { 1 } else { all };
        require!((least..=all).contains(&bits), InvalidData, "{bits} bits stored do not fit a pixel of {all} bits");
        self.spare_bits = all - bits;
        Ok(self)
    }

    /// Refuses a size beyond the limits. A reader can call it before it decodes anything.
    pub fn check_size(size: [usize; 3]) -> Result<()> {
        let [i, j, k] = size;
        require!(!size.contains(&0), InvalidData, "an image of {i}×{j}×{k} voxels is empty; check its size");
        require!(
            size.iter().all(|&side| side <= MAX_SIDE) && i as u64 * j as u64 * k as u64 <= MAX_VOXELS,
            LimitExceeded,
            "an image of {i}×{j}×{k} voxels is over the limit of {MAX_SIDE} a side and {MAX_VOXELS} in all; crop it"
        );
        Ok(())
    }

    pub(super) fn holds_integers(&self) -> bool {
        !matches!(self.kind, PixelType::F32 | PixelType::F64)
    }

    pub(super) fn kind(&self) -> PixelType {
        self.kind
    }

    pub(super) fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The same voxels with the axes in memory order and running forward, which is the fast way to scan them all.
    /// Also gives, for each new axis, the old one and whether it was reversed.
    pub(super) fn in_memory_order(&self) -> (Self, [(usize, bool); 3]) {
        let mut order = [0, 1, 2];
        let key = |axis: usize| (self.size[axis] == 1, self.strides[axis].unsigned_abs());
        sort(&mut order, &|a, b| key(a).cmp(&key(b)));
        let [i, j, k] = [0, 1, 2].map(|axis| if self.strides[axis] < 0 { self.size[axis] - 1 } else { 0 });
        let view = Self {
            size: order.map(|axis| self.size[axis]),
            strides: order.map(|axis| self.strides[axis].abs()),
            first: self.offset(i, j, k),
            ..*self
        };
        (view, order.map(|axis| (axis, self.strides[axis] < 0)))
    }

    #[inline]
    fn offset(&self, i: usize, j: usize, k: usize) -> usize {
        let [di, dj, dk] = self.strides;
        (self.first as isize + i as isize * di + j as isize * dj + k as isize * dk) as usize
    }

    /// Appends the stored values of a stretch of row (j, k).
    pub(super) fn read(&self, columns: Range<usize>, j: usize, k: usize, values: &mut Vec<f64>) -> Result<()> {
        values.try_reserve(columns.len())?;
        // A row without gaps is decoded in vectors.
        let (start, width) = (self.offset(columns.start, j, k), self.kind.width());
        let row = self.bytes.get(start..start + columns.len() * width).filter(|_| self.strides[0] == width as isize);
        let offsets = columns.map(|i| self.offset(i, j, k));
        let spare = self.spare_bits;
        macro_rules! decode {
            ($type:ty, $value:expr) => {
                match row {
                    Some(row) => {
                        values.extend(row.as_chunks().0.iter().map(|&own| $value(<$type>::from_ne_bytes(own)) as f64))
                    }
                    None => values.extend(offsets.map(|at| $value(<$type>::from_ne_bytes(self.bytes_at(at))) as f64)),
                }
            };
            ($type:ty) => {
                decode!($type, |value: $type| value << spare >> spare)
            };
        }
        match self.kind {
            PixelType::Bit => values.extend(offsets.map(|at| f64::from(self.bytes[at / 8] >> (at % 8) & 1))),
            PixelType::U8 => decode!(u8),
            PixelType::I8 => decode!(i8),
            PixelType::U16 => decode!(u16),
            PixelType::I16 => decode!(i16),
            PixelType::U32 => decode!(u32),
            PixelType::I32 => decode!(i32),
            PixelType::U64 => decode!(u64),
            PixelType::I64 => decode!(i64),
            PixelType::F32 => decode!(f32, |value: f32| value),
            PixelType::F64 => decode!(f64, |value: f64| value),
        }
        Ok(())
    }

    #[inline(always)]
    fn bytes_at<const N: usize>(&self, at: usize) -> [u8; N] {
        let mut value = [0; N];
        value.copy_from_slice(&self.bytes[at..at + N]);
        value
    }

    /// Whether a stretch of row (j, k) is known from its bytes to store only zeros. Most of a mask does, and this
    /// test runs at the speed of memory.
    #[inline]
    pub(super) fn is_blank(&self, columns: Range<usize>, j: usize, k: usize) -> bool {
        let width = self.kind.width();
        if self.strides[0].unsigned_abs() > 8 * width {
            return false;
        }
        let (a, b) = (self.offset(columns.start, j, k), self.offset(columns.end - 1, j, k));
        let span = match self.kind {
            PixelType::Bit => a.min(b) / 8..a.max(b) / 8 + 1,
            _ => a.min(b)..a.max(b) + width,
        };
        self.bytes[span].iter().fold(0, |any, byte| any | byte) == 0
    }
}
