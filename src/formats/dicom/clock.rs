//! DICOM's dates and times, as seconds. Time zones are left out, since one scanner's times are all in one.

pub const DAY: f64 = 86_400.0;

/// Seconds since midnight, from `HHMMSS.FFFFFF` or a start of it.
pub fn time_of_day(text: &str) -> Option<f64> {
    let text = text.replace(':', "");
    let part = |range: std::ops::Range<usize>| {
        text.get(range).filter(|part| !part.is_empty()).map_or(Some(0.0), |part| part.parse::<f64>().ok())
    };
    let seconds = 3600.0 * text.get(..2)?.parse::<f64>().ok()? + 60.0 * part(2..4)? + part(4..text.len())?;
    (0.0..=DAY).contains(&seconds).then_some(seconds)
}

fn is_leap(year: u32) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

fn month_lengths(year: u32) -> [u32; 12] {
    [31, 28 + u32::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// Seconds since the start of the year 1, from `YYYYMMDD` and a time of day.
pub fn moment(text: &str) -> Option<f64> {
    let text = text.split(['+', '-']).next()?;
    let number = |range: std::ops::Range<usize>| text.get(range)?.parse::<u32>().ok()?.checked_sub(1);
    let (years, months, days) = (number(0..4)?, number(4..6)?, number(6..8)?);
    let in_year: u32 = month_lengths(years + 1).get(..months as usize)?.iter().sum();
    let days = 365 * years + years / 4 - years / 100 + years / 400 + in_year + days;
    Some(f64::from(days) * DAY + time_of_day(text.get(8..)?)?)
}

/// The time in UTC, as `YYYYMMDDHHMMSS`.
pub fn now() -> String {
    let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let (mut year, mut month, mut days) = (1970, 0, (seconds / DAY as u64) as u32);
    while days >= month_lengths(year)[month] {
        days -= month_lengths(year)[month];
        (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
    }
    let [hour, minute, second] = [seconds / 3600 % 24, seconds / 60 % 60, seconds % 60];
    format!("{year:04}{:02}{:02}{hour:02}{minute:02}{second:02}", month + 1, days + 1)
}
