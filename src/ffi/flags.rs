//! Flags, and the words in which a screen shows flags and risks.

use libc::c_char;

use super::float_mode::with_default_mode;
use super::texts::{StaticText, name_of_bit, static_texts};
use crate::measure::MeasuredFlags;
use crate::score::Flags;
use crate::score::words::risk_c_text;

/// Any of the `ROIRISK_FLAG_*` bits: what a reader should know about an ROI's risk. Later releases may add bits.
pub type roirisk_flags = u32;

/// Some features were missing, so the risk rests on the others.
pub const ROIRISK_FLAG_MISSING_VALUES: roirisk_flags = 1;
/// Every feature was missing. Unless its label is known, the ROI has no label and no risk.
pub const ROIRISK_FLAG_UNMEASURED: roirisk_flags = 2;
/// The ROI is unlike anything in training.
pub const ROIRISK_FLAG_OUTLIER: roirisk_flags = 4;
/// A feature looks to be in other units than in training. `roirisk_result_suspect_feature` names it.
pub const ROIRISK_FLAG_SUSPECT_UNITS: roirisk_flags = 8;
/// The distances look like centimetres or voxels.
pub const ROIRISK_FLAG_SUSPECT_DISTANCES: roirisk_flags = 16;
/// The patient has more ROIs than any in training.
pub const ROIRISK_FLAG_MANY_ROIS: roirisk_flags = 32;
/// The stated error of the risk could overturn the label.
pub const ROIRISK_FLAG_UNCERTAIN_LABEL: roirisk_flags = 64;
/// The label was given, not predicted.
pub const ROIRISK_FLAG_KNOWN: roirisk_flags = 128;
/// The command and Python mark an exam that they could not score. In C the call fails instead, and gives no result.
pub const ROIRISK_FLAG_REFUSED: roirisk_flags = 256;
/// A category has a level that training never saw, which was taken as missing.
pub const ROIRISK_FLAG_UNSEEN_LEVEL: roirisk_flags = 512;
/// This and the rest are the `ROIRISK_MEASURED_*` of the same names, 16 bits higher. A result has them if its patient
/// came from `roirisk_patient_set_measured`.
pub const ROIRISK_FLAG_DUPLICATE: roirisk_flags = 65536;
pub const ROIRISK_FLAG_NESTED: roirisk_flags = 131072;
pub const ROIRISK_FLAG_ENCLOSES: roirisk_flags = 262144;
pub const ROIRISK_FLAG_OVERLAPS: roirisk_flags = 524288;
pub const ROIRISK_FLAG_FRACTIONAL: roirisk_flags = 1048576;
pub const ROIRISK_FLAG_NAN_VOXELS: roirisk_flags = 2097152;
pub const ROIRISK_FLAG_TOO_SMALL: roirisk_flags = 4194304;

/// How far up the flags of measuring lie.
pub(super) const MEASURED_SHIFT: u32 = ROIRISK_FLAG_DUPLICATE.trailing_zeros();

fn text_of(flag: roirisk_flags, scoring: &'static [StaticText], measuring: &'static [StaticText]) -> *const c_char {
    match flag.trailing_zeros() < MEASURED_SHIFT {
        true => name_of_bit(scoring, flag),
        false => name_of_bit(measuring, flag >> MEASURED_SHIFT),
    }
}

/// The name of one bit, such as "outlier". NULL if `flag` is not exactly one known bit.
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_flag_name(flag: roirisk_flags) -> *const c_char {
    static SCORING: [StaticText; Flags::NAMES.len()] = {
        let (mut names, mut index) = ([""; Flags::NAMES.len()], 0);
        while index < names.len() {
            let (flag, name) = Flags::NAMES[index];
            names[flag.bits().trailing_zeros() as usize] = name;
            index += 1;
        }
        static_texts(names)
    };
    static MEASURING: [StaticText; MeasuredFlags::NAMES.len()] = static_texts(MeasuredFlags::NAMES);
    text_of(flag, &SCORING, &MEASURING)
}

/// What one bit means, as an English sentence for a reader. NULL if `flag` is not exactly one known bit.
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_flag_text(flag: roirisk_flags) -> *const c_char {
    static SCORING: [StaticText; Flags::SENTENCES.len()] = static_texts(Flags::SENTENCES);
    static MEASURING: [StaticText; MeasuredFlags::SENTENCES.len()] = static_texts(MeasuredFlags::SENTENCES);
    text_of(flag, &SCORING, &MEASURING)
}

/// A risk as a screen should show it: in whole percents, from "<1%" to ">99%", or "not scored" for NaN. It is "0%" or
/// "100%" only if `flags`, the ROI's own, has `ROIRISK_FLAG_KNOWN`. The text lives as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn roirisk_risk_text(risk: f64, flags: roirisk_flags) -> *const c_char {
    with_default_mode(|| risk_c_text(risk, flags & ROIRISK_FLAG_KNOWN != 0).as_ptr())
}
