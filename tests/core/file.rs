//! A file gives back its model whole, or an error.

use crate::support::*;
use roirisk::ErrorKind;
use roirisk::file::{FORMAT_VERSION, HEADER_BYTES, from_bytes, read, to_bytes, with_header};
use roirisk::score::Detail;
use std::sync::Arc;

#[test]
fn a_model_comes_back_with_the_same_bytes_card_and_risks() {
    let new = simulated(3, (1, 6), 2);
    for model in MODELS.iter() {
        let loaded = Arc::new(from_bytes(&to_bytes(model)).unwrap());
        assert_eq!(
            (to_bytes(&loaded), loaded.card(), loaded.fingerprint()),
            (to_bytes(model), model.card(), model.fingerprint())
        );
        assert_eq!(risks(&loaded, &new), risks(model, &new));
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let bytes = to_bytes(&MODELS[0]);
    let with = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    let last = bytes.len() - 8;
    let other_risk = [&bytes[HEADER_BYTES..last], &0.123f64.to_le_bytes()].concat();
    for (damaged, kind, words) in [
        (vec![], ErrorKind::InvalidModel, "empty or cut short"),
        (bytes[..last].to_vec(), ErrorKind::InvalidModel, "cut short"),
        ([&bytes[..], b"\n"].concat(), ErrorKind::InvalidModel, "followed by other bytes"),
        (b"patient,roi,label\n".to_vec(), ErrorKind::InvalidModel, "not a roirisk model"),
        (bytes.iter().copied().filter(|&byte| byte != b'\r').collect(), ErrorKind::InvalidModel, "text-mode"),
        (with(12, 9), ErrorKind::NewerFormat, "format 9, and this library reads up to format 2"),
        (with(200, !bytes[200]), ErrorKind::InvalidModel, "checksum"),
        (with_header(FORMAT_VERSION, &other_risk), ErrorKind::InvalidModel, "self-test"),
        (with_header(FORMAT_VERSION, &[&bytes[HEADER_BYTES..], &[0]].concat()), ErrorKind::InvalidModel, "not valid"),
        (with_header(FORMAT_VERSION, &[0xff; 64]), ErrorKind::InvalidModel, "cannot be decoded"),
    ] {
        let error = from_bytes(&damaged).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
    }
    assert_eq!(read("no such file".as_ref()).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_changed_payload_behind_a_right_checksum_is_refused_or_gives_probabilities() {
    let new = simulated(1, (3, 3), 2);
    for model in MODELS[1..].iter() {
        let payload = to_bytes(model).split_off(HEADER_BYTES);
        for at in (0..payload.len()).step_by((payload.len() / 3000).max(3) | 1) {
            let mut changed = payload.clone();
            changed[at] ^= 0x41;
            let Ok(loaded) = from_bytes(&with_header(FORMAT_VERSION, &changed)) else { continue };
            if let Ok(got) = scorer(&Arc::new(loaded)).score(first(&new), Detail::Whole) {
                assert!(got.risks().iter().all(|risk| (0.0..=1.0).contains(risk)));
            }
        }
    }
}
