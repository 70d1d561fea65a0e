//! Works out how a table is laid out from its first rows.
//!
//! A later row that disagrees with what is decided here is refused, never reinterpreted.

mod delimiter;
mod header;
mod marks;
mod sample;

pub use sample::{Head, MAX_BYTES, MAX_ROWS};
use sample::{Row, Sample, column_class, steps_evenly};

use crate::class::Class;
use crate::format::json;
use crate::number::{Convention, Reading};
use crate::record::{NO_DELIMITER, Record, Splitter};
use crate::{Column, Contents, Course, Mark, Note, Options, Problem, Request};

/// Why no layout was found.
pub enum Refusal {
    NeedsMoreRows,
    NoData,
    /// A line and what is wrong with it.
    At(u64, Problem),
}

type Verdict<T> = Result<T, Refusal>;

pub struct Layout {
    pub splitter: Splitter,
    /// The row of names, if no row of data could be the same.
    pub header: Option<Record>,
    pub columns: Vec<Column>,
    pub first_rows: Vec<Row>,
    /// Where the data starts: the offset in the head, and the line.
    pub start: (usize, u64),
    pub notes: Vec<Note>,
}

impl Layout {
    /// For a live request, decides as soon as one row of data is there, if it can.
    pub fn find(head: Head, options: &Options, request: &Request) -> Verdict<Self> {
        let mut sample = match options.delimiter {
            Some(delimiter) => Sample::new(head, Splitter::new(delimiter)),
            None if json::starts_object(head.text) => Sample::new(head, Splitter::json()),
            None => delimiter::choose(head, request, options.decimal)?,
        };
        if !(sample.is_complete || request.is_live && reaches_data(&sample.rows)) {
            return Err(Refusal::NeedsMoreRows);
        }
        let keys = sample.splitter.keys.as_mut().map(json::Keys::fix);
        let rows = &sample.rows[..];
        let (mut first, mut is_header) = (0, false);
        if keys.is_none() && !rows.is_empty() {
            let (found, verdict) = header::find(&sample, request);
            first = if options.skip.is_some() { 0 } else { found };
            let unclear = Refusal::At(rows[first].line, Problem::AmbiguousHeader);
            is_header = options.has_header.or(verdict).ok_or(unclear)?;
        }
        let header = is_header.then(|| &rows[first]);
        let has_units =
            is_header && request.contents != Contents::Labels && header::gives_units(rows, first);
        let (above, data) = rows.split_at(first + usize::from(is_header) + usize::from(has_units));
        if data.is_empty() {
            return Err(sample.end);
        }

        let names = keys.as_ref().or(header.map(|row| &row.record));
        let mut columns = columns(names, data, &sample);
        match options.decimal {
            Some(mark) => (columns.iter_mut()).for_each(|c| c.convention = Convention::Known(mark)),
            None => marks::assign(data, &mut columns, sample.splitter.delimiter),
        }
        let has = |convention| columns.iter().any(|column| column.convention == convention);
        let is_one_column = sample.splitter.delimiter == NO_DELIMITER;
        let is_left_to_us = !is_header && options.delimiter.is_none() && options.decimal.is_none();
        let may_be_pairs = is_left_to_us && is_one_column && has(Convention::Known(Mark::Comma));
        // Alone above a column, `about 26` may be a name or a value.
        let may_be_value = |row: &&Row| {
            let is_phrase = row.class(0) == Class::Code && row.text(0).contains(' ');
            is_phrase && is_one_column && options.has_header.is_none()
        };
        let notes = [
            (first > 0).then(|| Note::Titles(rows[0].line, rows[first - 1].line)),
            header.filter(may_be_value).map(|row| Note::Name(row.line)),
            has_units.then(|| Note::Units(rows[first + 1].line)),
            may_be_pairs.then_some(Note::DecimalCommas),
            has(Convention::AssumedPoint).then_some(Note::DecimalPoints),
        ];
        let is_unlike_data =
            |row: &&Row| (columns.iter()).any(|c| row.class(c.position).could_name(c.class));
        Ok(Self {
            header: header.filter(is_unlike_data).map(|row| row.record.clone()),
            // Blank rows just above the first row of data belong to the data.
            start: above.last().map_or((0, head.line), |row| row.next),
            first_rows: data.to_vec(),
            splitter: sample.splitter,
            notes: notes.into_iter().flatten().collect(),
            columns,
        })
    }
}

/// Whether `rows` go past any titles and header.
fn reaches_data(rows: &[Row]) -> bool {
    let is_value = |row: &Row| row.has_number() || row.has_missing_mark();
    let is_dated_gap = |row: &Row| row.class(0) == Class::Figure && row.width() > 1;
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
    let width = header.map_or(filled, |h| filled.clamp(h.filled_width(), h.width()));
    let column = |position| {
        let name = header.map(|names| String::from_utf8_lossy(names.cell(position)));
        let name = name.map(|name| name.trim_start_matches("# ").to_owned());
        Column {
            position,
            name: name.filter(|name| !name.is_empty()),
            class: column_class(data, position),
            course: course(data, position),
            convention: Convention::Open,
            unit: sample.units.get(position).cloned().flatten(),
        }
    };
    (0..width.max(1)).map(column).collect()
}

fn course(data: &[Row], column: usize) -> Course {
    let is_date = |row: &&Row| {
        let joins = |marks: &[u8]| {
            let is_joint =
                |w: &&[u8]| w[0].is_ascii_digit() && marks.contains(&w[1]) && w[2].is_ascii_digit();
            row.record.cell(column).windows(3).filter(is_joint).count()
        };
        joins(b"-/:") > 0 || joins(b".") == 2
    };
    let wholes: Result<Vec<i64>, _> = data.iter().map(|row| row.text(column).parse()).collect();
    let number = |row: &Row| Reading::of(row.record.cell(column)).value();
    let numbers: Vec<_> = data.iter().filter_map(number).collect();
    if wholes.is_ok_and(|wholes| wholes.len() > 2 && steps_evenly(&wholes)) {
        Course::Counting
    } else if numbers.is_empty() && data.iter().filter(is_date).count() * 2 > data.len() {
        Course::Dated
    } else if numbers.len() > 2 && numbers.iter().all(|&number| number == numbers[0]) {
        Course::Constant
    } else if !numbers.is_sorted() && !numbers.iter().rev().is_sorted() {
        Course::Wandering
    } else {
        Course::Unclear
    }
}
