//! Writes attributes in explicit VR, little-endian, with text in UTF-8.

use super::dataset::LONG_VRS;
use super::tags::{self, Tag};
use crate::measure::identity::UidMaker;
use std::collections::BTreeMap;

/// The longest value of a VR whose length has two bytes.
pub const MAX_SHORT_VALUE: usize = 65_534;

#[derive(Clone, Default)]
pub struct Item(BTreeMap<u32, ([u8; 2], Vec<u8>)>);

impl Item {
    pub fn bytes(mut self, tag: Tag, mut value: Vec<u8>) -> Self {
        if value.len() % 2 == 1 {
            value.push(if &tag.vr == b"UI" { 0 } else { b' ' });
        }
        self.0.insert(tag.code, (tag.vr, value));
        self
    }

    pub fn text(self, tag: Tag, text: impl ToString) -> Self {
        self.bytes(tag, text.to_string().into_bytes())
    }

    pub fn sequence(self, tag: Tag, items: impl IntoIterator<Item = Self>) -> Self {
        let mut value = Vec::new();
        for item in items.into_iter().map(Self::encoded) {
            value.extend([0xFE, 0xFF, 0x00, 0xE0].into_iter().chain((item.len() as u32).to_le_bytes()).chain(item));
        }
        self.bytes(tag, value)
    }

    fn encoded(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (code, (vr, value)) in self.0 {
            bytes.extend(code.rotate_left(16).to_le_bytes().into_iter().chain(vr));
            if LONG_VRS.contains(&&vr) {
                bytes.extend([0, 0].into_iter().chain((value.len() as u32).to_le_bytes()));
            } else {
                assert!(value.len() <= MAX_SHORT_VALUE, "the values that are written are bounded");
                bytes.extend((value.len() as u16).to_le_bytes());
            }
            bytes.extend(value);
        }
        bytes
    }

    pub fn file(self, class: &str, instance: &str) -> Vec<u8> {
        let header = Self::default()
            .bytes(tags::FileMetaInformationVersion, vec![0, 1])
            .text(tags::MediaStorageSOPClassUID, class)
            .text(tags::MediaStorageSOPInstanceUID, instance)
            .text(tags::TransferSyntaxUID, "1.2.840.10008.1.2.1")
            .text(tags::ImplementationClassUID, UidMaker::default().feed("roirisk's writer").uid())
            .encoded();
        let length =
            Self::default().bytes(tags::FileMetaInformationGroupLength, (header.len() as u32).to_le_bytes().into());
        let body = self
            .text(tags::SpecificCharacterSet, "ISO_IR 192")
            .text(tags::SOPClassUID, class)
            .text(tags::SOPInstanceUID, instance);
        [vec![0; 128], b"DICM".into(), length.encoded(), header, body.encoded()].concat()
    }
}
