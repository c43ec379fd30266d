//! Holds a patient against the model's guard: refuses input that is plainly in other units, and flags the doubtful.

use super::{Assessment, Flags};
use crate::model::Model;
use crate::model::input::Input;
use crate::model::population::Yardstick;
use crate::model::spacing::{Verdict, spread};
use crate::numeric::lanes::{load, padded, starts};
use crate::numeric::refill;
use crate::numeric::summary::arg_max;
use crate::{Error, ErrorKind, Result, require};
use fearless_simd::{Level, Simd, dispatch, prelude::*};

/// The usual slips of unit.
const FACTORS: [f64; 8] = [1e-6, 1e-3, 1e-2, 1e-1, 1e1, 1e2, 1e3, 1e6];
/// One ROI among ordinary ones must lie this many times further out than a whole patient to be refused.
const STRAY_FACTOR: f64 = 10.0;
/// How many features are tried in other units.
const SUSPECTS: usize = 3;

pub struct Screen {
    yardstick: Yardstick,
    raw: Vec<f64>,
    standard: Vec<f64>,
    /// For each feature, the least surprise that any ROI has.
    surprises: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Findings {
    suspect_feature: Option<usize>,
    suspect_distances: bool,
}

impl Screen {
    pub fn new(model: &Model) -> Self {
        let row = vec![0.0; padded(model.card.features.len())];
        Self {
            yardstick: model.predictor.population.yardstick(),
            raw: row.clone(),
            standard: row.clone(),
            surprises: row,
        }
    }

    #[inline]
    pub fn check(&mut self, model: &Model, input: &Input, level: Level) -> Result<Findings> {
        let mut findings = Findings::default();
        let (stray, all_novel) = dispatch!(level, simd => self.glance(simd, model, input));
        if stray {
            findings.suspect_feature = check_ranges(model, input)?;
        }
        if all_novel {
            findings.suspect_feature = self.check_consistency(model, input, level)?.or(findings.suspect_feature);
        }
        if let Some(spacing) = &model.guard.spacing {
            let verdict = spacing.judge(&input.xyz_mm);
            require!(
                verdict != Verdict::Impossible,
                WrongUnits,
                "the ROIs lie about {} apart, where in training they lay about {} mm apart; give x, y and z in mm",
                short(spread(&input.xyz_mm)),
                short(spacing.typical)
            );
            findings.suspect_distances = verdict == Verdict::Suspect;
        }
        Ok(findings)
    }

    /// Whether any value is outside its limits, and whether every ROI is an outlier. Most patients end here.
    #[inline(always)]
    fn glance<S: Simd>(&self, simd: S, model: &Model, input: &Input) -> (bool, bool) {
        let (guard, stride) = (&model.guard, input.stride());
        let (mut stray, mut all_novel) = (false, input.count() > 0);
        for row in 0..input.count() {
            for at in starts(stride) {
                let x = load(simd, &input.raw, row * stride + at);
                let outside = x.simd_lt(guard.lower.at(simd, at)) | x.simd_gt(guard.upper.at(simd, at));
                stray |= (outside | x.abs().simd_lt(guard.small.at(simd, at))).any_true();
            }
            all_novel = all_novel && self.is_novel(simd, model, &input.standard[row * stride..][..stride]);
        }
        (stray, all_novel)
    }

    #[inline(always)]
    fn is_novel<S: Simd>(&self, simd: S, model: &Model, row: &[f64]) -> bool {
        let novelty = model.predictor.population.novelty(simd, &self.yardstick, row);
        novelty > model.guard.novelty || novelty.is_nan()
    }

    /// Looks for a feature that disagrees with the others in every ROI, until it is multiplied by a power of ten.
    #[cold]
    fn check_consistency(&mut self, model: &Model, input: &Input, level: Level) -> Result<Option<usize>> {
        let (guard, stride) = (&model.guard, input.stride());
        self.surprises.fill(f64::NAN);
        for (row, standard) in input.standard.chunks_exact(stride).enumerate() {
            model.predictor.population.surprises(&self.yardstick, standard, &mut self.standard);
            for feature in (0..input.width).filter(|feature| !input.raw[row * stride + feature].is_nan()) {
                self.surprises[feature] = self.surprises[feature].min(self.standard[feature]);
            }
        }
        let mut best: Option<(f64, usize, f64)> = None;
        for _ in 0..SUSPECTS {
            let excess = |feature: usize| self.surprises[feature] / guard.surprises[feature].max(5.0);
            let feature = arg_max((0..input.width).map(excess));
            if excess(feature) > 1.0 {
                for factor in FACTORS {
                    let novelty = dispatch!(level, simd => self.rescaled_novelty(simd, model, input, feature, factor));
                    if novelty <= best.map_or(guard.novelty, |best| best.0) {
                        best = Some((novelty, feature, self.surprises[feature]));
                    }
                }
            }
            self.surprises[feature] = 0.0;
        }
        match best {
            Some((_, feature, surprise)) if surprise > (1.5 * guard.surprises[feature]).max(8.0) => {
                Err(wrong_units(model, input, feature, None, "does not fit the ROIs' other features"))
            }
            _ => Ok(best.map(|(_, feature, _)| feature)),
        }
    }

    /// The mean novelty of the ROIs if one feature were multiplied by `factor`.
    #[inline(always)]
    fn rescaled_novelty<S: Simd>(&mut self, simd: S, model: &Model, input: &Input, feature: usize, factor: f64) -> f64 {
        let (stride, mut total) = (input.stride(), 0.0);
        for (raw, filled) in input.raw.chunks_exact(stride).zip(input.standard.chunks_exact(stride)) {
            self.raw.copy_from_slice(raw);
            self.raw[feature] *= factor;
            model.predictor.transform.apply(simd, &self.raw, &mut self.standard);
            for (value, &filled) in self.standard.iter_mut().zip(filled).filter(|(value, _)| value.is_nan()) {
                *value = filled;
            }
            total += model.predictor.population.novelty(simd, &self.yardstick, &self.standard);
        }
        total / input.count() as f64
    }

    /// Raises the flags that depend on the input alone, for a patient of `count` ROIs.
    pub fn flag(
        &self,
        model: &Model,
        input: &Input,
        (findings, count): (Findings, usize),
        level: Level,
        assessment: &mut Assessment,
    ) -> Result<()> {
        refill(&mut assessment.flags, count, Flags::UNMEASURED)?;
        assessment.suspect_feature = findings.suspect_feature;
        let mut common = Flags::default();
        common.raise(Flags::SUSPECT_UNITS, findings.suspect_feature.is_some());
        common.raise(Flags::SUSPECT_DISTANCES, findings.suspect_distances);
        common.raise(Flags::MANY_ROIS, input.count() > model.card.counts.most_rois);
        let stride = input.stride();
        for (row, &roi) in input.measured.iter().enumerate() {
            let (mut flags, row) = (common, row * stride..(row + 1) * stride);
            flags.raise(Flags::MISSING_VALUES, input.gaps.get(row.clone()).is_some_and(|gaps| gaps.contains(&true)));
            flags.raise(Flags::OUTLIER, dispatch!(level, simd => self.is_novel(simd, model, &input.standard[row])));
            assessment.flags[roi] = flags;
        }
        Ok(())
    }
}

/// Holds each feature alone against its limits, and gives one that is suspect but not refused.
#[cold]
fn check_ranges(model: &Model, input: &Input) -> Result<Option<usize>> {
    let (guard, mut suspect) = (&model.guard, None);
    for (feature, card) in model.card.features.iter().enumerate() {
        let column = || input.raw[feature..].iter().step_by(input.stride());
        let measured = || column().filter(|value| !value.is_nan());
        let count = measured().count();
        let all = |holds: &dyn Fn(f64) -> bool| count > 0 && measured().all(|&value| holds(value));
        // Among many features, one lies far out now and then with nothing amiss.
        let span = (guard.upper[feature] - card.median) * (input.width as f64 / 10.0).sqrt().clamp(1.0, 5.0);
        let absurd = column().position(|value| (value - card.median).abs() / STRAY_FACTOR > span);
        let vanishing = guard.vanishing[usize::from(count > 1)][feature];
        if absurd.is_some()
            || all(&|value| (value - card.median).abs() > span)
            || all(&|value| value != 0.0 && value.abs() < vanishing)
        {
            return Err(wrong_units(model, input, feature, absurd, "is far from anything in training"));
        } else if all(&|value| value.abs() < guard.small[feature])
            || all(&|value| value < guard.lower[feature] || value > guard.upper[feature])
        {
            suspect = suspect.or(Some(feature));
        }
    }
    Ok(suspect)
}

fn wrong_units(model: &Model, input: &Input, feature: usize, row: Option<usize>, fault: &str) -> Error {
    let value = |row: usize| input.raw[row * input.stride() + feature];
    let row = row.or_else(|| (0..input.count()).find(|&row| !value(row).is_nan())).unwrap_or(0);
    let card = &model.card.features[feature];
    let range = format!("{} to {} {}", short(card.lowest), short(card.highest), card.unit);
    let message = format!(
        "feature {:?} is {}, which {fault} (it ran from {}), so it looks to be in other units; convert it to those \
         of training, or pass it as missing",
        card.name,
        short(value(row)),
        range.trim_end()
    );
    Error::new(ErrorKind::WrongUnits, message).at_roi(input.measured[row]).at_feature(&card.name)
}

/// To four significant figures.
fn short(value: f64) -> String {
    format!("{:?}", format!("{value:.3e}").parse().unwrap_or(value))
}
