//! What stops the reading of a table, and what its user should know.

use std::{fmt, io};

use crate::DayOrder;
use crate::format::{MAX_RATIO, MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES};
use crate::record::{MAX_COLUMNS, MAX_ROW_BYTES};

/// The result of reading. The error is boxed to keep the result of each cell small.
pub type Result<T> = std::result::Result<T, Box<Error>>;

/// A problem and its place. Texts from the file are as found, control characters included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The name that the table was opened with.
    pub file: String,
    /// The line, from 1, unless the whole file is at fault.
    pub line: Option<u64>,
    /// The column's number from 1, and its name.
    pub column: Option<(usize, Option<String>)>,
    /// The text at fault.
    pub cell: Option<String>,
    /// Whether this is the first row of data, so that the table may start elsewhere.
    pub is_first_row: bool,
    /// What is wrong.
    pub problem: Problem,
}

impl Error {
    pub(crate) fn new(file: &str, line: Option<u64>, problem: Problem) -> Box<Self> {
        Box::new(Self {
            file: file.into(),
            line,
            column: None,
            cell: None,
            is_first_row: false,
            problem,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (file, problem) = (&self.file, &self.problem);
        match (self.line, problem) {
            (_, Problem::Io(error)) => return write!(f, "cannot read {file}: {error}"),
            (None, _) => return write!(f, "{file} {problem}"),
            (Some(line), _) => write!(f, "{file}, line {line}")?,
        }
        match &self.column {
            Some((number, Some(name))) => write!(f, ", column {number} ({name:.40})")?,
            Some((number, None)) => write!(f, ", column {number}")?,
            None => {}
        }
        match &self.cell {
            Some(cell) => write!(f, ": \"{cell:.60}\" {problem}"),
            None => write!(f, ": {problem}"),
        }
    }
}

/// What is wrong with a file, a row or a cell.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Problem {
    #[error(transparent)]
    Io(io::Error),
    #[error("has no data rows")]
    NoData,
    #[error("is not a text file, gzip or an .xlsx workbook; unpack it or save it as CSV")]
    Binary,
    #[error("is one JSON document; write it as JSON Lines, an object a line")]
    JsonDocument,
    #[error("JSON Lines start here, below other text")]
    JsonBelowText,
    #[error("unpacks to more than the limit of {MAX_RATIO} times its size; unpack it first")]
    TooPacked,
    #[error("unpacks to more than the limit of {MAX_WORKBOOK_BYTES} bytes; save it as CSV")]
    WorkbookTooLarge,
    #[error("has more than the limit of {MAX_TEXT_BYTES} bytes of text")]
    TextTooLarge,
    #[error("cannot be read as an .xlsx workbook ({0}); unpack it, or save it as CSV")]
    Workbook(String),
    #[error("has no sheet \"{0}\"; it has {names}", names = .1.join(", "))]
    NoSheet(String, Vec<String>),
    #[error("the row is longer than the limit of {MAX_ROW_BYTES} bytes")]
    TooLong,
    #[error("the row has more than the limit of {MAX_COLUMNS} columns")]
    TooWide,
    #[error("a quote opens a cell here and does not close it; write a quote in text as \"\"\"\"")]
    OpenQuote,
    #[error("the line is not one JSON object (see its character {0})")]
    Json(usize),
    #[error("the row has {cells} cell{}, but the table has {columns} columns", if *.cells == 1 { "" } else { "s" })]
    Width { cells: usize, columns: usize },
    #[error("this looks like a total among the data; remove it")]
    Total,
    #[error("this row may be a heading or data")]
    AmbiguousHeader,
    #[error("\"{0:.40}\" is ambiguous, since it may be two cells or one number")]
    AmbiguousComma(String),
    #[error("is ambiguous, since it may be two cells or one number")]
    AmbiguousSpace,
    #[error("is ambiguous, since its mark may start a fraction or group thousands")]
    AmbiguousMark,
    #[error("does not fit the decimal mark that the column is read with")]
    OtherMark,
    #[error("is not a finite number")]
    NotANumber,
    #[error("is not a finite number, but may be several cells")]
    SpacedCells,
    #[error("is not a finite number in {0}, as the column's first cells are")]
    OtherUnit(String),
    #[error("is not UTF-8")]
    NotUtf8,
    #[error("is not a time, as the column's first cells are")]
    NotATime,
    #[error("has dates like \"{0:.40}\", which may be day-first or month-first")]
    AmbiguousDates(String),
    #[error("is no date if read {0}, as the column is")]
    OtherDayOrder(DayOrder),
    /// What the program found wrong with a row or a cell.
    #[error("{0}")]
    Rejected(String),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// Something that was skipped or guessed, for the user to check. Numbers are lines, from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// Titles were skipped, from the one line to the other.
    Titles(u64, u64),
    /// This line was skipped as a row of units.
    Units(u64),
    /// This line was taken as the name of the only column, though it holds a number.
    Name(u64),
    /// A footer was skipped, from this line on.
    Footer(u64),
    /// Blank rows were skipped in a table of one column, the first on this line.
    BlankRows(u64),
    /// The header came again among the data, first on this line, and was skipped.
    RepeatedHeader(u64),
    /// Lines like `12,5` were taken as one number each.
    DecimalCommas,
    /// Numbers like `1.250` were taken as fractions.
    DecimalPoints,
    /// This sheet was read, of several.
    Sheet(String),
    /// Dates that could be read either way were read in this order.
    DayOrder(DayOrder),
}
