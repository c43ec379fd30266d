//! One file of time series.

use crate::tables::{FormatArgs, read_matrix};
use anyhow::{Result, bail, ensure};
use roirisk::imaging::connectivity::Layout;
use roirisk::table::{Notation, Table};
use std::path::Path;

/// Columns that say when or whence, as data frames and AFNI's 3dROIstats write them.
const NOT_ROIS: [&str; 12] =
    ["time", "timepoint", "time_point", "t", "tr", "volume", "frame", "index", "row", "file", "sub-brick", "subbrick"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Time {
    /// Each row is a time point
    Down,
    /// Each row is an ROI
    Across,
}

pub struct Recording {
    pub rois: Vec<String>,
    /// Whether the names are the file's own, and not just 1, 2, 3…
    pub is_named: bool,
    pub series: Vec<f64>,
    pub layout: Layout,
    /// The columns that are no ROI.
    pub left_columns: Vec<String>,
}

impl Recording {
    pub fn read(path: &Path, time: Option<Time>, format: &FormatArgs) -> Result<Self> {
        let table = read_matrix(path, format, time == Some(Time::Across))?;
        ensure!(!table.is_empty() && table.width() > 0, "{} holds no time series; correct the file", table.source());
        if time == Some(Time::Across) { Self::across(&table) } else { Self::down(&table, time.is_none()) }
    }

    fn down(table: &Table, is_assumed: bool) -> Result<Self> {
        let (names, is_named) = (table.names(), has_header(table));
        let is_text =
            |column| (0..table.len()).all(|row| table.value(row, column).is_nan()) && table.numbers(&[column]).is_err();
        let says_when = |column: usize| NOT_ROIS.iter().any(|name| names[column].eq_ignore_ascii_case(name));
        let is_roi = |&column: &usize| {
            let is_index = column == 0 && ((is_named && names[0].is_empty()) || rises_evenly(table));
            !is_index && !says_when(column) && !is_text(column)
        };
        let (columns, left): (Vec<usize>, Vec<usize>) = (0..table.width()).partition(is_roi);
        let transposed = || {
            format!(
                "{} looks transposed, with {} ROIs in its rows and time running across; pass --time across if so, \
                 or --time down if not",
                table.source(),
                table.len()
            )
        };
        ensure!(!(is_assumed && is_text(0) && !says_when(0)), transposed());
        if let Some(name) = names
            .iter()
            .find(|name| Notation::POINT.parse(&name.replace(',', ".")).is_some_and(|value| value.fract().abs() > 0.0))
        {
            bail!(
                "in {}, the header holds {name}, which is no ROI's name; if that row is data, make every cell of it \
                 a number, and if it holds times, pass --time across",
                table.source()
            );
        }
        let series = table.numbers(&columns)?;
        let has_words = names.iter().any(|name| !name.is_empty() && !Notation::is_number(name));
        ensure!(!(is_assumed && looks_transposed(&series, columns.len(), is_named, has_words)), transposed());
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
            layout: Layout::TimeByRoi,
            left_columns: left.iter().map(name).collect(),
        })
    }

    fn across(table: &Table) -> Result<Self> {
        let first: Vec<String> =
            (0..table.len()).map(|row| table.text(row, 0).trim_start_matches('#').into()).collect();
        let labels: Option<Vec<u32>> = first.iter().map(|cell| cell.parse().ok()).collect();
        let is_named = labels.is_some_and(|labels| labels.is_sorted_by(|a, b| a < b))
            || (has_header(table) && table.names()[0].is_empty())
            || first.iter().all(|cell| !Notation::is_number(cell) && Notation::default().parse(cell).is_none());
        Ok(Self {
            series: table.numbers(&(usize::from(is_named)..table.width()).collect::<Vec<_>>())?,
            rois: if is_named { first } else { numbered(table.len()) },
            is_named,
            layout: Layout::RoiByTime,
            left_columns: Vec::new(),
        })
    }
}

fn has_header(table: &Table) -> bool {
    table.names().iter().any(|name| !name.is_empty())
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|roi| roi.to_string()).collect()
}

/// Whether the first column is a clock or a counter, in a file long enough for that to be no accident.
fn rises_evenly(table: &Table) -> bool {
    let step = |row| table.value(row, 0) - table.value(row - 1, 0);
    table.len() >= 20 && (1..table.len()).all(|row| (step(row) - step(1)).abs() < 0.01 * step(1))
}

/// A BOLD signal is far smoother along time than from ROI to ROI. The shape alone cannot tell, since an atlas may have
/// more ROIs than a scan has time points.
fn looks_transposed(values: &[f64], width: usize, is_named: bool, has_words: bool) -> bool {
    const SHORTEST_SCAN: usize = 20;
    const CLEARLY: f64 = 0.15;
    if width < SHORTEST_SCAN {
        return false;
    }
    let is_wide = width * width > values.len();
    let (down, across) = smoothness(values, width);
    if has_words {
        is_wide && across > down + CLEARLY
    } else if is_wide && !is_named {
        down < across + CLEARLY
    } else {
        across > down + CLEARLY
    }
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
