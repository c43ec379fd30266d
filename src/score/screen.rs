//! Holds a patient against the model's guard: refuses input that is plainly in other units, and flags the doubtful.

use super::{Assessment, Flags};
use crate::error::listed;
use crate::method::NARROW;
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

/// How many spans from the median a feature must lie in every ROI to be refused.
const REFUSED_SPANS: f64 = 1.5;
/// One ROI among ordinary ones must lie this many times further out, and so must any among many features.
const FURTHER: f64 = 10.0;
/// Values within this ratio of each other are not in different units, however unusual they are.
const SAME_UNITS_RATIO: f64 = 3.0;

pub struct Screen {
    yardstick: Yardstick,
    medians: Padded,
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
            medians: model.card.features.iter().map(|feature| feature.median).collect(),
            residuals: vec![0.0; model.guard.relations.len()],
        }
    }

    #[inline]
    pub fn check(&mut self, model: &Model, input: &Input, level: Level) -> Result<Findings> {
        let mut findings = Findings::default();
        let (stray, unrelated) = dispatch!(level, simd => self.glance(simd, model, input));
        if unrelated {
            findings.suspect_feature = self.check_sizes(model, input)?;
        }
        if stray {
            findings.suspect_feature = check_ranges(model, input)?.or(findings.suspect_feature);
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

    /// Whether any value is outside its limits, and whether a size is at odds with the others in every ROI.
    /// Most patients end here.
    #[inline(always)]
    fn glance<S: Simd>(&mut self, simd: S, model: &Model, input: &Input) -> (bool, bool) {
        let (guard, stride) = (&model.guard, input.stride());
        let (mut stray, mut unrelated) = (false, !guard.relations.is_empty());
        self.residuals.fill(f64::NAN);
        for row in 0..input.count() {
            let row = &input.raw[row * stride..][..stride];
            for at in starts(stride) {
                let x = load(simd, row, at);
                let outside = (x - self.medians.at(simd, at)).abs().simd_gt(guard.spans.at(simd, at));
                stray |= (outside | x.abs().simd_lt(guard.small.at(simd, at))).any_true();
            }
            if unrelated {
                lower_residuals(simd, &guard.relations, row, &mut self.residuals);
                let mut residuals = guard.relations.iter().zip(&self.residuals);
                unrelated = residuals.any(|(relation, &residual)| residual > relation.suspect() || residual.is_nan());
            }
        }
        (stray, unrelated)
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
            let fault = format!("does not go with the ROI's {}", listed(others.into_iter()));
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
            flags.raise(Flags::OUTLIER, dispatch!(level, simd => self.is_novel(simd, model, &input.standard[row])));
            assessment.flags[roi] = flags;
        }
        Ok(())
    }
}

/// Holds each feature alone against its limits, and gives one that is suspect but not refused.
#[cold]
fn check_ranges(model: &Model, input: &Input) -> Result<Option<usize>> {
    let (guard, is_narrow) = (&model.guard, input.width <= NARROW);
    let column = |feature: usize| input.raw[feature..].iter().step_by(input.stride()).copied();
    let measured = |feature: usize| column(feature).filter(|value| !value.is_nan());
    let all =
        |feature: usize, holds: &dyn Fn(f64) -> bool| measured(feature).count() > 0 && measured(feature).all(holds);
    let beyond = |feature: usize, value: f64, spans: f64| {
        (value - model.card.features[feature].median).abs() / spans > guard.spans[feature]
    };
    let is_alike = |a: f64, b: f64| (1.0 / SAME_UNITS_RATIO..SAME_UNITS_RATIO).contains(&(a / b));
    let is_suspect = |&feature: &usize| {
        all(feature, &|value| beyond(feature, value, 1.0))
            || (is_narrow && all(feature, &|value| value.abs() < guard.small[feature]))
    };
    let suspects = (0..input.width).filter(is_suspect);
    let is_isolated = suspects.clone().count() == 1;
    for (feature, card) in model.card.features.iter().enumerate() {
        // Air within the ROIs multiplies some radiomics features by thousands. So among many features the unit is
        // blamed only for one that hardly varied in training, or that alone is out in several ROIs.
        let count = measured(feature).count();
        let is_trusted = is_narrow || is_alike(card.lowest, card.highest);
        let spans = REFUSED_SPANS * if is_narrow { 1.0 } else { FURTHER };
        let is_far = |value: f64, spans: f64| beyond(feature, value, spans) && !is_alike(value, card.median);
        let absurd = column(feature).position(|value| is_trusted && is_far(value, FURTHER * spans));
        let vanishing = guard.vanishing[usize::from(count > 1)][feature];
        let is_refused = (all(feature, &|value| is_far(value, spans)) && (is_trusted || (is_isolated && count > 2)))
            || (is_trusted && all(feature, &|value| value != 0.0 && value.abs() < vanishing));
        if absurd.is_some() || is_refused {
            return Err(wrong_units(model, input, feature, absurd, "is far out of range"));
        }
    }
    Ok(suspects.min())
}

fn wrong_units(model: &Model, input: &Input, feature: usize, row: Option<usize>, fault: &str) -> Error {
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
