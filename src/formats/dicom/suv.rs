//! PET activity as body-weight SUV, by the vendor-neutral rules of QIBA's FDG-PET/CT profile.

use super::clock::{DAY, moment, time_of_day};
use super::dataset::DataSet;
use super::tags::{self, Tag};
use super::values::{BECQUERELS, Mapping, SUV};
use crate::{Error, ErrorKind, Result};
use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

/// From a mouse to any patient, and from a mouse's dose to a therapy's. Outside, the unit is wrong.
const WEIGHT_KG: RangeInclusive<f64> = 0.01..=700.0;
const DOSE_BQ: RangeInclusive<f64> = 1e5..=1e11;
const HALF_LIFE_S: RangeInclusive<f64> = 60.0..=1e7;
/// A dynamic scan may start this long before the injection.
const EARLIEST_START_S: f64 = -600.0;
/// After this many half-lives nothing is left to scan, so a time is wrong.
const MOST_HALF_LIVES: f64 = 8.0;

fn refusal(why: impl std::fmt::Display) -> Error {
    let message =
        format!("its PET values cannot be converted to SUV, because {why}; correct that, or export it in SUV");
    Error::new(ErrorKind::InvalidData, message)
}

fn within(set: &DataSet, tag: Tag, range: RangeInclusive<f64>) -> Result<f64> {
    let value = set.number(tag)?.ok_or_else(|| refusal(format_args!("its {tag} is absent")))?;
    range.contains(&value).then_some(value).ok_or_else(|| refusal(format_args!("its {tag} is implausible")))
}

/// When an image's acquisition began.
pub fn acquired(object: &DataSet) -> Option<f64> {
    let date = object.text(if object.has(tags::AcquisitionDate) { tags::AcquisitionDate } else { tags::SeriesDate });
    moment(&(date + &object.text(tags::AcquisitionTime)))
}

/// What turns a PET instance's values into SUV.
pub struct Conversion<'a> {
    pub object: &'a DataSet<'a>,
    /// Once it is known.
    pub factor: Option<f64>,
    /// Stops at Bq/ml, for a model that was trained on that.
    pub keeps_activity: bool,
}

impl Conversion<'_> {
    /// Other units are left as they are. `first_acquired` gives the earliest of [`acquired`] in the series.
    pub fn apply(&mut self, mapping: &mut Mapping, first_acquired: impl FnOnce() -> Result<Option<f64>>) -> Result<()> {
        let object = self.object;
        if mapping.unit == "CNTS" && object.text(tags::PhilipsCreator).starts_with("Philips") {
            let factor = |tag| object.number(tag).map(|factor| factor.filter(|&factor| factor > 0.0));
            if let Some(factor) = factor(tags::PhilipsSuvScaleFactor)?.filter(|_| !self.keeps_activity) {
                mapping.scale(factor, SUV);
            } else if let Some(factor) = factor(tags::PhilipsActivityScaleFactor)? {
                mapping.scale(factor, BECQUERELS);
            }
        }
        if mapping.unit == BECQUERELS && !self.keeps_activity && object.text(tags::Modality) == "PT" {
            let factor = self.factor.map_or_else(|| suv_factor(object, first_acquired), Ok)?;
            mapping.scale(*self.factor.insert(factor), SUV);
        }
        Ok(())
    }
}

fn suv_factor(object: &DataSet, first_acquired: impl FnOnce() -> Result<Option<f64>>) -> Result<f64> {
    let is_corrected = |term, tag| object.text(tags::CorrectedImage).contains(term) || object.text(tag) == "YES";
    if !(is_corrected("ATTN", tags::AttenuationCorrected) && is_corrected("DECY", tags::DecayCorrected)) {
        return Err(refusal("its CorrectedImage lacks ATTN or DECY"));
    }
    let tracers = object.items(tags::RadiopharmaceuticalInformationSequence)?;
    let [tracer] = &tracers[..] else {
        return Err(refusal("its RadiopharmaceuticalInformationSequence is not one item"));
    };
    let grams = 1000.0 * within(object, tags::PatientWeight, WEIGHT_KG)?;
    // The enhanced image, which has a time of decay correction, gives the dose in MBq.
    let corrected_to = moment(&object.text(tags::DecayCorrectionDateTime));
    let is_in_mbq = corrected_to.is_some() && tracer.number(tags::RadionuclideTotalDose)? < Some(*DOSE_BQ.start());
    let unit = if is_in_mbq { 1e6 } else { 1.0 };
    let dose = unit * within(tracer, tags::RadionuclideTotalDose, DOSE_BQ.start() / unit..=DOSE_BQ.end() / unit)?;
    let correction = object.text(tags::DecayCorrection);
    if correction == "ADMIN" {
        return Ok(grams / dose);
    }
    let half_life = within(tracer, tags::RadionuclideHalfLife, HALF_LIFE_S)?;
    let scan = match corrected_to {
        Some(moment) => moment,
        None if correction == "START" => scan_start(object, half_life, first_acquired()?)?,
        None => return Err(refusal("its DecayCorrection is neither START nor ADMIN")),
    };
    Ok(grams / dose * libm::exp2(uptake_time(tracer, scan, half_life)? / half_life))
}

/// The moment to which the scanner corrected for decay.
fn scan_start(object: &DataSet, half_life: f64, first_acquired: Option<f64>) -> Result<f64> {
    let series = moment(&(object.text(tags::SeriesDate) + &object.text(tags::SeriesTime)));
    // A series time after the acquisition is that of a later reconstruction.
    if let Some(series) = series.filter(|&series| first_acquired.is_none_or(|first| series <= first)) {
        return Ok(series);
    }
    if let Some(scan) =
        moment(&object.text(tags::GeScanDateTime)).filter(|_| object.text(tags::GeCreator) == "GEMS_PETD_01")
    {
        return Ok(scan);
    }
    let seconds = |tag| object.number(tag).map(|ms| ms.filter(|&ms| ms > 0.0).map(|ms| ms / 1000.0));
    match (acquired(object), seconds(tags::FrameReferenceTime)?, seconds(tags::ActualFrameDuration)?) {
        (Some(acquired), Some(reference), Some(duration)) => {
            // The reference time runs from the scan's start to when this frame's activity was at its mean.
            let decay = LN_2 / half_life * duration;
            Ok(acquired + half_life / LN_2 * libm::log(decay / -libm::expm1(-decay)) - reference)
        }
        _ => first_acquired.ok_or_else(|| refusal("its SeriesDate, SeriesTime or AcquisitionTime is absent")),
    }
}

/// Seconds from the injection to the scan.
fn uptake_time(tracer: &DataSet, scan: f64, half_life: f64) -> Result<f64> {
    let is_plausible = |seconds: &f64| (EARLIEST_START_S..=MOST_HALF_LIVES * half_life).contains(seconds);
    let injected = moment(&tracer.text(tags::RadiopharmaceuticalStartDateTime));
    // Anonymisers shift some dates and not others. The time of day is enough if nothing is left after a day.
    let clock = time_of_day(&tracer.text(tags::RadiopharmaceuticalStartTime)).or(injected);
    let by_clock = clock.map(|clock| (scan - clock - EARLIEST_START_S).rem_euclid(DAY) + EARLIEST_START_S);
    let by_clock = by_clock.filter(|_| MOST_HALF_LIVES * half_life < DAY);
    [injected.map(|injected| scan - injected), by_clock].into_iter().flatten().find(is_plausible).ok_or_else(|| {
        refusal("its RadiopharmaceuticalStartDateTime or StartTime is absent, or does not fit the time of the scan")
    })
}
