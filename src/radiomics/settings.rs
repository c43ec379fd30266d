//! pyradiomics' settings, and their one spelling as text.

use crate::{Error, ErrorKind, Result, require};
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interpolator {
    Nearest,
    Linear,
    BSpline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RangeMode {
    Absolute,
    /// Times the ROI's maximum.
    Relative,
    /// Standard deviations from the ROI's mean.
    Sigma,
}

const INTERPOLATORS: [(&str, Interpolator); 3] = [
    ("sitkNearestNeighbor", Interpolator::Nearest),
    ("sitkLinear", Interpolator::Linear),
    ("sitkBSpline", Interpolator::BSpline),
];
const MODES: [(&str, RangeMode); 3] =
    [("absolute", RangeMode::Absolute), ("relative", RangeMode::Relative), ("sigma", RangeMode::Sigma)];

/// Settings that we have only at their defaults.
const FIXED: [(&str, &str); 8] = [
    ("distances", "1"),
    ("symmetricalGLCM", "True"),
    ("weightingNorm", "None"),
    ("gldm_a", "0"),
    ("wavelet", "coif1"),
    ("level", "1"),
    ("start_level", "0"),
    ("gradientUseSpacing", "True"),
];

/// These choose the mask, align it or govern the logging. Each sigma makes columns with a name of their own.
const WITHOUT_EFFECT: [&str; 7] =
    ["label", "label_channel", "correctMask", "geometryTolerance", "additionalInfo", "progressReporter", "sigma"];

/// Checked settings. The default is pyradiomics'.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub(super) bin_width: f64,
    /// It overrules the width.
    pub(super) bin_count: Option<usize>,
    pub(super) normalize: bool,
    pub(super) normalize_scale: f64,
    pub(super) remove_outliers: Option<f64>,
    /// 0 keeps an axis as it is.
    pub(super) spacing: Option<[f64; 3]>,
    pub(super) interpolator: Interpolator,
    pub(super) pad_distance: usize,
    pub(super) pre_crop: bool,
    /// A lower limit, or a lower and an upper.
    pub(super) range: Vec<f64>,
    pub(super) range_mode: RangeMode,
    pub(super) resegment_shape: bool,
    pub(super) shift: f64,
    force_2d: bool,
    /// Counted as numpy does, so 0 is the last axis.
    force_2d_dimension: usize,
    pub(super) least_dimensions: usize,
    pub(super) least_size: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            bin_width: 25.0,
            bin_count: None,
            normalize: false,
            normalize_scale: 1.0,
            remove_outliers: None,
            spacing: None,
            interpolator: Interpolator::BSpline,
            pad_distance: 5,
            pre_crop: false,
            range: Vec::new(),
            range_mode: RangeMode::Absolute,
            resegment_shape: false,
            shift: 0.0,
            force_2d: false,
            force_2d_dimension: 0,
            least_dimensions: 2,
            least_size: None,
        }
    }
}

impl Settings {
    /// Reads pyradiomics' names and values, as [`Self::pairs`], a model's card, Python or YAML spell them. A name may
    /// follow an image type, as in `Wavelet.level`. A setting that we lack is an error, unless it changes no value.
    pub fn from_pairs<N: AsRef<str>, V: AsRef<str>>(pairs: impl IntoIterator<Item = (N, V)>) -> Result<Self> {
        let (mut settings, mut of_one_image) = (Self::default(), Vec::new());
        for (name, value) in pairs {
            match name.as_ref().split_once('.') {
                None => settings.set(name.as_ref(), value.as_ref())?,
                Some(_) => of_one_image.push((name, value)),
            }
        }
        for (name, value) in &of_one_image {
            let (name, mut own) = (name.as_ref(), settings.clone());
            own.set(name.split_once('.').map_or(name, |parts| parts.1), value.as_ref())?;
            require!(
                own == settings,
                InvalidArgument,
                "the radiomics setting {name} is for one image type, which is not supported; give all the same"
            );
        }
        Ok(settings)
    }

    /// Every setting, in a fixed order and spelling. A list has blanks between its numbers.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
            let words: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
            if words.is_empty() { "None".into() } else { words.join(" ") }
        }
        fn word<T: PartialEq>(choices: &[(&str, T)], chosen: T) -> String {
            list(choices.iter().filter(|choice| choice.1 == chosen).map(|choice| choice.0))
        }
        let flag = |is_set: bool| String::from(if is_set { "True" } else { "False" });
        let mut pairs = vec![
            ("binWidth", self.bin_width.to_string()),
            ("binCount", list(self.bin_count)),
            ("normalize", flag(self.normalize)),
            ("normalizeScale", self.normalize_scale.to_string()),
            ("removeOutliers", list(self.remove_outliers)),
            ("resampledPixelSpacing", list(self.spacing.iter().flatten())),
            ("interpolator", word(&INTERPOLATORS, self.interpolator)),
            ("padDistance", self.pad_distance.to_string()),
            ("preCrop", flag(self.pre_crop)),
            ("resegmentRange", list(&self.range)),
            ("resegmentMode", word(&MODES, self.range_mode)),
            ("resegmentShape", flag(self.resegment_shape)),
            ("voxelArrayShift", self.shift.to_string()),
            ("force2D", flag(self.force_2d)),
            ("force2Ddimension", self.force_2d_dimension.to_string()),
            ("minimumROIDimensions", self.least_dimensions.to_string()),
            ("minimumROISize", list(self.least_size)),
        ];
        pairs.extend(FIXED.map(|(name, value)| (name, value.into())));
        pairs
    }

    /// The pairs as a Python dictionary, the form of pyradiomics' `diagnostics_Configuration_Settings`.
    pub fn dictionary(&self) -> String {
        let entries = self.pairs().into_iter().map(|(name, value)| match value.as_str() {
            "None" | "True" | "False" => format!("'{name}': {value}"),
            _ if ["resampledPixelSpacing", "resegmentRange", "distances"].contains(&name) => {
                format!("'{name}': [{}]", value.replace(' ', ", "))
            }
            _ if value.parse::<f64>().is_ok() => format!("'{name}': {value}"),
            _ => format!("'{name}': '{value}'"),
        });
        format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
    }

    /// Whether giving a setting this value is the same as leaving it out.
    pub fn is_implied(name: &str, value: &str) -> bool {
        // For one image type, even a default overrules what the others have.
        let overrules = name.split_once('.').is_some_and(|(_, own)| FIXED.iter().all(|fixed| fixed.0 != own));
        !overrules && Self::from_pairs([(name, value)]).is_ok_and(|settings| settings == Self::default())
    }

    /// The axis that textures and wavelets do not cross.
    pub fn flat_axis(&self) -> Option<usize> {
        self.force_2d.then_some(2 - self.force_2d_dimension)
    }

    /// In mm, if images are resampled.
    pub fn coarsest_spacing(&self) -> Option<f64> {
        self.spacing?.into_iter().reduce(f64::max).filter(|&mm| mm > 0.0)
    }

    /// The width of a bin and the limits of resegmenting, as far as they are in the image's own unit.
    pub fn scale_of_values(&self) -> (Option<f64>, &[f64]) {
        let is_absolute = !self.normalize && self.range_mode == RangeMode::Absolute;
        let width = (!self.normalize && self.bin_count.is_none()).then_some(self.bin_width);
        (width, if is_absolute { &self.range } else { &[] })
    }

    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let words = text.split([',', ' ', '(', ')', '[', ']', '\'', '"']).filter(|word| !word.is_empty()).collect();
        let value = Value { name, text, words };
        match name {
            "binWidth" => self.bin_width = value.positive()?,
            "binCount" => self.bin_count = value.optional(|value| value.whole(1, super::MAX_LEVELS))?,
            "normalize" => self.normalize = value.flag()?,
            "normalizeScale" => self.normalize_scale = value.positive()?,
            "removeOutliers" => self.remove_outliers = value.optional(Value::positive)?,
            "resampledPixelSpacing" => self.spacing = value.optional(Value::spacing)?,
            "interpolator" => self.interpolator = value.interpolator()?,
            "padDistance" => self.pad_distance = value.whole(0, MAX_PAD)?,
            "preCrop" => self.pre_crop = value.flag()?,
            "resegmentRange" => self.range = value.optional(Value::range)?.unwrap_or_default(),
            "resegmentMode" => self.range_mode = value.choice(&MODES, "absolute, relative or sigma")?,
            "resegmentShape" => self.resegment_shape = value.flag()?,
            "voxelArrayShift" => self.shift = value.number("a number", |_| true)?,
            "force2D" => self.force_2d = value.flag()?,
            "force2Ddimension" => self.force_2d_dimension = value.whole(0, 2)?,
            "minimumROIDimensions" => self.least_dimensions = value.whole(1, 3)?,
            "minimumROISize" => self.least_size = value.optional(|value| value.whole(1, super::MAX_BOX_VOXELS))?,
            _ if WITHOUT_EFFECT.contains(&name) => {}
            _ => {
                let fixed = FIXED.iter().find(|fixed| fixed.0 == name).map(|fixed| fixed.1).ok_or_else(|| {
                    let message = format!("the radiomics setting {name} is not supported; check its spelling");
                    Error::new(ErrorKind::InvalidArgument, message)
                })?;
                let is_default = match fixed {
                    "None" => value.is_none(),
                    "True" => value.flag()?,
                    _ => {
                        value.words == [fixed]
                            || value.numbers().is_some_and(|own| fixed.parse::<f64>().into_iter().eq(own))
                    }
                };
                return if is_default {
                    Ok(())
                } else {
                    Err(value.wrong(&format!("{fixed}, as no other is supported")))
                };
            }
        }
        Ok(())
    }
}

/// Voxels. No image is wider.
const MAX_PAD: usize = 65_535;

struct Value<'a> {
    name: &'a str,
    text: &'a str,
    words: Vec<&'a str>,
}

impl Value<'_> {
    fn wrong(&self, expected: &str) -> Error {
        let Self { name, text, .. } = self;
        Error::new(ErrorKind::InvalidArgument, format!("the radiomics setting {name} is {text:?}; give {expected}"))
    }

    fn is_none(&self) -> bool {
        self.words.iter().all(|word| ["none", "null", "~"].iter().any(|none| none.eq_ignore_ascii_case(word)))
    }

    fn optional<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Option<T>> {
        if self.is_none() { Ok(None) } else { read(self).map(Some) }
    }

    fn numbers(&self) -> Option<Vec<f64>> {
        self.words.iter().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).collect()
    }

    fn number(&self, expected: &str, fits: impl Fn(f64) -> bool) -> Result<f64> {
        match self.numbers().as_deref() {
            Some(&[number]) if fits(number) => Ok(number),
            _ => Err(self.wrong(expected)),
        }
    }

    fn positive(&self) -> Result<f64> {
        self.number("a number above 0", |number| number > 0.0)
    }

    fn whole(&self, least: usize, most: usize) -> Result<usize> {
        let fits = |number: f64| number.fract() == 0.0 && number >= least as f64 && number <= most as f64;
        Ok(self.number(&format!("a whole number from {least} to {most}"), fits)? as usize)
    }

    fn choice<T: Copy>(&self, choices: &[(&str, T)], expected: &str) -> Result<T> {
        let is_chosen = |name: &str| matches!(self.words[..], [word] if word.eq_ignore_ascii_case(name));
        choices.iter().find(|choice| is_chosen(choice.0)).map(|choice| choice.1).ok_or_else(|| self.wrong(expected))
    }

    fn flag(&self) -> Result<bool> {
        self.choice(&[("true", true), ("false", false)], "true or false")
    }

    fn interpolator(&self) -> Result<Interpolator> {
        // SimpleITK's constants may stand for the names.
        let numbered = self.whole(1, INTERPOLATORS.len()).map(|number| INTERPOLATORS[number - 1].1);
        numbered.or_else(|_| self.choice(&INTERPOLATORS, "sitkBSpline, sitkLinear or sitkNearestNeighbor"))
    }

    fn spacing(&self) -> Result<[f64; 3]> {
        let spacing = self.numbers().and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
        spacing.filter(|mm| mm.iter().all(|&mm| mm >= 0.0)).ok_or_else(|| self.wrong("three sizes in mm, or 0 for any"))
    }

    fn range(&self) -> Result<Vec<f64>> {
        let mut limits =
            self.numbers().filter(|limits| limits.len() <= 2).ok_or_else(|| self.wrong("1 or 2 limits"))?;
        limits.sort_by(f64::total_cmp);
        Ok(limits)
    }
}
