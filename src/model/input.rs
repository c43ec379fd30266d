//! One patient's rows, on their way from the host's columns to what the methods see.
//!
//! The methods see columns: each feature that is a number, and then a 0 or 1 for each level of each category.

use super::transform::Transform;
use crate::Result;
use crate::cohort::{Patient, is_level};
use crate::guard::Rows;
use crate::limits::LARGEST;
use crate::method::Sample;
use crate::method::population::{Gappy, Population, SCRATCH_PER_FEATURE};
use crate::numeric::lanes::{dispatch, padded};
use crate::numeric::{make_room, set_len};
use crate::posterior::Request;
use fearless_simd::{Level, Simd};

/// Progress is reported after about this many values.
const VALUES_BETWEEN_WATCHES: usize = 1 << 18;

/// It holds the ROIs that have at least one measurement. Its rows are padded to whole vectors.
#[derive(Default)]
pub struct Input {
    pub width: usize,
    /// Where each row stood among the patient's ROIs.
    pub measured: Vec<usize>,
    pub raw: Vec<f64>,
    /// Transformed.
    pub values: Vec<f64>,
    /// Empty if no value is missing.
    pub gaps: Vec<bool>,
    /// The patient's ROIs that have a level which training never saw.
    pub unseen: Vec<usize>,
    /// For each row, whether it is scored apart from the others; empty if none is.
    pub apart: Vec<bool>,
    pub xyz_mm: Vec<f64>,
    /// Empty if no label is known.
    pub known: Vec<Option<bool>>,
    filling: Vec<f64>,
}

/// Where each of a model's features lies among the columns of a patient.
#[derive(Clone, Debug)]
pub struct Binding {
    pub column_count: usize,
    pub columns: Vec<usize>,
    /// For each category, which are the last features: the values of its levels.
    pub categories: Vec<Vec<f64>>,
}

/// A value that cannot be read: an infinite number, or a category's value that is no level.
pub struct Fault {
    pub roi: usize,
    pub feature: usize,
}

impl Binding {
    pub fn numbers(&self) -> usize {
        self.columns.len() - self.categories.len()
    }

    /// How many columns the methods see.
    #[inline]
    pub fn width(&self) -> usize {
        self.numbers() + self.categories.iter().map(Vec::len).sum::<usize>()
    }
}

impl Input {
    pub fn count(&self) -> usize {
        self.measured.len()
    }

    pub fn stride(&self) -> usize {
        padded(self.width)
    }

    /// Copies a patient's rows in, up to the first fault.
    #[inline]
    pub fn gather(&mut self, patient: &Patient, binding: &Binding) -> Result<Option<Fault>> {
        if self.width != binding.width() {
            // The padding must be zeros, and it has moved.
            *self = Self { width: binding.width(), ..Self::default() };
            make_room(&mut self.filling, SCRATCH_PER_FEATURE * self.width)?;
        }
        let (count, stride) = (patient.features.len() / binding.column_count, self.stride());
        let (numbers, categories) = binding.columns.split_at(binding.numbers());
        set_len(&mut self.raw, count * stride)?;
        make_room(&mut self.measured, count)?;
        make_room(&mut self.gaps, count * stride)?;
        make_room(&mut self.unseen, count)?;
        make_room(&mut self.apart, count)?;
        let mut complete = true;
        for (roi, source) in patient.features.chunks_exact(binding.column_count).enumerate() {
            let row = &mut self.raw[self.measured.len() * stride..][..self.width];
            let mut ordinary = true;
            for (value, &column) in row.iter_mut().zip(numbers) {
                *value = source[column];
                ordinary &= value.abs() <= LARGEST;
            }
            let mut start = numbers.len();
            for (category, (&column, levels)) in categories.iter().zip(&binding.categories).enumerate() {
                let (value, indicators) = (source[column], &mut row[start..start + levels.len()]);
                start += levels.len();
                if levels.contains(&value) {
                    indicators
                        .iter_mut()
                        .zip(levels)
                        .for_each(|(indicator, &level)| *indicator = f64::from(level == value));
                    continue;
                } else if !value.is_nan() && !is_level(value) {
                    return Ok(Some(Fault { roi, feature: numbers.len() + category }));
                } else if !value.is_nan() && self.unseen.last() != Some(&roi) {
                    self.unseen.push(roi);
                }
                indicators.fill(f64::NAN);
                ordinary = false;
            }
            if !ordinary {
                if let Some(feature) = row.iter().position(|value| value.abs() > LARGEST) {
                    return Ok(Some(Fault { roi, feature }));
                } else if row.iter().all(|value| value.is_nan()) {
                    continue;
                }
                complete = false;
            }
            self.measured.push(roi);
        }
        self.raw.truncate(self.measured.len() * stride);
        if !complete {
            self.gaps.extend(self.raw.iter().map(|value| value.is_nan()));
        }
        make_room(&mut self.known, count)?;
        if self.measured.iter().any(|&roi| patient.known.get(roi).is_some_and(Option::is_some)) {
            self.known.extend(self.measured.iter().map(|&roi| patient.known[roi]));
        }
        self.xyz_mm.clear();
        if let Some(xyz) = patient.xyz_mm {
            self.xyz_mm.try_reserve(xyz.len())?;
            self.measured.iter().for_each(|&roi| self.xyz_mm.extend_from_slice(&xyz[3 * roi..3 * roi + 3]));
        }
        Ok(None)
    }

    /// Transforms the gathered rows. What stands in the gaps is meaningless until they are filled.
    #[inline]
    pub fn standardise(&mut self, transform: &Transform, request: &mut Request) -> Result<()> {
        set_len(&mut self.values, self.raw.len())?;
        dispatch!(request.level, simd => self.standardise_with(simd, transform, request))
    }

    #[inline(always)]
    fn standardise_with<S: Simd>(&mut self, simd: S, transform: &Transform, request: &mut Request) -> Result<()> {
        let (stride, mut unwatched) = (self.stride(), 0);
        for row in 0..self.count() {
            let row = row * stride..(row + 1) * stride;
            transform.apply(simd, &self.raw[row.clone()], &mut self.values[row]);
            unwatched += stride;
            if unwatched > VALUES_BETWEEN_WATCHES {
                unwatched = 0;
                request.watch(0.0)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn fill(&mut self, population: &Population, request: &mut Request) -> Result<()> {
        if self.gaps.is_empty() {
            return Ok(());
        }
        let rows = Gappy { stride: self.stride(), values: &mut self.values, gaps: &self.gaps, apart: &self.apart };
        population.fill(rows, None, &mut self.filling, &mut || request.watch(0.0))
    }

    #[inline]
    pub fn sample<'a>(&'a self, population: &'a Population, level: Level) -> Sample<'a> {
        let Self { width, values, raw, gaps, xyz_mm, .. } = self;
        Sample { count: self.count(), width: *width, values, raw, gaps, xyz_mm, population, level }
    }

    #[inline]
    pub fn rows(&self, level: Level) -> Rows<'_> {
        let Self { raw, values, xyz_mm, .. } = self;
        Rows { count: self.count(), stride: self.stride(), raw, standard: values, xyz_mm, level }
    }
}
