//! Works out how a table is laid out from its first rows.
//!
//! A later row that disagrees with what is decided here is refused, never reinterpreted.

mod commas;
mod delimiter;
mod header;
mod marks;
mod sample;

use header::Top;
pub use sample::{Head, MOST_BYTES, MOST_ROWS};
use sample::{Row, Sample, column_class, steps_evenly};

use super::class::Class;
use super::column::{Column, Course};
use super::number::{Convention, Mark, Reading};
use super::record::NO_DELIMITER;
use super::{Request, TableFlags};

const PAIRS_NOTE: &str =
    "took the commas as decimal marks; if they are not, pass --delimiter comma";

/// Why no layout was found.
#[derive(Debug)]
pub enum Refusal {
    NeedsMoreRows,
    NoData,
    /// A line and what is wrong with it.
    At(u64, String),
}

type Verdict<T> = Result<T, Refusal>;

#[derive(Debug)]
pub struct Layout {
    pub delimiter: u8,
    pub columns: Vec<Column>,
    pub conventions: Vec<Convention>,
    /// A row may stop short of trailing columns of text, but must have this many cells.
    pub least_width: usize,
    /// Where the data starts: the offset in the head, and the line.
    pub start: (usize, u64),
    /// What was skipped or guessed, for the user to check.
    pub notes: Vec<String>,
}

impl Layout {
    /// With `is_eager`, decides as soon as one row of data is there, if it can.
    pub fn find(
        head: Head,
        flags: &TableFlags,
        request: &Request,
        is_eager: bool,
    ) -> Verdict<Self> {
        let has_decimal_comma = flags.decimal.map(|mark| mark == Mark::Comma);
        let sample = match flags.delimiter {
            Some(delimiter) => Sample::new(head, delimiter),
            None => delimiter::choose(head, request, has_decimal_comma)?,
        };
        if !(sample.is_complete || is_eager && reaches_data(&sample.rows)) {
            return Err(Refusal::NeedsMoreRows);
        }
        let no_data = || match sample.failure {
            Some((line, error)) => Refusal::At(line, error.to_string()),
            None if sample.is_complete => Refusal::NoData,
            None => Refusal::NeedsMoreRows,
        };
        if sample.rows.is_empty() {
            return Err(no_data());
        }
        let top = header::find(&sample, request, flags.has_header(), flags.skip.is_none())?;
        let header = top.header.map(|row| &sample.rows[row]);
        let data = &sample.rows[top.data..];
        let first = data.first().ok_or_else(no_data)?;

        let columns = columns(header, data, sample.width);
        let last_numeric = columns.iter().rposition(Column::is_numeric);
        // Blank rows just above the first row of data belong to the data.
        let start = match sample.rows[..top.data].last() {
            Some(row) => (row.offset + row.record.bytes, row.line + row.record.lines),
            None => (first.offset, first.line),
        };
        let conventions = match flags.decimal {
            Some(mark) => vec![Convention::Known(mark); columns.len()],
            None => marks::find(data, &columns, sample.delimiter),
        };
        let is_left_to_us =
            header.is_none() && flags.delimiter.is_none() && flags.decimal.is_none();
        let may_be_pairs = is_left_to_us
            && sample.delimiter == NO_DELIMITER
            && conventions == [Convention::Known(Mark::Comma)];
        Ok(Self {
            delimiter: sample.delimiter,
            conventions,
            least_width: (last_numeric.map_or(0, |last| last + 1))
                .max(request.least_columns.min(columns.len())),
            columns,
            start,
            notes: note(&sample.rows, top)
                .into_iter()
                .chain(may_be_pairs.then(|| PAIRS_NOTE.into()))
                .collect(),
        })
    }
}

/// Whether `rows` go past any titles and header.
fn reaches_data(rows: &[Row]) -> bool {
    let is_value = |row: &Row| {
        let mut cells = row.record.cells().zip(&row.classes);
        row.has_number() || cells.any(|(cell, &class)| class == Class::Missing && !cell.is_empty())
    };
    let is_dated_gap = |row: &Row| row.class(0) == Class::Figure && row.classes.len() > 1;
    let Some((first, rest)) = rows.split_first() else {
        return false;
    };
    // Alone, `Report, 2024` could be a title.
    let may_be_title = first.class(0) == Class::Word && first.text(1).parse::<u16>().is_ok();
    (is_value(first) && !may_be_title) || rest.iter().any(|row| is_value(row) || is_dated_gap(row))
}

fn columns(header: Option<&Row>, data: &[Row], usual_width: usize) -> Vec<Column> {
    let widest = data.iter().map(|row| row.record.filled_width()).max();
    let filled = widest.unwrap_or(0).min(usual_width);
    let width = match header.map(|row| &row.record) {
        Some(names) => names.filled_width().max(filled.min(names.width())),
        None => filled,
    };
    let column = |position| {
        let name = header.map(|row| row.text(position));
        let name = name.map(|name| name.trim_start_matches("# ").to_owned());
        Column {
            position,
            name: name.filter(|name| !name.is_empty()),
            class: column_class(data.iter(), position),
            course: course(data, position),
        }
    };
    (0..width.max(1)).map(column).collect()
}

fn course(data: &[Row], column: usize) -> Course {
    let cells = || data.iter().map(|row| row.record.cell(column));
    let is_date = |cell: &[u8]| {
        let joins = |marks: &[u8]| {
            let is_joint =
                |w: &&[u8]| w[0].is_ascii_digit() && marks.contains(&w[1]) && w[2].is_ascii_digit();
            cell.windows(3).filter(is_joint).count()
        };
        joins(b"-/:") > 0 || joins(b".") == 2
    };
    let whole = |cell| str::from_utf8(cell).ok()?.parse().ok();
    let wholes: Option<Vec<i64>> = cells().map(whole).collect();
    let numbers: Vec<_> = cells()
        .filter_map(|cell| Reading::of(cell).value())
        .collect();
    if wholes.is_some_and(|wholes| wholes.len() > 2 && steps_evenly(&wholes)) {
        Course::Counting
    } else if numbers.is_empty() && cells().filter(|cell| is_date(cell)).count() * 2 > data.len() {
        Course::Dated
    } else if !numbers.is_sorted() && !numbers.iter().rev().is_sorted() {
        Course::Wandering
    } else {
        Course::Unclear
    }
}

fn note(rows: &[Row], top: Top) -> Option<String> {
    let skipped = (0..top.data).filter(|&row| Some(row) != top.header);
    let lines: Vec<_> = skipped.map(|row| rows[row].line).collect();
    let skipped = match lines[..] {
        [] if !top.is_guess => return None,
        [] => String::new(),
        [line] => format!("skipped line {line} as a heading and "),
        [first, .., last] => format!("skipped headings from line {first} to {last} and "),
    };
    let line = rows[top.header.unwrap_or(top.data)].line;
    let (taken, flag) = match top.header {
        Some(_) => ("column names", "--no-header"),
        None => ("data", "--header"),
    };
    let doubt = top.is_guess.then(|| format!("; if it is not, pass {flag}"));
    Some(format!(
        "{skipped}took line {line} as {taken}{}",
        doubt.unwrap_or_default()
    ))
}
