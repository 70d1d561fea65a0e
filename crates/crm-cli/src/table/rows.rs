//! Moves through a table's rows.

use anyhow::{Context, Result};

use super::Table;
use super::class::Class;
use super::footer::{self, Footer};
use super::record::{NO_DELIMITER, Record};
use crate::output::note;

impl Table {
    /// Moves to the next row of data, or returns `false` at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while !self.advance_without_waiting()? {
            if !self.wait()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reads more of the file, which may block, or returns `false` if there is no more.
    pub fn wait(&mut self) -> Result<bool> {
        if self.source.has_ended() {
            return Ok(false);
        }
        let cannot_read = || format!("cannot read {}", self.name);
        self.source.fill().with_context(cannot_read)?;
        Ok(true)
    }

    /// Moves to the next row of data if it has been read. If not, flush any output and [`wait`].
    ///
    /// [`wait`]: Self::wait
    pub fn advance_without_waiting(&mut self) -> Result<bool> {
        loop {
            self.line = self.next_line;
            let (text, is_all) = (self.source.pending(), self.source.has_ended());
            match self.splitter.split(text, is_all, &mut self.record) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(self.row_error(error)),
            }
            if !self.passes_for_data()? {
                return Ok(false);
            }
            self.source.consume(self.record.bytes);
            self.next_line += self.record.lines;
            if !self.record.is_blank() {
                self.check_width()?;
                self.note_skipped_blank();
            } else if !self.flags.keep_blank_rows {
                self.skipped_blank = self.skipped_blank.or(Some(self.line));
                continue;
            }
            self.rows_read += 1;
            return Ok(true);
        }
    }

    #[inline]
    fn check_width(&self) -> Result<()> {
        let (width, wanted) = (self.record.width(), self.columns.len());
        if width >= self.least_width && self.record.filled_width() <= wanted {
            return Ok(());
        }
        let hint = match self.delimiter {
            b',' if width > wanted => "; a comma inside a number or a text needs quotes around it",
            _ if width < wanted => "; a missing value needs an empty cell",
            _ => "",
        };
        let cells = if width == 1 { "cell" } else { "cells" };
        Err(self.row_error(format_args!(
            "the row has {width} {cells}, but the table has {wanted} columns{hint}{}",
            self.first_row_hint(self.rows_read == 0)
        )))
    }

    /// In one column a blank row may have been meant as a missing value, so the first is pointed out.
    #[inline]
    fn note_skipped_blank(&mut self) {
        let Some(line) = self.skipped_blank.take() else {
            return;
        };
        if self.delimiter == NO_DELIMITER && !std::mem::replace(&mut self.has_noted_blank, true) {
            note(format_args!(
                "{}: skipped blank rows, the first on line {line}; \
                 if they are missing values, pass --keep-blank-rows",
                self.name
            ));
        }
    }

    /// Whether the current row is data. If not, it is either in a footer, which is then consumed,
    /// or too near the end of what has been read to tell.
    #[inline]
    fn passes_for_data(&mut self) -> Result<bool> {
        let Some(labels) = self.labels else {
            return Ok(true);
        };
        let Some(footer) = self.footer(&self.record, labels) else {
            return Ok(true);
        };
        if footer == Footer::Total && labels >= Class::Code && self.has_total_for_label {
            return Ok(true);
        }
        if self.rows_read == 0 || self.line < self.data_reaches_line || self.data_follows(labels) {
            if footer == Footer::Total && labels < Class::Code {
                return Err(self.row_error("this looks like a total among the data; remove it"));
            }
            self.has_total_for_label |= footer == Footer::Total;
            return Ok(true);
        }
        if self.source.has_ended() {
            let (name, line) = (&self.name, self.line);
            note(format_args!("{name}: skipped a footer from line {line} on"));
            self.source.consume(self.source.pending().len());
        }
        Ok(false)
    }

    /// What `record` may be. With no label, it is a total if it holds a column's sum so far.
    #[inline]
    fn footer(&self, record: &Record, labels: Class) -> Option<Footer> {
        let holds_sum = |column: usize| {
            let (sum, mut convention) = (self.sums[column], self.conventions[column]);
            // The cells above may have been rounded for display.
            let is_sum = |value: f64| (value - sum).abs() < 1e-3 * sum.abs();
            convention.read(record.cell(column)).is_ok_and(is_sum)
        };
        let is_sum =
            record.cell(0).is_empty() && self.rows_read > 2 && (1..self.sums.len()).any(holds_sum);
        if is_sum {
            Some(Footer::Sum)
        } else {
            Footer::of(record, labels)
        }
    }

    /// Whether what has been read shows that the current row does not start a footer.
    fn data_follows(&mut self, labels: Class) -> bool {
        let (text, is_all) = (self.source.pending(), self.source.has_ended());
        let (mut record, mut offset) = (Record::default(), 0);
        let mut line = self.line;
        while offset <= footer::MOST_BYTES {
            match self.splitter.split(&text[offset..], is_all, &mut record) {
                Ok(false) => return false,
                Ok(true) if record.is_blank() || self.footer(&record, labels).is_some() => {
                    offset += record.bytes;
                    line += record.lines;
                }
                _ => break,
            }
        }
        self.data_reaches_line = line;
        true
    }
}
