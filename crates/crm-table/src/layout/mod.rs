//! Works out how a table is laid out from its first rows.
//!
//! A later row that disagrees with what is decided here is refused, never reinterpreted.

mod commas;
mod delimiter;
mod header;
mod marks;
mod sample;

use header::Top;
pub use sample::{Head, MAX_BYTES, MAX_ROWS};
use sample::{Row, Sample, column_class, steps_evenly};

use super::class::Class;
use super::column::{Column, Course};
use super::number::{Convention, Mark, Reading};
use super::record::{NO_DELIMITER, Record, Splitter};
use super::{Note, Options, Problem, Request};
use crate::format::json;

/// Why no layout was found.
#[derive(Debug)]
pub enum Refusal {
    NeedsMoreRows,
    NoData,
    /// A line and what is wrong with it.
    At(u64, Problem),
}

type Verdict<T> = Result<T, Refusal>;

pub struct Layout {
    pub delimiter: u8,
    pub splitter: Splitter,
    /// The row of names, if no row of data could be the same.
    pub header: Option<Record>,
    pub columns: Vec<Column>,
    pub first_rows: Vec<Record>,
    /// A row may stop short of trailing columns of text, but must have this many cells.
    pub least_width: usize,
    /// Where the data starts: the offset in the head, and the line.
    pub start: (usize, u64),
    pub notes: Vec<Note>,
}

impl Layout {
    /// For a live request, decides as soon as one row of data is there, if it can.
    pub fn find(head: Head, options: &Options, request: &Request) -> Verdict<Self> {
        let has_decimal_comma = options.decimal.map(|mark| mark == Mark::Comma);
        let mut sample = match options.delimiter {
            Some(delimiter) => Sample::new(head, delimiter),
            None if json::starts_object(head.text) => {
                let mut splitter = Splitter::new(b',');
                splitter.keys = Some(json::Keys::default());
                Sample::split(head, b',', splitter)
            }
            None => delimiter::choose(head, request, has_decimal_comma)?,
        };
        if !(sample.is_complete || request.is_live && reaches_data(&sample.rows)) {
            return Err(Refusal::NeedsMoreRows);
        }
        let keys = sample.splitter.keys.as_mut().map(json::Keys::fix);
        let top = match keys.is_some() || sample.rows.is_empty() {
            true => Top::at(0, false),
            false => header::find(&sample, request, options.has_header, options.skip.is_none())?,
        };
        let data = &sample.rows[top.data..];
        let Some(first) = data.first() else {
            return Err(match sample.failure {
                Some((line, problem)) => Refusal::At(line, problem),
                None if sample.is_complete => Refusal::NoData,
                None => Refusal::NeedsMoreRows,
            });
        };
        let header = top.header.map(|row| &sample.rows[row]);
        let names = keys.as_ref().or(header.map(|row| &row.record));
        let mut columns = columns(names, data, &sample);
        match options.decimal {
            Some(mark) => (columns.iter_mut()).for_each(|c| c.convention = Convention::Known(mark)),
            None => marks::assign(data, &mut columns, sample.delimiter),
        }
        let last_numeric = columns.iter().rposition(Column::is_numeric);
        // Blank rows just above the first row of data belong to the data.
        let start = match sample.rows[..top.data].last() {
            Some(row) => (row.offset + row.record.bytes, row.line + row.record.lines),
            None => (first.offset, first.line),
        };
        let has = |convention| columns.iter().any(|column| column.convention == convention);
        let is_left_to_us =
            header.is_none() && options.delimiter.is_none() && options.decimal.is_none();
        let may_be_pairs = is_left_to_us
            && sample.delimiter == NO_DELIMITER
            && has(Convention::Known(Mark::Comma));
        let notes = [
            note(&sample.rows, top),
            may_be_pairs.then_some(Note::DecimalCommas),
            has(Convention::AssumedPoint).then_some(Note::DecimalPoints),
        ];
        let is_unlike_data = |row: &&Row| {
            (columns.iter()).any(|column| row.class(column.position).could_name(column.class))
        };
        Ok(Self {
            delimiter: sample.delimiter,
            header: header.filter(is_unlike_data).map(|row| row.record.clone()),
            least_width: (last_numeric.map_or(0, |last| last + 1))
                .max(request.least_columns.min(columns.len())),
            columns,
            first_rows: (sample.rows.drain(top.data..).map(|row| row.record)).collect(),
            splitter: sample.splitter,
            start,
            notes: notes.into_iter().flatten().collect(),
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

fn columns(header: Option<&Record>, data: &[Row], sample: &Sample) -> Vec<Column> {
    let widest = data.iter().map(|row| row.record.filled_width()).max();
    let filled = widest.unwrap_or(0).min(sample.width);
    let width = match header {
        Some(names) => names.filled_width().max(filled.min(names.width())),
        None => filled,
    };
    let column = |position| {
        let name = header.map(|names| String::from_utf8_lossy(names.cell(position)));
        let name = name.map(|name| name.trim_start_matches("# ").to_owned());
        Column {
            position,
            name: name.filter(|name| !name.is_empty()),
            class: column_class(data.iter(), position),
            course: course(data, position),
            convention: Convention::Open,
            unit: sample.units.get(position).cloned().flatten(),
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
    } else if numbers.len() > 2 && numbers.iter().all(|&number| number == numbers[0]) {
        Course::Constant
    } else if !numbers.is_sorted() && !numbers.iter().rev().is_sorted() {
        Course::Wandering
    } else {
        Course::Unclear
    }
}

fn note(rows: &[Row], top: Top) -> Option<Note> {
    let skipped = (0..top.data).filter(|&row| Some(row) != top.header);
    let lines = skipped.map(|row| rows[row].line);
    let skipped = lines.clone().min().zip(lines.max());
    (skipped.is_some() || top.is_guess).then(|| Note::Start {
        skipped,
        line: rows[top.header.unwrap_or(top.data)].line,
        is_header: top.header.is_some(),
        is_guess: top.is_guess,
    })
}
