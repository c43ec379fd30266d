//! One file of time series.

use super::spreadsheet::labels::{are_labels, loose_number};
use super::spreadsheet::{self, Options};
use crate::connectivity::SeriesOrder;
use crate::setting::TIME;
use crate::table::{Notation, Table};
use crate::{Result, fail, require};

/// Columns that say when or whence, as data frames and AFNI's 3dROIstats write them.
const NOT_ROIS: [&str; 12] =
    ["time", "timepoint", "time_point", "t", "tr", "volume", "frame", "index", "row", "file", "sub-brick", "subbrick"];

/// Fewer time points than this can be smooth, or keep rising, by accident.
const SHORTEST_SCAN: usize = 20;

pub struct Recording {
    pub rois: Vec<String>,
    /// Whether the names are the file's own, and not just 1, 2, 3…
    pub is_named: bool,
    pub series: Vec<f64>,
    pub order: SeriesOrder,
    /// The columns or rows that are no ROI.
    pub left_columns: Vec<String>,
}

impl Recording {
    /// Without an `order`, time runs down the rows, and a file that looks otherwise is refused.
    pub fn decode(bytes: Vec<u8>, order: Option<SeriesOrder>, options: Options) -> Result<Self> {
        let is_across = matches!(order, Some(SeriesOrder::RoiByTime));
        let has_roi_numbers = options.has_roi_numbers.filter(|_| !is_across);
        let layout = Options { is_matrix: true, keeps_text: &|_| is_across, has_roi_numbers, ..options };
        // Across, the first row is a series like the others unless it plainly counts the time points.
        let table = match is_across {
            true => spreadsheet::decode(bytes.clone(), layout)
                .or_else(|_| spreadsheet::decode(bytes, Options { has_roi_numbers: Some(false), ..layout })),
            false => spreadsheet::decode(bytes, layout),
        }?;
        require!(
            !table.is_empty() && table.width() > 0,
            InvalidData,
            "{} holds no time series; correct the file",
            table.source()
        );
        require!(
            !is_symmetric(&table),
            InvalidData,
            "{} is a symmetric matrix, as of correlations, and no time series; give the series that it was made from, \
             or put each subject's correlations in one row of a table and train on that",
            table.source()
        );
        if is_across { Self::across(&table, options.has_roi_numbers) } else { Self::down(&table, order.is_none()) }
    }

    fn down(table: &Table, is_assumed: bool) -> Result<Self> {
        let names: Vec<String> = table.names().iter().map(|name| roi_name(name)).collect();
        let has_positions = counts_from_zero(names.iter().filter(|name| Notation::is_number(name)));
        let is_text =
            |column| (0..table.len()).all(|row| table.value(row, column).is_nan()) && table.numbers(&[column]).is_err();
        let says_when = |column: usize| NOT_ROIS.iter().any(|name| names[column].eq_ignore_ascii_case(name));
        let is_roi = |&column: &usize| {
            let values: Vec<f64> = (0..table.len()).map(|row| table.value(row, column)).collect();
            let is_index = column == 0 && has_header(table) && names[0].is_empty();
            // Only under a word: to drop a column that is known by its place would renumber the rest.
            let is_run = is_word(&names[column]) && counts_runs(&values);
            !is_index && !is_run && !says_when(column) && !is_text(column) && !is_clock(&values)
        };
        let is_indent = |column: usize| {
            has_header(table)
                && names[column].is_empty()
                && (0..table.len()).all(|row| table.text(row, column).is_empty())
        };
        let (columns, left): (Vec<usize>, Vec<usize>) =
            (0..table.width()).filter(|&column| !is_indent(column)).partition(is_roi);
        let is_named = has_header(table) && !(has_positions && columns.iter().all(|&column| !is_word(&names[column])));
        let transposed = || {
            format!(
                "{} looks transposed, with {} ROIs in its rows and time running across; pass {TIME} across if so, \
                 or {TIME} down if not",
                table.source(),
                table.len()
            )
        };
        require!(!(is_assumed && is_text(0) && !says_when(0)), InvalidData, "{}", transposed());
        if let Some(name) = names.iter().find(|name| loose_number(name).fract().abs() > 0.0) {
            fail!(
                InvalidData,
                "in {}, the header holds {name}, which is no ROI's name; if that row is data, make every cell of it \
                 a number, and if it holds times, pass {TIME} across",
                table.source()
            );
        }
        let series = table.numbers(&columns)?;
        require!(!(is_assumed && looks_transposed(&series, columns.len(), is_named)), InvalidData, "{}", transposed());
        let name = |&column: &usize| {
            if names[column].is_empty() { format!("column {}", column + 1) } else { names[column].clone() }
        };
        Ok(Self {
            rois: if is_named {
                columns.iter().map(|&column| names[column].clone()).collect()
            } else {
                numbered(columns.len())
            },
            is_named,
            series,
            order: SeriesOrder::TimeByRoi,
            left_columns: left.iter().map(name).collect(),
        })
    }

    fn across(table: &Table, has_roi_numbers: Option<bool>) -> Result<Self> {
        let after_first = |row: usize| (1..table.width()).map(move |column| table.value(row, column));
        let (left, rows): (Vec<usize>, Vec<usize>) =
            (0..table.len()).partition(|&row| is_clock(&after_first(row).collect::<Vec<_>>()));
        let first: Vec<_> = rows.iter().map(|&row| table.text(row, 0)).collect();
        let is_label = |cell: &str| !Notation::is_number(cell) && Notation::default().parse(cell).is_none();
        let has_labels =
            (has_header(table) && table.names()[0].is_empty()) || first.iter().all(|cell| is_label(cell)) || {
                let firsts: Vec<f64> = first.iter().map(|cell| loose_number(cell)).collect();
                let later = (1..table.width()).map(|time| rows.iter().map(|&row| table.value(row, time)).collect());
                has_roi_numbers.map_or_else(|| are_labels(&firsts, later, &table.source()), Ok)?
            };
        let labels: Vec<String> = first.iter().map(|cell| roi_name(cell.trim_start_matches('#'))).collect();
        let is_named = has_labels && !counts_from_zero(labels.iter());
        let columns: Vec<usize> = (usize::from(has_labels)..table.width()).collect();
        let all = table.numbers(&columns)?;
        Ok(Self {
            series: rows.iter().flat_map(|row| &all[row * columns.len()..][..columns.len()]).copied().collect(),
            rois: if is_named { labels } else { numbered(rows.len()) },
            is_named,
            order: SeriesOrder::RoiByTime,
            left_columns: left.iter().map(|&row| format!("row {}", table.row_number(row))).collect(),
        })
    }
}

/// Whether the last columns make a square that equals its mirror image, or of which only one half is filled.
fn is_symmetric(table: &Table) -> bool {
    /// Two halves that were rounded apart differ by less than this.
    const TOLERANCE: f64 = 1e-5;
    let size = table.len();
    let Some(start @ (0 | 1)) = table.width().checked_sub(size).filter(|_| size > 2) else { return false };
    let mirrored = |(i, j)| (table.value(i, start + j), table.value(j, start + i));
    let pairs = || (0..size).flat_map(|i| (0..i).map(move |j| (i, j))).map(mirrored);
    let is_blank = |value: f64| value == 0.0 || value.is_nan();
    pairs().all(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs() || (a.is_nan() && b.is_nan()))
        || pairs().all(|(a, _)| is_blank(a))
        || pairs().all(|(_, b)| is_blank(b))
}

/// 2001.0 and 2.001e3 are the label 2001.
fn roi_name(cell: &str) -> String {
    let value = loose_number(cell);
    if value.fract() == 0.0 && cell.contains(['.', ',', '+']) { value.to_string() } else { cell.into() }
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && !Notation::is_number(name)
}

/// 0, 1, 2… are a data frame's positions. As names, they would make ROI 3 another than in a file with no header.
fn counts_from_zero<'a>(names: impl Iterator<Item = &'a String>) -> bool {
    names.enumerate().all(|(place, name)| *name == place.to_string())
}

fn has_header(table: &Table) -> bool {
    table.names().iter().any(|name| !name.is_empty())
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|roi| roi.to_string()).collect()
}

fn steps(values: &[f64]) -> Vec<f64> {
    let measured: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    measured.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// A clock or a counter never turns back, or else keeps one pace between its gaps and restarts.
fn is_clock(values: &[f64]) -> bool {
    const FEWEST_STEPS: usize = 4;
    let mut steps = steps(values);
    let count = steps.len();
    if count < FEWEST_STEPS {
        return false;
    }
    let is_monotone = steps.iter().all(|&step| step > 0.0) || steps.iter().all(|&step| step < 0.0);
    let pace = *steps.select_nth_unstable_by(count / 2, f64::total_cmp).1;
    let even = steps.iter().filter(|&step| (step - pace).abs() < 0.01 * pace.abs()).count();
    let is_whole = || steps.iter().all(|step| step.fract() == 0.0);
    (is_monotone && (count + 1 >= SHORTEST_SCAN || (is_whole() && 2 * even > count))) || 5 * even >= 4 * count
}

/// 1, 1, … 2, 2, … as the number of a run or a session.
fn counts_runs(values: &[f64]) -> bool {
    let steps = steps(values);
    values.len() >= SHORTEST_SCAN && steps.contains(&1.0) && steps.iter().all(|&step| step == 0.0 || step == 1.0)
}

/// A BOLD signal is far smoother along time than from ROI to ROI. The shape alone cannot tell, since an atlas may have
/// more ROIs than a scan has time points.
fn looks_transposed(values: &[f64], width: usize, is_named: bool) -> bool {
    const CLEARLY: f64 = 0.15;
    if width < SHORTEST_SCAN {
        return false;
    }
    let is_wide = width * width > values.len();
    let (down, across) = smoothness(values, width);
    if is_wide && !is_named { down < across + CLEARLY } else { across > down + CLEARLY }
}

/// The correlation of neighbours down the columns and along the rows, once each row's and column's mean is taken out.
fn smoothness(values: &[f64], width: usize) -> (f64, f64) {
    let mean = |values: &mut dyn Iterator<Item = &f64>| {
        let (sum, count) = values.filter(|x| !x.is_nan()).fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        sum / count
    };
    let column_means: Vec<f64> = (0..width).map(|column| mean(&mut values[column..].iter().step_by(width))).collect();
    let mut centred: Vec<f64> = values.iter().zip(column_means.iter().cycle()).map(|(x, mean)| x - mean).collect();
    for row in centred.chunks_exact_mut(width) {
        let row_mean = mean(&mut row.iter());
        row.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { *x - row_mean });
    }
    let at_lag = |lag: usize| centred.iter().zip(&centred[lag..]).map(|(a, b)| a * b).sum::<f64>();
    (at_lag(width) / at_lag(0), at_lag(1) / at_lag(0))
}
