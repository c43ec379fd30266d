//! Whose images these are, and which ROI is which.

use crate::{Result, require};
use sha2::{Digest, Sha256};

/// The patient and the frame of reference: the first answer that any image gave.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    patient: String,
    pub frame_of_reference: String,
}

impl Subject {
    /// Either may be empty, if it is unknown.
    pub fn admit(&mut self, patient: &str, frame_of_reference: &str) -> Result<()> {
        require!(
            agree(&mut self.patient, patient)?,
            InvalidData,
            "the image is of another patient than the images before it; pass the maps and segmentation of one patient"
        );
        require!(
            agree(&mut self.frame_of_reference, frame_of_reference)?,
            InvalidData,
            "the image has another frame of reference than the images before it; register them to one frame first"
        );
        Ok(())
    }
}

/// Whether `given` is empty or what is known. It becomes known if nothing was.
pub fn agree(known: &mut String, given: &str) -> Result<bool> {
    let given = unpadded(given);
    if known.is_empty() {
        known.try_reserve(given.len())?;
        known.push_str(given);
    }
    Ok(given.is_empty() || given == known)
}

/// DICOM pads text to an even length, with a space or a NUL.
pub fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\0')
}

/// Makes a DICOM UID that depends only on what it is fed.
#[derive(Clone, Default)]
pub struct UidMaker(Sha256);

impl UidMaker {
    pub fn feed(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    /// A UUID of version 8, under the root that ISO gives to UUIDs.
    pub fn uid(&self) -> String {
        let digest = self.0.clone().finalize();
        let mut uuid: [u8; 16] = std::array::from_fn(|at| digest[at]);
        (uuid[6], uuid[8]) = (uuid[6] & 0x0f | 0x80, uuid[8] & 0x3f | 0x80);
        format!("2.25.{}", u128::from_be_bytes(uuid))
    }
}
