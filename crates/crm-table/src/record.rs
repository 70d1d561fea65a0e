//! Splits text into rows of cells.
//!
//! `csv_core` reads the quoted cells. Rows are found here, because its reader hides blank lines,
//! takes a space before a quote as text, and lets a stray quote swallow the rows below.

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
    has_quotes: bool,
    is_object: bool,
    /// The row's length in the file.
    pub bytes: usize,
    pub lines: u64,
}

impl Record {
    #[inline]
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

    /// Whether the row holds nothing. A lone `""` is how programs write one empty cell, and a
    /// JSON object of nulls is a row of them.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.filled_width() == 0 && !(self.has_quotes && self.width() == 1) && !self.is_object
    }

    /// Replaces the cell in `column`, adding empty ones before it if need be.
    pub fn set(&mut self, column: usize, cell: &[u8]) {
        self.cells.resize(self.width().max(column + 1), 0..0);
        self.push(cell);
        self.cells.swap_remove(column);
    }

    #[inline]
    fn push(&mut self, cell: &[u8]) {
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
    delimiter: u8,
    /// Built when first needed, since that takes longer than splitting a small file.
    quoted: Option<Box<csv_core::Reader>>,
    unquoted: Vec<u8>,
    /// The columns of JSON Lines.
    pub keys: Option<Keys>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            quoted: None,
            unquoted: Vec::new(),
            keys: None,
        }
    }

    pub fn is_json(&self) -> bool {
        self.keys.is_some()
    }

    /// Splits the first row of `text` into `record`, or returns `false` if it is not all there.
    #[inline]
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
        (record.has_quotes, record.bytes, record.lines) = (false, 0, 1);
        if let Some(keys) = &mut self.keys {
            let Some(end) = memchr::memchr(b'\n', text) else {
                return (!is_cut).then_some(false).ok_or(Problem::TooLong);
            };
            (record.bytes, record.is_object) = (end + 1, !text[..end].trim_ascii().is_empty());
            if record.is_object {
                keys.split(&text[..end], record)?;
            }
            return Ok(true);
        }
        loop {
            let is_padding = |&&b: &&u8| b == b' ' || (b == b'\t' && self.delimiter != b'\t');
            record.bytes += text[record.bytes..].iter().take_while(is_padding).count();
            let rest = &text[record.bytes..];
            let is_quoted = rest.first() == Some(&b'"');
            let end = if is_quoted {
                self.push_quoted(rest, record)?
            } else {
                let end = memchr::memchr2(self.delimiter, b'\n', rest);
                end.inspect(|&end| record.push(&rest[..end]))
            };
            let Some(end) = end else {
                return match is_quoted {
                    true if is_all || is_cut => Err(Problem::OpenQuote),
                    false if is_cut => Err(Problem::TooLong),
                    _ => Ok(false),
                };
            };
            record.bytes += end + 1;
            if record.width() > MAX_COLUMNS {
                return Err(Problem::TooWide);
            }
            if rest[end] == b'\n' {
                return Ok(true);
            }
        }
    }

    /// Adds the quoted cell that starts `text`, and returns the position of what ends it.
    fn push_quoted(&mut self, text: &[u8], record: &mut Record) -> Result<Option<usize>, Problem> {
        if self.unquoted.len() < text.len() {
            self.unquoted.resize(text.len(), 0);
        }
        let build = || Box::new(ReaderBuilder::new().delimiter(self.delimiter).build());
        let reader = self.quoted.get_or_insert_with(build);
        reader.reset();
        let (result, read, written) = reader.read_field(text, &mut self.unquoted);
        if !matches!(result, ReadFieldResult::Field { .. }) {
            return Ok(None);
        }
        let typed = trim(&text[..read - 1]);
        let count = |wanted: u8| typed.iter().filter(|&&byte| byte == wanted).count();
        let is_closed = typed.ends_with(b"\"") && count(b'"') % 2 == 0;
        // Two lone quotes, one under the other, are ditto marks with a row between them.
        let is_ditto_mark = typed.starts_with(b"\"\n")
            && typed.ends_with(&[self.delimiter, b'"'])
            && count(self.delimiter) >= record.width();
        let line_ends = count(b'\n');
        if line_ends > 0 && (!is_closed || is_ditto_mark) {
            return Err(Problem::OpenQuote);
        }
        // In `"Big" Joe` the quotes are part of the text.
        record.push(if is_closed {
            &self.unquoted[..written]
        } else {
            typed
        });
        record.has_quotes = true;
        record.lines += line_ends as u64;
        Ok(Some(read - 1))
    }
}
