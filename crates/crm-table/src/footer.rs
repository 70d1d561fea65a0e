//! Totals and remarks below the data.

use super::class::Class;
use super::record::Record;

/// How far to look for more data below a row that may start a footer.
pub const MAX_BYTES: usize = 1 << 14;

const TOTALS: [&str; 10] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "mean",
    "average",
    "avg",
    "summe",
    "gesamt",
    "gesamtergebnis",
];

/// Words that a total's label may also have. Punctuation leaves empty ones.
const QUALIFIERS: [&str; 5] = ["", "grand", "overall", "sub", "all"];

fn is_among(word: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
}

/// A row that is not like the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footer {
    Total,
    /// A total with no label. Above more data, it is a row that lacks its label.
    Sum,
    Remark,
}

impl Footer {
    /// What `record` may be, below a first column of class `labels`.
    #[inline]
    pub fn of(record: &Record, labels: Class) -> Option<Self> {
        let label = record.cell(0);
        if label.first().is_none_or(u8::is_ascii_digit) {
            return None;
        }
        let mut words = label.split(|byte| !byte.is_ascii_alphanumeric());
        let is_total = |word: &[u8]| is_among(word, &TOTALS);
        // Among names, `Total Energies` is one more.
        let says_total = match labels {
            Class::Code | Class::Word => {
                words.clone().any(is_total)
                    && words.all(|word| is_total(word) || is_among(word, &QUALIFIERS))
            }
            _ => words.by_ref().take(2).any(is_total),
        };
        if says_total {
            return Some(Self::Total);
        }
        let is_unlike_labels = || {
            let is_rule = !label.iter().any(u8::is_ascii_alphanumeric) && label.len() > 2;
            is_rule || Class::of(label, &[]).could_name(labels)
        };
        let is_alone = record.filled_width() == 1 && (record.width() == 1 || is_unlike_labels());
        (is_alone && !label.starts_with(b"-") || label.starts_with(b"---")).then_some(Self::Remark)
    }
}
