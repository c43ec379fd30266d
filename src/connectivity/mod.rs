//! ROI time series to one row of Pearson correlations.

mod kernel;

use crate::numeric::refill;
use crate::{Error, ErrorKind, Result, require};
use fearless_simd::Level;
use kernel::{Kernel, Range};
use std::collections::BTreeMap;
use std::fmt;

/// ROIs in one network.
pub const MAX_NETWORK_ROIS: usize = 2_000;
/// ROIs in one recording, of which a network may be a part.
pub const MAX_RECORDED_ROIS: usize = 100_000;
pub const MAX_TIME_POINTS: usize = 1_000_000;
/// With two time points every correlation is ±1.
const MIN_TIME_POINTS: usize = 3;
/// Larger values could overflow when summed.
const LARGEST_VALUE: f64 = 1e300;
/// A series that moves less than this share of what others do is the rounding left by filtering a constant.
const RESIDUE: f64 = 1e-9;
/// Stands between the two ROIs in a feature's name.
const JOINER: char = '~';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transform {
    #[default]
    Pearson,
    /// atanh r
    FisherZ,
}

/// How a block of time series lies in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SeriesOrder {
    /// Time points × ROIs, row by row.
    #[default]
    TimeByRoi,
    /// ROIs × time points, row by row.
    RoiByTime,
}

/// Why some correlations are missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub roi: String,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The recording lacks the ROI, or its series is all NaN.
    Absent,
    /// The series never changes, but for rounding.
    Flat,
    /// The series is NaN at time points where other ROIs were measured.
    Incomplete,
    /// The series is a linear function of another's, so that pair has no Fisher z.
    Copy,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let consequence = match self.problem {
            Problem::Absent => "is absent, so its correlations are missing",
            Problem::Flat => "is flat, so its correlations are missing",
            Problem::Incomplete => "lacks some time points, so its correlations are missing",
            Problem::Copy => "copies another ROI's series, so that pair's Fisher z is missing",
        };
        write!(f, "ROI {:?} {consequence}", self.roi)
    }
}

/// A network bound to the ROIs of a recording. It owns the scratch memory, and serves any number of subjects.
pub struct Connectivity {
    network: Vec<String>,
    /// Where each ROI of the network stands in the recording.
    columns: Vec<Option<usize>>,
    recorded: usize,
    transform: Transform,
    level: Level,
    kernel: Kernel,
    values: Vec<f64>,
    notes: Vec<Note>,
}

impl Connectivity {
    /// Every pair of the recording's ROIs.
    pub fn new(recorded: &[impl AsRef<str>], transform: Transform) -> Result<Self> {
        Self::of_network(recorded, recorded, transform)
    }

    /// The pairs within `network`. Names match in any letter case, and one that `recorded` lacks is an absent ROI.
    pub fn of_network(recorded: &[impl AsRef<str>], network: &[impl AsRef<str>], transform: Transform) -> Result<Self> {
        let (count, most) = (network.len(), MAX_NETWORK_ROIS);
        require!(count >= 2, InvalidArgument, "a correlation needs two ROIs, and there are {count}");
        require!(count <= most, LimitExceeded, "{count} ROIs, and the limit is {most}; choose a sub-network");
        let (count, most) = (recorded.len(), MAX_RECORDED_ROIS);
        require!(count <= most, LimitExceeded, "the recording has {count} ROIs, and the limit is {most}");
        let places = places(recorded)?;
        check_names(network)?;
        let columns: Vec<_> = network.iter().map(|roi| places.get(&roi.as_ref().to_lowercase()).copied()).collect();
        require!(
            columns.iter().flatten().count() >= 2,
            ColumnMismatch,
            "the recording has fewer than two of the network's ROIs; it has names like {:?}, not {:?}",
            recorded.first().map_or("", AsRef::as_ref),
            columns.iter().position(Option::is_none).map_or("", |roi| network[roi].as_ref())
        );
        Ok(Self {
            network: network.iter().map(|roi| roi.as_ref().to_owned()).collect(),
            columns,
            recorded: recorded.len(),
            transform,
            level: Level::new(),
            kernel: Kernel::default(),
            values: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// Chooses the vector instructions, which otherwise are the widest that the processor has.
    pub fn set_level(&mut self, level: Level) {
        self.level = level;
    }

    /// The number of series that [`Self::correlate`] takes.
    pub fn recorded_rois(&self) -> usize {
        self.recorded
    }

    pub fn feature_count(&self) -> usize {
        self.network.len() * (self.network.len() - 1) / 2
    }

    /// `r:A~B`, or `z:A~B` under Fisher's z, for the pairs (0, 1), (0, 2) … (1, 2) … of the network.
    /// A pair's name does not depend on the order in which the ROIs were given.
    pub fn feature_names(&self) -> Result<Vec<String>> {
        let prefix = match self.transform {
            Transform::Pearson => "r:",
            Transform::FisherZ => "z:",
        };
        // Shorter names come first, which puts 9 before 10.
        let keys: Vec<_> = self.network.iter().map(|roi| roi.to_lowercase()).map(|roi| (roi.len(), roi)).collect();
        let mut names = Vec::new();
        names.try_reserve_exact(self.feature_count())?;
        for (i, j) in pairs(keys.len()) {
            let [first, second] = if keys[i] < keys[j] { [i, j] } else { [j, i] }.map(|roi| self.network[roi].as_str());
            let mut name = String::new();
            name.try_reserve_exact(prefix.len() + first.len() + JOINER.len_utf8() + second.len())?;
            name.extend([prefix, first, JOINER.encode_utf8(&mut [0; 4]), second]);
            names.push(name);
        }
        Ok(names)
    }

    /// One value for each of [`Self::feature_names`]. A missing one is NaN, and [`Self::notes`] says why.
    /// A time point at which the whole network is NaN, or the whole recording is 0, counts as censored and is skipped.
    pub fn correlate(&mut self, series: &[f64], layout: SeriesOrder) -> Result<&[f64]> {
        self.notes.clear();
        let (rois, time_points) = (self.recorded, series.len() / self.recorded);
        require!(
            series.len() == time_points * rois,
            InvalidArgument,
            "{} values are no whole number of time points for {rois} ROIs",
            series.len()
        );
        require!(
            time_points <= MAX_TIME_POINTS,
            LimitExceeded,
            "{time_points} time points; the limit is {MAX_TIME_POINTS}"
        );
        let strides = match layout {
            SeriesOrder::TimeByRoi => (rois, 1),
            SeriesOrder::RoiByTime => (1, time_points),
        };
        let measured = self.kernel.locate(series, &self.columns, time_points, strides)?;
        require!(
            measured >= MIN_TIME_POINTS,
            InvalidData,
            "{measured} time points were measured, and a correlation needs at least {MIN_TIME_POINTS}"
        );
        self.kernel.survey(self.level, series);
        let residue = RESIDUE * self.wide_range();
        for roi in 0..self.network.len() {
            if let Some(problem) = self.problem(roi, series, residue)? {
                self.kernel.exclude(roi);
                self.notes.push(Note { roi: self.network[roi].clone(), problem });
            }
        }
        let count = self.feature_count();
        refill(&mut self.values, count, 0.0)?;
        self.kernel.correlate(self.level, series, self.network.len(), &mut self.values)?;
        if self.transform == Transform::FisherZ {
            self.drop_copies();
            kernel::fisher_z(self.level, &mut self.values);
        }
        Ok(&self.values)
    }

    /// What the last [`Self::correlate`] left missing: at most one note for each ROI.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// How far the series move. It is the second widest range, so that one wild series makes no other look flat.
    fn wide_range(&self) -> f64 {
        let present = (0..self.network.len()).filter(|&roi| self.columns[roi].is_some());
        let ranges = present.map(|roi| self.kernel.range(roi)).map(|own| own.highest - own.lowest);
        let widest = |[first, second]: [f64; 2], range: f64| [first.max(range), second.max(first.min(range))];
        let [first, second] = ranges.filter(|range| range.is_finite()).fold([0.0; 2], widest);
        if self.network.len() > 2 { second } else { first }
    }

    fn problem(&self, roi: usize, series: &[f64], residue: f64) -> Result<Option<Problem>> {
        let Some(column) = self.columns[roi] else { return Ok(Some(Problem::Absent)) };
        let Range { mean, lowest, highest } = self.kernel.range(roi);
        let size = lowest.abs().max(highest.abs());
        if mean.is_finite() && size < LARGEST_VALUE {
            // A constant that went through a filter comes out differing in its last bits.
            let flat = highest - lowest <= (8.0 * f64::EPSILON * size).max(residue).max(LARGEST_VALUE.recip());
            return Ok(flat.then_some(Problem::Flat));
        }
        if self.kernel.series_of(roi, series).any(|value| value.abs() >= LARGEST_VALUE) {
            let message = format!("the series of ROI {:?} is infinite; correct it, or make it NaN", self.network[roi]);
            return Err(Error::new(ErrorKind::InvalidData, message).at_roi(column));
        }
        let absent = self.kernel.series_of(roi, series).all(f64::is_nan);
        Ok(Some(if absent { Problem::Absent } else { Problem::Incomplete }))
    }

    /// Where r is ±1 to rounding, z would be infinite or noise.
    fn drop_copies(&mut self) {
        let is_copy = |value: &f64| value.abs() > 1.0 - 1e-13;
        if !self.values.iter().any(is_copy) {
            return;
        }
        let mut copies = vec![false; self.network.len()];
        for ((_, later), value) in pairs(self.network.len()).zip(&mut self.values).filter(|(_, value)| is_copy(value)) {
            (*value, copies[later]) = (f64::NAN, true);
        }
        let copies = self.network.iter().zip(copies).filter(|(_, copy)| *copy);
        self.notes.extend(copies.map(|(roi, _)| Note { roi: roi.clone(), problem: Problem::Copy }));
    }
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |i| (i + 1..count).map(move |j| (i, j)))
}

/// The place of each name, in lower case.
fn places(rois: &[impl AsRef<str>]) -> Result<BTreeMap<String, usize>> {
    let mut places = BTreeMap::new();
    for (place, roi) in rois.iter().map(AsRef::as_ref).enumerate() {
        require!(places.insert(roi.to_lowercase(), place).is_none(), ColumnMismatch, "two ROIs are named {roi:?}");
    }
    Ok(places)
}

/// Checks that each pair of these ROIs gets a name of its own.
fn check_names(network: &[impl AsRef<str>]) -> Result<()> {
    for roi in network.iter().map(AsRef::as_ref) {
        require!(!roi.is_empty(), InvalidArgument, "an ROI has no name; give it one");
        require!(!roi.contains(JOINER), InvalidArgument, "ROI {roi:?} has {JOINER:?} in its name; rename it");
    }
    places(network).map(drop)
}
