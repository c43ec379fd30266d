//! Scores every exam of a table, and gives the results in the order of its rows.

use super::{Detail, Engine, Flags, Scorer};
use crate::cohort::Patient;
use crate::limits::MAX_ROIS;
use crate::model::Model;
use crate::table::{Exams, Roles, Table};
use crate::{Progress, Result};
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
    /// Whether to fill in [`Scores::alone_risks`] and [`Scores::contributions`].
    pub explain: bool,
    /// Whether to fill in [`Scores::biopsy_values`].
    pub biopsy_values: bool,
}

/// A value for each row of the table, as [`super::Assessment`] defines it. What was not asked for is empty.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    pub labels: Vec<Option<bool>>,
    pub risks: Vec<f64>,
    pub expected_losses: Vec<f64>,
    pub risk_errors: Vec<f64>,
    pub flags: Vec<Flags>,
    pub most_probable: Vec<Option<bool>>,
    pub alone_risks: Vec<f64>,
    /// Rows × the card's features.
    pub contributions: Vec<f64>,
    pub biopsy_values: Vec<f64>,
    /// One for each exam, in order of appearance.
    pub exams: Vec<ExamScore>,
    /// The card's features that look to be in other units in some exam, in order.
    pub suspect_features: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct ExamScore {
    pub any_positive: f64,
    pub count_distribution: Vec<f64>,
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
    scorer.set_engine(options.engine);
    scorer.set_seed(options.seed);
    Ok(scorer)
}

/// With the feature `train`, a large job runs on the caller's rayon pool. The results do not depend on the threads,
/// and neither does the error, which is that of the first exam to fail.
pub fn score(model: &Arc<Model>, exams: &Exams, options: &Options, progress: Progress) -> Result<Scores> {
    // Only the separable method has a lower limit, and its cost doubles with each ROI.
    let is_slow = options.biopsy_values || model.max_rois() < MAX_ROIS;
    let count = if is_slow { BLOCKS } else { exams.table().len() / BLOCK_ROWS };
    let count = count.min(BLOCKS).min(exams.len()).max(1);
    let (next, done, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let run = |scorer: &mut Scorer, block: usize| {
        let range = exams.len() * block / count..exams.len() * (block + 1) / count;
        let mut scores = Scores::default();
        scores.reserve(range.clone().map(|exam| exams.rows(exam).len()).sum())?;
        for exam in range.take_while(|_| block < first_failure.load(Relaxed)) {
            scores.add(scorer, exams.patient(exam), options).map_err(|error| {
                first_failure.fetch_min(block, Relaxed);
                exams.locate(&error, exam)
            })?;
        }
        let share = (done.fetch_add(1, Relaxed) + 1) as f64 / count as f64;
        progress.report(share).inspect_err(|_| first_failure.store(0, Relaxed))?;
        Ok(scores)
    };
    let work = || {
        let mut scorer = scorer(model, options)?;
        let blocks = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&block| block < count);
        Ok(blocks.map(|block| (block, run(&mut scorer, block))).collect::<Vec<_>>())
    };
    let mut blocks: Vec<_> = on_threads(count, work)?.into_iter().flatten().collect();
    blocks.sort_by_key(|(block, _)| *block);
    let blocks = blocks.into_iter().map(|(_, scores)| scores).collect::<Result<Vec<Scores>>>()?;
    let order: Vec<usize> = (0..exams.len()).flat_map(|exam| exams.rows(exam)).copied().collect();
    Scores::merge(blocks, &order)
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

    /// Scores one more exam, and puts its ROIs after those already here.
    pub fn add(&mut self, scorer: &mut Scorer, patient: Patient, options: &Options) -> Result<()> {
        let assessment = scorer.score(patient, if options.whole { Detail::Whole } else { Detail::Flags })?;
        let count = assessment.roi_count();
        self.labels.extend(assessment.labels());
        self.risks.extend_from_slice(assessment.risks());
        self.expected_losses.extend(assessment.expected_losses());
        self.risk_errors.extend_from_slice(assessment.risk_errors());
        self.flags.extend_from_slice(assessment.flags());
        self.suspect_features.extend(assessment.suspect_feature());
        if options.whole {
            self.most_probable.extend(assessment.most_probable());
            let count_distribution = assessment.count_distribution().to_vec();
            self.exams.push(ExamScore { any_positive: assessment.any_positive(), count_distribution });
        }
        if options.explain {
            let explanation = scorer.explain(patient)?;
            self.alone_risks.extend(explanation.alone_risks);
            self.contributions.try_reserve(explanation.contributions.len())?;
            self.contributions.extend(explanation.contributions);
        }
        if options.biopsy_values {
            self.biopsy_values.extend(scorer.biopsy_values(patient, &(0..count).collect::<Vec<_>>())?);
        }
        Ok(())
    }

    /// `order` has the table's row for each ROI of the blocks.
    fn merge(mut blocks: Vec<Self>, order: &[usize]) -> Result<Self> {
        let mut suspect_features: Vec<usize> =
            blocks.iter().flat_map(|block| &block.suspect_features).copied().collect();
        suspect_features.sort_unstable();
        suspect_features.dedup();
        Ok(Self {
            labels: by_row(&mut blocks, order, |block| &mut block.labels)?,
            risks: by_row(&mut blocks, order, |block| &mut block.risks)?,
            expected_losses: by_row(&mut blocks, order, |block| &mut block.expected_losses)?,
            risk_errors: by_row(&mut blocks, order, |block| &mut block.risk_errors)?,
            flags: by_row(&mut blocks, order, |block| &mut block.flags)?,
            most_probable: by_row(&mut blocks, order, |block| &mut block.most_probable)?,
            alone_risks: by_row(&mut blocks, order, |block| &mut block.alone_risks)?,
            contributions: by_row(&mut blocks, order, |block| &mut block.contributions)?,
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
