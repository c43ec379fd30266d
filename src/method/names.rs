//! The choices that a user names.

use crate::{Error, ErrorKind};

macro_rules! named_choices {
    ($(#[$doc:meta])* $type:ident, $what:literal, { $($(#[$about:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $($(#[$about])* $variant,)+
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                Self::ALL.iter().copied().find(|choice| choice.name() == text).ok_or_else(|| {
                    let message = format!("{text:?} is no {}; choose from {}", $what, [$($name),+].join(", "));
                    Error::new(ErrorKind::InvalidArgument, message)
                })
            }
        }
    };
}

named_choices!(Method, "method", {
    /// Compares the others over folds, and mixes the best.
    Auto = "auto",
    /// Each ROI's risk from an additive model and boosted trees, and a hidden field that ties the labels.
    Field = "field",
    /// Wang et al. (2015): ROIs of one patient and class are correlated.
    Separable = "separable",
    /// One patient effect, common to both classes.
    Shared = "shared",
    /// Smooth terms and the patient's mean row, fitted for prediction.
    Additive = "additive",
    Lda = "lda",
    Qda = "qda",
    NaiveBayes = "naive-bayes",
    /// Wang et al. (2016): Fisher's projection, then a Gaussian Bayes rule.
    LdaBayes = "lda-bayes",
});

named_choices!(
    /// How the correlation of two ROIs depends on their distance.
    Kernel, "correlation kernel", {
    Independent = "independent",
    Compound = "compound",
    Exponential = "exponential",
    Spherical = "spherical",
    Circular = "circular",
});

named_choices!(
    /// How ρ is inferred.
    Inference, "kind of inference", {
    /// Averages over the posterior of ρ.
    Full = "full",
    /// Takes the ρ of highest marginal likelihood.
    Empirical = "empirical",
});

impl Kernel {
    pub fn is_spatial(self) -> bool {
        !matches!(self, Self::Independent | Self::Compound)
    }
}
