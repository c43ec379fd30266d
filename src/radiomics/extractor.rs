//! Takes one ROI through the steps, and does only what its columns need.

use super::columns::{Found, Wanted};
use super::filters::{self, Wavelets};
use super::prepare::{Cleaned, Normalising, is_large_enough, resegment};
use super::resample::{self, Resampling};
use super::texture::{Grey, Texture};
use super::volume::{all_finite, checked_count};
use super::{Class, Column, Filter, MAX_SIGMAS, Mask, Settings, Totals, Volume, first_order, shape};
use crate::numeric::refill;
use crate::{Progress, Result, require};
use std::ops::RangeInclusive;

pub(crate) const NOT_BUILT: &str = "this library was built only to score; supply the radiomics features by name";

/// In mm. Outside it, a column's name would need an exponent.
const SIGMAS: RangeInclusive<f64> = 1e-3..=1e3;

/// Settings, and the columns to compute with them.
#[derive(Clone, Debug, PartialEq)]
pub struct Extractor {
    settings: Settings,
    columns: Vec<Column>,
    /// Sorted, so that wavelets that share a pass follow each other.
    images: Vec<(Filter, Wanted)>,
}

/// What an ROI gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    /// One for each column. NaN is a missing value.
    pub values: Vec<f64>,
    /// pyradiomics would refuse the ROI, so all values are missing.
    pub is_too_small: bool,
}

/// How far from an ROI the image is read along each axis: both distances, added.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reach {
    pub mm: f64,
    pub voxels: usize,
    /// Where the reach passes an edge of the image, this many voxels at the opposite edge are read.
    pub wrapped: usize,
}

/// Memory that serves one ROI after another.
#[derive(Default)]
pub struct Workspace {
    original: Vec<f64>,
    filtered: Vec<f64>,
    buffers: filters::Buffers,
    first_order: first_order::Buffers,
    grey: Grey,
    texture: Texture,
}

impl Default for Extractor {
    /// pyradiomics' defaults: the 107 features of the original image.
    fn default() -> Self {
        Self::unchecked(Settings::default(), Column::all(Filter::Original).collect())
    }
}

impl Extractor {
    /// A column that is given twice counts once.
    pub fn new(settings: Settings, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let (mut all, mut sigmas) = (Vec::new(), Vec::new());
        for column in columns {
            match column.filter {
                Filter::Log(sigma) if !sigmas.contains(&sigma) => {
                    require!(SIGMAS.contains(&sigma), InvalidArgument, "a sigma is {sigma}; give {SIGMAS:?} mm");
                    require!(sigmas.len() < MAX_SIGMAS, LimitExceeded, "the limit is {MAX_SIGMAS} values of sigma");
                    sigmas.push(sigma);
                }
                Filter::Wavelet { axes, .. } => {
                    require!(
                        (axes == 2) == settings.flat_axis().is_some(),
                        InvalidArgument,
                        "{column} does not fit the setting force2D: a wavelet has two letters with it, and three without"
                    );
                }
                _ => {}
            }
            all.push(column);
        }
        Ok(Self::unchecked(settings, all))
    }

    fn unchecked(settings: Settings, mut columns: Vec<Column>) -> Self {
        let mut images: Vec<(Filter, Wanted)> = Vec::new();
        columns.retain(|column| {
            let at = images.partition_point(|image| image.0 < column.filter);
            if images.get(at).is_none_or(|image| image.0 != column.filter) {
                images.insert(at, (column.filter, Wanted::default()));
            }
            images[at].1.add(column)
        });
        Self { settings, columns, images }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Whether [`Volume::totals`] are used. They are the same for all ROIs of an image.
    pub fn needs_totals(&self) -> bool {
        let is_cropped = self.settings.spacing.is_some() || self.settings.pre_crop;
        self.settings.normalize || !is_cropped && self.images.iter().any(|image| filters::needs_peak(image.0))
    }

    /// For a caller that cannot keep the whole image.
    pub fn reach(&self) -> Reach {
        if let Some(spacing) = self.settings.spacing {
            return resample::reach(&self.settings, spacing);
        }
        if self.settings.pre_crop {
            return Reach { voxels: self.settings.pad_distance, ..Reach::default() };
        }
        self.images.iter().map(|image| filters::reach(image.0)).fold(Reach::default(), |a, b| Reach {
            mm: a.mm.max(b.mm),
            voxels: a.voxels.max(b.voxels),
            wrapped: a.wrapped.max(b.wrapped),
        })
    }

    /// Measures the ROI of a mask, which lies in the volume. Missing voxels count for its shape only.
    pub fn measure(&self, volume: &Volume, mask: &Mask, work: &mut Workspace, progress: Progress) -> Result<Features> {
        // The linker then drops all that follows from a library that only scores.
        require!(cfg!(feature = "parameters"), InvalidArgument, "{NOT_BUILT}");
        let (settings, mut values) = (&self.settings, Vec::new());
        refill(&mut values, self.columns.len(), f64::NAN)?;
        checked_count(mask.bounds.size())?;
        progress.report(0.0)?;

        mask.gather(volume.voxels, &mut work.original)?;
        let mut present = None;
        if !all_finite(&work.original) {
            present = Some(mask.filtered(&work.original, f64::is_finite)?);
            work.original.retain(|value| value.is_finite());
        }
        if work.original.is_empty() {
            return Ok(Features { values, is_too_small: true });
        }
        let mut volume = volume.clone();
        let filling = Totals::of_values(&work.original).mean;
        let mut cleaned = Cleaned { voxels: volume.voxels, filling, normalising: None };
        if settings.normalize {
            let mut totals = volume.totals()?;
            let normalising = Normalising::new(settings, &totals)?;
            work.original.iter_mut().for_each(|value| *value = normalising.of(*value));
            (totals.min, totals.max) = (normalising.of(totals.min), normalising.of(totals.max));
            (volume.totals, volume.integers, cleaned.normalising) = (Some(totals), None, Some(normalising));
        }
        volume.voxels = &cleaned;

        let mut outline = mask;
        let (block, moved, cropped);
        if let Some(resampling) = Resampling::new(settings, &volume, &mask.bounds)? {
            block = resampling.image(&volume, &mut work.buffers, progress.part(0.0..0.0))?;
            moved = resampling.mask(mask)?;
            (outline, present) = (&moved, present.map(|present| resampling.mask(&present)).transpose()?);
            volume = Volume::new(&block, block.extent.size(), resampling.spacing);
            present.as_ref().unwrap_or(outline).gather(&block, &mut work.original)?;
        } else if settings.spacing.is_some() || settings.pre_crop {
            (volume.extent, volume.totals) = (mask.bounds.grown([settings.pad_distance; 3], &volume.extent), None);
        }
        if !settings.range.is_empty() {
            let kept = resegment(settings, present.as_ref().unwrap_or(outline), &mut work.original)?;
            // pyradiomics takes the shape of what lies in the box around the kept voxels.
            cropped = outline.cropped(&kept.bounds)?;
            (outline, present) = (&cropped, Some(kept));
        }
        let inside = present.as_ref().unwrap_or(outline);
        let is_too_small = !is_large_enough(settings, inside);
        if !is_too_small {
            let outline = if settings.resegment_shape { inside } else { outline };
            self.compute(volume, outline, inside, work, &mut values, progress)?;
        }
        Ok(Features { values, is_too_small })
    }

    /// `outline` is the mask for the shape, and `mask` the one for the intensities.
    fn compute(
        &self,
        mut volume: Volume,
        outline: &Mask,
        mask: &Mask,
        work: &mut Workspace,
        values: &mut [f64],
        progress: Progress,
    ) -> Result<()> {
        let Workspace { original, filtered, buffers, first_order, grey, texture } = work;
        if self.images.iter().any(|image| filters::needs_peak(image.0)) {
            volume.totals = Some(volume.totals()?);
        }
        if self.images.iter().any(|image| image.1.has_texture()) {
            texture.lay_out(mask, self.settings.flat_axis())?;
        }
        let mut wavelets = Wavelets::new(self.settings.flat_axis());
        for (done, (filter, wanted)) in self.images.iter().enumerate() {
            let share = done as f64 / self.images.len() as f64;
            progress.report(share)?;
            let (mut found, progress) = (Found::NOTHING, progress.part(share..share));
            match *filter {
                Filter::Original => {}
                // pyradiomics leaves these columns out.
                Filter::Log(sigma) if !filters::fits_laplacian(&volume, sigma) => continue,
                Filter::Log(sigma) => filters::laplacian(&volume, mask, sigma, buffers, filtered, progress)?,
                Filter::Wavelet { high, .. } => wavelets.band(&volume, mask, high, buffers, filtered)?,
                Filter::Gradient => filters::gradient(&volume, mask, filtered)?,
                _ => filters::pointwise(*filter, &volume.totals()?, original, filtered)?,
            }
            let own = if *filter == Filter::Original { &*original } else { &*filtered };
            // An image of zeros has no logarithm or exponential.
            if !all_finite(own) {
                continue;
            }
            let totals = Totals::of_values(own);
            if wanted.has_texture() || wanted.any_of(Class::FirstOrder, &first_order::OF_LEVELS) {
                grey.bin(own, &totals, &self.settings, *filter)?;
            }
            if wanted.has(Class::FirstOrder) {
                let roi = first_order::Roi { values: own, totals, grey, voxel_volume: volume.spacing.iter().product() };
                found.set(Class::FirstOrder, &first_order::features(&roi, self.settings.shift, wanted, first_order)?);
            }
            if wanted.has_texture() {
                texture.features(grey, wanted, &mut found, progress)?;
            }
            if wanted.has(Class::Shape) {
                found.set(Class::Shape, &shape::features(outline, volume.spacing, wanted)?);
            }
            for (value, column) in values.iter_mut().zip(&self.columns).filter(|(_, column)| column.filter == *filter) {
                *value = found.get(column);
                require!(
                    !value.is_infinite(),
                    InvalidData,
                    "its values are too large for {column}; check the pixel type and the rescale"
                );
            }
        }
        Ok(())
    }
}
