//! Applies a model to one patient at a time: column binding, checks, the decision and explanations.

mod assessment;
pub mod batch;
mod biopsy;
mod explain;
mod flags;
mod refusal;
pub(crate) mod words;

pub use crate::metrics::is_positive;
pub use crate::posterior::Engine;
pub use assessment::Assessment;
pub use explain::Explanation;
pub use flags::Flags;
pub use words::{is_settled, risk_text};

use crate::cohort::Patient;
use crate::guard::{Screen, Suspicions};
use crate::limits::{LARGEST, MAX_ROIS};
use crate::model::Model;
use crate::model::input::Binding;
use crate::model::predictor::{Outliers, Workspace};
use crate::numeric::lanes::dispatch;
use crate::numeric::refill;
use crate::numeric::special::{logit, sigmoid};
use crate::posterior::Request;
use crate::progress::Callback;
use crate::{Error, ErrorKind, Progress, Result, require};
use fearless_simd::Level;
use std::ops::Range;
use std::sync::Arc;

/// How much to work out. Each level refuses the same input and gives the same risks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Labels, risks, expected losses and stated errors. It allocates no memory for a patient of a size already scored.
    Risks,
    /// Flags and intervals too.
    Flags,
    /// The results for the patient too.
    Whole,
}

/// A model bound to a host's columns, with its settings and scratch memory.
pub struct Scorer {
    model: Arc<Model>,
    binding: Binding,
    max_rois: usize,
    needs_coordinates: bool,
    log_odds: f64,
    /// Whether α is the model's own, and was chosen for a sensitivity.
    keeps_sensitivity: bool,
    engine: Engine,
    level: Level,
    callback: Option<Box<Callback<'static>>>,
    screen: Screen,
    workspace: Workspace,
    assessment: Assessment,
}

impl Scorer {
    /// Finds each of the model's features among `columns`, in any letter case. Other columns are ignored.
    pub fn new(model: Arc<Model>, columns: &[impl AsRef<str>]) -> Result<Self> {
        Ok(Self {
            binding: bind(&model, columns)?,
            max_rois: model.max_rois(),
            needs_coordinates: model.needs_coordinates(),
            log_odds: model.predictor.log_odds(),
            keeps_sensitivity: model.card.sensitivity.is_some(),
            engine: Engine::Auto,
            level: Level::new(),
            callback: None,
            screen: Screen::new(&model.guard),
            workspace: Workspace::default(),
            assessment: Assessment::new(model.card.alpha, model.prevalence()),
            model,
        })
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub fn column_count(&self) -> usize {
        self.binding.column_count
    }

    /// The column of each of the card's features.
    pub fn feature_columns(&self) -> &[usize] {
        &self.binding.columns
    }

    /// The cost of a miss, α. A false alarm costs 1 − α.
    pub fn set_alpha(&mut self, alpha: f64) -> Result<()> {
        self.assessment.alpha = check_share("α", alpha)?;
        self.keeps_sensitivity = false;
        Ok(())
    }

    /// The share of ROIs that are positive where the model is used, if that differs from training. An α that
    /// was chosen for a sensitivity moves with the risks, so that the sensitivity stays.
    pub fn set_prevalence(&mut self, prevalence: f64) -> Result<()> {
        self.assessment.prevalence = check_share("the prevalence", prevalence)?;
        self.log_odds = logit(prevalence);
        if self.keeps_sensitivity {
            let moved = sigmoid(logit(self.model.card.alpha) + self.model.predictor.log_odds() - self.log_odds);
            self.assessment.alpha = moved.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        }
        Ok(())
    }

    /// The seed of the approximate engine.
    pub fn set_seed(&mut self, seed: u64) {
        self.assessment.seed = seed;
    }

    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
    }

    /// It is called on the scoring thread.
    pub fn set_progress(&mut self, callback: Option<Box<Callback<'static>>>) {
        self.callback = callback;
    }

    /// Uses other vector instructions than the best that the processor has, for tests and benchmarks.
    pub fn set_level(&mut self, level: Level) {
        self.level = level;
    }

    #[inline]
    pub fn score(&mut self, patient: Patient, detail: Detail) -> Result<&Assessment> {
        self.score_within(patient, detail, 0.0..1.0)
    }

    /// Scores as the part `progress` of a longer job.
    fn score_within(&mut self, patient: Patient, detail: Detail, progress: Range<f64>) -> Result<&Assessment> {
        let count = self.load(&patient, detail, progress.start)?;
        let Self { model, workspace, assessment, callback, .. } = self;
        let progress = progress_of(callback).part(progress);
        let whole = detail == Detail::Whole;
        let request = &mut Request { engine: self.engine, seed: assessment.seed, whole, level: self.level, progress };
        let posterior = &mut assessment.posterior;
        let scored = model.predictor.posterior(workspace, self.log_odds, request, posterior);
        let input = &workspace.input;
        scored.map_err(|error| error.renumbered(|row| input.measured[row]))?;
        let known = |roi: usize| patient.known.get(roi).copied().flatten();
        posterior.widen(count, &input.measured, whole, |roi| known(roi).map_or(f64::NAN, f64::from))?;
        if detail >= Detail::Flags {
            self.find_intervals(patient.known)?;
        }
        self.assessment.finish(detail, patient.known);
        Ok(&self.assessment)
    }

    /// Checks a patient, and leaves its rows ready in the workspace. Gives the number of ROIs.
    #[inline]
    fn load(&mut self, patient: &Patient, detail: Detail, progress: f64) -> Result<usize> {
        let count = self.check_sizes(patient)?;
        let patient = &Patient { xyz_mm: patient.xyz_mm.filter(|_| self.needs_coordinates), ..*patient };
        let Self { model, workspace: Workspace { input, .. }, callback, screen, .. } = self;
        if let Some(fault) = input.gather(patient, &self.binding)? {
            return Err(refusal::of_fault(&model.card, fault));
        }
        if let Some(at) = input.gaps.iter().position(|&gap| gap && model.card.plain) {
            return Err(refusal::of_gap(&model.card, input, at));
        }
        if let Some(at) = input.xyz_mm.iter().position(|value| value.is_nan() || value.abs() > LARGEST) {
            let message = "a coordinate is missing or infinite; give x, y and z in mm for every ROI";
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(input.measured[at / 3]));
        }
        let progress = progress_of(callback).part(progress..progress);
        let request = &mut Request { engine: self.engine, seed: 0, whole: false, level: self.level, progress };
        let outliers = Outliers { are_set_apart: !model.card.plain, are_flagged: detail >= Detail::Flags };
        model.predictor.prepare(input, screen, outliers, request)?;
        let judged = screen.judge(&model.guard, &input.rows(self.level));
        let suspicions = judged.map_err(|refusal| refusal::of_guard(model, input, refusal))?;
        if outliers.are_flagged {
            self.flag(suspicions, count)?;
        }
        Ok(count)
    }

    /// Raises the flags that depend on the input alone, for a patient of `count` ROIs.
    fn flag(&mut self, suspicions: Suspicions, count: usize) -> Result<()> {
        let Self { workspace: Workspace { input, .. }, assessment, .. } = self;
        refill(&mut assessment.flags, count, Flags::UNMEASURED)?;
        assessment.suspect_feature = suspicions.feature;
        let mut common = Flags::default();
        common.raise(Flags::SUSPECT_UNITS, suspicions.feature.is_some());
        common.raise(Flags::SUSPECT_DISTANCES, suspicions.distances);
        common.raise(Flags::MANY_ROIS, input.count() > self.model.card.counts.most_rois);
        let sample = input.sample(&self.model.predictor.population, self.level);
        for (row, &roi) in input.measured.iter().enumerate() {
            let mut flags = common;
            flags.raise(Flags::MISSING_VALUES, sample.gaps_of(row).contains(&true));
            flags.raise(Flags::OUTLIER, self.screen.outliers.get(row) == Some(&true));
            assessment.flags[roi] = flags;
        }
        input.unseen.iter().for_each(|&roi| assessment.flags[roi].raise(Flags::UNSEEN_LEVEL, true));
        Ok(())
    }

    fn find_intervals(&mut self, known: &[Option<bool>]) -> Result<()> {
        let Self { model, workspace: Workspace { input, .. }, assessment, .. } = self;
        let (risks, intervals) = (&assessment.posterior.risks, &mut assessment.intervals);
        refill(intervals, risks.len(), [f64::NAN; 2])?;
        let Some(uncertainty) = &model.uncertainty else { return Ok(()) };
        dispatch!(self.level, simd => {
            for (row, &roi) in input.values.chunks_exact(input.stride()).zip(&input.measured) {
                intervals[roi] = uncertainty.interval(simd, row, risks[roi], self.log_odds);
            }
        });
        for (interval, known) in intervals.iter_mut().zip(known) {
            *interval = known.map_or(*interval, |label| [label.into(); 2]);
        }
        Ok(())
    }

    #[inline]
    fn check_sizes(&self, patient: &Patient) -> Result<usize> {
        let (values, columns, most) = (patient.features.len(), self.binding.column_count, self.max_rois);
        let count = values / columns;
        require!(count * columns == values, InvalidArgument, "{values} values do not make rows of {columns} columns");
        require!(
            count <= most,
            LimitExceeded,
            "the patient has {count} ROIs, and this model's limit is {most}; pass fewer, or use a model that was trained with the default method, which takes up to {MAX_ROIS}"
        );
        require!(
            patient.xyz_mm.is_some() || !self.needs_coordinates || count == 0,
            InvalidData,
            "this model needs coordinates; give x, y and z in mm for every ROI"
        );
        require!(
            patient.xyz_mm.is_none_or(|xyz| xyz.len() == 3 * count)
                && (patient.known.is_empty() || patient.known.len() == count),
            InvalidArgument,
            "the coordinates and known labels must each have {count} rows, as the features do"
        );
        Ok(count)
    }
}

#[inline]
fn progress_of<'a>(callback: &'a Option<Box<Callback<'static>>>) -> Progress<'a> {
    match callback {
        Some(callback) => Progress::new(&**callback),
        None => Progress::NONE,
    }
}

pub(crate) fn check_share(what: &str, share: f64) -> Result<f64> {
    require!(share > 0.0 && share < 1.0, InvalidArgument, "{what} is {share}; it must lie between 0 and 1");
    Ok(share)
}

fn bind(model: &Model, columns: &[impl AsRef<str>]) -> Result<Binding> {
    let features = model.card.features.iter().map(|feature| &feature.name);
    Ok(model.binding(columns.len(), crate::table::bind(features, columns, "the input")?))
}
