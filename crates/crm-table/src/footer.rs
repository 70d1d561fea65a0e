//! Totals and remarks below the data.

use crate::class::Class;
use crate::record::Record;
use crate::{Note, Problem, Result, Table};

/// How far to look for more data below a row that may start a footer.
const MAX_BYTES: usize = 1 << 14;
const TOTALS: [&str; 7] = [
    "total", "totals", "sum", "mean", "average", "avg", "subtotal",
];
const GERMAN_TOTALS: [&str; 3] = ["summe", "gesamt", "gesamtergebnis"];
/// Words that a total's label may also have. Punctuation leaves empty ones.
const QUALIFIERS: [&str; 5] = ["", "grand", "overall", "sub", "all"];

/// A row that is not like the data.
#[derive(Clone, Copy, PartialEq)]
enum Footer {
    Total,
    /// A remark, or a total with no label. Above more data, it is taken as a row of it.
    Other,
}

impl Table {
    /// Whether the current row is data. If not, it is either in a footer, which is then consumed,
    /// or too near the end of what has been read to tell.
    #[inline]
    pub(crate) fn passes_for_data(&mut self) -> Result<bool> {
        let Some(footer) = self.footer(&self.record) else {
            return Ok(true);
        };
        let (is_total, has_names) = (footer == Footer::Total, self.labels >= Some(Class::Code));
        let is_full = (self.record.cells().rev().skip(1)).all(|cell| !cell.is_empty());
        let is_name = is_total && has_names && self.has_total_as_label && is_full;
        if is_name || self.rows_read == 0 || self.line < self.data_to_line || self.data_follows() {
            if is_total && !has_names {
                return Err(self.skip_line(Problem::Total));
            }
            self.has_total_as_label |= is_total;
            return Ok(true);
        }
        if self.source.has_ended {
            (self.listener)(Note::Footer(self.line));
            self.source.consume(self.source.pending().len(), 0);
        }
        Ok(false)
    }

    #[inline]
    fn footer(&self, record: &Record) -> Option<Footer> {
        let (labels, label) = (self.labels?, record.cell(0));
        let is_other = match label.first() {
            Some(_) if matches!(label, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) => false,
            None => {
                self.rows_read > 2 && (1..self.columns.len()).any(|i| self.holds_sum(record, i))
            }
            Some(_) if says_total(label, labels) => return Some(Footer::Total),
            Some(_) if record.filled_width() > 1 => false,
            Some(_) => record.width() == 1 || Class::of(label, &[]).could_name(labels),
        };
        is_other.then_some(Footer::Other)
    }

    fn holds_sum(&self, record: &Record, column: usize) -> bool {
        let (of, cell) = (&self.columns[column], record.cell(column));
        let (bare, mut convention) = (of.unit.as_ref().and_then(|u| u.strip(cell)), of.convention);
        let value = convention.read(bare.as_deref().unwrap_or(cell));
        // The cells above may have been rounded for display.
        value.is_ok_and(|value| (value - of.sum).abs() < 1e-3 * of.sum.abs())
    }

    /// Whether what has been read shows that the current row does not start a footer.
    fn data_follows(&mut self) -> bool {
        let (mut record, mut offset, mut line) = (Record::default(), 0, self.line);
        while offset <= MAX_BYTES {
            match self.splitter.split(&self.source, offset, &mut record) {
                Ok(false) => return false,
                Ok(true) if record.is_blank || self.footer(&record).is_some() => {
                    (offset, line) = (offset + record.bytes, line + record.lines);
                }
                _ => break,
            }
        }
        self.data_to_line = line;
        true
    }
}

fn says_total(label: &[u8], labels: Class) -> bool {
    let is_among = |word: &[u8], words: &[&str]| {
        (words.iter()).any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
    };
    let is_total = |word| is_among(word, &TOTALS) || is_among(word, &GERMAN_TOTALS);
    let mut words = label.split(|byte| !byte.is_ascii_alphanumeric());
    // Among names, `Total Energies` is one more.
    words.clone().take(2).any(is_total)
        && (labels < Class::Code || words.all(|word| is_total(word) || is_among(word, &QUALIFIERS)))
}
