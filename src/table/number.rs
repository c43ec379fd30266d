//! Numbers as people write them.

/// How a table writes its numbers. The default is a decimal point and no marks between thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    pub decimal_comma: bool,
    /// Whether the other mark may stand between thousands. Off while the decimal mark is in doubt.
    pub thousands: bool,
}

const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

impl Notation {
    pub const POINT: Self = Self { decimal_comma: false, thousands: true };
    pub const COMMA: Self = Self { decimal_comma: true, thousands: true };

    /// The notation that these cells show, or `None` if none of them tells. `1,234` does not.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let (mut points, mut commas) = (0, 0);
        for cell in cells {
            match (Self::POINT.parse(cell), Self::COMMA.parse(cell)) {
                (Some(_), None) if cell.contains('.') => points += 1,
                (None, Some(_)) if cell.contains(',') => commas += 1,
                _ => {}
            }
        }
        (points + commas > 0).then_some(Self { decimal_comma: commas > points, thousands: points.min(commas) == 0 })
    }

    /// Whether the cell is one number with decimal points and another with decimal commas.
    pub fn is_ambiguous(cell: &str) -> bool {
        matches!((Self::POINT.parse(cell), Self::COMMA.parse(cell)), (Some(a), Some(b)) if a != b && !a.is_nan())
    }

    /// Whether the cell is a number in either notation.
    pub fn is_number(cell: &str) -> bool {
        Self::POINT.parse(cell).or_else(|| Self::COMMA.parse(cell)).is_some_and(f64::is_finite)
    }

    /// The value of a cell: NaN when it is empty or a usual mark of a missing value, and `None` when it is other text.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        if !self.decimal_comma
            && let Ok(value) = cell.parse()
        {
            return Some(value);
        }
        self.parse_respelled(trimmed(cell))
    }

    fn parse_respelled(self, cell: &str) -> Option<f64> {
        if is_missing(cell) {
            return Some(f64::NAN);
        }
        let (sign, digits) = match cell.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
        };
        let (mark, other) = if self.decimal_comma { (',', '.') } else { ('.', ',') };
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark || c == 'i' || c == 'I') {
            return None;
        }
        let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
        let is_gap = |c: char| (self.thousands && c == other) || SPACES.contains(&c);
        let mut plain = [0; 400];
        let mut length = 0;
        let mut push = |text: &str| {
            plain.get_mut(length..length + text.len())?.copy_from_slice(text.as_bytes());
            length += text.len();
            Some(())
        };
        if whole.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'+') {
            push(whole)?;
        } else {
            for (index, group) in whole.split(is_gap).enumerate() {
                let fits = if index == 0 { group.len() <= 3 && !group.starts_with('0') } else { group.len() == 3 };
                (fits && !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit())).then_some(())?;
                push(group)?;
            }
        }
        if let Some(fraction) = fraction {
            push(".")?;
            push(fraction)?;
        }
        Some(sign * str::from_utf8(&plain[..length]).ok()?.parse::<f64>().ok()?)
    }
}

/// A cell without the blanks and invisible marks around it.
pub(super) fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

pub(super) fn is_missing(cell: &str) -> bool {
    // As R, pandas, BIDS, Excel, SPSS, databases, SAS and Stata write it. `None` is often a level of a category.
    const MARKS: [&str; 9] = ["", "na", "<na>", "nan", "n/a", "#n/a", "#null!", "null", "."];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Whether text that was not read as a number was meant as one: `12,5` among decimal points, `12 mm`, `<0.1`.
pub(super) fn is_nearly_number(cell: &str) -> bool {
    // Spreadsheets write a negative number as (0.8) or 0.8- too.
    let cell =
        cell.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).or(cell.strip_suffix('-')).unwrap_or(cell);
    let cell = cell.trim_start_matches(['<', '>', '=', '~', '≤', '≥', ' ']);
    if !cell.starts_with(|c: char| c.is_numeric() || c == '-') {
        return false;
    }
    const UNITS: [&str; 16] =
        ["%", "mm", "cm", "ml", "cc", "mm2", "mm3", "cm2", "cm3", "mm²", "mm³", "cm²", "cm³", "hu", "s", "ms"];
    let (quantity, unit) = cell.split_at(cell.find(|c: char| c.is_alphabetic() || c == '%').unwrap_or(cell.len()));
    let has_unit = UNITS.iter().any(|known| known.eq_ignore_ascii_case(unit.split('/').next().unwrap_or("")));
    let quantity = if has_unit { quantity } else { cell };
    Notation::is_number(quantity) || quantity.starts_with(|c: char| ('０'..='９').contains(&c))
}

/// `1.0` as `1`: pandas writes whole numbers so once a column has a gap.
pub(super) fn without_zero_fraction(cell: &str) -> &str {
    match cell.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => whole,
        _ => cell,
    }
}
