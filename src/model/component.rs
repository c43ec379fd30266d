//! One calibrated method of a model's mixture, and which of a patient's ROIs it judges together.

use crate::Result;
use crate::cohort::arrange;
use crate::method::population::{DRAWS, integrated_score};
use crate::method::view::{View, Viewed};
use crate::method::{Fitted, Sample, Scratch};
use crate::numeric::lanes::{Padded, dispatch};
use crate::numeric::linalg::inner;
use crate::numeric::{make_room, refill, set_len};
use crate::posterior::latent::MOST_TIED;
use crate::posterior::{Form, Groups, Request, Tempering, Terms};

/// A row's key ignores changes under about this many standard deviations, such as rounding in a table.
const KEY_GRAIN: f64 = 1.0 / 1024.0;

#[derive(Clone, Debug)]
pub struct Component {
    pub weight: f64,
    /// The calibration's power on the likelihood.
    pub power: f64,
    /// The calibration's addition to each ROI's prior log odds.
    pub offset: f64,
    /// The weights by which an ROI's columns add to its prior log odds. It is for those that the method's normal
    /// distributions do not suit, such as categories and the patient's age.
    pub prior: Option<Padded>,
    /// A patient of more ROIs than this is judged in groups.
    pub most_joined: usize,
    pub view: View,
    pub fitted: Fitted,
}

/// Scratch memory for one component.
#[derive(Default)]
pub struct Weigher {
    viewed: Viewed,
    selected: Viewed,
    scratch: Scratch,
    lone: Terms,
    keys: Vec<u64>,
    /// A drawn row, and what the view gives of it.
    drawn: [Vec<f64>; 2],
    /// The most ROIs that there is room for.
    room: usize,
}

/// The log likelihood ratio of a patient's only ROI.
fn lone_score(terms: &Terms) -> f64 {
    terms.scores[0] + terms.coupling.get(1).unwrap_or(&0.0)
}

impl Component {
    #[inline]
    pub fn tempering(&self, log_odds: f64) -> Tempering {
        Tempering { power: self.power, log_odds: log_odds + self.offset }
    }

    /// Leaves what the method says of the patient in `groups`. The ROIs that are `apart` are judged alone.
    #[inline]
    pub fn weigh(
        &self,
        (sample, apart): (&Sample, &[bool]),
        weigher: &mut Weigher,
        groups: &mut Groups,
        request: &mut Request,
    ) -> Result<()> {
        if sample.count > weigher.room || groups.terms.is_empty() {
            weigher.reserve(sample, groups)?;
        }
        groups.members.clear();
        groups.ends.clear();
        let is_simple = match self.fitted {
            Fitted::Linear(_) | Fitted::NaiveBayes(_) => true,
            _ => {
                apart.is_empty()
                    && sample.gaps.is_empty()
                    && sample.count <= self.most_joined.min(self.fitted.most_joined(sample))
            }
        };
        if is_simple {
            let seen = self.view.of(sample, &mut weigher.viewed)?;
            self.fitted.terms(&seen, &mut weigher.scratch, &mut groups.terms[0], request)?;
            groups.ends.push(sample.count);
            return self.shift(sample, 0..sample.count, &mut groups.terms[0]);
        }
        self.weigh_in_groups(sample, apart, weigher, groups, request)
    }

    /// The log odds of a patient's only ROI, whose prior ones are `log_odds`.
    pub fn log_odds_alone(
        &self,
        (sample, log_odds): (&Sample, f64),
        weigher: &mut Weigher,
        groups: &mut Groups,
        request: &mut Request,
    ) -> Result<f64> {
        self.weigh((sample, &[]), weigher, groups, request)?;
        Ok(self.tempering(log_odds).of(lone_score(&groups.terms[0])) + groups.terms[0].shifts.iter().sum::<f64>())
    }

    pub fn uses(&self, column: usize) -> bool {
        self.view.uses(column) || self.prior.as_ref().is_some_and(|prior| prior[column] != 0.0)
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.weight > 0.0
            && (0.0..=1.0).contains(&self.power)
            && self.prior.as_ref().is_none_or(|prior| prior.len() == width)
            && self.most_joined > 1
            && self.view.is_sound(width)
            && (matches!(self.view, View::All) || !matches!(self.fitted, Fitted::Field(_)))
            && self.fitted.is_sound(self.view.width(width))
    }

    #[inline]
    fn shift(&self, sample: &Sample, rois: impl ExactSizeIterator<Item = usize>, terms: &mut Terms) -> Result<()> {
        terms.shifts.clear();
        if let Some(prior) = &self.prior {
            terms.shifts.try_reserve(rois.len())?;
            terms.shifts.extend(rois.map(|roi| inner(prior, sample.row(roi))));
        }
        Ok(())
    }

    fn weigh_in_groups(
        &self,
        sample: &Sample,
        apart: &[bool],
        weigher: &mut Weigher,
        Groups { members, ends, terms }: &mut Groups,
        request: &mut Request,
    ) -> Result<()> {
        let Weigher { viewed, selected, scratch, lone, keys, drawn, .. } = weigher;
        let seen = self.view.of(sample, viewed)?;
        // Axes blend a filled value with measured ones, where the method cannot integrate it out.
        let is_blurred = |roi: usize| matches!(self.view, View::Axes(_)) && sample.gaps_of(roi).contains(&true);
        members.extend((0..sample.count).filter(|&roi| apart.get(roi) != Some(&true) && !is_blurred(roi)));
        if matches!(self.fitted, Fitted::Separable(_)) && !seen.gaps.is_empty() {
            keep_the_fullest(&seen, members);
        }
        let joined = members.len();
        if joined > 0 {
            let uneven = if seen.gaps.is_empty() { seen } else { selected.select(&seen, members) };
            let most = self.most_joined.min(self.fitted.most_joined(&uneven));
            keys.clear();
            keys.extend((0..if joined > most { sample.count } else { 0 }).map(|roi| key(sample.row(roi))));
            let xyz = if self.fitted.needs_coordinates() { sample.xyz_mm } else { &[] };
            arrange(members, most, xyz, &|roi| keys[roi], &mut |size| ends.push(ends.last().unwrap_or(&0) + size));
        }
        terms.try_reserve((ends.len() + 1).saturating_sub(terms.len()))?;
        terms.resize_with(terms.len().max(ends.len() + 1), Terms::default);
        for ((&start, &end), terms) in [0].iter().chain(&*ends).zip(&*ends).zip(terms.iter_mut()) {
            let own = &members[start..end];
            let weighed = self.fitted.terms(&selected.select(&seen, own), scratch, terms, request);
            weighed.map_err(|error| error.renumbered(|member| own[member]))?;
            self.shift(sample, own.iter().copied(), terms)?;
        }
        if joined == sample.count {
            return Ok(());
        }

        // The others make one more group, whose labels are independent.
        refill(keys, sample.count, 0)?;
        members.iter().for_each(|&roi| keys[roi] = 1);
        members.extend((0..sample.count).filter(|&roi| keys[roi] == 0));
        let last = ends.len().checked_sub(2).map_or(0, |before| ends[before]);
        if matches!(self.fitted, Fitted::Field(_)) && sample.count - last <= MOST_TIED {
            // Under `field` only their features are kept apart. Their labels stay tied, so that a biopsy of one counts.
            ends.pop();
            let tied = &mut terms[ends.len()];
            ends.push(sample.count);
            tied.scores.truncate(joined - last);
            tied.ties.places.truncate(joined - last);
            tied.shifts.clear();
            for &roi in &members[joined..] {
                self.fitted.terms(&selected.select(&seen, &[roi]), scratch, lone, request)?;
                (tied.form, tied.ties.shares) = (lone.form, lone.ties.shares);
                tied.scores.push(lone.scores[0]);
                tied.ties.places.push(lone.ties.places[0]);
            }
            return Ok(());
        }
        let rest = &mut terms[ends.len()];
        ends.push(sample.count);
        rest.form = Form::Counted;
        rest.coupling.clear();
        set_len(&mut rest.scores, sample.count - joined)?;
        for (score, &roi) in rest.scores.iter_mut().zip(&members[joined..]) {
            let alone = selected.select(&seen, &[roi]);
            let mut score_of =
                |alone: &Sample| self.fitted.terms(alone, scratch, lone, request).map(|()| lone_score(lone));
            *score = match is_blurred(roi) {
                true => self.integrate(sample, roi, drawn, |values| score_of(&Sample { values, ..alone }))?,
                false => score_of(&alone)?,
            };
        }
        self.shift(sample, members[joined..].iter().copied(), rest)
    }

    /// The score of an ROI with gaps, from those of rows in which they are drawn.
    fn integrate(
        &self,
        sample: &Sample,
        roi: usize,
        [row, viewed]: &mut [Vec<f64>; 2],
        mut score_of: impl FnMut(&[f64]) -> Result<f64>,
    ) -> Result<f64> {
        refill(row, sample.row(roi).len(), 0.0)?;
        refill(viewed, crate::numeric::lanes::padded(self.view.width(sample.width)), 0.0)?;
        let mut scores = [0.0; DRAWS];
        for (draw, score) in scores.iter_mut().enumerate() {
            sample.population.wander(sample.gaps_of(roi), draw, &mut row[..sample.width])?;
            row.iter_mut().zip(&sample.row(roi)[..sample.width]).for_each(|(drawn, filled)| *drawn += filled);
            dispatch!(sample.level, simd => self.view.project(simd, row, viewed));
            *score = score_of(viewed)?;
        }
        Ok(integrated_score(scores))
    }
}

impl Weigher {
    /// Makes room to set some of these ROIs apart, whether or not any of them is.
    #[cold]
    fn reserve(&mut self, sample: &Sample, groups: &mut Groups) -> Result<()> {
        self.selected.reserve(sample)?;
        self.lone.reserve(1)?;
        make_room(&mut self.keys, sample.count)?;
        make_room(&mut groups.members, sample.count)?;
        make_room(&mut groups.ends, sample.count + 1)?;
        groups.terms.resize_with(groups.terms.len().max(2), Terms::default);
        groups.terms[..2].iter_mut().try_for_each(|terms| terms.reserve(sample.count))?;
        self.room = self.room.max(sample.count);
        Ok(())
    }
}

/// Keeps the ROIs that have every feature which any of them has. Under `separable`, a guess at another's missing
/// values would make it look more like them, or less, than it is.
fn keep_the_fullest(sample: &Sample, rois: &mut Vec<usize>) {
    let gap_count = |roi: &usize| sample.gaps_of(*roi).iter().filter(|gap| **gap).count();
    let common = (0..sample.width).filter(|&f| rois.iter().all(|&roi| sample.is_missing(roi, f))).count();
    rois.retain(|roi| gap_count(roi) == common);
}

/// A hash of a row's values.
fn key(row: &[f64]) -> u64 {
    const WEIGHTS: [f64; 8] = [1.0, 1.13, 1.29, 1.47, 1.67, 1.91, 2.17, 2.47];
    let sum: f64 = row.chunks_exact(WEIGHTS.len()).map(|values| inner(values, &WEIGHTS)).sum();
    ((sum / KEY_GRAIN) as i64 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
