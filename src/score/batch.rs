//! Scores every exam of a table, and gives the results in the order of its rows.

use super::{Detail, Engine, Flags, Scorer};
use crate::cohort::Patient;
use crate::limits::MAX_ROIS;
use crate::model::Model;
use crate::table::{Exams, Roles, Table};
use crate::{Error, ErrorKind, Progress, Result, require};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The exams are scored in at most this many runs, which threads take in turn.
const BLOCKS: usize = 256;
/// Fewer rows than this do not repay binding another scorer, unless each exam is slow.
const BLOCK_ROWS: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `None` is the model's own.
    pub alpha: Option<f64>,
    /// `None` is the model's own.
    pub prevalence: Option<f64>,
    pub engine: Engine,
    pub seed: u64,
    /// Whether to fill in [`Scores::most_probable`] and [`Scores::exams`].
    pub whole: bool,
    /// Whether to fill in [`Scores::intervals`].
    pub intervals: bool,
    /// Whether to fill in the parts of [`Scores`] that a [`super::Explanation`] has.
    pub explain: bool,
    /// Whether to fill in [`Scores::biopsy_values`].
    pub biopsy_values: bool,
}

/// A value for each row of the table, as [`super::Assessment`] defines it. What was not asked for is empty.
/// The rows of a refused exam, and those that enclose other ROIs, have NaN and no label.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    pub labels: Vec<Option<bool>>,
    pub risks: Vec<f64>,
    pub expected_losses: Vec<f64>,
    pub risk_errors: Vec<f64>,
    pub intervals: Vec<[f64; 2]>,
    pub flags: Vec<Flags>,
    pub most_probable: Vec<Option<bool>>,
    pub baselines: Vec<f64>,
    pub alone_risks: Vec<f64>,
    pub from_others: Vec<f64>,
    /// Rows × the card's features.
    pub contributions: Vec<f64>,
    /// The values that those are for.
    pub values: Vec<f64>,
    pub biopsy_values: Vec<f64>,
    /// One for each exam, in order of appearance.
    pub exams: Vec<ExamScore>,
    /// The card's features that look to be in other units in some exam, in order.
    pub suspect_features: Vec<usize>,
    /// Why exams have [`Flags::REFUSED`], in the order of the rows. Each has its row.
    pub refusals: Vec<Error>,
}

#[derive(Clone, Debug)]
pub struct ExamScore {
    pub any_positive: f64,
    /// From 0 to the number of ROIs that take part. All NaN unless each of them has a risk, since to count only the
    /// others would make the patient look healthier.
    pub count_distribution: Vec<f64>,
    pub expected_positives: f64,
}

/// The exams of a table, checked against a model.
pub fn exams<'a>(model: &Model, table: &'a Table, roles: &Roles) -> Result<Exams<'a>> {
    Exams::new(table, roles, &model.card().schema(), model.needs_coordinates())
}

/// A scorer for rows that hold the card's features in order.
pub fn scorer(model: &Arc<Model>, options: &Options) -> Result<Scorer> {
    let names: Vec<&str> = model.card().features.iter().map(|feature| feature.name.as_str()).collect();
    let mut scorer = Scorer::new(model.clone(), &names)?;
    options.alpha.map(|alpha| scorer.set_alpha(alpha)).transpose()?;
    options.prevalence.map(|prevalence| scorer.set_prevalence(prevalence)).transpose()?;
    require!(
        !options.intervals || model.has_intervals(),
        InvalidModel,
        "this model was trained by a release that gave no intervals; train it again to have them"
    );
    scorer.set_engine(options.engine);
    scorer.set_seed(options.seed);
    Ok(scorer)
}

/// With the feature `train`, a large job runs on the caller's rayon pool. The results do not depend on the threads.
/// An exam that cannot be scored is refused, and stops no other.
pub fn score(model: &Arc<Model>, exams: &Exams, options: &Options, progress: Progress) -> Result<Scores> {
    // Only the separable method has a lower limit, and its cost doubles with each ROI.
    let is_slow = options.biopsy_values || model.max_rois() < MAX_ROIS;
    let count = if is_slow { BLOCKS } else { exams.table().len() / BLOCK_ROWS };
    let count = count.min(BLOCKS).min(exams.len()).max(1);
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let run = |scorer: &mut Scorer, block: usize| {
        let range = exams.len() * block / count..exams.len() * (block + 1) / count;
        let scores = Scores::of_exams(scorer, exams, range, options)?;
        progress.report((done.fetch_add(1, Relaxed) + 1) as f64 / count as f64)?;
        Ok((block, scores))
    };
    let work = || {
        let mut scorer = scorer(model, options)?;
        let blocks = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&block| block < count);
        // After a failure, no thread starts another block.
        blocks
            .map(|block| run(&mut scorer, block))
            .collect::<Result<Vec<_>>>()
            .inspect_err(|_| next.store(count, Relaxed))
    };
    let mut blocks: Vec<_> = on_threads(count, work)?.into_iter().flatten().collect();
    blocks.sort_by_key(|(block, _)| *block);
    Scores::merge(blocks.into_iter().map(|(_, scores)| scores).collect(), exams)
}

/// The same on this thread, by a scorer from [`scorer`], whose progress callback can stop a long exam.
pub fn score_with(scorer: &mut Scorer, exams: &Exams, options: &Options) -> Result<Scores> {
    Scores::merge(vec![Scores::of_exams(scorer, exams, 0..exams.len(), options)?], exams)
}

/// How many of the exams were refused, in words. `None` if all were scored.
pub fn count_refused(exams: &Exams, scores: &Scores) -> Option<String> {
    scores.refusals.first()?;
    let count = (0..exams.len()).filter(|&exam| scores.flags[exams.rows(exam)[0]].contains(Flags::REFUSED)).count();
    Some(format!("refused {count} of {} exams, whose rows have no risk and the flag \"refused\"", exams.len()))
}

/// Runs `work` once for each thread, up to `most`.
fn on_threads<T: Send>(most: usize, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
    match most {
        #[cfg(feature = "train")]
        2.. => {
            use rayon::prelude::*;
            (0..most.min(rayon::current_num_threads())).into_par_iter().map(|_| work()).collect()
        }
        _ => Ok(vec![work()?]),
    }
}

impl Scores {
    fn reserve(&mut self, rows: usize) -> Result<()> {
        self.labels.try_reserve(rows)?;
        self.flags.try_reserve(rows)?;
        let numbers = [&mut self.risks, &mut self.expected_losses, &mut self.risk_errors];
        numbers.into_iter().try_for_each(|values| Ok(values.try_reserve(rows)?))
    }

    /// Within each exam, the rows that take part come first.
    fn of_exams(scorer: &mut Scorer, exams: &Exams, range: Range<usize>, options: &Options) -> Result<Self> {
        let (mut scores, width) = (Self::default(), scorer.column_count());
        scores.reserve(range.clone().map(|exam| exams.rows(exam).len()).sum())?;
        for exam in range {
            let (count, start) = (exams.scored_rows(exam).len(), scores.risks.len());
            let mut is_refused = exams.is_refused(exam);
            if !is_refused
                && count > 0
                && let Err(error) = scores.add(scorer, exams.patient(exam), options)
            {
                if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::OutOfMemory) {
                    return Err(error);
                }
                scores.refusals.push(exams.locate(error, exam));
                is_refused = true;
            }
            if options.whole && (is_refused || count == 0) {
                let count_distribution = vec![f64::NAN; count + 1];
                scores.exams.push(ExamScore {
                    any_positive: f64::NAN,
                    count_distribution,
                    expected_positives: f64::NAN,
                });
            }
            let flags = if is_refused { Flags::REFUSED } else { Flags::default() };
            scores.pad(start + exams.rows(exam).len(), flags, width, options);
        }
        Ok(scores)
    }

    /// Adds rows with no result, until there are `rows`.
    fn pad(&mut self, rows: usize, flags: Flags, width: usize, options: &Options) {
        if rows == self.risks.len() {
            return;
        }
        let if_asked = |is_asked: bool| if is_asked { rows } else { 0 };
        self.labels.resize(rows, None);
        self.flags.resize(rows, flags);
        self.intervals.resize(if_asked(options.intervals), [f64::NAN; 2]);
        self.most_probable.resize(if_asked(options.whole), None);
        for (values, count) in [
            (&mut self.risks, rows),
            (&mut self.expected_losses, rows),
            (&mut self.risk_errors, rows),
            (&mut self.baselines, if_asked(options.explain)),
            (&mut self.from_others, if_asked(options.explain)),
            (&mut self.alone_risks, if_asked(options.explain)),
            (&mut self.contributions, if_asked(options.explain) * width),
            (&mut self.values, if_asked(options.explain) * width),
            (&mut self.biopsy_values, if_asked(options.biopsy_values)),
        ] {
            values.resize(count, f64::NAN);
        }
    }

    /// Scores one more exam, and puts its ROIs after those already here. If it is refused, nothing is added.
    pub fn add(&mut self, scorer: &mut Scorer, patient: Patient, options: &Options) -> Result<()> {
        let rois = || (0..patient.features.len() / scorer.column_count()).collect::<Vec<_>>();
        let biopsy_values =
            options.biopsy_values.then(rois).map(|rois| scorer.biopsy_values(patient, &rois)).transpose()?;
        let explanation = options.explain.then(|| scorer.explain(patient)).transpose()?;
        let assessment = scorer.score(patient, if options.whole { Detail::Whole } else { Detail::Flags })?;
        self.labels.extend(assessment.labels());
        self.risks.extend_from_slice(assessment.risks());
        self.expected_losses.extend(assessment.expected_losses());
        self.risk_errors.extend_from_slice(assessment.risk_errors());
        self.flags.extend_from_slice(assessment.flags());
        self.intervals.extend(assessment.intervals().iter().filter(|_| options.intervals));
        self.suspect_features.extend(assessment.suspect_feature());
        self.biopsy_values.extend(biopsy_values.into_iter().flatten());
        if options.whole {
            self.most_probable.extend(assessment.most_probable());
            let expected_positives: f64 = assessment.risks().iter().sum();
            let mut count_distribution = assessment.count_distribution().to_vec();
            if expected_positives.is_nan() {
                count_distribution.fill(f64::NAN);
            }
            self.exams.push(ExamScore {
                any_positive: assessment.any_positive(),
                count_distribution,
                expected_positives,
            });
        }
        if let Some(explanation) = explanation {
            self.baselines.extend(explanation.baselines);
            self.from_others.extend(explanation.from_others);
            self.alone_risks.extend(explanation.alone_risks);
            self.contributions.try_reserve(explanation.contributions.len())?;
            self.values.try_reserve(explanation.contributions.len())?;
            self.contributions.extend(explanation.contributions);
            for row in patient.features.chunks_exact(scorer.column_count()) {
                self.values.extend(scorer.feature_columns().iter().map(|&column| row[column]));
            }
        }
        Ok(())
    }

    /// `blocks` hold all the exams, in order.
    fn merge(mut blocks: Vec<Self>, exams: &Exams) -> Result<Self> {
        let mut order = Vec::with_capacity(exams.table().len());
        for exam in 0..exams.len() {
            order.extend_from_slice(exams.scored_rows(exam));
            if exams.scored_rows(exam).len() < exams.rows(exam).len() {
                order.extend(exams.enclosing_rows(exam));
            }
        }
        let order = &order;
        let mut suspect_features: Vec<usize> =
            blocks.iter().flat_map(|block| &block.suspect_features).copied().collect();
        suspect_features.sort_unstable();
        suspect_features.dedup();
        let mut refusals = exams.faults.clone();
        blocks.iter_mut().for_each(|block| refusals.append(&mut block.refusals));
        refusals.sort_by_key(Error::roi);
        Ok(Self {
            refusals,
            labels: by_row(&mut blocks, order, |block| &mut block.labels)?,
            risks: by_row(&mut blocks, order, |block| &mut block.risks)?,
            expected_losses: by_row(&mut blocks, order, |block| &mut block.expected_losses)?,
            risk_errors: by_row(&mut blocks, order, |block| &mut block.risk_errors)?,
            flags: by_row(&mut blocks, order, |block| &mut block.flags)?,
            most_probable: by_row(&mut blocks, order, |block| &mut block.most_probable)?,
            intervals: by_row(&mut blocks, order, |block| &mut block.intervals)?,
            baselines: by_row(&mut blocks, order, |block| &mut block.baselines)?,
            from_others: by_row(&mut blocks, order, |block| &mut block.from_others)?,
            alone_risks: by_row(&mut blocks, order, |block| &mut block.alone_risks)?,
            contributions: by_row(&mut blocks, order, |block| &mut block.contributions)?,
            values: by_row(&mut blocks, order, |block| &mut block.values)?,
            biopsy_values: by_row(&mut blocks, order, |block| &mut block.biopsy_values)?,
            exams: blocks.into_iter().flat_map(|block| block.exams).collect(),
            suspect_features,
        })
    }
}

/// Moves one field of the blocks into the order of the table's rows.
fn by_row<T: Copy + Default>(
    blocks: &mut [Scores],
    order: &[usize],
    field: fn(&mut Scores) -> &mut Vec<T>,
) -> Result<Vec<T>> {
    let total: usize = blocks.iter_mut().map(|block| field(block).len()).sum();
    let (mut merged, mut rows) = (Vec::new(), order.iter());
    merged.try_reserve_exact(total)?;
    merged.resize(total, T::default());
    let width = (total / order.len().max(1)).max(1);
    for block in blocks {
        for (values, row) in std::mem::take(field(block)).chunks_exact(width).zip(&mut rows) {
            merged[row * width..][..width].copy_from_slice(values);
        }
    }
    Ok(merged)
}
