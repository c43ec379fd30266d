//! The model file: a header, then the structs of its format in bincode. docs/file-format.md gives the bytes.

mod format1;
mod format2;
mod load;
mod migrate;
#[cfg(feature = "train")]
mod store;
mod values;

use crate::limits::{LARGEST, MAX_LEVELS, MAX_MODEL_BYTES, MAX_ROIS, MAX_WIDE_FEATURES};
use crate::model::Model;
use crate::model::predictor::Workspace;
use crate::posterior::{Engine, Posterior, Request};
use crate::{Error, ErrorKind, Result, require};
use bincode::config::{Config, standard};
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::Path;

pub const FORMAT_VERSION: u32 = 2;
/// The magic, the format version, the payload's length and its SHA-256.
pub const HEADER_BYTES: usize = MAGIC.len() + 4 + 8 + 32;

/// A text-mode copy changes the line ends or stops at 0x1A, and a 7-bit channel loses the first byte's top bit.
pub const MAGIC: &[u8; 12] = b"\x89ROIRISK\r\n\x1a\n";
const SELF_TEST_ROIS: usize = 4;
const SELF_TEST_TOLERANCE: f64 = 1e-9;

fn encoding() -> impl Config {
    standard().with_fixed_int_encoding().with_little_endian().with_limit::<MAX_MODEL_BYTES>()
}

/// The file that the model was read from, or that training wrote.
pub fn to_bytes(model: &Model) -> Vec<u8> {
    model.bytes.clone()
}

/// The file that holds a `payload` of some format.
pub fn with_header(format: u32, payload: &[u8]) -> Vec<u8> {
    let length = payload.len() as u64;
    [MAGIC, &format.to_le_bytes()[..], &length.to_le_bytes(), &Sha256::digest(payload), payload].concat()
}

fn decode<Stored: serde::de::DeserializeOwned>(payload: &[u8]) -> Result<Stored> {
    match bincode::serde::decode_from_slice(payload, encoding()) {
        Ok((stored, used)) if used == payload.len() => Ok(stored),
        Ok(_) => Err(invalid("its payload is followed by other bytes")),
        Err(bincode::error::DecodeError::OtherString(fault)) => {
            Err(invalid(&format!("its payload cannot be decoded ({fault})")))
        }
        Err(_) => Err(invalid("its payload cannot be decoded")),
    }
}

/// Checks the bytes and every invariant of the model, then scores its stored case and compares the risks.
pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
    let Header { format, length } = Header::read(bytes)?;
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
    let stored: format2::Model = if format == 1 { migrate::to_format2(decode(payload)?)? } else { decode(payload)? };
    let mut model = Model::try_from(stored)?;
    if !is_sound(&model) {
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
    model.bytes.try_reserve_exact(bytes.len())?;
    model.bytes.extend_from_slice(bytes);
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
    let with_excess = Header::read(&bytes)?.length + 1;
    bytes.try_reserve_exact(with_excess)?;
    file.take(with_excess as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    from_bytes(&bytes)
}

/// Gives a fresh model its self-test and fingerprint, and proves that its file will load.
#[cfg(feature = "train")]
pub(crate) fn seal(mut model: Model) -> Result<Model> {
    model.self_test.patient = model.synthetic_patient(SELF_TEST_ROIS, 0);
    model.self_test.risks = self_test_risks(&model)?;
    let payload = bincode::serde::encode_to_vec(format2::Model::from(&model), encoding());
    from_bytes(&with_header(FORMAT_VERSION, &payload.expect("plain structs always encode into memory")))
}

struct Header {
    format: u64,
    /// Of the payload.
    length: usize,
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(&MAGIC[..MAGIC.len().min(bytes.len())]) {
            let named = bytes.windows(7).take(4).any(|word| word == &MAGIC[1..8]);
            require!(
                !named,
                InvalidModel,
                "the model file was changed by a text-mode copy; copy it again in binary mode"
            );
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
        Ok(Self { format: version, length: length as usize })
    }
}

fn invalid(fault: &str) -> Error {
    Error::new(ErrorKind::InvalidModel, format!("the model file is not valid: {fault}; train the model again"))
}

fn is_sound(Model { card, predictor, guard, uncertainty, self_test, .. }: &Model) -> bool {
    let (width, columns, patient) = (card.features.len(), card.features_of_columns().len(), &self_test.patient);
    let names: std::collections::BTreeSet<String> = card.features.iter().map(|f| f.name.to_lowercase()).collect();
    let (numbers, categories) =
        card.features.split_at(card.features.iter().take_while(|f| f.levels.is_empty()).count());
    (1..=MAX_WIDE_FEATURES).contains(&width)
        && names.len() == width
        && numbers.iter().all(|feature| feature.lowest <= feature.median && feature.median <= feature.highest)
        && categories.iter().all(|feature| (1..=MAX_LEVELS).contains(&feature.levels.len()))
        && card.alpha > 0.0
        && card.alpha < 1.0
        && card.sensitivity.is_none_or(|share| 0.0 < share && share <= 1.0)
        && (1..card.counts.rois).contains(&card.counts.positives)
        && (1..=MAX_ROIS).contains(&card.counts.most_rois)
        && predictor.is_sound(columns)
        && guard.is_sound(numbers.len())
        && uncertainty.as_ref().is_none_or(|uncertainty| uncertainty.is_sound(columns))
        && patient.xyz_mm.len() == 3 * SELF_TEST_ROIS
        && patient.features.len() == width * SELF_TEST_ROIS
        && patient.features.iter().chain(&patient.xyz_mm).all(|value| value.abs() <= LARGEST)
}

fn self_test_risks(model: &Model) -> Result<Vec<f64>> {
    let (mut workspace, mut posterior) = (Workspace::default(), Posterior::default());
    let request = &mut Request { engine: Engine::Exact, ..Request::default() };
    let binding = model.binding(model.card.features.len(), (0..model.card.features.len()).collect());
    model.predictor.load(&model.self_test.patient.patient(), &binding, &mut workspace.input, request)?;
    model.predictor.posterior(&mut workspace, model.predictor.log_odds(), request, &mut posterior)?;
    Ok(posterior.risks)
}
