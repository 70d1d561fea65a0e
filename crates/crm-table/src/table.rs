//! An open table, and the cells of its current row.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::mem::Discriminant;

use unicode_normalization::UnicodeNormalization;

use crate::class::{self, Class};
use crate::layout::sample::Row;
use crate::record::{Record, Splitter};
use crate::source::Source;
use crate::{Clock, Column, DayOrder, Error, Note, Options, Problem, Result, Time};

/// An open table, positioned on a row.
pub struct Table {
    pub(crate) name: String,
    pub(crate) options: Options,
    pub(crate) listener: Box<dyn Fn(Note) + Send>,
    pub(crate) source: Source,
    pub(crate) splitter: Splitter,
    pub(crate) columns: Vec<Column>,
    /// The row of names, if no row of data could be the same.
    pub(crate) header: Option<Record>,
    pub(crate) first_rows: Vec<Row>,
    pub(crate) is_live: bool,
    pub(crate) record: Record,
    pub(crate) line: u64,
    pub(crate) rows_read: u64,
    /// The class of the first column, if footers can be told from it.
    pub(crate) labels: Option<Class>,
    pub(crate) has_total_as_label: bool,
    /// The rows above this line are known not to start a footer.
    pub(crate) data_to_line: u64,
    /// A row may stop short of trailing columns of text, but must have this many cells.
    pub(crate) least_width: usize,
    /// Whether what is read as one column may be several, with spaces between them.
    pub(crate) may_be_spaced: bool,
    pub(crate) blank_line: Option<u64>,
    pub(crate) told: Vec<Discriminant<Note>>,
}

/// A row that was put aside by [`Table::save_row`].
#[derive(Clone, Debug)]
pub struct SavedRow(Record, u64);

impl SavedRow {
    /// The line on which it starts.
    pub fn line(&self) -> u64 {
        self.1
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Table({:?}, line {})", self.name, self.line)
    }
}

impl Table {
    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns. There is at least one.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// A copy of the current row, for a program that cannot answer it yet.
    pub fn save_row(&self) -> SavedRow {
        SavedRow(self.record.clone(), self.line)
    }

    /// Makes `row` the current one again. The next row is still the first that has not been read.
    pub fn restore_row(&mut self, row: &SavedRow) {
        (self.record, self.line) = (row.0.clone(), row.1);
    }

    /// Says that the first column holds names, among which `mean` and `total` are like any other.
    pub fn allow_totals_as_names(&mut self) {
        self.has_total_as_label = true;
    }

    /// The current row's number in `column`: finite, or `None` if it is missing.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<Option<f64>> {
        self.check_width(column + 1)?;
        let (cell, of) = (self.record.cell(column), &mut self.columns[column]);
        let stripped = of.unit.as_ref().map(|unit| unit.strip(cell).ok_or(unit));
        let bare = stripped.iter().flatten().next().map_or(cell, |bare| bare);
        // The user's own marks come first, since they may be numbers such as -999.
        let is_missing = |cell| class::is_missing(cell, &self.options.missing);
        if !self.options.missing.is_empty() && (is_missing(cell) || is_missing(bare)) {
            return Ok(None);
        }
        let is_spaced = self.may_be_spaced && bare.contains(&b' ');
        let problem = match (of.convention.read(bare), &stripped) {
            (Err(_), _) if is_missing(cell) => return Ok(None),
            (_, Some(Err(unit))) => Problem::OtherUnit(format!("{}{}", unit.0, unit.1)),
            (Ok(_), _) if is_spaced => Problem::AmbiguousSpace,
            (Err(Problem::NotANumber), _) if is_spaced => Problem::SpacedCells,
            (Err(problem), _) => problem,
            (Ok(value), _) => {
                of.sum += value;
                return Ok(Some(value));
            }
        };
        Err(self.cell_problem(column, problem))
    }

    /// The current row's text in `column`, as typed but for quotes and surrounding spaces.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        str::from_utf8(self.record.cell(column))
            .map_err(|_| self.cell_problem(column, Problem::NotUtf8))
    }

    /// The text in `column` in a form fit for comparing, where an accent has one spelling.
    #[inline]
    pub fn key(&self, column: usize) -> Result<Cow<'_, str>> {
        let text = self.text(column)?;
        let composed = (!text.is_ascii()).then(|| text.nfc().collect());
        Ok(composed.unwrap_or(Cow::Borrowed(text)))
    }

    /// The clock of `column`, if its first cells are times. `order` settles dates like `01/02/2024`.
    pub fn clock(&self, column: usize, order: Option<DayOrder>) -> Result<Option<Clock>> {
        let cells = self.first_rows.iter().map(|row| row.record.cell(column));
        let cells = cells.filter(|cell| !class::is_missing(cell, &self.options.missing));
        let cells: Vec<_> = cells.filter_map(|cell| str::from_utf8(cell).ok()).collect();
        Clock::find(&self.columns()[column], &cells, self.is_live, order)
            .map_err(|problem| Error::new(&self.name, None, problem))
    }

    /// The current row's time in the column of `clock`, or `None` if it is missing.
    #[inline]
    pub fn time(&self, clock: &mut Clock) -> Result<Option<Time>> {
        let cell = self.record.cell(clock.column());
        match clock.read(cell, &self.listener) {
            Ok(time) => Ok(Some(time)),
            Err(_) if class::is_missing(cell, &self.options.missing) => Ok(None),
            Err(problem) => Err(self.cell_problem(clock.column(), problem)),
        }
    }

    /// An error that quotes the current row's cell in `column`, followed by `problem`, as in
    /// `is not a whole number`.
    pub fn cell_error(&self, column: usize, problem: impl Display) -> Box<Error> {
        self.cell_problem(column, Problem::Rejected(problem.to_string()))
    }

    /// An error that names the file, `line` and `column`.
    pub fn error_at(&self, line: u64, column: usize, message: impl Display) -> Box<Error> {
        let mut error = self.error(Some(column), Problem::Rejected(message.to_string()));
        error.line = Some(line);
        error
    }

    /// An error that names the file and the current line.
    pub fn row_error(&self, message: impl Display) -> Box<Error> {
        self.error(None, Problem::Rejected(message.to_string()))
    }

    pub(crate) fn error(&self, column: Option<usize>, problem: Problem) -> Box<Error> {
        let mut error = Error::new(&self.name, Some(self.line), problem);
        error.column = column.map(|column| (column + 1, self.columns()[column].name.clone()));
        error.is_first_row = self.rows_read <= 1;
        error
    }

    #[cold]
    fn cell_problem(&self, column: usize, problem: Problem) -> Box<Error> {
        let mut error = self.error(Some(column), problem);
        error.cell = Some(String::from_utf8_lossy(self.record.cell(column)).into());
        error
    }
}
