//! What the decoders share.

use crate::measure::PixelType;
use crate::{Error, ErrorKind, Result};

pub const DECOMPRESS: &str = "decompress it first, for instance with gdcmconv --raw";

/// What a frame must decode to.
#[derive(Clone, Copy)]
pub struct FrameFormat {
    pub columns: usize,
    pub rows: usize,
    pub kind: PixelType,
}

impl FrameFormat {
    pub fn is_signed(self) -> bool {
        matches!(self.kind, PixelType::I8 | PixelType::I16 | PixelType::I32)
    }
}

pub fn undecodable() -> Error {
    Error::new(ErrorKind::InvalidData, format!("its compressed pixels cannot be decoded; {DECOMPRESS}"))
}

pub fn lossy() -> Error {
    Error::new(ErrorKind::InvalidData, "its lossy compression changes the values; use the original")
}

pub fn check(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(undecodable()) }
}
