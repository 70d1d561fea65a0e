//! Splits text into rows of cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::Problem;
use crate::format::json::Keys;

pub const MAX_ROW_BYTES: usize = 1 << 20;
pub const MAX_COLUMNS: usize = 20_000;
/// The delimiter of a table with one column: a control character that text does not hold.
pub const NO_DELIMITER: u8 = 0x1f;

/// The cells of one row, without their quotes and surrounding spaces.
#[derive(Clone, Debug, Default)]
pub struct Record {
    text: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// A lone `""` is how programs write one empty cell, and JSON of nulls is a row of them.
    pub is_blank: bool,
    /// The row's length in the file.
    pub bytes: usize,
    pub lines: u64,
}

impl Record {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The cell in `column`, which is empty if the row stops short of it.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        let range = self.cells.get(column);
        range.map_or(&[], |range| &self.text[range.clone()])
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// The width without the empty cells at the end.
    pub fn filled_width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |column| column + 1)
    }

    /// Replaces the cell in `column`, adding empty ones before it if need be.
    pub fn set(&mut self, column: usize, cell: &[u8]) {
        self.cells.resize(self.width().max(column + 1), 0..0);
        self.push(cell);
        self.cells.swap_remove(column);
    }

    #[inline]
    pub fn push(&mut self, cell: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(trim(cell));
        self.cells.push(start..self.text.len());
    }
}

/// Strips spaces, the no-break ones of a web page, and the byte-order marks of joined files.
#[inline]
fn trim(mut cell: &[u8]) -> &[u8] {
    loop {
        match cell.trim_ascii() {
            [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] => cell = rest,
            [0xef, 0xbb, 0xbf, rest @ ..] => cell = rest,
            trimmed => return trimmed,
        }
    }
}

pub struct Splitter {
    pub delimiter: u8,
    /// The columns of JSON Lines.
    pub keys: Option<Keys>,
    reader: csv_core::Reader,
    cell: Vec<u8>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            keys: None,
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            cell: vec![0; MAX_ROW_BYTES + 1],
        }
    }

    pub fn json() -> Self {
        let mut splitter = Self::new(b',');
        splitter.keys = Some(Keys::default());
        splitter
    }

    /// Splits the first row of `text` into `record`, or returns `false` if it is not all there.
    pub fn split(
        &mut self,
        text: &[u8],
        is_all: bool,
        record: &mut Record,
    ) -> Result<bool, Problem> {
        let is_cut = text.len() > MAX_ROW_BYTES;
        let text = &text[..text.len().min(MAX_ROW_BYTES + 1)];
        record.text.clear();
        record.cells.clear();
        (record.is_blank, record.bytes, record.lines) = (false, 0, 1);
        let is_whole = match &mut self.keys {
            Some(keys) => keys.split(text, record)?,
            None => self.split_cells(text, record)?,
        };
        let is_in_quotes = || text[record.bytes..].starts_with(b"\"");
        match is_whole {
            true if record.width() > MAX_COLUMNS => Err(Problem::TooWide),
            false if (is_all || is_cut) && is_in_quotes() => Err(Problem::OpenQuote),
            false if is_cut => Err(Problem::TooLong),
            _ => Ok(is_whole),
        }
    }

    /// `csv_core` is given a cell at a time, since it would take a quote after a space as text,
    /// pass over blank lines, and let a stray quote swallow the rows below.
    fn split_cells(&mut self, text: &[u8], record: &mut Record) -> Result<bool, Problem> {
        self.reader.reset();
        loop {
            let is_padding = |&&b: &&u8| b == b' ' || (b == b'\t' && self.delimiter != b'\t');
            record.bytes += text[record.bytes..].iter().take_while(is_padding).count();
            let rest = &text[record.bytes..];
            if record.width() == 0 && rest.starts_with(b"\n") {
                (record.is_blank, record.bytes) = (true, record.bytes + 1);
                return Ok(true);
            }
            let (result, read, written) = self.reader.read_field(rest, &mut self.cell);
            let (ReadFieldResult::Field { record_end }, 1..) = (result, read) else {
                return Ok(false);
            };
            let (typed, is_quoted) = (&rest[..read - 1], rest[0] == b'"');
            // In `"Big" Joe` the quotes are part of the text.
            let is_text = is_quoted && !self.is_enclosed(trim(typed), record.width())?;
            record.push(if is_text {
                typed
            } else {
                &self.cell[..written]
            });
            record.bytes += read;
            if record_end {
                record.is_blank = record.filled_width() == 0 && !(is_quoted && record.width() == 1);
                record.lines = self.reader.line() - 1;
                return Ok(true);
            }
        }
    }

    /// Whether quotes enclose the cell `typed`, as they must if it has several lines.
    fn is_enclosed(&self, typed: &[u8], column: usize) -> Result<bool, Problem> {
        let count = |wanted: u8| typed.iter().filter(|&&byte| byte == wanted).count();
        let is_closed = typed.ends_with(b"\"") && count(b'"') % 2 == 0;
        // Two lone quotes, one under the other, are ditto marks with a row between them.
        let is_ditto_mark = typed.starts_with(b"\"\n")
            && typed.ends_with(&[self.delimiter, b'"'])
            && count(self.delimiter) >= column;
        if is_ditto_mark || (!is_closed && count(b'\n') > 0) {
            return Err(Problem::OpenQuote);
        }
        Ok(is_closed)
    }
}
