//! A labelled cohort, with its rows grouped by exam.

use super::Patient;
use crate::limits::{LARGEST, MAX_LEVELS, MAX_ROIS, MAX_TRAINING_ROWS, MAX_WIDE_FEATURES};
use crate::{Error, ErrorKind, Result, require};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

/// What the numbers of a cohort mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub features: Vec<String>,
    /// For each feature, the names of its levels. A number has none.
    pub levels: Vec<Vec<String>>,
    /// The features that the user named, which training keeps even if they look like the label.
    pub insisted: Vec<String>,
    /// The negative class and the positive one, spelled as in the table.
    pub classes: [String; 2],
    /// The feature extractor's settings, such as a bin width, by name.
    pub extractor_settings: Vec<(String, String)>,
}

impl Schema {
    /// Numbers only, the classes `0` and `1`, and no extractor settings.
    pub fn new(features: Vec<String>) -> Self {
        let levels = vec![Vec::new(); features.len()];
        Self {
            features,
            levels,
            insisted: Vec::new(),
            classes: ["0".into(), "1".into()],
            extractor_settings: Vec::new(),
        }
    }
}

/// Unchecked rows in any order. Identifiers are arbitrary numbers.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Rows × features, row by row. NaN is a missing value, and a category holds the [`super::level`] of a name.
    pub values: Vec<f64>,
    /// Rows × 3, in mm.
    pub xyz_mm: Option<Vec<f64>>,
    pub labels: Vec<Option<bool>>,
    pub patients: Vec<usize>,
    /// The exam within the patient. Without it each patient has one.
    pub exams: Option<Vec<usize>>,
    /// What a fold must not split, such as the site. Without it, the patient.
    pub groups: Option<Vec<usize>>,
}

/// The ROIs that are scored together.
#[derive(Clone, Debug)]
pub struct Exam {
    pub rows: Range<usize>,
    pub patient: usize,
    pub group: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub patients: usize,
    pub exams: usize,
    pub rois: usize,
    pub positives: usize,
    /// Rows left out because they had no label.
    pub unlabelled: usize,
    /// Rows left out because every feature was missing.
    pub unmeasured: usize,
    /// The most ROIs in one exam.
    pub most_rois: usize,
}

#[derive(Clone, Debug)]
pub struct Cohort {
    schema: Arc<Schema>,
    values: Vec<f64>,
    xyz_mm: Option<Vec<f64>>,
    labels: Vec<bool>,
    source_rows: Vec<usize>,
    exams: Vec<Exam>,
    unlabelled: usize,
    unmeasured: usize,
}

impl Cohort {
    /// Checks the rows, and leaves out those with no label or no measurement.
    pub fn new(schema: Schema, rows: Rows) -> Result<Self> {
        rows.check(&schema)?;
        let width = schema.features.len();
        let (mut unlabelled, mut unmeasured) = (0, 0);
        let (mut exam_index, mut group_of) = (HashMap::new(), HashMap::new());
        let mut members: Vec<(usize, usize, Vec<usize>)> = Vec::new();
        for (row, values) in rows.values.chunks_exact(width).enumerate() {
            if rows.labels[row].is_none() {
                unlabelled += 1;
            } else if values.iter().all(|value| value.is_nan()) {
                unmeasured += 1;
            } else {
                let patient = rows.patients[row];
                let group = rows.groups.as_ref().map_or(patient, |groups| groups[row]);
                if *group_of.entry(patient).or_insert(group) != group {
                    let message = "a patient lies in two groups, so a fold would split them; give each patient one";
                    return Err(Error::new(ErrorKind::InvalidData, message).at_roi(row));
                }
                let key = (patient, rows.exams.as_ref().map_or(0, |exams| exams[row]));
                let index = *exam_index.entry(key).or_insert(members.len());
                if index == members.len() {
                    members.push((patient, group, Vec::new()));
                }
                members[index].2.push(row);
            }
        }
        require!(!members.is_empty(), InvalidData, "no row has both a label and a measurement; fill in the labels");
        let most = members.iter().map(|exam| exam.2.len()).max().unwrap_or(0);
        require!(most <= MAX_ROIS, LimitExceeded, "an exam has {most} ROIs, and the limit is {MAX_ROIS}");
        let ungrouped = Self {
            schema: Arc::new(schema),
            source_rows: (0..rows.labels.len()).collect(),
            labels: rows.labels.iter().map(|label| *label == Some(true)).collect(),
            values: rows.values,
            xyz_mm: rows.xyz_mm,
            exams: Vec::new(),
            unlabelled,
            unmeasured,
        };
        Ok(ungrouped.gather(members))
    }

    /// A cohort of exams given as (patient, group, rows of this cohort).
    pub fn gather<R: IntoIterator<Item = usize>>(&self, exams: impl IntoIterator<Item = (usize, usize, R)>) -> Self {
        let (mut rows, mut gathered) = (Vec::new(), Vec::new());
        for (patient, group, own) in exams {
            let start = rows.len();
            rows.extend(own);
            gathered.push(Exam { rows: start..rows.len(), patient, group });
        }
        Self {
            schema: self.schema.clone(),
            values: pick(&self.values, self.width(), &rows),
            xyz_mm: self.xyz_mm.as_ref().map(|xyz| pick(xyz, 3, &rows)),
            labels: pick(&self.labels, 1, &rows),
            source_rows: pick(&self.source_rows, 1, &rows),
            exams: gathered,
            ..*self
        }
    }

    /// The exams for which `keep` holds.
    pub fn subset(&self, keep: impl Fn(&Exam) -> bool) -> Self {
        self.gather(self.exams.iter().filter(|exam| keep(exam)).map(|e| (e.patient, e.group, e.rows.clone())))
    }

    /// The same ROIs with other features, which are numbers: `values` is ROIs × `features`.
    pub fn with_values(&self, features: Vec<String>, values: Vec<f64>) -> Self {
        let (classes, extractor_settings) = (self.schema.classes.clone(), self.schema.extractor_settings.clone());
        self.with_schema(Schema { classes, extractor_settings, ..Schema::new(features) }, values)
    }

    /// The same ROIs, with `values` for the features of another schema.
    pub fn with_schema(&self, schema: Schema, values: Vec<f64>) -> Self {
        assert_eq!(values.len(), schema.features.len() * self.len());
        Self {
            schema: Arc::new(schema),
            values,
            xyz_mm: self.xyz_mm.clone(),
            labels: self.labels.clone(),
            source_rows: self.source_rows.clone(),
            exams: self.exams.clone(),
            ..*self
        }
    }

    /// The same ROIs with only the features at `columns`.
    pub fn with_features(&self, columns: &[usize]) -> Self {
        let mut values = Vec::with_capacity(self.len() * columns.len());
        values.extend(self.rows().flat_map(|row| columns.iter().map(|&column| row[column])));
        let Schema { features, levels, insisted, classes, extractor_settings } = &*self.schema;
        let schema = Schema {
            features: pick(features, 1, columns),
            levels: pick(levels, 1, columns),
            insisted: insisted.clone(),
            classes: classes.clone(),
            extractor_settings: extractor_settings.clone(),
        };
        self.with_schema(schema, values)
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of ROIs.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.schema.features.len()
    }

    /// ROIs × features, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    #[cfg(feature = "train")]
    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width()..][..self.width()]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width())
    }

    /// The values of one feature that are not missing.
    pub fn measured(&self, feature: usize) -> Vec<f64> {
        self.rows().map(|row| row[feature]).filter(|value| !value.is_nan()).collect()
    }

    pub fn xyz_mm(&self) -> Option<&[f64]> {
        self.xyz_mm.as_deref()
    }

    pub fn labels(&self) -> &[bool] {
        &self.labels
    }

    /// Where each ROI stood in the [`Rows`] that the cohort was made from.
    pub fn source_rows(&self) -> &[usize] {
        &self.source_rows
    }

    pub fn exams(&self) -> &[Exam] {
        &self.exams
    }

    /// One exam, as a scorer takes it.
    pub fn patient(&self, exam: &Exam) -> Patient<'_> {
        let Range { start, end } = exam.rows;
        Patient {
            features: &self.values[start * self.width()..end * self.width()],
            xyz_mm: self.xyz_mm.as_ref().map(|xyz| &xyz[3 * start..3 * end]),
            known: &[],
        }
    }

    pub fn positives(&self) -> usize {
        self.labels.iter().filter(|label| **label).count()
    }

    pub fn prevalence(&self) -> f64 {
        self.positives() as f64 / self.len() as f64
    }

    pub fn counts(&self) -> Counts {
        Counts {
            patients: self.exams.iter().map(|exam| exam.patient).collect::<HashSet<_>>().len(),
            exams: self.exams.len(),
            rois: self.len(),
            positives: self.positives(),
            unlabelled: self.unlabelled,
            unmeasured: self.unmeasured,
            most_rois: self.exams.iter().map(|exam| exam.rows.len()).max().unwrap_or(0),
        }
    }
}

fn pick<T: Clone>(values: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    let mut picked = Vec::with_capacity(rows.len() * width);
    rows.iter().for_each(|row| picked.extend_from_slice(&values[row * width..][..width]));
    picked
}

impl Rows {
    fn check(&self, schema: &Schema) -> Result<()> {
        let (count, width) = (self.labels.len(), schema.features.len());
        require!(width > 0, InvalidData, "there are no features; add at least one numeric column");
        require!(width <= MAX_WIDE_FEATURES, LimitExceeded, "{width} features, and the limit is {MAX_WIDE_FEATURES}");
        require!(count <= MAX_TRAINING_ROWS, LimitExceeded, "{count} rows, and the limit is {MAX_TRAINING_ROWS}");
        let identifiers = [Some(&self.patients), self.exams.as_ref(), self.groups.as_ref()];
        require!(
            self.values.len() == count * width
                && schema.levels.len() == width
                && self.xyz_mm.as_ref().is_none_or(|xyz| xyz.len() == 3 * count)
                && identifiers.into_iter().flatten().all(|ids| ids.len() == count),
            InvalidArgument,
            "the features, coordinates and identifiers must each have {count} rows, as the labels do"
        );
        let mut seen = HashSet::new();
        for name in &schema.features {
            require!(seen.insert(name.to_lowercase()), ColumnMismatch, "two features are named {name:?}; rename one");
        }
        for (name, levels) in schema.features.iter().zip(&schema.levels) {
            let distinct: HashSet<u64> = levels.iter().map(|name| super::level(name).to_bits()).collect();
            require!(
                distinct.len() == levels.len(),
                InvalidData,
                "two levels of {name:?} cannot be told apart; rename one"
            );
            require!(
                levels.len() <= MAX_LEVELS,
                LimitExceeded,
                "{name:?} has {} levels, and the limit is {MAX_LEVELS}; merge the rare ones",
                levels.len()
            );
        }
        for (feature, name) in schema.features.iter().enumerate().filter(|(at, _)| !schema.levels[*at].is_empty()) {
            let mut values = self.values.iter().skip(feature).step_by(width);
            if let Some(row) = values.position(|&value| !value.is_nan() && !super::is_level(value)) {
                let message =
                    format!("feature {name:?} is a category, and was given a number; give a level by its name");
                return Err(Error::new(ErrorKind::InvalidData, message).at_roi(row).at_feature(name));
            }
        }
        if let Some(at) = self.values.iter().position(|value| value.abs() > LARGEST) {
            let name = &schema.features[at % width];
            let message = format!("feature {name:?} is infinite or beyond 1e100; correct it, or leave it empty");
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(at / width).at_feature(name));
        }
        let mut coordinates = self.xyz_mm.iter().flatten().enumerate();
        if let Some((at, _)) =
            coordinates.find(|(at, value)| (value.is_nan() || value.abs() > LARGEST) && self.labels[at / 3].is_some())
        {
            let message = "a coordinate is missing or infinite; give x, y and z for every ROI, or for none";
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(at / 3));
        }
        Ok(())
    }
}
