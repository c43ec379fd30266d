//! Text that the library lends to the host.

use std::borrow::Cow;
use std::ffi::CString;
use std::sync::OnceLock;

use libc::c_char;

use super::pointers::element;
use crate::Result;

/// A NUL inside would silently cut the text short, so it becomes U+FFFD.
fn without_nul(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

pub fn c_string(text: &str) -> CString {
    CString::new(&*without_nul(text)).unwrap_or_default()
}

/// A list of C strings. They share one block, since a list of features may run to millions.
#[derive(Default)]
pub(super) struct Texts {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Texts {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut list = Self::default();
        for text in texts {
            let text = without_nul(text.as_ref());
            list.starts.try_reserve(1)?;
            list.bytes.try_reserve(text.len() + 1)?;
            list.starts.push(list.bytes.len());
            list.bytes.extend(text.bytes().chain([0]));
        }
        Ok(list)
    }

    /// Makes the list when it is first asked for. A failure is not remembered.
    pub fn cached(slot: &OnceLock<Self>, make: impl FnOnce() -> Result<Self>) -> Result<&Self> {
        match slot.get() {
            Some(list) => Ok(list),
            None => make().map(|list| slot.get_or_init(|| list)),
        }
    }

    pub fn pointer(&self, index: usize) -> Result<*const c_char> {
        Ok(self.at(*element(&self.starts, index, "entry")?))
    }

    pub fn pointers(&self) -> impl ExactSizeIterator<Item = *const c_char> {
        self.starts.iter().map(|&start| self.at(start))
    }

    fn at(&self, start: usize) -> *const c_char {
        self.bytes[start..].as_ptr().cast()
    }
}

/// A short C string that is made at compile time.
pub(super) type StaticText = [u8; 96];

pub const fn static_texts<const N: usize>(texts: [&str; N]) -> [StaticText; N] {
    let (mut made, mut index) = ([[0; size_of::<StaticText>()]; N], 0);
    while index < N {
        let text = texts[index].as_bytes();
        assert!(text.len() < size_of::<StaticText>(), "there must be room for the NUL");
        made[index].split_at_mut(text.len()).0.copy_from_slice(text);
        index += 1;
    }
    made
}

/// `names` has one for each bit, from the lowest. NULL unless `flag` is exactly one of them.
pub fn name_of_bit(names: &'static [StaticText], flag: u32) -> *const c_char {
    let name = names.get(flag.trailing_zeros() as usize).filter(|_| flag.is_power_of_two());
    name.map_or(std::ptr::null(), |name| name.as_ptr().cast())
}
