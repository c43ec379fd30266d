//! Which columns are features, and why the others are not.

use super::names::{key, rejoined, select};
use super::roles::{AXES, Roles, is_reserved};
use super::{Table, categories, extractor};
use crate::limits::MAX_WIDE_FEATURES;
use crate::setting::{CATEGORIES, DROP, FEATURES};
use crate::{Result, require};
use std::collections::HashSet;
use std::fmt;

/// Why a column is no feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It has this role, such as `patient`.
    Role(&'static str),
    Reserved,
    Dropped,
    NotSelected,
    NotInModel,
    Unnamed,
    ExtractorRecord,
    /// A record of this program.
    Bookkeeping(&'static str),
    /// It stands in the sheet of labels, and was not asked for.
    BesideLabels,
    Empty,
    OneValue,
    FreeText,
    Dates,
    Paths,
    RowCounter,
    Identifier,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Role(role) => role,
            Self::Reserved => "named like a role",
            Self::Dropped => "dropped",
            Self::NotSelected => "not selected",
            Self::NotInModel => "not in the model",
            Self::Unnamed => "no name",
            Self::ExtractorRecord => "the extractor's records",
            Self::Bookkeeping(program) => return write!(f, "{program}'s records"),
            Self::BesideLabels => return write!(f, "in the sheet of labels, and not named in {FEATURES}"),
            Self::Empty => "empty",
            Self::OneValue => "one word throughout",
            Self::FreeText => "names or free text",
            Self::Dates => "dates",
            Self::Paths => "paths",
            Self::RowCounter => "counts the rows",
            Self::Identifier => "named like an identifier",
        })
    }
}

/// What a column's numbers look like.
#[derive(Clone, Copy)]
struct Profile {
    count: usize,
    has_fractions: bool,
    /// How many cells are one more than the cell above.
    steps: usize,
    lowest: f64,
    highest: f64,
}

impl Profile {
    fn of_each(table: &Table) -> Vec<Self> {
        let unseen = Self { count: 0, has_fractions: false, steps: 0, lowest: f64::MAX, highest: f64::MIN };
        let mut profiles = vec![unseen; table.width()];
        let blank = vec![f64::NAN; table.width()];
        for (row, above) in table.rows().zip([blank.as_slice()].into_iter().chain(table.rows())) {
            for ((profile, &value), above) in profiles.iter_mut().zip(row).zip(above) {
                profile.count += usize::from(!value.is_nan());
                profile.has_fractions |= !value.is_nan() && value != value as i64 as f64;
                profile.steps += usize::from(value == above + 1.0);
                (profile.lowest, profile.highest) = (profile.lowest.min(value), profile.highest.max(value));
            }
        }
        profiles
    }

    fn counts_rows(self, table: &Table, column: usize) -> bool {
        let rows = table.len();
        if self.has_fractions || self.count < rows.max(8) {
            return false;
        }
        let distinct = || (0..rows).map(|row| table.value(row, column) as i64).collect::<HashSet<_>>().len();
        // A counter has gaps once its table is filtered, starts again where tables are stacked, and may be shuffled.
        let is_rising = 5 * self.steps >= 4 * (rows - 1);
        let is_dense = rows >= 20 && self.highest - self.lowest < 2.0 * rows as f64;
        (is_rising && 4 * distinct() > rows) || (is_dense && distinct() == rows)
    }
}

/// For each column of a sheet, whether it counts the rows. That no longer shows once the sheet is joined.
pub(super) fn row_counters(sheet: &Table) -> Vec<Option<Reason>> {
    let profiles = Profile::of_each(sheet).into_iter().enumerate();
    profiles.map(|(column, profile)| profile.counts_rows(sheet, column).then_some(Reason::RowCounter)).collect()
}

pub(super) struct Survey<'a> {
    table: &'a Table,
    profiles: Vec<Profile>,
    is_dropped: Vec<bool>,
    /// The columns that the user calls categories.
    called_categories: HashSet<usize>,
    /// The names that the user selected in full, which overrides our doubts.
    insisted: HashSet<String>,
}

impl<'a> Survey<'a> {
    pub fn new(table: &'a Table, roles: &Roles) -> Result<Self> {
        let mut is_dropped = vec![false; table.width()];
        select(table.names(), &roles.drop, DROP)?.into_iter().for_each(|column| is_dropped[column] = true);
        let insisted = rejoined(&roles.features, table.names()).iter().map(|name| key(name)).collect();
        let called_categories = select(table.names(), &roles.categories, CATEGORIES)?.into_iter().collect();
        Ok(Self { table, profiles: Profile::of_each(table), is_dropped, called_categories, insisted })
    }

    pub fn is_insisted(&self, name: &str) -> bool {
        self.insisted.contains(&key(name))
    }

    /// A column of numbers stays one however many stray words it has, so that they are refused by name.
    pub fn is_category(&self, column: usize) -> bool {
        /// Words may stand beside this many whole numbers, as the stages 3a and 3b do beside 1, 2 and 4.
        const MOST_GRADES: usize = 10;
        let (table, profile, cells) = (self.table, self.profiles[column], self.table.column(column));
        if self.called_categories.contains(&column) || cells.declared.is_some() {
            return true;
        } else if profile.count + cells.near_numbers >= cells.word_count() - cells.near_numbers {
            return false;
        } else if profile.count == 0 {
            return true;
        }
        let values = (0..table.len()).map(|row| table.value(row, column)).filter(|value| !value.is_nan());
        let numbers: HashSet<u64> =
            values.filter(|&value| !table.missing().has_number(value)).map(f64::to_bits).collect();
        let words: HashSet<&str> = cells.words().map(|(_, word)| word).collect();
        let are_grades =
            numbers.len() <= MOST_GRADES && numbers.iter().all(|&bits| f64::from_bits(bits).fract() == 0.0);
        numbers.len() <= words.len() || (are_grades && words.len() > 1)
    }

    /// Whether a column named `x`, `y` or `z` is a coordinate. R calls its row counter `X`.
    pub fn may_be_coordinate(&self, column: usize) -> bool {
        let name = &self.table.names()[column];
        !(self.is_dropped[column]
            || self.insisted.contains(&key(name))
            || (name == "X" && column <= 1 && self.profiles[column].counts_rows(self.table, column)))
    }

    fn doubt(&self, column: usize, patients: &[usize]) -> Option<Reason> {
        let (name, profile) = (&self.table.names()[column], self.profiles[column]);
        let (key, cells) = (key(name), self.table.column(column));
        if is_unnamed(&key) {
            Some(Reason::Unnamed)
        } else if extractor::is_record(&key) || extractor::is_mask_value(self.table, column) {
            Some(Reason::ExtractorRecord)
        } else if is_reserved(&key) {
            Some(Reason::Reserved)
        } else if self.insisted.contains(&key) {
            None
        } else if profile.count + cells.word_count() == 0 {
            Some(Reason::Empty)
        } else if cells.doubt == Some(Reason::BesideLabels)
            || !self.called_categories.contains(&column) && cells.doubt.is_some()
        {
            cells.doubt
        } else if self.called_categories.contains(&column) {
            None
        } else if !profile.has_fractions && is_identifier(name) && profile.count > 0 {
            Some(Reason::Identifier)
        } else if self.is_category(column) {
            categories::doubt(self.table, column, patients)
        } else if cells.word_count() > 0 && categories::is_prose(name) {
            Some(Reason::FreeText)
        } else if self.profiles[column].counts_rows(self.table, column) {
            Some(Reason::RowCounter)
        } else {
            AXES.contains(&key.as_str()).then_some(Reason::Reserved)
        }
    }

    /// The features in order, and for each column why it is none. `taken` lists the columns that have a role.
    pub fn choose(
        &self,
        roles: &Roles,
        taken: &[(usize, &'static str)],
        patients: &[usize],
    ) -> Result<(Vec<usize>, Vec<Option<Reason>>)> {
        let (table, names) = (self.table, self.table.names());
        let reason =
            |column: usize| if self.is_dropped[column] { Some(Reason::Dropped) } else { self.doubt(column, patients) };
        let mut reasons: Vec<Option<Reason>> = (0..table.width()).map(reason).collect();
        taken.iter().for_each(|&(column, role)| reasons[column] = Some(Reason::Role(role)));
        let mut features = match roles.features.is_empty() {
            true => (0..table.width()).collect(),
            false => select(names, &roles.features, FEATURES)?,
        };
        let mut is_selected = vec![false; table.width()];
        for &column in &features {
            is_selected[column] = true;
            if let Some(reason) = reasons[column].filter(|reason| *reason != Reason::Dropped) {
                let name = &names[column];
                let is_insisted = self.insisted.contains(&key(name));
                require!(
                    !is_insisted,
                    ColumnMismatch,
                    "{name:?} cannot be a feature ({reason}); take it off {FEATURES}"
                );
            }
        }
        features.retain(|&column| reasons[column].is_none());
        for (reason, _) in reasons.iter_mut().zip(is_selected).filter(|(_, is_selected)| !is_selected) {
            reason.get_or_insert(Reason::NotSelected);
        }
        let (count, source) = (features.len(), table.source());
        require!(
            count > 0,
            InvalidData,
            "{source} has no feature; add a column of numbers or categories, or name one with {FEATURES}"
        );
        require!(
            count <= MAX_WIDE_FEATURES,
            LimitExceeded,
            "{source} has {count} features, and the limit is {MAX_WIDE_FEATURES}; choose some with {FEATURES}"
        );
        let mut seen = HashSet::with_capacity(count);
        match features.iter().find(|&&column| !seen.insert(key(&names[column]))) {
            Some(&column) => Err(table.repeated(&names[column])),
            None => Ok((features, reasons)),
        }
    }
}

/// No name, or the one that pandas or R makes up for a column that had none.
pub(super) fn is_unnamed(key: &str) -> bool {
    key.is_empty() || key.starts_with("unnamed: ") || key.strip_prefix("...").is_some_and(|n| n.parse::<u32>().is_ok())
}

/// Whether whole numbers under this name tell records apart, which can give the label away.
pub(super) fn is_identifier(name: &str) -> bool {
    const WHOLE: [&str; 19] = [
        "index", "row", "no", "nr", "number", "#", "n°", "level_0", "case", "study", "series", "lesion", "mask",
        "site", "center", "centre", "group", "fold", "split",
    ];
    const OWNERS: [&str; 12] =
        ["patient", "subject", "case", "exam", "study", "series", "lesion", "roi", "row", "record", "site", "mask"];
    let key = key(name);
    let words: Vec<&str> = key.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.concat();
    let is_numbered = |owner: &&str| {
        joined
            .strip_prefix(owner)
            .is_some_and(|rest| ["id", "no", "nr", "num", "number", "index", "code", "label"].contains(&rest))
    };
    WHOLE.contains(&key.as_str())
        || OWNERS.iter().any(is_numbered)
        || words.iter().any(|word| ["id", "uid", "pid", "mrn", "accession", "date"].contains(word))
        || ["ID", "Id", "Date"]
            .iter()
            .any(|end| name.strip_suffix(end).is_some_and(|rest| rest.ends_with(char::is_lowercase)))
        || joined.starts_with("accession")
}
