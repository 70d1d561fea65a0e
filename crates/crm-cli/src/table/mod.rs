//! Reads delimited tables as people save them, a row at a time and in bounded memory.
//!
//! [`Table::open`] works out the layout from the first rows. Then each [`Table::advance`] moves to
//! a row, whose cells are read with [`Table::number`], [`Table::text`] or [`Table::key`].

mod class;
mod column;
mod flags;
mod footer;
mod layout;
mod number;
mod open;
mod record;
mod rows;
mod source;

use std::borrow::Cow;
use std::fmt::Display;

use anyhow::{Error, Result, anyhow, bail};
use unicode_normalization::UnicodeNormalization;

use class::Class;
pub use column::{Column, Course, listed};
pub use flags::TableFlags;
use layout::Layout;
use number::{Convention, NumberError};
use record::{NO_DELIMITER, Record, Splitter};
use source::Source;

use crate::failure::Usage;
use crate::output::shortened;

/// What a command expects in a table, which guides the search for its layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    /// Numbers in order, often beside their times.
    Series,
    /// Columns of numbers, and perhaps some of text.
    Numbers,
    /// Two columns of text, in which `NA` is a word like any other, and perhaps counts.
    Labels,
}

/// What a command tells the reader.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub contents: Contents,
    /// Names that the header is likely to have. A row near the top with all of them is the header.
    pub names: &'a [&'a str],
    /// The fewest columns of any use. With two or more, `1,5` is never one number.
    pub least_columns: usize,
    /// Whether rows from a pipe must be answered as they come.
    pub is_live: bool,
}

impl Request<'_> {
    /// A request for a table that is read to its end before any answer.
    pub fn new(contents: Contents) -> Self {
        Self {
            contents,
            names: &[],
            least_columns: if contents == Contents::Labels { 2 } else { 1 },
            is_live: false,
        }
    }
}

/// An open table, positioned on a row.
pub struct Table {
    name: String,
    flags: TableFlags,
    source: Source,
    delimiter: u8,
    splitter: Splitter,
    columns: Vec<Column>,
    conventions: Vec<Convention>,
    /// Of the numbers read from each column.
    sums: Vec<f64>,
    least_width: usize,
    record: Record,
    line: u64,
    next_line: u64,
    rows_read: u64,
    /// The class of the first column, if footers can be told from it.
    labels: Option<Class>,
    has_total_for_label: bool,
    data_reaches_line: u64,
    skipped_blank: Option<u64>,
    has_noted_blank: bool,
}

impl Table {
    fn new(name: &str, source: Source, layout: Layout, flags: &TableFlags, of: Contents) -> Self {
        let labels = Some(layout.columns[0].class).filter(|&class| {
            let is_telling = of != Contents::Labels || class == Class::Number;
            is_telling && class != Class::Missing && layout.columns.len() > 1
        });
        if layout.conventions.contains(&Convention::AssumedPoint) {
            crate::output::note(format_args!(
                "{name}: took numbers like 1.250 as fractions; if the point groups thousands, pass --decimal comma"
            ));
        }
        Self {
            name: name.into(),
            flags: flags.clone(),
            source,
            delimiter: layout.delimiter,
            splitter: Splitter::new(layout.delimiter),
            sums: vec![0.0; layout.columns.len()],
            columns: layout.columns,
            conventions: layout.conventions,
            least_width: layout.least_width,
            record: Record::default(),
            line: layout.start.1,
            next_line: layout.start.1,
            rows_read: 0,
            labels,
            has_total_for_label: false,
            data_reaches_line: 0,
            skipped_blank: None,
            has_noted_blank: false,
        }
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns. There is at least one.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The position of the column that `flag` calls `name`, which may be its number from 1.
    pub fn find(&self, flag: &str, name: &str) -> Result<usize> {
        let (file, shown) = (&self.name, shortened(name, 60));
        match column::matching(&self.columns, name)[..] {
            [position] => Ok(position),
            [] => bail!(Usage(format!(
                "{flag} is \"{shown}\", but {file} has no such column; it has {}",
                listed(&self.columns)
            ))),
            [first, second, ..] => bail!(Usage(format!(
                "{flag} is \"{shown}\", which names columns {} and {} of {file}; give the number",
                first + 1,
                second + 1
            ))),
        }
    }

    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The current row's number in `column`: finite, or `None` if it is missing.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<Option<f64>> {
        let cell = self.record.cell(column);
        // The user's own marks come first, since they may be numbers such as -999.
        if !self.flags.missing.is_empty() && class::is_missing(cell, &self.flags.missing) {
            return Ok(None);
        }
        let is_unsplit = self.delimiter == NO_DELIMITER && cell.contains(&b' ');
        match self.conventions[column].read(cell) {
            Ok(value) if !is_unsplit => {
                self.sums[column] += value;
                Ok(Some(value))
            }
            result => self.unusual_number(column, result),
        }
    }

    fn unusual_number(
        &self,
        column: usize,
        result: Result<f64, NumberError>,
    ) -> Result<Option<f64>> {
        let cell = self.record.cell(column);
        if column >= self.record.width() && !self.record.is_blank() {
            let message = "the row stops short of this column; a missing value needs an empty cell";
            return Err(self.error_at(self.line, column, message));
        }
        let has_one_name = (self.columns[0].name.as_ref()).is_some_and(|name| !name.contains(' '));
        let may_split = self.delimiter == NO_DELIMITER && cell.contains(&b' ') && !has_one_name;
        let problem = match result {
            Err(_) if class::is_missing(cell, &[]) => return Ok(None),
            Ok(value) if !may_split || self.flags.delimiter.is_some() => return Ok(Some(value)),
            Ok(_) => "is ambiguous, since it may be two cells or one number; \
                      pass --delimiter space for two, or --delimiter none for one"
                .into(),
            Err(error @ NumberError::NotANumber) if may_split => {
                format!("{error}; if spaces separate the cells, pass --delimiter space")
            }
            Err(error @ NumberError::NotANumber) => {
                let hint = self.first_row_hint(self.rows_read == 1);
                format!(
                    "{error}; remove any unit or currency sign, or if it stands for a missing value, \
                     pass it to --missing{hint}"
                )
            }
            Err(error) => error.to_string(),
        };
        Err(self.cell_error(column, problem))
    }

    /// The current row's text in `column`, as typed but for quotes and surrounding spaces.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        str::from_utf8(self.record.cell(column)).map_err(|_| {
            let problem = "is not UTF-8; name the file's encoding, as in --encoding windows-1252";
            self.cell_error(column, problem)
        })
    }

    /// The text in `column` in a form fit for comparing, where an accent has one spelling.
    #[inline]
    pub fn key(&self, column: usize) -> Result<Cow<'_, str>> {
        let text = self.text(column)?;
        Ok(if text.is_ascii() {
            text.into()
        } else {
            text.nfc().collect()
        })
    }

    /// An error that quotes the current row's cell in `column`, followed by `problem`, as in
    /// `is not a whole number`.
    pub fn cell_error(&self, column: usize, problem: impl Display) -> Error {
        let cell = shortened(&String::from_utf8_lossy(self.record.cell(column)), 60);
        self.error_at(self.line, column, format_args!("\"{cell}\" {problem}"))
    }

    /// An error that names the file, `line` and `column`.
    pub fn error_at(&self, line: u64, column: usize, message: impl Display) -> Error {
        let name = self.columns[column].name.as_ref();
        let name = name.map_or(String::new(), |name| format!(" ({})", shortened(name, 40)));
        let (file, number) = (&self.name, column + 1);
        anyhow!("{file}, line {line}, column {number}{name}: {message}")
    }

    /// An error that names the file and the current line.
    pub fn row_error(&self, message: impl Display) -> Error {
        anyhow!("{}, line {}: {message}", self.name, self.line)
    }

    /// Trouble in the first row may mean that the table starts elsewhere.
    fn first_row_hint(&self, is_first_row: bool) -> &'static str {
        if is_first_row {
            "; if the table starts elsewhere, say where with --skip and --header or --no-header"
        } else {
            ""
        }
    }
}

#[cfg(test)]
mod tests;
