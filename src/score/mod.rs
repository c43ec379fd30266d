//! Applies a model to one patient at a time: column binding, checks, the decision and explanations.

mod assessment;
pub mod batch;
mod explain;
mod flags;
mod ranges;
mod screen;

pub use crate::posterior::Engine;
pub use assessment::{Assessment, is_positive};
pub use explain::Explanation;
pub use flags::Flags;

use crate::cohort::Patient;
use crate::limits::{LARGEST, MAX_ROIS};
use crate::model::Model;
use crate::model::input::Binding;
use crate::model::predictor::Workspace;
use crate::numeric::special::logit;
use crate::posterior::Request;
use crate::progress::Callback;
use crate::setting::PLAIN;
use crate::{Error, ErrorKind, Progress, Result, require};
use fearless_simd::Level;
use std::ops::Range;
use std::sync::Arc;

/// How much to work out. Each level refuses the same input and gives the same risks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Labels, risks, expected losses and stated errors. It allocates nothing on a size that it has seen.
    Risks,
    /// Flags too.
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
    engine: Engine,
    level: Level,
    callback: Option<Box<Callback<'static>>>,
    screen: screen::Screen,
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
            engine: Engine::Auto,
            level: Level::new(),
            callback: None,
            screen: screen::Screen::new(&model),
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
        Ok(())
    }

    /// The share of ROIs that are positive where the model is used, if that differs from training.
    pub fn set_prevalence(&mut self, prevalence: f64) -> Result<()> {
        self.assessment.prevalence = check_share("the prevalence", prevalence)?;
        self.log_odds = logit(prevalence);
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
        model.predictor.posterior(workspace, self.log_odds, request, posterior).map_err(|error| match error.roi() {
            Some(row) => error.at_roi(workspace.input.measured[row]),
            None => error,
        })?;
        let known = |roi: usize| patient.known.get(roi).copied().flatten();
        posterior.widen(count, &workspace.input.measured, whole, |roi| known(roi).map_or(f64::NAN, f64::from))?;
        assessment.finish(detail, patient.known);
        Ok(assessment)
    }

    /// Checks a patient, and leaves its rows ready in the workspace. Gives the number of ROIs.
    fn load(&mut self, patient: &Patient, detail: Detail, progress: f64) -> Result<usize> {
        let count = self.check_sizes(patient)?;
        let patient = &Patient { xyz_mm: patient.xyz_mm.filter(|_| self.needs_coordinates), ..*patient };
        let Self { model, workspace: Workspace { input, .. }, callback, .. } = self;
        let feature_error = |roi: usize, feature: usize, fault: &str| {
            let name = &model.card.features[feature].name;
            Error::new(ErrorKind::InvalidData, format!("feature {name:?} is {fault}")).at_roi(roi).at_feature(name)
        };
        if let Some((roi, feature)) = input.gather(patient, count, &self.binding)? {
            return Err(feature_error(roi, feature, "infinite or beyond 1e100; correct it, or pass it as missing"));
        }
        if let Some(at) = input.gaps.iter().position(|&gap| gap && model.card.plain) {
            let fault = &format!("missing, which a plain model cannot score; measure it, or train without {PLAIN}");
            return Err(feature_error(input.measured[at / input.stride()], at % input.stride(), fault));
        }
        if let Some(at) = input.xyz_mm.iter().position(|value| value.is_nan() || value.abs() > LARGEST) {
            let message = "a coordinate is missing or infinite; give x, y and z in mm for every ROI";
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(input.measured[at / 3]));
        }
        let progress = progress_of(callback).part(progress..progress);
        let request = &mut Request { engine: self.engine, seed: 0, whole: false, level: self.level, progress };
        model.predictor.prepare(input, request)?;
        let findings = self.screen.check(model, input, self.level)?;
        if detail >= Detail::Flags {
            self.screen.flag(model, input, (findings, count), self.level, &mut self.assessment)?;
        }
        Ok(count)
    }

    #[inline]
    fn check_sizes(&self, patient: &Patient) -> Result<usize> {
        let (values, columns, most) = (patient.features.len(), self.binding.column_count, self.max_rois);
        let count = values / columns;
        require!(count * columns == values, InvalidArgument, "{values} values do not make rows of {columns} columns");
        require!(
            count <= most,
            LimitExceeded,
            "the patient has {count} ROIs, and this model's limit is {most}; pass fewer, or use a model whose method is additive or shared, which takes up to {MAX_ROIS}"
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
    Ok(Binding { column_count: columns.len(), columns: crate::table::bind(features, columns, "the input")? })
}
