//! A patient as groups of ROIs whose labels are independent of each other's.

use super::{Engines, Logarithm, Posterior, Request, Tempering, Terms};
use crate::Result;
use crate::numeric::{make_room, set_len};

/// A patient of more ROIs than this reports progress before each group.
const QUICK_ROIS: usize = 64;

/// What a method says of a patient. Most patients are one group.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// The ROIs, group by group. It is empty when one group holds them all, in order.
    pub members: Vec<usize>,
    /// Where each group ends.
    pub ends: Vec<usize>,
    /// One for each group, and perhaps more that an earlier patient left.
    pub terms: Vec<Terms>,
}

/// The scratch memory to score [`Groups`].
#[derive(Default)]
pub struct Solver {
    engines: Engines,
    known: Vec<Option<bool>>,
    group: Posterior,
}

/// One group, with the patient's ROIs that it holds; none if it holds them all.
struct Group<'a> {
    members: &'a [usize],
    terms: &'a mut Terms,
}

impl Groups {
    /// A copy that holds no memory for other patients.
    pub fn without_spares(&self) -> Self {
        Self { members: self.members.clone(), ends: self.ends.clone(), terms: self.terms[..self.ends.len()].to_vec() }
    }

    fn each(&mut self) -> impl Iterator<Item = Group<'_>> {
        let (members, starts) = (&self.members, [0].iter().chain(&self.ends));
        let ranges = starts.zip(&self.ends).map(|(&start, &end)| members.get(start..end).unwrap_or_default());
        ranges.zip(&mut self.terms).map(|(members, terms)| Group { members, terms })
    }
}

impl Group<'_> {
    fn roi(&self, member: usize) -> usize {
        self.members.get(member).copied().unwrap_or(member)
    }

    /// Writes the group's own known labels, or nothing if it has none.
    fn pick(&self, known: &[Option<bool>], own: &mut Vec<Option<bool>>) -> Result<()> {
        make_room(own, self.terms.scores.len())?;
        let labels = (0..self.terms.scores.len()).map(|member| known.get(self.roi(member)).copied().flatten());
        if labels.clone().any(|label| label.is_some()) {
            own.extend(labels);
        }
        Ok(())
    }
}

impl Solver {
    /// Makes room for a patient of `count` ROIs to fall into groups, whether or not this one does.
    pub fn reserve(&mut self, count: usize, out: &mut Posterior) -> Result<()> {
        self.engines.reserve(count)?;
        make_room(&mut self.known, count)?;
        self.group.reserve(count)?;
        out.reserve(count)
    }

    /// `known` is empty, or has an entry for each ROI.
    #[inline]
    pub fn posterior(
        &mut self,
        groups: &mut Groups,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
        out: &mut Posterior,
    ) -> Result<()> {
        let count = groups.members.len();
        if count == 0 {
            return self.engines.posterior(&mut groups.terms[0], tempering, known, request, out);
        }
        out.clear()?;
        set_len(&mut out.risks, count)?;
        set_len(&mut out.errors, count)?;
        set_len(&mut out.mode, count)?;
        let mut done = 0.0;
        for mut group in groups.each() {
            let shares = done..done + group.members.len() as f64 / count as f64;
            done = shares.end;
            if count > QUICK_ROIS {
                request.watch(shares.start)?;
            }
            self.solve(
                &mut group,
                tempering,
                known,
                &mut Request { progress: request.progress.part(shares), ..*request },
            )?;
            let own = &self.group;
            for (member, &roi) in group.members.iter().enumerate() {
                (out.risks[roi], out.errors[roi]) = (own.risks[member], own.errors[member]);
                out.mode[roi] = request.whole && own.mode[member];
            }
            out.approximate |= own.approximate;
            if request.whole {
                convolve(&mut out.counts, &own.counts)?;
            }
        }
        Ok(())
    }

    /// Brings `risks` up to date after the label of `roi` has been added to `known`. Only its group can change.
    pub fn update(
        &mut self,
        groups: &mut Groups,
        tempering: Tempering,
        (known, roi): (&[Option<bool>], usize),
        request: &mut Request,
        risks: &mut [f64],
    ) -> Result<()> {
        for mut group in groups.each().filter(|group| group.members.is_empty() || group.members.contains(&roi)) {
            self.solve(&mut group, tempering, known, request)?;
            self.group.risks.iter().enumerate().for_each(|(member, &risk)| risks[group.roi(member)] = risk);
        }
        Ok(())
    }

    /// The log of the summed weight of the labellings that agree with `known`.
    pub fn log_total(
        &mut self,
        groups: &mut Groups,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
    ) -> Result<Logarithm> {
        let mut sum = Logarithm::default();
        for group in groups.each() {
            group.pick(known, &mut self.known)?;
            sum.add(1.0, self.engines.log_total(group.terms, tempering, &self.known, request, &mut self.group)?);
        }
        Ok(sum)
    }

    /// The log of the chance of the known labels.
    pub fn log_chance(
        &mut self,
        groups: &mut Groups,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
    ) -> Result<Logarithm> {
        let (mut sum, request) =
            (Logarithm::default(), &mut Request { progress: request.progress.part(0.0..0.0), ..*request });
        for group in groups.each() {
            group.pick(known, &mut self.known)?;
            for (sign, known) in [(1.0, &self.known[..]), (-1.0, &[])].into_iter().filter(|_| !self.known.is_empty()) {
                sum.add(sign, self.engines.log_total(group.terms, tempering, known, request, &mut self.group)?);
            }
        }
        Ok(sum)
    }

    fn solve(
        &mut self,
        group: &mut Group,
        tempering: Tempering,
        known: &[Option<bool>],
        request: &mut Request,
    ) -> Result<()> {
        group.pick(known, &mut self.known)?;
        let solved = self.engines.posterior(group.terms, tempering, &self.known, request, &mut self.group);
        solved.map_err(|error| error.renumbered(|member| group.roi(member)))
    }
}

/// Makes `counts` the distribution of its own count plus an independent one.
fn convolve(counts: &mut Vec<f64>, other: &[f64]) -> Result<()> {
    let before = counts.len();
    counts.try_reserve(other.len() - 1)?;
    counts.resize(before + other.len() - 1, 0.0);
    for k in (0..counts.len()).rev() {
        let added = (k + 1).saturating_sub(before)..other.len().min(k + 1);
        counts[k] = added.map(|added| other[added] * counts[k - added]).sum();
    }
    Ok(())
}
