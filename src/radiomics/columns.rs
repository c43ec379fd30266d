//! The names of the features. Models bind to them.

use super::{first_order, shape, texture};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Shape,
    FirstOrder,
    Glcm,
    Gldm,
    Glrlm,
    Glszm,
    Ngtdm,
}

impl Class {
    pub const ALL: [Self; 7] =
        [Self::Shape, Self::FirstOrder, Self::Glcm, Self::Gldm, Self::Glrlm, Self::Glszm, Self::Ngtdm];

    pub fn name(self) -> &'static str {
        ["shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"][self as usize]
    }

    pub fn features(self) -> &'static [&'static str] {
        match self {
            Self::Shape => &shape::NAMES,
            Self::FirstOrder => &first_order::NAMES,
            Self::Glcm => &texture::GLCM_NAMES,
            Self::Gldm => &texture::GLDM_NAMES,
            Self::Glrlm => &texture::GLRLM_NAMES,
            Self::Glszm => &texture::GLSZM_NAMES,
            Self::Ngtdm => &texture::NGTDM_NAMES,
        }
    }
}

/// The image that a feature is taken from.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Filter {
    Original,
    /// The Laplacian of Gaussian with this sigma in mm.
    Log(f64),
    /// The number of axes that are filtered, and for each a bit that is set if it is high-pass: the first axis highest.
    Wavelet {
        axes: u8,
        high: u8,
    },
    Square,
    SquareRoot,
    Logarithm,
    Exponential,
    Gradient,
}

impl Filter {
    /// Those with nothing to choose, by their names in a parameter file.
    pub const PLAIN: [(&str, Self); 6] = [
        ("Original", Self::Original),
        ("Square", Self::Square),
        ("SquareRoot", Self::SquareRoot),
        ("Logarithm", Self::Logarithm),
        ("Exponential", Self::Exponential),
        ("Gradient", Self::Gradient),
    ];

    pub fn wavelets(axes: u8) -> impl Iterator<Item = Self> {
        (0..1 << axes).map(move |high| Self::Wavelet { axes, high })
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some(sigma) = text.strip_prefix("log-sigma-") {
            return sigma.strip_suffix("-mm-3d")?.replace('-', ".").parse().ok().map(Self::Log);
        }
        if let Some(bands) = text.strip_prefix("wavelet-").filter(|bands| (2..=3).contains(&bands.len())) {
            let high = bands.chars().try_fold(0, |high, band| Some(2 * high + "lh".find(band)? as u8))?;
            return Some(Self::Wavelet { axes: bands.len() as u8, high });
        }
        Self::PLAIN.into_iter().find(|own| own.0.eq_ignore_ascii_case(text)).map(|own| own.1)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Log(sigma) => write!(f, "log-sigma-{}-mm-3D", format!("{sigma:?}").replace('.', "-")),
            Self::Wavelet { axes, high } => {
                f.write_str("wavelet-")?;
                (0..axes).rev().try_for_each(|bit| f.write_str(if high >> bit & 1 == 1 { "H" } else { "L" }))
            }
            _ => Self::PLAIN.iter().filter(|own| own.1 == *self).try_for_each(|own| f.write_str(&own.0.to_lowercase())),
        }
    }
}

/// One feature of one image, such as `wavelet-LLH_glcm_Contrast`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub(super) filter: Filter,
    pub(super) class: Class,
    /// Its place among the class's features.
    pub(super) feature: usize,
}

impl Column {
    /// Takes the feature's name in any letter case. Only the original image has a shape.
    pub fn new(filter: Filter, class: Class, feature: &str) -> Option<Self> {
        let feature = class.features().iter().position(|name| name.eq_ignore_ascii_case(feature))?;
        (class != Class::Shape || filter == Filter::Original).then_some(Self { filter, class, feature })
    }

    /// Every feature of an image.
    pub fn all(filter: Filter) -> impl Iterator<Item = Self> {
        let classes = Class::ALL.into_iter().filter(move |&class| class != Class::Shape || filter == Filter::Original);
        classes.flat_map(move |class| (0..class.features().len()).map(move |feature| Self { filter, class, feature }))
    }

    /// Reads pyradiomics' name, in any letter case, and also with the dots that R makes of its hyphens.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let (filter, rest) = name.split_once('_')?;
        let (class, feature) = rest.split_once('_')?;
        let class = Class::ALL.into_iter().find(|own| own.name() == class)?;
        Self::new(Filter::parse(&filter.replace('.', "-"))?, class, feature)
    }

    /// Reads a name that may start with a map's, and gives that in lower case. pyradiomics' own tables name no map,
    /// and theirs is called `image`.
    pub fn of_map(name: &str) -> Option<(String, Self)> {
        let (map, own) =
            name.rmatch_indices('_').nth(2).map_or(("image", name), |(at, _)| (&name[..at], &name[at + 1..]));
        Self::parse(own).map(|column| (map.to_lowercase(), column))
    }

    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether it is one of the unfiltered image's values, or an average of them.
    pub fn is_intensity(&self) -> bool {
        let name = self.class.features()[self.feature];
        self.filter == Filter::Original && first_order::INTENSITIES.contains(&name)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.filter, self.class.name(), self.class.features()[self.feature])
    }
}

/// The features that are wanted of one image. A class skips what none of them needs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Wanted([u32; Class::ALL.len()]);

impl Wanted {
    /// Whether it is new.
    pub fn add(&mut self, column: &Column) -> bool {
        let (bits, own) = (&mut self.0[column.class as usize], 1 << column.feature);
        std::mem::replace(bits, *bits | own) & own == 0
    }

    pub fn has(&self, class: Class) -> bool {
        self.0[class as usize] != 0
    }

    pub fn any_of(&self, class: Class, features: &[&str]) -> bool {
        let mut all = class.features().iter().enumerate();
        all.any(|(at, name)| self.0[class as usize] >> at & 1 == 1 && features.contains(name))
    }

    pub fn has_texture(&self) -> bool {
        Class::ALL.into_iter().any(|class| class > Class::FirstOrder && self.has(class))
    }
}

/// The features of one image, by class and place. What was not computed is NaN.
pub(super) struct Found([[f64; texture::GLCM_NAMES.len()]; Class::ALL.len()]);

impl Found {
    pub const NOTHING: Self = Self([[f64::NAN; _]; _]);

    pub fn set(&mut self, class: Class, values: &[f64]) {
        self.0[class as usize][..class.features().len()].copy_from_slice(values);
    }

    pub fn get(&self, column: &Column) -> f64 {
        self.0[column.class as usize][column.feature]
    }
}
