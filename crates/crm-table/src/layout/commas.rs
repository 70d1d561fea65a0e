//! Tells whether lines like `12,5` are one number each, or two.

use super::sample::{Row, Sample, steps_evenly};
use super::{Refusal, Verdict};
use crate::class::Class;
use crate::{Contents, Problem, Request};

/// The rows that it takes to see whether the parts before the commas step evenly.
const ROWS_TO_SEE_STEPS: usize = 3;
/// The rows after which even steps are no accident.
const ROWS_TO_TRUST_STEPS: usize = 8;

/// `whole` and `split` are the same lines, read as one cell each and split at commas.
pub fn are_in_numbers(
    whole: &Sample,
    split: &Sample,
    request: &Request,
    has_decimal_comma: Option<bool>,
) -> Verdict<bool> {
    let is_value = |row: &Row| row.class(0) <= Class::Number;
    let Some(first) = whole.rows.iter().position(is_value) else {
        return Ok(false);
    };
    let (above, rows) = (whole.rows[..first].last(), &whole.rows[first..]);
    let in_cells = |row: &Row| {
        let position = split.rows.binary_search_by_key(&row.line, |row| row.line);
        let row = &split.rows[position.ok()?];
        (row.record.width() > 1).then_some(row)
    };
    let is_title = |row: &Row| {
        let is_padded = row.class(0) == Class::Word && row.filled_cells() == 1;
        is_padded || (row.may_end_title() && row.has_number())
    };
    let mut other_rows = rows
        .iter()
        .filter(|row| !is_value(row))
        .filter_map(in_cells);
    if above.and_then(in_cells).is_some_and(|row| !is_title(row)) || other_rows.any(Row::has_number)
    {
        return Ok(false);
    }

    let numbers = rows.iter().filter(|row| row.class(0) == Class::Number);
    let numbers: Vec<_> = numbers.map(|row| row.text(0)).collect();
    let signs = Signs::of(&numbers);
    let name = above.filter(|row| !row.precedes_blank && !row.is_comment());
    match has_decimal_comma {
        Some(true) => return Ok(true),
        Some(false) => return Ok(name.is_some() || signs.are_not_pairs),
        None => {}
    }
    let is_name = name.is_some_and(|row| !row.text(0).contains([' ', ',']));
    if numbers.len() < ROWS_TO_SEE_STEPS && !whole.is_complete && !is_name {
        return Err(Refusal::NeedsMoreRows);
    }
    let is_long = numbers.len() >= ROWS_TO_TRUST_STEPS;
    if signs.start_with_times {
        if is_name && (!is_long || name.is_some_and(|row| row.has_common_name(0))) {
            return Ok(true);
        }
        if !signs.are_not_pairs && (name.is_none() || (is_long && !is_name)) {
            return Ok(false);
        }
    } else {
        let is_unlike_times = !signs.start_in_order && request.contents == Contents::Series;
        if name.is_some() || signs.are_not_pairs || is_unlike_times {
            return Ok(true);
        }
    }
    let row = rows
        .iter()
        .find(|row| in_cells(row).is_some())
        .unwrap_or(&rows[0]);
    Err(Refusal::At(row.line, Problem::AmbiguousComma(row.text(0))))
}

/// What the lines themselves suggest.
struct Signs {
    start_with_times: bool,
    start_in_order: bool,
    /// Some line is not two whole numbers as anyone writes them.
    are_not_pairs: bool,
}

impl Signs {
    fn of(lines: &[String]) -> Self {
        let starts = lines
            .iter()
            .filter_map(|line| line.split(',').next()?.parse().ok());
        let starts: Vec<i64> = starts.collect();
        let start_in_order = starts.is_sorted() || starts.iter().rev().is_sorted();
        // Such as 20240131, or seconds since 1970.
        let is_stamp = |start: &i64| matches!(start / 1_000_000, 19..=20 | 1000..2000);
        let are_stamps = start_in_order && starts.len() > 1 && starts.iter().all(is_stamp);
        let is_pair = |line: &String| {
            let is_padded = |second: &str| second.len() > 1 && second.starts_with('0');
            line.split_once(',')
                .is_some_and(|(first, second)| first != "-0" && !is_padded(second))
        };
        Self {
            start_with_times: are_stamps || steps_evenly(&starts),
            start_in_order,
            are_not_pairs: !lines.iter().all(is_pair),
        }
    }
}
