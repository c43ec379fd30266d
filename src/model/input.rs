//! One patient's rows, on their way from the host's columns to what the methods see.

use super::population::Population;
use super::transform::Transform;
use crate::Result;
use crate::cohort::Patient;
use crate::limits::LARGEST;
use crate::method::Sample;
use crate::numeric::lanes::{load, padded, starts, store};
use crate::numeric::{make_room, set_len};
use crate::posterior::Request;
use fearless_simd::{Level, Simd, dispatch, prelude::*};

/// Progress is reported after about this many values.
const VALUES_BETWEEN_WATCHES: usize = 1 << 18;

/// It holds the ROIs that have at least one measurement. Its rows are padded to whole vectors.
#[derive(Default)]
pub struct Input {
    pub width: usize,
    /// Where each row stood among the patient's ROIs.
    pub measured: Vec<usize>,
    pub raw: Vec<f64>,
    /// Transformed, but not bounded.
    pub standard: Vec<f64>,
    /// Transformed and bounded.
    pub values: Vec<f64>,
    /// Empty if no value is missing.
    pub gaps: Vec<bool>,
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
}

impl Input {
    pub fn count(&self) -> usize {
        self.measured.len()
    }

    pub fn stride(&self) -> usize {
        padded(self.width)
    }

    /// Copies a patient's `count` rows in. It gives the (ROI, feature) of the first infinite value, if there is one.
    #[inline]
    pub fn gather(&mut self, patient: &Patient, count: usize, binding: &Binding) -> Result<Option<(usize, usize)>> {
        if self.width != binding.columns.len() {
            // The padding must be zeros, and it has moved.
            *self = Self { width: binding.columns.len(), ..Self::default() };
            make_room(&mut self.filling, super::filling::SCRATCH_PER_FEATURE * self.width)?;
        }
        let stride = self.stride();
        set_len(&mut self.raw, count * stride)?;
        make_room(&mut self.measured, count)?;
        make_room(&mut self.gaps, count * stride)?;
        let mut complete = true;
        for roi in 0..count {
            let source = &patient.features[roi * binding.column_count..][..binding.column_count];
            let row = &mut self.raw[self.measured.len() * stride..][..self.width];
            let mut ordinary = true;
            for (value, &column) in row.iter_mut().zip(&binding.columns) {
                *value = source[column];
                ordinary &= value.abs() <= LARGEST;
            }
            if !ordinary {
                if let Some(feature) = row.iter().position(|value| value.abs() > LARGEST) {
                    return Ok(Some((roi, feature)));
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
        set_len(&mut self.standard, self.raw.len())?;
        set_len(&mut self.values, self.raw.len())?;
        dispatch!(request.level, simd => self.standardise_with(simd, transform, request))
    }

    #[inline(always)]
    fn standardise_with<S: Simd>(&mut self, simd: S, transform: &Transform, request: &mut Request) -> Result<()> {
        let (stride, mut unwatched) = (self.stride(), 0);
        for row in 0..self.count() {
            let row = row * stride..(row + 1) * stride;
            let (standard, values) = (&mut self.standard[row.clone()], &mut self.values[row.clone()]);
            transform.apply(simd, &self.raw[row], standard);
            for at in starts(stride) {
                store(load(simd, standard, at).max(-transform.bound).min(transform.bound), values, at);
            }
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
        if !self.gaps.is_empty() {
            let stride = self.stride();
            population
                .fill((&mut self.values, &self.gaps, stride), None, &mut self.filling, &mut || request.watch(0.0))?;
            for ((standard, &value), _) in self.standard.iter_mut().zip(&self.values).zip(&self.gaps).filter(|x| *x.1) {
                *standard = value;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn sample(&self, level: Level) -> Sample<'_> {
        let Self { width, values, gaps, xyz_mm, .. } = self;
        Sample { count: self.count(), width: *width, values, gaps, xyz_mm, level }
    }
}

impl Binding {
    /// For a patient whose columns are the model's features, in order.
    pub fn identity(width: usize) -> Self {
        Self { column_count: width, columns: (0..width).collect() }
    }
}
