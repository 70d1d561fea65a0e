//! Moves through a table's rows.

use std::io::ErrorKind;
use std::mem;

use crate::class::Class;
use crate::footer::{self, Footer};
use crate::record::{NO_DELIMITER, Record};
use crate::{Error, Note, Problem, Result, Table};

/// A stray quote must not hold up a live stream until a row's worth of bytes has come.
const MAX_LIVE_ROW_LINES: usize = 100;

impl Table {
    /// Moves to the next row of data, or returns `false` at the end. After an error that names a
    /// line, the next call goes on below that line.
    pub fn advance(&mut self) -> Result<bool> {
        while !self.advance_without_waiting()? {
            if !self.wait()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reads more of the file, which may block, or returns `false` if there is no more. A
    /// reader may give [`ErrorKind::WouldBlock`] to end the wait with nothing read.
    pub fn wait(&mut self) -> Result<bool> {
        if self.source.has_ended() {
            return Ok(false);
        }
        match self.source.fill() {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                Err(Error::new(&self.name, None, error.into()))
            }
            _ => Ok(true),
        }
    }

    /// Moves to the next row of data if it has been read. If not, flush any output and [`wait`].
    ///
    /// [`wait`]: Self::wait
    pub fn advance_without_waiting(&mut self) -> Result<bool> {
        loop {
            self.line = self.next_line;
            let (text, is_all) = (self.source.pending(), self.source.has_ended());
            let is_stuck = || memchr::memchr_iter(b'\n', text).count() > MAX_LIVE_ROW_LINES;
            match self.layout.splitter.split(text, is_all, &mut self.record) {
                Ok(true) => {}
                Ok(false) if self.is_live && is_stuck() => {
                    return Err(self.skip_line(Problem::OpenQuote));
                }
                Ok(false) => return Ok(false),
                Err(problem) => return Err(self.skip_line(problem)),
            }
            if !self.passes_for_data()? {
                return Ok(false);
            }
            self.source.consume(self.record.bytes);
            self.next_line += self.record.lines;
            let is_blank = self.record.is_blank();
            if is_blank && !self.options.keep_blank_rows {
                self.met.blank_line = self.met.blank_line.or(Some(self.line));
            } else if self.record.width() == 1 && self.record.cell(0) == b"```" {
                // The end of a table that was copied from Markdown.
            } else if self.repeats_header() {
                if !mem::replace(&mut self.met.header_again, true) {
                    (self.listener)(Note::RepeatedHeader(self.line));
                }
            } else {
                self.rows_read += 1;
                if !is_blank {
                    self.check_width()?;
                    self.note_skipped_blank();
                }
                return Ok(true);
            }
        }
    }

    fn skip_line(&mut self, problem: Problem) -> Box<Error> {
        self.source.skip_line();
        self.next_line += 1;
        self.row_problem(problem)
    }

    /// Files that were joined, and programs that were started again, repeat their header.
    #[inline]
    fn repeats_header(&self) -> bool {
        let header = self.layout.header.as_ref();
        header.is_some_and(|header| header.cells().eq(self.record.cells()))
    }

    #[inline]
    fn check_width(&self) -> Result<()> {
        let (cells, columns) = (self.record.width(), self.columns().len());
        if cells >= self.layout.least_width && self.record.filled_width() <= columns {
            return Ok(());
        }
        Err(self.row_problem(Problem::Width { cells, columns }))
    }

    /// In one column a blank row may have been meant as a missing value, so the first is pointed out.
    #[inline]
    fn note_skipped_blank(&mut self) {
        let Some(line) = self.met.blank_line.take() else {
            return;
        };
        let is_one_column = self.layout.delimiter == NO_DELIMITER;
        if is_one_column && !mem::replace(&mut self.met.blank_among_data, true) {
            (self.listener)(Note::BlankRows(line));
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
        let is_full = self
            .record
            .cells()
            .rev()
            .skip(1)
            .all(|cell| !cell.is_empty());
        if footer == Footer::Total && labels >= Class::Code && self.met.total_as_label && is_full {
            return Ok(true);
        }
        if self.rows_read == 0 || self.line < self.met.data_to_line || self.data_follows(labels) {
            if footer == Footer::Total && labels < Class::Code {
                return Err(self.skip_line(Problem::Total));
            }
            self.met.total_as_label |= footer == Footer::Total;
            return Ok(true);
        }
        if self.source.has_ended() {
            (self.listener)(Note::Footer(self.line));
            self.source.consume(self.source.pending().len());
        }
        Ok(false)
    }

    /// What `record` may be. With no label, it is a total if it holds a column's sum so far.
    #[inline]
    fn footer(&self, record: &Record, labels: Class) -> Option<Footer> {
        let holds_sum = |column: usize| {
            let (sum, mut convention) = (self.sums[column], self.columns()[column].convention);
            // The cells above may have been rounded for display.
            let is_sum = |value: f64| (value - sum).abs() < 1e-3 * sum.abs();
            let (cell, unit) = (record.cell(column), self.columns()[column].unit.as_ref());
            let bare = unit.and_then(|unit| unit.strip(cell));
            (convention.read(bare.as_deref().unwrap_or(cell))).is_ok_and(is_sum)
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
        while offset <= footer::MAX_BYTES {
            match self
                .layout
                .splitter
                .split(&text[offset..], is_all, &mut record)
            {
                Ok(false) => return false,
                Ok(true) if record.is_blank() || self.footer(&record, labels).is_some() => {
                    offset += record.bytes;
                    line += record.lines;
                }
                _ => break,
            }
        }
        self.met.data_to_line = line;
        true
    }
}
