//! The settings that messages name. Write one into a message like any value, as in `"train without {PLAIN}"`, and it
//! comes out as the user's interface spells it.

use std::fmt;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(&'static str);

macro_rules! settings {
    ($($constant:ident = $name:literal,)+) => {
        $(pub const $constant: Setting = Setting($name);)+

        /// A test checks that each is an option of the command.
        pub const ALL: &[Setting] = &[$($constant),+];
    };
}

settings! {
    AGAINST = "against",
    BY = "by",
    CATEGORIES = "categories",
    CORRELATION = "correlation",
    DECIMAL = "decimal",
    DROP = "drop",
    EXAM = "exam",
    FEATURES = "features",
    GROUP = "group",
    HEADER = "header",
    IGNORE_SETTING = "ignore setting",
    JOIN = "join",
    JOIN_SHEET = "join sheet",
    KNOWN = "known",
    LABEL = "label",
    LABELS = "labels",
    LABELS_SHEET = "labels sheet",
    METHOD = "method",
    MISSING = "missing",
    NIFTI_FORM = "nifti form",
    NEGATIVE = "negative",
    NO_COORDINATES = "no coordinates",
    ON = "on",
    ONE_PATIENT = "one patient",
    OWN_SEGMENTS = "own segments",
    PATIENT = "patient",
    PLAIN = "plain",
    POSITIVE = "positive",
    REAL_VALUE = "real value",
    RHO = "rho",
    ROI = "roi",
    ROI_NUMBERS = "roi numbers",
    ROW_PER_PATIENT = "row per patient",
    SEGMENTS = "segments",
    SEPARATOR = "separator",
    SHEET = "sheet",
    TIME = "time",
    VOLUME = "volume",
    XYZ = "xyz",
}

/// Each interface links a copy of the library of its own, so one spelling serves a whole copy.
static SPELLING: OnceLock<fn(Setting) -> String> = OnceLock::new();

impl Setting {
    /// In lower case, with blanks between the words.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// An interface calls this once, before any other work. Without it, as in C, settings are named in plain words.
    pub fn spell_with(spelling: fn(Self) -> String) {
        SPELLING.get_or_init(|| spelling);
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match SPELLING.get() {
            Some(spell) => f.write_str(&spell(*self)),
            None => write!(f, "the setting {:?}", self.0),
        }
    }
}
