//! Finds what separates the cells.

use super::sample::{Row, Sample, steps_evenly, wanders};
use super::{Refusal, Verdict};
use crate::class::Class;
use crate::record::{NO_DELIMITER, Splitter};
use crate::source::Source;
use crate::{Contents, Mark, Options, Problem, Request};

/// From the most to the least likely to occur inside cells, since the last wins a tie.
const CANDIDATES: [u8; 4] = [b'|', b',', b';', b'\t'];
/// The rows that it takes to see whether the numbers before the commas step evenly.
const ROWS_TO_SEE_STEPS: usize = 3;

/// The sample under the delimiter that explains it best.
pub fn choose(source: &Source, options: &Options, request: &Request) -> Verdict<Sample> {
    let sample = |delimiter| Sample::new(source, Splitter::new(delimiter, None), &options.missing);
    let present = (CANDIDATES.into_iter()).filter(|c| source.pending().contains(c));
    let best = (present.map(sample))
        .filter(|sample| sample.width > 1 || sample.rows.is_empty())
        .max_by_key(|sample| score(sample, request.contents));
    let is_series = request.contents == Contents::Series;
    let whole = || sample(NO_DELIMITER);
    Ok(match best {
        Some(split) if split.splitter.delimiter != b',' || request.least_columns > 1 => split,
        Some(split) if !are_in_numbers(&whole(), &split, options.decimal, is_series)? => split,
        _ => whole(),
    })
}

/// The right delimiter leaves the most text in numbers, and then the most rows of one width.
fn score(sample: &Sample, contents: Contents) -> (usize, usize) {
    let regular = || sample.rows.iter().filter(|row| row.width() == sample.width);
    let below_titles = regular().filter(|row| !row.may_end_title() && contents != Contents::Labels);
    let cells = below_titles.flat_map(|row| row.record.cells().zip(&row.classes));
    let numbers = cells.filter(|(_, class)| **class <= Class::Number);
    (numbers.map(|(cell, _)| cell.len()).sum(), regular().count())
}

/// Whether the commas in lines like `12,5` are inside numbers, and not between cells.
fn are_in_numbers(
    whole: &Sample,
    split: &Sample,
    mark: Option<Mark>,
    is_series: bool,
) -> Verdict<bool> {
    let is_value = |row: &Row| row.class(0) <= Class::Number;
    let Some(first) = whole.rows.iter().position(is_value) else {
        return Ok(false);
    };
    let (above, rows) = (whole.rows[..first].last(), &whole.rows[first..]);
    let in_cells = |row: &Row| (split.rows.iter()).find(|r| r.line == row.line && r.width() > 1);
    let is_title = |row: &Row| row.is_lone_text() || (row.may_end_title() && row.has_number());
    let has_names = above.and_then(in_cells).is_some_and(|row| !is_title(row));
    let others = rows.iter().filter(|row| !is_value(row));
    if has_names || others.filter_map(in_cells).any(Row::has_number) {
        return Ok(false);
    }

    let numbers = rows.iter().filter(|row| row.class(0) == Class::Number);
    let lines: Vec<_> = numbers.map(|row| row.text(0)).collect();
    let start = |line: &str| line.split(',').next()?.parse::<i64>().ok();
    let starts: Vec<_> = lines.iter().filter_map(|line| start(line)).collect();
    let wanders = wanders(&starts);
    // Nobody writes the second of two whole numbers as `05`.
    let is_pair = |line: &str| line.ends_with(",0") || (line.contains(',') && !line.contains(",0"));
    let are_pairs = lines.iter().all(|line| is_pair(line));
    let name = above.filter(|row| !row.precedes_blank && !row.is_comment());
    let is_one_word = name.is_some_and(|row| !row.text(0).contains([' ', ',']));
    // Such as 20240131, or seconds since 1970.
    let is_stamp = |start: &i64| matches!(start / 1_000_000, 19..=20 | 1000..2000);
    let are_times =
        steps_evenly(&starts) || (!wanders && starts.len() > 1 && starts.iter().all(is_stamp));
    Ok(match mark {
        Some(mark) => mark == Mark::Comma || name.is_some() || !are_pairs,
        None if name.is_some_and(|row| row.has_common_name(0)) => true,
        None if lines.len() < ROWS_TO_SEE_STEPS && is_one_word => true,
        None if lines.len() < ROWS_TO_SEE_STEPS && !whole.is_complete() => {
            return Err(Refusal::NeedsMoreRows);
        }
        None if are_times && are_pairs && !is_one_word => false,
        None if !are_times && (name.is_some() || !are_pairs) => true,
        None if !are_times && wanders && is_series => true,
        None => {
            let row = rows.iter().find(|row| in_cells(row).is_some());
            let row = row.unwrap_or(&rows[0]);
            let problem = Problem::AmbiguousComma(row.text(0).into());
            return Err(Refusal::At(Some(row.line), problem));
        }
    })
}
