//! Holds a patient against the model's guard: refuses input that is plainly in other units, and flags the doubtful.

use super::{Assessment, Flags, ranges};
use crate::error::quoted;

use crate::model::Model;
use crate::model::input::Input;
use crate::model::population::Yardstick;
use crate::model::sizes::lower_residuals;
use crate::model::spacing::{Verdict, spread};
use crate::numeric::lanes::{Padded, load, starts};
use crate::numeric::refill;
use crate::numeric::summary::arg_max;
use crate::{Error, ErrorKind, Result, require};
use fearless_simd::{Level, Simd, dispatch, prelude::*};

pub struct Screen {
    yardstick: Yardstick,
    /// The least and the greatest ordinary value of each feature.
    ordinary: [Padded; 2],
    /// For each relation between sizes, the least residual that any ROI has.
    residuals: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Findings {
    suspect_feature: Option<usize>,
    suspect_distances: bool,
}

impl Screen {
    pub fn new(model: &Model) -> Self {
        Self {
            yardstick: model.predictor.population.yardstick(),
            ordinary: [0, 1].map(|end| model.guard.bounds.iter().map(|bounds| bounds.ordinary[end]).collect()),
            residuals: vec![0.0; model.guard.relations.len()],
        }
    }

    #[inline]
    pub fn check(&mut self, model: &Model, input: &Input, level: Level) -> Result<Findings> {
        let mut findings = Findings::default();
        let (stray, unrelated, blank) = dispatch!(level, simd => self.glance(simd, model, input));
        if let Some(row) = blank {
            return Err(ranges::failed_measurement(model, input, row, 0));
        }
        if unrelated {
            findings.suspect_feature = self.check_sizes(model, input)?;
        }
        if stray {
            findings.suspect_feature = ranges::check(model, input)?.or(findings.suspect_feature);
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

    /// Whether any value is unusual, whether a size is at odds with the others in every ROI, and a row of zeros that
    /// is an outlier. Most patients end here.
    #[inline(always)]
    fn glance<S: Simd>(&mut self, simd: S, model: &Model, input: &Input) -> (bool, bool, Option<usize>) {
        let (guard, stride) = (&model.guard, input.stride());
        let (mut stray, mut unrelated) = (false, !guard.relations.is_empty());
        self.residuals.fill(f64::NAN);
        let mut blank = None;
        for index in 0..input.count() {
            let row = &input.raw[index * stride..][..stride];
            stray |= self.is_stray(simd, row);
            blank = blank.or((row[0] == 0.0 && row.iter().all(|&value| value == 0.0)).then_some(index));
            if unrelated {
                lower_residuals(simd, &guard.relations, row, &mut self.residuals);
                let mut residuals = guard.relations.iter().zip(&self.residuals);
                unrelated = residuals.any(|(relation, &residual)| residual > relation.suspect() || residual.is_nan());
            }
        }
        let is_strange =
            |&row: &usize| input.width > 1 && self.is_novel(simd, model, &input.standard[row * stride..][..stride]);
        (stray, unrelated, blank.filter(is_strange))
    }

    #[inline(always)]
    fn is_stray<S: Simd>(&self, simd: S, raw: &[f64]) -> bool {
        let mut stray = false;
        for at in starts(raw.len()) {
            let x = load(simd, raw, at);
            stray |= (x.simd_lt(self.ordinary[0].at(simd, at)) | x.simd_gt(self.ordinary[1].at(simd, at))).any_true();
        }
        stray
    }

    /// A size in other units upsets every relation, but its own by the most standard deviations.
    #[cold]
    fn check_sizes(&self, model: &Model, input: &Input) -> Result<Option<usize>> {
        let relations = &model.guard.relations;
        let worst =
            arg_max(relations.iter().zip(&self.residuals).map(|(relation, residual)| residual / relation.deviation));
        let (relation, residual) = (&relations[worst], self.residuals[worst]);
        if residual > relation.impossible() {
            // Two sizes disagree equally, so either may be the wrong one.
            let others = relations.iter().filter(|other| other.feature != relation.feature);
            let others: Vec<&str> = others.map(|other| model.card.features[other.feature].name.as_str()).collect();
            let fault = format!("does not go with the ROI's {}", quoted(others.into_iter()));
            return Err(wrong_units(model, input, relation.feature, None, &fault));
        }
        Ok((residual > relation.suspect()).then_some(relation.feature))
    }

    #[inline(always)]
    fn is_novel<S: Simd>(&self, simd: S, model: &Model, row: &[f64]) -> bool {
        let novelty = model.predictor.population.novelty(simd, &self.yardstick, row);
        novelty > model.guard.novelty || novelty.is_nan()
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
            let (raw, standard) = (&input.raw[row.clone()], &input.standard[row]);
            flags.raise(
                Flags::OUTLIER,
                dispatch!(level, simd => self.is_stray(simd, raw) || self.is_novel(simd, model, standard)),
            );
            assessment.flags[roi] = flags;
        }
        Ok(())
    }
}

pub fn wrong_units(model: &Model, input: &Input, feature: usize, row: Option<usize>, fault: &str) -> Error {
    let value = |row: usize| input.raw[row * input.stride() + feature];
    let row = row.or_else(|| (0..input.count()).find(|&row| !value(row).is_nan())).unwrap_or(0);
    let card = &model.card.features[feature];
    let range = format!("{} to {} {}", short(card.lowest), short(card.highest), card.unit);
    let message = format!(
        "feature {:?} is {}, which {fault} (in training it ran from {}), so it looks to be in other units; convert it to those \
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
