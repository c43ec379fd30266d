//! Looks a table over before anything is fitted: for codes, and for features that give the label away.

use super::{Selection, Settings};
use crate::cohort::Cohort;
use crate::error::quoted;
use crate::guard::codes;
use crate::setting::{FEATURES, MISSING, PLAIN, REAL_VALUE};
use crate::{Error, ErrorKind, Result, require};
use libm::lgamma;
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

/// A number with at most this many values may be a grade of the label.
const MOST_GRADES: usize = 12;
/// A recoded label may have this many slips, or this share of the rows...
const SLIPS: f64 = 2.0;
const SHARE_OF_SLIPS: f64 = 0.01;
/// ...but not over this share of the rarer class, or it is only a good predictor.
const SHARE_OF_RARER: f64 = 0.05;
/// Chance may pass for a leak once in so many tables.
const TABLES_PER_FALSE_LEAK: f64 = 200.0;

/// The cohort that training may use, and what the card says of the rest.
pub struct Screened<'a> {
    pub cohort: Cow<'a, Cohort>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fine,
    /// It tells the classes apart all but perfectly, but is a measurement, or the user has named it.
    Separates,
    Recoded,
    PlainCategory,
}

pub fn screen<'a>(cohort: &'a Cohort, settings: &Settings) -> Result<Screened<'a>> {
    settings.check(cohort)?;
    super::prepared::check_classes(cohort)?;
    let schema = cohort.schema();
    let subsets = if let Selection::Subsets(subsets) = &settings.selection { &subsets[..] } else { &[] };
    let named = schema.insisted.iter().chain(subsets.iter().flat_map(|(_, features)| features));
    let named: HashSet<String> = named.map(|name| name.to_lowercase()).collect();
    let judge = |feature: usize| {
        let (is_category, values) =
            (!schema.levels[feature].is_empty(), cohort.rows().map(|row| row[feature]).collect());
        let column = Column { cohort, values };
        let is_recoded = column.is_recoded_label(is_category);
        if is_recoded && !named.contains(&schema.features[feature].to_lowercase()) {
            return Ok(Verdict::Recoded);
        } else if is_category && settings.plain {
            return Ok(Verdict::PlainCategory);
        } else if !is_category {
            refuse_codes(cohort, feature, settings)?;
        }
        Ok(if is_recoded || (!is_category && column.separates()) { Verdict::Separates } else { Verdict::Fine })
    };
    let verdicts: Vec<Result<Verdict>> = (0..cohort.width()).into_par_iter().map(judge).collect();
    let verdicts: Vec<Verdict> = verdicts.into_iter().collect::<Result<_>>()?;

    let with =
        |wanted: &[Verdict]| (0..verdicts.len()).filter(|&at| wanted.contains(&verdicts[at])).collect::<Vec<_>>();
    let names = |wanted: &[Verdict]| {
        let features = with(wanted);
        (!features.is_empty()).then(|| quoted(features.iter().map(|&feature| schema.features[feature].as_str())))
    };
    let notes = [
        names(&[Verdict::Recoded]).map(|names| {
            format!("Left out as a leak, since it is the label under another name: {names}. If it is known before the label is, name it with {FEATURES}.")
        }),
        names(&[Verdict::Separates]).map(|names| {
            format!("Likely leak: the classes are separated perfectly, or all but, by {names}. Check that this was not derived from the label; if it was, drop it.")
        }),
        names(&[Verdict::PlainCategory]).map(|names| format!("Left out, since {PLAIN} takes only numbers: {names}.")),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    let kept = with(&[Verdict::Fine, Verdict::Separates]);
    require!(!kept.is_empty(), InvalidData, "no feature is left to train on. {}", notes.join(" "));
    let cohort =
        if kept.len() == cohort.width() { Cow::Borrowed(cohort) } else { Cow::Owned(cohort.with_features(&kept)) };
    settings.check_gaps(&cohort)?;
    Ok(Screened { cohort, notes })
}

fn refuse_codes(cohort: &Cohort, feature: usize, settings: &Settings) -> Result<()> {
    let Some(code) = codes::find(cohort, feature, &settings.real_values) else { return Ok(()) };
    let rows = cohort.rows().zip(cohort.source_rows()).filter(|(row, _)| row[feature] == code).map(|(_, &row)| row);
    let (name, others) = (&cohort.schema().features[feature], rows.clone().count() - 1);
    let more = if others > 0 { format!(" here and in {others} more of its rows") } else { String::new() };
    let code = if code.abs() < 1e9 { code.to_string() } else { format!("{code:e}") };
    let message = format!(
        "feature {name:?} is {code}{more}, which looks like a code for a missing value; \
         declare it with {MISSING}, or with {REAL_VALUE} if it was measured"
    );
    Err(Error::new(ErrorKind::InvalidData, message).at_roi(rows.min().unwrap_or_default()).at_feature(name))
}

struct Column<'a> {
    cohort: &'a Cohort,
    values: Vec<f64>,
}

impl Column<'_> {
    /// The (value, label) of each ROI, with or without those whose value is missing.
    fn cells(&self, with_gaps: bool) -> impl Iterator<Item = (f64, bool)> + Clone {
        let cells = self.values.iter().copied().zip(self.cohort.labels().iter().copied());
        cells.filter(move |(value, _)| with_gaps || !value.is_nan())
    }

    /// Whether the label can be read off the feature: from one of a few values, or from the one value that a whole class
    /// has, as benign lesions have no Gleason score.
    fn is_recoded_label(&self, is_category: bool) -> bool {
        let key = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        [true, false].into_iter().any(|with_gaps| {
            let mut tallies = BTreeMap::<u64, [usize; 2]>::new();
            let is_graded = self.cells(with_gaps).all(|(value, label)| {
                tallies.entry(key(value)).or_default()[usize::from(label)] += 1;
                is_category || tallies.len() <= MOST_GRADES
            });
            if is_graded {
                return self.is_telling(
                    with_gaps,
                    tallies.values().map(|tally| tally[0].min(tally[1])).sum(),
                    tallies.len(),
                );
            }
            [false, true].into_iter().any(|class| {
                let usual = majority(self.cells(with_gaps).filter(|cell| cell.1 == class).map(|cell| key(cell.0)));
                let slips = self.cells(with_gaps).filter(|&(value, label)| (key(value) == usual) != (label == class));
                self.is_telling(with_gaps, slips.count(), 2)
            })
        })
    }

    /// Whether one threshold tells the classes apart.
    fn separates(&self) -> bool {
        let mut classes = [false, true]
            .map(|class| self.cells(false).filter(|cell| cell.1 == class).map(|cell| cell.0).collect::<Vec<f64>>());
        let allowed = most_slips(classes.each_ref().map(Vec::len));
        [(0, 1), (1, 0)].into_iter().any(|(lower, upper)| {
            let Some(edge) = classes[lower].len().checked_sub(allowed + 1) else { return false };
            let (_, &mut threshold, above) = classes[lower].select_nth_unstable_by(edge, f64::total_cmp);
            let mut thresholds = above.to_vec();
            thresholds.push(threshold);
            let mut under: Vec<f64> = classes[upper].clone();
            if under.iter().filter(|&&value| value <= threshold).count() > allowed {
                return false;
            }
            [&mut thresholds, &mut under].into_iter().for_each(|values| values.sort_by(f64::total_cmp));
            let slips = |(passed, threshold): (usize, &f64)| passed + under.partition_point(|value| value <= threshold);
            self.is_telling(false, thresholds.iter().rev().enumerate().map(slips).min().unwrap_or(usize::MAX), 2)
        })
    }

    /// Whether so few slips, by a rule that gives a label to each of so many kinds of value, are beyond chance.
    fn is_telling(&self, with_gaps: bool, slips: usize, kinds: usize) -> bool {
        let rows = [false, true].map(|class| self.cells(with_gaps).filter(|cell| cell.1 == class).count());
        if slips > most_slips(rows) {
            return false;
        }
        // A patient's ROIs of one class may be copies of each other, so they count once.
        let [negative, positive] = [false, true].map(|class| {
            let is_of_class =
                |row: usize| self.cohort.labels()[row] == class && (with_gaps || !self.values[row].is_nan());
            let exams = self.cohort.exams().iter().filter(|exam| exam.rows.clone().any(is_of_class));
            exams.map(|exam| exam.patient).collect::<HashSet<_>>().len() as f64
        });
        let log_choices = |all: f64, some: f64| lgamma(all + 1.0) - lgamma(some + 1.0) - lgamma(all - some + 1.0);
        let all = negative + positive;
        let log_rules =
            kinds.saturating_sub(1) as f64 * std::f64::consts::LN_2 + log_choices(all, (slips as f64).min(all / 2.0));
        log_choices(all, positive) - log_rules > (TABLES_PER_FALSE_LEAK * self.cohort.width() as f64).ln()
    }
}

/// For classes of these sizes.
fn most_slips([negative, positive]: [usize; 2]) -> usize {
    SLIPS.max(SHARE_OF_SLIPS * (negative + positive) as f64).min(SHARE_OF_RARER * negative.min(positive) as f64)
        as usize
}

/// The value that more than half of them have, if there is one (Boyer and Moore, 1981).
fn majority(values: impl Iterator<Item = u64>) -> u64 {
    let vote = |(leader, lead): (u64, usize), value: u64| match lead {
        0 => (value, 1),
        _ => (leader, if value == leader { lead + 1 } else { lead - 1 }),
    };
    values.fold((0, 0), vote).0
}
