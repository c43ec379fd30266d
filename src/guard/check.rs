//! Holds a patient against a model's stored limits.

use super::distance::Yardstick;
use super::{Guard, Relation, Spacing};
use crate::Result;
use crate::method::NARROW;
use crate::numeric::lanes::{Padded, dispatch, dot, ln, load, padded, starts, store};
use crate::numeric::summary::arg_max;
use crate::numeric::{make_room, set_len};
use fearless_simd::{Level, Simd, f64x8, prelude::*};

/// One patient. Each row starts with the numbers, and is padded.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub count: usize,
    pub stride: usize,
    pub raw: &'a [f64],
    /// Transformed, with the gaps filled.
    pub standard: &'a [f64],
    pub xyz_mm: &'a [f64],
    pub level: Level,
}

pub enum Refusal {
    Value {
        row: usize,
        feature: usize,
        cause: Cause,
    },
    /// The ROIs lie about so far apart.
    Spread(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    OutOfRange,
    /// It does not go with the ROI's other sizes.
    Unrelated,
    Code,
}

#[derive(Clone, Copy, Default)]
pub struct Suspicions {
    /// A feature that looks to be in other units.
    pub feature: Option<usize>,
    pub distances: bool,
}

/// A guard's limits in a form that is quick to check, and scratch memory.
pub struct Screen {
    ordinary: [Padded; 2],
    relations: Vec<Relation>,
    novelty: Option<Yardstick>,
    strangeness: Option<Yardstick>,
    /// For each ROI, whether it is an outlier; empty if none is.
    pub outliers: Vec<bool>,
    has_stray: bool,
    distances: Vec<f64>,
    mean: Vec<f64>,
    offset: Vec<f64>,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn of(&self, values: &'a [f64], row: usize) -> &'a [f64] {
        &values[row * self.stride..][..self.stride]
    }

    /// The (row, value) of each ROI that has the feature.
    fn measured(&self, feature: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.raw[feature..].iter().step_by(self.stride).copied().enumerate().filter(|(_, value)| !value.is_nan())
    }

    /// Whether some ROI has the feature, and `holds` of each that does.
    fn all(&self, feature: usize, holds: impl Fn(f64) -> bool) -> bool {
        self.measured(feature).next().is_some() && self.measured(feature).all(|(_, value)| holds(value))
    }

    fn refusal(&self, feature: usize, cause: Cause) -> Refusal {
        Refusal::Value { row: self.measured(feature).next().map_or(0, |(row, _)| row), feature, cause }
    }
}

impl Screen {
    pub fn new(guard: &Guard) -> Self {
        let room = padded(guard.limits.len());
        let end = |end: usize, any: f64| {
            (0..room).map(|f| guard.limits.get(f).map_or(any, |own| own.ordinary[end])).collect()
        };
        Self {
            ordinary: [end(0, f64::MIN), end(1, f64::MAX)],
            relations: guard.relations.clone(),
            novelty: guard.novelty.as_ref().map(|distance| distance.yardstick()),
            strangeness: guard.strangeness.as_ref().map(|distance| distance.yardstick()),
            outliers: Vec::new(),
            has_stray: false,
            distances: Vec::new(),
            mean: vec![0.0; room],
            offset: vec![0.0; room],
        }
    }

    fn mark(outliers: &mut Vec<bool>, count: usize, row: usize) {
        outliers.resize(count, false);
        outliers[row] = true;
    }

    /// Starts on a patient, and marks the ROIs that have a value outside its ordinary range. It reads only raw values.
    #[inline]
    pub fn find_strays(&mut self, rows: &Rows) -> Result<()> {
        make_room(&mut self.outliers, rows.count)?;
        let [low, high] = &self.ordinary;
        dispatch!(rows.level, simd => {
            for row in 0..rows.count {
                let mut is_stray = false;
                for at in starts(low.len()) {
                    let x = load(simd, rows.of(rows.raw, row), at);
                    is_stray |= (x.simd_lt(low.at(simd, at)) | x.simd_gt(high.at(simd, at))).any_true();
                }
                if is_stray {
                    Self::mark(&mut self.outliers, rows.count, row);
                }
            }
        });
        self.has_stray = !self.outliers.is_empty();
        Ok(())
    }

    /// Also marks the ROIs that lie far from both classes of training or from the patient's other ROIs, and those
    /// whose sizes disagree.
    #[inline]
    pub fn find_distant(&mut self, rows: &Rows) -> Result<()> {
        set_len(&mut self.distances, rows.count)?;
        let mut logs = [0.0; NARROW];
        dispatch!(rows.level, simd => {
            for row in 0..rows.count {
                let misses = residuals(simd, &self.relations, rows.of(rows.raw, row), &mut logs);
                let is_unrelated = self.relations.iter().zip(misses).any(|(relation, miss)| *miss > relation.suspect);
                if is_unrelated || self.is_novel(simd, rows.of(rows.standard, row)) {
                    Self::mark(&mut self.outliers, rows.count, row);
                }
            }
            while self.mark_strangest(simd, rows) {}
        });
        Ok(())
    }

    #[inline(always)]
    fn is_novel<S: Simd>(&mut self, simd: S, row: &[f64]) -> bool {
        let Some(yardstick) = &self.novelty else { return false };
        yardstick.to_nearer_class(simd, row, &mut self.offset) > yardstick.limit
    }

    /// One far ROI pulls the mean from the others, but leaves them at under half its distance. So only the ROIs beyond
    /// that are marked in one round. Gives whether any was.
    #[inline(always)]
    fn mark_strangest<S: Simd>(&mut self, simd: S, rows: &Rows) -> bool {
        let (Some(yardstick), outliers) = (&self.strangeness, &self.outliers) else { return false };
        let ordinary = (0..rows.count).filter(|&row| outliers.get(row) != Some(&true));
        let count = ordinary.clone().count() as f64;
        if count < 2.0 {
            return false;
        }
        for at in starts(self.mean.len()) {
            let mut sum = f64x8::splat(simd, 0.0);
            for row in ordinary.clone() {
                sum += load(simd, rows.of(rows.standard, row), at);
            }
            store(sum * count.recip(), &mut self.mean, at);
        }
        self.distances.fill(0.0);
        for row in ordinary {
            self.distances[row] =
                yardstick.to_others(simd, rows.of(rows.standard, row), (&self.mean, count), &mut self.offset);
        }
        let worst = self.distances.iter().fold(0.0, |worst, &next| if next > worst { next } else { worst });
        let mut is_marked = false;
        for row in (0..rows.count).filter(|&row| self.distances[row] > yardstick.limit.max(worst / 2.0)) {
            Self::mark(&mut self.outliers, rows.count, row);
            is_marked = true;
        }
        is_marked
    }

    /// Refuses what cannot have been measured as in training. It follows [`Self::find_strays`].
    #[inline]
    pub fn judge(&mut self, guard: &Guard, rows: &Rows) -> Result<Suspicions, Refusal> {
        let mut suspicions = Suspicions::default();
        let numbers = guard.limits.len();
        for row in (0..rows.count).filter(|&row| numbers > 1 && rows.raw[row * rows.stride] == 0.0) {
            let is_blank = rows.of(rows.raw, row)[..numbers].iter().all(|&value| value == 0.0);
            if is_blank && dispatch!(rows.level, simd => self.is_novel(simd, rows.of(rows.standard, row))) {
                return Err(Refusal::Value { row, feature: 0, cause: Cause::OutOfRange });
            }
        }
        if !guard.relations.is_empty() {
            suspicions.feature = dispatch!(rows.level, simd => judge_sizes(simd, &guard.relations, rows))?;
        }
        if self.has_stray {
            suspicions.feature = judge_ranges(guard, rows)?.or(suspicions.feature);
        }
        if let Some(spacing) = &guard.spacing {
            suspicions.distances = spacing.judge(rows.xyz_mm)?;
        }
        Ok(suspicions)
    }
}

/// Gives a feature that is only suspect.
#[cold]
fn judge_ranges(guard: &Guard, rows: &Rows) -> Result<Option<usize>, Refusal> {
    let features = || guard.limits.iter().enumerate();
    let is_stray = |value: f64, [low, high]: [f64; 2]| value < low || value > high;
    let shunning = || features().filter(|(_, limits)| limits.shuns_zero).map(|(feature, _)| feature);
    for row in 0..rows.count {
        let mut zeros = shunning().filter(|&feature| rows.of(rows.raw, row)[feature] == 0.0);
        if let Some(feature) = zeros.clone().next().filter(|_| zeros.nth(guard.most_zeros - 1).is_some()) {
            return Err(Refusal::Value { row, feature, cause: Cause::OutOfRange });
        }
    }
    for rung in &guard.rungs {
        let is_impossible = |&(feature, limits): &(usize, &super::Limits)| {
            let is_several = rows.measured(feature).nth(1).is_some();
            let possible = limits.possible[usize::from(is_several)].widened(rung.factor);
            // A whole map has failed.
            let is_blank = |value: f64| value == 0.0 && is_several && limits.shuns_zero && rung.factor == 1.0;
            rows.all(feature, |value| possible.excludes(value) || is_blank(value))
        };
        let mut impossible = features().filter(is_impossible).map(|(feature, _)| feature);
        if let Some(feature) = impossible.clone().next().filter(|_| impossible.nth(rung.features - 1).is_some()) {
            return Err(rows.refusal(feature, Cause::OutOfRange));
        }
    }
    for (feature, limits) in features() {
        for (row, value) in rows.measured(feature).filter(|&(_, value)| is_stray(value, limits.ordinary)) {
            if limits.conceivable.excludes(value) || guard.codes.contains(&value) {
                let cause = if guard.codes.contains(&value) { Cause::Code } else { Cause::OutOfRange };
                return Err(Refusal::Value { row, feature, cause });
            }
        }
    }
    Ok(features().position(|(feature, limits)| rows.all(feature, |value| is_stray(value, limits.ordinary))))
}

/// How far one ROI is from each relation; nothing unless it has every size.
#[inline(always)]
fn residuals<'a, S: Simd>(simd: S, relations: &[Relation], row: &[f64], out: &'a mut [f64; NARROW]) -> &'a [f64] {
    if relations.is_empty() || !relations.iter().all(|relation| row[relation.feature] > 0.0) {
        return &[];
    }
    let mut logs = [0.0; padded(NARROW)];
    let logs = &mut logs[..padded(relations[0].weights.len())];
    for at in starts(logs.len()) {
        let values = load(simd, row, at);
        store(values.simd_gt(0.0).select(ln(values), f64x8::splat(simd, 0.0)), logs, at);
    }
    for (relation, out) in relations.iter().zip(out.iter_mut()) {
        *out = (dot(simd, &relation.weights, logs) - relation.intercept).abs();
    }
    &out[..relations.len()]
}

/// A size in other units upsets every relation in every ROI, but its own by the most standard deviations.
#[inline(always)]
fn judge_sizes<S: Simd>(simd: S, relations: &[Relation], rows: &Rows) -> Result<Option<usize>, Refusal> {
    let (mut least, mut scratch) = ([f64::NAN; NARROW], [0.0; NARROW]);
    for row in (0..rows.count).map(|row| rows.of(rows.raw, row)) {
        least
            .iter_mut()
            .zip(residuals(simd, relations, row, &mut scratch))
            .for_each(|(least, own)| *least = least.min(*own));
        if relations.iter().zip(least).all(|(relation, least)| least <= relation.suspect) {
            return Ok(None);
        }
    }
    let worst = arg_max(relations.iter().zip(least).map(|(relation, least)| least / relation.deviation));
    if relations.iter().zip(least).any(|(relation, least)| least > relation.impossible) {
        return Err(rows.refusal(relations[worst].feature, Cause::Unrelated));
    }
    Ok((least[worst] > relations[worst].suspect).then_some(relations[worst].feature))
}

impl Spacing {
    /// The root mean square distance between two ROIs.
    pub fn of(xyz: &[f64]) -> f64 {
        let count = (xyz.len() / 3) as f64;
        let along = |axis: usize| {
            let offsets = xyz[axis..].iter().step_by(3).map(|value| value - xyz[axis]);
            let (sum, squares) = offsets.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
            squares - sum * sum / count
        };
        (2.0 * (along(0) + along(1) + along(2)).max(0.0) / (count - 1.0)).sqrt()
    }

    pub fn is_whole(xyz: &[f64]) -> bool {
        xyz.iter().all(|value| value.fract() == 0.0)
    }

    /// Whether the distances are suspect.
    fn judge(&self, xyz: &[f64]) -> Result<bool, Refusal> {
        let Some(size) = (xyz.len() / 3).checked_sub(2).map(|size| size.min(self.ordinary.len() - 1)) else {
            return Ok(false);
        };
        let spread = Self::of(xyz);
        let is_outside = |[least, greatest]: [f64; 2]| spread < least || spread > greatest;
        if is_outside(self.possible[size]) {
            return Err(Refusal::Spread(spread));
        }
        Ok(is_outside(self.ordinary[size]) || (!self.whole_numbers && Self::is_whole(xyz)))
    }
}
