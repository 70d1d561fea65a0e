//! Works out how a table is laid out from its first rows.
//!
//! A later row that disagrees with what is decided here is refused, never reinterpreted.

pub mod columns;
mod delimiter;
mod header;
pub mod sample;

use std::ops::Range;

use self::sample::{MAX_BYTES, MAX_ROWS, Row, Sample};
use crate::class::Class;
use crate::format::{self, json};
use crate::record::{MAX_ROW_BYTES, Splitter};
use crate::source::Source;
use crate::{Contents, Options, Problem, Request};

/// Why no layout was found.
pub enum Refusal {
    NeedsMoreRows,
    /// A line, or else the whole file, and what is wrong with it.
    At(Option<u64>, Problem),
}

type Verdict<T> = Result<T, Refusal>;

/// The first rows, and the positions of any header and units. Titles are above, and data below.
type Layout = (Sample, Range<usize>);

/// For a live request, one row of data may be enough.
pub fn find(source: &mut Source, options: &Options, request: &Request) -> Verdict<Layout> {
    skip_to_table(source, options.skip.unwrap_or(0), request.is_live)?;
    let is_json = options.delimiter.is_none() && json::starts_object(source.pending());
    let splitter = |delimiter| Splitter::new(delimiter, is_json.then(json::Keys::default));
    let sample = match options.delimiter.or(is_json.then_some(b',')) {
        Some(delimiter) => Sample::new(source, splitter(delimiter), &options.missing),
        None => delimiter::choose(source, options, request)?,
    };
    let rows = &sample.rows[..];
    if !(sample.is_complete() || request.is_live && reaches_data(rows)) {
        return Err(Refusal::NeedsMoreRows);
    }
    let (mut top, mut data) = (0, 0);
    if !is_json && !rows.is_empty() {
        // Under a header of several cells, an object is one more cell.
        let mut titles = rows
            .windows(2)
            .take_while(|pair| pair[0].filled_cells() == 1 || pair[0].is_comment());
        if let Some(pair) =
            titles.find(|pair| json::starts_object(&source.pending()[pair[0].end..]))
            && options.delimiter.is_none()
        {
            return Err(Refusal::At(Some(pair[1].line), Problem::JsonBelowText));
        }
        let (found, is_header) = header::find(&sample, request);
        top = if options.skip.is_some() { 0 } else { found };
        let unclear = Refusal::At(Some(rows[top].line), Problem::AmbiguousHeader);
        let is_header = options.has_header.or(is_header).ok_or(unclear)?;
        let may_have_units = is_header && request.contents != Contents::Labels;
        let has_units = may_have_units && header::gives_units(rows, top);
        data = top + usize::from(is_header) + usize::from(has_units);
    }
    if data == rows.len() {
        return Err(sample.end);
    }
    Ok((sample, top..data))
}

/// Passes the first `count` lines and any empty ones below, and sees that enough text follows.
fn skip_to_table(source: &mut Source, count: u64, is_live: bool) -> Verdict<()> {
    while let Some(end) = memchr::memchr(b'\n', source.pending())
        && (source.line <= count || source.pending()[..end].trim_ascii().is_empty())
    {
        source.skip_line();
    }
    let text = source.pending();
    format::check(text).map_err(|problem| Refusal::At(None, problem))?;
    match memchr::memchr_iter(b'\n', text).count() {
        0 if text.len() > MAX_ROW_BYTES => Err(Refusal::At(Some(source.line), Problem::TooLong)),
        1.. if is_live || text.len() >= MAX_BYTES => Ok(()),
        lines if lines >= MAX_ROWS || source.has_ended => Ok(()),
        _ => Err(Refusal::NeedsMoreRows),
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
