//! The descriptions of ROIs that the learners see. They are made by the code that makes them in scoring.

use super::encode;
use crate::Result;
use crate::cohort::{Cohort, Parts, distance, spread_evenly};
use crate::method::NARROW;
use crate::method::field::context::{Context, Surroundings};
use crate::method::field::encoding::Encoding;
use crate::method::view::View;
use crate::model::input::Input;
use crate::numeric::lanes::{Padded, dispatch, padded};
use crate::numeric::linalg::principal_axes;
use crate::numeric::logistic::Row;
use crate::numeric::summary::quantile;
use crate::posterior::Request;
use crate::train::prepared::{Column, Prepared};
use nalgebra::DMatrix;
use std::ops::Range;

/// The context of a wide table is that of so many principal axes.
const CONTEXT_AXES: usize = 10;
/// More ROIs than this add nothing to principal axes, or to a median.
const MOST_SAMPLED: usize = 5_000;

/// All that turns a patient into descriptions.
pub struct Basis {
    pub encoding: Encoding,
    pub context: Context,
    /// For each encoded column. A mark counts as a binary column, of a feature of its own.
    pub columns: Vec<Column>,
    /// Whether training can say what other ROIs mean.
    has_context: bool,
}

/// The training ROIs: those of the whole exams, and then of their parts.
pub struct Design {
    pub width: usize,
    pub descriptions: Vec<f64>,
    pub rows: Vec<Row>,
    pub whole_rois: usize,
}

/// The median distance from an ROI to its nearest neighbour, if some have one apart from them.
pub fn spacing(cohort: &Cohort) -> Option<f64> {
    let (xyz, share) = (cohort.xyz_mm()?, MOST_SAMPLED as f64 / cohort.len() as f64);
    let several = cohort.exams().iter().flat_map(|exam| exam.rows.clone().map(move |row| (row, exam)));
    let nearest = several.filter(|(row, _)| spread_evenly(*row) < share).filter_map(|(row, exam)| {
        exam.rows.clone().map(|other| distance(xyz, row, other)).filter(|&apart| apart > 0.0).reduce(f64::min)
    });
    Some(quantile(&mut nearest.collect::<Vec<_>>(), 0.5)).filter(|spacing| spacing.is_finite())
}

/// At most `rank` principal axes of some `columns` of `rows`, which are `width` long. Their mean variance is 1.
pub fn axes(rows: &[f64], width: usize, columns: &[usize], rank: usize) -> Result<Vec<Padded>> {
    let count = rows.len() / width;
    let sampled: Vec<usize> =
        (0..count).filter(|&row| spread_evenly(row) < MOST_SAMPLED as f64 / count as f64).collect();
    let samples =
        DMatrix::from_fn(columns.len(), sampled.len(), |column, row| rows[sampled[row] * width + columns[column]]);
    let (variances, axes) = principal_axes(&samples, rank)?;
    let axes = axes * (variances.len() as f64 / variances.iter().sum::<f64>().max(f64::EPSILON)).sqrt();
    Ok(axes
        .column_iter()
        .map(|axis| Padded::scattered(width, columns.iter().copied().zip(axis.iter().copied())))
        .collect())
}

impl Basis {
    /// One that describes each ROI by its own columns only.
    pub fn without_context(prepared: &Prepared) -> Self {
        let (encoding, mut columns) = (encode::fit(prepared), prepared.columns.clone());
        let mark = |&(column, _): &(usize, f64)| Column {
            feature: usize::MAX - column,
            is_binary: true,
            ..prepared.columns[column]
        };
        columns.extend(encoding.marks.iter().map(mark));
        Self {
            encoding,
            context: Context { view: View::Columns(vec![0]), spacing_mm: None },
            columns,
            has_context: false,
        }
    }

    pub fn fit(prepared: &Prepared, spacing_mm: Option<f64>) -> Result<Self> {
        let basis = Self::without_context(prepared);
        let (varying, width) = (basis.varying(), basis.columns.len());
        let has_context = !varying.is_empty() && prepared.source.counts().most_rois > 1;
        let mut view = basis.context.view.clone();
        if has_context && varying.len() <= NARROW {
            view = View::All.among(&varying, width);
        } else if has_context {
            let rows = basis.describe(prepared, &prepared.source.thinned(MOST_SAMPLED))?;
            let axes = axes(&rows, basis.description_len(), &varying, CONTEXT_AXES)?;
            view = View::Axes(axes.iter().map(|axis| axis[..width].iter().copied().collect()).collect());
        }
        Ok(Self { context: Context { view, spacing_mm }, has_context, ..basis })
    }

    /// The encoded columns that differ between the ROIs of a patient.
    pub fn varying(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| !self.columns[column].is_per_patient).collect()
    }

    pub fn description_len(&self) -> usize {
        self.context.description_len(self.columns.len())
    }

    /// Where a description has the ROI's difference from the others, and then each kind of their mean.
    pub fn context_blocks(&self) -> Vec<Range<usize>> {
        let (own, viewed) = (padded(self.columns.len()), self.context.view.width(self.columns.len()));
        let blocks = 0..if self.has_context { 1 + self.context.kinds() } else { 0 };
        blocks.map(|block| own + block * padded(viewed)).map(|start| start..start + viewed).collect()
    }

    /// A description for each ROI. That of one with nothing measured is all zeros, like an average one's.
    pub fn describe(&self, prepared: &Prepared, cohort: &Cohort) -> Result<Vec<f64>> {
        let (Prepared { predictor, binding, .. }, request) = (prepared, &mut Request::default());
        let (length, stride) = (self.description_len(), padded(self.columns.len()));
        let mut descriptions = vec![0.0; cohort.len() * length];
        let (mut input, mut encoded, mut surroundings) = (Input::default(), Vec::new(), Surroundings::default());
        for exam in cohort.exams() {
            predictor.load(&cohort.patient(exam), binding, &mut input, request)?;
            let sample = input.sample(&predictor.population, request.level);
            encoded.resize(sample.count * stride, 0.0);
            dispatch!(request.level, simd => {
                for (roi, row) in encoded.chunks_exact_mut(stride).enumerate() {
                    self.encoding.write(simd, &sample, roi, row);
                }
                self.context.survey(simd, &encoded, stride, self.context.places(sample.xyz_mm), &mut surroundings)?;
                for (at, (row, roi)) in encoded.chunks_exact(stride).zip(&input.measured).enumerate() {
                    let description = &mut descriptions[(exam.rows.start + roi) * length..][..length];
                    self.context.describe(simd, row, surroundings.means(at), description);
                }
                Ok::<(), crate::Error>(())
            })?;
        }
        Ok(descriptions)
    }
}

impl Design {
    pub fn for_training(prepared: &Prepared, basis: &Basis, cohort: &Cohort, seed: u64) -> Result<Self> {
        let Parts { exams, weights, whole_rois, .. } = cohort.with_parts(cohort, seed);
        let (offset, mut rows) = (prepared.predictor.log_odds(), Vec::new());
        for (exam, weight) in exams.exams().iter().zip(weights) {
            rows.extend(exams.labels()[exam.rows.clone()].iter().map(|&label| Row {
                label,
                weight,
                offset,
                cluster: exam.patient,
            }));
        }
        Ok(Self { width: basis.description_len(), descriptions: basis.describe(prepared, &exams)?, rows, whole_rois })
    }
}
