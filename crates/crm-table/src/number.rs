//! Numbers with either decimal mark, and with their thousands grouped.

use crate::Problem;

/// What groups thousands under either mark.
const SPACERS: &str = " '’\u{a0}\u{2009}\u{202f}";

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// As in `1,5`.
    Comma,
    /// As in `1.5`.
    Point,
}

/// What a cell means under the two marks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// The same under both, like `12`.
    Plain(f64),
    /// A number under one, like `1,5` or `1,234.5`.
    Only(Mark, f64),
    /// Like `1,234`: a fraction under this mark, and a thousand times as much under the other.
    Ambiguous(Mark, f64),
    /// Not a finite number under either.
    Neither,
}

impl Reading {
    pub fn of(cell: &[u8]) -> Self {
        match (parse(cell, Mark::Point), parse(cell, Mark::Comma)) {
            (None, None) => Self::Neither,
            (Some(value), None) => Self::Only(Mark::Point, value),
            (None, Some(value)) => Self::Only(Mark::Comma, value),
            (Some(point), Some(comma)) if point == comma => Self::Plain(point),
            (Some(value), _) if cell.contains(&b'.') => Self::Ambiguous(Mark::Point, value),
            (_, Some(value)) => Self::Ambiguous(Mark::Comma, value),
        }
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Plain(value) | Self::Only(_, value) | Self::Ambiguous(_, value) => Some(value),
            Self::Neither => None,
        }
    }
}

/// What is known of a column's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// No cell has had a mark.
    Open,
    /// Cells like `1.234` have been read as fractions.
    AssumedPoint,
    /// There are signs that `1.234` groups thousands, but no proof.
    Doubtful,
    Known(Mark),
}

impl Convention {
    /// Reads `cell`, and learns from it. A mark once used is never changed.
    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<f64, Problem> {
        let value = match *self {
            Self::Known(mark) => parse(cell, mark),
            Self::AssumedPoint => plain(cell),
            _ if !cell.contains(&b'.') => plain(cell),
            _ => None,
        };
        value.map_or_else(|| self.learn(cell), Ok)
    }

    fn learn(&mut self, cell: &[u8]) -> Result<f64, Problem> {
        let (learned, value) = match (*self, Reading::of(cell)) {
            (_, Reading::Neither) => return Err(Problem::NotANumber),
            (same, Reading::Plain(value)) => (same, value),
            (Self::Known(_), _) | (Self::AssumedPoint, Reading::Only(Mark::Comma, _)) => {
                return Err(Problem::OtherMark);
            }
            (_, Reading::Only(mark, value)) => (Self::Known(mark), value),
            (Self::Open | Self::AssumedPoint, Reading::Ambiguous(Mark::Point, value)) => {
                (Self::AssumedPoint, value)
            }
            (_, Reading::Ambiguous(..)) => return Err(Problem::AmbiguousMark),
        };
        *self = learned;
        Ok(value)
    }
}

#[inline]
fn plain(cell: &[u8]) -> Option<f64> {
    (fast_float2::parse(cell).ok()).filter(|x: &f64| x.is_finite())
}

#[inline]
fn parse(cell: &[u8], mark: Mark) -> Option<f64> {
    match mark {
        Mark::Point => plain(cell).or_else(|| parse_local(cell, '.', ',')),
        Mark::Comma => parse_local(cell, ',', '.'),
    }
}

/// A minus or nothing, and the rest of `text`. Accountants write a minus as brackets.
pub fn split_sign(text: &str) -> (&str, &str) {
    let in_brackets = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix(['-', '−']).or_else(in_brackets) {
        Some(magnitude) => ("-", magnitude),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

fn parse_local(cell: &[u8], mark: char, other_mark: char) -> Option<f64> {
    let (sign, text) = split_sign(str::from_utf8(cell).ok()?);
    let (whole, fraction) = match text.split_once(mark) {
        // A comma with nothing after it is a delimiter.
        Some((_, "")) if mark == ',' => return None,
        Some((whole, fraction)) => (whole, [".", fraction]),
        None => (text, ["", ""]),
    };
    let is_separator = |&c: &char| c == other_mark || (!c.is_ascii_digit() && SPACERS.contains(c));
    let separator = whole.chars().find(is_separator);
    let mut digits = String::with_capacity(cell.len() + 2);
    // Always one, so that a second sign is refused.
    digits.push(if sign.is_empty() { '+' } else { '-' });
    for (position, group) in whole.split(|c| Some(c) == separator).enumerate() {
        let fits = match position {
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3,
        };
        if separator.is_some() && !(fits && group.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        digits.push_str(group);
    }
    digits.extend(fraction);
    plain(digits.as_bytes())
}
