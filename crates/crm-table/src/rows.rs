//! Moves through a table's rows.

use std::io::ErrorKind;
use std::mem;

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
        if self.source.has_ended {
            return Ok(false);
        }
        match self.source.fill() {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                Err(Error::new(&self.name, None, error.into()))
            }
            _ => Ok(true),
        }
    }

    /// Moves to the next row of data if it has been read. If not, flush any output and `wait`.
    pub fn advance_without_waiting(&mut self) -> Result<bool> {
        loop {
            self.line = self.source.line;
            let text = self.source.pending();
            let is_stuck = || memchr::memchr_iter(b'\n', text).count() > MAX_LIVE_ROW_LINES;
            let is_whole = match self.splitter.split(&self.source, 0, &mut self.record) {
                Ok(false) if self.is_live && is_stuck() => Err(Problem::OpenQuote),
                result => result,
            };
            if !is_whole.map_err(|problem| self.skip_line(problem))? || !self.passes_for_data()? {
                return Ok(false);
            }
            self.source.consume(self.record.bytes, self.record.lines);
            // Files that were joined, and programs that were started again, repeat their header.
            let is_header = |header: &Record| header.cells().eq(self.record.cells());
            if self.record.is_blank && !self.options.keep_blank_rows {
                self.blank_line = self.blank_line.or(Some(self.line));
            } else if self.rows_read > 0 && self.record.cells().eq([b"```"]) {
                // The end of a table that was copied from Markdown.
            } else if self.header.as_ref().is_some_and(is_header) {
                self.tell_once(Note::RepeatedHeader(self.line));
            } else {
                // In one column, a blank row may have been meant as a missing value.
                if let Some(line) = self.blank_line.take()
                    && self.splitter.delimiter == NO_DELIMITER
                {
                    self.tell_once(Note::BlankRows(line));
                }
                self.rows_read += 1;
                return self.check_width(self.least_width).map(|()| true);
            }
        }
    }

    pub(crate) fn skip_line(&mut self, problem: Problem) -> Box<Error> {
        self.source.skip_line();
        self.error(None, problem)
    }

    #[inline]
    pub(crate) fn check_width(&self, least: usize) -> Result<()> {
        let (cells, columns) = (self.record.width(), self.columns().len());
        if (cells >= least && self.record.filled_width() <= columns) || self.record.is_blank {
            return Ok(());
        }
        Err(self.error(None, Problem::Width { cells, columns }))
    }

    fn tell_once(&mut self, note: Note) {
        if !self.told.contains(&mem::discriminant(&note)) {
            self.told.push(mem::discriminant(&note));
            (self.listener)(note);
        }
    }
}
