//! Splits text into rows of cells.
//!
//! `csv_core` reads only the quoted cells. On the others it takes four times as long as `memchr`,
//! and on whole rows it hides blank lines and takes a quote after a space as text.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memchr2;

use crate::Problem;
use crate::format::json::Keys;
use crate::source::Source;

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
    #[inline]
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
    pub fn new(delimiter: u8, keys: Option<Keys>) -> Self {
        Self {
            delimiter,
            keys,
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            cell: vec![0; MAX_ROW_BYTES + 1],
        }
    }

    /// Fills `row` from the offset `at` in `text`, or returns `false` if it is not all there.
    pub fn split(&mut self, text: &Source, at: usize, row: &mut Record) -> Result<bool, Problem> {
        let (is_all, text) = (text.has_ended, &text.pending()[at..]);
        let is_cut = text.len() > MAX_ROW_BYTES;
        let text = &text[..text.len().min(MAX_ROW_BYTES + 1)];
        row.text.clear();
        row.cells.clear();
        (row.is_blank, row.bytes, row.lines) = (false, 0, 1);
        let is_whole = match &mut self.keys {
            Some(keys) => keys.split(text, row)?,
            None => self.split_cells(text, row)?,
        };
        let is_in_quotes = || text[row.bytes..].starts_with(b"\"");
        match is_whole {
            true if row.width() > MAX_COLUMNS => Err(Problem::TooWide),
            false if (is_all || is_cut) && is_in_quotes() => Err(Problem::OpenQuote),
            false if is_cut => Err(Problem::TooLong),
            _ => Ok(is_whole),
        }
    }

    fn split_cells(&mut self, text: &[u8], record: &mut Record) -> Result<bool, Problem> {
        loop {
            let is_padding = |&&b: &&u8| b == b' ' || (b == b'\t' && self.delimiter != b'\t');
            record.bytes += text[record.bytes..].iter().take_while(is_padding).count();
            let rest = &text[record.bytes..];
            let is_quoted = rest.starts_with(b"\"");
            let end = match is_quoted {
                true => self.push_quoted(rest, record)?,
                false => memchr2(self.delimiter, b'\n', rest).inspect(|&i| record.push(&rest[..i])),
            };
            let Some(end) = end else { return Ok(false) };
            record.bytes += end + 1;
            if rest[end] == b'\n' {
                record.is_blank = record.filled_width() == 0 && !(is_quoted && record.width() == 1);
                return Ok(true);
            }
        }
    }

    /// Adds the quoted cell that starts `text`, and returns the position of what ends it.
    fn push_quoted(&mut self, text: &[u8], record: &mut Record) -> Result<Option<usize>, Problem> {
        self.reader.reset();
        let (result, read, written) = self.reader.read_field(text, &mut self.cell);
        if !matches!(result, ReadFieldResult::Field { .. }) {
            return Ok(None);
        }
        let (typed, unquoted) = (trim(&text[..read - 1]), &self.cell[..written]);
        let count = |wanted: u8| typed.iter().filter(|&&byte| byte == wanted).count();
        let is_closed = typed.ends_with(b"\"") && count(b'"') % 2 == 0;
        // Two lone quotes, one under the other, are ditto marks with a row between them.
        let is_ditto_mark = typed.starts_with(b"\"\n")
            && typed.ends_with(&[self.delimiter, b'"'])
            && count(self.delimiter) >= record.width();
        if is_ditto_mark || (!is_closed && count(b'\n') > 0) {
            return Err(Problem::OpenQuote);
        }
        // In `"Big" Joe` the quotes are part of the text.
        record.push(if is_closed { unquoted } else { typed });
        record.lines += count(b'\n') as u64;
        Ok(Some(read - 1))
    }
}
