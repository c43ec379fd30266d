//! What a reader should know about one ROI's risk.

/// A set of flags. The bits cross the C interface, so they never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    /// Some features were missing, so the risk rests on the others.
    pub const MISSING_VALUES: Self = Self(1);
    /// Every feature was missing. Unless its label is known, the ROI has no label and no risk.
    pub const UNMEASURED: Self = Self(1 << 1);
    /// The ROI is unlike anything in training, or unlike the patient's other ROIs. Unless the model is plain, it is
    /// scored apart from them.
    pub const OUTLIER: Self = Self(1 << 2);
    /// A feature looks to be in other units than in training.
    pub const SUSPECT_UNITS: Self = Self(1 << 3);
    /// The distances look like centimetres or voxels.
    pub const SUSPECT_DISTANCES: Self = Self(1 << 4);
    /// The patient has more ROIs than any in training.
    pub const MANY_ROIS: Self = Self(1 << 5);
    /// The stated error of the risk could overturn the label.
    pub const UNCERTAIN_LABEL: Self = Self(1 << 6);
    /// The label was given, not predicted.
    pub const KNOWN: Self = Self(1 << 7);
    /// Among several exams, this one could not be scored. A scorer that is given one exam fails instead.
    pub const REFUSED: Self = Self(1 << 8);
    /// A category has a level that training never saw, which is taken as missing.
    pub const UNSEEN_LEVEL: Self = Self(1 << 9);

    pub const NAMES: [(Self, &str); 10] = [
        (Self::MISSING_VALUES, "missing-values"),
        (Self::UNMEASURED, "unmeasured"),
        (Self::OUTLIER, "outlier"),
        (Self::SUSPECT_UNITS, "suspect-units"),
        (Self::SUSPECT_DISTANCES, "suspect-distances"),
        (Self::MANY_ROIS, "many-rois"),
        (Self::UNCERTAIN_LABEL, "uncertain-label"),
        (Self::KNOWN, "known"),
        (Self::REFUSED, "refused"),
        (Self::UNSEEN_LEVEL, "unseen-level"),
    ];

    /// What each bit means to a reader, from the lowest.
    pub const SENTENCES: [&str; Self::NAMES.len()] = [
        "Some values are missing, so the risk rests on the others.",
        "Nothing was measured here, so the model can say nothing of it.",
        "This is unlike the lesions in training, or the patient's others, so trust its risk less.",
        "A value looks to be in other units than in training, so the risk may be wrong.",
        "The distances between lesions do not look like millimetres, so the risk may be wrong.",
        "This patient has more lesions than any in training.",
        "The risk is so near the threshold that the error of its calculation could change the label.",
        "This is a biopsy result, not a prediction.",
        "The exam could not be scored.",
        "A category has a value that training never saw, so it was taken as missing.",
    ];

    pub fn sentences(self) -> impl Iterator<Item = &'static str> {
        Self::SENTENCES.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, text)| text)
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().filter(move |(flag, _)| self.contains(*flag)).map(|(_, name)| name)
    }

    pub(super) fn raise(&mut self, flag: Self, raised: bool) {
        self.0 |= if raised { flag.0 } else { 0 };
    }
}
