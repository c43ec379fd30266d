//! Which column says what.

use super::bookkeeping::{MIRP_PATIENT, MIRP_ROI, REDCAP_EVENT, REDCAP_INSTANCE};
use super::faults::Faults;
use super::names::{key, listed, rejoined};
use super::{Table, extractor};
use crate::setting::{EXAM, LABEL, LABELS, ON, ONE_PATIENT, PATIENT, ROI, ROW_PER_PATIENT, Setting, XYZ};
use crate::{Error, ErrorKind, Result, require};

/// The user's choices. A role with no column named goes to the column that has the role's name.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub patients: Patients,
    pub exam: Option<String>,
    pub roi: Option<String>,
    pub coordinates: Coordinates,
    pub label: Option<String>,
    /// The label that means disease, or several with commas between them. Needed unless the labels are 0/1,
    /// true/false or yes/no.
    pub positive: Option<String>,
    /// Those that mean no disease. Needed unless they are plainly all the others.
    pub negative: Option<String>,
    /// The columns to join a sheet on: one of the table, or its role, and the sheet's name for it.
    pub on: Vec<(String, String)>,
    pub known: Option<String>,
    /// What a fold must not split, such as the site. No column has this role unless named.
    pub group: Option<String>,
    /// Columns of subgroups, and of scores to compare a model with. Neither role keeps a column from being a feature.
    pub by: Vec<String>,
    pub against: Vec<String>,
    /// The only features to use. `*` stands for any text.
    pub features: Vec<String>,
    /// Columns that are categories whatever they hold, such as zones coded 1, 2, 3. `*` stands for any text.
    pub categories: Vec<String>,
    /// Columns to leave out. `*` stands for any text.
    pub drop: Vec<String>,
    /// Extractor settings that may differ.
    pub ignored_settings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Patients {
    /// The column `patient`, or else `subject`, or else that of LIFEx or MIRP.
    #[default]
    Usual,
    Column(String),
    /// Each row is another patient.
    OnePerRow,
    /// All rows are of one patient.
    One,
}

#[derive(Clone, Debug, Default)]
pub enum Coordinates {
    /// The columns `x`, `y` and `z`, or else pyradiomics' centre of mass, if there are any.
    #[default]
    Usual,
    /// Three columns, or two for ROIs in one plane.
    Columns(Vec<String>),
    None,
}

const PATIENT_NAMES: [&str; 4] = ["patient", "subject", extractor::LIFEX_PATIENT, MIRP_PATIENT];
const EXAM_NAMES: [&str; 3] = ["exam", REDCAP_EVENT[0], REDCAP_EVENT[1]];
const ROI_NAMES: [&str; 5] = ["roi", extractor::LIFEX_ROI, MIRP_ROI, REDCAP_INSTANCE[0], REDCAP_INSTANCE[1]];
pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

/// Whether this key is the usual name of a role other than a coordinate.
pub(super) fn is_reserved(key: &str) -> bool {
    PATIENT_NAMES.contains(&key)
        || ROI_NAMES.contains(&key)
        || EXAM_NAMES.contains(&key)
        || matches!(key, "label" | "known" | extractor::ROI_FLAGS)
}

/// The columns that identify an ROI.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys {
    pub patient: Option<usize>,
    pub exam: Option<usize>,
    pub roi: Option<usize>,
}

/// Where the coordinates are.
pub(super) enum Position {
    Axes(Vec<usize>),
    /// One column of `(x, y, z)`.
    Tuple(usize),
}

impl Roles {
    /// Whether a column of this name must be kept as typed.
    pub fn keeps_text(&self, name: &str) -> bool {
        let name = key(name);
        let patient = if let Patients::Column(column) = &self.patients { Some(column) } else { None };
        let named = [&self.exam, &self.roi, &self.label, &self.known, &self.group].map(Option::as_ref);
        is_reserved(&name)
            || extractor::is_read(&name)
            || named.into_iter().chain([patient]).flatten().any(|own| key(own) == name)
            || self.on.iter().any(|(ours, theirs)| key(ours) == name || key(theirs) == name)
    }

    pub(super) fn keys(&self, table: &Table) -> Result<Keys> {
        let patient = match &self.patients {
            Patients::Usual => Some(self.usual(table, &PATIENT_NAMES)?.ok_or_else(|| no_patient(table))?),
            Patients::Column(name) => Some(named(table, name, PATIENT)?),
            Patients::OnePerRow => None,
            Patients::One => {
                self.usual(table, &PATIENT_NAMES)?.map(|column| check_one_patient(table, column)).transpose()?;
                None
            }
        };
        let exam = self.column(table, &self.exam, EXAM, &EXAM_NAMES)?;
        Ok(Keys { patient, exam, roi: self.column(table, &self.roi, ROI, &ROI_NAMES)? })
    }

    /// The same, with the advice that only scoring can take.
    pub(super) fn keys_to_score(&self, table: &Table) -> Result<Keys> {
        if matches!(self.patients, Patients::Usual) && self.usual(table, &PATIENT_NAMES)?.is_none() {
            return Err(
                no_patient(table).followed_by(format_args!("If all rows are of one patient, pass {ONE_PATIENT}"))
            );
        }
        self.keys(table)
    }

    /// The pairs of columns to join a sheet on, the patient's first. The sheet may have the table's name for a role,
    /// the usual one, or one that [`Self::on`] gives.
    pub(super) fn shared_keys(&self, table: &Table, sheet: &Table) -> Result<Vec<(usize, usize)>> {
        let keys = self.keys(table)?;
        let roles = [(keys.patient, &PATIENT_NAMES[..]), (keys.exam, &EXAM_NAMES), (keys.roi, &ROI_NAMES)];
        let mut pairs = Vec::new();
        for (ours, theirs) in &self.on {
            let of_role = roles.iter().find(|role| role.1[0] == key(ours)).and_then(|role| role.0);
            let own = of_role.map_or_else(|| named(table, ours, ON), Ok)?;
            pairs.extend(sheet.find(theirs)?.map(|column| (own, column)));
        }
        // A column such as an accession number can stand for the patient. An ROI's name cannot.
        let has_other_key = pairs.iter().any(|pair| ![keys.exam, keys.roi].contains(&Some(pair.0)));
        for (own, usual) in roles.into_iter().filter_map(|(own, usual)| Some((own?, usual))) {
            if !pairs.iter().any(|pair| pair.0 == own) {
                let theirs = sheet
                    .find(&table.called(own))?
                    .map_or_else(|| self.usual(sheet, usual), |found| Ok(Some(found)))?;
                pairs.extend(
                    theirs.filter(|theirs| pairs.iter().all(|pair| pair.1 != *theirs)).map(|theirs| (own, theirs)),
                );
            }
        }
        pairs.sort_by_key(|pair| Some(pair.0) != keys.patient);
        let has_patient = has_other_key || keys.patient.is_none() || pairs.first().map(|pair| pair.0) == keys.patient;
        require!(
            has_patient && !pairs.is_empty(),
            ColumnMismatch,
            "{} has no column that names the patient as {} does; pair the two with {ON}, as in patient=MRN. Its \
             columns are {}",
            sheet.source(),
            table.source(),
            columns_of(sheet)
        );
        Ok(pairs)
    }

    /// The column that `option` names, or else one with a usual name.
    pub(super) fn column(
        &self,
        table: &Table,
        own: &Option<String>,
        option: Setting,
        usual: &[&str],
    ) -> Result<Option<usize>> {
        own.as_ref().map_or_else(|| self.usual(table, usual), |name| named(table, name, option).map(Some))
    }

    fn usual(&self, table: &Table, names: &[&str]) -> Result<Option<usize>> {
        for name in names.iter().filter(|name| !self.drop.iter().any(|dropped| key(dropped) == **name)) {
            // A joined sheet's own bookkeeping says nothing of the table's rows.
            let is_foreign =
                |&column: &usize| table.column(column).origin.is_some() && table.column(column).doubt.is_some();
            if let Some(column) = table.find(name)?.filter(|column| !is_foreign(column)) {
                table.check_present(column)?;
                return Ok(Some(column));
            }
        }
        Ok(None)
    }

    pub(super) fn label_column(&self, table: &Table) -> Result<usize> {
        let (found, source) = (self.column(table, &self.label, LABEL, &["label"])?, table.source());
        let remedy = format!("name the column of classes with {LABEL}, or give a table of them with {LABELS}");
        let Some(column) = found else {
            return Err(Error::new(ErrorKind::ColumnMismatch, format!("{source} has no column \"label\"; {remedy}")));
        };
        require!(
            self.label.is_some() || !extractor::is_mask_value(table, column),
            ColumnMismatch,
            "in {source}, pyradiomics' \"Label\" is a mask value and not a class; {remedy}"
        );
        Ok(column)
    }

    /// `is_free` says whether a column with a usual name is not taken for something else. `or_else` ends the advice.
    pub(super) fn position(
        &self,
        table: &Table,
        is_free: impl Fn(usize) -> bool,
        or_else: &str,
    ) -> Result<Option<Position>> {
        match &self.coordinates {
            Coordinates::None => Ok(None),
            Coordinates::Columns(names) => {
                let names = rejoined(names, table.names());
                require!(matches!(names.len(), 2 | 3), InvalidArgument, "{XYZ} takes three columns, or two in a plane");
                let axes = names.iter().map(|name| named(table, name, XYZ)).collect::<Result<_>>()?;
                Ok(Some(Position::Axes(axes)))
            }
            Coordinates::Usual => {
                let found = AXES.iter().map(|axis| self.usual(table, &[axis])).collect::<Result<Vec<_>>>()?;
                let axes: Vec<usize> = found.into_iter().flatten().filter(|&column| is_free(column)).collect();
                require!(
                    axes.is_empty() || axes.len() == 3,
                    ColumnMismatch,
                    "of the coordinates x, y and z, {} has only {}; add the rest, or name the coordinates with \
                     {XYZ}{or_else}",
                    table.source(),
                    listed(axes.iter().map(|&axis| &table.names()[axis]), 3)
                );
                if axes.is_empty() {
                    return Ok(self.usual(table, &[extractor::CENTRE_OF_MASS])?.map(Position::Tuple));
                }
                Ok(Some(Position::Axes(axes)))
            }
        }
    }
}

impl Position {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::Axes(columns) => columns,
            Self::Tuple(column) => std::slice::from_ref(column),
        }
    }

    /// Rows × 3, with NaN where a cell is empty or holds a code for a missing value.
    pub fn read(&self, table: &Table, faults: &mut Faults) -> Result<Vec<f64>> {
        let (mut values, width) = match self {
            Self::Axes(axes) => (table.as_typed(axes, faults)?, axes.len()),
            Self::Tuple(column) => (extractor::centres_of_mass(table, *column, faults)?, 3),
        };
        values.chunks_exact_mut(width).for_each(|position| table.missing().blank_position(position));
        Ok(if width == 3 { values } else { values.chunks_exact(2).flat_map(|xy| [xy[0], xy[1], 0.0]).collect() })
    }

    /// A fault for each needed row that lacks a coordinate.
    pub fn gaps(
        &self,
        table: &Table,
        xyz: &[f64],
        is_needed: impl Fn(usize) -> bool,
        remedy: &str,
    ) -> impl Iterator<Item = Error> {
        xyz.chunks_exact(3).enumerate().filter_map(move |(row, position)| {
            let axis = position.iter().position(|value| value.is_nan()).filter(|_| is_needed(row))?;
            let column = self.columns()[axis % self.columns().len()];
            Some(table.fault(row, column, format!("the coordinate is missing; {remedy}")))
        })
    }
}

pub(super) fn named(table: &Table, name: &str, option: Setting) -> Result<usize> {
    let column = table.find(name)?.ok_or_else(|| {
        let message = format!("{option} names {name:?}, but {} has only {}", table.source(), columns_of(table));
        Error::new(ErrorKind::ColumnMismatch, message)
    })?;
    table.check_present(column)?;
    Ok(column)
}

fn no_patient(table: &Table) -> Error {
    let message = format!(
        "{} has no column \"patient\"; name the column that identifies the patient with {PATIENT}. If there \
         is none, pass {ROW_PER_PATIENT}. Its columns are {}",
        table.source(),
        columns_of(table)
    );
    Error::new(ErrorKind::ColumnMismatch, message)
}

fn columns_of(table: &Table) -> String {
    let name = |column: usize| match table.names()[column].as_str() {
        "" => format!("one with no name (call it {:?})", table.called(column)),
        name => format!("{name:.60}"),
    };
    listed((0..table.width()).map(name), 12)
}

/// Scoring several patients as one would let each change the others' risks.
fn check_one_patient(table: &Table, column: usize) -> Result<()> {
    match (1..table.len()).find(|&row| table.text(row, column) != table.text(0, column)) {
        Some(row) => Err(table.fault(row, column, format!("this is a second patient; leave out {ONE_PATIENT}"))),
        None => Ok(()),
    }
}
