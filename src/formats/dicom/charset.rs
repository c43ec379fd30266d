//! The character sets of PS3.3 C.12.1.1.2.

use encoding_rs::*;

/// The sets that fill the bytes from 128 up: each one's ISO-IR number, and the escape sequence that calls it in.
static UPPER_HALVES: [(&str, &[u8], &Encoding); 14] = [
    ("100", b"-A", &WINDOWS_1252_INIT),
    ("101", b"-B", &ISO_8859_2_INIT),
    ("109", b"-C", &ISO_8859_3_INIT),
    ("110", b"-D", &ISO_8859_4_INIT),
    ("144", b"-L", &ISO_8859_5_INIT),
    ("127", b"-G", &ISO_8859_6_INIT),
    ("126", b"-F", &ISO_8859_7_INIT),
    ("138", b"-H", &ISO_8859_8_INIT),
    ("148", b"-M", &WINDOWS_1254_INIT),
    ("203", b"-b", &ISO_8859_15_INIT),
    ("166", b"-T", &WINDOWS_874_INIT),
    ("13", b")I", &SHIFT_JIS_INIT),
    ("149", b"$)C", &EUC_KR_INIT),
    ("58", b"$)A", &GBK_INIT),
];
const ESCAPE: u8 = 0x1B;

/// The set in which a text starts, if the file names one.
#[derive(Clone, Copy, Default)]
pub struct Charset(Option<&'static Encoding>);

impl Charset {
    /// From a Specific Character Set.
    pub fn named(terms: &str) -> Self {
        Self(terms.split('\\').find_map(|term| match term.trim().trim_start_matches(['I', 'S', 'O']) {
            "GB18030" | "GBK" => Some(GB18030),
            term if term.ends_with("192") => Some(UTF_8),
            term => UPPER_HALVES.iter().find(|set| term.rsplit([' ', '_']).next() == Some(set.0)).map(|set| set.2),
        }))
    }

    pub fn decode(self, bytes: &[u8]) -> String {
        // Files that name no set and break the rule of ASCII are in one of these two.
        let mut upper = self.0.unwrap_or(if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 });
        // While kanji fill the lower half, this is what EUC-JP puts before each.
        let (mut kanji, mut text): (Option<&[u8]>, _) = (None, String::new());
        for (at, mut part) in bytes.split(|&byte| byte == ESCAPE).enumerate() {
            if at > 0 {
                let length = part.iter().position(|&byte| byte >= b'0').map_or(part.len(), |last| last + 1);
                match part.split_off(..length).unwrap_or_default() {
                    b"$B" | b"$@" => kanji = Some(b""),
                    b"$(D" => kanji = Some(b"\x8F"),
                    b"(B" | b"(J" => kanji = None,
                    escape => upper = UPPER_HALVES.iter().find(|set| set.1 == escape).map_or(upper, |set| set.2),
                }
            }
            match kanji {
                None => text += &upper.decode_without_bom_handling(part).0,
                Some(prefix) => {
                    let pairs = part.as_chunks().0.iter().flat_map(|[a, b]| [prefix, &[a | 0x80, b | 0x80]].concat());
                    text += &EUC_JP.decode_without_bom_handling(&pairs.collect::<Vec<_>>()).0;
                }
            }
        }
        text
    }
}
