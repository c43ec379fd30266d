//! The model file: a header, then the structs of [`format1`] in bincode. docs/file-format.md gives the bytes.

mod format1;
mod stored;

use crate::limits::{LARGEST, MAX_MODEL_BYTES, MAX_ROIS, MAX_WIDE_FEATURES};
use crate::model::Model;
use crate::model::input::Binding;
use crate::model::predictor::Workspace;
use crate::posterior::{Engine, Posterior, Request};
use crate::{Error, ErrorKind, Result, require};
use bincode::config::{Config, standard};
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::Path;
use stored::Stored;

pub const FORMAT_VERSION: u32 = 1;
/// The magic, the format version, the payload's length and its SHA-256.
pub const HEADER_BYTES: usize = MAGIC.len() + 4 + 8 + 32;

/// A text-mode copy changes the line ends or stops at 0x1A, and a 7-bit channel loses the first byte's top bit.
pub const MAGIC: &[u8; 12] = b"\x89ROIRISK\r\n\x1a\n";
const SELF_TEST_ROIS: usize = 4;
const SELF_TEST_TOLERANCE: f64 = 1e-9;

fn encoding() -> impl Config {
    standard().with_fixed_int_encoding().with_little_endian().with_limit::<MAX_MODEL_BYTES>()
}

pub fn to_bytes(model: &Model) -> Vec<u8> {
    let payload = bincode::serde::encode_to_vec(format1::Model::freeze(model), encoding());
    with_header(&payload.expect("plain structs always encode into memory"))
}

/// The file that holds `payload`.
pub fn with_header(payload: &[u8]) -> Vec<u8> {
    let length = payload.len() as u64;
    [MAGIC, &FORMAT_VERSION.to_le_bytes()[..], &length.to_le_bytes(), &Sha256::digest(payload), payload].concat()
}

/// Checks the bytes and every invariant of the model, then scores its stored case and compares the risks.
pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
    let length = payload_length(bytes)?;
    let (header, payload) = bytes.split_at(HEADER_BYTES);
    require!(
        payload.len() == length,
        InvalidModel,
        "the model file is {}: it should have {} bytes; copy it again",
        if payload.len() < length { "cut short" } else { "followed by other bytes" },
        HEADER_BYTES + length
    );
    let digest = Sha256::digest(payload);
    require!(
        header.ends_with(&digest),
        InvalidModel,
        "the model file is damaged: its checksum is wrong; copy it again"
    );
    let (frozen, used): (format1::Model, usize) =
        bincode::serde::decode_from_slice(payload, encoding()).map_err(|_| invalid("its payload cannot be decoded"))?;
    let mut model: Model = frozen.thaw()?;
    if used != length || !is_sound(&model) {
        return Err(invalid("its parts have the wrong sizes or values"));
    }
    let risks = self_test_risks(&model).map_err(|error| invalid(&format!("its self-test failed ({error})")))?;
    require!(
        risks.len() == model.self_test.risks.len()
            && risks.iter().zip(&model.self_test.risks).all(|(got, want)| (got - want).abs() <= SELF_TEST_TOLERANCE),
        InvalidModel,
        "the model failed its self-test: this build does not give the risks that it gave in training; \
         do not use it here, and report the platform"
    );
    model.fingerprint = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(model)
}

/// Reads no further than the header of a file that is not a model.
pub fn read(path: &Path) -> Result<Model> {
    let unreadable = |error: std::io::Error| {
        Error::new(ErrorKind::Io, format!("cannot read the model file {}: {error}; check the path", path.display()))
    };
    let (mut file, mut bytes) = (std::fs::File::open(path).map_err(unreadable)?, Vec::new());
    file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let with_excess = payload_length(&bytes)? + 1;
    bytes.try_reserve_exact(with_excess)?;
    file.take(with_excess as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    from_bytes(&bytes)
}

/// Gives a fresh model its self-test and fingerprint, and proves that its file will load.
#[cfg(feature = "train")]
pub(crate) fn seal(mut model: Model) -> Result<Model> {
    model.self_test.patient = model.synthetic_patient(SELF_TEST_ROIS, 0);
    model.self_test.risks = self_test_risks(&model)?;
    from_bytes(&to_bytes(&model))
}

fn payload_length(bytes: &[u8]) -> Result<usize> {
    if !bytes.starts_with(&MAGIC[..MAGIC.len().min(bytes.len())]) {
        let named = bytes.windows(7).take(4).any(|word| word == &MAGIC[1..8]);
        require!(!named, InvalidModel, "the model file was changed by a text-mode copy; copy it again in binary mode");
        return Err(Error::new(
            ErrorKind::InvalidModel,
            "this is not a roirisk model file; pass one that `roirisk train` wrote",
        ));
    }
    require!(bytes.len() >= HEADER_BYTES, InvalidModel, "the model file is empty or cut short; copy it again");
    let number =
        |at: usize, size: usize| bytes[at..at + size].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let (version, length) = (number(MAGIC.len(), 4), number(MAGIC.len() + 4, 8));
    require!(
        version <= FORMAT_VERSION.into(),
        NewerFormat,
        "the model file has format {version}, and this library reads up to format {FORMAT_VERSION}; upgrade roirisk"
    );
    require!(version > 0, InvalidModel, "the model file is damaged: its format version is 0; copy it again");
    require!(
        length <= MAX_MODEL_BYTES as u64,
        InvalidModel,
        "the model has {length} bytes by its header, and the limit is {MAX_MODEL_BYTES}; copy it again, or train on fewer features"
    );
    Ok(length as usize)
}

fn invalid(fault: &str) -> Error {
    Error::new(ErrorKind::InvalidModel, format!("the model file is not valid: {fault}; train the model again"))
}

fn is_sound(Model { card, predictor, guard, self_test, .. }: &Model) -> bool {
    let (width, patient) = (card.features.len(), &self_test.patient);
    let names: std::collections::BTreeSet<String> = card.features.iter().map(|f| f.name.to_lowercase()).collect();
    (1..=MAX_WIDE_FEATURES).contains(&width)
        && names.len() == width
        && card.features.iter().all(|feature| feature.lowest <= feature.median && feature.median <= feature.highest)
        && card.alpha > 0.0
        && card.alpha < 1.0
        && (1..card.counts.rois).contains(&card.counts.positives)
        && (1..=MAX_ROIS).contains(&card.counts.most_rois)
        && predictor.is_sound(width)
        && guard.is_sound(width)
        && patient.xyz_mm.len() == 3 * SELF_TEST_ROIS
        && patient.features.len() == width * SELF_TEST_ROIS
        && patient.features.iter().chain(&patient.xyz_mm).all(|value| value.abs() <= LARGEST)
}

fn self_test_risks(model: &Model) -> Result<Vec<f64>> {
    let (mut workspace, mut posterior) = (Workspace::default(), Posterior::default());
    let request = &mut Request { engine: Engine::Exact, ..Request::default() };
    let binding = Binding::identity(model.card.features.len());
    model.predictor.load(&model.self_test.patient.patient(), &binding, &mut workspace.input, request)?;
    model.predictor.posterior(&mut workspace, model.predictor.log_odds(), request, &mut posterior)?;
    Ok(posterior.risks)
}
