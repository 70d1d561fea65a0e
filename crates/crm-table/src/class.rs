//! What a cell looks like, which is how titles, headers and footers are told from data.

use super::number::Reading;

const MISSING_MARKS: [&str; 7] = ["", "NA", "N/A", "#N/A", "NaN", "-NaN", "null"];

/// The look of a cell, or of most cells in a column, from the most number-like to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Missing,
    Number,
    /// A date, a time, or a damaged number such as `12x` or `#DIV/0!`.
    Figure,
    /// Letters with digits, such as `Jan 2020` or `x1`.
    Code,
    Word,
}

impl Class {
    pub fn of(cell: &[u8], other_missing: &[String]) -> Self {
        if is_missing(cell, other_missing) {
            return Self::Missing;
        }
        if Reading::of(cell) != Reading::Neither {
            return Self::Number;
        }
        let text = String::from_utf8_lossy(cell);
        let digits = text.chars().filter(|c| c.is_numeric()).count();
        let letters = text.chars().filter(|c| c.is_alphabetic()).count();
        let is_spreadsheet_error = text.starts_with('#') && text.ends_with(['!', '?']);
        let is_mostly_digits = digits >= letters && !text.starts_with(char::is_alphabetic);
        if is_mostly_digits || is_spreadsheet_error || text.parse::<f64>().is_ok() {
            Self::Figure
        } else if digits > 0 {
            Self::Code
        } else {
            Self::Word
        }
    }

    /// Whether a cell of this class is too wordy to be data in `column`, and so may be its name.
    pub fn could_name(self, column: Self) -> bool {
        self >= Self::Code && self > column && column != Self::Missing
    }
}

pub fn is_missing(cell: &[u8], others: &[String]) -> bool {
    let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
    // -999 is also written -999.0 and -999,0.
    let is_same = |number: f64| Reading::of(cell).value() == Some(number);
    MISSING_MARKS.into_iter().any(is)
        || (others.iter()).any(|word| is(word) || word.parse().is_ok_and(is_same))
}
